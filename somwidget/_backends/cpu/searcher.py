"""Running the compiled search, with whichever of its bounds pay."""

import math
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from ..._core.metrics import LP_METRICS, Metric
from ..._types import Array
from ..protocol import Matches, Rows
from . import layout
from .basis import find_basis, highest_useful_rank
from .crew import Job
from .forms import choose_form, pair_ns, parameter, takes_unit_form
from .grouping import Groups, Tiling, group_like_rows, tight_balls
from .leaders import AT_ONCE
from .rounding import round_coordinates, round_nodes
from .screen import is_wide, screen_room
from .search import room_for, search
from .threads import Workers
from .vectors import TILE

_NOTHING = np.empty((0, 0), np.float32)
_NO_NODES = _NOTHING[..., None], _NOTHING.ravel(), _NOTHING.astype(np.int16), _NOTHING, _NOTHING
_MOST_TO_COPY = 16_000_000  # bytes
_GOLDEN = 0.6180339887498949


class _Bounds(NamedTuple):
    """The search kernel's variant and arguments for its bounds, and the share of work left."""

    pruner: str | None = None
    screens: bool = False
    anchors: tuple[Array, ...] = (_NOTHING, np.empty(0, np.int32), _NOTHING.ravel())
    nodes: tuple[Array, ...] = _NO_NODES
    fewest_to_screen: int = 2**31
    share: float = 1.0


_BRUTE_FORCE = _Bounds()


def _is_large(rows: Rows, n_nodes: int) -> bool:
    """Return whether what the bounds cost to prepare is small beside brute force."""
    n_rows, n_features = rows.values.shape
    return n_rows >= 512 and n_nodes >= 100 and n_nodes * (n_features + 4) >= 2000


def _group(rows: Rows, workers: Workers, n_nodes: int, n_calls: int) -> Groups | None:
    nearest = partial(_search, rows, Tiling.in_order(len(rows.values)), "euclidean", 0, workers)
    return group_like_rows(rows, n_nodes * n_calls, nearest)


def sort_rows(
    rows: Rows, metric: Metric, workers: Workers, n_nodes: int, n_calls: int
) -> tuple[Rows, Array | None, Array | None]:
    """Return the rows with like ones together, that order, and where runs of like rows start.

    The order is None if it is unchanged. The starts are empty if the rows form no groups, and None
    if that was not looked into.
    """
    pays = _is_large(rows, n_nodes) and not metric.aligns and rows.values.nbytes <= _MOST_TO_COPY
    if not pays:
        return rows, None, None
    grouped = _group(rows, workers, n_nodes, n_calls)
    if grouped is None:
        return rows, None, np.empty(0, np.int64)
    values = layout.aligned(rows.values.shape)

    def copy(start: int, stop: int) -> None:
        np.take(rows.values, grouped.order[start:stop], 0, values[start:stop], "clip")

    workers.run(copy, len(values), 2 + 0.3 * values.shape[1])
    return Rows(values, rows.gaps), grouped.order, grouped.starts


class Searcher:
    """Matches fixed rows against changing nodes. Bounds change the time taken, never a result."""

    def __init__(
        self,
        rows: Rows,
        metric: Metric,
        workers: Workers,
        n_nodes: int,
        n_calls: int,
        runs: Array | None = None,
    ) -> None:
        self._rows, self._metric, self._workers = rows, metric, workers
        self._unit_rows = takes_unit_form(rows, metric)
        self._euclidean = self._unit_rows or (metric.form == "euclidean" and not rows.gaps)
        self._tiling = Tiling.in_order(len(rows.values))
        self._balls: tuple[Array, ...] | None = None
        self._leaders: Array | None = None
        self._pause, self._calls_to_skip, self._share_listed = 0, 0, 0.3
        # A map spans ever more directions as it trains, but a random start spans them all.
        self._tries_for_basis = 2 if n_calls > 1 else 0

        self._bounded = _is_large(rows, n_nodes) and (self._unit_rows or metric.name in LP_METRICS)
        if runs is not None:
            grouped = Groups(self._tiling.order, runs) if len(runs) else None
        else:
            grouped = _group(rows, workers, n_nodes, n_calls) if self._bounded else None
        if self._bounded and grouped:
            self._tiling = Tiling(grouped.order, grouped.cut(TILE))
            self._balls = tight_balls(rows, grouped, workers) if self._euclidean else None
            count = n_nodes / max(10, math.sqrt(n_nodes) / 2)
            leaders = np.unique((np.arange(count) * _GOLDEN % 1 * n_nodes).astype(np.intp))
            self._leaders = leaders[: len(leaders) // AT_ONCE * AT_ONCE]

    def __call__(self, nodes: Array) -> Matches:
        """Return each row's two best nodes."""
        form, nodes = choose_form(nodes, self._metric, unit_rows=self._unit_rows)
        extra = parameter(self._metric, nodes.shape[1])
        bounds = _BRUTE_FORCE
        if self._bounded and form not in ("cosine", "correlation"):
            bounds = self._choose_bounds(form, extra, nodes)
        matches, listed = _search(
            self._rows, self._tiling, form, extra, self._workers, nodes, bounds
        )
        if bounds.share < 1:
            # Without structure little is ruled out, so leaders are then tried ever more rarely.
            self._share_listed = listed
            self._pause = self._calls_to_skip = 2 * self._pause + 4 if listed > 0.7 else 0
        elif self._calls_to_skip:
            self._calls_to_skip -= 1
        return matches

    def _choose_bounds(self, form: str, extra: float, nodes: Array) -> _Bounds:
        (n_nodes, n_features), share = nodes.shape, min(round(self._share_listed, 1) + 0.1, 0.99)
        if self._balls is not None:
            tiles = layout.to_tiles(nodes), *_NO_NODES[1:]
            return _Bounds("balls", anchors=self._balls, nodes=tiles, share=share)
        anchors, screens = _BRUTE_FORCE.anchors, self._euclidean and n_features > 5
        if self._leaders is None or self._calls_to_skip:
            share = 1.0  # with no leaders, so that no other kernel is compiled
        else:
            leaders, form = nodes[self._leaders], "euclidean" if form == "unit" else form
            everyone = Rows(nodes, gaps=False), Tiling.in_order(n_nodes)
            found = _search(*everyone, form, extra, self._workers, leaders)[0]
            anchors = leaders, found.best, found.distance
        fewest = 60 + 1200 // n_features  # nodes, below which rounding costs more than it saves
        if not screens or n_nodes * share < fewest:
            return _Bounds("leaders", screens, anchors, share=share)
        return _Bounds("leaders", screens, anchors, self._round(nodes, share), fewest, share)

    def _round(self, nodes: Array, share: float) -> tuple[Array, ...]:
        """Return the nodes in tiles, and the arrays of `RoundedNodes`."""
        (n_nodes, n_features), workers = nodes.shape, self._workers
        width, tiles = layout.padded(n_features, 16), layout.empty_tiles(n_nodes, n_features)
        middle, terms = np.empty(width, np.float32), np.empty((n_nodes, 4), np.float32)
        weights = np.empty((n_nodes, width), np.int16)
        job = Job(round_nodes(), workers.count, len(tiles), TILE * (10 + width / 2), width)
        job.run(workers, nodes, tiles, middle, weights, terms)

        if self._tries_for_basis and (
            rank := highest_useful_rank(len(self._rows.values), nodes.shape, share, workers.count)
        ):
            if basis := find_basis(nodes, middle, rank, workers):
                weights = np.empty((n_nodes, layout.padded(len(basis.directions), 16)), np.int16)
                round_coordinates()(*basis[1:], n_features, weights, terms)
                self._tries_for_basis = 1
                return tiles, middle, weights, terms, basis.directions
            self._tries_for_basis -= 1
        return tiles, middle, weights, terms, _NOTHING


def _search(
    rows: Rows,
    tiling: Tiling,
    form: str,
    extra: float,
    workers: Workers,
    nodes: Array,
    bounds: _Bounds = _BRUTE_FORCE,
) -> tuple[Matches, float]:
    """Return the matches, and the share of the nodes that pruning left."""
    pruner, screens, anchors, prepared, fewest, share = bounds
    n_tiles, matches = len(tiling.edges) - 1, Matches.empty(len(rows.values))
    n_leaders = len(anchors[0]) if pruner == "leaders" else 0
    variant = form, rows.gaps, pruner, screens
    job = _plan(variant, workers.count, n_tiles, nodes.shape, n_leaders, share)
    listed = job.run(
        workers, rows.values, nodes, extra, *matches, *tiling, *anchors, *prepared, fewest
    )
    return matches, listed / (n_tiles * len(nodes) or 1)


@lru_cache(maxsize=32)
def _plan(
    variant: tuple[str, bool, str | None, bool],
    n_workers: int,
    n_tiles: int,
    shape: tuple[int, int],
    n_leaders: int,
    share: float,
) -> Job:
    (n_nodes, n_features), (form, _, _, screens) = shape, variant
    row_ns = n_nodes * share * pair_ns(form, n_features) + 2 + 0.2 * n_features
    room = room_for(n_features, n_nodes, n_leaders) + screens * screen_room(*shape)
    kernel = search(*variant, screens and is_wide(*shape))
    return Job(kernel, n_workers, n_tiles, TILE * row_ns, room)
