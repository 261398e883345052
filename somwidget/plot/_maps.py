"""One number for each node, as colour."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes

from .. import _palette
from .._core.lattice import Lattice
from .._types import Ints
from ..analysis.umatrix import expanded_positions
from ._axes import check_choice, plain
from ._cells import Cells, draw_cells, map_axes, paint
from ._inputs import count_hits, lattice_of, values_by_node
from ._limits import NO_LIMITS, Limits
from ._scales import colour_scale, tame_nodes

if TYPE_CHECKING:
    from ..som import SOM

UMATRIX_LABEL = "distance to neighbours"
_ERRORS = {
    "qe": ("Quantization error", "mean distance to the node"),
    "mae": ("Mean absolute error", "MAE"),
    "mse": ("Mean squared error", "MSE"),
    "rmse": ("Root mean squared error", "RMSE"),
    "mape": ("Mean absolute percentage error", "MAPE (%)"),
}


def umatrix(
    som: "SOM",
    *,
    expanded: bool = False,
    annotate: bool = False,
    vmin: float | None = None,
    vmax: float | None = None,
    center: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw how far each node's prototype is from its neighbours'. Bright ridges part clusters.

    Parameters
    ----------
    som : SOM
        A fitted map.
    expanded : bool
        Give every pair of neighbours a cell of its own between theirs. Not on a sphere.
    annotate : bool
        Write the values into the cells.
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
    >>> penguins = datasets.penguins().table
    >>> som = SOM(6).fit(penguins)
    >>> plot.umatrix(som, vmin=0).get_title()
    'U-Matrix'
    """
    limits = Limits(vmin, vmax, center)
    lattice = lattice_of(som)
    if expanded and annotate:
        raise ValueError("annotate=True needs the plain U-Matrix: pass expanded=False.")
    heights = som.umatrix(expanded=expanded)
    ax = map_axes(ax, lattice, "U-Matrix")
    cells = draw_cells(ax, lattice, expanded_positions(lattice), 0.5) if expanded else None
    tame = tame_nodes(som)
    if expanded:
        doubled = tame.repeat(2, axis=0).repeat(2, axis=1)
        tame = doubled[:-1, :-1] & doubled[1:, 1:]
    scale = colour_scale(heights, tame=tame)
    paint(
        ax,
        lattice,
        heights,
        limits.colours(_palette.UMATRIX),
        UMATRIX_LABEL,
        norm=scale,
        limits=limits,
        annotate=annotate,
        cells=cells,
    )
    if expanded and max(lattice.shape) <= 30:
        ax.plot(*lattice.positions.T, ".", color="white", markersize=2, markeredgewidth=0)
    return ax


def hits(
    som: "SOM",
    X: Any = None,
    *,
    lengths: Any = None,
    annotate: bool | None = None,
    vmin: float | None = None,
    vmax: float | None = None,
    center: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw how many rows each node wins. Nodes without a row are pale.

    Parameters
    ----------
    som : SOM
        A fitted map.
    X : table, optional
        The rows whose hits are counted; by default the training rows.
    lengths : array of int, optional
        The number of rows in each sequence, for a `TemporalSOM`.
    annotate : bool, optional
        Write the values into the cells; by default where they can be read.
    vmin, vmax, center : float, optional
        The ends of the colour scale, and a value at which it is white, between blue and red.
    ax : Axes, optional
        Where to draw; by default on a new figure.

    Returns
    -------
    Axes
    """
    limits = Limits(vmin, vmax, center)
    counts = count_hits(som, X, lengths)
    ax = map_axes(ax, som.lattice_, "Hits")
    paint_hits(ax, som.lattice_, counts, annotate=annotate, limits=limits)
    return ax


def paint_hits(
    ax: Axes, lattice: Lattice, counts: Ints, *, annotate: bool | None, limits: Limits = NO_LIMITS
) -> Cells:
    """Colour cells by their number of rows."""
    shown = np.where(counts > 0, counts, np.nan)
    scale = colour_scale(shown, lowest=0)
    return paint(
        ax,
        lattice,
        shown,
        limits.colours(_palette.COUNTS),
        "rows",
        norm=scale,
        limits=limits,
        annotate=annotate,
        whole=True,
    )


def node_errors(
    som: "SOM",
    X: Any,
    measure: str = "qe",
    *,
    lengths: Any = None,
    annotate: bool = False,
    vmin: float | None = None,
    vmax: float | None = None,
    center: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw how well each node stands for its rows.

    Parameters
    ----------
    som : SOM
        A fitted map.
    X : table
        Rows with the columns that the map was trained on.
    measure : {"qe", "mae", "mse", "rmse", "mape"}
        A column of ``som.node_errors``.
    lengths : array of int, optional
        The number of rows in each sequence, for a `TemporalSOM`.
    annotate : bool
        Write the values into the cells.
    vmin, vmax, center : float, optional
        The ends of the colour scale, and a value at which it is white, between blue and red.
    ax : Axes, optional
        Where to draw; by default on a new figure.

    Returns
    -------
    Axes
    """
    limits = Limits(vmin, vmax, center)
    lattice = lattice_of(som)
    check_choice("measure", measure, tuple(_ERRORS))
    errors = som.node_errors(X, lengths=lengths)[measure].to_numpy()
    title, label = _ERRORS[measure]
    ax = map_axes(ax, lattice, title)
    scale = colour_scale(errors, 0, tame_nodes(som))
    paint(
        ax,
        lattice,
        errors,
        limits.colours(_palette.ERRORS),
        label,
        norm=scale,
        limits=limits,
        annotate=annotate,
    )
    return ax


def node_values(
    som: "SOM",
    values: Any,
    label: str = "",
    *,
    cmap: str | None = None,
    annotate: bool = False,
    vmin: float | None = None,
    vmax: float | None = None,
    center: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw numbers of your own on the map. Nodes without a value are pale.

    Parameters
    ----------
    som : SOM
        A fitted map.
    values : array, Series or str
        Shape (rows, cols) or (nodes,), a Series indexed by node, or a feature's name.
    label : str
        For the colour bar; by default the name of the Series.
    cmap : str, optional
        A matplotlib colour map.
    annotate : bool
        Write the values into the cells.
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
    >>> penguins = datasets.penguins().table
    >>> som = SOM(6).fit(penguins)
    >>> males = (penguins["sex"] == "male").groupby(som.predict(penguins)).mean()
    >>> ax = plot.node_values(som, males, "share of males", center=0.5)
    """
    limits = Limits(vmin, vmax, center)
    lattice = lattice_of(som)
    numbers, name = values_by_node(som, values)
    ax = map_axes(ax, lattice, "")
    paint(
        ax,
        lattice,
        numbers,
        cmap or limits.colours(_palette.VALUES),
        plain(label or name),
        limits=limits,
        annotate=annotate,
    )
    return ax
