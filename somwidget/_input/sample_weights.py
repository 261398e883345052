"""Row weights, under which a row of weight 3 counts as three equal rows."""

from typing import Any

import numpy as np
import pandas as pd

from .._types import Floats, Ints, TableLike
from .blocks import Source
from .containers import is_container, label_names
from .frames import as_frame, column_names, label_text
from .named_labels import is_column_label, resolve_labels
from .sources import is_dask
from .targets import align_labels
from .wording import listing, quote

_MOST_REPEATS = 1e12
# Survey weights stand for millions of people, which is no reason for a map of that size.
_MOST_COUNTED_PER_ROW = 10
_ALWAYS_COUNTED = 20_000


def weight_column(X: TableLike, sample_weight: Any) -> str | None:
    """Return the name of the column of `X` that `sample_weight` names or is, if there is one."""
    is_name = is_column_label(X, sample_weight)
    label = sample_weight if is_name else getattr(sample_weight, "name", None)
    if label is None:
        return None
    name = label_text(label)
    if is_container(X):
        return name if name in label_names(X) else None
    names = column_names(getattr(X if is_dask(X) else as_frame(X), "columns", ()))
    if is_name and name not in names:
        has = f"Its columns are {listing(names)}" if names else "Its columns have no names"
        raise ValueError(
            f"sample_weight must be a weight for each row or the name of a column, but X has no "
            f"column {quote(label)}. {has}."
        )
    # Weights that were derived from a column, as by `map`, have its name too.
    is_column = is_name or (name in names and _is_multiple(sample_weight, resolve_labels(X, name)))
    return name if is_column else None


def _is_multiple(weights: Any, column: "pd.Series[Any]") -> bool:
    """Return whether `weights` are a multiple of `column`, in which a gap may have any weight."""
    aligned = align_labels(weights, column.index, len(column), "sample_weight")
    given, own = (
        pd.to_numeric(pd.Series(np.asarray(one)), errors="coerce").to_numpy(np.float64)
        for one in (aligned, column)
    )
    counted = np.isfinite(own) & np.isfinite(given) & (given != 0)
    ratios = own[counted] / given[counted]
    return bool(ratios.any()) and np.allclose(ratios, ratios[0], atol=0)


def read_sample_weight(X: TableLike, sample_weight: Any, source: Source) -> Floats | None:
    """Return a checked weight for each row of `source`, which was opened from `X`."""
    if sample_weight is None:
        return None
    if is_column_label(X, sample_weight):
        weight_column(X, sample_weight)  # refuses a name that is no column
        sample_weight = resolve_labels(X, sample_weight, "sample_weight")
    aligned = align_labels(sample_weight, source.index, source.n_rows, "sample_weight")
    try:
        if isinstance(aligned, pd.Series | pd.DataFrame):
            aligned = aligned.astype(np.float64).to_numpy().reshape(-1)
        weights = np.ascontiguousarray(np.ma.filled(np.ma.asarray(aligned, np.float64), np.nan))
    except (TypeError, ValueError) as error:
        raise ValueError(f"sample_weight must hold numbers: {error}") from None
    if weights.shape != (source.n_rows,):
        raise ValueError(
            f"sample_weight must hold one weight for each of the {source.n_rows:,} rows, got shape "
            f"{weights.shape}."
        )
    if source.n_rows and not 0 <= weights.min() <= weights.max() < np.inf:
        row = int(np.argmin((weights >= 0) & (weights < np.inf)))
        raise ValueError(
            f"sample_weight is {weights[row]:g} for the row at position {row}. A weight must be "
            "finite, and neither negative nor missing (NaN); use 0 to leave a row out."
        )
    if source.n_rows and not weights.any():
        raise ValueError("sample_weight makes all weights zero, which leaves no row to count.")
    return weights


def as_repeats(weights: Floats) -> Floats:
    """Return whole weights as they are, and others scaled so that the positive ones average 1."""
    if weights.max() <= _MOST_REPEATS / len(weights) and (weights == np.floor(weights)).all():
        return weights
    scaled: Floats = weights / weights.max()
    return scaled * (int(np.count_nonzero(scaled)) / float(scaled.sum()))


def total_repeats(source: Source) -> int:
    """Return how many rows the source's weighted rows stand for."""
    return source.n_rows if source.weights is None else round(float(source.weights.sum()))


def counted_rows(source: Source) -> int:
    """Return the number of rows that decides a map's default size and the length of an epoch."""
    if source.weights is None:
        return source.n_rows
    most = max(_MOST_COUNTED_PER_ROW * int(np.count_nonzero(source.weights)), _ALWAYS_COUNTED)
    return min(total_repeats(source), most)


def repeated_positions(weights: Floats, ranks: Floats | Ints) -> Ints:
    """Return which rows would lie at `ranks` if each row were repeated as its weight says."""
    ends = np.cumsum(weights)
    found: Ints = ends.searchsorted(np.minimum(ranks, np.nextafter(ends[-1], 0)), side="right")
    return found
