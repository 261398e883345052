"""Choosing the columns to train on, and saying why the others are left out."""

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from . import misreads
from .columns import MOST_LEVELS
from .frames import column_names, label_text
from .kinds import Judgement, judge_columns
from .levels import collect_levels
from .schema import Levels, Schema
from .summary import Summary
from .table import RawRows
from .targets import target_copies
from .wording import listing, plural, quote

Rows = TypeVar("Rows", bound=RawRows)

# What each note adds after "Left out the ... columns ...".
_ADVICE = {
    "category": " To train on categories, pass categories=True.",
    "calendar": " To train on dates too, list all columns to use in columns=.",
    "result": " A map's own results are not trained on.",
    "target": " The target, or a copy of it, is never trained on.",
}
_OTHER_KINDS = ("empty", "date", "nested", "text", "constant", "identifier", "row-counter")


@dataclass(frozen=True, eq=False)
class ColumnChoice:
    """What the user asked for, from which the columns to train on follow.

    Parameters
    ----------
    columns : list of column names, optional
        Exactly these columns, those of text as categories.
    categories : "auto" or bool
        Whether category columns are trained on. "auto" does so if they outnumber the
        measurements, or if there is a `target`.
    include : collection of column names
        Columns that are trained on beside the automatic ones, whatever their kind.
    leave_out : dict from column name to reason
        Columns that count as absent. The note reads "Left out the column 'a': {reason}."
    target : array-like, optional
        The labels in the order of the rows. A column that repeats them is left out.
    """

    columns: Iterable[Hashable] | None = None
    categories: bool | str = "auto"
    include: Collection[Hashable] = ()
    leave_out: Mapping[str, str] = field(default_factory=dict)
    target: Any = None

    def __post_init__(self) -> None:
        given = self.categories
        if not isinstance(given, bool | np.bool_) and not (
            isinstance(given, str) and given == "auto"
        ):
            raise ValueError(f"categories must be 'auto', True or False, got {quote(given)}.")
        if self.columns is not None:
            object.__setattr__(self, "columns", _requested_names(self.columns))

    def candidates(self, names: Sequence[str]) -> list[str]:
        """Return the columns that have to be looked at, of a table that has `names`."""
        wanted = names if self.columns is None else map(str, self.columns)
        return [name for name in wanted if name not in self.leave_out]


@dataclass(frozen=True)
class ChosenColumns:
    """The columns to read, the kind of each other one, and the notes on how they are read."""

    schema: Schema
    left_out: Mapping[str, str]
    readings: Mapping[str, str]

    def __post_init__(self) -> None:
        if self.schema.n_columns:
            return
        message = ["X has no column of measurements to train on.", *self.notes]
        if any(kind in _OTHER_KINDS for kind in self.left_out.values()):
            message.append(
                "Name the columns to use with columns=, or, if the file was misread, check sep= "
                "and skiprows=."
            )
        raise ValueError(" ".join(message))

    @property
    def notes(self) -> tuple[str, ...]:
        """What was done with the columns, as sentences."""
        groups: dict[str, list[str]] = {}
        for name, kind in self.left_out.items():
            if kind != "unnamed":
                groups.setdefault(kind, []).append(name)
        return (*self.readings.values(), *(_note(kind, group) for kind, group in groups.items()))


def open_chosen_columns(
    labels: Sequence[Hashable],
    summaries: Mapping[str, Summary],
    choice: ColumnChoice,
    open_rows: Callable[[Schema], Rows],
) -> tuple[Rows, ChosenColumns]:
    """Choose among a table's columns, given the summaries of the candidates, and open the rows."""
    judged = judge_columns(summaries)
    while True:
        chosen = _choose(labels, summaries, judged, choice)
        rows, names = open_rows(chosen.schema), chosen.schema.names or ()
        copies = [] if choice.target is None else target_copies(rows, choice.target)
        if not copies:
            break
        # Without the target, the choice may fall on other columns.
        judged |= {names[position]: Judgement("target") for position in copies}
    if choice.columns is None:
        misreads.refuse_total_row(rows)
    return rows, chosen


def _choose(
    labels: Sequence[Hashable],
    summaries: Mapping[str, Summary],
    judged: Mapping[str, Judgement],
    choice: ColumnChoice,
) -> ChosenColumns:
    kept = [name for name, found in judged.items() if found.kind != "target"]
    if choice.columns is None:
        kept = _automatic({name: judged[name] for name in kept}, choice)
        numeric = {name: summaries[name] for name in kept if judged[name].reading == "numbers"}
        if all(isinstance(label, str) for label in labels):
            misreads.refuse_row_as_header(numeric)
        misreads.refuse_mixed_decimal_marks(
            numeric, {name: judged[name].written_as for name in kept}
        )
    levels, formats, durations, readings = {}, {}, [], {}
    for position, name in enumerate(kept):
        found = judged[name]
        if found.reading == "levels":
            levels[position] = _levels(name, summaries[name])
        elif found.written_as:
            formats[position] = found.written_as
            unit = f" in {quote(found.written_as.unit)}" if found.written_as.unit else ""
            mark = ", with a decimal comma" if found.written_as.decimal == "," else ""
            readings[name] = f"Read the text in {quote(name)} as numbers{unit}{mark}."
        elif summaries[name].holds == "durations":
            durations.append(position)
            readings[name] = f"Read the durations in {quote(name)} as seconds."
    read = set(kept)
    left_out = {
        name: judged[name].kind if name in judged else choice.leave_out.get(name, "unnamed")
        for name in column_names(labels)
        if name not in read
    }
    schema = Schema(len(kept), tuple(kept), levels, formats, tuple(durations))
    return ChosenColumns(schema, left_out, readings)


def _automatic(judged: Mapping[str, Judgement], choice: ColumnChoice) -> list[str]:
    kinds = [found.kind for found in judged.values()]
    wanted = {"measurement"}
    if choice.categories != "auto":
        wanted |= {"category"} if choice.categories else set()
    elif choice.target is not None or kinds.count("category") > kinds.count("measurement"):
        wanted.add("category")
    included = set(map(label_text, choice.include))
    kept = [name for name, found in judged.items() if found.kind in wanted or name in included]
    # With nothing else to train on, years or 0, 1, 2... are what the user means.
    for last_resort in ("calendar", "result", "row-counter"):
        kept = kept or [
            name
            for name, found in judged.items()
            if (found.kind, found.reading) == (last_resort, "numbers")
        ]
    return kept


def _levels(name: str, summary: Summary) -> Levels:
    if not summary.distinct.complete:
        raise ValueError(
            f"Column {quote(name)} has more than {MOST_LEVELS:,} distinct values, too many for a "
            "category. Group them into fewer, or leave the column out."
        )
    return collect_levels(summary.distinct.counts, summary.order, ordered=summary.ordered)


def _note(kind: str, names: Sequence[str]) -> str:
    columns = f"{plural('column', names)} {listing(names)}"
    if kind in _ADVICE or kind in _OTHER_KINDS:
        return f"Left out the {kind} {columns}.{_ADVICE.get(kind, '')}"
    return f"Left out the {columns}: {kind.rstrip('.')}."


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
