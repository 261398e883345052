"""Changes to one column's part in training, and the words for its present part."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ..._encoding.options import EncodingOptions
from ..data.column_plan import ColumnRequest, plan_columns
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


class ColumnEdit(NamedTuple):
    """The parameters to change, and the columns to ask for."""

    changes: dict[str, Any]
    request: ColumnRequest


def weights_of(run: Run) -> dict[str, float]:
    """Return the weight of each column that was given one."""
    weights = _weights_as_dict(run)
    return _by_column(run, "column_weights", weights)


def transforms_of(run: Run) -> dict[str, Any]:
    """Return the transform of each column that has one, as the user wrote it."""
    return _by_column(run, "transforms", run.parameters["transforms"] or {})


def switch(run: Run, name: str, is_wanted: bool) -> ColumnEdit:
    """Put a column into training, or take it out."""
    request, changes = run.plan.request.toggle({name: is_wanted}), {}
    if is_wanted and weights_of(run).get(name) == 0:
        changes = weigh(run, name, 1).changes
    if is_wanted and run.table.target and name not in _chosen(run, request, changes):
        raise ValueError(f"{name!r} repeats the target, and so is never trained on.")
    return ColumnEdit(changes, request)


def switch_categories(run: Run, are_wanted: bool) -> ColumnEdit:
    """Put all category columns into training, or take them all out."""
    names, changes = run.table.category_columns, {"categories": are_wanted}
    request = run.plan.request.toggle(dict.fromkeys(names))
    if not are_wanted and set(run.columns) <= set(names):
        raise ValueError("Only categories are trained on. Switch on another column first.")
    # Columns that were named, weighed or transformed do not follow the parameter.
    chosen = _chosen(run, request, changes)
    others = {name: are_wanted for name in names if (name in chosen) != are_wanted}
    return ColumnEdit(changes, request.toggle(others))


def weigh(run: Run, name: str, weight: float) -> ColumnEdit:
    """Change one column's weight. The others of its layer keep theirs."""
    given = _weights_as_dict(run)
    return _edit(run, "column_weights", given, name, None if weight == 1 else weight)


def transform(run: Run, name: str, new: Any) -> ColumnEdit:
    """Change one column's transform; None takes it away."""
    new = tuple(new) if isinstance(new, list) else new
    return _edit(run, "transforms", run.parameters["transforms"] or {}, name, new)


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


def _edit(run: Run, parameter: str, given: Mapping[Any, Any], name: str, new: Any) -> ColumnEdit:
    """Return the edit that gives one column a `new` entry in a parameter, or none."""
    entries: dict[Any, Any] = {}
    for key, value in given.items():
        members = {key: value} if isinstance(key, str) else _by_column(run, parameter, {key: value})
        entries |= members if name in members else {key: value}
    entries[name] = new
    changes = {parameter: {key: one for key, one in entries.items() if one is not None} or None}
    request = run.plan.request
    # A column that only its weight or transform brought in must not leave with them.
    if name in run.columns and new != 0 and name not in _chosen(run, request, changes):
        request = request.toggle({name: True})
    return ColumnEdit(changes, request)


def _chosen(run: Run, request: ColumnRequest, changes: Mapping[str, Any]) -> tuple[str, ...]:
    return plan_columns(run.table, request, {**run.parameters, **changes}).names
