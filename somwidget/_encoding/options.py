"""Checking `categories`, `transforms` and `column_weights`, and finding the columns they name."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from .._input import ColumnChoice
from .._input.frames import label_text
from .._input.wording import listing, quote
from .._types import Floats
from .field_weights import LabelledWeights, without_rounding
from .transforms import Transform

MAX_WEIGHT = 1e12


@dataclass(frozen=True, eq=False)
class EncodingOptions:
    """The three parameters, checked as far as they can be without the data.

    `weights` is None, an array by column or to spread over a field, a DataArray's values, or a
    mapping from columns and layers.
    """

    categories: bool | str = "auto"
    transforms: Mapping[Hashable, Transform] = field(default_factory=dict)
    weights: Floats | LabelledWeights | Mapping[Hashable, float] | None = None

    @classmethod
    def parse(cls, categories: Any, transforms: Any, weights: Any) -> "EncodingOptions":
        """Check the parameters as the user gave them."""
        ColumnChoice(categories=categories)
        if not isinstance(transforms, Mapping | None):
            raise TypeError(
                "transforms must be None or a dict from column to transform, as in "
                f"{{'income': 'log'}}; got {quote(transforms)}."
            )
        parsed = {key: Transform.parse(key, given) for key, given in (transforms or {}).items()}
        return cls(categories, parsed, _parse_weights(weights))

    def refuse_targets(self, targets: Sequence[str]) -> None:
        """Raise if a transform or a weight is given for a target, on which it could not act."""
        for parameter, given in (("transforms", self.transforms), ("column_weights", self.weights)):
            for key in given if isinstance(given, Mapping) else ():
                labels = (key, *key) if isinstance(key, tuple) else (key,)
                if named := [name for name in map(label_text, labels) if name in targets]:
                    raise ValueError(
                        f"{parameter} names the target {quote(named[0])}, but applies only to the "
                        f"columns that the map trains on. Take it out of {parameter}. To predict "
                        "it on another scale, transform that column of X yourself."
                    )

    def transforms_by_name(self, names: Sequence[str], *, named: bool) -> dict[str, Transform]:
        """Return the transform of each column among `names` that has one."""
        return {
            name: transform
            for name, transform, _ in _resolve("transforms", self.transforms, names, named=named)
        }

    def weights_by_name(self, names: Sequence[str], *, named: bool) -> dict[str, float]:
        """Return the weights that a mapping gives to columns among `names`."""
        if not isinstance(self.weights, Mapping):
            return {}
        resolved = _resolve("column_weights", self.weights, names, named=named)
        return {name: weight / n_sharing for name, weight, n_sharing in resolved}


def _parse_weights(given: Any) -> Floats | LabelledWeights | Mapping[Hashable, float] | None:
    if given is None:
        return None
    if labelled := LabelledWeights.of(given):
        return labelled.with_values(_weight_array(labelled.values))
    if isinstance(given, Mapping | pd.Series):
        return {key: _weight(quote(key), weight) for key, weight in given.items()}
    return _weight_array(given)


def _weight_array(given: Any) -> Floats:
    is_plain = type(given) is np.ndarray and given.dtype.kind in "fiub"
    cells = given if is_plain else np.ma.filled(np.ma.array(given, object), np.nan)
    if not cells.ndim:
        raise TypeError(
            "column_weights must be None, one number per column, or a dict from column to "
            f"weight; got {quote(given)}."
        )
    is_real = is_plain or all(isinstance(cell, Real | np.bool_) for cell in cells.flat)
    weights = without_rounding(cells.astype(np.float64)) if is_real else cells
    if not (is_real and ((weights >= 0) & (weights <= MAX_WEIGHT)).all()):
        for place, weight in np.ndenumerate(weights):
            _weight(str(place if len(place) > 1 else place[0]), weight)
    refuse_no_weight(weights)
    return weights


def _weight(column: str, weight: Any) -> float:
    if not isinstance(weight, Real | np.bool_) or not 0 <= float(weight) <= MAX_WEIGHT:
        is_nan = isinstance(weight, Real) and np.isnan(float(weight))
        fix = " Use 0 to leave a column out. For area, use cos(latitude), with no root."
        raise ValueError(
            f"column_weights gives column {column} the weight {quote(weight)}. A weight must be a "
            f"number from 0 to {MAX_WEIGHT:g}, and cannot be negative.{fix if is_nan else ''}"
        )
    return float(weight)


def refuse_no_weight(weights: Floats) -> None:
    """Raise unless some column counts."""
    if not weights.max(initial=0) >= 1 / MAX_WEIGHT:
        raise ValueError(
            "column_weights makes all weights zero, which leaves no column to train on. Give at "
            "least one column a positive weight."
        )


def _resolve(
    parameter: str, given: Mapping[Hashable, Any], names: Sequence[str], *, named: bool
) -> Iterable[tuple[str, Any, int]]:
    """Yield each column that a key names, with the key's value and its number of columns."""
    known, seen = set(names) if given else set(), set()

    def name_of(label: Hashable) -> str:
        if named or not isinstance(label, Integral):
            return label_text(label)
        return names[int(label)] if 0 <= int(label) < len(names) else f"x{label}"

    for key, value in given.items():
        # A tuple is a layer, unless it is a label of the table's MultiIndex.
        is_layer = isinstance(key, tuple | range) and name_of(key) not in known
        members = [name_of(label) for label in key] if is_layer else [name_of(key)]  # type: ignore[attr-defined]
        for name in members:
            if name not in known:
                raise ValueError(
                    f"{parameter} names the column {quote(name)}, which X does not have. Its "
                    f"columns are {listing(names)}."
                )
            if name in seen:
                raise ValueError(f"{parameter} names the column {quote(name)} more than once.")
            seen.add(name)
            yield name, value, len(members)
