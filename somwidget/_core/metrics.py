"""The table of metrics. Other modules ask a `Metric` for its properties, never for its name."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal

import numpy as np

from .._types import Bools, Floats
from . import distances

MetricLike = str | Callable[[Floats, Floats], Any]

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
        copy of it. It may be a function of Minkowski's p. Where no factor does that, it is 0 and
        the distance `takes` the weights.
    takes
        The fields of `Metric` that `distance` and `align` take as further arguments.
    aliases
        Other names for it.
    values
        What rows may hold. Nodes are kept within the same range.
    moments
        The moments of the training rows that it needs, and a function from them to `fitted`.
    align
        A function from rows and their best matching units to the rows that are averaged.
    aligns
        Whether every row is aligned. Otherwise only rows with gaps are.
    angular, centered
        Whether a row's length is ignored, and whether its mean is too.
    is_cosine
        Whether the distance is 1 − cos θ between the row, once aligned, and the node.
    slides, flips
        Whether values are compared across positions, and whether a row matches its negative.
    takes_gaps
        Whether the distance means anything over a subset of the features.
    takes_sparse
        Whether backends compute it from the stored values of sparse rows alone.
    is_norm
        Whether the distance ignores a shift of all data, and grows in step with its scale.
    scales_columns
        Whether ``scaling="auto"`` standardizes the columns.
    max_features
        The widest rows that it takes.
    """

    distance: Callable[..., Floats]
    weight_power: float | Callable[[float], float]
    takes: tuple[Literal["p", "band", "weights", "fitted", "function", "used"], ...] = ()
    aliases: tuple[str, ...] = ()
    values: Literal["any", "non-negative", "binary"] = "any"
    moments: tuple[Literal["variances", "covariance"], Callable[[Floats], Floats]] | None = None
    align: Callable[..., Floats] | None = None
    aligns: bool = False
    angular: bool = False
    centered: bool = False
    is_cosine: bool = False
    slides: bool = False
    flips: bool = False
    takes_gaps: bool = True
    takes_sparse: bool = False
    is_norm: bool = False
    scales_columns: bool = False
    max_features: int | None = None


_lp = partial(Definition, is_norm=True, scales_columns=True)
_angular = partial(Definition, weight_power=0.5, angular=True, is_cosine=True)


def _binary(formula: Callable[..., tuple[Any, Any]], *aliases: str) -> Definition:
    """Define a ratio of a, b, c and d: the features in both, the row, the node, and neither."""
    return Definition(partial(distances.binary, formula), 0, ("weights",), aliases, "binary")


TABLE = {
    "euclidean": _lp(
        partial(distances.minkowski, p=2), 0.5, aliases=("e", "eu", "euclid"), takes_sparse=True
    ),
    "manhattan": _lp(
        partial(distances.minkowski, p=1), 1, aliases=("cityblock", "c", "cb", "cblock")
    ),
    # A copy of a column changes no maximum.
    "chebyshev": _lp(
        partial(distances.minkowski, p=np.inf), 0, aliases=("ch", "cheb", "cheby", "chebychev")
    ),
    "minkowski": _lp(
        distances.minkowski, lambda p: 1 / p, takes=("p",), aliases=("m", "mi", "pnorm")
    ),
    "cosine": _angular(
        distances.angle, align=distances.resize, aliases=("cos",), takes_sparse=True
    ),
    "correlation": _angular(
        partial(distances.angle, centered=True),
        align=partial(distances.resize, centered=True),
        centered=True,
        aliases=("co",),
    ),
    "dtw": Definition(
        distances.dtw,
        0.5,
        takes=("band",),
        align=distances.warp,
        aligns=True,
        slides=True,
        is_norm=True,
        max_features=10_000,
    ),
    "cross_correlation": _angular(
        distances.cross_correlation, align=distances.shift, aligns=True, slides=True
    ),
    "sqeuclidean": Definition(
        partial(distances.from_scipy, "sqeuclidean"),
        0.5,
        aliases=("sqe", "sqeuclid"),
        scales_columns=True,
    ),
    "seuclidean": Definition(
        distances.standardized,
        0,
        takes=("weights", "fitted"),
        aliases=("s", "se"),
        moments=("variances", distances.standardizing),
        scales_columns=True,
    ),
    "mahalanobis": Definition(
        distances.mahalanobis,
        0,
        takes=("fitted",),
        aliases=("mah", "mahal"),
        moments=("covariance", distances.whitening),
        takes_gaps=False,
        scales_columns=True,
        max_features=2000,
    ),
    "braycurtis": Definition(partial(distances.from_scipy, "braycurtis"), 1, values="non-negative"),
    "canberra": Definition(partial(distances.from_scipy, "canberra"), 0, takes=("weights",)),
    "jensenshannon": Definition(
        distances.jensen_shannon,
        1,
        aliases=("js",),
        values="non-negative",
        align=distances.resize,
        angular=True,
    ),
    "hamming": _binary(lambda a, b, c, d: (b + c, a + b + c + d), "h", "ha", "hamm", "matching"),
    "jaccard": _binary(lambda a, b, c, _: (b + c, a + b + c), "j", "ja", "jacc"),
    "dice": _binary(lambda a, b, c, _: (b + c, 2 * a + b + c)),
    "sokalsneath": _binary(lambda a, b, c, _: (b + c, a / 2 + b + c)),
    "rogerstanimoto": _binary(lambda a, b, c, d: (b + c, (a + d) / 2 + b + c), "sokalmichener"),
    "russellrao": _binary(lambda a, b, c, d: (b + c + d, a + b + c + d)),
    "yule": _binary(lambda a, b, c, d: (2 * b * c, a * d + b * c)),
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

# The row for a user's function, of which nothing is known.
_FUNCTION = Definition(distances.call_function, 1, takes=("function", "used"))
_ALIASES = {alias: name for name, row in TABLE.items() for alias in row.aliases}


@dataclass(frozen=True)
class Metric:
    """A row of the table or a user's `function`, with the values of its parameters.

    `p` is Minkowski's exponent and `band` is DTW's. `used` marks the features of training space
    that take part. `weights` and `fitted` are for those alone.
    """

    name: str = "euclidean"
    p: float = 3.0
    band: int | None = None
    function: Callable[[Floats, Floats], Any] | None = field(default=None, compare=False)
    used: Bools | None = field(default=None, compare=False, repr=False)
    weights: Floats | None = field(default=None, compare=False, repr=False)
    fitted: Floats | None = field(default=None, compare=False, repr=False)

    @classmethod
    def of(cls, value: Any, p: float = 3.0, band: int | None = None) -> "Metric":
        """Return the metric for a name, an alias or a function."""
        if callable(value):
            return cls("function", p, band, value)
        name = _ALIASES.get(value.lower(), value.lower()) if isinstance(value, str) else ""
        if name not in TABLE:
            raise ValueError(
                f"metric must be one of {', '.join(map(repr, TABLE))}, or a function from "
                f"(rows, nodes) to their distances; got {value!r}."
            )
        return cls(name, p, band)

    def for_features(self, used: Bools, weights: Floats) -> "Metric":
        """Return the metric for a training space; `weights` has one for each of its features."""
        return replace(
            self, used=used, weights=None if (weights[used] == 1).all() else weights[used]
        )

    @property
    def definition(self) -> Definition:
        """The metric's row of the table."""
        return TABLE[self.name] if self.function is None else _FUNCTION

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
        return self.definition.takes_gaps and not self.aligns

    @property
    def weight_power(self) -> float:
        """The power of its weight that a column is multiplied by; weight 2 equals a second copy."""
        power = self.definition.weight_power
        return power(self.p) if callable(power) else power

    @property
    def largest_value(self) -> float:
        """The magnitude past which float32 sums of this metric could overflow."""
        return 1e11 if "p" in self.definition.takes and self.p == 3 else 1e15

    def needs_fitting(self, *, gaps: bool) -> bool:
        """Return whether rows must be fitted to their winner before they are averaged.

        A row with gaps does not know its own length, so it takes that from the winner.
        """
        return self.aligns or (gaps and self.angular)

    def normalize(self, rows: Floats) -> Floats:
        """Return points within the range that rows have, and at unit length if angular."""
        if (values := self.definition.values) != "any":
            rows = np.clip(rows, 0, 1 if values == "binary" else None)
        return distances.unit_length(rows, centered=self.centered) if self.angular else rows

    def distances(self, rows: Floats, nodes: Floats) -> Floats:
        """Return the distance from each row to each node, in float64."""
        return self._apply(self.definition.distance, rows, nodes)

    def align(self, rows: Floats, targets: Floats) -> Floats:
        """Return each row warped, shifted, flipped or resized onto its target."""
        align = self.definition.align
        return rows if align is None else self._apply(align, rows, targets)

    def _apply(self, formula: Callable[..., Floats], rows: Floats, others: Floats) -> Floats:
        extra = (getattr(self, name) for name in self.definition.takes)
        return formula(rows.astype(np.float64), others.astype(np.float64), *extra)
