"""One number for each node, as colour."""

import math
from collections.abc import Sequence
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .. import _palette
from .._core.lattice import Lattice
from .._input.wording import listing
from .._types import Ints
from ..analysis.umatrix import expanded_positions
from ._axes import check_choice, figure_of, plain, several_axes
from ._cells import Cells, box_ratio, draw_cells, is_wide, map_axes, paint
from ._inputs import count_hits, lattice_of
from ._limits import NO_LIMITS, Limits
from ._scales import colour_scale, tame_nodes

if TYPE_CHECKING:
    from ..som import SOM

MAX_PLANES = 64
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

    With `expanded`, every pair of neighbours gets a cell of its own between theirs.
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
    """Draw how many rows of `X`, by default the training rows, each node wins.

    Nodes without a row are pale. The counts are written in where they fit, or as `annotate` says.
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
    """Draw how well each node stands for its rows: "qe", "mae", "mse", "rmse" or "mape"."""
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
    """Draw numbers of your own on the map.

    `values` has shape (rows, cols) or (nodes,), or is a pandas Series indexed by node, such as
    ``table.groupby(som.predict(table))["price"].mean()``. Nodes without a value are pale.
    """
    limits = Limits(vmin, vmax, center)
    lattice = lattice_of(som)
    if hasattr(values, "reindex") and values.ndim == 1:
        strangers = values.index[~values.index.isin(range(-1, lattice.n_nodes))]
        if len(strangers):
            raise ValueError(
                f"values must be indexed by node, 0 to {lattice.n_nodes - 1}, got {strangers[0]!r}."
            )
        label = label or str(values.name or "")
        values = values.reindex(range(lattice.n_nodes)).astype(float)
    numbers = np.asarray(values, dtype=np.float64)
    if numbers.shape not in (lattice.shape, (lattice.n_nodes,)):
        raise ValueError(
            f"values must have shape {lattice.shape} or ({lattice.n_nodes},), got {numbers.shape}."
        )
    ax = map_axes(ax, lattice, "")
    paint(
        ax,
        lattice,
        numbers,
        cmap or limits.colours(_palette.VALUES),
        plain(label),
        limits=limits,
        annotate=annotate,
    )
    return ax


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

    `features` picks some by name or position. `ax` is one axes to divide, or one for each.
    """
    limits = Limits(vmin, vmax, center)
    lattice = lattice_of(som)
    chosen = _feature_positions(list(som.feature_names_), features)
    ratio = box_ratio(lattice)
    width = min(1.9 / ratio**0.5, 5, 3.5 / ratio)
    size = (
        (width + 0.3, width * ratio + 0.9) if is_wide(lattice) else (width + 1, width * ratio + 0.4)
    )
    across = min(len(chosen), math.ceil(math.sqrt(1.5 * len(chosen) * size[1] / size[0])))
    across = math.ceil(len(chosen) / math.ceil(len(chosen) / across))  # an even fill
    panels = several_axes(ax, len(chosen), across, size)
    prototypes, tame = som.prototypes_, tame_nodes(som)
    for panel, feature in zip(panels, chosen, strict=True):
        map_axes(panel, lattice, plain(som.feature_names_[feature], 28), ticks=False)
        plane = prototypes[..., feature]
        scale = colour_scale(plane, tame=tame)
        paint(
            panel,
            lattice,
            plane,
            limits.colours(_palette.VALUES),
            "",
            norm=scale,
            limits=limits,
            annotate=annotate,
        )
    return figure_of(panels[0])


def _feature_positions(names: list[str], wanted: Any) -> list[int]:
    wanted = range(len(names)) if wanted is None else [wanted] if np.isscalar(wanted) else wanted
    if not 1 <= len(wanted) <= MAX_PLANES:
        raise ValueError(
            f"A figure holds 1 to {MAX_PLANES} component planes, got {len(wanted):,}. Choose some "
            "with features=[...], or see every node's whole prototype with plot.prototypes."
        )
    positions = []
    for feature in wanted:
        if str(feature) in names:
            positions.append(names.index(str(feature)))
        elif isinstance(feature, Integral) and -len(names) <= int(feature) < len(names):
            positions.append(int(feature))
        else:
            raise ValueError(f"The map has no feature {feature!r}. It has {listing(names)}.")
    return positions
