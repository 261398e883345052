"""From the nodes' estimates of each class's share to probabilities that come true as often."""

from typing import NamedTuple

import numpy as np

from .._types import Floats

# The width of the softplus's bend, in standard deviations of a class's zeros and ones.
_SOFTNESS = 0.25
_MOST_STEPS = 20
_CLOSE_ENOUGH = 0.1  # in log likelihood of all rows
_LEAST_POWER = 0.05
# The penalty that keeps the powers of classes with few rows near those of the others.
_POWER_PENALTY = 4.0


class HeldOut(NamedTuple):
    """Some examples' targets and weights, and what the other examples predict for them."""

    targets: Floats
    weights: Floats
    predicted: Floats


class Calibration(NamedTuple):
    """Probabilities in proportion to ``exp(bias) * softplus(share / softness) ** power``.

    A linear model's shares may fall below zero, and the softplus bends those towards it.
    """

    softness: Floats
    powers: Floats
    biases: Floats

    def apply(self, shares: Floats) -> Floats:
        """Return the probabilities, shape (rows, classes)."""
        return _softmax(_log_softplus(shares.T, self.softness), self.biases, self.powers).T


def calibrate(held_out: HeldOut, priors: Floats, counts: Floats) -> Calibration:
    """Return the calibration of least log loss on rows that were predicted from the others.

    `counts` has the number of observations of each class.
    """
    truth, weights, shares = held_out
    softness = _SOFTNESS * np.sqrt(priors * (1 - priors)) + 1e-9
    logs, n_classes = _log_softplus(shares.T, softness), len(priors)
    # As in Platt's method, each class has one doubtful row, so that nothing becomes certain.
    doubt = truth @ (1 / (counts + 2))
    truth = truth.T * (1 - doubt) + doubt * priors[:, None]
    start, penalty = np.repeat([0.0, 1.0], n_classes), np.eye(2 * n_classes)
    penalty[n_classes:, n_classes:] *= _POWER_PENALTY
    penalty[n_classes:, n_classes:] -= (_POWER_PENALTY - 1 / n_classes) / n_classes
    terms = np.array([np.ones_like(logs), logs])

    def measure(found: Floats) -> tuple[float, Floats]:
        probabilities = _softmax(logs, *found.reshape(2, -1))
        fit = (truth * np.log(probabilities + 1e-300)).sum(axis=0) @ weights
        return float((found - start) @ penalty @ (found - start) / 2 - fit), probabilities

    found, (loss, probabilities) = start, measure(start)
    each = np.arange(n_classes)
    for _ in range(_MOST_STEPS):  # Newton's method
        errors, expected = (probabilities - truth) * weights, terms * probabilities
        gradient = np.einsum("akn,kn->ak", terms, errors).ravel() + penalty @ (found - start)
        flat = (expected * np.sqrt(weights)).reshape(2 * n_classes, -1)
        hessian = penalty - flat @ flat.T
        own = np.einsum("akn,bkn->kab", expected * weights, terms)
        hessian.reshape(2, n_classes, 2, n_classes)[:, each, :, each] += own
        step = np.linalg.solve(hessian, gradient)
        if gradient @ step < _CLOSE_ENOUGH:
            break
        for length in 0.5 ** np.arange(10):
            tried = found - length * step
            tried[n_classes:] = np.maximum(tried[n_classes:], _LEAST_POWER)
            if (measured := measure(tried))[0] < loss:
                break
        else:
            break
        found, (loss, probabilities) = tried, measured
    return Calibration(softness, found[n_classes:], found[:n_classes])


def _log_softplus(shares: Floats, softness: Floats) -> Floats:
    """Classes are in rows here, since NumPy sums a few long rows far faster than many short."""
    scaled = np.maximum(np.divide(shares, softness[:, None], order="C"), -30)
    softplus = np.maximum(scaled, 0) + np.log1p(np.exp(-np.abs(scaled)))
    logs: Floats = np.log(softplus * softness[:, None])
    return logs


def _softmax(logs: Floats, biases: Floats, powers: Floats) -> Floats:
    logits = logs * powers[:, None] + biases[:, None]
    odds: Floats = np.exp(logits - logits.max(axis=0))
    odds /= odds.sum(axis=0)
    return odds
