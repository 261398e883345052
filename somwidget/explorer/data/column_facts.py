"""A column at a glance: its kind, its gaps and a small histogram."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..._types import Floats
from ...analysis.formats import format_means, format_share
from ...analysis.summaries import read_column

_BARS = 20


class ColumnFacts(NamedTuple):
    """`bars` count the rows in equal bins, or of the commonest levels. `extent` says which."""

    kind: str
    gaps: int
    bars: Floats
    extent: str


def describe_column(name: str, cells: "pd.Series[Any]") -> ColumnFacts:
    """Return the facts of a column, over all its cells."""
    column, gaps = read_column(name, cells), int(cells.isna().sum())
    if column.kind == "text":
        return ColumnFacts(column.kind, gaps, np.empty(0), "")
    if column.kind == "category" and gaps < len(cells):
        counts = np.bincount(column.values[column.values >= 0])
        commonest = f"{column.levels[counts.argmax()]} {format_share(counts.max() / counts.sum())}"
        extent = f"{len(counts):,} level{'s' * (len(counts) > 1)}; {commonest}"
        return ColumnFacts(column.kind, gaps, -np.sort(-counts)[:_BARS].astype(float), extent)
    values = column.values[np.isfinite(column.values)].astype(np.float64)
    if gaps == len(cells) or not len(values):
        return ColumnFacts(column.kind, gaps, np.empty(0), "no values")
    low, high = values.min(), values.max()
    span = high / 2 - low / 2  # halved, so that it cannot overflow
    are_whole = column.kind == "number" and max(-low, high) < 1e15 and not (values % 1).any()
    # Whole numbers get bins of equally many of them, or the histogram would show a comb.
    width = np.ceil((2 * span + 1) / _BARS) / 2 if are_whole else span / _BARS or 1
    bins = np.minimum((values / 2 - low / 2) / width, _BARS - 1).astype(np.intp)
    ends = format_means([low, high], column.kind)
    if are_whole:
        ends = [end.partition(".")[0] for end in ends]
    extent = " to ".join(dict.fromkeys(ends))
    return ColumnFacts(column.kind, gaps, np.bincount(bins).astype(float), extent)
