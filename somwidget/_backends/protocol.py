"""The steps of the SOM algorithm that a backend carries out.

Rows and nodes are C-contiguous float32 arrays. A block is any real array. Under a metric that
`takes_sparse`, the search and the batch update also take rows that are `SparseRows`.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, TypeVar

import numpy as np

from .._core.lattice import Lattice
from .._core.metrics import Metric
from .._types import Array, Bools, Floats, Ints

T = TypeVar("T")


class Rows(NamedTuple):
    """Rows in working space, whether any of them has a gap (NaN), and their weights in sums."""

    values: Array
    gaps: bool
    weights: Floats | None = None


class Matches(NamedTuple):
    """Each row's best and second-best matching unit, and its distance to the best.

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


@dataclass(eq=False)
class NodeSums:
    """Sums over the rows that each node wins. Those of separate rows add up with ``+``.

    `sums` has shape (nodes, features). `counts` says how many values each sum holds, and has one
    column unless the rows have gaps. `errors` sums the distances of a node's `hits`.
    `n_topographic_errors` counts the rows whose two best matching units are not neighbours.
    A weighted row counts by its weight in all of them. The `sums` of sparse rows may be a SciPy
    sparse array.
    """

    sums: Floats
    counts: Floats
    hits: Array
    errors: Floats
    n_topographic_errors: float

    def __add__(self, other: "NodeSums") -> "NodeSums":
        return NodeSums(
            self.sums + other.sums,
            self.counts + other.counts,
            self.hits + other.hits,
            self.errors + other.errors,
            self.n_topographic_errors + other.n_topographic_errors,
        )


@dataclass
class TemporalContext:
    """The running context of a temporal map during one pass over its rows.

    `weight` is α and `influence` is β. `vector` is NaN while the context is empty. `starts` marks
    which of the rows still to come begin a sequence.
    """

    weight: float
    influence: float
    starts: Bools
    vector: Array

    def advance(self, n_rows: int) -> Bools:
        """Move past the next rows, and return which of them begin a sequence."""
        starts, self.starts = self.starts[:n_rows], self.starts[n_rows:]
        return starts


class StepSchedule(NamedTuple):
    """The σ and η of each online step, and the neighbourhood that they act on."""

    sigmas: Floats
    rates: Floats
    lattice: Lattice
    neighborhood: str


class OnlineSteps(NamedTuple):
    """Consecutive steps of online training, one for each of ``rows[order]``."""

    rows: Rows
    order: Ints
    schedule: StepSchedule
    context: TemporalContext | None = None

    def outcome(self, nodes: Array) -> "EpochOutcome":
        """Return the outcome of an epoch that ends with these steps."""
        return nodes, self.schedule.sigmas[-1], self.schedule.rates[-1]


EpochOutcome = tuple[Array, float, float]  # the nodes after an epoch, and its last σ and η


class TrainingRows(Protocol):
    """Rows that a backend holds, to match them against the nodes of one epoch after another."""

    def node_sums(self, nodes: Array, *, features: bool = True) -> NodeSums:
        """Find the rows' best matching units, and return `Backend.node_sums`."""

    def labels(self) -> Ints:
        """Return each row's best matching unit among the last nodes."""

    def unordered_matches(self) -> tuple[Matches, Floats | None]:
        """Return the matches with the last nodes and the rows' weights, in no particular order."""


class Backend(Protocol):
    """The algorithm's steps on one kind of hardware, for one fit or one query.

    Any method raises `CancelledError` once the work is called off.
    """

    @property
    def name(self) -> str:
        """The name under which `get_backend` gives this backend."""

    def check_cancelled(self) -> None:
        """Raise `CancelledError` if the work was called off."""

    def for_partition(self) -> "Backend":
        """Return the backend for one task of a scheduler, such as Dask, that runs many at once."""

    def for_each(self, task: Callable[[T], object], items: Sequence[T], seconds: float) -> None:
        """Call `task` on independent items, in any order. Each takes roughly `seconds`."""

    def column_statistics(
        self,
        block: Array,
        origin: Floats,
        factor: Floats,
        windows: Floats,
        weights: Floats | None = None,
    ) -> Floats:
        """Describe each column's values in each of some closed windows, shape (k, 2, columns).

        Return n, Σz, Σz², the least and the greatest x, shape (k, 5, columns), for
        z = (x − origin)·factor. Rows count by their `weights`, and at 0 not at all.
        """

    def project(self, block: Array, origin: Floats, direction: Floats, gap_terms: Floats) -> Floats:
        """Return each row's Σ(x − origin)·direction, in which a gap adds its `gap_terms`.

        A row's result does not depend on the other rows, even in rounding.
        """

    def rescale(self, block: Array, steps: Floats, limit: float, out: Array) -> bool:
        """Set `out` to (clip(x, low, high) − center)·factor, for those four lines of `steps`.

        Return whether all values are finite, and all results within `limit`.
        """

    def normalize(self, block: Array, metric: Metric) -> Array:
        """Return `Metric.normalize` of an angular metric, as float32."""

    def distances(self, rows: Rows, nodes: Array, metric: Metric, factor: float = 1.0) -> Floats:
        """Return the distance from each row to each node, times `factor`, as float64."""

    def best_matching_units(
        self, rows: Rows, nodes: Array, metric: Metric, context: TemporalContext | None = None
    ) -> Matches:
        """Return each row's two nearest nodes; ties go to the lowest index.

        A `context` takes part in each match, and is updated in place from row to row.
        """

    def align(self, rows: Array, nodes: Array, best: Ints, metric: Metric) -> Array:
        """Return each row warped, shifted, flipped or resized onto its best matching unit."""

    def node_sums(
        self,
        rows: Rows,
        matches: Matches,
        nodes: Array,
        metric: Metric,
        lattice: Lattice,
        *,
        features: bool = True,
    ) -> NodeSums:
        """Sum the rows by best matching unit, aligned to it if the metric asks for that.

        Without `features` only hits and errors are summed, as if the rows had no columns.
        """

    def training_rows(
        self, rows: Rows, metric: Metric, lattice: Lattice, epochs: int, algorithm: str
    ) -> TrainingRows:
        """Hold rows for a whole fit."""

    def batch_update(
        self,
        nodes: Array,
        sums: NodeSums,
        lattice: Lattice,
        neighborhood: str,
        sigma: float,
        rate: float,
    ) -> Array:
        """Smooth the sums over the lattice, and move the nodes by `rate` towards those means."""

    def online_update(self, nodes: Array, steps: OnlineSteps, metric: Metric) -> tuple[Array, Ints]:
        """Move the nodes after each row. Return them, and each step's best matching unit."""

    def online_epochs(
        self, nodes: Array, epochs: Iterable[Iterable[OnlineSteps]], metric: Metric
    ) -> Iterator[EpochOutcome]:
        """Apply `online_update` to all steps, and yield after each epoch.

        The steps of an epoch must not depend on what is yielded before it.
        """


def strength(distance: Floats, sigma: float, neighborhood: str) -> Floats:
    """Return the neighbourhood's strength h at each lattice distance."""
    if neighborhood == "bubble" or sigma == 0:
        return (distance <= sigma * (1 + 1e-6)).astype(np.float64)  # √3/2 rounds
    return np.exp(-0.5 * (distance / sigma) ** 2)


def move_to_means(nodes: Array, sums: Floats, counts: Floats, rate: float) -> Floats:
    """Move nodes by `rate` towards their smoothed means; one that no row reaches stays put."""
    reached = counts > 1e-290  # denormal sums have lost their digits
    means = np.where(reached, sums / np.where(reached, counts, 1), nodes)
    return (1 - rate) * nodes.astype(np.float64) + rate * means
