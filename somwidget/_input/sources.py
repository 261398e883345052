"""Where rows come from: an array, a file mapped into memory, or a Dask collection."""

from collections.abc import Hashable, Iterable
from typing import Any

from .blocks import ArraySource, Source
from .reading import read_matching_table, read_training_table


def is_dask(X: Any) -> bool:
    """Return whether `X` is a Dask array or DataFrame."""
    return hasattr(type(X), "__dask_graph__") and hasattr(type(X), "to_delayed")


def training_source(X: Any, columns: Iterable[Hashable] | None) -> Source:
    """Open `X` for training."""
    if is_dask(X):
        from .partitions import DaskSource

        return DaskSource.for_training(X, columns)
    return ArraySource(read_training_table(X, columns))


def matching_source(X: Any, columns: tuple[str, ...] | None, n_features: int) -> Source:
    """Open `X` as new rows for a fitted map."""
    if is_dask(X):
        from .partitions import DaskSource

        return DaskSource.for_matching(X, columns, n_features)
    return ArraySource(read_matching_table(X, columns, n_features))
