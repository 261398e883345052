"""All columns of a sparse matrix or frame, trained on or not, for summaries by group."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from .._sparse_rows import SparseRows
from .._types import Ints
from .containers import as_container
from .frames import column_names, variable_names
from .sparse import as_sparse_rows, frame_as_sparse_rows, is_sparse_frame, omits_zeros


@dataclass(frozen=True, eq=False)
class SparseTable:
    """Sparse `rows` whose columns have `labels`, followed by the `others`, such as a title."""

    rows: SparseRows
    labels: "pd.Index[Any]"
    others: pd.DataFrame

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def columns(self) -> "pd.Index[Any]":
        """The labels of all columns."""
        return self.labels.append(self.others.columns) if self.others.shape[1] else self.labels

    @property
    def values_per_row(self) -> int:
        """The mean number of values that a row holds."""
        return self.rows.values_per_row + self.others.shape[1]

    def take(self, positions: Ints) -> "SparseTable":
        """Return some of the rows."""
        return replace(self, rows=self.rows[positions], others=self.others.take(positions))

    def fill(self, positions: Sequence[int] | None = None) -> pd.DataFrame:
        """Return a few columns with their zeros, or all columns of a few rows."""
        width = len(self.labels)
        wanted = np.arange(len(self.columns)) if positions is None else np.array(positions, int)
        inside, beside = wanted[wanted < width], wanted[wanted >= width]
        filled = pd.DataFrame(self.rows.columns(inside), self.others.index, self.labels[inside])
        if not len(beside):
            return filled
        joined = pd.concat([filled, self.others.iloc[:, beside - width]], axis=1)
        return joined.iloc[:, np.argsort(np.argsort(wanted >= width, kind="stable"))]


def as_sparse_table(X: Any, names: Sequence[str] | None = None) -> SparseTable | None:
    """Return `X` if it is sparse, else None. A bare matrix takes `names` for its columns."""
    if isinstance(X, SparseTable):
        return X
    if (cells := as_container(X)) is not None and issparse(cells.values):
        rows = as_sparse_rows(cells.values)
        return SparseTable(rows, pd.Index(variable_names(cells) or ()), cells.annotations)
    if issparse(X):
        rows = as_sparse_rows(X, None if names is None else len(names))
        labels = pd.Index(names or [f"x{k}" for k in range(rows.shape[1])])
        return SparseTable(rows, labels, pd.DataFrame(index=pd.RangeIndex(len(rows))))
    if not (isinstance(X, pd.DataFrame) and is_sparse_frame(X)):
        return None
    own, inside = column_names(X.columns), np.array(list(map(omits_zeros, X.dtypes)))
    rows = frame_as_sparse_rows(X, own, [own[k] for k in np.flatnonzero(inside)])
    return SparseTable(rows, X.columns[inside], X.iloc[:, ~inside])


def filled(table: pd.DataFrame | SparseTable) -> pd.DataFrame:
    """Return a table of a few rows with all its cells."""
    return table.fill() if isinstance(table, SparseTable) else table
