"""Keeping the browser up to date, in few enough messages that no server drops any."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from ..._backends import is_compiling
from ..controller.events import DisplayState
from ..controller.frames import Frame
from ..controller.worker import Worker
from . import protocol
from .protocol import Message

SECONDS_BETWEEN_PACKETS = 1 / 30
PACKET_BYTES = 1e6
# The old picture stays this long if the new run has none yet, so that the panels do not blink.
_GRACE_SECONDS = 0.2
_COMPILING = "Compiling the training code. This happens only once."


@dataclass
class _Sent:
    """What the browser has been told."""

    table: int | None = None
    run: int | None = None
    frames: int = 0
    pinned: int | None = None
    pinned_frames: int = 0
    status: tuple[object, ...] = ()
    extras: dict[str, Message | None] = field(default_factory=dict)


class Publisher:
    """Sends what has changed in the display state, on a thread of its own if `threaded`."""

    def __init__(
        self, state: DisplayState, send: Callable[[Message], None], *, threaded: bool
    ) -> None:
        self._state = state
        self._send = send
        self._sent = _Sent()
        self._posted: list[Message] = []
        self._lock = threading.RLock()
        self._woken = threading.Event()
        self._worker = Worker("publisher", threaded)
        self._threaded = threaded
        self._changed_at = time.monotonic()
        self._sent_at = 0.0

    def show(self, state: DisplayState) -> None:
        """Bring the browser up to `state`."""
        with self._lock:
            if state.run is not self._state.run and self._sent.run == self._state.run.id:
                self._changed_at = time.monotonic()
            self._state = state
        self._wake()

    def post(self, message: Message) -> None:
        """Send a message that is no part of the state."""
        with self._lock:
            self._posted.append(message)
        self._wake()

    def resend(self) -> None:
        """Start over, for a browser that has lost something."""
        self._sent = _Sent(extras={"overlay": {}, "step": {}}, pinned=-1)
        self._wake()

    def close(self) -> None:
        """Send nothing more."""
        self._worker.close()

    def _wake(self) -> None:
        """Look for changes soon. Without a thread, frames wait until a packet is due."""
        run, due = self._state.run, self._sent_at + SECONDS_BETWEEN_PACKETS
        is_streaming = self._sent.run == run.id and not (run.done or run.error)
        if self._threaded or not is_streaming or time.monotonic() >= due:
            self._woken.set()
            self._worker.submit(self._publish)

    def _wait_for_turn(self) -> None:
        """Keep packets apart. Someone is waiting for a new run's first, so that goes sooner."""
        for quarter in (0.25, 0.5, 0.75, 1):
            time.sleep(max(0, self._sent_at + quarter * SECONDS_BETWEEN_PACKETS - time.monotonic()))
            if self._sent.run != self._state.run.id:
                return

    def _publish(self) -> None:
        self._wait_for_turn()
        self._woken.clear()
        with self._lock:
            state, posted, self._posted = self._state, self._posted, []
        run, sent = state.run, self._sent
        starting = not (run.frames or run.error or run.cancelled.is_set())
        silent = starting and time.monotonic() < self._changed_at + _GRACE_SECONDS
        messages = ([] if silent else _changes(state, sent)) + posted
        if messages:
            self._send(protocol.pack(messages))
            self._sent_at = time.monotonic()
        if starting and self._threaded:
            self._woken.wait(0.05)  # nothing announces that compiling has begun
        if (starting and self._threaded) or messages:
            self._wake()


def _changes(state: DisplayState, sent: _Sent) -> list[Message]:
    run, pinned, messages = state.run, state.pinned, []
    # Read before the frames, so that "done" never comes ahead of the last of them.
    done, error = run.done, run.error
    if sent.table != run.table.id:
        sent.table = run.table.id
        messages.append(protocol.data(run.table))
    if run.frames and sent.run != run.id:
        sent.run, sent.frames = run.id, 0
        messages.append(protocol.header(run))
    if sent.run == run.id and (batch := _batch(run.frames, sent.frames)):
        messages.append(protocol.frames(run, sent.frames, batch))
        sent.frames += len(batch)

    if sent.pinned != (pinned_id := pinned.id if pinned else None):
        sent.pinned, sent.pinned_frames = pinned_id, 0
        messages.append(protocol.header(pinned, pinned=True) if pinned else {"type": "unpin"})
    if pinned and (batch := _batch(pinned.frames, sent.pinned_frames)):
        messages.append(protocol.frames(pinned, sent.pinned_frames, batch) | {"pinned": True})
        sent.pinned_frames += len(batch)

    n_frames = sent.frames if sent.run == run.id else 0
    phase, text = run_status(error, done and n_frames == len(run.frames))
    if sent.status != (run.id, phase, text, n_frames > 0):
        sent.status = run.id, phase, text, n_frames > 0
        messages.append(protocol.status(run, phase, text, n_frames))
    for name, value in (("overlay", state.overlay), ("step", state.step)):
        if sent.extras.get(name) is not value:
            sent.extras[name] = value
            messages.append({"type": name, name: value})
    return messages


def run_status(error: Exception | None, done: bool) -> tuple[str, str]:
    """Return a run's state, and the words for it."""
    if error is not None:
        return "error", str(error) or type(error).__name__
    return ("done", "") if done else ("training", _COMPILING if is_compiling() else "Training…")


def _batch(frames: list[Frame], first: int) -> list[Frame]:
    batch: list[Frame] = []
    size = 0
    for frame in frames[first:]:
        size += frame.nbytes
        if batch and size > PACKET_BYTES:
            break
        batch.append(frame)
    return batch
