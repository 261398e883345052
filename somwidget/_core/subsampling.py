"""Training the early epochs of a large batch fit on a growing sample.

A node becomes the mean of the rows in its neighbourhood. While σ is wide, a small sample puts
plenty of rows there, and all rows would give nearly the same mean.
"""

import numpy as np

from .._types import Ints
from .schedules import along, longest_stride
from .settings import Settings

FEWEST_ROWS = 30_000  # smaller fits see every row in every epoch
_ROWS_PER_AREA = 50  # sample rows for each σ² nodes
_SMALLEST_SAMPLE = 2000
_LARGEST_SHARE = 4
_LATE_SHARE = 16
_GROWTH = 3
_FULL_EPOCHS = 2
_MOST_VALUES = 2**25  # of a sample, which is held in memory also for rows on disk


def sample_sizes(
    settings: Settings, sigmas: tuple[float, float], n_nodes: int, n_rows: int, n_features: int
) -> Ints | None:
    """Return how many rows each turn of the schedule sees, from turn 0; None if all see all."""
    may_stop = settings.tol is not None and sigmas[0] == sigmas[1]
    if not settings.subsample or settings.algorithm != "batch" or n_rows < FEWEST_ROWS or may_stop:
        return None
    progress = np.maximum(np.arange(settings.epochs + 1) - 1, 0) / max(settings.epochs - 1, 1)
    sigma = along(settings.schedule, sigmas, progress) + 0 * progress
    wanted = _ROWS_PER_AREA * n_nodes / np.maximum(sigma, 0.8) ** 2
    # Even a small map should come near its final place before the last epochs.
    wanted = np.maximum(wanted, n_rows / _LATE_SHARE * 0.001 ** (1 - progress))
    largest = min(n_rows // _LARGEST_SHARE, _MOST_VALUES // n_features, int(wanted.max()))
    # Each new sample has to be prepared, so there are only a few sizes.
    steps = np.floor(np.log(largest / np.maximum(wanted, _SMALLEST_SAMPLE)) / np.log(_GROWTH) + 0.5)
    sizes: Ints = np.maximum(largest / _GROWTH ** np.maximum(steps, 0), _SMALLEST_SAMPLE).astype(
        int
    )
    stride = 1 if settings.tol is None else longest_stride(settings.epochs)
    sizes[-_FULL_EPOCHS * stride :] = n_rows
    sizes[0] = sizes[1]
    return sizes if sizes[0] < n_rows else None
