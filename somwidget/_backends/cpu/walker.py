"""Running the compiled walk, at once or in the background."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import Any

import numpy as np

from ..._core.lattice import Lattice
from ..._core.metrics import Metric
from ..._types import Array, Ints
from ..protocol import EpochOutcome, Matches, OnlineSteps, Rows, StepSchedule, TemporalContext
from . import layout
from .alignment import align_room
from .crew import Job, begin
from .forms import all_have_length, pair_ns, parameter, takes_unit_form
from .jit import Kernel
from .pulls import lattice_tables
from .threads import Workers
from .walk import walk, walk_room

Walk = Callable[[], tuple[Matches, Array]]  # waits for the matches and the nodes

_NO_LESSON = (np.empty(0), np.empty(0), Lattice(1, 1), None)
_NO_CONTEXT = TemporalContext(0, 0, np.empty(0, bool), np.empty(0, np.float32))
_NO_NODES = np.empty((0, 0), np.float32)
_LONGEST_AHEAD_NS = 30e6  # as such a walk cannot be cancelled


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
    """Return the kernel, its arguments that never change, its room and the time of a step."""
    (n_nodes, n_features), form = shape, "unit" if unit else metric.form
    normalization = "centered" if metric.centered else "unit" if metric.angular else "none"
    aligns = neighborhood is not None and metric.needs_fitting(gaps=gaps)
    return (
        walk(form, gaps, aligns, temporal, neighborhood, normalization),
        (parameter(metric, n_features), *lattice_tables(lattice)),
        walk_room(n_features, *lattice.shape, n_nodes) + align_room(metric.name, n_features),
        30 + 4 * layout.padded(n_nodes) * pair_ns(form, n_features),
    )


def begin_walk(
    rows: Rows,
    order: Ints,
    nodes: Array,
    metric: Metric,
    workers: Workers,
    *,
    lesson: StepSchedule | None = None,
    context: TemporalContext | None = None,
    ahead: bool = False,
) -> Walk:
    """Match rows one by one in `order`. With `ahead`, another thread may start on that at once."""
    # Training keeps nodes at unit length, but a context has none.
    unit = context is None and takes_unit_form(rows, metric) and all_have_length(nodes)
    sigmas, rates, lattice, neighborhood = lesson or _NO_LESSON
    kernel, constants, room, step_ns = _plan(
        metric, lattice, neighborhood, nodes.shape, unit, rows.gaps, context is not None
    )
    n_steps = len(order)
    starts = context.advance(n_steps) if context else _NO_CONTEXT.starts
    context = context or _NO_CONTEXT
    if lesson:
        tiles, moved = layout.unaligned_tiles(*nodes.shape), np.empty_like(nodes)
    else:
        tiles, moved = layout.shared_tiles(nodes), _NO_NODES
    matches = Matches.empty(n_steps)
    memory = starts, context.vector, context.weight, context.influence
    steps = rows.values, order, nodes, tiles, moved, sigmas, rates
    arguments = *steps, *constants, *memory, *matches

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


def run_epochs_ahead(
    nodes: Array, epochs: Iterable[Iterable[OnlineSteps]], metric: Metric, workers: Workers
) -> Iterator[EpochOutcome]:
    """Begin all epochs, of which each goes on in the background while the last is measured."""
    parts = ((k == 0, steps) for epoch in epochs for k, steps in enumerate(epoch))

    def start(steps: OnlineSteps, nodes: Array) -> Walk:
        rows, order, schedule, context = steps
        return begin_walk(
            rows, order, nodes, metric, workers, lesson=schedule, context=context, ahead=True
        )

    def outcomes(steps: OnlineSteps, complete: Walk) -> Iterator[EpochOutcome]:
        for begins_epoch, following in parts:
            nodes = complete()[1]
            complete = start(following, nodes)
            if begins_epoch:
                yield steps.outcome(nodes)
            steps = following
        yield steps.outcome(complete()[1])

    _, first = next(parts)
    return outcomes(first, start(first, nodes))
