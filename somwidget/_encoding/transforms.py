"""Transforms of single columns, and their inverses."""

import math
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any

import numpy as np

from .._input.wording import quote
from .._types import Floats

TRANSFORMS = ("log", "sqrt", "rank", "asinh", "cyclic")
_CHOICES = "'log', 'sqrt', 'rank', 'asinh', ('asinh', cofactor) or ('cyclic', period)"
_MOST_KNOTS = 1001


@dataclass(frozen=True, eq=False)
class Transform:
    """One column's transform.

    `parameter` is asinh's cofactor or the period. `floor` is what a zero counts as under "log",
    and where the period starts under "cyclic". "rank" interpolates between the two lines of
    `knots`: values, and their ranks from 0 to 1.
    """

    name: str
    parameter: float = 1.0
    floor: float = 0.0
    knots: Floats = field(default_factory=lambda: np.zeros((2, 1)))

    @classmethod
    def parse(cls, column: object, given: Any) -> "Transform":
        """Return the transform that the user asked for, not yet fitted."""
        name, *rest = given if isinstance(given, tuple | list) and given else [given]
        is_known = isinstance(name, str) and name in TRANSFORMS
        if not is_known or len(rest) not in {"asinh": (0, 1), "cyclic": (1,)}.get(name, (0,)):
            raise ValueError(
                f"The transform of column {quote(column)} must be {_CHOICES}; got {quote(given)}."
            )
        parameter = rest[0] if rest else 1.0
        is_number = isinstance(parameter, Real) and not isinstance(parameter, bool)
        if not is_number or not 0 < float(parameter) < math.inf:
            raise ValueError(
                f"The {'period' if name == 'cyclic' else 'cofactor'} for column {quote(column)} "
                f"must be a positive number, got {quote(parameter)}."
            )
        return cls(str(name), float(parameter))

    def fit(self, sample: Floats, least: float, greatest: float, positive: float) -> "Transform":
        """Return the transform for a column with these extremes and this least `positive` value."""
        if self.name == "log":
            return replace(self, floor=positive / 2 if 0 < positive < math.inf else 1.0)
        if self.name == "cyclic" and least <= greatest:
            start = (least + greatest - self.parameter) / 2
            is_wrapped = greatest - least > self.parameter
            return replace(self, floor=0.0 if is_wrapped or start < 0 <= least else start)
        if self.name == "rank" and least <= greatest:
            values, counts = np.unique(sample[~np.isnan(sample)], return_counts=True)
            ranks = (np.cumsum(counts) - counts / 2) / max(counts.sum(), 1)
            kept = np.unique(np.linspace(0, len(values) - 1, min(len(values), _MOST_KNOTS)).round())
            knots = np.array([values, ranks])[:, kept.astype(np.intp)]
            knots = knots[:, (knots[0] >= least) & (knots[0] <= greatest)]
            # The sample may have missed the column's extremes.
            if not knots.size or least < knots[0, 0]:
                knots = np.column_stack([(least, 0.0), knots])
            if greatest > knots[0, -1]:
                knots = np.column_stack([knots, (greatest, 1.0)])
            return replace(self, knots=knots)
        return self

    def apply(self, values: Floats, where: str) -> Floats:
        """Return the transformed values; a cyclic column becomes angles. Errors name `where`."""
        if self.name in ("log", "sqrt") and (values < 0).any():
            raise ValueError(
                f"The {self.name!r} transform cannot take the negative value "
                f"{np.nanmin(values):g} in {where}. Use 'asinh', which is like the logarithm on "
                "both sides of zero, or replace the value with NaN if it marks a gap."
            )
        changed: Floats
        match self.name:
            case "log":
                changed = np.log(np.where(values == 0, self.floor, values))
            case "sqrt":
                changed = np.sqrt(values)
            case "asinh":
                changed = np.arcsinh(values / self.parameter)
            case "rank":
                changed = np.interp(values, self.knots[0], self.knots[1])
            case _:
                changed = values % self.parameter * (2 * np.pi / self.parameter)
        return np.where(np.isnan(values), np.nan, changed)

    def invert(self, values: Floats) -> Floats:
        """Undo `apply`."""
        restored: Floats
        with np.errstate(over="ignore"):
            match self.name:
                case "log":
                    restored = np.exp(values)
                case "sqrt":
                    restored = np.maximum(values, 0) ** 2
                case "asinh":
                    restored = np.sinh(values) * self.parameter
                case "rank":
                    restored = np.interp(values, self.knots[1], self.knots[0])
                case _:
                    turns = values / (2 * np.pi) - self.floor / self.parameter
                    # Rounding must not carry the period's start round to its end.
                    restored = self.floor + ((turns + 1e-7) % 1 - 1e-7).clip(0) * self.parameter
        return np.where(np.isnan(values), np.nan, restored)
