"""The model files of the AMBER library."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from .._core.codebook import Codebook, check_size
from .._core.lattice import Lattice
from .._core.metrics import Metric
from .._core.records import Fit
from .._core.settings import MAX_EPOCHS
from .._encoding.encoding import Encoding
from .._encoding.scaling import ROW_SCALINGS, Scaling
from .._encoding.space import Space
from .fields import Fields
from .model import CONTEXT_PARAMETERS, Model

_METRICS = {
    **{
        name: name for name in ("euclidean", "manhattan", "chebyshev", "minkowski", "cosine", "dtw")
    },
    "correlation": "abs_correlation",
    "cross_correlation": "abs_cross_correlation",
}
_SCALINGS = {
    **{name: name for name in ("none", "zscore", "robust", *ROW_SCALINGS)},
    "fwn": "zscore",
    "01scale": "minmax",
    "euclidean": "l2",
}
_STATISTICS = {"zscore": ("mean", "std"), "robust": ("median", "iqr"), "minmax": ("lo", "rng")}


def read_amber(file: Fields) -> Model:
    """Return a map that picks the winners AMBER picks."""
    models = file.get("model", list)
    if len(models) != 1 or not isinstance(models[0], dict):
        raise file.error("model", "must be a list of one map, as AMBER writes it")
    saved = Fields(models[0], "model[0].")
    side = saved.at_least("map_size", int, 1)
    n_features = saved.at_least("input_data_dimension", int, 1)
    lattice = Lattice(side, side, "square")
    band = None if saved.values.get("dtw_band") is None else saved.at_least("dtw_band", int, 0)
    metric = Metric(_METRICS[saved.choice("distance", _METRICS)], band=band)
    check_size(lattice, n_features, metric)
    weights = saved.array("weights", "float64", (side, side, n_features))
    scaling = _scaling(saved, n_features)
    with np.errstate(over="ignore"):  # what overflows is refused by to_nodes
        space = Space.around(Encoding.plain(scaling), metric, weights.reshape(-1, n_features))
        space = replace(space, needs_direction=False, fits_gaps=False)
        nodes = space.to_nodes(weights)
    parameters = {
        "shape": lattice.shape,
        "topology": "square",
        "metric": metric.name,
        "dtw_band": band,
        "scaling": scaling.name,
        **_training(saved, side),
    }
    notes = ["Imported from AMBER."]
    if metric.definition.flips:
        notes.append(f"As in AMBER, metric={metric.name!r} matches a signal with its negative.")
    temporal = any(name in saved.values for name in CONTEXT_PARAMETERS)
    if temporal:
        parameters |= {name: saved.share(name) for name in CONTEXT_PARAMETERS}
    fit = Fit(Codebook(lattice, space, nodes), tuple(notes))
    return Model("TemporalSOM" if temporal else "SOM", parameters, fit)


def _scaling(saved: Fields, n_features: int) -> Scaling:
    name = _SCALINGS[saved.choice("normalization", _SCALINGS)]
    if name not in _STATISTICS:
        return Scaling.neutral(name, n_features)
    statistics, (center, scale) = saved.part("norm_params"), _STATISTICS[name]
    divisor = statistics.array(scale, "float64", (n_features,), within=(0, math.inf))
    divisor[divisor == 0] = 1
    return Scaling.unbounded(name, statistics.array(center, "float64", (n_features,)), divisor)


def _training(saved: Fields, side: int) -> dict[str, Any]:
    """Return the settings nearest to AMBER's, which matter only if the map is fitted anew."""
    gaussian = saved.get("use_decay", bool)
    n_steps, n_rows = saved.at_least("period", int, 0), saved.at_least("num_data", int, 0)
    radius = saved.at_least("neighbourhood", float, 0) or side
    init, seed = str(saved.values.get("weights_init")).lower(), saved.values.get("random_seed")
    return {
        "algorithm": "online",
        "epochs": min(max(1, n_steps // max(n_rows, 1)), MAX_EPOCHS),
        "shuffle": saved.get("presentation", str) != "sequential",
        "init": init if init in ("pca", "random_negative", "sample") else "random",
        "schedule": "asymptotic" if saved.values.get("lr_decay") == "asymptotic" else "linear",
        "neighborhood": "gaussian" if gaussian else "bubble",
        "sigma": (radius + gaussian, float(gaussian)),
        "learning_rate": min(saved.at_least("initial_lr", float, 0), 1.0),
        "random_state": seed if type(seed) is int and seed >= 0 else None,
    }
