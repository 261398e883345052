"""Python code that repeats a run."""

from ..._code import argument, function_name, stated_parameters
from ...temporal import TemporalSOM
from .run import Run

# Generated code states these even at their defaults.
_ALWAYS_STATED = ("scaling", "random_state")


def training_code(run: Run) -> str:
    """Return Python that trains this run's map."""
    input_data = run.table.input_data
    kind = "TemporalSOM" if isinstance(run.som, TemporalSOM) else "SOM"
    stated = stated_parameters(run.som, TemporalSOM, _ALWAYS_STATED)
    arguments = [argument(f"{name}=", value) for name, value in stated.items()]
    imports = [f"from somwidget import {', '.join(filter(None, [kind, input_data.module]))}", ""]
    loading = ["# data: the table that was given to SOMExplorer"]
    rows = "data"
    if input_data.expression:
        loading = [f"data = {input_data.expression}"]
        if input_data.expression.startswith("pd."):
            imports.insert(0, "import pandas as pd")
    is_array = input_data.module == "mesh" or not run.table.has_names
    is_by_name = bool(stated.get("transforms")) or hasattr(stated.get("column_weights"), "items")
    if is_array and ("columns" in stated or (is_by_name and run.table.has_names)):
        imports.insert(0, "import pandas as pd")
        rows = f"pd.DataFrame(data, columns={list(run.table.names)!r})"
    lengths = run.table.lengths
    if lengths is not None and len(lengths) > 1:
        rows += f", lengths={lengths.tolist()}"
    if callable(run.som.metric):
        loading.append(f"# {function_name(run.som.metric)}: the function that was given as metric")
    if run.is_prefitted:
        loading.append(
            "# This map was opened already fitted. Its training rows and seed repeat it."
        )
    return "\n".join([*imports, *loading, f"som = {kind}(", *arguments, f").fit({rows})", ""])
