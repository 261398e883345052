"""The estimator's parameters: their defaults in the explorer, and their checks."""

import inspect
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..._core.metrics import Metric
from ..._core.settings import BACKENDS, Settings, choice, make_seed, number, resolve_scaling
from ..._supervised.supervision import supervision_strength
from ...som import SOM
from ...temporal import TemporalSOM
from ..data.table import ExplorerTable

CONTEXT_PARAMETERS = ("context_weight", "context_influence")
_NOT_PLAIN = (*CONTEXT_PARAMETERS, "supervision")
DEFAULTS: dict[str, Any] = {
    name: parameter.default
    for name, parameter in inspect.signature(TemporalSOM).parameters.items()
    if name not in ("columns", "verbose")
} | {"random_state": 0, "supervision": "auto"}


def resolve(parameters: Mapping[str, Any], table: ExplorerTable) -> dict[str, Any]:
    """Return the parameters with "auto" scaling and a missing seed made definite.

    Otherwise a change of the metric would also change the scaling, and each run would draw a new
    seed.
    """
    resolved = {name: detached(value) for name, value in parameters.items()}
    if not isinstance(resolved["random_state"], int | np.integer):
        resolved["random_state"] = make_seed(resolved["random_state"]) % 2**32
    if isinstance(resolved["scaling"], str):
        is_unscaled = resolved["scaling"] == "auto" and table.has_one_unit
        scaling = "none" if is_unscaled else resolved["scaling"]
        resolved["scaling"] = resolve_scaling(scaling, Metric.of(resolved["metric"]))
    return resolved


def default_scaling(usual: str, metric: Any) -> str:
    """Return the `usual` scaling of some data, or "none" for a metric that it could break.

    Z-scores are negative, which Bray-Curtis cannot take, and a user's function perhaps neither.
    """
    found = Metric.of(metric)
    return usual if found.definition.values == "any" and found.function is None else "none"


def detached(value: Any) -> Any:
    """Return a copy of a mutable value, so that editing it in place changes no setting."""
    return value.copy() if isinstance(value, np.ndarray | list | dict | pd.Series) else value


def check(parameters: Mapping[str, Any]) -> Settings:
    """Raise the estimator's own error for a bad parameter."""
    make_seed(parameters["random_state"])
    for name in parameters.keys() & CONTEXT_PARAMETERS:
        number(name, parameters[name], 0, 1)
    supervision_strength(parameters.get("supervision", "auto"))
    choice("backend", parameters["backend"], BACKENDS)
    # Naming numba would import it, which the training thread can do once the widget is on screen.
    return Settings.of(SOM(**_without({**parameters, "backend": "numpy"}, _NOT_PLAIN)))


def applicable(parameters: Mapping[str, Any], table: ExplorerTable) -> dict[str, Any]:
    """Return the parameters that the estimator for this table takes."""
    if table.is_sequence:
        return _without(parameters, ("supervision",))
    return _without(parameters, _NOT_PLAIN if table.target is None else CONTEXT_PARAMETERS)


def _without(parameters: Mapping[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    return {name: value for name, value in parameters.items() if name not in names}


def is_same(old: Any, new: Any) -> bool:
    """Return whether setting a value to `new` would change nothing."""
    if isinstance(old, np.ndarray) or isinstance(new, np.ndarray):
        return type(old) is type(new) and np.array_equal(old, new)
    try:
        return old is new or bool(old == new)
    except ValueError:  # they hold arrays
        return False
