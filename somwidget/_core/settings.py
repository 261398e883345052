"""The choices that a SOM's parameters offer, and the one place that checks them."""

import math
import secrets
from dataclasses import dataclass
from functools import lru_cache
from numbers import Integral, Real
from typing import Any

import numpy as np

from .._backends import BACKENDS, get_backend
from .._encoding.options import EncodingOptions
from .._encoding.scaling import COLUMN_SCALINGS, ROW_SCALINGS
from .._types import Floats
from .lattice import LATTICES, TOPOLOGIES, Lattice, suggest_side
from .metrics import METRICS, Metric

__all__ = ["BACKENDS", "METRICS", "TOPOLOGIES"]

INITS = ("pca", "random", "random_negative", "sample")
SCHEDULES = ("exponential", "linear", "cosine", "asymptotic")
ALGORITHMS = ("batch", "online")
NEIGHBORHOODS = ("gaussian", "bubble")
SCALINGS = ("auto", "none", *COLUMN_SCALINGS, *ROW_SCALINGS)

MAX_EPOCHS = 1_000_000

_lattice = lru_cache(maxsize=8)(Lattice)  # refits share its neighbour tables


def resolve_scaling(scaling: str, metric: Metric) -> str:
    """Return the scaling that "auto" stands for under `metric`, or else `scaling`."""
    if scaling != "auto":
        return scaling
    return "zscore_trimmed" if metric.definition.scales_columns else "none"


@dataclass(frozen=True, eq=False)
class Settings:
    """An estimator's parameters, checked. What depends on the data is resolved by methods."""

    shape: tuple[int, int] | None
    metric: Metric
    topology: str
    toroidal: bool
    init: str | Floats
    schedule: str
    adaptive: bool
    sigma: tuple[float, ...]
    learning_rate: tuple[float, ...]
    algorithm: str
    shuffle: bool
    neighborhood: str
    epochs: int
    tol: float | None
    subsample: bool
    scaling: str
    encoding: EncodingOptions
    backend: str

    @classmethod
    def of(cls, som: Any) -> "Settings":
        """Check an estimator's parameters; errors name the parameter and its valid values."""
        band = None if som.dtw_band is None else whole("dtw_band", som.dtw_band, 0)
        metric = Metric.of(som.metric, number("p", som.p, 1), band)
        if som.n_jobs is not None and whole("n_jobs", som.n_jobs, -math.inf) == 0:
            raise ValueError("n_jobs must be None, a number of threads, or −1 for all; got 0.")
        init = choice("init", som.init, INITS) if isinstance(som.init, str) else None
        weights = None if init else check_weights("init", som.init)
        topology = choice("topology", som.topology, TOPOLOGIES)
        return cls(
            shape=_shape(som.shape, weights, topology),
            metric=metric,
            topology=topology,
            toroidal=flag("toroidal", som.toroidal),
            init=som.init if weights is None else weights,
            schedule=choice("schedule", som.schedule, SCHEDULES),
            adaptive=flag("adaptive", som.adaptive),
            sigma=_ends("sigma", som.sigma, 1e6),
            learning_rate=_ends("learning_rate", som.learning_rate, 1),
            algorithm=choice("algorithm", som.algorithm, ALGORITHMS),
            shuffle=flag("shuffle", som.shuffle),
            neighborhood=choice("neighborhood", som.neighborhood, NEIGHBORHOODS),
            epochs=whole("epochs", som.epochs, 1, MAX_EPOCHS),
            tol=None if som.tol is None else number("tol", som.tol, 0),
            subsample=_subsample(som.subsample),
            scaling=resolve_scaling(choice("scaling", som.scaling, SCALINGS), metric),
            encoding=EncodingOptions.parse(som.categories, som.transforms, som.column_weights),
            backend=get_backend(choice("backend", som.backend, BACKENDS)).name,
        )

    def lattice(self, n_rows: int) -> Lattice:
        """Return the lattice for a table of `n_rows`."""
        if self.shape is None:
            return self.square_lattice(suggest_side(n_rows))
        return _lattice(*self.shape, self.topology, self.toroidal)

    def square_lattice(self, side: int) -> Lattice:
        """Return the lattice of one `side`; a hex torus gets an even number of rows."""
        rows = side + side % 2 * (self.toroidal and self.topology == "hex")
        return _lattice(rows, side, self.topology, self.toroidal)


def choice(name: str, value: Any, choices: tuple[str, ...]) -> str:
    """Return `value` if it is one of `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}.")
    return str(value)


def flag(name: str, value: Any) -> bool:
    """Return `value` if it is a boolean."""
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False, got {value!r}.")
    return bool(value)


def number(name: str, value: Any, low: float, high: float = math.inf) -> float:
    """Return `value` if it is a number from `low` to `high`."""
    if isinstance(value, bool) or not isinstance(value, int | float | Real):
        raise TypeError(f"{name} must be a number, got {value!r}.")
    if not low <= float(value) <= high:
        bounds = f"at least {low:,}" if high == math.inf else f"from {low:,} to {high:,}"
        raise ValueError(f"{name} must be {bounds}, got {value!r}.")
    return float(value)


def whole(name: str, value: Any, low: float, high: float = math.inf) -> int:
    """Return `value` if it is an integer from `low` to `high`."""
    if not isinstance(value, int | Integral):
        raise TypeError(f"{name} must be a whole number, got {value!r}.")
    number(name, value, low, high)
    return int(value)


def check_weights(name: str, value: Any) -> Floats:
    """Return `value` as finite weights of shape (rows, cols, features)."""
    expected = f"{name} must be an array of shape (rows, cols, features)"
    if name == "init":
        expected += f", or one of {', '.join(map(repr, INITS))}"
    try:
        weights = np.asarray(value, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise TypeError(f"{expected}; got {type(value).__name__}: {error}") from None
    if weights.ndim != 3 or not weights.size:
        raise ValueError(f"{expected}; got {f'shape {weights.shape}' if weights.ndim else value}.")
    if not np.isfinite(weights).all():
        raise ValueError(f"{name} must be finite, but holds NaN or infinity.")
    return weights


def make_seed(random_state: Any) -> int:
    """Return a seed without touching NumPy's global generator."""
    if isinstance(random_state, np.random.RandomState | np.random.Generator):
        return int.from_bytes(random_state.bytes(16))
    if random_state is None:
        return secrets.randbits(128)
    return whole("random_state", random_state, 0)


def _shape(value: Any, weights: Floats | None, topology: str) -> tuple[int, int] | None:
    if value is None:
        return None if weights is None else _shape(weights.shape[:2], weights, topology)
    sides = tuple(value) if _is_sequence(value) else (value, value)
    if len(sides) != 2:
        raise ValueError(f"shape must be None, a side or (rows, cols); got {value!r}.")
    shape = whole("shape", sides[0], 1), whole("shape", sides[1], 1)
    shape = LATTICES[topology].array_shape(*shape)
    if weights is not None and weights.shape[:2] != shape:
        raise ValueError(
            f"The {topology} map has shape {shape}, but the given weights have {weights.shape}."
        )
    return shape


def _subsample(value: Any) -> bool:
    if isinstance(value, str) and value == "auto":
        return True
    if not isinstance(value, bool | np.bool_) or value:
        raise ValueError(f"subsample must be 'auto' or False; got {value!r}.")
    return False


def _ends(name: str, value: Any, high: float) -> tuple[float, ...]:
    if value is None:
        return ()
    if _is_sequence(value) and len(value) != 2:
        raise ValueError(f"{name} must be None, a start value or (start, end); got {value!r}.")
    return tuple(number(name, end, 0, high) for end in (value if _is_sequence(value) else [value]))


def _is_sequence(value: Any) -> bool:
    return isinstance(value, tuple | list) or (isinstance(value, np.ndarray) and value.ndim == 1)
