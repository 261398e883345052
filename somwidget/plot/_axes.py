"""Axes to draw on, and what stands round them: text, colour bars and legends."""

import re
from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.cm import ScalarMappable
from matplotlib.colorbar import Colorbar
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Bbox
from mpl_toolkits.mplot3d import Axes3D  # type: ignore[import-untyped]

from .._input.wording import shorten

_BAR_WITH_LABELS = 0.85  # inches
_TEX = {"\\": r"\textbackslash{}", "^": r"\^{}", "~": r"\~{}"}


def plain(value: object, limit: int = 40) -> str:
    """Return a user's value as one short line that matplotlib prints letter for letter."""
    text = shorten(str(value), limit)
    if mpl.rcParams["text.usetex"]:
        return re.sub(r"[\\^~#$%&_{}]", lambda found: _TEX.get(found[0], f"\\{found[0]}"), text)
    return text.replace("$", r"\$") if mpl.rcParams["text.parse_math"] else text


def ink() -> Any:
    """Return the colour of lines and marks in the current style."""
    return mpl.rcParams["text.color"]


def paper() -> Any:
    """Return the colour behind them."""
    return mpl.rcParams["axes.facecolor"]


def check_choice(name: str, value: object, choices: Sequence[str]) -> None:
    """Refuse a `value` that is not among `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {tuple(choices)}, got {value!r}.")


def figure_of(ax: Axes) -> Figure:
    """Return the whole figure that `ax` is on, even from within a subfigure."""
    return ax.figure.figure


class Layout(ConstrainedLayoutEngine):
    """Constrained layout, repeated until nothing sticks out: fixed aspects can take a few goes."""

    def __init__(self) -> None:
        super().__init__(h_pad=0.08, w_pad=0.08)

    def execute(self, fig: Figure) -> Any:
        """Place the axes of `fig`."""
        for _ in range(4):
            grids = super().execute(fig)
            used = fig.get_tightbbox()
            if min(used.min) >= 0 and (used.max <= fig.get_size_inches()).all():
                break
        return grids


def one_axes(ax: Axes | None, size: tuple[float, float] = (5.6, 4.2)) -> Axes:
    """Return `ax`, or the axes of a new figure of `size` inches."""
    if ax is None:
        import matplotlib.pyplot as plt

        return plt.figure(figsize=size, layout=Layout()).add_subplot()
    if not isinstance(ax, Axes):
        raise TypeError(f"ax must be one matplotlib Axes, got {type(ax).__name__}.")
    return ax


def several_axes(ax: Any, count: int, columns: int, size: tuple[float, float]) -> list[Axes]:
    """Return `count` axes: those given, or new ones that share the place of one or a new figure.

    `size` is that of one panel in a new figure.
    """
    if ax is not None and not isinstance(ax, Axes):
        given = [one_axes(each) for each in np.ravel(ax)]
        if len(given) < count:
            raise ValueError(f"ax must be one Axes or {count} of them, got {len(given)}.")
        return given[:count]
    rows = -(-count // columns)
    whole = one_axes(ax, (size[0] * columns, size[1] * rows))
    figure, place = whole.figure, whole.get_subplotspec()
    if place is None:
        raise ValueError(f"ax must be a subplot for it to be divided, or else {count} axes.")
    grid = figure.add_gridspec(rows, columns) if ax is None else place.subgridspec(rows, columns)
    whole.remove()
    return [figure.add_subplot(grid[i]) for i in range(count)]


class _MeasuredAxes3D(Axes3D):  # type: ignore[misc]
    """3D axes that a layout can measure before they are drawn.

    Before 3.11.2, matplotlib places their ticks and labels only while it draws them.
    """

    def get_tightbbox(self, *arguments: Any, **options: Any) -> Any:
        """Return the box around the axes and their labels."""
        self.apply_aspect()
        self.M = self.get_proj()
        self.invM = np.linalg.inv(self.M)
        unseen = RendererAgg(1, 1, self.figure.dpi)  # type: ignore[no-untyped-call]
        for axis in (self.xaxis, self.yaxis, self.zaxis):
            axis.draw(unseen)
        return super().get_tightbbox(*arguments, **options)


def in_3d(ax: Axes) -> Any:
    """Return `ax` if it is three-dimensional, or else such axes in its place."""
    solid: Any = ax
    if ax.name != "3d":
        figure, place, box = ax.figure, ax.get_subplotspec(), ax.get_position().bounds
        ax.remove()
        options: dict[str, Any] = {"axes_class": _MeasuredAxes3D}
        solid = figure.add_subplot(place, **options) if place else figure.add_axes(box, **options)
    solid.computed_zorder = False
    for axis in (solid.xaxis, solid.yaxis, solid.zaxis):
        axis.set_pane_color(mpl.colors.to_rgba(ink(), 0.03))
        axis.set_major_locator(MaxNLocator(4))
        axis.labelpad = 0
    solid.grid(visible=False)
    solid.tick_params(labelsize="small", pad=0)
    return solid


def open_frame(ax: Axes) -> None:
    """Leave a chart its left and bottom lines only."""
    ax.spines[["top", "right"]].set_visible(False)
    ax.tick_params(labelsize="small")


class _Beside:
    """Keep a colour bar of fixed thickness next to axes whose box follows their aspect."""

    def __init__(self, parent: Axes, *, below: bool, gap: float) -> None:
        self.parent, self.below, self.gap = parent, below, gap

    def __call__(self, _bar: object, _renderer: object) -> Bbox:
        figure = self.parent.figure
        left, bottom, width, height = self.parent.bbox.bounds
        thickness, gap = 0.11 * figure.dpi, self.gap * figure.dpi
        if self.below:
            length = min(width, 3 * figure.dpi)
            box = (left + (width - length) / 2, bottom - gap - thickness, length, thickness)
        else:
            length = min(height, 3 * figure.dpi) * (0.6 if self.parent.name == "3d" else 1)
            box = (left + width + gap, bottom + (height - length) / 2, thickness, length)
        return Bbox.from_bounds(*box).transformed(figure.transSubfigure.inverted())


def heading_with_key(ax: Axes, title: str) -> None:
    """Put `title` above the left of `ax`, and a legend of its labelled artists above the right."""
    ax.set_title(title, x=0, ha="left")
    ax.legend(
        loc="lower right",
        bbox_to_anchor=(1, 1),
        ncols=2,
        frameon=False,
        fontsize="small",
        handlelength=1,
        handletextpad=0.4,
        columnspacing=1,
        borderpad=0,
    )


def colour_bar(
    ax: Axes, colours: ScalarMappable, label: str, *, below: bool = False, whole: bool = False
) -> Colorbar:
    """Add a colour bar to the right of `ax`, or below it, beyond any that is there.

    `whole` marks whole numbers only.
    """
    _make_room(ax, below=below)
    name = "colour bar below" if below else "colour bar"
    earlier = sum(child.get_label() == name for child in ax.child_axes)
    place = ax.inset_axes((0, 0, 1, 1), label=name)
    under_labels = 0.48 if _has_x_label(ax) else 0.12
    beside_labels = 0.7 if ax.name == "3d" else 0.1
    gap = (under_labels if below else beside_labels) + earlier * _BAR_WITH_LABELS
    place.set_axes_locator(_Beside(ax, below=below, gap=gap))
    bar = Colorbar(
        place, colours, orientation="horizontal" if below else "vertical", extend=_overflow(colours)
    )
    if not isinstance(colours.norm, mpl.colors.LogNorm):
        bar.locator = MaxNLocator("auto", integer=whole, steps=[1, 2, 5, 10])
    bar.set_label(label, size="small")
    bar.outline.set_visible(False)
    place.tick_params(labelsize="small", length=2)
    for axis in (place.xaxis, place.yaxis):
        axis.get_offset_text().set_fontsize("small")
    place.yaxis.set_offset_position("left")
    return bar


def legend(
    ax: Axes, entries: Sequence[tuple[Artist, str]], title: str = "", *, below: bool = False
) -> None:
    """Add a legend outside `ax`, to its right or below it."""
    _make_room(ax, below=below)
    widths = [len(name) + 5 for _, name in entries]
    across = len(entries) if sum(widths) <= 64 else max(1, 64 // max(widths))
    made = ax.legend(
        [handle for handle, _ in entries],
        ["entry"] * len(entries),
        title=title or None,
        loc="upper center" if below else "center left",
        bbox_to_anchor=(0.5, 0) if below else (1, 0.5),
        borderaxespad=(4 if _has_x_label(ax) else 0.5) if below else 0.6,
        ncols=across if below else 1,
        frameon=False,
        fontsize="small",
        title_fontsize="small",
        alignment="center" if below else "left",
        handlelength=1,
        handletextpad=0.5,
        columnspacing=1.2,
    )
    # Set afterwards, because matplotlib drops entries that begin with an underscore.
    for text, (_, name) in zip(made.get_texts(), entries, strict=True):
        text.set_text(name)


def _overflow(colours: ScalarMappable) -> Any:
    """Return which ends of a colour bar need an arrow, because values lie beyond them."""
    values = colours.get_array()
    shares = np.ma.filled(colours.norm(values), 0.5) if values is not None else np.zeros(1)
    return ("neither", "min", "max", "both")[np.any(shares < -1e-6) + 2 * np.any(shares > 1 + 1e-6)]


def _has_x_label(ax: Axes) -> bool:
    return bool(ax.get_xlabel()) and ax.name != "3d"


def _make_room(ax: Axes, *, below: bool) -> None:
    """Shrink `ax` where no layout engine will keep its key off its neighbours."""
    if figure_of(ax).get_layout_engine() is None:
        box = ax.get_position(original=True)
        ax.set_position(box.shrunk(*((1, 0.8) if below else (0.8, 1))).anchored("NW", box))
        ax.set_in_layout(True)
