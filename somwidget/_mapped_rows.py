"""A user's table on a fitted map: all its columns, and each row's node and weight."""

from collections.abc import Callable
from functools import cached_property, partial, reduce
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from ._core import queries
from ._input import column_names, spread_positions, to_pandas
from ._input.containers import as_container
from ._input.dask_rows import DaskRows
from ._input.reading import series_as_frame
from ._input.sample_weights import weight_column
from ._input.sparse_table import SparseTable, as_sparse_table, filled
from ._types import Array, Floats, Ints, TableLike
from .analysis.profiles import Profile
from .analysis.summaries import ColumnValues, read_columns

T = TypeVar("T")

_JUDGED_ROWS = 10_000


class MappedRows:
    """Rows in memory or in Dask. Of the latter, only nodes, weights and samples are fetched."""

    def __init__(
        self, som: Any, X: TableLike, lengths: Any = None, sample_weight: Any = None
    ) -> None:
        self.container = as_container(X, som.scaler_.schema)
        X = X if self.container is None else self.container
        self.som, self._X, self.lengths = som, X, lengths
        self.source = som._open(X, sample_weight)
        self.n_rows: int = self.source.n_rows
        self.weights: Floats | None = self.source.weights
        self.n_counted = int(
            self.n_rows if self.weights is None else np.count_nonzero(self.weights)
        )
        self.weight_column = weight_column(X, sample_weight)
        self.sample_weight = sample_weight

    @cached_property
    def nodes(self) -> Ints:
        """Each row's best matching unit, or −1."""
        return np.asarray(self.som._winners(self.source, self.lengths))

    @property
    def hits(self) -> Array:
        """The number of rows on each node, by their weights."""
        return np.bincount(self.nodes + 1, self.weights, self.som.lattice_.n_nodes + 1)[1:]

    def groups(self, of_node: Ints) -> Ints:
        """Return each row's group, or −1, given that of each node."""
        return np.append(of_node.ravel(), -1).astype(np.int32).take(self.nodes)

    def nodes_at(self, positions: Ints) -> Ints:
        """Return the nodes of some rows, without matching the others if that can be avoided."""
        is_sequence = self.som._temporal(self.source, self.lengths) is not None
        if is_sequence or "nodes" in vars(self) or len(positions) in (0, self.n_rows):
            return self.nodes[positions]
        codebook = self.som._learned.codebook
        nodes: Ints = codebook.winners(self.source.take(positions), self.som._backend())[0]
        return nodes

    def spread(self, size: int) -> Ints:
        """Return the positions of up to `size` evenly spread rows that count."""
        if self.weights is None:
            return spread_positions(self.n_rows, size)
        counted = np.flatnonzero(self.weights > 0)
        return counted[spread_positions(len(counted), size)]

    def weights_at(self, positions: Ints) -> Floats:
        """Return the weights of some rows."""
        return np.ones(len(positions)) if self.weights is None else self.weights[positions]

    def encoded_at(self, positions: Ints) -> Any:
        """Return some rows in training space, as a SciPy matrix if they are sparse."""
        raw, codebook = self.source.take(positions), self.som._learned.codebook
        if self.source.is_sparse:
            return codebook.space.training_rows(raw).matrix
        return queries.training_rows(raw, self.som._backend(), codebook)[0]

    @cached_property
    def _dask(self) -> DaskRows | None:
        return DaskRows(self._X) if self.source.is_distributed else None

    @cached_property
    def sparse(self) -> SparseTable | None:
        """All columns, if the rows are sparse."""
        return as_sparse_table(self._X, self.som.scaler_.expansion.column_names)

    @cached_property
    def frame(self) -> pd.DataFrame | SparseTable:
        """All columns of rows in memory."""
        if self.sparse is not None:
            return self.sparse
        X, trained = self._X, self.source.schema.names
        if isinstance(X, pd.Series) and trained:
            return series_as_frame(X, trained).infer_objects()
        return _named(to_pandas(X), self._array_names)

    @cached_property
    def _array_names(self) -> tuple[str, ...] | None:
        """The names that an array's columns take from a map that was trained on a table."""
        has_names = self.source.index is not None or hasattr(self._X, "columns")
        return None if has_names else self.som.scaler_.columns

    def take(self, positions: Ints) -> pd.DataFrame | SparseTable:
        """Return all columns of the rows at ascending `positions`."""
        if self._dask:
            return _named(self._dask.take(positions), self._array_names)
        return self.frame if len(positions) == self.n_rows else self.frame.take(positions)

    @cached_property
    def head(self) -> pd.DataFrame:
        """A table with the labels and types of all columns."""
        is_plain = self._dask is None and self.sparse is None
        return filled(self.frame if is_plain else self.take(np.arange(min(self.n_rows, 1))))

    @cached_property
    def column_names(self) -> tuple[str, ...]:
        """The names of all columns."""
        return column_names(self.head.columns)

    @cached_property
    def kinds(self) -> list[ColumnValues] | None:
        """How all partitions of a Dask collection are to be read; None for rows in memory."""
        if not self._dask:
            return None
        return read_columns(self.take(spread_positions(self.n_rows, _JUDGED_ROWS)))

    def apply(self, task: Callable[..., T], groups: Ints | None = None) -> list[T]:
        """Return the task's result for each part of the table, given its groups and weights."""
        if not self._dask:
            return [task(self.frame, groups, self.weights)]
        return self._dask.apply(partial(_on_named, task, self._array_names), groups, self.weights)

    def profile(self, of_node: Ints, n_groups: int) -> Profile:
        """Return the summary of every column by group of nodes."""
        task = partial(Profile.of, n_groups=n_groups, like=self.kinds)
        return reduce(Profile.merge, self.apply(task, self.groups(of_node)))


def _named(frame: pd.DataFrame, names: tuple[str, ...] | None) -> pd.DataFrame:
    return frame if names is None else frame.set_axis(list(names), axis=1)


def _on_named(
    task: Callable[..., T], names: tuple[str, ...] | None, frame: pd.DataFrame, *by_row: Any
) -> T:
    return task(_named(frame, names), *by_row)
