"""Sorting similar rows into the same tile. The bounds prune nodes for a whole tile at once."""

from collections.abc import Callable
from functools import partial
from math import inf, sqrt
from typing import NamedTuple

import numpy as np

from ...._types import Array
from ...protocol import Matches, Rows
from .. import layout
from ..codegen.kernels import generated
from ..codegen.vectors import I32, TILE, Code, Memory
from ..distances import Formula
from ..parallel.jobs import Job
from ..parallel.thread_pool import Threads
from ..tiles import least
from .balls import enclose

_MAX_LANDMARKS = 256


class Tiling(NamedTuple):
    """The rows in an `order` that is cut into tiles at `edges`."""

    order: Array
    edges: Array

    @classmethod
    def in_order(cls, n_rows: int) -> "Tiling":
        """Return the rows as they come."""
        edges = np.minimum(np.arange(0, n_rows + TILE, TILE), n_rows)
        return cls(np.arange(n_rows, dtype=np.int32), edges)


class RowGroups(NamedTuple):
    """The rows in an `order`, in which similar ones form runs from each of `starts` on."""

    order: Array
    starts: Array

    def cut(self, size: int) -> Array:
        """Return the edges of pieces of `size` rows, or fewer at the end of a run."""
        edges = [*self.starts.tolist(), len(self.order)]
        return np.concatenate([*map(partial(np.arange, step=size), edges, edges[1:]), edges[-1:]])


def group_similar_rows(
    rows: Rows, n_comparisons: int, search: Callable[[Array], tuple[Matches, float]]
) -> RowGroups | None:
    """Order the rows by their nearest landmark along a tour, and start runs at its long hops.

    Return None if that would not pay beside the `n_comparisons` of each row in brute force.
    """
    count = min(len(rows.values) // 64, n_comparisons // 24, _MAX_LANDMARKS)
    if count < 24:
        return None
    landmarks, stops, hops = (
        _landmarks(rows, count),
        np.zeros(count, np.int32),
        np.zeros(count, np.float32),
    )
    scratch = np.empty(layout.padded(count) + 16, np.float32)
    _tour()(landmarks, layout.to_tiles(landmarks), stops, hops, scratch)
    usual_hop = _quantile(hops, 0.5)
    # With many features all distances are alike: in noise, this ratio is about 1 − 1.6/√features.
    if usual_hop > max(0.52, 0.9 - 1.45 / sqrt(rows.values.shape[1])) * _quantile(
        _across(landmarks), 0.75
    ):
        return None  # near rows are hardly nearer than any others
    # Among separate clusters few comparisons will be left, so fewer landmarks pay.
    is_long = hops > 2 * usual_hop
    step = 8 * count * (1 + np.count_nonzero(is_long)) // n_comparisons + 1
    kept = is_long | (np.arange(count) % step == 0)
    cells = search(landmarks[stops[kept]])[0].best.astype(np.uint8)
    order = np.argsort(cells, kind="stable").astype(np.int32)
    first_cells = np.append(0, np.flatnonzero(is_long[kept])).astype(np.uint8)
    return RowGroups(order, np.searchsorted(cells[order], first_cells))


def _across(points: Array) -> Array:
    """Return the distance from each of the first half of the points to one of the second."""
    differences = points[: len(points) // 2 + 1] - points[(len(points) - 1) // 2 :]
    distances: Array = np.sqrt(np.einsum("ij,ij->i", differences, differences))
    return distances


def _quantile(values: Array, share: float) -> float:
    return float(np.sort(values)[int(len(values) * share)])


def tight_balls(rows: Rows, groups: RowGroups, threads: Threads) -> tuple[Array, ...] | None:
    """Return centres, each tile's ball and radii, if the balls are small beside their spread."""
    # A ball takes a few tiles. With many features, part of a cluster is hardly smaller than all.
    n_features = rows.values.shape[1]
    ball_rows = min(max(3, n_features * 3 // 8), 16) * 64
    edges = groups.cut(ball_rows)
    n_balls = len(edges) - 1
    centers, radii = np.zeros((n_balls, n_features), np.float32), np.empty(n_balls, np.float32)
    job = Job(enclose(), threads.count, n_balls, ball_rows * (3 + 0.2 * n_features))
    job.run(threads, rows.values, groups.order, edges, centers, radii)
    if _quantile(radii, 0.75) > 0.4 * _quantile(_across(centers), 0.5):
        return None
    return centers, edges[1:].searchsorted(groups.cut(TILE)[:-1], "right").astype(np.int32), radii


def _landmarks(rows: Rows, count: int) -> Array:
    """Return rows from all over the data; with gaps, the most complete of eight times as many."""
    size = count * (8 if rows.gaps else 1)
    pool = rows.values[np.arange(size) * (len(rows.values) // size)]
    if not rows.gaps:
        return pool
    gaps = np.isnan(pool)
    means = np.nansum(pool, axis=0) / np.maximum((~gaps).sum(axis=0), 1)
    filled: Array = np.where(gaps, means, pool).astype(np.float32)
    return filled[np.argsort(gaps.sum(axis=1), kind="stable")[:count]]


@generated("f4:: f4::: i4:! f4:! f4:!")
def _tour(
    code: Code, points: Memory, tiles: Memory, stops: Memory, hops: Memory, scratch: Memory
) -> None:
    """Go from point 0 always on to the nearest new point; note the `stops` and the hop to each."""
    (n_points, n_features), scores = points.shape, scratch.aligned()
    formula = Formula(code, "euclidean", False, n_features, code.integer(0), scores)
    with code.loop(n_points, 1) as turn:
        formula.to_all(points.line(stops.load(turn - 1)), tiles, n_points, scores)
        with code.loop(turn) as earlier:
            scores.store(stops.load(earlier), code.constant(inf, width=0))
        nearest = least(code, scores, tiles.shape[0] * TILE)
        stops.store(turn, nearest.to(I32))
        hops.store(turn, scores.load(nearest).call("sqrt"))
