"""Rows as a CSV file in which text stays text when a spreadsheet opens it."""

import re
from typing import Any

import numpy as np
import pandas as pd

from ..._input.frames import label_text

MAX_ROWS, MAX_CELLS = 1_048_575, 10_000_000
# From twelve digits on, a spreadsheet shows an exponent, and from sixteen it drops digits.
_LONG_NUMBER = 1e11
_MONTH = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
# Text that would be run as a formula, or read as a number, a date, a truth value or an error.
_UNSAFE = re.compile(
    rf"\A[\s=+\-@#']|\A\W*\d|\A(true|false)\s*\Z|\A({_MONTH})[a-z]*\W*\d|[;\t\r\n][\s\"]*[=+\-@]",
    re.IGNORECASE,
)
# Excel allows 255 characters in a formula's piece of text, and 8,192 in all. A piece also ends at
# a separator, so that a spreadsheet which splits cells there finds no formula behind it.
_PIECE = re.compile(r"[^;\t\r\n]{0,120}[;\t\r\n]|[^;\t\r\n]{1,120}")
_LONGEST_FORMULA = 8000


def check_size(n_rows: int, n_columns: int) -> None:
    """Raise if that many rows are too many for a download."""
    if n_rows > MAX_ROWS or n_rows * n_columns > MAX_CELLS:
        raise ValueError(
            f"A download holds up to {MAX_ROWS:,} rows and {MAX_CELLS:,} cells, and these are "
            f"{n_rows:,} rows of {n_columns:,} columns. Select fewer, or use selected_rows."
        )


def to_csv(rows: pd.DataFrame) -> bytes:
    """Return rows and their index as UTF-8, with the mark by which Excel recognizes that."""
    levels = [pd.Series(rows.index.get_level_values(k)) for k in range(rows.index.nlevels)]
    columns = [*levels, *(cells.reset_index(drop=True) for _, cells in rows.items())]
    names = ["row" if name is None else name for name in rows.index.names] + list(rows.columns)
    table = pd.DataFrame(dict(enumerate(map(_protected, columns))))
    header = [_as_text(label_text(name)) for name in names]
    text = table.to_csv(index=False, header=header, lineterminator="\r\n")
    return text.encode("utf-8-sig", "replace")


def _protected(cells: "pd.Series[Any]") -> "pd.Series[Any]":
    kind = cells.dtype.kind
    if kind in "fiu":
        sizes = np.abs(cells.to_numpy(np.float64, na_value=np.nan))
        if not ((sizes >= _LONG_NUMBER) & np.isfinite(sizes)).any():
            return cells
    elif kind in "bM":
        return cells
    return pd.Series([_cell(cell) for cell in cells.astype(object)], dtype=object)


def _cell(cell: Any) -> Any:
    if pd.api.types.is_scalar(cell) and pd.isna(cell):
        return None
    if isinstance(cell, float | np.floating):
        is_long = _LONG_NUMBER <= abs(float(cell)) <= 2**53 and float(cell).is_integer()
        return _as_text(f"{cell:.0f}") if is_long else cell
    if isinstance(cell, int | np.integer) and abs(int(cell)) < _LONG_NUMBER:
        return cell
    return _as_text(str(cell))


def _as_text(text: str) -> str:
    """Return text that a spreadsheet would change as a formula whose value is that very text."""
    if not _UNSAFE.search(text):
        return text
    pieces = _PIECE.findall(text)
    formula = "=" + "&".join('"' + piece.replace('"', '""') + '"' for piece in pieces)
    if len(formula) <= _LONGEST_FORMULA:
        return formula
    return "'" + re.sub(r"([;\t\r\n])(?=[\s\"]*[=+\-@])", r"\1'", text)
