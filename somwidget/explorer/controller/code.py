"""Python code that repeats a run."""

from ..._code import Placeholder, argument, function_name, literal, stated_parameters
from ..._persistence.segments import SegmentFields
from ..._segments.code import COLUMNS_COMMENT, segment_lines
from ...som import SOM
from ...temporal import TemporalSOM
from .run import Run
from .segmenting import Shown

# Generated code states these even at their defaults.
_ALWAYS_STATED = ("scaling", "random_state")
_MOST_NAMES = 100


def training_code(run: Run, segments: Shown | None = None) -> str:
    """Return Python that trains this run's map, and then makes its `segments`."""
    input_data, target = run.table.input_data, run.table.target
    estimator: type = TemporalSOM if isinstance(run.som, TemporalSOM) else SOM
    if target is not None and isinstance(run.som, target.kind):
        estimator = target.kind
    kind = estimator.__name__
    stated = stated_parameters(run.som, estimator, _ALWAYS_STATED)
    has_many_names = run.table.sparse is not None and len(stated.get("columns", ())) > _MOST_NAMES
    stated |= {"columns": Placeholder("columns")} if has_many_names else {}
    arguments = [argument(f"{name}=", value) for name, value in stated.items()]
    is_by_hand = segments is not None and not segments.is_found_here
    names = [kind, "Segments" * is_by_hand, input_data.module]
    imports = [f"from somwidget import {', '.join(filter(None, names))}", ""]
    loading = ["# data: the table that was given to SOMExplorer"]
    loading += [COLUMNS_COMMENT] * has_many_names
    rows = "data"
    if input_data.expression:
        loading = [f"data = {input_data.expression}"]
        if input_data.expression.startswith("pd."):
            imports.insert(0, "import pandas as pd")
    is_array = input_data.module == "mesh" or not run.table.has_names
    is_by_name = bool(stated.get("transforms")) or hasattr(stated.get("column_weights"), "items")
    if (
        is_array
        and run.table.sparse is None
        and ("columns" in stated or (is_by_name and run.table.has_names))
    ):
        imports.insert(0, "import pandas as pd")
        rows = f"pd.DataFrame(data, columns={list(run.table.names)!r})"
    lengths = run.table.lengths
    if lengths is not None and len(lengths) > 1:
        rows += f", lengths={lengths.tolist()}"
    given = rows
    if target is not None and estimator is target.kind:
        given += ", target" if target.column is None else f", {literal(target.y)}"
        loading += ["# target: the values that were given as target"] * (target.column is None)
    if callable(run.som.metric):
        loading.append(f"# {function_name(run.som.metric)}: the function that was given as metric")
    if run.is_prefitted:
        loading.append(
            "# This map was opened already fitted. Its training rows and seed repeat it."
        )
    lines = [*imports, *loading, f"som = {kind}(", *arguments, f").fit({given})"]
    if segments is not None:
        found = segments.segments
        recipe = None if is_by_hand else found._recipe
        fields = SegmentFields(found.nodes, tuple(found.names), recipe, None)
        lines += segment_lines(fields, rows, keeps_names=True)
    return "\n".join([*lines, ""])
