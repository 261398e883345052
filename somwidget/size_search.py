"""Choosing a map's size by trying several."""

from collections.abc import Iterable, Sequence
from numbers import Integral
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, MetaEstimatorMixin, clone
from sklearn.utils import get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from ._core.lattice import suggest_side
from ._core.settings import Settings, choice, number, whole
from ._encoding.columns import open_training_columns
from ._input import Source, Table, spread_positions
from ._input.sample_weights import counted_rows
from ._supervised_som import SupervisedSOM
from ._types import Array, Floats, TableLike
from .som import SOM
from .temporal import TemporalSOM

CRITERIA = ("combined", "quantization_error", "topographic_error")
_MOST_TRIAL_ROWS = 500_000
_FEWEST_HELD_OUT = 20
# Stretching a smaller spread of TE to the full range would let chance decide.
_LEAST_TE_SPREAD = 0.05
# On a map this narrow nearly any two nodes touch, so a low TE says nothing.
_WIDEST_TRIVIAL_SIDE = 3


class _Part(NamedTuple):
    """The rows that trials train on or are measured on."""

    rows: TableLike
    sample_weight: Any


class SizeSearch(MetaEstimatorMixin, BaseEstimator):  # type: ignore[misc]
    """Train square maps of several sizes, and keep the one that balances QE and TE best.

    QE alone prefers the largest map, and TE alone the smallest. So both are measured on held-out
    rows and scaled from 0 (best) to 1 (worst), and the lowest mean wins; a tie goes to the lower
    QE. Maps of up to 3×3 nodes, which can hardly twist, count as worst in TE.

    Parameters
    ----------
    som : SOM, optional
        The settings to train with; its `shape` is replaced. It is not changed.
    sizes : list of int, optional
        The sides to try. By default, the side of the 5√n rule and two on either side of it.
    criterion : {"combined", "quantization_error", "topographic_error"}
        What to minimise.
    holdout : float
        The share of rows kept out of the trials to measure them. Where that is under 20 rows, and
        for a `TemporalSOM`, the training rows are measured instead.

    Attributes
    ----------
    best_estimator_ : SOM
        The map of the best size, trained on all rows.
    best_side_ : int
        Its side.
    results_ : DataFrame
        By trial: `side`, `quantization_error`, `topographic_error` and `score` (lower is better).

    Examples
    --------
    >>> X = np.random.default_rng(0).uniform(size=(300, 2))
    >>> SizeSearch(SOM(), sizes=[2, 8]).fit(X).best_estimator_.weights_.shape
    (8, 8, 2)
    """

    def __init__(
        self,
        som: SOM | None = None,
        sizes: Sequence[int] | None = None,
        *,
        criterion: str = "combined",
        holdout: float = 0.2,
    ) -> None:
        self.som = som
        self.sizes = sizes
        self.criterion = criterion
        self.holdout = holdout

    def fit(
        self, X: TableLike, y: Any = None, *, lengths: Any = None, sample_weight: Any = None
    ) -> Self:
        """Try each size, then train the best on all of `X`.

        Parameters
        ----------
        X : table
            The training rows.
        y : array, Series or the name of a column of X, optional
            The target of a supervised map.
        lengths : array of int, optional
            The number of rows in each sequence, for a `TemporalSOM`.
        sample_weight : array, Series or the name of a column of X, optional
            How many rows each row counts as. A row is held out with all its weight.

        Returns
        -------
        self
        """
        som = SOM() if self.som is None else self.som
        if not isinstance(som, SOM):
            raise TypeError(f"som must be a SOM, as in SizeSearch(SOM()); got {som!r:.60}.")
        criterion = choice("criterion", self.criterion, CRITERIA)
        holdout = number("holdout", self.holdout, 0, 0.9)
        if isinstance(som, SupervisedSOM):
            chosen = som._weighted_columns(X, y, sample_weight)
        else:
            encoding = Settings.of(som).encoding
            chosen = open_training_columns(X, som.columns, encoding, sample_weight=sample_weight)
        source = chosen.source
        sides = self._sides(counted_rows(source))
        candidates = [_resized(som, side, turn) for turn, side in enumerate(sides)]
        if isinstance(som, TemporalSOM):
            trials = [clone(c) for c in candidates]
            train = test = _Part(X, sample_weight)
        else:
            # A target acts on the map only through the columns' weights, so trials are plain maps.
            plain = [{name: getattr(c, name) for name in SOM().get_params()} for c in candidates]
            trials = [SOM(**{**settings, "column_weights": chosen.weights}) for settings in plain]
            (train, test), lengths = _split(source, holdout), None
        errors = np.array([_measure(trials.pop(0), train, test, lengths) for _ in sides])
        scores = _score(np.array(sides), errors[:, 0], errors[:, 1], criterion)
        best = int(np.lexsort((errors[:, 0], scores.round(12)))[0])
        self.best_estimator_: SOM = candidates[best].fit(
            X, y, lengths=lengths, sample_weight=sample_weight
        )
        self.best_side_ = sides[best]
        self.results_ = pd.DataFrame(
            {"side": sides, **dict(zip(CRITERIA[1:], errors.T, strict=True)), "score": scores}
        )
        return self

    @property
    def n_features_in_(self) -> int:
        """The number of columns trained on."""
        return self.best_estimator_.n_features_in_

    @property
    def classes_(self) -> Any:
        """The labels, if the best map is a `SOMClassifier`."""
        return self.best_estimator_.classes_

    def predict(self, X: TableLike, lengths: Any = None) -> Any:
        """Return what the best map predicts.

        Parameters
        ----------
        X : table
            Rows with the columns that the map was trained on.
        lengths : array of int, optional
            The number of rows in each sequence, for a `TemporalSOM`.

        Returns
        -------
        ndarray
            Each row's node, or its class or value under a supervised map.
        """
        check_is_fitted(self)
        return self.best_estimator_.predict(X, lengths)

    @available_if(lambda search: hasattr(search.som, "predict_proba"))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: TableLike) -> Any:
        """Return the probability of each class under the best map, a `SOMClassifier`.

        Parameters
        ----------
        X : table
            Rows with the columns that the map was trained on.

        Returns
        -------
        ndarray of shape (n, classes)
        """
        check_is_fitted(self)
        return self.best_estimator_.predict_proba(X)

    def score(self, X: TableLike, y: Any = None, **options: Any) -> float:
        """Return the best map's own score; higher is better.

        Parameters
        ----------
        X : table
            Rows with the columns that the map was trained on.
        y : array, Series or the name of a column of X, optional
            The true target, for a supervised map.
        **options
            Passed on to the best map's `score`.

        Returns
        -------
        float
        """
        check_is_fitted(self)
        return self.best_estimator_.score(X, y, **options)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        inner = get_tags(self.som if isinstance(self.som, SOM) else SOM())
        tags.input_tags, tags.target_tags = inner.input_tags, inner.target_tags
        tags.estimator_type, tags.classifier_tags = inner.estimator_type, inner.classifier_tags
        tags.regressor_tags = inner.regressor_tags
        return tags

    def _sides(self, n_rows: int) -> list[int]:
        if self.sizes is None:
            middle = suggest_side(n_rows)
            return list(range(max(2, middle - 2), middle + 3))
        if not isinstance(self.sizes, Iterable):
            raise TypeError(f"sizes must be a list of sides, as in [8, 12]; got {self.sizes!r}.")
        sides = sorted({whole("Each of sizes", side, 1) for side in self.sizes})
        if not sides:
            raise ValueError("sizes is empty. List the sides to try, or pass None.")
        return sides


def _resized(som: SOM, side: int, turn: int) -> SOM:
    """Return an unfitted copy with its own seed, checked before any trial has run."""
    resized: SOM = clone(som).set_params(shape=None)
    resized.shape = Settings.of(resized).square_lattice(side).shape
    if isinstance(som.random_state, Integral):
        resized.random_state = int(som.random_state) + turn
    Settings.of(resized)  # given weights must have this shape
    return resized


def _split(source: Source, holdout: float) -> tuple[_Part, _Part]:
    """Return the rows to train on and to measure, with the columns already chosen."""
    weights = source.weights
    if weights is None:
        positions = spread_positions(source.n_rows, _MOST_TRIAL_ROWS)
    else:
        counted = np.flatnonzero(weights)
        positions = counted[spread_positions(len(counted), _MOST_TRIAL_ROWS)]
    rows = source.take(positions)
    usable = (
        np.arange(len(rows)) if source.is_sparse else np.flatnonzero(~np.isnan(rows).all(axis=1))
    )
    n_held_out = round(holdout * len(usable))
    held_out = np.zeros(len(rows), bool)
    held_out[np.random.default_rng(0).permutation(usable)[:n_held_out]] = True
    parts: Any = (slice(None),) * 2 if n_held_out < _FEWEST_HELD_OUT else (~held_out, held_out)
    train, test = (
        _Part(
            Table(rows[part], source.schema, left_out=source.left_out),
            None if weights is None else weights[positions][part],
        )
        for part in parts
    )
    return train, test


def _measure(trial: SOM, train: _Part, test: _Part, lengths: Any) -> tuple[float, float]:
    trial.fit(train.rows, lengths=lengths, sample_weight=train.sample_weight)
    return (
        trial.quantization_error(test.rows, lengths=lengths, sample_weight=test.sample_weight),
        trial.topographic_error(test.rows, lengths=lengths, sample_weight=test.sample_weight),
    )


def _score(sides: Array, error: Floats, twists: Floats, criterion: str) -> Floats:
    by_error: Floats = (error - error.min()) / (np.ptp(error) or 1)
    by_twists = np.ones(len(sides))
    telling = sides > _WIDEST_TRIVIAL_SIDE
    if telling.any():
        shares = twists[telling]
        by_twists[telling] = (shares - shares.min()) / max(np.ptp(shares), _LEAST_TE_SPREAD)
    choices = ((by_error + by_twists) / 2, by_error, by_twists)
    return choices[CRITERIA.index(criterion)]
