"""Four views of a map in one figure."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .. import _palette
from .._types import Floats, Ints
from ._axes import figure_of, several_axes
from ._cells import map_axes, paint
from ._heights import Landscape
from ._inputs import take_sample
from ._maps import UMATRIX_LABEL, paint_hits
from ._scales import colour_scale, umatrix_scale
from ._space import Cloud, FlatView, SolidView

if TYPE_CHECKING:
    from ..som import SOM

PANEL = (5.2, 3.9)
_MAX_SEARCH = 1e11  # rows × nodes × features: a second or two of finding winners
_MAX_LINKS = 600


def overview(
    som: "SOM",
    X: Any,
    labels: Any = None,
    *,
    lengths: Any = None,
    ax: Axes | Sequence[Axes] | None = None,
) -> Figure:
    """Draw the grid over the rows, the U-Matrix, the hits and a 3D view.

    The 3D view is the lattice's surface for three features, and otherwise the U-Matrix as height.
    Where counting all hits would take long, a sample's are drawn and the title says so.

    Parameters
    ----------
    som : SOM
        A fitted map.
    X : table
        Rows with the columns that the map was trained on.
    labels : str or array, optional
        Colours the rows: a column of `X`, or one label for each row.
    lengths : array of int, optional
        The number of rows in each sequence, for a `TemporalSOM`.
    ax : Axes or list of Axes, optional
        One to divide, or one for each panel; by default a new figure.

    Returns
    -------
    Figure

    Examples
    --------
    >>> from somwidget import SOM, datasets, plot
    >>> penguins = datasets.penguins().table
    >>> som = SOM(6).fit(penguins)
    >>> len(plot.overview(som, penguins, labels="species").axes)
    4
    """
    cloud = Cloud(som, take_sample(som, X, labels), lengths)
    limit = max(1000, int(_MAX_SEARCH / som.weights_.size))
    # A temporal map's winners depend on the rows before, so its rows cannot be sampled.
    is_sampled = cloud.sample.total > limit and not hasattr(som, "context_weight")
    lengths = None if is_sampled else lengths
    counts = som.hits(take_sample(som, X, limit=limit).rows if is_sampled else X, lengths=lengths)
    panels = Panels(several_axes(ax, 4, 2, PANEL), som, cloud, counts)
    if is_sampled:
        panels.hits.set_title(f"Hits ({limit:,} of {cloud.sample.total:,} rows)")
    return figure_of(panels.hits)


class Panels:
    """The four views, on scales that stay as they are when another epoch is shown.

    `span` holds values that the U-Matrix's scale must cover. With it, no counts are written.
    """

    def __init__(
        self,
        axes: Sequence[Axes],
        som: "SOM",
        cloud: Cloud,
        counts: Ints,
        span: Floats | None = None,
    ) -> None:
        lattice, heights = som.lattice_, som.umatrix()
        scale = umatrix_scale(som) if span is None else colour_scale(span)
        links = som.weights_.shape[2] == 2 and cloud.sample.total <= _MAX_LINKS
        self._flat = FlatView(axes[0], som, cloud, links=links)
        map_axes(axes[1], lattice, "U-Matrix")
        self._umatrix = paint(
            axes[1], lattice, heights, _palette.UMATRIX, UMATRIX_LABEL, norm=scale
        )
        self.hits = map_axes(axes[2], lattice, "Hits")
        self._counts = paint_hits(
            self.hits, lattice, counts, annotate=None if span is None else False
        )
        self._solid = (
            SolidView(axes[3], som, cloud, scale)
            if som.weights_.shape[2] == 3
            else Landscape(axes[3], lattice, "umatrix", scale)
        )
        self.show(som, counts)

    def show(self, som: "SOM", counts: Ints) -> None:
        """Show another state of the same map."""
        heights = som.umatrix()
        self._flat.show(som)
        self._umatrix.set_values(heights)
        self._counts.set_values(np.where(counts > 0, counts, np.nan))
        if isinstance(self._solid, Landscape):
            self._solid.show(heights)
        else:
            self._solid.show(som)
