"""What a fitted map works out for one block of raw rows. Dask can send these plain functions."""

from collections.abc import Sequence

import numpy as np

from .._backends import Backend
from .._backends.protocol import TemporalContext
from .._encoding.scaling import COLUMN_SCALINGS
from .._sparse_rows import SparseRows
from .._types import Array, Floats, Ints
from ..analysis import quality
from . import sparse_errors
from .codebook import Codebook

Context = TemporalContext | None


def training_rows(raw: Array, backend: Backend, codebook: Codebook) -> Sequence[Array]:
    """Return the rows in training space, as a list of that one array."""
    space = codebook.space
    rows = codebook.prepare(raw, backend)  # also refuses what the map could not match
    if rows.gaps and space.fits_gaps:
        return [space.widen(space.narrow(space.to_training(rows.values)), np.nan)]
    return [space.training_rows(raw)]


def sum_matches(
    raw: Array,
    backend: Backend,
    codebook: Codebook,
    context: Context,
    diagonal: bool,
    weights: Floats | None = None,
) -> Floats:
    """Return the hits, distances and topographic errors by node."""
    matches = codebook.match(raw, backend, context)
    return quality.sum_matches(matches, codebook.lattice, diagonal=diagonal, weights=weights)


def sum_errors(
    raw: Array,
    backend: Backend,
    codebook: Codebook,
    context: Context,
    weights: Floats | None = None,
) -> Floats:
    """Return the sums by node of the errors in the columns of numbers, in the user's units."""
    matches, space = codebook.match(raw, backend, context), codebook.space
    if not isinstance(raw, SparseRows):
        terms = _error_terms(raw, matches.best, codebook)
    elif space.works_by_row and space.encoding.expansion.transforms:
        terms = np.empty((5, len(raw)))
        for part, block in raw.filled_blocks(2**20):
            terms[:, part] = _error_terms(block, matches.best[part], codebook)
    else:
        terms = sparse_errors.error_terms(raw, matches.best, codebook)
    return quality.sum_errors(terms, matches, len(codebook.nodes), weights)


def _error_terms(raw: Array, best: Ints, codebook: Codebook) -> Floats:
    fitted, expansion = _reconstruct(raw, best, codebook), codebook.space.encoding.expansion
    fitted[:, list(expansion.schema.levels)] = np.nan
    for column in expansion.cyclic:  # the error is the shorter way round
        period = expansion.transforms[column].parameter
        fitted[:, column] += np.rint((raw[:, column] - fitted[:, column]) / period) * period
    return quality.error_terms(raw, fitted)


def fill_gaps(
    raw: Array, backend: Backend, codebook: Codebook, context: Context
) -> Sequence[Array]:
    """Return the rows with their gaps filled, as a list of that one array."""
    (best,) = codebook.winners(raw, backend, context)
    filled, with_gaps = raw.astype(np.float64), np.isnan(raw).any(axis=1)
    rows = filled[with_gaps]
    filled[with_gaps] = np.where(
        np.isnan(rows), _reconstruct(rows, best[with_gaps], codebook), rows
    )
    return [filled]


def _reconstruct(raw: Array, best: Ints, codebook: Codebook) -> Floats:
    """Return each row's prototype as a raw row."""
    space, encoding = codebook.space, codebook.space.encoding
    fitted: Floats = space.to_training(codebook.nodes[best]) / encoding.multipliers
    if space.works_by_row:
        fitted = quality.fit_to_rows(
            encoding.scaling.by_column(encoding.expansion.expand(raw)),
            fitted,
            comparable=encoding.name in COLUMN_SCALINGS,
            shift=space.metric.centered
            or encoding.centers_rows
            or encoding.name.endswith("_sample"),
        )
    fitted[best < 0] = np.nan
    return encoding.expansion.collapse(encoding.unscale(fitted))
