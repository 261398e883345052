"""From the fields of a model file to the parts of a fitted estimator."""

import math
import reprlib
from dataclasses import replace
from typing import Any

import numpy as np

from .._backends import has_numba
from .._core.anomaly import AnomalyScale
from .._core.codebook import Codebook, check_size
from .._core.lattice import Lattice
from .._core.metrics import TABLE, Metric
from .._core.records import FORMAT_VERSION, HISTORY_COLUMNS, Fit
from .._core.settings import BACKENDS, TOPOLOGIES
from .._encoding.space import Space
from .._types import Array
from ..analysis.clusters import Links
from ..analysis.linkage import Linkage
from .amber import read_amber
from .checkpoint import read_checkpoint
from .encoding import read_encoding, read_encoding_parameter
from .fields import Fields
from .files import FORMAT
from .migrations import migrate
from .model import CONTEXT_PARAMETERS, Model
from .prediction import SUPERVISED_ESTIMATORS, read_prediction

ESTIMATORS = ("SOM", *SUPERVISED_ESTIMATORS, "TemporalSOM")
_NOT_NEGATIVE = (0, math.inf)


def read_model(document: Any) -> Model:
    """Check a parsed file, ours or AMBER's, and return what it holds."""
    if isinstance(document, dict) and "format" not in document and "model" in document:
        return read_amber(Fields(document))
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError(f'it is JSON, but neither a model with "format": "{FORMAT}" nor AMBER\'s.')
    file = Fields(document)
    version = file.at_least("version", int, 1)
    if version > FORMAT_VERSION:
        raise ValueError(
            f"it has format version {reprlib.repr(version)}, and this somwidget reads up to "
            f"version {FORMAT_VERSION}. Upgrade it: pip install --upgrade somwidget."
        )
    file = Fields(migrate(document, version))
    estimator = file.choice("estimator", ESTIMATORS)
    codebook = _codebook(file)
    n_nodes = codebook.lattice.n_nodes
    labels = None
    if not file.is_null("labels"):
        labels = file.array("labels", "int32", (None,), within=(-1, n_nodes - 1))
    fit = Fit(
        codebook,
        notes=file.texts("notes"),
        history=None if file.is_null("history") else _history(file.part("history"), labels),
        labels=labels,
        links=None if file.is_null("links") else _links(file.part("links"), codebook),
        anomalies=_anomaly_scale(file, len(codebook.space.origin)),
        checkpoint=None if file.is_null("checkpoint") else read_checkpoint(file.part("checkpoint")),
        format_version=file.at_least("made_in_version", int, 1),
        linked=None if file.is_null("linkage") else _linkage(file.part("linkage"), n_nodes),
    )
    predictor = read_prediction(file, estimator, codebook)
    return Model(estimator, _parameters(file.part("parameters")), fit, predictor)


def _codebook(file: Fields) -> Codebook:
    grid = file.part("lattice")
    lattice = Lattice(
        grid.get("rows", int),
        grid.get("cols", int),
        grid.choice("topology", TOPOLOGIES),
        grid.get("toroidal", bool),
    )
    metric, n_features = _metric(file.part("metric")), file.at_least("n_features", int, 1)
    check_size(lattice, n_features, metric)
    weights = file.part("weights")
    reach = (-metric.largest_value, metric.largest_value)
    values = weights.array("values", "float32", (*lattice.shape, n_features), within=reach)
    factor = weights.get("factor", float)
    if not 2.0**-1000 <= factor <= 2.0**1000:
        raise weights.error("factor", f"must be a positive number, got {factor}")
    offset = weights.array("offset", "float64", (n_features,))
    matching = file.part("matching")
    rules = matching.get("needs_direction", bool), matching.get("fits_gaps", bool)
    space = Space(read_encoding(file, n_features), metric, offset, 1 / factor, *rules)
    backend = _usable(file.choice("backend", BACKENDS))
    if not space.width:
        raise file.part("scaling").error("center", "must hold at least one number")
    if moments := metric.definition.moments:
        shape = (space.width,) * (2 if moments[0] == "covariance" else 1)
        fitted = file.part("metric").array("fitted", "float64", shape, within=(-1e100, 1e100))
        space = replace(space, metric=replace(metric, fitted=fitted))
    nodes = np.ascontiguousarray(space.narrow(values.reshape(-1, n_features)))
    return Codebook(lattice, space, nodes, backend)


def _metric(metric: Fields) -> Metric:
    return Metric(
        metric.choice("name", TABLE),
        math.inf if metric.raw("p") == "inf" else metric.at_least("p", float, 1),
        None if metric.is_null("dtw_band") else metric.at_least("dtw_band", int, 0),
    )


def _anomaly_scale(file: Fields, n_features: int) -> AnomalyScale | None:
    if file.is_null("anomaly_threshold"):
        return None
    threshold = file.at_least("anomaly_threshold", float, 0)
    if file.is_null("anomaly_gaps"):
        return AnomalyScale.constant(threshold)
    gaps = file.part("anomaly_gaps")
    observed = gaps.array("observed", "float64", (None,), within=_NOT_NEGATIVE)
    thresholds = gaps.array("thresholds", "float64", observed.shape, within=_NOT_NEGATIVE)
    shares = gaps.array("feature_shares", "float64", (n_features,), within=(0, 1))
    return AnomalyScale(np.append(thresholds, threshold), np.append(observed, 1), shares)


def _usable(backend: Any) -> Any:
    return "auto" if backend == "numba" and not has_numba() else backend


def _parameters(saved: Fields) -> dict[str, Any]:
    return {name: _parameter(saved, name) for name in saved.values}


def _parameter(saved: Fields, name: str) -> Any:
    """Return a parameter in the type that it had; the estimator checks the rest."""
    value = saved.raw(name)
    if name in CONTEXT_PARAMETERS:
        return saved.share(name)
    if name == "random_state" and value is not None:
        return saved.at_least(name, int, 0)
    if name == "init" and not isinstance(value, str):
        return saved.array(name, "float64", (None, None, None))
    if name in ("transforms", "column_weights"):
        return read_encoding_parameter(saved, name)
    if name == "columns" and not isinstance(value, str | None):
        return list(saved.texts(name))
    if isinstance(value, list | dict):
        return tuple(saved.array(name, "int32" if name == "shape" else "float64", (2,)).tolist())
    if name in ("shape", "epochs", "dtw_band", "n_jobs") and value is not None:
        return saved.get(name, int)
    if name in ("p", "tol") and value == "inf":
        return math.inf
    return _usable(value) if name == "backend" else value


def _history(history: Fields, labels: Array | None) -> Array:
    n_lines = len(history.array(HISTORY_COLUMNS[0], "float64", (None,), gaps=True))
    if "rows" not in history.values:  # in format 1, every epoch saw every row
        n_rows = None if labels is None else len(labels)
        history = Fields({**history.values, "rows": [n_rows] * n_lines}, "history.")
    return np.column_stack(
        [history.array(name, "float64", (n_lines,), gaps=True) for name in HISTORY_COLUMNS]
    )


def _counts(links: Fields, name: str, length: int) -> Array:
    """Return numbers of rows, which are whole unless the rows were weighted."""
    saved = links.raw(name)
    is_whole = isinstance(saved, dict) and saved.get("dtype") == "int64"
    counts = links.array(name, "int64" if is_whole else "float64", (length,), within=(0, 2.0**62))
    return counts.astype(np.int64) if (counts % 1 == 0).all() else counts


def _linkage(saved: Fields, n_nodes: int) -> Linkage:
    edges = saved.array("edges", "int32", (None, 2), within=(0, n_nodes - 1))
    linkage = Linkage(edges, saved.array("depths", "float64", (len(edges),), within=_NOT_NEGATIVE))
    if len(np.unique(edges)) != len(edges) + 1 or linkage.groups(1)[1].any():
        raise saved.error("edges", "must form a tree")
    return linkage


def _links(links: Fields, codebook: Codebook) -> Links:
    n_nodes, n_features = len(codebook.nodes), len(codebook.space.origin)
    pairs = links.array("pairs", "int32", (None, 2), within=(-1, n_nodes - 1))
    return Links(
        pairs,
        _counts(links, "counts", len(pairs)),
        _counts(links, "hits", n_nodes),
        links.array("errors", "float64", (n_nodes,), within=_NOT_NEGATIVE),
        None if links.is_null("means") else links.array("means", "float64", (n_nodes, n_features)),
    )
