"""Relating targets to sparse rows, in time that follows their stored values."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

from .._input import slices
from .._sparse_rows import SparseRows
from .._types import Array, Floats

_N_FOLDS = 4
_MOST_STEPS = 40
_LEAST_GAIN = 1e-3  # the share by which a step must lower the held-out error


def feature_effects(rows: SparseRows, targets: Floats, weights: Floats) -> Floats:
    """Return the share of the targets' variance that each feature explains alone, beyond chance."""
    shares, matrix = weights / weights.sum(), rows.matrix.astype(np.float64)
    targets = targets - shares @ targets
    targets /= np.sqrt(shares @ np.square(targets).sum(axis=1)) or 1.0
    squares = shares @ matrix.power(2)
    variances = squares - np.square(shares @ matrix)
    products = np.square(matrix.T @ (targets * shares[:, None])).sum(axis=1)
    explained = products / np.where(variances > 1e-12 * squares, variances, np.inf)
    chance = 1 / weights.sum()
    # As for dense rows, effects that few rows cannot tell from chance set no column apart.
    effects: Floats = np.maximum(explained - 3 * chance, 0) + chance
    return effects


def fit_least_squares(rows: SparseRows, targets: Floats, weights: Floats) -> tuple[Floats, ...]:
    """Return the rows' mean, the slopes of centred targets, and predictions from other rows.

    Conjugate gradients stop once cross-validation finds no more gain, which acts as a penalty.
    """
    matrix, fold = rows.matrix.astype(np.float64), np.arange(len(rows)) % _N_FOLDS
    center = weights @ matrix / weights.sum()
    held_out, least, n_steps = np.zeros(targets.shape), weights @ np.square(targets).sum(axis=1), 0
    if len(rows) >= 2 * _N_FOLDS:
        tested = [matrix[fold == k] for k in range(_N_FOLDS)]
        fits = [
            _steps(matrix[fold != k], center, targets[fold != k], weights[fold != k])
            for k in range(_N_FOLDS)
        ]
        for by_fold in islice(zip(*fits, strict=True), _MOST_STEPS):
            predicted = np.empty(targets.shape)
            for k, slopes in enumerate(by_fold):
                predicted[fold == k] = tested[k] @ slopes - center @ slopes
            error = weights @ np.square(targets - predicted).sum(axis=1)
            if not error < least * (1 - _LEAST_GAIN):
                break
            held_out, least, n_steps = predicted, error, n_steps + 1
    slopes = np.zeros((len(center), targets.shape[1]))
    if n_steps:
        slopes = next(islice(_steps(matrix, center, targets, weights), n_steps - 1, None))
    return center, slopes, held_out


def _steps(matrix: Any, center: Floats, targets: Floats, weights: Floats) -> Iterator[Floats]:
    """Yield the slopes after each step of conjugate gradients on the normal equations."""
    slopes, direction = np.zeros((2, len(center), targets.shape[1]))
    residuals, before = targets.copy(), np.full(targets.shape[1], np.inf)
    while True:
        weighted = residuals * weights[:, None]
        gradient = matrix.T @ weighted - np.outer(center, weighted.sum(axis=0))
        size = np.square(gradient).sum(axis=0)
        direction = gradient + direction * (size / before)
        change = matrix @ direction - center @ direction
        curvature = weights @ np.square(change)
        length = size / np.where(curvature > 0, curvature, np.inf)
        slopes += direction * length
        residuals -= change * length
        before = np.where(size > 0, size, np.inf)
        yield slopes


def node_products(nodes: Array, columns: Floats) -> Floats:
    """Return ``nodes @ columns``, without a float64 copy of all nodes."""
    runs = slices(max(len(nodes), 1), nodes.shape[1], 2**21)
    return np.concatenate([nodes[run] @ columns for run in runs])
