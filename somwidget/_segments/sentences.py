"""The report's prose: what a segment is like, and how far it can be trusted."""

from collections.abc import Sequence
from typing import NamedTuple

from .._types import Floats
from ..analysis.formats import format_share
from .naming import shorten
from .stability import verdict
from .traits import Side

_COMPARISONS = {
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
    """Return a short sentence for each of a segment's clearest traits."""
    return " ".join(map(_sentence, facts)) or "No column sets it clearly apart from the other rows."


def _sentence(fact: Fact) -> str:
    column, own, overall = shorten(fact.column, 80), fact.own_text, fact.overall_text
    if fact.side in ("is", "not"):
        share = {"100%": "all", "0%": "none"}.get(own, f"only {own}" if fact.side == "not" else own)
        return f"{column} is “{shorten(fact.level, 60)}” for {share} of them ({overall} overall)."
    if fact.side == "medium":
        return f"{column} is in the middle of its range ({own} on average; {overall} overall)."
    word = _COMPARISONS.get(fact.kind, {"high": "higher", "low": "lower"})[fact.side]
    return f"{column} is {word} than usual ({own} on average, against {overall})."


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
    n_stable, test = words.count("stable"), "when the analysis is repeated on resampled rows"
    if n_stable == len(words):
        return "Every segment is stable.", f"Much the same groups come back {test}."
    parts = []
    for word, meaning in (
        ("stable", f"much the same group comes back {test}"),
        ("fairly stable", "the core comes back, but the edges move"),
        ("unstable", "another sample could well group these rows differently"),
        ("not tested", "there were too few rows"),
    ):
        if numbers := [str(k + 1) for k, one in enumerate(words) if one == word]:
            subject = f"Segments {join(numbers)} are" if numbers[1:] else f"Segment {numbers[0]} is"
            parts.append(f"{subject} {word}: {meaning}.")
    count = words.count("unstable") or n_stable
    if not count:
        return "The segments are only fairly stable.", " ".join(parts)
    word = "unstable" if "unstable" in words else "stable"
    verb = "is" if count == 1 else "are"
    return f"{count} of the {len(words)} segments {verb} {word}.", " ".join(parts)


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
