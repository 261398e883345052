"""Freeing widgets. ipywidgets keeps every open one alive, whether or not anybody can see it."""

import contextlib
import gc
import weakref
from collections.abc import Iterable
from typing import Any

from IPython.core.getipython import get_ipython
from ipywidgets import Box, Widget

from .outputs import current_request

# The explorers that each notebook cell displayed, with the id of the execution in which it did.
_shown_by_cell: dict[str, tuple[str, "weakref.WeakSet[Any]"]] = {}
_made_in_marimo: "weakref.WeakSet[Any]" = weakref.WeakSet()


def close_all(values: Iterable[Any]) -> None:
    """Close the widgets among `values`, with their layouts, styles, scales and other parts."""
    for value in values:
        if isinstance(value, Widget) and value.comm is not None:
            parts = [getattr(value, name) for name in value.keys]
            value.close()
            close_all(parts)
        elif isinstance(value, dict):
            close_all(value.values())
        elif isinstance(value, list | tuple):
            close_all(value)


def track_output(explorer: Widget) -> None:
    """Record that the running cell displays `explorer`, and suspend those that it replaces.

    A suspended explorer has no comm, so it lives only as long as the user has a name for it.
    """
    request = current_request() or {}
    cell = request.get("metadata", {}).get("cellId", "")
    # Outputs that belong to no cell are never known to be gone.
    execution = request["header"]["msg_id"] if cell else ""
    before, shown = _shown_by_cell.get(cell, (execution, weakref.WeakSet()))
    if before == execution:
        shown.add(explorer)
        _shown_by_cell[cell] = execution, shown
        return
    _shown_by_cell[cell] = execution, weakref.WeakSet([explorer])
    _suspend_unseen(shown)
    gc.collect()


def track_in_marimo(explorer: Widget) -> None:
    """Record a new explorer, and close those of cells that have since run again.

    marimo closes their comms, and tells neither them nor ipywidgets.
    """
    for earlier in list(_made_in_marimo):
        if getattr(earlier.comm, "_closed", False):
            earlier.close()
    _made_in_marimo.add(explorer)


def _suspend_unseen(explorers: Iterable[Any]) -> None:
    for explorer in list(explorers):
        is_in_a_cell = any(explorer in shown for _, shown in _shown_by_cell.values())
        if explorer.comm is not None and not is_in_a_cell and not _is_in_a_box(explorer):
            explorer._suspend()
            _forget_as_result(explorer)


def _is_in_a_box(widget: Widget) -> bool:
    boxes = (item for item in gc.get_objects() if issubclass(type(item), Box))
    return any(box.comm is not None and widget in box.children for box in boxes)


def _forget_as_result(widget: Widget) -> None:
    """Remove the widget from the results that IPython keeps: ``Out``, ``_`` and their like."""
    shell: Any = get_ipython()
    for name in ("_", "__", "___"):
        for names in (vars(shell.displayhook), shell.user_ns, shell.user_ns_hidden):
            if names.get(name) is widget:
                names[name] = ""  # as in a new shell
    if getattr(shell.last_execution_result, "result", None) is widget:
        shell.last_execution_result.result = None
    results = shell.history_manager.output_hist
    for count in [count for count, value in results.items() if value is widget]:
        del results[count]
        with contextlib.suppress(NameError):
            shell.del_var(f"_{count}", by_name=True)
