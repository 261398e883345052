"""Any statistic of a table's numbers by group, and counts by group and label."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from .._input.wording import quote
from .._types import Floats, Ints
from .profiles import Profile
from .quality import as_counts

# These follow from a `Profile`, so they take weights and add up over the parts of a table.
MOMENTS = ("count", "sum", "mean", "var", "std")
_MOST_CELLS = 200_000_000


def aggregate(
    frame: pd.DataFrame, groups: Ints, weights: Floats | None, n_groups: int, func: Any
) -> pd.DataFrame:
    """Return what pandas' ``groupby(groups).agg(func)`` does, with a line for every group.

    Rows of group −1 are left out, and a row counts as many times as its weight says.
    """
    name = func if isinstance(func, str) else None
    if weights is not None:
        groups = np.where(weights > 0, groups, -1)
        if name == "median":
            return _weighted_medians(frame, groups, weights, n_groups)
        if name not in ("min", "max", "nunique", "first", "last"):
            repeats = _whole_repeats(weights, frame.shape[1], func)
            frame, groups = frame.take(repeats), groups[repeats]
    # Codes that are ready save pandas the search for the distinct groups.
    keys = pd.CategoricalIndex(pd.Categorical.from_codes(groups, pd.RangeIndex(n_groups)))
    grouped = frame.groupby(keys, observed=name is None)
    if name is not None and not callable(getattr(grouped, name, None)):
        raise ValueError(_no_statistic(func))
    result = grouped.agg(func)
    if not isinstance(result.index, pd.CategoricalIndex):
        raise ValueError(_no_statistic(func))
    table = result.to_frame(name) if isinstance(result, pd.Series) else result
    return table.set_axis(table.index.astype(np.int64)).reindex(range(n_groups))


def from_moments(profile: Profile, func: str) -> Floats:
    """Return one of `MOMENTS`, shape (groups, columns), from the profile of some numbers."""
    counts, sums, scatter = (part[:-1] for part in profile.features)
    with np.errstate(all="ignore"):
        means = sums / counts
        variances = np.where((counts > 1) & np.isfinite(means), scatter / (counts - 1), np.nan)
    found = as_counts(counts), sums, means, variances, np.sqrt(variances)
    return found[MOMENTS.index(func)]


def count_by(
    labels: Sequence["pd.Series[Any]"], groups: Ints, weights: Floats | None, n_groups: int
) -> pd.DataFrame:
    """Return the number of rows with each label, or combination of labels, in each group."""
    codes: Ints
    if len(labels) == 1:
        codes, values = pd.factorize(labels[0], sort=True)
        index = pd.Index(values, name=labels[0].name, tupleize_cols=False)
    else:
        grouped = labels[0].groupby(list(labels), observed=True)
        codes, index = grouped.ngroup().fillna(-1).to_numpy(np.intp), grouped.size().index
    if len(index) * n_groups > _MOST_CELLS:
        raise ValueError(
            f"by has {len(index):,} distinct values, which for {n_groups:,} groups is past the "
            f"limit of {_MOST_CELLS:,} counts. Group its values, or pass n_clusters."
        )
    # The first line takes the missing labels, and the first column the rows without a group.
    cells = (codes + 1) * (n_groups + 1) + groups + 1
    table = np.bincount(cells, weights, (len(index) + 1) * (n_groups + 1))
    counts = table.reshape(-1, n_groups + 1)[1:, 1:]
    return pd.DataFrame(counts if weights is None else as_counts(counts.astype(float)), index)


def _no_statistic(func: Any) -> str:
    return (
        "func must give one value for each group, as 'mean', 'median', 'sum', 'std', 'min', 'max' "
        f"and 'count' do; got {quote(func)}."
    )


def _whole_repeats(weights: Floats, n_columns: int, func: Any) -> Ints:
    if (weights % 1).any() or weights.sum() * n_columns > _MOST_CELLS:
        raise ValueError(
            f"func={quote(func)} needs each row repeated, so sample_weight must be whole numbers "
            f"that give at most {_MOST_CELLS:,} values. 'mean', 'median', 'sum', 'count', 'var', "
            "'std', 'min' and 'max' take any weights."
        )
    return np.repeat(np.arange(len(weights)), weights.astype(np.intp))


def _weighted_medians(
    frame: pd.DataFrame, groups: Ints, weights: Floats, n_groups: int
) -> pd.DataFrame:
    medians = np.full((n_groups, frame.shape[1]), np.nan)
    groups = groups.astype(np.min_scalar_type(-n_groups))  # narrow integers sort quickest
    for k, (_, column) in enumerate(frame.items()):
        values = column.to_numpy(np.float64, na_value=np.nan)
        order = np.flatnonzero((groups >= 0) & ~np.isnan(values))
        order = order[np.argsort(values[order])]
        order = order[np.argsort(groups[order], kind="stable")]
        for rows in np.split(order, np.flatnonzero(np.diff(groups[order])) + 1):
            if len(rows):
                ends = np.cumsum(weights[rows])
                # Where the halves meet between two rows, up to rounding, both count.
                middle = np.searchsorted(ends, ends[-1] / 2 * np.array([1 - 1e-13, 1 + 1e-13]))
                medians[groups[rows[0]], k] = values[rows[middle]].mean()
    return pd.DataFrame(medians, columns=frame.columns)
