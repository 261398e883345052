"""One page of rows in the order of a column, without sorting all the others."""

from typing import Any

import numpy as np
import pandas as pd

from ..._types import Array, Bools, Ints


class RowOrder:
    """The order of a column's cells. As in pandas, gaps come last and ties keep their order."""

    def __init__(self, cells: "pd.Series[Any]") -> None:
        self._is_gap: Bools = cells.isna().to_numpy()
        self._keys = _keys(cells)

    def first(self, rows: Ints, count: int, *, descending: bool) -> Ints:
        """Return the first `count` of `rows`."""
        is_gap = self._is_gap[rows]
        known = rows[~is_gap]
        keys = self._keys[known]
        if descending:
            keys = -keys if keys.dtype.kind == "f" else ~keys
        if count < len(keys):
            last = np.partition(keys, count - 1)[count - 1]
            near = np.r_[np.flatnonzero(keys < last), np.flatnonzero(keys == last)[:count]]
            known, keys = known[near], keys[near]
        return np.concatenate([known[np.argsort(keys, kind="stable")], rows[is_gap]])[:count]


def _keys(cells: "pd.Series[Any]") -> Array:
    if isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "fiuMm":
        values: Array = cells.to_numpy()
        return values.view(np.int64) if cells.dtype.kind in "Mm" else values
    try:
        codes = pd.factorize(cells, sort=True)[0]
    except TypeError:  # lists cannot be hashed, and some mixtures cannot be sorted
        codes = pd.factorize(cells.map(str), sort=True)[0]
    return np.asarray(codes)
