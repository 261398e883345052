"""Bringing columns, or rows, to a common scale."""

from dataclasses import dataclass

import numpy as np

from .._types import Floats
from .wild import SortedColumns

COLUMN_SCALINGS = ("zscore", "zscore_trimmed", "robust", "minmax")
ROW_SCALINGS = ("l2", "zscore_sample", "robust_sample", "minmax_sample")

_ROUNDING = 8 * np.finfo(np.float64).eps


@dataclass(frozen=True, eq=False)
class Scaling:
    """A fitted scaling: ``(clip(x, low, high) − center) / scale``, then any scaling by row.

    `center` is NaN for a feature that plays no part: it had no value in training, or weight 0.
    """

    name: str
    center: Floats
    scale: Floats
    low: Floats
    high: Floats

    @classmethod
    def unbounded(cls, name: str, center: Floats, scale: Floats) -> "Scaling":
        """Return a scaling that clips nothing."""
        return cls(name, center, scale, np.full(len(center), -np.inf), np.full(len(center), np.inf))

    @classmethod
    def neutral(cls, name: str, n_features: int) -> "Scaling":
        """Return a scaling that leaves each column as it is."""
        return cls.unbounded(name, np.zeros(n_features), np.ones(n_features))

    def by_column(self, features: Floats) -> Floats:
        """Return the features clipped and scaled, as a new float64 array."""
        scaled: Floats = features.astype(np.float64)
        if self.name in COLUMN_SCALINGS or self.center.any():
            np.clip(scaled, self.low, self.high, out=scaled)
            scaled -= self.center
            scaled /= self.scale
        return scaled

    def apply(self, features: Floats, weights: Floats) -> Floats:
        """Return a new float64 array. In a row's own statistics, features count by `weights`."""
        scaled = self.by_column(features)
        if self.name in ROW_SCALINGS and len(scaled):
            center, scale = describe_lines(scaled, self.name.removesuffix("_sample"), weights)
            scaled -= center[:, None]
            scaled /= scale[:, None]
        return scaled


def usable_scale(scale: Floats, center: Floats) -> Floats:
    """Return 1 in place of a scale that is zero, missing or mere rounding."""
    return np.where(scale > _ROUNDING * np.abs(center), scale, 1.0)


def weighted_means(lines: Floats, weights: Floats) -> Floats:
    """Return the weighted mean of each line's observed values; 0 if it has none."""
    totals = (~np.isnan(lines) * weights).sum(axis=1)
    means: Floats = np.nansum(lines * weights, axis=1) / np.where(totals > 0, totals, 1)
    return means


def describe_lines(lines: Floats, statistic: str, weights: Floats) -> tuple[Floats, Floats]:
    """Return the centre and scale of each line's observed values."""
    if statistic == "robust":
        low, center, high = SortedColumns(lines.T).quantiles((0.25, 0.5, 0.75))
        return center, usable_scale(high - low, center)
    low, high = np.fmin.reduce(lines, axis=1), np.fmax.reduce(lines, axis=1)
    if statistic == "minmax":
        return low, usable_scale(high - low, low)
    is_zscore = statistic == "zscore"
    center = low + weighted_means(lines - low[:, None], weights) if is_zscore else low * 0
    reach = usable_scale(np.maximum(high - center, center - low), center)  # keeps squares in range
    squares = ((lines - center[:, None]) / reach[:, None]) ** 2
    total = weighted_means(squares, weights) if is_zscore else np.nansum(squares * weights, axis=1)
    return center, usable_scale(reach * np.sqrt(total), center)
