"""Statistics of sparse columns by group of rows, from their stored values alone."""

from functools import cached_property

import numpy as np
import pandas as pd

from .._sparse_rows import SparseRows
from .._types import Floats, Ints

STATISTICS = ("count", "sum", "mean", "var", "std", "min", "max", "median")


class GroupedCells:
    """The stored values by cell, which is one column in one group. A stored NaN is a gap.

    Rows of group −1 are left out, and a row counts as many times as its weight says.
    """

    def __init__(
        self, rows: SparseRows, groups: Ints, n_groups: int, weights: Floats | None = None
    ) -> None:
        repeats = np.where(groups < 0, 0, np.ones(len(rows)) if weights is None else weights)
        self._shape = n_groups, rows.shape[1]
        self._sizes = np.bincount(groups + 1, repeats, n_groups + 1)[1:]
        counted = np.flatnonzero(repeats > 0)
        rows = rows if len(counted) == len(rows) else rows[counted]
        firsts = groups[counted].astype(np.int64) * rows.shape[1]
        self._cell, self._places = pd.factorize(rows.for_each_value(firsts) + rows.matrix.indices)
        is_gap, group = np.isnan(rows.matrix.data), self._places // rows.shape[1]
        shares = rows.for_each_value(repeats[counted])
        # Rounding must not leave a trace of a zero in a cell that has none.
        has_zero = np.bincount(self._cell) < np.bincount(groups[counted])[group]
        self._zeros = np.where(has_zero, self._sizes[group] - self._add(shares), 0).clip(0)
        self._values = np.where(is_gap, np.float64(0), rows.matrix.data)
        self._weights = np.where(is_gap, 0, shares)
        self._counts = self._zeros + self._add(self._weights)

    def table(self, statistic: str) -> Floats:
        """Return one of `STATISTICS` or the "scatter" about the mean, shape (groups, columns)."""
        fewest = {"sum": -1, "scatter": -1, "var": 1, "std": 1}.get(statistic, 0)
        of_zeros = (
            self._sizes if statistic == "count" else np.where(self._sizes > fewest, 0, np.nan)
        )
        table: Floats = np.repeat(of_zeros[:, None].astype(np.float64), self._shape[1], axis=1)
        with np.errstate(all="ignore"):
            found = self._by_cell(statistic)
        is_defined = (self._counts > fewest) | (statistic == "count")
        table.ravel()[self._places] = np.where(is_defined, found, np.nan)
        return table

    def _by_cell(self, statistic: str) -> Floats:
        if statistic in ("min", "max", "median"):
            return self._ordered(statistic)
        if statistic in ("count", "sum"):
            return self._counts if statistic == "count" else self._sums
        means = self._sums / np.where(self._counts > 0, self._counts, 1)
        if statistic == "mean":
            return means
        offsets = self._values - means[self._cell]
        scatter: Floats = self._add(self._weights * offsets**2) + self._zeros * means**2
        if statistic == "scatter":
            return scatter
        variances: Floats = scatter / (self._counts - 1)
        return np.sqrt(variances) if statistic == "std" else variances

    @cached_property
    def _sums(self) -> Floats:
        return self._add(self._weights * self._values)

    def _add(self, terms: Floats) -> Floats:
        return np.bincount(self._cell, terms, len(self._places)).astype(np.float64)

    def _ordered(self, statistic: str) -> Floats:
        """Sort each cell's values, among which one entry stands for all of its zeros."""
        n_cells, weights = len(self._places), np.append(self._weights, self._zeros)
        cell = np.append(self._cell, np.arange(n_cells))[weights > 0]
        values, weights = (
            np.append(self._values, np.zeros(n_cells))[weights > 0],
            weights[weights > 0],
        )
        order = np.lexsort((values, cell))
        cell, values, weights = cell[order], np.append(values[order], np.nan), weights[order]
        firsts, ends = (
            np.searchsorted(cell, np.arange(n_cells), side) for side in ("left", "right")
        )
        if statistic != "median":
            return values[firsts if statistic == "min" else ends - 1]
        reached = pd.Series(weights).groupby(cell).cumsum().to_numpy() / self._counts[cell]
        # Where the halves meet between two values, up to rounding, both count.
        low, high = (
            values[firsts + np.bincount(cell[reached < half], minlength=n_cells)]
            for half in (0.5 - 1e-13, 0.5 + 1e-13)
        )
        middle: Floats = (low + high) / 2
        return middle
