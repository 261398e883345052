"""Fitting the nodes' models, each to the rows of the prototypes around it.

Neighbourhoods of several sizes are tried, from the whole map down to a few nodes. A node's model
is the mix of these that best predicts each row from the other rows.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import nnls

from .._backends import Backend
from .._backends.protocol import Rows
from .._core.codebook import Codebook
from .._input import slices
from .._sparse_rows import SparseRows
from .._types import Array, Bools, Floats, Ints
from .calibration import HeldOut
from .examples import Examples
from .node_models import NodeModels
from .relevance import leading_directions
from .ridge import fit_ridge
from .sparse import fit_least_squares, node_products

_MOST_AXES = 12
_MOST_LOCAL_SLOPES = 2**22
_MOST_SCORED_ROWS = (1500, 5000)
_MOST_SCORED_VALUES = 2**15
_MOST_DENSE_NODES = 400
_DISTANCES_AT_ONCE = 2**18
# Each neighbourhood has up to a number of nodes, and up to a share of those that have rows.
_WIDE, _NARROW, _NEAREST = (64, 1.0), (14, 0.25), (8, 0.125)
# A penalty counts as that many rows that ask for no change.
_SLOPE_PENALTIES = {_WIDE: 2.0, _NARROW: 1.5}
_VALUE_PENALTY = 2.0
_MIX_PENALTY = 3.0
# A model that rested on fewer observations would give their targets away.
_FEWEST_OBSERVATIONS = 2
_FAR_SPACING = 2.5  # times the usual distance to the next prototype
# With fewer labels than this to a class, each one has to speak for its part of the map.
_FEW_LABELS = 20
# How much freer a slope is along the direction in which the target changes.
_TREND_FREEDOM = 2.0


class _Neighbors(NamedTuple):
    """Each node's nearest prototypes among those with rows, nearest first, and their distances.

    `observations` has the number on each node, and a model needs the `fewest` of them.
    """

    nodes: Ints
    distances: Floats
    observations: Floats
    fewest: float = _FEWEST_OBSERVATIONS

    def isolated(self) -> Bools:
        """Return which nodes have a single observation, and lie far from all others."""
        spacing = self.distances[:, :2].max(axis=1)
        is_far = spacing > _FAR_SPACING * np.median(spacing[self.observations > 0])
        found: Bools = is_far & (self.observations < self.fewest)
        return found

    def kernel(self, most_nodes: int, most_share: float) -> Any:
        """Return how much each node, by row, counts the rows of the nodes in its neighbourhood."""
        n_nodes, n_known = self.nodes.shape
        size = min(most_nodes, math.ceil(most_share * np.count_nonzero(self.observations)))
        reach = self.distances[:, min(size, n_known - 1), None] * (1 if size < n_known else 1.5)
        nodes, distances = self.nodes[:, :size], self.distances[:, :size]
        strengths = (1 - np.square(distances / (reach * (1 + 1e-3) + 1e-30))) ** 2
        strengths[(strengths * self.observations[nodes]).sum(axis=1) < self.fewest] = 0
        if n_nodes > _MOST_DENSE_NODES:
            starts = np.arange(n_nodes + 1) * nodes.shape[1]
            return sparse.csr_array((strengths.ravel(), nodes.ravel(), starts), (n_nodes, n_nodes))
        kernel = np.zeros((n_nodes, n_nodes))
        np.put_along_axis(kernel, nodes, strengths, axis=1)
        return kernel


class _SharedFit(NamedTuple):
    """The neighbourhood of the whole map, as models; and what the smaller ones start from.

    `held_out` predicts each row from the others. `places` are the rows along the models' axes,
    and `node_places` the prototypes.
    """

    models: NodeModels
    held_out: Floats
    places: Floats
    node_places: Floats


def fit_node_models(
    examples: Examples, codebook: Codebook, backend: Backend
) -> tuple[NodeModels, HeldOut]:
    """Return the nodes' models, and predictions by which to judge them."""
    rows = codebook.prepare(examples.raw, backend)
    best, features = codebook.search(rows, backend).best, rows.values
    if (best < 0).any():
        examples, features, best = examples.take(best >= 0), features[best >= 0], best[best >= 0]
    if not len(best):
        raise ValueError("No row has both a label in y and a value in X.")
    size = int(np.clip(_MOST_SCORED_VALUES // examples.targets.shape[1], *_MOST_SCORED_ROWS))
    scored, few = examples.thinned(size)
    mean = examples.weights @ examples.targets / examples.weights.sum()
    targets = examples.targets - mean
    shared = _fit_shared(features, best, examples._replace(targets=targets), codebook)
    observations: Array = np.bincount(best, examples.weights / examples.own, len(codebook.nodes))
    neighbors = _neighbors(codebook, observations, backend)
    by_class = np.bincount(examples.strata, examples.weights / examples.own)
    if len(by_class) > 1 and by_class.mean() < _FEW_LABELS:
        neighbors = neighbors._replace(fewest=0)
    # A row that lies alone and far from all others would have the models around it to itself.
    counts = ~neighbors.isolated()[best]
    counted = examples._replace(weights=examples.weights * counts, own=examples.own * counts)
    local = _LocalFits(best, shared.places, shared.node_places, counted, scored)

    start = np.concatenate([shared.models.values[:, None], shared.models.local_slopes], axis=1)
    fits, guesses = [start], [shared.held_out[scored]]
    for fit, guess in local.linear(targets - shared.held_out, neighbors):
        backend.check_cancelled()
        fits.append(start + fit)
        guesses.append(guesses[0] + guess)
    means, guess = local.means(targets, neighbors.kernel(*_NEAREST))
    guesses.append(guess)

    # The only row of a class cannot be predicted from the others, so it judges nothing.
    judges = few.weights * (by_class[few.strata] > 1)
    mix = _best_mix(np.array(guesses), targets[scored], judges)
    mixed, linear = np.tensordot(mix[:-1], fits, 1), mix[:-1].sum()
    models = NodeModels(
        mean + mixed[:, 0] + mix[-1] * means,
        linear * shared.models.slopes,
        linear * shared.models.gap_effects,
        shared.models.axes,
        mixed[:, 1:],
    )
    predicted = mean + np.tensordot(mix, guesses, 1)
    return models, HeldOut(few.targets, judges, predicted)


def _fit_shared(features: Floats, best: Ints, examples: Examples, codebook: Codebook) -> _SharedFit:
    """Fit centred targets on the features and on their gaps."""
    _, targets, weights, own, _ = examples
    if isinstance(features, SparseRows):
        return _fit_sparse(features, targets, weights, codebook)
    shares, nodes = weights / weights.sum(), codebook.nodes.astype(np.float64)
    (n_nodes, n_features), n_targets = nodes.shape, targets.shape[1]
    gaps = np.isnan(features)
    gappy = np.flatnonzero(gaps.any(axis=0))
    terms = np.where(gaps, nodes[best], features) if len(gappy) else features.astype(np.float64)
    center, gap_shares = shares @ terms, shares @ gaps[:, gappy]
    terms -= center
    nodes -= center
    if codebook.space.metric.aligns:
        terms[:] = 0  # a value's position means nothing where rows are shifted or warped
    spread = np.sqrt(np.einsum("nf,nf->n", terms, terms) @ shares / n_features)
    if len(gappy):
        terms = np.hstack([terms, (gaps[:, gappy] - gap_shares) * spread])
    ridge = fit_ridge(terms, targets, weights, own)
    slopes, gap_effects = ridge.slopes[:n_features], np.zeros((n_features, n_targets))
    gap_effects[gappy] = ridge.slopes[n_features:] * spread

    axes = ridge.axes[:n_features, : min(_MOST_AXES, _MOST_LOCAL_SLOPES // (n_nodes * n_targets))]
    places = terms[:, :n_features] @ axes
    if axes.size:
        size = np.sqrt((shares @ np.square(places)).mean()) or 1.0
        trends, directions = leading_directions(ridge.held_out, weights)
        factor = _TREND_FREEDOM / (np.sqrt((shares @ np.square(targets)).sum()) or 1.0)
        axes = np.hstack([axes / size, slopes @ directions * factor])
        places = np.hstack([places / size, trends * factor])
    values = nodes @ slopes - gap_shares @ gap_effects[gappy]
    flat = np.zeros((n_nodes, axes.shape[1], n_targets))
    models = NodeModels(values, slopes, gap_effects, axes, flat)
    return _SharedFit(models, ridge.held_out, places, nodes @ axes)


def _fit_sparse(
    rows: SparseRows, targets: Floats, weights: Floats, codebook: Codebook
) -> _SharedFit:
    """Fit centred targets on sparse rows. The nodes get no slopes of their own."""
    center, slopes, held_out = fit_least_squares(rows, targets, weights)
    values = node_products(codebook.nodes, slopes) - center @ slopes
    models = replace(NodeModels.constant(values, len(center)), slopes=slopes)
    return _SharedFit(models, held_out, np.empty((len(rows), 0)), np.empty((len(values), 0)))


def _neighbors(codebook: Codebook, observations: Floats, backend: Backend) -> _Neighbors:
    """Find them by the map's metric, since a map may fold, and a border may part two groups."""
    occupied = np.flatnonzero(observations)
    metric, lenders = codebook.space.metric, codebook.nodes[occupied]
    rows = np.ascontiguousarray(metric.normalize(codebook.nodes), np.float32)
    size, found = min(_WIDE[0] + 1, len(occupied)), []
    for part in slices(len(rows), len(occupied), _DISTANCES_AT_ONCE):
        distances = backend.distances(Rows(rows[part], False), lenders, metric)
        nearest = np.argpartition(distances, size - 1, axis=1)[:, :size]
        distances = np.nan_to_num(np.take_along_axis(distances, nearest, axis=1))
        order = np.argsort(distances, axis=1)
        found.append([np.take_along_axis(x, order, 1) for x in (occupied[nearest], distances)])
    nodes, distances = map(np.concatenate, zip(*found, strict=True))
    return _Neighbors(nodes, distances, observations)


class _LocalFits:
    """Weighted least squares around every node at once, from sums by node."""

    def __init__(
        self,
        best: Ints,
        places: Floats,
        node_places: Floats,
        examples: Examples,
        scored: Ints | slice,
    ) -> None:
        self._best, self._scored, self._examples = best, scored, examples
        self._terms, self._node_terms = (
            np.hstack([np.ones((len(part), 1)), part]) for part in (places, node_places)
        )

    def linear(self, targets: Floats, neighbors: _Neighbors) -> Iterator[tuple[Floats, Floats]]:
        """Yield each level's values and slopes by node, and its predictions without the row."""
        terms, at_nodes, scored = self._terms, self._node_terms, self._scored
        n_nodes, n_terms = at_nodes.shape
        by_node = self._by_node(terms, self._best)
        sums = by_node.T @ (np.hstack([terms, targets]) * self._examples.weights[:, None])
        by_node = by_node if isinstance(scored, slice) else by_node[scored]
        on_value = _VALUE_PENALTY * at_nodes[:, :, None] * at_nodes[:, None, :]
        on_slopes = np.diag(np.arange(n_terms) > 0)
        for extent, penalty in _SLOPE_PENALTIES.items():
            kernel = neighbors.kernel(*extent)
            near = (kernel @ sums.reshape(n_nodes, -1)).reshape(n_nodes, n_terms, -1)
            inverse = np.linalg.inv(near[..., :n_terms] + on_value + penalty * on_slopes)
            fit = inverse @ near[..., n_terms:]
            leverage = np.einsum("nt,nt->n", by_node @ inverse.reshape(-1, n_terms), terms[scored])
            fitted = by_node @ fit.reshape(n_nodes * n_terms, -1)
            fit[:, 0] = np.einsum("mk,mkt->mt", at_nodes, fit)
            yield fit, self._without_row(targets, fitted, leverage, kernel)

    def means(self, targets: Floats, kernel: Any) -> tuple[Floats, Floats]:
        """Return the mean target around each node, and the predictions without the row."""
        weighted = np.hstack([self._terms[:, :1], targets]) * self._examples.weights[:, None]
        near = kernel @ (self._by_node(self._terms[:, :1], self._best).T @ weighted)
        inverse, best = 1 / (near[:, 0] + _VALUE_PENALTY), self._best[self._scored]
        means = near[:, 1:] * inverse[:, None]
        return means, self._without_row(targets, means[best], inverse[best], kernel)

    def _by_node(self, terms: Floats, best: Ints) -> Any:
        """Return the rows' terms, each in the columns of its node: shape (rows, nodes × terms)."""
        n_rows, n_terms = terms.shape
        columns = (best[:, None] * n_terms + np.arange(n_terms, dtype=np.int32)).ravel()
        starts = np.arange(n_rows + 1, dtype=np.int32) * n_terms
        shape = n_rows, len(self._node_terms) * n_terms
        return sparse.csr_array((terms.ravel(), columns, starts), shape)

    def _without_row(
        self, targets: Floats, fitted: Floats, leverage: Floats, kernel: Any
    ) -> Floats:
        scored = self._scored
        own = self._examples.own[scored] * kernel.diagonal()[self._best[scored]]
        rest = np.maximum(1 - own * leverage, 1e-6)[:, None]
        predicted: Floats = targets[scored] - (targets[scored] - fitted) / rest
        return predicted


def _best_mix(guesses: Floats, targets: Floats, weights: Floats) -> Floats:
    """Return the shares, none negative, in which the guesses add up nearest to the targets."""
    root = np.sqrt(weights)[:, None]
    flat, wanted = (guesses * root).reshape(len(guesses), -1), (targets * root).ravel()
    products, reached = np.einsum("an,bn->ab", flat, flat), flat @ wanted
    error = max(wanted @ wanted + (products.diagonal() - 2 * reached).min(), 0) / (
        weights.sum() or 1
    )
    # Where the rows are too few to judge, a penalty leads to the last guess alone.
    penalty = _MIX_PENALTY * error + 1e-12 * products.trace() + 1e-30
    reached[-1] += penalty
    lower = np.linalg.cholesky(products + penalty * np.eye(len(flat)))
    mix: Floats = nnls(lower.T, np.linalg.solve(lower, reached))[0]
    return mix
