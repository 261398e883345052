"""From the explorer's arguments to a table, the columns to train on and the first settings."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .._input import Schema, read_matching_table
from ..som import SOM
from ._origin import Origin
from ._parameters import DEFAULTS
from ._source import Source


def stand_in(fitted: SOM) -> Origin:
    """Return a map's own prototypes as the rows to show it with."""
    rows = fitted.prototypes_.reshape(fitted.lattice_.n_nodes, -1)
    return Origin(
        pd.DataFrame(rows, columns=fitted.feature_names_),
        description="No data was given, so the map's own prototypes stand in for its rows.",
    )


def open_source(
    origin: Origin, labels: Any, columns: Any, som: SOM | None, options: dict[str, Any]
) -> tuple[Source, tuple[str, ...], dict[str, Any]]:
    """Return the table, its columns to train on, and the settings that come with it or `som`."""
    fitted = som if som is not None and som.__sklearn_is_fitted__() else None
    names = None if fitted is None else fitted.scaler_.columns
    if names and type(origin.data) is np.ndarray and origin.data.shape[1:] == (len(names),):
        origin = replace(origin, data=pd.DataFrame(origin.data, columns=list(names), copy=False))
    source = Source(origin, labels, **options)
    if columns is None and som is not None:
        columns = names if fitted is not None and source.has_names else som.columns
    if columns is None or (fitted is not None and not source.has_names):
        columns = source.choose_columns()
    columns = source.check_columns(columns)
    if fitted is not None:
        read_matching_table(source.values(columns)[:1], Schema(fitted.n_features_in_, names))

    shape = source.feature_shape
    if shape is not None and math.prod(shape) != len(columns):
        raise ValueError(
            f"feature_shape {shape} has {math.prod(shape):,} pixels, but {len(columns):,} columns "
            "are trained on. To keep empty ones, pass an array or name them all in columns=."
        )
    return source, columns, origin.settings if som is None else _settings_of(som, fitted)


def _settings_of(som: SOM, fitted: SOM | None) -> dict[str, Any]:
    given = {name: value for name, value in som.get_params().items() if name in DEFAULTS}
    if given["random_state"] is None:
        del given["random_state"]
    if fitted is not None:
        given = {"context_influence": 0.0, **given, "scaling": fitted.scaler_.name}
    return given
