"""The errors of sparse rows against their prototypes, from the stored values and sums by node."""

import numpy as np

from .._input import slices
from .._sparse_rows import SparseRows
from .._types import Array, Floats, Ints
from .codebook import Codebook


def at_stored(rows: SparseRows, nodes: Array, best: Ints) -> Floats:
    """Return, for each stored value, the same feature of its row's node."""
    return np.asarray(nodes[rows.for_each_value(best), rows.matrix.indices], np.float64)


def squared_errors(rows: SparseRows, nodes: Array, best: Ints) -> Floats:
    """Return each row's squared Euclidean distance to its node."""
    values, squares = rows.matrix.data, np.einsum("nf,nf->n", nodes, nodes, dtype=np.float64)
    products = rows.by_row(np.add, values * at_stored(rows, nodes, best))
    errors: Floats = np.maximum(rows.squared_lengths() - 2 * products + squares[best], 0)
    return errors


def error_terms(raw: SparseRows, best: Ints, codebook: Codebook) -> Floats:
    """Return `quality.error_terms` for sparse rows, if a prototype's size can be fitted to them.

    That is so unless the map has transforms and also works by row.
    """
    space, encoding, terms = codebook.space, codebook.space.encoding, np.zeros((5, len(raw)))
    for run in slices(len(codebook.nodes), raw.shape[1], 2**21):
        members = np.flatnonzero((best >= run.start) & (best < run.stop))
        rows, node = raw[members], best[members] - run.start
        prototypes = encoding.unscale(space.to_training(codebook.nodes[run]) / encoding.multipliers)
        prototypes = encoding.expansion.collapse(prototypes)
        is_trained = ~np.isnan(prototypes[0])
        prototypes[:, ~is_trained] = 0
        values = np.where(is_trained[rows.matrix.indices], rows.matrix.data, np.float64(0))
        fitted, gains = at_stored(rows, prototypes, node), np.ones(len(rows))
        sizes, squares = np.abs(prototypes).sum(axis=1)[node], (prototypes**2).sum(axis=1)[node]
        if space.works_by_row:
            gains = rows.by_row(np.add, values * fitted) / np.where(
                squares > 1e-20, squares, np.inf
            )
            fitted *= rows.for_each_value(gains)
        errors = np.abs(values - fitted)
        terms[0, members] = np.count_nonzero(is_trained)
        terms[1, members] = np.abs(gains) * sizes + rows.by_row(np.add, errors - np.abs(fitted))
        terms[2, members] = gains**2 * squares + rows.by_row(np.add, errors**2 - fitted**2)
        terms[3, members] = rows.by_row(np.add, (values != 0).astype(np.float64))
        terms[4, members] = rows.by_row(np.add, errors / np.where(values, np.abs(values), np.inf))
    return terms.clip(0)
