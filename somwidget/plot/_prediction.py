"""What a supervised map predicts at each node."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.patches import Patch

from .. import _palette
from .._core.lattice import Lattice
from .._input.wording import listing, quote
from .._supervised.predictor import Classes
from .._types import Floats
from ._axes import legend, plain
from ._cells import draw_borders, draw_cells, is_wide, map_axes, paint
from ._inputs import colour_groups, label_text, lattice_of
from ._limits import NO_LIMITS, Limits

if TYPE_CHECKING:
    from .._supervised_som import SupervisedSOM

# A class that is no likelier than the others keeps this much of its colour.
_FAINTEST = 0.15


def prediction(
    model: "SupervisedSOM",
    target: Any = None,
    *,
    annotate: bool = False,
    vmin: float | None = None,
    vmax: float | None = None,
    center: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw what a classifier or a regressor predicts at each node's prototype.

    Parameters
    ----------
    model : SOMClassifier or SOMRegressor
    target : optional
        The class whose probability is drawn, or the name or position of one of several targets.
        By default it is the first target, or the rarer of two classes. Of more classes, each node
        shows its likeliest, the paler the less sure.
    annotate : bool
        Write the values into the cells.
    vmin, vmax, center : float, optional
        The ends and the middle of the colour scale.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    limits, lattice = Limits(vmin, vmax, center), lattice_of(model)
    if not hasattr(type(model), "relevance_"):
        raise TypeError(
            f"Expected a SOMClassifier or a SOMRegressor, got {type(model).__name__}. To draw "
            "labels on a plain map, use plot.label_map or plot.node_values."
        )
    output, by_node, scale = model._taught.output, model._taught.by_node, None
    if isinstance(output, Classes):
        choices = output.labels.tolist()
        title = f"Predicted {plain(output.name or 'class')}"
        if target is None and len(choices) > 2:
            if annotate or limits != NO_LIMITS:
                raise ValueError(
                    "annotate, vmin, vmax and center are for the probability of one class. Pass "
                    f"one of {listing(choices)} as target."
                )
            return _draw_likeliest(map_axes(ax, lattice, title), lattice, output, by_node)
        column = output.rarest if target is None else _position(target, choices)
        label = f"probability of {label_text(choices[column])}"
        scale = Normalize(0, np.ceil(by_node[:, column].max() * 10) / 10 or 1)
        by_node = by_node.round(2) if annotate else by_node
    else:
        positions = list(range(by_node.shape[1]))
        names = list(output.names or ())
        is_name = names and target not in (None, *positions)
        column = _position(target or 0, names if is_name else positions)
        label = plain(names[column]) if names else f"target {column}" if positions[1:] else "target"
        title = f"Predicted {label}"
    ax, colours = map_axes(ax, lattice, title), limits.colours(_palette.VALUES)
    paint(
        ax,
        lattice,
        by_node[:, column],
        colours,
        label,
        norm=scale,
        limits=limits,
        annotate=annotate,
    )
    return ax


def _position(target: Any, choices: list[Any]) -> int:
    if target not in choices:
        raise ValueError(f"target must be one of {listing(choices)}, got {quote(target)}.")
    return choices.index(target)


def _draw_likeliest(ax: Axes, lattice: Lattice, classes: Classes, probabilities: Floats) -> Axes:
    likeliest, chance = probabilities.argmax(axis=1), 1 / probabilities.shape[1]
    colouring = colour_groups(likeliest, classes.labels, "")
    fills = colouring.colours()
    sureness = ((probabilities.max(axis=1) - chance) / (1 - chance)).clip(0, 1)
    fills[:, :3] = 1 - (1 - fills[:, :3]) * (_FAINTEST + (1 - _FAINTEST) * sureness[:, None])
    draw_cells(ax, lattice).fill(fills)
    draw_borders(ax, lattice, likeliest)
    entries = [(Patch(facecolor=colour), name) for name, colour in colouring.key]
    legend(ax, entries, "paler: less sure", below=is_wide(lattice))
    return ax
