"""xarray's objects, read through their own interface: grids, coordinates and their order."""

import sys
from typing import Any

import pandas as pd

from .field_layout import (
    FieldLayout,
    as_coordinate,
    coordinate_order,
    describe_difference,
    is_spatial,
)
from .wording import listing, quote

_BOUNDS = ("_bnds", "_bounds")


def is_xarray(X: Any) -> bool:
    """Return whether `X` is a DataArray or a Dataset."""
    xarray = sys.modules.get("xarray")
    return xarray is not None and isinstance(X, xarray.DataArray | xarray.Dataset)


def refuse_dataset(X: Any) -> None:
    """Raise if `X` is a Dataset, with the expression that gives its rows."""
    if not hasattr(X, "data_vars"):
        return
    # Files also hold variables of fewer dimensions, such as the bounds of each time step.
    data = {name: one for name, one in X.data_vars.items() if not str(name).endswith(_BOUNDS)}
    most = max((one.ndim for one in data.values()), default=0)
    names = [name for name, one in data.items() if one.ndim == most]
    if most <= 1:
        fix = "For a table of its variables, pass X.to_dataframe()."
    else:
        fix = f"Choose a variable, as in X[{names[0]!r}]."
    if most > 1 and len(names) > 1:
        first = X[names[0]].dims[0]
        fix += (
            f" To train on several, pass X[{names!r}].to_dataarray().transpose({first!r}, ...), "
            "with scaling='zscore' if their units differ."
        )
    raise TypeError(f"X is an xarray Dataset, but a map takes one DataArray. {fix}")


def layout_of(X: Any) -> FieldLayout:
    """Return the layout of a DataArray's dimensions after the first."""
    dims, unit = X.dims[1:], X.attrs.get("units")
    coordinates = tuple(_coordinate(X, dim) for dim in dims)
    parts = ["" if X.name is None else str(X.name), f"({unit})" if unit else ""]
    return FieldLayout(X.shape[1:], tuple(map(str, dims)), coordinates, " ".join(parts).strip())


def refuse_rows_in_space(X: Any) -> None:
    """Raise if the first dimension is one half of a map, and time comes later."""
    first, *later = X.dims
    if not (is_spatial(str(first)) and any(is_spatial(str(dim)) for dim in later)):
        return
    for dim in later:
        if "time" in str(dim).lower() or str(dim).lower() == "year" or X[dim].dtype.kind == "M":
            others = tuple(one for one in X.dims if one != dim)
            raise ValueError(
                f"The first dimension of X is its rows, but that is {quote(first)}. For a row per "
                f"{quote(dim)}, pass X.transpose({dim!r}, ...). For a row per place, pass "
                f"X.stack(place={others!r}).T."
            )


def conform(X: Any, layout: FieldLayout) -> tuple[Any, dict[Any, Any]]:
    """Return a DataArray with the rows first and its cells in the order of `layout`.

    Also return how each dimension was reordered. One field alone becomes one row.
    """
    own = {str(dim): dim for dim in X.dims}
    extra = [dim for name, dim in own.items() if name not in layout.dims]
    if (missing := [name for name in layout.dims if name not in own]) or len(extra) > 1:
        renamed = dict(zip(extra[1:], missing, strict=False))
        is_renamed = len(extra) == len(missing) + 1
        raise ValueError(
            f"X has the dimensions {listing(X.dims) or 'none'}, but the map was trained on fields "
            f"of {layout.describe()}, with one more dimension for the rows."
            + (f" If only the names differ, pass X.rename({renamed!r})." if is_renamed else "")
        )
    orders = {}
    for name, size, wanted in zip(layout.dims, layout.shape, layout.coordinates, strict=True):
        found = _coordinate(X, own[name])
        if found is None or wanted is None:
            if X.sizes[own[name]] != size:
                raise _other_grid(
                    f"its {quote(name)} has {X.sizes[own[name]]:,} values, not {size:,}"
                )
        elif (order := coordinate_order(found, wanted)) is None:
            raise _other_grid(describe_difference(name, found, wanted))
        elif not (isinstance(order, slice) and order == slice(None)):
            orders[own[name]] = order
    X = X if extra else X.expand_dims("_rows")
    dims = (*(extra or ["_rows"]), *(own[name] for name in layout.dims))
    X = X if dims == X.dims else X.transpose(*dims)
    return X.isel(orders) if orders else X, orders


def row_index(X: Any) -> "pd.Index[Any]":
    """Return the labels along a DataArray's first dimension, or else row numbers."""
    index: pd.Index[Any] = X.get_index(X.dims[0])
    return index.rename(None) if index.name == "_rows" else index


def row_coordinates(X: Any) -> list[Any]:
    """Return the names of the coordinates along the first dimension."""
    return [name for name, values in X.coords.variables.items() if values.dims == X.dims[:1]]


def as_pandas(labels: Any) -> Any:
    """Return a DataArray of labels or targets as a Series or DataFrame, and all else as it is."""
    if not is_xarray(labels) or getattr(labels, "ndim", 0) not in (1, 2):
        return labels
    return labels.to_series() if labels.ndim == 1 else labels.to_pandas()


def _coordinate(X: Any, dim: Any) -> Any:
    return as_coordinate(X.get_index(dim)) if dim in X.xindexes else None


def _other_grid(difference: str) -> ValueError:
    return ValueError(
        f"X is on another grid than the map was trained on: {difference}. Select or interpolate "
        "the cells of the training fields first."
    )
