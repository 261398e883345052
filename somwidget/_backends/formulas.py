"""Each metric's distances and alignment in plain NumPy."""

from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from .._core.metrics import Metric
from .._types import Floats

_ORDERS = {"euclidean": 2, "manhattan": 1, "chebyshev": np.inf}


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


def distance_table(rows: Floats, nodes: Floats, metric: Metric) -> Any:
    """Return the distance from each row to each node."""
    rows, nodes = rows.astype(np.float64), nodes.astype(np.float64)
    if metric.name == "dtw":
        return np.sqrt(_dtw_costs(rows[:, None], nodes[None], metric.band)[-1, -1])
    if metric.name.endswith("cross_correlation"):
        products = _shifts(metric.normalize(rows), rows.shape[1] - 1) @ metric.normalize(nodes).T
        peaks = (np.abs(products) if "abs" in metric.name else products).max(axis=1)
        both_zero = np.logical_and.outer(~rows.any(axis=1), ~nodes.any(axis=1))
        return np.where(both_zero, 0.0, np.maximum(1 - peaks, 0))
    observed = ~np.isnan(rows)[:, None]
    if metric.angular:
        masked = np.where(observed, nodes, np.nan)
        w = metric.normalize(masked.reshape(-1, rows.shape[1])).reshape(masked.shape)
        share = np.maximum(observed.mean(axis=2), 1e-300)
        cosines = np.nansum(metric.normalize(rows)[:, None] * w, axis=2) / share
        return np.maximum(1 - (np.abs(cosines) if "abs" in metric.name else cosines), 0)
    p = _ORDERS.get(metric.name, metric.p)
    if observed.all() and p in (1, 2, 3, np.inf):
        return cdist(rows, nodes, "minkowski", p=p)
    differences = np.where(observed, np.abs(rows[:, None] - nodes), 0)
    largest = np.maximum(differences.max(axis=2), 1e-300)  # keeps high powers in range
    return largest * np.linalg.norm(differences / largest[..., None], ord=p, axis=2)


def values_per_row(nodes: Floats, metric: Metric) -> int:
    """Return how many values `distance_table` holds at once for each row."""
    return nodes.size * (nodes.shape[1] // 8 + 1 if metric.name == "dtw" else 1)


def _warp(rows: Floats, targets: Floats, band: int | None) -> Floats:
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


def _resize(rows: Floats, targets: Floats, *, centered: bool) -> Floats:
    observed = ~np.isnan(rows)
    counts = np.maximum(observed.sum(axis=1, keepdims=True), 1)
    level = (targets * observed).sum(axis=1, keepdims=True) / counts * centered
    wanted = np.linalg.norm((targets - level) * observed, axis=1, keepdims=True)
    gain = wanted / np.maximum(np.linalg.norm(np.nan_to_num(rows), axis=1, keepdims=True), 1e-150)
    return np.where(observed.all(axis=1, keepdims=True), rows, rows * gain + level)


def align_rows(rows: Floats, targets: Floats, metric: Metric) -> Floats:
    """Return each row warped, shifted, flipped or resized onto its target."""
    if metric.name == "dtw":
        return _warp(rows, targets, metric.band)
    if not metric.aligns:
        return _resize(rows, targets, centered=metric.centered)
    shifts = _shifts(rows, 0 if metric.centered else rows.shape[1] - 1)
    products = np.einsum("nlf,nf->nl", shifts, targets)
    signs = np.where((products < 0) & ("abs" in metric.name), -1, 1)
    chosen = np.arange(len(rows)), (products * signs).argmax(axis=1)
    aligned: Floats = shifts[chosen] * signs[chosen][:, None]
    return aligned
