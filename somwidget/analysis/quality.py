"""How well a map holds its rows. Each measure is a sum by node, so that blocks of rows add up."""

import numpy as np
import pandas as pd

from .._backends.protocol import Matches
from .._core.lattice import Lattice
from .._input import slices
from .._types import Array, Floats


def sum_matches(
    matches: Matches, lattice: Lattice, *, diagonal: bool = True, weights: Floats | None = None
) -> Floats:
    """Return by node: its rows, their distances, and those whose second node is no neighbour."""
    best, second, distance = matches.take(matches.best >= 0)
    neighbors = lattice.neighbors(diagonal=diagonal)
    # A line of eight booleans is one 64-bit number, which is far quicker to test than `any`.
    touching = (neighbors[best] == second[:, None]).view(np.uint64)[:, 0] != 0
    terms: list[Array | None] = [None, distance, ~touching & (best != second)]
    if weights is not None:
        weights = weights[matches.best >= 0]
        terms = [weights if term is None else weights * term for term in terms]
    return np.array([np.bincount(best, term, lattice.n_nodes) for term in terms], np.float64)


def fit_to_rows(rows: Array, prototypes: Floats, *, comparable: bool, shift: bool) -> Floats:
    """Return each row's prototype at that row's size, and with `shift` at its level.

    The fit is by least squares on the row's observed features. If the columns are `comparable`,
    features that are small in the prototype are not trusted to tell its size.
    """
    observed = ~np.isnan(rows) & ~np.isnan(prototypes)
    x, w = np.where(observed, rows, 0.0), np.where(observed, prototypes, 0.0)
    share = shift / np.maximum(observed.sum(axis=1, keepdims=True), 1)
    x_level, w_level = x.sum(axis=1, keepdims=True) * share, w.sum(axis=1, keepdims=True) * share
    w = (w - w_level) * observed
    squares = (w * w).sum(axis=1, keepdims=True)
    if comparable:
        due = np.nansum(prototypes**2, axis=1, keepdims=True) * observed.mean(axis=1, keepdims=True)
        squares = np.where(
            np.isnan(rows).any(axis=1, keepdims=True), np.maximum(squares, due / 2), squares
        )
    gain = ((x - x_level) * w).sum(axis=1, keepdims=True) / np.where(
        squares > 1e-20, squares, np.inf
    )
    fitted: Floats = x_level + gain * (prototypes - w_level)
    return fitted


def error_terms(rows: Array, fitted: Floats) -> Floats:
    """Return five sums by row: values, errors, their squares, non-zero values, relative errors.

    `fitted` is each row's reconstruction.
    """
    sums = np.empty((5, len(rows)))
    for part in slices(*rows.shape):
        errors = np.abs(rows[part] - fitted[part])
        observed = ~np.isnan(errors)
        errors[~observed] = 0
        nonzero = observed & (rows[part] != 0)
        relative = errors / np.where(nonzero, np.abs(rows[part], dtype=np.float64), np.inf)
        for line, cells in enumerate((observed, errors, errors**2, nonzero, relative)):
            sums[line, part] = np.einsum("nf->n", cells, dtype=np.float64)
    return sums


def sum_errors(
    terms: Floats, matches: Matches, n_nodes: int, weights: Floats | None = None
) -> Floats:
    """Return by node the sums that `error_table` needs, from the rows' `error_terms`."""
    sums = np.vstack([np.ones(terms.shape[1]), matches.distance, terms])
    sums *= 1 if weights is None else weights
    return np.array([np.bincount(matches.best + 1, line, n_nodes + 1)[1:] for line in sums])


def as_counts(totals: Floats) -> Array:
    """Return sums of weights as integers if they are all whole."""
    return totals.astype(np.int64) if ((totals % 1 == 0) & (totals < 2**62)).all() else totals


def error_table(sums: Floats) -> pd.DataFrame:
    """Return hits, QE, MAE, MSE, RMSE and MAPE by node; NaN for a node without rows."""
    hits, distance, cells, absolute, squared, nonzero, relative = sums
    with np.errstate(invalid="ignore"):
        table = {
            "hits": as_counts(hits),
            "qe": distance / hits,
            "mae": absolute / cells,
            "mse": squared / cells,
            "rmse": np.sqrt(squared / cells),
            "mape": 100 * relative / nonzero,
        }
    return pd.DataFrame(table).rename_axis("node")
