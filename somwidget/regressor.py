"""A map that predicts numbers."""

from typing import Any, cast

import numpy as np
from sklearn.base import MultiOutputMixin, RegressorMixin
from sklearn.metrics import r2_score

from ._supervised.predictor import Numbers
from ._supervised.targets import number_target, read_numbers, target_names
from ._supervised_som import SupervisedSOM
from ._types import Floats, TableLike


class SOMRegressor(MultiOutputMixin, RegressorMixin, SupervisedSOM):  # type: ignore[misc]
    """A self-organizing map that predicts one or several numbers.

    Columns count on the map by what they say about the targets. Each node then gets a small linear
    model, fitted to the rows around it, and a row is predicted by its best matching unit. Rows
    without a target shape the map too. `predict` returns numbers; `assign` gives the nodes.

    Parameters
    ----------
    supervision : "auto" or float
        How far the columns are weighed by their relevance, from 0 (not at all) to 1.

    The other parameters are those of `SOM`.

    Examples
    --------
    >>> from somwidget import datasets
    >>> penguins = datasets.penguins().data
    >>> model = SOMRegressor().fit(penguins, "body_mass_g")
    >>> model.score(penguins, "body_mass_g") > 0.85
    True
    >>> model.fit(penguins, ["body_mass_g", "bill_depth_mm"]).predict(penguins).shape
    (344, 2)
    """

    _read_target = staticmethod(number_target)
    _what_it_learns = "targets"

    @property
    def node_predictions_(self) -> Floats:
        """The prediction at each prototype, shape (rows, cols) or (rows, cols, targets)."""
        return self._by_node(self._as_given(self._taught.by_node))

    @property
    def _numbers(self) -> Numbers:
        return cast("Numbers", self._taught.output)

    def predict(self, X: TableLike, lengths: Any = None) -> Floats:  # noqa: ARG002
        """Return each row's predicted targets.

        Parameters
        ----------
        X : table
            Rows with the columns that the map was trained on.
        lengths : optional
            Ignored.

        Returns
        -------
        ndarray of shape (n,) or (n, targets), as `y` was
            The mean of the training targets for a row with no usable value.
        """
        like = np.empty((0, len(self._numbers.center)))
        return self._as_given(self._by_row(self._taught.predict, X, like))

    def score(
        self, X: TableLike, y: Any = None, sample_weight: Any = None, *, lengths: Any = None
    ) -> float:
        """Return R² on the rows that have a target; for several targets, the mean of theirs.

        Parameters
        ----------
        X : table
            Rows with the columns that the map was trained on.
        y : array, Series, DataFrame or the names of columns of X
            The true targets.
        sample_weight : array, Series or the name of a column of X, optional
            How much each row counts.
        lengths : optional
            Ignored.

        Returns
        -------
        float
        """
        paired = self._pair(X, y)
        predicted = self.predict(paired.X, lengths).reshape(paired.n_rows, -1)
        truth = read_numbers(paired.y, paired.n_rows).reshape(paired.n_rows, -1)
        if truth.shape != predicted.shape:
            raise ValueError(
                f"The map predicts {predicted.shape[1]} target(s), but y has {truth.shape[1]}."
            )
        names, fitted = target_names(paired.y), self._numbers.names
        if names and fitted and set(names) == set(fitted):
            truth = truth[:, [names.index(name) for name in fitted]]
        weights = self._score_weights(paired.X, sample_weight, paired.n_rows)
        scores = [
            r2_score(true[known], guess[known], sample_weight=weights[known])
            for true, guess, known in zip(truth.T, predicted.T, ~np.isnan(truth.T), strict=True)
        ]
        return float(np.mean(scores))

    def _as_given(self, predicted: Floats) -> Floats:
        return predicted[:, 0] if self._numbers.is_flat else predicted
