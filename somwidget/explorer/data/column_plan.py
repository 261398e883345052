"""Which columns a run trains on, why the others are left out, and how to tell the estimator."""

import math
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from ..._encoding.columns import TrainingColumns, open_training_columns
from ..._encoding.options import EncodingOptions
from ..._input import Schema, Table, read_matching_table
from ..._input.choice import ChosenColumns
from ..._input.container_tables import needs_annotations
from ..._input.frames import label_text
from ..._input.wording import quote
from ..._types import Floats
from ...som import SOM
from .table import ExplorerTable

ENCODING_PARAMETERS = ("categories", "transforms", "column_weights")


@dataclass(frozen=True)
class ColumnRequest:
    """What the user asked for: some `names`, or None for the estimator's own choice.

    `toggled` holds the single columns that were then switched on or off. They are kept apart, so
    that a later change of `categories` still changes the choice.
    """

    names: tuple[str, ...] | None = None
    toggled: Mapping[str, bool] = field(default_factory=dict)

    @classmethod
    def of(cls, table: ExplorerTable, columns: Iterable[Hashable] | str | None) -> "ColumnRequest":
        """Read the `columns` argument. An array's columns may be given by position."""
        if columns is None:
            return cls()
        given = [columns] if isinstance(columns, str) else list(columns)
        if not table.has_names:
            given = [c if isinstance(c, str) else f"x{c}" for c in given]
        names = tuple(dict.fromkeys(map(label_text, given)))
        return cls(tuple(sorted(names)) if isinstance(columns, set | frozenset) else names)

    def toggle(self, changes: Mapping[str, bool | None]) -> "ColumnRequest":
        """Return the request with some columns switched on or off; None undoes a switch."""
        toggled = {**self.toggled, **changes}
        return replace(self, toggled={name: on for name, on in toggled.items() if on is not None})


@dataclass(frozen=True, eq=False)
class ColumnPlan:
    """A request worked out on a table.

    `SOM(**keywords).fit(data)` trains on the columns `names`. `rows` are those columns of the
    table's loaded rows. `reasons` has the kind of each column that the automatic choice left out.
    Fields have `cell_weights`, however their weights were given.
    """

    request: ColumnRequest
    names: tuple[str, ...]
    data: Any
    keywords: dict[str, Any]
    rows: Table
    reasons: Mapping[str, str] = field(default_factory=dict)
    cell_weights: Floats | None = None

    def notes(self, set_aside: Mapping[str, str]) -> list[str]:
        """Return why the columns that are not trained on are left out, as sentences."""
        explained = {*self.names, *set_aside}
        left_out = {name: kind for name, kind in self.reasons.items() if name not in explained}
        notes = [
            f"{quote(name)} gives the {role} and is not trained on."
            for name, role in set_aside.items()
        ]
        return [*notes, *ChosenColumns(self.rows.schema, left_out, {}).notes]


def plan_columns(
    table: ExplorerTable,
    request: ColumnRequest,
    parameters: Mapping[str, Any],
    reasons: Mapping[str, str] | None = None,
) -> ColumnPlan:
    """Choose the columns as the estimator would, and raise its errors for them.

    Columns that are asked for by name keep the `reasons` of an earlier automatic choice.
    """
    keywords = {name: parameters[name] for name in ENCODING_PARAMETERS}
    plan, chosen = _plan(table, request, request.names, keywords)
    if request.names is None:
        # A column that the user's weights leave out has a sentence for a kind. The estimator
        # notes that itself, for as long as it holds.
        reasons = {name: kind for name, kind in plan.rows.left_out.items() if " " not in kind}
    if request.toggled:
        names = [name for name in plan.names if request.toggled.get(name, True)]
        names += [name for name, on in request.toggled.items() if on and name not in names]
        if request.names in (None, table.names):
            names.sort(key=table.position)
        plan, _ = _plan(table, request, tuple(names), _with_weights_by_name(keywords, chosen))
    return replace(plan, reasons=reasons or {})


def plan_for_fitted(table: ExplorerTable, som: SOM) -> ColumnPlan:
    """Find a fitted map's columns in the table."""
    schema, loaded = som.scaler_.schema, table.loaded
    if table.container is not None:
        rows = read_matching_table(table.loaded_container, schema)
        names = rows.schema.names or table.names[: schema.n_columns]
        _check_names(table, names)
        weights = None if table.layout is None else som.scaler_.weights
        return ColumnPlan(ColumnRequest(names), names, table.data, {}, rows, cell_weights=weights)
    if table.sparse is not None:
        rows = read_matching_table(table.data, schema)
        names = schema.names or table.names[: schema.n_columns]
        _check_names(table, names)
        return ColumnPlan(ColumnRequest(names), names, table.data, {}, rows)
    if not table.has_names and schema.names and set(schema.names) < set(table.names):
        # The map was trained on some of an array's columns, which only a DataFrame can give it.
        rows = read_matching_table(loaded, schema)
        return ColumnPlan(ColumnRequest(schema.names), schema.names, loaded, {}, rows)
    if table.has_names and schema.names is None and table.set_aside:
        loaded = loaded.set_axis(list(table.names), axis=1).drop(columns=list(table.set_aside))
    rows = read_matching_table(loaded if table.has_names else table.loaded_array, schema)
    names = (rows.schema.names or ()) if table.has_names else table.names
    _check_names(table, names)
    return ColumnPlan(ColumnRequest(names), names, table.data, {}, rows)


def parameters_of_fitted(table: ExplorerTable, plan: ColumnPlan, som: SOM) -> dict[str, Any]:
    """Return a fitted map's transforms and weights in a form that retrains it on this table."""
    given = {"transforms": som.transforms, "column_weights": som.column_weights}
    layout = som.scaler_.schema.layout
    if layout is not None and som.scaler_.is_weighted and not (table.layout and table.layout.dims):
        given["column_weights"] = som.scaler_.weights  # this table has no dimensions to go by
    if not table.has_names or table.layout is not None:
        return given
    if som.scaler_.columns is None:
        return _with_keys_by_name(given, plan.names)
    # They may speak of columns that the map left out, and that this table need not have.
    if som.transforms:
        kept = {key: one for key, one in som.transforms.items() if _is_in(table, key)}
        given["transforms"] = kept
    weights: Any = som.column_weights
    fits = weights is None or (_is_dict(weights) and all(_is_in(table, k) for k in dict(weights)))
    if not fits:
        given["column_weights"] = dict(zip(plan.names, som.scaler_.weights.tolist(), strict=True))
    return given


def _is_in(table: ExplorerTable, key: Hashable) -> bool:
    members = key if isinstance(key, tuple | range) else ()
    return label_text(key) in table.names or (
        bool(members) and all(_is_in(table, m) for m in members)
    )


def schema_for_new_rows(plan: ColumnPlan, som: SOM) -> Schema:
    """Return the map's schema, with the table's names if the map was fitted without any."""
    schema = som.scaler_.schema
    return replace(schema, names=schema.names or plan.rows.schema.names)


def _plan(
    table: ExplorerTable,
    request: ColumnRequest,
    names: tuple[str, ...] | None,
    keywords: dict[str, Any],
) -> tuple[ColumnPlan, TrainingColumns]:
    if table.container is not None:
        return _plan_container(table, request, names, keywords)
    if table.sparse is not None:
        return _plan_sparse(table, request, names, keywords)
    if names is None and not table.has_names:
        names = tuple(name for name in table.names if name not in table.set_aside)
    if names is not None:
        _check_names(table, names)
    data = table.data
    loaded: Any = table.loaded
    if not table.has_names and names == table.names:
        loaded, names = table.loaded_array, None
    elif not table.has_names:
        # Only a DataFrame lets the estimator pick columns.
        data, keywords = loaded, _with_keys_by_name(keywords, table.names)
    elif names is None and table.set_aside:
        # Emptied, these columns are never chosen, and an array of weights still fits the table.
        loaded = loaded.copy(deep=False)
        for name in table.set_aside:
            loaded.isetitem(table.position(name), np.full(len(loaded), np.nan))
    target = None if table.target is None else table.target.loaded
    chosen = open_training_columns(loaded, names, EncodingOptions.parse(*keywords.values()), target)
    rows: Table = chosen.source.table  # type: ignore[attr-defined]
    trained = chosen.expansion.column_names
    is_implicit = names is None and (table.set_aside or table.is_dask)
    if table.has_names and (is_implicit or target is not None):
        _check_names(table, trained)
        keywords, names = _with_weights_by_name(keywords, chosen), trained
    _check_transforms(rows, chosen)
    columns = None if names is None else list(names)
    return ColumnPlan(request, trained, data, {**keywords, "columns": columns}, rows), chosen


def _plan_sparse(
    table: ExplorerTable,
    request: ColumnRequest,
    names: tuple[str, ...] | None,
    keywords: dict[str, Any],
) -> tuple[ColumnPlan, TrainingColumns]:
    """Plan for a sparse matrix or frame. By default its sparse columns are trained on."""
    own = table.names[: table.n_sparse]
    names = tuple(name for name in own if name not in table.set_aside) if names is None else names
    _check_names(table, names)
    is_named_matrix = table.has_names and not isinstance(table.data, pd.DataFrame)
    columns = None if names == own and not is_named_matrix else list(names)
    target = None if table.target is None else table.target.loaded
    options = EncodingOptions.parse(*keywords.values())
    chosen = open_training_columns(table.data, columns, options, target)
    rows: Table = chosen.source.table  # type: ignore[attr-defined]
    _check_transforms(rows, chosen)
    trained = chosen.expansion.column_names
    return ColumnPlan(request, trained, table.data, {**keywords, "columns": columns}, rows), chosen


def _plan_container(
    table: ExplorerTable,
    request: ColumnRequest,
    names: tuple[str, ...] | None,
    keywords: dict[str, Any],
) -> tuple[ColumnPlan, TrainingColumns]:
    """Plan for AnnData or fields. By default all their values are trained on, and no annotation."""
    loaded = table.loaded_container
    own = table.names[: math.prod(loaded.shape[1:])]
    if names is not None:
        _check_names(table, names)
    assert table.container is not None
    needs_annotations(table.container, names)  # raises now what a Dask fit would raise later
    is_whole = names in (None, own)
    loaded = loaded.drop(table.set_aside) if loaded.variables is not None else loaded
    target = None if table.target is None else table.target.loaded
    options = EncodingOptions.parse(*keywords.values())
    chosen = open_training_columns(loaded, None if is_whole else names, options, target)
    rows: Table = chosen.source.table  # type: ignore[attr-defined]
    trained = chosen.expansion.column_names
    _check_names(table, trained)
    _check_transforms(rows, chosen)
    if trained != own:
        keywords = _with_weights_by_name(keywords, chosen)
    keywords = {**keywords, "columns": None if trained == own else list(trained)}
    weights = None if table.layout is None else chosen.weights
    return ColumnPlan(request, trained, table.data, keywords, rows, cell_weights=weights), chosen


def _with_weights_by_name(keywords: dict[str, Any], chosen: TrainingColumns) -> dict[str, Any]:
    """Turn an array of weights into a dict, which stays right for another list of columns."""
    weights = keywords["column_weights"]
    if weights is None or _is_dict(weights):
        return keywords
    by_name = dict(zip(chosen.expansion.column_names, chosen.weights.tolist(), strict=True))
    return {**keywords, "column_weights": by_name}


def _check_names(table: ExplorerTable, names: tuple[str, ...]) -> None:
    if not names:
        raise ValueError("At least one column must be trained on.")
    for name in names:
        table.position(name)
        if role := table.set_aside.get(name):
            verb = "is" if role == "target" else "are"
            raise ValueError(f"{name!r} holds the {role}, which {verb} never trained on.")
    if table.layout is not None:
        if names != table.names[: math.prod(table.layout.shape)]:
            raise ValueError(
                "All cells of a field are trained on. Slice the fields first, or give the other "
                "cells a weight of 0 in column_weights."
            )
    elif issparse(table.data) and names != table.names:
        raise ValueError(
            "All columns of a sparse matrix are trained on. Slice it first, or give the others a "
            "weight of 0 in column_weights."
        )
    elif names != table.names and not table.can_pick_columns:
        raise ValueError(
            "Picking columns would load this whole array into memory. "
            "Slice it first, as in data[:, :3]."
        )


def _check_transforms(rows: Table, chosen: TrainingColumns) -> None:
    """Raise now what the fit would raise later for a value that a transform cannot take."""
    for position, transform in chosen.expansion.transforms.items():
        least = np.fmin.reduce(rows.column(position), initial=1).astype(np.float64)
        if chosen.weights[position] > 0 and least < 0:
            transform.apply(np.array([least]), chosen.expansion.describe(position))


def _with_keys_by_name(keywords: Mapping[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    """Turn dicts by an array's columns, given as 0 or "x0", into dicts by their `names`."""
    known: dict[Any, str] = {key: name for k, name in enumerate(names) for key in (k, f"x{k}")}

    def rename(key: Any) -> Any:
        return tuple(map(rename, key)) if isinstance(key, tuple | range) else known.get(key, key)

    return {
        name: {rename(key): part for key, part in value.items()} if _is_dict(value) else value
        for name, value in keywords.items()
    }


def _is_dict(value: Any) -> bool:
    return isinstance(value, Mapping | pd.Series)
