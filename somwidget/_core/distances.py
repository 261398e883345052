"""The formulas behind the table in `metrics`, in plain NumPy.

A distance takes float64 rows and nodes, and returns a table with a line per row. An alignment
takes rows and one target for each, and returns the rows as they are to be averaged.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from .._types import Bools, Floats, Ints


def unit_length(rows: Floats, *, centered: bool) -> Floats:
    """Return rows at unit length, and if `centered` with mean zero.

    A row with gaps gets the share of unit length that its observed features are due.
    """
    observed = ~np.isnan(rows)
    gaps = not observed.all()
    counts = np.maximum(observed.sum(axis=1), 1) if gaps else rows.shape[1]
    values = np.where(observed, rows, 0.0) if gaps else rows
    wide = values.dtype.itemsize > 4
    values = values.astype(np.float64)
    if wide:  # squares of float64 values may overflow or vanish
        values /= np.maximum(np.abs(values).max(axis=1, keepdims=True), 1e-300)
    floor = 0.0
    if centered:
        means = np.einsum("ij->i", values) / counts
        values -= means[:, None] * observed if gaps else means[:, None]
        floor = 1e-28 * counts * means**2  # what rounding leaves of a constant row
    squares = np.einsum("ij,ij->i", values, values)
    values *= np.sqrt(counts / rows.shape[1] / np.where(squares > floor, squares, np.inf))[:, None]
    return np.where(observed, values, np.nan) if gaps else values


def minkowski(rows: Floats, nodes: Floats, p: float) -> Any:
    """(Σ |x − w|^p)^(1/p) over the observed features."""
    observed = ~np.isnan(rows)[:, None]
    if observed.all() and p in (1, 2, 3, np.inf):
        return cdist(rows, nodes, "minkowski", p=p)
    differences = np.where(observed, np.abs(rows[:, None] - nodes), 0)
    largest = np.maximum(differences.max(axis=2), 1e-300)  # keeps high powers in range
    return largest * np.linalg.norm(differences / largest[..., None], ord=p, axis=2)


def angle(rows: Floats, nodes: Floats, *, centered: bool = False, flips: bool = False) -> Any:
    """1 − cos θ over the observed features; if it `flips`, a row also matches its negative."""
    observed = ~np.isnan(rows)[:, None]
    masked = np.where(observed, nodes, np.nan)
    w = unit_length(masked.reshape(-1, rows.shape[1]), centered=centered).reshape(masked.shape)
    share = np.maximum(observed.mean(axis=2), 1e-300)
    cosines = np.nansum(unit_length(rows, centered=centered)[:, None] * w, axis=2) / share
    return np.maximum(1 - (np.abs(cosines) if flips else cosines), 0)


def dtw(rows: Floats, nodes: Floats, band: int | None) -> Any:
    """√D for D(i, j) = (x_i − w_j)² + min(D(i−1, j), D(i, j−1), D(i−1, j−1)), |i − j| ≤ band."""
    return np.sqrt(_dtw_costs(rows[:, None], nodes[None], band)[-1, -1])


def cross_correlation(rows: Floats, nodes: Floats, *, flips: bool = False) -> Any:
    """1 − max over lags s of Σ x_(i+s)·w_i / (|x||w|), padding with zeros."""
    x, w = (unit_length(points, centered=False) for points in (rows, nodes))
    products = _shifts(x, rows.shape[1] - 1) @ w.T
    peaks = (np.abs(products) if flips else products).max(axis=1)
    both_zero = np.logical_and.outer(~rows.any(axis=1), ~nodes.any(axis=1))
    return np.where(both_zero, 0.0, np.maximum(1 - peaks, 0))


def from_scipy(name: str, rows: Floats, nodes: Floats, weights: Floats | None = None) -> Any:
    """Return SciPy's distance over each row's observed features; 0/0 is 0."""
    measure: Callable[..., Floats] = partial(cdist, metric=name)
    table = np.empty((len(rows), len(nodes)))
    for some, seen in _gap_patterns(rows):
        options = {} if weights is None else {"w": weights[seen]}
        table[some] = measure(rows[some][:, seen], nodes[:, seen], **options)
    table[np.isnan(table)] = 0
    return table


def jensen_shannon(rows: Floats, nodes: Floats) -> Any:
    """√(½ KL(x‖m) + ½ KL(w‖m)) with m = ½(x + w), for rows and nodes as shares of their sums."""
    nodes = np.maximum(nodes, 0)
    table = from_scipy("jensenshannon", rows, nodes)  # Rounding can leave a root of −1e-17.
    nothing_to_share = (~np.isnan(rows) @ (nodes > 0).T == 0) | (
        np.nansum(rows, axis=1, keepdims=True) == 0
    )
    return np.where(nothing_to_share, np.sqrt(np.log(2)), table)


def binary(
    formula: Callable[..., tuple[Any, Any]], rows: Floats, nodes: Floats, weights: Floats | None
) -> Any:
    """Return the ratio that `formula` makes of (both, row alone, node alone, neither); 0/0 is 0.

    A node holds the share of its rows that have each feature, so the four counts are those that
    one of its rows is expected to give. They are SciPy's counts where a node is 0 or 1.
    """
    nodes = np.clip(nodes, 0, 1)
    observed = ~np.isnan(rows) * (np.ones(rows.shape[1]) if weights is None else weights)
    in_row = np.nansum(rows * observed, axis=1, keepdims=True)
    in_node = np.einsum("nf,kf->nk", observed if np.isnan(rows).any() else observed[:1], nodes)
    mismatches = from_scipy("cityblock", rows, nodes, weights)
    row_alone = np.clip((mismatches + in_row - in_node) / 2, 0, np.minimum(mismatches, in_row))
    neither = np.maximum(observed.sum(axis=1, keepdims=True) - in_row - mismatches + row_alone, 0)
    above, below = formula(in_row - row_alone, row_alone, mismatches - row_alone, neither)
    return above / np.where(below > 0, below, np.inf)


def standardizing(covariance: Floats) -> Floats:
    """Return 1/σ for each feature, or 0 for one that is constant."""
    deviations = np.sqrt(covariance if covariance.ndim == 1 else np.diag(covariance))
    factors: Floats = 1 / np.where(deviations > 0, deviations, np.inf)
    return factors


def whitening(covariance: Floats) -> Floats:
    """Return W with W·Wᵀ the inverse covariance, in the directions along which the rows vary."""
    factors = standardizing(covariance)
    variances, axes = np.linalg.eigh(covariance * np.outer(factors, factors))
    # A smaller variance is mostly the rounding of float32 rows.
    whitened: Floats = (
        factors[:, None] * axes / np.sqrt(np.where(variances > 1e-9, variances, np.inf))
    )
    return whitened


def standardized(rows: Floats, nodes: Floats, weights: Floats | None, factors: Floats) -> Any:
    """√Σ (x − w)²/σ² over the observed features."""
    return from_scipy("euclidean", rows * factors, nodes * factors, weights)


def mahalanobis(rows: Floats, nodes: Floats, whitening: Floats) -> Any:
    """√((x − w)ᵀ·C⁻¹·(x − w)), as the Euclidean distance between whitened points."""
    return cdist(*(np.einsum("nf,fk->nk", points, whitening) for points in (rows, nodes)))


def call_function(
    rows: Floats, nodes: Floats, function: Callable[[Floats, Floats], Any], used: Bools | None
) -> Any:
    """Return the checked distances from a user's function.

    It sees every feature of training space, with 0 in those that are not `used`, and no row
    without a value.
    """
    table, has_value = np.zeros((len(rows), len(nodes))), ~np.isnan(rows).all(axis=1)
    if not has_value.any():
        return table
    given = [rows[has_value], nodes]
    if used is not None and not used.all():
        for k, points in enumerate(given):
            given[k] = np.zeros((len(points), len(used)))
            given[k][:, used] = points
    contract = (
        f"A metric function takes rows of shape {given[0].shape} and nodes of shape "
        f"{given[1].shape}, and returns their distances in shape {len(given[0]), len(nodes)}. For "
        "a function f of two vectors, pass lambda rows, nodes: scipy.spatial.distance.cdist(rows, "
        "nodes, f)."
    )
    try:
        result = function(*given)
    except Exception as error:
        error.add_note(contract)
        raise
    found = np.asarray(result)
    if found.dtype.kind not in "fiub" or found.shape != (len(given[0]), len(nodes)):
        what = (
            f"shape {found.shape}"
            if found.dtype.kind in "fiub"
            else f"{type(result).__name__}, not an array of real numbers"
        )
        raise ValueError(f"The metric function returned {what}. {contract}")
    # A formula such as 1 − cos θ can round to just under zero.
    if not -1e-6 <= found.min() <= found.max() <= 1e38:
        row, node = np.argwhere(~((found >= -1e-6) & (found <= 1e38)))[0]
        value, has_gaps = found[row, node], np.isnan(rows[has_value][row]).any()
        raise ValueError(
            f"The metric function returned {'NaN' if np.isnan(value) else f'{value:g}'}, but a "
            "distance must be finite and not negative."
            + (" That row has missing values (NaN): skip them, as np.nansum does." * bool(has_gaps))
        )
    table[has_value] = np.maximum(found, 0)
    return table


def warp(rows: Floats, targets: Floats, band: int | None) -> Floats:
    """Return, for each position of a target, the mean of the values that DTW pairs with it."""
    costs, length = _dtw_costs(rows, targets, band), rows.shape[1]
    sums, counts = np.zeros_like(rows), np.zeros_like(rows)
    row = np.arange(len(rows))
    i = j = np.full(len(rows), length - 1)
    while len(row):
        sums[row, j] += rows[row, i]
        counts[row, j] += 1
        move = np.argmin([costs[i, j, row], costs[i, j + 1, row], costs[i + 1, j, row]], axis=0)
        i, j = i - (move != 2), j - (move != 1)
        row, i, j = row[j >= 0], i[j >= 0], j[j >= 0]
    return sums / counts


def resize(rows: Floats, targets: Floats, *, centered: bool = False) -> Floats:
    """Give a row with gaps the length, and level, that its target has on the same features."""
    observed = ~np.isnan(rows)
    counts = np.maximum(observed.sum(axis=1, keepdims=True), 1)
    level = (targets * observed).sum(axis=1, keepdims=True) / counts * centered
    wanted = np.linalg.norm((targets - level) * observed, axis=1, keepdims=True)
    gain = wanted / np.maximum(np.linalg.norm(np.nan_to_num(rows), axis=1, keepdims=True), 1e-150)
    return np.where(observed.all(axis=1, keepdims=True), rows, rows * gain + level)


def shift(rows: Floats, targets: Floats, *, slides: bool = True, flips: bool = False) -> Floats:
    """Return each row at the lag, and with the sign, that correlates best with its target."""
    shifts = _shifts(rows, rows.shape[1] - 1 if slides else 0)
    products = np.einsum("nlf,nf->nl", shifts, targets)
    signs = np.where((products < 0) & flips, -1, 1)
    chosen = np.arange(len(rows)), (products * signs).argmax(axis=1)
    aligned: Floats = shifts[chosen] * signs[chosen][:, None]
    return aligned


def _gap_patterns(rows: Floats) -> Iterator[tuple[Ints | slice, Bools | slice]]:
    """Yield the rows that have the same gaps, with the features that they have."""
    observed = ~np.isnan(rows)
    if observed.all():
        yield slice(None), slice(None)
        return
    patterns, kinds = np.unique(observed, axis=0, return_inverse=True)
    order = np.argsort(kinds.ravel(), kind="stable")
    yield from zip(
        np.split(order, np.cumsum(np.bincount(kinds.ravel()))[:-1]), patterns, strict=True
    )


def _dtw_costs(a: Floats, b: Floats, band: int | None) -> Floats:
    """Return D with its infinite border; the last axis of `a` and `b` is time."""
    length = a.shape[-1]
    reach = length if band is None else band
    costs = np.full((length + 1, length + 1, *np.broadcast_shapes(a.shape, b.shape)[:-1]), np.inf)
    costs[0, 0] = 0
    for i in range(length):
        for j in range(max(0, i - reach), min(length, i + reach + 1)):
            before = np.minimum(np.minimum(costs[i, j], costs[i, j + 1]), costs[i + 1, j])
            costs[i + 1, j + 1] = (a[..., i] - b[..., j]) ** 2 + before
    return costs


def _shifts(rows: Floats, largest_lag: int) -> Floats:
    """Return each row at every lag, shape (rows, lags, features), padded with zeros."""
    wide = np.pad(rows, ((0, 0), (largest_lag, largest_lag)))
    return np.lib.stride_tricks.sliding_window_view(wide, rows.shape[1], axis=1)
