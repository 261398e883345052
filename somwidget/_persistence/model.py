"""What a model file holds, whoever wrote it."""

from typing import Any, NamedTuple

from .._core.records import Fit
from .._supervised.predictor import Predictor

CONTEXT_PARAMETERS = ("context_weight", "context_influence")


class Model(NamedTuple):
    """An estimator's class name, its parameters (not yet checked) and what it has learned."""

    estimator: str
    parameters: dict[str, Any]
    fit: Fit
    predictor: Predictor | None = None
