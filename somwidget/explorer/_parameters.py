"""The estimator's parameters as traits."""

import inspect
from typing import Any

import numpy as np
import traitlets

from .._core.settings import BACKENDS, Settings, choice, make_seed, number, resolve_scaling
from ..som import SOM
from ..temporal import TemporalSOM
from ._settings import CONTEXT_PARAMETERS

DEFAULTS: dict[str, Any] = {
    name: parameter.default
    for name, parameter in inspect.signature(TemporalSOM).parameters.items()
    if name not in ("columns", "verbose")
} | {"random_state": 0}


class Checked(traitlets.TraitType[Any, Any]):
    """A trait of any type. Unlike `traitlets.Any`, it shows None to its validators too."""


class Parameter(Checked):
    """A trait that is checked as the estimator would check it."""

    def validate(self, obj: Any, value: Any) -> Any:
        """Return `value`, with "auto" scaling and a missing seed settled once and for all."""
        name = str(self.name)
        if name == "random_state" and not isinstance(value, int | np.integer):
            value = make_seed(value) % 2**32
        if name == "scaling" and isinstance(value, str):
            value = resolve_scaling(value, obj.metric)
        if not obj._cross_validation_lock:
            check(obj.parameters() | {name: value})
        return value.copy() if isinstance(value, np.ndarray | list) else value


def check(parameters: dict[str, Any]) -> Settings:
    """Raise the estimator's own error for a bad parameter."""
    make_seed(parameters["random_state"])
    for name in parameters.keys() & CONTEXT_PARAMETERS:
        number(name, parameters[name], 0, 1)
    choice("backend", parameters["backend"], BACKENDS)
    plain = {name: value for name, value in parameters.items() if name not in CONTEXT_PARAMETERS}
    # Naming numba would import it, which the training thread can do once the widget is on screen.
    plain["backend"] = "numpy"
    return Settings.of(SOM(**plain))


class Parameters(traitlets.HasTraits):
    """One trait for each parameter of `SOM` and `TemporalSOM`."""

    shape = Parameter()
    metric = Parameter()
    p = Parameter()
    dtw_band = Parameter()
    topology = Parameter()
    toroidal = Parameter()
    init = Parameter()
    schedule = Parameter()
    adaptive = Parameter()
    sigma = Parameter()
    learning_rate = Parameter()
    algorithm = Parameter()
    shuffle = Parameter()
    neighborhood = Parameter()
    epochs = Parameter()
    tol = Parameter()
    scaling = Parameter()
    backend = Parameter()
    n_jobs = Parameter()
    random_state = Parameter()
    context_weight = Parameter()
    context_influence = Parameter()

    _is_sequence = False

    def parameters(self) -> dict[str, Any]:
        """Return the current settings, as keywords for the estimator."""
        unused = () if self._is_sequence else CONTEXT_PARAMETERS
        return {name: getattr(self, name) for name in DEFAULTS if name not in unused}

    def _assign(self, values: dict[str, Any]) -> None:
        """Set several parameters, which need not be valid until all are set."""
        with self.cross_validation_lock:
            for name in DEFAULTS:  # in this order, the metric is there before the scaling
                if name in values:
                    setattr(self, name, values[name])
