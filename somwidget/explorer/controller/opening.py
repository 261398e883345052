"""From the explorer's arguments to a table, the columns to train on and the first settings."""

import difflib
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ...som import SOM
from ...temporal import TemporalSOM
from ..data.loading import InputData, load_input
from ..data.table import ExplorerTable
from .parameters import CONTEXT_PARAMETERS, DEFAULTS
from .view import VIEW_DEFAULTS


@dataclass(frozen=True)
class Opening:
    """What a controller starts from. `fitted` is a map to show without training."""

    table: ExplorerTable
    columns: Any
    parameters: dict[str, Any]
    view: dict[str, Any]
    fitted: SOM | None
    shows_gallery: bool


def read_arguments(
    data: Any = None,
    labels: Any = None,
    *,
    columns: Any = None,
    som: SOM | None = None,
    sequence: bool = False,
    lengths: Any = None,
    feature_shape: tuple[int, int] | None = None,
    **keywords: Any,
) -> Opening:
    """Load the data, and sort the arguments of `SOMExplorer` by what they set."""
    keywords.pop("verbose", None)  # the timeline is the progress bar
    _refuse_unknown(keywords)
    if som is not None and not isinstance(som, SOM):
        raise TypeError(f"som must be a SOM or a TemporalSOM, got {type(som).__name__}.")
    fitted = som if som is not None and som.__sklearn_is_fitted__() else None
    view = {name: keywords.pop(name) for name in VIEW_DEFAULTS if name in keywords}
    if fitted is not None and (keywords or columns is not None):
        raise ValueError(
            f"som is already fitted, so {', '.join(keywords) or 'columns'} cannot apply. "
            "Open it first, then set the trait to retrain."
        )
    has_context = isinstance(som, TemporalSOM) or any(n in keywords for n in CONTEXT_PARAMETERS)
    table = ExplorerTable(
        _load(data, fitted),
        labels,
        sequence=bool(sequence) or has_context or lengths is not None,
        lengths=lengths,
        feature_shape=feature_shape,
    )
    view.setdefault("layer", table.input_data.layer if feature_shape is None else "prototypes")
    if columns is None and som is not None:
        columns = som.columns
    given = table.input_data.settings if som is None else _parameters_of(som, fitted)
    shows_gallery = data is None and fitted is None
    return Opening(table, columns, DEFAULTS | given | keywords, view, fitted, shows_gallery)


def _refuse_unknown(keywords: dict[str, Any]) -> None:
    known = [*DEFAULTS, *VIEW_DEFAULTS]
    for name in keywords.keys() - known:
        near = difflib.get_close_matches(name, [*known, "labels", "columns", "sequence"], 1)
        advice = f"Did you mean {near[0]!r}?" if near else f"It takes {', '.join(known)}."
        raise TypeError(f"SOMExplorer has no parameter {name!r}. {advice}")


def _load(data: Any, fitted: SOM | None) -> InputData:
    if fitted is None:
        return load_input("clusters" if data is None else data)
    if data is None:
        return InputData(
            fitted.prototype_table().rename_axis(None),
            description="No data was given, so the map's own prototypes stand in for its rows.",
        )
    loaded, names = load_input(data), fitted.scaler_.columns
    if names and type(loaded.data) is np.ndarray and loaded.data.shape[1:] == (len(names),):
        frame = pd.DataFrame(loaded.data, columns=list(names), copy=False)
        return replace(loaded, data=frame.infer_objects())
    return loaded


def _parameters_of(som: SOM, fitted: SOM | None) -> dict[str, Any]:
    given = {name: value for name, value in som.get_params().items() if name in DEFAULTS}
    if given["random_state"] is None:
        del given["random_state"]
    if fitted is not None:
        given = {"context_influence": 0.0, **given, "scaling": fitted.scaler_.name}
    return given
