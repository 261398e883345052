"""What all the rows of a column say about it, whatever their order and however they are split."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from .._types import Array
from . import text
from .columns import MOST_LEVELS, FrameColumn, plain_numbers
from .levels import as_level
from .schema import Level

_MOST_NUMBERS = 500
_FIRST_ROWS = 32
_SAMPLED_ROWS = 2 * MOST_LEVELS


class Counted(NamedTuple):
    """A distinct value and the number of rows that hold it."""

    value: Level
    n_rows: int


@dataclass(frozen=True)
class DistinctValues:
    """A column's distinct values by their hash, or, if not `complete`, those of lowest hash.

    A value that is among the lowest of the whole column is so in every part that holds it, which
    keeps the counts exact when parts are merged.
    """

    by_hash: Mapping[int, Counted] = field(default_factory=dict)
    complete: bool = True

    @classmethod
    def of(cls, values: Array, counts: Array, limit: int) -> "DistinctValues":
        """Keep up to `limit` of the distinct `values`, which are levels or an array of floats."""
        keys = values
        if values.dtype == object:  # whose text may hold bytes that could not be decoded
            keys = np.array([str(value).encode(errors="surrogatepass") for value in values], object)
        hashes = pd.util.hash_array(keys, categorize=False)
        kept = np.argpartition(hashes, limit)[:limit] if len(values) > limit else slice(None)
        found = zip(hashes[kept].tolist(), values[kept], counts[kept].tolist(), strict=True)
        by_hash = {key: Counted(as_level(value), count) for key, value, count in found}
        return cls(dict(sorted(by_hash.items())), len(values) <= limit)

    def merge(self, other: "DistinctValues", limit: int) -> "DistinctValues":
        """Return the distinct values of two parts of a column together."""
        both = dict(self.by_hash)
        for key, (value, n_rows) in other.by_hash.items():
            both[key] = Counted(value, n_rows + (both[key].n_rows if key in both else 0))
        complete = self.complete and other.complete and len(both) <= limit
        return DistinctValues(dict(sorted(both.items())[:limit]), complete)

    @property
    def counts(self) -> dict[Level, int]:
        """The number of rows that hold each value that is kept, in the order of the hashes."""
        return dict(self.by_hash.values())

    @property
    def never_repeat(self) -> bool:
        """Whether each value that is kept is in one row only."""
        return all(entry.n_rows == 1 for entry in self.by_hash.values())


@dataclass(frozen=True)
class Summary:
    """The facts by which a column is judged.

    `holds` is as `FrameColumn.holds` gives it, or "nothing". `is_numeric` says that every cell is a
    plain number, and then `low`, `high` and `whole` describe those. A Categorical has its `order`.
    Of numbers, only what can decide something is found: see `summarize`.
    """

    holds: str
    count: int = 0
    is_numeric: bool = False
    low: float = np.nan
    high: float = np.nan
    whole: bool = False
    distinct: DistinctValues = field(default_factory=DistinctValues)
    is_categorical: bool = False
    order: tuple[Level, ...] | None = None
    ordered: bool = False

    @property
    def is_consecutive(self) -> bool:
        """Whether the rows hold each whole number from `low` to `high` once."""
        return self.whole and self.high - self.low + 1 == self.count and self.distinct.never_repeat

    def within(self, low: float, high: float) -> bool:
        """Return whether all values are numbers from `low` to `high`."""
        return low <= self.low and self.high <= high

    def merge(self, other: "Summary") -> "Summary":
        """Return the summary of two parts of a column together."""
        if "nothing" in (self.holds, other.holds):
            return other if self.holds == "nothing" else self
        holds = min(self.holds, other.holds, key=_PRECEDENCE.index)
        limit = MOST_LEVELS if holds == "text" else _MOST_NUMBERS
        return Summary(
            holds,
            self.count + other.count,
            self.is_numeric and other.is_numeric,
            float(np.minimum(self.low, other.low)),
            float(np.maximum(self.high, other.high)),
            self.whole and other.whole,
            self.distinct.merge(other.distinct, limit),
            self.is_categorical or other.is_categorical,
            self.order if self.order == other.order else None,
            self.ordered and other.ordered,
        )


_PRECEDENCE = ("nested", "text", "dates", "durations", "numbers")
_NOTHING = Summary("nothing")
_FRACTIONS = Summary("numbers", is_numeric=True)


def summarize(column: FrameColumn, *, thorough: bool, is_part: bool) -> Summary:
    """Summarize a column, or one partition of it.

    Unless `thorough`, numbers are looked at only as far as it takes to tell a row counter: one
    fraction among the first rows is enough.
    """
    holds = column.holds()
    # Another partition may hold text, whose levels these cells then are.
    if holds == "text" or (holds == "numbers" and is_part and column.dtype == object):
        return (not is_part and _sample_of_free_text(column)) or _summarize_text(column)
    if holds != "numbers":
        return Summary(holds) if column.cells.notna().any() else _NOTHING
    values = column.numbers()
    if values.dtype.kind == "f":
        if not thorough and (np.floor(first := values[:_FIRST_ROWS]) < first).any():
            return _FRACTIONS
        gaps = np.isnan(values)
        values = values[~gaps] if gaps.any() else values
    summary = _summarize_numbers(values, len(values))
    if summary.whole and (thorough or is_part or summary.is_consecutive):
        counted = pd.Series(values, dtype=np.float64).value_counts(sort=False)
        distinct = DistinctValues.of(counted.index.to_numpy(), counted.to_numpy(), _MOST_NUMBERS)
        return replace(summary, distinct=distinct)
    return summary


def _summarize_numbers(values: Array, count: int) -> Summary:
    if not len(values):
        return _NOTHING
    low, high = float(values.min()), float(values.max())
    whole = values.dtype.kind != "f" or bool(
        np.isfinite([low, high]).all() and (np.floor(values) == values).all()
    )
    return Summary("numbers", count, True, low, high, whole)


def _sample_of_free_text(column: FrameColumn) -> Summary | None:
    """Summarize a sample of a long column, if it shows too many levels and no numbers.

    All the rows could not change that verdict, and hashing them takes a hundred times as long.
    """
    step = len(column.cells) // _SAMPLED_ROWS
    if step < 4 or isinstance(column.dtype, pd.CategoricalDtype):
        return None
    sample = _summarize_text(FrameColumn(column.name, column.cells.iloc[::step]))
    cells = (str(value).strip() for value in sample.distinct.counts)
    return None if sample.distinct.complete or any(map(text.looks_like_number, cells)) else sample


def _summarize_text(column: FrameColumn) -> Summary:
    codes, cells = column.factors()
    counts = np.bincount(codes[codes >= 0], minlength=len(cells))
    if pd.api.types.infer_dtype(cells) != "string":
        cells = np.array([as_level(cell) for cell in cells], object)
    dtype = column.dtype
    order = tuple(cells) if isinstance(dtype, pd.CategoricalDtype) else None
    said = (counts > 0) & np.array([bool(str(cell).strip()) for cell in cells], bool)
    cells, counts = cells[said], counts[said]
    if not len(cells):
        return _NOTHING
    count, numbers = int(counts.sum()), plain_numbers(cells)
    summary = Summary("text")
    if numbers is not None:
        summary = _summarize_numbers(numbers[~np.isnan(numbers)], count)
    return replace(
        summary,
        holds="text",
        count=count,
        distinct=DistinctValues.of(cells, counts, MOST_LEVELS),
        is_categorical=order is not None,
        order=order,
        ordered=bool(getattr(dtype, "ordered", False)),
    )
