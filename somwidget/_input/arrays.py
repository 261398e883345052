"""Arrays and nested lists, which keep all their columns."""

import os
from typing import Any

import numpy as np
import pandas as pd

from .._types import Array
from .wording import quote


def as_array(X: Any, dtype: Any = None, *, is_stack: bool = False) -> Array:
    """Return `X` as an array, whatever its cells hold. Only a stack has over two dimensions."""
    if isinstance(X, str | os.PathLike):
        raise TypeError(
            f"X must be a table, got the text {quote(os.fspath(X))}. If that is a file's path, "
            "read it first: pass pandas.read_csv(path)."
        )
    if hasattr(X, "nnz"):
        raise TypeError(
            "X is sparse, which is not supported here. A SOM trains on a SciPy sparse matrix in "
            "memory, such as a scipy.sparse.csr_array."
        )
    if isinstance(X, np.ma.MaskedArray):
        X = _unmask(X)
    elif isinstance(X, list | tuple) and any(map(_is_masked, set(map(type, X)))):
        X = [_unmask(row) if _is_masked(type(row)) else row for row in X]
    try:
        array = X if isinstance(X, np.memmap) else np.asarray(X)
        if dtype is not None and not isinstance(X, np.ndarray):
            array = np.asarray(X, dtype)
    except ValueError as error:
        raise ValueError(
            "The rows of X differ in length. Give every row the same number of values, with NaN "
            "for a gap."
        ) from error
    if array.ndim == 0:
        raise TypeError(
            f"X must be a DataFrame, an array or a list of rows, got {type(X).__name__}."
        )
    if array.ndim > 2 and not is_stack:
        raise ValueError(
            f"X must have one row per sample, got {array.ndim} dimensions, shape {array.shape}. "
            "Join tables with pandas.concat(X), or stack fields with numpy.stack(X)."
        )
    return array


def as_numbers(array: Array) -> Array:
    """Return a 2-D array as real numbers; one that holds them already is not even read."""
    kind = array.dtype.kind
    if kind in "fiu":
        # Compiled code knows neither half and extended precision nor a foreign byte order.
        usual = array.dtype.isnative and (kind != "f" or array.itemsize in (4, 8))
        return array if usual or isinstance(array, np.memmap) else array.astype(np.float64)
    if kind == "b":
        return array.view(np.uint8)
    if kind == "c":
        raise complex_error("X")
    if kind not in "OUST":
        raise TypeError(f"X must hold numbers, got an array of {array.dtype}.")
    cells = array.astype(object)
    cells[pd.isna(cells)] = np.nan
    try:
        return cells.astype(np.float64)
    except (TypeError, ValueError, OverflowError):
        _refuse_first_bad_cell(cells)
        raise


def complex_error(subject: str) -> ValueError:
    """Return the refusal of complex numbers, in the words scikit-learn uses."""
    return ValueError(
        f"Complex data not supported: {subject} holds complex numbers. Use their magnitude, or "
        "their real and imaginary parts as two columns."
    )


def _is_masked(kind: type) -> bool:
    return issubclass(kind, np.ma.MaskedArray)


def _unmask(masked: Any) -> Array:
    kind = masked.dtype.kind
    dtype = masked.dtype if kind in "fc" else np.float64 if kind in "iub" else object
    filled: Array = masked.astype(dtype, copy=False).filled(np.nan)
    return filled


def _refuse_first_bad_cell(cells: Array) -> None:
    for (row, column), cell in np.ndenumerate(cells):
        try:
            float(cell)
        except (TypeError, ValueError, OverflowError) as error:
            kind = TypeError if isinstance(error, TypeError) else ValueError
            cause = f" ({error})" if kind is TypeError else ""
            raise kind(
                f"X holds {quote(cell)} in row {row}, column {column}, which is not a usable "
                f"number{cause}. An array keeps all its columns: use NaN for a gap, or pass a "
                "DataFrame, whose columns may hold text."
            ) from None
