"""Compact clusters of weighted points by fuzzy c-means, with the same result every time.

Where data has no gaps, many k-means solutions are about equally good, and a few rows decide
between them. Slightly soft borders merge most of those solutions into one.
"""

import numpy as np
from scipy.spatial.distance import cdist

from .._types import Floats, Ints
from ._sites import group_means

# The number of starts is this divided by the number of clusters, which bounds the time.
_CENTRES_IN_ALL_STARTS = 120
_TRIAL_ITERATIONS = 15
_FINAL_ITERATIONS = 25
_STRAY_ROUNDS = 3
_SHAPING_ROUNDS = 4
_SHAPING_ITERATIONS = 4


def fuzzy_means(points: Floats, mass: Floats, n_clusters: int, least_mass: float) -> Ints:
    """Return each point's cluster. Points do not found a cluster of under `least_mass`."""
    weights = mass.copy()
    for _ in range(_STRAY_ROUNDS):
        starts = _draw_starts(points, weights, n_clusters)
        centres, costs, clusters = _iterate(points, weights, starts, _TRIAL_ITERATIONS)
        n_small = [(np.bincount(c, mass, n_clusters) < least_mass).sum() for c in clusters]
        best = np.lexsort((costs, n_small))[:1]
        found: Ints = _iterate(points, weights, centres[best], _FINAL_ITERATIONS)[2][0]
        strays = (np.bincount(found, mass) < least_mass)[found]
        if not strays.any() or np.count_nonzero(weights[~strays]) < n_clusters:
            break
        weights[strays] = 0
    return found


def fit_shape(
    points: Floats, mass: Floats, clusters: Ints, roundness: float, least_mass: float
) -> Ints:
    """Return the clusters refined under the Mahalanobis distance of their common shape.

    `roundness` is the share of that shape's largest variance that is added to all of them.
    """
    for _ in range(_SHAPING_ROUNDS):
        centres = group_means(points, mass, clusters)[0]
        offsets = points - centres[np.unique(clusters, return_inverse=True)[1]]
        variances, axes = np.linalg.eigh((offsets.T * mass) @ offsets)
        whiten = axes / np.sqrt(variances.clip(0) / (variances[-1] or 1.0) + roundness)
        moved = _iterate(points @ whiten, mass, (centres @ whiten)[None], _SHAPING_ITERATIONS)[2][0]
        if np.bincount(moved, mass, len(centres)).min() < least_mass:
            break
        clusters = moved
    return clusters


def _draw_starts(points: Floats, mass: Floats, n_clusters: int) -> Floats:
    """Return centres of shape (starts, clusters, features), drawn by greedy k-means++."""
    n_starts, rng = -(-_CENTRES_IN_ALL_STARTS // n_clusters), np.random.default_rng(0)
    squared, each = cdist(points, points, "sqeuclidean"), np.arange(n_starts)
    left, chosen = np.full((n_starts, len(mass)), squared.max()), []
    for turn in range(n_clusters):
        odds = (left * mass).cumsum(axis=1)[:, None]
        draws = rng.random((n_starts, 1 + turn.bit_length(), 1)) * odds[..., -1:]
        candidates = (odds < draws).sum(axis=2)
        after = np.minimum(left[:, None], squared[candidates])
        best = (after @ mass).argmin(axis=1)
        left = after[each, best]
        chosen.append(candidates[each, best])
    starts: Floats = points[np.transpose(chosen)]
    return starts


def _iterate(
    points: Floats, mass: Floats, centres: Floats, n_steps: int
) -> tuple[Floats, Floats, Ints]:
    """Return the centres of each start after `n_steps`, their cost, and the points' clusters.

    The fuzzifier is 4/3, so memberships go with the inverse cube of the squared distance.
    """
    lengths = np.einsum("nf,nf->n", points, points)
    for _ in range(n_steps):
        squared = centres @ (-2 * points.T)
        squared += lengths
        squared += np.einsum("skf,skf->sk", centres, centres)[..., None]
        least = np.maximum(squared, 1e-9, out=squared).min(axis=1, keepdims=True)
        closeness = least / squared
        pulls = closeness * closeness * closeness
        totals = pulls.sum(axis=1, keepdims=True)
        shares = mass / np.cbrt(totals)
        pulls *= closeness
        pulls *= shares / totals
        centres = pulls @ points / pulls.sum(axis=2, keepdims=True).clip(1e-300)
    return centres, (least * shares).sum(axis=(1, 2)), squared.argmin(axis=1)
