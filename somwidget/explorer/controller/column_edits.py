"""Changes to one column's part in training, and the words for its present part."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..._encoding.options import EncodingOptions
from .run import Run

_REASONS = {
    "category": "a category",
    "calendar": "part of a date",
    "result": "a map's own result",
    "target": "a copy of the target",
    "empty": "no values",
    "date": "dates",
    "nested": "lists or other objects",
    "text": "free text",
    "constant": "one value only",
    "identifier": "an identifier",
    "row-counter": "it counts the rows",
}


def weights_of(run: Run) -> dict[str, float]:
    """Return the weight of each column that was given one."""
    weights = _weights_as_dict(run)
    return _by_column(run, "column_weights", weights)


def transforms_of(run: Run) -> dict[str, Any]:
    """Return the transform of each column that has one, as the user wrote it."""
    return _by_column(run, "transforms", run.parameters["transforms"] or {})


def with_weight(run: Run, name: str, weight: float) -> dict[Any, Any] | None:
    """Return `column_weights` with one column changed. The others of its layer keep theirs."""
    return _with(
        run, "column_weights", _weights_as_dict(run), name, None if weight == 1 else weight
    )


def with_transform(run: Run, name: str, transform: Any) -> dict[Any, Any] | None:
    """Return `transforms` with one column changed; None takes its transform away."""
    transform = tuple(transform) if isinstance(transform, list) else transform
    return _with(run, "transforms", run.parameters["transforms"] or {}, name, transform)


def reason_left_out(run: Run, name: str, weight: float) -> str:
    """Return why a column is not trained on, in a few words; "" if it is."""
    plan = run.plan
    if name in run.columns:
        return ""
    if name in run.table.set_aside:
        return f"the {run.table.set_aside[name]}"
    if weight == 0:
        return "weight 0"
    if run.table.container and name in run.table.container.annotations and not plan.request.names:
        return "an annotation"
    if plan.request.toggled.get(name) is False:
        return "switched off"
    kind = plan.rows.left_out.get(name) if name not in plan.reasons else plan.reasons[name]
    return _REASONS.get(
        str(kind), "not in the fitted map" if run.is_prefitted else "not in columns"
    )


def _weights_as_dict(run: Run) -> Mapping[Any, Any]:
    given = run.parameters["column_weights"]
    if run.plan.cell_weights is not None:
        by_cell = zip(run.columns, run.plan.cell_weights.tolist(), strict=True)
        return {name: weight for name, weight in by_cell if weight != 1}
    if given is None or hasattr(given, "items"):
        return {} if given is None else dict(given.items())
    # An array has a weight for each column of the table, of those asked for, or of those chosen.
    planned = run.plan.keywords.get("column_weights")
    weights = np.asarray(given, float).tolist()
    for names in (run.plan.request.names or (), run.table.names, run.columns):
        if len(names) == len(weights):
            return {
                name: w
                for name, w in zip(names, weights, strict=True)
                if name in run.columns or not w
            }
    return dict(planned) if isinstance(planned, Mapping) else {}


def _by_column(run: Run, parameter: str, given: Mapping[Any, Any]) -> dict[str, Any]:
    """Return a mapping whose keys may be layers or positions by the names of single columns."""
    names, named = run.table.names, run.table.has_names
    if parameter == "column_weights":
        return EncodingOptions(weights=given).weights_by_name(names, named=named)
    return EncodingOptions(transforms=given).transforms_by_name(names, named=named)


def _with(
    run: Run, parameter: str, given: Mapping[Any, Any], name: str, new: Any
) -> dict[Any, Any] | None:
    changed: dict[Any, Any] = {}
    for key, value in given.items():
        members = {key: value} if isinstance(key, str) else _by_column(run, parameter, {key: value})
        changed |= members if name in members else {key: value}
    changed[name] = new
    return {key: value for key, value in changed.items() if value is not None} or None
