"""The one training loop."""

from collections.abc import Generator, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from .._backends import Backend
from .._backends.protocol import EpochOutcome, NodeSums
from .._encoding.columns import TrainingColumns
from .._encoding.fitting import FittedSpace
from .._input import Source, spread_positions
from .._types import Array
from ..analysis.clusters import Links
from .anomaly import AnomalyCalibration, consecutive_sample
from .codebook import Codebook, TemporalSettings, check_size
from .online import OnlineEpochs
from .passes import ResidentPasses, StreamedPasses
from .records import Epoch, Fit, Step
from .relocation import RELOCATION_SIGMAS, relocate
from .schedules import EpochPlan, Rate, along, rate_range, sigma_range
from .settings import Settings
from .start import initial_nodes, pca_nodes, typical_sample

_START_ROWS = 1024


def check_trainable(chosen: TrainingColumns, settings: Settings) -> None:
    """Refuse a fit that cannot be done, before any pass over the rows."""
    source = chosen.source
    if source.is_distributed and settings.algorithm == "online":
        raise ValueError(
            "Online training takes rows one after another and cannot be distributed. "
            "Use algorithm='batch' with Dask, or pass X.compute()."
        )
    check_size(settings.lattice(source.n_rows), len(chosen.expansion.column_of), settings.metric)


class Training:
    """One fit on the rows of `source`, in a space that was fitted to them."""

    def __init__(
        self,
        source: Source,
        fitted: FittedSpace,
        settings: Settings,
        seed: int,
        temporal: TemporalSettings | None,
        backend: Backend,
    ) -> None:
        space, sample = fitted.space, fitted.sample
        settings = replace(settings, metric=space.metric)
        self._source, self._space, self._settings, self._backend = source, space, settings, backend
        self._fitted, self._temporal = fitted, temporal
        self._lattice = settings.lattice(source.n_rows)
        self._sigmas = sigma_range(settings, self._lattice, source.n_rows)
        self._rate = Rate(settings.schedule, rate_range(settings), adaptive=settings.adaptive)
        self._shuffle_seed = seed if settings.shuffle and temporal is None else None
        self._sample = sample[spread_positions(len(sample), _START_ROWS)]
        self._typical = typical_sample(self._prepare(self._sample), space)
        # A σ that the user gives is obeyed as it stands, and at η = 0 nothing is to move.
        may_relocate = not settings.sigma and any(rate_range(settings))
        self._relocation_sigmas = [
            s for s in RELOCATION_SIGMAS if may_relocate and s > self._sigmas[1]
        ]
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
        self._passes = StreamedPasses(source, temporal, backend)
        # Rows that take their size from the nodes must be prepared anew in every epoch.
        self._rows_change = fitted.has_gaps and space.fits_gaps
        if source.in_memory and not self._rows_change:
            self._passes = ResidentPasses(source, temporal, backend, self._codebook, settings)

    def run(self, steps_from: int | None = None) -> Generator[Epoch | Step, None, Fit]:
        """Yield the initial map and each epoch, and return what was learned.

        From the epoch `steps_from` on, online training also yields every step.
        """
        settings, batch = self._settings, self._settings.algorithm == "batch"
        online = OnlineEpochs(
            self._codebook, self._passes, settings, self._rate, self._shuffle_seed, self._backend
        )
        is_steered = settings.adaptive or settings.tol is not None or bool(self._relocation_sigmas)
        is_steered = is_steered or self._rows_change
        outcomes = None if batch or is_steered or steps_from else online.run_all()
        # The search that measures one epoch also gives the sums for the next batch, or the result.
        sums = self._passes.node_sums(self._codebook, features=batch)
        n_placed = int(sums.hits.sum())
        epoch = self._record(0, sums, n_placed, self._sigmas[0], self._rate.at(0.0))
        history, plan = [_measures(epoch)], EpochPlan(settings.epochs)
        yield epoch
        for index, turn in enumerate(plan, 1):
            if self._relocation_sigmas and self._relocate(turn, sums) and batch:
                sums = self._passes.node_sums(self._codebook, features=True)
            before = self._codebook.nodes
            if batch:
                nodes, sigma, rate = self._batch_epoch(turn, sums)
            elif steps_from is not None and index >= steps_from:
                nodes, sigma, rate = yield from online.run_stepwise(before, turn, index)
            else:
                nodes, sigma, rate = next(outcomes) if outcomes else online.run(before, turn)
            # Rows that take their size from the nodes could not keep the nodes at theirs.
            self._set_nodes(self._space.scale_as_rows(nodes) if self._rows_change else nodes)
            if settings.tol is not None:
                settled = self._move_since(before) <= settings.tol * self._spread
                plan.observe(settled=settled, can_stop=self._sigmas[0] == self._sigmas[1])
            may_be_last = turn == settings.epochs or settings.tol is not None
            sums = self._passes.node_sums(self._codebook, features=batch or may_be_last)
            epoch = self._record(index, sums, n_placed, sigma, rate)
            self._rate.observe(history[-1][0], epoch.quantization_error)
            history.append(_measures(epoch))
            yield epoch
        return self._finish(sums, np.array(history))

    def _prepare(self, raw: Array) -> Array:
        return self._space.prepare(raw, self._backend).values

    def _set_nodes(self, nodes: Array) -> None:
        self._codebook = Codebook(self._lattice, self._space, nodes, self._settings.backend)

    def _progress(self, turn: int) -> float:
        return (turn - 1) / max(self._settings.epochs - 1, 1)

    def _relocate(self, turn: int, sums: NodeSums) -> bool:
        """Move spare nodes if σ has fallen far enough for that; return whether any moved."""
        sigma = along(self._settings.schedule, self._sigmas, self._progress(turn))
        if sigma > max(self._relocation_sigmas):
            return False
        self._relocation_sigmas = [lower for lower in self._relocation_sigmas if lower < sigma]
        before = self._codebook
        self._codebook = relocate(
            before, before.prepare(self._sample, self._backend), sums.hits, self._backend
        )
        return self._codebook is not before

    def _batch_epoch(self, turn: int, sums: NodeSums) -> EpochOutcome:
        settings, u = self._settings, self._progress(turn)
        sigma, rate = along(settings.schedule, self._sigmas, u), self._rate.at(u)
        nodes = self._backend.batch_update(
            self._codebook.nodes,
            sums,
            self._lattice,
            settings.neighborhood,
            sigma,
            rate,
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

    def _record(self, index: int, sums: NodeSums, n_placed: int, sigma: Any, rate: Any) -> Epoch:
        hits = sums.hits.reshape(self._lattice.shape)
        hits.flags.writeable = False
        error = float(np.add.reduce(sums.errors)) / n_placed / self._space.unit
        topographic = sums.n_topographic_errors / n_placed
        return Epoch(index, error, topographic, float(sigma), float(rate), hits, self._codebook)

    def _finish(self, sums: NodeSums, history: Array) -> Fit:
        codebook, unit = self._codebook, self._space.unit
        labels, (keys, counts) = self._passes.conclude(codebook)
        pairs = np.column_stack(np.divmod(keys, self._lattice.n_nodes))
        errors = sums.errors / np.maximum(sums.hits, 1) / unit
        links = Links(pairs, counts, sums.hits, errors, self._means(sums))
        notes = (*self._fitted.notes, *self._notes(sums, len(history) - 1))
        sample, temporal = self._fitted.sample, self._temporal
        if temporal is not None:
            sample, temporal = consecutive_sample(self._source, temporal, len(sample))
        sigma, neighborhood = float(history[-1, 2]), self._settings.neighborhood
        anomalies = AnomalyCalibration(codebook, sample, temporal, sums.hits, sigma, neighborhood)
        return Fit(codebook, notes, history, labels, links, anomalies)

    def _means(self, sums: NodeSums) -> Array | None:
        """Return the mean row of each node; its weight where that would give away a single row."""
        if self._settings.metric.aligns:
            return None
        means = np.where(
            sums.counts > 1, sums.sums / np.maximum(sums.counts, 1), self._codebook.nodes
        )
        return self._space.to_training(means)

    def _notes(self, sums: NodeSums, n_epochs: int) -> Iterator[str]:
        if n_empty := self._source.n_rows - int(sums.hits.sum()):
            subject = "1 row has" if n_empty == 1 else f"{n_empty:,} rows have"
            lack = (
                "no measurement or no direction"
                if self._space.needs_direction
                else "no measurement"
            )
            yield f"{subject} {lack}, and so no node (−1)."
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
