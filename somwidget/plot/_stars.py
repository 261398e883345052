"""Star glyphs, on the map or on the minimum spanning tree of its prototypes."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection, LineCollection, PolyCollection
from matplotlib.patches import Patch

from .. import _palette
from .._types import Floats, Ints
from ..analysis import spanning_tree as trees
from ..analysis.glyphs import cell_centres, glyph_room, push_apart
from ._axes import colour_bar, ink, legend, one_axes, paper, plain
from ._cells import (
    MAX_VECTOR_SHAPES,
    draw_cells,
    is_wide,
    map_axes,
    map_size,
    pale,
)
from ._groups import draw_backdrop, number_clusters, resolve_clusters
from ._inputs import count_hits, feature_positions, lattice_of, values_by_node
from ._limits import Limits
from ._scales import colour_scale, tame_nodes

if TYPE_CHECKING:
    from ..som import SOM

MAX_STARS = 2500
_USUAL_WEDGES = len(_palette.CATEGORIES)
_SMALLEST_NODE = 0.35  # of the largest one's diameter
Features = Sequence[str | int] | str | int | None


def stars(
    som: "SOM", features: Features = None, *, clusters: Any = None, ax: Axes | None = None
) -> Axes:
    """Draw each node's prototype as a star with one wedge for each feature.

    A wedge has no length at the feature's lowest value on the map, and reaches the rim at its
    highest.

    Parameters
    ----------
    som : SOM
        A fitted map.
    features : list of str or int, optional
        Up to 20, by name or position. By default all, or of more than ten the ten that vary most.
    clusters : int, Segments or array, optional
        Shown behind: a number of clusters for ``som.cluster``, segments, or a label for each node.
    ax : Axes, optional
        Where to draw; by default on a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from somwidget import SOM, datasets, plot
    >>> som = SOM(6).fit(datasets.penguins().data)
    >>> plot.stars(som, clusters=3).get_title()
    'Prototypes'
    """
    lattice = lattice_of(som)
    if lattice.n_nodes > MAX_STARS:
        raise ValueError(
            f"stars draws maps of up to {MAX_STARS:,} nodes, got {lattice.n_nodes:,}. "
            "Use plot.component_planes."
        )
    chosen, groups = _choose_features(som, features), resolve_clusters(som, clusters)
    width, height = map_size(lattice, float(np.clip(0.5 * lattice.n_nodes**0.5, 4.5, 12)))
    ax = map_axes(one_axes(ax, (width + 0.5, height)), lattice, "Prototypes")
    if groups is None:
        draw_cells(ax, lattice).set_facecolor(pale())
    backdrop = [] if groups is None else draw_backdrop(ax, lattice, groups)
    room = glyph_room(lattice)
    centres = push_apart(cell_centres(lattice), 0.9 * room)
    radii = np.full(lattice.n_nodes, 0.43 * room)
    entries = _draw_stars(ax, som, chosen, centres, radii)
    legend(ax, entries + backdrop, _key_title(som, chosen, features), below=is_wide(lattice))
    return ax


def spanning_tree(
    som: "SOM",
    X: Any = None,
    *,
    features: Features = None,
    values: Any = None,
    clusters: Any = None,
    equal_size: bool = False,
    lengths: Any = None,
    vmin: float | None = None,
    vmax: float | None = None,
    center: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the minimum spanning tree of the prototypes, as FlowSOM does.

    Like nodes lie on one branch, wherever they are on the map. A node's area shows its hits.

    Parameters
    ----------
    som : SOM
        A fitted map.
    X : table, optional
        The rows whose hits are counted; by default the training rows.
    features : list of str or int, optional
        The wedges of each node's star, as in `stars`.
    values : str, array or Series, optional
        Colours the nodes instead: a feature's name, or numbers by node as in `node_values`.
    clusters : int, Segments or array, optional
        Shown behind: a number of clusters for ``som.cluster``, segments, or a label for each node.
    equal_size : bool
        Draw all nodes equally large, which keeps the stars of rare ones readable.
    lengths : array of int, optional
        The number of rows in each sequence, for a `TemporalSOM`.
    vmin, vmax, center : float, optional
        The ends of the colour scale, and a value at which it is white, between blue and red.
    ax : Axes, optional
        Where to draw; by default on a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from somwidget import SOM, datasets, plot
    >>> som = SOM(6).fit(datasets.penguins().data)
    >>> plot.spanning_tree(som, values="body_mass_g", clusters=3).get_title()
    'Minimum spanning tree'
    """
    lattice, limits = lattice_of(som), Limits(vmin, vmax, center)
    if values is not None and features is not None:
        raise ValueError("Pass features= for stars or values= for colours, not both.")
    if values is None and limits != Limits():
        raise ValueError("vmin, vmax and center set the colours of values=. Pass values too.")
    tree = trees.spanning_tree(som.weights_)
    chosen, groups = _choose_features(som, features), resolve_clusters(som, clusters)
    numbers, label = (None, "") if values is None else values_by_node(som, values)
    hits = None if equal_size else count_hits(som, X, lengths).ravel()
    places = trees.tree_layout(tree)
    radii = np.full(lattice.n_nodes, 0.5) if hits is None else _radii(hits, hits.max())

    ax = _tree_axes(ax, places, has_key=hits is not None)
    if groups is not None:
        _discs(ax, places, radii + 0.16, facecolors=groups.tints(0.55), linewidths=0, zorder=1)
    lines = LineCollection(list(places[tree.edges]), colors=ink(), linewidths=0.6, zorder=1.5)
    ax.add_collection(lines, autolim=False)
    if numbers is None:
        legend(ax, _draw_stars(ax, som, chosen, places, radii), _key_title(som, chosen, features))
    else:
        discs = _discs(ax, places, radii, edgecolors=ink(), linewidths=0.4, zorder=2)
        colours = mpl.colormaps.get_cmap(limits.colours(_palette.VALUES))
        discs.set(array=numbers, cmap=colours.with_extremes(bad=_palette.MISSING))
        discs.set_norm(limits.apply(colour_scale(numbers, tame=tame_nodes(som).ravel())))
        colour_bar(ax, discs, plain(label))
    if groups is not None:
        number_clusters(ax, places, groups, beside=True)
    if hits is not None:
        _size_key(ax, int(hits.max()))
    return ax


def _choose_features(som: "SOM", features: Features) -> list[int]:
    if features is None:
        nodes = som.weights_.reshape(som.lattice_.n_nodes, -1)[tame_nodes(som).ravel()]
        most_varied = np.argsort(-nodes.var(axis=0), kind="stable")[:_USUAL_WEDGES]
        return sorted(most_varied.tolist())
    chosen = feature_positions(som, features)
    if not 1 <= len(chosen) <= len(_palette.GROUPS):
        raise ValueError(f"A star holds 1 to {len(_palette.GROUPS)} features, got {len(chosen):,}.")
    return chosen


def _draw_stars(
    ax: Axes, som: "SOM", chosen: list[int], centres: Floats, radii: Floats
) -> list[tuple[Patch, str]]:
    """Draw a disc with wedges for each node, and return the wedges' entries for a legend."""
    tame, names = tame_nodes(som).ravel(), som.feature_names_
    planes = som.weights_.reshape(len(centres), -1)[:, chosen].T
    shares = [np.ma.filled(colour_scale(plane, tame=tame)(plane), 0) for plane in planes]
    reach = np.nan_to_num(np.transpose(shares)).clip(0, 1) * radii[:, None]
    steps = np.linspace(0, 1, 2 + 36 // len(chosen))
    angles = 2 * np.pi * (np.arange(len(chosen))[:, None] + steps) / len(chosen)
    arcs = np.stack([np.sin(angles), -np.cos(angles)], axis=-1)  # y runs downwards
    wedges = (
        np.pad(arcs, ((0, 0), (1, 0), (0, 0))) * reach[..., None, None] + centres[:, None, None]
    )
    colours = _palette.GROUPS[: len(chosen)]
    _discs(
        ax,
        centres,
        radii,
        facecolors=paper(),
        edgecolors=_palette.MISSING,
        linewidths=0.4,
        zorder=2,
    )
    drawn = PolyCollection(
        list(wedges.reshape(-1, *wedges.shape[2:])), facecolors=colours, linewidths=0, zorder=2.5
    )
    drawn.set(rasterized=reach.size > MAX_VECTOR_SHAPES, snap=False, clip_on=False, in_layout=False)
    ax.add_collection(drawn, autolim=False)
    return [(Patch(facecolor=c), plain(names[k], 28)) for k, c in zip(chosen, colours, strict=True)]


def _key_title(som: "SOM", chosen: list[int], features: Features) -> str:
    title, total = "clockwise from the top", len(som.feature_names_)
    is_subset = features is None and len(chosen) < total
    return f"{len(chosen)} most varied of {total:,},\n{title}" if is_subset else title


def _discs(ax: Axes, centres: Floats, radii: Floats, **style: Any) -> EllipseCollection:
    discs = EllipseCollection(
        2 * radii, 2 * radii, 0, units="xy", offsets=centres, offset_transform=ax.transData, **style
    )
    discs.set(clip_on=False, in_layout=False)
    ax.add_collection(discs, autolim=False)
    return discs


def _radii(hits: Ints, most: int) -> Floats:
    radii: Floats = 0.5 * np.sqrt(hits / max(most, 1)).clip(_SMALLEST_NODE)
    return radii


def _tree_axes(ax: Axes | None, places: Floats, *, has_key: bool) -> Axes:
    """Return bare axes round the tree, with a strip below it for the key to sizes."""
    low, high = places.min(axis=0) - 1.2, places.max(axis=0) + 1.2
    if has_key:
        high = np.maximum(high + np.array([0, 1.5]), low + np.array([8, 0]))
    size = (high - low) * min(0.4, 12 / (high - low).max())
    ax = one_axes(ax, (max(size[0], 3) + 1.8, max(size[1], 2.5) + 0.6))
    ax.set(xlim=(low[0], high[0]), ylim=(high[1], low[1]), aspect=1, xticks=[], yticks=[])
    ax.set(title="Minimum spanning tree", frame_on=False)
    return ax


def _size_key(ax: Axes, most: int) -> None:
    """Show the sizes of the busiest node and of the smallest that is drawn."""
    fewest = int(most * _SMALLEST_NODE**2)
    (left, right), bottom = ax.get_xlim(), ax.get_ylim()[0]
    centres = np.array(
        [[left + 0.7, bottom - 0.7], [left + 0.7 + max(4, (right - left) / 5), bottom - 0.7]]
    )
    radii = _radii(np.array([most, 0]), most)
    _discs(ax, centres, radii, facecolors="none", edgecolors=ink(), linewidths=0.6)
    texts = f"{most:,} rows", f"{fewest:,} or fewer" if fewest else "none"
    for (x, y), radius, text in zip(centres, radii, texts, strict=True):
        ax.text(x + radius + 0.25, y, text, size="small", va="center_baseline")
