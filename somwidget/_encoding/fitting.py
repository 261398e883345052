"""Fitting the encoding on all training rows."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from .._backends import Backend
from .._core.metrics import Metric
from .._input import Source
from .._input.sample_weights import total_repeats
from .._types import Array, Bools
from .column_scaling import WildCells, fit_bounded, fit_plain, fit_robust
from .columns import TrainingColumns
from .encoding import Encoding
from .expansion import Expansion
from .moments import fit_metric
from .notes import describe_encoding
from .sampling import RowKeys, Sampler
from .scaling import Scaling
from .space import Space
from .statistics import ColumnStatistics, measure_columns

_SAMPLE_ROWS = (1024, 20_000)
_SAMPLE_VALUES = 2**18
_QUARTILE_ROWS = 200_000  # for rows that are weighted or not in memory


class FittedSpace(NamedTuple):
    """The space, and what else was learned of the rows on the way.

    `sample` holds raw rows that stand for all, and `sampler` draws larger ones.
    """

    space: Space
    sample: Array
    notes: tuple[str, ...]
    has_gaps: bool
    sampler: Sampler
    signature: float


def fit_space(
    chosen: TrainingColumns, scaling: str, metric: Metric, backend: Backend
) -> FittedSpace:
    """Fit the transforms and the `scaling` on all rows. Their order plays no part."""
    source, expansion, weights, _ = chosen
    if metric.aligns and len(set(weights[weights > 0])) > 1:
        raise ValueError(
            f"metric={metric.name!r} compares each column with its neighbours, so column_weights "
            "can only be equal or 0. Remove the weights, or use another metric."
        )
    if expansion.transforms:
        expansion = _fit_transforms(source, expansion, weights > 0, backend)
    columns = _measure_all(source, expansion, backend)
    used = (weights > 0) & (columns.counts > 0)
    if not used.any():
        raise ValueError("X has no value to train on: every cell is missing (NaN).")
    sampler = Sampler(source, RowKeys.of(expansion, columns, used), backend)
    sample = sampler.sample(sample_size(used))
    by_column, wild = _fit_scaling(scaling, source, expansion, columns, sampler, sample, backend)
    # The kernels centre a row on its plain mean. The cosine of rows that are centred on their
    # weighted mean is the weighted correlation.
    centers_rows = metric.centered and len(set(weights[used])) > 1
    encoding = Encoding(
        expansion,
        _for_features(by_column, expansion, used),
        weights,
        metric.weight_power,
        centers_rows,
    )
    space = Space.around(encoding, Metric("cosine") if centers_rows else metric, sample)
    if space.needs_direction and np.isnan(space.prepare(sample, backend).values).all():
        space = replace(space, needs_direction=False)  # or there would be nothing to train on
    space = fit_metric(space, source, sample, backend)
    wild = [cells for cells in wild if used[cells.column] and expansion.is_single[cells.column]]
    notes = [*chosen.notes, *describe_encoding(encoding, wild, metric)]
    if n_empty := int(np.count_nonzero(columns.counts == 0)):
        subject = "1 column has" if n_empty == 1 else f"{n_empty:,} columns have"
        notes.append(f"{subject} no value at all, and so no part in the map.")
    has_gaps = bool(columns.counts[used].min() < total_repeats(source) * (1 - 1e-9))
    return FittedSpace(space, sample, tuple(notes), has_gaps, sampler, columns.signature())


def sample_size(used: Bools) -> int:
    """Return how many rows stand for all, given the columns that are trained on."""
    return min(max(_SAMPLE_VALUES // int(np.count_nonzero(used)), _SAMPLE_ROWS[0]), _SAMPLE_ROWS[1])


def _measure_all(source: Source, expansion: Expansion, backend: Backend) -> ColumnStatistics:
    """Return the statistics of all values, summed about the first row; refuse infinity."""
    first = expansion.transform(source.take(np.zeros(1, np.intp)))[0].astype(np.float64)
    origin, infinity = np.where(np.isfinite(first), first, 0.0), np.full(len(first), np.inf)
    (columns,) = measure_columns(
        source, expansion, backend, origin, np.ones(len(first)), [(-infinity, infinity)]
    )
    expansion.refuse_infinity(np.where(columns.counts > 0, [columns.least, columns.greatest], 0))
    return columns


def _fit_transforms(
    source: Source, expansion: Expansion, used: Bools, backend: Backend
) -> Expansion:
    plain = replace(expansion, transforms={})
    columns = _measure_all(source, plain, backend)
    kinds = {transform.name for transform in expansion.transforms.values()}
    positive, sample = columns.least, np.empty((0, len(used)))
    if "log" in kinds:
        window = np.full(len(used), np.nextafter(0, 1)), np.full(len(used), np.inf)
        (found,) = measure_columns(source, plain, backend, columns.origin, columns.unit, [window])
        positive = found.least
    if "rank" in kinds:
        keys = RowKeys.of(plain, columns, used & (columns.counts > 0))
        sample = Sampler(source, keys, backend).sample(sample_size(used))
    fitted = {
        k: transform.fit(
            sample[:, k], *map(float, (columns.least[k], columns.greatest[k], positive[k]))
        )
        for k, transform in expansion.transforms.items()
    }
    return replace(expansion, transforms=fitted)


def _fit_scaling(
    name: str,
    source: Source,
    expansion: Expansion,
    columns: ColumnStatistics,
    sampler: Sampler,
    sample: Array,
    backend: Backend,
) -> tuple[Scaling, list[WildCells]]:
    measure = partial(measure_columns, source, expansion, backend)
    if name == "zscore_trimmed":
        return fit_bounded(columns, expansion.transform(sample), measure)
    if name in ("zscore", "minmax"):
        return fit_plain(name, columns, expansion.transform(sample), measure), []
    if name == "robust":
        rows = source.rows_in_memory if source.weights is None else None
        rows = sampler.sample(_QUARTILE_ROWS) if rows is None else rows
        return fit_robust(expansion.transform(rows)), []
    return Scaling.neutral(name, len(columns.counts)), []


def _for_features(by_column: Scaling, expansion: Expansion, used: Bools) -> Scaling:
    """Return the scaling of each feature. Levels, sines and cosines are on scale as they are."""
    if expansion.is_identity and used.all():
        return by_column
    parts = np.array([by_column.center, by_column.scale, by_column.low, by_column.high])
    parts[:, ~(expansion.is_single & used)] = np.array([[0.0], [1.0], [-np.inf], [np.inf]])
    parts[0, ~used] = np.nan
    return Scaling(by_column.name, *np.ascontiguousarray(parts[:, expansion.column_of]))
