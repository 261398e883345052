"""Everything that can be asked of a fitted map."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from operator import add
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.exceptions import NotFittedError

from ._backends import Backend, get_backend
from ._backends.protocol import Matches, TemporalContext
from ._core.codebook import Codebook, TemporalSettings, empty_context
from ._core.lattice import Lattice
from ._core.records import HISTORY_COLUMNS, Fit
from ._encoding.scaling import COLUMN_SCALINGS, Scaler
from ._input import (
    ArraySource,
    Source,
    column_names,
    is_dask,
    matching_source,
    read_matching_table,
    to_pandas,
)
from ._input.columns import fill_column
from ._types import Array, Floats, Ints
from .analysis import quality
from .analysis.clusters import cluster_nodes
from .analysis.labels import majority_labels
from .analysis.trajectory import Trajectory
from .analysis.umatrix import expanded_umatrix, node_umatrix

_NO_NODES = np.empty(0, np.int32)


class FittedMap(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """The attributes and queries of `SOM`. Every method takes raw rows and scales them itself."""

    n_jobs: int | None
    _fit: Fit

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_fit")

    @property
    def _learned(self) -> Fit:
        try:
            return self._fit
        except AttributeError:
            name = type(self).__name__
            raise NotFittedError(f"This {name} is not fitted yet. Call fit(X) first.") from None

    @property
    def lattice_(self) -> Lattice:
        """The map's geometry."""
        return self._learned.codebook.lattice

    @property
    def weights_(self) -> Floats:
        """The prototypes in training space, shape (rows, cols, features); read-only."""
        return self._learned.codebook.weights

    @property
    def prototypes_(self) -> Floats:
        """The prototypes in the user's units; NaN in a column that never had a value.

        Under an angular metric or a scaling by row they are shapes, with no size of their own.
        """
        return self.scaler_.inverse_transform(self.weights_)

    @property
    def labels_(self) -> Any:
        """Each training row's node, or −1."""
        return self._from_training("labels_", self._learned.labels)

    @property
    def history_(self) -> pd.DataFrame:
        """QE, TE, σ and η by epoch; epoch 0 is the initial map."""
        history = self._from_training("history_", self._learned.history)
        return pd.DataFrame(history, columns=list(HISTORY_COLUMNS), copy=True).rename_axis("epoch")

    @property
    def scaler_(self) -> Scaler:
        """The fitted scaling."""
        return self._learned.codebook.space.scaler

    @property
    def notes_(self) -> list[str]:
        """What was done with the input, as sentences."""
        return list(self._learned.notes)

    @property
    def backend_(self) -> str:
        """The backend that runs, "numba" or "numpy"."""
        return self._backend().name

    @property
    def n_features_in_(self) -> int:
        """The number of columns trained on."""
        return len(self.scaler_.center)

    @property
    def feature_names_in_(self) -> Array:
        """The names of the columns trained on, if the data was a DataFrame."""
        if self.scaler_.columns is None:
            raise AttributeError("feature_names_in_ exists only for a map fitted on a DataFrame.")
        return np.array(self.scaler_.columns, dtype=object)

    @property
    def feature_names_(self) -> list[str]:
        """The names of the columns trained on; "x0", "x1" and so on for an array."""
        return list(self.scaler_.columns or (f"x{k}" for k in range(self.n_features_in_)))

    def _from_training(self, name: str, value: Any) -> Any:
        if value is None:
            raise AttributeError(f"This map has no {name}: it holds weights only.")
        return value

    def predict(self, X: Any, lengths: Any = None) -> Any:
        """Return each row's node, ``row * cols + col``, or −1 for a row with no usable value.

        Here and below, `lengths` cuts the rows into sequences; only a `TemporalSOM` uses it.
        """
        return self._winners(self._open(X), lengths)

    def match(self, X: Any, lengths: Any = None) -> Matches:
        """Return each row's `best` and `second` node, and its `distance` to the best."""
        return self._matches(self._open(X), lengths)

    def transform(self, X: Any) -> Any:
        """Return the distance from each row to each node, shape (n, nodes)."""
        codebook = self._learned.codebook
        like = [np.empty((0, len(codebook.nodes)))]
        return self._open(X).per_row(codebook.distances, like, self._backend())[0]

    def to_training_space(self, X: Any) -> Any:
        """Return rows where `weights_` live: scaled, and of unit length under an angular metric."""
        task = partial(_training_rows, codebook=self._learned.codebook)
        like = [np.empty((0, self.n_features_in_))]
        return self._open(X).per_row(task, like, self._backend())[0]

    def assign(self, X: Any, n_clusters: int | None = None, *, lengths: Any = None) -> pd.DataFrame:
        """Return `node`, `row`, `col`, `distance` and, if asked, `cluster` on the index of `X`.

        A row with no usable value has −1 throughout and distance NaN.
        """
        source = self._open_local(X, "assign")
        node, _, distance = self._matches(source, lengths)
        row, col = np.where(node < 0, -1, np.divmod(node, self.lattice_.cols))
        table = {"node": node, "row": row, "col": col, "distance": distance}
        if n_clusters is not None:
            table["cluster"] = np.append(self.cluster(n_clusters).ravel(), -1)[node]
        return pd.DataFrame(table, index=source.index)

    def quantization_error(self, X: Any, *, lengths: Any = None) -> float:
        """Return the mean distance from a row to its node, under the map's metric."""
        return self._errors(self._open(X), lengths)[0]

    def topographic_error(self, X: Any, diagonal: bool = True, *, lengths: Any = None) -> float:
        """Return the share of rows whose two best nodes are not neighbours.

        With `diagonal`, a node of a square lattice has 8 neighbours, else 4; a hex node has 6.
        """
        return self._errors(self._open(X), lengths, diagonal=diagonal)[1]

    def score(self, X: Any, y: Any = None, *, lengths: Any = None) -> float:  # noqa: ARG002
        """Return 1 − QE/QE₁ − TE for model selection; higher is better.

        QE₁ is the error of a single node at the prototypes' mean, which removes the data's scale.
        """
        source, codebook = self._open(X), self._learned.codebook
        error, topographic = self._errors(source, lengths)
        center = codebook.nodes.mean(axis=0, keepdims=True)
        single = replace(codebook, lattice=Lattice(1, 1), nodes=center)
        task = partial(_sum_matches, codebook=single, context=None, diagonal=True)
        n_rows, total, _ = source.reduce(task, add, self._backend())[:, 0]
        return float(1 - (error * n_rows / total if total else 1) - topographic)

    def hits(self, X: Any, *, lengths: Any = None) -> Ints:
        """Return the number of rows on each node, shape (rows, cols)."""
        counts: Floats = self._sum(partial(_sum_matches, diagonal=True), self._open(X), lengths)[0]
        return counts.astype(np.int64).reshape(self.lattice_.shape)

    def umatrix(self, expanded: bool = False) -> Floats:
        """Return each node's mean Euclidean distance to its neighbours, shape (rows, cols).

        The `expanded` form, (2·rows − 1, 2·cols − 1), also has a cell between each two nodes.
        """
        return (expanded_umatrix if expanded else node_umatrix)(self.weights_, self.lattice_)

    def label_nodes(self, X: Any, y: Any, *, lengths: Any = None) -> Array:
        """Return each node's commonest label, shape (rows, cols); None where it has no rows."""
        nodes = np.asarray(self._winners(self._open(X), lengths))
        return majority_labels(nodes, y, self.lattice_)

    def cluster(self, n_clusters: int | None = None, method: str = "graph") -> Ints:
        """Return each node's cluster, shape (rows, cols); without `n_clusters`, suggest how many.

        "graph" follows the links between each row's two best nodes, so clusters can have any
        shape. "ward" merges prototypes by Ward's criterion.
        """
        weights = self.weights_.reshape(self.lattice_.n_nodes, -1)
        return cluster_nodes(weights, self.lattice_, self._learned.links, n_clusters, method)

    def node_errors(self, X: Any, *, lengths: Any = None) -> pd.DataFrame:
        """Return by node: `hits`, `qe` under the metric, and in the user's units `mae`, `mse`,
        `rmse` and `mape` (in percent, skipping zeros). A node without rows has NaN.

        The last four compare values position by position, also under DTW and cross-correlation.
        """  # noqa: D205
        return quality.error_table(self._sum(_sum_errors, self._open(X), lengths))

    def anomaly_score(self, X: Any, *, lengths: Any = None) -> Any:
        """Return each row's distance to its node, in units that 99% of the training rows stay in.

        So a score above 1 is unusual. A map that holds weights only gives the plain distance.
        """
        return self.match(X, lengths).distance / (self._learned.usual_distance or 1.0)

    def impute(self, X: Any, *, lengths: Any = None) -> Any:
        """Return `X` with each gap filled from its row's node, in the user's units.

        A DataFrame comes back whole, as pandas. A row with no usable value stays empty.
        """
        source = self._open_local(X, "impute")
        task = partial(_fill_gaps, **self._bind(source, lengths))
        (filled,) = source.per_row(task, [np.empty((0, source.schema.n_columns))], self._backend())
        if source.index is None:
            return filled
        frame = to_pandas(X).copy()
        if isinstance(X, pd.Series) and len(frame) != len(filled):
            frame = frame.T.infer_objects()  # one row, as df.loc[label] gives it
        names = column_names(frame.columns)
        for k in np.flatnonzero(np.isnan(source.table.values).any(axis=0)).tolist():
            position = names.index(source.schema.names[k]) if source.schema.names else k
            frame.isetitem(position, fill_column(frame.iloc[:, position], filled[:, k]))
        return frame

    def trajectory(self, X: Any, lengths: Any = None) -> Trajectory:
        """Return the path of consecutive rows over the map; `lengths` cuts them into sequences."""
        return Trajectory(np.asarray(self._winners(self._open(X), lengths)), self.lattice_, lengths)

    def _temporal(self, source: Source, lengths: Any) -> TemporalSettings | None:  # noqa: ARG002
        """Return the temporal context's settings for these rows; a plain map has none."""
        return None

    def _backend(self) -> Backend:
        return get_backend(self._learned.codebook.backend, self.n_jobs)

    def _open(self, X: Any) -> Source:
        return matching_source(X, self.scaler_.schema)

    def _open_local(self, X: Any, method: str) -> ArraySource:
        if is_dask(X):
            raise TypeError(
                f"{method} returns a table in memory, so it takes no Dask collection. Use "
                f"X.map_partitions(som.{method}) on a DataFrame, or predict or match."
            )
        return ArraySource(read_matching_table(X, self.scaler_.schema))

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
        sums = self._sum(partial(_sum_matches, diagonal=diagonal), source, lengths)
        n_rows, distance, n_apart = sums.sum(axis=1)
        if not n_rows:
            raise ValueError("X has no row with a value, so there is no error to measure.")
        return float(distance / n_rows), float(n_apart / n_rows)


# Tasks for one block of raw rows. They are plain functions so that Dask can send them.


def _training_rows(raw: Array, backend: Backend, codebook: Codebook) -> Sequence[Array]:
    codebook.prepare(raw, backend)  # refuses what the map could not match
    return [codebook.space.training_rows(raw)]


def _sum_matches(
    raw: Array,
    backend: Backend,
    codebook: Codebook,
    context: TemporalContext | None,
    diagonal: bool,
) -> Floats:
    matches = codebook.match(raw, backend, context)
    return quality.sum_matches(matches, codebook.lattice, diagonal=diagonal)


def _reconstruct(raw: Array, best: Ints, codebook: Codebook) -> Floats:
    scaler, metric = codebook.space.scaler, codebook.space.metric
    fitted = quality.reconstruct(
        (raw - scaler.center) / scaler.scale,
        codebook.space.to_training(codebook.nodes[best]),
        rescale=codebook.space.works_by_row,
        comparable=scaler.name in COLUMN_SCALINGS,
        shift=metric.centered or scaler.name.endswith("_sample"),
    )
    fitted[best < 0] = np.nan
    return scaler.inverse_transform(fitted)


def _sum_errors(
    raw: Array, backend: Backend, codebook: Codebook, context: TemporalContext | None
) -> Floats:
    matches = codebook.match(raw, backend, context)
    fitted = _reconstruct(raw, matches.best, codebook)
    return quality.sum_errors(raw, fitted, matches, len(codebook.nodes))


def _fill_gaps(
    raw: Array, backend: Backend, codebook: Codebook, context: TemporalContext | None
) -> Sequence[Array]:
    (best,) = codebook.winners(raw, backend, context)
    return [np.where(np.isnan(raw), _reconstruct(raw, best, codebook), raw)]
