"""From one number per column to features and back: transforms, levels and angles."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from .._input import column_names
from .._input.schema import Schema
from .._input.wording import quote
from .._types import Array, Bools, Floats, Ints
from .categories import Indicators
from .transforms import Transform


@dataclass(frozen=True, eq=False)
class Expansion:
    """The features of each column, before scaling. Both mappings go by a column's position.

    An unordered category has a feature per level, and a cyclic column its cosine and sine. Any
    other column is one feature; for an ordered category that is the level's rank.
    """

    schema: Schema
    transforms: Mapping[int, Transform] = field(default_factory=dict)
    indicators: Mapping[int, Indicators] = field(default_factory=dict)

    @cached_property
    def column_names(self) -> tuple[str, ...]:
        """The columns' names; "x0", "x1" and so on for an array."""
        named = self.schema.names or (self.schema.layout and self.schema.layout.cell_names)
        return named or tuple(f"x{k}" for k in range(self.schema.n_columns))

    @cached_property
    def cyclic(self) -> list[int]:
        """The positions of the cyclic columns."""
        return [k for k, transform in self.transforms.items() if transform.name == "cyclic"]

    @cached_property
    def is_single(self) -> Bools:
        """Whether each column is one feature, which a scaling by column then acts on."""
        single = np.ones(self.schema.n_columns, bool)
        single[[*self.cyclic, *self.indicators]] = False
        return single

    @cached_property
    def column_of(self) -> Ints:
        """The column of each feature."""
        widths = np.ones(self.schema.n_columns, np.intp)
        widths[self.cyclic] = 2
        for column, indicators in self.indicators.items():
            widths[column] = indicators.n_features
        return np.repeat(np.arange(len(widths)), widths)

    @cached_property
    def feature_names(self) -> tuple[str, ...]:
        """The features' names, all different."""
        names: list[str] = []
        for column, name in enumerate(self.column_names):
            if column in self.indicators:
                names += self.indicators[column].names(name)
            else:
                names += [name] if self.is_single[column] else [f"{name} (cos)", f"{name} (sin)"]
        return column_names(names)

    @property
    def is_identity(self) -> bool:
        """Whether the features are the raw columns."""
        return not (self.transforms or self.indicators)

    def features_of(self, column: int) -> slice:
        """Return where the features of a column are."""
        return slice(*np.searchsorted(self.column_of, (column, column + 1)).tolist())

    def describe(self, column: int) -> str:
        """Return how a message refers to a column."""
        has_names = self.schema.names or (self.schema.layout and self.schema.layout.dims)
        return f"column {quote(self.column_names[column])}" if has_names else f"column {column}"

    def refuse_infinity(self, raw: Array) -> None:
        """Raise if any raw value is infinite."""
        infinite = np.isinf(raw)
        if infinite.any():
            where = self.describe(int(infinite.any(axis=0).argmax()))
            raise ValueError(
                f"X holds infinity (inf) in {where}. Replace it with a number, or with NaN for a "
                "gap."
            )

    def transform(self, raw: Array) -> Array:
        """Return raw rows with each column transformed, still as one number per column."""
        if not self.transforms:
            return raw
        self.refuse_infinity(raw)
        values = raw.astype(np.float64)
        for column, transform in self.transforms.items():
            values[:, column] = transform.apply(values[:, column], self.describe(column))
        return values

    def expand(self, raw: Array) -> Array:
        """Return the features of raw rows; the rows themselves if nothing changes."""
        values = self.transform(raw)
        if not (self.indicators or self.cyclic):
            return values
        features = np.zeros((len(raw), len(self.column_of)), np.result_type(values, np.float32))
        features[:, self.is_single[self.column_of]] = values[:, self.is_single]
        for column, indicators in self.indicators.items():
            indicators.expand(values[:, column], features[:, self.features_of(column)])
        for column in self.cyclic:
            angles = values[:, column]
            features[:, self.features_of(column)] = np.transpose([np.cos(angles), np.sin(angles)])
        return features

    def in_user_units(self, features: Floats) -> Floats:
        """Return features, shape (..., features), with the transforms of single ones undone."""
        restored = features.copy() if self.transforms else features
        for column, transform in self.transforms.items():
            if self.is_single[column]:
                one = self.features_of(column)
                restored[..., one] = transform.invert(features[..., one])
        return restored

    def collapse(self, features: Floats) -> Floats:
        """Return features in the user's units as one number per column; a level is its code."""
        if not (self.schema.levels or self.cyclic):
            return features
        raw: Floats = features[..., np.searchsorted(self.column_of, range(self.schema.n_columns))]
        for column, levels in self.schema.levels.items():
            if column in self.indicators:
                shares = features[..., self.features_of(column)]
                raw[..., column] = self.indicators[column].likeliest(shares)
            else:
                raw[..., column] = raw[..., column].round().clip(0, len(levels.values) - 1)
        for column in self.cyclic:
            cosines, sines = np.moveaxis(features[..., self.features_of(column)], -1, 0)
            raw[..., column] = self.transforms[column].invert(np.arctan2(sines, cosines))
        return raw
