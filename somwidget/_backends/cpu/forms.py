"""Choosing the compiled formula for a metric, and estimating what it costs."""

import numpy as np

from ..._core.metrics import Metric
from ..._types import Array
from ..protocol import Rows
from . import scaling
from .codegen.jit import NoKernelError
from .codegen.vectors import LANES

# The metrics that `distances.Formula` has a form for. NumPy takes all others.
_COMPILED_METRICS = {
    "euclidean", "manhattan", "chebyshev", "minkowski", "cosine", "correlation", "dtw",
    "cross_correlation", "abs_correlation", "abs_cross_correlation",
    "sqeuclidean", "braycurtis", "canberra",
}  # fmt: skip
_RELATIVE_COSTS = {
    "minkowski": 15, "cosine": 4, "correlation": 5, "abs_correlation": 5,
    "braycurtis": 4, "canberra": 8,
}  # fmt: skip
_MINKOWSKI_FORMS = {1: "manhattan", 2: "euclidean", 3: "cubic", np.inf: "chebyshev"}
LP_FORMS = ("minkowski", *_MINKOWSKI_FORMS.values())
ANGLE_FORMS = ("cosine", "correlation")


def form_of(metric: Metric) -> str:
    """Return the simplest compiled formula for a metric, or raise `NoKernelError`."""
    form = metric.name
    is_weighted = metric.weights is not None and "weights" in metric.definition.takes
    if form not in _COMPILED_METRICS or is_weighted:
        raise NoKernelError
    return _MINKOWSKI_FORMS.get(metric.p, form) if form == "minkowski" else form


def as_floats(block: Array) -> tuple[str, Array]:
    """Return any real array as contiguous float32 or float64, and the code of that type."""
    dtype = "f4" if block.dtype == np.float32 else "f8"
    return dtype, np.ascontiguousarray(block, dtype)


def normalize(block: Array, metric: Metric) -> Array:
    """See `Backend.normalize`."""
    (dtype, block), out = as_floats(block), np.empty(block.shape, np.float32)
    scaling.normalize(dtype, metric.centered)(block, out)
    return out


def parameter(metric: Metric, n_features: int) -> float:
    """Return Minkowski's p or DTW's band."""
    if form_of(metric) != "dtw":
        return min(metric.p, 1e30)
    return n_features if metric.band is None else min(metric.band, n_features)


def pair_ns(form: str, n_features: int) -> float:
    """Estimate the time to score one row against one node."""
    if form in ("dtw", "cross_correlation", "abs_cross_correlation"):
        return 0.4 * n_features**2 / LANES
    return 0.15 * (_RELATIVE_COSTS.get(form, 1) * n_features + 4) / LANES


def all_have_length(vectors: Array) -> bool:
    """Return whether no vector is zero."""
    return bool(np.einsum("ij,ij->i", vectors, vectors).all())


def takes_unit_form(rows: Rows, metric: Metric) -> bool:
    """Return whether an angle between these rows and unit nodes is a Euclidean distance."""
    return form_of(metric) in ANGLE_FORMS and not rows.gaps and all_have_length(rows.values)


def choose_form(nodes: Array, metric: Metric, *, unit_rows: bool) -> tuple[str, Array]:
    """Return the formula to use, and the nodes as it wants them."""
    if metric.angular:
        nodes = normalize(nodes, metric)
    return "unit" if unit_rows and all_have_length(nodes) else form_of(metric), nodes
