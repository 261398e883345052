"""Online epochs, in which the nodes move after every row."""

from collections.abc import Generator, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from .._backends import get_backend
from .._backends.cpu.threads import Workers
from .._backends.protocol import Lesson, Rows, Walk, strength
from .._types import Array, Ints
from .codebook import Codebook, Follower
from .passes import StreamedPasses
from .records import Step
from .schedules import Rate, along
from .settings import Settings

_STEPS_AT_ONCE = 4096

Outcome = tuple[Array, float, float]  # the nodes after an epoch, and its last σ and η


class _Stretch(NamedTuple):
    """Part of an epoch: from step `first` on, the data's rows `numbers`, or ``rows[order]``."""

    first: int
    numbers: Ints
    rows: Rows
    order: Ints
    lesson: Lesson
    follower: Follower | None

    def step(self, k: int) -> "_Stretch":
        one, lesson = slice(k, k + 1), self.lesson
        lesson = lesson._replace(sigmas=lesson.sigmas[one], rates=lesson.rates[one])
        return self._replace(order=self.order[one], lesson=lesson)

    def outcome(self, nodes: Array) -> Outcome:
        return nodes, self.lesson.sigmas[-1], self.lesson.rates[-1]


class OnlineEpochs:
    """The online epochs of one fit, from the map in `start`. `seed` is None for rows in order."""

    def __init__(
        self,
        start: Codebook,
        passes: StreamedPasses,
        settings: Settings,
        rate: Rate,
        seed: int | None,
        workers: Workers,
    ) -> None:
        self._start, self._passes, self._settings = start, passes, settings
        self._rate, self._seed, self._workers = rate, seed, workers
        self._backend = get_backend(settings.backend)
        self._sigmas = settings.sigma_range(start.lattice)
        self._planned, self._curves = range(0), (np.empty(0), np.empty(0))

    def run(self, nodes: Array, turn: int) -> Outcome:
        """Train for one turn of the schedule."""
        for stretch in self._stretches(turn):
            nodes = self._begin(stretch, nodes)()[1]
        return stretch.outcome(nodes)

    def run_ahead(self) -> Iterator[Outcome]:
        """Begin all turns, of which each goes on in the background while the last is measured."""
        stretches = chain.from_iterable(map(self._stretches, range(1, self._settings.epochs + 1)))

        def outcomes(stretch: _Stretch, complete: Walk) -> Iterator[Outcome]:
            for following in stretches:
                nodes = complete()[1]
                complete = self._begin(following, nodes, ahead=True)
                if not following.first:
                    yield stretch.outcome(nodes)
                stretch = following
            yield stretch.outcome(complete()[1])

        first = next(stretches)
        return outcomes(first, self._begin(first, self._start.nodes, ahead=True))

    def run_stepwise(self, nodes: Array, turn: int, index: int) -> Generator[Step, None, Outcome]:
        """Train for one turn, which is the epoch `index`, and yield every step."""
        after = replace(self._start, nodes=nodes)
        for stretch in self._stretches(turn):
            for k, number in enumerate(stretch.numbers):
                before, single = after, stretch.step(k)
                matches, nodes = self._begin(single, before.nodes)()
                after = replace(before, nodes=nodes)
                place = index, stretch.first + k, int(number)
                yield self._describe(place, single, matches.best, before, after)
        return stretch.outcome(nodes)

    @cached_property
    def _shuffler(self) -> np.random.Generator:
        return np.random.default_rng([self._seed or 0, 1])

    def _stretches(self, turn: int) -> Iterator[_Stretch]:
        n_rows = self._passes.n_rows
        order, follower = np.arange(n_rows), self._passes.follower(self._start)
        if self._seed is not None:
            self._shuffler.shuffle(order)
        for part, rows, local_order in self._passes.in_order(self._start, order):
            lesson = self._lesson((turn - 1) * n_rows + part.start, len(local_order))
            yield _Stretch(part.start, order[part], rows, local_order, lesson, follower)

    def _lesson(self, first: int, n_steps: int) -> Lesson:
        """Return the σ and η of some steps. Those of short epochs are worked out together."""
        settings = self._settings
        if first + n_steps > self._planned.stop:
            all_steps = settings.epochs * self._passes.n_rows
            count = n_steps if settings.adaptive else max(n_steps, _STEPS_AT_ONCE)
            self._planned = range(first, min(first + count, all_steps))
            u = np.arange(first, self._planned.stop, dtype=np.float64) / max(all_steps - 1, 1)
            self._curves = along(settings.schedule, self._sigmas, u), self._rate.at(u)
        steps = slice(first - self._planned.start, first - self._planned.start + n_steps)
        sigmas, rates = self._curves
        return Lesson(sigmas[steps], rates[steps], self._start.lattice, settings.neighborhood)

    def _begin(self, stretch: _Stretch, nodes: Array, *, ahead: bool = False) -> Walk:
        follower = stretch.follower
        return self._backend.begin_walk(
            stretch.rows,
            stretch.order,
            nodes,
            self._settings.metric,
            self._workers,
            lesson=stretch.lesson,
            context=follower.context if follower else None,
            starts=follower.advance(len(stretch.order)) if follower else None,
            ahead=ahead,
        )

    def _describe(
        self,
        place: tuple[int, int, int],
        single: _Stretch,
        best: Ints,
        before: Codebook,
        after: Codebook,
    ) -> Step:
        metric, lattice, space = self._settings.metric, before.lattice, before.space
        winner, sigma = int(best[0]), float(single.lesson.sigmas[0])
        row = Rows(single.rows.values[single.order], single.rows.gaps)
        target = row.values
        if metric.needs_fitting(gaps=row.gaps):
            target = self._backend.align(target, before.nodes, best, metric, self._workers)
        distance = self._backend.distances(row, before.nodes, metric, self._workers, 1)[0, winner]
        reach = lattice.distance(winner, np.arange(lattice.n_nodes)).reshape(lattice.shape)
        return Step(
            *place,
            winner=winner,
            distance=float(distance) / space.unit if winner >= 0 else np.nan,
            sigma=sigma,
            learning_rate=float(single.lesson.rates[0]),
            strength=strength(reach, sigma, single.lesson.neighborhood) * (winner >= 0),
            target=space.to_training(target[0]),
            before=before.weights,
            after=after.weights,
        )
