"""The steps for sparse rows, one tile of nodes at a time. Their time follows the stored values."""

from collections.abc import Iterator
from functools import lru_cache, partial
from typing import Any

import numpy as np

from ...._core.lattice import Lattice
from ...._core.metrics import Metric
from ...._sparse_rows import SparseRows
from ...._types import Array, Floats
from ...protocol import Matches, NodeSums, strength
from ...sparse import score_terms, to_distances
from .. import layout
from ..codegen.vectors import LANES, TILE
from ..parallel.thread_pool import Threads
from ..tiles import pack
from . import kernels

_VALUE_NS = 0.05 * TILE  # for one stored value and one tile
_MOST_TILES = 4  # held at once
_MOST_KEPT_DISTANCES = 2**22
_LEAST_SHARE = 1e-20  # smaller ones would end as denormal weights, which are slow


def best_matching_units(
    rows: SparseRows, nodes: Array, metric: Metric, threads: Threads
) -> Matches:
    """See `Backend.best_matching_units`."""
    kernel, (starts, *stored) = kernels.keep_best_two(), _csr_parts(rows.matrix)
    lowest, units = np.full((len(rows), 2), np.inf), np.zeros((len(rows), 2), np.int32)

    def search(tile: tuple[Array, Floats, int], start: int, stop: int) -> None:
        kernel(starts[start:], *stored, *tile, lowest[start:stop], units[start:stop])

    for tile in _tiles(nodes, metric, threads):
        threads.run(partial(search, tile), len(rows), _VALUE_NS * (rows.values_per_row + 4))
    distance = to_distances(lowest[:, 0], rows.squared_lengths(), metric)
    units[np.isnan(distance)] = -1
    return Matches(units[:, 0].copy(), units[:, 1].copy(), distance.astype(np.float32))


def distances(
    rows: SparseRows, nodes: Array, metric: Metric, factor: float, threads: Threads
) -> Floats:
    """See `Backend.distances`."""
    kernel, (starts, *stored) = kernels.products(), _csr_parts(rows.matrix)
    table, squares = np.empty((len(rows), len(nodes))), rows.squared_lengths()[:, None]

    def measure(tile: Array, terms: Floats, first: int, start: int, stop: int) -> None:
        products, out = np.empty((stop - start, TILE)), table[start:stop, first : first + TILE]
        kernel(starts[start:], *stored, tile, products)
        scores = (terms[0] + terms[1] * products)[:, : out.shape[1]]
        out[:] = to_distances(scores, squares[start:stop], metric) * factor

    for tile in _tiles(nodes, metric, threads):
        threads.run(partial(measure, *tile), len(rows), _VALUE_NS * (rows.values_per_row + 100))
    return table


def batch_update(
    nodes: Array,
    sums: NodeSums,
    lattice: Lattice,
    neighborhood: str,
    sigma: float,
    rate: float,
    threads: Threads,
) -> Array:
    """See `Backend.batch_update`. The sums are sparse, and no dense table of them is made."""
    by_node: Any = sums.sums
    counts, kernel = sums.counts[:, 0], kernels.weighted_means()
    # Each node's mean row, and its share in another node, fit float32 whatever the rows' weights.
    means = SparseRows(by_node)
    means = means.with_values(by_node.data / means.for_each_value(np.where(counts > 0, counts, 1)))
    by_feature, moved = _csr_parts(means.matrix.tocsc()), np.empty_like(nodes)
    firsts = range(0, len(nodes), TILE)
    away = _kept_distances if len(nodes) ** 2 <= _MOST_KEPT_DISTANCES else _lattice_distances

    def update(start: int, stop: int) -> None:
        for first in firsts[start:stop]:
            old, new = nodes[first : first + TILE], moved[first : first + TILE]
            pull = strength(away(lattice, first), sigma, neighborhood) * counts[:, None]
            totals = pull.sum(axis=0)
            reached = totals > 1e-290
            pull /= np.where(reached, totals, np.inf)
            shares = layout.aligned(pull.shape)
            shares[:] = np.where(pull > _LEAST_SHARE, rate * pull, 0)
            kept = np.where(reached, 1 - rate, 1).astype(np.float32)
            kernel(*by_feature, shares, old, kept, np.zeros((LANES, TILE), np.float32), new)

    threads.run(update, len(firsts), _VALUE_NS * (by_node.nnz + 8 * nodes.shape[1]))
    return moved


def _csr_parts(matrix: Any) -> tuple[Array, Array, Array]:
    return (
        np.ascontiguousarray(matrix.indptr, np.int64),
        np.ascontiguousarray(matrix.indices, np.int32),
        np.ascontiguousarray(matrix.data, np.float32),
    )


def _tiles(nodes: Array, metric: Metric, threads: Threads) -> Iterator[tuple[Array, Floats, int]]:
    """Yield each tile with its `score_terms` and first node. A later one takes its memory."""
    firsts, n_features = range(0, len(nodes), TILE), nodes.shape[1]
    n_held = min(threads.count, len(firsts), _MOST_TILES)
    tiles, squares = layout.empty_tiles(n_held * TILE, n_features), np.empty((n_held, TILE))
    transpose, measure = pack(), kernels.squared_lengths()

    def fill(group: range, start: int, stop: int) -> None:
        for k in range(start, stop):
            transpose(nodes[group[k] : group[k] + TILE], tiles[k : k + 1])
            measure(tiles[k], squares[k])

    for start in range(0, len(firsts), n_held):
        group = firsts[start : start + n_held]
        threads.run(partial(fill, group), len(group), 0.4 * TILE * n_features)
        for k, first in enumerate(group):
            terms = score_terms(squares[k], metric)
            terms[0, len(nodes) - first :] = np.inf  # spare lanes never win
            yield tiles[k], terms, first


def _lattice_distances(lattice: Lattice, first: int) -> Floats:
    """Return the distance from every node to those of one tile."""
    every_node = np.arange(lattice.n_nodes)
    tile = np.minimum(first + np.arange(TILE), lattice.n_nodes - 1)
    return lattice.distance(every_node[:, None], tile)


_kept_distances = lru_cache(maxsize=2**11 // TILE)(_lattice_distances)
