"""Single linkage between a map's nodes, measured along the rows.

The arms of a spiral can lie closer together than the nodes along one arm, so the nodes alone do
not show the gap. The minimum spanning tree of the rows does.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from scipy.special import digamma

from .._types import Floats, Ints
from ._sites import LEAST_SHARE, group_means
from ._valleys import dense_spanning_tree, join_groups, split_tree

# On a line the nodes show every gap, and in more dimensions the neighbours take long to find.
FEATURE_COUNTS = (2, 3)
_FEWEST_ROWS, _MOST_ROWS = 50, 4000
_NEIGHBORS = 12
_SPACING_NEIGHBOR = 3
_ANCHORS = 200
_SIZE_POWER = 0.3
# A gap is a border if it is this deep, and deeper by a margin than the first one that is not.
_DEEP = 1.3
_MARGIN = 0.3
# Rows along a single curve leave gaps by chance, but seldom with this margin.
_SURE_MARGIN = 0.7


class Linkage(NamedTuple):
    """A spanning tree of nodes that have rows, with the edges across the deepest gaps first.

    A depth is the logarithm of the factor by which the density falls in a gap. It is reduced
    beside a group of under half of the rows, and is 0 beside one too small to be a cluster.
    """

    edges: Ints
    depths: Floats

    def has_borders(self, n_clusters: int) -> bool:
        """Return whether just enough gaps stand out to part `n_clusters` groups."""
        return n_clusters in self._counts(_MARGIN)

    def sure_count(self) -> int:
        """Return the most groups that gaps part beyond chance; 1 if there is no such gap."""
        return int(self._counts(_SURE_MARGIN).max(initial=1))

    def groups(self, n_clusters: int) -> tuple[Ints, Ints]:
        """Return the nodes in the tree, and their groups once the deepest gaps are cut."""
        nodes, ends = np.unique(self.edges, return_inverse=True)
        return nodes, split_tree(ends.reshape(-1, 2), np.arange(n_clusters - 1))

    def _counts(self, margin: float) -> Ints:
        drops = -np.diff(self.depths, append=0)
        return 2 + np.flatnonzero((self.depths > _DEEP) & (drops > margin))


def link_nodes(rows: Floats, best: Ints) -> Linkage | None:
    """Return the linkage of the `best` nodes of complete rows, or None if they are too few."""
    rows, first, repeats = np.unique(rows, axis=0, return_index=True, return_counts=True)
    kept = np.random.default_rng(0).permutation(len(rows))[:_MOST_ROWS]
    rows, repeats = rows[kept].astype(np.float64), repeats[kept]
    nodes, sites = np.unique(best[first[kept]], return_inverse=True)
    if len(rows) < _FEWEST_ROWS or len(nodes) <= 2:
        return None
    ranks = range(2, _NEIGHBORS + 2)  # the first is the row itself
    distances, nearest = map(np.asarray, KDTree(rows).query(rows, list(ranks)))
    edges, gaps = _between_sites(_spanning_tree(rows, nearest), _central_rows(rows, sites, repeats))

    # The distance to the k-th neighbour grows as the d-th root of k, on a shape of d dimensions.
    near, far = np.log(distances[:, [_SPACING_NEIGHBOR - 1, -1]].T)
    growth = (far - near).mean() / (digamma(_NEIGHBORS) - digamma(_SPACING_NEIGHBOR))
    n_dimensions = 1 / np.clip(growth, 1 / rows.shape[1], 1)
    heights = -np.bincount(sites, near) / np.bincount(sites)
    shares = np.bincount(sites, repeats) / repeats.sum()
    edges, rises, sizes = join_groups(edges, -np.log(gaps), heights, shares)
    depths = n_dimensions * (rises.clip(0) * np.minimum(2 * sizes, 1) ** _SIZE_POWER).min(axis=1)
    depths[sizes.min(axis=1) < LEAST_SHARE] = 0
    deepest = np.argsort(-depths, kind="stable")
    return Linkage(nodes[edges[deepest]], depths[deepest])


def _central_rows(rows: Floats, sites: Ints, repeats: Ints) -> Ints:
    """Return the row nearest to each site's mean. It speaks for a site that straddles a gap."""
    offsets = rows - group_means(rows, repeats.astype(np.float64), sites)[0][sites]
    order = np.lexsort((np.square(offsets).sum(axis=1), sites))
    central: Ints = order[np.unique(sites[order], return_index=True)[1]]
    return central


def _spanning_tree(rows: Floats, nearest: Ints) -> Any:
    """Return nearly the minimum spanning tree of the rows, from their nearest neighbours."""
    shape = len(rows), len(rows)
    edges = np.column_stack([np.arange(len(rows)).repeat(_NEIGHBORS), nearest.ravel()])
    islands = connected_components(coo_array((np.ones(len(edges)), edges.T), shape))[1]
    edges = np.vstack([edges, *_bridges(rows, islands)])
    lengths = np.linalg.norm(rows[edges[:, 0]] - rows[edges[:, 1]], axis=1)
    return minimum_spanning_tree(coo_array((lengths, edges.T), shape)).tocoo()


def _bridges(rows: Floats, islands: Ints) -> set[tuple[int, int]]:
    """Return short edges that join all islands of rows, which come in random order."""
    anchors = np.union1d(np.unique(islands, return_index=True)[1], np.arange(len(rows))[:_ANCHORS])
    tree = dense_spanning_tree(cdist(rows[anchors], rows[anchors]))
    bridges = set()
    for start, end in anchors[np.argwhere(np.triu(tree))]:
        if islands[start] != islands[end]:
            ends = [start, end]
            for side in (0, 1, 0):  # each end moves to the row of its island nearest to the other
                shore = np.flatnonzero(islands == islands[ends[side]])
                ends[side] = shore[cdist(rows[shore], rows[[ends[1 - side]]]).argmin()]
            bridges.add((ends[0], ends[1]))
    return bridges


def _between_sites(tree: Any, central: Ints) -> tuple[Ints, Floats]:
    """Return the tree's longest edges between central rows, shortest first, as pairs of sites."""
    # Tied to one root, each central row keeps the rows that it reaches by the shortest steps.
    root, n_sites = tree.shape[0], len(central)
    lengths = np.append(tree.data, np.full(n_sites, tree.data.min() / 2))
    ends = np.append(tree.row, central), np.append(tree.col, np.full(n_sites, root))
    forest = minimum_spanning_tree(coo_array((lengths, ends), (root + 1, root + 1)))
    parts = connected_components(forest[:root, :root], directed=False)[1]
    edges = np.argsort(parts[central])[parts[np.column_stack([tree.row, tree.col])]]
    crossing = np.flatnonzero(edges[:, 0] != edges[:, 1])
    crossing = crossing[np.argsort(tree.data[crossing], kind="stable")]
    return edges[crossing], tree.data[crossing]
