"""From a fitted estimator to the fields of a model file."""

import math
import os
from pathlib import Path
from typing import Any

import numpy as np

from .._core.records import HISTORY_COLUMNS, Fit
from .._core.settings import Settings
from .._input import column_names
from .._types import Array
from ..analysis.clusters import Links
from .fields import encode_array
from .files import FORMAT, VERSION, refuse_size, write_document
from .reading import ESTIMATORS, read_model


def save(som: Any, path: str | os.PathLike[str]) -> None:
    """Write a fitted estimator to `path`. On any failure, what was there stays."""
    fit: Fit = som._learned
    Settings.of(som)
    try:
        refuse_size(_packed_size(fit))
        document = _describe(som, fit)
        read_model(document)  # whatever is written must open again
        write_document(document, Path(path))
    except ValueError as error:
        raise ValueError(f"Cannot save {os.fspath(path)!r}: {error}") from None


def _packed_size(fit: Fit) -> int:
    """Return the least that the file's large arrays will take."""
    has_means = fit.links is not None and fit.links.means is not None
    n_labels = len(fit.labels) if isinstance(fit.labels, np.ndarray) else 0
    return int(fit.codebook.weights.size * (12 if has_means else 4) + n_labels * 4) * 4 // 3


def _describe(som: Any, fit: Fit) -> dict[str, Any]:
    from .. import __version__

    lattice, space = fit.codebook.lattice, fit.codebook.space
    scaler, metric, nodes = space.scaler, space.metric, space.widen(fit.codebook.nodes)
    # A user's subclass is saved as the estimator that it extends.
    base = next(kind for kind in type(som).__mro__ if _is_ours(kind))
    document = {
        "format": FORMAT,
        "version": VERSION,
        "written_by": f"somwidget {__version__}",
        "estimator": base.__name__,
        "parameters": {name: _parameter(name, getattr(som, name)) for name in base().get_params()},
        "lattice": {
            "rows": lattice.rows,
            "cols": lattice.cols,
            "topology": lattice.topology,
            "toroidal": lattice.toroidal,
        },
        "metric": {"name": metric.name, "p": _parameter("p", metric.p), "dtw_band": metric.band},
        "backend": fit.codebook.backend,
        "n_features": len(scaler.center),
        "columns": None if scaler.columns is None else list(scaler.columns),
        "scaling": {
            "name": scaler.name,
            "center": encode_array(scaler.center, "float64"),
            "scale": encode_array(scaler.scale, "float64"),
        },
        "notes": list(fit.notes),
        "anomaly_threshold": fit.usual_distance,
        "weights": {
            "offset": encode_array(space.origin, "float64"),
            "factor": 1 / space.unit,
            "values": encode_array(nodes.reshape(*lattice.shape, -1), "float32"),
        },
        "history": None if fit.history is None else _history(fit.history),
        # The lazy labels of a Dask fit may not fit in memory, let alone in the file.
        "labels": encode_array(fit.labels, "int32") if isinstance(fit.labels, np.ndarray) else None,
        "links": None if fit.links is None else _links(fit.links),
    }
    if base.__name__ == "SOMClassifier":
        document["classes"] = _classes(som.classes_)
        document["class_priors"] = encode_array(som.class_prior_, "float64")
        document["class_probabilities"] = encode_array(som.node_probabilities_, "float64")
    return document


def _is_ours(kind: type) -> bool:
    return kind.__name__ in ESTIMATORS and kind.__module__.startswith("somwidget.")


def _parameter(name: str, value: Any) -> Any:
    if value is None or isinstance(value, np.random.RandomState | np.random.Generator):
        return None
    if isinstance(value, str):
        return str(value)
    if name == "init":
        return encode_array(value, "float64")
    if name == "columns":
        return list(column_names(value))
    plain = np.asarray(value).tolist()
    return "inf" if plain == math.inf else plain


def _history(history: Array) -> dict[str, Any]:
    return {
        name: encode_array(column, "float64")
        for name, column in zip(HISTORY_COLUMNS, history.T, strict=True)
    }


def _links(links: Links) -> dict[str, Any]:
    return {
        "pairs": encode_array(links.pairs, "int32"),
        "counts": encode_array(links.counts, "int64"),
        "hits": encode_array(links.hits, "int64"),
        "errors": encode_array(links.errors, "float64"),
        "means": None if links.means is None else encode_array(links.means, "float64"),
    }


def _classes(classes: Array) -> list[Any]:
    labels = [label.item() if isinstance(label, np.generic) else label for label in classes]
    if classes.dtype.kind in "Mm" or not all(isinstance(x, str | int | float) for x in labels):
        raise ValueError("its classes are neither texts nor numbers. Fit it on y.astype(str).")
    return labels
