"""Rows that are gathered a block at a time, because no view of them is a plain matrix."""

import math
from typing import Any

import numpy as np

from .._types import Array, Ints
from .arrays import as_numbers

_GATHERED_VALUES = 2**18


class SelectedRows:
    """The flattened rows of an array or HDF5 dataset, or only their cells at `positions`."""

    def __init__(self, values: Any, positions: Ints | None = None) -> None:
        self._values, self._positions = values, positions
        self._width = math.prod(values.shape[1:])
        self.is_on_disk = type(values) is not np.ndarray
        self.shape = (values.shape[0], self._width if positions is None else len(positions))
        self.dtype = as_numbers(np.empty((0, 1), values.dtype)).dtype

    def __len__(self) -> int:
        return int(self.shape[0])

    def __getitem__(self, rows: slice | Ints) -> Array:
        wanted = range(len(self))[rows] if isinstance(rows, slice) else rows
        block = np.empty((len(wanted), self.shape[1]), self.dtype)
        step = max(1, _GATHERED_VALUES // self._width)
        for start in range(0, len(wanted), step):
            whole = self._read(wanted[start : start + step]).reshape(-1, self._width)
            block[start : start + step] = (
                whole if self._positions is None else whole.take(self._positions, axis=1)
            )
        return block

    def column(self, position: int) -> Array:
        """Return one column of all rows."""
        cell = position if self._positions is None else self._positions[position]
        place = map(int, np.unravel_index(cell, self._values.shape[1:]))
        return np.asarray(self._values[:, *place], self.dtype)

    def _read(self, rows: range | Ints) -> Array:
        if isinstance(rows, range) and rows.step > 0:
            return np.asarray(self._values[rows.start : rows.stop : rows.step])
        # HDF5 takes only distinct, ascending positions.
        distinct, inverse = np.unique(rows, return_inverse=True)
        found: Array = np.asarray(self._values[distinct])[inverse]
        return found


def flat_rows(values: Any, positions: Ints | None = None) -> Array | SelectedRows:
    """Return dense values of any shape as rows of numbers, without copying all of them."""
    is_array = isinstance(values, np.ndarray)
    is_view = is_array and (values.ndim == 2 or values[:1].flags.c_contiguous)
    if values.dtype.kind in "fiub" and not (is_view and positions is None):
        return SelectedRows(values, positions)
    rows = np.asanyarray(values).reshape(len(values), math.prod(values.shape[1:]))
    return as_numbers(rows if positions is None else rows[:, positions])
