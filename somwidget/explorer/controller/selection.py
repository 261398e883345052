"""Selections of nodes, and the rows that lie on them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..._core.settings import whole
from ..._types import Bools, Ints
from ...analysis.drawing import label_name
from ...analysis.explanations import compare_columns
from ...som import SOM
from .frames import Frame
from .run import Run


def nodes_of_cluster(som: SOM, n_clusters: int | None, cluster: int) -> Ints:
    """Return the nodes of one cluster."""
    clusters = som.cluster(n_clusters).ravel()
    return np.flatnonzero(clusters == whole("cluster", cluster, 0, int(clusters.max())))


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
    return run.table.take(np.flatnonzero(_is_among(run.winners(frame), nodes, run)))


def explain(run: Run, frame: Frame, nodes: Sequence[int]) -> tuple[pd.DataFrame, Bools]:
    """Compare the loaded rows on `nodes` with the rest. Also returns which rows those are."""
    selected = _is_among(run.loaded_winners(frame), nodes, run)
    return compare_columns(run.table.column_values, selected), selected


def _is_among(winners: Ints, nodes: Sequence[int], run: Run) -> Bools:
    n_nodes = run.lattice.n_nodes
    is_member = np.zeros(n_nodes + 1, bool)  # the last entry serves rows without a node
    is_member[[node for node in nodes if node < n_nodes]] = True
    return is_member[winners]
