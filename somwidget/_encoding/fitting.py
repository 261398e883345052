"""Fitting the way from raw rows to working space."""

from .._backends import Backend
from .._core.metrics import Metric
from .._input import Source, spread_positions
from .._types import Array
from .scaling import fit_scaler
from .space import Space

_SAMPLE_ROWS = 1024


def fit_space(
    source: Source, scaling: str, metric: Metric, backend: Backend
) -> tuple[Space, Array]:
    """Return the space fitted to all rows, and a sample of raw rows from all over the source."""
    sample = source.take(spread_positions(source.n_rows, _SAMPLE_ROWS))
    space = Space.around(fit_scaler(scaling, source, sample, backend), metric, sample)
    if not space.width:
        raise ValueError("X has no value to train on: every cell is missing (NaN).")
    return space, sample
