"""Labels that are given as the name of a column."""

from typing import Any

import pandas as pd

from .containers import is_container, row_labels
from .frames import as_frame, column_names, label_text
from .sources import is_dask
from .wording import listing


def is_column_label(X: Any, given: Any) -> bool:
    """Return whether `given` stands for a column, rather than holding a value for each row."""
    if isinstance(given, tuple):  # which labels a column of a MultiIndex
        return any(isinstance(one, tuple) and one == given for one in getattr(X, "columns", ()))
    return given is not None and pd.api.types.is_scalar(given)


def resolve_labels(X: Any, labels: Any, name: str = "labels") -> Any:
    """Return the column of `X` that `labels` names, or else `labels` themselves."""
    if not is_column_label(X, labels):
        return labels.compute() if is_dask(labels) else labels
    if is_container(X):
        return row_labels(X, labels, name)
    frame = X if is_dask(X) else as_frame(X)
    columns = column_names(getattr(frame, "columns", ()))
    if frame is None or label_text(labels) not in columns:
        has = f"It has {listing(columns)}." if columns else "It has no column names."
        raise ValueError(f"{name}={labels!r} is not a column of X. {has}")
    column: Any = frame.iloc[:, [columns.index(label_text(labels))]]
    return (column.compute() if is_dask(column) else column).iloc[:, 0]
