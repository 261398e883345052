"""What the explorer says about a run."""

from ..._encoding.scaling import ROW_SCALINGS
from .controls import label_of
from .run import Run


def settings(run: Run) -> dict[str, str]:
    """Return each setting as a few words, so that two runs can be told apart."""
    shown = {name: label_of(name, value) for name, value in run.parameters.items()}
    columns = ", ".join(run.columns) if len(run.columns) <= 8 else str(len(run.columns))
    return {**shown, "columns": columns}


def summary(run: Run) -> str:
    """Return the line under the panels."""
    table, lattice = run.table, run.lattice if run.frames else None
    if lattice is None:
        return ""
    used, total = len(run.columns), len(table.names)
    columns = f"{used:,} of {total:,} columns" if used < total else _count(used, "column")
    if table.layout is not None and table.layout.shares_unit:
        columns = f"{' × '.join(map(str, table.layout.shape))} cells"
    rows = _count(table.n_rows, "row")
    size = f"{lattice.size_text} map"
    encoding = run.frames[0].som.scaler_
    scaled = "unscaled" if encoding.name == "none" else f"scaled by {encoding.name}"
    n_categories = len(encoding.schema.levels)
    if n_categories == used:
        scaled = "all categories"
    elif n_categories:
        columns += f" ({n_categories:,} of categories)"
    if encoding.expansion.transforms:
        scaled += f", {len(encoding.expansion.transforms):,} transformed"
    if encoding.is_weighted:
        scaled += ", weighted"
    line = f"{size} of {rows}, trained on {columns}, {scaled}."
    if run.is_prefitted:
        line = f"Fitted {size} of {columns}, {scaled}, shown with {rows}."
    # Only the last epochs of a large fit see every row.
    if run.done and (empty := table.n_rows - int(run.frames[-1].fields["hits"].sum())):
        line += f" {_count(empty, 'row')} {'has' if empty == 1 else 'have'} no measurement."
    return line


def notes(run: Run) -> list[str]:
    """Return what was done with the data, as sentences."""
    table = run.table
    found = run.plan.notes(table.set_aside)
    if run.done:
        found += run.frames[-1].som.notes_
    if len(table.drawn) < table.n_rows:
        found.append(
            f"{len(table.drawn):,} evenly spread rows are drawn. "
            "Selections, and the last epochs' hits, QE and TE, cover all rows."
        )
    if sampled := [frame.epoch for frame in run.frames if frame.fields["sample"]]:
        found.append(f"Up to epoch {sampled[-1]:,}, QE and TE are those of a growing sample.")
    if run.stride > 1:
        found.append(f"To save memory, the timeline keeps one epoch in {run.stride:,}.")
    return list(dict.fromkeys(found))


def caveat(run: Run) -> str:
    """Return why the settings mean little for this data, or ""."""
    metric, scaling = run.metric, run.parameters["scaling"]
    width = len(run.features)
    features = _count(width, "feature")
    if metric.centered and width <= 2:
        return f"Correlation means little on {features}: any two rows correlate by +1, −1 or 0."
    if metric.angular and width == 1:
        return f"With one feature, {metric.name} sees nothing but each row's sign."
    if scaling in ROW_SCALINGS and width <= (1 if scaling == "l2" else 2):
        return f"Scaling each row by itself leaves rows of {features} with only a sign."
    if metric.aligns and run.rows.schema.levels:
        return f"{metric.name} slides signals along each other, and categories make no signal."
    if metric.aligns and width <= 3:
        return f"{metric.name} slides signals along each other, and {features} make no signal."
    return ""


def _count(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"
