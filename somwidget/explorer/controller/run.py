"""One fit, and the frames that it leaves. Another thread may wait for them."""

import copy
import itertools
import math
import threading
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from ..._core.records import HISTORY_COLUMNS, Epoch
from ..._core.sparse import lattice_within_limit
from ..._input import Table
from ..._types import Ints
from ...som import SOM
from ...temporal import TemporalSOM
from ..data.column_plan import ColumnPlan
from ..data.table import ExplorerTable
from .coordinates import Coordinates
from .frames import Frame, FrameBuilder
from .node_summaries import NodeSummaries
from .parameters import applicable, check

MAX_NODES = 250_000
# A longer run keeps every second, third... epoch, so that it stays within all three budgets.
MAX_FRAMES = 1000
FRAME_BYTES = 48e6  # held by Python and by the browser
CODEBOOK_BYTES = 192e6  # held by Python
# Codebooks travel with their frames only if all of them together are this small.
SENT_CODEBOOK_BYTES = 8e6

# What frames call the columns of a map's history.
MEASURES = dict(zip(HISTORY_COLUMNS[:4], ("qe", "te", "sigma", "rate"), strict=True))
# Playback shows the first frame for longer than this.
_FIRST_FRAME_SECONDS = 0.05
_ids = itertools.count(1)


class Run:
    """The map for one set of parameters. Given a `fitted` map, it shows that without training.

    Making a run checks the parameters; `train` does the work.
    """

    _builder: FrameBuilder  # set before the first frame is made

    def __init__(
        self,
        table: ExplorerTable,
        plan: ColumnPlan,
        parameters: dict[str, Any],
        fitted: SOM | None = None,
    ) -> None:
        parameters = applicable(parameters, table)
        settings = check(parameters)
        lattice, self.metric = settings.lattice(table.n_rows), settings.metric
        if table.sparse is not None:
            lattice = lattice_within_limit(settings, table.n_rows, len(plan.names))
        self.lattice = lattice if fitted is None else fitted.lattice_
        self.id = next(_ids)
        self.table, self.plan, self.parameters = table, plan, parameters
        self.columns, self.data = plan.names, plan.data
        self.is_prefitted = fitted is not None
        kind: type[SOM] = SOM if table.lengths is None else TemporalSOM
        # What `iter_fit` and `iter_steps` take beside the rows.
        self.fit_keywords: dict[str, Any] = {"lengths": table.lengths}
        if table.target is not None:
            kind, self.fit_keywords = table.target.kind, {"y": table.target.y}
        self.som = kind(**parameters | plan.keywords) if fitted is None else fitted
        self.history = [] if fitted is None else _history(fitted)
        self.epochs: int = parameters["epochs"]
        if self.is_prefitted:
            self.epochs = self.history[-1]["epoch"] if self.history else 0
        self.frames: list[Frame] = []
        self.stride = 1
        self.error: Exception | None = None
        self.done = False
        self.cancelled = threading.Event()
        self._progress = threading.Condition()
        self._is_urgent = threading.Event()
        self._winners: dict[bool, tuple[Frame, Ints]] = {}

    @property
    def rows(self) -> Table:
        """The trained columns of the table's loaded rows."""
        return self._builder.rows

    @property
    def drawn_rows(self) -> Table:
        """The trained columns of the drawn rows."""
        return self._builder.drawn_rows

    @property
    def features(self) -> list[str]:
        """The names of the features that the columns become."""
        return self._builder.features

    @property
    def coordinates(self) -> Coordinates:
        """The coordinates in which the run is drawn."""
        return self._builder.coordinates

    @property
    def own_units(self) -> bool:
        """Whether prototypes are in the columns' own units, as opposed to being shapes only."""
        return self._builder.own_units

    def train(self, on_progress: Callable[[], None]) -> None:
        """Fit the map, calling `on_progress` after each frame and at the end. Never raises."""

        def report() -> None:
            with self._progress:
                self._progress.notify_all()
            on_progress()

        try:
            _check_size(self.lattice.n_nodes)
            if self.is_prefitted:
                self._measure_fitted()
            else:
                self._fit(report)
        except Exception as error:  # noqa: BLE001 - the widget shows it, and `wait` raises it
            self.error = error
        report()

    def yield_to_first_frame(self) -> None:
        """Pause after the first frame, unless Python is waiting for the result.

        Training would take the cores and the GIL from those who send and paint that frame.
        """
        if len(self.frames) == 1 and not (self.done or self.error):
            self._is_urgent.wait(_FIRST_FRAME_SECONDS)

    def cancel(self) -> None:
        """End the fit, and whatever still waits for it."""
        self.cancelled.set()
        self._is_urgent.set()
        with self._progress:
            self._progress.notify_all()

    def has(self, epoch: int | None) -> bool:
        """Return whether the frame for `epoch` is there; None means the last."""
        reached = epoch is not None and bool(self.frames) and self.frames[-1].epoch >= epoch
        return self.done or reached

    def wait(self, epoch: int | None = None) -> bool:
        """Wait until the run `has` the epoch. False if it was cancelled first."""
        self._is_urgent.set()
        with self._progress:
            while not (self.has(epoch) or self.error or self.cancelled.is_set()):
                self._progress.wait(0.1)  # Windows delivers Ctrl-C only between waits
        if self.error is not None:
            raise self.error
        return self.has(epoch)

    def frame_at(self, epoch: int | None) -> Frame:
        """Return the kept frame nearest to `epoch`; None means the last."""
        if epoch is None:
            return self.frames[-1]
        return min(self.frames, key=lambda frame: abs(frame.epoch - epoch))

    def winners(self, frame: Frame) -> Ints:
        """Return the node of every row in a frame."""
        # The last frame's are kept beside one other's, since the segments keep needing them.
        is_last = self.done and frame is self.frames[-1]
        known = self._winners.get(is_last)
        if known is None or known[0] is not frame:
            rows = self.data if self.table.is_dask else self.rows
            is_final = is_last and not self.is_prefitted
            som = frame.som  # a classifier's own `predict` would give classes
            nodes = som.labels_ if is_final else SOM.predict(som, rows, self.table.lengths)
            known = self._winners[is_last] = frame, np.asarray(nodes)
        return known[1]

    def loaded_winners(self, frame: Frame) -> Ints:
        """Return the nodes of the rows that the table has loaded."""
        winners: Ints = frame.fields["winners"] if self.table.is_dask else self.winners(frame)
        return winners

    @cached_property
    def node_summaries(self) -> NodeSummaries:
        """The loaded rows' columns on the final map. Only for a run that is done."""
        return NodeSummaries(self.table.column_values, self.loaded_winners(self.frames[-1]))

    def _fit(self, report: Callable[[], None]) -> None:
        for epoch in self.som.iter_fit(self.data, **self.fit_keywords, cancel=self.cancelled):
            if epoch.index == 0:
                self._builder = FrameBuilder(self.table, self.plan, self.metric, self.som.at(epoch))
                with_codebooks = self._choose_stride()
            if epoch.index % self.stride == 0 and epoch.index < self.epochs:
                self.frames.append(self._frame(epoch).with_prototypes(with_codebooks))
                report()
        if not self.som.__sklearn_is_fitted__():
            return
        # The estimator was told its columns, so it does not know why the others were left out.
        fit = self.som._fit
        notes = dict.fromkeys([*self.plan.notes(self.table.set_aside), *fit.notes])
        self.som._fit = replace(fit, notes=tuple(notes))
        if self.frames[-1].epoch == epoch.index:
            self.frames[-1] = self._as_last(self.frames[-1])
        else:
            self.frames.append(self._as_last(self._frame(epoch)))
        self.done = True

    def _measure_fitted(self) -> None:
        som, lengths = self.som, self.table.lengths
        self._builder = FrameBuilder(self.table, self.plan, self.metric, som)
        rows = self.data if self.table.is_dask else self.rows
        # The errors are those of the rows given now, which need not be the training rows.
        measures = (self.history.pop() if self.history else dict.fromkeys(MEASURES.values())) | {
            "epoch": self.epochs,
            "qe": som.quantization_error(rows, lengths=lengths),
            "te": som.topographic_error(rows, lengths=lengths),
        }
        frame = self._builder.build(som, som.hits(rows, lengths=lengths), measures)
        self.frames.append(self._as_last(frame))
        self.done = True

    def _choose_stride(self) -> bool:
        """Choose the stride. Returns whether frames carry their codebooks."""
        n_nodes = self.lattice.n_nodes
        codebook = 4 * n_nodes * len(self.features)
        frame = 28 * n_nodes + 4 * len(self.table.drawn)
        most = min(MAX_FRAMES, FRAME_BYTES / frame, CODEBOOK_BYTES / codebook)
        self.stride = math.ceil(self.epochs / max(1, most))
        return (self.epochs // self.stride + 1) * codebook <= SENT_CODEBOOK_BYTES

    def _frame(self, epoch: Epoch) -> Frame:
        values = epoch.quantization_error, epoch.topographic_error, epoch.sigma, epoch.learning_rate
        measures, n_rows = _measures(epoch.index, values), self.table.n_rows
        # An epoch is measured on the rows that the next one sees. No sample holds over half.
        if epoch.rows < n_rows and (n_measured := int(epoch.hits.sum())) <= n_rows // 2:
            measures["sample"] = n_measured
        return self._builder.build(self.som.at(epoch), epoch.hits, measures)

    def _as_last(self, frame: Frame) -> Frame:
        # A copy, since the user is handed `self.som` and may fit it again.
        final = replace(frame, som=copy.copy(self.som))
        return final.with_prototypes(
            4 * self.lattice.n_nodes * len(self.features) <= SENT_CODEBOOK_BYTES
        )


def _measures(epoch: int, values: Any) -> dict[str, Any]:
    return {"epoch": epoch, **dict(zip(MEASURES.values(), values, strict=True))}


def _history(som: SOM) -> list[dict[str, Any]]:
    lines = som.history_[[*MEASURES]].to_numpy().tolist() if hasattr(som, "history_") else []
    stride = math.ceil(len(lines) / MAX_FRAMES) or 1
    return [_measures(epoch, lines[epoch]) for epoch in range(len(lines) - 1, -1, -stride)][::-1]


def _check_size(n_nodes: int) -> None:
    if n_nodes > MAX_NODES:
        raise ValueError(
            f"The explorer draws maps of up to {MAX_NODES:,} nodes, got {n_nodes:,}. "
            "Use SOM and somwidget.plot for larger ones."
        )
