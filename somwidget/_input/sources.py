"""Where rows come from: an array, a file mapped into memory, or a Dask collection."""

from typing import Any

from .blocks import ArraySource, Source
from .choice import ColumnChoice
from .reading import read_matching_table, read_training_table
from .schema import Schema


def is_dask(X: Any) -> bool:
    """Return whether `X` is a Dask array or DataFrame."""
    return hasattr(type(X), "__dask_graph__") and hasattr(type(X), "to_delayed")


def training_source(X: Any, choice: ColumnChoice) -> Source:
    """Open `X` for training."""
    if is_dask(X):
        from .partitions import DaskSource

        return DaskSource.for_training(X, choice)
    return ArraySource(read_training_table(X, choice))


def matching_source(X: Any, schema: Schema) -> Source:
    """Open `X` as new rows for a fitted map."""
    if is_dask(X):
        from .partitions import DaskSource

        return DaskSource.for_matching(X, schema)
    return ArraySource(read_matching_table(X, schema))
