"""Answers to the browser's questions, which need all rows or a whole codebook."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from ...analysis.summaries import mean_by_group
from ..controller.frames import Frame
from ..controller.pinning import explained_variance
from ..controller.run import Run
from ..controller.selection import explain
from . import protocol
from .protocol import Message

_HEAD_ROWS = 5
_HEAD_COLUMNS = 9
_LARGEST_EFFECT = 99  # a feature without spread on either side has an infinite one


def answer(run: Run, question: Message) -> Message:
    """Reply to a question about `run`. A failure is part of the reply."""
    try:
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


def _clusters(_: Run, frame: Frame, question: Message) -> Any:
    groups = frame.som.cluster(question["k"])
    return {"groups": groups, "count": groups.max() + 1}


def _explanation(run: Run, frame: Frame, question: Message) -> Any:
    ranking, chosen = explain(run, frame, question["nodes"])
    table = run.table
    # The panel shows the labels in a bar of their own, and an identifier's mean says nothing.
    kinds = run.plan.reasons
    skipped = {name for name in kinds if kinds[name] in ("identifier", "row-counter")}
    ranking = ranking[~ranking["column"].isin({*skipped - {*run.columns}, table.label_column})]
    # The labels and the telling features first: a wide table has no room for the others.
    order = dict.fromkeys([table.label_column, *ranking["column"], *table.names])
    names = [name for name in order if name is not None][:_HEAD_COLUMNS]
    positions = sorted(map(table.position, names))
    head = table.loaded.iloc[np.flatnonzero(chosen)[:_HEAD_ROWS]].iloc[:, positions]
    rows = [list(map(_cell, row)) for row in head.itertuples(name=None)]
    columns = ["", *(table.names[position] for position in positions)]
    return {"features": top_features(ranking), "head": {"columns": columns, "rows": rows}}


def _cell(value: Any) -> str:
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return "–"
    if isinstance(value, float | np.floating):
        return (
            f"{value:.0f}" if value.is_integer() and abs(float(value)) < 2**53 else f"{value:.6g}"
        )
    return str(value)[:200]


_ANSWERS: dict[str, Callable[[Run, Frame, Message], Any]] = {
    "column": _column,
    "summary": _summary,
    "errors": _errors,
    "hits": _hits,
    "explained": lambda run, frame, question: explained_variance(run, frame, question["names"]),
    "prototypes": lambda _run, frame, _question: frame.som.prototypes_,
    "clusters": _clusters,
    "explanation": _explanation,
}
