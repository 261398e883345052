"""What sets each segment apart, judged by ranks so that wild values cannot decide it."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from .._input.columns import FrameColumn
from .._input.kinds import judge_columns, summarize_column
from .._input.sparse_table import SparseTable
from .._mapped_rows import MappedRows
from .._sparse_rows import SparseRows
from .._types import Array, Floats, Ints
from ..analysis.sparse_statistics import GroupedCells
from ..analysis.summaries import ColumnSummary, ColumnValues, read_columns, summarize

_MOST_ROWS, _FEWEST_ROWS, _MOST_CELLS = 20_000, 2_000, 2_000_000
# A segment with fewer rows than this in the sample has more of them looked up.
_ENOUGH_ROWS = 30
_WEAKEST = 0.25
_SPARSE_TRAITS, _WEAKEST_SPARSE = 10, 0.05
_MAJORITY, _RARE = 0.5, 0.1
# A column that was not trained on has to be a little clearer to come first, unless one of its
# levels all but labels the segment.
_UNTRAINED = 0.9
_NO_TRAITS = ("identifier", "row-counter", "result", "nested")

Side = Literal["high", "low", "medium", "is", "not"]


class Trait(NamedTuple):
    """One way in which a segment differs from the other rows.

    `strength`, from 0 to 1, is the rank-biserial correlation; for a level, that is the difference
    of two shares. `value` is the segment's mean or share. The sides "is" and "not" have a `level`.
    """

    column: int
    side: Side
    strength: float
    value: float
    level: str = ""


class SegmentSample:
    """Evenly spread rows with all their columns, and some more of any small segment."""

    def __init__(self, rows: MappedRows, of_node: Ints, n_segments: int) -> None:
        self.n_segments = n_segments
        width = len(rows.column_names) if rows.sparse is None else rows.sparse.values_per_row
        size = int(np.clip(_MOST_CELLS // width, _FEWEST_ROWS, _MOST_ROWS))
        positions, lookup = rows.spread(size), np.append(of_node.ravel(), -1)
        groups, weights = lookup[rows.nodes_at(positions)], rows.weights_at(positions)
        found = np.bincount(groups + 1, minlength=n_segments + 1)[1:]
        if len(positions) < rows.n_counted and found.min() < _ENOUGH_ROWS:
            positions, weights = _stratify(rows, rows.groups(of_node), size)
            groups = lookup[rows.nodes[positions]]
        if not (groups >= 0).any():
            raise ValueError("X has no row with a value, so there is nothing to describe.")
        self.positions, self.groups, self.weights = positions, groups, weights
        self.frame = rows.take(positions)
        self.columns = read_columns(self.frame)
        self._dense = self.frame.others if isinstance(self.frame, SparseTable) else self.frame
        self._n_sparse = len(self.columns) - self._dense.shape[1]
        trained = rows.som.scaler_.columns
        self.trained = set(rows.column_names if trained is None else trained)
        self.labels = self._find_labels(rows)

    def _find_labels(self, rows: MappedRows) -> set[str]:
        """Return the columns that only number the rows, or repeat what the map said of them."""
        frame = self._dense
        named = zip(rows.column_names[self._n_sparse :], frame.items(), strict=True)
        others = {name: cells for name, (_, cells) in named if name not in self.trained}
        judged = judge_columns(
            {
                name: summarize_column(FrameColumn(name, cells))
                for name, cells in others.items()
                if cells.dtype.kind != "c"
            }
        )
        labels = {name for name, found in judged.items() if found.kind in _NO_TRAITS}
        for name, cells in others.items():
            # A sample of a row counter is not consecutive, but keeps step with the positions.
            is_counter = cells.dtype.kind in "iu" and not cells.hasnans and len(cells) > 20
            if is_counter and not np.ptp(cells.to_numpy(np.int64) - self.positions):
                labels.add(name)
        return labels | ({"segment", rows.weight_column or ""} & others.keys())

    def traits(self) -> list[list[Trait]]:
        """Return each segment's traits, the clearest first, with at most one for each column."""
        found: list[list[Trait]] = [[] for _ in range(self.n_segments)]
        sizes: Array = np.bincount(self.groups + 1, self.weights, self.n_segments + 1)[1:]
        if isinstance(self.frame, SparseTable):
            found = self._of_sparse(self.frame.rows, sizes)
        for position, given in enumerate(self.columns):
            if given.is_sparse or given.kind == "text" or given.name in self.labels:
                continue
            column = self._as_levels(position) or given
            find = self._of_levels if column.kind == "category" else self._of_numbers
            with np.errstate(all="ignore"):
                for segment, side, strength, value, level in find(column, sizes):
                    is_label = side == "is" and strength >= _UNTRAINED
                    factor = 1 if is_label or column.name in self.trained else _UNTRAINED
                    found[segment].append(Trait(position, side, factor * strength, value, level))
        return [sorted(traits, key=precedence) for traits in found]

    def is_average(self, segment: int, position: int) -> bool:
        """Return whether a segment's mean of a column of numbers is close to that of all rows."""
        values = np.asarray(self.columns[position].values)
        known, inside = np.isfinite(values), self.groups == segment
        if known[inside].mean() < _MAJORITY:
            return False
        own, overall = (
            np.average(values[rows], weights=self.weights[rows]) for rows in (known & inside, known)
        )
        return bool(abs(own - overall) <= _WEAKEST * values[known].std())

    def _of_sparse(self, rows: SparseRows, sizes: Floats) -> list[list[Trait]]:
        """Return the sparse columns in which each segment is highest, such as its words.

        Most rows lack even their segment's best word, so ranks say little, and means are compared.
        """
        cells = GroupedCells(rows, self.groups, self.n_segments, self.weights)
        summary = ColumnSummary(*map(cells.table, ("count", "sum", "scatter")))
        whole, means = summary.pooled(), summary.means
        with np.errstate(all="ignore"):
            others = (whole.sums - summary.sums) / (whole.counts - summary.counts)
            effects = (means - others) / np.sqrt(whole.scatter / whole.counts)
        effects = np.where(np.isfinite(effects) & (sizes < sizes.sum())[:, None], effects, 0)
        strengths = effects / np.hypot(1, effects)
        return [
            [
                Trait(int(column), "high", own[column], means[segment, column])
                for column in np.argsort(-own, kind="stable")[:_SPARSE_TRAITS]
                if own[column] >= _WEAKEST_SPARSE
            ]
            for segment, own in enumerate(strengths)
        ]

    def _as_levels(self, position: int) -> ColumnValues | None:
        """Return a column of zeros and ones as a category: they are neither high nor low."""
        column = self.columns[position]
        if column.kind != "number":
            return None
        is_one, is_gap = column.values == 1, np.isnan(column.values)
        if not (is_one | is_gap | (column.values == 0)).all():
            return None
        cells = self._dense.iloc[:, position - self._n_sparse]
        is_flag = pd.api.types.infer_dtype(cells) == "boolean"
        levels = ("no", "yes") if is_flag else ("0", "1")
        return ColumnValues(column.name, "category", np.where(is_gap, -1, is_one), levels)

    def _of_levels(self, column: ColumnValues, sizes: Floats) -> Iterator[tuple[Any, ...]]:
        if not column.levels:
            return
        (summary,) = summarize([column], self.groups, self.n_segments, self.weights)
        counts, sums, _ = summary
        shares, others = sums / counts, (sums.sum(axis=0) - sums) / (counts.sum(axis=0) - counts)
        # A level must hold for most rows of the segment, also when its gaps are counted.
        has = np.where(sums > _MAJORITY * sizes[:, None], shares - others, 0)
        is_known = counts >= _MAJORITY * sizes[:, None]
        lacks = np.where(is_known & (shares <= _RARE), 0.75 * (others - shares), 0)
        for segment in range(self.n_segments):
            is_clear = has[segment].max() >= max(_WEAKEST, lacks[segment].max())
            side, strengths = ("is", has[segment]) if is_clear else ("not", lacks[segment])
            level = strengths.argmax()
            if strengths[level] >= _WEAKEST:
                yield segment, side, strengths[level], shares[segment, level], column.levels[level]

    def _of_numbers(self, column: ColumnValues, sizes: Floats) -> Iterator[tuple[Any, ...]]:
        known = np.isfinite(column.values) & (self.groups >= 0)
        distinct, place = np.unique(column.values[known], return_inverse=True)
        if len(distinct) < 2:
            return
        groups, weights = self.groups[known], self.weights[known]
        ties = np.bincount(place, weights) / weights.sum()
        ranks = (2 * np.cumsum(ties) - ties - 1)[place]  # from −1 to 1, with mean 0
        counts = np.bincount(groups, weights, self.n_segments)
        means, mean_ranks, reaches = (
            np.bincount(groups, weights * values, self.n_segments) / counts
            for values in (distinct[place], ranks, np.abs(ranks))
        )
        shares = counts / counts.sum()
        effects, overall = mean_ranks / (1 - shares), np.nansum(means * shares)
        for segment in np.flatnonzero((counts >= _MAJORITY * sizes) & (shares > 0) & (shares < 1)):
            effect, mean = effects[segment], means[segment]
            if abs(effect) >= _WEAKEST and effect * (mean - overall) > 0:
                yield segment, "high" if effect > 0 else "low", abs(effect), mean, ""
            elif abs(effect) < _WEAKEST and reaches[segment] < 0.3 and ties.max() < 0.3:
                yield segment, "medium", 0.5 - reaches[segment], mean, ""


def precedence(trait: Trait) -> tuple[float, bool]:
    """Return the key that sorts the clearest trait first."""
    return -round(trait.strength, 2), trait.side != "is"


def _stratify(rows: MappedRows, groups: Ints, size: int) -> tuple[Ints, Floats]:
    """Return as many rows of each segment as it has, up to a limit, and what each stands for."""
    counted = rows.spread(rows.n_rows)
    sizes = np.bincount(groups[counted] + 1)
    steps = np.maximum(sizes // np.maximum(sizes * size // len(counted), 10 * _ENOUGH_ROWS), 1)
    # A fixed draw, where every nth row could keep step with a pattern in the table.
    draws = np.random.default_rng(0).random(len(counted))
    positions = counted[draws * steps[groups[counted] + 1] < 1]
    return positions, rows.weights_at(positions) * steps[groups[positions] + 1]
