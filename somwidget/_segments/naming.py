"""Short, distinct names from the traits of segments."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from .._input.wording import shorten
from ..analysis.profiles import ALL_ROWS
from ..analysis.summaries import ColumnValues
from .traits import SegmentSample, Trait, precedence

_LONGEST_NAME, _LONGEST_WORD, _MOST_TRAITS = 48, 32, 3
# A second trait is named if it is at least this strong, as a share of the first.
_SECOND_TRAIT = 0.55
# A level names a segment only if most of its rows have it, and alone if it all but defines it.
_MOST, _DEFINING = 0.6, 0.95
_REDUNDANT = 0.9  # the correlation from which a second column says nothing new
# Whole numbers with so few values may be codes, which are neither high nor low. The one or two
# values that cover this share of a segment are named instead.
_FEW_VALUES, _COVERED, _CLEARLY_MORE = 7, 0.8, 0.25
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
    traits = _with_codes(sample, traits)
    chosen = [_first_choice(own, sample) for own in traits]
    for alike in _clashes(chosen):
        for segment in alike:
            others = {_claim(trait) for k in alike if k != segment for trait in traits[k]}
            telling = (trait for trait in traits[segment] if _claim(trait) not in others)
            extra = next((trait for trait in telling if trait not in chosen[segment]), None)
            chosen[segment] += [extra] if extra else []
    for segment, own in enumerate(chosen):
        for other in chosen:
            if 0 < len(own) < _MOST_TRAITS and set(map(_claim, own)) < set(map(_claim, other)):
                own.extend(_contrast(sample, segment, traits[segment], own, other))
    phrases = [[phrase(trait, columns) for trait in own[:_MOST_TRAITS]] for own in chosen]
    for alike in _clashes(chosen):
        if chosen[alike[0]] and (shared := chosen[alike[0]][0]).side in ("high", "low"):
            if columns[shared.column].is_sparse:
                continue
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
        negation = "other than " if re.match(r"(?i)not?(?![a-z])", level) else "not "
        return f"{name}: {negation * (trait.side == 'not')}{level}"
    if column.is_sparse and name.strip() not in ("", ALL_ROWS):
        return name
    return f"{_WORDS[column.kind][trait.side]} {name}"


def _may_be_codes(column: ColumnValues) -> bool:
    if column.kind != "number" or column.is_sparse:
        return False
    distinct = pd.unique(column.values[np.isfinite(column.values)])
    return len(distinct) <= _FEW_VALUES and bool((distinct % 1 == 0).all())


def _with_codes(sample: SegmentSample, traits: Sequence[Sequence[Trait]]) -> list[list[Trait]]:
    """Return the traits with "race: 3" or "race: 2 or 3" in place of "high race"."""
    found = [{one.column: one for one in own} for own in traits]
    for position, column in enumerate(sample.columns):
        if column.name not in sample.labels and _may_be_codes(column):
            for segment, trait in _commonest_codes(sample, position):
                old = found[segment].get(position, trait)
                found[segment][position] = trait._replace(strength=old.strength)
    return [sorted(own.values(), key=precedence) for own in found]


def _commonest_codes(sample: SegmentSample, position: int) -> Iterator[tuple[int, Trait]]:
    """Yield each segment that has one or two values of a column far more often than the rest."""
    codes, place = np.unique(sample.columns[position].values, return_inverse=True)
    if np.isin(codes[np.isfinite(codes)], (0, 1)).all():
        return  # a flag, which has levels already
    cells, size = (sample.groups + 1) * len(codes) + place, (sample.n_segments + 1) * len(codes)
    counts = np.bincount(cells, sample.weights, size).reshape(-1, len(codes))[1:]
    for segment, own in enumerate(counts):
        rest = counts.sum(axis=0) - own
        order = np.argsort(-np.where(np.isfinite(codes), own, -1))
        for chosen in (order[:1], np.sort(order[:2])) if own.any() and rest.any() else ():
            share = own[chosen].sum() / own.sum()
            lead = share - rest[chosen].sum() / rest.sum()
            if share >= _COVERED and lead >= _CLEARLY_MORE and np.isfinite(codes[chosen]).all():
                level = " or ".join(f"{code:.0f}" for code in codes[chosen])
                yield segment, Trait(position, "is", lead, share, level)
                break


def _contrast(
    sample: SegmentSample,
    segment: int,
    traits: Sequence[Trait],
    named: Sequence[Trait],
    other: Sequence[Trait],
) -> list[Trait]:
    """Return a trait to add to a name that is only a part of the `other` segment's name."""
    claims = set(map(_claim, other))
    columns = [one.column for one in other if _claim(one) not in map(_claim, named)]
    telling = [one for one in traits if _claim(one) not in claims]
    if opposite := [one for one in telling if one.column in columns]:
        return opposite[:1]
    for position in columns:
        column, has_trait = sample.columns[position], any(t.column == position for t in traits)
        is_amount = column.kind in _WORDS and not _may_be_codes(column)
        if is_amount and not has_trait and sample.is_average(segment, position):
            return [Trait(position, "medium", 0, np.nan)]
    return telling[:1]


def _first_choice(traits: Sequence[Trait], sample: SegmentSample) -> list[Trait]:
    if not traits or (traits[0].side == "is" and traits[0].strength >= _DEFINING):
        return list(traits[:1])
    first = traits[0]
    if sample.columns[first.column].is_sparse:  # Words are short, and one says little.
        return [one for one in traits if sample.columns[one.column].is_sparse][:_MOST_TRAITS]
    for second in traits[1 : 1 + _MOST_TRAITS]:
        name = ", ".join(phrase(trait, sample.columns) for trait in (first, second))
        is_clear = second.strength >= _SECOND_TRAIT * first.strength
        if is_clear and len(name) <= _LONGEST_NAME and not _are_redundant(sample, first, second):
            return [first, second]
    return [first]


def _are_redundant(sample: SegmentSample, *traits: Trait) -> bool:
    columns = [sample.columns[trait.column] for trait in traits]
    values = [
        column.values == column.levels.index(trait.level) if column.levels else column.values[:]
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


def letter_of(position: int) -> str:
    """Return a segment's mark in figures: A to Z, then AA. A number would pass for its position."""
    rounds, rest = divmod(position, 26)
    return (letter_of(rounds - 1) if rounds else "") + chr(ord("A") + rest)
