"""What sets some rows of a table apart from the rest."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .._encoding.wild import fences
from .._input import spread_positions
from .._types import Bools, Floats
from .summaries import ColumnSummary, ColumnValues, feature_index, read_columns, summarize

_SAMPLE_ROWS = 1000
_ROUNDING = 1e-13
# An effect is masked if clipping wild values makes it this many times as large.
_MASKING = 1.5


def explain(table: Any, selected: Any) -> pd.DataFrame:
    """Compare some rows with the rest, in every column of a table.

    Parameters
    ----------
    table : DataFrame of any library, array or sparse matrix
    selected : array of bool, shape (n,)

    Returns
    -------
    DataFrame
        A row for each number column and for each level, such as ``island=Biscoe``. `selected`
        and `rest` are the means or shares that pandas gives, and `effect` is Cohen's d. The
        largest effects come first. An effect that wild values mask is ranked as it would be with
        them clipped, so that one glitch cannot hide a difference. Sparse columns are ranked with
        the variance of both sides counting alike, so that rare words do not come first.

    Examples
    --------
    >>> table = pd.DataFrame({"age": [0, 2, 4, 6], "plan": ["basic", "plus", "plus", "plus"]})
    >>> explain(table, table["age"] > 3).round(2)
                selected  rest  effect
    feature...
    age              5.0   1.0    2.83
    plan=basic       0.0   0.5   -1.00
    plan=plus        1.0   0.5    1.00
    """
    selected = np.asarray(selected)
    if selected.dtype != bool or selected.ndim != 1:
        raise TypeError("selected must hold True or False for each row of the table.")
    return compare_columns(read_columns(table), selected)[["selected", "rest", "effect"]]


def compare_columns(
    columns: Sequence[ColumnValues],
    selected: Bools,
    summaries: Sequence[ColumnSummary] | None = None,
) -> pd.DataFrame:
    """Compare some rows with the rest, in columns that have been read already.

    Parameters
    ----------
    columns : sequence of ColumnValues
    selected : array of bool, shape (n,)
    summaries : sequence of ColumnSummary, optional
        Those of the selected rows and of the rest, if they are known.

    Returns
    -------
    DataFrame
        What `explain` returns, and for each feature its `column`, that column's `kind`, the
        `robust_effect` by which it is ranked, and `n_selected`: the selected rows with a value.
    """
    sides = (~selected).view(np.int8)
    summaries = summaries or summarize(columns, sides, 2)
    clipped = _clip_wild_values(columns, summaries)
    robust = dict(zip(clipped, summarize(list(clipped.values()), sides, 2), strict=True))
    whole = _join(summaries)
    effect = _cohens_d(whole)
    bounded = _cohens_d(_join([robust.get(*one) for one in enumerate(summaries)]))
    is_masked = np.abs(bounded) > _MASKING * np.abs(np.where(np.isnan(effect), 0, effect)) + 0.1
    widths = [summary.sums.shape[1] for summary in summaries]
    table = pd.DataFrame(
        {
            "selected": whole.means[0],
            "rest": whole.means[1],
            "effect": effect,
            "robust_effect": np.where(is_masked, bounded, effect),
            "n_selected": whole.counts[0],
            "column": np.repeat([column.name for column in columns], widths),
            "kind": np.repeat([column.kind for column in columns], widths),
        },
        index=feature_index(columns),
    )
    is_sparse = np.repeat(np.array([column.is_sparse for column in columns], bool), widths)
    ranked_by = np.where(is_sparse, _balanced_effect(whole), table["robust_effect"])
    return table.take(np.argsort(-np.abs(ranked_by).round(9), kind="stable"))


def _balanced_effect(summary: ColumnSummary) -> Floats:
    """Return the effect with both groups' variances counting alike, whatever their sizes.

    By Cohen's d, a rare word of a single selected document would come before one that all share.
    """
    first, second = summary.means
    with np.errstate(all="ignore"):
        spread = np.sqrt((summary.scatter / summary.counts).mean(axis=0))
        return np.where(first == second, 0, (first - second) / spread)


def _join(summaries: Sequence[ColumnSummary]) -> ColumnSummary:
    empty = ColumnSummary(*np.zeros((3, 2, 0)))
    return ColumnSummary(*(np.hstack(parts) for parts in zip(empty, *summaries, strict=True)))


def _cohens_d(summary: ColumnSummary) -> Floats:
    """Return the difference of the two groups' means, in pooled standard deviations."""
    first, second = summary.means
    with np.errstate(all="ignore"):
        pooled = summary.scatter.sum(axis=0) / np.maximum(summary.counts.sum(axis=0) - 2, 1)
        is_equal = np.abs(first - second) <= _ROUNDING * np.minimum(np.abs(first), np.abs(second))
        return np.where(is_equal, 0, (first - second) / np.sqrt(pooled))


def _clip_wild_values(
    columns: Sequence[ColumnValues], summaries: Sequence[ColumnSummary]
) -> dict[int, ColumnValues]:
    """Return, by position, the columns in which wild values matter, with those values clipped."""
    numbers = [k for k, column in enumerate(columns) if column.kind not in ("category", "text")]
    numbers = [k for k in numbers if not columns[k].is_sparse]  # All but zero would look wild.
    if not numbers or not len(columns[numbers[0]].values):
        return {}
    rows = spread_positions(len(columns[numbers[0]].values), _SAMPLE_ROWS)
    sample = np.array([columns[k].values[rows] for k in numbers], np.float64).T
    sample[np.isinf(sample)] = np.nan
    low, high = fences(sample)
    counts, sums, scatter = _join([summaries[k] for k in numbers])
    with np.errstate(all="ignore"):
        offsets = sums / counts - sums.sum(axis=0) / counts.sum(axis=0)
        variance = (scatter.sum(axis=0) + np.nansum(counts * offsets**2, 0)) / counts.sum(axis=0)
        # They matter if the column varies much more than its clipped sample does.
        matters = ~(variance <= _MASKING * pd.DataFrame(sample.clip(low, high)).var().to_numpy())
    return {
        k: replace(columns[k], values=np.clip(columns[k].values, low[i], high[i], dtype=float))
        for i, k in enumerate(numbers)
        if matters[i]
    }
