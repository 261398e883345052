"""Any column in a form that can be drawn: numbers on a scale, or a few coloured categories."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..._types import Array, Floats, Ints
from ...analysis.drawing import MAX_GROUPS, group_labels
from ...analysis.summaries import ColumnValues, mean_by_group, read_column, read_levels, summarize


@dataclass(frozen=True, eq=False)
class DrawnColumn:
    """Numbers with NaN for gaps, or, given `categories`, their positions with −1 for gaps."""

    name: str
    values: Array
    categories: list[str] | None = None
    colors: list[str] | None = None
    is_date: bool = False

    @classmethod
    def of(cls, name: str, series: "pd.Series[Any]") -> "DrawnColumn":
        """Read `series`. A few distinct numbers count as categories, as in the figures."""
        column = read_column(name, series)
        if column.kind == "text" or (column.kind == "number" and _has_few_values(column)):
            column = read_levels(name, series)
        if column.kind == "category":
            return cls(name, *group_labels(column.values, np.array(column.levels, object)))
        values = np.where(np.isinf(column.values), np.nan, column.values)
        return cls(name, values, is_date=column.kind == "date")

    def by_node(self, winners: Ints, n_nodes: int) -> Floats:
        """Return each node's mean, or its count of each category with the gaps last."""
        if self.categories is None:
            return mean_by_group(self.values, winners, n_nodes)
        levels = (*self.categories, "missing")
        column = ColumnValues(self.name, "category", self.values % len(levels), levels)
        return summarize([column], winners, n_nodes)[0].sums.ravel()


def find_clock(table: pd.DataFrame, names: Sequence[str], lengths: Ints) -> DrawnColumn | None:
    """Return what tells the time of a sequence's rows: an index or a date column that rises."""
    index = table.index
    candidates = [(name, table.iloc[:, k]) for k, name in enumerate(names)]
    candidates = [(name, one) for name, one in candidates if one.dtype.kind in "MO"]
    if index.nlevels == 1:
        own = str(index.name or "index"), index.to_series()
        # An index of numbers without a name is most often what is left of a row count.
        candidates = [own, *candidates] if index.name or index.dtype.kind in "MO" else candidates
    starts = np.cumsum(lengths)[:-1]
    for name, series in candidates:
        kinds = ("date",) if series.dtype.kind == "O" else ("date", "number")
        if read_column(name, series.head(2000)).kind not in kinds:  # spares reading long texts
            continue
        found = read_column(name, series)
        if found.kind not in kinds or found.values[0] == found.values[lengths[0] - 1]:
            continue
        values = found.values.astype(np.float64)
        if not np.delete(np.diff(values) < 0, starts - 1).any():
            return DrawnColumn(name, values, is_date=found.kind == "date")
    return None


def _has_few_values(column: ColumnValues) -> bool:
    values = pd.Series(column.values, copy=False)
    # The first rows settle it for nearly every column of measurements.
    return values.head(2000).nunique() <= MAX_GROUPS and values.nunique() <= MAX_GROUPS
