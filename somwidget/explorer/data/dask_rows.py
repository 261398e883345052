"""Taking a few whole rows, text columns and index included, from a Dask collection."""

from typing import Any

import numpy as np
import pandas as pd

from ..._input import to_pandas
from ..._types import Ints


class DaskRows:
    """A Dask array or DataFrame, with the length of each partition."""

    def __init__(self, collection: Any) -> None:
        from ..._input.partitions import partition_lengths, partitions_of

        self._parts = partitions_of(collection)
        self._lengths = np.array(partition_lengths(collection, self._parts))
        self.n_rows = int(self._lengths.sum())

    def take(self, positions: Ints) -> pd.DataFrame:
        """Return the rows at ascending `positions`."""
        import dask

        starts = np.cumsum(self._lengths) - self._lengths
        groups = np.split(positions, np.searchsorted(positions, starts[1:]))
        wanted = [k for k, group in enumerate(groups) if len(group)] or [0]
        pieces = [dask.delayed(_take)(self._parts[k], groups[k], starts[k]) for k in wanted]
        rows: pd.DataFrame = pd.concat(dask.compute(*pieces))
        return rows


def _take(part: Any, positions: Ints, start: int) -> pd.DataFrame:
    rows = to_pandas(part).iloc[positions - start].copy()
    return rows.set_axis(pd.Index(positions)) if isinstance(part, np.ndarray) else rows
