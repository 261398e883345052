"""A map's prototypes at one moment, and matching rows against them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._backends import Backend, get_backend
from .._backends.cpu.threads import Workers
from .._backends.protocol import Context, Matches, Rows
from .._encoding.space import Space
from .._input import slices
from .._types import Array, Bools, Floats, Ints
from .lattice import Lattice
from .metrics import Metric

MAX_WEIGHTS = 100_000_000
MAX_DTW_LENGTH = 10_000


def check_size(lattice: Lattice, n_features: int, metric: Metric) -> None:
    """Refuse a map past the limits, before anything is allocated for it."""
    if lattice.n_nodes * n_features > MAX_WEIGHTS:
        raise ValueError(
            f"A {lattice.rows}×{lattice.cols} map of {n_features:,} features is past the limit of "
            f"{MAX_WEIGHTS:,} weights. Use a smaller shape or fewer features."
        )
    if metric.name == "dtw" and n_features > MAX_DTW_LENGTH:
        raise ValueError(
            f"metric='dtw' takes rows of up to {MAX_DTW_LENGTH:,} values, got {n_features:,}. "
            "Downsample them."
        )


class Memory(NamedTuple):
    """A temporal map's two parameters, and the rows that begin a sequence."""

    weight: float
    influence: float
    starts: Bools


class Follower:
    """One pass of a `Memory` over consecutive blocks of rows."""

    def __init__(self, memory: Memory, vector: Array) -> None:
        self.context = Context(memory.weight, memory.influence, vector)
        self._starts = memory.starts

    @classmethod
    def of(cls, memory: Memory | None, n_features: int) -> "Follower | None":
        """Return a pass with an empty context, or None for a map without memory."""
        return None if memory is None else cls(memory, np.full(n_features, np.nan, np.float32))

    def advance(self, n_rows: int) -> Bools:
        """Return which of the next rows begin a sequence."""
        starts, self._starts = self._starts[:n_rows], self._starts[n_rows:]
        return starts


def _rows_without_value(values: Array) -> Ints:
    suspects = np.flatnonzero(np.isnan(values[:, 0]))
    parts = slices(max(len(suspects), 1), values.shape[1])
    return suspects[
        np.concatenate([np.isnan(values[suspects[some]]).all(axis=1) for some in parts])
    ]


def make_search(
    rows: Rows, metric: Metric, backend: Backend, workers: Workers, n_nodes: int, n_calls: int
) -> Callable[[Array, Follower | None], Matches]:
    """Return the one search that training, prediction and every measure use."""
    if rows.gaps:
        without_value = _rows_without_value(rows.values)
    prepared: list[Callable[[Array], Matches]] = []

    def search(nodes: Array, follower: Follower | None) -> Matches:
        if follower is not None:
            order = np.arange(len(rows.values))
            starts = follower.advance(len(order))
            return backend.begin_walk(
                rows, order, nodes, metric, workers, context=follower.context, starts=starts
            )()[0]
        if not prepared:
            prepared.append(backend.searcher(rows, metric, workers, n_nodes, n_calls))
        matches = prepared[0](nodes)
        if rows.gaps:
            matches.best[without_value] = matches.second[without_value] = -1
            matches.distance[without_value] = np.nan
        return matches

    return search


@dataclass(frozen=True, eq=False)
class Codebook:
    """Float32 nodes in working space, shape (nodes, features), and all it takes to read them."""

    lattice: Lattice
    space: Space
    nodes: Array
    backend: str = "auto"

    def __post_init__(self) -> None:
        self.nodes.flags.writeable = False

    @property
    def weights(self) -> Floats:
        """The nodes in training space, shape (rows, cols, features); read-only."""
        weights = self.space.to_training(self.nodes).reshape(*self.lattice.shape, -1)
        weights.flags.writeable = False
        return weights

    def prepare(self, raw: Array, workers: Workers) -> Rows:
        """Check raw rows and return them in working space."""
        return self.space.prepare(raw, self.backend, workers)

    def search(self, rows: Rows, workers: Workers, follower: Follower | None = None) -> Matches:
        """Match prepared rows; distances are in working space."""
        backend, metric = get_backend(self.backend), self.space.metric
        return make_search(rows, metric, backend, workers, len(self.nodes), 1)(self.nodes, follower)

    def match(self, raw: Array, workers: Workers, follower: Follower | None = None) -> Matches:
        """Match raw rows; distances are in training space."""
        best, second, distance = self.search(self.prepare(raw, workers), workers, follower)
        return Matches(best, second, distance / np.float64(self.space.unit))

    def winners(self, raw: Array, workers: Workers, follower: Follower | None = None) -> list[Ints]:
        """Return only the best nodes of raw rows, as a list of that one array."""
        return [self.search(self.prepare(raw, workers), workers, follower).best]

    def distances(self, raw: Array, workers: Workers) -> list[Floats]:
        """Return the distances from raw rows to all nodes, as a list of that one array."""
        rows = self.prepare(raw, workers)
        backend, space = get_backend(self.backend), self.space
        table = backend.distances(rows, self.nodes, space.metric, workers, 1 / space.unit)
        if rows.gaps:
            table[_rows_without_value(rows.values)] = np.nan
        return [table]
