"""What a reader should know before relying on segments, in plain words."""

from collections.abc import Sequence

from .._input.wording import listing
from .._types import Floats
from .stability import verdict

NOT_TESTED = "The stability of these segments has not been tested. Call stability(X)."
_MOST_NAMED = 3
_ONE_CLOUD = (
    "Nearly all rows form one cloud without clear gaps. The segments are slices of it: they can "
    "be useful, but their borders are a matter of choice."
)


def groups_finding(has_groups: bool) -> tuple[str, str]:
    """Return a headline on whether the data has real groups, and what that means."""
    if has_groups:
        return (
            "The data has real groups.",
            "Clear gaps divide the rows, though a border between segments need not lie in one.",
        )
    return "The data has no real groups.", _ONE_CLOUD


def stability_notes(names: Sequence[str], stability: Floats) -> list[str]:
    """Return a sentence on the unstable segments, if there are any."""
    unstable = [n for n, one in zip(names, stability, strict=True) if verdict(one) == "unstable"]
    if not unstable:
        return []
    noun, verb, pronoun = ("segments", "are", "them") if unstable[1:] else ("segment", "is", "it")
    subject = f"The {noun} {listing(unstable)}"
    if len(unstable) > _MOST_NAMED:
        subject = f"{len(unstable)} of the {len(names)} segments"
    return [
        (
            f"{subject} {verb} unstable: a map trained on resampled rows "
            f"often misses {pronoun}. Try another number of segments, or merge {pronoun}."
        )
    ]
