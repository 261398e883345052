"""Running the online kernel, on the calling thread or on a worker in the background."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import Any

import numpy as np

from ...._core.lattice import Grid, Lattice
from ...._core.metrics import Metric
from ...._types import Array, Ints
from ...protocol import EpochOutcome, Matches, OnlineSteps, Rows, StepSchedule, TemporalContext
from .. import layout
from ..alignment import align_scratch_size
from ..codegen.jit import Kernel
from ..forms import all_have_length, form_of, pair_ns, parameter, takes_unit_form
from ..parallel.jobs import Job, start_in_background
from ..parallel.thread_pool import Threads
from .kernel import steps_scratch_size, take_steps
from .neighborhood import lattice_tables

PendingSteps = Callable[[], tuple[Matches, Array]]  # waits for the matches and the nodes

_NO_SCHEDULE = (np.empty(0), np.empty(0), Lattice(1, 1), None)
_NO_CONTEXT = TemporalContext(0, 0, np.empty(0, bool), np.empty(0, np.float32))
_NO_NODES = np.empty((0, 0), np.float32)
_LONGEST_AHEAD_NS = 30e6  # Steps in the background cannot be cancelled.


@lru_cache(maxsize=8)
def _plan(
    metric: Metric,
    lattice: Lattice,
    neighborhood: str | None,
    shape: tuple[int, int],
    unit: bool,
    gaps: bool,
    temporal: bool,
) -> tuple[Kernel, tuple[Any, ...], int, float]:
    """Return the kernel, its constant arguments, its scratch size and the time of a step."""
    (n_nodes, n_features), form = shape, "unit" if unit else form_of(metric)
    normalization = "centered" if metric.centered else "unit" if metric.angular else "none"
    on_grid = isinstance(lattice, Grid)
    aligns = neighborhood is not None and metric.needs_fitting(gaps=gaps)
    return (
        take_steps(form, gaps, aligns, temporal, neighborhood, normalization, on_grid),
        (parameter(metric, n_features), *lattice_tables(lattice)),
        steps_scratch_size(n_features, *lattice.shape, n_nodes)
        + align_scratch_size(form, n_features),
        30 + 4 * layout.padded(n_nodes) * pair_ns(form, n_features),
    )


def start_steps(
    rows: Rows,
    order: Ints,
    nodes: Array,
    metric: Metric,
    threads: Threads,
    *,
    schedule: StepSchedule | None = None,
    context: TemporalContext | None = None,
    ahead: bool = False,
) -> PendingSteps:
    """Match rows one by one in `order`. With `ahead`, another thread may start on that at once."""
    # Training keeps nodes at unit length, but a context has none.
    unit = context is None and takes_unit_form(rows, metric) and all_have_length(nodes)
    sigmas, rates, lattice, neighborhood = schedule or _NO_SCHEDULE
    kernel, constants, scratch, step_ns = _plan(
        metric, lattice, neighborhood, nodes.shape, unit, rows.gaps, context is not None
    )
    n_steps = len(order)
    context = context or _NO_CONTEXT
    if schedule:
        tiles, moved = layout.unaligned_tiles(*nodes.shape), np.empty_like(nodes)
    else:
        tiles, moved = layout.shared_tiles(nodes), _NO_NODES
    matches = Matches.empty(n_steps)
    temporal = context.starts[:n_steps], context.vector, context.weight, context.influence
    steps = rows.values, order, nodes, tiles, moved, sigmas, rates
    arguments = *steps, *constants, *temporal, *matches

    def task(start: int, stop: int) -> None:
        Job(kernel, 1, 1, step_ns, scratch).run(threads, *arguments, start, stop)

    wait = None
    if ahead and threads.count > 1 and 0 < n_steps * step_ns <= _LONGEST_AHEAD_NS:
        wait = start_in_background(threads, kernel, (*arguments, 0, n_steps), scratch)
    context.advance(n_steps)  # only now, when nothing is left to compile

    def complete() -> tuple[Matches, Array]:
        if wait:
            wait()
        elif n_steps:
            threads.run(task, n_steps, step_ns, serial=True)
        return matches, moved if schedule and n_steps else nodes

    return complete


def run_epochs_ahead(
    nodes: Array,
    epochs: Iterable[Iterable[OnlineSteps]],
    start: Callable[[OnlineSteps, Array], Callable[[], Array]],
) -> Iterator[EpochOutcome]:
    """Yield each epoch's outcome after starting the next, which so runs while this is measured.

    `start` begins some steps on the nodes, and returns a function that waits for the moved nodes.
    """
    parts = ((k == 0, steps) for epoch in epochs for k, steps in enumerate(epoch))

    def outcomes(steps: OnlineSteps, complete: Callable[[], Array]) -> Iterator[EpochOutcome]:
        for begins_epoch, following in parts:
            nodes = complete()
            complete = start(following, nodes)
            if begins_epoch:
                yield steps.outcome(nodes)
            steps = following
        yield steps.outcome(complete())

    _, first = next(parts)
    return outcomes(first, start(first, nodes))
