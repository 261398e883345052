"""Where text and small pictures fit on a flat map, for the figures and the explorer alike."""

import numpy as np

from .._core.lattice import Grid, Lattice
from .._types import Floats


def cell_centres(lattice: Lattice) -> Floats:
    """Return where to write or draw in each cell: its middle, or that of its larger part."""
    if isinstance(lattice, Grid):
        return lattice.positions
    nodes, corners = lattice.outlines
    following = np.roll(corners, -1, axis=1)
    wedges = corners[..., 0] * following[..., 1] - corners[..., 1] * following[..., 0]
    areas = wedges.sum(axis=1)
    largest = np.lexsort((np.abs(areas), nodes))[np.bincount(nodes).cumsum() - 1]
    moments = np.einsum("pc,pck->pk", wedges, corners + following)
    centres: Floats = moments[largest] / (3 * areas[largest, None])
    return centres


def glyph_room(lattice: Lattice) -> float:
    """Return the diameter of a glyph that fits nearly every cell; a projection squeezes some."""
    if isinstance(lattice, Grid):
        return 1.0
    from scipy.spatial import KDTree

    centres = cell_centres(lattice)
    gaps = np.asarray(KDTree(centres).query(centres, [2])[0])
    return float(min(1, np.percentile(gaps, 10)))


def picture_places(lattice: Lattice) -> tuple[Floats, Floats]:
    """Return a centre for each node's picture, and the width and height that all have free."""
    if isinstance(lattice, Grid):
        return lattice.positions, np.array([1, lattice.row_height])
    return push_apart(cell_centres(lattice), 0.74, squares=True), np.full(2, 0.72)


def push_apart(places: Floats, gap: float, *, squares: bool = False) -> Floats:
    """Move points a little, until discs or `squares` of width `gap` about them barely overlap."""
    from scipy.spatial import KDTree

    places, norm = places.copy(), np.inf if squares else 2
    for _ in range(200):
        a, b = KDTree(places).query_pairs(0.98 * gap, norm, output_type="ndarray").T
        if not len(a):
            break
        way = places[b] - places[a] + 1e-6 * np.column_stack([np.cos(a + b), np.sin(a + b)])
        length = np.linalg.norm(way, norm, axis=1, keepdims=True)
        push = way / length * (gap - length) / 2
        np.add.at(places, b, push)
        np.subtract.at(places, a, push)
    return places
