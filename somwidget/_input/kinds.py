"""Judging from its summary what kind of column each one is."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice

from . import dates, identifiers, misreads, results, text
from .columns import FrameColumn
from .names import words
from .notation import find_format
from .schema import NumberFormat
from .summary import Summary, summarize

_JUDGED_VALUES = 2000
# Up to this many distinct values can be a scale of levels, as "0", "1-2", "3+" is.
_FEW_VALUES = 15
_MANY_LEVELS = 100
_COMMONEST_LEVELS = 20
_STRAY_SHARE = 0.02
_STRAY_SHARE_AMONG_FRACTIONS = 0.25
_FEW_STRAYS = 5
# On such a scale, words in more rows than this are answers, as "other" is.
_MOST_SLIPS = 2
# Remarks repeat, but are no categories.
_REMARKS = re.compile(r"(.* )?(comments?|remarks?|notes)")
# Under these names, what a column is depends on its values.
_TELLING_NAME = re.compile(
    "|".join(f"(?:{name.pattern})" for name in (*identifiers.NAMES, *dates.NAMES, *results.NAMES))
)


@dataclass(frozen=True)
class Judgement:
    """How a column is read if it is trained on, and its kind, which says whether it is.

    `reading` is "numbers" or "levels". The kinds "measurement" and "category" are trained on.
    """

    kind: str
    reading: str = "numbers"
    written_as: NumberFormat | None = None


_MEASUREMENT = Judgement("measurement")
_BY_TYPE = {
    "nothing": Judgement("empty"),
    "dates": Judgement("date"),
    "nested": Judgement("nested"),
}


def summarize_column(column: FrameColumn, *, is_part: bool = False) -> Summary:
    """Summarize a column as thoroughly as its name calls for."""
    thorough = _is_telling(column.name) or misreads.is_number_name(column.name)
    return summarize(column, thorough=thorough, is_part=is_part)


def judge_columns(summaries: Mapping[str, Summary]) -> dict[str, Judgement]:
    """Judge each column, by its own cells and name and by the columns beside it."""
    telling = {name: summary for name, summary in summaries.items() if _is_telling(name)}
    has_dates = any(summary.holds == "dates" for summary in summaries.values())
    kinds = dict.fromkeys(dates.calendar_columns(telling, has_dates=has_dates), "calendar")
    kinds |= dict.fromkeys(results.result_columns(telling), "result")
    judged = {}
    for name, summary in summaries.items():
        found = _judge_cells(summary)
        if name not in kinds and found.kind not in ("empty", "date", "nested"):
            if name in telling and _is_identifier(name, summary, found):
                kinds[name] = "identifier"
            elif found.kind == "category" and _REMARKS.fullmatch(words(name)):
                kinds[name] = "text"
            elif identifiers.is_row_counter(name, summary):
                kinds[name] = "row-counter"
        judged[name] = replace(found, kind=kinds[name]) if name in kinds else found
    return judged


@lru_cache(maxsize=2**15)
def _is_telling(name: str) -> bool:
    return _TELLING_NAME.fullmatch(words(name)) is not None


def _is_identifier(name: str, summary: Summary, found: Judgement) -> bool:
    if summary.holds == "durations":
        return False
    # Numbers with a few like "207a" among them can stand for people or places too.
    has_strays = found == _MEASUREMENT and not summary.is_numeric
    return identifiers.is_identifier(name, summary) or (
        has_strays and identifiers.names_groups(name, summary)
    )


def _judge_cells(summary: Summary) -> Judgement:
    if summary.holds != "text":
        return _BY_TYPE.get(summary.holds, _MEASUREMENT)
    counts: dict[str, int] = {}
    for value, n_rows in islice(summary.distinct.by_hash.values(), _JUDGED_VALUES):
        cell = text.tidy(str(value))
        counts[cell] = counts.get(cell, 0) + n_rows
    said = [cell for cell in counts if not text.is_placeholder(cell)]
    if not said and len(counts) == 1:
        return Judgement("empty")
    if said and not summary.is_categorical:
        if identifiers.are_padded_codes(said):
            return Judgement("identifier", "levels")
        if all(text.read_flag(cell) is not None for cell in counts):
            return _MEASUREMENT
        if found := _judge_as_numbers(counts, said):
            return found
    return Judgement("date" if text.mostly_dates(said) else _kind_of_text(summary), "levels")


def _judge_as_numbers(counts: Mapping[str, int], said: list[str]) -> Judgement | None:
    """Return how text is read as a measurement, if it is one. Reading refuses any stray cell."""
    plain = {cell for cell in said if text.is_plain_number(cell)}
    if len(plain) == len(said):
        return _MEASUREMENT
    quantities = [cell for cell in said if cell in plain or text.looks_like_number(cell)]
    n_rows = sum(counts[cell] for cell in said)
    if 2 * sum(counts[cell] for cell in quantities) < n_rows:
        return None
    # Among "2.31" and "4.5", a lone "1,234" may well be a slip, so plain fractions settle nothing.
    is_settled = find_format([cell for cell in quantities if cell not in plain or cell.isdigit()])
    written_as = find_format(quantities) if is_settled and len(quantities) > len(plain) else None
    regular = set(quantities) if written_as or not any(map(_has_marks, quantities)) else plain
    odd = [cell for cell in said if cell not in regular]
    n_odd = sum(counts[cell] for cell in odd)
    if len(said) <= _FEW_VALUES and n_rows >= 2 * len(said):
        has_words = written_as is not None and written_as.unit[:1].isalpha()
        if has_words or n_odd > _MOST_SLIPS or any(map(text.is_band, odd)):
            return None
    elif n_odd > _MOST_SLIPS and _are_codes(odd, quantities, n_odd / n_rows):
        return None
    return Judgement("measurement", written_as=written_as)


def _has_marks(quantity: str) -> bool:
    """Return whether a quantity has more than digits, separators and a sign."""
    return bool(quantity.strip("0123456789.,-'’ \xa0\u202f")) and not text.is_plain_number(quantity)


def _are_codes(odd: list[str], quantities: list[str], odd_share: float) -> bool:
    """Return whether the odd cells are too many and too varied to be marks for gaps, or units."""
    if any(re.match(r"0\d", cell) for cell in quantities):
        return True  # no amount is written as "01.1"
    are_fractions = 2 * sum("." in cell for cell in quantities) > len(quantities)
    if odd_share <= (_STRAY_SHARE_AMONG_FRACTIONS if are_fractions else _STRAY_SHARE):
        return False
    known = set(quantities)
    shapes = {re.sub(r"[\d.,\s]", "", cell) if cell in known else cell for cell in odd}
    return len(shapes) > _FEW_STRAYS or len(quantities) <= _FEW_VALUES


def _kind_of_text(summary: Summary) -> str:
    counts = sorted(summary.distinct.counts.values(), reverse=True)
    n_levels = len(counts)
    if n_levels == 1 and summary.count > 1:
        return "constant"
    most = max(summary.count / 2, min(_FEW_VALUES, summary.count - 1))
    if summary.ordered and summary.distinct.complete:
        return "category"
    if not summary.distinct.complete or n_levels > most:
        return "text"
    if n_levels > _MANY_LEVELS and 2 * sum(counts[:_COMMONEST_LEVELS]) < summary.count:
        return "text"
    return "category"
