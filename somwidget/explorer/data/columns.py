"""Any column in a form that can be drawn: numbers on a scale, or a few coloured categories."""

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


def _has_few_values(column: ColumnValues) -> bool:
    values = pd.Series(column.values, copy=False)
    # The first rows settle it for nearly every column of measurements.
    return values.head(2000).nunique() <= MAX_GROUPS and values.nunique() <= MAX_GROUPS
