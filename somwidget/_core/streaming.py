"""Learning from a stream of chunks.

A reservoir of bounded size stands for all rows so far. After each chunk the encoding is fitted on
it again and the map is trained on it, from where it stands. So nothing is forgotten, even if the
stream is sorted.
"""

from dataclasses import replace
from typing import cast

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from .._backends import Backend
from .._encoding.categories import Indicators, merge_levels
from .._encoding.columns import TrainingColumns
from .._encoding.expansion import Expansion
from .._encoding.sparse import refuse_for_fitted
from .._encoding.sparse_fitting import fit_any_space
from .._input import (
    ArraySource,
    ColumnChoice,
    Table,
    read_matching_table,
    read_training_table,
    slices,
    sparse,
    weighted,
)
from .._input.frames import as_frame
from .._input.sample_weights import as_repeats, read_sample_weight
from .._sparse_rows import SparseRows, stack
from .._types import Array, Floats, Ints, TableLike
from .anomaly import AnomalyCalibration
from .codebook import Codebook, check_size
from .lattice import Lattice
from .loop import Training
from .records import Fit
from .reservoir import Reservoir
from .schedules import sigma_range
from .settings import Settings
from .sparse import lattice_within_limit

_FEWEST_ROWS = 20_000
_ROWS_PER_NODE = 40
_MOST_VALUES = 2**24
_VALUES_OF_A_MEAN = 2000
_SHORT_EPOCHS = 2
# The map goes through its whole schedule again once the stream or the QE has grown this much.
_ROWS_GROWTH = 1.25
_ERROR_GROWTH = 1.02
_COLUMN_NOTES = ("Left out ", "Read ")


def learn_chunk(
    fit: Fit, X: TableLike, sample_weight: object, settings: Settings, backend: Backend
) -> Fit:
    """Return the fit of all rows behind `fit` and those of `X`."""
    old = fit.codebook.space.encoding
    if not read_matching_table(X, old.schema).n_rows:
        return fit
    expansion = _with_new_levels(old.expansion, X)
    chunk = ArraySource(read_matching_table(X, expansion.schema))
    raw, given = chunk.take(slice(None)), read_sample_weight(X, sample_weight, chunk)
    weights = np.ones(len(raw)) if given is None else as_repeats(given)
    reservoir = fit.reservoir or _first_reservoir(fit, is_sparse=chunk.is_sparse)
    n_seen, width = round(reservoir.total + weights.sum()), len(expansion.column_of)
    is_sparse = chunk.is_sparse or isinstance(reservoir.rows, SparseRows)
    lattice, held = settings.lattice(n_seen), width
    if is_sparse:
        refuse_for_fitted(settings.metric, old.name, expansion)
        raw = stack([SparseRows(csr_array((0, raw.shape[1]), dtype=raw.dtype)), raw])
        lattice = lattice_within_limit(settings, n_seen, width)
        held = cast("SparseRows", raw).values_per_row
        fit.codebook.prepare(raw, backend)  # refuses bad values, also in rows that are not kept
    check_size(lattice, width, settings.metric)
    reservoir = reservoir.plus(raw, weights, _reservoir_size(lattice, held))

    source = weighted(ArraySource(Table(reservoir.rows, expansion.schema)), reservoir.stands_for)
    notes = tuple(note for note in fit.notes if note.startswith(_COLUMN_NOTES))
    columns = TrainingColumns(source, expansion, old.weights, notes)
    fitted = fit_any_space(columns, old.name, settings.metric, backend)
    if is_sparse:  # whose encoding does not depend on the rows
        start: Floats = fit.codebook.weights.reshape(-1, width)
    else:
        prototypes = _as_raw(fit.codebook, fit.codebook.weights)
        start = np.nan_to_num(fitted.space.training_rows(prototypes))
    start = start[_nearest_places(fit.codebook.lattice, lattice)].reshape(*lattice.shape, -1)
    settings = replace(
        settings, shape=lattice.shape, init=start, algorithm="batch", learning_rate=()
    )

    def train(settings: Settings) -> tuple[Fit, float]:
        trained = Training(source, fitted, settings, 0, None, backend).complete()
        return trained, 0.0 if trained.history is None else float(trained.history[-1, 0])

    (n_rows, usual_error), error = reservoir.ordered_at, np.inf
    if lattice == fit.codebook.lattice and reservoir.total < _ROWS_GROWTH * n_rows:
        final = sigma_range(settings, lattice, round(reservoir.total))[1]
        trained, error = train(replace(settings, sigma=(final, final), epochs=_SHORT_EPOCHS))
    if error > _ERROR_GROWTH * usual_error:
        trained, error = train(settings)
        reservoir = reservoir._replace(ordered_at=(reservoir.total, error))
    (labels,) = chunk.per_row(trained.codebook.winners, [np.empty(0, np.int32)], backend)
    return replace(_counting_all(trained, reservoir.total), labels=labels, reservoir=reservoir)


def with_first_chunk(fit: Fit, X: TableLike, sample_weight: object) -> Fit:
    """Return the fit of a stream's first chunk.

    It keeps sparse rows, of which the fit's own sample holds too few words.
    """
    if not sparse.is_sparse(X):
        return fit
    chunk = ArraySource(read_matching_table(X, fit.codebook.space.encoding.schema))
    raw, given = chunk.take(slice(None)), read_sample_weight(X, sample_weight, chunk)
    weights = np.ones(len(raw)) if given is None else as_repeats(given)
    size = _reservoir_size(fit.codebook.lattice, chunk.values_per_row)
    return replace(fit, reservoir=Reservoir.of(raw, weights, size))


def _reservoir_size(lattice: Lattice, n_features: int) -> int:
    wanted = max(_FEWEST_ROWS, _ROWS_PER_NODE * lattice.n_nodes)
    return min(wanted, max(_MOST_VALUES // n_features, 2 * lattice.n_nodes))


def _with_new_levels(expansion: Expansion, X: TableLike) -> Expansion:
    """Return the expansion that also has the levels of the chunk `X`, and its counts."""
    frame, levels = as_frame(X), dict(expansion.schema.levels)
    if frame is None or not expansion.indicators:
        return expansion
    names = [expansion.column_names[k] for k in expansion.indicators]
    found = read_training_table(frame, ColumnChoice(names)).schema.levels
    for position, k in enumerate(expansion.indicators):
        if position in found:
            levels[k] = merge_levels(levels[k], found[position])
    indicators = {k: Indicators.fit(levels[k]) for k in expansion.indicators}
    return Expansion(replace(expansion.schema, levels=levels), expansion.transforms, indicators)


def _first_reservoir(fit: Fit, *, is_sparse: bool) -> Reservoir:
    """Return the sample that a fit still holds, or else rows made up from its nodes."""
    codebook, links = fit.codebook, fit.links
    n_nodes = len(codebook.nodes)
    hits = np.ones(n_nodes) if links is None else links.hits
    if isinstance(fit.anomalies, AnomalyCalibration):
        rows = fit.anomalies.sample
        return Reservoir.of(rows, np.full(len(rows), hits.sum() / len(rows)))
    if is_sparse:
        return _reservoir_of_means(fit, hits)
    # A saved map holds no rows. These are scattered about each node's mean, as its own were.
    weights, rng = codebook.weights.reshape(n_nodes, -1), np.random.default_rng(0)
    size = min(round(hits.sum()), _reservoir_size(codebook.lattice, weights.shape[1]))
    nodes = np.searchsorted(np.cumsum(hits), (np.arange(size) + 0.5) * hits.sum() / size)
    points = (weights if links is None or links.means is None else links.means)[nodes]
    scale, metric = fit.anomaly_scale, codebook.space.metric
    if links is not None and metric.definition.is_norm:
        shares = None if scale is None else scale.feature_shares
        spread = np.sqrt(1 / points.shape[1] if shares is None else shares)
        points = points + rng.normal(size=points.shape) * links.errors[nodes, None] * spread
    rows = _as_raw(codebook, points)
    if metric.definition.values == "binary":
        rows = (rng.random(rows.shape) < rows).astype(np.float64)
    return Reservoir.of(rows, np.full(size, hits.sum() / size))


def _reservoir_of_means(fit: Fit, hits: Array) -> Reservoir:
    """Return a sparse row for each node: the largest values of its mean."""
    codebook, occupied = fit.codebook, np.flatnonzero(hits)
    means = None if fit.links is None else fit.links.means
    blocks = []
    for run in slices(len(occupied), len(codebook.space.origin), 2**20):
        nodes = occupied[run]
        points = (
            codebook.space.to_training(codebook.nodes[nodes]) if means is None else means[nodes]
        )
        rows = np.nan_to_num(_as_raw(codebook, points))
        small = np.argsort(np.abs(rows), axis=1)[:, :-_VALUES_OF_A_MEAN]
        np.put_along_axis(rows, small, 0, axis=1)
        blocks.append(SparseRows(csr_array(rows)))
    return Reservoir.of(stack(blocks), hits[occupied].astype(np.float64))


def _as_raw(codebook: Codebook, points: Floats) -> Array:
    encoding = codebook.space.encoding
    return encoding.expansion.collapse(
        encoding.inverse_transform(points.reshape(-1, len(encoding.center)))
    )


def _nearest_places(before: Lattice, after: Lattice) -> Ints:
    """Return for each node of a lattice that has grown the node that was in its place."""
    old, new = (lattice.positions - lattice.positions.min(axis=0) for lattice in (before, after))
    old, new = (places / places.max(axis=0).clip(1e-9) for places in (old, new))
    nearest: Ints = np.asarray(KDTree(old).query(new)[1])
    return nearest


def _counting_all(fit: Fit, total: float) -> Fit:
    """Return the fit with hits that add up to the stream's rows, which a saved map goes on from."""
    if fit.links is None:
        return fit
    factor = total / float(fit.links.hits.sum())
    links = replace(fit.links, counts=fit.links.counts * factor, hits=fit.links.hits * factor)
    return replace(fit, links=links)
