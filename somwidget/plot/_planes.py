"""One small map for each feature."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Colormap, Normalize
from matplotlib.figure import Figure

from .. import _palette
from ._axes import figure_of, plain, several_axes
from ._cells import box_ratio, is_wide, map_axes, paint
from ._inputs import feature_positions, label_text, lattice_of
from ._limits import Limits
from ._scales import colour_scale, tame_nodes

if TYPE_CHECKING:
    from ..som import SOM

MAX_PLANES = 64
_MOST_NAMED_LEVELS = 12
_CYCLIC_COLOURS = "twilight"


def component_planes(
    som: "SOM",
    features: Sequence[str | int] | str | int | None = None,
    *,
    annotate: bool = False,
    vmin: float | None = None,
    vmax: float | None = None,
    center: float | None = None,
    ax: Axes | Sequence[Axes] | None = None,
) -> Figure:
    """Draw one map for each feature, coloured by the prototypes in the data's own units.

    A level's map shows its share of each node, and a cyclic column gets colours that close up.

    Parameters
    ----------
    som : SOM
        A fitted map.
    features : list of str or int, optional
        Up to 64, by name or position; a category's name means all its levels. By default all
        that play a part in the map.
    annotate : bool
        Write the values into the cells.
    vmin, vmax, center : float, optional
        The ends of the colour scale, and a value at which it is white, between blue and red.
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
    >>> len(plot.component_planes(som, ["body_mass_g", "bill_depth_mm"]).axes)
    2
    """
    limits = Limits(vmin, vmax, center)
    lattice = lattice_of(som)
    chosen = _choose_planes(som, features)
    ratio = box_ratio(lattice)
    width = min(1.9 / ratio**0.5, 5, 3.5 / ratio)
    size = (
        (width + 0.3, width * ratio + 0.9) if is_wide(lattice) else (width + 1, width * ratio + 0.4)
    )
    across = min(len(chosen), math.ceil(math.sqrt(1.5 * len(chosen) * size[1] / size[0])))
    across = math.ceil(len(chosen) / math.ceil(len(chosen) / across))  # an even fill
    panels = several_axes(ax, len(chosen), across, size)
    prototypes, tame, expansion = som.prototypes_, tame_nodes(som), som.scaler_.expansion
    for panel, feature in zip(panels, chosen, strict=True):
        column = int(expansion.column_of[feature])
        title, plane, label = expansion.feature_names[feature], prototypes[..., feature], ""
        colours: str | Colormap = limits.colours(_palette.VALUES)
        scale = colour_scale(plane, tame=tame)
        if column in expansion.indicators:
            scale, label = colour_scale(plane, lowest=0), "share"
        elif column in expansion.cyclic:
            title, plane = (
                expansion.column_names[column],
                expansion.collapse(prototypes)[..., column],
            )
            cycle = expansion.transforms[column]
            colours, scale = _CYCLIC_COLOURS, Normalize(cycle.floor, cycle.floor + cycle.parameter)
        map_axes(panel, lattice, plain(title, 28), ticks=False)
        cells = paint(
            panel, lattice, plane, colours, label, norm=scale, limits=limits, annotate=annotate
        )
        levels = expansion.schema.levels.get(column)
        if levels and expansion.is_single[column] and cells.colorbar and limits == Limits():
            cells.set_clim(0, max(len(levels.values) - 1, 1))
            ranks = range(0, len(levels.values), math.ceil(len(levels.values) / _MOST_NAMED_LEVELS))
            cells.colorbar.set_ticks(ranks, labels=[label_text(levels.values[k]) for k in ranks])
    return figure_of(panels[0])


def _choose_planes(som: "SOM", wanted: Sequence[str | int] | str | int | None) -> list[int]:
    """Return the features to draw. One stands for both of a cyclic column."""
    expansion = som.scaler_.expansion
    if wanted is None:
        chosen = np.flatnonzero(~np.isnan(som.prototypes_).all(axis=(0, 1))).tolist()
    else:
        chosen = feature_positions(som, wanted)
    for column in expansion.cyclic:
        cosine = expansion.features_of(column).start
        chosen = [k for k in chosen if k != cosine + 1 or cosine not in chosen]
    if not 1 <= len(chosen) <= MAX_PLANES:
        raise ValueError(
            f"A figure holds 1 to {MAX_PLANES} component planes, got {len(chosen):,}. Choose some "
            "with features=[...], or see every node's whole prototype with plot.prototypes."
        )
    return chosen
