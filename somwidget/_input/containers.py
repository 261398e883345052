"""AnnData, xarray DataArrays and stacks of images: one array of values, with labels around it."""

import sys
from collections.abc import Collection, Hashable
from copy import copy
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from .._types import Ints
from .arrays import as_array
from .field_layout import FieldLayout
from .schema import Schema
from .wording import listing, quote
from .xarrays import (
    conform,
    is_xarray,
    layout_of,
    refuse_dataset,
    refuse_rows_in_space,
    row_coordinates,
    row_index,
)


class Container:
    """The values of `original`, with either the `variables` of its columns or a `layout`.

    Nothing is read before `values` is asked for. `dropped` names variables that count as absent,
    and `ordered_as` is the layout of a map whose order the cells were given.
    """

    variables: "pd.Index[Any] | None" = None
    layout: FieldLayout | None = None
    index: "pd.Index[Any] | None" = None
    dropped: frozenset[Hashable] = frozenset()
    ordered_as: FieldLayout | None = None

    def __init__(self, original: Any) -> None:
        self.original, self.shape = original, tuple(original.shape)
        if is_anndata(original):
            self.variables, self.index = original.var_names, original.obs_names
        elif not is_xarray(original):
            self.layout = FieldLayout(self.shape[1:])
        else:
            self.index = row_index(original)
            if original.ndim == 1:
                self.variables = pd.Index(["x0" if original.name is None else original.name])
            elif (
                original.ndim == 2
                and original.get_index(original.dims[1]).inferred_type == "string"
            ):
                self.variables = original.get_index(original.dims[1])
            else:
                self.layout = layout_of(original)

    @cached_property
    def values(self) -> Any:
        """The array, which may be sparse, in a file or in Dask."""
        if is_anndata(self.original):
            return _matrix_of(self.original)
        values = self.original.data if is_xarray(self.original) else self.original
        return _plain(values[:, None] if values.ndim == 1 else values)

    @property
    def is_lazy(self) -> bool:
        """Whether the values are a Dask array."""
        return hasattr(self.values, "to_delayed")

    @property
    def annotations(self) -> pd.DataFrame:
        """AnnData's `obs`, or a DataArray's further coordinates along the rows."""
        if is_xarray(self.original):
            X = self.original
            names = [name for name in row_coordinates(X) if name not in X.xindexes]
            return pd.DataFrame({name: X[name].to_numpy() for name in names}, self.index)
        if not is_anndata(self.original):
            return pd.DataFrame(index=pd.RangeIndex(self.shape[0]))
        obs: Any = self.original.obs
        frame: pd.DataFrame = obs if isinstance(obs, pd.DataFrame) else obs.to_memory()
        return frame

    def take(self, positions: Ints) -> Any:
        """Return some rows in memory, in the type of `original`."""
        rows = self.original[positions]
        if is_anndata(rows):
            return rows.to_memory()
        return rows.compute() if self.is_lazy else rows

    def drop(self, columns: Collection[Hashable]) -> "Container":
        """Return the container without the variables that labels of these names came from."""
        fewer = copy(self)
        fewer.dropped = self.dropped | (set(columns) - set(self.annotations.columns))
        return fewer


def is_anndata(X: Any) -> bool:
    """Return whether `X` is an AnnData."""
    anndata = sys.modules.get("anndata")
    return anndata is not None and isinstance(X, anndata.AnnData)


def is_container(X: Any) -> bool:
    """Return whether `as_container` takes `X`. A bare Dask array is read part by part instead."""
    if isinstance(X, Container) or is_anndata(X) or is_xarray(X):
        return True
    if hasattr(type(X), "__dask_graph__") or hasattr(type(X), "columns") or hasattr(X, "nnz"):
        return False
    return _depth(X) > 2


def as_container(X: Any, schema: Schema | None = None) -> Container | None:
    """Return `X` as a container if it is one. With a map's `schema`, cells get the map's order."""
    if not is_container(X):
        return None
    layout = None if schema is None else schema.layout
    if isinstance(X, Container):
        if layout is None or X.layout is None or X.ordered_as is layout:
            return X
        X = X.original
    if isinstance(X, list | tuple) and is_xarray(X[0]):
        X = sys.modules["xarray"].concat(
            X, "_rows", join="exact", coords="different", compat="equals"
        )
    if is_anndata(X):
        return Container(X)
    if not is_xarray(X):
        return Container(as_array(X, is_stack=True))
    refuse_dataset(X)
    if layout is not None and layout.dims:
        container = Container(conform(X, layout)[0])
        container.ordered_as = layout
        return container
    if not X.ndim:
        raise TypeError("X is a DataArray of one value. It needs a dimension for the rows.")
    refuse_rows_in_space(X)
    return Container(X)


def row_labels(X: Any, name: Hashable, argument: str) -> "pd.Series[Any]":
    """Return a container's `obs` column, coordinate or variable; messages call it `argument`.

    A coordinate can be a part of a date, such as "time.season".
    """
    original = X.original if isinstance(X, Container) else X
    known: list[Any] = []
    if is_xarray(original):
        refuse_dataset(original)
        known = row_coordinates(original)
        try:
            found = original[name] if isinstance(name, str) else None
        except (KeyError, AttributeError, TypeError):
            found = None
        if found is not None and found.ndim == 1:
            coordinate: pd.Series[Any] = found.to_series()
            return coordinate
    container = as_container(X)
    assert container is not None
    if name in (annotations := container.annotations).columns:
        return annotations[name]
    variables = [] if container.variables is None else container.variables.tolist()
    if name in variables:
        cells = container.values[:, [variables.index(name)]]
        cells = cells.compute() if container.is_lazy else cells
        cells = cells.toarray() if hasattr(cells, "nnz") else np.asarray(cells)
        return pd.Series(cells[:, 0], container.index, name=name)
    known += [*annotations.columns, *variables]
    kind = "coordinate along the rows" if is_xarray(original) else "column"
    raise ValueError(
        f"{argument}={quote(name)} is not a {kind} of X. It has {listing(known) or 'none'}."
    )


def label_names(X: Any) -> list[str]:
    """Return the names of a container's `obs` columns and variables."""
    original = X.original if isinstance(X, Container) else X
    if is_anndata(original):
        return [*map(str, original.obs.columns), *map(str, original.var_names)]
    is_table = is_xarray(original) and getattr(original, "ndim", 0) == 2
    variables = Container(original).variables if is_table else None
    return [] if variables is None else variables.tolist()


def _depth(X: Any) -> int:
    if isinstance(X, list | tuple):
        return 1 + (_depth(X[0]) if X and not hasattr(type(X[0]), "columns") else 0)
    depth = getattr(X, "ndim", 0)
    return depth if isinstance(depth, int) else 0


def _matrix_of(cells: Any) -> Any:
    matrix = cells.X
    if matrix is None:
        layers = [name for name in cells.layers if name is not None]
        fix = f" To train on a layer, set X.X = X.layers[{layers[0]!r}]." if layers else ""
        raise ValueError(f"This AnnData has no matrix: its .X is None.{fix}")
    # Sparse rows are loaded as they are stored. Dense ones are read a block at a time.
    if hasattr(matrix, "to_delayed"):
        from dask.array.utils import meta_from_array

        return matrix.compute() if issparse(meta_from_array(matrix)) else matrix
    return matrix.to_memory() if hasattr(matrix, "to_memory") else _plain(matrix)


def _plain(values: Any) -> Any:
    """Return an array without a container's own subclass, and a mapped file's as a memmap."""
    if not isinstance(values, np.ndarray):
        return values
    return values if isinstance(values, np.memmap) else as_array(values, is_stack=True)
