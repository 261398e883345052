"""What each metric asks of the rows, the prototypes and the kernels."""

from dataclasses import dataclass

import numpy as np

from .._types import Floats

LP_METRICS = ("euclidean", "manhattan", "chebyshev", "minkowski")
METRICS = (*LP_METRICS, "cosine", "correlation", "dtw", "cross_correlation")
# AMBER's correlations, under which a signal matches its negative.
SIGN_BLIND_METRICS = ("abs_correlation", "abs_cross_correlation")

_MINKOWSKI_FORMS = {1: "manhattan", 2: "euclidean", 3: "cubic", np.inf: "chebyshev"}


@dataclass(frozen=True)
class Metric:
    """A distance, with the exponent for Minkowski and the band for DTW."""

    name: str = "euclidean"
    p: float = 3.0
    band: int | None = None

    @property
    def form(self) -> str:
        """The simplest formula that gives this distance."""
        return _MINKOWSKI_FORMS.get(self.p, self.name) if self.name == "minkowski" else self.name

    @property
    def angular(self) -> bool:
        """Whether only a row's direction counts."""
        return self.name not in LP_METRICS and self.name != "dtw"

    @property
    def centered(self) -> bool:
        """Whether a row's mean is ignored."""
        return self.name in ("correlation", "abs_correlation")

    @property
    def aligns(self) -> bool:
        """Whether a row is warped, shifted or flipped to match a prototype."""
        return self.name in ("dtw", "cross_correlation", *SIGN_BLIND_METRICS)

    def needs_fitting(self, *, gaps: bool) -> bool:
        """Return whether rows must be fitted to their winner before they are averaged.

        A row with gaps does not know its own length, so it takes that from the winner.
        """
        return self.aligns or (gaps and self.angular)

    @property
    def takes_gaps(self) -> bool:
        """Whether the distance means anything over a subset of the features."""
        return not self.aligns

    @property
    def largest_value(self) -> float:
        """The magnitude past which float32 sums of this metric could overflow."""
        return 1e11 if self.form == "cubic" else 1e15

    def normalize(self, rows: Floats) -> Floats:
        """Return rows at unit length if the metric is angular, else unchanged.

        A row with gaps gets the share of unit length that its observed features are due.
        """
        if not self.angular:
            return rows
        observed = ~np.isnan(rows)
        gaps = not observed.all()
        counts = np.maximum(observed.sum(axis=1), 1) if gaps else rows.shape[1]
        values = np.where(observed, rows, 0.0) if gaps else rows
        wide = values.dtype.itemsize > 4
        values = values.astype(np.float64)
        if wide:  # squares of float64 values may overflow or vanish
            values /= np.maximum(np.abs(values).max(axis=1, keepdims=True), 1e-300)
        floor = 0.0
        if self.centered:
            means = np.einsum("ij->i", values) / counts
            values -= means[:, None] * observed if gaps else means[:, None]
            floor = 1e-28 * counts * means**2  # what rounding leaves of a constant row
        squares = np.einsum("ij,ij->i", values, values)
        values *= np.sqrt(counts / rows.shape[1] / np.where(squares > floor, squares, np.inf))[
            :, None
        ]
        return np.where(observed, values, np.nan) if gaps else values
