"""The user's table as the explorer holds it: all columns, the labels, and the rows to draw."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, cast

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from ..._input import (
    BLOCK_VALUES,
    ColumnChoice,
    align_labels,
    column_names,
    is_dask,
    read_training_table,
    spread_positions,
    to_pandas,
)
from ..._input.containers import Container, as_container, row_labels
from ..._input.dask_rows import DaskRows
from ..._input.field_layout import FieldLayout
from ..._input.frames import as_frame, cell_names, label_text
from ..._input.kinds import judge_columns, summarize_column
from ..._input.reading import frame_columns
from ..._input.sparse_table import SparseTable, as_sparse_table
from ..._input.wording import listing
from ..._input.xarrays import as_pandas
from ..._sparse_rows import SparseRows
from ..._types import Array, Ints
from ...analysis.drawing import MAX_GROUPS
from ...analysis.summaries import ColumnValues, read_columns, read_levels
from ...analysis.trajectory import check_lengths
from .column_facts import ColumnFacts, describe_column
from .columns import DrawnColumn
from .feature_picture import FeaturePicture
from .loading import InputData
from .row_names import RowNames
from .row_order import RowOrder
from .sparse import largest_values
from .target import ExplorerTarget, SupervisedKind, estimator_for

DRAWN_ROWS = 5000
DRAWN_STEPS = 20_000
MAX_COMPARED_LEVELS = 200
LARGEST_VALUES = "largest values"

_FETCHED_VALUES = 2**25
_TRAINABLE_KINDS = ("measurement", "category", "calendar", "result")
CHANNEL_COLORS = {"red": "#d7301f", "green": "#1a9850", "blue": "#2166ac"}
_ids = itertools.count(1)


class ExplorerTable:
    """One table. `loaded` is a DataFrame of all its rows, or of a Dask collection's drawn rows.

    `drawn` holds the positions of the drawn rows in the data, and `drawn_in_loaded` in `loaded`.
    `set_aside` has the columns that are never trained on, each with what it gives instead.
    AnnData and fields have a `container`, and `loaded` has their annotations after their values.
    Of `sparse` data, `loaded` has only the other columns; a bare matrix may have `matrix_names`.
    """

    def __init__(
        self,
        input_data: InputData,
        labels: Any = None,
        *,
        sequence: bool = False,
        lengths: Any = None,
        feature_shape: Any = None,
        target: Any = None,
        estimator: SupervisedKind | None = None,
        row_names: Any = None,
        layout: FieldLayout | None = None,
        matrix_names: Any = None,
    ) -> None:
        self.id = next(_ids)
        self.input_data = input_data
        data = input_data.data
        is_lazy_stack = is_dask(data) and data.ndim > 2
        self.container = container = Container(data) if is_lazy_stack else as_container(data)
        is_lazy = is_dask(data) if container is None else container.is_lazy
        self._dask = DaskRows(container or data) if is_lazy else None
        self.is_dask = self._dask is not None
        self.is_sequence = sequence
        if self._dask and sequence:
            raise TypeError("A sequence cannot be a Dask collection. Pass data.compute().")
        frame = None if self._dask else as_frame(data)
        self.has_names = hasattr(data, "columns") if self._dask else frame is not None
        # The shallow copy keeps columns that the user adds or drops later out of our view.
        self.data = frame.copy(deep=False) if frame is not None else data
        if container is not None:
            self.data, self.has_names = container.original, cell_names(container) is not None
        elif issparse(data):
            read = read_training_table(data, ColumnChoice(matrix_names))
            self.data, matrix_names = cast("SparseRows", read.rows).matrix, read.schema.names
            self.has_names = matrix_names is not None
        elif not self._dask and frame is None:
            self.data = read_training_table(data).values

        self.n_rows = self._dask.n_rows if self._dask else int(self.data.shape[0])
        n_drawn = DRAWN_STEPS if sequence else DRAWN_ROWS
        if container is not None and is_lazy:
            n_drawn = min(n_drawn, max(_FETCHED_VALUES // math.prod(container.shape[1:]), 50))
        self.drawn = spread_positions(self.n_rows, n_drawn)
        self.sparse = None if self._dask else as_sparse_table(self.data, matrix_names)
        self.loaded = self._load()
        self.drawn_in_loaded = np.arange(len(self.drawn)) if self._dask else self.drawn
        self.names = column_names(self._all_columns.columns.tolist())
        self.n_sparse = len(self.names) - self.loaded.shape[1]
        self._positions = {name: position for position, name in enumerate(self.names)}
        self.lengths = check_lengths(lengths, self.n_rows) if sequence else None
        self.layout = None if container is None else container.layout
        self.picture = None if feature_shape is None else FeaturePicture.of_shape(feature_shape)
        if self.picture is None and (layout := layout or self.layout):
            self.picture = FeaturePicture.of_fields(layout, self.loaded)
        self._last_drawn: DrawnColumn | None = None
        self.label_column: str | None = None
        self.set_aside: dict[str, str] = {}
        self._facts: dict[str, ColumnFacts] = {}
        self._last_order: tuple[str | None, RowOrder] | None = None
        self.row_names = RowNames(self.loaded.index)
        if row_names is not None:
            self.row_names = RowNames(self.loaded.index, self._read(row_names, "row names")[1])
        labels = input_data.labels if labels is None else labels
        self.labels = None if labels is None else self._read_labels(labels, "labels")
        self.target = None if target is None else self._read_target(target, estimator)
        if input_data.is_rgb and self.labels and labels is input_data.labels:
            colors = [CHANNEL_COLORS[name] for name in self.labels.categories or ()]
            self.labels = replace(self.labels, colors=colors)

    def _load(self) -> pd.DataFrame:
        if self.sparse is None:
            return self._dask.take(self.drawn) if self._dask else to_pandas(self.data)
        if self.is_sequence:
            raise TypeError(
                "A sequence cannot be sparse. Leave out sequence and lengths, or reduce the "
                "columns with sklearn.decomposition.TruncatedSVD."
            )
        return self.sparse.others

    @property
    def _all_columns(self) -> pd.DataFrame | SparseTable:
        return self.loaded if self.sparse is None else self.sparse

    @cached_property
    def column_values(self) -> list[ColumnValues]:
        """Every column of `loaded`, ready to be summarized."""
        return read_columns(self._all_columns)

    @property
    def loaded_array(self) -> Array:
        """The loaded rows of data that has no column names."""
        return self.loaded.to_numpy() if self.is_dask else np.asanyarray(self.data)

    @cached_property
    def listed_names(self) -> tuple[str, ...]:
        """The columns in the order of lists: annotations first, before thousands of genes."""
        n_values = 0 if self.container is None else math.prod(self.container.shape[1:])
        return self.names[n_values:] + self.names[:n_values]

    @cached_property
    def loaded_container(self) -> Container:
        """The loaded rows of AnnData or fields."""
        assert self.container is not None
        return Container(self.container.take(self.drawn)) if self.is_dask else self.container

    @property
    def has_one_unit(self) -> bool:
        """Whether all columns share a unit, so that the automatic scaling is none."""
        return self.sparse is not None or (self.layout is not None and self.layout.shares_unit)

    @property
    def can_pick_columns(self) -> bool:
        """Whether some columns can be trained on without loading an array that is not in memory."""
        if self.layout is not None or issparse(self.data):
            return False
        on_disk = isinstance(self.data, np.memmap) and self.data.size > BLOCK_VALUES
        return self.has_names or not (self.is_dask or on_disk)

    @cached_property
    def trainable(self) -> set[str]:
        """The columns that are offered for training: numbers and categories, unless set aside."""
        usable = {name for name, kind in self._kinds.items() if kind in _TRAINABLE_KINDS}
        if self.sparse is not None:  # Sparse rows hold only numbers.
            usable = {name for name in usable if self._kinds[name] == "measurement"}
        return usable - self.set_aside.keys() if self.can_pick_columns else set()

    @cached_property
    def category_columns(self) -> list[str]:
        """The columns that `categories=True` trains on."""
        return [n for n in self.names if self._kinds[n] == "category" and n in self.trainable]

    @cached_property
    def group_columns(self) -> list[str]:
        """The columns whose few values divide the drawn rows into groups, the labels first."""
        drawn = self.loaded.iloc[self.drawn_in_loaded[:: 1 + self.loaded.shape[1] // 100]]
        names = [
            name
            for name, (_, cells) in zip(self.names[self.n_sparse :], drawn.items(), strict=True)
            if self._kinds[name] == "category"
            or (self._kinds[name] in _TRAINABLE_KINDS and 2 <= cells.nunique() <= MAX_GROUPS)
        ]
        if self.labels is not None and len(self.labels.categories or ()) > 1:
            names.insert(0, self.labels.name)
        return list(dict.fromkeys(names))

    @cached_property
    def _kinds(self) -> dict[str, str]:
        own = self.names[self.n_sparse :]
        kinds = dict(zip(own, (dtype.kind for dtype in self.loaded.dtypes), strict=True))
        numbers = {name: "measurement" for name in self.names if kinds.get(name, "f") in "fiubm"}
        others = [name for name in self.names if name not in numbers]
        columns = frame_columns(self.loaded.iloc[self.drawn_in_loaded], own, others)
        judged = judge_columns({name: summarize_column(one) for name, one in columns.items()})
        return numbers | {name: found.kind for name, found in judged.items()}

    def cells(self, name: str) -> "pd.Series[Any]":
        """Return a column of the loaded rows as it is; a sparse one with its zeros."""
        if self.sparse is not None:
            return self.sparse.fill([self.position(name)]).iloc[:, 0]
        return self.loaded.iloc[:, self.position(name)]

    @cached_property
    def row_columns(self) -> list[str]:
        """The columns that the Rows tab lists. One stands for all sparse ones."""
        own = self.listed_names if self.sparse is None else self.names[self.n_sparse :]
        names = [n for n in own if self.set_aside.get(n) != "row names"]
        return names if self.sparse is None else [*column_names([*names, LARGEST_VALUES])]

    def row_cells(self, positions: Ints, names: Sequence[str]) -> pd.DataFrame:
        """Return some of the `row_columns` of some loaded rows."""
        if self.sparse is None:
            return self.loaded.iloc[positions].iloc[:, list(map(self.position, names))]
        rows = self.sparse.take(positions)
        cells = rows.others.set_axis(list(self.names[self.n_sparse :]), axis=1)
        return cells.assign(**{self.row_columns[-1]: largest_values(rows).to_numpy()})[list(names)]

    def facts(self, name: str) -> ColumnFacts:
        """Return a column's kind, gaps and histogram."""
        if name not in self._facts:
            self._facts[name] = describe_column(name, self.cells(name))
        return self._facts[name]

    def groups(self, name: str) -> ColumnValues:
        """Return a column, or the labels by their name, with a level for each distinct value."""
        is_labels = self.labels is not None and name == self.labels.name
        column = read_levels(name, self._label_cells if is_labels else self.cells(name))
        if len(column.levels) > MAX_COMPARED_LEVELS:
            raise ValueError(
                f"{name!r} has {len(column.levels):,} distinct values, and groups can be compared "
                f"among up to {MAX_COMPARED_LEVELS}."
            )
        return column

    def order_by(self, name: str | None) -> RowOrder:
        """Return the order of the loaded rows by a column; None means by their names."""
        known = self._last_order
        if known is None or known[0] != name:
            if self.sparse is not None and name == self.row_columns[-1]:
                cells = largest_values(self.sparse)
            else:
                cells = self.row_names.values.to_series() if name is None else self.cells(name)
            known = self._last_order = name, RowOrder(cells)
        return known[1]

    def rows_like(self, data: Any, positions: Ints) -> Any:
        """Return some loaded rows in the type of `data`."""
        if self.container is not None:
            return self.loaded_container.take(positions)
        has_names = hasattr(data, "columns")
        if self.sparse is not None:
            return data.iloc[positions] if has_names else data[positions]
        return self.loaded.iloc[positions] if has_names else self.loaded_array[positions]

    def position(self, name: str) -> int:
        """Return where a column is among `names`."""
        if name not in self._positions:
            raise ValueError(f"The data has no column {name!r}. It has {listing(self.names)}.")
        return self._positions[name]

    def column(self, name: str | None) -> DrawnColumn:
        """Return a column of `loaded`, ready to draw; None means the labels."""
        if self.labels is not None and name in (None, self.label_column):
            return self.labels
        name = str(name)
        if self._last_drawn is None or self._last_drawn.name != name:
            self._last_drawn = DrawnColumn.of(name, self.cells(name))
        return self._last_drawn

    def take(self, positions: Ints) -> pd.DataFrame:
        """Return any of the user's rows, with all their columns."""
        if self.sparse is not None:
            rows = to_pandas(self.rows_like(self.data, positions))
            if issparse(self.data):
                rows.index, rows.columns = pd.Index(positions), self.sparse.labels
            return rows
        return self._dask.take(positions) if self._dask else self.loaded.iloc[positions].copy()

    def _read_labels(self, labels: Any, role: str) -> DrawnColumn:
        self.label_column, self._label_cells, _ = self._read(labels, role)
        return DrawnColumn.of(str(self._label_cells.name), self._label_cells)

    def _read_target(self, target: Any, estimator: SupervisedKind | None) -> ExplorerTarget:
        if self.is_sequence:
            raise ValueError("A sequence cannot have a target. Leave out one of the two.")
        column, cells, whole = self._read(target, "target")
        if self.labels is None:
            self.labels = self._read_labels(target, "target")
        is_named = pd.api.types.is_scalar(target) and column is not None
        y = self._all_columns.columns[self.position(str(column))] if is_named else whole
        kind = estimator_for(cells, estimator)
        return ExplorerTarget(str(cells.name), column if is_named else None, y, cells, kind)

    def _read(self, given: Any, role: str) -> tuple[str | None, "pd.Series[Any]", Any]:
        """Read a column's name, or a value for each row, and set the column aside if there is one.

        Returns that column, the loaded rows' values, and all rows' if they were given.
        """
        column: str | None = None
        if self.container and isinstance(given, str) and given not in self._positions:
            given = row_labels(self.container, given, role.replace(" ", "_"))  # as "time.season"
        given = as_pandas(given)
        if pd.api.types.is_scalar(given):
            column = label_text(given) if self.has_names or isinstance(given, str) else f"x{given}"
            column = self._prefer_annotation(column)
            cells, whole = self.cells(column).rename(column), None
        else:
            index, keyword = self.loaded.index, role.replace(" ", "_")
            series = _as_series(given.compute() if is_dask(given) else given, keyword)
            is_indexed = isinstance(given, pd.Series | pd.DataFrame)
            own_index = index if is_indexed and self.has_names and not self.is_dask else None
            if self.container and is_indexed:
                own_index = self.container.index
            whole = align_labels(series, own_index, self.n_rows, keyword)
            name = role.removesuffix("s") if whole.name is None else label_text(whole.name)
            cells = (whole.iloc[self.drawn] if self.is_dask else whole).set_axis(index).rename(name)
            whole = whole if self.is_dask else cells
            name = self._prefer_annotation(name)
            if name in self._positions and cells.equals(self.cells(name)):
                column, cells = name, cells.rename(name)
        if column is not None:
            self.set_aside[column] = role
        return column, cells, whole

    def _prefer_annotation(self, name: str) -> str:
        """Return the column that labels of this name come from, by the rule of `row_labels`.

        An annotation goes before a variable of the same name, and is numbered among `names`.
        """
        labels = [] if self.container is None else list(self.container.annotations.columns)
        return self.names[labels.index(name) - len(labels)] if name in labels else name


def _as_series(given: Any, keyword: str) -> "pd.Series[Any]":
    frame = as_frame(given)
    if frame is None:
        values = np.asarray(given, None if hasattr(given, "dtype") else object)
        frame = pd.DataFrame(values.reshape(len(values), -1)).infer_objects()
    if frame.shape[1] != 1:
        raise ValueError(f"{keyword} must be one column or its name, got {frame.shape[1]} columns.")
    is_named = hasattr(given, "columns") or getattr(given, "name", None) not in (None, "")
    return frame.iloc[:, 0] if is_named else frame.iloc[:, 0].rename(None)
