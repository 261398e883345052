"""The rows with a target that a map learns to predict from, in an order of their own.

Equal rows become one example with their total weight, so a weight equals repeating the row.
"""

from typing import NamedTuple

import numpy as np

from .._input import Source, spread_positions
from .._sparse_rows import SparseRows
from .._types import Array, Bools, Floats, Ints
from .targets import Target

_MOST_ROWS = (2048, 200_000)
_MOST_VALUES = 2**22
_ALWAYS_USED_ROWS = 10_000
_ROWS_PER_SLOPE = 4
_SURVEYED_ROWS = 256
# Repeats are taken for copies if nearly all agree on the target, and the columns' values could
# form this many times more rows than there are.
_MOST_DISAGREEING = 0.1
_LEAST_ROOM = 100


class Examples(NamedTuple):
    """Raw rows, their targets, shape (rows, targets), their weights, and their classes or 0.

    `own` is the part of a weight that stands for one observation. It is what a row leaves out when
    it is predicted from the others.
    """

    raw: Array
    targets: Floats
    weights: Floats
    own: Floats
    strata: Ints

    def take(self, rows: Array) -> "Examples":
        """Return some of the examples."""
        return Examples._make(part[rows] for part in self)

    def thinned(self, size: int) -> tuple[Ints | slice, "Examples"]:
        """Return the positions of up to about `size` examples that stand for all, and those."""
        if len(self.raw) <= size:
            return slice(None), self
        kept, factors = _thin(self.strata, self.weights, size)
        few = self.take(kept)
        return kept, few._replace(weights=few.weights * factors, own=few.own * factors)


def most_examples(n_nodes: int, n_features: int, n_outputs: int) -> int:
    """Return how many examples the nodes' models need, as far as they fit in memory."""
    needed = max(n_nodes * _ROWS_PER_SLOPE * (n_features + 2), _ALWAYS_USED_ROWS)
    return int(np.clip(min(needed, _MOST_VALUES // (n_features + n_outputs)), *_MOST_ROWS))


def draw_examples(
    source: Source, keys: Floats, target: Target, columns: Ints, rows: Ints, size: int
) -> Examples:
    """Return up to about `size` examples for the target's `columns`, from the `rows` with them.

    `keys` has a number for each row of the source, which depends on its values alone.
    """
    rows = _in_own_order(rows, keys, target, columns)
    values = target.values[:, columns][rows]
    differs = (np.diff(keys[rows]) != 0) | (values[1:] != values[:-1]).any(axis=1)
    starts = np.flatnonzero(np.append(True, differs))
    given = np.ones(len(rows)) if source.weights is None else source.weights[rows]
    weights, rows = np.add.reduceat(given, starts), rows[starts]
    if (given != np.floor(given)).any():  # such weights are no numbers of observations
        own: Floats = weights / np.diff(starts, append=len(given))
    else:
        own = _observation_weights(weights, keys[rows], source, rows)
    weights, own = weights / own.mean(), own / own.mean()
    if len(rows) > size:
        kept, factors = _thin(target.strata(rows), weights, size)
        rows, weights, own = rows[kept], weights[kept] * factors, own[kept] * factors
    encoded = target.encode(rows, columns)
    return Examples(source.take(rows), encoded, weights, own, target.strata(rows))


def _in_own_order(rows: Ints, keys: Floats, target: Target, columns: Ints) -> Ints:
    """Sort rows by class, key and target. Sorting by all at once would take many times as long."""
    rows = rows[np.argsort(keys[rows])]
    same = np.diff(keys[rows]) == 0
    is_tied = np.append(same, False) | np.append(False, same)
    tied = rows[is_tied]
    rows[is_tied] = tied[np.lexsort((*target.values[np.ix_(tied, columns)].T, keys[tied]))]
    strata = target.strata(rows).astype(np.min_scalar_type(target.n_outputs))
    return rows[np.argsort(strata, kind="stable")]


def _observation_weights(repeats: Floats, keys: Floats, source: Source, rows: Ints) -> Floats:
    """Return how many of a row's repeats are one observation.

    In a table of few possible rows, each repeat is an observation. Survey weights and oversampling
    only copy a row, and its copies would predict it perfectly.
    """
    single = np.ones(len(repeats))
    # A few rows, such as one of all zeros, may be very common in any table.
    usual = np.quantile(repeats, 0.99, method="lower") if repeats.max() > 1 else 1
    if usual == 1:
        return single
    _, slots, n_targets = np.unique(keys, return_inverse=True, return_counts=True)
    disagrees: Bools = n_targets[slots] > 1
    if repeats[disagrees].sum() > _MOST_DISAGREEING * repeats[disagrees | (repeats > 1)].sum():
        return single
    some = source.take(rows[spread_positions(len(rows), _SURVEYED_ROWS)])
    if isinstance(some, SparseRows):
        some = some.columns(np.unique(some.matrix.indices))
    some = np.sort(some, axis=0)
    log_room = np.log1p((np.diff(some, axis=0) > 0).sum(axis=0)).sum()
    return np.minimum(repeats, usual) if log_room > np.log(_LEAST_ROOM * len(rows)) else single


def _thin(strata: Ints, weights: Floats, size: int) -> tuple[Ints, Floats]:
    """Return evenly spread positions, and the factors by which their weights stand for all.

    A heavy row is likelier to be kept, and a small stratum keeps more than its share.
    """
    roots = np.sqrt(np.bincount(strata, weights))
    chances = np.minimum(size * weights / (roots[strata] * roots.sum()), 1)
    kept = np.flatnonzero(np.diff(np.floor(np.cumsum(chances) + 0.5), prepend=0))
    factors = 1 / chances[kept]
    return kept, factors * (weights[kept].sum() / (weights[kept] @ factors))
