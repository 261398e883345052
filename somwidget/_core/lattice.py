"""The geometry of a map: where nodes sit and which of them touch."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._types import Array, Bools, Floats, Ints

TOPOLOGIES = ("hex", "square")
MAX_NODES = 1_000_000
MAX_SIDE = 20_000


def suggest_side(n_rows: int) -> int:
    """Return the side of a square map with about 5√n nodes.

    >>> suggest_side(300), suggest_side(5000)
    (9, 19)
    """
    if n_rows < 1:
        raise ValueError(f"n_rows must be at least 1, got {n_rows!r}.")
    return max(2, round(math.sqrt(5 * math.sqrt(n_rows))))


def _shared(table: Array) -> Array:
    """Make a table read-only, as every map of one shape uses it."""
    table.flags.writeable = False
    return table


@dataclass(frozen=True)
class Lattice:
    """A grid of nodes, numbered ``row * cols + col``, with neighbours one unit apart.

    Odd rows of a hex lattice are shifted right by half a unit. Every view draws row 0 at the
    top and column 0 at the left.
    """

    rows: int
    cols: int
    topology: str = "hex"
    toroidal: bool = False

    def __post_init__(self) -> None:
        if self.topology not in TOPOLOGIES:
            raise ValueError(f"topology must be one of {TOPOLOGIES}, got {self.topology!r}.")
        if min(self.shape) < 1:
            raise ValueError(f"shape needs at least one row and column, got {self.shape}.")
        if self.n_nodes > MAX_NODES or max(self.shape) > MAX_SIDE:
            raise ValueError(
                f"shape {self.shape} is past the limit of {MAX_NODES:,} nodes "
                f"and {MAX_SIDE:,} to a side."
            )
        if self.toroidal and self.topology == "hex" and self.rows % 2 and self.rows > 1:
            raise ValueError(
                f"A toroidal hex map needs an even number of rows to close its seam, got "
                f"{self.rows}. Use shape=({self.rows + 1}, {self.cols}) or topology='square'."
            )

    @property
    def shape(self) -> tuple[int, int]:
        """Rows and columns."""
        return self.rows, self.cols

    @property
    def n_nodes(self) -> int:
        """The number of nodes."""
        return self.rows * self.cols

    @property
    def row_height(self) -> float:
        """The distance between two rows."""
        return math.sqrt(3) / 2 if self.topology == "hex" else 1.0

    @property
    def row_shift(self) -> float:
        """How far right the odd rows sit."""
        return 0.5 if self.topology == "hex" else 0.0

    @property
    def period(self) -> tuple[float, float]:
        """The width and height after which the lattice repeats; infinite unless toroidal."""
        return (self.cols, self.rows * self.row_height) if self.toroidal else (math.inf, math.inf)

    @cached_property
    def positions(self) -> Floats:
        """The (x, y) of each node, shape (nodes, 2)."""
        row, col = np.divmod(np.arange(self.n_nodes), self.cols)
        return _shared(np.column_stack([col + row % 2 * self.row_shift, row * self.row_height]))

    @property
    def cell(self) -> Floats:
        """The corners of one node's hexagon or square about its position, shape (6 or 4, 2)."""
        corners = 6 if self.topology == "hex" else 4
        angles = np.pi * (2 * np.arange(corners) + 1) / corners
        radius = 0.5 / math.cos(math.pi / corners)
        return np.column_stack([np.cos(angles) * radius, np.sin(angles) * radius])

    def offsets(self, a: Ints | int, b: Ints | int) -> Floats:
        """Return the (x, y) lengths of the shortest way between nodes `a` and `b`."""
        direct = np.abs(self.positions[a] - self.positions[b])
        shortest: Floats = np.minimum(direct, np.array(self.period) - direct)
        return shortest

    def distance(self, a: Ints | int, b: Ints | int) -> Floats:
        """Return the lattice distance between nodes `a` and `b`, which broadcast."""
        length: Floats = np.linalg.norm(self.offsets(a, b), axis=-1)
        return length

    def adjacent(self, a: Ints | int, b: Ints | int, *, diagonal: bool = True) -> Bools:
        """Return whether nodes coincide or touch; `diagonal` counts a square's corners."""
        return self.distance(a, b) < (1.5 if diagonal else 1.1)

    def neighbors(self, *, diagonal: bool = False) -> Ints:
        """Return each node's distinct neighbours, shape (nodes, 8), padded with −1."""
        return self._touching if diagonal else self._sharing_a_side

    def edges(self, *, seam: bool = False) -> Ints:
        """Return each pair of side-sharing nodes once, shape (edges, 2).

        Pairs that meet across a torus's seam are left out unless `seam` is true.
        """
        neighbors = self.neighbors()
        first, slot = np.nonzero(neighbors > np.arange(self.n_nodes)[:, None])
        pairs = np.column_stack([first, neighbors[first, slot]])
        if seam:
            return pairs
        lengths = np.linalg.norm(self.positions[pairs[:, 0]] - self.positions[pairs[:, 1]], axis=1)
        inside: Ints = pairs[lengths < 1.1]
        return inside

    @cached_property
    def triangles(self) -> Ints:
        """A surface through the nodes, shape (triangles, 3); open at the seam."""
        nodes = np.arange(self.n_nodes).reshape(self.shape)
        a, b, c, d = nodes[:-1, :-1], nodes[:-1, 1:], nodes[1:, :-1], nodes[1:, 1:]
        shifted = (np.arange(self.rows - 1) % 2 * self.row_shift > 0)[:, None]
        upper = np.stack([a, np.where(shifted, d, c), b], axis=-1)
        lower = np.stack([np.where(shifted, a, b), c, d], axis=-1)
        return _shared(np.concatenate([upper, lower]).reshape(-1, 3))

    @cached_property
    def _sharing_a_side(self) -> Ints:
        own = np.arange(self.n_nodes)[:, None]
        kept = self.adjacent(own, self._touching, diagonal=False)
        return _shared(np.where(kept, self._touching, -1))

    @cached_property
    def _touching(self) -> Ints:
        own = np.arange(self.n_nodes)[:, None]
        down, right = np.divmod(np.delete(np.arange(9), 4), 3)
        row, col = own // self.cols + down - 1, own % self.cols + right - 1
        # Wrapped candidates of a flat lattice fail the distance test below.
        around = np.sort(row % self.rows * self.cols + col % self.cols, axis=1)
        repeated = np.diff(around, axis=1, prepend=-1) == 0
        kept = self.adjacent(own, around) & (around != own) & ~repeated
        return _shared(np.where(kept, around, -1).astype(np.int32))
