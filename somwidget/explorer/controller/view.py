"""The settings that say what is shown, and their checks. None of them retrains the map."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..._core.settings import whole
from ..._input.wording import listing
from .comparison import read_groups
from .run import Run

LAYERS = ("umatrix", "hits", "error", "labels", "clusters", "planes", "prototypes")
SEQUENCE_LAYERS = ("dwell", "transitions")
# Python works these out on the final map.
COMPUTED_LAYERS = (
    "pmatrix",
    "ustar",
    "star_glyphs",
    "comparison",
    "row_names",
    "prediction",
    "top_features",
)
VIEW_DEFAULTS: dict[str, Any] = {
    "layer": "umatrix",
    "n_clusters": None,
    "elevation": False,
    "trust": False,
    "time": None,
    "compare": None,
    "selected_nodes": [],
}


def column_of(layer: str) -> str | None:
    """Return the column that a layer shows, if it shows one."""
    is_own = layer in (*LAYERS, *SEQUENCE_LAYERS, *COMPUTED_LAYERS, "colors")
    return None if is_own else layer.removeprefix("column:")


def check_view(name: str, value: Any, run: Run) -> Any:
    """Return a view setting in its standard form, or raise if it does not suit `run`."""
    return _CHECKS[name](name, value, run)


def _check_layer(_: str, value: Any, run: Run) -> str:
    table, layer = run.table, str(value)
    own = [name for name in LAYERS if name != "labels" or table.labels is not None]
    own += SEQUENCE_LAYERS if table.is_sequence else ()
    own += ["colors"] if table.input_data.is_rgb else []
    own += [name for name in COMPUTED_LAYERS if name != "prediction" or table.target is not None]
    # A codebook of sparse rows is too wide to send, and to draw.
    unsuited = ("top_features",) if table.sparse is None else ("planes", "prototypes")
    own = [name for name in own if name not in unsuited]
    if layer in own:
        return layer
    name = layer.removeprefix("column:")
    if name not in table.names:
        raise ValueError(
            f"layer must be one of {', '.join(map(repr, own))} or a column "
            f"({listing(table.names)}); got {value!r}."
        )
    return name if column_of(name) == name else f"column:{name}"


def _check_n_clusters(name: str, value: Any, _: Run) -> int | None:
    return None if value is None else whole(name, value, 1)


def _check_switch(name: str, value: Any, _: Run) -> bool:
    if not isinstance(value, int | np.bool_) or value not in (False, True):
        raise TypeError(f"{name} must be True or False, got {value!r}.")
    return bool(value)


def _check_time(name: str, value: Any, run: Run) -> int | None:
    if value is None:
        return None
    if not run.table.is_sequence:
        raise ValueError("time applies to sequences only. Open the explorer with sequence=True.")
    return whole(name, value, 0, run.table.n_rows - 1)


def _check_compare(_: str, value: Any, run: Run) -> list[str | None] | None:
    return None if value is None else list(read_groups(run.table, value))


def _check_nodes(name: str, value: Any, run: Run) -> list[int]:
    if isinstance(value, str) or not hasattr(value, "__iter__"):
        raise TypeError(f"{name} must be a list of node indices, got {value!r}.")
    last = run.lattice.n_nodes - 1
    return sorted({whole("A selected node", node, 0, last) for node in value})


_CHECKS: dict[str, Callable[[str, Any, Run], Any]] = {
    "layer": _check_layer,
    "n_clusters": _check_n_clusters,
    "elevation": _check_switch,
    "trust": _check_switch,
    "time": _check_time,
    "compare": _check_compare,
    "selected_nodes": _check_nodes,
}
