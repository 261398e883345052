"""A map that predicts classes."""

from typing import Any, cast

import numpy as np
from sklearn.base import ClassifierMixin

from ._supervised.predictor import Classes
from ._supervised.targets import class_target, read_classes
from ._supervised_som import SupervisedSOM
from ._types import Array, Floats, TableLike


class SOMClassifier(ClassifierMixin, SupervisedSOM):  # type: ignore[misc]
    """A self-organizing map that predicts a class, with calibrated probabilities.

    Columns count on the map by what they say about the classes. Each node then gets a small linear
    model, fitted to the rows around it, and a row is predicted by its best matching unit. Rows
    without a label shape the map too. `predict` returns classes; `assign` gives the nodes.

    Parameters
    ----------
    supervision : "auto" or float
        How far the columns are weighed by their relevance, from 0 (not at all) to 1.

    The other parameters are those of `SOM`.

    Examples
    --------
    >>> from somwidget import datasets
    >>> penguins = datasets.penguins()
    >>> model = SOMClassifier().fit(penguins.data, penguins.labels)
    >>> model.predict(penguins.data.head(2)).tolist()
    ['Adelie', 'Adelie']
    >>> model.relevance_.idxmax()
    'bill_length_mm'
    """

    _read_target = staticmethod(class_target)
    _what_it_learns = "classes"

    @property
    def classes_(self) -> Array:
        """The distinct labels, sorted."""
        return self._classes.labels

    @property
    def class_prior_(self) -> Floats:
        """Each class's share of the labelled training rows."""
        return self._classes.priors

    @property
    def node_probabilities_(self) -> Floats:
        """The probability of each class at each prototype, shape (rows, cols, classes)."""
        return self._by_node(self._taught.by_node)

    @property
    def _classes(self) -> Classes:
        return cast("Classes", self._taught.output)

    def predict(self, X: TableLike, lengths: Any = None) -> Array:  # noqa: ARG002
        """Return each row's likeliest class.

        Parameters
        ----------
        X : table
            Rows with the columns that the map was trained on.
        lengths : optional
            Ignored.

        Returns
        -------
        ndarray of shape (n,)
            The commonest class for a row with no usable value.
        """
        predicted: Array = self.classes_[self._by_row(self._taught.likeliest, X, np.empty(0, int))]
        return predicted

    def predict_proba(self, X: TableLike) -> Floats:
        """Return each row's probability of each of `classes_`.

        Parameters
        ----------
        X : table
            Rows with the columns that the map was trained on.

        Returns
        -------
        ndarray of shape (n, classes)
            `class_prior_` for a row with no usable value.

        Examples
        --------
        >>> from somwidget import datasets
        >>> penguins = datasets.penguins()
        >>> model = SOMClassifier().fit(penguins.data, penguins.labels)
        >>> model.predict_proba(penguins.data.head(1)).round(1).tolist()
        [[1.0, 0.0, 0.0]]
        """
        return self._by_row(self._taught.predict, X, np.empty((0, len(self.classes_))))

    def score(
        self, X: TableLike, y: Any = None, sample_weight: Any = None, *, lengths: Any = None
    ) -> float:
        """Return the share of the labelled rows whose class is predicted.

        Parameters
        ----------
        X : table
            Rows with the columns that the map was trained on.
        y : array, Series or the name of a column of X
            The true classes.
        sample_weight : array, Series or the name of a column of X, optional
            How much each row counts.
        lengths : optional
            Ignored.

        Returns
        -------
        float
        """
        paired = self._pair(X, y)
        predicted = self.predict(paired.X, lengths)
        codes, classes = read_classes(paired.y, paired.n_rows)
        labelled = codes >= 0
        correct = predicted[labelled].astype(object) == classes[codes[labelled]].astype(object)
        weights = self._score_weights(paired.X, sample_weight, paired.n_rows)
        return float(np.average(correct, weights=weights[labelled]))
