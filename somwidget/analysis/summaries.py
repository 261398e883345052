"""Summaries of a table's columns by group of rows: by node, by segment or by selection."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from typing import Any, Literal, NamedTuple, cast

import numpy as np
import pandas as pd

from .._input import NumberFormat, column_names, spread_positions, to_pandas
from .._input.columns import FrameColumn
from .._input.kinds import judge_columns, summarize_column
from .._input.sparse_table import as_sparse_table
from .._sparse_rows import SparseColumn, SparseRows
from .._types import Array, Floats, Ints
from .drawing import MAX_GROUPS, label_name
from .sparse_statistics import GroupedCells

_SAMPLE_ROWS = 2000
_BLOCK_ROWS = 2**14  # a block of a table stored by rows stays in the CPU's cache
_YEAR = pd.Timedelta(days=365.2425)
_EPOCH = pd.Timestamp("1970-01-01", tz="UTC")

Kind = Literal["number", "date", "duration", "category", "text"]
_OBJECT_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("integer", "floating", "mixed-integer-float", "decimal", "boolean"), "number"),
    "date": "date",
    "datetime": "date",
    "timedelta": "duration",
}


@dataclass(frozen=True, eq=False)
class ColumnValues:
    """One column of any type, as an array that can be summed.

    Attributes
    ----------
    name : str
    kind : {"number", "date", "duration", "category", "text"}
        "text" is free text or an identifier: most of its cells differ, so it has no summary.
    values : array of shape (n,)
        Numbers with NaN for gaps, dates in years of 365.2425 days, and durations in seconds.
        A category has each row's position in `levels`, or −1. Free text has no values.
        A sparse column has an object that NumPy turns into such an array.
    levels : tuple of str
    written_as : NumberFormat, optional
        The unit and separators of numbers that were read from text.
    """

    name: str
    kind: Kind
    values: Array
    levels: tuple[str, ...] = ()
    written_as: NumberFormat | None = None

    @property
    def is_sparse(self) -> bool:
        """Whether it is a column of a sparse matrix."""
        return isinstance(cast("object", self.values), SparseColumn)

    @property
    def feature_names(self) -> list[str]:
        """The names of its summaries: one for a number, and ``island=Biscoe`` for each level."""
        if self.kind in ("category", "text"):
            return [f"{self.name}={level}" for level in self.levels]
        return [self.name + {"date": " (year)", "duration": " (seconds)"}.get(self.kind, "")]


class ColumnSummary(NamedTuple):
    """A column's statistics by group, each of shape (groups, features).

    A number is one feature. A category has a 0/1 feature for each level, whose mean is its share.

    Attributes
    ----------
    counts : array
        The rows that have a value in the column.
    sums : array
        The sum of their values; for a level, its number of rows.
    scatter : array
        The sum of their squared deviations from the group's mean.
    """

    counts: Floats
    sums: Floats
    scatter: Floats

    @classmethod
    def of_levels(cls, sums: Floats) -> "ColumnSummary":
        """Return the summary of a category from its number of rows by group and level."""
        counts = np.broadcast_to(sums.sum(axis=1, keepdims=True), sums.shape)
        return cls(counts, sums, sums * (1 - sums / np.where(counts > 0, counts, 1)))

    @property
    def means(self) -> Floats:
        """The means, or the levels' shares; NaN for a group without values."""
        with np.errstate(invalid="ignore"):
            return self.sums / self.counts

    def pooled(self) -> "ColumnSummary":
        """Return the statistics of all groups together, which are along the first axis."""
        counts, sums = self.counts.sum(axis=0), self.sums.sum(axis=0)
        with np.errstate(all="ignore"):
            between = np.nansum(self.counts * (self.means - sums / counts) ** 2, axis=0)
        return ColumnSummary(counts, sums, self.scatter.sum(axis=0) + between)


def read_column(
    name: str, column: "pd.Series[Any]", like: ColumnValues | None = None
) -> ColumnValues:
    """Return a column ready for `summarize`. Plain numbers are not copied.

    Parameters
    ----------
    name : str
    column : Series of any type
    like : ColumnValues, optional
        Other rows of the same column, whose kind these take.

    Returns
    -------
    ColumnValues
    """
    column = _with_plain_dates(column)
    if column.dtype.kind in "OU" and not isinstance(column.dtype, pd.CategoricalDtype):
        kind, written_as = (like.kind, like.written_as) if like else _judge_objects(name, column)
        if kind == "text":
            return ColumnValues(name, kind, np.empty(0))
        if kind == "number":
            numbers = FrameColumn(name, column).numbers(written_as, strict=False)
            return ColumnValues(name, kind, numbers, written_as=written_as)
        if kind == "date":
            column = pd.to_datetime(column, format="ISO8601", errors="coerce", utc=True)
        elif kind == "duration":
            column = pd.to_timedelta(column, errors="coerce")
    if column.dtype.kind == "M":
        years = (pd.to_datetime(column, utc=True) - _EPOCH) / _YEAR + _EPOCH.year
        return ColumnValues(name, "date", _floats(years))
    if column.dtype.kind == "m":
        return ColumnValues(name, "duration", _floats(column.dt.total_seconds()))
    if column.dtype.kind in "fiub":
        is_plain = isinstance(column.dtype, np.dtype)
        return ColumnValues(name, "number", column.to_numpy() if is_plain else _floats(column))
    return read_levels(name, column)


def read_levels(name: str, column: "pd.Series[Any]") -> ColumnValues:
    """Return a column of any type as a category, with one level for each distinct value.

    Parameters
    ----------
    name : str
    column : Series

    Returns
    -------
    ColumnValues
    """
    try:
        codes, levels = pd.factorize(column, sort=True)
    except TypeError:  # lists cannot be hashed, and some mixtures cannot be sorted
        codes, levels = pd.factorize(column.map(str, na_action="ignore"), sort=True)
    codes = codes.astype(np.min_scalar_type(-len(levels) - 1))
    return ColumnValues(name, "category", codes, tuple(map(label_name, levels.tolist())))


def read_columns(table: Any) -> list[ColumnValues]:
    """Return every column of a table, ready for `summarize`.

    Parameters
    ----------
    table : DataFrame of any library, array or sparse matrix
        Sparse columns come first, and stay sparse.

    Returns
    -------
    list of ColumnValues
    """
    columns = []
    if (sparse := as_sparse_table(table)) is None:
        frame = to_pandas(table)
        names = column_names(frame.columns)
    else:
        frame, names = sparse.others, column_names(sparse.columns)
        columns = [
            ColumnValues(names[k], "number", cast("Array", SparseColumn(sparse.rows, k)))
            for k in range(len(sparse.labels))
        ]
    named = zip(names[len(columns) :], frame.items(), strict=True)
    return columns + [read_column(name, column) for name, (_, column) in named]


def summarize(
    columns: Sequence[ColumnValues], groups: Ints, n_groups: int, weights: Floats | None = None
) -> list[ColumnSummary]:
    """Return the statistics of each column by group. Gaps are skipped, as pandas skips them.

    Parameters
    ----------
    columns : sequence of ColumnValues
    groups : array of shape (n,)
        Each row's group, from 0 to ``n_groups - 1``, or −1 to leave the row out.
    n_groups : int
    weights : array of shape (n,), optional
        How many times each row counts.

    Returns
    -------
    list of ColumnSummary
    """
    for column in columns:
        if column.kind != "text" and len(column.values) != len(groups):
            raise ValueError(
                f"The table has {len(column.values):,} rows, but groups are given for "
                f"{len(groups):,}."
            )
    if len(groups) and not -1 <= groups.min() <= groups.max() < n_groups:
        raise ValueError(f"Groups must be from 0 to {n_groups - 1}, or −1.")
    if weights is not None:
        groups = np.where(weights > 0, groups, -1)  # so that not even an infinity counts
    numbers = [column for column in columns if column.kind not in ("category", "text")]
    dense = [column for column in numbers if not column.is_sparse]
    of_dense = iter(_summarize_numbers(dense, groups, n_groups, weights))
    of_sparse = _summarize_sparse(
        [one for one in numbers if one.is_sparse], groups, n_groups, weights
    )
    return [
        _summarize_levels(column, groups, n_groups, weights)
        if column.kind in ("category", "text")
        else next(of_sparse if column.is_sparse else of_dense)
        for column in columns
    ]


def group_means(table: Any, groups: Any, n_groups: int | None = None) -> pd.DataFrame:
    """Return the mean of every number column and the share of every level, by group.

    A share is taken of the rows that have a value. Free text has no row in the result.

    Parameters
    ----------
    table : DataFrame of any library, or array
    groups : array of shape (n,)
        Each row's group, such as its node or cluster. Rows with −1 are left out.
    n_groups : int, optional
        By default, one more than the highest group.

    Returns
    -------
    DataFrame
        A row for each number column and each level, and a column for each group.

    Examples
    --------
    >>> table = pd.DataFrame({"age": [20, 30, 70], "plan": ["basic", "plus", "plus"]})
    >>> group_means(table, [0, 0, 1]).T
    feature   age  plan=basic  plan=plus
    0        25.0         0.5        0.5
    1        70.0         0.0        1.0
    """
    columns, groups = read_columns(table), np.asarray(groups, np.intp)
    n_groups = int(groups.max(initial=-1)) + 1 if n_groups is None else n_groups
    means = [summary.means for summary in summarize(columns, groups, n_groups)]
    return pd.DataFrame(np.hstack([np.empty((n_groups, 0)), *means]).T, feature_index(columns))


def mean_by_group(values: Array, groups: Ints, n_groups: int) -> Floats:
    """Return the mean of some numbers by group.

    Parameters
    ----------
    values, groups : arrays of shape (n,)
        NaN values and rows of group −1 are skipped.
    n_groups : int

    Returns
    -------
    array of shape (n_groups,)
        NaN for a group without values.
    """
    return summarize([ColumnValues("", "number", values)], groups, n_groups)[0].means[:, 0]


def feature_index(columns: Iterable[ColumnValues]) -> "pd.Index[str]":
    """Return the names of the columns' features, in order, as the index of a result."""
    return pd.Index([name for column in columns for name in column.feature_names], name="feature")


def to_date(years: float) -> pd.Timestamp:
    """Return the time that a value of a date column stands for, labelled as UTC."""
    seconds = round((years - _EPOCH.year) * _YEAR.total_seconds())
    return pd.Timestamp(seconds, unit="s", tz="UTC")


def _with_plain_dates(column: Any) -> Any:
    """Return periods as their starts, and times as they read in their own zone."""
    if isinstance(column.dtype, pd.PeriodDtype):
        return column.dt.to_timestamp()
    return column.dt.tz_localize(None) if isinstance(column.dtype, pd.DatetimeTZDtype) else column


def _floats(column: "pd.Series[Any]") -> Floats:
    return column.to_numpy(np.float64, na_value=np.nan)


def _judge_objects(name: str, column: "pd.Series[Any]") -> tuple[Kind, NumberFormat | None]:
    """Return what a column of text or objects holds, and how its numbers are written."""
    sample = column.iloc[spread_positions(len(column), _SAMPLE_ROWS)].dropna()
    held = pd.api.types.infer_dtype(sample)
    if held in _OBJECT_KINDS:
        return _OBJECT_KINDS[held], None
    # A few distinct texts are read best as levels, whatever they look like.
    texts = sample.map(str)
    if (n_distinct := texts.nunique()) <= MAX_GROUPS:
        return "category", None
    if held == "string" and sample.str.match(r"\d{4}-\d\d-\d\d").all():
        return "date", None
    judged = judge_columns({name: summarize_column(FrameColumn(name, sample))})[name]
    if judged.kind not in ("date", "nested", "identifier") and judged.reading == "numbers":
        return "number", judged.written_as
    # In a sample of a long column, a category of a few thousand levels repeats less often.
    share = 0.5 if len(column) <= _SAMPLE_ROWS else 0.8
    return "text" if n_distinct > share * len(sample) else "category", None


def _summarize_levels(
    column: ColumnValues, groups: Ints, n_groups: int, weights: Floats | None
) -> ColumnSummary:
    if not column.levels:
        return ColumnSummary(*np.zeros((3, n_groups, 0)))
    # The first row of the table takes the rows without a group, and its first column the gaps.
    width = len(column.levels) + 1
    cells = np.multiply(groups, width, dtype=np.intp)
    cells += column.values
    cells += width + 1
    table = np.bincount(cells, weights, minlength=(n_groups + 1) * width).reshape(-1, width)
    return ColumnSummary.of_levels(table[1:, 1:].astype(np.float64))


def _summarize_sparse(
    columns: Sequence[ColumnValues], groups: Ints, n_groups: int, weights: Floats | None
) -> Iterator[ColumnSummary]:
    """Summarize at once each run of columns that belong to one matrix."""
    stored = (cast("SparseColumn", column.values) for column in columns)
    for rows, run in groupby(stored, attrgetter("rows")):
        positions = [column.position for column in run]
        some = (
            rows if positions == [*range(rows.shape[1])] else SparseRows(rows.matrix[:, positions])
        )
        cells = GroupedCells(some, groups, n_groups, weights)
        tables = (cells.table(name).T[..., None] for name in ("count", "sum", "scatter"))
        yield from map(ColumnSummary, *tables)


def _summarize_numbers(
    columns: Sequence[ColumnValues], groups: Ints, n_groups: int, weights: Floats | None
) -> list[ColumnSummary]:
    if not columns:
        return []
    # Squares about a typical value lose no precision, however far from zero the column lies.
    centers = [_typical_value(column.values) for column in columns]
    counts, sums, squares = np.zeros((3, len(columns), n_groups + 1))
    groups = groups.astype(np.min_scalar_type(-n_groups - 1))  # narrow integers sort quickest
    with np.errstate(all="ignore"):
        for start in range(0, len(groups), _BLOCK_ROWS):
            rows = slice(start, start + _BLOCK_ROWS)
            order = np.argsort(groups[rows], kind="stable")
            ordered = groups[rows][order]
            firsts = np.flatnonzero(np.r_[True, ordered[1:] != ordered[:-1]])
            present, sizes = ordered[firsts], np.diff(firsts, append=len(order))
            repeats = None if weights is None else weights[rows].take(order)
            for k, column in enumerate(columns):
                values = column.values[rows].astype(np.float64).take(order)
                found = (
                    _sum_runs(values, firsts, sizes, centers[k])
                    if repeats is None
                    else _sum_weighted_runs(values, firsts, repeats, centers[k])
                )
                counts[k, present] += found[0]
                sums[k, present] += found[1]
                squares[k, present] += found[2]
        offsets = sums / np.where(counts > 0, counts, 1) - np.array(centers)[:, None]
        scatter = np.maximum(squares - counts * offsets**2, 0)
    # Group −1 has gone to the last place.
    return [ColumnSummary(*one) for one in np.stack([counts, sums, scatter], 1)[..., :-1, None]]


def _sum_runs(
    values: Floats, firsts: Ints, sizes: Ints, center: float
) -> tuple[Ints, Floats, Floats]:
    """Return the count, the sum and the squares about `center` of each run. Overwrites `values`."""
    sums = np.add.reduceat(values, firsts)
    if np.isnan(sums).any():
        gaps = np.flatnonzero(np.isnan(values))
        sizes = sizes - np.diff(np.searchsorted(gaps, firsts), append=len(gaps))
        values[gaps] = 0
        sums = np.add.reduceat(values, firsts)
        values[gaps] = center
    values -= center
    values *= values
    return sizes, sums, np.add.reduceat(values, firsts)


def _sum_weighted_runs(
    values: Floats, firsts: Ints, weights: Floats, center: float
) -> tuple[Floats, Floats, Floats]:
    gaps = np.isnan(values)
    if gaps.any():
        values[gaps], weights = 0, np.where(gaps, 0, weights)
    terms = weights, weights * values, weights * (values - center) ** 2
    counts, sums, squares = (np.add.reduceat(term, firsts) for term in terms)
    return counts, sums, squares


def _typical_value(values: Array) -> float:
    some = np.sort(values[:: 1 + len(values) // 100].astype(np.float64))
    some = some[np.isfinite(some)]
    return float(some[len(some) // 2]) if len(some) else 0.0
