"""SciPy's sparse matrices, and DataFrames of sparse columns, read without filling in the zeros."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from .._sparse_rows import SparseRows
from .arrays import complex_error
from .choice import ColumnChoice
from .columns import FrameColumn
from .schema import Schema
from .table import Table
from .wording import listing, plural

# With so many sparse columns, a frame is a sparse matrix with some labels beside it.
_MANY_COLUMNS = 1000
_MOST_FILLED_CELLS = 2**27


def is_sparse(X: Any) -> bool:
    """Return whether `X` is read as sparse rows."""
    if isinstance(X, Table):
        return isinstance(X.rows, SparseRows)
    return is_sparse_frame(X) if isinstance(X, pd.DataFrame) else sparse.issparse(X)


def is_sparse_frame(frame: pd.DataFrame) -> bool:
    """Return whether all columns of a frame, or very many, leave out their zeros."""
    kinds = frame.dtypes.to_numpy()
    if pd.SparseDtype not in set(map(type, kinds)):
        return False
    n_sparse = sum(map(omits_zeros, kinds))
    n_other = sum(isinstance(kind, pd.SparseDtype) for kind in kinds) - n_sparse
    if n_other * len(frame) > _MOST_FILLED_CELLS:
        raise ValueError(
            f"X has {n_other:,} sparse columns whose fill value is not 0, and only zeros can be "
            "left out of so large a table. If NaN stands for 0 there, pass X.fillna(0)."
        )
    return n_sparse == len(kinds) or n_sparse > _MANY_COLUMNS


def as_sparse_rows(X: Any, n_columns: int | None = None) -> SparseRows:
    """Return a SciPy matrix of any format as rows. It is neither changed nor needlessly copied.

    One dimension is a column, or with `n_columns` values one row, as ``X[0]`` gives it.
    """
    if X.dtype.kind == "c":
        raise complex_error("X")
    if X.ndim != 2:
        X = X.tocoo().reshape((1 if X.shape == (n_columns,) else X.shape[0], -1))
    given = X.tocsr()
    matrix = sparse.csr_array((given.data, given.indices, given.indptr), given.shape)
    try:
        matrix.check_format()  # compiled kernels check no bounds
    except ValueError as error:
        raise ValueError(f"X is a damaged sparse matrix: {error}.") from None
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    fits_single = matrix.dtype == np.float32 or matrix.dtype.itemsize <= 2
    values = np.ascontiguousarray(matrix.data, np.float32 if fits_single else np.float64)
    return SparseRows(matrix).with_values(values)


def matrix_names(rows: SparseRows, choice: ColumnChoice) -> tuple[str, ...] | None:
    """Return the names that `columns` gives to a matrix, which has none of its own."""
    if choice.columns is None:
        return None
    names = tuple(map(str, choice.columns))
    if len(names) != rows.shape[1]:
        raise ValueError(
            f"columns= names the columns of a sparse matrix, so it needs all {rows.shape[1]:,} "
            f"names; got {len(names):,}. To train on fewer, slice both, as in X[:, [0, 2]]."
        )
    return names


def read_sparse_frame(frame: pd.DataFrame, names: Sequence[str], choice: ColumnChoice) -> Table:
    """Read the sparse columns of a frame whose columns have `names`, and any that are asked for."""
    wanted, kinds = choice.candidates(names), dict(zip(names, frame.dtypes, strict=True))
    included = set(map(str, choice.include))
    is_asked = choice.columns is not None
    kept = [name for name in wanted if is_asked or name in included or omits_zeros(kinds[name])]
    if not kept:
        raise ValueError("X has no sparse column left to train on.")
    read, notes = set(kept), []
    left_out = {name: choice.leave_out.get(name, "unnamed") for name in names if name not in read}
    if dense := [name for name in wanted if name not in read]:
        left_out |= dict.fromkeys(dense, "not sparse")
        notes.append(
            f"Left out the {plural('column', dense)} {listing(dense)}: of a sparse table, only the "
            "sparse columns are trained on, unless columns= names others."
        )
    rows = frame_as_sparse_rows(frame, names, kept)
    return Table(rows, Schema(len(kept), tuple(kept)), frame.index, tuple(notes), left_out)


def frame_as_sparse_rows(
    frame: pd.DataFrame, names: Sequence[str], wanted: Sequence[str]
) -> SparseRows:
    """Return the `wanted` columns of a frame whose columns have `names`."""
    asked, stored = set(wanted), {}
    for name, (_, cells) in zip(names, frame.items(), strict=True):
        if name in asked and omits_zeros(cells.dtype):
            array: Any = cells.array
            stored[name] = array.sp_values, array.sp_index.to_int_index().indices
        elif name in asked:
            values = FrameColumn(name, cells).numbers()
            stored[name] = values[values != 0], np.flatnonzero(values)
    columns, rows = zip(*(stored[name] for name in wanted), strict=True)
    parts = np.concatenate(columns), np.concatenate(rows), np.cumsum([0, *map(len, rows)])
    return as_sparse_rows(sparse.csc_array(parts, (len(frame), len(wanted))))


def omits_zeros(dtype: Any) -> bool:
    """Return whether a column of this type is sparse, with 0 for what it does not store."""
    if not isinstance(dtype, pd.SparseDtype) or dtype.kind not in "fiub":
        return False
    return not pd.isna(dtype.fill_value) and bool(dtype.fill_value == 0)
