"""Fitting the encoding on sparse rows."""

from typing import Any

import numpy as np

from .._backends import Backend
from .._core.metrics import Metric
from .._input import Source
from .._sparse_rows import SparseRows
from .._types import Floats
from .columns import TrainingColumns
from .encoding import Encoding
from .expansion import Expansion
from .fitting import FittedSpace, fit_space, sample_size
from .notes import describe_encoding
from .sampling import RowKeys, Sampler
from .scaling import Scaling
from .space import Space
from .sparse import transformed
from .statistics import ColumnStatistics

# A sample up to this size gets its zeros, and with them the very start that dense rows would.
MOST_FILLED_CELLS = 2**20


class _SparseRowKeys(RowKeys):
    """`RowKeys`, less a constant."""

    def of_rows(self, raw: Any, backend: Backend) -> list[Floats]:  # noqa: ARG002
        return [transformed(raw, self.expansion).matrix @ self.direction]


def fit_any_space(
    chosen: TrainingColumns, scaling: str, metric: Metric, backend: Backend
) -> FittedSpace:
    """Return `fit_space` of rows that are dense or sparse."""
    fit = _fit_sparse_space if chosen.source.is_sparse else fit_space
    return fit(chosen, scaling, metric, backend)


def _fit_sparse_space(
    chosen: TrainingColumns, scaling: str, metric: Metric, backend: Backend
) -> FittedSpace:
    """Return `fit_space` of sparse rows, for a scaling and a metric that can take them."""
    source, expansion, weights, _ = chosen
    columns, used = _measure_columns(source, expansion, backend), weights > 0
    if metric.angular and not (columns.least[used].any() or columns.greatest[used].any()):
        raise ValueError("X holds only zeros, so no row has a direction for the cosine to compare.")
    sampler = Sampler(source, _SparseRowKeys.of(expansion, columns, used), backend)
    sample: Any = sampler.sample(sample_size(used))
    by_feature = Scaling.unbounded(scaling, np.where(used, 0.0, np.nan), np.ones(len(used)))
    encoding = Encoding(expansion, by_feature, weights, metric.weight_power)
    if len(sample) * len(used) <= MOST_FILLED_CELLS:
        sample = sample.columns(np.arange(len(used)))
        space = Space.around(encoding, metric, sample)
    else:
        space = _space_around_zero(encoding, metric, sample)
    notes = (*chosen.notes, *describe_encoding(encoding, [], metric))
    return FittedSpace(space, sample, notes, False, sampler, columns.signature())


def _space_around_zero(encoding: Encoding, metric: Metric, sample: SparseRows) -> Space:
    """Return the space whose unit suits the largest value of a typical row."""
    rows = encoding.apply_sparse(sample)
    reaches = rows.by_row(np.maximum, np.abs(rows.matrix.data))
    typical = np.median(reaches[reaches > 0]) if reaches.any() and not metric.angular else 1.0
    exponent = int(np.clip(np.frexp(typical)[1], -1000, 1000))
    unit = 2.0**-exponent if abs(exponent) > 10 else 1.0
    fits_gaps = encoding.name != "none" and not metric.angular
    return Space(encoding, metric, np.zeros(rows.shape[1]), unit, metric.angular, fits_gaps)


def _measure_columns(source: Source, expansion: Expansion, backend: Backend) -> ColumnStatistics:
    n_columns = source.schema.n_columns

    def measure(raw: Any, _: Backend, weights: Floats | None = None) -> ColumnStatistics:
        rows = transformed(raw, expansion)
        if weights is not None:
            rows, weights = rows[weights > 0], weights[weights > 0]
        shares = np.ones(len(rows)) if weights is None else weights
        values, columns = rows.matrix.data, rows.matrix.indices
        has_zero = np.bincount(columns, minlength=n_columns) < len(rows)
        least, greatest = (np.where(has_zero, 0, end) for end in (np.inf, -np.inf))
        np.minimum.at(least, columns, values)
        np.maximum.at(greatest, columns, values)
        zeros, counts = np.zeros(n_columns), np.full(n_columns, shares.sum())
        # Nothing here is scaled by its deviation, so the squares are not summed.
        sums = shares @ rows.matrix
        return ColumnStatistics(zeros, zeros + 1, counts, sums, zeros, least, greatest)

    return source.reduce(measure, ColumnStatistics.plus, backend)
