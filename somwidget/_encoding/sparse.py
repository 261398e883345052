"""Encoding sparse rows, by the steps that leave a zero at zero."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from .._core.metrics import TABLE, Metric
from .._input.wording import quote
from .._sparse_rows import SparseRows
from .._types import Array, Floats, Ints
from .expansion import Expansion
from .transforms import Transform

SPARSE_SCALINGS = ("none", "l2")
SPARSE_TRANSFORMS = ("sqrt", "asinh")


def why_not_sparse(metric: Metric, scaling: str, expansion: Expansion | None = None) -> str:
    """Say what sparse rows cannot take, and what they can; nothing if all is well."""
    if not metric.definition.takes_sparse:
        names = " or ".join(repr(name) for name, row in TABLE.items() if row.takes_sparse)
        given = "A function as the metric" if metric.function else f"metric={metric.name!r}"
        return f"{given} does not support sparse rows. They take metric={names}."
    if scaling not in SPARSE_SCALINGS:
        return (
            f"scaling={scaling!r} would fill in the zeros of sparse rows. They take "
            "scaling='none' or 'l2', and column_weights makes a column count more or less."
        )
    if expansion is None:
        return ""
    if levels := expansion.schema.levels:
        return (
            f"Sparse rows hold only numbers, but {expansion.describe(min(levels))} has categories."
        )
    for column, transform in expansion.transforms.items():
        if transform.name not in SPARSE_TRANSFORMS:
            return (
                f"The {quote(transform.name)} transform of {expansion.describe(column)} would fill "
                "in the zeros of sparse rows. They take 'sqrt', or 'asinh', which is like the "
                "logarithm but keeps a zero."
            )
    return ""


def refuse_for_fitted(metric: Metric, scaling: str, expansion: Expansion | None = None) -> None:
    """Raise if a map that was fitted with these cannot take sparse rows."""
    if reason := why_not_sparse(metric, scaling, expansion):
        raise ValueError(f"X is sparse, and this map was fitted for dense rows: {reason}")


def transformed(raw: SparseRows, expansion: Expansion) -> SparseRows:
    """Check sparse rows, and return them with their columns transformed, as new float64 values."""
    values, columns = raw.matrix.data.astype(np.float64), raw.matrix.indices
    if not np.isfinite(values).all():
        k = int(np.isfinite(values).argmin())
        where = expansion.describe(int(columns[k]))
        if np.isinf(values[k]):
            raise ValueError(f"X holds infinity (inf) in {where}. Replace it with a number.")
        raise ValueError(
            f"X stores NaN in {where}, but sparse rows cannot have gaps. If it stands for 0, set "
            "X.data[np.isnan(X.data)] = 0, or for a DataFrame pass X.fillna(0)."
        )
    for transform, cells in _cells_by_transform(expansion, columns):
        lowest = int(columns[cells[values[cells].argmin()]])
        values[cells] = transform.apply(values[cells], expansion.describe(lowest))
    return raw.with_values(values)


def _cells_by_transform(expansion: Expansion, columns: Ints) -> Iterator[tuple[Transform, Ints]]:
    """Yield each distinct transform, with the positions of the stored values that it acts on."""
    if not expansion.transforms:
        return
    kinds: dict[tuple[str, float], int] = {}
    kind_of = np.full(expansion.schema.n_columns, -1, np.int32)
    for column, transform in expansion.transforms.items():
        kind_of[column] = kinds.setdefault((transform.name, transform.parameter), len(kinds))
    order = np.argsort(kind_of[columns], kind="stable")
    bounds = np.searchsorted(kind_of[columns[order]], np.arange(len(kinds) + 1))
    for kind, k in kinds.items():
        if bounds[k] < bounds[k + 1]:
            yield Transform(*kind), order[bounds[k] : bounds[k + 1]]


def encode(raw: SparseRows, expansion: Expansion, scaling: str, multipliers: Floats) -> SparseRows:
    """Return `Encoding.apply` of sparse rows. A column of multiplier 0 plays no part."""
    refuse_for_fitted(Metric(), scaling, expansion)
    rows = transformed(raw, expansion)
    if (multipliers != 1).any():
        rows.matrix.data *= multipliers[rows.matrix.indices]
    return unit_length(rows) if scaling == "l2" else rows


def unit_length(rows: SparseRows) -> SparseRows:
    """Return rows at unit length; a row of zeros stays one."""
    values = rows.matrix.data
    reach = rows.by_row(np.maximum, np.abs(values))  # keeps squares in range
    rows = rows.with_values(values / rows.for_each_value(np.where(reach > 0, reach, 1)))
    rows.matrix.data /= rows.for_each_value(np.sqrt(np.maximum(rows.squared_lengths(), 1)))
    return rows


def to_working(
    rows: SparseRows, origin: Floats, unit: float, limit: float, expansion: Expansion
) -> SparseRows:
    """Return rows of training space as float32 (x − origin)·unit, which must be within `limit`."""
    matrix: Any = rows.matrix
    if origin.any():  # A column far from zero has a value in most rows anyway.
        matrix = matrix - csr_array(np.ones((len(rows), 1))) @ csr_array(origin[None])
    values: Array = matrix.data if unit == 1 else matrix.data * unit
    if max(values.max(initial=0), -values.min(initial=0)) > limit:
        where = expansion.describe(int(matrix.indices[np.abs(values).argmax()]))
        raise ValueError(
            f"X holds a value in {where} too far from the others to compute distances."
        )
    return SparseRows(matrix).with_values(values.astype(np.float32))
