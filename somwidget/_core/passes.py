"""One pass over all rows: kept ready in memory, or read again block by block."""

from collections.abc import Iterator
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np

from .._backends import get_backend
from .._backends.cpu.threads import Workers
from .._backends.protocol import Matches, Rows, Tally
from .._input import BLOCK_VALUES, ArraySource, Source, slices, spread_positions
from .._types import Array, Floats, Ints
from .codebook import Codebook, Follower, Memory, make_search

_DISTANCE_SAMPLE = 100_000


class Pairings(NamedTuple):
    """How often each ``best × nodes + second`` occurs, and a sample of the distances."""

    keys: Ints
    counts: Ints
    distances: Floats

    @classmethod
    def of(cls, matches: Matches, n_nodes: int, n_rows: int) -> "Pairings":
        """Count some of the matches of `n_rows` rows."""
        best: Ints = matches.best if n_nodes < 2**15 else matches.best.astype(np.int64)
        keys, counts = np.unique(best * n_nodes + matches.second, return_counts=True)
        share = -(-len(matches.best) * _DISTANCE_SAMPLE // n_rows)
        distances = matches.distance[spread_positions(len(matches.best), share)]
        placed = keys >= 0
        return cls(keys[placed].astype(np.int64), counts[placed], distances[~np.isnan(distances)])

    def plus(self, other: "Pairings") -> "Pairings":
        """Return the pairings of both sets of rows."""
        keys, slots = np.unique(np.concatenate([self.keys, other.keys]), return_inverse=True)
        counts = np.bincount(slots, np.concatenate([self.counts, other.counts])).astype(np.int64)
        return Pairings(keys, counts, np.concatenate([self.distances, other.distances]))


def _tally(
    rows: Rows, matches: Matches, codebook: Codebook, workers: Workers, *, sums: bool
) -> Tally:
    backend, metric = get_backend(codebook.backend), codebook.space.metric
    if not sums:
        rows = Rows(rows.values[:, :0], gaps=False)
    elif metric.needs_fitting(gaps=rows.gaps):
        aligned = backend.align(rows.values, codebook.nodes, matches.best, metric, workers)
        rows = Rows(aligned, rows.gaps)
    return backend.tally(rows, matches, codebook.lattice, workers)


def _tally_block(
    raw: Array, workers: Workers, codebook: Codebook, follower: Follower | None, *, sums: bool
) -> Tally:
    rows = codebook.prepare(raw, workers)
    return _tally(rows, codebook.search(rows, workers, follower), codebook, workers, sums=sums)


def _pair_block(raw: Array, workers: Workers, codebook: Codebook, n_rows: int) -> Pairings:
    matches = codebook.search(codebook.prepare(raw, workers), workers)
    return Pairings.of(matches, len(codebook.nodes), n_rows)


class StreamedPasses:
    """Passes that hold one block at a time, here or on Dask's workers."""

    def __init__(self, source: Source, memory: Memory | None, workers: Workers) -> None:
        self._source, self._memory, self._workers = source, memory, workers
        self.n_rows = source.n_rows

    def follower(self, codebook: Codebook) -> Follower | None:
        """Return an empty context for one pass of a temporal map."""
        return Follower.of(self._memory, codebook.space.width)

    def tally(self, codebook: Codebook, *, sums: bool) -> Tally:
        """Match all rows and count them by winner; without `sums`, as rows of no features."""
        task = partial(_tally_block, codebook=codebook, follower=self.follower(codebook), sums=sums)
        add = partial(Tally.plus, n_features=codebook.space.width * sums)
        total: Tally = self._source.reduce(task, add, self._workers)
        return total

    def conclude(self, codebook: Codebook) -> tuple[Any, Pairings]:
        """Return each row's node on the codebook last tallied, and the pairings."""
        source, follower, like = self._source, self.follower(codebook), [np.empty(0, np.int32)]
        if not isinstance(source, ArraySource):  # Dask's labels stay lazy
            pair = partial(_pair_block, codebook=codebook, n_rows=self.n_rows)
            labels = source.per_row(codebook.winners, like, self._workers)[0]
            return labels, source.reduce(pair, Pairings.plus, self._workers)
        so_far = [Pairings.of(Matches.empty(0), len(codebook.nodes), self.n_rows)]

        def label(raw: Array, workers: Workers) -> list[Ints]:
            matches = codebook.search(codebook.prepare(raw, workers), workers, follower)
            so_far[0] = so_far[0].plus(Pairings.of(matches, len(codebook.nodes), self.n_rows))
            return [matches.best]

        return source.per_row(label, like, self._workers)[0], so_far[0]

    def in_order(self, codebook: Codebook, order: Ints) -> Iterator[tuple[slice, Rows, Ints]]:
        """Yield stretches of `order`, each with prepared rows and their order within those."""
        for part in slices(len(order), self._source.n_features, BLOCK_VALUES):
            rows = codebook.prepare(self._source.take(order[part]), self._workers)
            yield part, rows, np.arange(len(rows.values))


class ResidentPasses(StreamedPasses):
    """Passes over rows that are prepared once, and sorted if `any_order` will do."""

    def __init__(
        self,
        source: ArraySource,
        memory: Memory | None,
        workers: Workers,
        codebook: Codebook,
        n_passes: int,
        *,
        any_order: bool,
    ) -> None:
        super().__init__(source, memory, workers)
        space, backend = codebook.space, get_backend(codebook.backend)
        self._rows = codebook.prepare(np.asarray(source.values), workers)
        self._order: Ints | None = None
        if any_order:
            self._rows, self._order = backend.sort_rows(
                self._rows, space.metric, workers, len(codebook.nodes), n_passes
            )
        self._search = make_search(
            self._rows, space.metric, backend, workers, len(codebook.nodes), n_passes
        )
        self._matches = self._no_matches = Matches.empty(0)

    def tally(self, codebook: Codebook, *, sums: bool) -> Tally:
        """Match all rows and count them by winner; without `sums`, as rows of no features."""
        self._matches = self._no_matches  # frees the last epoch's before the next are allocated
        self._matches = self._search(codebook.nodes, self.follower(codebook))
        return _tally(self._rows, self._matches, codebook, self._workers, sums=sums)

    def conclude(self, codebook: Codebook) -> tuple[Any, Pairings]:
        """Return each row's node on the codebook last tallied, and the pairings."""
        parts = (
            Pairings.of(self._matches.take(part), len(codebook.nodes), self.n_rows)
            for part in slices(self.n_rows, 8, BLOCK_VALUES)
        )
        labels = self._matches.best
        if self._order is not None:
            labels = np.empty_like(labels)
            labels[self._order] = self._matches.best
        return labels, reduce(Pairings.plus, parts)

    def in_order(self, codebook: Codebook, order: Ints) -> Iterator[tuple[slice, Rows, Ints]]:  # noqa: ARG002
        """Yield stretches of `order`, each with prepared rows and their order within those."""
        for part in slices(len(order), 8, BLOCK_VALUES):
            yield part, self._rows, order[part]
