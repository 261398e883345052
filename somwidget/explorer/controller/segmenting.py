"""The segments on screen: those that the map suggests, or the user's own, with their history."""

import threading
from collections import deque
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..._input.wording import listing
from ..._types import Floats, Ints
from ...analysis.formats import format_share
from ...segments import Segments
from ...som import SOM
from ..data.column_plan import plan_for_fitted
from .run import Run

UNDO_STEPS = 100
# An edit keeps the map on which it was made alive, and a map holds a node for every row.
UNDO_MAPS = 4


@dataclass(frozen=True, eq=False)
class Version:
    """The user's `own` segments, or None for the `n_clusters` that each map suggests.

    `is_found_here` says that they began as `segment` on this table, so that code can repeat them.
    """

    own: Segments | None
    n_clusters: int | None
    is_found_here: bool = False


class Shown(NamedTuple):
    """Segments of a run's final map, and what the user must know about how they got there."""

    segments: Segments
    is_found_here: bool
    note: str = ""


class SegmentHistory:
    """The present version, and those before and after it.

    A version stays on the map on which it was made. Another map shows it carried over, so going
    back to the earlier settings brings back the very same segments.
    """

    def __init__(self, version: Version) -> None:
        self.version = version
        self.earlier: deque[Version] = deque(maxlen=UNDO_STEPS)
        self.later: list[Version] = []
        self._lock = threading.Lock()
        self._shown: tuple[tuple[int, Version], Shown] | None = None
        self._stability: tuple[tuple[int, bytes], Floats] | None = None

    def push(self, version: Version) -> None:
        """Go on to a new version. Trying one number of segments after another is a single step."""
        if version.own is not None or self.version.own is not None:
            self.earlier.append(self.version)
            self.later.clear()
        while len({id(one.own._som._learned) for one in self.earlier if one.own}) > UNDO_MAPS:
            self.earlier.popleft()
        self.version = version

    def undo(self) -> None:
        """Go back one version."""
        if not self.earlier:
            raise ValueError("There is no edit of the segments to undo.")
        self.later.append(self.version)
        self.version = self.earlier.pop()

    def redo(self) -> None:
        """Go on to the version that was last undone."""
        if not self.later:
            raise ValueError("There is no edit of the segments to redo.")
        self.earlier.append(self.version)
        self.version = self.later.pop()

    def shown(self, run: Run) -> Shown:
        """Return the present version on the final map of a finished run."""
        with self._lock:
            version = self.version
            if self._shown is None or self._shown[0] != (run.id, version):
                self._shown = (run.id, version), _show(version, run)
            shown = self._shown[1]
        if version.own is None and self.earlier and self.earlier[-1].own is not None:
            return shown._replace(note="Your names and edits are set aside. Undo brings them back.")
        return shown

    def stability(self, run: Run, segments: Segments, *, insist: bool) -> Floats | None:
        """Return each segment's stability; None if it is unknown and the test was not asked for."""
        key, known = (run.id, segments.nodes.tobytes()), self._stability
        if known is not None and known[0] == key:
            return known[1]
        found: Floats | None = segments._own_stability
        if found is None and insist:
            found = segments.stability(rows_to_segment(run), lengths=run.table.lengths).to_numpy()
            self._stability = key, found
        return found


def final_winners(run: Run) -> Ints:
    """Return the nodes of the loaded rows on the final map."""
    return run.loaded_winners(run.frames[-1])


def rows_to_segment(run: Run) -> Any:
    """Return the table in the form in which the methods of `Segments` take it for this map."""
    table, encoding = run.table, run.frames[-1].som.scaler_
    is_frame = table.has_names and table.container is None and table.sparse is None
    if is_frame and encoding.columns is None:  # a map that was fitted on an array
        return table.loaded.iloc[:, list(map(table.position, run.columns))]
    return run.data


def is_same_map(first: SOM, second: SOM) -> bool:
    """Return whether two maps give every row the same node."""
    return (
        first.feature_names_ == second.feature_names_
        and first.metric == second.metric
        and np.array_equal(first.weights_, second.weights_, equal_nan=True)
        and np.array_equal(first.prototypes_, second.prototypes_, equal_nan=True)
    )


def _show(version: Version, run: Run) -> Shown:
    som, own = run.frames[-1].som, version.own
    if own is None:
        found = som.segment(rows_to_segment(run), version.n_clusters, lengths=run.table.lengths)
        return Shown(found, is_found_here=True)
    if is_same_map(own.som, som):
        return Shown(own, version.is_found_here)
    return _carry_over(own, run)


def _carry_over(old: Segments, run: Run) -> Shown:
    """Give each node of a new map the segment that most of its rows had."""
    from sklearn.metrics import pairwise_distances_argmin

    table, som, n_nodes, count = run.table, run.frames[-1].som, run.lattice.n_nodes, len(old)
    before = SOM.predict(old.som, plan_for_fitted(table, old.som).rows, table.lengths)
    after = final_winners(run)
    placed = (before >= 0) & (after >= 0)
    pairs = after[placed].astype(np.int64) * count + old.nodes.ravel()[before[placed]]
    votes = np.bincount(pairs, minlength=n_nodes * count).reshape(n_nodes, count)
    nodes, has_rows = votes.argmax(axis=1), votes.any(axis=1)
    if has_rows.any() and not has_rows.all():
        weights = np.nan_to_num(som.weights_.reshape(n_nodes, -1))
        nearest = pairwise_distances_argmin(weights[~has_rows], weights[has_rows])
        nodes[~has_rows] = nodes[has_rows][nearest]
    kept, nodes = np.unique(nodes, return_inverse=True)
    names = [old.names[k] for k in kept]
    share = format_share(votes.max(axis=1).sum() / max(votes.sum(), 1))
    note = f"Your segments were carried over to the new map, and {share} of rows kept theirs."
    if lost := [name for name in old.names if name not in names]:
        note += f" No node is left for {listing(lost)}; the earlier settings bring all back."
    return Shown(Segments(som, nodes, names), is_found_here=False, note=note)
