"""The one training loop."""

from collections.abc import Generator, Iterator
from functools import cached_property
from typing import Any

import numpy as np

from .._backends import get_backend
from .._backends.cpu.threads import Workers
from .._backends.protocol import Tally
from .._encoding.scaling import fit_scaler
from .._encoding.space import Space
from .._input import ArraySource, Source, spread_positions
from .._types import Array
from ..analysis.clusters import Links
from .codebook import Codebook, Memory, check_size
from .online import OnlineEpochs, Outcome
from .passes import ResidentPasses, StreamedPasses
from .records import Epoch, Fit, Step
from .schedules import Course, Rate, along
from .settings import Settings
from .start import initial_nodes, pca_nodes, typical_sample

_SAMPLE_ROWS = 1024


class Training:
    """One fit. Building it reads and scales the data; `run` trains."""

    def __init__(
        self, source: Source, settings: Settings, seed: int, memory: Memory | None, workers: Workers
    ) -> None:
        if not isinstance(source, ArraySource) and settings.algorithm == "online":
            raise ValueError(
                "Online training takes rows one after another and cannot be distributed. "
                "Use algorithm='batch' with Dask, or pass X.compute()."
            )
        self._source, self._settings, self._workers = source, settings, workers
        self._backend = get_backend(settings.backend)
        self._lattice = settings.lattice(source.n_rows)
        check_size(self._lattice, source.n_features, settings.metric)
        self._sigmas = settings.sigma_range(self._lattice)
        self._rate = Rate(settings.schedule, settings.rate_range(), adaptive=settings.adaptive)
        self._shuffle_seed = seed if settings.shuffle and memory is None else None

        raw = source.take(spread_positions(source.n_rows, _SAMPLE_ROWS))
        scaler = fit_scaler(settings.scaling, source, raw, settings.backend, workers)
        self._space = Space.around(scaler, settings.metric, raw)
        if not self._space.width:
            raise ValueError("X has no value to train on: every cell is missing (NaN).")
        self._typical = typical_sample(self._prepare(raw), self._space)
        self._set_nodes(
            initial_nodes(
                settings.init,
                self._lattice,
                self._space,
                source,
                self._typical,
                seed,
                self._prepare,
            )
        )
        self._passes = StreamedPasses(source, memory, workers)
        if isinstance(source, ArraySource) and not source.on_disk:
            n_passes, any_order = settings.epochs + 1, settings.algorithm == "batch" and not memory
            self._passes = ResidentPasses(
                source, memory, workers, self._codebook, n_passes, any_order=any_order
            )

    def run(self, steps_from: int | None = None) -> Generator[Epoch | Step, None, Fit]:
        """Yield the initial map and each epoch, and return what was learned.

        From the epoch `steps_from` on, online training also yields every step.
        """
        settings, batch = self._settings, self._settings.algorithm == "batch"
        online = OnlineEpochs(
            self._codebook, self._passes, settings, self._rate, self._shuffle_seed, self._workers
        )
        # An epoch can start before the last is measured, unless the measures steer it.
        is_steered = settings.adaptive or settings.tol is not None
        ahead = None if batch or is_steered or steps_from else online.run_ahead()
        # The search that measures one epoch also gives the sums for the next batch, or the result.
        tally = self._passes.tally(self._codebook, sums=batch)
        n_placed = int(tally.hits.sum())
        epoch = self._record(0, tally, n_placed, self._sigmas[0], self._rate.at(0.0))
        history, course = [_measures(epoch)], Course(settings.epochs)
        yield epoch
        for index, turn in enumerate(course, 1):
            before = self._codebook.nodes
            if batch:
                nodes, sigma, rate = self._batch_epoch(turn, tally)
            elif steps_from is not None and index >= steps_from:
                nodes, sigma, rate = yield from online.run_stepwise(before, turn, index)
            else:
                nodes, sigma, rate = next(ahead) if ahead else online.run(before, turn)
            self._set_nodes(nodes)
            if settings.tol is not None:
                settled = self._move_since(before) <= settings.tol * self._spread
                course.observe(settled=settled, can_stop=self._sigmas[0] == self._sigmas[1])
            may_be_last = turn == settings.epochs or settings.tol is not None
            tally = self._passes.tally(self._codebook, sums=batch or may_be_last)
            epoch = self._record(index, tally, n_placed, sigma, rate)
            self._rate.observe(history[-1][0], epoch.quantization_error)
            history.append(_measures(epoch))
            yield epoch
        return self._finish(tally, np.array(history))

    def _prepare(self, raw: Array) -> Array:
        return self._space.prepare(raw, self._settings.backend, self._workers).values

    def _set_nodes(self, nodes: Array) -> None:
        self._codebook = Codebook(self._lattice, self._space, nodes, self._settings.backend)

    def _batch_epoch(self, turn: int, tally: Tally) -> Outcome:
        settings = self._settings
        u = (turn - 1) / max(settings.epochs - 1, 1)
        sigma, rate = along(settings.schedule, self._sigmas, u), self._rate.at(u)
        nodes = self._backend.batch_step(
            self._codebook.nodes,
            tally,
            self._lattice,
            settings.neighborhood,
            sigma,
            rate,
            self._workers,
        )
        if turn < settings.epochs and _have_merged(nodes):
            # Equal nodes tie for every row, and would never part again.
            nodes += (pca_nodes(self._typical, self._lattice) - self._typical.mean(axis=0)) / 100
        angular = settings.metric.angular
        return self._backend.normalize(nodes, settings.metric) if angular else nodes, sigma, rate

    def _move_since(self, before: Array) -> float:
        return float(np.sqrt(np.mean(np.square(self._codebook.nodes - before, dtype=np.float64))))

    @cached_property
    def _spread(self) -> float:
        return float(np.sqrt(self._typical.var(axis=0, dtype=np.float64).mean()))

    def _record(self, index: int, tally: Tally, n_placed: int, sigma: Any, rate: Any) -> Epoch:
        hits = tally.hits.reshape(self._lattice.shape)
        hits.flags.writeable = False
        error = float(np.add.reduce(tally.errors)) / n_placed / self._space.unit
        twisted = tally.twists / n_placed
        return Epoch(index, error, twisted, float(sigma), float(rate), hits, self._codebook)

    def _finish(self, tally: Tally, history: Array) -> Fit:
        codebook, unit = self._codebook, self._space.unit
        labels, (keys, counts, distances) = self._passes.conclude(codebook)
        pairs = np.column_stack(np.divmod(keys, self._lattice.n_nodes))
        errors = tally.errors / np.maximum(tally.hits, 1) / unit
        links = Links(pairs, counts, tally.hits, errors, self._means(tally))
        rank = len(distances) * 99 // 100
        usual = np.partition(distances, rank)[rank] if len(distances) else 0
        notes = (*self._source.notes, *self._notes(tally, len(history) - 1))
        return Fit(codebook, notes, history, labels, links, float(usual) / unit)

    def _means(self, tally: Tally) -> Array | None:
        """Return the mean row of each node; its weight where that would give away a single row."""
        if self._settings.metric.aligns:
            return None
        sums, counts = tally.split(self._space.width)
        means = np.where(counts > 1, sums / np.maximum(counts, 1), self._codebook.nodes)
        return self._space.to_training(means)

    def _notes(self, tally: Tally, n_epochs: int) -> Iterator[str]:
        if n_empty := self._source.n_rows - int(tally.hits.sum()):
            subject = "1 row has" if n_empty == 1 else f"{n_empty:,} rows have"
            yield f"{subject} no measurement, and so no node (−1)."
        if n_unseen := int(np.isnan(self._space.scaler.center).sum()):
            subject = "1 column has" if n_unseen == 1 else f"{n_unseen:,} columns have"
            yield f"{subject} no value at all, and so no part in the map."
        if n_epochs < self._settings.epochs:
            yield f"Stopped after {n_epochs} of {self._settings.epochs} epochs, as tol was met."


def _have_merged(nodes: Array) -> bool:
    if len(nodes) == 1:
        return False
    for first, last in zip(nodes[0].data, nodes[-1].data, strict=True):
        if abs(first - last) > 1e-6 * abs(first):
            return False  # the usual case, without a pass over the nodes
    return bool((np.abs(nodes - nodes[0]) <= 1e-6 * np.abs(nodes[0])).all())


def _measures(epoch: Epoch) -> tuple[float, float, float, float]:
    return epoch.quantization_error, epoch.topographic_error, epoch.sigma, epoch.learning_rate
