"""Ridge regression that chooses its penalty, and predicts each row without that row."""

from typing import NamedTuple

import numpy as np

from .._types import Floats

# The penalties that are tried, as shares of the mean eigenvalue.
_PENALTIES = np.logspace(-6, 3, 28)
# Plain generalized cross-validation tends to choose too light a penalty.
_COST_OF_FREEDOM = 1.2


class Ridge(NamedTuple):
    """A fit of centred targets on centred terms.

    `slopes` has shape (terms, targets), and `noise` is the sampling variance of a term's slopes.
    `held_out` predicts each row from the others. `axes` are the terms' principal axes, largest
    first, as columns.
    """

    slopes: Floats
    noise: Floats
    held_out: Floats
    axes: Floats


def fit_ridge(terms: Floats, targets: Floats, weights: Floats, own: Floats) -> Ridge:
    """Fit with the penalty of least generalized cross-validation error.

    `own` is the part of each row's weight that is left out to predict it.
    """
    total, root = weights.sum(), np.sqrt(weights)[:, None]
    variances, axes = _principal_axes(terms * root)
    scores = terms @ axes
    products = scores.T @ (targets * weights[:, None])
    penalties = _PENALTIES * (variances.sum() / terms.shape[1] if len(variances) else 1.0)
    kept = variances / (variances + penalties[:, None])
    explained = (kept * (2 - kept)) @ (np.square(products).sum(axis=1) / variances)
    errors = np.maximum(np.square(targets * root).sum() - explained, 1e-12 * total)
    spare = np.maximum(total - 1 - _COST_OF_FREEDOM * kept.sum(axis=1), 1e-9)
    best = len(penalties) - 1 - int(np.argmin((errors / spare**2)[::-1]))
    inverse = 1 / (variances + penalties[best])
    coefficients = products * inverse[:, None]
    leverage = own * (np.square(scores) @ inverse + 1 / total)
    residuals = (targets - scores @ coefficients) / np.maximum(1 - leverage, 1e-6)[:, None]
    noise = np.square(axes) @ (kept[best] * inverse) * errors[best] / max(spare[best], 1)
    return Ridge(axes @ coefficients, noise, targets - residuals, axes)


def _principal_axes(rows: Floats) -> tuple[Floats, Floats]:
    """Return the sums of squares along the axes that have any, and those axes."""
    is_wide = rows.shape[1] > len(rows)
    sums, vectors = np.linalg.eigh(rows @ rows.T if is_wide else rows.T @ rows)
    used = np.flatnonzero(sums > max(1e-11 * sums[-1], 1e-200))[::-1]
    sums, vectors = sums[used], vectors[:, used]
    return sums, rows.T @ (vectors / np.sqrt(sums)) if is_wide else vectors
