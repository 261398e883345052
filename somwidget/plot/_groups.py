"""One group for each node: its majority label, or its cluster."""

from typing import TYPE_CHECKING, Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from .. import _palette
from ..analysis.labels import encode_labels
from ._axes import legend, paper
from ._cells import draw_borders, draw_cells, is_wide, map_axes, pale, wants_text, write_cells
from ._inputs import (
    colour_groups,
    label_text,
    label_title,
    lattice_of,
    ordered_classes,
    resolve_labels,
)

if TYPE_CHECKING:
    from ..som import SOM

_MAX_NUMBERED = 100


def label_map(
    som: "SOM",
    X: Any,
    labels: Any,
    *,
    lengths: Any = None,
    annotate: bool | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Colour each node by the commonest label of its rows.

    `labels` has one entry for each row, or names a column of `X`. By default the labels are also
    written into the cells when there are more of them than colours.
    """
    lattice = lattice_of(som)
    labels = resolve_labels(X, labels)
    majority = som.label_nodes(X, labels, lengths=lengths).ravel()
    classes = ordered_classes(labels, len(labels))[1]
    # All classes keep their places, so that colours agree with the other figures.
    if len(classes) > len(_palette.GROUPS):
        classes = encode_labels(majority, len(majority))[1]
    codes = pd.Index(classes).get_indexer(pd.Index(majority))
    colouring = colour_groups(codes[codes >= 0], classes, label_title(labels))
    fills = np.tile(pale(), (lattice.n_nodes, 1))
    fills[codes >= 0] = colouring.colours()

    ax = map_axes(ax, lattice, "Commonest label")
    draw_cells(ax, lattice).fill(fills)
    key: list[tuple[str, Any]] = [
        *colouring.key,
        *([("no rows", pale())] if (codes < 0).any() else []),
    ]
    entries = [(Patch(facecolor=colour), name) for name, colour in key]
    legend(ax, entries, colouring.title, below=is_wide(lattice))
    if wants_text(lattice, annotate) and (annotate or len(classes) > len(_palette.CATEGORIES)):
        texts = ["" if label is None else label_text(label) for label in majority]
        write_cells(ax, lattice, texts, fills, always=bool(annotate))
    return ax


def clusters(
    som: "SOM", n_clusters: int | None = None, method: str = "graph", *, ax: Axes | None = None
) -> Axes:
    """Draw the groups of nodes that ``som.cluster`` finds, outlined and numbered."""
    lattice = lattice_of(som)
    groups = som.cluster(n_clusters, method=method).ravel()
    count = int(groups.max()) + 1
    colours = mpl.colors.to_rgba_array(_palette.GROUPS)
    ax = map_axes(ax, lattice, f"{count:,} clusters" if count > 1 else "1 cluster")
    draw_cells(ax, lattice).fill(colours[groups % len(colours)])
    draw_borders(ax, lattice, groups)
    badge = {"boxstyle": "circle,pad=0.25", "facecolor": paper(), "edgecolor": "none"}
    for group in range(count if count <= _MAX_NUMBERED else 0):
        members = lattice.positions[groups == group]
        x, y = members[np.abs(members - np.median(members, axis=0)).sum(axis=1).argmin()]
        ax.text(x, y, str(group), ha="center", va="center", size="small", bbox=badge)
    return ax
