"""The sliders for the estimator's parameters: their labels, stops and help."""

from collections.abc import Callable, Container, Mapping
from typing import Any, NamedTuple

import numpy as np

from ..._code import function_name
from ..._core.lattice import LATTICES, Grid
from ..._core.metrics import Metric
from ..._core.settings import (
    ALGORITHMS,
    INITS,
    METRICS,
    NEIGHBORHOODS,
    SCALINGS,
    SCHEDULES,
    TOPOLOGIES,
)
from ..._encoding.field_weights import LabelledWeights
from .parameters import CONTEXT_PARAMETERS

_N_MAIN = 4
_NONE_MEANS = {
    "dtw_band": "unlimited",
    "tol": "off",
    "transforms": "none",
    "column_weights": "equal",
}
_SWITCH = (False, True)


class Control(NamedTuple):
    """A slider. `has_effect` says whether it matters, given all parameters."""

    label: str
    values: tuple[Any, ...]
    help: str
    has_effect: Callable[[Mapping[str, Any]], bool] = lambda _: True


CONTROLS = {
    "metric": Control(
        "metric",
        METRICS,
        "How the distance between a row and a node is measured, to find a winner.",
    ),
    "topology": Control(
        "topology",
        TOPOLOGIES,
        "Whether a node has six nearest neighbours (hex) or four (square), or lies on a sphere.",
    ),
    "init": Control(
        "init",
        INITS,
        "Where nodes start: on the data's principal plane, at random, or on its rows.",
    ),
    "schedule": Control(
        "schedule",
        SCHEDULES,
        "The curve along which σ and η shrink from the first epoch to the last.",
    ),
    "context_weight": Control(
        "context weight",
        (0.0, 0.1, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95),
        "How slowly the context forgets the nodes that won before.",
    ),
    "context_influence": Control(
        "context influence",
        (0.0, 0.05, 0.1, 0.2, 0.3, 0.4, 0.45),
        "How much the context counts against the row itself; more gives a calmer path.",
    ),
    "supervision": Control(
        "supervision",
        ("auto", 0, 0.25, 0.5, 0.75, 1),
        "How far the columns are weighed by what they say about the target.",
    ),
    "shape": Control(
        "map size",
        (None, (1, 50), 2, 4, 6, 8, 10, 12, 16, 20, 24, 30, 40, 50, 70, 100),
        "Rows and columns of nodes: more nodes fit finer detail, and each gets fewer rows.",
    ),
    "epochs": Control(
        "epochs",
        (1, 2, 3, 5, 10, 20, 30, 50, 100, 200, 500, 1000),
        "How often every row is visited.",
    ),
    "sigma": Control(
        "σ at start",
        (None, 0, 0.5, 1, 1.5, 2, 3, 5, 8, 12, 20),
        "How far across the map a winner drags its neighbours; at 0 it moves alone.",
    ),
    "learning_rate": Control(
        "learning rate η",
        (None, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 1),
        "The share of the way to its target that a node moves at the start.",
    ),
    "scaling": Control(
        "scaling",
        SCALINGS[1:],
        "How columns, or whole rows, are brought to a common scale before training.",
    ),
    "categories": Control(
        "categories",
        ("auto", True, False),
        "Whether category columns are trained on; auto does so if they outnumber the numbers.",
    ),
    "random_state": Control(
        "seed", tuple(range(20)), "Fixes a random start and the order of rows in online training."
    ),
    "algorithm": Control(
        "algorithm", ALGORITHMS, "Move all nodes once an epoch (batch), or after each row (online)."
    ),
    "shuffle": Control(
        "shuffle",
        _SWITCH,
        "Whether online training takes the rows in a new order in every epoch.",
        lambda values: values["algorithm"] == "online",
    ),
    "neighborhood": Control(
        "neighbourhood",
        NEIGHBORHOODS,
        "Whether the pull fades with distance (gaussian), or is full up to σ (bubble).",
    ),
    "toroidal": Control(
        "toroidal",
        _SWITCH,
        "Joins opposite edges, so that the map has no border.",
        lambda values: issubclass(LATTICES[values["topology"]], Grid),
    ),
    "adaptive": Control(
        "adaptive η", _SWITCH, "Lets the course of QE bend the learning rate's curve."
    ),
    "tol": Control(
        "stop at tol",
        (None, 1e-4, 3e-4, 1e-3, 3e-3, 0.01, 0.03),
        "Ends training once an epoch moves the nodes by less than this share of the data's spread.",
    ),
    "p": Control(
        "Minkowski p",
        (1, 1.5, 2, 3, 4, 6, 10),
        "The exponent of the minkowski metric: 1 is manhattan, 2 euclidean.",
        lambda values: "p" in Metric.of(values["metric"]).definition.takes,
    ),
    "dtw_band": Control(
        "DTW band",
        (None, 0, 1, 2, 3, 5, 10, 20, 50),
        "How many positions the dtw metric may shift a value.",
        lambda values: "band" in Metric.of(values["metric"]).definition.takes,
    ),
}


def describe_controls(names: Container[str]) -> list[dict[str, Any]]:
    """Return what the browser needs to lay out these controls."""
    main = (*list(CONTROLS)[:_N_MAIN], *CONTEXT_PARAMETERS)
    return [
        {"name": name, "label": control.label, "help": control.help, "main": name in main}
        for name, control in CONTROLS.items()
        if name in names
    ]


def label_of(name: str, value: Any) -> str:
    """Return a parameter's value as its slider shows it.

    >>> label_of("shape", 8), label_of("sigma", (3, 0.5)), label_of("tol", None)
    ('8×8', '3 → 0.5', 'off')
    """
    if value is None:
        return _NONE_MEANS.get(name, "auto")
    if isinstance(value, str):
        return value
    if callable(value):
        return f"{function_name(value)}()"
    if isinstance(value, bool | np.bool_):
        return "on" if value else "off"
    if name == "column_weights" and ((labelled := LabelledWeights.of(value)) or np.ndim(value) > 1):
        weights = np.abs(labelled.values if labelled else value)
        return f"by cell, {weights.min():.3g} to {weights.max():.3g}"
    if hasattr(value, "items"):
        return ", ".join(f"{key}: {part}" for key, part in value.items()) or _NONE_MEANS[name]
    if name == "column_weights":
        return ", ".join(f"{weight:g}" for weight in value)
    if name == "init":
        return "given"
    if name == "shape":
        return "×".join(map(str, np.broadcast_to(value, 2)))
    return " → ".join(str(part).removesuffix(".0") for part in np.ravel(value).tolist())
