"""Taking a few whole rows, text columns and index included, from a Dask collection."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from .._types import Array, Ints
from .containers import Container
from .frames import cell_names, labelled_frame, to_pandas


class DaskRows:
    """A Dask array or DataFrame, or a container around one, with the length of each partition."""

    def __init__(self, collection: Any) -> None:
        from .partitions import partition_lengths, partitions_of

        values = collection.values if isinstance(collection, Container) else collection
        self._parts = partitions_of(values)
        self._lengths = np.array(partition_lengths(values, self._parts))
        self.n_rows = int(self._lengths.sum())
        if isinstance(collection, Container):
            self._parts = self._with_labels(collection)

    def _with_labels(self, container: Container) -> list[Any]:
        import dask

        names, annotations = (
            dask.delayed(cell_names(container), traverse=False),
            container.annotations,
        )
        ends = np.cumsum(self._lengths)
        return [
            dask.delayed(labelled_frame)(part, names, annotations.iloc[end - length : end])
            for part, length, end in zip(self._parts, self._lengths, ends, strict=True)
        ]

    def take(self, positions: Ints) -> pd.DataFrame:
        """Return the rows at ascending `positions`."""
        import dask

        starts = np.cumsum(self._lengths) - self._lengths
        groups = np.split(positions, np.searchsorted(positions, starts[1:]))
        wanted = [k for k, group in enumerate(groups) if len(group)] or [0]
        pieces = [dask.delayed(_take)(self._parts[k], groups[k], starts[k]) for k in wanted]
        rows: pd.DataFrame = pd.concat(dask.compute(*pieces))
        return rows

    def apply(self, task: Callable[..., Any], *by_row: Array | None) -> list[Any]:
        """Return the task's result for each partition, as a DataFrame, and its part of `by_row`."""
        import dask

        shared, ends = dask.delayed([task], traverse=False), np.cumsum(self._lengths)
        results = [
            dask.delayed(_apply)(
                shared, part, *(None if one is None else one[end - length : end] for one in by_row)
            )
            for part, length, end in zip(self._parts, self._lengths, ends, strict=True)
            if length
        ]
        return list(dask.compute(*results))


def computed(arrays: Iterable[Any]) -> tuple[Array, ...]:
    """Return lazy arrays in memory, doing the work that they share once."""
    import dask

    return tuple(dask.compute(*arrays))


def _apply(shared: Any, part: Any, *by_row: Array | None) -> Any:
    return shared[0](to_pandas(part), *by_row)


def _take(part: Any, positions: Ints, start: int) -> pd.DataFrame:
    rows = to_pandas(part).iloc[positions - start].copy()
    return rows.set_axis(pd.Index(positions)) if isinstance(part, np.ndarray) else rows
