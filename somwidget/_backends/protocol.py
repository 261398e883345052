"""What a backend offers. Rows and nodes are C-contiguous float32; a block is any real array."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from .._core.lattice import Lattice
from .._core.metrics import Metric
from .._types import Array, Bools, Floats, Ints
from .cpu.threads import Workers


class Matches(NamedTuple):
    """Each row's best and second-best node, and its distance to the best.

    A row with no value has nodes −1 and distance NaN.
    """

    best: Ints
    second: Ints
    distance: Floats

    @classmethod
    def empty(cls, n_rows: int) -> "Matches":
        """Allocate room for `n_rows` results."""
        return cls(
            np.empty(n_rows, np.int32), np.empty(n_rows, np.int32), np.empty(n_rows, np.float32)
        )

    def take(self, rows: slice | Bools) -> "Matches":
        """Return the matches of some rows."""
        return Matches(self.best[rows], self.second[rows], self.distance[rows])


class Rows(NamedTuple):
    """Rows ready for the kernels, and whether any has a gap.

    `Backend.sort_rows` sets `runs` to where runs of like rows start, and leaves it empty if
    there are none.
    """

    values: Array
    gaps: bool
    runs: Ints | None = None


class Tally(NamedTuple):
    """Sums over the rows that each node wins. Tallies of separate rows add up.

    `totals` has a line per node: d sums of features, then how many values each sum holds (one
    count, or d counts if there are gaps), then padding.
    """

    totals: Floats
    hits: Ints
    errors: Floats
    twists: int
    gaps: bool

    def split(self, n_features: int) -> tuple[Floats, Floats]:
        """Return the sums in `totals`, and their counts, which broadcast against them."""
        end = 2 * n_features if self.gaps else n_features + 1
        return self.totals[:, :n_features], self.totals[:, n_features:end]

    def plus(self, other: "Tally", n_features: int) -> "Tally":
        """Return the tally of both sets of rows."""
        gaps = self.gaps or other.gaps
        a, b = (part._with_gaps(n_features) if gaps else part.totals for part in (self, other))
        return Tally(
            a + b,
            self.hits + other.hits,
            self.errors + other.errors,
            self.twists + other.twists,
            gaps,
        )

    def _with_gaps(self, n_features: int) -> Floats:
        if self.gaps:
            return self.totals
        totals = np.zeros((len(self.totals), totals_width(n_features, gaps=True)))
        totals[:, :n_features] = self.totals[:, :n_features]
        totals[:, n_features : 2 * n_features] = self.hits[:, None]
        return totals


@dataclass
class Context:
    """The running memory of a temporal map; `vector` is NaN while it is empty."""

    weight: float
    influence: float
    vector: Array


class Lesson(NamedTuple):
    """The σ and η of each online step, and the lattice that they act on."""

    sigmas: Floats
    rates: Floats
    lattice: Lattice
    neighborhood: str


Walk = Callable[[], tuple[Matches, Array]]  # waits for the matches and the nodes


class Backend(Protocol):
    """The functions of a backend module."""

    NAME: str

    def moments(self, block: Array, middle: Floats, shrink: Floats, limit: Floats) -> Floats:
        """Return n, Σz and Σz² by column, for z = (x − middle)·shrink with |z| ≤ limit."""

    def rescale(
        self, block: Array, center: Floats, factor: Floats, limit: float, out: Array
    ) -> bool:
        """Set `out` to (x − center)·factor; return whether all results are numbers within limit."""

    def normalize(self, block: Array, metric: Metric) -> Array:
        """Return `Metric.normalize` of an angular metric, as float32."""

    def distances(
        self, rows: Rows, nodes: Array, metric: Metric, workers: Workers, factor: float
    ) -> Array:
        """Return the distance from each row to each node, times `factor`, as float64."""

    def sort_rows(
        self, rows: Rows, metric: Metric, workers: Workers, n_nodes: int, n_calls: int
    ) -> tuple[Rows, Ints | None]:
        """Return the rows in an order that is quicker to search, and that order if it is new."""

    def searcher(
        self, rows: Rows, metric: Metric, workers: Workers, n_nodes: int, n_calls: int
    ) -> Callable[[Array], Matches]:
        """Return a function from nodes to the rows' matches; ties go to the lowest index.

        `n_nodes` and the expected `n_calls` say how much preparation would pay.
        """

    def begin_walk(
        self,
        rows: Rows,
        order: Ints,
        nodes: Array,
        metric: Metric,
        workers: Workers,
        *,
        lesson: Lesson | None = None,
        context: Context | None = None,
        starts: Bools | None = None,
        ahead: bool = False,
    ) -> Walk:
        """Match rows one by one in `order`, which is then also that of the matches.

        With a `lesson` the nodes move after each row. A `context` takes part in each match and
        is updated in place; it is emptied before each step that `starts` marks. `second` and
        `distance` are filled in only without a lesson. With `ahead`, another thread may start at
        once; otherwise the `Walk` does the work when it is called.
        """

    def align(
        self, rows: Array, nodes: Array, best: Ints, metric: Metric, workers: Workers
    ) -> Array:
        """Return each row warped, shifted, flipped or resized onto its best node."""

    def tally(self, rows: Rows, matches: Matches, lattice: Lattice, workers: Workers) -> Tally:
        """Sum by winning node."""

    def batch_step(
        self,
        nodes: Array,
        tally: Tally,
        lattice: Lattice,
        neighborhood: str,
        sigma: float,
        rate: float,
        workers: Workers,
    ) -> Array:
        """Return the nodes moved by `rate` towards the neighbourhood-weighted mean of the rows."""


def totals_width(n_features: int, *, gaps: bool) -> int:
    """Return the length of a line of `Tally.totals`, a whole number of 8-value vectors."""
    return -(-(2 * n_features if gaps else n_features + 1) // 8) * 8


def strength(distance: Floats, sigma: float, neighborhood: str) -> Floats:
    """Return the neighbourhood's strength h at each lattice distance."""
    if neighborhood == "bubble" or sigma == 0:
        return (distance <= sigma * (1 + 1e-6)).astype(np.float64)  # √3/2 rounds
    return np.exp(-0.5 * (distance / sigma) ** 2)
