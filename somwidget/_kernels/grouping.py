"""Putting like rows into the same tile, without which a tile would need every node."""

from collections.abc import Callable
from functools import partial
from math import inf
from typing import NamedTuple

import numpy as np

from .._types import Array
from . import crew, layout
from .balls import enclose
from .distances import Formula
from .interface import Matches, Rows
from .threads import Workers
from .tiles import least
from .vectors import I8, TILE, Code, Memory, Variable, generated

MAX_LANDMARKS = 256


class Tiling(NamedTuple):
    """The rows in an `order` that is cut into tiles at `edges`."""

    order: Array
    edges: Array

    @classmethod
    def in_order(cls, n_rows: int) -> "Tiling":
        """Return the rows as they come."""
        return cls.of(np.arange(n_rows, dtype=np.int32))

    @classmethod
    def of(cls, order: Array, breaks: list[int] | None = None) -> "Tiling":
        """Cut `order` into full tiles, but also at the positions in `breaks`."""
        if not breaks:
            return cls(order, np.minimum(np.arange(0, len(order) + TILE, TILE), len(order)))
        runs = map(partial(np.arange, step=TILE), [0, *breaks], [*breaks, len(order)])
        return cls(order, np.concatenate([*runs, [len(order)]]))


def group_like_rows(rows: Rows, n_landmarks: int, search: Callable[[Array], Matches]) -> Tiling:
    """Order the rows by their nearest landmark along a tour, and end tiles at its long hops."""
    landmarks = _landmarks(rows, n_landmarks)
    turns, hops = np.zeros(n_landmarks, np.uint8), np.zeros(n_landmarks, np.float32)
    scratch = np.empty(layout.padded(n_landmarks) + 16, np.float32)
    _tour()(landmarks, layout.to_tiles(landmarks), turns, hops, scratch)
    cells = turns[search(landmarks).best]
    order = np.argsort(cells, kind="stable").astype(np.int32)
    long_hops = np.flatnonzero(hops > 2 * np.sort(hops)[n_landmarks // 2])
    return Tiling.of(order, np.searchsorted(cells[order], long_hops.astype(np.uint8)).tolist())


def tight_balls(rows: Rows, tiling: Tiling, workers: Workers) -> tuple[Array, ...] | None:
    """Return centres, each tile's ball and radii, if the balls are small beside their spread."""
    # A ball takes a few tiles, and ends where a tile was cut short. With many features, a part of
    # a cluster is hardly smaller than all of it.
    n_features = rows.values.shape[1]
    ball_rows = min(max(192, 24 * n_features), 1024)
    sizes, tile = np.diff(tiling.edges), np.arange(len(tiling.edges) - 1)
    run_start = np.maximum.accumulate(np.where(np.roll(sizes, 1) < TILE, tile, 0))
    opens = (tile - run_start) % (ball_rows // TILE) == 0
    edges = np.append(tiling.edges[:-1][opens], tiling.edges[-1])
    n_balls = len(edges) - 1
    centers, radii = np.zeros((n_balls, n_features), np.float32), np.empty(n_balls, np.float32)
    arguments = rows.values, tiling.order, edges, centers, radii
    crew.run(workers, enclose(), arguments, n_balls, ball_rows * (3 + 0.2 * n_features))
    apart = np.sqrt(np.square(centers - np.roll(centers, n_balls // 2, axis=0)).sum(axis=1))
    if np.sort(radii)[n_balls * 3 // 4] > 0.4 * np.sort(apart)[n_balls // 2]:
        return None
    return centers, (np.cumsum(opens) - 1).astype(np.int32), radii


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


@generated("f4:: f4::: u1:! f4:! f4:!")
def _tour(
    code: Code, points: Memory, tiles: Memory, turns: Memory, hops: Memory, scratch: Memory
) -> None:
    """Go from point 0 always on to the nearest new point; note their `turns` and each hop."""
    (n_points, n_features), scores = points.shape, scratch.aligned()
    formula = Formula(code, "euclidean", False, n_features, code.integer(0), scores)
    here = Variable(code.integer(0))
    with code.loop(n_points, 1) as turn:
        formula.to_all(points.line(here.value), tiles, n_points, scores)
        with code.loop(n_points) as point:
            seen = turns.load(point).differs(0) | point.equals(0)
            scores.store(point, seen.choose(inf, scores.load(point)))
        here.value = least(code, scores, tiles.shape[0] * TILE)
        turns.store(here.value, turn.to(I8))
        hops.store(turn, scores.load(here.value).call("sqrt"))
