"""The errors of a map over its epochs, and over its sizes."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, PercentFormatter

from .._core.lattice import Grid
from ..analysis.drawing import CONVERGENCE_CURVES, CONVERGENCE_HEADROOM, CONVERGENCE_X_LABEL
from ._axes import ink, legend, one_axes, open_frame
from ._inputs import lattice_of

if TYPE_CHECKING:
    from ..size_search import SizeSearch
    from ..som import SOM

_ERRORS = [curve for curve in CONVERGENCE_CURVES if not curve.relative]
_SCHEDULES = [curve for curve in CONVERGENCE_CURVES if curve.relative]


def convergence(som: "SOM", *, schedules: bool = True, ax: Axes | None = None) -> Axes:
    """Draw the quantization and topographic error after each epoch.

    Parameters
    ----------
    som : SOM
        A trained map.
    schedules : bool
        Add σ and the learning rate η, as shares of their largest values.
    ax : Axes, optional
        Where to draw; by default on a new figure.

    Returns
    -------
    Axes
        Those of QE. TE is on their twin.
    """
    lattice_of(som)
    if not len(getattr(som, "history_", ())):
        raise ValueError("This map has no history_: it was given its weights, not trained.")
    history = som.history_
    epochs = history.index.to_numpy()
    ax, shares, entries = _errors(ax, epochs, history, "o" if len(epochs) < 15 else "")
    for curve in _SCHEDULES:
        values = history[curve.name].to_numpy()
        known = values[np.isfinite(values)]
        if schedules and known.any():
            (line,) = shares.plot(epochs, values / known.max(), c=curve.color, lw=1, ls="--")
            ends = dict.fromkeys(f"{value:.3g}" for value in known[[0, -1]])
            entries.append((line, f"{curve.symbol} {' → '.join(ends)}"))
            shares.set_ylim(0, CONVERGENCE_HEADROOM)
            shares.set_ylabel("TE; σ and η as shares of their peaks", size="small")
    ax.set_xlabel(CONVERGENCE_X_LABEL, size="small")
    ax.set_title("Convergence")
    ax.margins(x=0.01)
    legend(ax, entries, below=True)
    return ax


def size_search(search: "SizeSearch", *, ax: Axes | None = None) -> Axes:
    """Draw both errors of each size that a fitted `SizeSearch` tried, and mark its choice.

    Parameters
    ----------
    search : SizeSearch
        A fitted search.
    ax : Axes, optional
        Where to draw; by default on a new figure.

    Returns
    -------
    Axes
        Those of QE. TE is on their twin.
    """
    if not hasattr(search, "results_"):
        raise TypeError("Expected a fitted search, such as SizeSearch(SOM()).fit(X).")
    results = search.results_.sort_values("side")
    sides = results["side"].to_numpy()
    ax, _, entries = _errors(ax, sides, results, "o")
    best = search.best_estimator_.lattice_
    mark = ax.axvline(search.best_side_, color=ink(), lw=1, ls=":", zorder=0)
    if len(sides) <= 15:
        ax.set_xticks(sides)
    side = "nodes to a side" if isinstance(best, Grid) else "square root of the number of nodes"
    ax.set_xlabel(side, size="small")
    ax.set_title("Size search")
    legend(ax, [*entries, (mark, f"chosen: {best.size_text}")], below=True)
    return ax


def _errors(
    ax: Axes | None, x: Any, table: Any, marker: str
) -> tuple[Axes, Axes, list[tuple[Line2D, str]]]:
    """Draw QE against the left axis and TE against a new right one."""
    left = one_axes(ax, (6, 3.8))
    right = left.twinx()
    entries = []
    for curve in _ERRORS:
        side, values = left if curve.side == "left" else right, table[curve.name].to_numpy()
        (line,) = side.plot(x, values, color=curve.color, marker=marker, ms=4, clip_on=False)
        side.set_ylim(0, CONVERGENCE_HEADROOM * np.nanmax(values, initial=0) or 0.05)
        side.set_ylabel(f"{curve.name.replace('_', ' ')} ({curve.symbol})", size="small")
        open_frame(side)
        entries.append((line, curve.symbol))
    right.spines["right"].set_visible(True)
    right.grid(visible=False)
    right.yaxis.set_major_formatter(PercentFormatter(1))
    right.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    left.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    return left, right, entries
