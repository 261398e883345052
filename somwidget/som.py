"""The self-organizing map estimator."""

import copy
import os
import threading
import time
from collections.abc import Callable, Generator, Hashable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.metaestimators import available_if

from ._backends import Backend, CancelledError, get_backend
from ._core.codebook import Codebook, check_size
from ._core.fields import settings_for_rows
from ._core.loop import Training, check_trainable
from ._core.metrics import Metric, MetricLike
from ._core.records import Epoch, Fit, Step
from ._core.settings import Settings, check_weights, make_seed, whole
from ._core.sparse import fit_within_limit, why_not_trainable
from ._core.streaming import learn_chunk, with_first_chunk
from ._encoding.columns import TrainingColumns, open_training_columns
from ._encoding.encoding import Encoding
from ._encoding.fitting import FittedSpace
from ._encoding.scaling import Scaling
from ._encoding.space import Space
from ._encoding.sparse_fitting import fit_any_space
from ._fitted_map import FittedMap
from ._input import column_names
from ._input.containers import as_container
from ._types import Array, TableLike
from .analysis.clusters import Links

_SECONDS_BEFORE_BAR = 3.0

Ends = float | tuple[float, float] | None


def _learns_from_chunks(som: "SOM") -> bool:
    if som._why_no_chunks:
        raise AttributeError(f"{type(som).__name__} has no partial_fit: {som._why_no_chunks}.")
    return True


class SOM(FittedMap):
    """A self-organizing map.

    Parameters
    ----------
    shape : int or (rows, cols), optional
        The size of the map. By default it is square, with about 5√n nodes.
    metric : str or callable
        One of `METRICS`: "euclidean", "manhattan", "chebyshev", "minkowski", "cosine",
        "correlation", "dtw" or "cross_correlation"; any name that SciPy's ``cdist`` knows; or a
        function from ``(rows, nodes)`` in training space to their distance matrix.
    p : float
        Minkowski's exponent, at least 1.
    dtw_band : int, optional
        How many positions DTW may shift a value; unlimited by default.
    topology : {"hex", "square", "sphere"}
        Whether a node has 6 or 4 nearest neighbours.
    toroidal : bool
        Join opposite edges. A hex map then needs an even number of rows.
    init : str or array of shape (rows, cols, features)
        "pca", "random", "random_negative", "sample", or weights in training space.
    schedule : {"exponential", "linear", "cosine", "asymptotic"}
        The curve on which σ and η go from their start to their end.
    adaptive : bool
        Bend η's curve by how QE develops.
    sigma : float or (start, end), optional
        The neighbourhood's radius, by default from half the longer side to 0.8 (1 for a square
        lattice or a bubble), and down to 0.3 on a small map. At 0 the winner alone moves.
    learning_rate : float or (start, end), optional
        η, from 0 to 1. By default it is 1 for batch training, and 0.5 to 0.01 online.
    algorithm : {"batch", "online"}
        Move the nodes once an epoch, or after every row.
    shuffle : bool
        Take the rows of each online epoch in a new random order.
    neighborhood : {"gaussian", "bubble"}
        Whether the pull fades with lattice distance, or is full up to σ and nil beyond.
    epochs : int
        How many times every row is visited.
    tol : float, optional
        Once an epoch moves the nodes by less than this share of the data's spread, skip ahead in
        the schedule, or stop if σ is at its end.
    subsample : "auto" or False
        "auto" trains the early, wide-σ epochs of a batch fit of 30,000 rows or more on a growing
        sample. The last epochs always see every row.
    scaling : str
        One of `SCALINGS`. "auto" is "zscore_trimmed" for the Lp and Euclidean metrics and
        "mahalanobis", else "none". It leaves fields, images and sparse matrices unscaled.
    columns : list of str, optional
        The columns of a DataFrame to train on. By default, all that hold measurements.
        For a sparse matrix, the names of all its columns, such as its words.
    categories : "auto" or bool
        Whether to train on category columns. "auto" does if they outnumber the measurements, or
        if there is a target.
    transforms : dict, optional
        From a column to "log", "sqrt", "rank", "asinh", ("asinh", cofactor) or ("cyclic", period).
    column_weights : dict or array, optional
        How much each column counts: 2 equals a second copy of it, and 0 leaves it out. The columns
        of a tuple as a key share its weight. An array or a DataArray is broadcast over a field.
    backend : {"auto", "numba", "numpy"}
        "auto" is numba where it is installed.
    n_jobs : int, optional
        The number of threads, by default all usable cores. It never changes the map.
    random_state : int, Generator or RandomState, optional
        The seed of a random start and of the online order.
    verbose : bool, optional
        Whether `fit` shows a progress bar. By default it does after a few seconds.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(200, 3))
    >>> som = SOM(shape=(4, 6)).fit(X)
    >>> som.weights_.shape, som.predict(X).shape
    ((4, 6, 3), (200,))
    >>> list(som.assign(X, n_clusters=2).columns)
    ['node', 'row', 'col', 'distance', 'cluster']
    """

    _why_no_chunks = ""
    _unfinished: Fit | None = None  # set only on the copy that `resume` trains

    def __init__(
        self,
        shape: int | tuple[int, int] | None = None,
        *,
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
        self.shape = shape
        self.metric = metric
        self.p = p
        self.dtw_band = dtw_band
        self.topology = topology
        self.toroidal = toroidal
        self.init = init
        self.schedule = schedule
        self.adaptive = adaptive
        self.sigma = sigma
        self.learning_rate = learning_rate
        self.algorithm = algorithm
        self.shuffle = shuffle
        self.neighborhood = neighborhood
        self.epochs = epochs
        self.tol = tol
        self.subsample = subsample
        self.scaling = scaling
        self.columns = columns
        self.categories = categories
        self.transforms = transforms
        self.column_weights = column_weights
        self.backend = backend
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    @classmethod
    def from_weights(cls, weights: Any, **params: Any) -> Self:
        """Return a fitted, unscaled map with the given weights.

        Parameters
        ----------
        weights : array of shape (rows, cols, features)
        **params
            Any parameters of the estimator that need no data, such as `metric` or `columns`.

        Returns
        -------
        SOM

        Examples
        --------
        >>> SOM.from_weights([[[0, 0], [10, 10]]]).quantization_error([[3, 4]])
        5.0
        """
        weights = check_weights("weights", weights)
        rows, cols, n_features = weights.shape
        som = cls(**{"shape": (rows, cols), "scaling": "none", **params})
        settings = Settings.of(som)
        if settings.shape != (rows, cols):
            raise ValueError(
                f"The map has shape {settings.shape}, but the weights {weights.shape}."
            )
        if som.scaling not in ("none", "auto"):
            raise ValueError(
                f"from_weights has no data to fit scaling={som.scaling!r} on. Scale the rows "
                "yourself, or train from these weights with SOM(init=weights)."
            )
        if som.transforms or som.column_weights is not None:
            raise ValueError(
                "from_weights takes the rows as they are, without transforms or column_weights. "
                "Apply them yourself, or train from these weights with SOM(init=weights)."
            )
        if settings.metric.definition.moments:
            raise ValueError(
                f"from_weights has no data to fit metric={som.metric!r} on. Train from these "
                "weights with SOM(init=weights)."
            )
        names = None if som.columns is None else column_names(som.columns)
        if names is not None and len(names) != n_features:
            raise ValueError(f"columns has {len(names)} names, but the weights have {n_features}.")
        lattice = settings.lattice(0)
        check_size(lattice, n_features, settings.metric)
        encoding = Encoding.plain(Scaling.neutral("none", n_features), names)
        space = Space.around(encoding, settings.metric, weights.reshape(-1, n_features))
        som._fit = Fit(Codebook(lattice, space, space.to_nodes(weights), settings.backend))
        return som

    def fit(
        self, X: TableLike, y: Any = None, *, lengths: Any = None, sample_weight: Any = None
    ) -> Self:
        """Train the map. An interrupted or failed fit leaves the estimator as it was.

        Parameters
        ----------
        X : table
            An array, DataFrame, ``np.memmap`` or Dask collection.
        y : optional
            Ignored by a map without a target.
        lengths : array of int, optional
            The number of rows in each sequence, for a `TemporalSOM`.
        sample_weight : array, Series or the name of a column of X, optional
            How many rows each row counts as.

        Returns
        -------
        self

        Examples
        --------
        >>> from somwidget import datasets
        >>> som = SOM((4, 6)).fit(datasets.penguins().table)
        >>> som.weights_.shape  # rows, columns and the four measurements
        (4, 6, 4)
        """
        bar, started = None, 0.0
        with ExitStack() as stack:
            for epoch in self.iter_fit(X, y, lengths=lengths, sample_weight=sample_weight):
                started = started or time.monotonic()  # after any compiling
                slow = self.verbose is None and time.monotonic() - started > _SECONDS_BEFORE_BAR
                if bar is None and (slow or self.verbose):
                    from ._progress import ProgressBar

                    bar = stack.enter_context(
                        ProgressBar(total=self.epochs, initial=epoch.index, unit="epoch")
                    )
                elif bar is not None:
                    bar.set_postfix(QE=f"{epoch.quantization_error:.4g}", refresh=False)
                    bar.update()
        return self

    def iter_fit(
        self,
        X: TableLike,
        y: Any = None,  # noqa: ARG002 - scikit-learn passes y
        *,
        lengths: Any = None,
        sample_weight: Any = None,
        cancel: threading.Event | None = None,
    ) -> Generator[Epoch, None, None]:
        """Train, yielding the initial map and then each epoch.

        The estimator is fitted once the generator has run to its end.

        Parameters
        ----------
        X : table
            An array, DataFrame, ``np.memmap`` or Dask collection.
        y : optional
            Ignored by a map without a target.
        lengths : array of int, optional
            The number of rows in each sequence, for a `TemporalSOM`.
        sample_weight : array, Series or the name of a column of X, optional
            How many rows each row counts as.
        cancel : threading.Event, optional
            Setting it, from any thread, ends the fit early and leaves the estimator as it was.

        Returns
        -------
        generator of Epoch

        Examples
        --------
        >>> [epoch.index for epoch in SOM(2, epochs=3).iter_fit([[0.0], [1.0], [2.0]])]
        [0, 1, 2, 3]
        """
        try:
            training = self._training(X, lengths, cancel, sample_weight=sample_weight)
            self._fit = yield from training.run()  # type: ignore[misc]
        except CancelledError:
            return

    def iter_steps(
        self, X: TableLike, first_epoch: int = 1, *, lengths: Any = None, sample_weight: Any = None
    ) -> Iterator[Step]:
        """Replay online training one row at a time. The estimator itself does not change.

        Parameters
        ----------
        X : table
            An array, DataFrame, ``np.memmap`` or Dask collection.
        first_epoch : int
            The epoch from which steps are yielded.
        lengths : array of int, optional
            The number of rows in each sequence, for a `TemporalSOM`.
        sample_weight : array, Series or the name of a column of X, optional
            How many rows each row counts as.

        Returns
        -------
        iterator of Step
        """
        return self._steps(
            lambda: self._training(X, lengths, None, sample_weight=sample_weight), first_epoch
        )

    def at(self, epoch: Epoch) -> Self:
        """Return a fitted copy of this estimator that holds the weights of an epoch.

        Parameters
        ----------
        epoch : Epoch
            A record from `iter_fit`.

        Returns
        -------
        SOM
        """
        som = type(self)(**self.get_params(deep=False))
        none, hits = np.empty(0, np.int64), epoch.hits.ravel()
        links = Links(none.reshape(0, 2), none, hits, hits * 0.0)
        som._fit = Fit(epoch.codebook, links=links, checkpoint=epoch.checkpoint)
        return som

    def resume(
        self, X: TableLike, y: Any = None, *, lengths: Any = None, sample_weight: Any = None
    ) -> Self:
        """Go on from a map made by `at`, saved or not, to the very weights of an unbroken fit.

        Parameters
        ----------
        X, y, lengths, sample_weight
            As they were given to the interrupted fit. Other rows are refused.

        Returns
        -------
        self

        Examples
        --------
        >>> X = np.random.default_rng(0).normal(size=(200, 3))
        >>> tenth = next(epoch for epoch in SOM(4).iter_fit(X) if epoch.index == 10)
        >>> np.array_equal(SOM(4).at(tenth).resume(X).weights_, SOM(4).fit(X).weights_)
        True
        """
        if self._learned.checkpoint is None:
            raise ValueError(
                "This map has no unfinished fit to resume: only at(epoch) makes one. To learn "
                "from more rows, use partial_fit."
            )
        if container := as_container(X, self.scaler_.schema):
            X = container.original  # fields in the order of the map's cells
        finished = copy.copy(self)
        finished._unfinished = self._learned
        finished.fit(X, y, lengths=lengths, sample_weight=sample_weight)
        del finished._unfinished
        self.__dict__.update(finished.__dict__)
        return self

    @available_if(_learns_from_chunks)  # type: ignore[untyped-decorator]
    def partial_fit(self, X: TableLike, y: Any = None, *, sample_weight: Any = None) -> Self:
        """Learn from one more chunk of a stream, without forgetting the earlier ones.

        The first chunk decides the columns. The encoding and the default size follow all rows so
        far, of which a sample is kept in memory. `labels_` is the last chunk's.

        Parameters
        ----------
        X : table
            A chunk of rows in memory.
        y : optional
            Ignored.
        sample_weight : array, Series or the name of a column of X, optional
            How many rows each row counts as.

        Returns
        -------
        self

        Examples
        --------
        >>> som = SOM(5)
        >>> for chunk in np.random.default_rng(0).normal(size=(4, 100, 3)):
        ...     som = som.partial_fit(chunk)
        >>> som.labels_.shape
        (100,)
        """
        if not self.__sklearn_is_fitted__():
            self.fit(X, y, sample_weight=sample_weight)
            self._fit = with_first_chunk(self._learned, X, sample_weight)
            return self
        settings = Settings.of(self)
        backend = get_backend(settings.backend, self.n_jobs)
        self._fit = learn_chunk(self._learned, X, sample_weight, settings, backend)
        return self

    def fit_predict(
        self, X: TableLike, y: Any = None, *, lengths: Any = None, sample_weight: Any = None
    ) -> Any:
        """Train, and return each row's node.

        Parameters
        ----------
        X : table
            An array, DataFrame, ``np.memmap`` or Dask collection.
        y : optional
            Ignored by a map without a target.
        lengths : array of int, optional
            The number of rows in each sequence, for a `TemporalSOM`.
        sample_weight : array, Series or the name of a column of X, optional
            How many rows each row counts as.

        Returns
        -------
        ndarray of shape (n,)
        """
        return self.fit(X, y, lengths=lengths, sample_weight=sample_weight).labels_

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted map to a JSON file, which `somwidget.load` opens.

        Parameters
        ----------
        path : str or path
            A file that is there is replaced in one step, or stays if anything fails.

        Examples
        --------
        >>> import tempfile
        >>> import somwidget
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     SOM.from_weights([[[0.0], [5.0]]]).save(f"{folder}/map.json")
        ...     somwidget.load(f"{folder}/map.json").weights_.tolist()
        [[[0.0], [5.0]]]
        """
        from ._persistence import save

        save(self, path)

    def get_feature_names_out(self, input_features: Any = None) -> Array:  # noqa: ARG002
        """Return the names of the columns of `transform`: "node0", "node1" and so on.

        Parameters
        ----------
        input_features : optional
            Ignored.

        Returns
        -------
        ndarray of str
        """
        return np.array([f"node{k}" for k in range(self.lattice_.n_nodes)], dtype=object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        with suppress(ValueError):  # A wrong metric is reported by fit.
            tags.input_tags.allow_nan = Metric.of(self.metric).takes_gaps
        with suppress(ValueError, TypeError):
            settings = Settings.of(self)
            settings = replace(settings, scaling="none") if self.scaling == "auto" else settings
            tags.input_tags.sparse = not (self._why_no_sparse or why_not_trainable(settings))
        return tags

    def _steps(self, start: Callable[[], Training], first_epoch: int) -> Iterator[Step]:
        if self.algorithm != "online":
            raise ValueError(
                f"Only algorithm='online' learns one row at a time, got {self.algorithm!r}."
            )
        records = start().run(steps_from=whole("first_epoch", first_epoch, 1, self.epochs))
        return (record for record in records if isinstance(record, Step))

    def _training(
        self,
        X: TableLike,
        lengths: Any,
        cancel: threading.Event | None,
        target: Any = None,
        shape_space: Callable[[TrainingColumns, FittedSpace, Backend], FittedSpace] | None = None,
        sample_weight: Any = None,
    ) -> Training:
        settings, seed = Settings.of(self), make_seed(self.random_state)
        chosen = open_training_columns(X, self.columns, settings.encoding, target, sample_weight)
        settings = settings_for_rows(settings, self.scaling, self._check_sparse(chosen.source))
        if chosen.source.is_sparse:
            chosen, settings = fit_within_limit(chosen, settings)
        temporal = self._temporal(chosen.source, lengths)
        check_trainable(chosen, settings, temporal)
        backend = get_backend(settings.backend, self.n_jobs, cancel)
        fitted = fit_any_space(chosen, settings.scaling, settings.metric, backend)
        fitted = shape_space(chosen, fitted, backend) if shape_space else fitted
        return Training(chosen.source, fitted, settings, seed, temporal, backend, self._unfinished)
