"""Reducing a map of any size to a bounded number of weighted points, its sites."""

from dataclasses import dataclass

import numpy as np

from .._types import Floats, Ints

MOST_SUGGESTED = 15
LEAST_SHARE = 0.0105  # of the rows, for one of a few clusters
_BLOCK_CELLS = 500_000
_POOLING_ROUNDS = 3


@dataclass(frozen=True)
class Sites:
    """Points that stand for `mass` rows each; `links[i, j]` rows lay between sites i and j."""

    points: Floats
    mass: Floats
    links: Floats


def link_table(pairs: Ints, counts: Floats | Ints, n_sites: int) -> Floats:
    """Return the symmetric table of how often each pair of sites occurs; −1 is no site."""
    joined = (pairs >= 0).all(axis=1) & (pairs[:, 0] != pairs[:, 1])
    cells = pairs[joined, 0].astype(np.int64) * n_sites + pairs[joined, 1]
    table = np.bincount(cells, counts[joined], n_sites**2).reshape(n_sites, n_sites)
    return (table + table.T).astype(np.float64)


def two_nearest(points: Floats, centres: Floats) -> Ints:
    """Return each point's nearest and second nearest centre, shape (points, 2)."""
    half_norms = (centres**2).sum(axis=1) / 2
    nearest = np.empty((len(points), 2), np.int64)
    step = max(1, _BLOCK_CELLS // len(centres))
    for start in range(0, len(points), step):
        block = slice(start, start + step)
        closeness = points[block] @ centres.T
        closeness -= half_norms
        nearest[block, 0] = closeness.argmax(axis=1)
        closeness[np.arange(len(closeness)), nearest[block, 0]] = -np.inf
        nearest[block, 1] = closeness.argmax(axis=1)
    return nearest


def group_means(points: Floats, mass: Floats, groups: Ints) -> tuple[Floats, Floats]:
    """Return the weighted mean and total mass of each group that has members."""
    from scipy.sparse import csr_array

    _, dense = np.unique(groups, return_inverse=True)
    totals = np.bincount(dense, mass).astype(np.float64)
    members = csr_array((mass / totals[dense], (dense, np.arange(len(points)))))
    return members @ points, totals


def pool(points: Floats, mass: Floats, n_sites: int) -> tuple[Sites, Ints]:
    """Return at most `n_sites` sites that quantize the weighted `points`, and each point's site."""
    seeds = np.random.default_rng(0).permutation(len(points))[:n_sites]
    centres = points[np.sort(seeds)]
    position = np.full(len(centres), -1)
    for _ in range(_POOLING_ROUNDS):
        nearest = two_nearest(points, centres)
        centres, totals = group_means(points, mass, nearest[:, 0])
    position[np.unique(nearest[:, 0])] = np.arange(len(centres))
    pairs = position[nearest]
    return Sites(centres, totals, link_table(pairs, mass, len(centres))), pairs[:, 0]
