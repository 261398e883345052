"""Whether segments come back when the map is trained again on resampled rows.

The measure is Hennig's cluster-wise stability: the mean Jaccard overlap of a segment with the
cluster that matches it best, over bootstrap resamples.
"""

from functools import cached_property, partial
from typing import Any

import numpy as np

from .._core.lattice import suggest_side
from .._input.blocks import values_per_row
from .._input.sample_weights import as_repeats, repeated_positions
from .._mapped_rows import MappedRows
from .._persistence.segments import Refits
from .._types import Floats, Ints

N_REFITS = 20
STABLE, UNSTABLE = 0.75, 0.6
_MOST_ROWS, _FEWEST_ROWS, _MOST_VALUES = 10_000, 1_000, 1_000_000
# Rows × nodes × features × epochs of one refit that `notes` may still wait for.
_QUICK_WORK = 2e10
# The rows are in training space already.
_NO_ENCODING = {"scaling": "none", "columns": None, "transforms": None, "column_weights": None}


class StabilityTest:
    """A sample of rows in training space. The refits run when their result is first needed."""

    def __init__(self, rows: MappedRows, som: Any, n_clusters: int, method: str) -> None:
        self._som, self._n_clusters, self._method = som, n_clusters, method
        if method == "auto" and som._learned.format_version == 1:
            self._method = "graph"  # which is what such a map's own clusters come from
        space = som._learned.codebook.space
        cost = space.width ** (2 if space.metric.aligns else 1)
        held = values_per_row(rows.source, cost)
        positions = rows.spread(int(np.clip(_MOST_VALUES // held, _FEWEST_ROWS, _MOST_ROWS)))
        self._is_sample = len(positions) < rows.n_counted
        nodes = rows.nodes_at(positions)
        if not (nodes >= 0).any():
            raise ValueError("X has no row with a value, so there is nothing to refit on.")
        positions, self._nodes = positions[nodes >= 0], nodes[nodes >= 0]
        self._weights = rows.weights_at(positions)
        n_nodes = suggest_side(len(positions)) ** 2 if self._is_resized else som.lattice_.n_nodes
        self.is_quick = len(positions) * n_nodes * cost * som.epochs <= _QUICK_WORK
        # A slow test runs at once or never, so it need not hold a copy of its rows.
        self._rows = (
            rows.encoded_at(positions) if self.is_quick else partial(rows.encoded_at, positions)
        )

    @property
    def _is_resized(self) -> bool:
        """Whether the map is too large for the sample, and so gives way to the default size."""
        default = suggest_side(len(self._nodes)) ** 2
        return bool(self._is_sample and self._som.lattice_.n_nodes > default >= self._n_clusters)

    @cached_property
    def refits(self) -> Refits:
        """Where the rows of each node went."""
        random, n_rows = np.random.default_rng(0), len(self._nodes)
        points: Any = self._rows() if callable(self._rows) else self._rows
        if hasattr(points, "nnz") and points.nnz and isinstance(self._som.init, str):
            points = points[:, np.unique(points.indices)]  # Empty columns would only cost time.
        repeats = as_repeats(self._weights)
        n_drawn = n_rows if self._is_sample else min(round(repeats.sum()), _MOST_ROWS)
        places, counts = [], []
        for refit in range(N_REFITS):
            drawn = repeated_positions(repeats, np.sort(random.random(n_drawn)) * repeats.sum())
            som = self._estimator(refit).fit(points[drawn])
            clusters = som.cluster(self._n_clusters, self._method).ravel()[som.predict(points)]
            cells, cell = np.unique(
                self._nodes.astype(np.int64) * self._n_clusters + clusters, return_inverse=True
            )
            places.append(np.c_[np.full(len(cells), refit), *np.divmod(cells, self._n_clusters)])
            counts.append(np.bincount(cell, self._weights))
        return Refits(np.concatenate(places), np.concatenate(counts), n_rows)

    def _estimator(self, seed: int) -> Any:
        """Return a plain `SOM` with the map's settings; a resample has no order and no target."""
        plain = next(kind for kind in type(self._som).__mro__ if kind.__module__ == "somwidget.som")
        settings = {name: getattr(self._som, name) for name in plain().get_params()}
        settings |= {**_NO_ENCODING, "random_state": seed, "verbose": False}
        settings["shape"] = None if self._is_resized else self._som.lattice_.shape
        if self._is_resized and not isinstance(settings["init"], str):
            settings["init"] = "pca"
        return plain(**settings)


def mean_overlaps(refits: Refits, segments: Ints, clusters: Ints) -> Floats:
    """Return each segment's mean Jaccard overlap with its best match; NaN if it has no rows.

    `segments` and `clusters` are by node, after and before any edits. A segment that was merged
    from several clusters may be matched by as many clusters of a refit.
    """
    n_segments = int(segments.max()) + 1
    shared = np.zeros((n_segments, int(clusters.max()) + 1))
    np.add.at(shared, (segments, clusters), 1)
    n_parts = np.maximum(np.bincount(shared.argmax(axis=0), minlength=n_segments), 1)
    refit, node, cluster = refits.places.T
    overlaps = []
    for lines in (refit == one for one in np.unique(refit)):
        table = np.zeros((n_segments, int(cluster.max()) + 1))
        np.add.at(table, (segments[node[lines]], cluster[lines]), refits.counts[lines])
        overlaps.append(_best_overlaps(table, n_parts))
    means: Floats = np.mean(overlaps, axis=0)
    return means


def _best_overlaps(table: Floats, n_parts: Ints) -> Floats:
    """Match each segment, a line of `table`, with the union of its best few clusters."""
    sizes, totals = table.sum(axis=1, keepdims=True), table.sum(axis=0)
    with np.errstate(invalid="ignore"):
        order = np.argsort(-table / (sizes + totals - table), axis=1, kind="stable")
        both = np.take_along_axis(table, order, axis=1).cumsum(axis=1)
        unions = both / (sizes + totals[order].cumsum(axis=1) - both)
    best = np.where(np.arange(table.shape[1]) < n_parts[:, None], unions, 0).max(axis=1)
    return np.where(sizes[:, 0] > 0, best, np.nan)


def verdict(stability: float) -> str:
    """Return a stability in one or two words."""
    if np.isnan(stability):
        return "not tested"
    shown = round(stability, 2)  # so that the word agrees with the figure beside it
    return "stable" if shown >= STABLE else "fairly stable" if shown >= UNSTABLE else "unstable"
