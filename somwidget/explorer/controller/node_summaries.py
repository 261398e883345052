"""A table summarized by node, so that a selection or an edit need not read its numbers again."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..._types import Ints
from ...analysis.profiles import Profile
from ...analysis.summaries import ColumnSummary, ColumnValues, summarize

# With fewer rows to a node, reading the rows again is nearly as quick, and takes no memory.
_LEAST_ROWS_PER_NODE = 20


class NodeSummaries:
    """The `columns` of rows whose nodes are `winners`.

    Categories and sparse columns are read anew each time: by node they could outgrow the table.
    """

    def __init__(self, columns: Sequence[ColumnValues], winners: Ints) -> None:
        self._columns = columns
        # Only nodes with rows are kept. Node −1 holds the rows that have none.
        hits = np.bincount(winners + 1)
        self._nodes, self._hits = np.flatnonzero(hits) - 1, hits[hits > 0]
        self._places = (np.cumsum(hits > 0) - 1).astype(np.int32)[winners + 1]
        is_worthwhile = len(winners) >= _LEAST_ROWS_PER_NODE * len(self._nodes)
        self._numbers = [
            k
            for k, one in enumerate(columns)
            if is_worthwhile and one.kind not in ("category", "text") and not one.is_sparse
        ]
        found = summarize([columns[k] for k in self._numbers], self._places, len(self._nodes))
        self._by_node = np.concatenate(
            [np.empty((3, len(self._nodes), 0)), *map(np.array, found)], 2
        )

    def summaries(self, groups: Ints, count: int) -> list[ColumnSummary]:
        """Return each column's summary by group. `groups` has each node's, then that of no node."""
        groups = groups.astype(np.int16)[self._nodes]
        pooled = [ColumnSummary(*self._by_node[:, groups == k]).pooled() for k in range(count)]
        by_column = np.array(pooled).T[..., None]
        found = {k: ColumnSummary(*one) for k, one in zip(self._numbers, by_column, strict=True)}
        others = [k for k in range(len(self._columns)) if k not in found]
        counted = summarize([self._columns[k] for k in others], groups[self._places], count)
        found.update(zip(others, counted, strict=True))
        return [found[k] for k in range(len(self._columns))]

    def profile(self, segments: Ints, count: int) -> Profile:
        """Return the profile of `count` segments, given each node's."""
        groups = np.append(segments, count)
        return Profile(
            [replace(column, values=np.empty(0)) for column in self._columns],
            self.summaries(groups, count + 1),
            np.bincount(groups[self._nodes], self._hits, count + 1).astype(np.float64),
        )
