"""Selections of nodes, and the rows that lie on them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..._core.settings import whole
from ..._input.wording import listing, quote
from ..._types import Bools, Ints
from ...analysis.drawing import label_name
from ...analysis.explanations import compare_columns
from ...analysis.formats import format_cell
from ...segments import Segments
from .frames import Frame
from .run import Run


def nodes_of_segment(segments: Segments, segment: int | str) -> Ints:
    """Return the nodes of one segment, given its position or its name."""
    if not isinstance(segment, str):
        segment = whole("cluster", segment, 0, len(segments) - 1)
    return np.flatnonzero(segments.nodes == segments._position(segment))


def nodes_of_row(run: Run, frame: Frame, name: Any) -> Ints:
    """Return the nodes of the rows that have this name."""
    names, text = run.table.row_names, format_cell(name)
    similar = names.find(text)
    rows = similar[np.array(names.at(similar), object) == text]
    if not len(rows):
        advice = f" Similar are {listing(names.at(similar[:5]))}." if len(similar) else ""
        raise ValueError(f"There is no row named {quote(name)}.{advice}")
    nodes: Ints = run.loaded_winners(frame)[rows]
    if nodes.max() < 0:
        raise ValueError(f"The row {quote(name)} has no measurement, and so no node.")
    return nodes[nodes >= 0]


def identifiers(run: Run) -> set[str]:
    """Return the columns that only name or number the rows, whose means say nothing."""
    kinds = {**run.plan.reasons, **run.table.set_aside}
    named = {name for name in kinds if kinds[name] in ("identifier", "row-counter", "row names")}
    return named - {*run.columns}


def nodes_of_label(run: Run, frame: Frame, label: Any) -> Ints:
    """Return the nodes on which `label` is the commonest.

    If those miss most of its rows, as with a rare label, return all nodes that hold any.
    """
    labels = run.table.labels
    known = (labels and labels.categories) or []
    if labels is None or label_name(label) not in known:
        raise ValueError(f"There is no label {label!r}. The labels are {known}.")
    counts = labels.by_node(run.loaded_winners(frame), run.lattice.n_nodes)
    counts = counts.reshape(-1, len(known) + 1)
    position = known.index(label_name(label))
    own = counts[:, position]
    is_commonest = (counts.argmax(axis=1) == position) & (own > 0)
    return np.flatnonzero(is_commonest if 2 * own[is_commonest].sum() >= own.sum() else own)


def rows_on(run: Run, frame: Frame, nodes: Sequence[int]) -> pd.DataFrame:
    """Return all of the user's rows on `nodes`, with all their columns."""
    return run.table.take(np.flatnonzero(is_among(run.winners(frame), nodes, run)))


def explain(run: Run, frame: Frame, nodes: Sequence[int]) -> tuple[pd.DataFrame, Bools]:
    """Compare the loaded rows on `nodes` with the rest. Also returns which rows those are."""
    selected = is_among(run.loaded_winners(frame), nodes, run)
    summaries = None
    if run.done and frame is run.frames[-1]:
        is_rest = ~is_among(np.r_[: run.lattice.n_nodes, -1], nodes, run)
        summaries = run.node_summaries.summaries(is_rest.astype(int), 2)
    return compare_columns(run.table.column_values, selected, summaries), selected


def is_among(winners: Ints, nodes: Sequence[int], run: Run) -> Bools:
    """Return for each row whether its node is one of `nodes`."""
    n_nodes = run.lattice.n_nodes
    is_member = np.zeros(n_nodes + 1, bool)  # the last entry serves rows without a node
    is_member[[node for node in nodes if node < n_nodes]] = True
    return is_member[winners]
