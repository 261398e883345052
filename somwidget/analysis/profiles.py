"""The summaries of all of a table's columns by group, which add up over the parts of a table."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from .._input import column_names
from .._input.sparse_table import SparseTable
from .._types import Floats, Ints
from .summaries import (
    ColumnSummary,
    ColumnValues,
    feature_index,
    read_column,
    read_columns,
    summarize,
)

SIZE, ALL_ROWS = "size", "all"
_ROUNDING = 1e-12
_LEAST_LEVEL_SPREAD = 0.35


@dataclass(frozen=True, eq=False)
class Profile:
    """Each column's summary by group. One last group holds the rows that are in none.

    Attributes
    ----------
    columns : list of ColumnValues
        The name, kind and levels of each column, without its values.
    summaries : list of ColumnSummary
    sizes : array of shape (groups + 1,)
    """

    columns: list[ColumnValues]
    summaries: list[ColumnSummary]
    sizes: Floats

    @classmethod
    def of(
        cls,
        frame: pd.DataFrame | SparseTable,
        groups: Ints,
        weights: Floats | None,
        n_groups: int,
        like: Sequence[ColumnValues] | None = None,
    ) -> "Profile":
        """Summarize a table, or a part of one whose columns are `like` these."""
        if like and isinstance(frame, pd.DataFrame):
            named = zip(column_names(frame.columns), frame.items(), like, strict=True)
            columns = [read_column(name, cells, kind) for name, (_, cells), kind in named]
        else:
            columns = read_columns(frame)
        groups = np.where(groups < 0, n_groups, groups)
        return cls(
            [replace(column, values=np.empty(0)) for column in columns],
            summarize(columns, groups, n_groups + 1, weights),
            np.bincount(groups, weights, n_groups + 1).astype(np.float64),
        )

    def merge(self, other: "Profile") -> "Profile":
        """Return the profile of two parts of a table together."""
        columns, summaries = [], []
        for k, column in enumerate(self.columns):
            own, theirs = column.levels, other.columns[k].levels
            levels = own if own == theirs else _merge_levels(own, theirs)
            parts = (
                _widen(self.summaries[k], own, levels),
                _widen(other.summaries[k], theirs, levels),
            )
            columns.append(replace(column, levels=levels))
            summaries.append(ColumnSummary(*np.stack([np.array(one) for one in parts], 1)).pooled())
        return Profile(columns, summaries, self.sizes + other.sizes)

    @cached_property
    def column_of(self) -> Ints:
        """The column of each feature."""
        widths = [summary.sums.shape[1] for summary in self.summaries]
        return np.repeat(np.arange(len(widths)), widths)

    @cached_property
    def features(self) -> ColumnSummary:
        """The summaries side by side, shape (groups + 1, features)."""
        return ColumnSummary(*(np.hstack(parts) for parts in zip(*self.summaries, strict=True)))

    @cached_property
    def means(self) -> Floats:
        """The means and shares of each group, and last of all rows."""
        return np.vstack([self.features.means[:-1], self.features.pooled().means])

    @cached_property
    def deviations(self) -> Floats:
        """How many standard deviations each group's mean is above that of all rows."""
        whole = self.features.pooled()
        with np.errstate(all="ignore"):
            spread = np.sqrt(whole.scatter / whole.counts)
            spread[~(spread > _ROUNDING * np.abs(whole.means))] = np.inf
            deviations: Floats = (self.means[:-1] - whole.means) / spread
        return deviations

    @cached_property
    def salience(self) -> Floats:
        """The `deviations`, less for a rare level and for a mean of few of a group's rows."""
        is_level = np.array([bool(column.levels) for column in self.columns])[self.column_of]
        with np.errstate(all="ignore"):
            spread = np.sqrt(self.means[-1] * (1 - self.means[-1]))
            factors = np.where(is_level, np.minimum(spread / _LEAST_LEVEL_SPREAD, 1), 1)
            known = self.features.counts[:-1] / self.sizes[:-1, None]
            return np.nan_to_num(self.deviations * factors * np.sqrt(known), posinf=0, neginf=0)

    def table(self, names: Sequence[str]) -> pd.DataFrame:
        """Return the sizes, means and shares, with a column for each group and one for all rows."""
        features = [f"{name} (mean)" if name == SIZE else name for name in self.feature_names]
        return pd.DataFrame(
            np.vstack([np.append(self.sizes[:-1], self.sizes.sum()), self.means.T]),
            pd.Index(column_names([SIZE, *features]), name="feature"),
            pd.Index([*names, ALL_ROWS], name="segment"),
        )

    @cached_property
    def feature_names(self) -> list[str]:
        """The name of each feature, such as "age" or "plan=basic"."""
        return feature_index(self.columns).tolist()


def _merge_levels(first: tuple[str, ...], second: tuple[str, ...]) -> tuple[str, ...]:
    """Return the levels of both parts: sorted, unless they have an order of their own."""
    both = tuple(dict.fromkeys(first + second))
    is_sorted = all(list(levels) == sorted(levels) for levels in (first, second))
    return tuple(sorted(both)) if is_sorted else both


def _widen(summary: ColumnSummary, own: tuple[str, ...], levels: tuple[str, ...]) -> ColumnSummary:
    if own == levels:
        return summary
    place = {level: k for k, level in enumerate(levels)}
    sums = np.zeros((len(summary.sums), len(levels)))
    np.add.at(sums.T, np.array([place[level] for level in own], int), summary.sums.T)
    return ColumnSummary.of_levels(sums)


def telling_features(profile: Profile, limit: int, left_out: Collection[str] = ()) -> Ints:
    """Return the features in which the groups differ most, in the order of the table.

    Each group gets its turn, so that a small one is not crowded out. Of a category's two levels,
    only one is needed.
    """
    strengths = np.abs(profile.salience)
    is_wanted = np.array([column.name not in left_out for column in profile.columns])
    wanted = np.flatnonzero(is_wanted[profile.column_of])
    if len(wanted) <= limit:
        return wanted
    is_pair = np.array([len(column.levels) == 2 for column in profile.columns])
    is_first = np.r_[True, np.diff(profile.column_of) > 0]
    wanted = wanted[~(is_pair[profile.column_of] & is_first)[wanted]]
    turns = np.argsort(np.argsort(-strengths[:, wanted], axis=1), axis=1).min(axis=0)
    return np.sort(wanted[np.lexsort((-strengths[:, wanted].max(axis=0), turns))[:limit]])
