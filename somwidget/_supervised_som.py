"""The estimator that the classifier and the regressor extend."""

import threading
from collections.abc import Callable, Generator, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.exceptions import NotFittedError

from ._backends import CancelledError, get_backend
from ._core.fields import settings_for_rows
from ._core.loop import Training
from ._core.metrics import MetricLike
from ._core.records import Epoch, Step
from ._core.settings import Settings
from ._encoding.columns import TrainingColumns, open_training_columns
from ._encoding.sparse_fitting import fit_any_space
from ._input import ColumnChoice
from ._input.frames import label_text
from ._input.named_labels import is_column_label
from ._input.sample_weights import read_sample_weight
from ._supervised.predictor import Predictor
from ._supervised.supervision import Supervision, supervision_strength
from ._supervised.targets import Paired, Target, pair_target
from ._types import Array, Floats, TableLike
from .som import SOM, Ends


@dataclass(frozen=True, eq=False)
class SupervisedEpoch(Epoch):
    """An epoch that keeps the examples, so that `at` can give its nodes their models."""

    supervision: Supervision = field(repr=False)


class SupervisedSOM(SOM):
    """A map that a target shapes, with a model on each node."""

    _read_target: Callable[[Any, int, Floats | None], Target]
    _what_it_learns: str
    _why_no_chunks = "its columns' relevance and its nodes' models need the rows themselves"
    # A map from `at` fits its nodes' models only when they are first asked for.
    _predictor: Predictor | Supervision | None = None

    def __init__(
        self,
        shape: int | tuple[int, int] | None = None,
        *,
        supervision: float | str = "auto",
        metric: MetricLike = "euclidean",
        p: float = 3,
        dtw_band: int | None = None,
        topology: str = "hex",
        toroidal: bool = False,
        init: str | Array = "pca",
        schedule: str = "exponential",
        adaptive: bool = False,
        sigma: Ends = None,
        learning_rate: Ends = None,
        algorithm: str = "batch",
        shuffle: bool = True,
        neighborhood: str = "gaussian",
        epochs: int = 50,
        tol: float | None = None,
        subsample: bool | str = "auto",
        scaling: str = "auto",
        columns: Sequence[Hashable] | None = None,
        categories: bool | str = "auto",
        transforms: Mapping[Any, Any] | None = None,
        column_weights: Mapping[Any, float] | ArrayLike | None = None,
        backend: str = "auto",
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: bool | None = None,
    ) -> None:
        super().__init__(
            shape,
            metric=metric,
            p=p,
            dtw_band=dtw_band,
            topology=topology,
            toroidal=toroidal,
            init=init,
            schedule=schedule,
            adaptive=adaptive,
            sigma=sigma,
            learning_rate=learning_rate,
            algorithm=algorithm,
            shuffle=shuffle,
            neighborhood=neighborhood,
            epochs=epochs,
            tol=tol,
            subsample=subsample,
            scaling=scaling,
            columns=columns,
            categories=categories,
            transforms=transforms,
            column_weights=column_weights,
            backend=backend,
            n_jobs=n_jobs,
            random_state=random_state,
            verbose=verbose,
        )
        self.supervision = supervision

    @property
    def relevance_(self) -> "pd.Series[float]":
        """How much each trained column says about the target, as shares that sum to 1."""
        relevance = self._from_training("relevance_", self._taught.relevance)
        names = pd.Index(self.scaler_.expansion.column_names, name="column")
        return pd.Series(relevance, names, name="relevance", copy=True)

    def iter_fit(
        self,
        X: TableLike,
        y: Any = None,
        *,
        lengths: Any = None,
        sample_weight: Any = None,
        cancel: threading.Event | None = None,
    ) -> Generator[Epoch, None, None]:
        """Weigh the columns, train as `SOM.iter_fit` does, and then fit the nodes' models.

        Parameters
        ----------
        X : table
            An array, DataFrame, ``np.memmap`` or Dask collection.
        y : array, Series or the name of a column of X
            The target. A Series is matched to a DataFrame by its index.
        lengths : optional
            Ignored.
        sample_weight : array, Series or the name of a column of X, optional
            How many rows each row counts as.
        cancel : threading.Event, optional
            Setting it, from any thread, ends the fit early and leaves the estimator as it was.

        Returns
        -------
        generator of Epoch
            The epochs of the final map. `at` turns one into a map that predicts.
        """
        try:
            training, supervision = self._supervised_training(X, y, lengths, cancel, sample_weight)
            records = training.run()
            while True:
                try:
                    yield SupervisedEpoch(**vars(next(records)), supervision=supervision)
                except StopIteration as end:
                    fit = end.value
                    break
            backend = get_backend(fit.codebook.backend, self.n_jobs, cancel)
            predictor = supervision.predictor(fit.codebook, backend)
        except CancelledError:
            return
        self._fit, self._predictor = fit, predictor

    def iter_steps(
        self,
        X: TableLike,
        first_epoch: int = 1,
        *,
        y: Any = None,
        lengths: Any = None,
        sample_weight: Any = None,
    ) -> Iterator[Step]:
        """Replay online training one row at a time. The estimator itself does not change.

        Parameters
        ----------
        X : table
            An array, DataFrame or ``np.memmap``.
        first_epoch : int
            The epoch from which steps are yielded.
        y : array, Series or the name of a column of X
            The target, as for `fit`.
        lengths : optional
            Ignored.
        sample_weight : array, Series or the name of a column of X, optional
            How many rows each row counts as.

        Returns
        -------
        iterator of Step
        """
        return self._steps(
            lambda: self._supervised_training(X, y, lengths, None, sample_weight)[0], first_epoch
        )

    def at(self, epoch: Epoch) -> Self:
        """Return a fitted copy of this estimator that predicts from the weights of an epoch.

        Parameters
        ----------
        epoch : Epoch
            A record from `iter_fit`.

        Returns
        -------
        SOMClassifier or SOMRegressor
        """
        som = super().at(epoch)
        som._predictor = getattr(epoch, "supervision", None)
        return som

    def fit_predict(
        self, X: TableLike, y: Any = None, *, lengths: Any = None, sample_weight: Any = None
    ) -> Any:
        """Train, and return the prediction for each row.

        Parameters
        ----------
        X : table
            An array, DataFrame, ``np.memmap`` or Dask collection.
        y : array, Series or the name of a column of X
            The target.
        lengths : optional
            Ignored.
        sample_weight : array, Series or the name of a column of X, optional
            How many rows each row counts as.

        Returns
        -------
        ndarray
        """
        return self.fit(X, y, lengths=lengths, sample_weight=sample_weight).predict(X)

    def __getstate__(self) -> dict[str, Any]:
        # The examples are training rows, which a pickle must not take along.
        if isinstance(self._predictor, Supervision):
            self._predictor = self._taught
        state: dict[str, Any] = super().__getstate__()
        return state

    @property
    def _taught(self) -> Predictor:
        if isinstance(self._predictor, Supervision):
            self._predictor = self._predictor.predictor(self._learned.codebook, self._backend())
        if self._predictor is None:
            raise NotFittedError(
                f"This {type(self).__name__} has no {self._what_it_learns}: only fit(X, y) teaches "
                "the nodes. For the nodes themselves, use match or assign."
            )
        return self._predictor

    def _supervised_training(
        self, X: TableLike, y: Any, lengths: Any, cancel: threading.Event | None, sample_weight: Any
    ) -> tuple[Training, Supervision]:
        X, y, supervision = self._split(X, y, sample_weight)
        return self._training(
            X, lengths, cancel, y, supervision.shape_space, sample_weight
        ), supervision

    def _weighted_columns(self, X: TableLike, y: Any, sample_weight: Any) -> TrainingColumns:
        """Return the columns that a fit would train on, with the weights that it would give."""
        (X, y, supervision), settings = self._split(X, y, sample_weight), Settings.of(self)
        chosen = open_training_columns(X, self.columns, settings.encoding, y, sample_weight)
        settings = settings_for_rows(settings, self.scaling, chosen.source)
        backend = get_backend(settings.backend, self.n_jobs)
        fitted = fit_any_space(chosen, settings.scaling, settings.metric, backend)
        space = supervision.shape_space(chosen, fitted, backend).space
        return chosen._replace(weights=space.encoding.weights)

    def _split(
        self, X: TableLike, y: Any, sample_weight: Any
    ) -> tuple[TableLike, Any, Supervision]:
        settings, strength = Settings.of(self), supervision_strength(self.supervision)
        X, y, n_rows, named = self._pair(X, y)
        supervision = Supervision(partial(self._read_target, y, n_rows), settings, strength)
        settings.encoding.refuse_targets([label_text(label) for label in named])
        # `columns` and `sample_weight` must find what they name. The target is then left out as
        # its copies are.
        listed = [*(ColumnChoice(self.columns).columns or ())]
        listed += [label_text(sample_weight)] if is_column_label(X, sample_weight) else []
        dropped = [label for label in named if label_text(label) not in listed]
        return X.drop(columns=dropped) if dropped else X, y, supervision

    def _pair(self, X: TableLike, y: Any) -> Paired:
        return pair_target(X, y, type(self).__name__)

    def _score_weights(self, X: TableLike, sample_weight: Any, n_rows: int) -> Floats:
        given = (
            None if sample_weight is None else read_sample_weight(X, sample_weight, self._open(X))
        )
        return np.ones(n_rows) if given is None else given

    def _by_row(self, task: Callable[..., Sequence[Array]], X: TableLike, like: Array) -> Array:
        """Return what a task of the predictor gives for each row, in memory also for Dask."""
        bound = partial(task, codebook=self._learned.codebook)
        return np.asarray(self._open(X).per_row(bound, [like], self._backend())[0])

    def _by_node(self, values: Array) -> Array:
        return values.reshape(*self.lattice_.shape, *values.shape[1:])
