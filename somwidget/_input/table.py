"""A table that has been read: raw rows of one number per column."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
import pandas as pd

from .._sparse_rows import SparseRows
from .._types import Array, Ints
from .schema import Schema
from .selected_rows import SelectedRows


class RawRows(Protocol):
    """What a `Table` and a `Source` have in common."""

    @property
    def schema(self) -> Schema:
        """The columns that are read."""

    @property
    def n_rows(self) -> int:
        """The number of rows."""

    @property
    def index(self) -> "pd.Index[Any] | None":
        """The rows' labels, if they have some and those are in memory."""

    def take(self, positions: Ints, /) -> Array:
        """Return the rows at `positions`."""

    def column(self, position: int, /) -> Array:
        """Return one column of all rows."""


@dataclass(frozen=True)
class CodedColumn:
    """A column held as small codes into `lookup`, whose last entry, NaN, is for the code −1."""

    codes: Ints
    lookup: Array

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of the numbers that the codes stand for."""
        return self.lookup.dtype

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: slice | Ints) -> Array:
        return self.lookup.take(self.codes[rows])


class ColumnStore:
    """A frame's columns, kept apart. Indexing assembles rows, as it would take an array's."""

    def __init__(self, columns: Sequence[Array | CodedColumn]) -> None:
        self.columns = columns
        common = np.result_type(np.float32, *{column.dtype for column in columns})
        self.dtype = np.dtype(np.float32 if common == np.float32 else np.float64)

    def __len__(self) -> int:
        return len(self.columns[0])

    def __getitem__(self, rows: slice | Ints) -> Array:
        n_rows = len(range(len(self))[rows]) if isinstance(rows, slice) else len(rows)
        # Filling column by column is several times faster in Fortran order.
        block = np.empty((n_rows, len(self.columns)), self.dtype, "F")
        for position, column in enumerate(self.columns):
            block[:, position] = column[rows]
        return block


@dataclass(frozen=True)
class Table:
    """Raw rows: real numbers, with NaN for gaps and a level's position for a category.

    What the methods return may be the user's own memory, so never write to it. `left_out` gives
    the kind of each column that is not read, or the reason that the caller gave for it. Sparse
    rows stay `SparseRows` in every block that is taken.
    """

    rows: Array | ColumnStore | SelectedRows | SparseRows
    schema: Schema
    index: "pd.Index[Any] | None" = None
    notes: tuple[str, ...] = ()
    left_out: Mapping[str, str] = field(default_factory=dict)

    @property
    def n_rows(self) -> int:
        """The number of rows."""
        return len(self.rows)

    @property
    def is_on_disk(self) -> bool:
        """Whether the rows are read from a file as they are needed."""
        is_selection = isinstance(self.rows, SelectedRows) and self.rows.is_on_disk
        return is_selection or isinstance(self.rows, np.memmap)

    @property
    def values(self) -> Array:
        """All rows as one array. Unless they are one already, each call assembles them anew."""
        return self.rows if isinstance(self.rows, np.ndarray) else self.rows[:]

    def take(self, rows: slice | Ints) -> Array:
        """Return a run of rows, or those at the given positions."""
        if not isinstance(self.rows, np.ndarray):
            return self.rows[rows]
        values = np.asarray(self.rows)
        # take is quicker than indexing, but would first copy all rows of any other layout.
        if isinstance(rows, slice) or not values.flags.c_contiguous:
            return values[rows]
        return values.take(rows, axis=0)

    def column(self, position: int) -> Array:
        """Return one column of all rows."""
        if isinstance(self.rows, ColumnStore):
            return self.rows.columns[position][:]
        if isinstance(self.rows, SelectedRows):
            return self.rows.column(position)
        if isinstance(self.rows, SparseRows):
            return self.rows.columns([position])[:, 0]
        return np.asarray(self.rows[:, position])
