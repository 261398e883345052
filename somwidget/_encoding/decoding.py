"""Raw rows as the user's own tables: numbers in their types, and levels in place of codes."""

from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from .._input import Levels, NumberFormat, Table, column_names
from .._input.levels import level_positions
from .._input.schema import DURATION
from .._types import Array, Bools, Floats
from .expansion import Expansion


def to_frame(raw: Floats, expansion: Expansion) -> pd.DataFrame:
    """Return raw rows with the columns' names, and with levels in place of their codes."""
    frame = pd.DataFrame(raw, columns=list(expansion.column_names), copy=True)
    for position, levels in expansion.schema.levels.items():
        codes = np.nan_to_num(raw[:, position], nan=-1).astype(np.intp)
        kind = pd.CategoricalDtype(list(levels.values), levels.ordered)
        column: Any = pd.Categorical.from_codes(codes, dtype=kind)
        frame.isetitem(position, column)
    return frame


def with_durations(frame: pd.DataFrame, expansion: Expansion) -> pd.DataFrame:
    """Return a frame of raw rows with timedeltas in the columns that were read as seconds."""
    names = [expansion.column_names[k] for k in expansion.schema.durations]
    return frame.assign(**{name: _timedeltas(frame[name].to_numpy()) for name in names})


def _timedeltas(seconds: Floats) -> Array:
    # 64 bits of nanoseconds span only 292 years.
    unit, per_second = ("us", 1e6) if (np.abs(seconds) > 9e9).any() else ("ns", 1e9)
    return np.rint(seconds * np.float64(per_second)).astype(f"timedelta64[{unit}]")


def fill_frame(frame: pd.DataFrame, table: Table, estimates: Floats) -> pd.DataFrame:
    """Return a copy of `frame`, which was read as `table`, with its gaps taken from `estimates`.

    Each column keeps its type and its known cells, among them levels that the map has not seen.
    """
    filled, schema = frame.copy(), table.schema
    positions = {name: k for k, name in enumerate(column_names(frame.columns))}
    for k, name in enumerate(schema.names or ()):
        gaps = np.isnan(table.column(k)) & ~np.isnan(estimates[:, k])
        if not gaps.any():
            continue
        column = frame.iloc[:, positions[name]].reset_index(drop=True)
        if k in schema.levels:
            gaps &= _is_blank(column)
            values = _levels_like(column, schema.levels[k], estimates[gaps, k])
        else:
            values = _numbers_like(column, schema.format_of(k), estimates[gaps, k])
        whole = _with_values(column, gaps, values)
        filled.isetitem(positions[name], whole.set_axis(frame.index))  # type: ignore[arg-type]
    return filled


def _is_blank(column: "pd.Series[Any]") -> Bools:
    codes, distinct = column.factorize()
    blank = [isinstance(cell, str) and not cell.strip() for cell in distinct]
    found: Bools = np.array([*blank, True])[codes]
    return found


def _levels_like(column: "pd.Series[Any]", levels: Levels, codes: Floats) -> Array:
    """Return the levels, spelled as the column spells them where it has them."""
    is_categorical = isinstance(column.dtype, pd.CategoricalDtype)
    own = np.asarray(column.cat.categories if is_categorical else column.dropna().unique(), object)
    spelled = np.array(levels.values, object)
    if isinstance(column.dtype, pd.StringDtype):
        spelled = spelled.astype(str).astype(object)
    positions = level_positions(own, levels)
    known = ~np.isnan(positions)
    spelled[positions[known].astype(np.intp)[::-1]] = own[known][::-1]
    return spelled[codes.astype(np.intp)]


def _numbers_like(column: "pd.Series[Any]", written_as: NumberFormat | None, values: Floats) -> Any:
    """Return numbers in the type of the column's known cells."""
    kind = column.dtype.kind
    held = pd.api.types.infer_dtype(column.dropna()) if kind not in "fiubm" else ""
    if kind == "m" or held.startswith("timedelta"):
        return pd.to_timedelta(values, unit="s").round("us").array
    if kind == "b" or held == "boolean":
        return values > 0.5
    if kind in "iu" or held == "integer":
        return [round(value) for value in values.tolist()]
    if held == "decimal":
        last_digit = min(cell.as_tuple().exponent for cell in column.dropna() if cell.is_finite())
        return [Decimal(f"{value:.{max(-last_digit, 0)}f}") for value in values]
    if written_as == DURATION and held in ("string", "empty"):
        durations = pd.to_timedelta(values, unit="s").round("us")
        return durations.array if held == "empty" else list(map(str, durations))
    if held == "string":
        decimal, unit = (written_as.decimal, written_as.unit) if written_as else (".", "")
        texts = (np.format_float_positional(v, 7, fractional=False, trim="-") for v in values)
        is_prefix = bool(unit) and bool(column.str.lstrip("-( ").str.startswith(unit).any())
        pattern = "{1}{0}" if is_prefix else "{0} {1}"
        return [pattern.format(text.replace(".", decimal), unit).strip() for text in texts]
    return values


def _with_values(column: "pd.Series[Any]", gaps: Bools, values: Any) -> "pd.Series[Any]":
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.cat.add_categories(pd.Index(values).difference(column.cat.categories))
    try:
        typed: Any = pd.array(values, column.dtype)
    except (TypeError, ValueError):  # a column without any value has a type that says nothing
        column, typed = column.astype(object), pd.array(values, object)
    column = column.copy()
    column.iloc[np.flatnonzero(gaps)] = typed
    return column
