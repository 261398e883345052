"""The minimum spanning tree of the prototypes, and a place for each node on paper."""

from typing import NamedTuple

import numpy as np

from .._types import Floats, Ints
from .glyphs import push_apart

MAX_TREE_NODES = 1600  # the layout holds a table of nodes × nodes
_EDGE_RANGE = (0.8, 2.0)  # in median edges; shorter would hide a node, longer waste the page
_MEDIAN_EDGE = 1.2  # in node diameters


class SpanningTree(NamedTuple):
    """The pairs of nodes that a tree joins, shape (nodes − 1, 2), and their distances."""

    edges: Ints
    lengths: Floats


def spanning_tree(weights: Floats) -> SpanningTree:
    """Join all prototypes by the shortest total Euclidean distance, whatever the lattice.

    Parameters
    ----------
    weights : ndarray of shape (..., features)
        The prototypes in training space.

    Returns
    -------
    SpanningTree

    Examples
    --------
    >>> spanning_tree(np.array([[0.0], [9.0], [1.0]])).edges.tolist()
    [[0, 2], [1, 2]]
    """
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import minimum_spanning_tree
    from scipy.spatial.distance import pdist, squareform

    nodes = weights.reshape(-1, weights.shape[-1]).astype(np.float64)
    if len(nodes) > MAX_TREE_NODES:
        raise ValueError(
            f"A spanning tree takes maps of up to {MAX_TREE_NODES:,} nodes, got {len(nodes):,}."
        )
    distances = squareform(pdist(nodes))
    # SciPy reads 0 as no edge. Lengthening all edges alike keeps the tree.
    tree = minimum_spanning_tree(csr_array(np.triu(distances + (distances.max() or 1), 1)))
    edges = np.column_stack(tree.nonzero())
    return SpanningTree(edges, distances[tuple(edges.T)])


def tree_layout(tree: SpanningTree) -> Floats:
    """Place the nodes so that distances on paper follow those along the tree.

    Parameters
    ----------
    tree : SpanningTree

    Returns
    -------
    ndarray of shape (nodes, 2)
        At least about one unit apart, with the longer extent along x. Edges are drawn from 0.8 to
        2 times as long as the median one.
    """
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import shortest_path
    from scipy.spatial.distance import cdist

    n_nodes = len(tree.edges) + 1
    if n_nodes == 1:
        return np.zeros((1, 2))
    lengths = (tree.lengths / (np.median(tree.lengths) or 1)).clip(*_EDGE_RANGE) * _MEDIAN_EDGE
    graph = csr_array((lengths, tuple(tree.edges.T)), shape=(n_nodes, n_nodes))
    wanted = shortest_path(graph, directed=False)
    centre = int(wanted.max(axis=1).argmin())
    places = _fan_out(wanted[centre], shortest_path(graph, "D", False, True, indices=centre)[1])

    # Stress majorization of Kamada and Kawai's energy, Σ (drawn − wanted)² / wanted².
    inverse = np.divide(1, wanted, out=np.zeros_like(wanted), where=wanted > 0)
    laplacian = np.diag((inverse**2).sum(axis=1)) - inverse**2
    solver = np.linalg.inv(laplacian + 1 / n_nodes)
    for _ in range(int(np.clip(5e7 / n_nodes**2, 30, 200))):
        pulls = inverse / np.maximum(cdist(places, places), 1e-9)
        places = solver @ (pulls.sum(axis=1, keepdims=True) * places - pulls @ places)
    axes = np.linalg.eigh(places.T @ places)[1][:, ::-1]
    return push_apart(places @ (axes * np.where(axes[0] < 0, -1, 1)), 1.05)


def _fan_out(depths: Floats, parents: Ints) -> Floats:
    """Return a start without crossings: each branch has a wedge as wide as its share of nodes."""
    order = np.argsort(depths, kind="stable")[1:]
    sizes = np.ones(len(depths))
    for node in order[::-1]:
        sizes[parents[node]] += sizes[node]
    starts, used = np.zeros(len(depths)), np.full(len(depths), 0.5)
    for node in order:
        starts[node] = starts[parents[node]] + used[parents[node]]
        used[parents[node]] += sizes[node]
    angles = 2 * np.pi * (starts + sizes / 2) / len(depths)
    return np.column_stack([depths * np.cos(angles), depths * np.sin(angles)])
