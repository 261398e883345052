"""Answers to the browser's questions, which need all rows or a whole codebook."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from ...analysis.summaries import mean_by_group
from ..controller.controller import Controller
from ..controller.frames import Frame
from ..controller.pinning import explained_variance
from ..controller.run import Run
from ..controller.selection import explain, identifiers
from . import layer_answers, protocol, work_answers
from .protocol import Message

_LARGEST_EFFECT = 99  # a feature without spread on either side has an infinite one


def answer(controller: Controller, run: Run, question: Message) -> Message:
    """Reply to a question about `run`. A failure is part of the reply."""
    try:
        if reply := _CONTROLLER_ANSWERS.get(question["kind"]):
            return protocol.answer(question, reply(controller, run, question))
        frame = run.frame_at(question.get("epoch"))
        return protocol.answer(question, _ANSWERS[question["kind"]](run, frame, question))
    except Exception as error:  # noqa: BLE001 - the browser waits for a reply of any kind
        return protocol.answer(question, None, str(error) or type(error).__name__)


def top_features(ranking: pd.DataFrame) -> list[Message]:
    """Return the lines of the Selection panel. A category gets one: its most enriched level."""
    is_depleted = (ranking["kind"] == "category") & (ranking["effect"] < 0)
    top = ranking[~is_depleted].dropna().drop_duplicates("column").head(protocol.RANKED_FEATURES)
    return [
        {
            "name": line["column"] if line["kind"] == "date" else name,
            "kind": line["kind"],
            "inside": line["selected"],
            "rows": line["n_selected"],
            "outside": line["rest"],
            "effect": np.clip(line["effect"], -_LARGEST_EFFECT, _LARGEST_EFFECT),
            "robustEffect": np.clip(line["robust_effect"], -_LARGEST_EFFECT, _LARGEST_EFFECT),
        }
        for name, line in top.iterrows()
    ]


def _column(run: Run, _: Frame, question: Message) -> Any:
    return protocol.column(run.table.column(question["name"]), run.table)


def _summary(run: Run, frame: Frame, question: Message) -> Any:
    column = run.table.column(question["name"])
    return protocol.Float64(column.by_node(run.loaded_winners(frame), run.lattice.n_nodes))


def _hits(run: Run, frame: Frame, _: Message) -> Any:
    return np.bincount(run.winners(frame) + 1, minlength=run.lattice.n_nodes + 1)[1:]


def _errors(run: Run, frame: Frame, _: Message) -> Any:
    best, _second, distance = frame.som.match(run.rows, run.table.lengths)
    return mean_by_group(distance, best, run.lattice.n_nodes)


def _explanation(run: Run, frame: Frame, question: Message) -> Any:
    ranking, _ = explain(run, frame, question["nodes"])
    labels = run.table.labels
    # The panel shows categorical labels in a bar of their own.
    skipped = identifiers(run) | {run.table.label_column if labels and labels.categories else None}
    return {"features": top_features(ranking[~ranking["column"].isin(skipped)])}


_ANSWERS: dict[str, Callable[[Run, Frame, Message], Any]] = {
    "column": _column,
    "summary": _summary,
    "errors": _errors,
    "hits": _hits,
    "explained": lambda run, frame, question: explained_variance(run, frame, question["names"]),
    "prototypes": lambda _run, frame, _question: frame.som.prototypes_,
    "explanation": _explanation,
}
_CONTROLLER_ANSWERS: dict[str, Callable[[Controller, Run, Message], Any]] = {
    "clusters": work_answers.clusters,
    "code": work_answers.code,
    "columns": work_answers.columns,
    "layer": layer_answers.layer,
    "profile": work_answers.profile,
    "relevance": work_answers.relevance,
    "rows": work_answers.rows,
    "score": work_answers.score,
    "stability": work_answers.stability,
}
