"""The names of rows, written on their nodes."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.text import Text

from .._core.lattice import Lattice
from .._input import align_labels, is_dask
from .._input.named_labels import resolve_labels
from .._types import Floats
from ..analysis.drawing import label_name
from ..analysis.glyphs import cell_centres, glyph_room
from ._axes import legend, one_axes, plain
from ._cells import is_wide, map_axes, map_size, paint
from ._groups import draw_backdrop, resolve_clusters
from ._inputs import lattice_of
from ._maps import UMATRIX_LABEL
from ._scales import umatrix_scale

if TYPE_CHECKING:
    from ..som import SOM

MAX_NAMED_NODES = 2500
_MOST_NAMES = 1500  # that are tried; no page holds more
_MOST_PER_NODE = 30
_FONT_SIZES = (9, 8, 7, 6)
_LINE_HEIGHT = 1.15
_LIGHT_GREYS = ListedColormap(np.linspace([0.97] * 3, [0.68] * 3, 256))


def row_names(
    som: "SOM",
    X: Any,
    names: Any = None,
    *,
    clusters: Any = None,
    lengths: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """Write each row's name on its node, over the U-Matrix or the clusters.

    Names never overlap. Where a node has more than fit, the rows nearest its prototype are named
    and the others counted, as "+3". A larger figure fits more.

    Parameters
    ----------
    som : SOM
        A fitted map.
    X : table
        Rows with the columns that the map was trained on.
    names : str or array, optional
        A column of `X`, or one name for each row. By default the index of `X`, or row numbers.
    clusters : int, Segments or array, optional
        Shown behind: a number of clusters for ``som.cluster``, segments, or a label for each node.
    lengths : array of int, optional
        The number of rows in each sequence, for a `TemporalSOM`.
    ax : Axes, optional
        Where to draw; by default on a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from somwidget import SOM, datasets, plot
    >>> years = datasets.elnino().data
    >>> plot.row_names(SOM((4, 6)).fit(years), years).get_title()
    'Rows'
    """
    lattice = lattice_of(som)
    if lattice.n_nodes > MAX_NAMED_NODES:
        raise ValueError(
            f"row_names draws maps of up to {MAX_NAMED_NODES:,} nodes, got {lattice.n_nodes:,}."
        )
    if is_dask(X):
        raise TypeError("row_names takes rows in memory, not a Dask collection. Pass X.compute().")
    rows, groups = som.assign(X, lengths=lengths), resolve_clusters(som, clusters)
    given = rows.index if names is None else resolve_labels(X, names, "names")
    given = align_labels(given, rows.index, len(rows), "names")
    rows = rows.reset_index(drop=True).query("node >= 0").sort_values("distance", kind="stable")
    totals = np.bincount(rows["node"], minlength=lattice.n_nodes)
    rows["turn"] = rows.groupby("node").cumcount()
    first = rows.query(f"turn < {_MOST_PER_NODE}").sort_values("turn", kind="stable")[:_MOST_NAMES]
    chosen = (given if isinstance(given, pd.Index) else pd.Series(given).array)[
        first.index.to_numpy()
    ]
    texts = ["(no name)" if pd.isna(name) else plain(label_name(name), 24) for name in chosen]

    # A cell should be as wide as most names, and as high as a busy node's list.
    cell = max(0.064 * np.percentile([6, *map(len, texts)], 80), 0.14 * np.percentile(totals, 99))
    side = min(cell, 3) / glyph_room(lattice) * lattice.n_nodes**0.5
    ax = map_axes(one_axes(ax, map_size(lattice, float(np.clip(side, 4.5, 12)))), lattice, "Rows")
    if groups is None:
        paint(ax, lattice, som.umatrix(), _LIGHT_GREYS, UMATRIX_LABEL, norm=umatrix_scale(som))
    elif entries := draw_backdrop(ax, lattice, groups):
        legend(ax, entries, below=is_wide(lattice))
    ax.add_artist(Names(lattice, list(zip(first["node"], texts, strict=True)), totals.tolist()))
    return ax


class Names(Artist):
    """Text that is laid out when drawn, since only then is the size of a cell known.

    `entries` are (node, name), the most wanted first. `totals` counts all rows of each node.
    `texts` holds what was drawn last.
    """

    def __init__(self, lattice: Lattice, entries: list[tuple[int, str]], totals: list[int]) -> None:
        super().__init__()
        self._centres, self._room = cell_centres(lattice), glyph_room(lattice)
        self._entries, self._totals = entries, totals
        self.texts: list[Text] = []
        self.set(zorder=3, in_layout=False)

    def draw(self, renderer: Any) -> None:
        """Write the names at the largest size at which all fit, or else at the smallest."""
        counted: set[int] = set()
        for size in _FONT_SIZES:
            page = self._lay_out(renderer, size, counted)
            if not (crowded := self._crowded(page)):
                break
        # A count takes a line too, which can crowd out further names.
        while not crowded <= counted:
            counted |= crowded
            page = self._lay_out(renderer, size, counted)
            crowded = self._crowded(page)
        self.texts = []
        for lines in page.names.values():
            self.texts += [self._text(name, size, place) for name, place in lines]
        for node in crowded & page.counts.keys():
            rest = self._totals[node] - len(page.names.get(node, ()))
            self.texts.append(self._text(f"+{rest:,}", size, page.counts[node], color="#555555"))
        for text in self.texts:
            text.draw(renderer)

    def _crowded(self, page: "_Page") -> set[int]:
        return {n for n, total in enumerate(self._totals) if total > len(page.names.get(n, ()))}

    def _lay_out(self, renderer: Any, size: float, counted: set[int]) -> "_Page":
        """Give the `counted` nodes a line for their count, and then each name a free line."""
        transform, line = self.get_transform(), renderer.points_to_pixels(size * _LINE_HEIGHT)
        centres = transform.transform(self._centres)
        cell = self._room * np.ptp(transform.transform([(0, 0), (1, 1)]), axis=0)
        left, right = self.axes.bbox.intervalx  # type: ignore[union-attr]
        most = 1 + int(0.72 * cell[1] / line)
        page = _Page(len(self._entries) + len(counted), line)

        def place(node: int, text: str, *, from_below: bool = False) -> Floats | None:
            count = min(self._totals[node], most)
            own = ((count - 1) / 2 - np.arange(count)) * line  # a list centred on the node
            nudges = np.arange(-most + 1, most) * line / 2
            rises = [*own[:: -1 if from_below else 1], *sorted(nudges, key=abs)]
            shifts = [(across * cell[0], rise) for across in (0, -0.2, 0.2) for rise in rises]
            width = self._text(text, size, centres[node]).get_window_extent(renderer).width
            spots = centres[node] + shifts
            # A long name at the map's edge moves inwards, but never out of its cell.
            inside = spots[:, 0].clip(left + width / 2, right - width / 2) - centres[node, 0]
            spots[:, 0] = centres[node, 0] + inside.clip(-0.35 * cell[0], 0.35 * cell[0])
            return page.take(spots, width)

        for node in sorted(counted):
            if (spot := place(node, f"+{self._totals[node]:,}", from_below=True)) is not None:
                page.counts[node] = spot
        tried = [0] * len(self._totals)
        for node, name in self._entries:
            tried[node] += 1
            if tried[node] <= most and (spot := place(node, name)) is not None:
                page.names.setdefault(node, []).append((name, spot))
        return page

    def _text(self, text: str, size: float, pixels: Floats, color: str = "black") -> Text:
        transform = self.get_transform()
        x, y = transform.inverted().transform(pixels)
        made = Text(x, y, text, color=color, size=size, ha="center", va="center_baseline")
        made.set(transform=transform, figure=self.figure)
        return made


class _Page:
    """The boxes of text placed so far, in pixels."""

    def __init__(self, capacity: int, line: float) -> None:
        self.names: dict[int, list[tuple[str, Floats]]] = {}
        self.counts: dict[int, Floats] = {}
        self._boxes, self._n_boxes, self._line = np.empty((capacity, 3)), 0, line

    def take(self, spots: Floats, width: float) -> Floats | None:
        """Occupy and return the first of `spots` where a line of this width is free."""
        x, y, widths = self._boxes[: self._n_boxes].T
        beside = np.abs(spots[:, :1] - x) >= (width + widths + 0.6 * self._line) / 2
        is_free = (beside | (np.abs(spots[:, 1:] - y) >= 0.999 * self._line)).all(axis=1)
        if not np.any(is_free):
            return None
        spot: Floats = spots[np.argmax(is_free)]
        self._boxes[self._n_boxes] = *spot, width
        self._n_boxes += 1
        return spot
