"""From the user's rows to the float32 rows that the kernels see.

    raw → scaler → metric's normalisation → *training space* → (x − origin)·unit → *working space*

The last step is exact in float64 and usually does nothing. It keeps float32 precise for data
that is far from zero, tiny or huge. Working space also lacks any column that never had a value.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._backends import Backend
from .._backends.protocol import Rows
from .._core.metrics import Metric
from .._input import slices
from .._types import Array, Floats, Ints
from .scaling import ROW_SCALINGS, Scaler, name_column, quantiles, refuse_infinity


@dataclass(frozen=True, eq=False)
class Space:
    """A fitted scaling, a metric, and the shift and power of two that suit float32."""

    scaler: Scaler
    metric: Metric
    origin: Floats
    unit: float = 1.0

    @classmethod
    def around(cls, scaler: Scaler, metric: Metric, sample: Array) -> "Space":
        """Return the space for data like the raw rows in `sample`."""
        origin = np.zeros(sample.shape[1])
        if metric.angular or scaler.name != "none":
            return cls(scaler, metric, origin)
        few = sample[:: -(-len(sample) // 64)].astype(np.float64)
        middle = np.nan_to_num(quantiles(few.T, (0.5,))[0])
        if metric.name == "dtw":  # compares different features, so they shift as one
            middle[:] = np.sort(middle)[len(middle) // 2]
        reaches = np.sort(np.fmax.reduce(np.abs(few - middle), axis=1, initial=0))
        reaches = reaches[reaches > 0]
        spread = reaches[(len(reaches) - 1) // 2] if len(reaches) else np.abs(middle).max() or 1.0
        exponent = int(np.clip(np.frexp(spread)[1], -1000, 1000))
        origin = np.where(np.abs(middle) / 100 > spread, middle, 0.0)
        return cls(scaler, metric, origin, 2.0**-exponent if abs(exponent) > 10 else 1.0)

    @cached_property
    def _is_shifted(self) -> bool:
        return self.unit != 1 or bool(self.origin.any())

    @cached_property
    def _seen(self) -> slice | Ints:
        unseen = np.isnan(self.scaler.center)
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
        return self.widen(self.metric.normalize(self.narrow(self.scaler.apply(raw))), np.nan)

    def to_training(self, points: Floats) -> Floats:
        """Return points of working space in training space, as float64."""
        restored: Floats = self.widen(points) / np.float64(self.unit) + self.origin
        return restored

    def to_nodes(self, weights: Floats) -> Array:
        """Return weights of training space, shape (..., features), as the kernels' nodes."""
        nodes = self.narrow((weights.reshape(-1, weights.shape[-1]) - self.origin) * self.unit)
        if not np.abs(nodes).max() <= self.metric.largest_value:
            raise ValueError("The weights must be finite, and on the scale of the scaled data.")
        return np.array(nodes, np.float32, order="C")

    @cached_property
    def _column_map(self) -> tuple[Floats, Floats]:
        """The centre and factor that are left to apply once any work by row is done."""
        if self.works_by_row:
            return np.zeros(self.width), np.ones(self.width)
        center, factor = self.scaler.center + self.origin, self.unit / self.scaler.scale
        return self.narrow(center), self.narrow(factor)

    @property
    def works_by_row(self) -> bool:
        """Whether a row's own size or level is taken out."""
        return self.metric.angular or self.scaler.name in ROW_SCALINGS

    def prepare(self, raw: Array, backend: Backend) -> Rows:
        """Check raw rows and return them in working space; they are copied only if they change."""
        same = self.scaler.is_identity and not (self._is_shifted or self.metric.angular)
        same = same and raw.dtype == np.float32 and raw.flags.c_contiguous
        values = raw if same else np.empty((len(raw), self.width), np.float32)
        with_gaps = []

        def task(rows: slice) -> None:
            block, out = raw[rows], np.empty_like(raw[rows]) if same else values[rows]
            if self.works_by_row:
                refuse_infinity(block, self.scaler.columns)
                block = block if self.scaler.is_identity else self.scaler.apply(block)
            block = self.narrow(block)
            if self.metric.angular:
                block = backend.normalize(block, self.metric)
            if not backend.rescale(block, *self._column_map, self.metric.largest_value, out):
                with_gaps.append(self._check_unusual(raw[rows], out))

        backend.for_each(task, slices(*raw.shape), 200e-6 if self.works_by_row else 30e-6)
        return Rows(values, any(with_gaps))

    def _check_unusual(self, raw: Array, values: Array) -> bool:
        """Refuse values that the kernels cannot take, and return whether there are gaps."""
        columns = self.scaler.columns
        refuse_infinity(raw, columns)
        remote = np.abs(self.widen(values)) > self.metric.largest_value
        if remote.any():
            row, column = np.argwhere(remote)[0]
            raise ValueError(
                f"X holds {raw[row, column]:g} in {name_column(columns, column)}, too far from the "
                "other values to compute distances. If it marks a gap, replace it with NaN."
            )
        gaps = np.isnan(self.widen(values))
        if gaps.any() and not self.metric.takes_gaps:
            where = name_column(columns, int(gaps.any(axis=0).argmax()))
            raise ValueError(
                f"metric={self.metric.name!r} cannot take missing values (NaN), and {where} has "
                "some. Fill them, for example with df.interpolate(axis=1), or use another metric."
            )
        return bool(gaps.any())
