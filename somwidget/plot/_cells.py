"""A lattice as coloured cells on a flat map, with row 0 at the top."""

from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import Colormap, Normalize
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import AffineDeltaTransform

from .. import _palette
from .._core.lattice import Grid, Lattice
from .._types import Array, Floats, Ints
from ..analysis.glyphs import cell_centres, glyph_room
from ._axes import colour_bar, one_axes, paper
from ._limits import NO_LIMITS, Limits
from ._scales import colour_scale

MAX_ANNOTATED = 900
MAX_VECTOR_SHAPES = 5000  # beyond this a PDF or SVG gets a picture of the shapes
_LONGEST_BOX = 25  # a longer chain is drawn with stretched cells, or it would be a hair


def pale() -> tuple[float, float, float, float]:
    """Return the colour of a cell without a value; opaque, because small cells overlap."""
    grey, behind = mpl.colors.to_rgba_array([_palette.MISSING, paper()])
    red, green, blue = 0.2 * grey[:3] + 0.8 * (behind[:3] if behind[3] else np.ones(3))
    return red, green, blue, 1.0


def box_ratio(lattice: Lattice) -> float:
    """Return the height of a drawn lattice over its width."""
    width, height = np.ptp(lattice.bounds, axis=0)
    return float(np.clip(height / width, 1 / _LONGEST_BOX, _LONGEST_BOX))


def cells_across(lattice: Lattice) -> float:
    """Return about how many cells lie along the longer side of a drawn lattice."""
    return max(lattice.shape) if isinstance(lattice, Grid) else np.ptp(lattice.bounds, axis=0).max()


def is_wide(lattice: Lattice) -> bool:
    """Return whether a lattice is so flat that its key belongs below it."""
    return box_ratio(lattice) < 0.35


def map_size(lattice: Lattice, side: float = 3.8) -> tuple[float, float]:
    """Return the inches that a map of about `side` takes, with its labels and key."""
    ratio = box_ratio(lattice)
    width = min(side / ratio**0.5, 1.7 * side, 1.4 * side / ratio)
    if is_wide(lattice):
        return width + 0.7, width * ratio + 1.5
    return max(width + 1.5, 3), width * ratio + 0.8


def map_axes(ax: Axes | None, lattice: Lattice, title: str, *, ticks: bool = True) -> Axes:
    """Return axes that frame `lattice` and count its rows and columns."""
    ax = one_axes(ax, map_size(lattice))
    low, high = lattice.bounds + np.array([[-0.03], [0.03]])
    width, height = high - low
    stretch = np.clip(height / width, 1 / _LONGEST_BOX, _LONGEST_BOX) / (height / width)
    ax.set(xlim=(low[0], high[0]), ylim=(high[1], low[1]), aspect=stretch)
    ax.set_title(title)
    ax.set_frame_on(False)
    ax.grid(visible=False)
    ax.tick_params(length=0, labelsize="small")
    if ticks:
        mark_lattice(ax, lattice)
    else:
        ax.set(xticks=[], yticks=[])
        ax.title.set_fontsize("medium")
    return ax


def mark_lattice(ax: Axes, lattice: Lattice, *, brief: bool = False) -> None:
    """Count columns along the x axis and rows along the y axis, if the lattice has any."""
    if not isinstance(lattice, Grid):
        ax.set(xticks=[], yticks=[])
        return
    for axis, name, count, step in (
        (ax.xaxis, "column", lattice.cols, 1),
        (ax.yaxis, "row", lattice.rows, lattice.row_height),
    ):
        most = round(np.clip(12 * count / max(lattice.shape), 1, 7))
        found = MaxNLocator(most, integer=True, steps=[1, 2, 5, 10]).tick_values(0, count - 1)
        marks = [int(mark) for mark in found if 0 <= mark < count] if count > 1 else []
        axis.set_ticks([mark * step for mark in marks], [str(mark) for mark in marks])
        has_room = not brief and count > max(lattice.shape) / 3
        wraps = " (wraps round)" if lattice.toroidal and has_room else ""
        axis.set_label_text(name + wraps if marks else "", size="small")


class Cells(PolyCollection):
    """The cells of a map. `nodes` says whose each polygon is, since a cut cell has two."""

    nodes: Ints

    def set_values(self, values: Array) -> None:
        """Colour the cells through the colour scale, from one value for each node."""
        self.set_array(np.asarray(values, dtype=np.float64).ravel()[self.nodes])

    def fill(self, colours: Floats) -> None:
        """Colour the cells from one RGBA for each node."""
        self.set_facecolor(colours[self.nodes])  # type: ignore[arg-type]


def draw_cells(
    ax: Axes, lattice: Lattice, positions: Floats | None = None, scale: float = 1
) -> Cells:
    """Add one uncoloured cell for each node, or on a grid for each of `positions`."""
    if isinstance(lattice, Grid):
        # One shape at many offsets draws several times faster than many shapes.
        centres = lattice.positions if positions is None else positions
        to_data = AffineDeltaTransform(ax.transData)  # type: ignore[arg-type]
        cells = Cells([lattice.cell * scale], offsets=centres, offset_transform=to_data)
        cells.nodes = np.arange(len(centres))
    else:
        cells = Cells(lattice.outlines.corners)  # type: ignore[arg-type]
        cells.nodes = lattice.outlines.nodes
    across = cells_across(lattice) / scale
    cells.set(
        edgecolor=paper() if across <= 32 else "none",
        linewidth=min(0.8, 8 / across),
        antialiased=across <= 32,  # soft edges of small cells would show as a moiré
        rasterized=len(cells.nodes) > MAX_VECTOR_SHAPES,
        snap=False,
    )
    ax.add_collection(cells, autolim=False)
    return cells


def draw_borders(ax: Axes, lattice: Lattice, groups: Ints) -> None:
    """Outline the groups of nodes."""
    sides = lattice.borders(groups)
    outline = LineCollection(list(sides), colors="black", capstyle="round", snap=False)
    outline.set(linewidth=min(1.4, 40 / cells_across(lattice) + 0.3))
    outline.set_rasterized(len(sides) > MAX_VECTOR_SHAPES)
    ax.add_collection(outline, autolim=False)


def paint(
    ax: Axes,
    lattice: Lattice,
    values: Array,
    cmap: str | Colormap,
    label: str,
    *,
    norm: Normalize | None = None,
    limits: Limits = NO_LIMITS,
    annotate: bool | None = False,
    cells: Cells | None = None,
    below: bool = False,
    whole: bool = False,
) -> Cells:
    """Colour cells by `values` and add their colour bar; NaN is a pale cell.

    `annotate` writes the values into the cells; None does so where they can be read.
    """
    flat = np.asarray(values, dtype=np.float64).ravel()
    cells = draw_cells(ax, lattice) if cells is None else cells
    cells.set_values(flat)
    # A scale that is white at its centre needs a darker grey to show what is missing.
    missing = pale() if limits.center is None else _palette.MISSING
    cells.set_cmap(mpl.colormaps.get_cmap(cmap).with_extremes(bad=missing))
    cells.set_norm(limits.apply(norm or colour_scale(flat)))
    colour_bar(ax, cells, label, below=below or is_wide(lattice), whole=whole)
    if wants_text(lattice, annotate):
        texts = [number(value) if np.isfinite(value) else "" for value in flat]
        write_cells(ax, lattice, texts, cells.to_rgba(flat), always=bool(annotate))
    return cells


def wants_text(lattice: Lattice, annotate: bool | None) -> bool:
    """Return whether to write into the cells."""
    if annotate and lattice.n_nodes > MAX_ANNOTATED:
        raise ValueError(
            f"annotate=True takes maps of up to {MAX_ANNOTATED} nodes, got {lattice.n_nodes:,}."
        )
    return lattice.n_nodes <= 400 if annotate is None else annotate


def number(value: float) -> str:
    """Return a value in a few characters."""
    if abs(value) < 1e5 and (abs(value) >= 10 or value == int(value)):
        return f"{value:.0f}"
    return f"{value:.2g}".replace("e+0", "e").replace("e-0", "e-")


def write_cells(
    ax: Axes, lattice: Lattice, texts: Sequence[str], fills: Any, *, always: bool = False
) -> None:
    """Write each node's text into its cell, in black or white to stand out from `fills`."""
    longest, room = max(map(len, texts), default=1), glyph_room(lattice)
    is_light = mpl.colors.to_rgba_array(fills)[:, :3] ** 2.2 @ [0.21, 0.72, 0.07] > 0.2
    for (x, y), text, light in zip(cell_centres(lattice), texts, is_light, strict=True):
        if text:
            label = _CellText(x, y, text, ha="center", va="center_baseline", in_layout=False)
            label.set_color("black" if light else "white")
            label.room, label.longest, label.smallest = room, longest, 0 if always else 4.5
            ax.add_artist(label)


class _CellText(Text):
    """Text that fits its cell at whatever size the axes end up, and hides when unreadable."""

    room = 1.0
    longest = 1
    smallest = 0.0

    def draw(self, renderer: Any) -> None:
        pixels = np.ptp(self.get_transform().transform([(0, 0), (1, 1)]), axis=0).min()
        cell = self.room * pixels * 72 / self.figure.dpi
        size = min(9, 0.5 * cell, 1.3 * cell / self.longest)
        if size >= self.smallest:
            self.get_fontproperties().set_size(size)
            super().draw(renderer)
