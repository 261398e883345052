"""Answers for the tabs Columns, Target, Segments and Rows. js/tabs/answers.ts gives their types."""

from collections.abc import Collection

import numpy as np

from ..._segments.findings import groups_finding
from ..._segments.stability import verdict
from ..._types import Ints
from ...analysis.formats import format_cell, format_means, format_number, format_share
from ...analysis.profiles import telling_features
from ...analysis.regions import label_places
from ..controller import column_edits, selection
from ..controller.controller import Controller
from ..controller.run import Run
from ..controller.segmenting import final_winners
from .protocol import Message

COLUMNS_PER_PAGE, ROWS_PER_PAGE = 8, 10
_PROFILE_LINES, _MOST_LINES, _MOST_RELEVANT, _LONGEST_CELL = 12, 120, 200, 200


def columns(_: Controller, run: Run, question: Message) -> Message:
    """Describe one page of the columns whose name holds the text searched for."""
    table, options = run.table, question["options"]
    text, trained = options["search"].strip().casefold(), set(run.columns)
    names = [name for name in table.listed_names if text in name.casefold()]
    first = _page_start(options["page"], len(names), COLUMNS_PER_PAGE)
    weights, transforms = column_edits.weights_of(run), column_edits.transforms_of(run)
    with_levels = {run.columns[k] for k in run.plan.rows.schema.levels}
    lines = [
        {
            "name": name,
            **table.facts(name)._asdict(),
            "trained": name in trained,
            "switchable": name in table.trainable or (name in trained and table.can_pick_columns),
            "transformable": name in trained and name not in with_levels,
            "weight": weights.get(name, 1),
            "transform": transforms.get(name),
            "reason": column_edits.reason_left_out(run, name, weights.get(name, 1)),
        }
        for name in names[first : first + COLUMNS_PER_PAGE]
    ]
    return {
        "lines": lines,
        "first": first,
        "total": len(names),
        "perPage": COLUMNS_PER_PAGE,
        "rows": len(table.loaded),
        "categories": len(table.category_columns),
        "trainedCategories": len(trained.intersection(table.category_columns)),
    }


def clusters(controller: Controller, run: Run, question: Message) -> Message:
    """Give each node's segment, with names. Other numbers and a pinned run get plain clusters."""
    if run is not controller.state.run or question["k"] != controller.get("n_clusters"):
        groups = run.frames[-1].som.cluster(question["k"])
        return {"groups": groups, "count": groups.max() + 1}
    history = controller.segment_history
    segments, _, note = history.shown(run)
    finding = " ".join(groups_finding(False)) if segments._has_groups is False else ""
    return {
        "groups": segments.nodes,
        "count": len(segments),
        "named": {
            "names": segments.names,
            "places": label_places(run.lattice, segments.nodes.ravel())[0],
            "note": note,
            "finding": finding,
            "isEdited": history.version.own is not None,
            "canUndo": bool(history.earlier),
            "canRedo": bool(history.later),
        },
    }


def profile(
    controller: Controller, run: Run, _: Message, among: Collection[str] | None = None
) -> Message:
    """Give the sizes, and the lines of the profile that tell the segments apart best."""
    segments, table = controller.segment_history.shown(run).segments, run.table
    found = run.node_summaries.profile(segments.nodes.ravel(), len(segments))
    left_out = selection.identifiers(run) | {n for n in table.names if among and n not in among}
    lines: list[Message] = []
    # The first page has the most telling lines, and the others follow in the table's order.
    telling = [telling_features(found, n, left_out) for n in (_PROFILE_LINES, _MOST_LINES)]
    for feature in dict.fromkeys(np.concatenate(telling).tolist()):
        column = found.columns[found.column_of[feature]]
        if len(column.levels) == 2 and found.feature_names[feature] == column.feature_names[0]:
            continue  # the other level says it all
        lines.append(
            {
                "name": found.feature_names[feature] if column.levels else column.name,
                "cells": format_means(found.means[:, feature], column.kind),
                "salience": found.salience[:, feature],
            }
        )
    wanted = [k for k in found.column_of if found.columns[k].name not in left_out]
    sizes = [*found.sizes[:-1], found.sizes.sum()]
    return {
        "sizes": sizes,
        "shares": [format_share(size / sizes[-1]) for size in sizes],
        "lines": lines,
        "perPage": _PROFILE_LINES,
        "isCut": len(wanted) > _MOST_LINES,
    }


def stability(controller: Controller, run: Run, question: Message) -> Message:
    """Give each segment's stability. A test that would be slow runs only if it is insisted on."""
    history, insist = controller.segment_history, bool(question["options"].get("insist"))
    found = history.stability(run, history.shown(run).segments, insist=insist)
    values = [] if found is None else list(found)
    return {"values": values, "verdicts": list(map(verdict, values))}


def relevance(_: Controller, run: Run, __: Message) -> Message:
    """Give the trained columns from the most relevant down."""
    shares = getattr(run.frames[-1].som, "relevance_", None)
    if shares is None:
        raise ValueError("This map was not trained on the target. Change a setting to train one.")
    top = shares.set_axis(list(run.columns)).sort_values(ascending=False, kind="stable")
    top = top.head(_MOST_RELEVANT)
    return {"names": top.index.tolist(), "shares": top.tolist(), "total": len(shares)}


def score(controller: Controller, run: Run, _: Message) -> Message:
    """Give the held-out score beside its baseline."""
    table, method = controller.score_of(run)
    forms = {"accuracy": "{:.1%}", "balanced accuracy": "{:.1%}", "AUC": "{:.3f}", "R²": "{:z.3f}"}

    def write(measure: str, value: float) -> str:
        text = forms[measure].format(value) if measure in forms else format_number(value)
        return text.replace("-", "−", 1) if value < 0 else text

    lines = [[name, *(write(name, value) for value in both)] for name, *both in table.itertuples()]
    return {"lines": lines, "method": method}


def rows(controller: Controller, run: Run, question: Message) -> Message:
    """Give one page of the rows that were searched for, or else selected, or else of all."""
    table, options = run.table, question["options"]
    winners = run.loaded_winners(run.frame_at(question.get("epoch")))
    chosen = chosen_rows(run, winners, question["nodes"], options["search"])
    first = _page_start(options["page"], len(chosen), ROWS_PER_PAGE)
    page = chosen[first : first + ROWS_PER_PAGE]
    if (sort := options["sort"]) is not None:
        order = table.order_by(sort["column"])
        page = order.first(chosen, first + ROWS_PER_PAGE, descending=sort["descending"])[first:]
    names = table.row_columns
    left = _page_start(options["across"], len(names), options["width"])
    shown = names[left : left + options["width"]]
    cells = table.row_cells(page, shown)
    texts = [[format_cell(c)[:_LONGEST_CELL] for c in column] for _, column in cells.items()]
    segments = None
    if run.done and controller.uses_segments:
        found = controller.segment_history.shown(run).segments
        labels = np.array([*found.names, "–"], object)
        segments = labels[np.append(found.nodes, -1)[final_winners(run)[page]]].tolist()
    return {
        "title": table.row_names.title,
        "names": [name[:_LONGEST_CELL] for name in table.row_names.at(page)],
        "nodes": winners[page].tolist(),
        "segments": segments,
        "columns": [{"name": n, "cells": c} for n, c in zip(shown, texts, strict=True)],
        "first": first,
        "total": len(chosen),
        "perPage": ROWS_PER_PAGE,
        "firstColumn": left,
        "totalColumns": len(names),
    }


def chosen_rows(run: Run, winners: Ints, nodes: list[int], search: str) -> Ints:
    """Return the loaded rows that the Rows tab lists."""
    if search.strip():
        return run.table.row_names.find(search)
    if nodes:
        return np.flatnonzero(selection.is_among(winners, nodes, run))
    return np.arange(len(winners))


def code(controller: Controller, _: Run, __: Message) -> str:
    """Give the code that repeats the map and its segments."""
    return controller.to_code()


def _page_start(page: int, total: int, per_page: int) -> int:
    return max(0, min(int(page), (total - 1) // per_page)) * per_page
