"""A heat map of segments by column."""

from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize

from .. import _palette
from .._input.wording import listing, quote
from .._mapped_rows import MappedRows
from .._segments.traits import SegmentSample
from .._types import Ints
from ..analysis.formats import format_means
from ..analysis.profiles import Profile, telling_features
from ..segments import Segments
from ._axes import colour_bar, one_axes, paper, plain
from ._cells import pale
from ._limits import Limits

_SHOWN_FEATURES, _MOST_FEATURES = 24, 200
_MOST_ANNOTATED = 12
_REACH = 2.0  # standard deviations


def segments(
    segments: Segments,
    X: Any,
    columns: Sequence[str] | str | None = None,
    *,
    lengths: Any = None,
    sample_weight: Any = None,
    annotate: bool | None = None,
    vmin: float | None = None,
    vmax: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw each segment's means and shares, coloured by how far they are from those of all rows.

    Parameters
    ----------
    segments : Segments
    X : table
        Rows with the columns that the map was trained on, and any others.
    columns : list of str, optional
        Columns, or levels such as ``"island=Biscoe"``, in the order to draw them. By default, up
        to 24 lines in which the segments differ most.
    lengths : array of int, optional
        The number of rows in each sequence, for a `TemporalSOM`.
    sample_weight : array, Series or the name of a column of X, optional
        How many rows each row counts as.
    annotate : bool, optional
        Whether to write the values into the cells; by default for up to 12 segments.
    vmin, vmax : float, optional
        The ends of the colour scale, by default ±2 standard deviations of all rows.
    ax : Axes, optional
        Where to draw; by default on a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from somwidget import SOM, datasets, plot
    >>> penguins = datasets.penguins().table
    >>> found = SOM(6).fit(penguins).segment(penguins, 3)
    >>> plot.segments(found, penguins).get_title()
    'Segments by column'
    """
    if not isinstance(segments, Segments):
        raise TypeError(
            f"Expected Segments, as som.segment(X) gives, got {type(segments).__name__}."
        )
    limits, count = Limits(vmin, vmax, 0), len(segments)
    rows = MappedRows(segments.som, X, lengths, sample_weight)
    profile = rows.profile(segments.nodes, count)
    if columns is None:
        labels = SegmentSample(rows, segments.nodes, count).labels
        shown = telling_features(profile, _SHOWN_FEATURES, labels)
    else:
        shown = _chosen_features(profile, [columns] if isinstance(columns, str) else columns)
    annotate = count <= _MOST_ANNOTATED if annotate is None else annotate

    width = min(3.4 + (0.85 if annotate else 0.3) * (count + 1), 40)
    ax = one_axes(ax, (width, 2.4 + 0.25 * len(shown)))
    # The last column is that of all rows, which is zero by definition.
    values = np.vstack([profile.deviations[:, shown], np.zeros(len(shown))]).T
    cells = ax.pcolormesh(
        np.arange(count + 2) - 0.5,
        np.arange(len(shown) + 1) - 0.5,
        np.ma.masked_invalid(values),
        cmap=mpl.colormaps[_palette.SIGNED].with_extremes(bad=pale()),
        norm=limits.apply(Normalize(-_REACH, _REACH)),
        edgecolor=paper(),
        linewidth=0.5,
    )
    sizes = [*profile.sizes[:-1], profile.sizes.sum()]
    names = [
        f"{plain(name, 40)} ({size:,.0f})"
        for name, size in zip([*segments.names, "all rows"], sizes, strict=True)
    ]
    ax.set_xticks(range(count + 1), names, rotation=35, ha="right", rotation_mode="anchor")
    ax.set_yticks(range(len(shown)), [plain(_line_name(profile, k), 36) for k in shown])
    ax.set(title="Segments by column", ylim=(len(shown) - 0.5, -0.5), frame_on=False)
    ax.grid(visible=False)
    ax.tick_params(length=0, labelsize="small")
    colour_bar(ax, cells, "standard deviations from all rows")
    is_dark = np.abs(np.ma.filled(cells.norm(np.nan_to_num(values)), 0.5) - 0.5) > 0.3
    for y, feature in enumerate(shown if annotate else ()):
        kind = profile.columns[profile.column_of[feature]].kind
        for x, text in enumerate(format_means(profile.means[:, feature], kind)):
            colour = "white" if is_dark[y, x] else "black"
            style: dict[str, Any] = {
                "size": "x-small" if len(text) > 8 else "small",
                "color": colour,
            }
            ax.text(x, y, plain(text), ha="center", va="center_baseline", in_layout=False, **style)
    return ax


def _line_name(profile: Profile, feature: int) -> str:
    """Return a feature's name without the unit of a date or duration, which its cells show."""
    column = profile.columns[profile.column_of[feature]]
    return profile.feature_names[feature] if column.levels else column.name


def _chosen_features(profile: Profile, wanted: Sequence[Any]) -> Ints:
    known = {name: [k] for k, name in enumerate(profile.feature_names)}
    for position, column in enumerate(profile.columns):
        if column.feature_names:
            known[column.name] = list(
                range(*profile.column_of.searchsorted([position, position + 1]))
            )
    for name in wanted:
        if str(name) not in known:
            names = [column.name for column in profile.columns if column.feature_names]
            raise ValueError(
                f"X has no column of numbers or categories {quote(name)}. It has {listing(names)}."
            )
    features = [feature for name in wanted for feature in known[str(name)]]
    if not 1 <= len(features) <= _MOST_FEATURES:
        raise ValueError(
            f"A heat map holds 1 to {_MOST_FEATURES} lines, one for each column of numbers or "
            f"level, got {len(features):,}."
        )
    return np.array(features)
