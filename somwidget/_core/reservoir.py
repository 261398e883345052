"""A bounded sample that stands for all rows of a stream so far."""

from typing import NamedTuple

import numpy as np

from .._sparse_rows import stack
from .._types import Array, Floats


class Reservoir(NamedTuple):
    """Raw rows kept by priority sampling (Duffield, Lund and Thorup, 2007).

    A row's priority is its weight over a uniform random number. Those above `threshold` are kept,
    and each then stands for its own weight or the threshold, whichever is more. `total` is the
    weight of all rows seen. `ordered_at` is the total and the QE when the map last went through
    its whole schedule.
    """

    rows: Array
    weights: Floats
    priorities: Floats
    threshold: float
    total: float
    ordered_at: tuple[float, float] = (0.0, 0.0)

    @classmethod
    def of(cls, rows: Array, weights: Floats, size: int | None = None) -> "Reservoir":
        """Return a reservoir that holds these rows, or `size` of them."""
        empty = cls(rows[:0], weights[:0], weights[:0], 0.0, 0.0)
        return empty.plus(rows, weights, size or len(rows))

    @property
    def stands_for(self) -> Floats:
        """How many rows of the stream each kept row stands for."""
        estimates = np.maximum(self.weights, self.threshold)
        return estimates * (self.total / float(estimates.sum()))

    def plus(self, rows: Array, weights: Floats, size: int) -> "Reservoir":
        """Return the reservoir of at most `size` rows after these further ones."""
        uniform = 1 - np.random.default_rng(int(self.total)).random(len(rows))
        priorities, threshold = np.append(self.priorities, weights / uniform), self.threshold
        if len(priorities) > size:
            threshold = max(threshold, float(np.partition(priorities, -size - 1)[-size - 1]))
        kept, n_old = priorities > threshold, len(self.rows)
        return self._replace(
            rows=stack([self.rows[kept[:n_old]], rows[kept[n_old:]]]),
            weights=np.append(self.weights, weights)[kept],
            priorities=priorities[kept],
            threshold=threshold,
            total=self.total + float(weights.sum()),
        )
