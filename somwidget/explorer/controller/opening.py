"""From the explorer's arguments to a table, the columns to train on and the first settings."""

import difflib
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from ..._input.containers import as_container
from ..._input.frames import variable_names
from ..._supervised.predictor import Classes
from ...classifier import SOMClassifier
from ...regressor import SOMRegressor
from ...segments import Segments
from ...som import SOM
from ...temporal import TemporalSOM
from ..data.loading import InputData, load_input
from ..data.table import ExplorerTable
from .parameters import CONTEXT_PARAMETERS, DEFAULTS, default_scaling, is_same, resolve
from .view import VIEW_DEFAULTS


@dataclass(frozen=True)
class Opening:
    """What a controller starts from. `fitted` is a map to show without training.

    `usual_scaling` is the one that suits the data, or None if the user has chosen one.
    """

    table: ExplorerTable
    columns: Any
    parameters: dict[str, Any]
    view: dict[str, Any]
    fitted: SOM | None
    shows_gallery: bool
    usual_scaling: str | None
    segments: Segments | None = None


def read_arguments(
    data: Any = None,
    labels: Any = None,
    *,
    columns: Any = None,
    som: SOM | None = None,
    sequence: bool = False,
    lengths: Any = None,
    feature_shape: tuple[int, int] | None = None,
    target: Any = None,
    segments: Segments | None = None,
    row_names: Any = None,
    **keywords: Any,
) -> Opening:
    """Load the data, and sort the arguments of `SOMExplorer` by what they set."""
    keywords.pop("verbose", None)  # the timeline is the progress bar
    _refuse_unknown(keywords)
    if segments is not None:
        check_segments(segments)
        if som is not None:
            raise ValueError("segments bring their own map, so som cannot apply. Leave it out.")
        som = segments.som
    if target is None and "supervision" in keywords:
        raise ValueError("supervision applies only to a map with a target. Pass target= too.")
    if som is not None and not isinstance(som, SOM):
        raise TypeError(f"som must be a SOM or a TemporalSOM, got {type(som).__name__}.")
    fitted = som if som is not None and som.__sklearn_is_fitted__() else None
    view = {name: keywords.pop(name) for name in VIEW_DEFAULTS if name in keywords}
    if fitted is not None and (keywords or columns is not None):
        raise ValueError(
            f"{'som' if segments is None else 'The map of segments'} is already fitted, "
            f"so {', '.join(keywords) or 'columns'} cannot apply. "
            "Open it first, then set the trait to retrain."
        )
    has_context = isinstance(som, TemporalSOM) or any(n in keywords for n in CONTEXT_PARAMETERS)
    loaded = _load(data, fitted)
    if target is None and labels is None:
        target = _own_target(fitted, loaded)
    if columns is None and som is not None:
        columns = som.columns
    # Of a sparse matrix, `columns` picks none but names all.
    matrix_names = columns if fitted is None else fitted.scaler_.columns
    columns = None if issparse(loaded.data) else columns
    table = ExplorerTable(
        loaded,
        labels,
        sequence=bool(sequence) or has_context or lengths is not None,
        lengths=lengths,
        feature_shape=feature_shape,
        target=target,
        estimator=next((k for k in (SOMClassifier, SOMRegressor) if isinstance(som, k)), None),
        row_names=row_names,
        layout=None if fitted is None else fitted.scaler_.schema.layout,
        matrix_names=matrix_names,
    )
    # The names of sparse rows come with each node's top features.
    names = row_names if table.sparse is None else None
    layers = {"clusters": segments, "prediction": target, "row_names": names}
    layers["comparison"] = view.get("compare")
    if asked := [name for name, given in layers.items() if given is not None]:
        view.setdefault("layer", asked[0])
    view.setdefault("layer", _first_layer(table))
    given = table.input_data.settings if som is None else parameters_of(som, fitted)
    shows_gallery = data is None and fitted is None
    parameters, usual_scaling = DEFAULTS | given | keywords, None
    if is_same(parameters["scaling"], "auto") or (som is None and "scaling" not in keywords):
        usual_scaling = resolve(parameters, table)["scaling"]
        parameters["scaling"] = default_scaling(usual_scaling, parameters["metric"])
    return Opening(table, columns, parameters, view, fitted, shows_gallery, usual_scaling, segments)


def _first_layer(table: ExplorerTable) -> str:
    if table.sparse is not None:
        return "top_features" if table.has_names else "umatrix"
    return table.input_data.layer if table.picture is None else "prototypes"


def check_segments(segments: Any) -> None:
    """Raise unless these are `Segments`."""
    if not isinstance(segments, Segments):
        raise TypeError(
            f"segments must be Segments, got {type(segments).__name__}. They come from "
            "som.segment(X), or from a saved file through somwidget.load(path)."
        )


def _refuse_unknown(keywords: dict[str, Any]) -> None:
    known = [*DEFAULTS, *VIEW_DEFAULTS]
    others = "labels", "columns", "sequence", "target", "segments", "row_names"
    for name in keywords.keys() - known:
        near = difflib.get_close_matches(name, [*known, *others], 1)
        advice = f"Did you mean {near[0]!r}?" if near else f"It takes {', '.join(known)}."
        raise TypeError(f"SOMExplorer has no parameter {name!r}. {advice}")


def _own_target(fitted: SOM | None, loaded: InputData) -> str | None:
    """Return the column that a fitted map predicts, so that retraining does not train on it."""
    if not isinstance(fitted, SOMClassifier | SOMRegressor):
        return None
    output = fitted._taught.output
    names = (output.name,) if isinstance(output, Classes) else output.names or ()
    columns = list(getattr(loaded.data, "columns", ()))
    if container := as_container(loaded.data):
        columns = [*container.annotations.columns, *(variable_names(container) or ())]
    has_it = len(names) == 1 and names[0] in columns
    return names[0] if has_it else None


def _load(data: Any, fitted: SOM | None) -> InputData:
    if fitted is None:
        return load_input("clusters" if data is None else data)
    if data is None:
        return InputData(
            fitted.prototype_table().rename_axis(None),
            description="No data was given, so the map's own prototypes stand in for its rows.",
        )
    loaded, names = load_input(data), fitted.scaler_.columns
    if container := as_container(loaded.data, fitted.scaler_.schema):
        return replace(loaded, data=container.original)  # with its cells in the map's order
    if names and type(loaded.data) is np.ndarray and loaded.data.shape[1:] == (len(names),):
        frame = pd.DataFrame(loaded.data, columns=list(names), copy=False)
        return replace(loaded, data=frame.infer_objects())
    return loaded


def parameters_of(som: SOM, fitted: SOM | None) -> dict[str, Any]:
    """Return an estimator's parameters as the explorer holds them."""
    given = {name: value for name, value in som.get_params().items() if name in DEFAULTS}
    if given["random_state"] is None:
        del given["random_state"]
    if fitted is not None:
        given = {"context_influence": 0.0, **given, "scaling": fitted.scaler_.name}
    return given
