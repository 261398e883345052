"""The rows with a target that a map learns to predict from, in an order of their own."""

from typing import NamedTuple

import numpy as np

from .._backends import Backend
from .._encoding.fitting import FittedSpace
from .._input import Source, spread_positions
from .._types import Array, Floats, Ints

_MOST_ROWS = (2048, 200_000)
_MOST_VALUES = 2**22


class Examples(NamedTuple):
    """Raw rows, their targets, shape (rows, targets), and their weights.

    `own` is the part of a weight that stands for one observation. It is what a row leaves out when
    it is predicted from the others.
    """

    raw: Array
    targets: Floats
    weights: Floats
    own: Floats

    def take(self, rows: Array) -> "Examples":
        """Return some of the examples."""
        return Examples(*(part[rows] for part in self))

    def thinned(self, size: int) -> "Examples":
        """Return up to `size` evenly spread examples."""
        return self if len(self.raw) <= size else self.take(spread_positions(len(self.raw), size))


def row_keys(source: Source, fitted: FittedSpace, backend: Backend) -> Floats:
    """Return a number for each row that depends on its values alone."""
    return np.asarray(source.per_row(fitted.sampler.keys.of_rows, [np.empty(0)], backend)[0])


def draw_examples(
    keys: Floats, strata: Ints, values: Floats, row_size: int
) -> tuple[Ints, Floats, Floats]:
    """Return the positions of the examples among some rows, their weights and `own` weights.

    Up to a limit all rows are taken. Past it they are spread evenly over the targets' `values`,
    shape (rows, targets), and a small stratum keeps more than its share, at a lower weight.
    """
    order = np.lexsort((keys, *values.T[::-1], strata))
    size = int(np.clip(_MOST_VALUES // row_size, *_MOST_ROWS))
    if len(order) <= size:
        return order, np.ones(len(order)), np.ones(len(order))
    counts = np.bincount(strata)
    taken = np.minimum(counts, np.ceil(size * np.sqrt(counts) / np.sqrt(counts).sum())).astype(int)
    starts = np.cumsum(counts) - counts
    ranks = [start + spread_positions(*n) for start, *n in zip(starts, counts, taken, strict=True)]
    weights = np.repeat(counts / np.maximum(taken, 1), taken)
    weights /= weights.mean()
    return order[np.concatenate(ranks)], weights, weights
