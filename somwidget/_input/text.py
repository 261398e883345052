"""Telling text from numbers that were typed or read as text."""

import re
from collections.abc import Sequence
from typing import Any

import pandas as pd

from .schema import NumberFormat

_SAMPLE_SIZE = 2000
_DIGITS = (
    r"(?:\d{1,3}(?:[\s,.'’]\d{3})+(?:[.,]\d+)?|\d{1,2}(?:,\d\d)+,\d{3}(?:\.\d+)?"
    r"|\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d+)?"
)
CURRENCY = r"[$€£¥₹]|R\$|US\$|USD|EUR|GBP|CHF"
UNIT = r"[%‰$€£¥₹]|°?(?:[^\W\d_]{1,12}(?:/[^\W\d_]{1,6})?[23²³]?\.?)?"
_BEFORE = rf"(?:[-+−–(<>≤≥~≈='\"\s]|{CURRENCY}){{0,6}}"
_NUMBER = re.compile(rf"{_BEFORE}{_DIGITS}\s?(?P<unit>{UNIT})[-+)*\"\s]{{0,3}}")
_NOT_A_UNIT = re.compile(
    r"st|nd|rd|th|am|pm|[qh]\d|jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?"
    r"|aug(ust)?|sep(t|tember)?|oct(ober)?|nov(ember)?|dec(ember)?",
    re.IGNORECASE,
)
_PLACEHOLDER = re.compile(
    r"[\W_]*|n\W?[ad]\W?|nan|null|none|nil|missing|unknown|tbd|#.*", re.IGNORECASE
)
_DATE = re.compile(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}([ T].*)?|\d{1,2}:\d\d(:\d\d)?|\d{4}-\d\d")
_BAND = re.compile(r"[<>≤≥].*|.*\d\s?\+.*|.*\d\s?(-|–|to)\s?\D?\d.*|\d+\s?(or )?(more|less|plus)")
_LONGEST_NUMBER = 60


def sample_text(column: "pd.Series[Any]") -> list[str]:
    """Return a bounded, evenly spread sample of the cells that say something."""
    present = column.dropna()
    cells = present.iloc[:: len(present) // _SAMPLE_SIZE + 1].tolist()
    return [text for cell in cells if not is_placeholder(text := str(cell).strip())]


def is_placeholder(text: str) -> bool:
    """Return whether `text` is a usual way to write "no value"."""
    return _PLACEHOLDER.fullmatch(text) is not None


def looks_like_number(text: str) -> bool:
    """Return whether a person would read `text` as a quantity.

    >>> [looks_like_number(text) for text in ("3,5", "12 kg", "$1,200", "2007-11-11", "2nd")]
    [True, True, True, False, False]
    """
    found = _NUMBER.fullmatch(text) if len(text) <= _LONGEST_NUMBER else None
    return found is not None and not _NOT_A_UNIT.fullmatch(found["unit"])


def is_plain_number(text: str) -> bool:
    """Return whether Python reads `text` as a number."""
    try:
        float(text)
    except ValueError:
        return False
    return "_" not in text


def is_band(text: str) -> bool:
    """Return whether `text` names a range of numbers, such as "1-2", "3+" or ">60"."""
    return len(text) <= _LONGEST_NUMBER and _BAND.fullmatch(text) is not None


def mostly_numbers(cells: Sequence[str]) -> bool:
    """Return whether at least half of the `cells` are quantities."""
    return bool(cells) and 2 * sum(map(looks_like_number, cells)) >= len(cells)


def mostly_dates(cells: Sequence[str]) -> bool:
    """Return whether most of the `cells` are dates or times of day."""
    return 2 * sum(_DATE.fullmatch(cell) is not None for cell in cells) > len(cells)


def how_to_convert(name: str, cell: str, written_as: NumberFormat | None) -> str:
    """Return the fix for a column of numbers in which `cell` cannot be read."""
    column, text = f"df[{name!r}]", cell.strip()
    if cell[0] == " " == name[:1] and is_placeholder(text):
        return "Read the file with skipinitialspace=True."
    if text == name.strip():
        return "The header is repeated among the rows: remove that row, or use skiprows=."
    if written_as and looks_like_number(text):
        unit = f" and the unit {written_as.unit!r}" if written_as.unit else ""
        return f"Write it as the others are, with the decimal mark {written_as.decimal!r}{unit}."
    if not looks_like_number(text):
        return (
            f"If it marks a gap, read the file with na_values=[{cell[:_LONGEST_NUMBER]!r}], or use "
            f"pandas.to_numeric({column}, errors='coerce')."
        )
    if re.fullmatch(r"[-+]?\d{1,3},\d{3}", text):
        return "Read the file with thousands=',' or decimal=',', whichever the comma means."
    if re.fullmatch(r"[-+]?\d*,\d+([eE][-+]?\d+)?", text):
        return "Read the file with decimal=','."
    if grouped := re.fullmatch(r"[-+]?\d{1,3}([\s,.'’])\d\d[\d\s,.'’]*", text):
        decimal = ", decimal=','" if grouped[1] != "," and "," in text else ""
        return f"Read the file with thousands={grouped[1]!r}{decimal}."
    if re.search(r"[−–(]|-$", text):
        return "Write negative numbers with a plain leading '-', then use pandas.to_numeric."
    # Stripping symbols blindly would turn "3,5 kg" into 35 and "2 m2" into 22.
    symbols = re.sub(r"[-+]?\d[\d.,]*", "\n", text, count=1).split("\n")
    removal = "".join(f".str.replace({symbol!r}, '')" for symbol in symbols if symbol)
    return f"Bring the values to one unit, then use pandas.to_numeric({column}{removal})."
