"""Recognising columns that say which row this is rather than what was measured."""

import re

import numpy as np

from .._types import Array

# In a shorter table, 1, 2, 3... is too likely to be a measurement.
_SHORTEST_COUNTER = 20
_THINGS = (
    "(row|sample|record|case|serial|subject|patient|participant|respondent|customer|client|user"
    "|member|student|employee|account|order|invoice|ticket|item|product|passenger|transaction"
    "|obs|observation|specimen|entry|line|phone|id)"
)
_CERTAIN = re.compile(
    r"(.* )?(id|uuid|guid)( \d+)?|id .*|index|idx|level 0|unnamed 0( \d+)?|identifier|rownames?"
    rf"|{_THINGS} ?(id|number|num|no|nr|index|idx|key)|(zip|post|postal) ?code"
)
_POSSIBLE = re.compile(rf"|no|nr|num|number|key|pk|{_THINGS}")
_YEAR = re.compile(r"years?|yr|date")
_DATE = re.compile(r"(?!.*to date)(.* )?(date|datetime|timestamp)( .*)?")
# Spreadsheet day numbers, yyyymmdd, and seconds or finer since 1970.
_DATE_RANGES = ((10_000, 80_000), (18000101, 22001231), (1e8, 5e18))


def is_identifier_name(name: str) -> bool:
    """Return whether `name` is one that identifiers go by.

    >>> [is_identifier_name(name) for name in ("PassengerId", "width", "refractive_index")]
    [True, False, False]
    """
    return _CERTAIN.fullmatch(_words(name)) is not None


def is_identifier(name: str, values: Array) -> bool:
    """Return whether a column of numbers names its rows. Fractions are always measurements."""
    words = _words(name)
    certain = _CERTAIN.fullmatch(words)
    if not certain and not _POSSIBLE.fullmatch(words):
        return False
    present = values[~np.isnan(values)].astype(np.float64)
    if not np.array_equal(present, np.floor(present)) or np.isinf(present).any():
        return False
    # "NO" may be a gas and "key" a musical one: such names also need a number per row.
    return bool(certain) or _numbers_each_row(present)


def is_calendar(name: str, values: Array) -> bool:
    """Return whether a column of numbers, by its name and its range, says when a row was made."""
    words = _words(name)
    if _YEAR.fullmatch(words):
        return counter_start(values) is not None
    if not _DATE.fullmatch(words):
        return False
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    return any(first <= low and high <= last for first, last in _DATE_RANGES)


def counter_start(values: Array) -> float | None:
    """Return the first value of a column that rises by one with every row that is not empty."""
    head = values[:_SHORTEST_COUNTER].astype(np.float64)
    with np.errstate(all="ignore"):
        if (np.abs(np.diff(head) - 1) > 0).any():
            return None
        present = values[~np.isnan(values)].astype(np.float64)
        counts = len(present) >= _SHORTEST_COUNTER and (np.diff(present) == 1).all()
    return float(present[0]) if counts else None


def _numbers_each_row(values: Array) -> bool:
    n_rows = len(values)
    return n_rows > 2 and np.ptp(values) < 1.25 * n_rows and len(np.unique(values)) == n_rows


def _words(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+", spaced.lower()))
