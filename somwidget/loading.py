"""Opening saved maps."""

import os
from pathlib import Path

from ._core.settings import Settings
from ._persistence import read_document, read_model
from ._persistence.model import Model
from .classifier import SOMClassifier
from .som import SOM
from .temporal import TemporalSOM

_ESTIMATORS = {kind.__name__: kind for kind in (SOM, SOMClassifier, TemporalSOM)}


def load(path: str | os.PathLike[str]) -> SOM:
    """Open a map written by `SOM.save` or by AMBER. The file is only data: no code runs.

    Returns a fitted `SOM`, `SOMClassifier` or `TemporalSOM`, whichever was saved. A file that is
    damaged, foreign, too new or past the limits raises a ValueError that says why.
    """
    file = Path(path)
    try:
        return _build(read_model(read_document(file)))
    except (ValueError, TypeError, OverflowError) as error:
        raise ValueError(f"Cannot load {os.fspath(path)!r}: {error}") from None


def _build(model: Model) -> SOM:
    som: SOM = _ESTIMATORS[model.estimator]()
    unknown = model.parameters.keys() - som.get_params().keys()
    if unknown:
        raise ValueError(f"{model.estimator} has no parameter {min(unknown)!r:.60}.")
    som.set_params(**model.parameters)
    Settings.of(som)
    som._fit = model.fit
    if isinstance(som, SOMClassifier):
        som._classes = model.classes
    return som
