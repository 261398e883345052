"""The prototypes of fields, each as a small map of its own."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from .. import _palette
from .._input.field_layout import FieldLayout
from .._input.wording import listing
from .._types import Floats
from ._axes import check_choice, figure_of, plain, several_axes
from ._inputs import count_hits, lattice_of
from ._limits import Limits

if TYPE_CHECKING:
    from ..som import SOM

MAX_PATTERNS = 144
_HEADROOM = 1.25
_NO_VALUE = "#b3b3b3"  # darker than the middle of the scale


def patterns(
    som: "SOM",
    X: Any = None,
    *,
    relative: bool | None = None,
    select: Mapping[str | int, Any] | None = None,
    origin: str | None = None,
    cmap: str | None = None,
    vmin: float | None = None,
    vmax: float | None = None,
    center: float = 0,
    lengths: Any = None,
    ax: Any = None,
) -> Figure:
    """Draw each node's field as a map, all on one diverging scale, with the node's frequency.

    Parameters
    ----------
    som : SOM
        A map of up to 144 nodes that was trained on fields or images.
    X : fields, optional
        The rows whose frequencies are shown; by default the training rows.
    relative : bool, optional
        Subtract the mean pattern, in which each node counts by its training rows. By default that
        is done if the mean outweighs the patterns' differences, and so not for anomalies.
    select : dict, optional
        For fields of more than two dimensions, where to cut the others: ``{"level": 500}``, or
        for a plain array ``{0: 2}``, from an axis of the field to a position.
    origin : {"upper", "lower"}, optional
        Where the smallest coordinate, or a plain array's first row, goes. By default north is up,
        and a plain array is drawn as an image.
    cmap : str, optional
        A matplotlib colour map.
    vmin, vmax, center : float, optional
        The ends of the colour scale, and the value at which it is white.
    lengths : array of int, optional
        The number of rows in each sequence, for a `TemporalSOM`.
    ax : Axes or list of Axes, optional
        One to divide, or one for each node; by default a new figure.

    Returns
    -------
    Figure

    Examples
    --------
    >>> from somwidget import SOM, plot
    >>> fields = np.random.default_rng(0).normal(size=(40, 6, 9))
    >>> plot.patterns(SOM((1, 1)).fit(fields)).axes[0].get_title()
    'Node 0: 100%'
    """
    lattice, layout = lattice_of(som), som.scaler_.schema.layout
    if layout is None:
        raise ValueError(
            "patterns draws a map that was trained on fields, such as an array of shape (time, "
            "lat, lon). For flattened ones, use plot.prototypes(som, shape=(height, width))."
        )
    if lattice.n_nodes > MAX_PATTERNS:
        raise ValueError(
            f"patterns draws maps of up to {MAX_PATTERNS} nodes, got {lattice.n_nodes:,}. Use "
            "plot.prototypes(som)."
        )
    if origin is not None:
        check_choice("origin", origin, ("upper", "lower"))
    limits = Limits(vmin, vmax, center)
    fields = som.scaler_.expansion.collapse(som.prototypes_).reshape(-1, *layout.shape)
    fields, axes = _cut(fields, layout, select or {})
    fields, label = _about_mean(som, fields, relative, center, plain(layout.label or "value"))
    hits = count_hits(som, X, lengths).ravel() if X is not None else _training_hits(som)

    vertical, horizontal = layout.picture_axes(axes)
    y, x = layout.places(vertical), layout.places(horizontal)
    fields = fields if vertical < horizontal else fields.transpose(0, 2, 1)
    fields, y, x = fields[:, np.argsort(y)][..., np.argsort(x)], np.sort(y), np.sort(x)
    known = fields[np.isfinite(fields)]
    sizes = np.abs(known - center) if known.size else np.zeros(1)
    # A few extreme cells, as on a coast, would leave all patterns pale.
    reach = float(min(sizes.max(), _HEADROOM * np.quantile(sizes, 0.995)) or sizes.max()) or 1.0
    scale = limits.apply(Normalize(center - reach, center + reach))

    across = lattice.shape[1] if lattice.shape[1] <= 12 else math.ceil(lattice.n_nodes**0.5)
    down = math.ceil(lattice.n_nodes / across)
    ratio = float(np.clip(np.ptp(y) / np.ptp(x) if np.ptp(x) else 1, 0.4, 1.5))
    width = min(2.5, 13 / across, 11 / (down * ratio))
    size = width + 1.3 / across, width * ratio + 0.3 + 0.4 / down
    panels = several_axes(ax, lattice.n_nodes, across, size)
    is_upward = layout.runs_upward(vertical) if origin is None else origin == "lower"
    colours = mpl.colormaps.get_cmap(cmap or _palette.SIGNED)
    for node, panel in enumerate(panels):
        mesh = panel.pcolormesh(
            x, y, fields[node], cmap=colours, norm=scale, shading="nearest", rasterized=True
        )
        panel.set(facecolor=_NO_VALUE, box_aspect=ratio)
        panel.yaxis.set_inverted(not is_upward)
        share = "" if hits is None else f": {_percent(hits[node] / (hits.sum() or 1))}"
        panel.set_title(f"Node {node}{share}", fontsize="small", pad=3)
        _mark(panel.xaxis, layout, horizontal, node + across >= len(panels), width)
        _mark(panel.yaxis, layout, vertical, node % across == 0, width * ratio * 1.5)
    _colour_bar(panels, mesh, label, known, down * width * ratio)
    return figure_of(panels[0])


def _cut(
    fields: Floats, layout: FieldLayout, select: Mapping[str | int, Any]
) -> tuple[Floats, list[int]]:
    """Return fields of two dimensions, and which of the layout's axes those are."""
    keys: list[Any] = list(layout.dims or range(len(layout.shape)))
    choices = [
        list(range(size)) if values is None else values.tolist()
        for size, values in zip(layout.shape, layout.coordinates or [None] * len(keys), strict=True)
    ]
    if strangers := [key for key in select if key not in keys]:
        raise ValueError(f"select names {strangers[0]!r}, but a field has {listing(keys)}.")
    axes = [axis for axis in layout.long_axes if keys[axis] not in select]
    if len(axes) != 2:
        # The shortest axes are the likeliest to be levels, variables or colours.
        others = sorted(layout.long_axes, key=lambda axis: layout.shape[axis])[:-2]
        example = {keys[axis]: choices[axis][0] for axis in others}
        raise ValueError(
            f"patterns draws two dimensions, but that leaves {len(axes)} of {layout.describe()}. "
            + (f"Pass select={example!r}." if example else "Use plot.prototypes(som).")
        )
    place: list[Any] = [slice(None) if axis in axes else 0 for axis in range(len(keys))]
    for key, wanted in select.items():
        values = choices[keys.index(key)]
        is_number = isinstance(values[0], float) and not isinstance(wanted, str)
        same = np.isclose(values, wanted, 1e-6, 0) if is_number else [v == wanted for v in values]
        if not any(same):
            raise ValueError(
                f"select gives {key!r} the value {wanted!r}. It has {listing(values)}."
            )
        place[keys.index(key)] = int(np.argmax(same))
    return fields[:, *place], axes


def _training_hits(som: "SOM") -> Floats | None:
    links = som._learned.links
    return None if links is None else np.asarray(links.hits, np.float64)


def _about_mean(
    som: "SOM", fields: Floats, relative: bool | None, center: float, label: str
) -> tuple[Floats, str]:
    """Return the fields less their mean if that is wanted, and what they are then."""
    hits = _training_hits(som)
    mean = np.average(fields, axis=0, weights=hits if hits is not None and hits.any() else None)
    if relative is None:
        differences = np.nansum((fields - mean) ** 2) / len(fields)
        relative = bool(center == 0 and 0 < differences < np.nansum(mean**2))
    return (fields - mean, f"{label} minus the mean pattern") if relative else (fields, label)


def _percent(share: float) -> str:
    return f"{share:.0%}" if share in (0, 1) else f"{share:.1%}"


def _mark(axis: Any, layout: FieldLayout, dim: int, is_outer: bool, inches: float) -> None:
    """Put coordinates on the outer panels. Latitudes and longitudes are written as on a chart."""
    values = layout.coordinates[dim] if layout.dims else None
    if not is_outer or values is None or values.dtype.kind != "f":
        axis.set_ticks([])
        return
    axis.set_tick_params(labelsize="x-small", length=2)
    name, n_ticks = layout.dims[dim], int(np.clip(inches * 2, 2, 5))
    is_degrees = np.abs(values).max() <= 360
    if is_degrees and (layout.is_longitude(dim) or name.lower() in ("lat", "latitude")):
        signs = "WE" if layout.is_longitude(dim) else "SN"
        axis.set_major_locator(MaxNLocator(n_ticks, steps=[1, 2, 3, 6, 10]))
        axis.set_major_formatter(FuncFormatter(lambda value, _: _degrees(value, signs)))
    else:
        axis.set_major_locator(MaxNLocator(n_ticks))
        axis.set_label_text(plain(name), size="small")


def _degrees(value: float, signs: str) -> str:
    value = round((value + 180) % 360 - 180, 6)
    return f"{abs(value):g}°{'' if value in (0, -180) else signs[int(value > 0)]}"


def _colour_bar(panels: list[Axes], mesh: Any, label: str, values: Floats, inches: float) -> None:
    shares = np.asarray(mesh.norm(values))
    ends = int((shares < -1e-6).any()) + 2 * int((shares > 1 + 1e-6).any())
    bar = panels[0].figure.colorbar(
        mesh,
        ax=panels,
        extend=("neither", "min", "max", "both")[ends],
        shrink=min(1, 3.5 / inches),
        aspect=min(inches, 3.5) / 0.12,
        pad=0.015,
    )
    bar.set_label(label, size="small")
    bar.ax.tick_params(labelsize="small", length=2)
    bar.outline.set_visible(False)
