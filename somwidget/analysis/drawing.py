"""What the figures and the explorer must decide alike, so that their colours agree."""

from typing import Any, NamedTuple

import numpy as np

from .. import _palette
from .._core.lattice import Lattice
from .._types import Array, Bools, Floats, Ints

MAX_GROUPS = len(_palette.GROUPS)


class Groups(NamedTuple):
    """Each row's position in `names` and `colors`, or −1 if its label is missing."""

    codes: Ints
    names: list[str]
    colors: list[str]


def group_labels(codes: Ints, classes: Array) -> Groups:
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
    return Groups(places[codes], names, colors)


def label_name(label: Any) -> str:
    """Return a label as text; a whole number loses the ".0" that a gap in its column gave it."""
    return str(int(label) if isinstance(label, float) and label.is_integer() else label)


def wild_nodes(weights: Floats, lattice: Lattice) -> Bools:
    """Return which nodes followed wild rows far from the rest, or touch one that did."""
    nodes = weights.reshape(lattice.n_nodes, -1)
    middle = np.median(nodes[:: 1 + len(nodes) // 1000], axis=0)
    reach = np.abs(nodes - middle).max(axis=1)
    wild: Bools = reach > 10 * np.percentile(reach, 75)
    if wild.any():
        wild |= np.append(wild, False)[lattice.neighbors()].any(axis=1)
    return wild
