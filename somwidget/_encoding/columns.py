"""Opening the training rows, with the transform and the weight of each column."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from .._input import (
    ColumnChoice,
    Levels,
    Source,
    Table,
    column_names,
    is_dask,
    matching_source,
    target_copies,
    training_source,
    weighted,
)
from .._input.container_tables import needs_annotations
from .._input.containers import Container, as_container
from .._input.frames import as_frame, to_pandas, variable_names
from .._input.sample_weights import as_repeats, read_sample_weight, weight_column
from .._input.wording import listing, plural
from .._types import Floats, TableLike
from .categories import Indicators
from .expansion import Expansion
from .field_weights import LabelledWeights, weights_by_cell
from .options import EncodingOptions, refuse_no_weight

_ZERO_WEIGHT = "column_weights gives a weight of zero"


class TrainingColumns(NamedTuple):
    """The rows, their features with transforms still to be fitted, and a weight per column."""

    source: Source
    expansion: Expansion
    weights: Floats
    notes: tuple[str, ...]


def open_training_columns(
    X: TableLike,
    columns: Iterable[Hashable] | None,
    options: EncodingOptions,
    target: Any = None,
    sample_weight: Any = None,
) -> TrainingColumns:
    """Choose the columns of `X`. A copy of the `target`, in the order of the rows, stays out."""
    if (container := as_container(X)) is not None:
        is_table = needs_annotations(container, ColumnChoice(columns).columns)
        X = to_pandas(container) if is_table else container
    frame = None if is_dask(X) or isinstance(X, Table) else as_frame(X)
    X = X if frame is None else frame
    leave_out = _weight_columns(X, columns, sample_weight)
    choice = ColumnChoice(columns, options.categories, leave_out=leave_out, target=target)
    known = _all_names(X) if options.transforms or options.weights is not None else ()
    by_name: Mapping[str, float] = {}
    if known:
        source, by_name = _open_named(X, known, choice, options)
    else:
        source = training_source(X, choice)
    notes = source.notes
    if sample_weight is not None:
        source = _with_sample_weight(X, source, sample_weight)
        notes += ("Rows count by their sample_weight, also in these notes.",)
    expansion = Expansion(source.schema)
    names, named = expansion.column_names, bool(known)
    known, layout = known or names, source.schema.layout
    weights: Floats = np.ones(len(names))
    if layout is not None and isinstance(options.weights, np.ndarray | LabelledWeights):
        weights = weights_by_cell(options.weights, layout)
    elif by_name := by_name if named else _weights_by_name(options, [names], named=False):
        weights = np.array([by_name.get(name, 1.0) for name in names])
    refuse_no_weight(weights)
    is_matrix = source.schema.names is None or isinstance(X, Container) or source.is_sparse
    if target is not None and is_matrix:
        copies = target_copies(source, target)
        # A lone column is all that there is to learn from.
        if copies and np.delete(weights, copies).any():
            weights[copies] = 0
            shown = f"{plural('column', copies)} {listing([names[k] for k in copies])}"
            notes += (f"The target, or a copy of it, is never trained on: {shown}.",)
    given = options.transforms_by_name(known, named=named)
    transforms = {k: given[name] for k, name in enumerate(names) if name in given} if given else {}
    levels = source.schema.levels
    if clashing := transforms.keys() & levels.keys():
        raise ValueError(
            f"transforms names {expansion.describe(min(clashing))}, which holds categories. A "
            "transform needs numbers."
        )
    indicators = {k: Indicators.fit(found) for k, found in levels.items() if not found.ordered}
    return TrainingColumns(source, Expansion(source.schema, transforms, indicators), weights, notes)


def _weight_columns(X: TableLike, columns: Any, sample_weight: Any) -> dict[str, str]:
    """Return the column that holds the rows' weights, unless `columns` decides."""
    name = weight_column(X, sample_weight)
    return {} if name is None or columns is not None else {name: "it is the sample_weight"}


def _with_sample_weight(X: TableLike, source: Source, sample_weight: Any) -> Source:
    """Return the weighted rows, with the levels and their counts that repeating would give."""
    given = read_sample_weight(X, sample_weight, source)
    weights, levels = None if given is None else as_repeats(given), {}
    for k, found in source.schema.levels.items():
        codes = np.nan_to_num(source.column(k), nan=-1).astype(np.intp) + 1
        counts = np.ceil(np.bincount(codes, weights, len(found.values) + 1)[1:] - 1e-6)
        kept = np.flatnonzero((counts > 0) | found.ordered | (counts.max() == 0))
        values = tuple(found.values[level] for level in kept)
        levels[k] = Levels(values, tuple(counts[kept].astype(int).tolist()), found.ordered)
    if levels and not isinstance(X, Table):
        left_out, source = (
            source.left_out,
            matching_source(X, replace(source.schema, levels=levels)),
        )
        source.left_out = left_out
    return weighted(source, weights)


def _all_names(X: TableLike) -> tuple[str, ...]:
    """Return the names of all columns of a table; none for an array."""
    if isinstance(X, Table):
        return (*(X.schema.names or ()), *X.left_out)
    if isinstance(X, Container):
        return variable_names(X) or ()
    return column_names(X.columns) if hasattr(X, "columns") else ()


def _open_named(
    X: TableLike, names: tuple[str, ...], choice: ColumnChoice, options: EncodingOptions
) -> tuple[Source, Mapping[str, float]]:
    """Open a table in which a column that an option names is trained on, unless its weight is 0."""
    options = _for_table(options)
    include = [*options.transforms_by_name(names, named=True)]
    include += options.weights_by_name(names, named=True)
    choice = replace(choice, include=include)
    asked = None if choice.columns is None else tuple(map(str, choice.columns))
    orders, source = [asked, names] if asked else [names], None
    if isinstance(options.weights, np.ndarray) and len(options.weights) not in map(len, orders):
        source = training_source(X, choice)
        orders.insert(0, source.schema.names or ())
    weights = _weights_by_name(options, orders, named=True)
    refuse_no_weight(np.array([weights.get(name, 1.0) for name in asked or names]))
    unused = {name: _ZERO_WEIGHT for name, weight in weights.items() if not weight}
    if source is None or unused:
        source = training_source(X, replace(choice, leave_out={**choice.leave_out, **unused}))
    return source, weights


def _for_table(options: EncodingOptions) -> EncodingOptions:
    """Return the options with weights that suit columns; a DataArray's go by its text labels."""
    weights = options.weights
    if isinstance(weights, LabelledWeights):
        labels = list(weights.coordinates.values())
        if weights.values.ndim == 1 and labels and labels[0].dtype == object:
            return replace(options, weights=dict(zip(labels[0], weights.values, strict=True)))
        weights = weights.values
    if isinstance(weights, np.ndarray) and weights.ndim > 1:
        raise TypeError(
            "column_weights must be None, one number per column, or a dict from column to weight; "
            f"got the shape {weights.shape}, but X is not a stack of fields."
        )
    return replace(options, weights=weights)


def _weights_by_name(
    options: EncodingOptions, orders: list[tuple[str, ...]], *, named: bool
) -> Mapping[str, float]:
    """Return the weights; an array of them goes with the first of `orders` that is as long."""
    options = _for_table(options)
    if not isinstance(options.weights, np.ndarray):
        return options.weights_by_name(orders[-1], named=named)
    for names in orders:
        if len(names) == len(options.weights):
            return dict(zip(names, options.weights.tolist(), strict=True))
    raise ValueError(
        f"column_weights has {len(options.weights):,} weights, but X has {len(orders[0]):,} "
        f"columns to train on: {listing(orders[0])}. Give one for each, or a dict by column."
    )
