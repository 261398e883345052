"""The measures of a map's quality that papers report."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ._backends import Backend
from ._backends.protocol import Rows, TemporalContext
from ._backends.sparse import pair_distances
from ._core.codebook import Codebook
from ._core.sparse_errors import squared_errors
from ._input import slices, spread_positions
from ._input.sample_weights import as_repeats, repeated_positions
from ._mapped_rows import MappedRows
from ._sparse_rows import SparseRows
from ._types import Array, Floats, Ints
from .analysis.quality import sum_matches
from .analysis.topology import path_lengths, rank_preservation

_PAIRED_ROWS, _PAIRED_SIGNALS = 2000, 500
_EDGES_AT_ONCE = 64


class _Sums(NamedTuple):
    """What the measures need of all rows. The arrays by feature are about one fixed point."""

    matches: Floats  # the number of rows, their distances, and their topographic errors
    pairs: Ints  # best * nodes + second
    pair_counts: Floats
    residual: float
    by_feature: Floats  # the number of values, their sum and their squares

    def merge(self, other: "_Sums") -> "_Sums":
        return _Sums(
            self.matches + other.matches,
            *_count(
                np.append(self.pairs, other.pairs), np.append(self.pair_counts, other.pair_counts)
            ),
            self.residual + other.residual,
            self.by_feature + other.by_feature,
        )


def measure_quality(rows: MappedRows, n_neighbors: int) -> dict[str, float]:
    """Return the measures of `SOM.quality`."""
    som, backend = rows.som, rows.som._backend()
    task = partial(_sum_block, **som._bind(rows.source, rows.lengths))
    sums: _Sums = rows.source.reduce(task, _Sums.merge, backend)
    n_rows, distance, n_apart = sums.matches
    if not n_rows:
        raise ValueError("X has no row with a value, so there is no error to measure.")
    counts, totals, squares = sums.by_feature[:, sums.by_feature[0] > 0]
    scatter = (squares - totals**2 / counts).sum()
    varies = scatter > 1e-12 * squares.sum()
    codebook = som._learned.codebook
    edges, n_nodes = codebook.lattice.edges(seam=True), len(codebook.nodes)
    lengths = _edge_lengths(edges, codebook, backend)
    paths = path_lengths(edges, lengths, n_nodes, *np.divmod(sums.pairs, n_nodes))
    trustworthiness, continuity = _neighborhood_measures(rows, n_neighbors)
    return {
        "quantization_error": distance / n_rows,
        "topographic_error": n_apart / n_rows,
        "explained_variance": 1 - sums.residual / scatter if varies else np.nan,
        "trustworthiness": trustworthiness,
        "continuity": continuity,
        "kaski_lagus": (distance + paths @ sums.pair_counts) / n_rows,
    }


def _sum_block(
    raw: Array,
    backend: Backend,
    codebook: Codebook,
    context: TemporalContext | None,
    weights: Any = None,
) -> _Sums:
    rows, nodes = codebook.prepare(raw, backend), codebook.nodes
    matches = codebook.search(rows, backend, context)
    matches = matches._replace(distance=matches.distance / np.float64(codebook.space.unit))
    totals = sum_matches(matches, codebook.lattice, weights=weights).sum(axis=1)
    placed = np.flatnonzero(matches.best >= 0)
    weights = np.ones(len(raw)) if weights is None else weights
    pairs = matches.best[placed].astype(np.int64) * len(nodes) + matches.second[placed]
    spread = _sparse_spread if isinstance(rows.values, SparseRows) else _spread
    found = spread(rows.values, nodes, matches.best, weights)
    return _Sums(totals, *_count(pairs, weights[placed]), *found)


def _spread(rows: Array, nodes: Array, best: Ints, weights: Floats) -> tuple[float, Floats]:
    """Return the `residual` and the sums `by_feature`."""
    placed, center = np.flatnonzero(best >= 0), nodes.mean(axis=0, dtype=np.float64)
    residual, by_feature = 0.0, np.zeros((3, nodes.shape[1]))
    for part in (placed[run] for run in slices(len(placed), nodes.shape[1])):
        values, repeats = rows[part].astype(np.float64), weights[part]
        known = ~np.isnan(values)
        errors = np.where(known, values - nodes[best[part]], 0)
        offsets = np.where(known, values - center, 0)
        residual += np.einsum("n,nf,nf->", repeats, errors, errors)
        by_feature += [np.einsum("n,nf->f", repeats, one) for one in (known, offsets, offsets**2)]
    return residual, by_feature


def _sparse_spread(rows: Any, nodes: Array, best: Ints, weights: Floats) -> tuple[float, Floats]:
    weights, matrix = np.where(best >= 0, weights, 0), rows.matrix.astype(np.float64)
    counts = np.full(rows.shape[1], weights.sum())
    by_feature = np.array([counts, weights @ matrix, weights @ matrix.power(2)])
    return float(weights @ squared_errors(rows, nodes, best)), by_feature


def _count(values: Ints, weights: Floats) -> tuple[Ints, Array]:
    distinct, place = np.unique(values, return_inverse=True)
    return distinct, np.bincount(place, weights)


def _edge_lengths(edges: Ints, codebook: Codebook, backend: Backend) -> Floats:
    """Return the distance between the two prototypes of each edge, under the map's metric."""
    space, lengths = codebook.space, np.empty(len(edges))
    for run in slices(len(edges), 1, _EDGES_AT_ONCE):
        ends, second = codebook.nodes[edges[run, 0]], codebook.nodes[edges[run, 1]]
        first = Rows(np.ascontiguousarray(space.metric.normalize(ends), np.float32), False)
        lengths[run] = backend.distances(first, second, space.metric, 1 / space.unit).diagonal()
    return lengths


def _neighborhood_measures(rows: MappedRows, n_neighbors: int) -> tuple[float, float]:
    codebook, backend = rows.som._learned.codebook, rows.som._backend()
    size = _PAIRED_SIGNALS if codebook.space.metric.aligns else _PAIRED_ROWS
    if rows.weights is None:
        positions = spread_positions(rows.n_rows, size)
    else:
        repeats = as_repeats(rows.weights)
        positions = repeated_positions(repeats, spread_positions(round(repeats.sum()), size) + 0.5)
    nodes = rows.nodes_at(positions)
    positions, nodes = positions[nodes >= 0], nodes[nodes >= 0]
    if 2 * n_neighbors >= len(nodes):
        return np.nan, np.nan
    values = codebook.prepare(rows.source.take(positions), backend).values
    if isinstance(values, SparseRows):
        in_data = pair_distances(values, codebook.space.metric)
    else:
        filled = np.ascontiguousarray(np.where(np.isnan(values), codebook.nodes[nodes], values))
        in_data = backend.distances(Rows(filled, False), filled, codebook.space.metric)
    # Rounding must not break the ties between nodes that are equally far apart.
    won, winner_of = np.unique(nodes, return_inverse=True)
    between = codebook.lattice.distance(won[:, None], won).round(6).astype(np.float32)
    on_map = between[winner_of][:, winner_of]
    return (
        rank_preservation(on_map, in_data, n_neighbors),
        rank_preservation(in_data, on_map, n_neighbors),
    )
