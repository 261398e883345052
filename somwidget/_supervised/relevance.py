"""How much each column says about the target, and the weight that this gives it on the map."""

import numpy as np

from .._backends import Backend
from .._encoding.space import Space
from .._sparse_rows import SparseRows
from .._types import Floats, Ints
from .examples import Examples
from .ridge import fit_ridge
from .sparse import feature_effects

AUTO_SUPERVISION = 0.9
_MOST_ROWS = 20_000
_MOST_DIRECTIONS = 3
_MOST_PAIRED_FEATURES = 128
_N_BINS = 8
_BINS_PER_DEVIATION = 2
# Even at full supervision a column keeps its place in the prototypes.
_LEAST_FACTOR = 1e-3
# Between the size of an effect (0.5) and its variance (1).
_POWER = 0.75
# Bins and single products catch only a part of what is not linear.
_NONLINEAR_GAIN = 2.0


def column_effects(examples: Examples, space: Space, backend: Backend) -> Floats:
    """Return the share of the targets' variance that each column explains beyond chance.

    That is its part in a linear fit, plus what its curve or its product with another column
    explains of the rest.
    """
    _, (raw, targets, weights, own, _) = examples.thinned(_MOST_ROWS)
    shares, features = weights / weights.sum(), space.prepare(raw, backend).values
    expansion = space.encoding.expansion
    column_of = space.narrow(expansion.column_of)
    if isinstance(features, SparseRows):
        effects = feature_effects(features, targets, weights)
        return np.bincount(column_of, effects, expansion.schema.n_columns)
    known = ~np.isnan(features)
    features = np.where(known, features, np.float64(0))
    features -= (shares @ features) / np.maximum(shares @ known, 1e-300)
    features *= known
    targets = targets - shares @ targets
    targets /= np.sqrt(shares @ np.square(targets).sum(axis=1)) or 1.0
    ridge, variances = fit_ridge(features, targets, weights, own), shares @ np.square(features)
    linear = variances * np.maximum(np.square(ridge.slopes).sum(axis=1) - ridge.noise, 0)
    features /= np.sqrt(np.where(variances > 0, variances, 1))
    paired = np.argsort(-linear, kind="stable")[:_MOST_PAIRED_FEATURES]
    other, bins = np.zeros(len(linear)), _bins(features)
    for residuals in leading_directions(targets - ridge.held_out, weights)[0].T:
        found = _curves(bins, residuals, weights)
        found[paired] = np.maximum(
            found[paired], _products(features[:, paired], residuals, weights)
        )
        other += _NONLINEAR_GAIN * found
    by_column = np.zeros(expansion.schema.n_columns)
    np.maximum.at(by_column, column_of, other)
    by_column += np.bincount(column_of, linear, len(by_column))
    # Effects of a size that few rows cannot tell from chance must not set columns apart.
    unexplained = (shares @ np.square(targets - ridge.held_out)).sum()
    by_column[np.unique(column_of)] += unexplained / weights.sum()
    return by_column


def to_relevance(effects: Floats, space: Space) -> Floats:
    """Return shares that sum to 1; equal ones for the columns in use if none has an effect."""
    used = np.zeros(len(effects))
    used[space.narrow(space.encoding.expansion.column_of)] = 1
    sizes = effects**_POWER if effects.any() else used
    relevance: Floats = sizes / sizes.sum()
    return relevance


def weight_factors(relevance: Floats, n_used: int, supervision: float) -> Floats:
    """Return what each column's weight is multiplied by; 1 on average."""
    return np.maximum(1 - supervision + supervision * n_used * relevance, _LEAST_FACTOR)


def leading_directions(values: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Return centred values along their few main axes, and those axes."""
    sums, axes = np.linalg.eigh(values.T @ (values * weights[:, None]))
    axes = axes[:, sums > 1e-9 * sums[-1]][:, -_MOST_DIRECTIONS:]
    return values @ axes, axes


def _bins(standardized: Floats) -> Ints:
    """Return each value's bin, numbered through all features."""
    # The odd shift keeps gaps, which are 0, and evenly spaced values off the bins' edges.
    places = np.clip(standardized * _BINS_PER_DEVIATION + (_N_BINS / 2 + 0.0123), 0, _N_BINS - 1)
    bins: Ints = places.astype(np.intp) + _N_BINS * np.arange(standardized.shape[1])
    return bins


def _curves(bins: Ints, residuals: Floats, weights: Floats) -> Floats:
    """Return the variance that the means by bin explain, less what chance would."""
    n_features = bins.shape[1]
    counts, sums = (
        np.bincount(bins.ravel(), part.repeat(n_features), n_features * _N_BINS).reshape(
            -1, _N_BINS
        )
        for part in (weights, weights * residuals)
    )
    explained = (np.square(sums) / np.maximum(counts + 2, 1)).sum(axis=1)
    freedom = np.count_nonzero(counts, axis=1) - 1
    chance = (freedom + 2 * np.sqrt(2 * freedom)) * (weights @ np.square(residuals)) / weights.sum()
    found: Floats = np.maximum(explained - chance, 0) / weights.sum()
    return found


def _products(standardized: Floats, residuals: Floats, weights: Floats) -> Floats:
    """Return the variance that each feature's best product explains, less what chance would."""
    weighted, squares = weights * residuals, np.square(standardized)
    sums = standardized.T @ (standardized * weighted[:, None])
    noise = squares.T @ (squares * (weighted * residuals)[:, None])
    chance = 2 * np.log(len(sums)) + 4
    surprise = (np.square(sums) / np.maximum(noise, 1e-300)).max(axis=1) - chance
    found: Floats = np.maximum(surprise, 0) * (weighted @ residuals) / weights.sum() ** 2
    return found
