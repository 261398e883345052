"""Python code that repeats a run."""

import inspect
import math
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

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
    is_by_name = bool(stated.get("transforms")) or hasattr(stated.get("column_weights"), "items")
    if is_array and ("columns" in stated or (is_by_name and run.table.has_names)):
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
    if len(line) <= _LINE_LENGTH or not (isinstance(value, list) or hasattr(value, "items")):
        return line
    opening, closing = "[]" if isinstance(value, list) else "{}"
    parts = (f"        {part}," for part in _parts(value))
    return "\n".join([f"    {name}={opening}", *parts, f"    {closing},"])


def _parts(collection: Any) -> list[str]:
    if hasattr(collection, "items"):
        return [f"{_literal(key)}: {_literal(part)}" for key, part in collection.items()]
    return list(map(_literal, collection))


def _literal(value: Any) -> str:
    """Return Python for a value. Whatever is not a number or a collection is written as text."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if hasattr(value, "items"):
        return f"{{{', '.join(_parts(value))}}}"
    if isinstance(value, tuple):
        return f"({', '.join(_parts(value))}{',' if len(value) == 1 else ''})"
    if isinstance(value, list | pd.Index):
        return f"[{', '.join(_parts(value))}]"
    if value is None or isinstance(value, np.random.Generator | np.random.RandomState):
        return "None"
    if isinstance(value, int | range):
        return repr(value)
    if isinstance(value, Real):
        return repr(float(value)) if math.isfinite(value) else f"float('{float(value)}')"
    return repr(str(value))
