"""Grouping a map's nodes into clusters."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral

import numpy as np

from .._backends import serial_blas
from .._core.lattice import Lattice
from .._input import slices
from .._types import Array, Floats, Ints
from ._sites import MOST_SUGGESTED, Sites, link_table, pool, two_nearest
from .linkage import Linkage

METHODS = ("auto", "graph", "ward")
MAX_CLUSTERS = 500
# Larger maps are pooled to this many sites, which bounds every table of pairs.
_MOST_GRAPH_SITES = 400
_MOST_WARD_SITES = 1600
_FEWEST_NODES_FOR_GAPS = 25
_WIDE_VALUES = 2**21


@dataclass(frozen=True, eq=False)
class Links:
    """What the training rows say about the nodes, without the rows themselves.

    `counts[i]` rows had `pairs[i]` as their best and second node. `hits` and `errors` hold each
    node's number of rows and their mean distance to it (0 without rows). `means` holds the mean
    of those rows, or the node's weights where a mean would give a single row away.
    """

    pairs: Ints
    counts: Array
    hits: Array
    errors: Floats
    means: Floats | None = None


def cluster_nodes(
    weights: Floats,
    lattice: Lattice,
    links: Links | None,
    n_clusters: int | None,
    method: str = "auto",
    *,
    linkage: Linkage | None = None,
) -> Ints:
    """Return each node's cluster, shape (rows, cols).

    There are exactly `n_clusters` clusters, or a suggested number of them, numbered from 0 in
    the order in which they first appear on the map. The same map always gives the same clusters.
    """
    if method not in METHODS:
        raise ValueError(f"method must be one of {METHODS}, got {method!r}.")
    _check_count(n_clusters, lattice)
    if n_clusters == 1 or lattice.n_nodes == 1:
        return np.zeros(lattice.shape, np.int64)
    weights = np.asarray(weights, np.float64).reshape(lattice.n_nodes, -1)
    with serial_blas():
        if method == "ward":
            clusters = _by_ward(weights, n_clusters)
        else:
            clusters = _by_sites(weights, links, linkage, n_clusters, method)
    return _in_order_of_appearance(_fill_up(clusters, n_clusters)).reshape(lattice.shape)


def has_real_groups(weights: Floats, links: Links | None, linkage: Linkage | None) -> bool | None:
    """Return whether clear gaps divide the training rows into groups.

    If not, the rows form one cloud, and any clusters are only convenient parts of it. Groups of
    under 3% of the rows do not count. The answer is None for a map that cannot tell, because it
    has under 25 nodes or does not know where its rows fell.
    """
    from ._auto_cut import has_gaps

    if links is None or len(links.hits) < _FEWEST_NODES_FOR_GAPS or not links.hits.any():
        return None
    if linkage is not None and linkage.sure_count() > 1:
        return True
    with serial_blas():
        points = _node_points(np.asarray(weights, np.float64).reshape(len(links.hits), -1), links)
        sites = _find_sites(points[links.hits > 0], links, MOST_SUGGESTED)[0]
        return len(sites.mass) > 1 and has_gaps(sites)


def _check_count(n_clusters: object, lattice: Lattice) -> None:
    if n_clusters is None:
        return
    if isinstance(n_clusters, bool) or not isinstance(n_clusters, Integral):
        raise TypeError(f"n_clusters must be a whole number or None, got {n_clusters!r}.")
    most = min(lattice.n_nodes, MAX_CLUSTERS)
    if not 1 <= int(n_clusters) <= most:
        bound = "the limit" if most == MAX_CLUSTERS else "the map's number of nodes"
        raise ValueError(f"n_clusters must be between 1 and {most} ({bound}), got {n_clusters}.")


def _by_sites(
    weights: Floats,
    links: Links | None,
    linkage: Linkage | None,
    n_clusters: int | None,
    method: str,
) -> Ints:
    from ._auto_cut import cut_auto
    from ._graph_cut import cut_graph

    if links is None or not links.hits.any():
        hits = np.ones(len(weights), np.int64)
        links = Links(np.empty((0, 2), np.int64), hits[:0], hits, np.zeros(len(weights)))
    live, points = links.hits > 0, _node_points(weights, links)
    sites, site_of = _find_sites(points[live], links, n_clusters or MOST_SUGGESTED)
    if method == "graph":
        groups = cut_graph(sites, n_clusters)
    else:
        groups = cut_auto(sites, n_clusters, 1 if linkage is None else linkage.sure_count())
        count = n_clusters or len(np.unique(groups))
        if linkage is not None and linkage.has_borders(count):
            return _by_linkage(points, linkage, count)
    clusters = np.empty(len(weights), np.int64)
    clusters[live] = groups[site_of]
    clusters[~live] = groups[two_nearest(points[~live], sites.points)[:, 0]]
    return clusters


def _by_linkage(points: Floats, linkage: Linkage, n_clusters: int) -> Ints:
    nodes, groups = linkage.groups(n_clusters)
    clusters: Ints = groups[two_nearest(points, points[nodes])[:, 0]]
    clusters[nodes] = groups
    return clusters


def _node_points(weights: Floats, links: Links) -> Floats:
    # Weights are smoothed across the gaps between clusters; the rows' own means are not.
    live, means = links.hits[:, None] > 0, weights if links.means is None else links.means
    return _in_few_dimensions(
        weights, lambda part: np.where(live, means[:, part], weights[:, part])
    )


def _in_few_dimensions(weights: Floats, columns: Callable[[slice], Floats]) -> Floats:
    """Return the nodes' points, standardized, from a function that gives runs of their `columns`.

    Very wide ones get coordinates in the space that they span, which keeps every distance.
    """
    n_nodes, n_features = weights.shape
    if n_features <= max(2 * n_nodes, _WIDE_VALUES // n_nodes):
        return _standardize(columns(slice(None)))
    size, gram = max(weights.max(), -weights.min()) or 1.0, np.zeros((n_nodes, n_nodes))
    for part in slices(n_features, n_nodes, _WIDE_VALUES):
        points = columns(part) / size
        points -= np.median(points, axis=0)
        gram += points @ points.T
    squares, axes = np.linalg.eigh(gram)
    coordinates: Floats = axes * np.sqrt(squares.clip(0) / (np.median(gram.diagonal()) or 1.0))
    return coordinates


def _find_sites(points: Floats, links: Links, n_clusters: int) -> tuple[Sites, Ints]:
    """Return the nodes with rows as sites, and each one's site."""
    live = links.hits > 0
    mass = links.hits[live].astype(np.float64)
    # On a map far larger than 5√n, a node has too few rows to tell a gap from chance.
    wanted = max(min(round(5 * math.sqrt(mass.sum())), _MOST_GRAPH_SITES), 2 * n_clusters)
    if len(mass) > 1.5 * wanted:
        return pool(points, mass, wanted)
    position = np.append(np.where(live, np.cumsum(live) - 1, -1), -1)
    table = link_table(position[links.pairs], links.counts, len(mass))
    return Sites(points, mass, table), np.arange(len(mass))


def _by_ward(weights: Floats, n_clusters: int | None) -> Ints:
    from scipy.cluster.hierarchy import ward
    from scipy.spatial.distance import pdist

    points = _in_few_dimensions(weights, lambda part: weights[:, part])
    site_of: Ints = np.arange(len(points))
    if len(points) > _MOST_WARD_SITES:
        sites, site_of = pool(points, np.ones(len(points)), _MOST_WARD_SITES)
        points = sites.points
    n_sites = len(points)
    if n_sites <= (n_clusters or 2):
        return site_of
    merges = ward(pdist(points))
    if n_clusters is None:
        heights = merges[::-1, 2][:MOST_SUGGESTED] + 1e-12
        n_clusters = 2 + int((heights[:-1] / heights[1:]).argmax())
    # SciPy's own cut goes by height, and so misses the count where heights tie.
    root = np.arange(2 * n_sites)
    for merge in reversed(range(n_sites - n_clusters)):
        root[merges[merge, :2].astype(np.intp)] = root[n_sites + merge]
    return root[site_of]


def _standardize(points: Floats) -> Floats:
    """Move and shrink the points alike in every direction, so that no square overflows."""
    centred = points - np.median(points, axis=0)
    extents = np.abs(centred).max(axis=1)
    typical = max(np.median(extents), extents.max() * 1e-60)
    return centred / (typical or 1.0)


def _fill_up(clusters: Ints, n_clusters: int | None) -> Ints:
    """Halve the largest clusters if the map had fewer distinct places with rows than asked for."""
    for _ in range((n_clusters or 0) - len(np.unique(clusters))):
        members = np.flatnonzero(clusters == np.bincount(clusters).argmax())
        clusters[members[len(members) // 2 :]] = clusters.max() + 1
    return clusters


def _in_order_of_appearance(clusters: Ints) -> Ints:
    _, first, dense = np.unique(clusters, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[dense]
