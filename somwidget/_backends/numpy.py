"""The algorithm in plain NumPy: the oracle for other backends, and their fallback."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Self

import numpy as np

from .._core.lattice import Lattice
from .._core.metrics import Metric
from .._sparse_rows import SparseRows
from .._types import Array, Floats, Ints
from .cpu.parallel.thread_pool import Threads
from .protocol import (
    Backend,
    EpochOutcome,
    Matches,
    NodeSums,
    OnlineSteps,
    Rows,
    T,
    TemporalContext,
    TrainingRows,
    move_to_means,
    strength,
)
from .sparse import NodeScores, sums_by_node

_BLOCK_VALUES = 2**21  # bounds every temporary table
NO_STATISTICS = np.array([[0], [0], [0], [np.inf], [-np.inf]])


class NumpyBackend:
    """The reference implementation of `Backend`, which documents the methods."""

    def __init__(self, n_jobs: int | None = None, cancel: threading.Event | None = None) -> None:
        self._n_jobs, self._threads = n_jobs, Threads(n_jobs, cancel)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._n_jobs,)  # an event cannot reach another process

    @property
    def name(self) -> str:
        return "numpy"

    def check_cancelled(self) -> None:
        self._threads.check()

    def for_partition(self) -> Self:
        return type(self)(1)

    def for_each(self, task: Callable[[T], object], items: Sequence[T], seconds: float) -> None:
        def run(start: int, stop: int) -> None:
            for item in items[start:stop]:
                task(item)

        self._threads.run(run, len(items), seconds * 1e9)

    def column_statistics(
        self,
        block: Array,
        origin: Floats,
        factor: Floats,
        windows: Floats,
        weights: Floats | None = None,
    ) -> Floats:
        found = np.empty((len(windows), 5, block.shape[1]))
        found[:] = NO_STATISTICS
        for rows in self._blocks(len(block), 8 * block.shape[1]):
            x = block[rows].astype(np.float64)
            w = 1.0 if weights is None else weights[rows, None]
            for (low, high), lines in zip(windows, found, strict=True):
                inside = (x >= low) & (x <= high) & (w > 0)
                with np.errstate(over="ignore", invalid="ignore"):
                    z = np.where(inside, (x - origin) * factor, 0.0)
                    lines[:3] += np.sum([w * inside, w * z, w * z * z], axis=1)
                lines[3] = np.minimum(lines[3], x.min(axis=0, where=inside, initial=np.inf))
                lines[4] = np.maximum(lines[4], x.max(axis=0, where=inside, initial=-np.inf))
        return found

    def project(self, block: Array, origin: Floats, direction: Floats, gap_terms: Floats) -> Floats:
        keys = np.empty(len(block))
        for rows in self._blocks(len(block), 8 * block.shape[1]):
            terms = np.ascontiguousarray((block[rows] - origin) * direction)
            keys[rows] = np.where(np.isnan(terms), gap_terms, terms).sum(axis=1)
        return keys

    def rescale(self, block: Array, steps: Floats, limit: float, out: Array) -> bool:
        low, high, center, factor = steps
        with np.errstate(over="ignore"):
            out[:] = (np.clip(block, low, high) - center) * factor
        return bool((np.abs(out) <= limit).all() and np.isfinite(block).all())

    def normalize(self, block: Array, metric: Metric) -> Array:
        return np.ascontiguousarray(metric.normalize(block), np.float32)

    def distances(self, rows: Rows, nodes: Array, metric: Metric, factor: float = 1.0) -> Floats:
        table, distances = np.empty((len(rows.values), len(nodes))), _to_nodes(rows, nodes, metric)

        def measure(block: slice) -> None:
            table[block] = distances(rows.values[block]) * factor

        self._for_row_blocks(measure, rows, nodes, metric)
        table[rows_without_value(rows)] = np.nan
        return table

    def best_matching_units(
        self, rows: Rows, nodes: Array, metric: Metric, context: TemporalContext | None = None
    ) -> Matches:
        matches = Matches.empty(len(rows.values))
        if context is not None:
            for k, row in enumerate(rows.values):
                self.check_cancelled()
                found = _match_row(row, nodes, metric, context)
                matches.best[k], matches.second[k], matches.distance[k] = found
            return matches

        distances = _to_nodes(rows, nodes, metric)

        def match(block: slice) -> None:
            table = distances(rows.values[block])
            matches.best[block], matches.second[block] = _two_least(table)
            matches.distance[block] = table.min(axis=1)

        self._for_row_blocks(match, rows, nodes, metric)
        if isinstance(rows.values, SparseRows):
            return unmatch(matches, np.flatnonzero(np.isnan(matches.distance)))
        return unmatch(matches, rows_without_value(rows))

    def align(self, rows: Array, nodes: Array, best: Ints, metric: Metric) -> Array:
        aligned = np.empty_like(rows)
        for block in self._blocks(len(rows), rows.shape[1] ** 2):
            aligned[block] = metric.align(rows[block], nodes[best[block]])
        return aligned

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
        if isinstance(rows.values, SparseRows):
            no_columns = Rows(np.empty((len(rows.values), 0), np.float32), False, rows.weights)
            found = self._sum_by_node(no_columns, matches, lattice)
            sums = sums_by_node(rows.values, matches.best, rows.weights, lattice.n_nodes)
            return NodeSums(
                sums, found.counts, found.hits, found.errors, found.n_topographic_errors
            )
        if not features:
            rows = Rows(rows.values[:, :0], False, rows.weights)
        elif metric.needs_fitting(gaps=rows.gaps):
            rows = rows._replace(values=self.align(rows.values, nodes, matches.best, metric))
        return self._sum_by_node(rows, matches, lattice)

    def _sum_by_node(self, rows: Rows, matches: Matches, lattice: Lattice) -> NodeSums:
        placed, n_nodes, n_features = matches.best >= 0, lattice.n_nodes, rows.values.shape[1]
        best, second, distance = matches.take(placed)
        weights = np.ones(len(best)) if rows.weights is None else rows.weights[placed]
        sums = np.zeros((n_nodes, n_features))
        hits = np.bincount(best, None if rows.weights is None else weights, n_nodes)
        counts = np.zeros_like(sums) if rows.gaps else hits[:, None].astype(np.float64)
        for f in range(n_features):
            column = rows.values[placed, f]
            sums[:, f] = np.bincount(best, weights * np.nan_to_num(column), n_nodes)
            if rows.gaps:
                counts[:, f] = np.bincount(best, weights * ~np.isnan(column), n_nodes)
        errors = np.bincount(best, weights * distance, n_nodes).astype(np.float64)
        apart = float(weights[~lattice.adjacent(best, second)].sum())
        return NodeSums(sums, counts, hits, errors, apart)

    def training_rows(
        self,
        rows: Rows,
        metric: Metric,
        lattice: Lattice,
        epochs: int,  # noqa: ARG002 - nothing is prepared here
        algorithm: str,  # noqa: ARG002
    ) -> TrainingRows:
        return PlainTrainingRows(self, rows, metric, lattice)

    def batch_update(
        self,
        nodes: Array,
        sums: NodeSums,
        lattice: Lattice,
        neighborhood: str,
        sigma: float,
        rate: float,
    ) -> Array:
        # m_j = Σ_i h(b_i, j)·x_i / Σ_i h(b_i, j),    w_j ← w_j + η(m_j − w_j)
        moved, every_node = np.empty_like(nodes), np.arange(len(nodes))
        for block in self._blocks(len(nodes), len(nodes)):
            h = strength(lattice.distance(every_node[block, None], every_node), sigma, neighborhood)
            moved[block] = move_to_means(nodes[block], h @ sums.sums, h @ sums.counts, rate)
        return moved

    def online_update(self, nodes: Array, steps: OnlineSteps, metric: Metric) -> tuple[Array, Ints]:
        # w_j ← w_j + η·h(b, j)·(x − w_j)
        rows, order, (sigmas, rates, lattice, neighborhood), context = steps
        best, every_node = np.empty(len(order), np.int32), np.arange(len(nodes))
        for k, index in enumerate(order):
            self.check_cancelled()
            target = rows.values[index][None]
            best[k] = _match_row(target[0], nodes, metric, context)[0]
            if best[k] < 0:
                continue
            if metric.needs_fitting(gaps=rows.gaps):
                target = self.align(target, nodes, best[k : k + 1], metric)
            h = strength(lattice.distance(best[k], every_node), sigmas[k], neighborhood)
            offsets = np.nan_to_num(target - nodes.astype(np.float64))
            nodes = metric.normalize(nodes + (rates[k] * h)[:, None] * offsets).astype(np.float32)
        return nodes, best

    def online_epochs(
        self, nodes: Array, epochs: Iterable[Iterable[OnlineSteps]], metric: Metric
    ) -> Iterator[EpochOutcome]:
        for epoch in epochs:
            for steps in epoch:
                nodes = self.online_update(nodes, steps, metric)[0]
            yield steps.outcome(nodes)

    def _for_row_blocks(
        self, task: Callable[[slice], None], rows: Rows, nodes: Array, metric: Metric
    ) -> None:
        """Call `task` on blocks of rows that are small enough for `Metric.distances`."""
        per_row = nodes.size * (nodes.shape[1] // 8 + 1 if metric.definition.slides else 1)
        is_sparse = isinstance(rows.values, SparseRows)
        blocks = self._blocks(len(rows.values), 8 * len(nodes) if is_sparse else per_row)
        if metric.function is None:
            self.for_each(task, list(blocks), 2e-3)
        else:  # A user's function may not be safe to call from several threads.
            for block in blocks:
                task(block)

    def _blocks(self, n_items: int, values_per_item: int) -> Iterator[slice]:
        size = max(1, _BLOCK_VALUES // values_per_item)
        for start in range(0, n_items, size):
            self.check_cancelled()
            yield slice(start, start + size)


class PlainTrainingRows:
    """`TrainingRows` that are searched afresh in each epoch."""

    def __init__(self, backend: Backend, rows: Rows, metric: Metric, lattice: Lattice) -> None:
        self._backend, self._rows, self._metric, self._lattice = backend, rows, metric, lattice
        self._matches = self._no_matches = Matches.empty(0)

    def node_sums(self, nodes: Array, *, features: bool = True) -> NodeSums:
        self._matches = self._no_matches  # frees the last epoch's before the next are allocated
        self._matches = self._search(nodes)
        return self._backend.node_sums(
            self._rows, self._matches, nodes, self._metric, self._lattice, features=features
        )

    def labels(self) -> Ints:
        return self._matches.best

    def unordered_matches(self) -> tuple[Matches, Floats | None]:
        return self._matches, self._rows.weights

    def _search(self, nodes: Array) -> Matches:
        return self._backend.best_matching_units(self._rows, nodes, self._metric)


def rows_without_value(rows: Rows) -> Ints:
    """Return the positions of the rows that are all gaps."""
    if not rows.gaps:
        return np.empty(0, np.intp)
    values = rows.values
    suspects = np.flatnonzero(np.isnan(values[:, 0]))
    parts = np.array_split(suspects, 1 + len(suspects) * values.shape[1] // 2**16)
    return suspects[np.concatenate([np.isnan(values[part]).all(axis=1) for part in parts])]


def unmatch(matches: Matches, positions: Ints) -> Matches:
    """Give the rows at `positions` no node, in place."""
    if len(positions):
        matches.best[positions] = matches.second[positions] = -1
        matches.distance[positions] = np.nan
    return matches


def _to_nodes(rows: Rows, nodes: Array, metric: Metric) -> Callable[[Any], Floats]:
    """Return the function from a block of these rows to its distances to the nodes."""
    if isinstance(rows.values, SparseRows):
        return NodeScores(nodes, metric).distances
    return lambda block: metric.distances(block, nodes)


def _two_least(scores: Floats) -> tuple[Ints, Ints]:
    best = scores.argmin(axis=-1)
    others = np.where(np.arange(scores.shape[-1]) == best[..., None], np.inf, scores)
    return best, others.argmin(axis=-1)


def _match_row(
    row: Array, nodes: Array, metric: Metric, context: TemporalContext | None
) -> tuple[Any, Any, float]:
    """Return one row's two best matching units and its distance, and update the `context`."""
    if context and context.advance(1)[0]:
        context.vector[:] = np.nan
    if np.isnan(row).all():
        return -1, -1, np.nan
    scores = distances = metric.distances(row[None], nodes)[0]
    has_context = context is not None and not np.isnan(context.vector[0])
    if context and has_context:
        from_context = metric.distances(context.vector[None], nodes)[0]
        scores = (1 - context.influence) * distances + context.influence * from_context
    best, second = _two_least(scores)
    if context:
        blend = context.weight * context.vector + (1 - context.weight) * nodes[best]
        context.vector[:] = blend if has_context else nodes[best]
    return best, second, distances[best]
