"""What a fitted map says about the rows of each node, cluster or segment."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ._core.exemplars import NearestRows, nearest_rows
from ._core.settings import whole
from ._fitted_attributes import FittedAttributes
from ._group_tables import aggregate_rows, count_rows
from ._input import slices
from ._mapped_rows import MappedRows
from ._measures import measure_quality
from ._types import Ints, TableLike
from .segments import Segments

_MOST_EXEMPLARS = 50_000_000


class GroupQueries(FittedAttributes):
    """The methods of `SOM` that summarize a table by node, cluster or segment."""

    def segment(
        self,
        X: TableLike,
        n_clusters: int | None = None,
        method: str = "auto",
        *,
        lengths: Any = None,
        sample_weight: Any = None,
    ) -> Segments:
        """Divide the map into segments, each named by what sets its rows apart.

        Parameters
        ----------
        X : table
            Rows with the columns that the map was trained on. Its other columns can appear in the
            names too.
        n_clusters : int, optional
            The number of segments; by default, the number that `cluster` suggests.
        method : str
            As in `cluster`.
        lengths : array of int, optional
            The number of rows in each sequence, for a `TemporalSOM`.
        sample_weight : array, Series or the name of a column of X, optional
            How many rows each row counts as.

        Returns
        -------
        Segments

        Examples
        --------
        >>> from somwidget import SOM
        >>> people = pd.DataFrame({"age": [21, 24, 22, 25, 61, 64, 67, 63]})
        >>> sorted(SOM().fit(people).segment(people, 2).names)
        ['high age', 'low age']
        """
        return Segments._find(MappedRows(self, X, lengths, sample_weight), n_clusters, method)

    def aggregate(
        self,
        X: TableLike,
        func: Any = "mean",
        n_clusters: int | None = None,
        *,
        method: str = "auto",
        lengths: Any = None,
        sample_weight: Any = None,
    ) -> pd.DataFrame:
        """Return a statistic of each column of numbers, trained on or not, by node or cluster.

        Parameters
        ----------
        X : table
            Rows with the columns that the map was trained on, and any others.
        func : str, function, list or dict
            Whatever pandas' ``groupby(...).agg`` takes, such as "median". A dict picks columns.
        n_clusters : int, optional
            Group by this many clusters instead of by node.
        method : str
            As in `cluster`.
        lengths : array of int, optional
            The number of rows in each sequence, for a `TemporalSOM`.
        sample_weight : array, Series or the name of a column of X, optional
            How many rows each row counts as.

        Returns
        -------
        DataFrame
            A row for every node or cluster, also one without rows. Gaps are skipped.

        Examples
        --------
        >>> from somwidget import SOM
        >>> som = SOM.from_weights([[[0], [10], [20]]])
        >>> som.aggregate([[1], [2], [4], [19]], "median")["x0"].tolist()
        [2.0, nan, 19.0]
        """
        of_node, name = self._groups(n_clusters, method)
        table = aggregate_rows(MappedRows(self, X, lengths, sample_weight), of_node, func)
        return table.set_axis(pd.RangeIndex(len(table), name=name))

    def abundance(
        self,
        X: TableLike,
        by: Any,
        n_clusters: int | None = None,
        *,
        method: str = "auto",
        lengths: Any = None,
        sample_weight: Any = None,
    ) -> pd.DataFrame:
        """Return how many rows of each sample, season or other label fall on each node or cluster.

        Parameters
        ----------
        X : table
            Rows with the columns that the map was trained on.
        by : column name, list of them, array or Series
            Each row's label. A Series is matched to a DataFrame by its index.
        n_clusters : int, optional
            Group by this many clusters instead of by node.
        method : str
            As in `cluster`.
        lengths : array of int, optional
            The number of rows in each sequence, for a `TemporalSOM`.
        sample_weight : array, Series or the name of a column of X, optional
            How many rows each row counts as.

        Returns
        -------
        DataFrame
            Counts, with a row for each value of `by` and a column for every node or cluster. Rows
            without a label or a node are left out.

        Examples
        --------
        >>> from somwidget import SOM
        >>> som = SOM.from_weights([[[0], [10]]])
        >>> som.abundance([[1], [2], [9]], ["ill", "well", "well"]).loc["well"].tolist()
        [1, 1]
        """
        of_node, name = self._groups(n_clusters, method)
        table = count_rows(MappedRows(self, X, lengths, sample_weight), of_node, by)
        return table.rename_axis(columns=name)

    def exemplars(self, X: TableLike, k: int = 1) -> pd.DataFrame:
        """Return the rows nearest to each node, whether or not it is their best matching unit.

        A sparse row of zeros, such as an empty document, counts only for its best matching unit.

        Parameters
        ----------
        X : table
            Rows with the columns that the map was trained on.
        k : int
            How many for each node.

        Returns
        -------
        DataFrame
            `k` lines for each node, on an index of nodes: the `rank` from 0, the row's `position`
            in `X`, its `label` in the index of `X`, and its `distance` under the map's metric.

        Examples
        --------
        >>> from somwidget import SOM
        >>> SOM.from_weights([[[0], [10]]]).exemplars([[9], [4], [1]])["position"].tolist()
        [2, 0]
        """
        source, codebook = MappedRows(self, X).source, self._learned.codebook
        k = max(1, min(whole("k", k, 1), source.n_rows))
        if k * len(codebook.nodes) > _MOST_EXEMPLARS:
            raise ValueError(
                f"k={k:,} rows for each of {len(codebook.nodes):,} nodes are past the limit of "
                f"{_MOST_EXEMPLARS:,}. Use a smaller k."
            )
        task = partial(nearest_rows, codebook=codebook, k=k)
        nearest = source.reduce(task, NearestRows.merge, self._backend())
        node, rank = np.nonzero(np.isfinite(nearest.distances))
        positions = nearest.positions[node, rank]
        labels = positions if source.index is None else source.index[positions].to_flat_index()
        table = {"rank": rank, "position": positions, "label": labels}
        table["distance"] = nearest.distances[node, rank]
        return pd.DataFrame(table, pd.Index(node, name="node"))

    def top_features(self, k: int = 10) -> pd.DataFrame:
        """Return the features in which each node is furthest above the average, such as its words.

        The average is that of the prototypes in training space, weighted by their training rows.

        Parameters
        ----------
        k : int
            How many for each node, at most all features.

        Returns
        -------
        DataFrame
            Names from `feature_names_`, with a row for each node and the most telling in column 0.
            A node that is above the average in fewer features has missing values for the rest.

        Examples
        --------
        >>> from somwidget import SOM
        >>> som = SOM.from_weights([[[9, 5, 0], [9, 0, 2]]], columns=["the", "goal", "vote"])
        >>> som.top_features(1)[0].tolist()
        ['goal', 'vote']
        """
        codebook, links = self._learned.codebook, self._learned.links
        nodes, names = codebook.nodes, codebook.space.narrow(np.array(self.feature_names_, object))
        k = min(whole("k", k, 1), len(names))
        hits = links.hits if links is not None and links.hits.any() else np.ones(len(nodes))
        runs = slices(len(nodes), len(names), 2**20)
        average = sum(hits[run] @ nodes[run].astype(np.float64) for run in runs) / hits.sum()
        found = np.empty((len(nodes), k), np.intp)
        for run in runs:
            excess = nodes[run] - average
            top = np.sort(np.argpartition(-excess, k - 1, axis=1)[:, :k], axis=1)
            order = np.argsort(-np.take_along_axis(excess, top, 1), axis=1, kind="stable")
            top = np.take_along_axis(top, order, 1)
            is_above = np.take_along_axis(excess, top, 1) > 1e-6 * np.abs(average[top])
            found[run] = np.where(is_above, top, -1)
        named = pd.DataFrame(np.append(names, np.array([None]))[found])
        return named.rename_axis(index="node", columns="rank")

    def quality(
        self, X: TableLike, n_neighbors: int = 5, *, lengths: Any = None, sample_weight: Any = None
    ) -> "pd.Series[float]":
        """Return the measures of a map that papers report.

        Trustworthiness and continuity need pairs of rows, so they use at most 2,000 evenly spread
        ones (500 under a metric that aligns signals). The others cover all rows.

        Parameters
        ----------
        X : table
            Rows with the columns that the map was trained on.
        n_neighbors : int
            The size of the neighbourhoods for trustworthiness and continuity. Those are NaN
            unless there are more than twice as many rows.
        lengths : array of int, optional
            The number of rows in each sequence, for a `TemporalSOM`.
        sample_weight : array, Series or the name of a column of X, optional
            How many rows each row counts as.

        Returns
        -------
        Series
            `quantization_error` and `topographic_error`, as their methods give them.
            `explained_variance`: the share of the variance in training space that each row's
            prototype accounts for. `trustworthiness`, up to 1: whether rows that are close on the
            map are so in the data; `continuity`: the reverse. `kaski_lagus`: the mean distance
            from a row to its node, and on over neighbouring prototypes to its second best.

        Examples
        --------
        >>> from somwidget import SOM
        >>> som = SOM.from_weights([[[0], [10]]])
        >>> measures = som.quality([[-1], [1], [9], [11]]).round(2)
        >>> measures[["explained_variance", "kaski_lagus"]].tolist()
        [0.96, 11.0]
        """
        rows = MappedRows(self, X, lengths, sample_weight)
        measures = measure_quality(rows, whole("n_neighbors", n_neighbors, 1))
        return pd.Series(measures, dtype=np.float64, name="quality")

    def _groups(self: Any, n_clusters: int | None, method: str) -> tuple[Ints, str]:
        """Return each node's group, and what the groups are."""
        if n_clusters is None:
            return np.arange(self.lattice_.n_nodes), "node"
        return self.cluster(n_clusters, method).ravel(), "cluster"
