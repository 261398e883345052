"""Fitting a scaling by column, and the bounds of the default one."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from .._input import slices, spread_positions
from .._types import Array, Bools, Floats
from .scaling import Scaling, describe_lines
from .statistics import ColumnStatistics, Window
from .wild import SortedColumns, is_gap_code, is_glitch

BOUND = 5.0  # no scaled value lies farther from zero
_TAIL_BOUND = 3.0  # nor do 99% of a column's values, or any where nearly all are equal
_TAILS = (0.005, 0.995)
_FENCE_ROWS = 1024
_ENOUGH_VALUES = 200
_FEWEST_VALUES = 20
_FEWEST_IN_A_GROUP = 3
_FLOAT32_ROUNDING = 16 * float(np.finfo(np.float32).eps)
_FLOAT64_ROUNDING = 64 * float(np.finfo(np.float64).eps)

Measure = Callable[[Floats, Floats, Sequence[Window]], list[ColumnStatistics]]


class WildCells(NamedTuple):
    """The wild cells on one side of a column: how many, the nearest and the most extreme."""

    column: int
    n_cells: int
    nearest: float
    extreme: float
    is_stray: bool  # a code for a gap or a lone glitch, as opposed to a tail or a group


def fit_plain(name: str, whole: ColumnStatistics, sample: Array, measure: Measure) -> Scaling:
    """Return "zscore" or "minmax" for columns with the statistics `whole`."""
    scale: Floats
    if name == "minmax":
        center, scale = whole.least, whole.greatest - whole.least
    else:
        if not whole.is_precise():
            (whole,) = measure(
                *_middle_and_reach(whole.least, whole.greatest), [_everything(whole)]
            )
        center, scale = whole.moments()
    is_constant = _is_rounding(whole.least, whole.greatest, sample)
    return Scaling.unbounded(name, center, np.where(is_constant, _unit_of(whole), scale))


def fit_robust(rows: Array) -> Scaling:
    """Return "robust" by the quartiles of `rows`."""
    parts = [
        describe_lines(rows[:, some].T, "robust", np.ones(1)) for some in slices(*rows.shape[::-1])
    ]
    center, scale = np.concatenate(parts, axis=1)
    return Scaling.unbounded("robust", np.nan_to_num(center), scale)


def fit_bounded(
    whole: ColumnStatistics, sample: Array, measure: Measure
) -> tuple[Scaling, list[WildCells]]:
    """Return "zscore_trimmed", under which no cell and no column can take over the map."""
    ordered = SortedColumns(sample[spread_positions(len(sample), _FENCE_ROWS)])
    low, high = _fences(whole, sample, ordered)
    wild: list[WildCells] = []
    if (whole.least < low).any() or (whole.greatest > high).any() or not whole.is_precise():
        whole, (low, high), wild = _clip_wild(whole, low, high, measure)
    center, deviation = whole.moments()
    least, greatest = whole.least, whole.greatest
    with np.errstate(invalid="ignore", over="ignore"):
        reach = np.maximum(greatest - center, center - least)
        tail_low, tail_high = np.clip(ordered.quantiles(_TAILS), least, greatest)
        tail = np.where(ordered.is_flat(), reach, np.fmax(tail_high - center, center - tail_low))
        scale = np.maximum(np.fmax(deviation, tail / _TAIL_BOUND), reach / BOUND)
        # The variance reaches this bound only if every value is one of the two extremes.
        share = (center - least) / (greatest - least)
        is_flag = (deviation / (greatest - least)) ** 2 >= share * (1 - share) - 1e-9
        # Its values lie 2 apart if they are equally common, as in a z-score, and 1 if one is rare.
        scale = np.where(is_flag, (greatest - least) / (1 + 4 * share * (1 - share)), scale)
    is_constant = _is_rounding(least, greatest, sample) | ~(scale > 0)
    scale = np.where(is_constant, _unit_of(whole), scale)
    reach = np.where(is_constant, 0, BOUND * scale)
    bounds = np.clip(
        [np.minimum(low, least), np.maximum(high, greatest)], center - reach, center + reach
    )
    # What rounding leaves beyond the fences of a constant column is not worth a note.
    wild = [
        c
        for c in wild
        if not is_constant[c.column]
        or abs(c.extreme - center[c.column]) > _FLOAT32_ROUNDING * abs(center[c.column])
    ]
    return Scaling("zscore_trimmed", center, scale, *bounds), wild


def _fences(whole: ColumnStatistics, sample: Array, ordered: SortedColumns) -> Floats:
    """Return the fences from the `ordered` part of the sample, or all of it for sparse columns."""
    fences, counts = ordered.fences()
    is_sparse = (counts < _ENOUGH_VALUES) & (ordered.counts < whole.counts)
    if is_sparse.any():
        more = SortedColumns(sample[:, is_sparse])
        found, counts = more.fences()
        extremes = np.array([whole.least, whole.greatest])[:, is_sparse]
        # A handful of values out of many says too little to call the others wild.
        is_unsure = (counts < _FEWEST_VALUES) & (more.counts < whole.counts[is_sparse])
        is_open = is_unsure & ~is_gap_code(extremes)
        fences[:, is_sparse] = np.where(is_open, [[-np.inf], [np.inf]], found)
    return fences


def _clip_wild(
    whole: ColumnStatistics, low: Floats, high: Floats, measure: Measure
) -> tuple[ColumnStatistics, list[Floats], list[WildCells]]:
    """Return the statistics after clipping, the bounds, and the cells that were clipped."""
    bottom, top = _everything(whole)
    windows = [(low, high), (bottom, np.nextafter(low, bottom)), (np.nextafter(high, top), top)]
    usual = np.maximum(whole.least, low), np.minimum(whole.greatest, high)
    tame, below, above = measure(*_middle_and_reach(*usual), windows)
    clipped, bounds, wild = tame, [], []
    for side, fence, last_tame, nearest, extreme in (
        (below, low, tame.least, below.greatest, below.least),
        (above, high, tame.greatest, above.least, above.greatest),
    ):
        is_far = is_glitch(nearest, side.counts, tame.least, tame.greatest)
        is_code = is_gap_code(nearest) & (is_far | (nearest == extreme))
        is_stray = (side.counts > 0) & (is_code | (is_far & (side.counts < _FEWEST_IN_A_GROUP)))
        wild += [
            WildCells(k, int(side.counts[k]), nearest[k], extreme[k], bool(is_stray[k]))
            for k in np.flatnonzero(side.counts).tolist()
        ]
        # A stray value is no measurement. It must not shift the mean, or lead a prototype out of
        # the column's real range.
        clipped = clipped.with_copies(fence, side.counts * ~is_stray)
        bounds.append(np.where(is_stray, last_tame, fence))
    return clipped, bounds, sorted(wild)


def _everything(columns: ColumnStatistics) -> Window:
    return np.full(len(columns.counts), -np.inf), np.full(len(columns.counts), np.inf)


def _middle_and_reach(least: Floats, greatest: Floats) -> tuple[Floats, Floats]:
    """Return an origin and a unit in which sums of these values keep their digits."""
    least, greatest = np.where(least <= greatest, [least, greatest], 0)
    return least / 2 + greatest / 2, np.maximum(greatest / 2 - least / 2, 1e-300)


def _is_rounding(least: Floats, greatest: Floats, sample: Array) -> Bools:
    """Return which columns vary only as rounding would make them, as sums of shares do."""
    with np.errstate(over="ignore"):
        spread, size = greatest - least, np.maximum(np.abs(least), np.abs(greatest))
    constant: Bools = spread <= _FLOAT64_ROUNDING * size
    for k in np.flatnonzero(~constant & (spread <= _FLOAT32_ROUNDING * size) & (size < 1e38)):
        values = np.unique(sample[(sample[:, k] >= least[k]) & (sample[:, k] <= greatest[k]), k])
        narrowed = values.astype(np.float32)
        # Whole numbers are exact as they stand, unless they are what float32 rounds to.
        is_exact = (np.append(values, spread[k]) % 1 == 0).all() and (
            size[k] < 2**24 or (values != narrowed).any()
        )
        constant[k] = not is_exact and len(np.unique(narrowed)) == len(values)
    return constant


def _unit_of(constant: ColumnStatistics) -> Floats:
    """Return the scale of a constant column: 1, or more where its rounding would show."""
    with np.errstate(over="ignore"):
        return np.maximum(1e4 * (constant.greatest - constant.least), 1.0)
