"""The density of rows round each node, alone and combined with the U-Matrix."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes

from .. import _palette
from ..analysis import density
from ._cells import map_axes, paint
from ._inputs import lattice_of, take_sample
from ._limits import Limits
from ._scales import colour_scale, tame_nodes

if TYPE_CHECKING:
    from ..som import SOM


def pmatrix(
    som: "SOM",
    X: Any,
    *,
    radius: float | None = None,
    annotate: bool = False,
    vmin: float | None = None,
    vmax: float | None = None,
    center: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw Ultsch's P-matrix: how many rows lie within a radius of each prototype.

    Bright regions are the dense cores of clusters. Of a very large table an even sample is
    counted, and the title says so.

    Parameters
    ----------
    som : SOM
        A fitted map.
    X : table
        Rows with the columns that the map was trained on.
    radius : float, optional
        In training space. By default the 18th percentile of the distances between rows.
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
    >>> rows = datasets.clusters().data
    >>> plot.pmatrix(SOM().fit(rows), rows).get_title()
    'P-Matrix'
    """
    limits = Limits(vmin, vmax, center)
    found, note = _count(som, X, radius)
    ax = map_axes(ax, som.lattice_, f"P-Matrix{note}")
    colours, label = limits.colours(_palette.COUNTS), f"rows within {found.radius:.3g} of the node"
    scale = colour_scale(found.counts, lowest=0)
    paint(
        ax,
        som.lattice_,
        found.counts,
        colours,
        label,
        norm=scale,
        limits=limits,
        annotate=annotate,
        whole=True,
    )
    return ax


def ustar(
    som: "SOM",
    X: Any,
    *,
    radius: float | None = None,
    annotate: bool = False,
    vmin: float | None = None,
    vmax: float | None = None,
    center: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw Ultsch's U*-matrix: the U-Matrix, flattened where rows are dense and raised elsewhere.

    Ridges inside a cluster fade, and those in the thin space between clusters remain.

    Parameters
    ----------
    som : SOM
        A fitted map.
    X : table
        Rows with the columns that the map was trained on.
    radius : float, optional
        As in `pmatrix`.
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
    found, note = _count(som, X, radius)
    heights = density.ustar_matrix(som.umatrix(), found.counts)
    ax = map_axes(ax, som.lattice_, f"U*-Matrix{note}")
    colours, label = limits.colours(_palette.UMATRIX), "distance to neighbours, scaled by density"
    scale = colour_scale(heights, 0, tame_nodes(som))
    paint(ax, som.lattice_, heights, colours, label, norm=scale, limits=limits, annotate=annotate)
    return ax


def _count(som: "SOM", X: Any, radius: Any) -> tuple[density.PMatrix, str]:
    """Return the P-matrix, and what a title must add if it rests on a sample."""
    lattice_of(som)
    if radius is not None and not (
        isinstance(radius, int | float | np.number) and 0 < radius < math.inf
    ):
        raise ValueError(f"radius must be a positive number or None, got {radius!r}.")
    sample = take_sample(som, X, limit=density.affordable_rows(som.weights_))
    found = density.pmatrix(
        som.weights_, sample.in_training_space(som), None if radius is None else float(radius)
    )
    is_whole = len(sample) == sample.total
    return found, "" if is_whole else f" ({len(sample):,} of {sample.total:,} rows)"
