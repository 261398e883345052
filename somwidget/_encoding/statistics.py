"""Counts, moments and extremes of each column over all rows."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from .._backends import Backend
from .._input import Source
from .._types import Array, Floats
from .expansion import Expansion

# Means and deviations are rounded to this share of the range, so that the order in which the
# rows were added up cannot show in them.
_PRECISION = 2.0**-36

Window = tuple[Floats, Floats]


class ColumnStatistics(NamedTuple):
    """The values of each column that lie in some window; the sums are of (x − origin) / unit."""

    origin: Floats
    unit: Floats
    counts: Floats
    sums: Floats
    squares: Floats
    least: Floats
    greatest: Floats

    def plus(self, other: "ColumnStatistics") -> "ColumnStatistics":
        """Return the statistics of both sets of values."""
        return self._replace(
            counts=self.counts + other.counts,
            sums=self.sums + other.sums,
            squares=self.squares + other.squares,
            least=np.minimum(self.least, other.least),
            greatest=np.maximum(self.greatest, other.greatest),
        )

    def with_copies(self, values: Floats, counts: Floats) -> "ColumnStatistics":
        """Return the statistics with `counts` copies of one more value in each column."""
        z = np.where(counts > 0, values - self.origin, 0) / self.unit
        least, greatest = (np.where(counts > 0, values, end) for end in (np.inf, -np.inf))
        return self.plus(
            ColumnStatistics(
                self.origin, self.unit, counts, counts * z, counts * z * z, least, greatest
            )
        )

    def is_precise(self) -> bool:
        """Return whether no sum overflowed, vanished or lost its digits to a distant origin."""
        with np.errstate(over="ignore", invalid="ignore"):
            spread = self.squares * self.counts - self.sums * self.sums
            is_clear = (spread > 1e-200) & (100 * spread > self.sums * self.sums)
        return bool(((is_clear & (spread < np.inf)) | (self.least >= self.greatest)).all())

    def signature(self) -> float:
        """Return a number that changes with nearly any change of a value."""
        with np.errstate(all="ignore"):
            means = self.origin - self.least + self.sums / self.counts * self.unit
            shares = means / (self.greatest - self.least)
        return float(self.counts.sum() / self.counts.max() + shares.sum(where=np.isfinite(shares)))

    def moments(self) -> tuple[Floats, Floats]:
        """Return each column's mean and standard deviation; NaN if it has no value."""
        with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
            mean = self.sums / self.counts
            deviation = np.sqrt(np.maximum(self.squares / self.counts - mean * mean, 0))
            step = (self.greatest - self.least) * _PRECISION
            offset = np.rint((self.origin - self.least + mean * self.unit) / step) * step
            deviation = np.rint(deviation * self.unit / step) * step
        is_constant = self.least == self.greatest
        return self.least + np.where(is_constant, 0, offset), np.where(is_constant, 0, deviation)


def measure_columns(
    source: Source,
    expansion: Expansion,
    backend: Backend,
    origin: Floats,
    unit: Floats,
    windows: Sequence[Window],
) -> list[ColumnStatistics]:
    """Return the statistics of the transformed columns in each window, from one pass."""
    task = partial(_measure_block, expansion=expansion, origin=origin, unit=unit, windows=windows)
    return source.reduce(task, _add, backend)


def _measure_block(
    raw: Array,
    backend: Backend,
    expansion: Expansion,
    origin: Floats,
    unit: Floats,
    windows: Sequence[Window],
    weights: Floats | None = None,
) -> list[ColumnStatistics]:
    found = backend.column_statistics(
        expansion.transform(raw), origin, 1 / unit, np.array(windows), weights
    )
    return [ColumnStatistics(origin, unit, *lines) for lines in found]


def _add(a: list[ColumnStatistics], b: list[ColumnStatistics]) -> list[ColumnStatistics]:
    return list(map(ColumnStatistics.plus, a, b))
