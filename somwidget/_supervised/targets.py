"""Reading `y`: finding it, pairing it with the rows, and checking its classes or numbers."""

import warnings
from collections.abc import Hashable
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.exceptions import DataConversionWarning

from .._input import Table, align_labels, column_names, is_dask
from .._input.arrays import as_array
from .._input.columns import FrameColumn
from .._input.containers import Container, as_container, label_names, row_labels
from .._input.frames import as_frame, label_text
from .._input.kinds import judge_columns, summarize_column
from .._input.wording import listing, quote
from .._types import Floats, Ints, TableLike
from ..analysis.labels import encode_labels
from .predictor import Classes, Numbers

_BOUND_STEPS = 10
_WEIGHTED = " in the rows whose sample_weight is above zero"


class Paired(NamedTuple):
    """A table, `y` in the order of its rows, and the columns of the table that `y` named."""

    X: TableLike
    y: Any
    n_rows: int
    named: list[Hashable]


def pair_target(X: TableLike, y: Any, estimator: str) -> Paired:
    """Find `y` among the columns of `X` if it names some, or else match it to the rows."""
    if y is None:
        raise ValueError(f"{estimator} requires y to be passed, but the target y is None.")
    if (container := as_container(X)) is not None:
        return _pair_with_container(container, y)
    frame = None if is_dask(X) or isinstance(X, Table) else as_frame(X)
    X = X if frame is None else frame
    labels = list(getattr(X, "columns", ()))
    y = y.tolist() if isinstance(y, pd.Index) and y.dtype.kind in "OU" else y
    if named := _named_columns(y, labels, None if frame is None else len(frame)):
        y = X[named if isinstance(y, list) else named[0]]
        y = y.compute() if is_dask(y) else y
        return Paired(X, y, len(y), named)
    n_rows = _count_rows(X)
    if not n_rows:
        raise ValueError("X is empty: it has 0 sample(s), while a minimum of 1 is required.")
    return Paired(X, align_labels(y, None if frame is None else frame.index, n_rows), n_rows, [])


def _pair_with_container(X: Container, y: Any) -> Paired:
    n_rows = X.shape[0]
    if np.isscalar(y):
        return Paired(X, align_labels(row_labels(X, y, "y"), X.index, n_rows), n_rows, [y])
    if named := _named_columns(y, [*dict.fromkeys(label_names(X))], n_rows):
        return Paired(
            X, pd.concat([row_labels(X, one, "y") for one in named], axis=1), n_rows, named
        )
    return Paired(X, align_labels(y, X.index, n_rows), n_rows, [])


def _named_columns(y: Any, labels: list[Hashable], n_rows: int | None) -> list[Hashable]:
    """Return the columns that `y` names. A list as long as the table holds labels instead."""
    if isinstance(y, list) and 0 < len(y) != n_rows and all(isinstance(x, str) for x in y):
        is_names = len(set(y)) == len(y) and not set(y).isdisjoint(map(label_text, labels))
        wanted = y if is_names else []
    elif isinstance(y, tuple):
        wanted = [y] if any(isinstance(x, tuple) and x == y for x in labels) else []
    else:
        wanted = [y] if np.isscalar(y) else []
    texts = list(map(label_text, labels)) if wanted else []
    for name in wanted:
        if (count := texts.count(label_text(name))) != 1:
            has = f"It has {listing(texts)}." if texts else "It has no column names."
            problem = "names several columns" if count else "is not a column"
            raise ValueError(f"y={quote(name)} {problem} of X. {has}")
    return [labels[texts.index(label_text(name))] for name in wanted]


def _count_rows(X: TableLike) -> int:
    if isinstance(X, Table):
        return X.n_rows
    if is_dask(X):
        from .._input.partitions import partition_lengths, partitions_of

        return sum(partition_lengths(X, partitions_of(X)))
    if shape := getattr(X, "shape", ()):
        return int(shape[0])
    return len(X) if isinstance(X, list | tuple) else len(as_array(X))


@dataclass(frozen=True, eq=False)
class Target:
    """Each row's class code or numbers, shape (rows, columns), with NaN where it has none."""

    values: Floats
    output: Classes | Numbers

    @property
    def n_outputs(self) -> int:
        """The number of classes or of targets."""
        is_classes = isinstance(self.output, Classes)
        return len(self.output.labels) if is_classes else self.values.shape[1]  # type: ignore[union-attr]

    def groups(self) -> list[tuple[Ints, Ints]]:
        """Return the columns that are known in the same rows, each group with those rows."""
        known, found = ~np.isnan(self.values), dict[bytes, list[int]]()
        for column, rows in enumerate(known.T):
            found.setdefault(rows.tobytes(), []).append(column)
        return [(np.array(same), np.flatnonzero(known[:, same[0]])) for same in found.values()]

    def strata(self, rows: Ints) -> Ints:
        """Return the class of some rows; all numbers are of one stratum."""
        is_classes = isinstance(self.output, Classes)
        return self.values[rows, 0].astype(np.intp) if is_classes else np.zeros(len(rows), np.intp)

    def encode(self, rows: Ints, columns: Ints) -> Floats:
        """Return what the nodes learn: a 0 or 1 for each class, or standardized numbers."""
        if isinstance(self.output, Classes):
            return np.asarray(self.values[rows] == np.arange(self.n_outputs), np.float64)
        return ((self.values[rows] - self.output.center) / self.output.scale)[:, columns]


def read_classes(y: Any, n_rows: int) -> tuple[Ints, Any]:
    """Return each row's position among the sorted labels (−1 if missing), and those."""
    codes, labels = encode_labels(y, n_rows)
    if len(getattr(y, "shape", ())) == 2:
        message = "A column-vector y was passed when a 1d array was expected."
        warnings.warn(DataConversionWarning(message), stacklevel=5)
    if not len(labels):
        raise ValueError("y holds no label: every one is missing (NaN).")
    for label in labels:
        if isinstance(label, Real) and not float(label).is_integer():
            raise ValueError(
                f"Unknown label type: y holds continuous values such as {label}, not classes. "
                "Predict them with SOMRegressor, or pass y.astype(str) if they are classes."
            )
    return codes, labels


def class_target(y: Any, n_rows: int, weights: Floats | None) -> Target:
    """Check the labels that a classifier is to learn. A row of weight 0 has none."""
    codes, labels = read_classes(y, n_rows)
    counts = np.bincount(codes + 1, weights, len(labels) + 1)[1:]
    used, where = counts > 0, "" if weights is None else _WEIGHTED
    if np.count_nonzero(used) < 2:
        found = f"one class only, {quote(labels[used][0])}" if used.any() else "no class"
        raise ValueError(
            f"y holds {found}{where}, so there is nothing to tell apart. A classifier needs rows "
            "of at least two classes."
        )
    values, names = np.append(np.cumsum(used) - 1.0, np.nan)[codes], target_names(y)
    output = Classes(names[0] if names else None, labels[used], counts[used] / counts.sum())
    return Target(_without_weightless(values[:, None], weights), output)


def _without_weightless(values: Floats, weights: Floats | None) -> Floats:
    return values if weights is None else np.where(weights[:, None] > 0, values, np.nan)


def read_numbers(y: Any, n_rows: int) -> Floats:
    """Return the targets, shape (rows,) or (rows, targets), with NaN for gaps."""
    frame = None if isinstance(y, list | tuple) else as_frame(y)
    if frame is None:
        cells = np.asarray(y.tolist() if isinstance(y, np.ma.MaskedArray) else y)
        if cells.ndim not in (1, 2) or len(cells) != n_rows or not cells.size:
            raise ValueError(
                f"y must hold a number, or a row of them, for each of the {n_rows:,} rows; got "
                f"shape {cells.shape}."
            )
        columns: list[Any] = list(cells.reshape(n_rows, -1).T)
    else:
        columns = [column for _, column in frame.items()]
    names = target_names(y)
    values = np.column_stack(
        [_as_floats(x, _describe(names, k, len(columns))) for k, x in enumerate(columns)]
    )
    return values[:, 0] if len(cells.shape if frame is None else y.shape) == 1 else values


def number_target(y: Any, n_rows: int, weights: Floats | None) -> Target:
    """Check the numbers that a regressor is to learn. A row of weight 0 has none."""
    given, names = read_numbers(y, n_rows), target_names(y)
    values, described = _without_weightless(given.reshape(n_rows, -1), weights), []
    for position, column in enumerate(values.T):
        has_value, subject = ~np.isnan(column), _describe(names, position, values.shape[1])
        known = column[has_value]
        if not len(known):
            raise ValueError(f"{subject} has no value{_WEIGHTED}.")
        low, high = known.min(), known.max()
        if low == high:
            where = "its 1 sample" if len(known) == 1 else "every row that counts"
            raise ValueError(
                f"{subject} is constant: it is {low:g} in {where}, so there is nothing to learn."
            )
        reach = max(-low, high)  # keeps the squares in range
        counts = None if weights is None else weights[has_value]
        mean = np.average(known / reach, weights=counts)
        deviation = np.sqrt(np.average(np.square(known / reach - mean), weights=counts))
        described.append([mean * reach, deviation * reach, *_round_bounds(low, high)])
    return Target(values, Numbers(names, given.ndim == 1, *np.array(described).T.copy()))


def _round_bounds(low: float, high: float) -> tuple[float, float]:
    """Return round numbers around the values, so that a saved map holds no row's own target."""
    least = high / _BOUND_STEPS - low / _BOUND_STEPS
    power = 10.0 ** np.floor(np.log10(least))
    step = next(power * digit for digit in (1, 2, 5, 10) if power * digit >= least)
    return min(np.floor(low / step) * step, low), max(np.ceil(high / step) * step, high)


def _as_floats(column: Any, subject: str) -> Floats:
    if column.dtype.kind in "cMm":
        kind = "Complex data not supported" if column.dtype.kind == "c" else "Times are not numbers"
        fix = " Convert it with .dt.total_seconds()." * (column.dtype.kind == "m")
        raise ValueError(f"{kind}. {subject} must hold real numbers.{fix}")
    if not (isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf"):
        cells = pd.Series(column).astype(object)
        text = FrameColumn("y", cells)
        judged = judge_columns({"y": summarize_column(text)})["y"]
        if judged.written_as:  # such as "$1,200", which is a number in any other column too
            column = pd.Series(text.numbers(judged.written_as, strict=False), cells.index)
        else:
            column = pd.to_numeric(cells, errors="coerce").astype(np.float64)
        if len(strangers := cells[column.isna() & cells.notna()]):
            raise ValueError(
                f"{subject} must hold numbers, but holds {quote(strangers.iloc[0])}. To predict "
                "classes, use SOMClassifier."
            )
    values = np.asarray(column, np.float64)
    if np.isinf(values).any():
        raise ValueError(f"{subject} holds infinity (inf). Replace it with NaN for a gap.")
    if np.isnan(values).all():
        raise ValueError(f"{subject} has no value: every one is missing (NaN).")
    return values


def target_names(y: Any) -> tuple[str, ...] | None:
    """Return what the columns of `y` are called, if anything."""
    if hasattr(y, "columns"):
        return column_names(y.columns)
    name = getattr(y, "name", None)
    return None if name is None or name == "" else (label_text(name),)


def _describe(names: tuple[str, ...] | None, position: int, n_targets: int) -> str:
    if names:
        return f"The target {quote(names[position])}"
    return "y" if n_targets == 1 else f"Column {position} of y"
