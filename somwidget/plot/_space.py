"""The lattice among the rows, in two or three dimensions."""

from typing import TYPE_CHECKING, Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from .. import _palette
from .._encoding.wild import wild_rows
from .._sparse_rows import SparseRows
from .._types import Floats
from ..projection import Projection
from ._axes import check_choice, colour_bar, in_3d, ink, legend, one_axes, open_frame, plain
from ._inputs import Sample, take_sample
from ._maps import UMATRIX_LABEL
from ._scales import tame_nodes, umatrix_scale
from ._sheet import Coarse, Sheet, broken_line

if TYPE_CHECKING:
    from ..som import SOM


def grid(
    som: "SOM", X: Any, labels: Any = None, *, links: bool = False, ax: Axes | None = None
) -> Axes:
    """Draw the lattice over up to 5,000 rows, as the map sees them after scaling.

    Past three features the axes are principal components.

    Parameters
    ----------
    som : SOM
        A fitted map.
    X : table
        Rows with the columns that the map was trained on.
    labels : str or array, optional
        Colours the rows: a column of `X`, or one label for each row.
    links : bool
        Join each row to its node.
    ax : Axes, optional
        Where to draw; by default on a new figure.

    Returns
    -------
    Axes
    """
    cloud = Cloud(som, take_sample(som, X, labels))
    view = FlatView(one_axes(ax, (6, 4.4)), som, cloud, links=links)
    view.show(som)
    return view.ax


def surface(
    som: "SOM", X: Any, labels: Any = None, *, up: str = "y", ax: Axes | None = None
) -> Axes:
    """Draw the lattice in 3D among up to 5,000 rows, coloured by the U-Matrix.

    Parameters
    ----------
    som : SOM
        A fitted map.
    X : table
        Rows with the columns that the map was trained on.
    labels : str or array, optional
        Colours the rows: a column of `X`, or one label for each row.
    up : {"y", "z"}
        The axis that points upwards; "y", the second, as in the explorer.
    ax : Axes, optional
        Where to draw; by default on a new figure.

    Returns
    -------
    Axes
        The 3D axes.
    """
    check_choice("up", up, ("y", "z"))
    cloud = Cloud(som, take_sample(som, X, labels))
    view = SolidView(one_axes(ax, (6.2, 5)), som, cloud, umatrix_scale(som), up)
    view.show(som)
    drawn: Axes = view.ax
    colour_bar(drawn, view.sheet.colours, UMATRIX_LABEL)
    cloud.add_key(drawn, below=True)
    return drawn


class Cloud:
    """The rows to draw, projected, and the box that frames them."""

    def __init__(self, som: "SOM", sample: Sample, lengths: Any = None) -> None:
        self.sample = sample
        self._lengths = lengths if len(sample) == sample.total else None
        rows = sample.in_training_space(som)
        if isinstance(rows, SparseRows):
            self._usable = (rows.squared_lengths() > 0) | (
                not som._learned.codebook.space.needs_direction
            )
        else:
            self._usable = np.asarray(~np.isnan(rows).all(axis=1))
        if not self._usable.any():
            raise ValueError("X has no row with a value to draw.")
        self.projection = Projection.fit(rows, list(som.feature_names_))
        self.points = self.projection.transform(rows[self._usable])
        self._colouring = sample.colouring.take(self._usable)
        is_scaled = not self.projection.is_pca and not np.allclose(
            som.weights_, som.prototypes_, rtol=1e-4, atol=0, equal_nan=True
        )
        unit = " (scaled)" if is_scaled else ""
        self.axis_names = [plain(name) + unit for name in self.projection.axis_names]
        # Wild rows are drawn only as far out as leaves the rest a fifth of the frame.
        tame = self.points[~wild_rows(self.points)]
        low, high = tame.min(axis=0), tame.max(axis=0)
        reach = 2 * (high - low).max() or np.inf
        near = (self.points >= low - reach) & (self.points <= high + reach)
        self._inside = np.asarray(near.all(axis=1))
        self._dots: Any = None

    def nodes(self, som: "SOM") -> Floats:
        """Return where the nodes of `som` lie, shape (nodes, 3)."""
        return self.projection.transform(som.weights_.reshape(som.lattice_.n_nodes, -1))

    def winners(self, som: "SOM") -> Any:
        """Return the node of each point."""
        return som.match(self.sample.rows, self._lengths).best[self._usable]

    def box(self, som: "SOM") -> Floats:
        """Return the limits that hold the rows and the nodes among them, shape (3, 2)."""
        rows = self.points[self._inside] if self._inside.any() else self.points
        low, high = np.nanmin(rows, axis=0), np.nanmax(rows, axis=0)
        extent = (high - low).max() or 1
        nodes = self.nodes(som)[tame_nodes(som).ravel()]
        shown = np.vstack([low, high, nodes.clip(low - 2 * extent, high + 2 * extent)])
        low, high = shown.min(axis=0), shown.max(axis=0)
        margin = np.where(high > low, 0.04 * (high - low), 0.1 * extent)
        return np.column_stack([low - margin, high + margin])

    def title(self, heading: str) -> str:
        """Return `heading`, and how many rows are drawn if not all are."""
        shown = int(self._inside.sum())
        some = f" ({shown:,} of {self.sample.total:,} rows)"
        return heading + some if shown < self.sample.total else heading

    def scatter(self, ax: Any, points: Floats, weight: float = 1) -> Any:
        """Draw `points`, one for each row, in the rows' colours."""
        colouring = self._colouring.take(self._inside)
        style: dict[str, Any] = {"color": _palette.CATEGORIES[0]}
        if colouring.values is not None:
            colours = mpl.colormaps[_palette.VALUES].with_extremes(bad=_palette.MISSING)
            style = {"c": colouring.values, "cmap": colours, "plotnonfinite": True}
        elif colouring.codes is not None:
            style = {"c": colouring.colours()}
        size = weight * np.clip(400 / len(points) ** 0.5, 5, 24)
        self._dots = ax.scatter(
            *points[self._inside].T, s=size, alpha=0.65, linewidths=0, zorder=1, **style
        )
        return self._dots

    def add_key(self, ax: Axes, *, below: bool = False) -> None:
        """Say what the colours of the rows mean."""
        colouring = self._colouring
        if colouring.values is not None:
            colour_bar(ax, self._dots, colouring.title, below=below)
        elif colouring.key:
            dots = [(Line2D([], [], c=c, marker="o", ls="", ms=5), n) for n, c in colouring.key]
            legend(ax, dots, colouring.title, below=below)


class FlatView:
    """The lattice as lines over the first two axes of a cloud."""

    def __init__(self, ax: Axes, som: "SOM", cloud: Cloud, *, links: bool) -> None:
        self.ax, self._cloud, self._links = ax, cloud, links
        self._coarse = Coarse(som.lattice_)
        self._points = cloud.points[:, :2].copy()
        box = cloud.box(som)
        ax.set_xlabel(cloud.axis_names[0], size="small")
        if len(cloud.axis_names) == 1:  # spread out, so that density shows
            self._points[:, 1] = np.random.default_rng(0).uniform(-1, 1, len(self._points))
            ax.set(ylim=(-3, 3), yticks=[])
        else:
            ax.set_ylabel(cloud.axis_names[1], size="small")
            ax.set(ylim=tuple(box[1]))
            if 1 / 2.5 < np.ptp(box[1]) / np.ptp(box[0]) < 2.5:
                ax.set_aspect("equal")
        ax.set(xlim=tuple(box[0]), title=cloud.title("Grid"))
        open_frame(ax)
        cloud.scatter(ax, self._points)
        cloud.add_key(ax)
        lattice = self._coarse.lattice
        width = np.clip(2.6 / lattice.n_nodes**0.3, 0.25, 1.2) * (
            1 if len(lattice.triangles) else 2
        )
        dot = np.clip(30 / lattice.n_nodes**0.5, 0, 5)
        (self._spokes,) = ax.plot([], [], c=_palette.MISSING, lw=0.4, alpha=0.7, zorder=0.5)
        (self._seam,) = ax.plot([], [], c=ink(), lw=width, alpha=0.4, ls=":")
        (self._lines,) = ax.plot([], [], c=ink(), lw=width, alpha=0.7)
        (self._beads,) = ax.plot([], [], "o", c=ink(), ms=dot, mew=0)

    def show(self, som: "SOM") -> None:
        """Move the lattice to the weights of `som`."""
        nodes = self._cloud.nodes(som)[:, :2]
        if self._links:
            ends = np.stack([self._points, nodes[self._cloud.winners(som)]], axis=1)
            self._spokes.set_data(*broken_line(ends))
        lattice, nodes = self._coarse.lattice, self._coarse.means(nodes)
        pairs = lattice.edges(seam=True)
        crosses = lattice.crossings(*pairs.T)[0] & lattice.toroidal
        self._lines.set_data(*broken_line(nodes[pairs[~crosses]]))
        self._seam.set_data(*broken_line(nodes[pairs[crosses]]))
        self._beads.set_data(*nodes.T)


class SolidView:
    """The lattice as a surface in the three axes of a cloud."""

    def __init__(self, ax: Axes, som: "SOM", cloud: Cloud, scale: Normalize, up: str = "y") -> None:
        self.ax, self._cloud = in_3d(ax), cloud
        self.sheet = Sheet(self.ax, som.lattice_, scale)
        box = self._box = cloud.box(som)
        # In front: matplotlib cannot hide only the points that are behind the surface.
        cloud.scatter(self.ax, cloud.points, weight=0.45).set_zorder(4)
        self.ax.set(xlim=box[0], ylim=box[1], zlim=box[2], title=cloud.title("Surface"))
        extent = np.ptp(box, axis=1)
        sides = extent.clip(extent.max() / 3) / extent.max()
        axes = self.ax.xaxis, self.ax.yaxis, self.ax.zaxis
        for axis, name, side in zip(axes, cloud.axis_names, sides, strict=False):
            axis.set_label_text(name, size="small")
            axis.set_major_locator(MaxNLocator(round(4 * side), min_n_ticks=1))
        self.ax.view_init(elev=26, azim=32 if up == "y" else -58, vertical_axis=up)
        self.ax.set_box_aspect(sides, zoom=0.96)

    def show(self, som: "SOM") -> None:
        """Move the surface to the weights of `som`."""
        nodes = self._cloud.nodes(som).clip(*self._box.T)  # 3D axes do not clip
        self.sheet.show(nodes, som.umatrix().reshape(-1, 1), alpha=0.85)
