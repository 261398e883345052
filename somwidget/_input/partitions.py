"""A Dask array or DataFrame as a source: tasks go to the partitions, and only sums come back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial, reduce
from typing import Any, NamedTuple

import dask
import dask.array
import numpy as np
import pandas as pd

from .._backends import Backend
from .._types import Array, Floats, Ints
from .blocks import ArraySource, BlockTask, T, weighted
from .choice import ColumnChoice, open_chosen_columns
from .container_tables import Selection, refuse_other_shape
from .containers import Container
from .frames import column_names, to_pandas
from .kinds import summarize_column
from .misreads import TOP_ROWS
from .reading import check_layout, frame_columns, read_matching_table, read_training_table
from .schema import Schema
from .summary import Summary

_FAN_IN = 8


class DaskSource:
    """The non-empty partitions of a collection, each read as an `ArraySource` where it lives."""

    index: Any = None
    in_memory = False
    is_distributed = True
    is_sparse = False
    rows_in_memory = None
    weights: Floats | None = None

    def __init__(self, parts: Sequence[Any], lengths: Sequence[int], schema: Schema) -> None:
        self.schema = schema
        self.notes: tuple[str, ...] = ()
        self.left_out: Mapping[str, str] = {}
        self._lengths = [length for length in lengths if length]
        self.n_rows = sum(self._lengths)
        self._parts = [part for part, length in zip(parts, lengths, strict=True) if length]

    @classmethod
    def for_training(cls, X: Any, choice: ColumnChoice) -> "DaskSource":
        """Open `X`; a DataFrame's columns are judged on all its partitions, in one pass."""
        parts = partitions_of(X)
        if hasattr(X, "chunks"):
            lengths = partition_lengths(X, parts)
            one_row = np.zeros((1, *X.shape[1:]), X.dtype)
            return cls(parts, lengths, read_training_table(one_row, choice).schema)
        # The target stays here: it would otherwise be sent along with every task.
        survey_part = dask.delayed(partial(_survey_part, choice=replace(choice, target=None)))
        survey = _merge(list(map(survey_part, parts)), _Survey.merge)
        _refuse_empty(survey.lengths)
        check_layout(survey.top, choice)
        labels, read = survey.top.columns.tolist(), partial(cls, parts, survey.lengths)
        source, chosen = open_chosen_columns(labels, survey.summaries, choice, read)
        source.notes, source.left_out = chosen.notes, chosen.left_out
        return source

    @classmethod
    def for_matching(cls, X: Any, schema: Schema) -> "DaskSource":
        """Open `X` as new rows for a fitted map."""
        if getattr(X, "ndim", 2) > 2:
            refuse_other_shape(X.shape[1:], schema.layout)
        parts = partitions_of(X)
        return cls(parts, partition_lengths(X, parts), schema)

    @classmethod
    def of_container(cls, container: Container, selection: Selection) -> "DaskSource":
        """Open some columns of a container whose values are a Dask array."""
        values, (positions, chosen) = container.values, selection
        source = cls.for_matching(
            values if positions is None else values[:, positions], chosen.schema
        )
        source.index, source.notes, source.left_out = container.index, chosen.notes, chosen.left_out
        return source

    def column(self, position: int) -> Array:
        """See `Source.column`."""
        pieces = self._call(partial(ArraySource.column, position=position))
        return np.concatenate(dask.compute(*pieces))

    def take(self, positions: Ints) -> Array:
        """See `Source.take`."""
        ends = np.cumsum(self._lengths)
        homes = np.searchsorted(ends, positions, side="right")
        local = positions - (ends - self._lengths)[homes]
        pieces = [
            self._call(partial(ArraySource.take, positions=local[homes == home]), [home])[0]
            for home in np.unique(homes)
        ]
        grouped = np.concatenate(dask.compute(*pieces))
        rows: Array = grouped[np.argsort(np.argsort(homes, kind="stable"))]
        return rows

    def reduce(self, task: BlockTask[T], combine: Callable[[T, T], T], backend: Backend) -> T:
        """See `Source.reduce`."""
        backend.check_cancelled()
        results = self._call(
            partial(ArraySource.reduce, task=task, combine=combine, backend=backend.for_partition())
        )
        return _merge(results, combine)

    def per_row(
        self, task: BlockTask[Sequence[Array]], like: Sequence[Array], backend: Backend
    ) -> Sequence[Any]:
        """See `Source.per_row`; the arrays are lazy."""
        results = self._call(
            partial(ArraySource.per_row, task=task, like=like, backend=backend.for_partition())
        )
        return [
            dask.array.concatenate(
                [
                    dask.array.from_delayed(result[k], (length, *empty.shape[1:]), meta=empty)
                    for result, length in zip(results, self._lengths, strict=True)
                ]
            )
            for k, empty in enumerate(like)
        ]

    def _call(self, function: Callable[[ArraySource], Any], homes: Any = None) -> list[Any]:
        # One node of the graph holds the function, and so the codebook, for all partitions.
        shared = dask.delayed([function, self.schema], traverse=False)
        call = dask.delayed(_call_on_part)
        weights: Sequence[Floats | None] = [None] * len(self._parts)
        if self.weights is not None:
            weights = np.split(self.weights, np.cumsum(self._lengths)[:-1])
        homes = range(len(self._parts)) if homes is None else homes
        return [call(shared, self._parts[home], weights[home]) for home in homes]


def partitions_of(X: Any) -> list[Any]:
    """Return the delayed parts of a collection, each of whole rows."""
    if not hasattr(X, "chunks"):
        return list(X.to_delayed())
    return list(_in_whole_rows(X).to_delayed().ravel())


def partition_lengths(X: Any, parts: Sequence[Any]) -> Sequence[int]:
    """Return the number of rows in each part, counting only where Dask does not know it."""
    known = hasattr(X, "chunks") and not np.isnan(X.shape[0])
    lengths: Sequence[int] = (
        _in_whole_rows(X).chunks[0] if known else dask.compute(*map(dask.delayed(len), parts))
    )
    _refuse_empty(lengths)
    return lengths


def _in_whole_rows(array: Any) -> Any:
    if max(array.numblocks[1:], default=1) == 1:
        return array
    # Fields that are stored in tiles may have all their time steps in one chunk.
    is_tiled = array.ndim > 2 and not np.isnan(array.shape[0])
    rows = {0: "auto"} if is_tiled else {}
    return array.rechunk(dict.fromkeys(range(1, array.ndim), -1) | rows)


def _refuse_empty(lengths: Sequence[int]) -> None:
    if not sum(lengths):
        raise ValueError("X is empty: the Dask collection has no rows.")


class _Survey(NamedTuple):
    """Of consecutive partitions: their lengths, their first rows and a summary of each column."""

    lengths: tuple[int, ...]
    top: pd.DataFrame
    summaries: dict[str, Summary]

    def merge(self, later: "_Survey") -> "_Survey":
        top = self.top if len(self.top) else later.top
        if len(later.top) and 0 < len(self.top) < TOP_ROWS:
            top = pd.concat([self.top, later.top]).iloc[:TOP_ROWS]
        merged = {name: own.merge(later.summaries[name]) for name, own in self.summaries.items()}
        return _Survey(self.lengths + later.lengths, top, merged)


def _survey_part(part: Any, choice: ColumnChoice) -> _Survey:
    frame = to_pandas(part)
    names = column_names(frame.columns.tolist())
    wanted = [name for name in choice.candidates(names) if name in names]
    columns = frame_columns(frame, names, wanted)
    summaries = {name: summarize_column(column, is_part=True) for name, column in columns.items()}
    return _Survey((len(frame),), frame.iloc[:TOP_ROWS].copy(), summaries)


def _merge(results: list[Any], combine: Callable[[T, T], T]) -> T:
    """Compute delayed results and combine them in their order, a few at a time."""
    merge = dask.delayed(partial(reduce, combine))
    while len(results) > 1:
        results = [merge(results[k : k + _FAN_IN]) for k in range(0, len(results), _FAN_IN)]
    total: T = results[0].compute()
    return total


def _call_on_part(shared: Any, part: Any, weights: Floats | None) -> Any:
    function, schema = shared
    return function(weighted(ArraySource(read_matching_table(part, schema)), weights))
