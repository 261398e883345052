"""What sets some rows of a table apart from the rest."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .._encoding.wild import fences
from .._types import Bools, Floats
from .summaries import ColumnSummary, ColumnValues, feature_index, read_columns, summarize

_ROUNDING = 1e-13


def explain(table: Any, selected: Any) -> pd.DataFrame:
    """Compare some rows with the rest, in every column of a table.

    Parameters
    ----------
    table : DataFrame of any library, or array
    selected : array of bool, shape (n,)

    Returns
    -------
    DataFrame
        A row for each number column and for each level, such as ``island=Biscoe``. `selected`
        and `rest` are the means or shares that pandas gives, and `effect` is Cohen's d. The
        largest effects come first. For that order alone, wild values are first clipped, so that
        one glitch cannot hide a difference.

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


def compare_columns(columns: Sequence[ColumnValues], selected: Bools) -> pd.DataFrame:
    """Compare some rows with the rest, in columns that have been read already.

    Parameters
    ----------
    columns : sequence of ColumnValues
    selected : array of bool, shape (n,)

    Returns
    -------
    DataFrame
        What `explain` returns, and for each feature its `column`, that column's `kind`, and the
        `robust_effect` by which it is ranked.
    """
    sides = (~selected).view(np.int8)
    summaries = summarize(columns, sides, 2)
    clipped = {k: one for k, column in enumerate(columns) if (one := _clip(column, summaries[k]))}
    robust = dict(zip(clipped, summarize(list(clipped.values()), sides, 2), strict=True))
    whole = _join(summaries)
    widths = [summary.sums.shape[1] for summary in summaries]
    table = pd.DataFrame(
        {
            "selected": whole.means[0],
            "rest": whole.means[1],
            "effect": _cohens_d(whole),
            "robust_effect": _cohens_d(_join([robust.get(*one) for one in enumerate(summaries)])),
            "column": np.repeat([column.name for column in columns], widths),
            "kind": np.repeat([column.kind for column in columns], widths),
        },
        index=feature_index(columns),
    )
    return table.sort_values("robust_effect", key=lambda d: -d.abs().round(9), kind="stable")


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


def _clip(column: ColumnValues, summary: ColumnSummary) -> ColumnValues | None:
    """Return the column with its wild values clipped, or None if they do not matter."""
    if column.kind in ("category", "text") or not len(sample := column.sample()):
        return None
    low, high = fences(sample[:, None])[:, 0]
    # Wild values matter if the whole column varies much more than its clipped sample does.
    counts, sums, scatter = (part[:, 0] for part in summary)
    with np.errstate(all="ignore"):
        between = np.nansum(counts * (sums / counts - sums.sum() / counts.sum()) ** 2)
        if scatter.sum() + between <= 1.5 * counts.sum() * sample.clip(low, high).var():
            return None
    return replace(column, values=np.clip(column.values, low, high, dtype=np.float64))
