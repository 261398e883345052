"""What an exported page holds of the segments, the target and the layers that Python works out."""

from typing import Any

from ..controller.controller import Controller
from ..controller.events import DisplayState
from ..controller.run import Run
from ..sync import protocol
from ..sync.answers import answer
from ..sync.protocol import Message
from ..sync.work_answers import clusters, profile, stability

# These say something about columns that are not trained on, so a page has them only if shown.
_ONLY_IF_SHOWN = ("comparison", "row_names")


def clusters_question(controller: Controller, run: Run, k: int | None) -> Message:
    """Return the question by which the page asks for `k` clusters."""
    options = {"revision": controller.get("segments_revision")}
    return {"kind": "clusters", "run": run.id, "k": k, "options": options}


def work_answers(controller: Controller, state: DisplayState, column: str | None) -> list[Message]:
    """Answer in advance what the page would ask. `column` is the one that the layer shows."""
    run, layer = state.run, controller.get("layer")
    layers = ["pmatrix", "ustar", "star_glyphs", *[layer] * (layer in _ONLY_IF_SHOWN)]
    layers += ["top_features"] * (run.table.sparse is not None)
    answers = []
    if run.table.target is not None:
        layers.append("prediction")
        answers += [_ask(controller, run, kind) for kind in ("relevance", "score")]
    for name in layers:
        options = controller.get("compare") if name == "comparison" else None
        for one in filter(None, [run, state.pinned]):
            found = _ask(controller, one, "layer", name=name, options=options)
            if found["value"]:
                found["value"].pop("groups", None)  # its menus name other columns and levels
                found["value"].get("topFeatures", {}).pop("exemplars", None)  # these name rows
            answers.append(found)
    if controller.uses_segments:
        question = clusters_question(controller, run, controller.get("n_clusters"))
        among = {*run.columns, *filter(None, [run.table.label_column, column])}
        lines = profile(controller, run, question, among)
        named = clusters(controller, run, question)
        named["named"]["note"] = ""  # it speaks to the one who made the edits
        values = {"clusters": named, "profile": lines}
        values["stability"] = stability(controller, run, question)
        # The slider for k can come back to a suggested number only by naming it.
        for k in {question["k"], named["count"]}:
            answers += [
                protocol.answer(question | {"kind": kind, "k": k}, value)
                for kind, value in values.items()
            ]
    return answers


def _ask(controller: Controller, run: Run, kind: str, **more: Any) -> Message:
    return answer(controller, run, {"kind": kind, "run": run.id, **more})
