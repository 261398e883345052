"""A block of rows that stores only some of its values."""

from collections.abc import Iterator, Sequence
from typing import Any, NoReturn

import numpy as np
from scipy.sparse import csr_array, issparse, vstack

from ._types import Array, Floats, Ints


class SparseRows:
    """Rows as a CSR `matrix` of floats, with sorted indices and no duplicates.

    It stands wherever a block of rows does, as far as `len`, `shape` and taking rows go. The matrix
    may be the user's own memory, so never write to it.
    """

    def __init__(self, matrix: Any) -> None:
        self.matrix = matrix
        self.shape: tuple[int, int] = matrix.shape
        self.dtype: np.dtype[Any] = matrix.dtype

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: slice | Array) -> Any:
        is_all = isinstance(rows, slice) and range(len(self))[rows] == range(len(self))
        return self if is_all else SparseRows(self.matrix[rows])

    def __array__(self, *_: Any, **__: Any) -> NoReturn:
        raise TypeError("This needs a value in every cell, so it takes no sparse matrix.")

    @property
    def values_per_row(self) -> int:
        """The mean number of stored values in a row, rounded up; at least 1."""
        return max(-(-int(self.matrix.nnz) // max(len(self), 1)), 1)

    def with_values(self, values: Array) -> "SparseRows":
        """Return rows that store other `values` in the same cells."""
        matrix = self.matrix
        return SparseRows(csr_array((values, matrix.indices, matrix.indptr), self.shape))

    def by_row(self, combine: np.ufunc, terms: Array) -> Floats:
        """Combine a term for each stored value into one number for each row; 0 for an empty row."""
        starts, found = self.matrix.indptr, np.zeros(len(self))
        filled = np.flatnonzero(np.diff(starts))
        found[filled] = combine.reduceat(terms, starts[filled])
        return found

    def for_each_value(self, by_row: Array) -> Array:
        """Repeat each row's number for each of its stored values."""
        return np.repeat(by_row, np.diff(self.matrix.indptr))

    def squared_lengths(self) -> Floats:
        """Return each row's Σx²."""
        return self.by_row(np.add, np.square(self.matrix.data, dtype=np.float64))

    def columns(self, positions: Ints | list[int]) -> Array:
        """Return a few columns of all rows, with their zeros."""
        filled: Array = self.matrix[:, positions].toarray()
        return filled

    def filled_blocks(self, n_values: int) -> Iterator[tuple[slice, Array]]:
        """Yield runs of rows with their zeros, of about `n_values` cells each."""
        size = max(1, n_values // self.shape[1])
        for start in range(0, len(self), size):
            yield slice(start, start + size), self.matrix[start : start + size].toarray()


class SparseColumn:
    """One column of sparse rows. It gets its zeros only while it is used as an array."""

    def __init__(self, rows: SparseRows, position: int) -> None:
        self.rows, self.position = rows, position

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, rows: Any) -> Any:
        return np.asarray(self)[rows]

    def __array__(self, dtype: Any = None, **_: Any) -> Array:
        return np.asarray(self.rows.columns([self.position])[:, 0], dtype)


def as_block(rows: Any) -> Any:
    """Return what a map's public methods give as a block: a CSR matrix becomes `SparseRows`."""
    return SparseRows(rows) if issparse(rows) else np.asarray(rows)


def stack(blocks: Sequence[Any]) -> Any:
    """Return blocks of rows as one, which is sparse if any of them is."""
    if not any(isinstance(block, SparseRows) for block in blocks):
        return np.concatenate(blocks)
    matrices = [one.matrix if isinstance(one, SparseRows) else csr_array(one) for one in blocks]
    return SparseRows(csr_array(vstack(matrices, "csr")))
