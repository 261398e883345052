"""The user's table as the explorer holds it: all columns, the labels, and the rows to draw."""

import itertools
from collections.abc import Hashable, Iterable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..._core.settings import whole
from ..._input import (
    BLOCK_VALUES,
    ColumnChoice,
    column_names,
    is_dask,
    read_training_table,
    spread_positions,
    to_pandas,
)
from ..._input.frames import as_frame, label_text
from ..._input.wording import listing, quote
from ..._types import Array, Ints
from ...analysis.summaries import ColumnValues, read_columns
from ...analysis.trajectory import check_lengths
from .columns import DrawnColumn
from .dask_rows import DaskRows
from .loading import InputData

DRAWN_ROWS = 5000
DRAWN_STEPS = 20_000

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
        self._data = frame.copy(deep=False) if frame is not None else data
        if not self._dask and frame is None:
            self._data = read_training_table(data).values

        self.n_rows = self._dask.n_rows if self._dask else len(self._data)
        self.drawn = spread_positions(self.n_rows, DRAWN_STEPS if sequence else DRAWN_ROWS)
        self.loaded = self._dask.take(self.drawn) if self._dask else to_pandas(self._data)
        self.drawn_in_loaded = np.arange(len(self.drawn)) if self._dask else self.drawn
        self.names = column_names(self.loaded.columns.tolist())
        self._positions = {name: position for position, name in enumerate(self.names)}
        self._dtypes = self.loaded.dtypes.tolist()
        self._last_read: tuple[tuple[str, ...], Array] | None = None
        self.lengths = check_lengths(lengths, self.n_rows) if sequence else None
        self.feature_shape = None if feature_shape is None else _check_shape(feature_shape)
        self.label_column: str | None = None
        self.labels = self._read_labels(input_data.labels if labels is None else labels)
        self.usual_columns: tuple[str, ...] = ()
        self.notes: tuple[str, ...] = ()

    @cached_property
    def column_values(self) -> list[ColumnValues]:
        """Every column of `loaded`, ready to be summarized."""
        return read_columns(self.loaded)

    def _choose_columns(self) -> tuple[str, ...]:
        """Return the columns that hold measurements, and note why the others do not."""
        if not self.has_names:
            return self.names
        named = self.loaded.set_axis(list(self.names), axis=1) if self.label_column else self.loaded
        found = read_training_table(
            named.drop(columns=self.label_column or []), ColumnChoice(categories=False)
        )
        self.usual_columns, self.notes = found.schema.names or (), found.notes
        self._last_read = self.usual_columns, found.values
        return self.usual_columns

    def check_columns(self, columns: Iterable[Hashable] | str | None) -> tuple[str, ...]:
        """Return the names of `columns` if they can be trained on; None means the usual ones.

        An array's columns may be given by position.
        """
        columns = self._choose_columns() if columns is None else columns
        given = [columns] if isinstance(columns, str) else list(columns)
        if not self.has_names:
            given = [c if isinstance(c, str) else f"x{c}" for c in given]
        names = tuple(dict.fromkeys(map(label_text, given)))
        if isinstance(columns, set | frozenset):
            names = tuple(sorted(names))
        if not names:
            raise ValueError("At least one column must be trained on.")
        for name in names:
            self.position(name)
        if self.label_column in names:
            raise ValueError(f"{self.label_column!r} holds the labels, which are never trained on.")
        if names != self.names and not self._can_subset:
            raise ValueError(
                "Picking columns would load this whole array into memory. "
                "Slice it first, as in data[:, :3]."
            )
        self.values(names)
        return names

    def notes_on(self, columns: tuple[str, ...]) -> list[str]:
        """Return why the columns other than these are left out."""
        added = [quote(name) for name in set(columns) - set(self.usual_columns)]
        found = [note for note in self.notes if not any(name in note for name in added)]
        if self.label_column is not None:
            found.insert(0, f"{quote(self.label_column)} gives the labels and is not trained on.")
        return found

    def can_toggle(self, name: str) -> bool:
        """Return whether a column may be put into training and taken out."""
        is_number = self._dtypes[self._positions[name]].kind in "fiubm"
        usable = is_number or name in self.usual_columns
        return usable and name != self.label_column and self._can_subset

    @property
    def _can_subset(self) -> bool:
        on_disk = isinstance(self._data, np.memmap) and self._data.size > BLOCK_VALUES
        return self.has_names or not (self.is_dask or on_disk)

    def training_input(self, columns: tuple[str, ...]) -> tuple[Any, list[str] | None]:
        """Return the X and the ``columns=`` with which a `SOM` trains on `columns`."""
        if not self.has_names:
            return (self._data, None) if columns == self.names else (self.loaded, list(columns))
        automatic = columns == self.usual_columns and not (self.label_column or self.is_dask)
        return self._data, None if automatic else list(columns)

    def values(self, columns: tuple[str, ...]) -> Array:
        """Return those columns of `loaded` as numbers."""
        if not self.has_names and not self.is_dask and columns == self.names:
            return np.asanyarray(self._data)
        read = self._last_read
        if read is None or read[0] != columns:
            read = self._last_read = (
                columns,
                read_training_table(self.loaded, ColumnChoice(columns)).values,
            )
        return read[1]

    def position(self, name: str) -> int:
        """Return where a column is in `loaded`."""
        if name not in self._positions:
            raise ValueError(f"The data has no column {name!r}. It has {listing(self.names)}.")
        return self._positions[name]

    def column(self, name: str | None) -> DrawnColumn:
        """Return a column of `loaded`, ready to draw; None means the labels."""
        if self.labels is not None and name in (None, self.label_column):
            return self.labels
        return DrawnColumn.of(str(name), self.loaded.iloc[:, self.position(str(name))])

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
        series = _as_series(labels.compute() if is_dask(labels) else labels)
        if len(series) != self.n_rows:
            raise ValueError(
                f"labels has {len(series):,} values, but the data {self.n_rows:,} rows."
            )
        index = self.loaded.index
        if self.is_dask:
            series = series.iloc[self.drawn]
        elif isinstance(labels, pd.Series) and self.has_names and _is_reordering(series, index):
            series = series.reindex(index)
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


def _is_reordering(series: "pd.Series[Any]", index: "pd.Index[Any]") -> bool:
    own = series.index
    return not own.equals(index) and own.is_unique and index.is_unique and own.isin(index).all()  # type: ignore[return-value]


def _check_shape(shape: Any) -> tuple[int, int]:
    if not isinstance(shape, tuple | list) or len(shape) != 2:
        raise ValueError(f"feature_shape must be an image's (height, width), got {shape!r}.")
    return whole("feature_shape", shape[0], 1), whole("feature_shape", shape[1], 1)
