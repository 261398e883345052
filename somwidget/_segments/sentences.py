"""The report's prose: what a segment is like, and how far it can be trusted."""

from collections.abc import Sequence
from typing import NamedTuple

from .._input.wording import shorten
from .._types import Floats
from ..analysis.formats import format_share
from .stability import verdict
from .traits import Side

_COMPARISONS = {
    "number": {"high": "higher", "low": "lower", "medium": "mid-range"},
    "date": {"high": "later", "low": "earlier"},
    "duration": {"high": "longer", "low": "shorter"},
}
_MEANINGS = {
    "stable": "much the same rows are grouped together each time",
    "fairly stable": "its core comes back each time, but its edges move",
    "unstable": "it is often split or mixed with others, so do not base a decision on it alone",
}


class Fact(NamedTuple):
    """A trait with its mean or share over all rows of the segment and of the table."""

    column: str
    kind: str
    level: str
    side: Side
    own: float
    overall: float
    own_text: str
    overall_text: str


def describe(facts: Sequence[Fact]) -> str:
    """Return a sentence or two on a segment's clearest traits."""
    compared: dict[str, list[str]] = {}
    levels = []
    for fact in facts:
        column = shorten(fact.column, 80)
        if fact.side in ("is", "not"):
            levels.append(f"{column} is {_how_often(fact.own)} “{shorten(fact.level, 60)}”")
        else:
            word = (_COMPARISONS["number"] | _COMPARISONS.get(fact.kind, {}))[fact.side]
            compared.setdefault(word, []).append(column)
    numbers = ", and ".join(f"{word} {join(columns)}" for word, columns in compared.items())
    sentences = [f"Compared with the rest, these rows have {numbers}."] if numbers else []
    if levels:
        sentences.append(f"{'Among them' if numbers else 'In this segment'}, {join(levels)}.")
    return " ".join(sentences) or "No column sets it clearly apart from the rest."


def _how_often(share: float) -> str:
    if share in (0, 1):
        return "always" if share else "never"
    return "nearly always" if share >= 0.9 else "mostly" if share > 0.5 else "rarely"


def stability_sentence(stability: float) -> str:
    """Return what one segment's stability means."""
    word = verdict(stability)
    if word not in _MEANINGS:
        return "It had no rows in the test of stability."
    return (
        f"It is {word}: when the analysis is repeated on resampled rows, {_MEANINGS[word]} "
        f"({format_share(stability)} overlap)."
    )


def stability_finding(stability: Floats) -> tuple[str, str]:
    """Return a headline on the stability of all segments, and what it means."""
    words = list(map(verdict, stability))
    n_stable = words.count("stable")
    if n_stable == len(words):
        return (
            "Every segment is stable.",
            "Much the same groups come back when the rows are resampled.",
        )
    parts = ["The analysis was repeated on resampled rows."]
    for word, meaning in (
        ("stable", "much the same rows are grouped together"),
        ("fairly stable", "the core comes back, but the edges move"),
        ("unstable", "another sample could well group these rows differently"),
        ("not tested", "there were too few rows"),
    ):
        if numbers := [str(k + 1) for k, one in enumerate(words) if one == word]:
            subject = f"Segments {join(numbers)} are" if numbers[1:] else f"Segment {numbers[0]} is"
            parts.append(f"{subject} {word}: {meaning}.")
    count = words.count("unstable")
    headline = f"{count} of the {len(words)} segments {'is' if count == 1 else 'are'} unstable."
    if count in (0, len(words)):
        headline = "Every segment is unstable." if count else "The segments are fairly stable."
    return headline, " ".join(parts)


def join(words: Sequence[str], most: int = 12) -> str:
    """Return a list in prose.

    >>> join(["a", "b", "c"]), join(["a", "b", "c", "d"], 2)
    ('a, b and c', 'a, b and 2 more')
    """
    if len(words) > most + 1:
        words = [*words[:most], f"{len(words) - most:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def count_of(n: float, noun: str = "row") -> str:
    """Return a count with its noun."""
    return f"{n:,.0f} {noun}{'' if round(n) == 1 else 's'}"
