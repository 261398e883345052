"""Visiting rows a block at a time."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from functools import reduce
from typing import Any, Protocol, TypeVar

import numpy as np

from .._backends import Backend
from .._sparse_rows import SparseRows
from .._types import Array, Floats, Ints
from .schema import Schema
from .table import Table

T = TypeVar("T")
BlockTask = Callable[[Array, Backend], T]

BLOCK_VALUES = 2**22
_CACHED_VALUES = 2**16


class Source(Protocol):
    """Raw rows that are visited a block at a time. Tasks for Dask must be picklable."""

    n_rows: int
    schema: Schema
    notes: tuple[str, ...]
    left_out: Mapping[str, str]
    index: Any
    weights: Floats | None  # of the rows; see `weighted`
    in_memory: bool  # whether all rows may be held at once, as a small mapped file's may
    is_sparse: bool  # whether its blocks are `SparseRows`
    is_distributed: bool  # whether blocks are visited elsewhere, and in no fixed order

    @property
    def rows_in_memory(self) -> Array | None:
        """All rows as one array, which may have to be assembled; None unless `in_memory`."""

    def take(self, positions: Ints) -> Array:
        """Return the rows at `positions`."""

    def column(self, position: int) -> Array:
        """Return one column of all rows."""

    def reduce(self, task: BlockTask[T], combine: Callable[[T, T], T], backend: Backend) -> T:
        """Combine the task's results for all blocks. Weighted rows also pass it `weights=`."""

    def per_row(
        self, task: BlockTask[Sequence[Array]], like: Sequence[Array], backend: Backend
    ) -> Sequence[Any]:
        """Join the task's arrays over all blocks; `like` has the same arrays for no rows."""


S = TypeVar("S", bound=Source)


class ArraySource:
    """Rows in memory or in a memory-mapped file. Blocks are visited in order."""

    is_distributed = False
    weights: Floats | None = None

    def __init__(self, table: Table) -> None:
        self.table, self.schema, self.n_rows = table, table.schema, table.n_rows
        self.notes, self.left_out = table.notes, table.left_out
        self.index: Any = table.index
        # A block must stay small also once each level has become a feature.
        n_levels = sum(len(levels.values) for levels in self.schema.levels.values())
        self.values_per_row = min(self.schema.n_columns + n_levels, 100 * self.schema.n_columns)
        self.is_sparse = isinstance(table.rows, SparseRows)
        if isinstance(table.rows, SparseRows):
            self.values_per_row = table.rows.values_per_row
        self._n_values = self.n_rows * self.values_per_row
        self.in_memory = not table.is_on_disk or self._n_values <= BLOCK_VALUES

    @property
    def rows_in_memory(self) -> Array | None:
        """See `Source.rows_in_memory`."""
        return self.table.take(slice(None)) if self.in_memory else None

    def take(self, positions: Ints | slice) -> Array:
        """See `Source.take`; a run of rows may be given as a slice."""
        return self.table.take(positions)

    def column(self, position: int) -> Array:
        """See `Source.column`."""
        return self.table.column(position)

    def reduce(self, task: BlockTask[T], combine: Callable[[T, T], T], backend: Backend) -> T:
        """See `Source.reduce`."""
        results = self._visit(task, backend, self.weights)
        return reduce(combine, (result for _, result in results))

    def per_row(
        self, task: BlockTask[Sequence[Array]], like: Sequence[Array], backend: Backend
    ) -> Sequence[Any]:
        """See `Source.per_row`."""
        if 0 < self._n_values <= BLOCK_VALUES:
            return task(self.table.take(slice(None)), backend)
        joined = [np.empty((self.n_rows, *part.shape[1:]), part.dtype) for part in like]
        for rows, parts in self._visit(task, backend) if self.n_rows else ():
            for whole, part in zip(joined, parts, strict=True):
                whole[rows] = part
        return joined

    def _visit(
        self, task: BlockTask[T], backend: Backend, weights: Floats | None = None
    ) -> Iterator[tuple[slice, T]]:
        for rows in slices(max(self.n_rows, 1), self.values_per_row, BLOCK_VALUES):
            backend.check_cancelled()
            weighed = {} if weights is None else {"weights": weights[rows]}
            yield rows, task(self.table.take(rows), backend, **weighed)


def weighted(source: S, weights: Floats | None) -> S:
    """Return the same rows with a weight for each, or with none."""
    if weights is not source.weights:
        source = copy(source)
        source.weights = weights
    return source


def values_per_row(source: Source, n_features: int) -> int:
    """Return how many values an encoded row holds: its features, or those that it stores."""
    if isinstance(source, ArraySource) and source.is_sparse:
        return source.values_per_row
    return n_features


def slices(n_rows: int, n_features: int, n_values: int = _CACHED_VALUES) -> list[slice]:
    """Cut rows into runs of about `n_values`, by default few enough to stay in the CPU's cache."""
    size = max(1, n_values // n_features)
    return [slice(start, start + size) for start in range(0, n_rows, size)]


def spread_positions(n_rows: int, size: int) -> Ints:
    """Return up to `size` ascending positions, one from each equal stretch of the rows.

    The offsets follow the golden ratio, so periodic data is not sampled at one phase.
    """
    if n_rows <= size:
        return np.arange(n_rows)
    bounds = np.arange(size + 1) * n_rows // size
    offsets = np.arange(size) * 0.6180339887498949 % 1
    positions: Ints = bounds[:-1] + (offsets * (bounds[1:] - bounds[:-1])).astype(np.intp)
    return positions
