"""What the explorer says about a run, and the code that repeats it."""

import inspect
from typing import Any

import numpy as np

from .._encoding.scaling import ROW_SCALINGS
from ..temporal import TemporalSOM
from ._run import Run
from ._settings import label_of

# Generated code states these even at their defaults.
_ALWAYS_STATED = ("scaling", "random_state")
_LINE_LENGTH = 88


def settings(run: Run) -> dict[str, str]:
    """Return each setting as a few words, so that two runs can be told apart."""
    shown = {name: label_of(name, value) for name, value in run.parameters.items()}
    columns = ", ".join(run.columns) if len(run.columns) <= 8 else str(len(run.columns))
    return {**shown, "columns": columns}


def summary(run: Run) -> str:
    """Return the line under the panels."""
    source, lattice = run.source, run.stage.lattice if run.frames else None
    if lattice is None:
        return ""
    used, total = len(run.columns), len(source.names)
    columns = f"{used:,} of {total:,} columns" if used < total else _count(used, "column")
    rows = _count(source.n_rows, "row")
    size = f"{lattice.rows}×{lattice.cols} map"
    scaling = run.frames[0].som.scaler_.name
    scaled = "unscaled" if scaling == "none" else f"scaled by {scaling}"
    line = f"{size} of {rows}, trained on {columns}, {scaled}."
    if run.is_opened:
        line = f"Fitted {size} of {columns}, {scaled}, shown with {rows}."
    if empty := source.n_rows - int(run.frames[0].fields["hits"].sum()):
        line += f" {_count(empty, 'row')} {'has' if empty == 1 else 'have'} no measurement."
    return line


def notes(run: Run) -> list[str]:
    """Return what was done with the data, as sentences."""
    source = run.source
    found = source.notes_on(run.columns)
    if run.done:
        found += run.frames[-1].som.notes_
    if len(source.drawn) < source.n_rows:
        found.append(
            f"{len(source.drawn):,} evenly spread rows are drawn. "
            "Hits, QE, TE and selected_rows cover all rows."
        )
    if run.stride > 1:
        found.append(f"To save memory, the timeline keeps one epoch in {run.stride:,}.")
    return list(dict.fromkeys(found))


def caveat(run: Run) -> str:
    """Return why the settings mean little for this data, or ""."""
    metric, scaling = run.parameters["metric"], run.parameters["scaling"]
    width = len(run.columns)
    features = _count(width, "feature")
    if metric == "correlation" and width <= 2:
        return f"Correlation means little on {features}: any two rows correlate by +1, −1 or 0."
    if metric in ("cosine", "cross_correlation") and width == 1:
        return f"With one feature, {metric} sees nothing but each row's sign."
    if scaling in ROW_SCALINGS and width <= (1 if scaling == "l2" else 2):
        return f"Scaling each row by itself leaves rows of {features} with only a sign."
    if metric in ("dtw", "cross_correlation") and width <= 3:
        return f"{metric} slides signals along each other, and {features} make no signal."
    return ""


def code(run: Run) -> str:
    """Return Python that trains this run's map."""
    origin, kind = run.source.origin, "TemporalSOM" if isinstance(run.som, TemporalSOM) else "SOM"
    defaults = inspect.signature(TemporalSOM).parameters
    stated = {
        name: value
        for name, value in run.som.get_params(deep=False).items()
        if name in defaults
        and (name in _ALWAYS_STATED or _literal(value) != _literal(defaults[name].default))
    }
    arguments = [_argument(name, stated[name]) for name in defaults if name in stated]
    imports = [f"from somwidget import {', '.join(filter(None, [kind, origin.module]))}", ""]
    loading = ["# data: the table that was given to SOMExplorer"]
    rows = "data"
    if origin.expression:
        loading = [f"data = {origin.expression}"]
    is_array = origin.module == "mesh" or not run.source.has_names
    if is_array and "columns" in stated:
        imports.insert(0, "import pandas as pd")
        rows = f"pd.DataFrame(data, columns={list(run.source.names)!r})"
    lengths = run.source.lengths
    if lengths is not None and len(lengths) > 1:
        rows += f", lengths={lengths.tolist()}"
    if run.is_opened:
        loading.append(
            "# This map was opened already fitted. Its training rows and seed repeat it."
        )
    return "\n".join([*imports, *loading, f"som = {kind}(", *arguments, f").fit({rows})", ""])


def _argument(name: str, value: Any) -> str:
    line = f"    {name}={_literal(value)},"
    if len(line) <= _LINE_LENGTH or not isinstance(value, list):
        return line
    return "\n".join([f"    {name}=[", *(f"        {_literal(part)}," for part in value), "    ],"])


def _literal(value: Any) -> str:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        parts = ", ".join(map(_literal, value))
        return f"[{parts}]" if isinstance(value, list) else f"({parts})"
    if isinstance(value, np.random.Generator | np.random.RandomState):
        return "None"
    return "float('inf')" if value == np.inf else repr(value)


def _count(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"
