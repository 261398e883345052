"""The whole display state in a bounded size, for a reloaded, saved or exported page."""

import math

from ..controller.events import DisplayState
from ..controller.frames import Frame
from ..controller.run import Run
from . import protocol
from .protocol import Message
from .publisher import run_status

REPLAY_BYTES = 3.0e6


def replay(state: DisplayState) -> list[Message]:
    """Return messages that rebuild `state`, with fewer frames if all would be too large."""
    run, pinned = state.run, state.pinned
    done, error, n_frames = run.done, run.error, len(run.frames)
    budget = REPLAY_BYTES / (2 if pinned else 1)
    messages = [protocol.data(run.table)]
    if n_frames:
        messages += [protocol.header(run), protocol.frames(run, 0, _thin(run, budget))]
    if pinned:
        frames = protocol.frames(pinned, 0, _thin(pinned, budget)) | {"pinned": True}
        messages += [protocol.header(pinned, pinned=True), frames]
    return [
        *messages,
        protocol.status(run, *run_status(error, done), n_frames),
        {"type": "overlay", "overlay": state.overlay},
        {"type": "step", "step": state.step},
    ]


def _thin(run: Run, budget: float) -> list[Frame]:
    """Give up the earlier codebooks first, then the last one, then whole frames."""
    *earlier, last = run.frames
    if sum(frame.nbytes for frame in [*earlier, last]) <= budget:
        return [*earlier, last]
    earlier = [frame.with_prototypes(False) for frame in earlier]
    if last.nbytes > 0.8 * budget:
        last = last.with_prototypes(False)
    room = max(budget - last.nbytes, 0)
    if not earlier or room < earlier[0].nbytes:
        return [last]
    return [*earlier[:: math.ceil(sum(frame.nbytes for frame in earlier) / room)], last]
