"""Opening saved maps."""

import os
from pathlib import Path
from typing import Any

from ._core.settings import Settings
from ._persistence import read_document, read_model
from ._persistence.model import Model
from ._persistence.segments import read_segments
from ._supervised.supervision import supervision_strength
from ._supervised_som import SupervisedSOM
from .classifier import SOMClassifier
from .regressor import SOMRegressor
from .segments import Segments
from .som import SOM
from .temporal import TemporalSOM

_ESTIMATORS = {kind.__name__: kind for kind in (SOM, SOMClassifier, SOMRegressor, TemporalSOM)}


def load(path: str | os.PathLike[str]) -> Any:
    """Open a saved map, saved segments, or a map from AMBER. The file is only data: no code runs.

    A file that is damaged, foreign, too new or past the limits raises a ValueError that says why.

    Parameters
    ----------
    path : str or path

    Returns
    -------
    estimator or Segments
        Whichever was saved. The map of `Segments` is their `som`.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     SOM.from_weights([[[0.0], [5.0]]]).save(f"{folder}/map.json")
    ...     load(f"{folder}/map.json").predict([[4.0]]).tolist()
    [1]
    """
    file = Path(path)
    try:
        document = read_document(file)
        som = _build(read_model(document))
        segments = read_segments(document, som.lattice_)
        return som if segments is None else Segments._from_fields(som, segments)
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
    if isinstance(som, SupervisedSOM):
        supervision_strength(som.supervision)
        som._predictor = model.predictor
    return som
