"""From a fitted estimator to the fields of a model file."""

import math
import os
from pathlib import Path
from typing import Any

import numpy as np

from .._core.anomaly import AnomalyScale
from .._core.records import FORMAT_VERSION, HISTORY_COLUMNS, Fit
from .._core.settings import Settings
from .._input import column_names
from .._types import Array
from ..analysis.clusters import Links
from ..analysis.linkage import Linkage
from .checkpoint import describe_checkpoint
from .encoding import describe_encoding, describe_encoding_parameter
from .fields import encode_array
from .files import FORMAT, write_document
from .prediction import SUPERVISED_ESTIMATORS, describe_prediction
from .reading import ESTIMATORS, read_model
from .segments import SegmentFields, describe_segments, read_segments

MAX_SAVED_LABELS = 200_000_000


def save(som: Any, path: str | os.PathLike[str], segments: SegmentFields | None = None) -> None:
    """Write a fitted estimator and any segments to `path`. On failure, what was there stays."""
    fit: Fit = som._learned
    Settings.of(som)
    try:
        document = _describe(som, fit)
        read_model(document)  # whatever is written must open again
        if segments is not None:
            document["segments"] = describe_segments(segments)
            read_segments(document, fit.codebook.lattice)
        write_document(document, Path(path))
    except ValueError as error:
        raise ValueError(f"Cannot save {os.fspath(path)!r}: {error}") from None


def _describe(som: Any, fit: Fit) -> dict[str, Any]:
    from .. import __version__

    lattice, space = fit.codebook.lattice, fit.codebook.space
    metric, nodes = space.metric, space.widen(fit.codebook.nodes)
    if metric.function is not None or callable(som.metric):
        raise ValueError(
            "its metric is a function, and a model file holds no code, so that it is safe to open. "
            "Use a metric's name, or pickle the map."
        )
    # The lazy labels of a Dask fit may not fit in memory, let alone in the file.
    has_labels = isinstance(fit.labels, np.ndarray) and len(fit.labels) <= MAX_SAVED_LABELS
    base = own_class(som)
    document = {
        "format": FORMAT,
        "version": FORMAT_VERSION,
        "made_in_version": fit.format_version,
        "written_by": f"somwidget {__version__}",
        "estimator": base.__name__,
        "parameters": {name: _parameter(name, getattr(som, name)) for name in base().get_params()},
        "lattice": {
            "rows": lattice.rows,
            "cols": lattice.cols,
            "topology": lattice.topology,
            "toroidal": lattice.toroidal,
        },
        "metric": {
            "name": metric.name,
            "p": _parameter("p", metric.p),
            "dtw_band": metric.band,
            "fitted": None if metric.fitted is None else encode_array(metric.fitted, "float64"),
        },
        "backend": fit.codebook.backend,
        **describe_encoding(space.encoding),
        "matching": {"needs_direction": space.needs_direction, "fits_gaps": space.fits_gaps},
        "notes": list(fit.notes),
        **_anomaly_scale(fit.anomaly_scale),
        "weights": {
            "offset": encode_array(space.origin, "float64"),
            "factor": 1 / space.unit,
            "values": encode_array(nodes.reshape(*lattice.shape, -1), "float32"),
        },
        "history": None if fit.history is None else _history(fit.history),
        "labels": encode_array(fit.labels, "int32") if has_labels else None,
        "checkpoint": describe_checkpoint(fit.checkpoint),
        "links": None if fit.links is None else _links(fit.links),
        "linkage": None if fit.linkage is None else _linkage(fit.linkage),
    }
    if base.__name__ in SUPERVISED_ESTIMATORS:
        document["prediction"] = describe_prediction(som._taught, fit.codebook)
    return document


def own_class(som: Any) -> type:
    """Return an estimator's class, or for a user's subclass the one that it extends."""
    return next(kind for kind in type(som).__mro__ if _is_ours(kind))


def _is_ours(kind: type) -> bool:
    return kind.__name__ in ESTIMATORS and kind.__module__.startswith("somwidget.")


def _parameter(name: str, value: Any) -> Any:
    if value is None or isinstance(value, np.random.RandomState | np.random.Generator):
        return None
    if isinstance(value, str):
        return str(value)
    if name in ("transforms", "column_weights"):
        return describe_encoding_parameter(value)
    if name == "init":
        return encode_array(value, "float64")
    if name == "columns":
        return list(column_names(value))
    plain = np.asarray(value).tolist()
    return "inf" if plain == math.inf else plain


def _anomaly_scale(scale: AnomalyScale | None) -> dict[str, Any]:
    gaps = None
    if scale is not None and scale.feature_shares is not None:
        gaps = {
            "observed": encode_array(scale.observed[:-1], "float64"),
            "thresholds": encode_array(scale.thresholds[:-1], "float64"),
            "feature_shares": encode_array(scale.feature_shares, "float64"),
        }
    threshold = None if scale is None else float(scale.thresholds[-1])
    return {"anomaly_threshold": threshold, "anomaly_gaps": gaps}


def _history(history: Array) -> dict[str, Any]:
    return {
        name: encode_array(column, "float64")
        for name, column in zip(HISTORY_COLUMNS, history.T, strict=True)
    }


def _linkage(linkage: Linkage) -> dict[str, Any]:
    return {
        "edges": encode_array(linkage.edges, "int32"),
        "depths": encode_array(linkage.depths, "float64"),
    }


def _links(links: Links) -> dict[str, Any]:
    return {
        "pairs": encode_array(links.pairs, "int32"),
        "counts": encode_array(links.counts, links.counts.dtype.name),
        "hits": encode_array(links.hits, links.hits.dtype.name),
        "errors": encode_array(links.errors, "float64"),
        "means": None if links.means is None else encode_array(links.means, "float64"),
    }
