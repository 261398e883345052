"""Labels that are given as the name of a column."""

from typing import Any

import numpy as np

from .containers import is_container, row_labels
from .frames import as_frame, column_names
from .sources import is_dask
from .wording import listing


def resolve_labels(X: Any, labels: Any, name: str = "labels") -> Any:
    """Return the column of `X` that `labels` names, or else `labels` themselves."""
    if labels is None or not np.isscalar(labels):
        return labels.compute() if is_dask(labels) else labels
    if is_container(X):
        return row_labels(X, labels, name)
    frame = X if is_dask(X) else as_frame(X)
    columns = list(getattr(frame, "columns", ()))
    if frame is None or labels not in columns:
        has = f"It has {listing(column_names(columns))}." if columns else "It has no column names."
        raise ValueError(f"{name}={labels!r} is not a column of X. {has}")
    return resolve_labels(X, frame[labels])
