"""Telling text from numbers that were typed or read as text."""

import re
from collections.abc import Sequence
from typing import Any

import pandas as pd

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
# East Asian keyboards type a full-width twin of each ASCII sign. NFKC would also turn "²" into "2".
_FROM_FULL_WIDTH = {code + 0xFEE0: code for code in range(0x21, 0x7F)}


def tidy(cell: str) -> str:
    """Return a cell without spaces around it, and with ASCII for full-width digits and signs."""
    return (cell if cell.isascii() else cell.translate(_FROM_FULL_WIDTH)).strip()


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


def read_flag(text: str) -> float | None:
    """Return 1 for "True" and 0 for "False", as Dask writes a column of them that has gaps."""
    return {"true": 1.0, "false": 0.0}.get(text.lower())


def is_band(text: str) -> bool:
    """Return whether `text` names a range of numbers, such as "1-2", "3+" or ">60"."""
    return len(text) <= _LONGEST_NUMBER and _BAND.fullmatch(text) is not None


def mostly_numbers(cells: Sequence[str]) -> bool:
    """Return whether at least half of the `cells` are quantities."""
    return bool(cells) and 2 * sum(map(looks_like_number, cells)) >= len(cells)


def mostly_dates(cells: Sequence[str]) -> bool:
    """Return whether most of the `cells` are dates or times of day."""
    return 2 * sum(_DATE.fullmatch(cell) is not None for cell in cells) > len(cells)
