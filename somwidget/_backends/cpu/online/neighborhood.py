"""Each node's online step size η·h, from one factor by lattice row and one by column.

h = exp(−Δy²/2σ²)·exp(−Δx²/2σ²)    or    h = [Δy² + Δx² ≤ σ²]
"""

import math
from dataclasses import dataclass

import numpy as np

from ...._core.lattice import Grid, Lattice
from ...._types import Array
from ..codegen.elementary import exp2
from ..codegen.vectors import LANES, Memory, Value
from ..layout import offset_squares

SMALLEST_STEP = 2.0**-26  # A smaller step does not change a float32 weight.


def lattice_tables(lattice: Lattice) -> tuple[Array, Array]:
    """Return the `squares` and `places` of `StepSizes`, or those of `PointStepSizes`."""
    if not isinstance(lattice, Grid):
        points = np.pad(lattice.points.T, ((0, 0), (0, -lattice.n_nodes % LANES)))
        return points.astype(np.float32).ravel(), np.zeros((1, 1, 3), np.int32)
    rows, cols = lattice.shape
    down, across = np.split(offset_squares(lattice), [2 * rows - 1])
    has_shifts = lattice.row_shift and rows > 1
    parts = [down, across[1::2], across[::2]] if has_shifts else [down, across[1::2]]
    squares = np.concatenate(parts, dtype=np.float32)
    row, col = np.indices(lattice.shape)
    level = len(down) + cols - 1 - col
    shifted = level + 2 * cols - row % 2 if has_shifts else level
    even, odd = np.where(row % 2, [shifted, level], [level, shifted])
    places = np.stack([rows - 1 - row, even, odd], axis=-1, dtype=np.int32)
    return np.pad(squares, (0, -len(squares) % LANES)), places


@dataclass
class StepSizes:
    """The step sizes for one row. The factors need no winner, so they overlap with its search.

    `squares` holds Δy² for every offset in rows, and Δx² for every offset in columns. For each
    winner, `places` says where in them to begin for the rows, for the columns of an even row, and
    for those of an odd one. `scratch` holds a copy of `squares` and one more vector.
    """

    neighborhood: str
    squares: Memory
    places: Memory
    sigma: Value
    rate: Value
    scratch: Memory

    def __post_init__(self) -> None:
        """Fill the scratch with the factors."""
        self._variance = (self.sigma * self.sigma).max(1e-6)
        decay = -0.5 * math.log2(math.e) / self._variance
        with self.rate.code.loop(self.squares.shape[0], step=LANES) as k:
            squares = self.squares.load(k, LANES)
            is_bubble = self.neighborhood == "bubble"
            self.scratch.store(
                k, squares if is_bubble else exp2(squares * decay, math.log2(SMALLEST_STEP))
            )

    def write(self, winner: Value, out: Memory) -> None:
        """Fill `out` by node, and write over up to a row and a vector after that."""
        code, (rows, cols, _) = winner.code, self.places.shape
        down, even, odd = (self.scratch.at(self.places.load(winner * 3 + k)) for k in range(3))
        # From right to left, since a row's last vector runs over into the next row.
        with code.loop(cols, step=LANES) as offset:
            col = ((cols - 1) & -LANES) - offset
            across = [self._across(parts.load(col, LANES)) for parts in (even, odd)]
            with code.loop(rows, step=2) as row:
                for k in range(2):
                    out.store(
                        (row + k) * cols + col, self._step_size(across[k], down.load(row + k))
                    )

    def _across(self, parts: Value) -> Value:
        return parts if self.neighborhood == "bubble" else parts * self.rate

    def _step_size(self, across: Value, down: Value) -> Value:
        if self.neighborhood == "bubble":
            return (across + down <= self._variance * (1 + 2e-6)).choose(self.rate, 0.0)
        return across * down


class PointStepSizes(StepSizes):
    """The same on a lattice without rows. `squares` holds all x, all y and all z."""

    def __post_init__(self) -> None:
        self._variance = (self.sigma * self.sigma).max(1e-6)

    def write(self, winner: Value, out: Memory) -> None:
        """Fill `out` by node, up to a whole vector."""
        length, decay = self.squares.shape[0] // 3, -0.5 * math.log2(math.e) / self._variance
        axes = [self.squares.at(length * k) for k in range(3)]
        centre = [axis.load(winner) for axis in axes]
        with winner.code.loop(length, step=LANES) as first:
            x, y, z = (axis.load(first, LANES) - at for axis, at in zip(axes, centre, strict=True))
            if self.neighborhood == "bubble":
                out.store(first, self._step_size(x * x + y * y, z * z))
            else:
                squares = x * x + y * y + z * z
                out.store(first, exp2(squares * decay, math.log2(SMALLEST_STEP)) * self.rate)
