"""The fitted way from the user's columns to training space, and back."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from .._input import read_matching_table
from .._input.schema import Schema
from .._sparse_rows import SparseRows
from .._types import Array, Floats
from .expansion import Expansion
from .scaling import COLUMN_SCALINGS, Scaling, weighted_means
from .sparse import encode

_FARTHEST_UNBOUNDED = 1e9  # in training space; float32 distances must not overflow


@dataclass(frozen=True, eq=False)
class Encoding:
    """Transforms, category features, scaling with its bounds, and weights, in that order.

    `weights` has one per column. Each feature is multiplied by its column's weight to the
    `weight_power`, which makes a weight of 2 equal a second copy under the map's metric. With
    `centers_rows`, each row first loses its weighted mean.
    """

    expansion: Expansion
    scaling: Scaling
    weights: Floats
    weight_power: float = 0.5
    centers_rows: bool = False

    @classmethod
    def plain(cls, scaling: Scaling, names: tuple[str, ...] | None = None) -> "Encoding":
        """Return the encoding that only scales."""
        n_columns = len(scaling.center)
        return cls(Expansion(Schema(n_columns, names)), scaling, np.ones(n_columns))

    @property
    def name(self) -> str:
        """The scaling's name."""
        return self.scaling.name

    @property
    def center(self) -> Floats:
        """What the scaling subtracts from each feature."""
        return self.scaling.center

    @property
    def scale(self) -> Floats:
        """What the scaling divides each feature by."""
        return self.scaling.scale

    @property
    def schema(self) -> Schema:
        """The columns that are read, and their levels."""
        return self.expansion.schema

    @property
    def columns(self) -> tuple[str, ...] | None:
        """The names of the columns that are read; None for an array."""
        return self.schema.names

    @cached_property
    def multipliers(self) -> Floats:
        """What each scaled feature is multiplied by."""
        by_column = np.where(self.weights > 0, self.weights, 1.0) ** self.weight_power
        return by_column[self.expansion.column_of]

    @cached_property
    def is_weighted(self) -> bool:
        """Whether any feature is multiplied."""
        return bool((self.multipliers != 1).any())

    @cached_property
    def is_identity(self) -> bool:
        """Whether rows come out as they went in."""
        is_unscaled = self.name == "none" and not self.center.any()
        return is_unscaled and self.expansion.is_identity and not self.is_weighted

    def transform(self, X: Any) -> Floats:
        """Return the encoded rows of a table.

        Parameters
        ----------
        X : table
            Rows with the columns that the map was trained on.

        Returns
        -------
        ndarray of shape (n, features), or a sparse array for sparse rows
        """
        raw = read_matching_table(X, self.schema).values
        if isinstance(raw, SparseRows):
            return self.apply_sparse(raw).matrix.copy()
        raw = np.asarray(raw)
        self.expansion.refuse_infinity(raw)
        return self.apply(raw)

    def inverse_transform(self, X: Any) -> Floats:
        """Return encoded values in the user's units.

        A level's feature comes back as its share, from 0 to 1. Neither a scaling by row nor the
        clipping of wild values can be undone.

        Parameters
        ----------
        X : array of shape (..., features)

        Returns
        -------
        ndarray of the same shape
        """
        return self.unscale(np.asarray(X) / self.multipliers)

    def unscale(self, scaled: Floats, rounding: float = 0) -> Floats:
        """Return scaled features without weights in the user's units.

        What is within a relative `rounding` error of zero becomes 0, so no count turns negative.
        """
        features = scaled * self.scale + self.center
        if rounding:
            features[np.abs(features) < rounding * np.abs(self.center)] = 0
        return self.expansion.in_user_units(features)

    def apply(self, raw: Array) -> Floats:
        """Return raw rows encoded, as a new float64 array."""
        weights = self.weights[self.expansion.column_of]
        scaled = self.scaling.apply(self.expansion.expand(raw), weights)
        if self.centers_rows:
            scaled -= weighted_means(scaled, weights)[:, None]
        if self.is_weighted:
            scaled *= self.multipliers
        return scaled

    def apply_sparse(self, raw: SparseRows) -> SparseRows:
        """Return `apply` of sparse rows, or raise if it would fill them in."""
        multipliers = np.where(np.isnan(self.center), 0, self.multipliers)
        return encode(raw, self.expansion, self.name, multipliers)

    def without_bounds(self) -> "Encoding":
        """Return this encoding with bounds so wide that they only prevent an overflow."""
        if self.name not in COLUMN_SCALINGS or np.isinf(self.scaling.high).all():
            return self
        with np.errstate(over="ignore"):
            reach = _FARTHEST_UNBOUNDED * self.scale / np.maximum(self.multipliers, 1)
        middle = np.nan_to_num(self.center)
        return replace(self, scaling=replace(self.scaling, low=middle - reach, high=middle + reach))
