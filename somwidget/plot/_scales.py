"""Colour scales that neither rounding noise nor a few glitches can take over."""

from typing import TYPE_CHECKING

from matplotlib.colors import Normalize

from .._types import Array, Bools
from ..analysis.drawing import color_range, wild_nodes

if TYPE_CHECKING:
    from ..som import SOM


def colour_scale(
    values: Array, lowest: float | None = None, tame: Bools | None = None
) -> Normalize:
    """Return a scale for `values`. Nodes that are not `tame` do not set its range."""
    return Normalize(*color_range(values, lowest, None if tame is None else ~tame))


def tame_nodes(som: "SOM") -> Bools:
    """Return which nodes are not wild, shape (rows, cols)."""
    tame: Bools = ~wild_nodes(som.weights_, som.lattice_).reshape(som.lattice_.shape)
    return tame


def umatrix_scale(som: "SOM") -> Normalize:
    """Return the scale of the map's U-Matrix."""
    return colour_scale(som.umatrix(), tame=tame_nodes(som))
