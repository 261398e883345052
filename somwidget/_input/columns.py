"""One column of a frame, read as numbers or as the levels of a category."""

from typing import Any

import numpy as np
import pandas as pd

from .._types import Array, Ints
from . import fixes, text
from .arrays import complex_error
from .levels import level_positions
from .notation import read_number
from .schema import DURATION, Levels, NumberFormat
from .table import CodedColumn
from .wording import quote

MOST_LEVELS = 10_000
_MOST_STRAYS = 10_000
_FIRST_TABLE = 1024  # pandas would size its hash table for a value in each row

_NUMBER_OBJECTS = ("integer", "floating", "mixed-integer-float", "decimal", "boolean")
_DURATION_OBJECTS = ("timedelta", "timedelta64")
_DATE_OBJECTS = ("datetime64", "datetime", "date", "time", "period")


class FrameColumn:
    """A named column. Its distinct cells are found once, for judging it and for reading it."""

    def __init__(self, name: str, cells: "pd.Series[Any]") -> None:
        self.name = name
        # Thousands of live Series would slow the garbage collector; their arrays do not.
        is_plain = isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "fiub"
        self._held: Array | pd.Series[Any] = cells.to_numpy() if is_plain else cells
        self._factors: tuple[Ints, Array] | None = None

    @property
    def cells(self) -> "pd.Series[Any]":
        """The column as pandas holds it."""
        return (
            pd.Series(self._held, copy=False) if isinstance(self._held, np.ndarray) else self._held
        )

    @property
    def dtype(self) -> Any:
        """The type of the cells."""
        return self._held.dtype

    def holds(self) -> str:
        """Return "numbers", "durations", "dates", "nested" or "text", by the type of the cells."""
        dtype = self.dtype
        if dtype.kind in "fiubc":
            return "numbers"
        if isinstance(dtype, pd.CategoricalDtype | pd.StringDtype):
            return "text"
        held = pd.api.types.infer_dtype(self.cells)
        if dtype.kind == "m" or held in _DURATION_OBJECTS:
            return "durations"
        if dtype.kind == "M" or held in _DATE_OBJECTS:
            return "dates"
        if held in _NUMBER_OBJECTS:
            return "numbers"
        if held in ("mixed", "mixed-integer", "unknown-array"):
            kinds = set(map(type, self.cells.to_numpy(object)))
            if any(hasattr(k, "__len__") and not issubclass(k, str | bytes) for k in kinds):
                return "nested"
        return "text"

    def factors(self) -> tuple[Ints, Array]:
        """Return each row's position among the distinct cells, −1 for a gap, and those cells."""
        if self._factors is not None:
            return self._factors
        if isinstance(self.dtype, pd.CategoricalDtype):
            categorical: Any = self.cells.array
            codes, distinct = categorical.codes, categorical.categories
        else:
            try:
                cells: Any = self.cells.to_numpy() if self.dtype == object else self.cells
                codes, distinct = pd.factorize(cells, size_hint=_FIRST_TABLE)
            except (TypeError, NotImplementedError):
                raise ValueError(
                    f"Column {quote(self.name)} holds lists or other nested values, which are "
                    "neither numbers nor categories. Leave it out."
                ) from None
            codes = codes.astype(np.min_scalar_type(-len(distinct) - 1))
        if distinct.dtype == np.float32:  # whose 0.1 would otherwise say 0.10000000149
            distinct = np.asarray(distinct).astype(str).astype(np.float64)
        found = codes, np.asarray(distinct.astype(object))
        if len(distinct) <= MOST_LEVELS:
            self._factors = found
        return found

    def levels(self, levels: Levels) -> CodedColumn:
        """Return the position of each cell among `levels`."""
        codes, distinct = self.factors()
        return CodedColumn(codes, np.append(level_positions(distinct, levels), np.float32("nan")))

    def numbers(self, written_as: NumberFormat | None = None, *, strict: bool = True) -> Array:
        """Return the cells as real numbers, with NaN for gaps and durations in seconds.

        Unless `strict`, a cell that is no number is a gap too.
        """
        if isinstance(self._held, np.ndarray):
            return self._held
        cells, dtype = self.cells, self.dtype
        if dtype.kind == "c":
            raise complex_error(f"column {quote(self.name)}")
        if dtype.kind in "fiub":
            single = dtype.kind == "f" and getattr(dtype, "itemsize", 8) == 4
            return cells.to_numpy(np.float32 if single else np.float64, na_value=np.nan)
        held = self.holds()
        if held == "durations":
            seconds = (cells if dtype.kind == "m" else pd.to_timedelta(cells)).dt.total_seconds()
            return FrameColumn(self.name, seconds).numbers()
        if held == "dates" and cells.notna().any():
            example = f"such as df[{self.name!r}].dt.day_of_year, " if dtype.kind == "M" else ""
            raise ValueError(
                f"Column {quote(self.name)} holds dates, not numbers. Derive a number from it, "
                f"{example}or leave it out."
            )
        if written_as is None or held == "numbers":
            objects = cells.to_numpy(object, copy=True)
            objects[pd.isna(objects)] = np.nan
            if (plain := plain_numbers(objects)) is not None:
                return plain
        codes, distinct = self.factors()
        read = [_read_cell(cell, written_as) for cell in distinct]
        # A Categorical may list cells that no row has.
        unread = np.array([number is None for number in read] + [False])[codes]
        if strict and unread.any():
            if written_as == DURATION:
                raise ValueError(
                    f"Column {quote(self.name)} must hold durations, such as '2 days 03:00', but "
                    f"holds {quote(cells[unread].iloc[0])}. Correct it, or replace it with NaN."
                )
            raise self._stray_cell_error(self.cells[unread].drop_duplicates())
        values: Array = np.array([*read, np.nan], np.float64)[codes]
        return values

    def _stray_cell_error(self, unread: "pd.Series[Any]") -> ValueError:
        name, strays = self.name, [str(cell) for cell in unread.iloc[:_MOST_STRAYS]]
        shown = fixes.oddest(strays)
        found = f"{quote(unread.iloc[shown])} at index {quote(unread.index[shown])}"
        said = text.sample_text(self.cells)
        if said and not text.mostly_numbers(said):
            return ValueError(
                f"Column {quote(name)} must hold numbers, but holds {found}. Correct it, or leave "
                "the column out."
            )
        all_text = pd.api.types.infer_dtype(self.cells) == "string"
        fix = fixes.how_to_mend(name, strays[shown], strays, all_text=all_text)
        is_last = unread.index[shown] == self.cells.index[-1]
        if is_last and not text.looks_like_number(strays[shown].strip()):
            fix += " If this last row is a footer, read the file with skipfooter=1."
        return ValueError(
            f"Column {quote(name)} mostly holds numbers, but {found} cannot be read as one. {fix} "
            f"If it is no measurement, train without it, or on df[{name!r}].astype('category')."
        )


def plain_numbers(cells: Array) -> Array | None:
    """Return an array of objects as floats, or None if Python cannot read one of them."""
    try:
        return cells.astype(np.float64)
    except (TypeError, ValueError, OverflowError):
        return None


def _read_cell(cell: Any, written_as: NumberFormat | None) -> float | None:
    try:
        if not isinstance(cell, str):
            return float(cell)
        if not (said := text.tidy(cell)):
            return np.nan
        if written_as == DURATION:
            return float(said) if text.is_plain_number(said) else pd.Timedelta(said).total_seconds()
        if written_as is not None:
            return read_number(said, written_as)
        return float(said) if (flag := text.read_flag(said)) is None else flag
    except (TypeError, ValueError, OverflowError):
        return None
