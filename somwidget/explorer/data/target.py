"""What a supervised map in the explorer learns to predict."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from ..._supervised.targets import class_target, number_target
from ...classifier import SOMClassifier
from ...regressor import SOMRegressor

SupervisedKind = type[SOMClassifier] | type[SOMRegressor]


@dataclass(frozen=True, eq=False)
class ExplorerTarget:
    """A target, and the estimator that suits it.

    `y` is what `fit` takes: the `column`'s name, or else a value for every row. `loaded` has the
    values of the table's loaded rows.
    """

    name: str
    column: str | None
    y: Any
    loaded: "pd.Series[Any]"
    kind: SupervisedKind


def estimator_for(values: "pd.Series[Any]", kind: SupervisedKind | None = None) -> SupervisedKind:
    """Return the regressor for numbers, unless they are two whole ones, and else the classifier.

    It raises the estimator's own error for values that cannot be learned.

    >>> [estimator_for(pd.Series(y)).__name__ for y in ([0, 1, 1], [1, 2, 3], ["a", "b"])]
    ['SOMClassifier', 'SOMRegressor', 'SOMClassifier']
    """
    if kind is None:
        known = values.dropna().infer_objects()
        is_flag = known.dtype.kind in "fiu" and known.nunique() == 2 and not (known % 1).any()
        kind = SOMRegressor if known.dtype.kind in "fiuMm" and not is_flag else SOMClassifier
    (number_target if kind is SOMRegressor else class_target)(values, len(values), None)
    return kind
