"""What every lattice offers: a graph of nodes, with distances and a flat picture."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from ..._types import Array, Bools, Floats, Ints

MAX_NODES = 1_000_000
MAX_NEIGHBORS = 8
LATTICES: dict[str, type["Lattice"]] = {}  # by topology


def suggest_side(n_rows: int) -> int:
    """Return the side of a square map with about 5√n nodes.

    Parameters
    ----------
    n_rows : int
        The number of rows to train on.

    Returns
    -------
    int

    Examples
    --------
    >>> suggest_side(300), suggest_side(5000)
    (9, 19)
    """
    if n_rows < 1:
        raise ValueError(f"n_rows must be at least 1, got {n_rows!r}.")
    return max(2, round(math.sqrt(5 * math.sqrt(n_rows))))


def read_only(table: Array) -> Array:
    """Make a table read-only, as every map of one shape uses it."""
    table.flags.writeable = False
    return table


class Outlines(NamedTuple):
    """The cells of a flat map as polygons. A cell that the map's edge cuts has two."""

    nodes: Ints  # whose cell each polygon is
    corners: Floats  # (polygons, corners, 2); a polygon with fewer corners repeats its last


@dataclass(frozen=True)
class Lattice:
    """A graph of nodes, with neighbours about one unit apart.

    ``Lattice(rows, cols, topology)`` gives the subclass that lists `topology` among its `names`.
    A subclass defines `points`, `triangles`, `positions` and `outlines`, from which all else
    follows. Unless it has true rows, its ``rows × cols`` nodes take the shape ``(1, n_nodes)``.
    """

    names: ClassVar[tuple[str, ...]] = ()
    node_limits: ClassVar[tuple[int, int]] = (4, 100_000)

    rows: int
    cols: int
    topology: str = "hex"
    toroidal: bool = False

    def __init_subclass__(cls) -> None:
        LATTICES.update(dict.fromkeys(vars(cls).get("names", ()), cls))

    def __new__(cls, *args: Any, **named: Any) -> Any:
        topology = args[2] if len(args) > 2 else named.get("topology", "hex")
        if topology not in LATTICES:
            raise ValueError(f"topology must be one of {tuple(LATTICES)}, got {topology!r}.")
        return super().__new__(LATTICES[topology] if cls is Lattice else cls)

    def __post_init__(self) -> None:
        if min(self.shape) < 1:
            raise ValueError(f"shape needs at least one row and column, got {self.shape}.")
        self._check()
        rows, cols = self.array_shape(self.rows, self.cols)
        vars(self).update(rows=rows, cols=cols)

    def _check(self) -> None:
        """Refuse a size or an option that this kind of lattice cannot have."""
        fewest, most = self.node_limits
        if not fewest <= self.n_nodes <= most:
            raise ValueError(
                f"topology={self.topology!r} takes {fewest} to {most:,} nodes, "
                f"but shape {self.shape} has {self.n_nodes:,}."
            )
        if self.toroidal:
            raise ValueError(
                f"toroidal=True joins the borders of a sheet, and topology={self.topology!r} is "
                "not one. Use toroidal=False, or topology='hex'."
            )

    @classmethod
    def array_shape(cls, rows: int, cols: int) -> tuple[int, int]:
        """Return the shape of arrays by node, for a map asked to have `rows` and `cols`."""
        return 1, rows * cols

    @property
    def shape(self) -> tuple[int, int]:
        """The shape of arrays by node."""
        return self.rows, self.cols

    @property
    def n_nodes(self) -> int:
        """The number of nodes."""
        return self.rows * self.cols

    @property
    def size_text(self) -> str:
        """The size in words, as it stands before "map"."""
        return f"{self.n_nodes:,}-node {self.topology}"

    def node_text(self, node: int) -> str:
        """Return what a node is called."""
        return f"Node {node}"

    # The graph

    @cached_property
    def points(self) -> Floats:
        """Each node's place in space, shape (nodes, 3). Lattice distance is that between them."""
        raise NotImplementedError

    @cached_property
    def triangles(self) -> Ints:
        """A surface through the nodes, shape (triangles, 3). Its sides join neighbours."""
        raise NotImplementedError

    def distance(self, a: Ints | int, b: Ints | int) -> Floats:
        """Return the lattice distance between nodes `a` and `b`, which broadcast."""
        length: Floats = np.sqrt(sum((axis[a] - axis[b]) ** 2 for axis in self.points.T))
        return length

    def jumps(self, a: Ints, b: Ints) -> Ints:
        """Return about how many cells a move from `a` to `b` crosses: 1 to a neighbour."""
        far = np.round(self._path_length(a, b)).astype(np.int64).clip(2)
        return np.where(self.adjacent(a, b), a != b, far)

    def _path_length(self, a: Ints, b: Ints) -> Floats:
        return self.distance(a, b)

    def neighbors(self, *, diagonal: bool = False) -> Ints:  # noqa: ARG002
        """Return each node's distinct neighbours, shape (nodes, 8), padded with −1.

        With `diagonal`, cells that meet only at a corner count too.
        """
        return self._triangle_neighbors

    def adjacent(self, a: Ints | int, b: Ints | int, *, diagonal: bool = True) -> Bools:
        """Return whether nodes `a` and `b`, which broadcast, coincide or are neighbours."""
        listed = self.neighbors(diagonal=diagonal)[a] == np.expand_dims(b, -1)
        return np.asarray(listed.any(axis=-1) | (a == b))

    def edges(self, *, seam: bool = False) -> Ints:  # noqa: ARG002
        """Return each pair of side-sharing nodes once, shape (edges, 2).

        Pairs that meet across a torus's seam are left out unless `seam` is true.
        """
        neighbors = self.neighbors()
        first, slot = np.nonzero(neighbors > np.arange(self.n_nodes)[:, None])
        return np.column_stack([first, neighbors[first, slot]])

    @cached_property
    def _triangle_neighbors(self) -> Ints:
        a, b = self.triangles.ravel().astype(np.int64), np.roll(self.triangles, 1, axis=1).ravel()
        keys = np.unique(np.append(a, b) * self.n_nodes + np.append(b, a))
        node, other = np.divmod(keys, self.n_nodes)
        table = np.full((self.n_nodes, MAX_NEIGHBORS), -1, np.int32)
        table[node, np.arange(len(node)) - np.searchsorted(node, node)] = other
        return read_only(table)

    # Training

    def default_sigma(self, neighborhood: str, init: str | None) -> tuple[float, float]:  # noqa: ARG002
        """Return σ at the first and the last epoch. `init` is None for given weights."""
        radius = float(np.ptp(self.points, axis=0).max()) / 2
        if neighborhood == "bubble":  # it must hold all neighbours, which are not equally far
            return 1.4 * radius, min(1.25, radius)
        return radius * 0.6, min(0.8, radius / 2)

    def start_places(self) -> Floats:
        """Return where a PCA start puts each node, from 0 to 1 along 2 or 3 principal axes."""
        return unit_box(self.points)

    def start_order(self) -> Floats:
        """Return the same for rows on a line, shape (nodes, 1). No two nodes may tie."""
        return np.linspace(0, 1, self.n_nodes)[:, None]

    # The flat map

    @cached_property
    def positions(self) -> Floats:
        """The (x, y) of each node on the flat map, shape (nodes, 2). Views draw y downwards."""
        raise NotImplementedError

    @cached_property
    def outlines(self) -> Outlines:
        """The cells, which tile the flat map."""
        raise NotImplementedError

    @property
    def cell(self) -> Floats:
        """The corners of a typical cell about its position, shape (corners, 2)."""
        return regular_cell(6)

    @cached_property
    def bounds(self) -> Floats:
        """The lowest and the highest (x, y) of the flat map, shape (2, 2)."""
        corners = self.outlines.corners.reshape(-1, 2)
        return read_only(np.array([corners.min(axis=0), corners.max(axis=0)]))

    def borders(self, groups: Ints) -> Floats:
        """Return the lines between cells of different `groups`, shape (lines, 2 ends, 2)."""
        from scipy.spatial import KDTree

        nodes, corners = self.outlines
        lines = np.stack([corners, np.roll(corners, -1, axis=1)], axis=2)
        has_length = np.abs(lines[:, :, 0] - lines[:, :, 1]).max(axis=2) > 1e-5
        lines, owners = lines[has_length], groups[nodes[np.nonzero(has_length)[0]]]
        first, second = KDTree(lines.mean(axis=1)).query_pairs(1e-7, output_type="ndarray").T
        between: Floats = lines[first[owners[first] != owners[second]]]
        return between

    def crossings(self, a: Ints, b: Ints) -> tuple[Bools, Floats, Floats]:
        """Return which moves from `a` to `b` leave the flat map, where to, and whence they return.

        Such a move is drawn in two parts: from `a` to the first place, and from the second to `b`.
        """
        return np.zeros(len(a), bool), self.positions[b], self.positions[a]

    @cached_property
    def flat_triangles(self) -> Ints:
        """The `triangles` that the edge of the flat map does not cut."""
        is_cut = self.crossings(self.triangles.ravel(), np.roll(self.triangles, 1, axis=1).ravel())
        return read_only(self.triangles[~is_cut[0].reshape(-1, 3).any(axis=1)])


def regular_cell(n_corners: int) -> Floats:
    """Return the corners of a regular polygon whose left and right sides are one unit apart."""
    angles = np.pi * (2 * np.arange(n_corners) + 1) / n_corners
    radius = 0.5 / math.cos(math.pi / n_corners)
    return np.column_stack([np.cos(angles) * radius, np.sin(angles) * radius])


def unit_box(places: Floats) -> Floats:
    """Stretch each column from 0 to 1; one that is constant becomes ½."""
    extent = np.ptp(places, axis=0)
    return np.where(extent > 0, (places - places.min(axis=0)) / np.maximum(extent, 1e-9), 0.5)
