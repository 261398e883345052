"""The one training loop."""

import math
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
from .._input.sample_weights import counted_rows
from .._sparse_rows import SparseRows
from .._types import Array, Ints
from .anomaly import AnomalyCalibration, consecutive_sample
from .checkpoint import Checkpoint, RowsSignature, other_rows
from .codebook import Codebook, TemporalSettings, check_size
from .epoch_rows import EpochRows
from .online import OnlineEpochs
from .outcome import LazyLinkage, node_links, note_rows_without_node
from .records import Epoch, Fit, Step
from .relocation import RELOCATION_SIGMAS, relocate
from .schedules import EpochPlan, PlanState, Rate, along, rate_range, sigma_range
from .settings import Settings
from .sparse import relocate_in_span, why_not_trainable
from .start import initial_nodes, pca_nodes, typical_sample
from .subsampling import settling_factors, step_factors

_START_ROWS = 1024
_MEASURED_EDGES = 64


def check_trainable(
    chosen: TrainingColumns, settings: Settings, temporal: TemporalSettings | None
) -> None:
    """Refuse a fit that cannot be done, before any pass over the rows."""
    source = chosen.source
    if source.is_sparse and (reason := why_not_trainable(settings, chosen.expansion)):
        raise ValueError(reason)
    if source.is_distributed and settings.algorithm == "online":
        raise ValueError(
            "Online training takes rows one after another and cannot be distributed. "
            "Use algorithm='batch' with Dask, or pass X.compute()."
        )
    if source.weights is not None and temporal is not None and settings.algorithm == "online":
        raise ValueError(
            "Online training repeats a weighted row, which would change a sequence. Use "
            "algorithm='batch' with sample_weight."
        )
    lattice = settings.lattice(counted_rows(source))
    check_size(lattice, len(chosen.expansion.column_of), settings.metric)


class Training:
    """One fit on the rows of `source`, in a space that was fitted to them.

    Given an `unfinished` fit of the same rows, it goes on from there.
    """

    def __init__(
        self,
        source: Source,
        fitted: FittedSpace,
        settings: Settings,
        seed: int,
        temporal: TemporalSettings | None,
        backend: Backend,
        unfinished: Fit | None = None,
    ) -> None:
        self._source, self._fitted, self._temporal = source, fitted, temporal
        self._backend, self._n_rows = backend, counted_rows(source)
        self._lattice = settings.lattice(self._n_rows)
        order_matters = temporal is not None or settings.algorithm == "online"
        order = fitted.sampler.order_signature() if order_matters else 0.0
        signature = RowsSignature(source.n_rows, fitted.signature, order)
        start = Checkpoint(0, PlanState(), seed, signature, ())
        self._space = fitted.space
        if unfinished is not None and unfinished.checkpoint is not None:
            start = unfinished.checkpoint
            start.signature.check(signature)
            self._check_same_map(unfinished.codebook)
            self._space = unfinished.codebook.space
        self._start = start
        self._settings = settings = replace(settings, metric=self._space.metric)
        self._is_angular = settings.metric.angular
        has_context = temporal is not None and temporal.influence > 0
        self._sigmas = sigma_range(settings, self._lattice, self._n_rows, has_context=has_context)
        self._plan, self._rate = EpochPlan(settings.epochs, start.plan), Rate(settings, start.plan)
        self._sample = fitted.sample[spread_positions(len(fitted.sample), _START_ROWS)]
        self._typical = typical_sample(self._prepare(self._sample), self._space)
        # A σ that the user gives is obeyed as it stands, and at η = 0 nothing is to move.
        may_relocate = not settings.sigma and any(rate_range(settings))
        self._relocation_sigmas = [
            s for s in RELOCATION_SIGMAS if may_relocate and s > self._sigmas[1]
        ]
        self._n_relocations = start.plan.n_relocations
        self._set_nodes(self._initial_nodes() if unfinished is None else unfinished.codebook.nodes)
        self._rows = EpochRows(
            source, fitted, self._codebook, settings, self._sigmas, temporal, backend
        )
        self._is_subsampled, self._n_placed = self._rows.n_sampled_turns > 0, 0.0
        self._history = [tuple(line) for line in start.history[: start.epoch + 1]]

    def run(self, steps_from: int | None = None) -> Generator[Epoch | Step, None, Fit]:
        """Yield the initial map and each epoch, and return what was learned.

        From the epoch `steps_from` on, online training also yields every step.
        """
        settings, plan, rows = self._settings, self._plan, self._rows
        batch, index = settings.algorithm == "batch", self._start.epoch
        outcomes = None if batch or steps_from else self._online_outcomes()
        # The search that measures one epoch also gives the sums for the next batch, or the result.
        sums = self._measure()
        yield self._first_record(sums)
        while (turn := plan.next_turn) is not None:
            plan.turn, index = turn, index + 1
            if self._relocation_sigmas and self._relocate(turn, sums) and batch:
                sums = rows.of(turn).node_sums(self._codebook, features=True)
            before = self._codebook.nodes
            if batch:
                nodes, sigma, rate = self._batch_epoch(turn, sums)
            elif steps_from is not None and index >= steps_from:
                nodes, sigma, rate = yield from self._online.run_stepwise(before, turn, index)
            else:
                nodes, sigma, rate = next(outcomes) if outcomes else self._online.run(before, turn)
            # Rows that take their size from the nodes could not keep the nodes at theirs.
            self._set_nodes(self._space.scale_as_rows(nodes) if rows.follow_nodes else nodes)
            if settings.tol is not None:
                settled = self._move_since(before) <= settings.tol * self._spread
                plan.observe(settled=settled, can_stop=self._sigmas[0] == self._sigmas[1])
            sums = self._measure()
            self._history.append(self._line(sums, sigma, rate, turn))
            # Errors on two different samples say nothing of how training goes.
            if settings.adaptive and not rows.is_sampled(turn):
                self._rate.observe(self._history[-2][0], self._history[-1][0])
            yield self._record(index, sums)
        return self._finish(sums)

    def complete(self) -> Fit:
        """Run to the end, and return what was learned."""
        records = self.run()
        while True:
            try:
                next(records)
            except StopIteration as end:
                fit: Fit = end.value
                return fit

    def _check_same_map(self, begun: Codebook) -> None:
        if begun.lattice != self._lattice:
            raise other_rows("the map's shape or topology has changed")
        ours, theirs = self._space, begun.space
        if (ours.metric.name, ours.encoding.name) != (theirs.metric.name, theirs.encoding.name):
            raise other_rows("the metric or the scaling has changed")
        if ours.encoding.expansion.feature_names != theirs.encoding.expansion.feature_names:
            raise other_rows("X has other columns or levels to train on")

    def _initial_nodes(self) -> Array:
        return initial_nodes(
            self._settings.init,
            self._lattice,
            self._space,
            self._source,
            self._typical,
            self._start.seed,
            self._prepare,
        )

    @cached_property
    def _online(self) -> OnlineEpochs:
        settings = self._settings
        seed = self._start.seed if settings.shuffle and self._temporal is None else None
        online = OnlineEpochs(
            self._codebook,
            self._rows.whole,
            settings,
            self._sigmas,
            self._rate,
            seed,
            self._backend,
            self._n_rows,
        )
        online.skip(self._start.epoch)
        return online

    def _online_outcomes(self) -> Iterator[EpochOutcome] | None:
        """Return the outcomes of all epochs to come, unless each depends on the last's measures."""
        settings, first = self._settings, self._plan.next_turn
        is_steered = settings.adaptive or settings.tol is not None or self._relocation_sigmas
        if is_steered or self._rows.follow_nodes or first is None:
            return None
        return self._online.run_from(first)

    def _prepare(self, raw: Array) -> Array:
        return self._space.prepare(raw, self._backend).values

    def _set_nodes(self, nodes: Array) -> None:
        self._codebook = Codebook(self._lattice, self._space, nodes, self._settings.backend)

    @cached_property
    def _schedule(self) -> tuple[list[float], list[float]]:
        """The progress and σ of each batch turn, from turn 1."""
        epochs = self._settings.epochs
        progress = np.arange(epochs) / max(epochs - 1, 1)
        return progress.tolist(), along(self._settings.schedule, self._sigmas, progress).tolist()

    def _measure(self) -> NodeSums:
        """Match the rows that the next turn sees, or at the end all rows."""
        turn = self._plan.next_turn
        features = turn is None or self._settings.algorithm == "batch"
        return self._rows.of(turn).node_sums(self._codebook, features=features)

    def _relocate(self, turn: int, sums: NodeSums) -> bool:
        """Move spare nodes if σ has fallen far enough for that; return whether any moved."""
        n_due = sum(self._schedule[1][turn - 1] <= limit for limit in self._relocation_sigmas)
        if n_due <= self._n_relocations:
            return False
        self._n_relocations, before = int(n_due), self._codebook
        sample = before.prepare(self._sample, self._backend)
        if isinstance(sample.values, SparseRows):
            self._codebook = relocate_in_span(before, sample.values, sums.hits, self._backend)
        else:
            self._codebook = relocate(before, sample, sums.hits, self._backend)
        return self._codebook is not before

    def _batch_epoch(self, turn: int, sums: NodeSums) -> EpochOutcome:
        settings, (progress, sigmas) = self._settings, self._schedule
        sigma, rate = sigmas[turn - 1], self._rate.at(progress[turn - 1])
        wider, longer = self._factors(turn, sigma, sums) if self._is_subsampled else (1, 1)
        nodes = self._backend.batch_update(
            self._codebook.nodes,
            sums,
            self._lattice,
            settings.neighborhood,
            sigma * wider,
            rate * longer,
        )
        if turn < settings.epochs and _have_merged(nodes):
            # Equal nodes tie for every row, and would never part again.
            nodes += (pca_nodes(self._typical, self._lattice) - self._typical.mean(axis=0)) / 100
        if self._is_angular:
            nodes = self._backend.normalize(nodes, settings.metric)
        return nodes, sigma, rate

    def _factors(self, turn: int, sigma: float, sums: NodeSums) -> tuple[float, float]:
        if self._rows.is_sampled(turn):
            return step_factors(self._codebook, sums, sigma, self._edges, self._backend)
        return settling_factors(self._settings, turn)

    @cached_property
    def _edges(self) -> Ints:
        edges = self._lattice.edges()
        return edges[spread_positions(len(edges), _MEASURED_EDGES)]

    def _move_since(self, before: Array) -> float:
        return float(np.sqrt(np.mean(np.square(self._codebook.nodes - before, dtype=np.float64))))

    @cached_property
    def _spread(self) -> float:
        return float(np.sqrt(self._typical.var(axis=0, dtype=np.float64).mean()))

    def _line(self, sums: NodeSums, sigma: Any, rate: Any, turn: int) -> tuple[float, ...]:
        """Return an epoch's line of the history."""
        if self._is_subsampled or not self._n_placed:
            self._n_placed = float(sums.hits.sum()) or math.inf  # a sample may hold only gaps
        n_placed = self._n_placed
        error = float(np.add.reduce(sums.errors)) / n_placed / self._space.unit
        topographic = sums.n_topographic_errors / n_placed
        return error, topographic, float(sigma), float(rate), self._rows.count(turn)

    def _first_record(self, sums: NodeSums) -> Epoch:
        line = self._line(sums, self._sigmas[0], self._rate.at(0.0), 0)
        if not self._history:
            self._history.append(line)
        elif not math.isclose(line[0], self._history[-1][0], rel_tol=1e-3, abs_tol=1e-9):
            raise other_rows("the map does not fit X as it fitted those rows")
        return self._record(self._start.epoch, sums)

    def _record(self, index: int, sums: NodeSums) -> Epoch:
        hits = sums.hits.reshape(self._lattice.shape)
        hits.setflags(write=False)
        plan, rate, start = self._plan, self._rate, self._start
        state = PlanState(plan.turn, plan.stride, rate.gain, rate.has_fallen, self._n_relocations)
        checkpoint = Checkpoint(index, state, start.seed, start.signature, self._history)
        error, topographic, sigma, eta, n_rows = self._history[-1]
        return Epoch(
            index, error, topographic, sigma, eta, int(n_rows), hits, self._codebook, checkpoint
        )

    def _finish(self, sums: NodeSums) -> Fit:
        source, codebook, settings = self._source, self._codebook, self._settings
        labels, pairs = self._rows.whole.conclude(codebook)
        links, history = node_links(source, codebook, sums, pairs), np.array(self._history)
        notes = [*self._fitted.notes, *note_rows_without_node(source, codebook, sums)]
        if self._is_subsampled:
            notes.append(
                "The early epochs trained on a growing sample, and the last ones on every row. "
                "history_ has the numbers; subsample=False uses every row throughout."
            )
        if (n_epochs := len(history) - 1) < settings.epochs:
            notes.append(f"Stopped after {n_epochs} of {settings.epochs} epochs, as tol was met.")
        sample, temporal = self._fitted.sample, self._temporal
        if temporal is not None:
            sample, temporal = consecutive_sample(source, temporal, len(sample))
        anomalies = AnomalyCalibration(
            codebook, sample, temporal, links.hits, float(history[-1, 2]), settings.neighborhood
        )
        linked = LazyLinkage(codebook, sample) if temporal is None else None
        return Fit(codebook, tuple(notes), history, labels, links, anomalies, linked=linked)


def _have_merged(nodes: Array) -> bool:
    if len(nodes) == 1:
        return False
    for first, last in zip(nodes[0].data, nodes[-1].data, strict=True):
        if abs(first - last) > 1e-6 * abs(first):
            return False  # the usual case, without a pass over the nodes
    return bool((np.abs(nodes - nodes[0]) <= 1e-6 * np.abs(nodes[0])).all())
