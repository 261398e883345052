"""What the figures and the explorer share: label colours, colour ranges and chart curves."""

from typing import Any, NamedTuple

import numpy as np

from .. import _palette
from .._core.lattice import Lattice
from .._encoding.wild import wild_rows
from .._types import Array, Bools, Floats, Ints

MAX_GROUPS = len(_palette.GROUPS)


class Curve(NamedTuple):
    """One curve of the convergence chart, which shows the column `name` of a map's `history_`.

    The left axis is in the data's units and the right one shows shares. A `relative` curve is
    drawn as a share of its own largest value.
    """

    name: str
    symbol: str
    help: str
    color: str
    side: str = "right"
    relative: bool = False


CONVERGENCE_CURVES = (
    Curve(
        "quantization_error",
        "QE",
        "Quantization error: the mean distance from a row to its node",
        _palette.CATEGORIES[0],
        side="left",
    ),
    Curve(
        "topographic_error",
        "TE",
        "Topographic error: rows whose two best nodes are not neighbours",
        _palette.CATEGORIES[1],
    ),
    Curve(
        "sigma",
        "σ",
        "The neighbourhood's radius, as a share of its largest value",
        _palette.CATEGORIES[2],
        relative=True,
    ),
    Curve(
        "learning_rate",
        "η",
        "The learning rate, as a share of its largest value",
        _palette.CATEGORIES[3],
        relative=True,
    ),
)
CONVERGENCE_X_LABEL = "epoch"
# Each axis of the chart ends at this many times its largest value.
CONVERGENCE_HEADROOM = 1.05


class ColorGroups(NamedTuple):
    """Each row's position in `names` and `colors`, or −1 if its label is missing."""

    codes: Ints
    names: list[str]
    colors: list[str]


def group_labels(codes: Ints, classes: Array) -> ColorGroups:
    """Give each class a colour; if there are too many, the ten commonest, and the rest share one.

    >>> group_labels(np.array([1, -1, 0]), np.array([2007.0, 2009.0])).names
    ['2007', '2009']
    """
    sizes = np.bincount(codes[codes >= 0], minlength=len(classes))
    n_named = len(classes) if len(classes) <= MAX_GROUPS else len(_palette.CATEGORIES)
    named = np.sort(np.argsort(-sizes, kind="stable")[:n_named])
    names, colors = [label_name(label) for label in classes[named]], [*_palette.GROUPS[:n_named]]
    if n_named < len(classes):
        names.append(f"{len(classes) - n_named:,} more")
        colors.append(_palette.OTHER)
    places = np.full(len(classes) + 1, n_named, np.int8)
    places[named], places[-1] = np.arange(n_named), -1
    return ColorGroups(places[codes], names, colors)


def label_name(label: Any) -> str:
    """Return a label as text; a whole number loses the ".0" that a gap in its column gave it."""
    return str(int(label) if isinstance(label, float) and label.is_integer() else label)


def color_range(
    values: Array, lowest: float | None = None, wild: Bools | None = None
) -> tuple[float, float]:
    """Return the ends of a colour scale for `values`, by `_palette.RANGE_RULE`.

    `lowest` fixes the lower end. `wild` marks the nodes whose values must not set the range.

    >>> color_range(np.array([0.0, 10, 1000]), wild=np.array([False, False, True]))
    (0.3, 9.7)
    """
    rule = _palette.RANGE_RULE
    low, high = _span(values, lowest, 0)
    if wild is not None and wild.any():
        inner = _span(values.reshape(wild.size, -1)[~wild.ravel()], lowest, rule.trim)
        if 0 < rule.squeeze * (inner[1] - inner[0]) < high - low:
            low, high = inner
    return low, high if high - low > rule.flat * abs(high) else low + (abs(low) or 1)


def is_signed(low: float, high: float) -> bool:
    """Return whether images with this range read best on a scale that is centred on zero."""
    return min(-low, high) > _palette.RANGE_RULE.signed * (high - low)


def _span(values: Array, lowest: float | None, trim: float) -> tuple[float, float]:
    finite = values[np.isfinite(values)]
    low, high = np.quantile(finite, [trim, 1 - trim]).tolist() if finite.size else (0.0, 0.0)
    return low if lowest is None else lowest, high


def wild_nodes(weights: Floats, lattice: Lattice) -> Bools:
    """Return which nodes followed wild rows far from the rest, or touch one that did."""
    wild = wild_rows(weights.reshape(lattice.n_nodes, -1))
    if wild.any():
        wild |= np.append(wild, False)[lattice.neighbors()].any(axis=1)
    return wild
