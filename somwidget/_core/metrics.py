"""The table of metrics. Other modules ask a `Metric` for its properties, never for its name."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np

from .._types import Floats
from . import distances

# Those on the explorer's slider.
METRICS = (
    "euclidean", "manhattan", "chebyshev", "minkowski",
    "cosine", "correlation", "dtw", "cross_correlation",
)  # fmt: skip


@dataclass(frozen=True)
class Definition:
    """One row of the table.

    Attributes
    ----------
    distance
        A function from float64 rows and nodes to their distances, shape (rows, nodes).
    weight_power
        A column of weight w is multiplied by w to this power, so that weight 2 equals a second
        copy of it. It may be a function of Minkowski's p.
    parameter
        The estimator's parameter that `distance` and `align` take as their third argument.
    align
        A function from rows and their best matching units to the rows that are averaged.
    aligns
        Whether every row is aligned. Otherwise only rows with gaps are.
    angular, centered
        Whether a row's length is ignored, and whether its mean is too.
    slides, flips
        Whether values are compared across positions, and whether a row matches its negative.
    is_norm
        Whether the distance ignores a shift of all data, and grows in step with its scale.
    scales_columns
        Whether ``scaling="auto"`` standardizes the columns.
    max_features
        The widest rows that it takes.
    """

    distance: Callable[..., Floats]
    weight_power: float | Callable[[float], float]
    parameter: Literal["p", "dtw_band"] | None = None
    align: Callable[..., Floats] | None = None
    aligns: bool = False
    angular: bool = False
    centered: bool = False
    slides: bool = False
    flips: bool = False
    is_norm: bool = False
    scales_columns: bool = False
    max_features: int | None = None


_lp = partial(Definition, is_norm=True, scales_columns=True)
_angular = partial(Definition, weight_power=0.5, angular=True)

TABLE = {
    "euclidean": _lp(partial(distances.minkowski, p=2), 0.5),
    "manhattan": _lp(partial(distances.minkowski, p=1), 1),
    "chebyshev": _lp(partial(distances.minkowski, p=np.inf), 0),  # a copy changes no maximum
    "minkowski": _lp(distances.minkowski, lambda p: 1 / p, parameter="p"),
    "cosine": _angular(distances.angle, align=distances.resize),
    "correlation": _angular(
        partial(distances.angle, centered=True),
        align=partial(distances.resize, centered=True),
        centered=True,
    ),
    "dtw": Definition(
        distances.dtw,
        0.5,
        parameter="dtw_band",
        align=distances.warp,
        aligns=True,
        slides=True,
        is_norm=True,
        max_features=10_000,
    ),
    "cross_correlation": _angular(
        distances.cross_correlation, align=distances.shift, aligns=True, slides=True
    ),
    # These two are AMBER's correlations.
    "abs_correlation": _angular(
        partial(distances.angle, centered=True, flips=True),
        align=partial(distances.shift, slides=False, flips=True),
        aligns=True,
        centered=True,
        flips=True,
    ),
    "abs_cross_correlation": _angular(
        partial(distances.cross_correlation, flips=True),
        align=partial(distances.shift, flips=True),
        aligns=True,
        slides=True,
        flips=True,
    ),
}

LP_METRICS = tuple(name for name, row in TABLE.items() if row.scales_columns)
SIGN_BLIND_METRICS = tuple(name for name, row in TABLE.items() if row.flips)


@dataclass(frozen=True)
class Metric:
    """A row of the table, with the exponent for Minkowski and the band for DTW."""

    name: str = "euclidean"
    p: float = 3.0
    band: int | None = None

    @property
    def definition(self) -> Definition:
        """The metric's row of the table."""
        return TABLE[self.name]

    @property
    def angular(self) -> bool:
        """Whether only a row's direction counts."""
        return self.definition.angular

    @property
    def centered(self) -> bool:
        """Whether a row's mean is ignored."""
        return self.definition.centered

    @property
    def aligns(self) -> bool:
        """Whether a row is warped, shifted or flipped to match a prototype."""
        return self.definition.aligns

    @property
    def takes_gaps(self) -> bool:
        """Whether the distance means anything over a subset of the features."""
        return self.name not in TABLE or not self.aligns

    @property
    def weight_power(self) -> float:
        """The power of its weight that a column is multiplied by; weight 2 equals a second copy."""
        power = self.definition.weight_power
        return power(self.p) if callable(power) else power

    @property
    def largest_value(self) -> float:
        """The magnitude past which float32 sums of this metric could overflow."""
        return 1e11 if self.definition.parameter == "p" and self.p == 3 else 1e15

    def needs_fitting(self, *, gaps: bool) -> bool:
        """Return whether rows must be fitted to their winner before they are averaged.

        A row with gaps does not know its own length, so it takes that from the winner.
        """
        return self.aligns or (gaps and self.angular)

    def normalize(self, rows: Floats) -> Floats:
        """Return rows at unit length if the metric is angular, else unchanged."""
        return distances.unit_length(rows, centered=self.centered) if self.angular else rows

    def distances(self, rows: Floats, nodes: Floats) -> Floats:
        """Return the distance from each row to each node, in float64."""
        return self._apply(self.definition.distance, rows, nodes)

    def align(self, rows: Floats, targets: Floats) -> Floats:
        """Return each row warped, shifted, flipped or resized onto its target."""
        align = self.definition.align
        return rows if align is None else self._apply(align, rows, targets)

    def _apply(self, formula: Callable[..., Floats], rows: Floats, others: Floats) -> Floats:
        arguments: dict[str | None, Any] = {None: (), "p": (self.p,), "dtw_band": (self.band,)}
        extra = arguments[self.definition.parameter]
        return formula(rows.astype(np.float64), others.astype(np.float64), *extra)
