"""A user's table, reduced to a line for each node or cluster."""

from collections.abc import Hashable, Mapping, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np
import pandas as pd

from ._input import NumberFormat, align_labels
from ._input.columns import FrameColumn
from ._input.containers import row_labels
from ._input.frames import label_text
from ._input.named_labels import is_column_label
from ._input.sparse_table import SparseTable
from ._input.wording import listing, quote
from ._mapped_rows import MappedRows
from ._types import Floats, Ints
from .analysis.aggregates import MOMENTS, aggregate, count_by, from_moments
from .analysis.profiles import Profile
from .analysis.quality import as_counts
from .analysis.sparse_statistics import STATISTICS, GroupedCells

# A statistic that cannot be added up fetches Dask's or sparse columns, this many cells at once.
_FETCHED_CELLS = 50_000_000
_MOST_NAMES = 10

Formats = Mapping[int, NumberFormat | None]


def aggregate_rows(rows: MappedRows, of_node: Ints, func: Any) -> pd.DataFrame:
    """Return `func` of each column of numbers, by group of nodes."""
    groups, n_groups = rows.groups(of_node), int(of_node.max()) + 1
    schema, names, head = rows.source.schema, rows.column_names, rows.head
    trained = {name: k for k, name in enumerate(schema.names or ()) if k not in schema.levels}
    is_number = [dtype.kind in "fiub" for dtype in head.dtypes]
    formats = {
        k: schema.format_of(trained.get(name, -1))
        for k, name in enumerate(names)
        if not is_number[k]
        and (name in trained or (not schema.names and len(names) == schema.n_columns))
    }
    if isinstance(func, Mapping):
        wanted = [_position(rows, name, "func") for name in func]
    else:
        wanted = [k for k in range(len(names)) if is_number[k] or k in formats]
    if not wanted:
        raise ValueError("X has no column of numbers. To count a category's levels, use abundance.")
    if rows.sparse is None or not (isinstance(func, str) and func in STATISTICS):
        return _aggregate_columns(rows, wanted, formats, groups, n_groups, func)
    found = GroupedCells(rows.sparse.rows, groups, n_groups, rows.weights).table(func)
    found = as_counts(found) if func == "count" else found
    table = pd.DataFrame(found, columns=rows.sparse.labels, copy=False)
    if not (others := wanted[table.shape[1] :]):
        return table
    beside = _aggregate_columns(rows, others, formats, groups, n_groups, func)
    return pd.concat([table, beside], axis=1)


def _aggregate_columns(
    rows: MappedRows, wanted: list[int], formats: Formats, groups: Ints, n_groups: int, func: Any
) -> pd.DataFrame:
    is_plain = rows.weights is None and not rows.source.is_distributed
    if isinstance(func, str) and func in MOMENTS and not is_plain:
        task = partial(_profile_of_numbers, wanted, formats, n_groups)
        profile = reduce(Profile.merge, rows.apply(task, groups))
        return pd.DataFrame(from_moments(profile, func), columns=rows.head.columns[wanted])
    wanted = wanted[:1] if isinstance(func, str) and func == "size" else wanted
    is_split = rows.source.is_distributed or rows.sparse is not None
    is_split = is_split and not isinstance(func, Mapping)
    width = max(1, _FETCHED_CELLS // max(rows.n_rows, 1)) if is_split else len(wanted)
    batches = (wanted[first : first + width] for first in range(0, len(wanted), width))
    tables = [
        aggregate(_fetch(rows, batch, formats), groups, rows.weights, n_groups, func)
        for batch in batches
    ]
    return pd.concat(tables, axis=1)


def count_rows(rows: MappedRows, of_node: Ints, by: Any) -> pd.DataFrame:
    """Return the number of rows for each value of `by` in each group of nodes."""
    is_names = isinstance(by, list) and 0 < len(by) != rows.n_rows
    is_names = (
        is_names
        and rows.container is None
        and any(label_text(name) in rows.column_names for name in by)
    )
    if rows.container is not None and (names := _label_names(rows, by)):
        found = (row_labels(rows.container, name, "by") for name in names)
        aligned = (align_labels(one, rows.source.index, rows.n_rows, "by") for one in found)
        labels = [one.reset_index(drop=True) for one in aligned]
    elif is_names or is_column_label(rows.head, by):
        positions = [_position(rows, name, "by") for name in (by if is_names else [by])]
        frame = _fetch(rows, positions, {}).reset_index(drop=True)
        labels = [column for _, column in frame.items()]
    else:
        given = align_labels(by, rows.source.index, rows.n_rows, "by")
        is_kept = isinstance(
            given, pd.Series | pd.Index | pd.Categorical | list | np.ma.MaskedArray
        )
        if not isinstance(given, list) and np.ndim(given) != 1:
            raise ValueError(
                "by must be the name of a column of X, or hold one label for each row; got "
                f"{type(by).__name__} of shape {np.shape(given)}."
            )
        cells = given if is_kept else np.asarray(given)
        labels = [pd.Series(cells, name=getattr(by, "name", None), copy=False)]
    return count_by(labels, rows.groups(of_node), rows.weights, int(of_node.max()) + 1)


def _label_names(rows: MappedRows, by: Any) -> list[Hashable]:
    """Return the `obs` columns or coordinates that `by` names, if it is no list of labels."""
    if pd.api.types.is_scalar(by):
        return [by]
    is_short = isinstance(by, list) and len(by) < min(rows.n_rows, _MOST_NAMES)
    return by if is_short and all(isinstance(name, str) for name in by) else []


def _position(rows: MappedRows, name: Hashable, argument: str) -> int:
    if label_text(name) not in rows.column_names:
        raise ValueError(
            f"{argument} names {quote(name)}, which is not a column of X. It has "
            f"{listing(rows.column_names)}."
        )
    return rows.column_names.index(label_text(name))


def _fetch(rows: MappedRows, positions: Sequence[int], formats: Formats) -> pd.DataFrame:
    parts = rows.apply(partial(_select, positions, formats))
    return parts[0] if len(parts) == 1 else pd.concat(parts)


def _select(
    positions: Sequence[int], formats: Formats, frame: pd.DataFrame | SparseTable, *_: Any
) -> pd.DataFrame:
    """Return some columns, with those that the map reads as numbers read that way."""
    if isinstance(frame, SparseTable):
        chosen = frame.fill(positions)
    else:
        is_whole = list(positions) == list(range(frame.shape[1]))
        chosen = frame.copy(deep=False) if is_whole else frame.iloc[:, list(positions)]
    for k, position in enumerate(positions):
        if position in formats:
            column = FrameColumn(label_text(chosen.columns[k]), chosen.iloc[:, k])
            chosen.isetitem(k, column.numbers(formats[position]))
    return chosen


def _profile_of_numbers(
    positions: Sequence[int],
    formats: Formats,
    n_groups: int,
    frame: pd.DataFrame | SparseTable,
    groups: Ints,
    weights: Floats | None,
) -> Profile:
    return Profile.of(_select(positions, formats, frame), groups, weights, n_groups)
