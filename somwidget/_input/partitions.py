"""A Dask array or DataFrame as a source: tasks go to the partitions, and only sums come back."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial, reduce
from typing import Any

import dask
import dask.array
import numpy as np

from .._backends import Backend
from .._types import Array, Ints
from .blocks import ArraySource, BlockTask, T
from .reading import read_matching_table, read_training_table

_FAN_IN = 8
_JUDGED_ROWS = 2000


class DaskSource:
    """The non-empty partitions of a collection, each read as an `ArraySource` where it lives."""

    index = None
    is_distributed = True
    rows_in_memory = None

    def __init__(
        self,
        parts: Sequence[Any],
        lengths: Sequence[int],
        columns: tuple[str, ...] | None,
        n_features: int,
        notes: tuple[str, ...] = (),
    ) -> None:
        self.columns, self.n_features, self.notes = columns, n_features, notes
        self._lengths = [length for length in lengths if length]
        self.n_rows = sum(self._lengths)
        self._parts = [part for part, length in zip(parts, lengths, strict=True) if length]

    @classmethod
    def for_training(cls, X: Any, columns: Iterable[Hashable] | None) -> "DaskSource":
        """Open `X`; a DataFrame's columns are judged by its first rows."""
        parts = partitions_of(X)
        lengths = partition_lengths(X, parts)
        table = read_training_table(_first_rows(X, min(sum(lengths), _JUDGED_ROWS)), columns)
        return cls(parts, lengths, table.columns, table.values.shape[1], table.notes)

    @classmethod
    def for_matching(cls, X: Any, columns: tuple[str, ...] | None, n_features: int) -> "DaskSource":
        """Open `X` as new rows for a fitted map."""
        parts = partitions_of(X)
        return cls(parts, partition_lengths(X, parts), columns, n_features)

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
        merge = dask.delayed(partial(reduce, combine))
        while len(results) > 1:
            results = [merge(results[k : k + _FAN_IN]) for k in range(0, len(results), _FAN_IN)]
        total: T = results[0].compute()
        return total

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
        shared = dask.delayed([function], traverse=False)
        call = dask.delayed(
            partial(_call_on_part, columns=self.columns, n_features=self.n_features)
        )
        parts = self._parts if homes is None else [self._parts[home] for home in homes]
        return [call(shared, part) for part in parts]


def partitions_of(X: Any) -> list[Any]:
    """Return the delayed parts of a collection, each of whole rows."""
    if not hasattr(X, "chunks"):
        return list(X.to_delayed())
    if X.ndim > 2:
        raise ValueError(f"X must have one row per sample, got shape {X.shape}.")
    whole_rows = X.rechunk({1: -1}) if X.ndim == 2 and X.numblocks[1] > 1 else X
    return list(whole_rows.to_delayed().ravel())


def partition_lengths(X: Any, parts: Sequence[Any]) -> Sequence[int]:
    """Return the number of rows in each part, counting only where Dask does not know it."""
    known = hasattr(X, "chunks") and not np.isnan(X.shape[0])
    lengths: Sequence[int] = X.chunks[0] if known else dask.compute(*map(dask.delayed(len), parts))
    if not sum(lengths):
        raise ValueError("X is empty: the Dask collection has no rows.")
    return lengths


def _first_rows(X: Any, count: int) -> Any:
    if hasattr(X, "chunks"):
        return np.zeros((1, *X.shape[1:]), X.dtype)  # an array keeps all its columns
    head = X.head(count, npartitions=-1)
    if head.ndim == 2:
        # A column of numbers that only starts empty gets stand-ins, so that it is kept.
        late = [name for name in head.select_dtypes("number") if head[name].isna().all()]
        for name in X[late].count().compute().loc[lambda n: n > 0].index if late else ():
            head = head.astype({name: float}).fillna({name: 0.5})
    return head


def _call_on_part(shared: Any, part: Any, columns: tuple[str, ...] | None, n_features: int) -> Any:
    return shared[0](ArraySource(read_matching_table(part, columns, n_features)))
