"""Choosing the columns to train on, and finding them again in new data."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .._types import Array
from . import misreads
from .arrays import as_array, as_numbers
from .columns import measurement, numbers
from .frames import as_frame, column_names, label_text
from .wording import listing, quote


@dataclass(frozen=True)
class Table:
    """Rows of real numbers, with NaN for gaps. `values` may be the user's memory: never write."""

    values: Array
    columns: tuple[str, ...] | None = None
    index: "pd.Index[Any] | None" = None
    notes: tuple[str, ...] = ()


def read_training_table(X: Any, columns: Iterable[Hashable] | None = None) -> Table:
    """Read the named `columns` of `X`, or else all that hold measurements."""
    frame = as_frame(X)
    if frame is None:
        array = as_array(X)
        if columns is not None:
            raise ValueError(
                "columns= picks a DataFrame's columns by name, but X has no names. Slice it "
                "instead, as in X[:, [0, 2]]."
            )
        array = array[:, None] if array.ndim == 1 else array
        _refuse_empty(array.shape)
        return Table(as_numbers(array))
    _refuse_empty(frame.shape)
    if columns is None:
        return _choose_columns(frame)
    return _take_columns(frame, _requested_names(columns), "named in columns=")


def read_matching_table(X: Any, columns: tuple[str, ...] | None, n_features: int) -> Table:
    """Read new rows for a fitted map: by name if both sides have names, else by position."""
    if isinstance(X, pd.Series) and columns and _is_a_row(X, columns):
        X = X.to_frame().T  # one row, as df.loc[label] gives it
    frame = as_frame(X)
    if frame is None:
        return Table(_match_array(as_array(X), columns, n_features), columns)
    if columns is not None:
        return _take_columns(frame, columns, "that the map was trained on")
    if frame.shape[1] > n_features and len(frame):
        table = _choose_columns(frame)
        if table.values.shape[1] == n_features:
            return table
    _refuse_other_width(frame.shape[1], None, n_features)
    return _take_columns(frame, column_names(frame.columns), "")


def _is_a_row(series: "pd.Series[Any]", columns: tuple[str, ...]) -> bool:
    """Return whether the index names the columns; of several, one is enough to tell."""
    return not set(columns).isdisjoint(column_names(series.index))


def _match_array(array: Array, columns: tuple[str, ...] | None, n_features: int) -> Array:
    if array.ndim == 1:
        if n_features > 1:
            raise ValueError(
                f"X is one-dimensional, but the map takes rows of {n_features} features. Reshape "
                "your data: pass a single row as [row]."
            )
        array = array[:, None]
    _refuse_other_width(array.shape[1], columns, n_features)
    return as_numbers(array)


def _refuse_empty(shape: tuple[int, ...]) -> None:
    for size, unit in zip(shape, ("sample(s)", "feature(s)"), strict=True):
        if size == 0:
            raise ValueError(
                f"X is empty: it has 0 {unit} (shape={shape}) while a minimum of 1 is required."
            )


def _refuse_other_width(width: int, columns: tuple[str, ...] | None, n_features: int) -> None:
    if width != n_features:
        names = f": {listing(columns)}" if columns else ""
        raise ValueError(
            f"X has {width} features, but SOM is expecting {n_features} features as input{names}."
        )


def _requested_names(columns: Iterable[Hashable]) -> tuple[str, ...]:
    if isinstance(columns, str):
        return (columns,)
    if not isinstance(columns, Iterable):
        raise TypeError(f"columns must be a list of column names, got {quote(columns)}.")
    # A set has no order of its own, and the same call must give the same map.
    labels = sorted(columns, key=label_text) if isinstance(columns, set | frozenset) else columns
    names = column_names(labels)
    if not names:
        raise ValueError("columns is empty. Name at least one column, or pass None.")
    return names


def _take_columns(frame: pd.DataFrame, wanted: tuple[str, ...], role: str) -> Table:
    names = column_names(frame.columns.tolist())
    if names == wanted and _is_one_block_of_floats(frame):
        return Table(frame.to_numpy(), wanted, frame.index)
    positions = {name: position for position, name in enumerate(names)}
    missing = [name for name in wanted if name not in positions]
    if missing:
        misreads.refuse_misread_layout(frame, names)
        raise ValueError(
            f"X lacks the {_plural('column', missing)} {listing(missing)} {role}. "
            f"It has {listing(names) or 'no columns'}."
        )
    values = [numbers(name, frame.iloc[:, positions[name]]) for name in wanted]
    return Table(_side_by_side(values), wanted, frame.index)


def _choose_columns(frame: pd.DataFrame) -> Table:
    names = column_names(frame.columns.tolist())
    misreads.refuse_misread_layout(frame, names)
    kept: dict[str, Array] = {}
    left_out: dict[str, list[str]] = {}
    notes = []
    for name, (_, column) in zip(names, frame.items(), strict=True):
        found = measurement(name, column)
        if isinstance(found, str):
            left_out.setdefault(found, []).append(name)
            continue
        kept[name] = found
        if column.dtype.kind == "m":
            notes.append(f"Read the durations in {quote(name)} as seconds.")
    if not kept and "row-counter" in left_out:
        # With nothing else to train on, 0, 1, 2... is what the user means.
        counters = left_out.pop("row-counter")
        kept = {name: numbers(name, frame.iloc[:, names.index(name)]) for name in counters}
    notes += [
        f"Left out the {kind} {_plural('column', group)} {listing(group)}."
        for kind, group in left_out.items()
    ]
    if not kept:
        raise ValueError(
            f"X has no column of measurements to train on. {' '.join(notes)} Name the columns to "
            "use with columns=, or, if the file was misread, check sep= and skiprows=."
        )
    if all(isinstance(label, str) for label in frame.columns):
        misreads.refuse_row_as_header(kept)
    misreads.refuse_total_row(kept, frame.index)
    whole = len(kept) == len(names) and _is_one_block_of_floats(frame)
    values = frame.to_numpy() if whole else _side_by_side(list(kept.values()))
    return Table(values, tuple(kept), frame.index, tuple(notes))


def _is_one_block_of_floats(frame: pd.DataFrame) -> bool:
    return set(frame.dtypes) in ({np.dtype(np.float32)}, {np.dtype(np.float64)})


def _side_by_side(columns: Sequence[Array]) -> Array:
    dtype = np.result_type(np.float32, *{column.dtype for column in columns})
    # Filling column by column is several times faster in Fortran order.
    values = np.empty(
        (len(columns[0]), len(columns)), np.float32 if dtype == np.float32 else np.float64, "F"
    )
    for position, column in enumerate(columns):
        values[:, position] = column
    return values


def _plural(noun: str, things: Sequence[object]) -> str:
    return noun if len(things) == 1 else f"{noun}s"
