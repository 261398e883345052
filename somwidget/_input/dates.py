"""Recognising columns that say when a row was made rather than what was measured."""

import re
from collections.abc import Mapping

from .names import words
from .summary import Summary

_YEAR = re.compile(r"(.* )?(\w*year|years|yr|fy)\d?( .*)?|season|time|date|period|wave")
# The year in which a house was built or a person was born gives its age, which is a measurement.
_AGE = re.compile(r"built|blt|build|constr|remod|renov|birth|born|found|establ|manufac")
_DATE = re.compile(r"(?!.*to date)(.* )?(date|datetime|timestamp)( .*)?")
_MOMENT = re.compile(r".* (at|on|time|ts|dt)|time|ts|dt|epoch|created|updated|modified|unix ?time")
_YEARS = (1500, 2200)
# Spreadsheet day numbers, yyyymm, yyyymmdd, and seconds or finer since 1970.
_DATE_RANGES = (_YEARS, (10_000, 80_000), (180001, 220012), (18000101, 22001231), (1e8, 5e18))
_UNIX_RANGES = tuple((6e8 * unit, 4e9 * unit) for unit in (1, 1e3, 1e6, 1e9))
_PARTS = {
    re.compile(pattern): highest
    for pattern, highest in {
        r"month|mnth|month of year|(mo|month) sold": 12,
        r"quarter|qtr": 4,
        r"week ?of ?year": 53,
        r"day ?of ?month|mday": 31,
        r"weekday|day ?of ?week|wday|dow": 7,
        r"day ?of ?year|yday|doy": 366,
    }.items()
}
# Alone, these may as well be the length of a treatment or of a working day.
_PARTS_BESIDE_A_DATE = {"mo": 12, "mon": 12, "week": 53, "day": 366, "hour": 24, "hr": 24}
_PARTS_BESIDE_A_DATE |= {"minute": 60, "second": 60}


def has_calendar_name(name: str) -> bool:
    """Return whether calendar columns go by `name`, so that the values have to be looked at."""
    said = words(name)
    patterns = (_YEAR, _DATE, _MOMENT, *_PARTS)
    return said in _PARTS_BESIDE_A_DATE or any(pattern.fullmatch(said) for pattern in patterns)


def calendar_columns(summaries: Mapping[str, Summary]) -> set[str]:
    """Return the columns that, by their names and their ranges, say when a row was made."""
    found = {name for name, summary in summaries.items() if _is_calendar(words(name), summary)}
    has_date = found or any(summary.holds == "dates" for summary in summaries.values())
    for name, summary in summaries.items() if has_date else ():
        highest = _PARTS_BESIDE_A_DATE.get(words(name))
        if highest and summary.whole and summary.within(0, highest):
            found.add(name)
    return found


def _is_calendar(said: str, summary: Summary) -> bool:
    if _YEAR.fullmatch(said) and summary.within(*_YEARS):
        return not _AGE.search(said)
    if said in ("year", "yr") and summary.whole and summary.within(50, 99):
        return True
    if _DATE.fullmatch(said):
        return any(summary.within(*limits) for limits in _DATE_RANGES)
    if _MOMENT.fullmatch(said):
        return any(summary.within(*limits) for limits in _UNIX_RANGES)
    return summary.whole and any(
        summary.within(0, highest) and pattern.fullmatch(said)
        for pattern, highest in _PARTS.items()
    )
