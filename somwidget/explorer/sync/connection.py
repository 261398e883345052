"""One controller's connection to the browser: events out, commands in."""

from collections.abc import Callable

from ..controller.controller import Controller
from ..controller.controls import describe_controls
from ..controller.events import DisplayChanged, Event, Notice, PlayRequested
from ..data.gallery import cards
from . import protocol
from .answers import answer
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
                kind = question["kind"], question["run"]
                controller.attempt_later(kind, self._answer, question)
            case {"type": "step", "epoch": epoch}:
                controller.attempt_later(object(), controller.step, epoch)
            case {"type": "pin"}:
                controller.attempt_later("pin", controller.pin)
            case {"type": "unpin"}:
                controller.unpin()
            case {"type": "leave_steps"}:
                controller.leave_steps()
            case {"type": "toggle_column", "name": name}:
                controller.attempt(controller.toggle_column, name)
            case {"type": "open_example", "name": name}:
                controller.attempt(controller.open_example, name)
            case {"type": "ping"}:
                self._publisher.post({"type": "pong"})
            case {"type": "resend"}:
                self._publisher.resend()

    def post(self, message: Message) -> None:
        """Send a message that is no part of the controller's state."""
        self._publisher.post(message)

    def close(self) -> None:
        """Send nothing more."""
        self._publisher.close()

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
        self._publisher.post(answer(runs[0], question) if runs else protocol.answer(question, None))
