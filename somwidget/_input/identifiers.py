"""Recognising columns that say which row this is, or whose, rather than what was measured."""

import re

from .names import words
from .summary import Summary

# In a shorter table, 1, 2, 3... is too likely to be a measurement.
_SHORTEST_COUNTER = 20
_SHORTEST_COUNTER_FROM_ANYWHERE = 200
_MANY_CODES = 25
_LATEST_START = 3
_ZEROS_OF_A_COUNT = 0.35

# One of these is never an amount, so its number says which one.
_UNITS = (
    "subject|subj|patient|participant|respondent|customer|client|employee|passenger|person"
    "|individual|firm|company|store|hospital|clinic|county|country|town|village|district"
    "|state|site|station|municipality|plot|batch|cluster|replicate|tract|census tract"
)
# These can be amounts too: years of school, a child's height, or miles per gallon in the city.
_AMOUNTS = (
    "school|family|household|child|kid|mother|woman|user|member|student|pupil|teacher|player|team"
    "|animal|litter|tree|city"
)
_ROWS = (
    "row|sample|record|case|serial|order|item|obs|observation|specimen|entry|line|id|account"
    "|seq|doc|invoice|ticket|product|transaction"
)
_THINGS = f"({_UNITS}|{_AMOUNTS}|{_ROWS})"
_CERTAIN = re.compile(
    r"(.* )?(id|uuid|guid|uid|identifier)( .*)?|index|idx|level 0|unnamed 0( \d+)?|rownames?|seqn"
    rf"|{_THINGS} ?(id\w?|number|num|no|nr|index|idx|key)|id{_THINGS}|(.* )?(zip|post|postal) ?code"
)
# "phone" may say whether there is one, and "zip" how fast: these names need long numbers too.
_LONG_CODE = re.compile(
    r"(.* )?(phone|telephone|tel|mobile|fax|zip|zip5|plz|sku|ssn|isbn|ean|upc|gtin|barcode|imei"
    r"|iban|mrn|npi|cusip)( ?(number|num|no|nr|code|\d))?"
)
_UNIT = re.compile(rf"{_UNITS}|.*fips?")
_AMOUNT = re.compile(_AMOUNTS)
# These number the parts of an experiment if each of 1, 2, 3... has equally many rows.
_DESIGN = re.compile(r"rep|repl|replicate|replication|block|run|trial")
_CODE = re.compile(r"(.* )?(\w+id|nr)|.*code")
_NOT_A_CODE = re.compile(
    r".*(acid|aid|bid|brid|grid|lipid|luid|quid|olid|alid|mid|apid|ovid|[^e]oid|rigid|arid|aphid)"
    r"|.*(of|en|de) ?code"
)
_ROW_NUMBER = re.compile(rf"|key|pk|no|nr|num|number|{_THINGS}")
_SCALE = re.compile(r"(.* )?(rank|ranking|age|score|percentile)( .*)?")

NAMES = (_CERTAIN, _LONG_CODE, _UNIT, _AMOUNT, _DESIGN, _CODE, _ROW_NUMBER)


def is_identifier(name: str, summary: Summary) -> bool:
    """Return whether a column names rows or groups of them. Fractions and flags never do."""
    said, n_distinct = words(name), len(summary.distinct.by_hash)
    if summary.is_numeric and not summary.whole:
        return False
    if _CERTAIN.fullmatch(said):
        return (summary.low, summary.high) != (0, 1) or summary.count == 2
    if _LONG_CODE.fullmatch(said):
        return summary.high >= 1000 if summary.is_numeric else n_distinct > _MANY_CODES
    if summary.is_categorical or not summary.low >= 0:
        return False
    return names_groups(name, summary) or _numbers_each_row(said, summary)


def names_groups(name: str, summary: Summary) -> bool:
    """Return whether the whole numbers under `name` stand for people, places or other groups."""
    said, counts = words(name), summary.distinct.counts
    if _DESIGN.fullmatch(said) and _is_balanced(summary):
        return True
    if _UNIT.fullmatch(said):
        # Under "hospital", many zeros show that stays are counted.
        return len(counts) > 2 and counts.get(0, 0) < _ZEROS_OF_A_COUNT * summary.count
    if len(counts) <= _MANY_CODES or summary.low < 1:
        return False
    if _AMOUNT.fullmatch(said):
        return not summary.low > _LATEST_START
    return _CODE.fullmatch(said) is not None and not _NOT_A_CODE.fullmatch(said)


def _is_balanced(summary: Summary) -> bool:
    counts = summary.distinct.counts
    return summary.low == 1 and summary.high == len(counts) > 1 and len(set(counts.values())) == 1


def _numbers_each_row(said: str, summary: Summary) -> bool:
    """Return whether a name such as "NO", which may be a gas, has a number for each row."""
    return (
        _ROW_NUMBER.fullmatch(said) is not None
        and summary.count > 2
        and summary.high - summary.low < 1.25 * summary.count
        and summary.distinct.never_repeat
    )


def is_row_counter(name: str, summary: Summary) -> bool:
    """Return whether a column numbers the rows, in whatever order they now are."""
    shortest = _SHORTEST_COUNTER if summary.low in (0, 1) else _SHORTEST_COUNTER_FROM_ANYWHERE
    return (
        summary.count >= shortest and summary.is_consecutive and not _SCALE.fullmatch(words(name))
    )


def are_padded_codes(cells: list[str]) -> bool:
    """Return whether `cells` are digits of one length, some led by zeros, as postcodes are."""
    return (
        len(cells[0]) > 3
        and all(cell.isdigit() and len(cell) == len(cells[0]) for cell in cells)
        and any(cell[0] == "0" for cell in cells)
    )
