"""The files that the browser can download. They travel as bytes, and it names no path."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from ..controller.controller import Controller
from ..controller.segmenting import rows_to_segment
from . import spreadsheet
from .protocol import Message
from .work_answers import chosen_rows


def download(controller: Controller, request: Message) -> Message:
    """Make the file that is asked for. A failure is part of the reply."""
    reply = {"type": "download", "token": request["token"], "name": "", "bytes": None, "error": ""}
    try:
        name, make = _FILES[request["file"]]
        return reply | {
            "name": name,
            "bytes": np.frombuffer(make(controller, request, name), np.uint8),
        }
    except Exception as error:  # noqa: BLE001 - the browser waits for a reply of any kind
        return reply | {"error": str(error) or type(error).__name__}


def _report(controller: Controller, _: Message, name: str) -> bytes:
    run = controller.wait()[0]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, name)
        segments = controller.segment_history.shown(run).segments
        segments.report(rows_to_segment(run), path, lengths=run.table.lengths)
        return path.read_bytes()


def _segments(controller: Controller, _: Message, name: str) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        controller.segments().save(Path(folder, name))
        return Path(folder, name).read_bytes()


def _rows(controller: Controller, request: Message, _: str) -> bytes:
    run, frame = controller.wait(request.get("epoch"))
    table, search, sort = run.table, request["search"], request["sort"]
    # Of a Dask collection, only the drawn rows can be searched and sorted.
    chosen = chosen_rows(run, run.winners(frame), request["nodes"], search)
    if table.is_dask and search.strip():
        chosen = table.drawn[np.sort(chosen)]
    spreadsheet.check_size(
        len(chosen), len(table.names if table.sparse is None else table.row_columns)
    )
    if sort is not None and not table.is_dask:
        order = table.order_by(sort["column"])
        chosen = order.first(chosen, len(chosen), descending=sort["descending"])
    if table.sparse is None:
        rows = table.take(chosen)
    else:
        names = pd.Index(table.row_names.values[chosen], name=table.row_names.title or None)
        rows = table.row_cells(chosen, table.row_columns).set_axis(names)
    if controller.uses_segments:
        segments = controller.segments()
        nodes = run.winners(run.frames[-1])[chosen]
        named = segments._named(nodes, None).array
        rows.insert(rows.shape[1], "segment", named, allow_duplicates=True)
    return spreadsheet.to_csv(rows)


_FILES = {
    "report": ("segments.html", _report),
    "segments": ("segments.json", _segments),
    "rows": ("rows.csv", _rows),
}
