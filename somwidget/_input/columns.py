"""One column at a time: its numbers, or why it has none to train on."""

from typing import Any

import numpy as np
import pandas as pd

from .._types import Array
from . import identifiers, text
from .arrays import complex_error
from .wording import quote

_NUMBER_OBJECTS = ("integer", "floating", "mixed-integer-float", "decimal", "boolean")
_DATE_OBJECTS = ("datetime64", "datetime", "date", "time", "period")


def measurement(name: str, column: "pd.Series[Any]") -> Array | str:
    """Return the column's numbers, or else the kind of column that it is instead."""
    kind = _kind_without_numbers(name, column)
    if kind:
        return kind
    values = numbers(name, column)
    if values.dtype.kind == "f" and np.isnan(values[0]) and np.isnan(values).all():
        return "empty"
    if identifiers.is_identifier(name, values):
        return "identifier"
    if identifiers.is_calendar(name, values):
        return "date"
    return "row-counter" if identifiers.counter_start(values) in (0, 1) else values


def numbers(name: str, column: "pd.Series[Any]") -> Array:
    """Return the column as real numbers, with NaN for gaps and durations in seconds."""
    dtype = column.dtype
    if dtype.kind == "c":
        raise complex_error(f"column {quote(name)}")
    if dtype.kind in "fiub":
        if isinstance(dtype, np.dtype):
            return column.to_numpy()
        single = dtype.kind == "f" and getattr(dtype, "itemsize", 8) == 4
        return column.to_numpy(np.float32 if single else np.float64, na_value=np.nan)
    if dtype.kind == "m":
        return numbers(name, column.dt.total_seconds())
    if dtype.kind == "M" and column.notna().any():
        raise ValueError(
            f"Column {quote(name)} holds dates, not numbers. Derive a number from it, such as "
            f"df[{name!r}].dt.dayofyear, or leave it out."
        )
    return _parse(name, column)


def _kind_without_numbers(name: str, column: "pd.Series[Any]") -> str | None:
    dtype = column.dtype
    if dtype.kind in "fiubcm":
        return None
    if isinstance(dtype, pd.CategoricalDtype):
        return "category"
    held = pd.api.types.infer_dtype(column)
    if dtype.kind == "M" or held in _DATE_OBJECTS:
        return "date"
    if held in _NUMBER_OBJECTS:
        return None
    if held == "mixed" and pd.api.types.is_list_like(column.dropna().iloc[0]):
        return "nested"
    cells = text.sample_text(column)
    if not cells:
        return "empty"
    if identifiers.is_identifier_name(name) or _are_padded_codes(cells):
        return "identifier"
    if text.mostly_numbers(cells):
        return None
    if text.mostly_dates(cells):
        return "date"
    return "text" if held == "string" else "non-numeric"


def _are_padded_codes(cells: list[str]) -> bool:
    """Digits kept as text, all of one length and some with leading zeros, as postal codes are."""
    return (
        len(cells[0]) > 3
        and all(cell.isdigit() and len(cell) == len(cells[0]) for cell in cells)
        and any(cell[0] == "0" for cell in cells)
    )


def _parse(name: str, column: "pd.Series[Any]") -> Array:
    cells = column.to_numpy(object, copy=True)
    cells[pd.isna(cells)] = np.nan
    try:
        return cells.astype(np.float64)
    except (TypeError, ValueError, OverflowError):
        return np.array([_parse_cell(name, column, row, cell) for row, cell in enumerate(cells)])


def _parse_cell(name: str, column: "pd.Series[Any]", row: int, cell: Any) -> float:
    try:
        return float(cell)
    except (TypeError, ValueError, OverflowError):
        shown = str(cell).strip()
    if not shown:
        return np.nan
    found = f"{quote(cell)} at index {quote(column.index[row])}"
    cells = text.sample_text(column)
    if cells and not text.mostly_numbers(cells):
        raise ValueError(
            f"Column {quote(name)} must hold numbers, but holds {found}. Encode it as numbers, "
            "for example with pandas.get_dummies, or leave it out."
        )
    fix = text.how_to_convert(name, str(cell))
    if row == len(column) - 1 and not text.looks_like_number(shown):
        fix += " If this last row is a footer, read the file with skipfooter=1."
    raise ValueError(
        f"Column {quote(name)} mostly holds numbers, but {found} cannot be read as one. "
        f"{fix} If the column is no measurement, drop it, or name "
        "the ones to train on with columns=."
    )


def fill_column(column: "pd.Series[Any]", values: Array) -> Any:
    """Return a column with its gaps taken from `values`; its type and other cells stay."""
    kind = column.dtype.kind
    if kind not in "fiubm":
        return values  # numbers held as text or objects
    fill: Any
    if kind == "m":
        fill = pd.Series(pd.to_timedelta(values, unit="s")).dt.round("us")
    else:
        fill = pd.Series(values if kind == "f" else np.where(column.isna(), values.round(), 0))
    return column.where(column.notna().to_numpy(), fill.astype(column.dtype).array).array
