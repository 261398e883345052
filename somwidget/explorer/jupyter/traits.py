"""Traits that hold no value of their own, and read and write a controller's."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import traitlets

from ..controller.controller import TRAINING_SETTINGS, Controller
from ..controller.events import Event, SelectedRowsChanged, ValueChanged


class ControllerTrait(traitlets.Any):
    """The controller's value of the same name. A private trait's name has an underscore more."""

    def get(self, obj: Any, cls: Any = None) -> Any:  # noqa: ARG002
        """Return the controller's value."""
        return obj._read(str(self.name).removeprefix("_"))

    def set(self, obj: Any, value: Any) -> None:
        """Have the controller check the value and act on it."""
        obj._write(str(self.name).removeprefix("_"), value)


class ControllerTraits(traitlets.HasTraits):
    """A trait for each of a controller's values. Observers hear of changes from any cause."""

    columns = ControllerTrait()
    shape = ControllerTrait()
    metric = ControllerTrait()
    p = ControllerTrait()
    dtw_band = ControllerTrait()
    categories = ControllerTrait()
    transforms = ControllerTrait()
    column_weights = ControllerTrait()
    topology = ControllerTrait()
    toroidal = ControllerTrait()
    init = ControllerTrait()
    schedule = ControllerTrait()
    adaptive = ControllerTrait()
    sigma = ControllerTrait()
    learning_rate = ControllerTrait()
    algorithm = ControllerTrait()
    shuffle = ControllerTrait()
    neighborhood = ControllerTrait()
    epochs = ControllerTrait()
    tol = ControllerTrait()
    subsample = ControllerTrait()
    scaling = ControllerTrait()
    backend = ControllerTrait()
    n_jobs = ControllerTrait()
    random_state = ControllerTrait()
    context_weight = ControllerTrait()
    context_influence = ControllerTrait()
    supervision = ControllerTrait()

    epoch = ControllerTrait()
    selected_rows = ControllerTrait(read_only=True)
    selected_nodes = ControllerTrait().tag(sync=True)
    layer = ControllerTrait().tag(sync=True)
    n_clusters = ControllerTrait().tag(sync=True)
    elevation = ControllerTrait().tag(sync=True)
    trust = ControllerTrait().tag(sync=True)
    time = ControllerTrait().tag(sync=True)
    compare = ControllerTrait().tag(sync=True)
    _segments_revision = ControllerTrait().tag(sync=True)
    _paused_epoch = ControllerTrait().tag(sync=True)

    _controller: Controller
    _held: dict[str, Any] | None = None
    _rows_are_observed = False

    def observe(
        self,
        handler: Callable[..., Any],
        names: Any = traitlets.All,
        type: Any = "change",  # noqa: A002 - the name that traitlets gives it
    ) -> None:
        """Call `handler` whenever one of the named traits changes.

        Parameters
        ----------
        handler : callable
            Takes a change, which has a `name` and the `old` and `new` value.
        names : str or list of str, optional
            By default all traits except `selected_rows`, which takes time to gather.
        type : str
            The type of notification, as in traitlets.
        """
        self._rows_are_observed |= "selected_rows" in traitlets.parse_notifier_name(names)
        super().observe(handler, names, type)

    @contextmanager
    def hold_trait_notifications(self) -> Iterator[None]:
        """Apply the parameters that are set in a ``with`` block together, and retrain once.

        Returns
        -------
        context manager
        """
        if self._held is not None:
            yield
            return
        held = self._held = {}
        try:
            yield
        finally:
            self._held = None
        self._controller.set_parameters(held)

    def _read(self, name: str) -> Any:
        if name == "selected_rows":
            return self._controller.selected_rows()
        return (self._held or {}).get(name, self._controller.get(name))

    def _write(self, name: str, value: Any) -> None:
        if self._held is not None and name in TRAINING_SETTINGS:
            self._held[name] = value
        else:
            self._controller.set(name, value)

    def _report_change(self, event: Event) -> None:
        match event:
            case ValueChanged(name, old, new):
                name = name if self.has_trait(name) else f"_{name}"
            case SelectedRowsChanged() if self._rows_are_observed:
                name, old, new = "selected_rows", None, self.selected_rows
            case _:
                return
        self.notify_change(traitlets.Bunch(name=name, old=old, new=new, owner=self, type="change"))
