"""A static picture of the map, for readers whose notebook cannot show widgets."""

import io
import math
from typing import Any

import numpy as np
import pandas as pd

from ...classifier import SOMClassifier
from ...regressor import SOMRegressor
from ..controller.comparison import describe_difference, read_groups, share_difference
from ..controller.controller import Controller
from ..controller.run import Run
from ..controller.view import column_of
from ..data.columns import DrawnColumn

_MOST_PLANES = 12
_MOST_PROTOTYPES = 900
# On a larger map, a word that fits its cell is too small to read.
_LONGEST_WORDED_SIDE = 8


def draw_picture(controller: Controller, run: Run, layer: str) -> bytes | None:
    """Return a PNG of the final map over its drawn rows, and of `layer`; None if training failed.

    It uses no pyplot, so any thread may ask.
    """
    from matplotlib.figure import Figure

    from ... import plot

    if not run.done:
        return None
    table, som = run.table, run.frames[-1].som
    rows = run.drawn_rows
    figure = Figure(figsize=(10, 4), layout="constrained")
    if layer == "planes":
        features = range(min(len(run.features), _MOST_PLANES))
        plot.component_planes(som, features, ax=figure.add_subplot())
    else:
        left, right = figure.subplots(1, 2)
        labels = None if table.labels is None else _drawn(table.labels, run)
        (plot.surface if len(run.features) == 3 else plot.grid)(som, rows, labels, ax=left)
        if not _draw_final_layer(controller, run, layer, right):
            _draw_layer(run, layer, right)
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=90)
    return png.getvalue()


def _draw_final_layer(controller: Controller, run: Run, layer: str, ax: Any) -> bool:
    """Draw the segments or a layer that Python works out. Returns whether `layer` is one."""
    from ... import plot

    som, n_nodes = run.frames[-1].som, run.lattice.n_nodes
    if layer == "clusters" and (controller.get("n_clusters") or 1) <= n_nodes:
        plot.clusters(controller.segment_history.shown(run).segments, ax=ax)
    elif layer == "prediction" and isinstance(som, SOMClassifier | SOMRegressor):
        plot.prediction(som, ax=ax)
    elif layer in ("pmatrix", "ustar"):
        getattr(plot, layer)(som, run.rows, ax=ax)
    elif layer == "star_glyphs" and n_nodes <= _MOST_PROTOTYPES:
        plot.stars(som, ax=ax)
    elif layer == "row_names" and n_nodes <= _MOST_PROTOTYPES and not run.table.is_sequence:
        names = run.table.row_names.at(run.table.drawn_in_loaded)
        plot.row_names(som, run.drawn_rows, names, ax=ax)
    elif layer == "top_features" and max(run.lattice.shape) <= _LONGEST_WORDED_SIDE:
        plot.umatrix(som, ax=ax).set_title("Top features")
        # A map that was fitted on a bare matrix takes the table's names.
        shown = dict(zip(som.feature_names_, run.features, strict=True))
        words = som.top_features(1)[0].map(shown).fillna("")
        size, plate = min(9, 42 / max(run.lattice.shape)), {"fc": "white", "lw": 0, "pad": 1}
        for place, word in zip(run.lattice.positions, words, strict=True):
            ax.text(*place, word, size=size, ha="center", c="k", bbox=plate, parse_math=False)
    elif layer == "comparison" and (controller.get("compare") or run.table.group_columns):
        groups = read_groups(run.table, controller.get("compare"))
        values = 100 * share_difference(run, groups)
        plot.node_values(som, values, describe_difference(run.table, groups), center=0, ax=ax)
    else:
        return False
    return True


def _draw_layer(run: Run, layer: str, ax: Any) -> None:
    from ... import _palette, plot

    table, frame, name = run.table, run.frames[-1], column_of(layer)
    som, n_nodes = frame.som, run.lattice.n_nodes
    per_node = {
        "hits": ("hits", "Rows per node", _palette.COUNTS),
        "error": ("errors", "Mean distance of a node's rows", _palette.ERRORS),
        "dwell": ("dwell", "Mean stay, in rows", _palette.COUNTS),
    }
    if layer in per_node:
        field, title, colors = per_node[layer]
        plot.node_values(som, frame.fields[field].ravel(), title, cmap=colors, ax=ax)
    elif layer == "prototypes" and n_nodes <= _MOST_PROTOTYPES:
        picture, shape = table.picture, None
        # A map of fields knows their shape, and which way up they go.
        if picture and picture.cells is None and math.prod(picture.shape) == len(run.features):
            shape = picture.shape
        plot.prototypes(som, shape, relative=bool(picture and picture.is_relative), ax=ax)
    elif layer == "transitions":
        plot.trajectory(som, run.rows, table.lengths, ax=ax)
    elif name in run.columns and run.own_units and not _is_category(run, name):
        values = som.prototype_table().iloc[:, run.columns.index(name)].to_numpy()
        if values.dtype.kind == "m":
            values = values / np.timedelta64(1, "s")
        plot.node_values(som, values, f"Prototype {name}", ax=ax)
    elif name is not None or layer == "labels":
        column = table.column(name)
        if column.categories is None:
            plot.node_values(
                som,
                column.by_node(run.loaded_winners(frame), n_nodes),
                f"Mean {column.name}",
                ax=ax,
            )
        else:
            lengths = table.lengths if len(table.drawn) == table.n_rows else None
            plot.label_map(som, run.drawn_rows, _drawn(column, run), lengths=lengths, ax=ax)
    else:
        plot.umatrix(som, ax=ax)


def _is_category(run: Run, name: str) -> bool:
    return run.columns.index(name) in run.rows.schema.levels


def _drawn(column: DrawnColumn, run: Run) -> "pd.Series[Any]":
    values = column.values[run.table.drawn_in_loaded]
    if column.categories is not None:
        values = np.array([*column.categories, None], object)[values]
    return pd.Series(values, name=column.name)
