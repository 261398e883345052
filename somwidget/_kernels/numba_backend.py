"""The primitives on compiled kernels: allocate, pick a kernel, spread it over threads."""

from collections.abc import Callable
from functools import partial

import numpy as np

from .._metrics import Metric
from .._types import Array, Bools, Floats, Ints
from ..lattice import Lattice
from . import alignment, batch, crew, layout, scaling
from .forms import (
    all_have_length,
    as_floats,
    choose_form,
    normalize,
    pair_ns,
    parameter,
    takes_unit_form,
)
from .interface import Context, Lesson, Matches, Rows, Tally, totals_width
from .search import room_for, table
from .searcher import Searcher, sort_rows
from .threads import Workers
from .vectors import LANES
from .walk import walk as walk_kernel

__all__ = ["normalize", "sort_rows"]

NAME = "numba"

_NO_LESSON = (np.empty(0), np.empty(0), Lattice(1, 1), None)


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
    crew.run(
        workers,
        table(form, rows.gaps),
        (rows.values, layout.shared_tiles(nodes), parameter(metric, n_features), factor, out),
        len(out),
        n_nodes * (2 * pair_ns(form, n_features) + 1),
        room_for(n_features, n_nodes),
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
            found, _ = walk(rows, np.arange(start, stop), nodes, metric, workers)
            for whole, part in zip(matches, found, strict=True):
                whole[start:stop] = part

        workers.run(task, n_rows, row_ns)
        return matches

    return search_by_row


def _warp_room(metric: Metric, n_features: int) -> int:
    side = n_features if metric.name == "dtw" else 0
    return side * side // 4 + 2 * side + 32


def walk(
    rows: Rows,
    order: Ints,
    nodes: Array,
    metric: Metric,
    workers: Workers,
    *,
    lesson: Lesson | None = None,
    context: Context | None = None,
    starts: Bools | None = None,
) -> tuple[Matches, Array]:
    """See `Backend.walk`."""
    n_nodes, n_features = nodes.shape
    # Training keeps nodes at unit length, but a context has none.
    unit = context is None and takes_unit_form(rows, metric) and all_have_length(nodes)
    form = "unit" if unit else metric.form
    normalization = "centered" if metric.centered else "unit" if metric.angular else "none"
    sigmas, rates, lattice, neighborhood = lesson or _NO_LESSON
    temporal = context is not None
    aligns = lesson is not None and metric.needs_fitting(gaps=rows.gaps)
    kernel = walk_kernel(
        form, rows.gaps, aligns, temporal, neighborhood, lattice.toroidal, normalization
    )
    context = context or Context(0, 0, np.empty(0, np.float32))
    tiles = layout.to_tiles(nodes) if lesson else layout.shared_tiles(nodes)
    matches = Matches.empty(len(order))
    task = partial(
        kernel,
        *(rows.values, order, tiles, n_nodes, parameter(metric, n_features)),
        *(sigmas, rates, *layout.places(lattice)),
        np.zeros(len(order), bool) if starts is None else starts,
        *(context.vector, context.weight, context.influence),
        *matches,
        np.empty(room_for(n_features, n_nodes), np.float32),
        np.empty(_warp_room(metric, n_features), np.float32),
    )
    if len(order):
        step_ns = 50 + 4 * layout.padded(n_nodes) * pair_ns(form, n_features)
        workers.run(task, len(order), step_ns, serial=True)
    return matches, layout.from_tiles(tiles, n_nodes) if lesson else nodes


def align(rows: Array, nodes: Array, best: Ints, metric: Metric, workers: Workers) -> Array:
    """See `Backend.align`."""
    n_features, out = rows.shape[1], np.empty_like(rows)
    crew.run(
        workers,
        alignment.align(metric.name),
        (rows, nodes, best, parameter(metric, n_features), out),
        len(rows),
        2.0 * n_features * (n_features if metric.aligns else 1),
        _warp_room(metric, n_features),
    )
    return out


def tally(rows: Rows, matches: Matches, lattice: Lattice, workers: Workers) -> Tally:
    """See `Backend.tally`."""
    (n_rows, n_features), n_nodes = rows.values.shape, lattice.n_nodes
    totals = layout.aligned((n_nodes, totals_width(n_features, gaps=rows.gaps)), np.float64)
    hits, errors = np.empty(n_nodes, np.int64), np.empty(n_nodes)
    total_ns = n_rows * (2 + 0.1 * n_features) + totals.size / 8
    # Each batch of nodes looks through all the winners, and threads that write nearby hits clash.
    n_batches = crew.count_threads(workers, total_ns / 4) * (1 + n_features // 64)
    twists = crew.run(
        workers,
        batch.tally(rows.gaps),
        (rows.values, *matches, lattice.neighbors(diagonal=True), totals, hits, errors),
        n_nodes,
        total_ns / n_nodes,
        2 * batch.LISTED_ROWS,
        -(-n_nodes // n_batches),
    )
    return Tally(totals, hits, errors, twists, rows.gaps)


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
    rows, cols, width = lattice.rows, lattice.cols, tally.totals.shape[1]
    squares, moved = layout.offset_squares(lattice), np.empty_like(nodes)
    parities = 2 if lattice.row_shift else 1
    row_ns = 0.6 / LANES * cols * width * (rows + parities * cols)
    # A bubble's running sums serve all the rows of a batch.
    size = -(-rows // crew.count_threads(workers, rows * row_ns)) if neighborhood == "bubble" else 1
    crew.run(
        workers,
        batch.step(tally.gaps, neighborhood, parities, lattice.toroidal),
        (nodes, tally.totals.reshape(rows, cols, width), squares, max(sigma, 1e-3), rate, moved),
        rows,
        row_ns,
        2 * (((size + 3) * cols + 1) * width + len(squares)),
        size,
    )
    return moved
