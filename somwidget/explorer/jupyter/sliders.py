"""The ipywidgets sliders, kept in step with a controller's parameters."""

from functools import partial
from typing import Any

from ipywidgets import Layout, SelectionSlider, SliderStyle

from ..controller.controller import Controller
from ..controller.controls import CONTROLS, label_of


class Sliders:
    """One slider for each of the controller's parameters that has a control."""

    def __init__(self, controller: Controller) -> None:
        self._controller = controller
        values = controller.state.run.parameters
        self._choices: dict[str, dict[str, Any]] = {}
        self._is_updating = False
        self._last_moves: dict[str, float] = {}
        self.widgets: dict[str, SelectionSlider] = {}
        layout, style = Layout(), SliderStyle()
        for name in CONTROLS.keys() & values.keys():
            choices = self._choices[name] = _choices(name, values[name])
            slider = self.widgets[name] = SelectionSlider(
                options=list(choices),
                value=label_of(name, values[name]),
                disabled=not CONTROLS[name].has_effect(values),
                layout=layout,
                style=style,
            )
            slider.observe(partial(self._moved, name), "value")

    def update(self) -> None:
        """Move the sliders to the current parameters. A value that a slider lacks is added."""
        values = self._controller.state.run.parameters
        self._is_updating = True
        try:
            for name, slider in self.widgets.items():
                label = label_of(name, values[name])
                if label not in self._choices[name]:
                    self._choices[name] = _choices(name, values[name])
                    slider.options = list(self._choices[name])
                self._choices[name][label] = values[name]
                slider.value = label
                slider.disabled = not CONTROLS[name].has_effect(values)
        finally:
            self._is_updating = False

    def move(self, name: str, label: str, move: float) -> None:
        """Follow a plain slider in the browser. `move` is an id that `states` gives back."""
        self._last_moves[name] = move
        # The stops may have changed while the message was on its way.
        if label in self._choices.get(name, ()):
            self.widgets[name].value = label

    def states(self) -> dict[str, Any]:
        """Return what plain sliders need to stand in for these."""
        return {
            name: {
                "labels": list(slider.options),
                "index": slider.index,
                "disabled": slider.disabled,
                "move": self._last_moves.get(name),
            }
            for name, slider in self.widgets.items()
        }

    def _moved(self, name: str, change: dict[str, Any]) -> None:
        if not self._is_updating:
            controller = self._controller
            controller.attempt(controller.set_parameter, name, self._choices[name][change["new"]])
            self.update()  # a refused value moves its slider back


def _choices(name: str, current: Any) -> dict[str, Any]:
    values = list(CONTROLS[name].values)
    if label_of(name, current) not in (label_of(name, value) for value in values):
        smaller = [
            value for value in values if not _sort_key(name, value) > _sort_key(name, current)
        ]
        values.insert(len(smaller), current)
    return {label_of(name, value): value for value in values}


def _sort_key(name: str, value: Any) -> float:
    """Return the number by which a value is ordered on its slider."""
    if value is None or isinstance(value, str) or name in ("init", "metric"):
        return -1
    return float(value if not hasattr(value, "__len__") else value[0])
