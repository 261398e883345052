"""A map whose nodes carry class labels."""

import threading
import warnings
from collections.abc import Generator
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.exceptions import DataConversionWarning, NotFittedError

from ._backends import Backend, CancelledError, get_backend
from ._backends.protocol import Rows
from ._core.codebook import MAX_WEIGHTS, Codebook
from ._core.lattice import Lattice
from ._core.records import Epoch
from ._core.settings import Settings
from ._input import ColumnChoice, align_labels, training_source
from ._types import Array, Floats, Ints
from .analysis.labels import NodeClasses, count_labels, encode_labels
from .som import SOM

# Under one vote, so that a neighbour settles ties but never overrules a node's own rows.
_NEIGHBOR_VOTE = 0.5


class SOMClassifier(ClassifierMixin, SOM):  # type: ignore[misc]
    """A self-organizing map that predicts the class of the rows on each node.

    It takes the parameters of `SOM`, and the labels play no part in training. Rows whose label is
    missing shape the map but have no vote. A node without votes borrows from the two nearest
    prototypes that have some, and a row with no usable value gets the commonest class.

    `predict` returns classes; `match` and `assign` give the nodes.

    Examples
    --------
    >>> X = [[0.0], [0.1], [0.2], [5.0], [5.1], [5.2]]
    >>> model = SOMClassifier(shape=(1, 6)).fit(X, ["low", "low", None, "high", "high", "high"])
    >>> model.predict([[0.3], [4.0]]).tolist()
    ['low', 'high']
    """

    _classes: NodeClasses | None

    @property
    def classes_(self) -> Array:
        """The distinct labels, sorted."""
        return self._labelled.classes

    @property
    def class_prior_(self) -> Floats:
        """Each class's share of the labelled training rows."""
        return self._labelled.priors

    @property
    def node_probabilities_(self) -> Floats:
        """The probability of each class on each node, shape (rows, cols, classes)."""
        return self._labelled.probabilities

    @property
    def _labelled(self) -> NodeClasses:
        classes: NodeClasses | None = getattr(self, "_classes", None)
        if classes is None:
            raise NotFittedError(
                f"This {type(self).__name__} has no classes: only a finished fit(X, y) labels the "
                "nodes. For the nodes themselves, use match or assign."
            )
        return classes

    def iter_fit(
        self, X: Any, y: Any = None, *, lengths: Any = None, cancel: threading.Event | None = None
    ) -> Generator[Epoch, None, None]:
        """Train as `SOM.iter_fit` does, then label the nodes by `y`."""
        source = training_source(X, ColumnChoice(self.columns, categories=True))
        n_rows, y = source.n_rows, align_labels(y, source.index, source.n_rows)
        codes, classes = _read_classes(y, n_rows)
        n_nodes = Settings.of(self).lattice(n_rows).n_nodes
        if n_nodes * len(classes) > MAX_WEIGHTS:
            raise ValueError(
                f"{len(classes):,} classes on {n_nodes:,} nodes are past the limit of "
                f"{MAX_WEIGHTS:,} probabilities. Use a smaller shape or fewer classes."
            )
        try:
            fit = yield from self._training(X, lengths, cancel, y).run()  # type: ignore[misc]
            votes = np.zeros((n_nodes, len(classes)))
            node, code, count = count_labels(np.asarray(fit.labels), codes)
            votes[node, code] = count
            backend = get_backend(fit.codebook.backend, self.n_jobs, cancel)
            probabilities = _share_votes(votes, fit.codebook, backend)
        except CancelledError:
            return
        priors = votes.sum(axis=0) / votes.sum()
        self._fit, self._classes = fit, NodeClasses(classes, priors, probabilities)

    def predict(self, X: Any, lengths: Any = None) -> Array:
        """Return each row's likeliest class."""
        classes, priors, probabilities = self._labelled
        by_node = np.append(probabilities.argmax(axis=-1).ravel(), priors.argmax())
        predicted: Array = classes[by_node[np.asarray(super().predict(X, lengths))]]
        return predicted

    def predict_proba(self, X: Any) -> Floats:
        """Return each row's probability of each of `classes_`, shape (n, classes)."""
        classes, priors, probabilities = self._labelled
        nodes = np.asarray(super().predict(X))
        by_row: Floats = probabilities.reshape(-1, len(classes))[nodes]
        by_row[nodes < 0] = priors
        return by_row

    def fit_predict(self, X: Any, y: Any = None, *, lengths: Any = None) -> Array:
        """Train, and return each row's likeliest class."""
        return self.fit(X, y, lengths=lengths).predict(X)

    def score(
        self, X: Any, y: Any = None, sample_weight: Any = None, *, lengths: Any = None
    ) -> float:
        """Return the share of the labelled rows whose class is predicted."""
        predicted = self.predict(X, lengths)
        codes, classes = _read_classes(y, len(predicted))
        labelled = codes >= 0
        correct = predicted[labelled].astype(object) == classes[codes[labelled]].astype(object)
        weights = None if sample_weight is None else np.asarray(sample_weight)[labelled]
        return float(np.average(correct, weights=weights))


def _read_classes(y: Any, n_rows: int) -> tuple[Ints, Array]:
    if y is None:
        raise ValueError("SOMClassifier requires y to be passed, but the target y is None.")
    codes, classes = encode_labels(y, n_rows)
    if len(getattr(y, "shape", ())) == 2:
        message = "A column-vector y was passed when a 1d array was expected."
        warnings.warn(DataConversionWarning(message), stacklevel=4)
    if not len(classes):
        raise ValueError("y holds no label: every one is missing (NaN).")
    for label in classes:
        if isinstance(label, Real) and not float(label).is_integer():
            raise ValueError(
                f"Unknown label type: y holds continuous values such as {label}, not classes. "
                "Bin them with pandas.cut(y, bins).astype(str), or pass y.astype(str)."
            )
    return codes, classes


def _share_votes(votes: Floats, codebook: Codebook, backend: Backend) -> Floats:
    """Return class probabilities by node, shape (rows, cols, classes)."""
    totals = votes.sum(axis=1, keepdims=True)
    voters = np.flatnonzero(totals)
    if not len(voters):
        raise ValueError("No row has both a label in y and a value in X.")
    # The search reads only the nodes, and takes rows as the metric normalizes them.
    lenders = replace(codebook, lattice=Lattice(1, 1), nodes=codebook.nodes[voters])
    rows = np.ascontiguousarray(codebook.space.metric.normalize(codebook.nodes), np.float32)
    best, second, _ = lenders.search(Rows(rows, False), backend)
    best, second = voters[best], voters[second]
    other = np.where(best == np.arange(len(votes)), second, best)
    shares = votes / np.maximum(totals, 1)
    filled: Floats = np.where(
        totals > 0,
        votes + _NEIGHBOR_VOTE * shares[other],
        shares[best] + _NEIGHBOR_VOTE * shares[second],
    )
    filled /= filled.sum(axis=1, keepdims=True)
    return filled.reshape(*codebook.lattice.shape, -1)
