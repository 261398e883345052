"""How densely rows lie round each prototype: Ultsch's P-matrix and U*-matrix.

Distances are Euclidean, as in the U-matrix. A row with gaps is measured on the features that it
has, scaled up to all of them.
"""

from typing import NamedTuple

import numpy as np

from .._input import slices, spread_positions
from .._sparse_rows import SparseRows
from .._types import Floats

_PARETO_PERCENTILE = 18
_RADIUS_ROWS = 1000
_MOST_WORK = 2e10  # rows × nodes × (features + overhead): about a second
_PAIR_OVERHEAD = 100
_FEWEST_ROWS = 1000


class PMatrix(NamedTuple):
    """The rows within `radius` of each prototype, out of the `n_counted` that were looked at."""

    counts: Floats
    radius: float
    n_counted: int


def affordable_rows(weights: Floats) -> int:
    """Return how many rows `pmatrix` counts at most, for weights of shape (..., features)."""
    n_features = weights.shape[-1]
    by_time = _MOST_WORK / (weights.size / n_features * (n_features + _PAIR_OVERHEAD))
    return int(max(_FEWEST_ROWS, min(by_time, 2e7 / n_features)))


def pareto_radius(rows: Floats) -> float:
    """Return the 18th percentile of the distances between rows, from up to 1,000 of them.

    Parameters
    ----------
    rows : ndarray of shape (n, features)
        In training space.

    Returns
    -------
    float
        The radius of a ball that typically holds about a fifth of the rows.

    Examples
    --------
    >>> pareto_radius(np.array([[0.0], [3.0]]))
    3.0
    """
    sample = _with_values(rows, _RADIUS_ROWS)
    distances = _distances(sample, sample)[np.triu_indices(len(sample), 1)]
    distances = distances[~np.isnan(distances)]
    return float(np.percentile(distances, _PARETO_PERCENTILE)) if len(distances) else 0.0


def pmatrix(weights: Floats, rows: Floats, radius: float | None = None) -> PMatrix:
    """Count the rows within a radius of each prototype.

    Parameters
    ----------
    weights : ndarray of shape (rows, cols, features)
        The prototypes in training space.
    rows : ndarray of shape (n, features)
        In training space. Past `affordable_rows`, an even sample is counted.
    radius : float, optional
        By default `pareto_radius`. Where rows repeat so often that it is too small to reach a
        prototype, the median distance from a row to its nearest prototype stands in.

    Returns
    -------
    PMatrix
        `counts` has shape (rows, cols).

    Examples
    --------
    >>> pmatrix(np.array([[[0.0], [5.0]]]), np.array([[0.0], [1.0], [5.5]]), radius=1).counts
    array([[2., 1.]])
    """
    nodes = weights.reshape(-1, weights.shape[-1])
    sample = _with_values(rows, affordable_rows(weights))
    if not len(sample):
        raise ValueError("X has no row with a value to count.")
    if radius is None:
        few = _with_values(sample, _RADIUS_ROWS)
        nearest = [
            _distances(few[part], nodes).min(axis=1) for part in slices(len(few), len(nodes))
        ]
        radius = max(pareto_radius(few), float(np.nanmedian(np.concatenate(nearest))))
    counts = np.zeros(len(nodes))
    for part in slices(len(sample), len(nodes)):
        counts += (_distances(sample[part], nodes) <= radius * (1 + 1e-9)).sum(axis=0)
    return PMatrix(counts.reshape(weights.shape[:-1]), radius, len(sample))


def ustar_matrix(heights: Floats, densities: Floats) -> Floats:
    """Flatten the U-matrix where rows are dense, and raise it where they are sparse.

    U* = U · (max P − P) / (max P − mean P), so a node of average density keeps its height.

    Parameters
    ----------
    heights, densities : ndarray of shape (rows, cols)
        The U-matrix and the P-matrix.

    Returns
    -------
    ndarray of shape (rows, cols)

    Examples
    --------
    >>> ustar_matrix(np.ones(3), np.array([0.0, 5.0, 10.0]))
    array([2., 1., 0.])
    """
    shortfall = densities.max() - densities
    scaled: Floats = heights * (shortfall / shortfall.mean() if shortfall.any() else 1)
    return scaled


def _with_values(rows: Floats, limit: int) -> Floats:
    if isinstance(rows, SparseRows):
        return rows[spread_positions(len(rows), limit)]
    sample = np.asarray(rows[spread_positions(len(rows), limit)], dtype=np.float64)
    kept: Floats = sample[~np.isnan(sample).all(axis=1)]
    return kept


def _distances(rows: Floats, others: Floats) -> Floats:
    from sklearn.metrics.pairwise import euclidean_distances, nan_euclidean_distances

    if isinstance(rows, SparseRows):
        second = others.matrix if isinstance(others, SparseRows) else others
        return np.asarray(euclidean_distances(rows.matrix.astype(np.float64), second))
    # The square is expanded, which loses digits far from the origin.
    origin = np.nan_to_num(np.asarray(others[len(others) // 2], dtype=np.float64))
    rows, others = rows - origin, others - origin
    if np.isnan(others).any():
        return np.asarray(nan_euclidean_distances(rows, others))
    # The same distance as that, in one matrix product: gaps are skipped and the rest scaled up.
    is_known, filled = ~np.isnan(rows), np.nan_to_num(rows)
    terms = np.column_stack([(filled**2).sum(axis=1), -2 * filled, is_known])
    terms *= rows.shape[1] / is_known.sum(axis=1, keepdims=True)
    squares: Floats = terms @ np.column_stack([np.ones(len(others)), others, others**2]).T
    return np.sqrt(np.maximum(squares, 0, out=squares), out=squares)
