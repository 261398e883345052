"""An explorer in a cell's output, and what a saved notebook keeps: the replay and a picture."""

import base64
import contextlib
import contextvars
import os
import sys
import threading
from collections.abc import Callable
from typing import Any

from IPython.core.getipython import get_ipython
from IPython.display import display

from ..controller.controller import Controller
from ..controller.events import DisplayChanged, Event, RunEnded, ValueChanged
from ..controller.run import Run
from ..controller.worker import Worker, weakly
from ..export.picture import draw_picture

NO_NOTEBOOK = (
    "SOMExplorer needs a notebook: JupyterLab, Jupyter Notebook, VS Code, Voila or marimo.\n"
    "From here, explorer.to_html('map.html') writes a page to open in a browser, "
    "and explorer.som is the fitted map."
)
_HINT = "To explore this map, run the cell in a notebook that has widgets enabled."
_KEPT_PICTURES = 8
# The replay and the picture are refreshed once the settings have been left alone this long.
_QUIET_SECONDS = 1.0
_PICTURE_SETTINGS = ("layer", "compare", "segments_revision")

_display: Any = display  # IPython leaves it untyped


def current_request() -> dict[str, Any] | None:
    """Return the message that the kernel is answering, or None if there is no kernel."""
    kernel = getattr(get_ipython(), "kernel", None)
    if kernel is None:
        return None
    return kernel.get_parent() if hasattr(kernel, "get_parent") else {}


def running_marimo() -> Any:
    """Return the marimo module if this is one of its notebooks, and else None."""
    marimo = sys.modules.get("marimo")
    return marimo if marimo and marimo.running_in_notebook() else None


class Outputs:
    """The places where one explorer is displayed. `send_replay` refreshes the widget's state."""

    def __init__(
        self, controller: Controller, widget_id: str, send_replay: Callable[[], None]
    ) -> None:
        self._controller, self._widget_id, self._send_replay = controller, widget_id, send_replay
        self._pictures: list[tuple[contextvars.Context, Any]] = []
        self._post: Callable[[dict[str, Any]], None] | None = None
        self._replay_key: object = None
        self._picture_key: object = None
        self._is_superseded = threading.Event()
        self._worker = Worker("outputs", controller.threaded)
        controller.subscribe(weakly(self._follow))

    def show(self, bundle: dict[str, Any], metadata: dict[str, Any]) -> bool:
        """Display the widget's mime bundle and its picture. Returns whether there is a notebook."""
        request = current_request()
        if request is None:
            print(NO_NOTEBOOK)  # noqa: T201
            return False
        _display(bundle | {"text/plain": _HINT}, metadata=metadata, raw=True)
        # Tools such as nbconvert take no input, and end the kernel right after the last cell.
        is_unattended = request.get("content", {}).get("allow_stdin") is False
        if is_unattended and "VOILA_REQUEST_URL" not in os.environ:
            with contextlib.suppress(Exception):  # the widget shows the error, and `som` raises it
                self._controller.wait()
            self._send_replay()
            _display(self._bundle(self._draw(self._controller.state.run)), raw=True)
            return True
        # The picture is an output of its own: updating the widget's would rebuild the view.
        handle = _display(self._bundle(None), raw=True, display_id=True)
        kept = self._pictures[1 - _KEPT_PICTURES :]
        self._pictures, self._picture_key = [*kept, (contextvars.copy_context(), handle)], None
        self._refresh_later()
        return True

    def copy_pictures_to(self, post: Callable[[dict[str, Any]], None]) -> None:
        """Also send each picture to the view: a reloaded page ignores updates of its outputs."""
        self._post, self._picture_key = post, None
        self._refresh_later()

    def close(self) -> None:
        """Refresh nothing more."""
        self._worker.close()

    def _follow(self, event: Event) -> None:
        is_finished = isinstance(event, DisplayChanged) and event.state.run.done
        is_pictured = isinstance(event, ValueChanged) and event.name in _PICTURE_SETTINGS
        if is_finished or is_pictured or isinstance(event, RunEnded):
            self._refresh_later()

    def _refresh_later(self) -> None:
        run, refresh = self._controller.state.run, weakly(self._refresh)
        quiet = _QUIET_SECONDS if self._controller.threaded else 0
        # Drawing holds up the kernel, so a refresh gives way to any that is asked for after it.
        self._is_superseded.set()
        is_superseded = self._is_superseded = threading.Event()
        self._worker.submit(
            lambda: run.cancelled.wait(quiet) or is_superseded.is_set() or refresh(run)
        )

    def _refresh(self, run: Run) -> None:
        if not (run.done or run.error):
            return
        state = self._controller.state
        replay_key = run.id, state.pinned and state.pinned.id, id(state.overlay)
        if replay_key != self._replay_key:
            self._replay_key = replay_key
            self._send_replay()
        picture_key = run.id, *map(self._controller.get, _PICTURE_SETTINGS)
        if self._pictures and picture_key != self._picture_key:
            self._picture_key = picture_key
            bundle = self._bundle(self._draw(run))
            for context, handle in [] if run.cancelled.is_set() else self._pictures:
                # In the cell's context, the message is filed under that cell and not a later one.
                context.run(handle.update, bundle, raw=True)
            if self._post and not run.cancelled.is_set():
                self._post({"type": "picture", "bundle": bundle})

    def _draw(self, run: Run) -> bytes | None:
        return draw_picture(self._controller, run, self._controller.get("layer"))

    def _bundle(self, png: bytes | None) -> dict[str, str]:
        """Return the picture as an output. A running widget hides it, through its class."""
        bundle, image = {"text/plain": _HINT}, ""
        if png is not None:
            bundle["image/png"] = encoded = base64.b64encode(png).decode()
            source = f"data:image/png;base64,{encoded}"
            image = f'<img src="{source}" alt="The trained map" style="max-width: 100%"><br>'
        name = f"somwidget-picture-{self._widget_id}"
        bundle["text/html"] = f'<div class="{name}">{image}{_HINT}</div>'
        return bundle
