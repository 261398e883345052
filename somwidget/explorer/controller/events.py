"""The messages that a controller emits to its listeners. Any thread may emit them."""

from dataclasses import dataclass
from typing import Any

from .run import Run


@dataclass(frozen=True)
class DisplayState:
    """What should be on screen. `overlay` describes new rows, and `step` one online update."""

    run: Run
    pinned: Run | None = None
    overlay: dict[str, Any] | None = None
    step: dict[str, Any] | None = None


@dataclass(frozen=True)
class DisplayChanged:
    """There is a new `DisplayState`, or its run has a new frame."""

    state: DisplayState


@dataclass(frozen=True)
class ValueChanged:
    """A value that `Controller.get` returns has changed."""

    name: str
    old: Any
    new: Any


@dataclass(frozen=True)
class RunEnded:
    """The current run has finished or failed."""


@dataclass(frozen=True)
class SelectedRowsChanged:
    """Other rows may lie on the selected nodes now. They can be had without waiting."""


@dataclass(frozen=True)
class PlayRequested:
    """The timeline should play on from where it stands."""


@dataclass(frozen=True)
class Notice:
    """A command failed while no caller was there to catch its error."""

    text: str


Event = DisplayChanged | ValueChanged | RunEnded | SelectedRowsChanged | PlayRequested | Notice
