"""Hex and square lattices, flat or closed into a torus."""

import math
from functools import cached_property

import numpy as np

from ..._types import Bools, Floats, Ints
from .base import MAX_NODES, Lattice, Outlines, read_only, regular_cell, unit_box

MAX_SIDE = 20_000


class Grid(Lattice):
    """Rows and columns of nodes, numbered ``row * cols + col``.

    Odd rows of a hex lattice are shifted right by half a unit. Every view draws row 0 at the
    top and column 0 at the left.
    """

    names = ("hex", "square")

    def _check(self) -> None:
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

    @classmethod
    def array_shape(cls, rows: int, cols: int) -> tuple[int, int]:
        """See `Lattice.array_shape`."""
        return rows, cols

    @property
    def size_text(self) -> str:
        """See `Lattice.size_text`."""
        return f"{self.rows}×{self.cols}"

    def node_text(self, node: int) -> str:
        """See `Lattice.node_text`."""
        return f"Node {node} (row {node // self.cols}, col {node % self.cols})"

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
        return read_only(np.column_stack([col + row % 2 * self.row_shift, row * self.row_height]))

    @property
    def cell(self) -> Floats:
        """The corners of one node's hexagon or square about its position, shape (6 or 4, 2)."""
        return regular_cell(6 if self.topology == "hex" else 4)

    @cached_property
    def points(self) -> Floats:
        """The positions, at height 0. On a torus, `distance` may be shorter than between them."""
        return read_only(np.pad(self.positions, ((0, 0), (0, 1))))

    @cached_property
    def outlines(self) -> Outlines:
        """See `Lattice.outlines`."""
        return Outlines(np.arange(self.n_nodes), read_only(self.positions[:, None] + self.cell))

    @cached_property
    def bounds(self) -> Floats:
        """See `Lattice.bounds`."""
        reach = self.cell.max(axis=0)
        return read_only(np.array([-reach, self.positions.max(axis=0) + reach]))

    def borders(self, groups: Ints) -> Floats:
        """See `Lattice.borders`."""
        pairs = self.edges()
        first, second = self.positions[pairs[groups[pairs[:, 0]] != groups[pairs[:, 1]]].T]
        side = np.linalg.norm(self.cell[0] - self.cell[1])
        middle, half = (first + second) / 2, (second - first)[:, ::-1] * [side / 2, -side / 2]
        return np.stack([middle - half, middle + half], axis=1)

    def crossings(self, a: Ints, b: Ints) -> tuple[Bools, Floats, Floats]:
        """See `Lattice.crossings`."""
        if not self.toroidal:
            return super().crossings(a, b)
        starts, ends = self.positions[a], self.positions[b]
        laps = np.round((ends - starts) / self.period) * self.period
        return np.asarray(laps.any(axis=1)), ends - laps, starts + laps

    def jumps(self, a: Ints, b: Ints) -> Ints:
        """Return how many rows or columns a move from `a` to `b` crosses, whichever is more."""
        crossed = np.abs(np.subtract(np.divmod(a, self.cols), np.divmod(b, self.cols))).T
        if self.toroidal:
            crossed = np.minimum(crossed, self.shape - crossed)
        jumps: Ints = crossed.max(axis=1)
        return jumps

    def default_sigma(self, neighborhood: str, init: str | None) -> tuple[float, float]:
        """See `Lattice.default_sigma`."""
        if self.toroidal:
            # A torus is half as far across. A wider σ would also flatten the PCA start's tube.
            widest = (min if init == "pca" and min(self.shape) > 1 else max)(self.shape) / 4
        else:
            # A start without order needs a far wider σ, or about one map in fifteen ends twisted.
            widest = max(self.shape) * (0.5 if init in ("pca", None) else 1.5)
        # Four neighbours keep order less firmly than six; a bubble under 1 holds only the winner.
        final = 0.8 if (self.topology, neighborhood) == ("hex", "gaussian") else 1.0
        return widest, min(final, max(self.shape) / 3)  # or the nodes of a tiny map would not part

    def start_places(self) -> Floats:
        """See `Lattice.start_places`. The first axis lies along the longer side."""
        places, is_chain = self._long_side_first(), min(self.shape) == 1
        if self.toroidal:  # a flat sheet would be torn at the seams
            around, across = 2 * np.pi * places.T
            tube = 0.0 if is_chain else 0.25
            radius, height = 1 - tube + tube * np.cos(across), np.sin(across) * (not is_chain)
            x, y = radius * np.cos(around), radius * np.sin(around)
            return np.column_stack([(x + 1) / 2, (y + 1) / 2, (height + 1) / 2])
        shares = unit_box(places)
        if is_chain:
            shares[:, 1] = 0.5  # a hex column zigzags
        return shares

    def start_order(self) -> Floats:
        """See `Lattice.start_order`."""
        places = self._long_side_first()
        return unit_box(places[:, :1] + places[:, 1:] / (2 * max(self.shape)))

    def _long_side_first(self) -> Floats:
        places = self.positions / (self.cols, self.rows * self.row_height)
        return places if self.cols >= self.rows else places[:, ::-1]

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
        """See `Lattice.edges`."""
        pairs = super().edges()
        if seam:
            return pairs
        lengths = np.linalg.norm(self.positions[pairs[:, 0]] - self.positions[pairs[:, 1]], axis=1)
        inside: Ints = pairs[lengths < 1.1]
        return inside

    @cached_property
    def triangles(self) -> Ints:
        """See `Lattice.triangles`. A torus is closed along each side of at least three nodes."""
        wraps = [(0, int(self.toroidal and side > 2)) for side in self.shape]
        nodes = np.pad(np.arange(self.n_nodes).reshape(self.shape), wraps, mode="wrap")
        a, b, c, d = nodes[:-1, :-1], nodes[:-1, 1:], nodes[1:, :-1], nodes[1:, 1:]
        shifted = (np.arange(len(a)) % 2 * self.row_shift > 0)[:, None]
        upper = np.stack([a, np.where(shifted, d, c), b], axis=-1)
        lower = np.stack([np.where(shifted, a, b), c, d], axis=-1)
        return read_only(np.concatenate([upper, lower]).reshape(-1, 3))

    @cached_property
    def _sharing_a_side(self) -> Ints:
        own = np.arange(self.n_nodes)[:, None]
        kept = self.adjacent(own, self._touching, diagonal=False)
        return read_only(np.where(kept, self._touching, -1))

    @cached_property
    def _touching(self) -> Ints:
        own = np.arange(self.n_nodes)[:, None]
        down, right = np.divmod(np.delete(np.arange(9), 4), 3)
        row, col = own // self.cols + down - 1, own % self.cols + right - 1
        # Wrapped candidates of a flat lattice fail the distance test below.
        around = np.sort(row % self.rows * self.cols + col % self.cols, axis=1)
        repeated = np.diff(around, axis=1, prepend=-1) == 0
        kept = self.adjacent(own, around) & (around != own) & ~repeated
        return read_only(np.where(kept, around, -1).astype(np.int32))
