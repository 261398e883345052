"""The steps of the algorithm for sparse rows, in plain SciPy.

Both distances follow from one product, x·w, which only a row's stored values enter. It is summed in
float64, so nothing cancels that float32 rows could have told apart.
"""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from .._core.metrics import Metric
from .._sparse_rows import SparseRows
from .._types import Array, Floats, Ints

# Sums stay sparse while at most this share of them is stored.
_FULLEST_SUMS = 1 / 8


def score_terms(node_squares: Floats, metric: Metric) -> Floats:
    """Return the lines a and b for which a + b·(x·w) ranks the nodes as their distance does."""
    if not metric.angular:
        return np.array([node_squares, np.full(len(node_squares), -2.0)])
    lengths = np.sqrt(np.where(node_squares > 0, node_squares, np.inf))
    return np.array([np.zeros(len(lengths)), -1 / lengths])


def to_distances(scores: Floats, row_squares: Floats, metric: Metric) -> Floats:
    """Return the distances that scores stand for; NaN for a row without a direction."""
    found: Floats
    if metric.angular:
        found = np.maximum(1 + scores / np.sqrt(np.where(row_squares > 0, row_squares, np.nan)), 0)
    else:
        found = np.sqrt(np.maximum(row_squares + scores, 0))
    return found


class NodeScores:
    """Scores of sparse rows against fixed nodes."""

    def __init__(self, nodes: Array, metric: Metric) -> None:
        self._columns = np.ascontiguousarray(nodes.T, np.float64)
        self._terms = score_terms(np.einsum("fn,fn->n", self._columns, self._columns), metric)
        self._metric = metric

    def distances(self, rows: SparseRows) -> Floats:
        """Return the distance from each row to each node."""
        scores = self._terms[0] + self._terms[1] * (rows.matrix @ self._columns)
        return to_distances(scores, rows.squared_lengths()[:, None], self._metric)


def pair_distances(rows: SparseRows, metric: Metric) -> Floats:
    """Return the distance between every two rows."""
    matrix, squares = rows.matrix.astype(np.float64), rows.squared_lengths()
    offsets, factors = score_terms(squares, metric)
    return to_distances(offsets + factors * (matrix @ matrix.T).toarray(), squares[:, None], metric)


def sums_by_node(rows: SparseRows, best: Ints, weights: Floats | None, n_nodes: int) -> Any:
    """Return the sum of each node's rows, as a sparse matrix if that is wide and mostly empty."""
    placed = np.flatnonzero(best >= 0).astype(rows.matrix.indices.dtype)
    shares = np.ones(len(placed)) if weights is None else weights[placed]
    sums = csr_array((shares, (best[placed], placed)), (n_nodes, len(rows))) @ rows.matrix
    is_sparse = rows.shape[1] > n_nodes and sums.nnz <= _FULLEST_SUMS * n_nodes * rows.shape[1]
    return sums if is_sparse else sums.toarray()
