"""A closed lattice of any number of nodes, drawn in Hammer's equal-area projection.

Model files hold only the number of nodes, so a change to `_even_directions` changes saved maps.
"""

import math
from functools import cached_property, lru_cache
from itertools import pairwise

import numpy as np

from ..._types import Bools, Floats, Ints
from .base import Lattice, Outlines, read_only

_CELL_AREA = math.sqrt(3) / 2  # as on a hex lattice
_OFF_CUT = 1e-12  # a y whose sign says on which edge of the flat map a point of the cut lies


class Sphere(Lattice):
    """Nodes spread evenly over a sphere. Most have six neighbours, and some five or seven.

    Distance runs straight through the sphere, which makes the Gaussian neighbourhood von Mises and
    Fisher's. The flat map is cut open along the half circle where y = 0 and x < 0.
    """

    names = ("sphere",)

    @property
    def radius(self) -> float:
        """The radius at which neighbours are about one unit apart."""
        return math.sqrt(self.n_nodes * _CELL_AREA / (4 * math.pi))

    @cached_property
    def points(self) -> Floats:
        """See `Lattice.points`."""
        return read_only(_even_directions(self.n_nodes) * self.radius)

    @cached_property
    def triangles(self) -> Ints:
        """See `Lattice.triangles`. Seen from outside, each runs anticlockwise."""
        return read_only(_triangulate(self.points))

    def _path_length(self, a: Ints, b: Ints) -> Floats:
        diameter = 2 * self.radius
        arc: Floats = diameter * np.arcsin((self.distance(a, b) / diameter).clip(0, 1))
        return arc

    @cached_property
    def positions(self) -> Floats:
        """See `Lattice.positions`."""
        return read_only(self._project(self.points))

    @cached_property
    def outlines(self) -> Outlines:
        """See `Lattice.outlines`."""
        cells = _voronoi_cells(self.points, self.triangles)
        is_cut = _meet_cut(cells, np.roll(cells, -1, axis=1))[0].any(axis=1)
        parts = [(node, part) for node in np.flatnonzero(is_cut) for part in _split(cells[node])]
        nodes = np.append(np.flatnonzero(~is_cut), [node for node, _ in parts])
        size = max(cells.shape[1], *(len(part) for _, part in parts))
        padded = [part[np.arange(size).clip(max=len(part) - 1)] for _, part in parts]
        whole = cells[~is_cut][:, np.arange(size).clip(max=cells.shape[1] - 1)]
        starts = np.concatenate([whole, padded])[:, :, None]
        # The projection bends a long side, so it is drawn as several lines.
        n_lines = math.ceil(20 / self.radius)
        shares = np.arange(n_lines)[:, None] / n_lines
        traced = starts * (1 - shares) + np.roll(starts, -1, axis=1) * shares
        return Outlines(
            read_only(nodes), read_only(self._project(traced.reshape(len(nodes), -1, 3)))
        )

    def crossings(self, a: Ints, b: Ints) -> tuple[Bools, Floats, Floats]:
        """See `Lattice.crossings`."""
        crosses, place = _meet_cut(self.points[a], self.points[b])
        leaves, returns = self.positions[b], self.positions[a]
        leaves[crosses] = self._project(place[crosses])
        returns[crosses] = leaves[crosses] * [-1, 1]
        return crosses, leaves, returns

    def _project(self, points: Floats) -> Floats:
        """Return the place of directions on an ellipse that has the sphere's area."""
        x, y, z = np.moveaxis(_unit(points), -1, 0)
        ring, half = np.hypot(x, y), np.arctan2(y, x) / 2
        scale = math.sqrt(2) * self.radius / np.sqrt(1 + ring * np.cos(half))
        flat: Floats = np.stack([2 * ring * np.sin(half) * scale, -z * scale], axis=-1)
        return flat


@lru_cache(maxsize=8)
def _even_directions(n_nodes: int) -> Floats:
    """Return unit vectors on a Fibonacci spiral, evened out by Lloyd's algorithm.

    The spiral alone has square patches and a whorl at each pole.
    """
    turn = np.arange(n_nodes)
    z, angle = 1 - (2 * turn + 1) / n_nodes, turn * math.pi * (3 - math.sqrt(5))
    ring = np.sqrt(1 - z * z)
    points = np.column_stack([ring * np.cos(angle), ring * np.sin(angle), z])
    # The spiral is symmetric. Without this shear, rounding would decide how it breaks.
    points = _unit(points + 0.1 / math.sqrt(n_nodes) * np.sin(3 * np.roll(points, 1, axis=1) + 1))
    for _ in range(min(100, 100_000 // n_nodes)):
        # Overshooting the centroids needs fewer rounds.
        points = _unit(points + 1.7 * (_centroids(points) - points))
    return read_only(points)


def _centroids(points: Floats) -> Floats:
    """Return the direction of the centroid of each point's Voronoi cell."""
    triangles = _triangulate(points)
    own = points[triangles]
    centre = _circumcentres(own)[:, None]
    after, before = (_unit(own + np.roll(own, shift, axis=1)) for shift in (-1, 1))
    # Each triangle holds two wedges of the cell of each of its corners.
    moments = sum(
        (np.cross(a, b) * own).sum(axis=-1, keepdims=True) * (own + a + b)
        for a, b in ((after, centre), (centre, before))
    )
    sums = np.zeros_like(points)
    np.add.at(sums, triangles, moments)
    return _unit(sums)


def _triangulate(points: Floats) -> Ints:
    from scipy.spatial import ConvexHull

    triangles = np.sort(ConvexHull(points).simplices, axis=1).astype(np.int64)
    triangles = triangles[np.lexsort(triangles.T)]
    is_clockwise = np.linalg.det(points[triangles]) < 0
    return np.where(is_clockwise[:, None], triangles[:, ::-1], triangles)


def _circumcentres(corners: Floats) -> Floats:
    return _unit(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))


def _voronoi_cells(points: Floats, triangles: Ints) -> Floats:
    """Return the corners of each cell in order, shape (nodes, corners, 3), the last repeated."""
    node, corners = triangles.ravel(), _circumcentres(points[triangles]).repeat(3, axis=0)
    east = np.cross([0, 0, 1], points[node])
    north = np.cross(_unit(points[node]), east)
    order = np.lexsort((np.arctan2((corners * north).sum(1), (corners * east).sum(1)), node))
    counts = np.bincount(node)[:, None]
    slots = np.minimum(np.arange(counts.max()), counts - 1)
    cells: Floats = corners[order[counts.cumsum(axis=0) - counts + slots]]
    return cells


def _meet_cut(a: Floats, b: Floats) -> tuple[Bools, Floats]:
    """Return whether the arcs from `a` to `b` cross the cut, and where, on the side of `a`."""
    place = a * np.abs(b[..., 1:2]) + b * np.abs(a[..., 1:2])
    crosses = ((a[..., 1] < 0) != (b[..., 1] < 0)) & (place[..., 0] < 0)
    place[crosses] = _unit(place[crosses])
    place[..., 1] = np.where(a[..., 1] < 0, -_OFF_CUT, _OFF_CUT)
    return crosses, place


def _split(cell: Floats) -> list[Floats]:
    """Return the two parts of a cell that lies across the cut, or one if it holds a pole."""
    cell = cell[(cell != np.roll(cell, 1, axis=0)).any(axis=1)]
    crosses, places = _meet_cut(cell, np.roll(cell, -1, axis=0))
    sides = np.flatnonzero(crosses)
    parts = []
    for first, last in pairwise([*sides, sides[0] + len(cell)]):
        between = cell[np.arange(first + 1, last + 1) % len(cell)]
        part = [places[first] * [1, -1, 1], *between, places[last % len(cell)]]
        if len(sides) == 1:
            # The corners run anticlockwise, which is eastwards round the north pole.
            part.append(np.array([0, 0, np.sign(places[first][1])]))
        parts.append(np.array(part))
    return parts


def _unit(vectors: Floats) -> Floats:
    unit: Floats = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
    return unit
