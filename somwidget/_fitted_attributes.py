"""What a fitted map has learned, as the attributes that scikit-learn's users expect."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from ._backends import Backend, get_backend
from ._core.lattice import Lattice
from ._core.records import HISTORY_COLUMNS, Fit
from ._encoding.encoding import Encoding
from ._types import Array, Floats


class FittedAttributes(BaseEstimator):  # type: ignore[misc]
    """The attributes of `SOM`, all read from one record so that a failed fit changes none."""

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
        """The prototypes in the user's units, shape (rows, cols, features).

        A level's feature holds its share of the node, and a feature that plays no part is NaN.
        Under an angular metric or a scaling by row, prototypes are shapes without a size.
        """
        return self.scaler_.inverse_transform(self.weights_)

    @property
    def labels_(self) -> Any:
        """Each training row's node, or −1."""
        return self._from_training("labels_", self._learned.labels)

    @property
    def history_(self) -> pd.DataFrame:
        """QE, TE, σ, η and the number of rows seen, by epoch; epoch 0 is the initial map."""
        history = self._from_training("history_", self._learned.history)
        table = pd.DataFrame(history, columns=list(HISTORY_COLUMNS), copy=True).rename_axis("epoch")
        return table.astype({"rows": np.int64}) if table["rows"].notna().all() else table

    @property
    def scaler_(self) -> Encoding:
        """The fitted way from columns to features, with `transform` and `inverse_transform`."""
        return self._learned.codebook.space.encoding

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
        return self.scaler_.schema.n_columns

    @property
    def feature_names_in_(self) -> Array:
        """The names of the columns trained on, if the data was a DataFrame."""
        if self.scaler_.columns is None:
            raise AttributeError("feature_names_in_ exists only for a map fitted on a DataFrame.")
        return np.array(self.scaler_.columns, dtype=object)

    @property
    def feature_names_(self) -> list[str]:
        """The name of each feature in `weights_`, such as "age" or "plan=basic", or else "x0"."""
        return list(self.scaler_.expansion.feature_names)

    def _from_training(self, name: str, value: Any) -> Any:
        if value is None:
            raise AttributeError(f"This map has no {name}: it holds weights only.")
        return value

    def _backend(self) -> Backend:
        return get_backend(self._learned.codebook.backend, self.n_jobs)
