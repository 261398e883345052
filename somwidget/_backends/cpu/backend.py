"""The backend on compiled kernels: allocate, pick a kernel, and spread it over threads."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from ..._core.lattice import Lattice
from ..._core.metrics import Metric
from ..._types import Array, Floats, Ints
from ..numpy import NumpyBackend, PlainTrainingRows, rows_without_value, unmatch
from ..protocol import (
    EpochOutcome,
    Matches,
    NodeSums,
    OnlineSteps,
    Rows,
    TemporalContext,
    TrainingRows,
)
from . import alignment, batch, layout, scaling
from .crew import Job, count_threads
from .forms import as_floats, choose_form, normalize, pair_ns, parameter, takes_unit_form
from .search import room_for, table
from .searcher import Searcher, sort_rows
from .tally import TALLY_ROOM, sum_by_winner
from .threads import Workers
from .vectors import LANES
from .walker import begin_walk, run_epochs_ahead


class CpuBackend(NumpyBackend):
    """`Backend` on SIMD kernels that numba compiles."""

    @property
    def name(self) -> str:
        return "numba"

    def moments(self, block: Array, middle: Floats, shrink: Floats, limit: Floats) -> Floats:
        (dtype, block), sums = as_floats(block), np.zeros((3, len(middle)))
        scaling.moments(dtype)(block, middle, shrink, limit, sums)
        return sums

    def rescale(
        self, block: Array, center: Floats, factor: Floats, limit: float, out: Array
    ) -> bool:
        dtype, block = as_floats(block)
        return not scaling.rescale(dtype)(block, center, factor, limit, out)

    def normalize(self, block: Array, metric: Metric) -> Array:
        return normalize(block, metric)

    def distances(self, rows: Rows, nodes: Array, metric: Metric, factor: float = 1.0) -> Floats:
        form, nodes = choose_form(nodes, metric, unit_rows=takes_unit_form(rows, metric))
        (n_nodes, n_features), workers = nodes.shape, self._workers
        out, tiles = np.empty((len(rows.values), n_nodes)), layout.shared_tiles(nodes)
        row_ns, room = n_nodes * (2 * pair_ns(form, n_features) + 1), room_for(n_features, n_nodes)
        job = Job(table(form, rows.gaps), workers.count, len(out), row_ns, room)
        job.run(workers, rows.values, tiles, parameter(metric, n_features), factor, out)
        out[rows_without_value(rows)] = np.nan
        return out

    def best_matching_units(
        self, rows: Rows, nodes: Array, metric: Metric, context: TemporalContext | None = None
    ) -> Matches:
        if context is not None:
            order = np.arange(len(rows.values))
            return begin_walk(rows, order, nodes, metric, self._workers, context=context)()[0]
        search = _searcher(rows, metric, self._workers, len(nodes), 1)
        return unmatch(search(nodes), rows_without_value(rows))

    def align(self, rows: Array, nodes: Array, best: Ints, metric: Metric) -> Array:
        n_features, kernel, out = rows.shape[1], alignment.align(metric.name), np.empty_like(rows)
        row_ns = 2.0 * n_features * (n_features if metric.aligns else 1)
        room = alignment.align_room(metric.name, n_features)
        job = Job(kernel, self._workers.count, len(rows), row_ns, room)
        job.run(self._workers, rows, nodes, best, parameter(metric, n_features), out)
        return out

    def _sum_by_node(self, rows: Rows, matches: Matches, lattice: Lattice) -> NodeSums:
        neighbors, workers = lattice.neighbors(diagonal=True), self._workers
        n_nodes, n_features = len(neighbors), rows.values.shape[1]
        job, width = _plan_tally(workers.count, rows.values.shape, rows.gaps, n_nodes)
        totals = layout.aligned((n_nodes, width), np.float64)
        hits, errors = np.empty(n_nodes, np.int64), np.empty(n_nodes)
        apart = job.run(workers, rows.values, *matches, neighbors, totals, hits, errors)
        counts = totals[:, n_features : 2 * n_features if rows.gaps else n_features + 1]
        return _PaddedSums(totals[:, :n_features], counts, hits, errors, apart, totals)

    def training_rows(
        self, rows: Rows, metric: Metric, lattice: Lattice, epochs: int, algorithm: str
    ) -> TrainingRows:
        # Online training keeps the rows in their own order, so a sorted copy would be a second one.
        may_sort = algorithm == "batch"
        return _SortedRows(self, rows, metric, lattice, self._workers, epochs + 1, may_sort)

    def batch_update(
        self,
        nodes: Array,
        sums: NodeSums,
        lattice: Lattice,
        neighborhood: str,
        sigma: float,
        rate: float,
    ) -> Array:
        totals = sums.totals if isinstance(sums, _PaddedSums) else _pad(sums)
        totals, moved = totals.reshape(lattice.rows, lattice.cols, -1), np.empty_like(nodes)
        # Where the winner alone moves, the Gaussian is exact and running sums are not.
        neighborhood = neighborhood if sigma > 1e-3 else "gaussian"
        gaps, workers = sums.counts.shape[1] > 1, self._workers
        job, squares = _plan_step(workers.count, lattice, neighborhood, totals.shape[2], gaps)
        job.run(workers, nodes, totals, squares, sigma, rate, moved)
        return moved

    def online_update(self, nodes: Array, steps: OnlineSteps, metric: Metric) -> tuple[Array, Ints]:
        rows, order, schedule, context = steps
        matches, nodes = begin_walk(
            rows, order, nodes, metric, self._workers, lesson=schedule, context=context
        )()
        return nodes, matches.best

    def online_epochs(
        self, nodes: Array, epochs: Iterable[Iterable[OnlineSteps]], metric: Metric
    ) -> Iterator[EpochOutcome]:
        return run_epochs_ahead(nodes, epochs, metric, self._workers)


class _SortedRows(PlainTrainingRows):
    """`TrainingRows` in an order that is quick to search, with the bounds that it allows."""

    def __init__(
        self,
        backend: CpuBackend,
        rows: Rows,
        metric: Metric,
        lattice: Lattice,
        workers: Workers,
        n_calls: int,
        may_sort: bool,
    ) -> None:
        self._order, runs = None, None
        if may_sort:
            rows, self._order, runs = sort_rows(rows, metric, workers, lattice.n_nodes, n_calls)
        super().__init__(backend, rows, metric, lattice)
        self._searcher = _searcher(rows, metric, workers, lattice.n_nodes, n_calls, runs)
        self._without_value = rows_without_value(rows)

    def labels(self) -> Ints:
        if self._order is None:
            return self._matches.best
        labels = np.empty_like(self._matches.best)
        labels[self._order] = self._matches.best
        return labels

    def _search(self, nodes: Array) -> Matches:
        return unmatch(self._searcher(nodes), self._without_value)


@dataclass(eq=False)
class _PaddedSums(NodeSums):
    """Sums and counts that are views of `totals`, whose lines are whole vectors of 8 values."""

    totals: Floats

    def __reduce__(self) -> tuple[Any, ...]:
        return NodeSums, (self.sums, self.counts, self.hits, self.errors, self.n_topographic_errors)


def _pad(sums: NodeSums) -> Floats:
    n_nodes, n_features = sums.sums.shape
    end = n_features + sums.counts.shape[1]
    totals = layout.aligned((n_nodes, layout.padded(end, 8)), np.float64)
    totals[:, :n_features], totals[:, n_features:end], totals[:, end:] = sums.sums, sums.counts, 0
    return totals


def _searcher(
    rows: Rows,
    metric: Metric,
    workers: Workers,
    n_nodes: int,
    n_calls: int,
    runs: Ints | None = None,
) -> Callable[[Array], Matches]:
    n_rows, n_features = rows.values.shape
    row_ns = n_nodes * pair_ns(metric.form, n_features)
    # A few rows would leave a tile nearly empty, and a tile of very long rows could not be stopped.
    by_row = row_ns > 1e6 or (n_rows <= 4 and n_nodes * n_features >= 20_000)
    if not by_row or metric.name in ("cosine", "correlation"):
        return Searcher(rows, metric, workers, n_nodes, n_calls, runs)

    def search_by_row(nodes: Array) -> Matches:
        matches = Matches.empty(n_rows)

        def task(start: int, stop: int) -> None:
            found, _ = begin_walk(rows, np.arange(start, stop), nodes, metric, workers)()
            for whole, part in zip(matches, found, strict=True):
                whole[start:stop] = part

        workers.run(task, n_rows, row_ns)
        return matches

    return search_by_row


@lru_cache(maxsize=8)
def _plan_tally(
    n_workers: int, shape: tuple[int, int], gaps: bool, n_nodes: int
) -> tuple[Job, int]:
    n_rows, n_features = shape
    width = layout.padded(2 * n_features if gaps else n_features + 1, 8)
    total_ns = n_rows * (2 + 0.1 * n_features) + n_nodes * width / 8
    # Each batch looks through all the winners. With wide rows, smaller ones keep sums in the cache.
    n_threads = count_threads(min(n_workers, 8), total_ns / 4)
    size = -(-n_nodes // (n_threads * (1 + n_features // 64)))
    return Job(sum_by_winner(gaps), n_threads, n_nodes, total_ns / n_nodes, TALLY_ROOM, size), width


@lru_cache(maxsize=8)
def _plan_step(
    n_workers: int, lattice: Lattice, neighborhood: str, width: int, gaps: bool
) -> tuple[Job, Array]:
    (rows, cols), squares = lattice.shape, layout.offset_squares(lattice)
    parities = 2 if lattice.row_shift else 1
    row_ns = 0.6 / LANES * cols * width * (rows + parities * cols)
    # A bubble's running sums serve all the rows of a batch.
    size = -(-rows // count_threads(n_workers, rows * row_ns)) if neighborhood == "bubble" else 1
    room = 2 * (((size + 3) * cols + 1) * width + len(squares))
    kernel = batch.step(gaps, neighborhood, parities, lattice.toroidal)
    return Job(kernel, n_workers, rows, row_ns, room, size), squares
