"""Running the compiled search, with whichever of its bounds pay."""

import math
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from ...._core.metrics import Metric
from ...._types import Array
from ...protocol import Matches, Rows
from .. import layout
from ..codegen.vectors import TILE
from ..forms import ANGLE_FORMS, LP_FORMS, choose_form, form_of, pair_ns, parameter, takes_unit_form
from ..parallel.jobs import Job
from ..parallel.thread_pool import Threads
from .basis import FEWEST_FEATURES_FOR_BASIS, find_basis, highest_useful_rank
from .grouping import RowGroups, Tiling, group_similar_rows, tight_balls
from .kernels import search, search_scratch_size
from .pivots import AT_ONCE
from .rounding import round_coordinates, round_nodes
from .screen import screen_scratch_size

_NOTHING = np.empty((0, 0), np.float32)
_NOT_ROUNDED = _NOTHING.ravel(), _NOTHING.astype(np.int16), _NOTHING, _NOTHING
_MOST_TO_COPY = 16_000_000  # bytes
_FEWEST_FEATURES_TO_SCREEN = 6
_GOLDEN = 0.6180339887498949


class _Bounds(NamedTuple):
    """The search kernel's variant and arguments for its bounds, and the share of work left."""

    pruner: str | None = None
    screens: bool = False
    anchors: tuple[Array, ...] = (_NOTHING, np.empty(0, np.int32), _NOTHING.ravel())
    rounded: tuple[Array, ...] = _NOT_ROUNDED
    fewest_to_screen: int = 2**31
    share: float = 1.0
    tiles: Array = _NOTHING[..., None]


_BRUTE_FORCE = _Bounds()


def _is_large(rows: Rows, n_nodes: int) -> bool:
    """Return whether what the bounds cost to prepare is small beside brute force."""
    n_rows, n_features = rows.values.shape
    return n_rows >= 512 and n_nodes >= 100 and n_nodes * (n_features + 4) >= 2000


def _group(rows: Rows, threads: Threads, n_nodes: int, n_calls: int) -> RowGroups | None:
    nearest = partial(_search, rows, Tiling.in_order(len(rows.values)), "euclidean", 0, threads)
    return group_similar_rows(rows, n_nodes * n_calls, nearest)


def sort_rows(
    rows: Rows, metric: Metric, threads: Threads, n_nodes: int, n_calls: int
) -> tuple[Rows, Array | None, Array | None]:
    """Return the rows with similar ones together, that order, and where their groups start.

    The order is None if it is unchanged. The starts are empty if the rows form no groups, and None
    if that was not looked into.
    """
    has_bounds = form_of(metric) in LP_FORMS + ANGLE_FORMS
    if not (has_bounds and _is_large(rows, n_nodes) and rows.values.nbytes <= _MOST_TO_COPY):
        return rows, None, None
    grouped = _group(rows, threads, n_nodes, n_calls)
    if grouped is None:
        return rows, None, np.empty(0, np.int64)
    values = layout.aligned(rows.values.shape)

    def copy(start: int, stop: int) -> None:
        np.take(rows.values, grouped.order[start:stop], 0, values[start:stop], "clip")

    threads.run(copy, len(values), 2 + 0.3 * values.shape[1])
    weights = None if rows.weights is None else rows.weights[grouped.order]
    return Rows(values, rows.gaps, weights), grouped.order, grouped.starts


class Searcher:
    """Matches fixed rows against changing nodes. Bounds change the time taken, never a result."""

    def __init__(
        self,
        rows: Rows,
        metric: Metric,
        threads: Threads,
        n_nodes: int,
        n_calls: int,
        runs: Array | None = None,
    ) -> None:
        self._rows, self._metric, self._threads = rows, metric, threads
        self._unit_rows = takes_unit_form(rows, metric)
        self._euclidean = self._unit_rows or (form_of(metric) == "euclidean" and not rows.gaps)
        self._tiling = Tiling.in_order(len(rows.values))
        self._balls: tuple[Array, ...] | None = None
        self._pivots: Array | None = None
        self._pause, self._calls_to_skip, self._share_listed = 0, 0, 0.3
        # A map spans ever more directions as it trains, but a random start spans them all.
        self._tries_for_basis = 2 if n_calls > 1 else 0

        self._bounded = _is_large(rows, n_nodes) and (
            self._unit_rows or form_of(metric) in LP_FORMS
        )
        if runs is not None:
            grouped = RowGroups(self._tiling.order, runs) if len(runs) else None
        else:
            grouped = _group(rows, threads, n_nodes, n_calls) if self._bounded else None
        if self._bounded and grouped:
            self._tiling = Tiling(grouped.order, grouped.cut(TILE))
            self._balls = tight_balls(rows, grouped, threads) if self._euclidean else None
            count = n_nodes / max(10, math.sqrt(n_nodes) / 2)
            pivots = np.unique((np.arange(count) * _GOLDEN % 1 * n_nodes).astype(np.intp))
            self._pivots = pivots[: len(pivots) // AT_ONCE * AT_ONCE]

    def __call__(self, nodes: Array) -> Matches:
        """Return each row's two best nodes."""
        form, nodes = choose_form(nodes, self._metric, unit_rows=self._unit_rows)
        extra = parameter(self._metric, nodes.shape[1])
        bounds = _BRUTE_FORCE
        if self._bounded and form not in ANGLE_FORMS:
            bounds = self._choose_bounds(form, extra, nodes)
        matches, listed = _search(
            self._rows, self._tiling, form, extra, self._threads, nodes, bounds
        )
        if bounds.share < 1:
            # Without structure little is ruled out, so pivots are then tried ever more rarely.
            self._share_listed = listed
            self._pause = self._calls_to_skip = 2 * self._pause + 4 if listed > 0.7 else 0
        elif self._calls_to_skip:
            self._calls_to_skip -= 1
        return matches

    def _choose_bounds(self, form: str, extra: float, nodes: Array) -> _Bounds:
        (n_nodes, n_features), share = nodes.shape, min(round(self._share_listed, 1) + 0.1, 0.99)
        if self._balls is not None:
            return _Bounds("balls", anchors=self._balls, tiles=layout.to_tiles(nodes), share=share)
        anchors = _BRUTE_FORCE.anchors
        screens = self._euclidean and n_features >= _FEWEST_FEATURES_TO_SCREEN
        if self._pivots is None or self._calls_to_skip:
            share = 1.0  # with no pivots, so that no other kernel is compiled
        else:
            pivots, form = nodes[self._pivots], "euclidean" if form == "unit" else form
            everyone = Rows(nodes, gaps=False), Tiling.in_order(n_nodes)
            found = _search(*everyone, form, extra, self._threads, pivots)[0]
            anchors = pivots, found.best, found.distance
        fewest = 60 + 1200 // n_features  # nodes, below which rounding costs more than it saves
        if not screens or n_nodes * share < fewest:
            return _Bounds("pivots", screens, anchors, share=share)
        return _Bounds("pivots", screens, anchors, self._round(nodes, share), fewest, share)

    def _round(self, nodes: Array, share: float) -> tuple[Array, ...]:
        """Return the arrays of `RoundedNodes`."""
        (n_nodes, n_features), threads = nodes.shape, self._threads
        width = layout.padded(n_features, 16)
        middle, terms = np.empty(width, np.float32), np.empty((n_nodes, 4), np.float32)
        weights = np.empty((n_nodes, width), np.int16)
        job = Job(round_nodes(), threads.count, -(-n_nodes // TILE), TILE * (10 + width / 2), width)
        job.run(threads, nodes, middle, weights, terms)

        if self._tries_for_basis and (
            rank := highest_useful_rank(len(self._rows.values), nodes.shape, share, threads.count)
        ):
            if basis := find_basis(nodes, middle, rank, threads):
                weights = np.empty((n_nodes, layout.padded(len(basis.directions), 16)), np.int16)
                round_coordinates()(*basis[1:], n_features, weights, terms)
                self._tries_for_basis = 1
                return middle, weights, terms, basis.directions
            self._tries_for_basis -= 1
        return middle, weights, terms, _NOTHING


def _search(
    rows: Rows,
    tiling: Tiling,
    form: str,
    extra: float,
    threads: Threads,
    nodes: Array,
    bounds: _Bounds = _BRUTE_FORCE,
) -> tuple[Matches, float]:
    """Return the matches, and the share of the nodes that pruning left."""
    pruner, screens, anchors, rounded, fewest, share, tiles = bounds
    n_tiles, matches = len(tiling.edges) - 1, Matches.empty(len(rows.values))
    n_pivots = len(anchors[0]) if pruner == "pivots" else 0
    variant = form, rows.gaps, pruner, screens
    job = _plan(variant, threads.count, n_tiles, nodes.shape, n_pivots, share)
    listed = job.run(
        threads, rows.values, nodes, extra, *matches, *tiling, *anchors, tiles, *rounded, fewest
    )
    return matches, listed / (n_tiles * len(nodes) or 1)


@lru_cache(maxsize=32)
def _plan(
    variant: tuple[str, bool, str | None, bool],
    max_threads: int,
    n_tiles: int,
    shape: tuple[int, int],
    n_pivots: int,
    share: float,
) -> Job:
    (n_nodes, n_features), (form, _, _, screens) = shape, variant
    row_ns = n_nodes * share * pair_ns(form, n_features) + 2 + 0.2 * n_features
    scratch = search_scratch_size(n_features, n_nodes, n_pivots) + screens * screen_scratch_size(
        n_nodes
    )
    kernel = search(*variant, screens and n_features >= FEWEST_FEATURES_FOR_BASIS)
    return Job(kernel, max_threads, n_tiles, TILE * row_ns, scratch)
