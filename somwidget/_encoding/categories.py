"""A category column as one feature per level, with its rare levels pooled."""

from dataclasses import dataclass

import numpy as np

from .._input.columns import MOST_LEVELS as MOST_READ_LEVELS
from .._input.levels import level_positions
from .._input.schema import Levels
from .._types import Array, Floats, Ints

MOST_LEVELS = 100
POOLED_NAME = "(other)"
_RARE_SHARE = 0.01
_RARE_SHARE_OF_MEAN = 0.25  # so that many levels of equal size are not all rare


@dataclass(frozen=True, eq=False)
class Indicators:
    """The 0-or-1 features of an unordered column. `feature_of` gives each level's feature.

    Two rows of different levels lie √2 apart, as two rows typically do in a z-scored column.
    """

    levels: Levels
    feature_of: Ints

    @classmethod
    def fit(cls, levels: Levels) -> "Indicators":
        """Give each common level a feature, and all rare ones the last."""
        counts = np.array(levels.counts)
        share = min(_RARE_SHARE, _RARE_SHARE_OF_MEAN / len(counts))
        rare = counts < share * counts.sum()
        rare[np.argsort(-counts, kind="stable")[MOST_LEVELS:]] = True
        return cls(levels, np.where(rare, np.count_nonzero(~rare), np.cumsum(~rare) - 1))

    @property
    def n_features(self) -> int:
        """The number of features."""
        return int(self.feature_of.max()) + 1

    @property
    def n_pooled(self) -> int:
        """How many levels share the last feature; 0 if each level has its own."""
        n_last = int(np.count_nonzero(self.feature_of == self.n_features - 1))
        return n_last if n_last > 1 else 0

    def names(self, column: str) -> list[str]:
        """Return the features' names, such as ``plan=basic``."""
        shown = dict(zip(self.feature_of.tolist(), self.levels.values, strict=True))
        if self.n_pooled:
            shown[self.n_features - 1] = POOLED_NAME
        return [f"{column}={shown[feature]}" for feature in range(self.n_features)]

    def expand(self, codes: Array, out: Array) -> None:
        """Set the zeros in `out`, shape (rows, features), to the features of the levels `codes`."""
        missing = np.isnan(codes)
        known = np.where(missing, 0, codes).astype(np.intp)
        out[np.arange(len(out)), self.feature_of[known]] = 1
        out[missing] = np.nan

    def likeliest(self, shares: Floats) -> Floats:
        """Return the code of the likeliest level for each line of feature shares."""
        counts = np.array(self.levels.counts, np.float64)
        by_count = np.argsort(-counts, kind="stable")
        commonest = by_count[np.unique(self.feature_of[by_count], return_index=True)[1]]
        # The pooled feature's share is spread over its levels.
        fraction = counts[commonest] / np.maximum(np.bincount(self.feature_of, counts), 1)
        codes = commonest[np.nan_to_num(shares * fraction).argmax(axis=-1)]
        return np.where(np.isnan(shares).any(axis=-1), np.nan, codes)


def merge_levels(old: Levels, found: Levels) -> Levels:
    """Return the `old` levels in their places and then the new ones, up to the limit."""
    values, counts = list(old.values), list(old.counts)
    positions = level_positions(np.array(found.values, object), old)
    for position, value, count in zip(positions, found.values, found.counts, strict=True):
        if np.isnan(position):
            values.append(value)
            counts.append(count)
        else:
            counts[int(position)] += count
    if len(values) > MOST_READ_LEVELS:
        return old
    return Levels(tuple(values), tuple(counts))
