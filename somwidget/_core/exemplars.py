"""The rows nearest to each node, found a block of rows at a time."""

from typing import NamedTuple

import numpy as np

from .._backends import Backend
from .._backends.protocol import Rows
from .._sparse_rows import SparseRows
from .._types import Array, Floats, Ints
from .codebook import Codebook

_CELLS_AT_ONCE = 2**20
# The search for best matching units and the table of distances round differently.
_ROUNDING = 1e-3


class NearestRows(NamedTuple):
    """By node, the positions and distances of the nearest of `n_rows` rows, shape (nodes, k).

    A place that no row has filled is infinitely far. Of equally near rows, the first is taken.
    """

    positions: Ints
    distances: Floats
    n_rows: int

    def merge(self, later: "NearestRows") -> "NearestRows":
        """Return the nearest rows of two consecutive blocks."""
        positions = np.hstack([self.positions, later.positions + self.n_rows])
        distances = np.hstack([self.distances, later.distances])
        kept = _nearest(positions, distances, self.positions.shape[1])
        return NearestRows(*kept, self.n_rows + later.n_rows)


def nearest_rows(raw: Array, backend: Backend, codebook: Codebook, k: int) -> NearestRows:
    """Return the `k` rows of a block that are nearest to each node."""
    rows, nodes = codebook.prepare(raw, backend), codebook.nodes
    best, _, least = codebook.search(rows, backend)
    positions, distances = np.zeros((len(nodes), k), np.intp), np.full((len(nodes), k), np.inf)
    # No node is nearer to a row than its best matching unit. So, with the rows in that order, a
    # node is done once its kth row is nearer than the next row's best matching unit.
    waiting = np.flatnonzero(best >= 0)
    waiting = waiting[np.argsort(least[waiting], kind="stable")]
    while len(waiting):
        bound = least[waiting[0]] * (1 - _ROUNDING) - _ROUNDING**2
        if not len(open_nodes := np.flatnonzero(distances[:, -1] >= bound)):
            break
        part, waiting = np.split(waiting, [max(k, _CELLS_AT_ONCE // len(open_nodes))])
        some = Rows(rows.values[part], rows.gaps)
        table = backend.distances(some, nodes[open_nodes], codebook.space.metric).T
        if isinstance(some.values, SparseRows):
            # An empty document is nearer to nearly every prototype than any real one is.
            is_empty = some.values.squared_lengths() == 0
            table[is_empty & (best[part] != open_nodes[:, None])] = np.inf
        closer = np.flatnonzero((table <= distances[open_nodes, -1:]).any(axis=1))
        changed, table = open_nodes[closer], table[closer]
        positions[changed], distances[changed] = _nearest(
            np.hstack([positions[changed], np.broadcast_to(part, table.shape)]),
            np.hstack([distances[changed], table]),
            k,
        )
    return NearestRows(positions, distances / codebook.space.unit, len(raw))


def _nearest(positions: Ints, distances: Floats, k: int) -> tuple[Ints, Floats]:
    """Return the `k` least distances of each line, in order, and their positions."""
    line, column = np.nonzero(distances <= np.partition(distances, k - 1, axis=1)[:, k - 1 : k])
    order = np.lexsort((positions[line, column], distances[line, column], line))
    kept = order[np.searchsorted(line, np.arange(len(distances)))[:, None] + np.arange(k)]
    return positions[line[kept], column[kept]], distances[line[kept], column[kept]]
