"""Recognising columns that say which row this is rather than what was measured."""

import re

from .names import words
from .summary import Summary

# In a shorter table, 1, 2, 3... is too likely to be a measurement.
_SHORTEST_COUNTER = 20
_SHORTEST_COUNTER_FROM_ANYWHERE = 200
_THINGS = (
    "(row|sample|record|case|serial|subject|patient|participant|respondent|customer|client|user"
    "|member|student|employee|account|order|invoice|ticket|item|product|passenger|transaction"
    "|obs|observation|specimen|entry|line|phone|id)"
)
_CERTAIN = re.compile(
    r"(.* )?(id|uuid|guid|uid)( .*)?|index|idx|level 0|unnamed 0( \d+)?|identifier|rownames?"
    rf"|{_THINGS} ?(id|number|num|no|nr|index|idx|key)|(.* )?(zip|post|postal) ?code"
)
# "phone" may say whether there is one, and "zip" how fast: these names need long numbers too.
_CODE = re.compile(
    r"(.* )?(phone|telephone|tel|mobile|fax|zip|zip5|plz|sku|ssn|isbn|ean|upc|gtin|barcode|imei"
    r"|iban|mrn|npi|fips)( (number|num|no|nr|code|\d))?"
)
_POSSIBLE = re.compile(rf"|no|nr|num|number|key|pk|{_THINGS}")
_RANK = re.compile(r"(.* )?rank(ing)?( .*)?")


def has_identifier_name(name: str) -> bool:
    """Return whether identifiers go by `name`, so that the values have to be looked at."""
    return any(pattern.fullmatch(words(name)) for pattern in (_CERTAIN, _CODE, _POSSIBLE))


def is_identifier(name: str, summary: Summary) -> bool:
    """Return whether a column names its rows. Fractions are always measurements."""
    said = words(name)
    if summary.is_numeric and not summary.whole:
        return False
    if _CERTAIN.fullmatch(said):
        return True
    if _CODE.fullmatch(said):
        return summary.high >= 1000 if summary.is_numeric else len(summary.distinct.by_hash) > 12
    # "NO" may be a gas and "key" a musical one: such names also need a number per row.
    return (
        _POSSIBLE.fullmatch(said) is not None
        and summary.count > 2
        and summary.high - summary.low < 1.25 * summary.count
        and summary.distinct.never_repeat
    )


def is_row_counter(name: str, summary: Summary) -> bool:
    """Return whether a column numbers the rows, in whatever order they now are."""
    shortest = _SHORTEST_COUNTER if summary.low in (0, 1) else _SHORTEST_COUNTER_FROM_ANYWHERE
    return summary.count >= shortest and summary.is_consecutive and not _RANK.fullmatch(words(name))


def are_padded_codes(cells: list[str]) -> bool:
    """Return whether `cells` are digits of one length, some led by zeros, as postcodes are."""
    return (
        len(cells[0]) > 3
        and all(cell.isdigit() and len(cell) == len(cells[0]) for cell in cells)
        and any(cell[0] == "0" for cell in cells)
    )
