"""The prototypes themselves: one in detail, or all of them in their places."""

import math
from collections.abc import Sequence
from numbers import Integral
from typing import TYPE_CHECKING, Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import Colormap, Normalize

from .. import _palette
from .._core.lattice import Grid, Lattice
from .._types import Floats
from ..analysis import drawing
from ..analysis.glyphs import cell_centres, glyph_room, picture_places
from ._axes import check_choice, colour_bar, heading_with_key, ink, one_axes, open_frame, plain
from ._cells import (
    cells_across,
    draw_cells,
    is_wide,
    map_axes,
    map_size,
    mark_lattice,
    pale,
)
from ._inputs import has_mixed_features, lattice_of
from ._limits import Limits
from ._scales import colour_scale, tame_nodes

if TYPE_CHECKING:
    from ..som import SOM

MAX_TILES = 2500
_MAX_NAMED = 32
_GAP = (153, 153, 153, 150)  # darker than any middle of a scale


def profile(
    som: "SOM",
    node: int | tuple[int, int],
    kind: str = "line",
    *,
    scaled: bool | None = None,
    feature_names: Sequence[str] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw one node's prototype against the range of the map.

    Parameters
    ----------
    som : SOM
        A fitted map.
    node : int or (row, col)
        The node.
    kind : {"line", "bar"}
        How to draw it.
    scaled : bool, optional
        Show values as the map sees them, which suits features of unlike sizes. By default they
        are in the data's own units, unless the map has categories or cyclic columns.
    feature_names : list of str, optional
        Replaces the map's own names.
    ax : Axes, optional
        Where to draw; by default on a new figure.

    Returns
    -------
    Axes
    """
    lattice = lattice_of(som)
    check_choice("kind", kind, ("line", "bar"))
    index = _node_index(lattice, node)
    scaled = has_mixed_features(som) if scaled is None else scaled
    every = (som.weights_ if scaled else som.prototypes_).reshape(lattice.n_nodes, -1)
    names = list(som.feature_names_ if feature_names is None else feature_names)
    if len(names) != every.shape[1]:
        raise ValueError(f"feature_names must list {every.shape[1]} names, got {len(names)}.")
    ax = one_axes(ax, (6, 3.6))
    tame = tame_nodes(som).ravel()
    usual = every[tame] if tame.any() else every
    places, low, high = np.arange(len(names)), usual.min(axis=0), usual.max(axis=0)
    colour, others = _palette.CATEGORIES[0], {"color": pale(), "label": "map's range"}
    if kind == "line":
        ax.fill_between(places, low, high, linewidth=0, **others)  # type: ignore[arg-type]
        marker = "o" if len(names) <= _MAX_NAMED else ""
        ax.plot(places, every[index], color=colour, marker=marker, ms=4, label="this node")
    else:
        ax.add_collection(_bars(low, high, 0.85, **others))
        ax.add_collection(_bars(0 * low, every[index], 0.55, color=colour, label="this node"))
        ax.axhline(0, color=ink(), linewidth=0.6)
        ax.autoscale_view()
    ticks = places[:: math.ceil(len(names) / (_MAX_NAMED if len(names) <= _MAX_NAMED else 10))]
    texts = [plain(names[tick], 24) for tick in ticks]
    is_crowded = len(texts) * (max(map(len, texts)) + 1) > 76
    slant = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
    ax.set_xticks(ticks, texts, **slant)  # type: ignore[arg-type]
    ax.set_ylabel("scaled value" if scaled else "value", size="small")
    heading_with_key(ax, lattice.node_text(index))
    open_frame(ax)
    return ax


def prototypes(
    som: "SOM",
    shape: tuple[int, int] | None = None,
    *,
    relative: bool = False,
    origin: str = "upper",
    cmap: str | None = None,
    vmin: float | None = None,
    vmax: float | None = None,
    center: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw every node's prototype in its place, all on one scale and in the data's own units.

    The curves of a map with categories or cyclic columns show scaled values instead.

    Parameters
    ----------
    som : SOM
        A fitted map.
    shape : (height, width), optional
        Draw pictures, such as digits or climate fields, instead of small curves. A map that was
        trained on fields or images knows their shape, and which way up they go.
    relative : bool
        Subtract the mean prototype, which brings out small differences.
    origin : {"upper", "lower"}
        Where a picture's first row goes.
    cmap : str, optional
        A matplotlib colour map. By default, pictures of both signs are white at zero.
    vmin, vmax, center : float, optional
        The ends of the colour scale, and a value at which it is white, between blue and red.
    ax : Axes, optional
        Where to draw; by default on a new figure.

    Returns
    -------
    Axes
    """
    lattice = lattice_of(som)
    check_choice("origin", origin, ("upper", "lower"))
    limits = Limits(vmin, vmax, center)
    if lattice.n_nodes > MAX_TILES:
        raise ValueError(
            f"prototypes draws maps of up to {MAX_TILES:,} nodes, got {lattice.n_nodes:,}. "
            "Use plot.component_planes or plot.profile."
        )
    layout, is_mixed = som.scaler_.schema.layout, has_mixed_features(som)
    cells = layout.picture() if layout and shape is None and not is_mixed else None
    scaled = shape is None and is_mixed
    every = (som.weights_ if scaled else som.prototypes_).reshape(lattice.n_nodes, -1)
    tame = tame_nodes(som).ravel()
    every = every - every[tame if tame.any() else ~tame].mean(axis=0) if relative else every
    scale = colour_scale(every, tame=tame)
    if cells is not None:
        every, shape = every[:, cells.ravel()], (cells.shape[0], cells.shape[1])
    if shape is None:
        return _curves(
            map_axes(one_axes(ax, map_size(lattice, 5)), lattice, ""),
            lattice,
            np.asarray(limits.apply(scale)(every)),
            "Prototypes (scaled)" if scaled else "Prototypes",
        )
    if np.shape(shape) != (2,) or min(shape) < 1 or math.prod(shape) != every.shape[1]:
        raise ValueError(
            f"shape must be a height and a width that multiply to the map's {every.shape[1]} "
            f"features, got {shape!r}."
        )
    pictures = every.reshape(-1, *shape)[:, :: 1 if origin == "upper" else -1]
    low, high = float(scale.vmin or 0), float(scale.vmax or 0)
    if cmap is None and center is None and drawing.is_signed(low, high):
        fits = (vmin is None or vmin < 0) and (vmax is None or vmax > 0)
        limits = Limits(vmin, vmax, 0 if fits else None)
    label = "difference from the mean" if relative else "value"
    colours = cmap or limits.colours(_palette.VALUES)
    return _pictures(ax, lattice, pictures, limits.apply(scale), colours, label)


def _curves(ax: Axes, lattice: Lattice, shares: Floats, title: str) -> Axes:
    draw_cells(ax, lattice).set_facecolor(pale())
    heights = 0.5 - shares.clip(0, 1)
    if shares.shape[1] == 1:
        heights = heights.repeat(2, axis=1)
    across = np.broadcast_to(np.linspace(-0.4, 0.4, heights.shape[1]), heights.shape)
    tall = 0.85 if len(lattice.cell) == 4 else 0.66
    shapes = glyph_room(lattice) * np.stack([across, tall * heights], axis=-1)
    centres = cell_centres(lattice)[:, None]
    curves, typical = centres + shapes, centres + shapes.mean(axis=0)
    width = float(np.clip(9 / cells_across(lattice), 0.3, 1.3))
    for shown, colour, thin, name in (
        (typical, _palette.MISSING, 0.6, "mean of all"),
        (curves, _palette.CATEGORIES[0], 1, "node"),
    ):
        lines = LineCollection(list(shown), colors=colour, linewidths=thin * width, label=name)
        ax.add_collection(lines, autolim=False)
    heading_with_key(ax, title)
    return ax


def _pictures(
    ax: Axes | None,
    lattice: Lattice,
    pictures: Floats,
    scale: Normalize,
    cmap: str | Colormap,
    label: str,
) -> Axes:
    """Lay the pictures out as one image, each centred on its node."""
    height, width = pictures.shape[1:]
    gap = math.ceil(min(height, width) / 16)
    places, spacing = picture_places(lattice)
    pixels, lowest = np.array([width + gap, height + gap]) / spacing, places.min(axis=0)
    corners = ((places - lowest) * pixels + 1e-6).astype(int)
    sheet = np.full(np.add(corners.max(axis=0)[::-1], (height, width)), np.nan)
    gaps = np.zeros((*sheet.shape, 4), np.uint8)
    for (left, top), picture in zip(corners, pictures, strict=True):
        sheet[top : top + height, left : left + width] = picture
        gaps[top : top + height, left : left + width][np.isnan(picture)] = _GAP

    ratio, side = len(sheet) / sheet.shape[1], 6.5 if isinstance(lattice, Grid) else 9
    ax = one_axes(ax, (min(side, side / ratio) + 1.5, min(side, side * ratio) + 1.2))
    # In lattice coordinates, so that rows and columns are counted as in every other figure.
    left, top = lowest - (width / 2, height / 2) / pixels
    extent = (left, left + sheet.shape[1] / pixels[0], top + len(sheet) / pixels[1], top)
    style: dict[str, Any] = {"extent": extent, "interpolation": "nearest", "origin": "upper"}
    image = ax.imshow(sheet, cmap, scale, **style)
    ax.imshow(gaps, aspect=pixels[1] / pixels[0], **style)
    ax.set(title="Prototypes", frame_on=False)
    ax.tick_params(length=0, labelsize="small")
    mark_lattice(ax, lattice)
    colour_bar(ax, image, label, below=is_wide(lattice))
    return ax


def _bars(low: Floats, high: Floats, width: float, **style: Any) -> Any:
    """Return all bars as one artist: a thousand features would take seconds as rectangles."""
    x = np.arange(len(low))[:, None] + np.array([-1, 1, 1, -1]) * width / 2
    corners = np.stack([x, np.column_stack([low, low, high, high])], axis=-1)
    return mpl.collections.PolyCollection(list(corners), linewidths=0, **style)


def _node_index(lattice: Lattice, node: Any) -> int:
    is_pair = np.shape(node) == (2,)
    parts, counts = (node, lattice.shape) if is_pair else ([node], [lattice.n_nodes])
    if not all(
        isinstance(part, Integral) and 0 <= int(part) < count
        for part, count in zip(parts, counts, strict=True)
    ):
        raise ValueError(
            f"node must be an index from 0 to {lattice.n_nodes - 1} or a (row, col) within "
            f"{lattice.shape}, got {node!r}."
        )
    return int(node[0] * lattice.cols + node[1] if is_pair else node)
