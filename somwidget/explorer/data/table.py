"""The user's table as the explorer holds it: all columns, the labels, and the rows to draw."""

import itertools
import math
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..._core.settings import whole
from ..._input import (
    BLOCK_VALUES,
    align_labels,
    column_names,
    is_dask,
    read_training_table,
    spread_positions,
    to_pandas,
)
from ..._input.dask_rows import DaskRows
from ..._input.frames import as_frame, label_text
from ..._input.kinds import judge_columns, summarize_column
from ..._input.reading import frame_columns
from ..._input.wording import listing
from ..._types import Array, Ints
from ...analysis.summaries import ColumnValues, read_columns
from ...analysis.trajectory import check_lengths
from .columns import DrawnColumn, local_time
from .loading import InputData

DRAWN_ROWS = 5000
DRAWN_STEPS = 20_000

_TRAINABLE_KINDS = ("measurement", "category", "calendar", "result")
_CHANNEL_COLORS = {"red": "#d7301f", "green": "#1a9850", "blue": "#2166ac"}
_ids = itertools.count(1)


class ExplorerTable:
    """One table. `loaded` is a DataFrame of all its rows, or of a Dask collection's drawn rows.

    `drawn` holds the positions of the drawn rows in the data, and `drawn_in_loaded` in `loaded`.
    """

    def __init__(
        self,
        input_data: InputData,
        labels: Any = None,
        *,
        sequence: bool = False,
        lengths: Any = None,
        feature_shape: Any = None,
    ) -> None:
        self.id = next(_ids)
        self.input_data = input_data
        data = input_data.data
        self._dask = DaskRows(data) if is_dask(data) else None
        self.is_dask = self._dask is not None
        self.is_sequence = sequence
        if self._dask and sequence:
            raise TypeError("A sequence cannot be a Dask collection. Pass data.compute().")
        frame = None if self._dask else as_frame(data)
        self.has_names = hasattr(data, "columns") if self._dask else frame is not None
        # The shallow copy keeps columns that the user adds or drops later out of our view.
        self.data = frame.copy(deep=False) if frame is not None else data
        if not self._dask and frame is None:
            self.data = read_training_table(data).values

        self.n_rows = self._dask.n_rows if self._dask else len(self.data)
        self.drawn = spread_positions(self.n_rows, DRAWN_STEPS if sequence else DRAWN_ROWS)
        self.loaded = self._dask.take(self.drawn) if self._dask else to_pandas(self.data)
        self.drawn_in_loaded = np.arange(len(self.drawn)) if self._dask else self.drawn
        self.names = column_names(self.loaded.columns.tolist())
        self._positions = {name: position for position, name in enumerate(self.names)}
        self.lengths = check_lengths(lengths, self.n_rows) if sequence else None
        self.feature_shape = None if feature_shape is None else _check_shape(feature_shape)
        self._last_drawn: DrawnColumn | None = None
        self.label_column: str | None = None
        self.labels = self._read_labels(input_data.labels if labels is None else labels)
        if input_data.is_rgb and self.labels and labels is None:
            colors = [_CHANNEL_COLORS[name] for name in self.labels.categories or ()]
            self.labels = replace(self.labels, colors=colors)

    @cached_property
    def column_values(self) -> list[ColumnValues]:
        """Every column of `loaded`, ready to be summarized."""
        table = self.loaded.copy(deep=False)
        for position in np.flatnonzero([dtype.kind == "M" for dtype in table.dtypes]).tolist():
            table.isetitem(position, local_time(table.iloc[:, position]).array)
        return read_columns(table)

    @property
    def loaded_array(self) -> Array:
        """The loaded rows of data that has no column names."""
        return self.loaded.to_numpy() if self.is_dask else np.asanyarray(self.data)

    @property
    def can_pick_columns(self) -> bool:
        """Whether some columns can be trained on without loading an array that is not in memory."""
        on_disk = isinstance(self.data, np.memmap) and self.data.size > BLOCK_VALUES
        return self.has_names or not (self.is_dask or on_disk)

    @cached_property
    def trainable(self) -> set[str]:
        """The columns that are offered for training: numbers and categories, but not the labels."""
        if not self.can_pick_columns:
            return set()
        kinds = dict(zip(self.names, (dtype.kind for dtype in self.loaded.dtypes), strict=True))
        numbers = {name for name, kind in kinds.items() if kind in "fiubm"}
        others = [name for name in self.names if name not in numbers]
        columns = frame_columns(self.loaded.iloc[self.drawn_in_loaded], self.names, others)
        judged = judge_columns({name: summarize_column(one) for name, one in columns.items()})
        usable = {name for name, found in judged.items() if found.kind in _TRAINABLE_KINDS}
        return (numbers | usable) - {self.label_column}

    def check_feature_shape(self, n_columns: int) -> None:
        """Raise unless that many columns are the pixels of an image of `feature_shape`."""
        shape = self.feature_shape
        if shape is not None and math.prod(shape) != n_columns:
            raise ValueError(
                f"feature_shape {shape} has {math.prod(shape):,} pixels, but {n_columns:,} columns "
                "are trained on. To keep empty ones, pass an array or name them all in columns=."
            )

    def position(self, name: str) -> int:
        """Return where a column is in `loaded`."""
        if name not in self._positions:
            raise ValueError(f"The data has no column {name!r}. It has {listing(self.names)}.")
        return self._positions[name]

    def column(self, name: str | None) -> DrawnColumn:
        """Return a column of `loaded`, ready to draw; None means the labels."""
        if self.labels is not None and name in (None, self.label_column):
            return self.labels
        name = str(name)
        if self._last_drawn is None or self._last_drawn.name != name:
            self._last_drawn = DrawnColumn.of(name, self.loaded.iloc[:, self.position(name)])
        return self._last_drawn

    def take(self, positions: Ints) -> pd.DataFrame:
        """Return any of the user's rows, with all their columns."""
        return self._dask.take(positions) if self._dask else self.loaded.iloc[positions].copy()

    def _read_labels(self, labels: Any) -> DrawnColumn | None:
        if labels is None:
            return None
        if pd.api.types.is_scalar(labels):
            name = label_text(labels) if self.has_names or isinstance(labels, str) else f"x{labels}"
            self.label_column = name
            return DrawnColumn.of(name, self.loaded.iloc[:, self.position(name)])
        index = self.loaded.index
        own_index = index if self.has_names and not self.is_dask else None
        series = _as_series(labels.compute() if is_dask(labels) else labels)
        is_indexed = isinstance(labels, pd.Series | pd.DataFrame)
        series = align_labels(series, own_index if is_indexed else None, self.n_rows, "labels")
        if self.is_dask:
            series = series.iloc[self.drawn]
        name = "label" if series.name is None else label_text(series.name)
        if name in self._positions and series.set_axis(index).equals(
            self.loaded.iloc[:, self._positions[name]]
        ):
            self.label_column = name
        return DrawnColumn.of(name, series)


def _as_series(labels: Any) -> "pd.Series[Any]":
    frame = as_frame(labels)
    if frame is None:
        values = np.asarray(labels, None if hasattr(labels, "dtype") else object)
        frame = pd.DataFrame(values.reshape(len(values), -1)).infer_objects()
        frame.columns = ["label"] * frame.shape[1]
    if frame.shape[1] != 1:
        raise ValueError(f"labels must be one column or its name, got {frame.shape[1]} columns.")
    series = frame.iloc[:, 0]
    return series.rename(None) if getattr(labels, "name", "x") in (None, "") else series


def _check_shape(shape: Any) -> tuple[int, int]:
    if not isinstance(shape, tuple | list) or len(shape) != 2:
        raise ValueError(f"feature_shape must be an image's (height, width), got {shape!r}.")
    return whole("feature_shape", shape[0], 1), whole("feature_shape", shape[1], 1)
