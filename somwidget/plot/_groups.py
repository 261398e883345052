"""One group for each node: its majority label, or its cluster."""

from typing import TYPE_CHECKING, Any, NamedTuple

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from .. import _palette
from .._core.lattice import Lattice
from .._input.named_labels import resolve_labels
from .._segments.naming import letter_of
from .._types import Array, Floats, Ints
from ..analysis.glyphs import cell_centres
from ..analysis.labels import encode_labels
from ..segments import Segments
from ._axes import legend, paper, plain
from ._cells import (
    draw_borders,
    draw_cells,
    is_wide,
    map_axes,
    pale,
    wants_text,
    write_cells,
)
from ._inputs import (
    check_by_node,
    colour_groups,
    label_text,
    label_title,
    lattice_of,
    ordered_classes,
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

    Parameters
    ----------
    som : SOM
        A fitted map.
    X : table
        Rows with the columns that the map was trained on.
    labels : str or array
        A column of `X`, or one label for each row.
    lengths : array of int, optional
        The number of rows in each sequence, for a `TemporalSOM`.
    annotate : bool, optional
        Write the labels into the cells. By default only if there are more of them than colours.
    ax : Axes, optional
        Where to draw; by default on a new figure.

    Returns
    -------
    Axes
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
    som: "SOM | Segments",
    n_clusters: int | None = None,
    method: str | None = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """Draw the groups of nodes that ``som.cluster`` finds, outlined and numbered.

    Parameters
    ----------
    som : SOM or Segments
        A fitted map, or segments, which are drawn with their names.
    n_clusters, method : optional
        As in ``som.cluster``.
    ax : Axes, optional
        Where to draw; by default on a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from somwidget import SOM, datasets, plot
    >>> penguins = datasets.penguins().table
    >>> som = SOM(6).fit(penguins)
    >>> plot.clusters(som, 3).get_title()
    '3 clusters'
    """
    if isinstance(som, Segments):
        if n_clusters is not None or method is not None:
            raise ValueError("Segments are drawn as they are, without n_clusters or method.")
        lattice, noun = lattice_of(som.som), "segment"
        groups = Clusters(som.nodes.ravel(), list(map(letter_of, range(len(som.names)))))
    else:
        lattice, noun = lattice_of(som), "cluster"
        found = som.cluster(n_clusters) if method is None else som.cluster(n_clusters, method)
        groups = Clusters.of(found)
    count = len(groups.names)
    ax = map_axes(ax, lattice, f"{count:,} {noun}{'s' * (count > 1)}")
    draw_cells(ax, lattice).fill(groups.tints(1))
    draw_borders(ax, lattice, groups.codes)
    number_clusters(ax, cell_centres(lattice), groups)
    if isinstance(som, Segments) and count <= len(_palette.GROUPS):
        entries = [
            (Patch(facecolor=_palette.GROUPS[k]), f"{letter_of(k)}  {plain(name, 48)}")
            for k, name in enumerate(som.names)
        ]
        legend(ax, entries, below=True)
    return ax


class Clusters(NamedTuple):
    """Each node's position in `names`, or −1 if it is in no cluster."""

    codes: Ints
    names: list[str]

    @classmethod
    def of(cls, by_node: Array) -> "Clusters":
        """Read one label for each node."""
        codes, classes = encode_labels(by_node.ravel(), by_node.size)
        return cls(codes, [label_text(name) for name in classes])

    def tints(self, strength: float) -> Floats:
        """Return each node's RGBA: its cluster's colour, faded towards white."""
        colours = mpl.colors.to_rgba_array(_palette.GROUPS)[self.codes % len(_palette.GROUPS)]
        faded = strength * colours + (1 - strength) * np.ones(4)
        return np.where(self.codes[:, None] < 0, pale(), faded)


def resolve_clusters(som: "SOM", clusters: Any) -> Clusters | None:
    """Read a figure's `clusters`: None, their number, segments, or a label for each node."""
    if clusters is None:
        return None
    if isinstance(clusters, Segments):
        check_by_node("clusters", clusters.nodes, som.lattice_)
        return Clusters(clusters.nodes.ravel(), [plain(name, 48) for name in clusters.names])
    by_node = som.cluster(clusters) if np.ndim(clusters) == 0 else np.asarray(clusters)
    check_by_node("clusters", by_node, som.lattice_)
    return Clusters.of(by_node)


def draw_backdrop(ax: Axes, lattice: Lattice, groups: Clusters) -> list[tuple[Patch, str]]:
    """Draw the clusters pale enough to write on, and return their entries for a legend."""
    tints = groups.tints(0.4)
    draw_cells(ax, lattice).fill(tints)
    draw_borders(ax, lattice, groups.codes)
    named = groups.names if len(groups.names) <= len(_palette.GROUPS) else []  # colours repeat
    return [
        (
            Patch(facecolor=tints[np.argmax(groups.codes == code)]),
            f"cluster {n}" if n.isdigit() else n,
        )
        for code, n in enumerate(named)
    ]


def number_clusters(ax: Axes, places: Floats, groups: Clusters, *, beside: bool = False) -> None:
    """Write each cluster's name on its middle node, or in free space `beside` one of its nodes."""
    if len(groups.names) > _MAX_NUMBERED:
        return
    angles = np.linspace(0, 2 * np.pi, 12, endpoint=False)
    around = 1.2 * np.column_stack([np.cos(angles), np.sin(angles)])
    taken = places
    for code, name in enumerate(groups.names):
        members = places[groups.codes == code]
        central = members[np.abs(members - np.median(members, axis=0)).sum(axis=1).argsort()[:8]]
        spots = (central[:, None] + around * beside).reshape(-1, 2)
        room = np.linalg.norm(spots[:, None] - taken, axis=2).min(axis=1).clip(max=1.1)
        x, y = spots[room.argmax() if beside else 0]
        taken = np.vstack([taken, [x, y]])
        shape = "circle" if len(name) < 3 else "round"
        rim = groups.tints(1)[np.argmax(groups.codes == code)]
        badge = {"boxstyle": f"{shape},pad=0.25", "facecolor": paper(), "edgecolor": rim}
        ax.text(x, y, name, ha="center", va="center", size="small", bbox=badge, zorder=4)
