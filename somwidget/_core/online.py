"""Online epochs, in which the nodes move after every row."""

from collections.abc import Generator, Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from .._backends import Backend
from .._backends.protocol import EpochOutcome, OnlineSteps, Rows, StepSchedule, strength
from .._input.sample_weights import repeated_positions
from .._types import Array, Ints
from .codebook import Codebook
from .passes import StreamedPasses
from .records import Step
from .schedules import Rate, along
from .settings import Settings

_STEPS_AT_ONCE = 4096
_GOLDEN = 0.6180339887498949


class OnlineEpochs:
    """The online epochs of one fit, from the map in `start`. `seed` is None for rows in order.

    A `turn` is an epoch's place in the schedule, from 1. It differs from the epoch's index once
    `tol` has skipped part of the schedule. An epoch has `n_steps`: one per row, or per repeat of a
    weighted row.
    """

    def __init__(
        self,
        start: Codebook,
        passes: StreamedPasses,
        settings: Settings,
        sigmas: tuple[float, float],
        rate: Rate,
        seed: int | None,
        backend: Backend,
        n_steps: int,
    ) -> None:
        self._start, self._passes, self._settings = start, passes, settings
        self._rate, self._seed, self._backend = rate, seed, backend
        self._sigmas, self._n_steps = sigmas, n_steps
        self._planned, self._curves = range(0), (np.empty(0), np.empty(0))

    def run(self, nodes: Array, turn: int) -> EpochOutcome:
        """Train for one epoch."""
        for steps in self._steps(turn, replace(self._start, nodes=nodes)):
            nodes = self._backend.online_update(nodes, steps, self._settings.metric)[0]
        return steps.outcome(nodes)

    def skip(self, n_epochs: int) -> None:
        """Draw the orders of epochs that were already run, so that the next ones come out alike."""
        for _ in range(n_epochs if self._seed is not None else 0):
            self._shuffler.shuffle(np.arange(self._n_steps))

    def run_from(self, first: int) -> Iterator[EpochOutcome]:
        """Train from a turn to the end of a schedule that the epochs' measures do not steer."""
        epochs = (
            self._steps(turn, self._start) for turn in range(first, self._settings.epochs + 1)
        )
        return self._backend.online_epochs(self._start.nodes, epochs, self._settings.metric)

    def run_stepwise(
        self, nodes: Array, turn: int, index: int
    ) -> Generator[Step, None, EpochOutcome]:
        """Train for one epoch, the one numbered `index`, and yield every step."""
        after, position = replace(self._start, nodes=nodes), 0
        for row_numbers, steps in self._numbered_steps(turn, after):
            for k, row_number in enumerate(row_numbers):
                before, single = after, _single_step(steps, k)
                nodes, best = self._backend.online_update(nodes, single, self._settings.metric)
                after = replace(before, nodes=nodes)
                yield self._describe(
                    (index, position, int(row_number)), single, best, before, after
                )
                position += 1
        return steps.outcome(nodes)

    @cached_property
    def _shuffler(self) -> np.random.Generator:
        return np.random.default_rng([self._seed or 0, 1])

    def _steps(self, turn: int, codebook: Codebook) -> Iterator[OnlineSteps]:
        return (steps for _, steps in self._numbered_steps(turn, codebook))

    def _numbered_steps(self, turn: int, codebook: Codebook) -> Iterator[tuple[Ints, OnlineSteps]]:
        """Yield an epoch's steps a block at a time, with their rows' positions in the data."""
        n_steps, weights = self._n_steps, self._passes.weights
        order: Ints = np.arange(n_steps)
        context = self._passes.new_context(self._start)
        if weights is not None:
            # The offset changes, so that a row of weight 0.1 comes up in every tenth epoch.
            offset = 0.001 + 0.998 * (turn * _GOLDEN % 1)
            order = repeated_positions(weights, (order + offset) * (weights.sum() / n_steps))
        if self._seed is not None:
            self._shuffler.shuffle(order)
        for part, rows, local_order in self._passes.in_order(codebook, order):
            schedule = self._schedule((turn - 1) * n_steps + part.start, len(local_order))
            yield order[part], OnlineSteps(rows, local_order, schedule, context)

    def _schedule(self, first: int, n_steps: int) -> StepSchedule:
        """Return the σ and η of some steps. Those of short epochs are worked out together."""
        settings = self._settings
        if first + n_steps > self._planned.stop:
            all_steps = settings.epochs * self._n_steps
            count = n_steps if settings.adaptive else max(n_steps, _STEPS_AT_ONCE)
            self._planned = range(first, min(first + count, all_steps))
            u = np.arange(first, self._planned.stop, dtype=np.float64) / max(all_steps - 1, 1)
            self._curves = along(settings.schedule, self._sigmas, u), self._rate.at(u)
        steps = slice(first - self._planned.start, first - self._planned.start + n_steps)
        sigmas, rates = self._curves
        return StepSchedule(sigmas[steps], rates[steps], self._start.lattice, settings.neighborhood)

    def _describe(
        self,
        place: tuple[int, int, int],
        single: OnlineSteps,
        best: Ints,
        before: Codebook,
        after: Codebook,
    ) -> Step:
        metric, lattice, space = self._settings.metric, before.lattice, before.space
        winner, sigma = int(best[0]), float(single.schedule.sigmas[0])
        row = Rows(single.rows.values[single.order], single.rows.gaps)
        target = row.values
        if metric.needs_fitting(gaps=row.gaps):
            target = self._backend.align(target, before.nodes, best, metric)
        distance = self._backend.distances(row, before.nodes, metric)[0, winner]
        reach = lattice.distance(winner, np.arange(lattice.n_nodes)).reshape(lattice.shape)
        return Step(
            *place,
            winner=winner,
            distance=float(distance) / space.unit if winner >= 0 else np.nan,
            sigma=sigma,
            learning_rate=float(single.schedule.rates[0]),
            strength=strength(reach, sigma, single.schedule.neighborhood) * (winner >= 0),
            target=space.to_training(target[0]),
            before=before.weights,
            after=after.weights,
        )


def _single_step(steps: OnlineSteps, k: int) -> OnlineSteps:
    one, schedule = slice(k, k + 1), steps.schedule
    schedule = schedule._replace(sigmas=schedule.sigmas[one], rates=schedule.rates[one])
    return steps._replace(order=steps.order[one], schedule=schedule)
