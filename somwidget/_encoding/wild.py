"""The package's one rule for wild values.

A column's usual range is its central 90%. A value is wild if it lies farther outside that range
than the range is wide. For normal data these fences are about five deviations from the mean.
"""

from functools import cached_property
from typing import Any

import numpy as np

from .._types import Array, Bools, Floats, Ints

# Even in a Pareto tail, the k largest values are g times as far out as the next only once in gᵏ
# samples. Values that beat these odds, and are at least twice as far out, are glitches.
_GLITCH_ODDS = 12.0
_NINES = np.subtract.outer(10.0 ** np.arange(2, 8), (0.01, 0.1, 1, 2, 3)).ravel()
_GAP_CODES = np.unique(np.array([*_NINES, 32767, 32768, 65535, 2**31, 2**32], np.float32))
_LEAST_FILL_VALUE = 1e20


class SortedColumns:
    """The observed values of each column of some rows, in order."""

    def __init__(self, rows: Array) -> None:
        self._lines = np.array(rows.T, np.result_type(rows, np.float32), order="C")
        self._lines.sort(axis=1)
        self._each = np.arange(len(self._lines))
        self.counts: Ints = np.full(len(self._lines), len(rows))
        if np.isnan(self._lines[:, -1]).any():
            self.counts = self.counts - np.isnan(self._lines).sum(axis=1)

    def quantiles(self, shares: tuple[float, ...]) -> Floats:
        """Return linearly interpolated quantiles, a line per share; NaN for an empty column."""
        last = np.maximum(self.counts - 1, 0)
        ranks = np.multiply.outer(shares, last)
        below = ranks.astype(np.intp)
        low, high = self._at(below), self._at(np.minimum(below + 1, last))
        between: Floats = low + (high - low) * (ranks - below)
        return between

    @cached_property
    def central_range(self) -> Floats:
        """The ends of each column's central 90%; a short column loses up to three values."""
        last = np.maximum(self.counts - 1, 0)
        tail = np.maximum(last // 20, np.minimum(3, self.counts // 10))
        return self._at(np.array([tail, last - tail]))

    def is_flat(self) -> Bools:
        """Return in which columns nearly all values are equal, as in a rare flag or a peak."""
        flat: Bools = np.equal(*self.central_range)
        return flat

    def fences(self) -> tuple[Floats, Ints]:
        """Return the values below and above which each column is wild, shape (2, columns).

        Also return how many values the fences of each column rest on.
        """
        columns = self._without_gap_codes()
        usual, counts = columns.central_range.copy(), columns.counts.copy()
        if (flat := columns.is_flat()).any():
            # The few other values are then what the column says, so they set the range.
            lines, common = columns._lines[flat], usual[0, flat]
            others = SortedColumns(np.where(lines == common[:, None], np.nan, lines).T)
            low, high = others.central_range
            usual[:, flat] = np.fmin(low, common), np.fmax(high, common)
            counts[flat] = others.counts
        with np.errstate(over="ignore", invalid="ignore"):
            found = usual + np.multiply.outer((-1, 1), usual[1] - usual[0])
        return np.where(np.isnan(found), [[-np.inf], [np.inf]], found), counts

    def _at(self, ranks: Ints) -> Floats:
        return self._lines[self._each, ranks].astype(np.float64)

    def _without_gap_codes(self) -> "SortedColumns":
        """Return the columns without a far-off code such as −999, however common it is."""
        extremes = self._at(np.multiply.outer((0, 1), np.maximum(self.counts - 1, 0)))
        is_code, lines = is_gap_code(extremes), None
        for column in np.flatnonzero(is_code.any(axis=0)):
            for code in extremes[is_code[:, column], column]:
                line = self._lines[column, : self.counts[column]]
                rest = line[line != code]
                # Beside one other value, a code of two digits may as well be a flag's.
                is_telling = len(rest) and (rest[0] != rest[-1] or abs(code) > 100)
                if is_telling and is_glitch(code, 2, rest[0], rest[-1]):
                    lines = self._lines.copy() if lines is None else lines
                    lines[column, self._lines[column] == code] = np.nan
        return self if lines is None else SortedColumns(lines.T)


def fences(rows: Array) -> Floats:
    """Return the values below and above which each column of `rows` is wild, shape (2, columns).

    >>> fences(np.arange(101.0)[:, None]).ravel().tolist()
    [-85.0, 185.0]
    """
    return SortedColumns(rows).fences()[0]


def wild_rows(points: Array) -> Bools:
    """Return which points lie at a wild distance from the middle of all; gaps are skipped.

    >>> np.flatnonzero(wild_rows(np.append(np.arange(50.0), 999)[:, None])).tolist()
    [50]
    """
    middle = SortedColumns(points[:: -(-len(points) // 64)]).quantiles((0.5,))[0]
    offsets = points - middle.astype(np.result_type(points, np.float32))
    reaches = np.fmax.reduce(np.abs(offsets, out=offsets), axis=1, initial=0)
    wild: Bools = reaches > fences(reaches[:, None])[1, 0]
    return wild


def is_glitch(value: Any, count: Any, least: Any, greatest: Any) -> Bools:
    """Return whether `count` values from `value` outwards lie too far off to be a range's tail."""
    with np.errstate(over="ignore", invalid="ignore"):
        reach = np.maximum(np.subtract(greatest, value), np.subtract(value, least))
        factor = np.maximum(_GLITCH_ODDS ** (1 / np.maximum(count, 1)), 2)
        far: Bools = reach > factor * np.subtract(greatest, least)
    return far


def glitch_cells(rows: Array) -> Bools:
    """Return which wild cells are glitches, as opposed to the end of a long tail."""
    low, high = fences(rows)
    wild = (rows < low) | (rows > high)
    glitches = np.zeros(rows.shape, bool)
    for column in np.flatnonzero(wild.any(axis=0)):
        values = rows[:, column].astype(np.float64)
        tame = values[~wild[:, column] & ~np.isnan(values)]
        for sign in (1, -1):
            start, end = (sign * tame).min(), (sign * tame).max()
            tail = np.sort(sign * values[sign * values > end])
            gaps = is_glitch(tail, np.arange(len(tail), 0, -1), start, np.append(end, tail)[:-1])
            if gaps.any():
                glitches[:, column] |= sign * values >= tail[gaps.argmax()]
    return glitches


def is_gap_code(values: Floats) -> Bools:
    """Return which values instruments and surveys commonly write for "no value".

    >>> is_gap_code(np.array([-999.0, 65535.0, 9.97e36, 1000.0])).tolist()
    [True, True, True, False]
    """
    sizes = np.minimum(np.abs(values), _LEAST_FILL_VALUE).astype(np.float32)
    nearest = _GAP_CODES.take(_GAP_CODES.searchsorted(sizes), mode="clip")
    is_code: Bools = (sizes == nearest) | (np.abs(values) >= _LEAST_FILL_VALUE)
    return is_code
