"""The primitives on compiled kernels: allocate, pick a kernel, spread it over threads."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from .._metrics import Metric
from .._types import Array, Bools, Floats, Ints
from ..lattice import Lattice
from . import alignment, batch, layout, scaling
from .crew import Job, begin, count_threads
from .forms import (
    all_have_length,
    as_floats,
    choose_form,
    normalize,
    pair_ns,
    parameter,
    takes_unit_form,
)
from .interface import Context, Lesson, Matches, Rows, Tally, Walk, totals_width
from .jit import Kernel
from .pulls import lattice_tables
from .search import room_for, table
from .searcher import Searcher, sort_rows
from .threads import Workers
from .vectors import LANES
from .walk import walk, walk_room

__all__ = ["normalize", "sort_rows"]

NAME = "numba"

_NO_LESSON = (np.empty(0), np.empty(0), Lattice(1, 1), None)
_NO_CONTEXT = Context(0, 0, np.empty(0, np.float32))
_NO_NODES = np.empty((0, 0), np.float32)
_LONGEST_AHEAD_NS = 100e6  # as such a walk cannot be cancelled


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


def _warp_room(metric: Metric, n_features: int) -> int:
    side = n_features if metric.name == "dtw" else 0
    return side * side // 4 + 2 * side + 32


@lru_cache(maxsize=8)
def _plan_walk(
    metric: Metric,
    lattice: Lattice,
    neighborhood: str | None,
    shape: tuple[int, int],
    unit: bool,
    gaps: bool,
    temporal: bool,
) -> tuple[Kernel, tuple[Any, ...], int, float]:
    """Return the kernel, its arguments that never change, its room and the time of a step."""
    (n_nodes, n_features), form = shape, "unit" if unit else metric.form
    normalization = "centered" if metric.centered else "unit" if metric.angular else "none"
    aligns = neighborhood is not None and metric.needs_fitting(gaps=gaps)
    return (
        walk(form, gaps, aligns, temporal, neighborhood, normalization),
        (parameter(metric, n_features), *lattice_tables(lattice)),
        walk_room(n_features, *lattice.shape, n_nodes) + _warp_room(metric, n_features),
        30 + 4 * layout.padded(n_nodes) * pair_ns(form, n_features),
    )


def begin_walk(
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
    """See `Backend.begin_walk`."""
    # Training keeps nodes at unit length, but a context has none.
    unit = context is None and takes_unit_form(rows, metric) and all_have_length(nodes)
    sigmas, rates, lattice, neighborhood = lesson or _NO_LESSON
    kernel, constants, room, step_ns = _plan_walk(
        metric, lattice, neighborhood, nodes.shape, unit, rows.gaps, context is not None
    )
    n_steps = len(order)
    if starts is None:
        starts = np.zeros(n_steps if context else 0, bool)
    context = context or _NO_CONTEXT
    if lesson:
        tiles, moved = layout.unaligned_tiles(*nodes.shape), np.empty_like(nodes)
    else:
        tiles, moved = layout.shared_tiles(nodes), _NO_NODES
    matches = Matches.empty(n_steps)
    memory = starts, context.vector, context.weight, context.influence
    arguments = (
        rows.values,
        order,
        nodes,
        tiles,
        moved,
        sigmas,
        rates,
        *constants,
        *memory,
        *matches,
    )

    def task(start: int, stop: int) -> None:
        Job(kernel, 1, 1, step_ns, room).run(workers, *arguments, start, stop)

    wait = None
    if ahead and workers.count > 1 and 0 < n_steps * step_ns <= _LONGEST_AHEAD_NS:
        wait = begin(workers, kernel, (*arguments, 0, n_steps), room)

    def complete() -> tuple[Matches, Array]:
        if wait:
            wait()
        elif n_steps:
            workers.run(task, n_steps, step_ns, serial=True)
        return matches, moved if lesson and n_steps else nodes

    return complete


def align(rows: Array, nodes: Array, best: Ints, metric: Metric, workers: Workers) -> Array:
    """See `Backend.align`."""
    n_features, kernel, out = rows.shape[1], alignment.align(metric.name), np.empty_like(rows)
    row_ns = 2.0 * n_features * (n_features if metric.aligns else 1)
    job = Job(kernel, workers.count, len(rows), row_ns, _warp_room(metric, n_features))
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
    n_batches = count_threads(n_workers, total_ns / 4) * (1 + n_features // 64)
    room, size = 2 * batch.LISTED_ROWS, -(-n_nodes // n_batches)
    return Job(batch.tally(gaps), n_workers, n_nodes, total_ns / n_nodes, room, size), width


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
