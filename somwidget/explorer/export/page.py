"""A finished map as one HTML page that needs neither the network nor a kernel."""

import base64
import gzip
import html
import json
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..._persistence.files import write_atomically
from ..controller.controller import Controller
from ..controller.descriptions import settings
from ..controller.events import DisplayState
from ..controller.pinning import shared_columns
from ..controller.selection import explain
from ..controller.view import VIEW_DEFAULTS, column_of
from ..sync import protocol
from ..sync.answers import answer, top_features
from ..sync.protocol import Message
from ..sync.replay import replay
from .page_work import clusters_question, work_answers

STATIC = Path(__file__).parents[2] / "static"

_MOST_CLUSTERS = 12
# On a larger map, clustering for every k would take too long.
_MOST_NODES_FOR_EVERY_K = 2500

_PAGE = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:">
<title>{title}</title>
<style>
body {{ max-width: 1200px; margin: 0 auto; padding: 16px; background: #fff; color: #1d2430; }}
h1 {{ margin: 0 0 12px; font: 600 18px system-ui, sans-serif; }}
@media (prefers-color-scheme: dark) {{ body {{ background: #15181d; color: #e6e9ee; }} }}
{css}
</style>
</head>
<body>
<h1>{title}</h1>
<main><noscript>This page needs JavaScript.</noscript></main>
<script type="module">
{script}
openPage(document.querySelector("main"), "{encoded}");
</script>
</body>
</html>
"""


def write_page(controller: Controller, path: str | os.PathLike[str]) -> None:
    """Wait for training, and write the page."""
    state = controller.final_state()
    traits = {name: controller.get(name) for name in VIEW_DEFAULTS}
    traits["_paused_epoch"] = controller.get("paused_epoch")
    traits["_segments_revision"] = controller.get("segments_revision")
    page = _render(controller, state, traits, column_of(traits["layer"]))
    try:
        write_atomically([page.encode()], Path(path))
    except ValueError as error:
        raise ValueError(f"Cannot write {os.fspath(path)!r}: {error}") from None


def _render(
    controller: Controller, state: DisplayState, traits: dict[str, Any], column: str | None
) -> str:
    """Return the page. Of the columns that were not trained on, it holds `column` alone."""
    messages = [protocol.setup("page", [], []), *replay(replace(state, step=None))]
    if traits["layer"] != "comparison":
        traits = traits | {"compare": None}
    shown = {*state.run.columns, *(state.pinned.columns if state.pinned else ()), column}
    # Weights can name columns that are left out, so only the settings that are shown are kept.
    own, other = (settings(run) for run in (state.run, state.pinned or state.run))
    compared = [name for name in own if own[name] != other[name]]
    for message in messages:
        if message["type"] == "data":
            message["columns"] = [c for c in message["columns"] if c["name"] in shown]
            if message["sequence"]:
                message["sequence"]["clock"] = None  # it is the index, or a column
        elif message["type"] == "run":
            message["code"] = ""  # it may hold a path
            message["settings"] = {name: message["settings"][name] for name in compared}
        elif message["type"] == "status":
            message["notes"] = []  # they name the columns left out
    answers = _answers(controller, state, traits, column) + work_answers(controller, state, column)
    packet = protocol.pack(messages + answers)
    synced = {**traits, "_children": {}, "_replay": {"messages": packet["messages"]}}
    content = json.dumps(synced).encode() + b"\n" + packet["buffer"]
    return _PAGE.format(
        title=html.escape(state.run.table.input_data.title),
        css=(STATIC / "explorer.css").read_text("utf-8"),
        script=(STATIC / "explorer.js").read_text("utf-8"),
        encoded=base64.b64encode(gzip.compress(content, 6, mtime=0)).decode(),
    )


def _answers(
    controller: Controller, state: DisplayState, traits: dict[str, Any], column: str | None
) -> list[Message]:
    """Answer in advance what the page would ask."""
    answers = []
    for run in filter(None, [state.run, state.pinned]):
        n_nodes, table = run.lattice.n_nodes, run.table
        is_asked = traits["layer"] == "clusters" and run is state.pinned
        sizes: set[int | None] = {traits["n_clusters"]} if is_asked else set()
        if n_nodes <= _MOST_NODES_FOR_EVERY_K:
            sizes |= {None, *range(1, min(_MOST_CLUSTERS, n_nodes) + 1)}
        for k in sizes:
            groups = run.frames[-1].som.cluster(k)
            plain = {"groups": groups, "count": groups.max() + 1}
            answers.append(protocol.answer(clusters_question(controller, run, k), plain))
        questions: list[Message] = []
        if column is not None:
            questions.append({"kind": "column", "name": column})
        if table.labels is not None and len(table.drawn) < table.n_rows and not table.is_dask:
            questions.append({"kind": "summary", "name": None, "epoch": run.frames[-1].epoch})
        if state.pinned:
            shared = shared_columns(state.run, state.pinned)
            questions.append({"kind": "explained", "epoch": run.frames[-1].epoch, "names": shared})
        answers += [answer(controller, run, {"run": run.id, **question}) for question in questions]
    if nodes := traits["selected_nodes"]:
        epoch = state.run.frame_at(traits["_paused_epoch"]).epoch
        question = {"kind": "explanation", "run": state.run.id, "epoch": epoch, "nodes": nodes}
        shown = [name for name in (*state.run.columns, column) if name is not None]
        ranking, _ = explain(state.run, state.run.frame_at(epoch), nodes)
        features = top_features(ranking[ranking["column"].isin(shown)])
        explanation = {"features": features}
        answers.append(protocol.answer(question, explanation))
    return answers
