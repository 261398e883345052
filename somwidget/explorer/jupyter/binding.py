"""The Jupyter widget that shows a controller."""

import os
import threading
from typing import Any

import anywidget
import ipywidgets
import traitlets

from ..controller.controller import TRAINING_SETTINGS, Controller
from ..controller.events import Event, ValueChanged
from ..controller.view import VIEW_DEFAULTS
from ..controller.worker import weakly
from ..export.page import STATIC
from ..sync.connection import Connection
from ..sync.protocol import Message
from .charts import make_charts
from .lifetime import close_all, track_in_marimo, track_output
from .outputs import Outputs, running_marimo
from .scene import make_scene
from .sliders import Sliders
from .traits import ControllerTraits

# The sliders of ipywidgets 7 are mute to screen readers, so plain ones stand in for them.
_HAS_OLD_SLIDERS = ipywidgets.__version__.startswith("7.")


def _asset(name: str) -> Any:
    # anywidget watches a path for changes, and keeps every widget that has one alive.
    path = STATIC / name
    return path if os.environ.get("ANYWIDGET_HMR") == "1" else path.read_text("utf-8")


class ControllerWidget(ControllerTraits, anywidget.AnyWidget):
    """Carries a controller's packets over a comm, and hosts the sliders, charts and 3D scene."""

    _esm = _asset("explorer.js")
    _css = _asset("explorer.css")

    layout: Any
    _children = traitlets.Dict().tag(sync=True)
    _slider_states = traitlets.Dict().tag(sync=True)
    # Built whenever it is asked for, so that a reloaded page never gets an old one.
    _replay = traitlets.Any().tag(
        sync=True, to_json=lambda _, widget: widget._connection.snapshot(widget._id)
    )

    def __init__(self, controller: Controller) -> None:
        self._id = os.urandom(16).hex()
        self._sending = threading.RLock()
        self._connection = Connection(controller, weakly(self._send_packet))
        self._outputs = Outputs(controller, self._id, weakly(self._send_replay))
        self._controller = controller
        self._open_children()
        super().__init__(model_id=self._id)
        self.on_msg(weakly(self._receive))
        controller.subscribe(weakly(self._follow))
        if running_marimo():
            track_in_marimo(self)
        controller.start()

    @property
    def model_id(self) -> str:
        """The id of the widget's model. Asking for it reopens a suspended widget."""
        if self.comm is None and not self._controller.closed:
            self._resume()
        return self._id

    def close(self) -> None:
        """Stop training, remove every view, and free all child widgets."""
        # The constructor may have refused its arguments before there was anything to close.
        if hasattr(self, "_controller"):
            self._controller.close()
            self._connection.close()
            self._outputs.close()
            self._suspend()

    def _show(self) -> None:
        if self._controller.closed:
            raise RuntimeError("This explorer is closed. Make a new one.")
        if marimo := running_marimo():
            marimo.output.append(self)
            return
        mime_bundle: Any = self._repr_mimebundle_()
        if self._outputs.show(*mime_bundle):
            track_output(self)

    def _ipython_display_(self) -> None:
        self._show()

    def _suspend(self) -> None:
        """Close the comm and the children. The controller lives on as long as the widget does."""
        with self._sending:
            if self.comm is not None:
                super().close()
                close_all([self.layout, self._child_widgets])
        # Closing a widget also switches off its display method.
        if not self._controller.closed:
            for method in ("_repr_mimebundle_", "_ipython_display_"):
                self.__dict__.pop(method, None)

    def _resume(self) -> None:
        self._open_children()
        self.layout = type(self.layout)()
        self.open()

    def _open_children(self) -> None:
        self._sliders = Sliders(self._controller)
        self._child_widgets = {**self._sliders.widgets, **make_charts(), "scene": make_scene()}
        plain = self._sliders.widgets if _HAS_OLD_SLIDERS else {}
        self._children = {
            name: child.model_id for name, child in self._child_widgets.items() if name not in plain
        }
        self._slider_states = self._sliders.states()

    def _follow(self, event: Event) -> None:
        if isinstance(event, ValueChanged) and event.name in TRAINING_SETTINGS:
            self._sliders.update()
            self._slider_states = self._sliders.states()
        self._report_change(event)

    def _receive(self, _widget: object, command: Message, _buffers: object) -> None:
        if command.get("type") == "resend":
            self.send_state(
                ["_slider_states", "_paused_epoch", "_segments_revision", *VIEW_DEFAULTS]
            )
        elif command.get("type") == "move_slider":
            self._sliders.move(command["name"], command["label"], command["move"])
            self._slider_states = self._sliders.states()
        elif command.get("type") == "send_pictures":
            self._outputs.copy_pictures_to(self._connection.post)
        self._connection.receive(command)

    def _send_packet(self, packet: Message) -> None:
        with self._sending:
            if self.comm is not None:
                self.send({"messages": packet["messages"]}, [packet["buffer"]])

    def _send_replay(self) -> None:
        with self._sending:
            if self.comm is not None:
                self.send_state("_replay")
