"""Recognising columns that say when a row was made rather than what was measured."""

import re
from collections.abc import Mapping, Sequence

from .names import words
from .summary import Summary

_YEAR = re.compile(r".*(year|yr).*|(.* )?(fy|jahr|jaar|a[nñ]n?o|ann[eé]e)( .*)?")
_PERIOD = re.compile(r"(.* )?(season|period|wave|cohort|edition|election|start|end)|time|date")
# The year in which a house was built or a person was born gives its age, which is a measurement.
_AGE = re.compile(r"built|blt|build|constr|remod|renov|birth|born|found|establ|manufac")
_AMOUNT = re.compile(r"\b(age|per|life)|years|yrs|yearly|\d")
_DATE = re.compile(r"(?!.*to date)(.* )?(date|datetime|timestamp)( .*)?")
_INSTANT = re.compile(r".* (at|on|time|ts|dt)|time|ts|dt|epoch|created|updated|modified|unixtime")
_YEAR_DUMMY = re.compile(r"(year|yr|fy|y|d) ?(18|19|20)?(\d\d)")

_YEARS = (1500, 2100)
_RECENT_YEARS = (1800, 2100)
_TWO_DIGIT_YEARS = (50, 99)
# Spreadsheet day numbers, yyyymm or yymmdd, yyyymmdd, and seconds or finer since 1970.
_DATE_RANGES = (_YEARS, (10_000, 80_000), (100101, 991231), (18000101, 22001231), (1e8, 5e18))
_UNIX_RANGES = tuple((6e8 * unit, 4e9 * unit) for unit in (1, 1e3, 1e6, 1e9))

_EVENT = "(order|sales?|sold|purchase|arrival|departure|pickup|start|end|survey|date|calendar)"
# Parts of a date, with their highest values.
_PARTS = {
    re.compile(rf"({_EVENT} )*({part})( {_EVENT}| num| number| name)?"): highest
    for part, highest in {
        "month|mnth|month of year|mo(?= sold)": 12,
        "quarter|qtr": 4,
        "week ?of ?year": 53,
        "day|day ?of ?month|mday": 31,
        "weekday|day ?of ?week|wday|dow": 7,
        "day ?of ?year|yday|doy|julian day": 366,
    }.items()
}
# Alone, these may as well be the length of a treatment or of a working day.
_PARTS_BESIDE_A_DATE = {"mo": 12, "mon": 12, "week": 53, "day": 366}
_PARTS_BESIDE_A_DATE |= {"hour": 24, "hr": 24, "minute": 60, "second": 60}

NAMES = (_YEAR, _YEAR_DUMMY, _PERIOD, _DATE, _INSTANT, *_PARTS)
NAMES += (re.compile("|".join(_PARTS_BESIDE_A_DATE)),)


def calendar_columns(summaries: Mapping[str, Summary], *, has_dates: bool) -> set[str]:
    """Return the columns that, by their names and their ranges, say when a row was made."""
    found = {name for name, summary in summaries.items() if _is_calendar(words(name), summary)}
    for name, summary in summaries.items() if found or has_dates else ():
        if _is_part(summary, _PARTS_BESIDE_A_DATE.get(words(name), 0)):
            found.add(name)
    years = [summaries[name] for name in found if _is_year(words(name), summaries[name])]
    return found | {
        name for name, summary in summaries.items() if _is_year_dummy(words(name), summary, years)
    }


def _is_calendar(said: str, summary: Summary) -> bool:
    if _is_year(said, summary):
        return not _AGE.search(said)
    if _DATE.fullmatch(said) and any(summary.within(*limits) for limits in _DATE_RANGES):
        return True
    if _INSTANT.fullmatch(said):
        return any(summary.within(*limits) for limits in _UNIX_RANGES)
    for pattern, highest in _PARTS.items():
        if pattern.fullmatch(said):
            are_names = summary.holds == "text" and not summary.is_numeric
            n_names = len(summary.distinct.by_hash)
            return 2 < n_names <= min(highest, 12) if are_names else _is_part(summary, highest)
    return False


def _is_year(said: str, summary: Summary) -> bool:
    if said in ("year", "years", "time", "date") and summary.within(*_RECENT_YEARS):
        return True  # with a fraction for the month, as time series have it
    if not summary.whole:
        return False
    if _YEAR.fullmatch(said):
        is_amount = _AMOUNT.search(said) is not None
        return summary.within(*(1900, 2050) if is_amount else _YEARS) or (
            not is_amount and summary.within(*_TWO_DIGIT_YEARS)
        )
    return _PERIOD.fullmatch(said) is not None and summary.within(*_RECENT_YEARS)


def _is_year_dummy(said: str, summary: Summary, years: Sequence[Summary]) -> bool:
    """Return whether a flag marks the rows of one year, as `year_2019` or `d82` does."""
    found = _YEAR_DUMMY.fullmatch(said)
    if not (found and summary.whole and summary.within(0, 1)):
        return False
    prefix, century, digits = found.groups()
    if century and len(prefix) > 1:
        return True
    # A name as short as "d82" may be a question's number, unless the table has that very year.
    return any(
        int(year) % 100 == int(digits) for column in years for year in column.distinct.counts
    )


def _is_part(summary: Summary, highest: int) -> bool:
    """Return whether the values fit a part of a date. A flag such as `weekday` does not."""
    is_flag = (summary.low, summary.high) == (0, 1)
    return highest > 0 and summary.whole and summary.within(0, highest) and not is_flag
