"""What an encoding does with the user's columns, as sentences for `notes_`."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import attrgetter

import numpy as np

from .._core.metrics import Metric
from .._input.wording import listing, quote
from .column_scaling import WildCells
from .encoding import Encoding

_MOST_LISTED = 12
_BY_COLUMN = {
    "zscore_trimmed": "its standard deviation, or more if it is a flag or has a long tail",
    "zscore": "its standard deviation",
    "robust": "its interquartile range",
    "minmax": "its range",
}
_ADVICE = "Use column_weights to make a column count more or less."


def describe_encoding(
    encoding: Encoding, wild: Sequence[WildCells], metric: Metric
) -> Iterator[str]:
    """Yield the notes on categories, transforms, scaling, wild values and weights."""
    expansion = encoding.expansion
    names, levels = expansion.column_names, expansion.schema.levels
    if expansion.indicators:
        shown = listing([names[k] for k in expansion.indicators])
        yield f"Trained on the categories {shown}, with one feature for each level."
    if ranked := [names[k] for k in levels if k not in expansion.indicators]:
        yield f"Trained on the ordered categories {listing(ranked)} by the rank of each level."
    pooled = [
        f"{indicators.n_pooled:,} in {quote(names[k])}"
        for k, indicators in expansion.indicators.items()
        if indicators.n_pooled
    ]
    if pooled:
        yield f"Pooled rare levels as '(other)': {_joined(pooled)}."
    if expansion.transforms:
        shown = _joined([f"{quote(names[k])} by {t.name}" for k, t in expansion.transforms.items()])
        yield f"Transformed {shown}."
    if encoding.name == "none" and (layout := expansion.schema.layout) and layout.shares_unit:
        yield (
            f"Took each row as a field of shape {layout.describe()}, unscaled (scaling='none'), so "
            "the cells that vary most count most. With scaling='zscore', all count alike."
        )
    elif expansion.is_single.any():
        yield _scaling_note(encoding.name)
    yield from _wild_notes(encoding, wild)
    yield from _weight_notes(encoding, metric)


def _scaling_note(name: str) -> str:
    if name in _BY_COLUMN:
        return (
            f"Scaled each column of numbers by {_BY_COLUMN[name]} (scaling={name!r}), so units "
            f"play no part. {_ADVICE}"
        )
    how = "No column was scaled" if name == "none" else "Each row was scaled by itself"
    return f"{how} (scaling={name!r}), so columns of large numbers count most. {_ADVICE}"


def _wild_notes(encoding: Encoding, wild: Sequence[WildCells]) -> Iterator[str]:
    expansion, strays, tails = encoding.expansion, [], []

    def shown(column: int, values: Iterable[float]) -> list[str]:
        transform, ends = expansion.transforms.get(column), np.sort(list(values))
        raw = transform.invert(ends) if transform else ends
        return list(dict.fromkeys(f"{value:.7g}" for value in raw))

    for (column, is_stray), group in groupby(wild, attrgetter("column", "is_stray")):
        sides, name = list(group), quote(expansion.column_names[column])
        if is_stray:
            for side in sides:
                between = " and " if side.n_cells == 2 else " to "
                values = between.join(shown(column, (side.nearest, side.extreme)))
                strays.append(f"{values} in {name} ({_cells(side.n_cells)})")
        else:
            values = " and ".join(shown(column, (side.extreme for side in sides)))
            n_cells = sum(side.n_cells for side in sides)
            tails.append(f"{name} ({_cells(n_cells)}, as far as {values})")
    if strays:
        yield (
            f"Found stray values far from all others: {_joined(strays)}. They count as the "
            "nearest usual value. If they mark gaps, replace them with NaN."
        )
    if tails:
        yield (
            f"Clipped extreme values, so that they cannot take over the map: {_joined(tails)}. "
            "For a skewed column, try transforms with 'log', 'asinh' or 'rank'."
        )


def _weight_notes(encoding: Encoding, metric: Metric) -> Iterator[str]:
    names, weights = encoding.expansion.column_names, encoding.weights
    if (weights == 1).all():
        return
    if unused := [names[k] for k in np.flatnonzero(weights == 0)]:
        yield f"Gave no part in the map to {listing(unused)}, of weight 0."
    changed = np.flatnonzero((weights != 1) & (weights > 0))
    if len(changed) and not (encoding.weight_power or "weights" in metric.definition.takes):
        yield "column_weights has no effect under this metric, as a copy of a column has none."
    elif len(changed) and encoding.schema.layout:
        yield f"Weighted the cells by {weights[weights > 0].min():.3g} to {weights.max():.3g}."
    elif len(changed):
        yield f"Weighted {_joined([f'{quote(names[k])} by {weights[k]:.3g}' for k in changed])}."


def _cells(count: int) -> str:
    return f"{count:,} cell{'s' * (count > 1)}"


def _joined(parts: Sequence[str]) -> str:
    more = f" and {len(parts) - _MOST_LISTED:,} more" if len(parts) > _MOST_LISTED else ""
    return ", ".join(parts[:_MOST_LISTED]) + more
