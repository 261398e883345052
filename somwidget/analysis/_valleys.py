"""The valleys of low density that part a map's sites, and how deep each one is.

Neighbouring sites are joined from the highest density down. Each join of two groups crosses a
valley, whose depth says how far the lower group rises above it: its persistence.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from .._types import Array, Floats, Ints

# A site's spacing is its mean distance to this many nearest sites, which are also its neighbours.
_NEIGHBORS = 10
# A site's kernel is this share of its spacing wide, drawn a little towards the typical spacing.
_BANDWIDTH = 0.41
_LOCALITY = 0.8
# Distances in many dimensions are all alike, so the kernels narrow as far as the rows allow.
_NARROWING = 0.15
_MOST_ROWS_PER_SITE = 200
# A sheet of nodes on a line bunches up, which only a wider kernel smooths out.
_WIDENING_ON_A_LINE = 2.5
# A valley counts for more beside a group of many rows.
_SIZE_POWER = 0.13
_MOST_ROWS = 20_000


@dataclass(frozen=True)
class Valleys:
    """A spanning tree of the sites, with the edges across the deepest valleys first.

    `sizes` holds the rows of the smaller group beside each valley. `thickness` runs from 0 for
    sites in a plane to 1 for sites that a plane does not describe.
    """

    edges: Ints
    depths: Floats
    sizes: Floats
    thickness: float

    def groups(self, cuts: Ints) -> Ints:
        """Return each site's group once the edges at the positions `cuts` are removed."""
        return split_tree(self.edges, cuts)


def split_tree(edges: Ints, cuts: Ints) -> Ints:
    """Return each site's part of a spanning tree without the edges at the positions `cuts`."""
    kept, n_sites = np.delete(edges, cuts, axis=0), len(edges) + 1
    tree = coo_array((np.ones(len(kept)), kept.T), shape=(n_sites, n_sites))
    groups: Ints = connected_components(tree, directed=False)[1]
    return groups


def find_valleys(points: Floats, mass: Floats, variances: Floats) -> Valleys:
    """Return the valleys between two or more sites, whose principal `variances` sum to 1."""
    lengths = np.einsum("nf,nf->n", points, points)
    squared = np.maximum(lengths[:, None] + lengths - 2 * points @ points.T, 1e-12)
    np.fill_diagonal(squared, np.inf)
    n_neighbors = min(_NEIGHBORS, len(mass) - 1)
    nearest = np.argpartition(squared, n_neighbors - 1, axis=1)[:, :n_neighbors]
    spacing = np.sqrt(np.take_along_axis(squared, nearest, axis=1)).mean(axis=1)
    np.fill_diagonal(squared, 0)

    thickness = min(2 * float(np.sqrt(max(1 - variances[:2].sum(), 0))), 1.0)
    typical = np.exp(np.average(np.log(spacing), weights=mass))
    widths = _BANDWIDTH * typical * (spacing / typical) ** _LOCALITY
    widths /= (min(mass.mean(), _MOST_ROWS_PER_SITE) / 10) ** (_NARROWING * thickness)
    widths *= _WIDENING_ON_A_LINE if variances[0] > 0.999 else 1

    def log_density(squared_to_sites: Floats) -> Floats:
        # Nodes crowd where rows do, so the root of their hits is enough to follow the density.
        exponents = np.maximum(squared_to_sites * (-0.5 / widths**2), -60).astype(np.float32)
        density: Floats = np.exp(exponents) @ np.sqrt(mass, dtype=np.float32)
        return np.log(density.astype(np.float64))

    edges, from_middles = _edges(squared, nearest)
    heights = log_density(squared)
    passes = np.minimum(log_density(from_middles), heights[edges].min(axis=1))
    # Among edges that are equally low, such as those across empty space, the shortest is taken.
    order = np.lexsort((squared[tuple(edges.T)], -passes))
    tree, rises, sizes = join_groups(edges[order], passes[order], heights, mass)
    evidence = (sizes * min(1, _MOST_ROWS / mass.sum()) / 100) ** _SIZE_POWER
    depths = (2 * np.log1p(rises.clip(0) / 2) * evidence).min(axis=1)
    deepest = np.argsort(-depths, kind="stable")
    return Valleys(tree[deepest], depths[deepest], sizes.min(axis=1)[deepest], thickness)


def _edges(squared: Floats, nearest: Ints) -> tuple[Ints, Floats]:
    """Return pairs of neighbours, and the squared distances from their middles to all sites."""
    spanning = dense_spanning_tree(squared)
    is_edge = spanning.copy()
    np.put_along_axis(is_edge, nearest, values=True, axis=1)
    first, second = np.nonzero(np.triu(is_edge | is_edge.T))
    half_squared = squared[first, second] / 4
    from_middles = (squared[first] + squared[second]) / 2 - half_squared[:, None]
    # An edge that passes close to a third site could step over a valley.
    kept = (from_middles.min(axis=1) >= 0.8 * half_squared) | spanning[first, second]
    return np.column_stack([first, second])[kept], from_middles[kept]


def dense_spanning_tree(squared: Floats) -> Array:
    """Return a symmetric table of edges, by Prim's method; SciPy's is slow on a full table."""
    tree = np.zeros(squared.shape, bool)
    reach, parents = np.full(len(squared), np.inf), np.zeros(len(squared), np.intp)
    is_outside, site = np.ones(len(squared), bool), 0
    for _ in range(len(squared) - 1):
        is_outside[site], reach[site] = False, np.inf
        is_closer = is_outside & (squared[site] < reach)
        reach[is_closer], parents[is_closer] = squared[site, is_closer], site
        site = int(reach.argmin())
        tree[site, parents[site]] = True
    return tree | tree.T


def join_groups(
    edges: Ints, passes: Floats, heights: Floats, mass: Floats
) -> tuple[Ints, Floats, Floats]:
    """Join groups along the edges in turn.

    Return the edges that joined two groups, how far the rows of each lay above the pass on
    average, and how many rows each had.
    """
    group = np.arange(len(mass))
    rows, summed_heights = mass.tolist(), (mass * heights).tolist()
    tree, rises, sizes = [], [], []
    for (first, second), level in zip(edges.tolist(), passes.tolist(), strict=True):
        a, b = group[first], group[second]
        if a != b:
            tree.append((first, second))
            rises.append([summed_heights[side] / rows[side] - level for side in (a, b)])
            sizes.append((rows[a], rows[b]))
            group[group == b] = a
            rows[a] += rows[b]
            summed_heights[a] += summed_heights[b]
    return np.array(tree), np.array(rises), np.array(sizes)
