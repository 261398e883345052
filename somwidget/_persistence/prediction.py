"""The fields of a model file by which a classifier or a regressor predicts."""

import math
from typing import Any

import numpy as np

from .._core.codebook import Codebook
from .._supervised.calibration import Calibration
from .._supervised.node_models import NodeModels
from .._supervised.predictor import Classes, Numbers, Predictor
from .._types import Array, Floats
from .fields import Fields, encode_array

SUPERVISED_ESTIMATORS = ("SOMClassifier", "SOMRegressor")
_POSITIVE = (math.ulp(0), math.inf)
_BY_FEATURE = ("slopes", "gap_effects", "axes")


def describe_prediction(predictor: Predictor, codebook: Codebook) -> dict[str, Any]:
    """Return the object "prediction"."""
    models, output, shape = predictor.models, predictor.output, codebook.lattice.shape
    linear = {name: _floats(codebook.space.widen(getattr(models, name).T)) for name in _BY_FEATURE}
    local_slopes = models.local_slopes.reshape(*shape, *models.local_slopes.shape[1:])
    return {
        **(_describe_classes(output) if isinstance(output, Classes) else _describe_numbers(output)),
        "relevance": None if predictor.relevance is None else _floats(predictor.relevance),
        "values": _floats(models.values.reshape(*shape, -1)),
        "linear": {**linear, "local_slopes": _floats(local_slopes)}
        if models.slopes.any() or models.gap_effects.any() or local_slopes.size
        else None,
    }


def read_prediction(file: Fields, estimator: str, codebook: Codebook) -> Predictor | None:
    """Check what `describe_prediction` writes, if the estimator has it."""
    if estimator not in SUPERVISED_ESTIMATORS:
        return None
    saved = file.part("prediction")
    output = _read_classes(saved) if estimator == "SOMClassifier" else _read_numbers(saved)
    is_shares = isinstance(output, Classes) and output.calibration is None
    n_outputs = len(output.priors if isinstance(output, Classes) else output.center)
    within = (0, 1) if is_shares else (-math.inf, math.inf)
    values = saved.array("values", "float64", (*codebook.lattice.shape, n_outputs), within=within)
    models = NodeModels.constant(values.reshape(-1, n_outputs), codebook.space.width)
    if not saved.is_null("linear"):
        models = _read_linear(saved.part("linear"), models.values, codebook)
    shape = (codebook.space.encoding.schema.n_columns,)
    known = not saved.is_null("relevance")
    relevance = saved.array("relevance", "float64", shape, within=(0, 1)) if known else None
    return Predictor(models, output, relevance)


def _floats(values: Array) -> Any:
    return encode_array(values, "float64")


def _read_linear(linear: Fields, values: Floats, codebook: Codebook) -> NodeModels:
    (n_nodes, n_outputs), space = values.shape, codebook.space
    slopes, gap_effects, axes = (
        space.narrow(linear.array(name, "float64", (n, len(space.origin)))).T
        for name, n in zip(_BY_FEATURE, (n_outputs, n_outputs, None), strict=True)
    )
    shape = axes.shape[1], n_outputs
    local_slopes = linear.array("local_slopes", "float64", (*codebook.lattice.shape, *shape))
    return NodeModels(values, slopes, gap_effects, axes, local_slopes.reshape(n_nodes, *shape))


def _describe_classes(classes: Classes) -> dict[str, Any]:
    labels = [x.item() if isinstance(x, np.generic) else x for x in classes.labels]
    if classes.labels.dtype.kind in "Mm" or not all(
        isinstance(x, str | int | float) for x in labels
    ):
        raise ValueError("its classes are neither texts nor numbers. Fit it on y.astype(str).")
    found = classes.calibration
    return {
        "name": classes.name,
        "classes": labels,
        "priors": _floats(classes.priors),
        "calibration": found and {name: _floats(x) for name, x in found._asdict().items()},
    }


def _read_classes(saved: Fields) -> Classes:
    labels, calibration = saved.labels("classes"), None
    kinds, shape = set(map(type, labels)), (len(labels),)
    if not saved.is_null("calibration"):
        found = saved.part("calibration")
        calibration = Calibration(
            found.array("softness", "float64", shape, within=(1e-12, 1)),
            found.array("powers", "float64", shape, within=_POSITIVE),
            found.array("biases", "float64", shape),
        )
    return Classes(
        None if saved.is_null("name") else saved.get("name", str),
        np.array(labels, None if len(kinds) == 1 and str not in kinds else object),
        saved.array("priors", "float64", shape, within=(0, 1)),
        calibration,
    )


def _describe_numbers(numbers: Numbers) -> dict[str, Any]:
    return {
        "names": None if numbers.names is None else list(numbers.names),
        "is_flat": numbers.is_flat,
        "center": _floats(numbers.center),
        "scale": _floats(numbers.scale),
        "bounds": _floats(np.array([numbers.low, numbers.high])),
    }


def _read_numbers(saved: Fields) -> Numbers:
    is_flat = saved.get("is_flat", bool)
    center = saved.array("center", "float64", (1 if is_flat else None,))
    names = None if saved.is_null("names") else saved.texts("names")
    if not len(center) or (names is not None and len(names) != len(center)):
        raise saved.error("center", "must hold a number for each target")
    low, high = saved.array("bounds", "float64", (2, len(center)))
    if (low > high).any():
        raise saved.error("bounds", "must have no lower bound above its upper one")
    scale = saved.array("scale", "float64", center.shape, within=_POSITIVE)
    return Numbers(names, is_flat, center, scale, low, high)
