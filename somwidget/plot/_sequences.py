"""The path of a sequence over a map."""

from typing import TYPE_CHECKING, Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, LogNorm, Normalize

from .. import _palette
from .._core.lattice import Lattice
from .._types import Floats, Ints
from ..analysis.trajectory import Trajectory
from ._axes import check_choice, colour_bar, heading_with_key, ink, one_axes, paper
from ._cells import map_axes, map_size, paint, pale
from ._inputs import lattice_of
from ._limits import Limits
from ._maps import UMATRIX_LABEL
from ._scales import colour_scale, umatrix_scale

if TYPE_CHECKING:
    from ..som import SOM

MAX_ARROWS = 300
MAX_MATRIX_NODES = 150
# The arrows take the colour, so the map beneath them is grey.
_BACKDROP = ListedColormap(np.linspace([0.95] * 3, [0.5] * 3, 256))


def trajectory(
    som: "SOM",
    X: Any,
    lengths: Any = None,
    *,
    background: str = "hits",
    ax: Axes | None = None,
) -> Axes:
    """Draw the path of consecutive rows as arrows coloured by time.

    A path of more than 300 moves is summed up by its commonest ones. On a torus or a sphere, a
    move across the seam leaves by one edge and enters by the other.

    Parameters
    ----------
    som : SOM
        A fitted map.
    X : table or Trajectory
        The rows in order of time, or their path over this map.
    lengths : array of int, optional
        The number of rows in each sequence. No arrow joins two of them.
    background : {"hits", "umatrix"}
        What the grey cells show.
    ax : Axes, optional
        Where to draw; by default on a new figure.

    Returns
    -------
    Axes
    """
    lattice = lattice_of(som)
    check_choice("background", background, ("hits", "umatrix"))
    if isinstance(X, Trajectory) and (X.lattice != lattice or lengths is not None):
        raise ValueError("A Trajectory must come from this map, and has its lengths already.")
    path = X if isinstance(X, Trajectory) else som.trajectory(X, lengths)
    width, height = map_size(lattice, 4.4)
    ax = map_axes(one_axes(ax, (width + 1, height)), lattice, "Trajectory")
    is_hits = background == "hits"
    values, label = (path.hits(), "hits") if is_hits else (som.umatrix(), UMATRIX_LABEL)
    scale = colour_scale(values, lowest=0) if is_hits else umatrix_scale(som)
    paint(ax, lattice, values, _BACKDROP, label, norm=scale, whole=is_hits)

    moves = np.flatnonzero(path.continues & (path.nodes[:-1] != path.nodes[1:]))
    if len(moves) > MAX_ARROWS:
        _commonest_moves(ax, path)
    else:
        _every_move(ax, path, moves)
    return ax


def _every_move(ax: Axes, path: Trajectory, moves: Ints) -> None:
    # Each stay has its own spot in the cell, so that repeated moves do not hide one another.
    stay = np.cumsum(np.diff(path.nodes, prepend=-2) != 0) - 1
    jitter = np.random.default_rng(0).uniform(-0.22, 0.22, (stay[-1] + 1 if len(stay) else 0, 2))

    def spots(rows: Ints) -> Floats:
        found: Floats = path.lattice.positions[path.nodes[rows]] + jitter[stay[rows]]
        return found

    starts = np.cumsum(path.lengths) - path.lengths
    elapsed = moves + 1 - starts[np.searchsorted(starts, moves, side="right") - 1]
    time = ScalarMappable(Normalize(0, max(int(path.lengths.max()) - 1, 1)), _time_colours())
    steps = np.array([path.nodes[moves], path.nodes[moves + 1]])
    _arrows(ax, path.lattice, steps, spots(moves), spots(moves + 1), time.to_rgba(elapsed))
    colour_bar(ax, time, "time (rows since the start)", whole=True)
    placed = np.flatnonzero(path.nodes >= 0)
    sequence = np.searchsorted(starts, placed, side="right")
    firsts, lasts = np.diff(sequence, prepend=-1) != 0, np.diff(sequence, append=-1) != 0
    for rows, marker, fill, name in ((firsts, "o", paper(), "start"), (lasts, "s", ink(), "end")):
        ax.plot(*spots(placed[rows]).T, marker, mfc=fill, mec=ink(), ms=6, zorder=4, label=name)
    heading_with_key(ax, "Trajectory")


def _commonest_moves(ax: Axes, path: Trajectory) -> None:
    source, target, counts = np.array(path.top_transitions(MAX_ARROWS // 2, moves_only=True))[
        ::-1
    ].T
    starts, ends = path.lattice.positions[source], path.lattice.positions[target]
    # Each keeps to its right, so that a move and its return both show.
    way = (ends - starts) / np.linalg.norm(ends - starts, axis=1, keepdims=True)
    aside = way[:, ::-1] * [-0.09, 0.09]
    scale = ScalarMappable(colour_scale(counts, lowest=0), _time_colours())
    colours = scale.to_rgba(counts)
    starts, ends = starts + aside + way / 8, ends + aside - way / 8
    _arrows(ax, path.lattice, np.array([source, target]), starts, ends, colours)
    colour_bar(ax, scale, "times taken", whole=True)
    ax.set_title(f"The {len(counts)} commonest moves")


def _time_colours() -> ListedColormap:
    """Return the scale for values without its palest end, which a light map would swallow."""
    return ListedColormap(mpl.colormaps[_palette.VALUES](np.linspace(0, 0.88, 256)))


def _arrows(
    ax: Axes, lattice: Lattice, steps: Ints, starts: Floats, ends: Floats, colours: Any
) -> None:
    """Draw the `steps`, shape (2, moves), as arrows between places near their nodes."""
    if not len(starts):
        return
    crosses, leaves, returns = lattice.crossings(*steps)
    shift_start, shift_end = np.array([starts, ends]) - lattice.positions[steps]
    starts = np.concatenate([starts, (returns + shift_start)[crosses]])
    way = np.concatenate([leaves + shift_end, ends[crosses]]) - starts
    colours = np.concatenate([colours, colours[crosses]])
    width = np.clip(0.11 / len(starts) ** 0.4, 0.012, 0.022)
    style = {"angles": "xy", "scale_units": "xy", "scale": 1, "units": "inches", "width": width}
    ax.quiver(*starts.T, *way.T, color=colours, headwidth=4.5, headlength=5.5, zorder=3, **style)


def transition_matrix(path: Trajectory, *, normalize: bool = False, ax: Axes | None = None) -> Axes:
    """Draw the steps from each node (down) to each node (across).

    Only visited nodes are listed, the 150 busiest at most.

    Parameters
    ----------
    path : Trajectory
        From ``som.trajectory(X)``.
    normalize : bool
        Show probabilities instead of counts.
    ax : Axes, optional
        Where to draw; by default on a new figure.

    Returns
    -------
    Axes
    """
    _check_path(path)
    visits = path.hits().ravel()
    if not visits.any():
        raise ValueError("This trajectory has no row on a node, so there is nothing to draw.")
    visited = np.count_nonzero(visits)
    nodes = np.sort(np.argsort(-visits, kind="stable")[: min(visited, MAX_MATRIX_NODES)])
    table = path.transition_matrix(normalize, sparse=True)[nodes][:, nodes].toarray()
    ax = one_axes(ax, (5.6, 4.6))
    # Stays on a node often outnumber moves a hundredfold.
    is_steep = not normalize and table.max() > 100
    scale = LogNorm(1, table.max()) if is_steep else Normalize(0, table.max() or 1)
    # A step never taken is a pale cell, so the scale must darken from there.
    blues = ListedColormap(mpl.colormaps["Blues"](np.linspace(0.3, 1, 256)))
    colours = blues.with_extremes(bad=pale())
    shown = np.ma.masked_equal(table, 0)
    image = ax.imshow(shown, colours, scale, interpolation="none", origin="upper")
    ticks = np.arange(len(nodes))[:: -(-len(nodes) // 12)]
    for axis, label in ((ax.xaxis, "to node"), (ax.yaxis, "from node")):
        axis.set_ticks(ticks, [str(node) for node in nodes[ticks]])
        axis.set_label_text(label, size="small")
    ax.tick_params(labelsize="small", length=2)
    ax.tick_params(axis="x", labelrotation=45 if nodes[-1] >= 1000 else 0)
    ax.grid(visible=False)
    some = f" ({len(nodes)} busiest of {visited:,} nodes)" if visited > len(nodes) else ""
    ax.set(title=f"Transitions{some}", frame_on=False)
    colour_bar(ax, image, "probability" if normalize else "steps", whole=not normalize)
    return ax


def dwell_times(
    path: Trajectory,
    *,
    annotate: bool | None = None,
    vmin: float | None = None,
    vmax: float | None = None,
    center: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw how many rows a stay on each node lasts on average. Unvisited nodes are pale.

    Parameters
    ----------
    path : Trajectory
        From ``som.trajectory(X)``.
    annotate : bool, optional
        Write the values into the cells; by default where they can be read.
    vmin, vmax, center : float, optional
        The ends of the colour scale, and a value at which it is white, between blue and red.
    ax : Axes, optional
        Where to draw; by default on a new figure.

    Returns
    -------
    Axes
    """
    limits = Limits(vmin, vmax, center)
    _check_path(path)
    ax = map_axes(ax, path.lattice, "Dwell time")
    stays = path.dwell_times()
    paint(
        ax,
        path.lattice,
        stays,
        limits.colours(_palette.COUNTS),
        "mean rows in a stay",
        limits=limits,
        annotate=annotate,
    )
    return ax


def _check_path(path: object) -> None:
    if not isinstance(path, Trajectory):
        raise TypeError(f"Expected the result of som.trajectory(X), got {type(path).__name__}.")
