"""A map for sequences, whose winners remember the rows before."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ._backends.protocol import TemporalContext
from ._core.codebook import TemporalSettings
from ._core.metrics import MetricLike
from ._core.records import Fit
from ._core.settings import number
from ._input import Source
from ._input.containers import is_anndata
from ._input.xarrays import is_xarray
from ._types import Array
from .analysis.trajectory import check_lengths
from .som import SOM, Ends


class TemporalSOM(SOM):
    """A self-organizing map that smooths the path of consecutive rows.

    A row x goes to the node w with the least (1 − β)·dist(x, w) + β·dist(c, w), and the context c
    then becomes αc + (1 − α)w. Rows stay in order. The context starts empty in every sequence,
    epoch and call; only `step` keeps one. Methods take `lengths` for several sequences.

    Parameters
    ----------
    context_weight : float
        α, from 0 to 1: how slowly the context forgets.
    context_influence : float
        β, from 0 to below 0.5: how much the context counts. At 0 this is a plain `SOM`.

    The other parameters are those of `SOM`; `shuffle` and `subsample` have no effect.

    Examples
    --------
    >>> t = np.linspace(0, 12, 300)
    >>> X = np.column_stack([np.sin(t), np.cos(t)])
    >>> som = TemporalSOM(shape=5).fit(X, lengths=[100, 200])
    >>> [som.step(row) for row in X[:100]] == som.predict(X[:100]).tolist()
    True
    """

    _why_no_sparse = "SOM does, or reduce the columns with sklearn.decomposition.TruncatedSVD."
    _why_no_chunks = "its nodes depend on whole sequences, which a summary by node has lost"
    # The context of `step`, and the fit that it belongs to.
    _stream: tuple[Fit, Array] | None = None

    def __init__(
        self,
        shape: int | tuple[int, int] | None = None,
        *,
        context_weight: float = 0.5,
        context_influence: float = 0.2,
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
            shape=shape,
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
        self.context_weight = context_weight
        self.context_influence = context_influence

    def step(self, row: Any) -> int:
        """Return the node of the next row of a live stream, and keep the context.

        Parameters
        ----------
        row : array, Series, dict or a table of one row
            A value for each column that the map was trained on.

        Returns
        -------
        int
            The node, or −1 if the row has no value.
        """
        if isinstance(row, dict):
            row = pd.Series(row)
        named = isinstance(row, pd.Series) and self.scaler_.columns is not None
        layout = self.scaler_.schema.layout
        named = named or is_anndata(row) or bool(is_xarray(row) and layout and layout.dims)
        is_bare = not named and (np.ndim(row) < 2 or (layout and np.shape(row) == layout.shape))
        rows = np.asanyarray(row).reshape(1, -1) if is_bare else row
        source, fit = self._open_local(rows, "step"), self._learned
        if source.n_rows != 1:
            raise ValueError(f"step takes one row, got {source.n_rows}. Use predict for many.")
        if self._stream is None or self._stream[0] is not fit:
            self._stream = fit, np.full(fit.codebook.space.width, np.nan, np.float32)
        context = TemporalContext(*self._context_parameters(), np.zeros(1, bool), self._stream[1])
        return int(fit.codebook.winners(source.take(np.arange(1)), self._backend(), context)[0][0])

    def reset_context(self) -> None:
        """Make the next `step` the first of a new sequence."""
        self._stream = None

    def _context_parameters(self) -> tuple[float, float]:
        weight = number("context_weight", self.context_weight, 0, 1)
        return weight, number("context_influence", self.context_influence, 0, 1)

    def _training(self, X: Any, lengths: Any, cancel: Any, *rest: Any, **options: Any) -> Any:
        # Only training refuses: a map from elsewhere must still open and give its own winners.
        if self._context_parameters()[1] >= 0.5:
            raise ValueError(
                f"context_influence must be below 0.5, got {self.context_influence!r}. From 0.5 on "
                "the context outweighs any row, so the path would freeze on its first node."
            )
        return super()._training(X, lengths, cancel, *rest, **options)

    def _temporal(self, source: Source, lengths: Any) -> TemporalSettings:
        if source.is_distributed:
            raise TypeError(
                "A TemporalSOM follows its rows in order and cannot be distributed. "
                "Pass X.compute() or an np.memmap."
            )
        sizes = check_lengths(lengths, source.n_rows)
        starts = np.zeros(source.n_rows + 1, bool)
        starts[np.cumsum(sizes) - sizes] = True
        return TemporalSettings(*self._context_parameters(), starts[:-1])
