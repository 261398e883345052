"""Short, distinct names from the traits of segments."""

from collections import defaultdict
from collections.abc import Sequence

import pandas as pd

from .._input.wording import shorten
from ..analysis.summaries import ColumnValues
from .traits import SegmentSample, Trait

_LONGEST_NAME, _LONGEST_WORD, _MOST_TRAITS = 48, 32, 3
# A second trait is named if it is at least this strong, as a share of the first.
_SECOND_TRAIT = 0.55
# A level names a segment only if most of its rows have it, and alone if it all but defines it.
_MOST, _DEFINING = 0.6, 0.95
_REDUNDANT = 0.9  # the correlation from which a second column says nothing new
_WORDS = {
    "number": {"high": "high", "low": "low", "medium": "medium"},
    "date": {"high": "late", "low": "early", "medium": "middle"},
    "duration": {"high": "long", "low": "short", "medium": "medium"},
}


def name_segments(sample: SegmentSample, traits: Sequence[Sequence[Trait]]) -> tuple[str, ...]:
    """Return a name for each segment, such as "high income, low age"."""
    if sample.n_segments == 1:
        return ("all rows",)
    columns = sample.columns
    traits = [[one for one in own if one.side != "is" or one.value >= _MOST] for own in traits]
    chosen = [_first_choice(own, sample) for own in traits]
    for alike in _clashes(chosen):
        for segment in alike:
            others = {_claim(trait) for k in alike if k != segment for trait in traits[k]}
            telling = (trait for trait in traits[segment] if _claim(trait) not in others)
            extra = next((trait for trait in telling if trait not in chosen[segment]), None)
            chosen[segment] += [extra] if extra else []
    phrases = [[phrase(trait, columns) for trait in own[:_MOST_TRAITS]] for own in chosen]
    for alike in _clashes(chosen):
        if chosen[alike[0]] and (shared := chosen[alike[0]][0]).side in ("high", "low"):
            # They differ only in degree, so the most extreme one is called that.
            places = {k: [*map(_claim, chosen[k])].index(_claim(shared)) for k in alike}
            values = {k: chosen[k][place].value for k, place in places.items()}
            extreme = (max if shared.side == "high" else min)(values, key=values.__getitem__)
            phrases[extreme][places[extreme]] = f"very {phrase(shared, columns)}"
    present = set(sample.groups.tolist())
    names = [
        ", ".join(own) or ("near average" if k in present else "no rows")
        for k, own in enumerate(phrases)
    ]
    return _numbered(names)


def phrase(trait: Trait, columns: Sequence[ColumnValues]) -> str:
    """Return a trait in a few words."""
    column = columns[trait.column]
    name = shorten(column.name, _LONGEST_WORD)
    name = f"({name})" if ", " in name else name  # commas part the traits of a name
    if trait.side in ("is", "not"):
        level = shorten(trait.level, _LONGEST_WORD) or "blank"
        return f"{name}: {'not ' * (trait.side == 'not')}{level}"
    return f"{_WORDS[column.kind][trait.side]} {name}"


def _first_choice(traits: Sequence[Trait], sample: SegmentSample) -> list[Trait]:
    if not traits or (traits[0].side == "is" and traits[0].strength >= _DEFINING):
        return list(traits[:1])
    first = traits[0]
    for second in traits[1 : 1 + _MOST_TRAITS]:
        name = ", ".join(phrase(trait, sample.columns) for trait in (first, second))
        is_clear = second.strength >= _SECOND_TRAIT * first.strength
        if is_clear and len(name) <= _LONGEST_NAME and not _are_redundant(sample, first, second):
            return [first, second]
    return [first]


def _are_redundant(sample: SegmentSample, *traits: Trait) -> bool:
    columns = [sample.columns[trait.column] for trait in traits]
    values = [
        column.values == column.levels.index(trait.level) if column.levels else column.values
        for column, trait in zip(columns, traits, strict=True)
    ]
    return bool(abs(pd.DataFrame(dict(enumerate(values))).corr().to_numpy()[0, 1]) >= _REDUNDANT)


def _claim(trait: Trait) -> tuple[int, str, str]:
    return trait.column, trait.side, trait.level


def _clashes(chosen: Sequence[Sequence[Trait]]) -> list[list[int]]:
    """Return the sets of segments whose names would say the same, in whatever order."""
    alike = defaultdict(list)
    for segment, traits in enumerate(chosen):
        alike[frozenset(map(_claim, traits))].append(segment)
    return [segments for segments in alike.values() if len(segments) > 1]


def _numbered(names: list[str]) -> tuple[str, ...]:
    distinct: dict[str, None] = {}
    for name in names:
        options = (f"{name} ({number})" for number in range(1, 2 * len(names) + 2))
        is_alone = names.count(name) == 1
        free = (one for one in options if one not in distinct and one not in names)
        distinct[name if is_alone else next(free)] = None
    return tuple(distinct)
