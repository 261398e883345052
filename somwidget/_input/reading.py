"""Reading the rows in memory that a map trains on, and finding its columns again in new ones."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from . import misreads
from .arrays import as_array, as_numbers
from .choice import ColumnChoice, open_chosen_columns
from .columns import FrameColumn
from .container_tables import (
    needs_annotations,
    refuse_other_shape,
    select_for_matching,
    select_for_training,
)
from .containers import as_container
from .frames import as_frame, column_names, label_text, to_pandas
from .kinds import summarize_column
from .refusals import refuse_empty, refuse_missing, refuse_other_width
from .schema import Schema
from .sparse import (
    as_sparse_rows,
    frame_as_sparse_rows,
    is_sparse_frame,
    matrix_names,
    read_sparse_frame,
)
from .table import ColumnStore, Table

# Up to these sizes, one copy of a frame costs less than a view of each column.
_SMALL_FRAME = 2**20
_SHORT_FRAME = 2**13


def read_training_table(X: Any, choice: ColumnChoice | None = None) -> Table:
    """Read the columns of `X` that `choice` leads to. An array keeps all its columns."""
    if isinstance(X, Table):
        return X
    choice = choice or ColumnChoice()
    if (container := as_container(X)) is not None:
        if not needs_annotations(container, choice.columns):
            return select_for_training(container, choice).table(container)
        X = to_pandas(container)
    frame = as_frame(X)
    if frame is None:
        return _read_training_array(X if issparse(X) else as_array(X), choice)
    refuse_empty(frame.shape)
    names = column_names(frame.columns.tolist())
    if is_sparse_frame(frame):
        _refuse_missing(frame, names, choice.candidates(names), "named in columns=")
        return read_sparse_frame(frame, names, choice)
    check_layout(frame, choice)
    columns = frame_columns(frame, names, choice.candidates(names))
    summaries = {name: summarize_column(column) for name, column in columns.items()}
    read = partial(_read_frame, frame, names, columns=columns)
    table, chosen = open_chosen_columns(frame.columns.tolist(), summaries, choice, read)
    return replace(table, notes=chosen.notes, left_out=chosen.left_out)


def read_matching_table(X: Any, schema: Schema) -> Table:
    """Read new rows for a fitted map: by name if both sides have names, else by position."""
    if isinstance(X, Table):
        return X
    if (container := as_container(X, schema)) is not None:
        if not (schema.levels or needs_annotations(container, schema.names)):
            return select_for_matching(container, schema).table(container)
        X = to_pandas(container)
    if isinstance(X, pd.Series) and schema.names:
        X = series_as_frame(X, schema.names)
    frame = as_frame(X)
    if frame is None:
        return _read_matching_array(X, schema)
    names = column_names(frame.columns.tolist())
    if schema.names is not None:
        if names != schema.names:
            _refuse_missing(frame, names, schema.names, "that the map was trained on")
        return _read_frame(frame, names, schema)
    if frame.shape[1] > schema.n_columns and len(frame):
        table = read_training_table(frame, ColumnChoice(categories=False))
        if table.schema.n_columns == schema.n_columns:
            return table
    refuse_other_width(frame.shape[1], schema)
    return _read_frame(frame, names, replace(schema, names=names))


def check_layout(frame: pd.DataFrame, choice: ColumnChoice) -> None:
    """Raise if the first rows show a misread file, or a column that was asked for is missing."""
    names = column_names(frame.columns.tolist())
    if choice.columns is None:
        misreads.refuse_misread_layout(frame, names)
    else:
        _refuse_missing(frame, names, choice.candidates(names), "named in columns=")


def frame_columns(
    frame: pd.DataFrame, names: Sequence[str], wanted: Sequence[str]
) -> dict[str, FrameColumn]:
    """Return the `wanted` columns of a frame whose columns have `names`."""
    if 2 * len(wanted) > len(names):  # going through all is quicker than looking up most
        labelled = zip(names, frame.items(), strict=True)
        columns = {name: FrameColumn(name, cells) for name, (_, cells) in labelled}
        return {name: columns[name] for name in wanted}
    positions = {name: position for position, name in enumerate(names)}
    return {name: FrameColumn(name, frame.iloc[:, positions[name]]) for name in wanted}


def series_as_frame(series: "pd.Series[Any]", names: Sequence[str]) -> pd.DataFrame:
    """Return a Series as one row, as ``df.loc[label]`` gives it, or as the map's only column."""
    is_row = not set(names).isdisjoint(column_names(series.index))
    if len(names) == 1 and len(series) > 1:
        is_column = label_text(series.name) == names[0]
        # Whole numbers in the index label rows, unless the Series itself is named as a row is.
        has_row_labels = series.index.dtype.kind in "iu" and not isinstance(series.name, Integral)
        is_row = is_row and not is_column and not has_row_labels
    if is_row:
        return series.to_frame().T
    return series.to_frame(names[0] if series.name is None and len(names) == 1 else series.name)


def _read_frame(
    frame: pd.DataFrame,
    names: tuple[str, ...],
    schema: Schema,
    columns: Mapping[str, FrameColumn] | None = None,
) -> Table:
    wanted = schema.names or ()
    if names == wanted and not schema.levels and _is_one_block_of_floats(frame):
        return Table(frame.to_numpy(), schema, frame.index)
    if columns is None and not schema.levels and is_sparse_frame(frame):
        return Table(frame_as_sparse_rows(frame, names, wanted), schema, frame.index)
    columns = columns or frame_columns(frame, names, wanted)
    read = [
        columns[name].levels(schema.levels[position])
        if position in schema.levels
        else columns[name].numbers(schema.format_of(position))
        for position, name in enumerate(wanted)
    ]
    return Table(ColumnStore(read), schema, frame.index)


def _is_one_block_of_floats(frame: pd.DataFrame) -> bool:
    """Return whether the frame is floats that pandas gives as one array at little or no cost."""
    if set(frame.dtypes) not in ({np.dtype(np.float32)}, {np.dtype(np.float64)}):
        return False
    if len(frame) <= max(_SHORT_FRAME, _SMALL_FRAME // frame.shape[1]):
        return True
    top = frame.iloc[:1]
    return np.may_share_memory(top.to_numpy(), top.iloc[:, 0].to_numpy())


def _read_training_array(array: Any, choice: ColumnChoice) -> Table:
    if choice.columns is not None and not issparse(array):
        raise ValueError(
            "columns= picks a DataFrame's columns by name, but X has no names. Slice it "
            "instead, as in X[:, [0, 2]]."
        )
    if issparse(array):
        rows = as_sparse_rows(array)
        refuse_empty(rows.shape)
        return Table(rows, Schema(rows.shape[1], matrix_names(rows, choice)))
    array = array[:, None] if array.ndim == 1 else array
    refuse_empty(array.shape)
    return Table(as_numbers(array), Schema(array.shape[1]))


def _read_matching_array(X: Any, schema: Schema) -> Table:
    if issparse(X):
        rows = as_sparse_rows(X, schema.n_columns)
        refuse_other_width(rows.shape[1], schema)
        return Table(rows, schema)
    has_text = bool(schema.levels or schema.formats)
    # NumPy would turn the numbers and gaps of a list that also holds text into text.
    array = as_array(X, object if has_text else None)
    if array.ndim == 1:
        if schema.n_columns > 1:
            raise ValueError(
                f"X is one-dimensional, but the map takes rows of {schema.n_columns} features. "
                "Reshape your data: pass a single row as [row]."
            )
        array = array[:, None]
    refuse_other_shape(array.shape[1:], schema.layout)
    refuse_other_width(array.shape[1], schema)
    if not has_text:
        return Table(as_numbers(array), schema)
    table = _read_frame(pd.DataFrame(array, copy=False), schema.names or (), schema)
    return replace(table, index=None)


def _refuse_missing(
    frame: pd.DataFrame, names: Sequence[str], wanted: Sequence[str], role: str
) -> None:
    if not set(names).issuperset(wanted):
        misreads.refuse_misread_layout(frame, names)
        refuse_missing(names, wanted, role)
