"""A sample of the rows that does not depend on their order, their units or where they are kept.

The rows are ranked along one fixed direction, and the sample takes evenly spread ranks.
"""

from dataclasses import dataclass
from functools import partial
from operator import add

import numpy as np

from .._backends import Backend
from .._input import Source, spread_positions
from .._types import Array, Bools, Floats, Ints
from .expansion import Expansion
from .statistics import ColumnStatistics

_PIVOTS = 2**16
_GAP_SHARE = -0.6180339887498949  # a gap ranks as a value this many ranges from zero would

Distinct = tuple[Floats, Ints, Array]  # sorted keys, how many rows have each, and one such row


@dataclass(frozen=True, eq=False)
class RowOrder:
    """A key for each row, which is the same for equal rows and almost never for others."""

    expansion: Expansion
    origin: Floats
    direction: Floats
    gap_terms: Floats

    @classmethod
    def of(cls, expansion: Expansion, columns: ColumnStatistics, used: Bools) -> "RowOrder":
        """Return the order for columns with these extremes, of which only the `used` count."""
        used = used & (columns.counts > 0)
        least, greatest = np.where(used, columns.least, 0), np.where(used, columns.greatest, 0)
        half_range = greatest / 2 - least / 2
        # No sum of some of these shares equals a sum of others, so rows of flags do not tie.
        shares = np.where(used, 2 + np.sin(np.cumsum(used) ** 2.0), 0)
        direction = np.where(half_range > 1e-300, shares / 2 / np.maximum(half_range, 1e-300), 0)
        origin = np.clip(0, least, greatest)  # subtracting a huge extreme would lose all digits
        return cls(expansion, origin, direction, (least - origin) * direction + _GAP_SHARE * shares)

    def keys(self, raw: Array, backend: Backend) -> list[Floats]:
        """Return the rows' keys, as a list of that one array."""
        values = self.expansion.transform(raw)
        return [backend.project(values, self.origin, self.direction, self.gap_terms)]

    def sample(self, source: Source, size: int, backend: Backend) -> Array:
        """Return up to `size` raw rows, in the order of their keys."""
        ranks = spread_positions(source.n_rows, size)
        if source.in_memory:
            (keys,) = source.per_row(self.keys, [np.empty(0)], backend)
            return source.take(np.argsort(keys)[ranks])
        # Not even the keys may fit in memory. So count the rows between pivots, and then gather
        # only those stretches that hold a wanted rank.
        step = -(-source.n_rows // max(_PIVOTS, 8 * size))
        pivots = np.unique(source.reduce(partial(self._some_keys, step=step), np.append, backend))
        counts = source.reduce(partial(self._count, pivots=pivots), add, backend)
        ends = np.cumsum(counts)
        stretches = np.searchsorted(ends, ranks, side="right")
        wanted = np.zeros(len(counts), bool)
        wanted[stretches] = True
        gather = partial(self._gather, pivots=pivots, wanted=wanted)
        _, repeats, rows = source.reduce(gather, _merge, backend)
        skipped = np.cumsum(counts * ~wanted)[stretches]
        found: Array = rows[np.searchsorted(np.cumsum(repeats), ranks - skipped, side="right")]
        return found

    def _some_keys(self, raw: Array, backend: Backend, step: int) -> Floats:
        return self.keys(raw[spread_positions(len(raw), -(-len(raw) // step))], backend)[0]

    def _count(self, raw: Array, backend: Backend, pivots: Floats) -> Ints:
        keys = np.sort(self.keys(raw, backend)[0])
        return np.diff(np.searchsorted(keys, pivots, side="right"), prepend=0, append=len(keys))

    def _gather(self, raw: Array, backend: Backend, pivots: Floats, wanted: Bools) -> Distinct:
        (keys,) = self.keys(raw, backend)
        order = np.argsort(keys)  # sorted keys find their stretches many times faster
        chosen = order[wanted[np.searchsorted(pivots, keys[order])]]
        return _distinct(keys[chosen], np.ones(len(chosen), np.int64), raw[chosen])


def _distinct(keys: Floats, repeats: Ints, rows: Array) -> Distinct:
    found, first, slots = np.unique(keys, return_index=True, return_inverse=True)
    return found, np.bincount(slots, repeats).astype(np.int64), rows[first]


def _merge(a: Distinct, b: Distinct) -> Distinct:
    return _distinct(*map(np.concatenate, zip(a, b, strict=True)))
