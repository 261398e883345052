"""The ends and the centre that a user sets for a colour scale."""

import math
from dataclasses import dataclass
from numbers import Real

from matplotlib.colors import Colormap, Normalize, TwoSlopeNorm

from .. import _palette


@dataclass(frozen=True)
class Limits:
    """A figure's `vmin`, `vmax` and `center`. What is None is left to the values."""

    vmin: float | None = None
    vmax: float | None = None
    center: float | None = None

    def __post_init__(self) -> None:
        given = {name: getattr(self, name) for name in ("vmin", "center", "vmax")}
        given = {name: value for name, value in given.items() if value is not None}
        for name, value in given.items():
            if not (isinstance(value, Real) and math.isfinite(value)):
                raise ValueError(f"{name} must be a finite number or None, got {value!r}.")
        if list(given.values()) != sorted(set(given.values())):
            found = ", ".join(f"{name}={value}" for name, value in given.items())
            raise ValueError(f"Expected {' < '.join(given)}, got {found}.")

    def apply(self, scale: Normalize) -> Normalize:
        """Return `scale` with these limits. A free end lies as far from the centre as the other."""
        low, high = float(scale.vmin or 0), float(scale.vmax or 0)
        if self.center is not None:
            fixed = [end for end in (self.vmin, self.vmax) if end is not None]
            reach = max(abs(end - self.center) for end in fixed or (low, high))
            low, high = self.center - reach, self.center + reach
        span = high - low
        low = low if self.vmin is None else self.vmin
        high = high if self.vmax is None else self.vmax
        if low >= high:  # all values lie beyond the one end that is given
            low, high = (high - span, high) if self.vmin is None else (low, low + span)
        if self.center is None or self.vmin is None or self.vmax is None:
            return Normalize(low, high)
        return TwoSlopeNorm(self.center, low, high)

    def colours(self, usual: str | Colormap) -> str | Colormap:
        """Return `usual`, or with a centre the colours that are white there."""
        return usual if self.center is None else _palette.SIGNED


NO_LIMITS = Limits()
