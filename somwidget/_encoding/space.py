"""From the user's rows to the float32 rows that the kernels see.

    raw → encoding → metric's normalisation → *training space* → (x − origin)·unit → *working space*

The last step is exact in float64 and usually does nothing. It keeps float32 precise for data
that is far from zero, tiny or huge. Working space also lacks the features that play no part.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from operator import or_
from typing import Any

import numpy as np

from .._backends import Backend
from .._backends.protocol import Rows
from .._core.metrics import Metric
from .._input import Source, slices
from .._sparse_rows import SparseRows
from .._types import Array, Floats, Ints
from . import sparse
from .encoding import Encoding
from .scaling import ROW_SCALINGS
from .wild import SortedColumns


@dataclass(frozen=True, eq=False)
class Space:
    """A fitted encoding, a metric, and the shift and power of two that suit float32.

    With `needs_direction`, a row that an angular metric reduces to zeros has no value. With
    `fits_gaps`, a row with gaps takes from its best matching unit the size and level that a
    scaling by row would take from the whole row.
    """

    encoding: Encoding
    metric: Metric
    origin: Floats
    unit: float = 1.0
    needs_direction: bool = False
    fits_gaps: bool = False

    def __post_init__(self) -> None:
        encoding = self.encoding
        used, weights = ~np.isnan(encoding.center), encoding.weights[encoding.expansion.column_of]
        object.__setattr__(self, "metric", self.metric.for_features(used, weights))

    @classmethod
    def around(cls, encoding: Encoding, metric: Metric, sample: Array) -> "Space":
        """Return the space for data like the raw rows in `sample`."""
        plain = cls(
            encoding,
            metric,
            np.zeros(len(encoding.center)),
            needs_direction=metric.angular and metric.takes_gaps,
            fits_gaps=encoding.name in ROW_SCALINGS and not metric.angular and metric.takes_gaps,
        )
        if not metric.definition.is_norm or encoding.name != "none":
            return plain
        few = encoding.apply(sample[:: -(-len(sample) // 64)])
        middle = np.nan_to_num(SortedColumns(few).quantiles((0.5,))[0])
        if metric.definition.slides:  # compares different features, so they shift as one
            middle[:] = np.sort(middle)[len(middle) // 2]
        reaches = np.sort(np.fmax.reduce(np.abs(few - middle), axis=1, initial=0))
        reaches = reaches[reaches > 0]
        spread = reaches[(len(reaches) - 1) // 2] if len(reaches) else np.abs(middle).max() or 1.0
        exponent = int(np.clip(np.frexp(spread)[1], -1000, 1000))
        origin = np.where(np.abs(middle) / 100 > spread, middle, 0.0)
        return replace(plain, origin=origin, unit=2.0**-exponent if abs(exponent) > 10 else 1.0)

    @cached_property
    def _is_shifted(self) -> bool:
        return self.unit != 1 or bool(self.origin.any())

    @cached_property
    def _seen(self) -> slice | Ints:
        unseen = np.isnan(self.encoding.center)
        return np.flatnonzero(~unseen) if unseen.any() else slice(None)

    @cached_property
    def width(self) -> int:
        """The number of features in working space."""
        return len(self.origin[self._seen])

    def narrow(self, points: Array) -> Array:
        """Return only the features that working space has."""
        return points[..., self._seen]

    def widen(self, points: Array, fill: float = 0.0) -> Array:
        """Undo `narrow`."""
        if self.width == len(self.origin):
            return points
        whole = np.full((*points.shape[:-1], len(self.origin)), fill, points.dtype)
        whole[..., self._seen] = points
        return whole

    def training_rows(self, raw: Array) -> Floats:
        """Return raw rows in training space."""
        if isinstance(raw, SparseRows):
            return self._sparse_training_rows(raw)
        rows = self.metric.normalize(self.narrow(self.encoding.apply(raw)))
        if self.needs_direction:
            _blank_zero_rows(rows)
        return self.widen(rows, np.nan)

    def _sparse_training_rows(self, raw: SparseRows) -> Any:
        sparse.refuse_for_fitted(self.metric, "none")
        rows = self.encoding.apply_sparse(raw)
        return sparse.unit_length(rows) if self.metric.angular else rows

    def _prepare_sparse(self, raw: SparseRows) -> Any:
        rows, limit = self._sparse_training_rows(raw), self.metric.largest_value
        rows = sparse.to_working(rows, self.origin, self.unit, limit, self.encoding.expansion)
        return rows if self.width == rows.shape[1] else SparseRows(rows.matrix[:, self._seen])

    def to_training(self, points: Floats) -> Floats:
        """Return points of working space in training space, as float64."""
        restored: Floats = self.widen(points) / np.float64(self.unit)
        restored += self.origin
        return restored

    def to_nodes(self, weights: Floats) -> Array:
        """Return weights of training space, shape (..., features), as the kernels' nodes."""
        nodes = self.narrow((weights.reshape(-1, weights.shape[-1]) - self.origin) * self.unit)
        if not np.abs(nodes).max() <= self.metric.largest_value:
            raise ValueError("The weights must be finite, and on the scale of the scaled data.")
        return np.array(nodes, np.float32, order="C")

    @cached_property
    def _column_map(self) -> Floats:
        """The bounds, centre and factor that are left to apply once any work by row is done."""
        if self.works_by_row:
            return np.repeat([[-np.inf], [np.inf], [0], [1]], self.width, axis=1)
        scaling, multipliers = self.encoding.scaling, self.encoding.multipliers
        center = scaling.center + self.origin / multipliers
        factor = self.unit / scaling.scale * multipliers
        return np.ascontiguousarray(
            self.narrow(np.array([scaling.low, scaling.high, center, factor]))
        )

    @property
    def works_by_row(self) -> bool:
        """Whether a row's own size or level is taken out."""
        return self.metric.angular or self.encoding.name in ROW_SCALINGS

    def prepare(self, raw: Array, backend: Backend, into: Array | None = None) -> Rows:
        """Check raw rows and return them in working space; they are copied only if they change."""
        if isinstance(raw, SparseRows):
            return Rows(self._prepare_sparse(raw), False)
        encoding = self.encoding
        same = encoding.is_identity and not (self._is_shifted or self.metric.angular)
        same = same and raw.dtype == np.float32 and raw.flags.c_contiguous and into is None
        if into is None:
            into = raw if same else np.empty((len(raw), self.width), np.float32)
        values = into
        with_gaps = []

        def task(rows: slice) -> None:
            given = raw[rows]
            out = np.empty_like(given) if same else values[rows]
            if self.works_by_row:
                encoding.expansion.refuse_infinity(given)
                block = self.narrow(given if encoding.is_identity else encoding.apply(given))
            else:
                block = self.narrow(encoding.expansion.expand(given))
            if self.metric.angular:
                block = backend.normalize(block, self.metric)
                if self.needs_direction:
                    _blank_zero_rows(block)
            if not backend.rescale(block, self._column_map, self.metric.largest_value, out):
                with_gaps.append(self._check_unusual(given, out))
            if self.metric.definition.values != "any":
                self._check_range(given, out)

        is_quick = encoding.expansion.is_identity and not self.works_by_row
        backend.for_each(task, slices(len(raw), len(self.origin)), 30e-6 if is_quick else 200e-6)
        return Rows(values, any(with_gaps))

    def scale_as_rows(self, nodes: Array) -> Array:
        """Return nodes with the size and level that the scaling by row gives a whole row."""
        encoding = self.encoding
        weights = encoding.weights[encoding.expansion.column_of]
        scaled = encoding.scaling.apply(self.to_training(nodes) / encoding.multipliers, weights)
        return self.to_nodes(scaled * encoding.multipliers)

    def prepare_all(self, source: Source, backend: Backend) -> Rows:
        """Prepare all rows of a source in memory, without first assembling its raw rows."""
        is_whole = self.encoding.is_identity or source.is_sparse
        if is_whole and (raw := source.rows_in_memory) is not None:
            return self.prepare(raw, backend)._replace(weights=source.weights)
        values, n_done = np.empty((source.n_rows, self.width), np.float32), 0

        def task(raw: Array, backend: Backend, **_: Floats) -> bool:
            nonlocal n_done
            n_done += len(raw)
            return self.prepare(raw, backend, values[n_done - len(raw) : n_done]).gaps

        return Rows(values, source.reduce(task, or_, backend), source.weights)

    def _check_range(self, raw: Array, values: Array) -> None:
        """Refuse values outside the range that the metric is defined on."""
        encoding, is_binary = self.encoding, self.metric.definition.values == "binary"
        if encoding.name == "minmax" and not is_binary:
            np.maximum(values, 0, out=values)  # A new row may lie below the training rows.
        unfit = (np.abs(values) > 0) & (values != 1) if is_binary else values < 0
        if not unfit.any():
            return
        row, feature = np.argwhere(self.widen(unfit))[0]
        column = int(encoding.expansion.column_of[feature])
        needs = f"metric={self.metric.name!r} takes " + (
            "only 0 and 1" if is_binary else "no negative values"
        )
        where = encoding.expansion.describe(column)
        if encoding.name not in ("none", "minmax"):
            fix = f"which scaling={encoding.name!r} does not keep to. Use scaling='none'."
        elif column in encoding.expansion.transforms:
            fix = f"which the transform of {where} does not keep to. Remove that transform."
        elif is_binary:
            fix = (
                f"but {where} holds {raw[row, column]:g}. Pass X > 0 for presence and absence, or "
                "use metric='braycurtis' for counts."
            )
        else:
            fix = (
                f"but {where} holds {raw[row, column]:g}. Use scaling='minmax', or another metric."
            )
        raise ValueError(f"{needs}, {fix}")

    def _check_unusual(self, raw: Array, values: Array) -> bool:
        """Refuse values that the kernels cannot take, and return whether there are gaps."""
        expansion = self.encoding.expansion
        expansion.refuse_infinity(raw)
        remote = np.abs(self.widen(values)) > self.metric.largest_value
        if remote.any():
            row, feature = np.argwhere(remote)[0]
            column = int(expansion.column_of[feature])
            raise ValueError(
                f"X holds {raw[row, column]:g} in {expansion.describe(column)}, too far from the "
                "other values to compute distances. If it marks a gap, replace it with NaN."
            )
        gaps = np.isnan(self.widen(values))
        if not self.metric.takes_gaps:
            # A row without any value is compared with nothing: it gets no node.
            self._refuse_gaps(gaps[~np.isnan(values).all(axis=1)])
        return bool(gaps.any())

    def _refuse_gaps(self, gaps: Array) -> None:
        if not gaps.any():
            return
        expansion = self.encoding.expansion
        column = int(expansion.column_of[gaps.any(axis=0).argmax()])
        fix = "df.fillna(df.median(numeric_only=True))"
        if expansion.schema.levels:
            fix += ".fillna(df.mode().iloc[0])"
        elif self.metric.aligns:
            fix += (
                " or, along a signal, with "
                "df.fillna(df.select_dtypes('number').interpolate(axis=1, limit_direction='both'))"
            )
        raise ValueError(
            f"metric={self.metric.name!r} cannot take missing values (NaN), and "
            f"{expansion.describe(column)} has some. Use another metric, or fill them with {fix}."
        )


def _blank_zero_rows(rows: Array) -> None:
    suspects = np.flatnonzero(~(np.abs(rows[:, 0]) > 0))
    rows[suspects[~(np.abs(rows[suspects]) > 0).any(axis=1)]] = np.nan
