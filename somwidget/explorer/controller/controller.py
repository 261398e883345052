"""The explorer's state, and every command that changes it."""

import threading
from collections.abc import Callable, Hashable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from ..._backends import can_start_threads
from ..._core.records import Step
from ..._core.settings import choice, whole
from ...segments import Segments
from ...som import SOM
from ..data.column_plan import (
    ENCODING_PARAMETERS,
    ColumnRequest,
    parameters_of_fitted,
    plan_columns,
    plan_for_fitted,
)
from ..data.loading import load_input
from ..data.table import ExplorerTable
from . import selection
from .code import training_code
from .column_edits import ColumnEdit
from .events import (
    DisplayChanged,
    DisplayState,
    Event,
    Notice,
    PlayRequested,
    RunEnded,
    SelectedRowsChanged,
    ValueChanged,
)
from .frames import Frame
from .new_rows import place_new_rows
from .opening import Opening, check_segments, parameters_of
from .parameters import DEFAULTS, default_scaling, detached, is_same, resolve
from .run import Run
from .scoring import HeldOutScore, held_out_score
from .segmenting import SegmentHistory, Version, is_same_map
from .stepping import Stepper
from .view import VIEW_DEFAULTS, check_view
from .worker import Worker, weakly

TRAINING_SETTINGS = ("columns", *DEFAULTS)


class Controller:
    """Owns the data, the settings, the runs and the selection of one explorer.

    Commands are its methods. It reports what they change to its listeners, as the `events`.
    Nothing is trained before `start`. If `threaded` and Python has threads, training runs in the
    background; otherwise each command returns when its run has ended.

    Examples
    --------
    >>> from somwidget.explorer.controller.opening import read_arguments
    >>> controller = Controller(read_arguments("ring", epochs=2), threaded=False)
    >>> controller.start()
    >>> controller.set_parameter("shape", 3)
    >>> controller.state.run.done, controller.state.run.som.weights_.shape
    (True, (3, 3, 2))
    """

    def __init__(self, opening: Opening, *, threaded: bool = True) -> None:
        parameters = resolve(opening.parameters, opening.table)
        table, fitted = opening.table, opening.fitted
        if fitted is None:
            plan = plan_columns(table, ColumnRequest.of(table, opening.columns), parameters)
        else:
            plan = plan_for_fitted(table, fitted)
            parameters |= parameters_of_fitted(table, plan, fitted)
        if table.picture is not None:
            table.picture.check(len(plan.names))
        run = Run(table, plan, parameters, fitted)
        view = VIEW_DEFAULTS | opening.view
        self.state = DisplayState(run)
        self.threaded = threaded = threaded and can_start_threads()
        self.shows_gallery = opening.shows_gallery
        self.closed = False
        self._values: dict[str, Any] = {
            **parameters,
            **{name: check_view(name, value, run) for name, value in view.items()},
            "columns": plan.names,
            "paused_epoch": None,
            "epoch": run.epochs,
            "segments_revision": 0,
        }
        if opening.segments is not None:
            self._values["n_clusters"] = len(opening.segments)
        self.segment_history = SegmentHistory(Version(opening.segments, self._values["n_clusters"]))
        self._editing = threading.RLock()
        self._score: tuple[int, HeldOutScore] | None = None
        self._usual_scaling = opening.usual_scaling
        self._new_rows: Any = None
        self._stepper: Stepper | None = None
        self._listeners: list[Callable[[Event], None]] = []
        self._lock = threading.RLock()
        self._trainer = Worker("trainer", threaded, interrupt=weakly(self._cancel))
        self._background = Worker("background", threaded)
        self._refitter = Worker("refitter", threaded)

    # Listeners and values

    def subscribe(self, listener: Callable[[Event], None]) -> None:
        """Call `listener` with every event from now on."""
        self._listeners.append(listener)

    def get(self, name: str) -> Any:
        """Return one of the `TRAINING_SETTINGS`, a view setting, "epoch" or "paused_epoch".

        "paused_epoch" is where the timeline was stopped, or None while it runs to the end.
        "epoch" is the kept epoch nearest to that.
        """
        return detached(self._values[name])

    def set(self, name: str, value: Any) -> None:
        """Change any value that `get` returns, through the command that it calls for."""
        if name == "epoch":
            self.seek(value)
        elif name == "paused_epoch":
            self._pause_at(value)
        elif name == "segments_revision":
            pass  # a page may send it back, but only edits count it up
        elif name in VIEW_DEFAULTS:
            self.set_view(name, value)
        else:
            self.set_parameter(name, value)

    def attempt(self, command: Callable[..., object], *arguments: Any) -> None:
        """Carry out a command that has no caller to raise to. A failure becomes a `Notice`."""
        try:
            command(*arguments)
        except Exception as error:  # noqa: BLE001 - no cell is running that could show it
            self._emit(Notice(str(error)))

    def attempt_later(self, kind: Hashable, command: Callable[..., object], *given: Any) -> None:
        """`attempt` a slow command in the background, in place of a waiting one of its `kind`."""
        self._background.submit(partial(self.attempt, command, *given), kind)

    def attempt_refits(self, kind: Hashable, command: Callable[..., object], *given: Any) -> None:
        """As `attempt_later`, for a command that may train more maps. It holds up no others."""
        self._refitter.submit(partial(self.attempt, command, *given), kind)

    def _emit(self, event: Event) -> None:
        for listener in self._listeners:
            listener(event)

    def _store(self, values: Mapping[str, Any]) -> list[ValueChanged]:
        """Keep values, and return the events for those that differ from before."""
        changes = [ValueChanged(name, self._values[name], new) for name, new in values.items()]
        self._values.update(values)
        return [change for change in changes if not is_same(change.old, change.new)]

    def _change(self, **values: Any) -> bool:
        changes = self._store(values)
        for change in changes:
            self._emit(change)
        return bool(changes)

    def _display(self, **changes: Any) -> None:
        # Emitted under the lock, so that no listener gets an older state after a newer one.
        with self._lock:
            self.state = replace(self.state, **changes)
            self._emit(DisplayChanged(self.state))

    # Training

    def start(self) -> None:
        """Begin the first run."""
        self._train(self.state.run)

    def set_parameter(self, name: str, value: Any) -> None:
        """Change "columns" or one of the estimator's parameters, and retrain."""
        self.set_parameters({name: value})

    def set_parameters(self, changes: Mapping[str, Any]) -> None:
        """Change several `TRAINING_SETTINGS` and retrain once. A bad value changes nothing."""
        for name in changes.keys() - TRAINING_SETTINGS:
            raise ValueError(f"There is no parameter {name!r}.")
        usual = None if "scaling" in changes else self._usual_scaling
        if usual and "metric" in changes:
            changes = {**changes, "scaling": default_scaling(usual, changes["metric"])}
        changes = {name: new for name, new in changes.items() if not self._is_set(name, new)}
        table = self.state.run.table
        if changes:
            request = ColumnRequest.of(table, changes["columns"]) if "columns" in changes else None
            self._retrain(table, changes, request)
        self._usual_scaling = usual

    def edit_columns(self, edit: Callable[..., ColumnEdit], *arguments: Any) -> None:
        """Make one of the `column_edits`, and retrain."""
        run = self.state.run
        self._retrain(run.table, *edit(run, *arguments))

    def open_example(self, name: str) -> None:
        """Switch to a built-in data set or lesson, with the settings that go with it."""
        example = load_input(str(name))
        table = ExplorerTable(example, sequence=self.state.run.table.is_sequence)
        self._new_rows = None
        self.unpin()
        self.segment_history = SegmentHistory(Version(None, self._values["n_clusters"]))
        self._change(layer=example.layer, time=None, compare=None)
        self._announce_segments()
        self._retrain(table, DEFAULTS | example.settings, ColumnRequest())
        self._usual_scaling = self._values["scaling"]

    def wait(self, epoch: int | None = None) -> tuple[Run, Frame]:
        """Return the current run and its frame once it has reached `epoch`, or raise its error."""
        while not (run := self.state.run).wait(epoch):
            if run is self.state.run:
                raise RuntimeError("This explorer was closed before its map was trained.")
        self._update_epoch()  # `tol` may have ended the run early
        return run, run.frame_at(epoch)

    def close(self) -> None:
        """Stop training and all background work. A finished map can still be queried."""
        self.closed = True
        self._trainer.close()
        self._background.close()
        self._refitter.close()

    def _is_set(self, name: str, value: Any) -> bool:
        # Naming the columns that were chosen automatically fixes them, which is a change.
        old = self.state.run.plan.request.names if name == "columns" else self._values[name]
        return is_same(old, value) and is_same(self._values[name], value)

    def _retrain(
        self,
        table: ExplorerTable,
        changes: Mapping[str, Any],
        request: ColumnRequest | None = None,
        fitted: SOM | None = None,
    ) -> None:
        """Start a run with `changes` to the parameters, and with other columns if requested.

        Given a `fitted` map, the run shows that.
        """
        with self._lock:
            given = {name: changes.get(name, self._values[name]) for name in DEFAULTS}
            parameters = resolve(given, table)
            old = self.state.run
            plan = old.plan
            if fitted is not None:
                plan = plan_for_fitted(table, fitted)
                parameters |= parameters_of_fitted(table, plan, fitted)
            elif request or old.is_prefitted or not changes.keys().isdisjoint(ENCODING_PARAMETERS):
                reasons = plan.reasons if table is old.table else None
                plan = plan_columns(table, request or plan.request, parameters, reasons)
            run = Run(table, plan, parameters, fitted)
            events = self._store({**parameters, "columns": plan.names})
            if not self.closed:
                if (old.table, old.lattice.shape) != (table, run.lattice.shape):
                    events += self._store({"selected_nodes": []})
                self._stepper = None
                self._change(paused_epoch=None)  # the browser must know this when the run arrives
                self._display(run=run, step=None, overlay=None)
                old.cancel()
                self._train(run)
        for event in events:
            self._emit(event)
        self._update_epoch()
        if any(event.name == "selected_nodes" for event in events):
            self._report_rows()

    def _train(self, run: Run) -> None:
        # The threads hold the controller weakly, so that a forgotten explorer can be collected.
        display, on_end, threaded = weakly(self._display), weakly(self._finish), self.threaded

        def on_frame() -> None:
            display()
            if threaded:
                run.yield_to_first_frame()

        def train() -> None:
            run.train(on_frame)
            on_end(run)

        self._display()
        self._trainer.submit(train)

    def _cancel(self) -> None:
        self.state.run.cancel()

    def _finish(self, run: Run) -> None:
        if run is not self.state.run or self.closed:
            return
        self._emit(RunEnded())
        if run.done:
            # Listeners may be slow or fail; neither may hold up the next run.
            self._background.submit(partial(weakly(self._report_result), run), "result")

    def _report_result(self, run: Run) -> None:
        if run is self.state.run:
            self._restore_overlay(run)
            self._update_epoch()
            if self._values["selected_nodes"]:
                self._report_rows()
            _ = run.node_summaries  # made now, so that the first explanation is quick

    # The timeline

    def seek(self, epoch: int) -> None:
        """Pause the timeline at `epoch`."""
        run = self.state.run
        epoch = whole("epoch", epoch, run.epochs if run.is_prefitted else 0, run.epochs)
        self.leave_steps()
        self._pause_at(epoch)

    def play(self) -> None:
        """Play the timeline on from where it stands, or from the start."""
        self.leave_steps()
        self._emit(PlayRequested())
        self._pause_at(None)

    def step(self, epoch: int | None) -> Step | None:
        """Show the next row of online training. The first step follows `epoch`."""
        if self._values["algorithm"] != "online" or self.state.run.is_prefitted:
            epoch = epoch if self._values["algorithm"] == "online" else None
            self._retrain(self.state.run.table, {"algorithm": "online"})
        stepper = self._stepper
        if stepper is None:
            run, frame = self.wait(epoch or 0)
            is_at_end = run.done and frame is run.frames[-1]
            stepper = self._stepper = Stepper(run, 0 if is_at_end else frame.epoch)
        found = stepper.advance()
        if self._stepper is stepper and found is None:
            self.seek(stepper.run.epochs)
        elif self._stepper is stepper and found is not None:
            self._pause_at(stepper.last_whole_epoch)
            self._display(step=found[1])
        return found[0] if found else None

    def leave_steps(self) -> None:
        """Go back from single rows to whole epochs."""
        self._stepper = None
        self._display(step=None)

    def _pause_at(self, epoch: int | None) -> None:
        if not self._change(paused_epoch=None if epoch is None else whole("epoch", epoch, 0)):
            return
        if self._stepper is not None and self._stepper.last_whole_epoch != epoch:
            self.leave_steps()
        self._update_epoch()
        if self._values["selected_nodes"]:
            self._report_rows()

    def _update_epoch(self) -> None:
        run, paused = self.state.run, self._values["paused_epoch"]
        if run.has(paused):
            self._change(epoch=run.frame_at(paused).epoch)
        else:
            self._change(epoch=run.epochs if paused is None else min(paused, run.epochs))

    def _shown(self) -> tuple[Run, Frame]:
        return self.wait(self._values["paused_epoch"])

    # The view and the selection

    def set_view(self, name: str, value: Any) -> None:
        """Change one of the settings in `VIEW_DEFAULTS`."""
        value = check_view(name, value, self.state.run)
        if name == "n_clusters" and value != self._values[name]:
            self._push(Version(None, value))
        elif self._change(**{name: value}) and name == "selected_nodes":
            self._report_rows()

    def select(self, *, label: Any = None, cluster: Any = None, row: Any = None) -> None:
        """Select the nodes on which `label` is the commonest, of one `cluster`, or of one `row`."""
        if sum(given is not None for given in (label, cluster, row)) != 1:
            raise TypeError("select takes either label= or cluster= or row=.")
        if label is not None:
            nodes = selection.nodes_of_label(*self._shown(), label)
        elif row is not None:
            nodes = selection.nodes_of_row(*self._shown(), row)
        else:
            nodes = selection.nodes_of_segment(self.segments(), cluster)
            run, last = self.wait()
            if self._shown()[1] is not last:
                self.seek(run.epochs)  # at another epoch, other rows lie on these nodes
        self.set_view("selected_nodes", nodes)

    def selected_rows(self) -> pd.DataFrame:
        """Return the user's rows on the selected nodes, at the epoch shown."""
        return selection.rows_on(*self._shown(), self._values["selected_nodes"])

    def explain(self) -> pd.DataFrame:
        """Compare the selected rows with the rest, at the epoch shown."""
        ranking, _ = selection.explain(*self._shown(), self._values["selected_nodes"])
        return ranking[["selected", "rest", "effect"]]

    def _report_rows(self) -> None:
        if self.state.run.has(self._values["paused_epoch"]):
            self._emit(SelectedRowsChanged())

    # Segments

    @property
    def uses_segments(self) -> bool:
        """Whether the user has turned to segments, so that code and files should have them."""
        return self._values["n_clusters"] is not None or self._values["layer"] == "clusters"

    def segments(self) -> Segments:
        """Return the segments of the final map. Waits for training."""
        return self.segment_history.shown(self.wait()[0]).segments

    def set_segments(self, segments: Segments | None) -> None:
        """Show these segments, on their own map. None goes back to those that the map suggests."""
        if segments is None:
            self._push(Version(None, None))
            return
        check_segments(segments)
        run, som = self.state.run, segments.som
        if not (run.done and is_same_map(som, run.frames[-1].som)):
            self._retrain(run.table, DEFAULTS | parameters_of(som, som), fitted=som)
            self._usual_scaling = None
        self._push(Version(segments, len(segments)))
        self._change(layer="clusters")

    def edit_segments(self, action: str, *arguments: Any) -> None:
        """Call "rename", "merge" or "move" on the segments that are shown, and show the result."""
        edit = getattr(Segments, choice("action", action, ("rename", "merge", "move")))
        run = self.wait()[0]
        with self._editing:
            segments, is_found_here, _ = self.segment_history.shown(run)
            edited = edit(segments, *arguments)
            if edited != segments:
                self._push(Version(edited, len(edited), is_found_here))

    def undo_segments(self, *, redo: bool = False) -> None:
        """Take back the last change of the segments, or make it again."""
        with self._editing:
            (self.segment_history.redo if redo else self.segment_history.undo)()
            self._announce_segments()

    def _push(self, version: Version) -> None:
        with self._editing:
            self.segment_history.push(version)
            self._announce_segments()

    def _announce_segments(self) -> None:
        revision = self._values["segments_revision"] + 1
        self._change(n_clusters=self.segment_history.version.n_clusters, segments_revision=revision)

    # Results

    def score_of(self, run: Run) -> HeldOutScore:
        """Return how well a run's settings predict held-out rows."""
        known = self._score
        if known is None or known[0] != run.id:
            known = self._score = run.id, held_out_score(run)
        return known[1]

    def to_code(self) -> str:
        """Return Python that repeats the map, and its segments if they are in use."""
        if not self.uses_segments:
            return training_code(self.state.run)
        run = self.wait()[0]
        return training_code(run, self.segment_history.shown(run))

    # Comparing

    def pin(self) -> None:
        """Keep the current run on screen beside the next. Waits for training."""
        self._display(pinned=self.wait()[0])

    def unpin(self) -> None:
        """Remove the pinned run."""
        self._display(pinned=None)

    def project(self, rows: Any) -> pd.DataFrame | None:
        """Draw new rows over the final map, and return their places; None takes them away."""
        places, overlay = (None, None) if rows is None else place_new_rows(self.wait()[0], rows)
        self._new_rows = rows
        self._display(overlay=overlay)
        return places

    def final_state(self) -> DisplayState:
        """Wait for training, and return what is then on screen."""
        self._restore_overlay(self.wait()[0])
        return self.state

    def _restore_overlay(self, run: Run) -> None:
        """Place the new rows again, on a map that has been retrained."""
        if self._new_rows is not None and self.state.overlay is None:
            try:
                self._display(overlay=place_new_rows(run, self._new_rows)[1])
            except ValueError as error:
                self._emit(Notice(f"The new rows are not shown. {error}"))
