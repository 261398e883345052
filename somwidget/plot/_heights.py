"""One number for each node, as height."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize

from .. import _palette
from .._core.lattice import Lattice
from .._types import Array
from ._axes import check_choice, in_3d, one_axes
from ._cells import box_ratio, mark_lattice
from ._inputs import count_hits, lattice_of
from ._limits import NO_LIMITS, Limits
from ._maps import UMATRIX_LABEL
from ._scales import colour_scale, umatrix_scale
from ._sheet import Sheet

if TYPE_CHECKING:
    from ..som import SOM

_HEIGHTS = {
    "hits": ("Hits as height", "rows", _palette.COUNTS),
    "umatrix": ("U-Matrix as height", UMATRIX_LABEL, _palette.UMATRIX),
}


def elevation(
    som: "SOM",
    X: Any = None,
    *,
    lengths: Any = None,
    height: str = "hits",
    vmin: float | None = None,
    vmax: float | None = None,
    center: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the map as a landscape.

    Parameters
    ----------
    som : SOM
        A fitted map.
    X : table, optional
        The rows whose hits are counted; by default the training rows.
    lengths : array of int, optional
        The number of rows in each sequence, for a `TemporalSOM`.
    height : {"hits", "umatrix"}
        What raises a node.
    vmin, vmax, center : float, optional
        The ends of the colour scale, and a value at which it is white, between blue and red.
    ax : Axes, optional
        Where to draw; by default on a new figure. Flat axes give way to 3D ones.

    Returns
    -------
    Axes
    """
    limits = Limits(vmin, vmax, center)
    lattice = lattice_of(som)
    check_choice("height", height, tuple(_HEIGHTS))
    values = count_hits(som, X, lengths) if height == "hits" else som.umatrix()
    scale = colour_scale(values, lowest=0) if height == "hits" else umatrix_scale(som)
    landscape = Landscape(one_axes(ax, (5.6, 4.4)), lattice, height, scale, limits)
    landscape.show(values)
    drawn: Axes = landscape.ax
    return drawn


class Landscape:
    """3D axes with the lattice on the floor, row 0 at the back."""

    def __init__(
        self, ax: Axes, lattice: Lattice, height: str, scale: Normalize, limits: Limits = NO_LIMITS
    ) -> None:
        title, label, cmap = _HEIGHTS[height]
        self.ax, self._lattice = in_3d(ax), lattice
        self._sheet = Sheet(self.ax, lattice, limits.apply(scale), limits.colours(cmap), flat=True)
        (left, back), (right, front) = lattice.bounds
        self.ax.set(
            xlim=(left, right),
            ylim=(front, back),
            zlim=(0, scale.vmax if limits.vmax is None else limits.vmax),
            title=title,
        )
        self.ax.set_zlabel(label, size="small")
        mark_lattice(self.ax, lattice, brief=True)
        depth = float(np.clip(box_ratio(lattice), 0.25, 4))
        self.ax.set_box_aspect((1, depth, 0.45 * max(1, depth)), zoom=1.05)
        self.ax.view_init(elev=38, azim=-68)

    def show(self, values: Array) -> None:
        """Raise the nodes to `values`."""
        heights = np.minimum(values, self.ax.get_zlim()[1]).reshape(-1, 1)
        self._sheet.show(np.hstack([self._lattice.positions, heights]), heights)
