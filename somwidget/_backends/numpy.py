"""The primitives in plain NumPy: the kernels' oracle, and the path where numba is missing."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from .._core.lattice import Lattice
from .._core.metrics import Metric
from .._types import Array, Bools, Floats, Ints
from .cpu.threads import Workers
from .protocol import Context, Lesson, Matches, Rows, Tally, Walk, strength, totals_width

NAME = "numpy"

_ORDERS = {"euclidean": 2, "manhattan": 1, "chebyshev": np.inf}
_BLOCK_VALUES = 2**21  # bounds every temporary table


def _in_blocks(
    task: Callable[[slice], None], n_items: int, item_values: int, workers: Workers
) -> None:
    size = max(1, _BLOCK_VALUES // item_values)
    for start in range(0, n_items, size):
        workers.check()
        task(slice(start, start + size))


def moments(block: Array, middle: Floats, shrink: Floats, limit: Floats) -> Floats:
    """See `Backend.moments`."""
    with np.errstate(over="ignore", invalid="ignore"):
        z = (block - middle) * shrink
        counted = np.abs(z) <= limit
        z = np.where(counted, z, 0.0)
        return np.array([counted.sum(axis=0), z.sum(axis=0), (z * z).sum(axis=0)])


def rescale(block: Array, center: Floats, factor: Floats, limit: float, out: Array) -> bool:
    """See `Backend.rescale`."""
    with np.errstate(over="ignore"):
        out[:] = (block - center) * factor
    return bool((np.abs(out) <= limit).all())


def normalize(block: Array, metric: Metric) -> Array:
    """See `Backend.normalize`."""
    return np.ascontiguousarray(metric.normalize(block), np.float32)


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


def _table(rows: Floats, nodes: Floats, metric: Metric) -> Any:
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


def _row_values(nodes: Array, metric: Metric) -> int:
    return nodes.size * (nodes.shape[1] // 8 + 1 if metric.name == "dtw" else 1)


def distances(rows: Rows, nodes: Array, metric: Metric, workers: Workers, factor: float) -> Array:
    """See `Backend.distances`."""
    out = np.empty((len(rows.values), len(nodes)))

    def task(block: slice) -> None:
        out[block] = _table(rows.values[block], nodes, metric) * factor

    _in_blocks(task, len(out), _row_values(nodes, metric), workers)
    return out


def _two_least(scores: Floats) -> tuple[Ints, Ints]:
    best = scores.argmin(axis=-1)
    others = np.where(np.arange(scores.shape[-1]) == best[..., None], np.inf, scores)
    return best, others.argmin(axis=-1)


def sort_rows(rows: Rows, *_: object) -> tuple[Rows, None]:
    """See `Backend.sort_rows`; here no order is quicker than another."""
    return rows, None


def searcher(
    rows: Rows,
    metric: Metric,
    workers: Workers,
    _n_nodes: int,
    _n_calls: int,
) -> Callable[[Array], Matches]:
    """See `Backend.searcher`."""

    def search(nodes: Array) -> Matches:
        matches = Matches.empty(len(rows.values))

        def task(block: slice) -> None:
            table = _table(rows.values[block], nodes, metric)
            matches.best[block], matches.second[block] = _two_least(table)
            matches.distance[block] = table.min(axis=1)

        _in_blocks(task, len(rows.values), _row_values(nodes, metric), workers)
        return matches

    return search


def begin_walk(
    *arguments: Any,
    ahead: bool = False,  # noqa: ARG001
    **options: Any,
) -> Walk:
    """See `Backend.begin_walk`."""
    return partial(_walk, *arguments, **options)


def _walk(
    rows: Rows,
    order: Ints,
    nodes: Array,
    metric: Metric,
    workers: Workers,
    *,
    lesson: Lesson | None = None,
    context: Context | None = None,
    starts: Bools | None = None,
) -> tuple[Matches, Array]:
    matches = Matches.empty(len(order))
    for step, index in enumerate(order):
        workers.check()
        row = rows.values[index][None]
        if context and starts is not None and starts[step]:
            context.vector[:] = np.nan
        if np.isnan(row).all():
            matches.best[step], matches.second[step], matches.distance[step] = -1, -1, np.nan
            continue
        scores = signal = _table(row, nodes, metric)[0]
        remembers = context is not None and not np.isnan(context.vector[0])
        if context and remembers:
            recalled = _table(context.vector[None], nodes, metric)[0]
            scores = (1 - context.influence) * signal + context.influence * recalled
        best, matches.second[step] = _two_least(scores)
        matches.best[step], matches.distance[step] = best, signal[best]
        if context:
            blend = context.weight * context.vector + (1 - context.weight) * nodes[best]
            context.vector[:] = blend if remembers else nodes[best]
        if lesson:
            target = (
                align(row, nodes, best[None], metric, workers)
                if metric.needs_fitting(gaps=rows.gaps)
                else row
            )
            reach = lesson.lattice.distance(best, np.arange(len(nodes)))
            pull = lesson.rates[step] * strength(reach, lesson.sigmas[step], lesson.neighborhood)
            moved = nodes + pull[:, None] * np.nan_to_num(target - nodes.astype(np.float64))
            nodes = metric.normalize(moved).astype(np.float32)
    return matches, nodes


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


def align(rows: Array, nodes: Array, best: Ints, metric: Metric, workers: Workers) -> Array:
    """See `Backend.align`."""
    out, n_features = np.empty_like(rows), rows.shape[1]

    def task(block: slice) -> None:
        values, targets = rows[block].astype(np.float64), nodes[best[block]].astype(np.float64)
        if metric.name == "dtw":
            out[block] = _warp(values, targets, metric.band)
            return
        if not metric.aligns:
            out[block] = _resize(values, targets, centered=metric.centered)
            return
        shifts = _shifts(values, 0 if metric.centered else n_features - 1)
        products = np.einsum("nlf,nf->nl", shifts, targets)
        signs = np.where((products < 0) & ("abs" in metric.name), -1, 1)
        chosen = np.arange(len(values)), (products * signs).argmax(axis=1)
        out[block] = shifts[chosen] * signs[chosen][:, None]

    _in_blocks(task, len(rows), n_features**2, workers)
    return out


def tally(rows: Rows, matches: Matches, lattice: Lattice, _workers: Workers) -> Tally:
    """See `Backend.tally`."""
    placed, n_nodes, n_features = matches.best >= 0, lattice.n_nodes, rows.values.shape[1]
    best = matches.best[placed]
    totals = np.zeros((n_nodes, totals_width(n_features, gaps=rows.gaps)))
    for f in range(n_features):
        column = rows.values[placed, f]
        totals[:, f] = np.bincount(best, np.nan_to_num(column), n_nodes)
        totals[:, n_features + f * rows.gaps] = np.bincount(best, ~np.isnan(column), n_nodes)
    return Tally(
        totals,
        np.bincount(best, minlength=n_nodes),
        np.bincount(best, matches.distance[placed], n_nodes).astype(np.float64),
        int(np.count_nonzero(~lattice.adjacent(best, matches.second[placed]))),
        rows.gaps,
    )


def batch_step(
    nodes: Array,
    tally: Tally,
    lattice: Lattice,
    neighborhood: str,
    sigma: float,
    rate: float,
    workers: Workers,
) -> Array:
    """See `Backend.batch_step`."""
    (n_nodes, n_features), moved = nodes.shape, np.empty_like(nodes)
    everyone = np.arange(n_nodes)

    def task(block: slice) -> None:
        reach = lattice.distance(everyone[block, None], everyone)
        blurred = strength(reach, sigma, neighborhood) @ tally.totals
        sums, counts = tally._replace(totals=blurred).split(n_features)
        reached = counts > 1e-290  # denormal sums have lost their digits
        means = np.where(reached, sums / np.where(reached, counts, 1), nodes[block])
        moved[block] = (1 - rate) * nodes[block].astype(np.float64) + rate * means

    _in_blocks(task, n_nodes, n_nodes, workers)
    return moved
