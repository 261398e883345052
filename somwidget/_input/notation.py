"""Numbers that are written for people, such as "$88,601.70", "3,5" and "12 kg"."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from .schema import NumberFormat
from .text import CURRENCY, UNIT, looks_like_number

_WRITTEN = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+−–])?(?P<before>{CURRENCY})?\s?(?P<inner>[-−–(])?"
    rf"(?P<digits>[.,]?\d(?:[\d.,'’\s]*\d)?)(?P<power>[eE][-+]?\d+)?\s?(?P<after>{UNIT})"
    r"(?P<close>\))?"
)
_DIGITS = {
    decimal: re.compile(
        rf"(?:\d*|[1-9]\d{{0,2}}([{group}'’\s])\d{{3}}(?:\1\d{{3}})*|[1-9]\d?(?:,\d\d)+{group}\d{{3}})"
        rf"(?:[{decimal}]\d+)?"
    )
    for decimal, group in ((".", ","), (",", r"\."))
}
# No country that uses these signs writes a price with three digits after a decimal comma.
_POINT_CURRENCIES = ("$", "US$", "USD", "£", "GBP", "¥", "₹")


class _Written(NamedTuple):
    unit: str
    by_decimal: dict[str, float]


def find_format(cells: Sequence[str]) -> NumberFormat | None:
    """Return the only way to read all `cells` as numbers, or None if there is none or several.

    >>> find_format(["$1,200.50", "$3"]), find_format(["1,234", "3"])
    (NumberFormat(decimal='.', unit='$'), None)
    """
    units, decimals, differ = set(), set(_DIGITS), False
    for cell in cells:
        written = _split(cell)
        if written is None:
            return None
        if any(written.by_decimal.values()) or written.unit:  # a zero needs no unit
            units.add(written.unit)
        decimals &= set(written.by_decimal)
        differ = differ or len(set(written.by_decimal.values())) > 1
    if len(units) != 1 or not decimals:
        return None
    (unit,) = units
    if len(decimals) > 1 and differ:
        decimals -= {mark for mark in decimals if _separates_thousands(mark, unit, cells)}
        if len(decimals) != 1:
            return None
    return NumberFormat(max(decimals), unit)


def read_number(cell: str, written_as: NumberFormat) -> float:
    """Return the number in `cell`, whose unit may be left off. Raise ValueError if it has none."""
    written = _split(cell)
    if written and written.unit in ("", written_as.unit):
        number = written.by_decimal.get(written_as.decimal)
        if number is not None:
            return number
    if written and not written.unit and len(written.by_decimal) == 1:
        return next(iter(written.by_decimal.values()))
    raise ValueError(cell)


def readings(cell: str) -> dict[str, float]:
    """Return the number in `cell` under each decimal mark that it can be read with."""
    written = _split(cell.strip())
    return written.by_decimal if written else {}


def _separates_thousands(mark: str, unit: str, cells: Sequence[str]) -> bool:
    """Return whether a mark that always has three digits after it can only separate thousands."""
    digits = [re.sub(r"[^\d.,]", "", cell).strip(".") for cell in cells]
    marked = [number for number in digits if mark in number]
    if marked and mark == "," and unit in _POINT_CURRENCIES:
        return True
    # Decimals would be cut short in "2,850", or else be written out in "850".
    bare = [number for number in digits if number.isdigit() and int(number)]
    return any(number[-1] == "0" for number in marked) and 0 < max(map(len, bare), default=0) <= 3


def _split(cell: str) -> _Written | None:
    found = _WRITTEN.fullmatch(cell) if looks_like_number(cell) else None
    if found is None:
        return None
    bracketed = bool(found["open"]) or found["inner"] == "("
    unit = (found["before"] or "") + found["after"]
    # Only accounts write a negative amount in brackets; elsewhere they mark a note.
    if bracketed != bool(found["close"]) or (bracketed and not re.fullmatch(CURRENCY, unit)):
        return None
    sign = "-" if bracketed or found["inner"] or found["sign"] not in (None, "+") else ""
    by_decimal = {
        decimal: float(
            sign
            + re.sub(rf"[^\d{decimal}]", "", found["digits"]).replace(",", ".")
            + (found["power"] or "")
        )
        for decimal, pattern in _DIGITS.items()
        if pattern.fullmatch(found["digits"])
    }
    return _Written(unit, by_decimal) if by_decimal else None
