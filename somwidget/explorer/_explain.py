"""What sets some rows apart from the rest."""

import numpy as np
import pandas as pd

from .._input import slices
from .._types import Array, Bools, Floats

_SAMPLE_ROWS = 2000
# A glitch lies this many times the range of the middle 98% away from the median.
_GLITCH_RANGES = 10


def compare(values: Array, chosen: Bools, names: tuple[str, ...]) -> pd.DataFrame:
    """Return each feature's mean in the `chosen` rows and in the rest, ranked by Cohen's d.

    Gaps are skipped, and so are glitches in the rest, one of which would hide any difference in its
    column. A feature with no value on one of the sides has NaN and comes last.

    >>> rows = np.array([[0.0], [2.0], [4.0], [6.0]])
    >>> compare(rows, rows[:, 0] > 3, ("a",)).round(2)
             selected  rest  effect
    feature...
    a             5.0   1.0    2.83
    """
    sample = pd.DataFrame(values[:: -(-len(values) // _SAMPLE_ROWS)], dtype=np.float64)
    low, center, high = sample.quantile([0.01, 0.5, 0.99], interpolation="nearest").to_numpy()
    # Sums about a typical value lose no precision, however far from zero the data lies.
    center = np.nan_to_num(center)
    reach = np.where(high > low, _GLITCH_RANGES * (high - low), np.inf)
    parts = slices(*values.shape)
    counts, sums, squares = np.sum(
        [_moments(values[part] - center, chosen[part], reach) for part in parts], axis=0
    )
    with np.errstate(all="ignore"):
        means = sums / counts
        scatter = np.maximum(squares - sums * means, 0).sum(axis=0)
        spread = np.sqrt(scatter / np.maximum(counts.sum(axis=0) - 2, 1))
        difference = means[0] - means[1]
        effect = np.where(difference == 0, 0, difference / spread)
    table = pd.DataFrame(
        {"selected": means[0] + center, "rest": means[1] + center, "effect": effect},
        index=pd.Index(names, name="feature"),
    )
    return table.sort_values("effect", key=np.abs, ascending=False, kind="stable")


def _moments(block: Floats, chosen: Bools, reach: Floats) -> Floats:
    """Return the count, sum and sum of squares of each side, shape (3, 2, features)."""
    sides = np.stack([chosen, ~chosen]).astype(np.float64)
    squares = block * block
    usable = squares <= reach * reach
    counts = np.repeat(sides.sum(axis=1, keepdims=True), block.shape[1], axis=1)
    if not usable.all():
        usable |= chosen[:, None] & ~np.isnan(block)
        block, squares = np.where(usable, block, 0), np.where(usable, squares, 0)
        counts = sides @ usable
    return np.stack([counts, sides @ block, sides @ squares])
