"""Which columns a map reads from a table, and the levels of those that hold categories."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from .field_layout import FieldLayout

Level = str | int | float | bool


@dataclass(frozen=True)
class Levels:
    """The levels of a category column, and how many training rows had each.

    A cell is read as its level's position in `values`, and as NaN if it is missing or was never
    seen. Levels are sorted, or in their own order if the column was a pandas Categorical, so the
    order of the rows plays no part. Only an `ordered` column keeps levels that no row had. A level
    that is neither text nor a number, such as an interval, is held as its text.
    """

    values: tuple[Level, ...]
    counts: tuple[int, ...]
    ordered: bool = False


@dataclass(frozen=True)
class NumberFormat:
    """How a column of text writes its numbers: "$1,200.50" has the unit "$" and the mark "."."""

    decimal: str = "."
    unit: str = ""


# Text such as "2 days 03:00:00", which is how a CSV file holds durations.
DURATION = NumberFormat(".", "(duration)")


@dataclass(frozen=True)
class Schema:
    """The columns that are read, each as one number per row. An array's have no `names`.

    `levels` has an entry for each category column, by its position, and `formats` for each column
    whose numbers are written with a unit or with separators. Columns that are the cells of a field
    have a `layout`. Those in `durations` are read as seconds.
    """

    n_columns: int
    names: tuple[str, ...] | None = None
    levels: Mapping[int, Levels] = field(default_factory=dict)
    formats: Mapping[int, NumberFormat] = field(default_factory=dict)
    durations: tuple[int, ...] = ()
    layout: FieldLayout | None = None

    def format_of(self, position: int) -> NumberFormat | None:
        """Return how text in a column of numbers or durations is read."""
        return DURATION if position in self.durations else self.formats.get(position)
