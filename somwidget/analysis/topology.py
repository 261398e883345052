"""How well a map keeps the neighbourhoods of its rows."""

import numpy as np

from .._types import Floats, Ints

_CELLS_AT_ONCE = 2**22


def rank_preservation(judged: Floats, reference: Floats, k: int) -> float:
    """Return Venna and Kaski's measure, from two square tables of distances between rows.

    Each of a row's `k` nearest in `judged` costs as many ranks as it lies beyond `k` in
    `reference`. Judging the map gives trustworthiness, and judging the data continuity. Ties,
    as among the rows of one node, give the mean over all ways to break them.
    """
    n_rows, others = len(judged), ~np.eye(len(judged), dtype=bool)
    near, far = (table[others].reshape(n_rows, -1) for table in (judged, reference))
    radii, ordered, cost = np.partition(near, k - 1)[:, k - 1], np.sort(far), 0.0
    for row, radius in enumerate(radii):
        members = (near[row] <= radius).nonzero()[0]
        is_inside, values = near[row, members] < radius, far[row, members]
        n_inside = np.count_nonzero(is_inside)
        chances = np.where(is_inside, 1, (k - n_inside) / (len(members) - n_inside))
        before, last = ordered[row].searchsorted(values), ordered[row].searchsorted(values, "right")
        low, high = np.maximum(before - k, 0), np.maximum(last - k, 0)
        cost += chances @ ((high * (high + 1) - low * (low + 1)) / (2 * (last - before)))
    return float(1 - 2 * cost / (n_rows * k * (2 * n_rows - 3 * k - 1)))


def path_lengths(edges: Ints, lengths: Floats, n_nodes: int, starts: Ints, ends: Ints) -> Floats:
    """Return the shortest way along `edges` from each of `starts` to the same place in `ends`."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import dijkstra

    # An edge of length zero must not be taken for no edge.
    graph = csr_array((np.maximum(lengths, 1e-300), tuple(edges.T)), shape=(n_nodes, n_nodes))
    found = np.where(starts == ends, 0, np.inf)
    # Nearly all ways are short, and a search that may stop early is far quicker.
    typical = float(np.median(lengths)) if len(lengths) else 0.0
    for limit in (3 * typical, 12 * typical, np.inf):
        unknown = np.flatnonzero(np.isinf(found))
        sources, source_of = np.unique(starts[unknown], return_inverse=True)
        size = max(1, _CELLS_AT_ONCE // n_nodes)
        for first in range(0, len(sources), size):
            table = dijkstra(graph, False, sources[first : first + size], limit=limit)
            here = (source_of >= first) & (source_of < first + size)
            found[unknown[here]] = table[source_of[here] - first, ends[unknown[here]]]
    return found
