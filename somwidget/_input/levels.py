"""The levels of a category column: naming them, ordering them and finding them again."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np

from .._types import Array
from .schema import Level, Levels


def as_level(cell: Any) -> Level:
    """Return a cell as plain text or a plain number, which a model file can hold."""
    if isinstance(cell, bool | np.bool_):
        return bool(cell)
    if isinstance(cell, Integral):
        return int(cell)
    if isinstance(cell, Real) and np.isfinite(number := float(cell)):
        return int(number) if number.is_integer() else number
    return str(cell)


def level_text(level: Level) -> str:
    """Return what a level says, so that 1 and " 1" are the same level."""
    return unicodedata.normalize("NFKC", str(level)).strip()


def collect_levels(
    counts: Mapping[Level, int], order: Sequence[Level] | None, *, ordered: bool
) -> Levels:
    """Return the levels that were counted, in a Categorical's own `order` or else sorted.

    Spellings of one level, such as "Yes" and "yes ", go by the commonest.
    """
    if order is None:
        order, ordered = sorted(counts, key=_sort_key), False
    texts = {level: level_text(level) for level in order if ordered or level in counts}
    keep_case = ordered or _case_matters(texts.values())
    spellings: dict[str, list[Level]] = {}
    for level, text in texts.items():
        if text:
            spellings.setdefault(text if keep_case else text.casefold(), []).append(level)
    groups = spellings.values()
    return Levels(
        tuple(max(group, key=lambda level: counts.get(level, 0)) for group in groups),
        tuple(sum(counts.get(level, 0) for level in group) for group in groups),
        ordered,
    )


def _case_matters(texts: Iterable[str]) -> bool:
    """Return whether levels that differ only in case are codes, as "Aa" and "AA" are, or words."""
    variants: dict[str, set[str]] = {}
    for text in texts:
        variants.setdefault(text.casefold(), set()).add(text)
    return any(
        (len(word) < 3 and word != "no")
        or not found <= {word, word.upper(), word.title(), word.capitalize()}
        for word, found in variants.items()
        if len(found) > 1
    )


def level_positions(cells: Iterable[Any], levels: Levels) -> Array:
    """Return the position of each cell's level, or NaN.

    A cell that is spelled like no level matches the only one that has its number or, but for
    case, its text.

    >>> level_positions([2.0, "1.0", "NO", "maybe"], Levels(("1", "2", "no"), (5, 5, 5))).tolist()
    [1.0, 0.0, 2.0, nan]
    """
    exact = {level_text(level): position for position, level in enumerate(levels.values)}
    texts = [level_text(as_level(cell)) for cell in cells]
    if all(text in exact for text in texts):
        return np.array([exact[text] for text in texts], np.float32)
    loose: dict[str | float, float] = {}
    for text, position in exact.items():
        meaning = _meaning(text)
        loose[meaning] = np.nan if meaning in loose else position
    found = [exact.get(text, loose.get(_meaning(text), np.nan)) for text in texts]
    return np.array(found, np.float32)


def _sort_key(level: Level) -> tuple[float, str, str]:
    """Put numbers first and by value, also where they are held as text."""
    meaning = _meaning(level_text(level))
    is_number = isinstance(meaning, float) and np.isfinite(meaning)
    return float(meaning) if is_number else np.inf, str(meaning), repr(level)


def _meaning(text: str) -> str | float:
    try:
        return float(text)
    except ValueError:
        return text.casefold()
