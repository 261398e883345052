"""Samples of the rows that do not depend on their order, their units or where they are kept.

The rows are ranked along one fixed direction, and a sample takes evenly spread ranks. A weighted
row takes up as many ranks as its weight.
"""

from collections.abc import Callable
from functools import cached_property, partial
from operator import add
from typing import NamedTuple

import numpy as np

from .._backends import Backend
from .._input import Source, spread_positions
from .._input.sample_weights import repeated_positions, total_repeats
from .._types import Array, Bools, Floats, Ints
from .expansion import Expansion
from .statistics import ColumnStatistics

_PIVOTS = 2**16
_GAP_SHARE = -0.6180339887498949  # a gap ranks this many ranges below its column's least value


class RowKeys(NamedTuple):
    """A key for each row, which is the same for equal rows and almost never for others."""

    expansion: Expansion
    origin: Floats
    direction: Floats
    gap_terms: Floats

    @classmethod
    def of(cls, expansion: Expansion, columns: ColumnStatistics, used: Bools) -> "RowKeys":
        """Return the keys for columns with these extremes, of which only the `used` count."""
        least, greatest = np.where(used, (columns.least, columns.greatest), 0)
        half_range = greatest / 2 - least / 2
        # No sum of some of these shares equals a sum of others, so rows of flags do not tie.
        shares = (1 + np.sin(used.cumsum() ** 2.0) / 2) * used
        direction = shares * (half_range > 1e-300) / np.maximum(half_range, 1e-300)
        origin = np.minimum(np.maximum(least, 0), greatest)  # a huge extreme would cost all digits
        return cls(expansion, origin, direction, (least - origin) * direction + _GAP_SHARE * shares)

    def of_rows(self, raw: Array, backend: Backend) -> list[Floats]:
        """Return the rows' keys, as a list of that one array."""
        values = self.expansion.transform(raw)
        return [backend.project(values, self.origin, self.direction, self.gap_terms)]


class _Found(NamedTuple):
    """Sorted positions among some wanted keys, and one row that has each key."""

    slots: Ints
    rows: Array

    @classmethod
    def of(cls, slots: Ints, rows: Array) -> "_Found":
        distinct, first = np.unique(slots, return_index=True)
        return cls(distinct, rows[first])

    def plus(self, other: "_Found") -> "_Found":
        return _Found.of(*map(np.concatenate, zip(self, other, strict=True)))


class Sampler:
    """Draws samples of a source's raw rows."""

    def __init__(self, source: Source, keys: RowKeys, backend: Backend) -> None:
        self._source, self.keys, self._backend = source, keys, backend

    def sample(self, size: int) -> Array:
        """Return up to `size` raw rows, in the order of their keys."""
        return self.pool(size)(slice(None))

    def pool(self, size: int) -> Callable[[Ints | slice], Array]:
        """Return a function that takes some rows of `sample(size)`, copying no others if it can."""
        source = self._source
        ranks = spread_positions(total_repeats(source), size)
        if not source.in_memory:
            return self._gather(ranks + 0.5).__getitem__
        if source.weights is not None:
            ranks = repeated_positions(source.weights[self._ranking], ranks + 0.5)
        positions = self._ranking[ranks]
        return lambda some: source.take(positions[some])

    def order_signature(self) -> float:
        """Return a number that changes if the rows are put in another order."""
        rows = self._source.take(spread_positions(self._source.n_rows, 64))
        return float(self.keys.of_rows(rows, self._backend)[0] @ np.arange(len(rows)))

    @cached_property
    def _ranking(self) -> Ints:
        (keys,) = self._source.per_row(self.keys.of_rows, [np.empty(0)], self._backend)
        ranking: Ints = np.argsort(keys)
        return ranking.astype(np.int32) if 2**20 < len(keys) < 2**31 else ranking

    def _gather(self, ranks: Floats) -> Array:
        """Return the rows at `ranks` where the rows do not fit in memory."""
        wanted, slots = np.unique(self._keys_at(ranks), return_inverse=True)
        task = partial(_take_rows, self.keys, wanted)
        found = self._source.reduce(task, _Found.plus, self._backend)
        # Another worker may round a key differently, and then the next row stands in for it.
        rows: Array = found.rows[np.minimum(found.slots.searchsorted(slots), len(found.rows) - 1)]
        return rows

    def _keys_at(self, ranks: Floats) -> Floats:
        """Return the keys at `ranks`, without holding all of them.

        One pass counts the rows between pivots. Another gathers the stretches that hold a rank.
        """
        source, backend = self._source, self._backend
        step = -(-source.n_rows // max(_PIVOTS, 4 * len(ranks)))
        pivots = np.unique(source.reduce(partial(_some_keys, self.keys, step), np.append, backend))
        totals = source.reduce(partial(_weigh_stretches, self.keys, pivots), add, backend)
        stretches = repeated_positions(totals, ranks)
        wanted = np.zeros(len(totals), bool)
        wanted[stretches] = True
        skipped = np.cumsum(totals * ~wanted)[stretches]
        task = partial(_take_stretches, self.keys, pivots, wanted)
        keys, weights = np.hstack(source.reduce(task, add, backend))
        order = np.argsort(keys)
        found: Floats = keys[order[repeated_positions(weights[order], ranks - skipped)]]
        return found


def _some_keys(keys: RowKeys, step: int, raw: Array, backend: Backend, **_: Floats) -> Floats:
    return keys.of_rows(raw[spread_positions(len(raw), -(-len(raw) // step))], backend)[0]


def _locate(keys: Floats, pivots: Floats) -> tuple[Ints, Ints]:
    """Return the keys' order, and in that order the stretch between pivots that holds each."""
    order = np.argsort(keys)  # sorted keys find their stretches many times faster
    return order, np.searchsorted(pivots, keys[order])


def _weigh_stretches(
    keys: RowKeys, pivots: Floats, raw: Array, backend: Backend, weights: Floats | None = None
) -> Floats:
    order, stretches = _locate(keys.of_rows(raw, backend)[0], pivots)
    totals = np.bincount(stretches, None if weights is None else weights[order], len(pivots) + 1)
    return totals.astype(np.float64)


def _take_stretches(
    keys: RowKeys,
    pivots: Floats,
    wanted: Bools,
    raw: Array,
    backend: Backend,
    weights: Floats | None = None,
) -> list[Floats]:
    """Return the keys in the wanted stretches above their weights, as a list of that one array."""
    (found,) = keys.of_rows(raw, backend)
    order, stretches = _locate(found, pivots)
    chosen = order[wanted[stretches]]
    return [np.array([found[chosen], np.ones(len(chosen)) if weights is None else weights[chosen]])]


def _take_rows(keys: RowKeys, wanted: Floats, raw: Array, backend: Backend, **_: Floats) -> _Found:
    (found,) = keys.of_rows(raw, backend)
    order, slots = _locate(found, wanted)
    is_wanted = wanted[np.minimum(slots, len(wanted) - 1)] == found[order]
    return _Found.of(slots[is_wanted], raw[order[is_wanted]])
