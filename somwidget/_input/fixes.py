"""Telling the user how to mend a column of numbers in which some cells cannot be read."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from . import text
from .notation import readings

_MOST_SHOWN = 8
_LONGEST_SHOWN = 60
_DIGITS = re.compile(r"[-+]?[.,]?\d(?:[\d.,'’\s]*\d)?(?:[eE][-+]?\d+)?")
_ACCOUNTING_MINUS = r"^\((.*)\)$|^(.*)-$"


def oddest(cells: Sequence[str]) -> int:
    """Return the position of the cell to show: a word, or else one with the rarest symbols."""
    symbols = [_symbols(cell) if _is_quantity(cell) else None for cell in cells]
    counts = Counter(symbols)
    return min(range(len(cells)), key=lambda k: 0 if symbols[k] is None else counts[symbols[k]])


def how_to_mend(name: str, cell: str, unread: Sequence[str], *, all_text: bool) -> str:
    """Return the fix for `cell`, which is one of the distinct cells that are `unread`."""
    column, said = f"df[{name!r}]", cell.strip()
    if cell[:1] == " " == name[:1] and text.is_placeholder(said):
        return "Read the file with skipinitialspace=True."
    if said == name.strip():
        return f"The header is repeated among the rows: use df[{column} != {cell!r}]."
    if not _is_quantity(cell):
        marks = [other for other in unread if not _is_quantity(other)]
        if len(marks) > _MOST_SHOWN or max(map(len, marks)) > _LONGEST_SHOWN:
            digits = rf"{column}.astype('string').str.match(r'\W*\d', na=False)"
            return f"If cells that start with no number are gaps, use {column}.where({digits})."
        return (
            f"If it marks a gap, read the file with na_values={marks!r}, or use "
            f"{column}.mask({column}.isin({marks!r}))."
        )
    as_text = column if all_text else f"{column}.astype('string')"
    if re.fullmatch(_ACCOUNTING_MINUS, said):
        return (
            f"If it is negative, give it a leading '-': use "
            rf"{as_text}.str.replace(r'{_ACCOUNTING_MINUS}', r'-\1\2', regex=True)."
        )
    if len(set(readings(cell).values())) > 1 and all(_symbols(c) == _symbols(cell) for c in unread):
        return _how_to_disambiguate(as_text, cell)
    if _symbols(cell):
        found = {symbol for other in unread if _is_quantity(other) for symbol in _symbols(other)}
        return f"If the values are all in one unit, use {as_text}{_removal(found)}."
    return _how_to_rewrite(column, cell, unread)


def _how_to_disambiguate(as_text: str, cell: str) -> str:
    """Return the fixes for a cell such as "1,234", which is a thousand or just over one."""
    bare = as_text + _removal(_symbols(cell))
    mark = "," if "," in cell else "."
    as_decimal = f"{bare}.str.replace(',', '.')" if mark == "," else bare
    fix = (
        f"If the {mark!r} separates thousands, use {bare}.str.replace({mark!r}, ''). If it is the "
        f"decimal mark, use {as_decimal}."
    )
    if _symbols(cell):
        return fix
    return f"{fix} If all cells are written so, read the file with thousands=',' or decimal=','."


def _removal(symbols: Iterable[str]) -> str:
    # The longest go first, so that removing "g" leaves no "k" of "kg" behind.
    ordered = sorted(symbols, key=lambda symbol: (-len(symbol), symbol))
    return "".join(f".str.replace({symbol!r}, '')" for symbol in ordered[:_MOST_SHOWN])


def _how_to_rewrite(column: str, cell: str, unread: Sequence[str]) -> str:
    plain = {
        other: numbers.pop()
        for other in [cell, *unread[: _MOST_SHOWN - 1]]
        if len(numbers := set(readings(other).values())) == 1
    }
    if cell not in plain:
        return "Write it as a plain number."
    corrections = {other: repr(number) for other, number in plain.items()}
    return f"The column mixes ways to write numbers: use {column}.replace({corrections!r})."


def _is_quantity(cell: str) -> bool:
    return text.looks_like_number(cell.strip())


def _symbols(quantity: str) -> tuple[str, ...]:
    """Return what stands before and after the digits."""
    return tuple(filter(None, _DIGITS.split(quantity.strip(), maxsplit=1)))
