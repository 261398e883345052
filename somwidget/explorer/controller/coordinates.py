"""The three coordinates in which rows and nodes are drawn."""

import hashlib
from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np

from ..._encoding.wild import wild_rows
from ..._sparse_rows import SparseRows, as_block
from ..._types import Array, Floats
from ...projection import Projection
from ..data.table import ExplorerTable


class Coordinates:
    """A projection of training space that is fitted to the drawn `rows`.

    `axes` names the coordinates, `points` are the rows in them, and `bounds` holds the lowest and
    then the highest x, y and z worth showing.
    """

    def __init__(self, rows: Floats, names: Sequence[str], axis_order: Sequence[int]) -> None:
        self._projection = Projection.fit(rows, names)
        self._order = list(axis_order if len(names) == 3 else range(3))
        axes = list(self._projection.axis_names)
        # An unscaled column can outweigh all others, and the reader should learn which.
        loadings = np.abs(self._projection.axes[0])
        if self._projection.is_pca and loadings.max() > 0.99:
            axes[0] += f" ≈ {names[loadings.argmax()]}"
        self.axes = [axes[axis] for axis in self._order if axis < len(axes)]
        # Float32 could not tell apart rows that lie far from zero, so they are sent less an offset.
        self._offset = np.zeros(3)
        points = self._project(rows)
        if not isinstance(rows, SparseRows):
            points[np.isnan(rows).all(axis=1)] = np.nan
        low, high = _bounds(points)
        self._offset = np.where(np.abs(low) > 1e3 * (high - low).max(), low, 0)
        for axis in np.flatnonzero(self._offset[: len(self.axes)]):
            self.axes[axis] += f" − {self._offset[axis]:.10g}"
        self.points = to_float32(points - self._offset)
        self.bounds = to_float32(np.concatenate([low, high]) - np.tile(self._offset, 2)).tolist()

    def project(self, points: Floats) -> Floats:
        """Return points of training space in the drawn coordinates."""
        return to_float32(self._project(as_block(points)))

    def _project(self, points: Floats) -> Floats:
        return self._projection.transform(points)[:, self._order] - self._offset


_latest: WeakKeyDictionary[ExplorerTable, tuple[object, Coordinates]] = WeakKeyDictionary()


def coordinates_of(table: ExplorerTable, rows: Floats, names: Sequence[str]) -> Coordinates:
    """Return the coordinates of a table's drawn `rows`. Most settings leave them as they were."""
    parts = [rows]
    if isinstance(rows, SparseRows):
        parts = [rows.matrix.data, rows.matrix.indices, rows.matrix.indptr]
    key = [hashlib.sha256(np.ascontiguousarray(part).data).digest() for part in parts], tuple(names)
    known = _latest.get(table)
    if known is None or known[0] != key:
        known = _latest[table] = key, Coordinates(rows, names, table.input_data.axis_order)
    return known[1]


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
