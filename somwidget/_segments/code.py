"""The Python that makes a report's segments again."""

import numpy as np

from .._code import Variable, call, stated_parameters
from .._core.records import FORMAT_VERSION
from .._mapped_rows import MappedRows
from .._persistence.segments import SegmentFields
from .._persistence.writing import own_class

_NO_EFFECT = ("n_jobs", "verbose")


def segments_code(
    rows: MappedRows, segments: SegmentFields, keeps_names: bool, file: str, title: str | None
) -> str:
    """Return code that trains the map, finds and edits the segments, and writes the report.

    `keeps_names` says whether `segment` on these rows gives the names that the edits refer to.
    """
    by_row = "" if rows.lengths is None else f", lengths={np.asarray(rows.lengths).tolist()}"
    imports, lines = _map_code(rows, by_row)
    if segments.recipe is None:
        imports.append("Segments")
        lines += [
            call("nodes = list", segments.nodes.ravel().tolist()),
            call("names = list", list(segments.names)),
            "segments = Segments(som, nodes, names)",
        ]
    else:
        n_clusters, method, first_names, edits = segments.recipe
        chosen = f", n_clusters={n_clusters}" if n_clusters else ""
        chosen += f", method={method!r}" if method != "auto" else ""
        lines.append(f"segments = som.segment(data{chosen}{by_row})")
        if not keeps_names:
            edits = (("rename", dict(enumerate(first_names))), *edits)
        lines += [call(f"segments = segments.{action}", *rest) for action, *rest in edits]
    titled = "" if title is None else f", title={str(title)!r}"
    lines.append(f"segments.report(data, {file!r}{titled}{by_row})")
    top = [f"from somwidget import {', '.join(imports)}", ""] if imports else []
    top.append("# data: the table of this report")
    return "\n".join([*top, *lines, ""])


def _map_code(rows: MappedRows, by_row: str) -> tuple[list[str], list[str]]:
    som, fit = rows.som, rows.som._learned
    if fit.history is None or fit.format_version != FORMAT_VERSION or not _is_seeded(rows):
        if callable(som.metric):  # It cannot be saved.
            return [], ["# som: the fitted map, which the settings alone would not train again"]
        return ["load"], [
            "# The settings alone would not train this very map again, so it comes from the",
            "# file that segments.som.save('map.json') writes.",
            "som = load('map.json')",
        ]
    kind = own_class(som)
    stated = {k: v for k, v in stated_parameters(som, kind).items() if k not in _NO_EFFECT}
    if som.scaler_.columns not in (None, rows.column_names):
        stated.setdefault("columns", list(som.scaler_.columns))
    comments, arguments = [], f"data{by_row}"
    if callable(som.metric):
        comments.append("# distance: the function that the map was trained with")
        stated["metric"] = Variable("distance")
    if not _is_training_table(rows):
        comments.append("# training_rows: the table that the map was trained on")
        arguments = "training_rows"
    if som.__sklearn_tags__().target_tags.required:
        comments.append("# target: what the map was trained to predict")
        arguments = (
            arguments.replace(",", ", target,", 1) if "," in arguments else f"{arguments}, target"
        )
    return [kind.__name__], [
        *comments,
        call(f"som = {kind.__name__}", **stated),
        f"som.fit({arguments})",
    ]


def _is_seeded(rows: MappedRows) -> bool:
    som = rows.som
    draws_start = isinstance(som.init, str) and som.init != "pca"
    draws_order = som.algorithm == "online" and som.shuffle
    return isinstance(som.random_state, int | np.integer) or not (draws_start or draws_order)


def _is_training_table(rows: MappedRows) -> bool:
    fit = rows.som._learned
    if isinstance(fit.labels, np.ndarray):
        return np.array_equal(fit.labels, rows.nodes)
    return fit.links is not None and np.allclose(fit.links.hits, rows.hits)
