"""One controller's connection to the browser: events out, commands in."""

from collections.abc import Callable
from functools import partial

from ..controller import column_edits
from ..controller.controller import Controller
from ..controller.controls import describe_controls
from ..controller.events import DisplayChanged, Event, Notice, PlayRequested
from ..data.gallery import cards
from . import protocol
from .answers import answer
from .downloads import download
from .protocol import Message
from .publisher import Publisher
from .replay import replay


class Connection:
    """Passes a controller's news to `send` as packets, and carries out the browser's commands."""

    def __init__(self, controller: Controller, send: Callable[[Message], None]) -> None:
        self._controller = controller
        self._publisher = Publisher(controller.state, send, threaded=controller.threaded)
        controller.subscribe(self._forward)

    def snapshot(self, widget_id: str) -> Message:
        """Return one packet from which a newly loaded page can show everything."""
        state = self._controller.state
        gallery = cards() if self._controller.shows_gallery else []
        setup = protocol.setup(widget_id, describe_controls(state.run.parameters), gallery)
        return protocol.pack([setup, *replay(state)])

    def receive(self, command: Message) -> None:
        """Carry out a command from the browser. What may take long is done in the background."""
        controller = self._controller
        match command:
            case {"type": "ask", "question": question}:
                refits = question["kind"] in ("stability", "score")
                attempt = controller.attempt_refits if refits else controller.attempt_later
                attempt((question["kind"], question["run"]), self._answer, question)
            case {"type": "step", "epoch": epoch}:
                controller.attempt_later(object(), controller.step, epoch)
            case {"type": "pin"}:
                controller.attempt_later("pin", controller.pin)
            case {"type": "unpin"}:
                controller.unpin()
            case {"type": "leave_steps"}:
                controller.leave_steps()
            case {"type": "open_example", "name": name}:
                controller.attempt(controller.open_example, name)
            case {"type": "ping"}:
                self._publisher.post({"type": "pong"})
            case {"type": "resend"}:
                self._publisher.resend()
            case _:
                self._receive_from_tab(command)

    def post(self, message: Message) -> None:
        """Send a message that is no part of the controller's state."""
        self._publisher.post(message)

    def close(self) -> None:
        """Send nothing more."""
        self._publisher.close()

    def _receive_from_tab(self, command: Message) -> None:
        """Carry out a command of one of the tabs."""
        controller = self._controller
        match command:
            case {"type": "download"}:
                controller.attempt_refits(object(), self._download, command)
            case {"type": "edit_segments", "action": "undo" | "redo" as action}:
                undo = partial(controller.undo_segments, redo=action == "redo")
                controller.attempt_later(object(), undo)
            case {"type": "edit_segments", "action": action, "arguments": arguments}:
                controller.attempt_later(object(), controller.edit_segments, action, *arguments)
            case {"type": "switch_column", "name": name, "on": on}:
                controller.attempt(controller.edit_columns, column_edits.switch, name, on)
            case {"type": "weigh_column", "name": name, "weight": weight}:
                controller.attempt(controller.edit_columns, column_edits.weigh, name, weight)
            case {"type": "transform_column", "name": name, "transform": transform}:
                controller.attempt(controller.edit_columns, column_edits.transform, name, transform)
            case {"type": "switch_categories", "on": on}:
                controller.attempt(controller.edit_columns, column_edits.switch_categories, on)

    def _forward(self, event: Event) -> None:
        match event:
            case DisplayChanged(state):
                self._publisher.show(state)
            case Notice(text):
                self._publisher.post(protocol.notice(text))
            case PlayRequested():
                self._publisher.post({"type": "play"})

    def _answer(self, question: Message) -> None:
        state = self._controller.state
        runs = [run for run in (state.run, state.pinned) if run and run.id == question["run"]]
        found = answer(self._controller, runs[0], question) if runs else None
        self._publisher.post(found or protocol.answer(question, None))

    def _download(self, request: Message) -> None:
        self._publisher.post(download(self._controller, request))
