"""Everything that crosses between Python and the browser. js/protocol.ts gives each field's type.

Python sends packets: a list of messages as JSON, and one buffer that holds all their arrays.
The browser sends commands, which `Connection.receive` lists.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from ... import _palette
from ..._core.lattice import Grid, Lattice
from ..._core.lattice.sphere import Sphere
from ..._types import Array
from ...analysis.drawing import CONVERGENCE_CURVES, CONVERGENCE_HEADROOM, CONVERGENCE_X_LABEL
from ..controller.code import training_code
from ..controller.descriptions import caveat, notes, settings, summary
from ..controller.frames import Frame
from ..controller.run import MEASURES, Run
from ..data.columns import DrawnColumn, find_clock
from ..data.feature_picture import FeaturePicture
from ..data.table import CHANNEL_COLORS, ExplorerTable

Message = dict[str, Any]

RANKED_FEATURES = 6
CONVERGENCE_CHART: Message = {
    "curves": [{"key": MEASURES[curve.name], **curve._asdict()} for curve in CONVERGENCE_CURVES],
    "xLabel": CONVERGENCE_X_LABEL,
    "margin": {"top": 8, "right": 44, "bottom": 34, "left": 52},
    "headroom": CONVERGENCE_HEADROOM,
    "shareTicks": [0, 0.5, 1],
}


@dataclass(frozen=True)
class Float64:
    """An array that keeps its precision. In float32, a date could be off by a day."""

    values: Array


def pack(messages: Sequence[Message]) -> Message:
    """Return a packet. Floats become float32, and integers the narrower of int16 and int32."""
    buffer = bytearray()

    def encode(value: Any) -> Any:
        if isinstance(value, np.ndarray | Float64):
            array = value.values.astype("<f8") if isinstance(value, Float64) else _narrow(value)
            buffer.extend(array.tobytes())
            at = len(buffer) - array.nbytes
            return {"$array": array.dtype.name, "at": at, "bytes": array.nbytes}
        if isinstance(value, dict):
            return {key: encode(part) for key, part in value.items()}
        if isinstance(value, list | tuple):
            return [encode(part) for part in value]
        if isinstance(value, np.generic):
            value = value.item()
        return None if isinstance(value, float) and not math.isfinite(value) else value

    return {"messages": encode(messages), "buffer": bytes(buffer)}


def _narrow(array: Array) -> Array:
    if array.dtype == np.uint8:
        return array
    if array.dtype.kind == "f":
        with np.errstate(over="ignore"):
            return array.astype("<f4", copy=False)
    return array.astype("<i2" if array.max(initial=0) < 2**15 else "<i4", copy=False)


def setup(widget_id: str, controls: list[Message], gallery: list[Message]) -> Message:
    """Describe what stays the same for the life of a widget."""
    return {
        "type": "setup",
        "id": widget_id,
        "palette": _colors(),
        "convergence": CONVERGENCE_CHART,
        "rankedFeatures": RANKED_FEATURES,
        "controls": controls,
        "gallery": gallery,
    }


@cache
def _colors() -> Message:
    from matplotlib import colormaps

    def table(name: str) -> Array:
        return colormaps[name](np.arange(colormaps[name].N), bytes=True)[:, :3].astype(int)

    return {
        "categories": _palette.GROUPS,
        "missing": _palette.MISSING,
        "ramps": {
            kind: {"colors": table(name), "fromZero": from_zero}
            for kind, (name, from_zero) in _palette.RAMPS.items()
        },
        "rule": _palette.RANGE_RULE._asdict(),
    }


def data(table: ExplorerTable) -> Message:
    """Describe the table."""
    sequence, is_rgb = None, table.input_data.is_rgb
    if table.lengths is not None:
        parts = np.searchsorted(np.cumsum(table.lengths), table.drawn, side="right")
        clock = find_clock(table.loaded, table.names, table.lengths)
        sequence = {"times": table.drawn, "parts": parts, "clock": clock and column(clock, table)}
    return {
        "type": "data",
        "id": table.id,
        "title": table.input_data.title,
        "description": table.input_data.description,
        "example": table.input_data.example,
        "rows": table.n_rows,
        "drawn": len(table.drawn),
        "exact": not table.is_dask,
        "columns": [{"name": name} for name in table.listed_names],
        "labels": None if table.labels is None else column(table.labels, table),
        "target": None if table.target is None else table.target.name,
        "hasRowNames": table.row_names.are_given,
        "isSparse": table.sparse is not None,
        "picture": table.picture and _picture(table.picture),
        "sequence": sequence,
        "ownColors": table.loaded[[*CHANNEL_COLORS]].to_numpy()[table.drawn] if is_rgb else None,
    }


def _picture(picture: FeaturePicture) -> Message:
    layout = {"shape": picture.shape, "cells": picture.cells}
    return {**layout, "isRelative": picture.is_relative, "label": picture.label}


def column(found: DrawnColumn, table: ExplorerTable) -> Message:
    """Give a column's values in the drawn rows."""
    values = found.values[table.drawn_in_loaded]
    if found.categories is None:
        numbers = {"values": Float64(values), "isDate": found.is_date}
        return {"kind": "number", "name": found.name, **numbers}
    parts = {
        "categories": found.categories,
        "colors": found.colors,
        "codes": values,
        "missing": (found.values < 0).any(),
    }
    return {"kind": "category", "name": found.name, **parts}


def header(run: Run, *, pinned: bool = False) -> Message:
    """Describe a run that has its first frame."""
    coordinates = run.coordinates
    return {
        "type": "run",
        "id": run.id,
        "pinned": pinned,
        "epochs": run.epochs,
        "settings": settings(run),
        "lattice": geometry(run.lattice),
        "features": run.features,
        "columns": _trained_columns(run),
        "ownUnits": run.own_units,
        "axes": coordinates.axes,
        "bounds": coordinates.bounds,
        "points": coordinates.points,
        "history": run.history,
        "code": training_code(run),
        "caveat": caveat(run),
    }


def _trained_columns(run: Run) -> list[Message]:
    """Say where each trained column's features are, and how to read them."""
    expansion = run.frames[0].som.scaler_.expansion
    widths = np.bincount(expansion.column_of)
    described = []
    for k, (name, end) in enumerate(zip(run.columns, widths.cumsum(), strict=True)):
        reading: Message = {"kind": "number"}
        if k in expansion.indicators:
            reading = {"kind": "levels"}
        elif k in expansion.schema.levels:
            reading = {"kind": "ordered", "levels": [*map(str, expansion.schema.levels[k].values)]}
        elif k in expansion.cyclic:
            transform = expansion.transforms[k]
            reading = {"kind": "cyclic", "start": transform.floor, "period": transform.parameter}
        described.append({"name": name, "first": end - widths[k], "width": widths[k], **reading})
    return described


def geometry(lattice: Lattice) -> Message:
    """Describe a lattice as it is drawn: as a graph, and as the cells of a flat map."""
    edges = lattice.edges()
    graph: Message = {
        "positions": lattice.positions,
        "edges": edges,
        "triangles": lattice.triangles,
    }
    graph |= {"wrap": _wrap(lattice)}
    if isinstance(lattice, Grid):
        # All cells are alike and none is cut, which spares most of the message.
        cell = {"outlines": lattice.cell, "corners": len(lattice.cell)}
        return {**graph, **cell, "grid": lattice.shape, "polygons": None, "uncut": None}
    owners, corners = lattice.outlines
    centers = (corners.min(axis=1) + corners.max(axis=1)) / 2
    uncut_edges = edges[~lattice.crossings(*edges.T)[0]]
    return {
        **graph,
        "outlines": corners - centers[:, None],
        "corners": corners.shape[1],
        "grid": None,
        "polygons": {"owners": owners, "centers": centers},
        "uncut": {"edges": uncut_edges, "triangles": lattice.flat_triangles},
    }


def _wrap(lattice: Lattice) -> Message | None:
    """Give what the browser needs to find `Lattice.crossings` while it has no kernel."""
    if isinstance(lattice, Sphere):
        return {"points": lattice.points, "radius": lattice.radius}
    return {"period": lattice.period} if isinstance(lattice, Grid) and lattice.toroidal else None


def frames(run: Run, first: int, sent: Sequence[Frame]) -> Message:
    """Carry consecutive frames, of which `first` have gone before."""
    return {"type": "frames", "run": run.id, "first": first, "frames": [f.fields for f in sent]}


def status(run: Run, state: str, text: str, n_frames: int) -> Message:
    """Say how a run stands."""
    parts = {"trained": run.columns, "summary": summary(run), "notes": notes(run)}
    return {
        "type": "status",
        "run": run.id,
        "state": state,
        "text": text,
        "frames": n_frames,
    } | parts


def answer(question: Message, value: Any, error: str = "") -> Message:
    """Reply to a question, which is sent back as it came."""
    return {"type": "answer", "question": question, "value": value, "error": error}


def notice(text: str) -> Message:
    """Say why a command was not carried out."""
    return {"type": "notice", "text": text}
