"""Tables of any library, seen as pandas."""

import math
import sys
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, cast

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from .arrays import as_array
from .containers import Container, as_container, is_container
from .xarrays import is_xarray, refuse_dataset

# pandas 2 copies what it joins unless it is told not to; later releases deprecate the keyword.
_NO_COPY: dict[str, Any] = {"copy": False} if pd.__version__.startswith("2.") else {}


def to_pandas(X: Any) -> pd.DataFrame:
    """Return any table or array as a DataFrame with all its columns, on the user's index.

    The result may share memory with `X`. An array's columns are named ``x0``, ``x1``... AnnData
    gives its variables and then its `obs`, and a field a column for each cell.
    """
    if (container := as_container(X)) is not None:
        return labelled_frame(container.values, cell_names(container), container.annotations)
    frame = as_frame(X)
    if frame is not None:
        return frame
    if issparse(X):
        names = [f"x{k}" for k in range(cast("Any", X).shape[1])]
        cells: pd.DataFrame = cast("Any", pd.DataFrame).sparse.from_spmatrix(X, columns=names)
        # pandas 3 takes what a matrix of floats leaves out for NaN.
        return cells if pd.__version__.startswith("2.") else cells.fillna(0)
    array = as_array(X)
    array = array[:, None] if array.ndim == 1 else array
    return pd.DataFrame(array, columns=[f"x{i}" for i in range(array.shape[1])], copy=False)


def labelled_frame(
    values: Any, names: tuple[str, ...] | None, annotations: pd.DataFrame
) -> pd.DataFrame:
    """Return a container's values, or a run of their rows, with its annotations beside them."""
    if values.ndim > 2:
        values = values.reshape(values.shape[0], math.prod(values.shape[1:]))
    frame = to_pandas(values)
    frame.index = annotations.index
    if names is not None:
        frame.columns = pd.Index(names)
    if not annotations.shape[1]:
        return frame
    joined: pd.DataFrame = pd.concat([frame, annotations], axis=1, **_NO_COPY)
    return joined


def variable_names(container: Container) -> tuple[str, ...] | None:
    """Return a distinct name for each of a container's variables; None for fields."""
    variables = container.variables
    if variables is None:
        return None
    is_plain = variables.is_unique and variables.inferred_type == "string"
    return tuple(variables.tolist()) if is_plain else column_names(variables)


def cell_names(container: Container) -> tuple[str, ...] | None:
    """Return the names of a container's variables or cells, if it has any."""
    return variable_names(container) if container.layout is None else container.layout.cell_names


def as_frame(X: Any) -> pd.DataFrame | None:
    """Return `X` as a DataFrame if it is a table with named columns, else None."""
    if isinstance(X, np.ndarray):
        return pd.DataFrame(X) if X.dtype.names else None
    if isinstance(X, pd.DataFrame):
        return X
    if isinstance(X, pd.Series):
        return X.to_frame("x0" if X.name is None else X.name)
    if is_container(X):
        if is_xarray(X):
            refuse_dataset(X)
        return None
    if isinstance(X, list | tuple):
        return pd.DataFrame(list(X)) if X and isinstance(X[0], Mapping | pd.Series) else None
    if hasattr(X, "nnz"):
        return None
    if isinstance(X, Mapping):
        is_one_row = all(map(pd.api.types.is_scalar, X.values()))
        return pd.DataFrame([dict(X)] if is_one_row else dict(X))
    return _through_narwhals(X)


def column_names(labels: Iterable[Hashable]) -> tuple[str, ...]:
    """Return a distinct text name for each column label; repeats are numbered.

    >>> column_names(["a", 7, "a", ("mass", "mean")])
    ('a', '7', 'a.1', 'mass mean')
    """
    names = [label_text(label) for label in labels]
    taken = set(names)
    repeats: dict[str, int] = {}
    for position, name in enumerate(names):
        if name in repeats:
            while names[position] in taken:
                repeats[name] += 1
                names[position] = f"{name}.{repeats[name]}"
            taken.add(names[position])
        repeats.setdefault(name, 0)
    return tuple(names)


def label_text(label: Hashable) -> str:
    """Return one column label as text."""
    return " ".join(map(str, label)).strip() if isinstance(label, tuple) else str(label)


def _through_narwhals(X: Any) -> pd.DataFrame | None:
    import narwhals as nw

    if hasattr(type(X), "__dask_graph__"):
        raise TypeError("This takes rows in memory, not a Dask collection. Pass X.compute().")
    arrow = sys.modules.get("pyarrow")
    if arrow and isinstance(X, arrow.Table | arrow.RecordBatch):
        # narwhals takes neither a record batch nor repeated names.
        X = arrow.table(X.columns, names=list(column_names(X.schema.names)))
    table = nw.from_native(X, pass_through=True, allow_series=True)
    if isinstance(table, nw.LazyFrame):
        raise TypeError(
            f"X is a lazy {type(X).__name__}. Load its rows first, for example with X.collect()."
        )
    if isinstance(table, nw.Series):
        table = table.alias(table.name or "x0").to_frame()
    if not isinstance(table, nw.DataFrame):
        return None
    # Column by column, numbers are not copied and polars needs no pyarrow.
    return pd.DataFrame({c.name: _column(c) for c in table.iter_columns()}, copy=False)


def _column(series: Any) -> Any:
    import narwhals as nw

    dtype = series.dtype
    if dtype.is_float():
        return series.to_numpy()
    if dtype == nw.Decimal or dtype == nw.Int128 or dtype == nw.UInt128:
        series = series.cast(nw.Float64)
    elif dtype == nw.Enum:
        order = pd.CategoricalDtype(list(dtype.categories), ordered=True)
        return _column(series.cast(nw.String)).astype(order)
    elif dtype == nw.Categorical:
        if not series.implementation.is_pyarrow():
            return _column(series.cast(nw.String)).astype("category")
        cells = series.to_native().to_pandas()
        # Without an order of their own, the levels would come in that of the rows.
        levels = cells.cat.categories
        return cells if cells.cat.ordered else cells.cat.reorder_categories(levels.sort_values())
    elif dtype == nw.String and "pyarrow" in sys.modules:
        return series.to_arrow().to_pandas()  # which makes no Python object for each cell
    elif dtype.is_nested():
        return pd.Series(series.to_list(), dtype=object)
    column: pd.Series[Any] = pd.Series(series.to_numpy(), copy=False)
    if dtype == nw.Datetime and dtype.time_zone:
        column = column.dt.tz_localize("UTC").dt.tz_convert(dtype.time_zone)
    return column
