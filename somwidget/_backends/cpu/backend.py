"""The backend on compiled kernels: allocate, pick a kernel, and spread it over threads."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache, wraps
from inspect import isfunction
from typing import Any

import numpy as np

from ..._core.lattice import Grid, Lattice
from ..._core.metrics import Metric
from ..._sparse_rows import SparseRows
from ..._types import Array, Floats, Ints
from ..numpy import NO_STATISTICS, NumpyBackend, PlainTrainingRows, rows_without_value, unmatch
from ..protocol import (
    EpochOutcome,
    Matches,
    NodeSums,
    OnlineSteps,
    Rows,
    T,
    TemporalContext,
    TrainingRows,
)
from . import alignment, layout, scaling
from .batch.node_sums import SUMS_SCRATCH_SIZE, sum_by_node
from .batch.patches import update_by_patches
from .batch.update import batch_update
from .codegen.jit import NoKernelError
from .codegen.vectors import LANES
from .forms import (
    ANGLE_FORMS,
    as_floats,
    choose_form,
    form_of,
    normalize,
    pair_ns,
    parameter,
    takes_unit_form,
)
from .online.sequences import match_in_sequence
from .online.steps import run_epochs_ahead, start_steps
from .parallel.jobs import Job, count_threads
from .parallel.thread_pool import Threads
from .search.kernels import search_scratch_size, table
from .search.searcher import Searcher, sort_rows
from .sparse import steps as sparse_steps

_NO_WEIGHTS = np.empty(0)
_SLICE_VALUES = 2**17
_SLICE_SECONDS = 40e-6


def _or_else(compiled: Callable[..., Any], plain: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(compiled)
    def method(*arguments: Any, **options: Any) -> Any:
        try:
            return compiled(*arguments, **options)
        except NoKernelError:
            pass  # so that an error below is not shown as a consequence of this one
        return plain(*arguments, **options)

    return method


def _with_fallback(kind: type[T]) -> type[T]:
    """Let each method of a class call the one that it overrides, where it has no kernel."""
    for name, member in list(vars(kind).items()):
        if isfunction(member) and name != "__init__" and hasattr(kind.__mro__[1], name):
            setattr(kind, name, _or_else(member, getattr(kind.__mro__[1], name)))
    return kind


@_with_fallback
class CpuBackend(NumpyBackend):
    """`Backend` on SIMD kernels that numba compiles.

    NumPy takes any step whose metric has no compiled formula, or whose kernel fails to compile.
    """

    @property
    def name(self) -> str:
        return "numba"

    def column_statistics(
        self,
        block: Array,
        origin: Floats,
        factor: Floats,
        windows: Floats,
        weights: Floats | None = None,
    ) -> Floats:
        parts = _cached_slices(block)
        found = np.empty((len(parts), len(windows), 5, block.shape[1]))
        found[:] = NO_STATISTICS

        def task(k: int) -> None:
            dtype, rows = as_floats(block[parts[k]])
            kernel = scaling.column_statistics(dtype, weights is not None)
            own = _NO_WEIGHTS if weights is None else weights[parts[k]]
            for window, out in zip(windows, found[k], strict=True):
                kernel(rows, own, origin, factor, window, out)

        self.for_each(task, range(len(parts)), _SLICE_SECONDS * len(windows))
        if len(parts) > 1:
            with np.errstate(over="ignore", invalid="ignore"):
                found[0, :, :3] = found[:, :, :3].sum(axis=0)
            found[0, :, 3], found[0, :, 4] = found[:, :, 3].min(axis=0), found[:, :, 4].max(axis=0)
        total: Floats = found[0]
        return total

    def project(self, block: Array, origin: Floats, direction: Floats, gap_terms: Floats) -> Floats:
        keys = np.empty(len(block))

        def task(part: slice) -> None:
            dtype, rows = as_floats(block[part])
            scaling.project(dtype)(rows, origin, direction, gap_terms, keys[part])

        self.for_each(task, _cached_slices(block), _SLICE_SECONDS)
        return keys

    def rescale(self, block: Array, steps: Floats, limit: float, out: Array) -> bool:
        dtype, block = as_floats(block)
        return not scaling.rescale(dtype)(block, steps, limit, out)

    def normalize(self, block: Array, metric: Metric) -> Array:
        return normalize(block, metric)

    def distances(self, rows: Rows, nodes: Array, metric: Metric, factor: float = 1.0) -> Floats:
        if isinstance(rows.values, SparseRows):
            return sparse_steps.distances(rows.values, nodes, metric, factor, self._threads)
        form, nodes = choose_form(nodes, metric, unit_rows=takes_unit_form(rows, metric))
        (n_nodes, n_features), threads = nodes.shape, self._threads
        out, tiles = np.empty((len(rows.values), n_nodes)), layout.shared_tiles(nodes)
        row_ns, scratch = (
            n_nodes * (2 * pair_ns(form, n_features) + 1),
            search_scratch_size(n_features, n_nodes),
        )
        job = Job(table(form, rows.gaps), threads.count, len(out), row_ns, scratch)
        job.run(threads, rows.values, tiles, parameter(metric, n_features), factor, out)
        out[rows_without_value(rows)] = np.nan
        return out

    def best_matching_units(
        self, rows: Rows, nodes: Array, metric: Metric, context: TemporalContext | None = None
    ) -> Matches:
        if isinstance(rows.values, SparseRows):
            return sparse_steps.best_matching_units(rows.values, nodes, metric, self._threads)
        if context is not None:
            return match_in_sequence(rows, nodes, metric, self._threads, context)
        search = _searcher(rows, metric, self._threads, len(nodes), 1)
        return unmatch(search(nodes), rows_without_value(rows))

    def align(self, rows: Array, nodes: Array, best: Ints, metric: Metric) -> Array:
        n_features, form = rows.shape[1], form_of(metric)
        kernel, out = alignment.align(form), np.empty_like(rows)
        row_ns = 2.0 * n_features * (n_features if metric.aligns else 1)
        scratch = alignment.align_scratch_size(form, n_features)
        job = Job(kernel, self._threads.count, len(rows), row_ns, scratch)
        job.run(self._threads, rows, nodes, best, parameter(metric, n_features), out)
        return out

    def _sum_by_node(self, rows: Rows, matches: Matches, lattice: Lattice) -> NodeSums:
        neighbors, threads = lattice.neighbors(diagonal=True), self._threads
        n_nodes, n_features = len(neighbors), rows.values.shape[1]
        weighted = rows.weights is not None
        job, width = _plan_sums(threads.count, rows.values.shape, rows.gaps, weighted, n_nodes)
        totals = layout.aligned((n_nodes, width), np.float64)
        hits, errors = np.empty(n_nodes, np.float64 if weighted else np.int64), np.empty(n_nodes)
        weights, by_node = (rows.weights, np.empty(n_nodes)) if weighted else (_NO_WEIGHTS,) * 2
        apart: float = job.run(
            threads, rows.values, weights, *matches, neighbors, totals, hits, errors, by_node
        )
        apart = float(by_node.sum()) if weighted else apart
        counts = totals[:, n_features : 2 * n_features if rows.gaps else n_features + 1]
        return _PaddedSums(totals[:, :n_features], counts, hits, errors, apart, totals)

    def training_rows(
        self, rows: Rows, metric: Metric, lattice: Lattice, epochs: int, algorithm: str
    ) -> TrainingRows:
        if isinstance(rows.values, SparseRows):
            return PlainTrainingRows(self, rows, metric, lattice)
        # Online training keeps the rows in their own order, so a sorted copy would be a second one.
        may_sort = algorithm == "batch"
        return _SortedRows(self, rows, metric, lattice, self._threads, epochs + 1, may_sort)

    def batch_update(
        self,
        nodes: Array,
        sums: NodeSums,
        lattice: Lattice,
        neighborhood: str,
        sigma: float,
        rate: float,
    ) -> Array:
        if not isinstance(sums.sums, np.ndarray):
            return sparse_steps.batch_update(
                nodes, sums, lattice, neighborhood, sigma, rate, self._threads
            )
        if not isinstance(lattice, Grid):
            return update_by_patches(nodes, sums, lattice, neighborhood, sigma, rate, self._threads)
        totals = sums.totals if isinstance(sums, _PaddedSums) else _pad(sums)
        totals, moved = totals.reshape(lattice.rows, lattice.cols, -1), np.empty_like(nodes)
        # Where the winner alone moves, the Gaussian is exact and running sums are not.
        neighborhood = neighborhood if sigma > 1e-3 else "gaussian"
        gaps, threads = sums.counts.shape[1] > 1, self._threads
        job, squares = _plan_step(threads.count, lattice, neighborhood, totals.shape[2], gaps)
        job.run(threads, nodes, totals, squares, sigma, rate, moved)
        return moved

    def online_update(self, nodes: Array, steps: OnlineSteps, metric: Metric) -> tuple[Array, Ints]:
        rows, order, schedule, context = steps
        matches, nodes = start_steps(
            rows, order, nodes, metric, self._threads, schedule=schedule, context=context
        )()
        return nodes, matches.best

    def online_epochs(
        self, nodes: Array, epochs: Iterable[Iterable[OnlineSteps]], metric: Metric
    ) -> Iterator[EpochOutcome]:
        def start(steps: OnlineSteps, nodes: Array) -> Callable[[], Array]:
            rows, order, schedule, context = steps
            try:
                wait = start_steps(
                    rows,
                    order,
                    nodes,
                    metric,
                    self._threads,
                    schedule=schedule,
                    context=context,
                    ahead=True,
                )
            except NoKernelError:
                return lambda: self.online_update(nodes, steps, metric)[0]
            return lambda: wait()[1]

        return run_epochs_ahead(nodes, epochs, start)


@_with_fallback
class _SortedRows(PlainTrainingRows):
    """`TrainingRows` in an order that is quick to search, with the bounds that it allows."""

    def __init__(
        self,
        backend: CpuBackend,
        rows: Rows,
        metric: Metric,
        lattice: Lattice,
        threads: Threads,
        n_calls: int,
        may_sort: bool,
    ) -> None:
        self._order, runs = None, None
        if may_sort:
            rows, self._order, runs = sort_rows(rows, metric, threads, lattice.n_nodes, n_calls)
        super().__init__(backend, rows, metric, lattice)
        self._searcher = _searcher(rows, metric, threads, lattice.n_nodes, n_calls, runs)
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


def _cached_slices(block: Array) -> list[slice]:
    size = max(1, _SLICE_VALUES // block.shape[1])
    return [slice(start, start + size) for start in range(0, max(len(block), 1), size)]


def _pad(sums: NodeSums) -> Floats:
    n_nodes, n_features = sums.sums.shape
    end = n_features + sums.counts.shape[1]
    totals = layout.aligned((n_nodes, layout.padded(end, 8)), np.float64)
    totals[:, :n_features], totals[:, n_features:end], totals[:, end:] = sums.sums, sums.counts, 0
    return totals


def _searcher(
    rows: Rows,
    metric: Metric,
    threads: Threads,
    n_nodes: int,
    n_calls: int,
    runs: Ints | None = None,
) -> Callable[[Array], Matches]:
    n_rows, n_features = rows.values.shape
    row_ns = n_nodes * pair_ns(form_of(metric), n_features)
    # A few rows would leave a tile nearly empty, and a tile of very long rows could not be stopped.
    by_row = row_ns > 1e6 or (n_rows <= 4 and n_nodes * n_features >= 20_000)
    if not by_row or form_of(metric) in ANGLE_FORMS:
        return Searcher(rows, metric, threads, n_nodes, n_calls, runs)

    def search_by_row(nodes: Array) -> Matches:
        matches = Matches.empty(n_rows)

        def task(start: int, stop: int) -> None:
            found, _ = start_steps(rows, np.arange(start, stop), nodes, metric, threads)()
            for whole, part in zip(matches, found, strict=True):
                whole[start:stop] = part

        threads.run(task, n_rows, row_ns)
        return matches

    return search_by_row


@lru_cache(maxsize=8)
def _plan_sums(
    max_threads: int, shape: tuple[int, int], gaps: bool, weighted: bool, n_nodes: int
) -> tuple[Job, int]:
    n_rows, n_features = shape
    width = layout.padded(2 * n_features if gaps else n_features + 1, 8)
    total_ns = n_rows * (2 + 0.1 * n_features) + n_nodes * width / 8
    # Each batch looks through all the winners. With wide rows, smaller ones keep sums in the cache.
    n_threads = count_threads(min(max_threads, 8), total_ns / 4)
    size = -(-n_nodes // (n_threads * (1 + n_features // 64)))
    kernel = sum_by_node("f8" if weighted else "i8", gaps)
    return Job(kernel, n_threads, n_nodes, total_ns / n_nodes, SUMS_SCRATCH_SIZE, size), width


@lru_cache(maxsize=8)
def _plan_step(
    max_threads: int, lattice: Grid, neighborhood: str, width: int, gaps: bool
) -> tuple[Job, Array]:
    (rows, cols), squares = lattice.shape, layout.offset_squares(lattice)
    parities = 2 if lattice.row_shift else 1
    row_ns = 0.6 / LANES * cols * width * (rows + parities * cols)
    # A bubble's running sums serve all the rows of a batch.
    size = -(-rows // count_threads(max_threads, rows * row_ns)) if neighborhood == "bubble" else 1
    scratch = 2 * (((size + 3) * cols + 1) * width + len(squares))
    kernel = batch_update(gaps, neighborhood, parities, lattice.toroidal)
    return Job(kernel, max_threads, rows, row_ns, scratch, size), squares
