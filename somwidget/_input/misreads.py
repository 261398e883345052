"""Signs that a file was read with the wrong separator or header row."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from . import text
from .schema import NumberFormat
from .summary import Summary
from .table import RawRows
from .wording import listing, quote

_SEPARATORS = {";": "';'", "\t": r"'\t'", "|": "'|'", ",": "','", " ": r"r'\s+'"}
TOP_ROWS = 60
_SPREADSHEET_ROWS = 2**20
# pandas tells repeated names apart by a suffix, so a row "0.5,0.5" becomes "0.5" and "0.5.1".
_NUMBER_AS_NAME = re.compile(r"\s*([-+]?\d*\.?\d+(?:[eE][-+]?\d+)?)(?:\.\d+)?\s*")
_MADE_UP_NAME = re.compile(r"Unnamed: \d+|_duplicated_\d+|column_\d+|\d*")


def refuse_misread_layout(frame: pd.DataFrame, names: Sequence[str]) -> None:
    """Raise if the fields were not split, or the header lies among the rows."""
    top = frame.iloc[:TOP_ROWS]
    if names and (hint := re.fullmatch(r"sep=(.?)", names[0])):
        raise ValueError(
            f"The table's header is the spreadsheet hint {quote(names[0])}. Read the file with "
            f"skiprows=1, sep={hint[1] or ','!r}."
        )
    _refuse_unsplit_fields(top, names)
    _refuse_header_among_rows(top, names)
    _refuse_shifted_columns(frame)


def is_number_name(name: str) -> bool:
    """Return whether a column's name could be one of its values."""
    return _NUMBER_AS_NAME.fullmatch(name) is not None


def refuse_row_as_header(measurements: Mapping[str, Summary]) -> None:
    """Raise if the columns' names are evidently one more row of their values."""
    header = []
    for name, summary in measurements.items():
        found = _NUMBER_AS_NAME.fullmatch(name)
        if not found:
            return
        low, high = summary.low, summary.high
        header.append(float(found[1]))
        if not low - (high - low) <= header[-1] <= high + (high - low):
            return
    if not header:
        return
    # Wavelengths, years and positions are real names: many in order, evenly spaced, or 0, 1, 2...
    steps = np.diff(header)
    are_names = len(header) > 4 and bool((steps > 0).all() or (steps < 0).all())
    if all(name.isdigit() for name in measurements) and len(set(header)) == len(header):
        even = len(set(steps)) == 1 and (len(steps) > 1 or steps[0] == 1)
        are_names = are_names or even or max(header) < 2 * len(header)
    if not are_names:
        raise ValueError(
            f"The column names {listing(list(measurements))} look like a row of data. If the file "
            "has no header, read it with header=None. If they are names, pass columns=df.columns."
        )


def refuse_mixed_decimal_marks(
    measurements: Mapping[str, Summary], formats: Mapping[str, NumberFormat | None]
) -> None:
    """Raise if text has decimal commas while pandas has read points, which then mean thousands."""
    commas = [name for name, found in formats.items() if found and found.decimal == ","]
    if not commas:
        return
    for name, summary in measurements.items():
        if summary.is_numeric and not summary.whole:
            raise ValueError(
                f"Column {quote(commas[0])} has decimal commas, so a point in {quote(name)} may "
                "have separated thousands. Read the file with decimal=',', thousands='.'. If both "
                "are right as they are, name the columns to train on with columns=."
            )


def refuse_total_row(rows: RawRows) -> None:
    """Raise if the last row is the sum of the others, as at the foot of a spreadsheet."""
    is_total = False
    if not 6 <= rows.n_rows <= _SPREADSHEET_ROWS:
        return
    numeric = (k for k in range(rows.schema.n_columns) if k not in rows.schema.levels)
    for values in map(rows.column, numeric):
        if np.isnan(values[-1]):
            continue
        above = values[:-1]
        with np.errstate(all="ignore"):
            total = np.nansum(above, dtype=np.float64)
        if not np.isfinite(total) or not np.isclose(float(values[-1]), total, rtol=1e-4, atol=0):
            return
        if np.count_nonzero(np.nan_to_num(above)) > 4 and abs(total) > np.nanmax(np.abs(above)):
            is_total = True
    if is_total:
        where = "" if rows.index is None else f", at index {quote(rows.index[-1])},"
        raise ValueError(
            f"The last row{where} is the total of the rows above it. "
            "Leave it out with df.iloc[:-1], or read the file with skipfooter=1. If it is a real "
            "row, name the columns to train on with columns=."
        )


def _refuse_unsplit_fields(top: pd.DataFrame, names: Sequence[str]) -> None:
    alone = len(names) == 1
    # Given more fields than names, as with decimal commas, pandas moves the rest to the index.
    spilled = alone and _has_spilled(top.index)
    for position, name in enumerate(names):
        for separator, argument in _SEPARATORS.items():
            # A wider table may well have a "City, State" or a "title|subtitle" column.
            least = 1 if alone else np.inf if separator in ", " else 2
            if name.count(separator) < least:
                continue
            cells = text.sample_text(top.iloc[:, position])
            if spilled:
                cells = [f"{key},{cell}" for key, cell in top.iloc[:, 0].items()]
            split = [cell.split(separator) for cell in cells]
            if separator == " ":
                split = [parts for parts in split if sum(map(text.looks_like_number, parts)) > 1]
            if 2 * sum(len(parts) > 1 for parts in split) > len(cells) and not (
                spilled and separator in ", "
            ):
                decimal = ", decimal=','" if spilled and _cut_at_decimals(top.index) else ""
                raise ValueError(
                    f"The column {quote(name)} holds several fields, so the file was read with "
                    f"the wrong separator. Read it with sep={argument}{decimal}."
                )


def _has_spilled(index: "pd.Index[Any]") -> bool:
    return not isinstance(index, pd.RangeIndex) and not any(index.names)


def _cut_at_decimals(index: "pd.Index[Any]") -> bool:
    return all(str(start)[-1:].isdigit() for start in index.get_level_values(0))


def _refuse_shifted_columns(frame: pd.DataFrame) -> None:
    # Lines that end in a separator have one field too many, and pandas makes the first the index.
    index = frame.index
    if _has_spilled(index) and index.dtype.kind == "f" and frame.iloc[:, -1].isna().all():
        raise ValueError(
            f"The last column, {quote(frame.columns[-1])}, is empty and the index holds "
            "measurements, so the file's lines end in a separator. Read it with index_col=False."
        )


def _refuse_header_among_rows(top: pd.DataFrame, names: Sequence[str]) -> None:
    spilled = _has_spilled(top.index) and top.index.dtype.kind == "O"
    if spilled and not any(dtype.kind in "fiu" for dtype in top.dtypes):
        # A title has fewer fields than the rows below it, whose first ones became the index.
        names = [""] * top.index.nlevels + list(names)
        top = pd.concat([top.index.to_frame(index=False), top.reset_index(drop=True)], axis=1)
    as_text = [position for position, dtype in enumerate(top.dtypes) if dtype.kind in "OU"]
    heads = [n for position in as_text if (n := _rows_above_numbers(top.iloc[:, position]))]
    if not heads:
        return
    row = max(heads) - 1
    if top.iloc[: row + 1].select_dtypes("number").notna().any(axis=None):
        return  # a row of data after all, whose odd cell is reported with its column
    shown = listing(top.iloc[row].dropna().tolist())
    nameless = sum(_MADE_UP_NAME.fullmatch(name) is not None for name in names)
    if 2 * nameless >= len(names) or (spilled and top.iloc[row].notna().all()):
        raise ValueError(
            f"The column names seem to be in row {row} of the table ({shown}). Read the file "
            "with skiprows= set to the number of lines above the names, and without header=None."
        )
    if len(heads) > 1:
        raise ValueError(
            f"Row {row} of the table holds text ({shown}) above columns of numbers. If it is a "
            f"second header, such as units, read the file with skiprows={list(range(1, row + 2))}."
            " If it holds the column names, set skiprows= to the number of lines above it."
        )


def _rows_above_numbers(column: "pd.Series[Any]") -> int:
    """Return how many rows precede the numbers, if those hold all of the column's words."""
    cells = column.reset_index(drop=True).dropna()
    said = {row: str(cell).strip() for row, cell in zip(cells.index, cells, strict=True)}
    numbers = [row for row, cell in said.items() if text.looks_like_number(cell)]
    above = [row for row in said if numbers and row < numbers[0]]
    words = [row for row in said if row not in numbers and not text.is_placeholder(said[row])]
    is_head = above and len(numbers) > len(above) and set(words) <= set(above)
    return int(above[-1]) + 1 if is_head else 0
