"""The three coordinates in which rows and nodes are drawn."""

from collections.abc import Sequence

import numpy as np

from ..._encoding.wild import wild_rows
from ..._types import Array, Floats
from ...projection import Projection


class Coordinates:
    """A projection of training space that is fitted to the drawn `rows`.

    `axes` names the coordinates, `points` are the rows in them, and `bounds` holds the lowest and
    then the highest x, y and z worth showing.
    """

    def __init__(self, rows: Floats, names: Sequence[str], axis_order: Sequence[int]) -> None:
        self._projection = Projection.fit(rows, names)
        self._order = list(axis_order if len(names) == 3 else range(3))
        axes = self._projection.axis_names
        self.axes = [axes[axis] for axis in self._order if axis < len(axes)]
        # Float32 could not tell apart rows that lie far from zero, so they are sent less an offset.
        self._offset = np.zeros(3)
        points = self._project(rows)
        points[np.isnan(rows).all(axis=1)] = np.nan
        low, high = _bounds(points)
        self._offset = np.where(np.abs(low) > 1e3 * (high - low).max(), low, 0)
        for axis in np.flatnonzero(self._offset[: len(self.axes)]):
            self.axes[axis] += f" − {self._offset[axis]:.10g}"
        self.points = to_float32(points - self._offset)
        self.bounds = to_float32(np.concatenate([low, high]) - np.tile(self._offset, 2)).tolist()

    def project(self, points: Floats) -> Floats:
        """Return points of training space in the drawn coordinates."""
        return to_float32(self._project(points))

    def _project(self, points: Floats) -> Floats:
        return self._projection.transform(points)[:, self._order] - self._offset


def to_float32(values: Array) -> Floats:
    """Return values at the browser's precision; those that are too large become infinite."""
    with np.errstate(over="ignore"):
        return values.astype(np.float32, copy=False)


def _bounds(points: Floats) -> tuple[Floats, Floats]:
    """Return the box around the points, without the few wild ones that would shrink the rest."""
    points = points[~np.isnan(points).any(axis=1)]
    if not len(points):
        return np.zeros(3), np.ones(3)
    usual = points[~wild_rows(points)]
    return usual.min(axis=0), usual.max(axis=0)
