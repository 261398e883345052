"""Where rows come from: an array, a file mapped into memory, or a Dask collection."""

from typing import Any

from .blocks import ArraySource, Source
from .choice import ColumnChoice
from .container_tables import needs_annotations, select_for_matching, select_for_training
from .containers import as_container
from .reading import read_matching_table, read_training_table
from .schema import Schema


def is_dask(X: Any) -> bool:
    """Return whether `X` is a Dask array or DataFrame."""
    return hasattr(type(X), "__dask_graph__") and hasattr(type(X), "to_delayed")


def training_source(X: Any, choice: ColumnChoice) -> Source:
    """Open `X` for training."""
    if (container := as_container(X)) is not None:
        X = container
        if container.is_lazy and not needs_annotations(container, choice.columns):
            from .partitions import DaskSource

            return DaskSource.of_container(container, select_for_training(container, choice))
    if is_dask(X):
        from .partitions import DaskSource

        return DaskSource.for_training(X, choice)
    return ArraySource(read_training_table(X, choice))


def matching_source(X: Any, schema: Schema) -> Source:
    """Open `X` as new rows for a fitted map."""
    if (container := as_container(X, schema)) is not None:
        X = container
        if container.is_lazy and not needs_annotations(container, schema.names):
            from .partitions import DaskSource

            return DaskSource.of_container(container, select_for_matching(container, schema))
    if is_dask(X):
        from .partitions import DaskSource

        return DaskSource.for_matching(X, schema)
    return ArraySource(read_matching_table(X, schema))
