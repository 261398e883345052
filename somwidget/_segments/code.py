"""The Python that makes a report's segments again."""

from typing import Any

import numpy as np

from .._code import Placeholder, call, literal, stated_parameters
from .._core.records import FORMAT_VERSION, Fit
from .._input.named_labels import is_column_label
from .._input.sample_weights import as_repeats
from .._mapped_rows import MappedRows
from .._persistence.segments import SegmentFields
from .._persistence.writing import own_class
from .._types import Array

_NO_EFFECT = ("n_jobs", "verbose")
COLUMNS_COMMENT = "# columns: the names of the columns that the map was trained on"


def segments_code(
    rows: MappedRows, segments: SegmentFields, keeps_names: bool, file: str, title: str | None
) -> str:
    """Return code that trains the map, finds and edits the segments, and writes the report.

    `keeps_names` says whether `segment` on these rows gives the names that the edits refer to.
    """
    given = _row_arguments(rows)
    by_row = "".join(f", {argument}" for argument in given.values())
    imports, lines = _map_code(rows, given)
    imports += ["Segments"] * (segments.recipe is None)
    lines += segment_lines(segments, f"data{by_row}", keeps_names=keeps_names)
    titled = "" if title is None else f", title={str(title)!r}"
    lines.append(f"segments.report(data, {file!r}{titled}{by_row})")
    top = [f"from somwidget import {', '.join(imports)}", ""] if imports else []
    top.append("# data: the table of this report")
    if given.get("sample_weight") == "sample_weight=weights":
        top.append("# weights: the weight of each of its rows")
    return "\n".join([*top, *lines, ""])


def segment_lines(segments: SegmentFields, rows: str, *, keeps_names: bool) -> list[str]:
    """Return code that makes the segments of `som`. `rows` is a table and any keywords for it."""
    if segments.recipe is None:
        return [
            call("nodes = list", segments.nodes.ravel().tolist()),
            call("names = list", list(segments.names)),
            "segments = Segments(som, nodes, names)",
        ]
    n_clusters, method, first_names, edits = segments.recipe
    chosen = f", n_clusters={n_clusters}" if n_clusters else ""
    chosen += f", method={method!r}" if method != "auto" else ""
    if not keeps_names:
        edits = (("rename", dict(enumerate(first_names))), *edits)
    return [
        f"segments = som.segment({rows}{chosen})",
        *(call(f"segments = segments.{action}", *rest) for action, *rest in edits),
    ]


def _map_code(rows: MappedRows, by_row: dict[str, str]) -> tuple[list[str], list[str]]:
    som, fit = rows.som, rows.som._learned
    if not (_is_one_fit(fit) and _is_seeded(rows)):
        if callable(som.metric):  # It cannot be saved.
            return [], ["# som: the fitted map, which the settings alone would not train again"]
        return ["load"], [
            "# The settings alone would not train this very map again, so it comes from the",
            "# file that segments.som.save('map.json') writes.",
            "som = load('map.json')",
        ]
    kind = own_class(som)
    stated = {k: v for k, v in stated_parameters(som, kind).items() if k not in _NO_EFFECT}
    comments, arguments = [], ["data"]
    if (columns := _stated_columns(rows, stated.get("columns"))) is not None:
        stated["columns"] = columns
        comments += [COLUMNS_COMMENT] * isinstance(columns, Placeholder)
    if callable(som.metric):
        comments.append("# distance: the function that the map was trained with")
        stated["metric"] = Placeholder("distance")
    if som.__sklearn_tags__().target_tags.required:
        comments.append("# target: what the map was trained to predict")
        arguments.append("target")
    if not _is_training_table(rows):
        comments.append("# training_rows: the table that the map was trained on")
        arguments[0] = "training_rows"
    elif "lengths" in by_row:
        arguments.append(by_row["lengths"])
    if "sample_weight" in by_row and np.allclose(fit.links.hits, _weighted_hits(rows)):
        arguments.append(by_row["sample_weight"])
    elif _was_weighted(fit):
        comments.append("# training_weights: the weights that the map was trained with")
        arguments.append("sample_weight=training_weights")
    making = call(f"som = {kind.__name__}", **stated)
    return [kind.__name__], [*comments, making, f"som.fit({', '.join(arguments)})"]


def _stated_columns(rows: MappedRows, given: Any) -> Any:
    """Return what `columns` must be. The names of sparse columns are too many to write out."""
    trained, sparse = rows.som.scaler_.columns, rows.sparse
    by_default = rows.column_names[: None if sparse is None else len(sparse.labels)]
    if given is None and trained not in (None, by_default):
        given = list(trained)
    return given if given is None or sparse is None else Placeholder("columns")


def _row_arguments(rows: MappedRows) -> dict[str, str]:
    """Return the keyword arguments that came with the table."""
    given = {}
    if rows.lengths is not None:
        given["lengths"] = np.asarray(rows.lengths).tolist()
    if rows.weights is not None:
        is_name = is_column_label(rows.head, rows.sample_weight)
        given["sample_weight"] = rows.sample_weight if is_name else Placeholder("weights")
    return {name: f"{name}={literal(value)}" for name, value in given.items()}


def _is_one_fit(fit: Fit) -> bool:
    """Return whether one whole `fit` of this release made the map."""
    if (
        fit.history is None
        or fit.reservoir
        or fit.checkpoint
        or fit.format_version < FORMAT_VERSION
    ):
        return False
    # A saved stream has no reservoir, but counts rows beyond the last chunk's labels.
    if isinstance(fit.labels, np.ndarray) and fit.links is not None:
        return bool(np.isin(np.flatnonzero(fit.links.hits), fit.labels).all())
    return True


def _is_seeded(rows: MappedRows) -> bool:
    som = rows.som
    draws_start = isinstance(som.init, str) and som.init != "pca"
    draws_order = som.algorithm == "online" and som.shuffle
    return isinstance(som.random_state, int | np.integer) or not (draws_start or draws_order)


def _is_training_table(rows: MappedRows) -> bool:
    fit = rows.som._learned
    if isinstance(fit.labels, np.ndarray):
        return np.array_equal(fit.labels, rows.nodes)
    return fit.links is not None and np.allclose(fit.links.hits, _weighted_hits(rows))


def _weighted_hits(rows: MappedRows) -> Array:
    """Return the hits that training on these rows and weights would count."""
    weights = None if rows.weights is None else as_repeats(rows.weights)
    return np.bincount(rows.nodes + 1, weights, rows.som.lattice_.n_nodes + 1)[1:]


def _was_weighted(fit: Fit) -> bool:
    if fit.links is None or not isinstance(fit.labels, np.ndarray):
        return False
    hits = np.bincount(fit.labels + 1, minlength=len(fit.links.hits) + 1)[1:]
    return not np.array_equal(hits, fit.links.hits)
