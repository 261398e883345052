"""The explorer's public face."""

import contextlib
import difflib
import os
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._core.records import Step
from .._core.settings import whole
from ..analysis.drawing import label_name
from ..som import SOM
from ..temporal import TemporalSOM
from . import _protocol as protocol
from ._answers import answer, explain
from ._gallery import cards
from ._live import LiveMap
from ._opening import open_source, stand_in
from ._origin import resolve
from ._overlay import lay_over
from ._page import page
from ._parameters import DEFAULTS, check
from ._protocol import Message
from ._settings import CONTEXT_PARAMETERS
from ._source import Source
from ._stepper import Stepper
from ._still import picture
from ._traits import VIEW_TRAITS, column_of
from ._wording import code
from ._worker import weakly


class SOMExplorer(LiveMap):
    """A self-organizing map to watch, steer and question in a notebook.

    Parameters
    ----------
    data : array, DataFrame, np.memmap, Dask collection, str or path, optional
        The rows, the name of a built-in data set or lesson, or a mesh file. Without it the
        explorer opens on a gallery.
    labels : array or column name, optional
        Colours the rows, and is never trained on.
    columns : list of str, optional
        The columns to train on. By default, all that hold measurements.
    som : SOM or TemporalSOM, optional
        A fitted map to show without retraining, or an unfitted one to take parameters from.
    sequence : bool
        The rows are in order of time: train a `TemporalSOM` and show a time strip.
    lengths : array, optional
        The number of rows in each of several sequences.
    feature_shape : (height, width), optional
        Draw each prototype as an image of this shape.
    **parameters
        Any parameter of `SOM` or `TemporalSOM`, and any of the view's traits below. Each
        parameter is also a trait: setting it moves its slider and retrains. The seed is 0.

    Attributes
    ----------
    epoch : int
        The epoch on the timeline; the last one while it plays. Setting it pauses playback.
    selected_nodes : list of int
        The selection, both ways.
    selected_rows : DataFrame
        All of the data's rows on those nodes, at `epoch`. It can be observed.
    layer : str
        "umatrix", "hits", "error", "labels", "clusters", "planes", "prototypes", for a sequence
        "dwell" or "transitions", or the name of any column.
    n_clusters : int or None
        The number of clusters in that layer; None lets the map suggest it.
    elevation, trust : bool
        Show the layer as a height surface; mark dead nodes and twists.
    time : int or None
        The row of a sequence at which the drawn path ends.

    Examples
    --------
    >>> explorer = SOMExplorer("penguins", shape=6)
    >>> explorer.metric = "manhattan"
    >>> explorer.som.weights_.shape[:2]
    (6, 6)
    >>> explorer.select(label="Gentoo")
    >>> explorer.selected_rows["species"].mode()[0]
    'Gentoo'
    >>> explorer.close()
    """

    def __init__(
        self,
        data: Any = None,
        labels: Any = None,
        *,
        columns: Any = None,
        som: SOM | None = None,
        sequence: bool = False,
        lengths: Any = None,
        feature_shape: tuple[int, int] | None = None,
        **parameters: Any,
    ) -> None:
        _refuse_unknown(parameters)
        if som is not None and not isinstance(som, SOM):
            raise TypeError(f"som must be a SOM or a TemporalSOM, got {type(som).__name__}.")
        fitted = som if som is not None and som.__sklearn_is_fitted__() else None
        view = {name: parameters.pop(name) for name in VIEW_TRAITS if name in parameters}
        if fitted is not None and (parameters or columns is not None):
            raise ValueError(
                f"som is already fitted, so {', '.join(parameters) or 'columns'} cannot apply. "
                "Open it first, then set the trait to retrain."
            )
        gallery = data is None and fitted is None
        if data is None:
            origin = resolve("clusters") if fitted is None else stand_in(fitted)
        else:
            origin = resolve(data)
        temporal = isinstance(som, TemporalSOM) or not parameters.keys().isdisjoint(
            CONTEXT_PARAMETERS
        )
        self._is_sequence = bool(sequence) or temporal or lengths is not None
        options = {
            "sequence": self._is_sequence,
            "lengths": lengths,
            "feature_shape": feature_shape,
        }
        self._source, self.columns, given = open_source(origin, labels, columns, som, options)
        self._assign(DEFAULTS | given | parameters)
        check(self.parameters()).lattice(self._source.n_rows)
        self._begin(fitted, cards() if gallery else [], view)
        self.on_msg(weakly(self._obey))

    @property
    def som(self) -> SOM:
        """The fitted map for the current settings. Waits for training, and raises its error."""
        return self._wait()[0].som

    def show(self) -> None:
        """Display the explorer in the current cell."""
        if self._closed:
            raise RuntimeError("This explorer is closed. Make a new one.")
        self._outputs.show(self, self._final_picture)
        self._renew_later()

    def _ipython_display_(self) -> None:
        self.show()

    def _final_picture(self) -> bytes | None:
        with contextlib.suppress(Exception):  # the widget shows the error, and `som` raises it
            self._wait()
        self.send_state("_replay")
        return picture(self._run, self.layer, self.n_clusters)

    def play(self) -> None:
        """Play the timeline on from where it stands, or from the start."""
        self._leave_steps()
        self._publisher.post({"type": "play"})
        self._rest = None

    def select(self, *, label: Any = None, cluster: int | None = None) -> None:
        """Select the nodes on which `label` is the commonest, or those of one `cluster`."""
        if (label is None) == (cluster is None):
            raise TypeError("select takes either label= or cluster=.")
        if cluster is not None:
            groups = self.som.cluster(self.n_clusters).ravel()
            chosen = groups == whole("cluster", cluster, 0, int(groups.max()))
        else:
            run, frame = self._wait(self._rest)
            labels = run.source.labels
            known = (labels and labels.categories) or []
            if labels is None or label_name(label) not in known:
                raise ValueError(f"There is no label {label!r}. The labels are {known}.")
            counts = labels.by_node(run.table_winners(frame), run.stage.lattice.n_nodes)
            counts = counts.reshape(-1, len(known) + 1)
            chosen = (counts.argmax(axis=1) == known.index(label_name(label))) & counts.any(axis=1)
        self.selected_nodes = np.flatnonzero(chosen)

    def explain(self) -> pd.DataFrame:
        """Return each trained column's mean in the selected rows and in the rest, in its own units.

        The columns are ranked by `effect`, which is Cohen's d.
        """
        return explain(*self._wait(self._rest), self.selected_nodes)[0]

    def project(self, new_rows: Any) -> pd.DataFrame | None:
        """Lay new rows over the final map and mark the unusual ones; None takes them away.

        Returns what `SOM.assign` does, with each row's `anomaly_score` and whether it is an
        `anomaly`: farther from its node than 99% of the training rows.
        """
        found, overlay = (None, None) if new_rows is None else lay_over(self._wait()[0], new_rows)
        self._new_rows = new_rows
        self._publisher.update(overlay=overlay)
        self._renew_later()
        return found

    def pin(self) -> None:
        """Keep the current run on screen, to compare it with the next. Waits for training."""
        self._publisher.update(pinned=self._wait()[0])
        self._renew_later()

    def unpin(self) -> None:
        """Let go of the pinned run."""
        self._publisher.update(pinned=None)
        self._renew_later()

    def step(self) -> Step | None:
        """Show the next row of online training and return its update; None after the last.

        Stepping begins at `epoch`, or at the start if the timeline is at its end. A batch map is
        switched to online training first.
        """
        return self._step(self._rest)

    def _step(self, epoch: int | None) -> Step | None:
        if self.algorithm != "online":
            self.algorithm, epoch = "online", None
        elif self._run.is_opened:
            self._retrain()
        stepper = self._stepper
        if stepper is None:
            run, frame = self._wait(epoch or 0)
            at_end = run.done and frame is run.frames[-1]
            stepper = self._stepper = Stepper(run, 0 if at_end else frame.epoch)
        found = stepper.advance()
        if self._stepper is stepper and found is None:
            self.epoch = stepper.run.epochs
        elif self._stepper is stepper and found is not None:
            self._rest = stepper.after
            self._publisher.update(step=found[1])
        return found[0] if found else None

    def open_example(self, name: str) -> None:
        """Switch to a built-in data set or lesson, with the settings that go with it."""
        origin = resolve(str(name))
        source = Source(origin, sequence=self._is_sequence)
        columns = source.choose_columns()
        with self._lock:
            self._retrains = False
            try:
                self._source, self._new_rows = source, None
                self._publisher.update(pinned=None)
                self.columns, self.layer, self.time = columns, "umatrix", None
                self._assign(DEFAULTS | origin.settings)
            finally:
                self._retrains = not self._closed
            self._retrain()

    def to_code(self) -> str:
        """Return Python that trains exactly the current map."""
        return code(self._run)

    def to_html(self, path: str | os.PathLike[str]) -> None:
        """Write one page that replays this map without the network or a kernel.

        It holds what it draws and nothing else of the data. Waits for training.
        """
        self._lay_new_rows(self._wait()[0])
        traits = {name: getattr(self, name) for name in (*VIEW_TRAITS, "_rest")}
        Path(path).write_text(page(self._publisher.board, traits, column_of(self.layer)), "utf-8")

    def _toggle_column(self, name: str) -> None:
        chosen = set(self.columns) ^ {name}
        self.columns = [column for column in self._source.names if column in chosen]

    def _answer(self, question: Message) -> None:
        board = self._publisher.board
        runs = [run for run in (board.run, board.pinned) if run and run.id == question["run"]]
        self._publisher.post(answer(runs[0], question) if runs else protocol.answer(question, None))

    def _obey(self, _: object, command: Message, _buffers: object) -> None:
        """Carry out a command from the browser. What may take long goes to the helper thread."""
        match command:
            case {"type": "ask", "question": question}:
                self._later((question["kind"], question["run"]), self._answer, question)
            case {"type": "step", "epoch": epoch}:
                self._later(object(), self._step, epoch)
            case {"type": "pin"}:
                self._later("pin", self.pin)
            case {"type": "unpin"}:
                self.unpin()
            case {"type": "leave_steps"}:
                self._leave_steps()
            case {"type": "toggle_column", "name": name}:
                self._attempt(self._toggle_column, name)
            case {"type": "open_example", "name": name}:
                self._attempt(self.open_example, name)
            case {"type": "resend"}:
                self.send_state(["_rest", *VIEW_TRAITS])
                self._publisher.resend()

    def _later(self, kind: object, action: Any, *arguments: Any) -> None:
        self._helper.submit(partial(self._attempt, action, *arguments), kind)

    def _attempt(self, action: Any, *arguments: Any) -> None:
        try:
            action(*arguments)
        except Exception as error:  # noqa: BLE001 - no cell is running that could show it
            self._publisher.post(protocol.notice(str(error)))


def _refuse_unknown(parameters: dict[str, Any]) -> None:
    parameters.pop("verbose", None)  # the timeline is the progress bar
    known = [*DEFAULTS, *VIEW_TRAITS]
    for name in parameters.keys() - known:
        near = difflib.get_close_matches(name, [*known, "labels", "columns", "sequence"], 1)
        advice = f"Did you mean {near[0]!r}?" if near else f"It takes {', '.join(known)}."
        raise TypeError(f"SOMExplorer has no parameter {name!r}. {advice}")
