"""Bringing columns, or rows, to a common scale."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from .._backends import Backend
from .._input import Schema, Source, read_matching_table, slices, spread_positions
from .._types import Array, Floats

COLUMN_SCALINGS = ("zscore", "zscore_trimmed", "robust", "minmax")
ROW_SCALINGS = ("l2", "zscore_sample", "robust_sample", "minmax_sample")

# A wild value lies more than five times the width of its column's central 98% outside that range.
_WILD_HALF_WIDTHS = 11.0
_QUARTILE_ROWS = 200_000  # for rows that are not in memory
_ROUNDING = 8 * np.finfo(np.float64).eps


@dataclass(frozen=True, eq=False)
class Scaler:
    """A fitted scaling: ``(x − center) / scale`` by column, then any scaling by row.

    `center` is NaN for a column that had no value in training, which stays missing for good.
    """

    name: str
    center: Floats
    scale: Floats
    columns: tuple[str, ...] | None = None

    @property
    def schema(self) -> Schema:
        """The columns that are read."""
        return Schema(len(self.center), self.columns)

    @cached_property
    def is_identity(self) -> bool:
        """Whether rows come out as they went in."""
        return self.name == "none" and not self.center.any()

    def transform(self, X: Any) -> Floats:
        """Return the scaled rows of an array or DataFrame."""
        values = read_matching_table(X, self.schema).values
        refuse_infinity(values, self.columns)
        return self.apply(values)

    def inverse_transform(self, X: Any) -> Floats:
        """Return scaled values in the user's units. A scaling by row cannot be undone."""
        restored: Floats = np.asarray(X) * self.scale + self.center
        return restored

    def apply(self, values: Array) -> Floats:
        """Return a new float64 array of the scaled `values`, which are not checked."""
        scaled: Floats = values.astype(np.float64)
        if self.name in COLUMN_SCALINGS or self.center.any():
            scaled -= self.center
            scaled /= self.scale
        if self.name in ROW_SCALINGS:
            center, scale = _describe_lines(scaled, self.name.removesuffix("_sample"))
            scaled -= center[:, None]
            scaled /= scale[:, None]
        return scaled


def name_column(columns: tuple[str, ...] | None, position: int) -> str:
    """Return how an error message refers to a column."""
    return f"column {columns[position]!r}" if columns else f"column {position}"


def refuse_infinity(values: Array, columns: tuple[str, ...] | None) -> None:
    """Raise if any value is infinite."""
    infinite = np.isinf(values)
    if infinite.any():
        where = name_column(columns, int(infinite.any(axis=0).argmax()))
        raise ValueError(
            f"X holds infinity (inf) in {where}. Replace it with a number, or with NaN for a gap."
        )


def fit_scaler(name: str, source: Source, sample: Array, backend: Backend) -> Scaler:
    """Fit the scaling called `name` on all rows; `sample` is a spread of them."""
    center: Floats = np.zeros(source.schema.n_columns)
    scale: Floats = np.ones(source.schema.n_columns)
    complete = bool(np.isfinite(sample).all())
    if not complete:
        refuse_infinity(sample, source.schema.names)
    if name in COLUMN_SCALINGS or (not complete and np.isnan(sample).all(axis=0).any()):
        sums = _sum_columns(source, sample, name, backend)
        if name in COLUMN_SCALINGS:
            center, scale = _quartiles(source) if name == "robust" else sums.describe(name)
        # A column so sparse that the quartiles' sample missed it is left unscaled.
        center = np.where(sums.counts > 0, np.where(np.isnan(center), 0, center), np.nan)
    return Scaler(name, center, scale, source.schema.names)


def quantiles(lines: Floats, shares: tuple[float, ...]) -> list[Floats]:
    """Return linearly interpolated quantiles of each line's observed values; NaN if it has none."""
    ordered, last = _sort_lines(lines)
    line = np.arange(len(lines))
    found: list[Floats] = []
    for share in shares:
        below = (last * share).astype(np.intp)
        low, high = ordered[line, below], ordered[line, np.minimum(below + 1, last)]
        found.append(low + (high.astype(np.float64) - low) * (last * share - below))
    return found


def _sort_lines(lines: Array) -> tuple[Floats, Array]:
    """Return each line in order, and the position of its last observed value."""
    ordered = np.array(lines, np.result_type(lines, np.float32), order="C")
    ordered.sort(axis=1)
    last = np.full(len(lines), lines.shape[1] - 1)
    if np.isnan(ordered[:, -1]).any():
        last = np.maximum(last - np.isnan(ordered).sum(axis=1), 0)
    return ordered, last


def _usable_scale(scale: Floats, center: Floats) -> Floats:
    """Return 1 in place of a scale that is zero, missing or mere rounding."""
    return np.where(scale > _ROUNDING * np.abs(center), scale, 1.0)


def _describe_lines(lines: Floats, statistic: str) -> tuple[Floats, Floats]:
    """Return the centre and scale of each line's observed values."""
    if statistic == "robust":
        low, center, high = quantiles(lines, (0.25, 0.5, 0.75))
        return center, _usable_scale(high - low, center)
    low, high = np.fmin.reduce(lines, axis=1), np.fmax.reduce(lines, axis=1)
    if statistic == "minmax":
        return low, _usable_scale(high - low, low)
    center, counts = np.zeros(len(lines)), np.ones(len(lines))
    if statistic == "zscore":
        counts = np.maximum((~np.isnan(lines)).sum(axis=1), 1)
        center = low + np.nansum(lines - low[:, None], axis=1) / counts
    reach = _usable_scale(np.maximum(high - center, center - low), center)  # keeps squares in range
    squares = np.nansum(((lines - center[:, None]) / reach[:, None]) ** 2, axis=1)
    return center, _usable_scale(reach * np.sqrt(squares / counts), center)


def _quartiles(source: Source) -> tuple[Floats, Floats]:
    values = source.rows_in_memory
    if values is None:
        values = source.take(spread_positions(source.n_rows, _QUARTILE_ROWS))
    parts = [_describe_lines(values[:, some].T, "robust") for some in slices(*values.shape[::-1])]
    center, scale = np.concatenate(parts, axis=1)
    return center, scale


class _Gauge(NamedTuple):
    """A rough centre and width for each column, so that sums neither cancel nor overflow."""

    middle: Floats
    half_width: Floats
    limit: Floats  # in half-widths; values beyond it are left out


class _Sums(NamedTuple):
    """Column statistics that add up over blocks; `first` and `second` are in gauge units."""

    gauge: _Gauge
    counts: Floats
    first: Floats
    second: Floats
    low: Floats
    high: Floats

    def plus(self, other: "_Sums") -> "_Sums":
        added = (self.counts + other.counts, self.first + other.first, self.second + other.second)
        return _Sums(
            self.gauge, *added, np.fmin(self.low, other.low), np.fmax(self.high, other.high)
        )

    def describe(self, name: str) -> tuple[Floats, Floats]:
        if name == "minmax":
            return self.low, _usable_scale(self.high - self.low, self.low)
        counts = np.maximum(self.counts, 1)
        mean = self.first / counts
        deviation = np.sqrt(np.maximum(self.second / counts - mean**2, 0))
        center = self.gauge.middle + mean * self.gauge.half_width
        return center, _usable_scale(deviation * self.gauge.half_width, center)


def _sum_columns(source: Source, sample: Array, name: str, backend: Backend) -> _Sums:
    ordered, last = _sort_lines(sample.T)
    tail = np.maximum(last // 100, np.minimum(3, (last + 1) // 10))
    line = np.arange(len(ordered))
    ends = ordered[line, [tail, last - tail]].astype(np.float64)
    low, high = np.where(np.isnan(ends), 0.0, ends)
    middle, half_width = low / 2 + high / 2, high / 2 - low / 2
    # Where nearly all values are equal, as in an indicator column, the rest are the signal.
    varies = half_width > _ROUNDING * np.abs(middle)
    gauge = _Gauge(
        middle,
        np.where(varies, half_width, np.where(middle != 0, np.abs(middle), 1.0)),
        np.where(varies & (name == "zscore_trimmed"), _WILD_HALF_WIDTHS, np.inf),
    )
    task = partial(_sum_block, gauge=gauge, extremes=name == "minmax", columns=source.schema.names)
    return source.reduce(task, _Sums.plus, backend)


def _sum_block(
    block: Array,
    backend: Backend,
    gauge: _Gauge,
    extremes: bool,
    columns: tuple[str, ...] | None,
) -> _Sums:
    parts, shrink = slices(*block.shape), 1 / gauge.half_width
    sums = np.empty((len(parts), 3, block.shape[1]))

    def task(k: int) -> None:
        sums[k] = backend.moments(block[parts[k]], gauge.middle, shrink, gauge.limit)

    backend.for_each(task, range(len(parts)), 30e-6)
    counts, first, second = sums.sum(axis=0)
    if np.isinf(second).any():
        refuse_infinity(block, columns)
        where = name_column(columns, int(np.isinf(second).argmax()))
        raise ValueError(f"X holds a value too large to scale in {where}. Use NaN for a gap.")
    low = high = np.zeros(block.shape[1])
    if extremes:
        low, high = (f.reduce(block, axis=0).astype(np.float64) for f in (np.fmin, np.fmax))
    return _Sums(gauge, counts, first, second, low, high)
