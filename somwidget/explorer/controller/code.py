"""Python code that repeats a run."""

import inspect
from typing import Any

import numpy as np

from ...temporal import TemporalSOM
from .run import Run

# Generated code states these even at their defaults.
_ALWAYS_STATED = ("scaling", "random_state")
_LINE_LENGTH = 88


def training_code(run: Run) -> str:
    """Return Python that trains this run's map."""
    input_data, kind = (
        run.table.input_data,
        "TemporalSOM" if isinstance(run.som, TemporalSOM) else "SOM",
    )
    defaults = inspect.signature(TemporalSOM).parameters
    stated = {
        name: value
        for name, value in run.som.get_params(deep=False).items()
        if name in defaults
        and (name in _ALWAYS_STATED or _literal(value) != _literal(defaults[name].default))
    }
    arguments = [_argument(name, stated[name]) for name in defaults if name in stated]
    imports = [f"from somwidget import {', '.join(filter(None, [kind, input_data.module]))}", ""]
    loading = ["# data: the table that was given to SOMExplorer"]
    rows = "data"
    if input_data.expression:
        loading = [f"data = {input_data.expression}"]
    is_array = input_data.module == "mesh" or not run.table.has_names
    if is_array and "columns" in stated:
        imports.insert(0, "import pandas as pd")
        rows = f"pd.DataFrame(data, columns={list(run.table.names)!r})"
    lengths = run.table.lengths
    if lengths is not None and len(lengths) > 1:
        rows += f", lengths={lengths.tolist()}"
    if run.is_prefitted:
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
