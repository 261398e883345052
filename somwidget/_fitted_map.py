"""Everything that can be asked of a fitted map."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from operator import add
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import TransformerMixin

from ._backends.protocol import Matches
from ._core import queries
from ._core.anomaly import AnomalyScale
from ._core.codebook import TemporalSettings, empty_context
from ._core.lattice import Lattice
from ._encoding.decoding import fill_frame, to_frame, with_durations
from ._group_queries import GroupQueries
from ._input import (
    ArraySource,
    Source,
    align_labels,
    is_dask,
    matching_source,
    to_pandas,
    weighted,
)
from ._input.containers import is_container
from ._input.dask_rows import computed
from ._input.named_labels import resolve_labels
from ._input.reading import series_as_frame
from ._input.sample_weights import read_sample_weight
from ._shaped_results import prototypes_like, rows_like
from ._types import Array, Floats, Ints, TableLike
from .analysis import quality
from .analysis.clusters import cluster_nodes
from .analysis.labels import majority_labels
from .analysis.trajectory import Trajectory
from .analysis.umatrix import expanded_umatrix, node_umatrix

_FLOAT32_ROUNDING = 2.0**-22
_NO_NODES = np.empty(0, np.int32)


class FittedMap(TransformerMixin, GroupQueries):  # type: ignore[misc]
    """The queries of `SOM`. Every method takes raw rows and encodes them itself."""

    _why_no_sparse = ""

    def predict(self, X: TableLike, lengths: Any = None) -> Any:
        """Return each row's best matching unit.

        Parameters
        ----------
        X : table
            Rows with the columns that the map was trained on.
        lengths : array of int, optional
            The number of rows in each sequence, for a `TemporalSOM`.

        Returns
        -------
        ndarray of shape (n,)
            The node ``row * cols + col``, or −1 for a row with no usable value.

        Examples
        --------
        >>> from somwidget import SOM
        >>> SOM.from_weights([[[0, 0], [10, 10]]]).predict([[1, 2], [9, np.nan]]).tolist()
        [0, 1]
        """
        return self._winners(self._open(X), lengths)

    def match(self, X: TableLike, lengths: Any = None) -> Matches:
        """Return each row's two best matching units.

        Parameters
        ----------
        X : table
            Rows with the columns that the map was trained on.
        lengths : array of int, optional
            The number of rows in each sequence, for a `TemporalSOM`.

        Returns
        -------
        Matches
            The arrays `best` and `second`, and the `distance` to the best.
        """
        return self._matches(self._open(X), lengths)

    def transform(self, X: TableLike) -> Any:
        """Return the distance from each row to each node.

        Parameters
        ----------
        X : table
            Rows with the columns that the map was trained on.

        Returns
        -------
        ndarray of shape (n, nodes)
        """
        codebook = self._learned.codebook
        like = [np.empty((0, len(codebook.nodes)))]
        return self._open(X).per_row(codebook.distances, like, self._backend())[0]

    def to_training_space(self, X: TableLike) -> Any:
        """Return rows where `weights_` live: encoded, and of unit length under an angular metric.

        Parameters
        ----------
        X : table
            Rows with the columns that the map was trained on.

        Returns
        -------
        ndarray of shape (n, features), or a sparse array for sparse rows
        """
        source = self._open(X)
        if source.is_sparse:
            rows: Any = self._learned.codebook.space.training_rows(
                source.take(np.arange(source.n_rows))
            )
            return rows.matrix
        task = partial(queries.training_rows, codebook=self._learned.codebook)
        like = [np.empty((0, len(self.scaler_.center)))]
        return source.per_row(task, like, self._backend())[0]

    def assign(
        self,
        X: TableLike,
        n_clusters: int | None = None,
        *,
        method: str = "auto",
        lengths: Any = None,
    ) -> pd.DataFrame:
        """Return each row's place on the map as a table.

        Parameters
        ----------
        X : table
            Rows with the columns that the map was trained on.
        n_clusters : int, optional
            Also give each row one of this many clusters.
        method : {"auto", "graph", "ward"}
            How to find those clusters; see `cluster`.
        lengths : array of int, optional
            The number of rows in each sequence, for a `TemporalSOM`.

        Returns
        -------
        DataFrame
            `node`, `row`, `col`, `distance` and, if asked, `cluster`, on the index of `X`. A row
            with no usable value has −1 throughout and distance NaN.

        Examples
        --------
        >>> from somwidget import SOM
        >>> SOM.from_weights([[[0, 0], [10, 10]]]).assign([[7, 6]])
           node  row  col  distance
        0     1    0    1       5.0
        """
        source = self._open_local(X, "assign")
        matches = self._matches(source, lengths)
        node, _, distance = computed(matches) if source.is_distributed else matches
        row, col = np.where(node < 0, -1, np.divmod(node, self.lattice_.cols))
        table = {"node": node, "row": row, "col": col, "distance": distance}
        if n_clusters is not None:
            table["cluster"] = np.append(self.cluster(n_clusters, method).ravel(), -1)[node]
        return pd.DataFrame(table, index=source.index)

    def quantization_error(
        self, X: TableLike, *, lengths: Any = None, sample_weight: Any = None
    ) -> float:
        """Return the mean distance from a row to its node, under the map's metric.

        Parameters
        ----------
        X : table
            Rows with the columns that the map was trained on.
        lengths : array of int, optional
            The number of rows in each sequence, for a `TemporalSOM`.
        sample_weight : array, Series or the name of a column of X, optional
            How many rows each row counts as.

        Returns
        -------
        float
        """
        return self._errors(self._open(X, sample_weight), lengths)[0]

    def topographic_error(
        self, X: TableLike, diagonal: bool = True, *, lengths: Any = None, sample_weight: Any = None
    ) -> float:
        """Return the share of rows whose two best matching units are not neighbours.

        Parameters
        ----------
        X : table
            Rows with the columns that the map was trained on.
        diagonal : bool
            Whether a node of a square lattice has 8 neighbours or 4. A hex node has 6.
        lengths : array of int, optional
            The number of rows in each sequence, for a `TemporalSOM`.
        sample_weight : array, Series or the name of a column of X, optional
            How many rows each row counts as.

        Returns
        -------
        float
        """
        return self._errors(self._open(X, sample_weight), lengths, diagonal=diagonal)[1]

    def score(
        self,
        X: TableLike,
        y: Any = None,  # noqa: ARG002
        *,
        lengths: Any = None,
        sample_weight: Any = None,
    ) -> float:
        """Return 1 − QE/QE₁ − TE for model selection; higher is better.

        QE₁ is the error of a single node at the prototypes' mean, which removes the data's scale.

        Parameters
        ----------
        X : table
            Rows with the columns that the map was trained on.
        y : optional
            Ignored.
        lengths : array of int, optional
            The number of rows in each sequence, for a `TemporalSOM`.
        sample_weight : array, Series or the name of a column of X, optional
            How many rows each row counts as.

        Returns
        -------
        float
        """
        source, codebook = self._open(X, sample_weight), self._learned.codebook
        error, topographic = self._errors(source, lengths)
        center = codebook.nodes.mean(axis=0, keepdims=True)
        single = replace(codebook, lattice=Lattice(1, 1), nodes=center)
        task = partial(queries.sum_matches, codebook=single, context=None, diagonal=True)
        n_rows, total, _ = source.reduce(task, add, self._backend())[:, 0]
        return float(1 - (error * n_rows / total if total else 1) - topographic)

    def hits(self, X: TableLike, *, lengths: Any = None, sample_weight: Any = None) -> Array:
        """Return the number of rows on each node.

        Parameters
        ----------
        X : table
            Rows with the columns that the map was trained on.
        lengths : array of int, optional
            The number of rows in each sequence, for a `TemporalSOM`.
        sample_weight : array, Series or the name of a column of X, optional
            How many rows each row counts as.

        Returns
        -------
        ndarray of shape (rows, cols)

        Examples
        --------
        >>> from somwidget import SOM
        >>> SOM.from_weights([[[0.0], [5.0]]]).hits([[1.0], [4.0], [6.0]]).tolist()
        [[1, 2]]
        """
        counts: Floats = self._sum(
            partial(queries.sum_matches, diagonal=True), self._open(X, sample_weight), lengths
        )[0]
        return quality.as_counts(counts).reshape(self.lattice_.shape)

    def umatrix(self, expanded: bool = False) -> Floats:
        """Return each node's mean Euclidean distance to its neighbours.

        Parameters
        ----------
        expanded : bool
            Also give a cell between each two nodes.

        Returns
        -------
        ndarray of shape (rows, cols), or (2·rows − 1, 2·cols − 1) if expanded

        Examples
        --------
        >>> from somwidget import SOM
        >>> SOM.from_weights([[[0.0], [1.0], [5.0]]]).umatrix().tolist()
        [[1.0, 2.5, 4.0]]
        """
        return (expanded_umatrix if expanded else node_umatrix)(self.weights_, self.lattice_)

    def label_nodes(self, X: TableLike, y: Any, *, lengths: Any = None) -> Array:
        """Return each node's commonest label.

        Parameters
        ----------
        X : table
            Rows with the columns that the map was trained on.
        y : array, Series or the name of a column of X
            A label for each row. A Series is matched to a DataFrame by its index.
        lengths : array of int, optional
            The number of rows in each sequence, for a `TemporalSOM`.

        Returns
        -------
        ndarray of shape (rows, cols)
            None where a node has no labelled row.
        """
        source = self._open(X)
        y = align_labels(resolve_labels(X, y, "y"), source.index, source.n_rows)
        return majority_labels(np.asarray(self._winners(source, lengths)), y, self.lattice_)

    def cluster(self, n_clusters: int | None = None, method: str = "auto") -> Ints:
        """Group the nodes into clusters.

        Parameters
        ----------
        n_clusters : int, optional
            How many clusters; by default, the number that the data suggests.
        method : {"auto", "graph", "ward"}
            "auto" follows the gaps in the data, so clusters can have any shape, and makes compact
            clusters where there are none. "graph" cuts the weakest links between each row's two
            best nodes. "ward" merges prototypes by Ward's criterion.

        Returns
        -------
        array of int, shape (rows, cols)
            Each node's cluster, numbered from 0.

        Examples
        --------
        >>> from somwidget import SOM
        >>> SOM.from_weights([[[0], [1], [9], [10]]]).cluster(2)
        array([[0, 0, 1, 1]])
        """
        if method == "auto" and self._learned.format_version == 1:
            method = "graph"  # the default when the map was saved
        fit, lattice = self._learned, self.lattice_
        linkage = fit.linkage if method == "auto" else None
        return cluster_nodes(self.weights_, lattice, fit.links, n_clusters, method, linkage=linkage)

    def node_errors(
        self, X: TableLike, *, lengths: Any = None, sample_weight: Any = None
    ) -> pd.DataFrame:
        """Return how well each node stands for its rows.

        Parameters
        ----------
        X : table
            Rows with the columns that the map was trained on.
        lengths : array of int, optional
            The number of rows in each sequence, for a `TemporalSOM`.
        sample_weight : array, Series or the name of a column of X, optional
            How many rows each row counts as.

        Returns
        -------
        DataFrame
            By node: `hits`, `qe` under the metric, and `mae`, `mse`, `rmse` and `mape` (in percent,
            skipping zeros). The last four compare the columns of numbers, position by position and
            in the user's units. A node without rows has NaN.
        """
        return quality.error_table(
            self._sum(queries.sum_errors, self._open(X, sample_weight), lengths)
        )

    def anomaly_score(self, X: TableLike, *, lengths: Any = None) -> Any:
        """Return how far each row lies from the map; about 1% of ordinary new rows score above 1.

        Wild values count in full, and a row with gaps is compared with rows that have as many. A
        map that holds weights only gives the plain distance.

        Parameters
        ----------
        X : table
            Rows with the columns that the map was trained on.
        lengths : array of int, optional
            The number of rows in each sequence, for a `TemporalSOM`.

        Returns
        -------
        ndarray of shape (n,)
            NaN for a row with no usable value.

        Examples
        --------
        >>> from somwidget import SOM
        >>> som = SOM().fit(np.random.default_rng(0).normal(size=(500, 3)))
        >>> (som.anomaly_score([[0, 0, 0], [0, 0, 999]]) > 1).tolist()
        [False, True]
        """
        source, scale = self._open(X), self._learned.anomaly_scale or AnomalyScale.constant(1.0)
        task = partial(scale.scores, **self._bind(source, lengths))
        return source.per_row(task, [np.empty(0)], self._backend())[0]

    def impute(self, X: TableLike, *, lengths: Any = None) -> Any:
        """Return the rows with each gap in a trained column filled from the row's node.

        Parameters
        ----------
        X : table
            Rows with the columns that the map was trained on.
        lengths : array of int, optional
            The number of rows in each sequence, for a `TemporalSOM`.

        Returns
        -------
        DataFrame or ndarray
            A table comes back whole, as pandas, with its types and known cells unchanged. A row
            with no usable value stays empty. Fields and AnnData keep their shape and type.

        Examples
        --------
        >>> from somwidget import SOM
        >>> SOM.from_weights([[[0, 0], [10, 100]]]).impute([[9, np.nan]]).tolist()
        [[9.0, 100.0]]
        """
        source = self._open_local(X, "impute")
        if source.is_sparse:
            self._winners(source, lengths)  # refuses NaN, so there is no gap to fill
            return X.copy()
        task = partial(queries.fill_gaps, **self._bind(source, lengths))
        (filled,) = source.per_row(task, [np.empty((0, source.schema.n_columns))], self._backend())
        schema = source.schema
        if is_container(X):
            return rows_like(np.asarray(filled), X, schema)
        assert isinstance(source, ArraySource)
        if source.index is None and not (schema.levels or schema.formats):
            return filled
        if source.index is None:
            cells = pd.DataFrame(np.asarray(X, object), columns=schema.names)
            return fill_frame(cells, source.table, filled).to_numpy()
        if isinstance(X, pd.Series) and self.scaler_.columns:
            return fill_frame(
                series_as_frame(X, self.scaler_.columns).infer_objects(), source.table, filled
            )
        return fill_frame(to_pandas(X), source.table, filled)

    def prototype_table(self) -> pd.DataFrame:
        """Return the codebook in the user's own columns, units and levels.

        Returns
        -------
        DataFrame
            A row per node, and a column per trained column. A category column holds each node's
            likeliest level; `prototypes_` has the share of every level.

        Examples
        --------
        >>> from somwidget import SOM
        >>> plans = pd.DataFrame({"plan": ["basic", "basic", "gold"], "fee": [4.5, 5.5, 20.0]})
        >>> som = SOM((1, 2), sigma=0, categories=True).fit(plans)
        >>> som.prototype_table().round(2).sort_values("fee").to_numpy().tolist()
        [['basic', 5.0], ['gold', 20.0]]
        """
        expansion = self.scaler_.expansion
        scaled = self.weights_.reshape(self.lattice_.n_nodes, -1) / self.scaler_.multipliers
        raw = expansion.collapse(self.scaler_.unscale(scaled, rounding=_FLOAT32_ROUNDING))
        return with_durations(to_frame(raw, expansion), expansion).rename_axis("node")

    def prototypes_like(self, X: TableLike) -> Any:
        """Return the prototypes, in the user's units, in the shape and type of `X`.

        Parameters
        ----------
        X : table or fields
            Data like the training rows. Only its shape and labels are read.

        Returns
        -------
        DataArray, ndarray, AnnData or DataFrame
            A DataArray or an array has the lattice's `row` and `col` in place of its first
            dimension, and the former keeps its coordinates. AnnData has a node for each
            observation, and the trained variables. A table gives `prototype_table`.

        Examples
        --------
        >>> from somwidget import SOM
        >>> images = np.random.default_rng(0).random((50, 8, 6))
        >>> SOM((2, 3)).fit(images).prototypes_like(images).shape
        (2, 3, 8, 6)
        """
        return prototypes_like(self, X)

    def trajectory(self, X: TableLike, lengths: Any = None) -> Trajectory:
        """Return the path of consecutive rows over the map.

        Parameters
        ----------
        X : table
            Rows with the columns that the map was trained on.
        lengths : array of int, optional
            The number of rows in each sequence.

        Returns
        -------
        Trajectory
        """
        return Trajectory(np.asarray(self._winners(self._open(X), lengths)), self.lattice_, lengths)

    def _temporal(self, source: Source, lengths: Any) -> TemporalSettings | None:  # noqa: ARG002
        """Return the temporal context's settings for these rows; a plain map has none."""
        return None

    def _open(self, X: TableLike, sample_weight: Any = None) -> Source:
        source = self._check_sparse(matching_source(X, self.scaler_.schema))
        return weighted(source, read_sample_weight(X, sample_weight, source))

    def _open_local(self, X: TableLike, method: str) -> Source:
        if is_dask(X):
            raise TypeError(
                f"{method} returns a table in memory, so it takes no Dask collection. Use "
                f"X.map_partitions(som.{method}) on a DataFrame, or predict or match."
            )
        return self._open(X)

    def _check_sparse(self, source: Source) -> Source:
        if source.is_sparse and self._why_no_sparse:
            raise TypeError(
                f"{type(self).__name__} does not support sparse rows. {self._why_no_sparse}"
            )
        return source

    def _bind(self, source: Source, lengths: Any) -> dict[str, Any]:
        codebook = self._learned.codebook
        context = empty_context(self._temporal(source, lengths), codebook.space.width)
        return {"codebook": codebook, "context": context}

    def _winners(self, source: Source, lengths: Any) -> Any:
        bound = self._bind(source, lengths)
        task = partial(bound.pop("codebook").winners, **bound)
        return source.per_row(task, [_NO_NODES], self._backend())[0]

    def _matches(self, source: Source, lengths: Any) -> Matches:
        bound = self._bind(source, lengths)
        task = partial(bound.pop("codebook").match, **bound)
        like: list[Array] = [_NO_NODES, _NO_NODES, np.empty(0)]
        return Matches(*source.per_row(task, like, self._backend()))

    def _sum(self, task: Callable[..., Floats], source: Source, lengths: Any) -> Floats:
        return source.reduce(partial(task, **self._bind(source, lengths)), add, self._backend())

    def _errors(
        self, source: Source, lengths: Any, *, diagonal: bool = True
    ) -> tuple[float, float]:
        sums = self._sum(partial(queries.sum_matches, diagonal=diagonal), source, lengths)
        n_rows, distance, n_apart = sums.sum(axis=1)
        if not n_rows:
            raise ValueError("X has no row with a value, so there is no error to measure.")
        return float(distance / n_rows), float(n_apart / n_rows)
