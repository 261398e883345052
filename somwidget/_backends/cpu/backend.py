"""The primitives on compiled kernels: allocate, pick a kernel, spread it over threads."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from ..._core.lattice import Lattice
from ..._core.metrics import Metric
from ..._types import Array, Floats, Ints
from ..protocol import Matches, Rows, Tally, totals_width
from . import alignment, batch, layout, scaling
from .crew import Job, count_threads
from .forms import (
    as_floats,
    choose_form,
    normalize,
    pair_ns,
    parameter,
    takes_unit_form,
)
from .search import room_for, table
from .searcher import Searcher, sort_rows
from .tally import TALLY_ROOM, sum_by_winner
from .threads import Workers
from .vectors import LANES
from .walker import begin_walk

__all__ = ["begin_walk", "normalize", "sort_rows"]

NAME = "numba"


def moments(block: Array, middle: Floats, shrink: Floats, limit: Floats) -> Floats:
    """See `Backend.moments`."""
    (dtype, block), sums = as_floats(block), np.zeros((3, len(middle)))
    scaling.moments(dtype)(block, middle, shrink, limit, sums)
    return sums


def rescale(block: Array, center: Floats, factor: Floats, limit: float, out: Array) -> bool:
    """See `Backend.rescale`."""
    dtype, block = as_floats(block)
    return not scaling.rescale(dtype)(block, center, factor, limit, out)


def distances(rows: Rows, nodes: Array, metric: Metric, workers: Workers, factor: float) -> Array:
    """See `Backend.distances`."""
    form, nodes = choose_form(nodes, metric, unit_rows=takes_unit_form(rows, metric))
    n_nodes, n_features = nodes.shape
    out = np.empty((len(rows.values), n_nodes))
    row_ns, room = n_nodes * (2 * pair_ns(form, n_features) + 1), room_for(n_features, n_nodes)
    job = Job(table(form, rows.gaps), workers.count, len(out), row_ns, room)
    job.run(
        workers, rows.values, layout.shared_tiles(nodes), parameter(metric, n_features), factor, out
    )
    return out


def searcher(
    rows: Rows, metric: Metric, workers: Workers, n_nodes: int, n_calls: int
) -> Callable[[Array], Matches]:
    """See `Backend.searcher`."""
    n_rows, n_features = rows.values.shape
    row_ns = n_nodes * pair_ns(metric.form, n_features)
    # A few rows would leave a tile nearly empty, and a tile of very long rows could not be stopped.
    by_row = row_ns > 1e6 or (n_rows <= 4 and n_nodes * n_features >= 20_000)
    if not by_row or metric.name in ("cosine", "correlation"):
        return Searcher(rows, metric, workers, n_nodes, n_calls)

    def search_by_row(nodes: Array) -> Matches:
        matches = Matches.empty(n_rows)

        def task(start: int, stop: int) -> None:
            found, _ = begin_walk(rows, np.arange(start, stop), nodes, metric, workers)()
            for whole, part in zip(matches, found, strict=True):
                whole[start:stop] = part

        workers.run(task, n_rows, row_ns)
        return matches

    return search_by_row


def align(rows: Array, nodes: Array, best: Ints, metric: Metric, workers: Workers) -> Array:
    """See `Backend.align`."""
    n_features, kernel, out = rows.shape[1], alignment.align(metric.name), np.empty_like(rows)
    row_ns = 2.0 * n_features * (n_features if metric.aligns else 1)
    job = Job(
        kernel, workers.count, len(rows), row_ns, alignment.align_room(metric.name, n_features)
    )
    job.run(workers, rows, nodes, best, parameter(metric, n_features), out)
    return out


def tally(rows: Rows, matches: Matches, lattice: Lattice, workers: Workers) -> Tally:
    """See `Backend.tally`."""
    neighbors = lattice.neighbors(diagonal=True)
    n_nodes = len(neighbors)
    job, width = _plan_tally(workers.count, rows.values.shape, rows.gaps, n_nodes)
    totals = layout.aligned((n_nodes, width), np.float64)
    hits, errors = np.empty(n_nodes, np.int64), np.empty(n_nodes)
    twists = job.run(workers, rows.values, *matches, neighbors, totals, hits, errors)
    return Tally(totals, hits, errors, twists, rows.gaps)


@lru_cache(maxsize=8)
def _plan_tally(
    n_workers: int, shape: tuple[int, int], gaps: bool, n_nodes: int
) -> tuple[Job, int]:
    n_rows, n_features = shape
    width = totals_width(n_features, gaps=gaps)
    total_ns = n_rows * (2 + 0.1 * n_features) + n_nodes * width / 8
    # Each batch looks through all the winners. With wide rows, smaller ones keep sums in the cache.
    n_threads = count_threads(min(n_workers, 8), total_ns / 4)
    size = -(-n_nodes // (n_threads * (1 + n_features // 64)))
    return Job(sum_by_winner(gaps), n_threads, n_nodes, total_ns / n_nodes, TALLY_ROOM, size), width


def batch_step(
    nodes: Array,
    tally: Tally,
    lattice: Lattice,
    neighborhood: str,
    sigma: float,
    rate: float,
    workers: Workers,
) -> Array:
    """See `Backend.batch_step`."""
    totals, moved = tally.totals.reshape(lattice.rows, lattice.cols, -1), np.empty_like(nodes)
    # Where the winner alone moves, the Gaussian is exact and running sums are not.
    neighborhood = neighborhood if sigma > 1e-3 else "gaussian"
    job, squares = _plan_step(workers.count, lattice, neighborhood, totals.shape[2], tally.gaps)
    job.run(workers, nodes, totals, squares, sigma, rate, moved)
    return moved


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
