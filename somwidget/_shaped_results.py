"""Prototypes and filled rows in the shape and type of the user's own data."""

from typing import Any

import numpy as np
import pandas as pd

from ._input import is_dask, read_matching_table
from ._input.container_tables import refuse_other_shape, select_for_matching
from ._input.containers import Container, as_container, is_anndata
from ._input.frames import as_frame, variable_names
from ._input.refusals import refuse_other_width
from ._input.schema import Schema
from ._input.xarrays import conform, is_xarray
from ._types import Floats, TableLike


def prototypes_like(som: Any, X: TableLike) -> Any:
    """Return a map's prototypes as `FittedMap.prototypes_like` describes. No value is read."""
    schema, shape = som.scaler_.schema, som.lattice_.shape
    container = as_container(X, schema)
    if container is None and (
        hasattr(X, "columns") or as_frame(None if is_dask(X) else X) is not None
    ):
        return som.prototype_table()
    raw = som.scaler_.expansion.collapse(som.prototypes_)
    if container is None:
        cells = (X if hasattr(X, "shape") else read_matching_table(X, schema).values).shape[1:]
        refuse_other_shape(cells, schema.layout)
        refuse_other_width(int(np.prod(cells)), schema)
        return raw.reshape(*shape, *cells)
    if container.variables is not None:
        return _like_variables(som, container, raw)
    select_for_matching(container, schema)
    fields = raw.reshape(*shape, *container.shape[1:])
    if not is_xarray(X):
        return fields
    return _in_own_order(_by_node(container.original, fields), X, schema)


def rows_like(rows: Floats, X: TableLike, schema: Schema) -> Any:
    """Return a copy of the container `X` with its gaps taken from rows of the map's columns."""
    container = as_container(X, schema)
    assert container is not None
    if container.variables is not None:
        return _filled_variables(rows, container, schema)
    fields = rows.reshape(container.shape)
    if not is_xarray(X):
        return fields
    filled = _in_own_order(container.original.copy(data=fields), X, schema)
    return filled.transpose(*X.dims) if filled.ndim == X.ndim else filled[0]


def _filled_variables(rows: Floats, container: Container, schema: Schema) -> Any:
    original, names = container.original, pd.Index(variable_names(container) or ())
    values = np.array(container.values)
    positions = names.get_indexer(pd.Index(schema.names) if schema.names else names)
    for position, estimates in zip(positions, rows.T, strict=True):
        if position >= 0:  # a trained column of `obs` is left as it is
            gaps = np.isnan(values[:, position])
            values[gaps, position] = estimates[gaps]
    if not is_anndata(original):
        return original.copy(data=values.reshape(original.shape))
    filled = original.to_memory(copy=True)
    filled.X = values
    return filled


def _like_variables(som: Any, container: Container, raw: Floats) -> Any:
    """Return the trained variables, in the order that the container has them."""
    original, table = container.original, som.prototype_table()
    if som.scaler_.columns is None:
        select_for_matching(container, som.scaler_.schema)
        table.columns = variable_names(container)
    in_obs = [name for name in container.annotations.columns if name in table.columns]
    names = pd.Index(variable_names(container) or ())
    in_obs = [name for name in in_obs if name not in names]
    if len(table.columns) > len(in_obs):
        wanted = tuple(table.columns.drop(in_obs))
        select_for_matching(container, Schema(len(wanted), wanted))
    kept = np.flatnonzero(names.isin(table.columns))
    values = raw[..., table.columns.get_indexer(names[kept])]
    if not is_anndata(original):
        return (
            _by_node(original[:, kept], values)
            if original.ndim == 2
            else _by_node(original, values[..., 0])
        )
    row, col = np.divmod(np.arange(len(table)), som.lattice_.shape[1])
    obs = table[in_obs].assign(row=row, col=col).set_axis(table.index.astype(str))
    return type(original)(values.reshape(len(obs), -1), obs, original.var.iloc[kept].copy())


def _by_node(rows: Any, values: Floats) -> Any:
    """Return a DataArray with a lattice in place of the first dimension of `rows`."""
    coords = {name: one for name, one in rows.coords.items() if rows.dims[0] not in one.dims}
    is_taken = not {"row", "col"}.isdisjoint([*rows.dims[1:], *coords])
    lattice = ("node_row", "node_col") if is_taken else ("row", "col")
    fields = type(rows)(values, dims=(*lattice, *rows.dims[1:]), name=rows.name, attrs=rows.attrs)
    kept = rows.coords.to_dataset().drop_dims(rows.dims[0], errors="ignore").coords
    places = dict(zip(lattice, map(np.arange, values.shape), strict=False))
    return fields.assign_coords(kept).assign_coords(places)


def _in_own_order(fields: Any, X: Any, schema: Schema) -> Any:
    """Undo what `conform` did to the dimensions and coordinates of `X`."""
    if schema.layout is None or not schema.layout.dims:
        return fields
    orders = conform(X, schema.layout)[1]
    back = {dim: np.argsort(np.arange(X.sizes[dim])[order]) for dim, order in orders.items()}
    return fields.isel(back).transpose(
        ..., *(dim for dim in X.dims if str(dim) in schema.layout.dims)
    )
