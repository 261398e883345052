"""One pass over all rows: kept ready in memory, or read again block by block."""

from collections.abc import Iterator
from functools import partial, reduce
from operator import add
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._backends import Backend
from .._backends.protocol import Matches, NodeSums, Rows, TemporalContext
from .._input import BLOCK_VALUES, Source, slices
from .._types import Array, Floats, Ints
from .codebook import Codebook, TemporalSettings, empty_context


class UnitPairs(NamedTuple):
    """How often each pair of best and second-best unit occurs; its key is best × nodes + second."""

    keys: Ints
    counts: Array

    @classmethod
    def of(cls, matches: Matches, n_nodes: int, weights: Floats | None = None) -> "UnitPairs":
        """Count the pairs in some matches."""
        best: Ints = matches.best if n_nodes < 2**15 else matches.best.astype(np.int64)
        if weights is None:
            keys, counts = np.unique(best * n_nodes + matches.second, return_counts=True)
        else:
            slots, keys = pd.factorize(best * n_nodes + matches.second, sort=True)
            counts = np.bincount(slots, weights)
        placed = (keys >= 0) & (counts > 0)
        return cls(keys[placed].astype(np.int64), counts[placed])

    def plus(self, other: "UnitPairs") -> "UnitPairs":
        """Return the pairs of both sets of rows."""
        keys, slots = np.unique(np.concatenate([self.keys, other.keys]), return_inverse=True)
        counts = np.concatenate([self.counts, other.counts])
        return UnitPairs(keys, np.bincount(slots, counts).astype(counts.dtype))


def _sum_matched(
    rows: Rows, matches: Matches, backend: Backend, codebook: Codebook, *, features: bool
) -> NodeSums:
    nodes, metric, lattice = codebook.nodes, codebook.space.metric, codebook.lattice
    return backend.node_sums(rows, matches, nodes, metric, lattice, features=features)


def _sum_block(
    raw: Array,
    backend: Backend,
    codebook: Codebook,
    context: TemporalContext | None,
    *,
    features: bool,
    weights: Floats | None = None,
) -> NodeSums:
    rows = codebook.prepare(raw, backend)._replace(weights=weights)
    matches = codebook.search(rows, backend, context)
    return _sum_matched(rows, matches, backend, codebook, features=features)


def _pair_block(
    raw: Array, backend: Backend, codebook: Codebook, weights: Floats | None = None
) -> UnitPairs:
    matches = codebook.search(codebook.prepare(raw, backend), backend)
    return UnitPairs.of(matches, len(codebook.nodes), weights)


class StreamedPasses:
    """Passes that hold one block at a time, here or on Dask's workers."""

    def __init__(self, source: Source, temporal: TemporalSettings | None, backend: Backend) -> None:
        self._source, self._temporal, self._backend = source, temporal, backend
        self.n_rows, self.weights = source.n_rows, source.weights

    def new_context(self, codebook: Codebook) -> TemporalContext | None:
        """Return an empty context for one pass of a temporal map."""
        return empty_context(self._temporal, codebook.space.width)

    def node_sums(self, codebook: Codebook, *, features: bool) -> NodeSums:
        """Match all rows and sum them by node; without `features`, only hits and errors."""
        context = self.new_context(codebook)
        task = partial(_sum_block, codebook=codebook, context=context, features=features)
        total: NodeSums = self._source.reduce(task, add, self._backend)
        return total

    def conclude(self, codebook: Codebook) -> tuple[Any, UnitPairs]:
        """Return each row's node on the codebook last summed, and the pairs of best units."""
        source, context, like = self._source, self.new_context(codebook), [np.empty(0, np.int32)]
        if source.is_distributed:  # its labels stay lazy
            pair = partial(_pair_block, codebook=codebook)
            labels = source.per_row(codebook.winners, like, self._backend)[0]
            return labels, source.reduce(pair, UnitPairs.plus, self._backend)
        labels, n_done = np.empty(self.n_rows, np.int32), 0

        def label(raw: Array, backend: Backend, weights: Floats | None = None) -> UnitPairs:
            nonlocal n_done
            matches = codebook.search(codebook.prepare(raw, backend), backend, context)
            labels[n_done : n_done + len(raw)] = matches.best
            n_done += len(raw)
            return UnitPairs.of(matches, len(codebook.nodes), weights)

        return labels, source.reduce(label, UnitPairs.plus, self._backend)

    def in_order(self, codebook: Codebook, order: Ints) -> Iterator[tuple[slice, Rows, Ints]]:
        """Yield parts of `order`, each with prepared rows and their order within those."""
        for part in slices(len(order), len(codebook.space.origin), BLOCK_VALUES):
            rows = codebook.prepare(self._source.take(order[part]), self._backend)
            yield part, rows, np.arange(len(rows.values))


class ResidentPasses(StreamedPasses):
    """Passes over the rows of a source in memory, which are prepared once."""

    def __init__(
        self,
        source: Source,
        temporal: TemporalSettings | None,
        backend: Backend,
        codebook: Codebook,
        n_epochs: int,
        algorithm: str,
    ) -> None:
        super().__init__(source, temporal, backend)
        self._rows, self._matches = codebook.space.prepare_all(source, backend), Matches.empty(0)
        self._held = None
        if temporal is None:
            self._held = backend.training_rows(
                self._rows,
                codebook.space.metric,
                codebook.lattice,
                n_epochs,
                algorithm,
            )
            if algorithm == "batch":
                del self._rows  # the backend may have made a copy of its own

    def node_sums(self, codebook: Codebook, *, features: bool) -> NodeSums:
        """Match all rows and sum them by node; without `features`, only hits and errors."""
        if self._held is not None:
            return self._held.node_sums(codebook.nodes, features=features)
        self._matches = Matches.empty(0)  # frees the last epoch's before the next are allocated
        self._matches = codebook.search(self._rows, self._backend, self.new_context(codebook))
        return _sum_matched(self._rows, self._matches, self._backend, codebook, features=features)

    def conclude(self, codebook: Codebook) -> tuple[Any, UnitPairs]:
        """Return each row's node on the codebook last summed, and the pairs of best units."""
        held = self._held
        matches, weights = held.unordered_matches() if held else (self._matches, self.weights)
        parts = (
            UnitPairs.of(
                matches.take(part), len(codebook.nodes), None if weights is None else weights[part]
            )
            for part in slices(self.n_rows, 8, BLOCK_VALUES)
        )
        return held.labels() if held else matches.best, reduce(UnitPairs.plus, parts)

    def in_order(self, codebook: Codebook, order: Ints) -> Iterator[tuple[slice, Rows, Ints]]:  # noqa: ARG002
        """Yield parts of `order`, each with prepared rows and their order within those."""
        for part in slices(len(order), 8, BLOCK_VALUES):
            yield part, self._rows, order[part]
