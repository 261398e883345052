"""The part of the explorer that keeps a run, its traits and the browser in step."""

import os
import threading
from functools import partial
from typing import Any

import anywidget
import pandas as pd
import traitlets

from .._core.settings import whole
from ..som import SOM
from . import _protocol as protocol
from ._answers import on_nodes
from ._charts import make_charts
from ._display import Outputs
from ._family import close_all
from ._frames import Frame
from ._overlay import lay_over
from ._page import STATIC
from ._parameters import DEFAULTS, Checked
from ._protocol import Message
from ._publisher import Board, Publisher
from ._replay import replay
from ._run import Run
from ._scene import make_scene
from ._settings import describe
from ._sliders import Sliders
from ._stepper import Stepper
from ._still import picture
from ._traits import ViewTraits
from ._worker import Worker, weakly

# The replay and the still picture are renewed once the settings have been left alone this long.
_QUIET_SECONDS = 1.0


def _asset(name: str) -> Any:
    # anywidget watches a path for changes, and keeps every widget that has one alive.
    path = STATIC / name
    return path if os.environ.get("ANYWIDGET_HMR") == "1" else path.read_text("utf-8")


class _Reported(int):
    """An epoch that comes from the timeline, as opposed to one that the user asks for."""


class _SelectedRows(traitlets.TraitType[pd.DataFrame, pd.DataFrame]):
    """A read-only trait that is worked out when it is read."""

    def get(self, obj: Any, cls: Any = None) -> pd.DataFrame:  # noqa: ARG002
        run, frame = obj._wait(obj._rest)
        chosen = on_nodes(run.winners(frame), obj.selected_nodes, run.stage.lattice.n_nodes)
        rows: pd.DataFrame = run.source.take(chosen.nonzero()[0])
        return rows


class LiveMap(anywidget.AnyWidget, ViewTraits):
    """Retrains whenever a parameter changes, and streams each run to the browser."""

    _esm = _asset("explorer.js")
    _css = _asset("explorer.css")

    epoch = Checked(0)
    selected_rows = _SelectedRows(read_only=True)
    _rest = traitlets.Int(None, allow_none=True).tag(sync=True)
    _children = traitlets.Dict().tag(sync=True)
    # Built whenever it is asked for, so that a reloaded page never gets an old one.
    _replay = traitlets.Any().tag(sync=True, to_json=lambda _, widget: widget._pack_replay())

    _closed = True  # until construction has got far enough for there to be anything to close
    _retrains = False

    def _begin(self, fitted: SOM | None, gallery: list[Message], traits: dict[str, Any]) -> None:
        """Open the widget and start the first run. The source and the parameters are set."""
        self._lock = threading.RLock()
        self._outputs = Outputs()
        self._stepper: Stepper | None = None
        self._new_rows: Any = None
        self._replayed: object = None
        self._pictured: object = None
        self._family: dict[str, Any] = {}
        run = Run(self._source, self.columns, self.parameters(), fitted)
        self._publisher = Publisher(Board(run), weakly(self._send_packet))
        self._setup = partial(
            protocol.setup, controls=describe(list(run.parameters)), gallery=gallery
        )
        for name, value in {"selected_nodes": [], **traits}.items():
            setattr(self, name, value)

        self._trainer = Worker("trainer", weakly(self._cancel))
        self._helper, self._painter = Worker("helper"), Worker("painter")
        self._sliders = Sliders(run.parameters, weakly(self._slide))
        self._closed = False
        self._family = {**self._sliders.widgets, **make_charts(), "scene": make_scene()}
        self._children = {name: child.model_id for name, child in self._family.items()}
        self._id = os.urandom(16).hex()
        super().__init__(model_id=self._id)
        self._retrains = True
        self._start(run)

    @property
    def _run(self) -> Run:
        return self._publisher.board.run

    def _wait(self, epoch: int | None = None) -> tuple[Run, Frame]:
        """Return the run for the current settings and its frame, once it has got to `epoch`."""
        while not (run := self._run).wait(epoch):
            if run is self._run:
                raise RuntimeError("This explorer was closed before its map was trained.")
        self._report_epoch()  # `tol` may have ended the run early
        return run, run.frame_at(epoch)

    # Training

    @traitlets.observe("columns", *DEFAULTS)
    def _retrain(self, _: object = None) -> None:
        if not self._retrains:
            return
        with self._lock:
            old, run = self._run, Run(self._source, self.columns, self.parameters())
            self._stepper = None
            self._publisher.update(run=run, step=None, overlay=None)
            old.cancel()
            self._rest = None
            self._start(run)
            self._sliders.show(run.parameters)
        if self.selected_nodes and (old.source, old.shape) != (run.source, run.shape):
            self.selected_nodes = []

    def _start(self, run: Run) -> None:
        publisher, ended = self._publisher, weakly(self._ended)

        def train() -> None:
            run.train(publisher.wake)
            ended(run)

        self._trainer.submit(train)
        publisher.wake()
        self._report_epoch()

    def _cancel(self) -> None:
        self._run.cancel()

    def _ended(self, run: Run) -> None:
        if run is not self._run or self._closed:
            return
        self._renew_later()
        if run.done:
            # Observers may be slow or fail; neither may hold up the next run.
            self._helper.submit(partial(weakly(self._announce), run), "announce")

    def _announce(self, run: Run) -> None:
        if run is not self._run:
            return
        self._lay_new_rows(run)
        self._report_epoch()
        if self.selected_nodes:
            self._notify_rows()

    def _lay_new_rows(self, run: Run) -> None:
        if self._new_rows is not None and self._publisher.board.overlay is None:
            try:
                self._publisher.update(overlay=lay_over(run, self._new_rows)[1])
            except ValueError as error:
                self._publisher.post(protocol.notice(f"The new rows are not shown. {error}"))

    def _slide(self, name: str, value: Any) -> None:
        try:
            setattr(self, name, value)
        except ValueError as error:
            self._publisher.post(protocol.notice(str(error)))
            self._sliders.show(self.parameters())

    # The browser's copy

    def _send_packet(self, packet: Message) -> None:
        with self._lock:
            if not self._closed:
                self.send({"messages": packet["messages"]}, [packet["buffer"]])

    def _pack_replay(self) -> Message:
        return protocol.pack([self._setup(self._id), *replay(self._publisher.board)])

    @traitlets.observe("layer", "n_clusters")
    def _renew_later(self, _: object = None) -> None:
        if self._retrains:
            run, renew = self._run, weakly(self._renew)
            self._painter.submit(lambda: run.cancelled.wait(_QUIET_SECONDS) or renew(run))

    def _renew(self, run: Run) -> None:
        """Bring up to date what a saved notebook keeps: the replay and the still picture."""
        if not (run.done or run.error):
            return
        board = self._publisher.board
        replayed = run.id, board.pinned and board.pinned.id, id(board.overlay)
        with self._lock:
            if not self._closed and replayed != self._replayed:
                self._replayed = replayed
                self.send_state("_replay")
        view = self.layer, self.n_clusters
        if (
            self._outputs.count
            and (pictured := (run.id, view, self._outputs.count)) != self._pictured
        ):
            self._pictured, png = pictured, picture(run, *view)
            if not run.cancelled.is_set():
                self._outputs.renew(self._id, png)

    # The timeline and the selection

    @traitlets.validate("epoch")
    def _seek(self, proposal: dict[str, Any]) -> int:
        # Done here, as observers are not told of a value that stays the same during playback.
        if isinstance(proposal["value"], _Reported):
            return int(proposal["value"])
        run = self._run
        epoch = whole("epoch", proposal["value"], run.epochs if run.is_opened else 0, run.epochs)
        self._leave_steps()
        self._rest = epoch
        return self._shown_epoch()

    def _shown_epoch(self) -> int:
        run, rest = self._run, self._rest
        if run.has(rest):
            return run.frame_at(rest).epoch
        return run.epochs if rest is None else min(rest, run.epochs)

    def _report_epoch(self) -> None:
        self.epoch = _Reported(self._shown_epoch())

    @traitlets.observe("_rest")
    def _rested(self, _: object) -> None:
        if self._stepper is not None and self._stepper.after != self._rest:
            self._leave_steps()
        self._report_epoch()
        if self.selected_nodes:
            self._notify_rows()

    def _leave_steps(self) -> None:
        self._stepper = None
        self._publisher.update(step=None)

    @traitlets.observe("selected_nodes")
    def _notify_rows(self, _: object = None) -> None:
        # Gathering the rows costs time, so it is done only for someone who listens.
        if self._trait_notifiers.get("selected_rows", {}).get("change") and self._run.has(
            self._rest
        ):
            change = {"name": "selected_rows", "old": None, "owner": self, "type": "change"}
            self.notify_change(traitlets.Bunch(change, new=self.selected_rows))

    def close(self) -> None:
        """Stop training, remove every view, and free all child widgets."""
        if self._closed:
            return
        with self._lock:
            self._closed, self._retrains = True, False
        self._cancel()
        for worker in (self._trainer, self._helper, self._painter, self._publisher):
            worker.close()
        super().close()
        close_all([self.layout, self._family])
