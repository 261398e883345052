"""How σ and η fall from their start to their end."""

import math
from typing import Any, NamedTuple

import numpy as np

from .lattice import Lattice, suggest_side
from .settings import Settings

DEFAULT_RATES = {"batch": (1.0, 1.0), "online": (0.5, 0.01)}

_LEVEL = 1e-4  # a relative change in QE below this is a plateau
# At this σ a neighbour pulls with 0.4% of the winner's strength, so prototypes keep their size.
_SMALL_MAP_SIGMA = 0.3
# A map with this many nodes is never small, however many rows it has.
_AMPLE_NODES = 400


def sigma_range(
    settings: Settings, lattice: Lattice, n_rows: int, *, has_context: bool = False
) -> tuple[float, float]:
    """Return σ at the first and the last epoch."""
    init = settings.init if isinstance(settings.init, str) else None
    widest, usual = lattice.default_sigma(settings.neighborhood, init)
    # Each node of a small map stands for a type of its own, which its neighbours would blur.
    size = lattice.n_nodes / min(suggest_side(n_rows) ** 2, _AMPLE_NODES)
    final = float(np.interp(size, (0.4, 0.75), (_SMALL_MAP_SIGMA, usual)))
    if has_context:
        final = usual  # a context steadies a path only where neighbours are alike
    elif settings.neighborhood == "bubble" and final > 0.65 * usual:
        final = usual  # a bubble has no strength between all and nothing
    return _fill(settings.sigma, (max(widest, usual), final))


def rate_range(settings: Settings) -> tuple[float, float]:
    """Return η at the first and the last epoch."""
    return _fill(settings.learning_rate, DEFAULT_RATES[settings.algorithm])


def _fill(given: tuple[float, ...], default: tuple[float, float]) -> tuple[float, float]:
    start = given[0] if given else default[0]
    return start, given[1] if len(given) == 2 else min(start, default[1])


def along(schedule: str, ends: tuple[float, float], u: Any) -> Any:
    """Return the value at progress `u`, from 0 to 1; a number or an array."""
    a, b = ends
    if a == b or schedule == "linear":
        return a + (b - a) * u
    if schedule == "cosine":
        return b + (a - b) * (1 + np.cos(np.pi * u)) / 2
    if min(a, b) == 0:
        # These curves never reach zero, so they run just above it and are lowered.
        lift = max(a, b) / 20
        return np.maximum(along(schedule, (a + lift, b + lift), u) - lift * (1 + 1e-12), 0)
    if schedule == "exponential":
        return a * np.exp(math.log(b / a) * u)
    return a / (1 + (a / b - 1) * u)


def longest_stride(epochs: int) -> int:
    """Return how many turns an epoch may cover. About twenty remain, for the map to follow σ."""
    return max(2, epochs // 20)


class PlanState(NamedTuple):
    """Where a fit stands in its schedule, and how its measures have steered it so far."""

    turn: int = 0
    stride: int = 1
    rate_gain: float = 1.0
    has_fallen: bool = False
    n_relocations: int = 0


class EpochPlan:
    """The turns 1 … `epochs` of a schedule, some of which a settled map skips.

    A map also settles under a wide σ, long before it fits the data. So it is hurried on rather
    than stopped, unless σ does not change.
    """

    def __init__(self, epochs: int, state: PlanState) -> None:
        self._epochs, self.turn, self.stride = epochs, state.turn, state.stride

    @property
    def next_turn(self) -> int | None:
        """The turn after this one, or None at the end."""
        goes_on = self.turn < self._epochs and self.stride
        return min(self.turn + self.stride, self._epochs) if goes_on else None

    def observe(self, *, settled: bool, can_stop: bool) -> None:
        """Double the stride after a turn that left the map `settled`, and else halve it."""
        if settled:
            self.stride = 0 if can_stop else min(2 * self.stride, longest_stride(self._epochs))
        else:
            self.stride = max(1, self.stride // 2)


class Rate:
    """The learning rate. If adaptive, QE's course bends the curve between its fixed ends."""

    def __init__(self, settings: Settings, state: PlanState) -> None:
        self._schedule, self._ends = settings.schedule, rate_range(settings)
        self._adaptive = settings.adaptive
        self.gain, self.has_fallen = state.rate_gain, state.has_fallen

    def at(self, u: Any) -> Any:
        """Return η at progress `u`."""
        rate = along(self._schedule, self._ends, u)
        if self.gain == 1:
            return rate
        return np.minimum(rate * self.gain ** (1 - u), max(self._ends))

    def observe(self, before: float, after: float) -> None:
        """Hold η up while QE falls, raise it further to leave a plateau, cut it when QE rises."""
        if self._adaptive:
            change = (after - before) / (before or 1.0)
            self.has_fallen |= change < -_LEVEL
            if change > _LEVEL and not self.has_fallen:
                return  # a wide σ first pulls any start together, which says nothing of η
            factor = 1.05 if change < -_LEVEL else 0.8 if change > _LEVEL else 1.15
            self.gain = min(max(self.gain * factor, 0.25), 4.0)
