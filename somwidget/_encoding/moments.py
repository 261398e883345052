"""The variances or the covariance of the training rows, for a metric that is fitted on them."""

from dataclasses import replace
from functools import partial
from operator import add

import numpy as np

from .._backends import Backend, serial_blas
from .._input import Source
from .._types import Array, Floats
from .space import Space


def fit_metric(space: Space, source: Source, sample: Array, backend: Backend) -> Space:
    """Return the space with its metric fitted on all rows, if it has anything to fit.

    SciPy would fit it anew on the rows and nodes of each call, so that a distance would depend on
    which other rows were asked about.
    """
    metric = space.metric
    if metric.definition.moments is None:
        return space
    kind, from_moments = metric.definition.moments
    if kind == "covariance" and source.n_rows <= space.width:
        raise ValueError(
            f"metric={metric.name!r} needs more rows than features to estimate their covariance, "
            f"but X has {source.n_rows:,} and {space.width:,}. Use metric='seuclidean'."
        )
    # Sums about a rough centre do not cancel, and are exactly 0 for a constant feature.
    values = np.sort(space.prepare(sample, backend).values, axis=0)
    middle = np.count_nonzero(~np.isnan(values), axis=0) // 2
    center = np.nan_to_num(values[middle, np.arange(space.width)]).astype(np.float64)
    task = partial(_sum_block, space=space, center=center, crossed=kind == "covariance")
    totals = source.reduce(task, add, backend)
    counts, sums = np.maximum(totals[0], 1), totals[1]
    if kind == "covariance":
        squares = totals[2:] - np.outer(sums, sums / counts)
    else:
        squares = np.maximum(totals[2] - sums**2 / counts, 0)
    with serial_blas():
        fitted = from_moments(squares / np.maximum(counts - 1, 1))
    return replace(space, metric=replace(metric, fitted=fitted))


def _sum_block(
    raw: Array,
    backend: Backend,
    space: Space,
    center: Floats,
    crossed: bool,
    weights: Floats | None = None,
) -> Floats:
    """Return the counts and sums by feature, followed by the sums of squares or of all products."""
    offsets = space.prepare(raw, backend).values - center
    weights = np.ones(len(raw)) if weights is None else weights
    counts = weights @ ~np.isnan(offsets)
    offsets = np.nan_to_num(offsets, copy=False)
    weighed = offsets * weights[:, None]
    products = weighed.T @ offsets if crossed else np.einsum("nf,nf->f", weighed, offsets)
    return np.vstack([counts, weighed.sum(axis=0), products])
