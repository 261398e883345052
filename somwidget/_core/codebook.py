"""A map's prototypes at one moment, and matching rows against them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .._backends import Backend
from .._backends.protocol import Matches, Rows, TemporalContext
from .._encoding.space import Space
from .._types import Array, Bools, Floats, Ints
from .lattice import Lattice
from .metrics import Metric

MAX_WEIGHTS = 100_000_000


def check_size(lattice: Lattice, n_features: int, metric: Metric) -> None:
    """Refuse a map past the limits, before anything is allocated for it."""
    if lattice.n_nodes * n_features > MAX_WEIGHTS:
        raise ValueError(
            f"A {lattice.size_text} map of {n_features:,} features is past the limit of "
            f"{MAX_WEIGHTS:,} weights. Use a smaller shape or fewer features."
        )
    if n_features > (limit := metric.definition.max_features or n_features):
        raise ValueError(
            f"metric={metric.name!r} takes rows of up to {limit:,} values, got {n_features:,}. "
            "Downsample them, or use fewer columns."
        )


class TemporalSettings(NamedTuple):
    """A temporal map's α and β, and the rows that begin a sequence."""

    weight: float
    influence: float
    starts: Bools


def empty_context(temporal: TemporalSettings | None, n_features: int) -> TemporalContext | None:
    """Return the context for a new pass over the rows, or None for a map that is not temporal."""
    if temporal is None:
        return None
    return TemporalContext(*temporal, np.full(n_features, np.nan, np.float32))


@dataclass(frozen=True, eq=False)
class Codebook:
    """Float32 nodes in working space, shape (nodes, features), and all it takes to read them."""

    lattice: Lattice
    space: Space
    nodes: Array
    backend: str = "auto"

    def __post_init__(self) -> None:
        self.nodes.setflags(write=False)

    @property
    def weights(self) -> Floats:
        """The nodes in training space, shape (rows, cols, features); read-only."""
        weights = self.space.to_training(self.nodes).reshape(*self.lattice.shape, -1)
        weights.flags.writeable = False
        return weights

    @cached_property
    def without_bounds(self) -> "Codebook":
        """The same codebook, for rows whose wild values are not clipped."""
        encoding = self.space.encoding.without_bounds()
        return replace(self, space=replace(self.space, encoding=encoding))

    def prepare(self, raw: Array, backend: Backend) -> Rows:
        """Check raw rows and return them in working space."""
        rows = self.space.prepare(raw, backend)
        if rows.gaps and self.space.fits_gaps:
            gappy = np.isnan(rows.values).any(axis=1)
            rows.values[gappy] = self._fit_to_best_units(rows.values[gappy], backend)
        return rows

    def _fit_to_best_units(self, values: Array, backend: Backend) -> Array:
        """Return rows with gaps at the size and level of the node that has their shape."""
        encoding = self.space.encoding
        shape = Metric("cosine" if encoding.name == "l2" else "correlation")
        multipliers = self.space.narrow(encoding.multipliers).astype(np.float32)
        nodes, shapes = self.nodes / multipliers, backend.normalize(values / multipliers, shape)
        best = backend.best_matching_units(Rows(shapes, gaps=True), nodes, shape).best
        fitted: Array = backend.align(shapes, nodes, np.maximum(best, 0), shape) * multipliers
        return fitted

    def search(
        self, rows: Rows, backend: Backend, context: TemporalContext | None = None
    ) -> Matches:
        """Match prepared rows; distances are in working space."""
        return backend.best_matching_units(rows, self.nodes, self.space.metric, context)

    def match(
        self, raw: Array, backend: Backend, context: TemporalContext | None = None
    ) -> Matches:
        """Match raw rows; distances are in training space."""
        best, second, distance = self.search(self.prepare(raw, backend), backend, context)
        return Matches(best, second, distance / np.float64(self.space.unit))

    def winners(
        self, raw: Array, backend: Backend, context: TemporalContext | None = None
    ) -> list[Ints]:
        """Return only the best nodes of raw rows, as a list of that one array."""
        return [self.search(self.prepare(raw, backend), backend, context).best]

    def distances(self, raw: Array, backend: Backend) -> list[Floats]:
        """Return the distances from raw rows to all nodes, as a list of that one array."""
        rows, space = self.prepare(raw, backend), self.space
        return [backend.distances(rows, self.nodes, space.metric, 1 / space.unit)]
