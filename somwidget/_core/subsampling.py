"""Training the early epochs of a large batch fit on a growing sample.

A node becomes the mean of the rows in its neighbourhood. While σ is wide, a small sample puts
plenty of rows there, and all rows would give nearly the same mean. Each epoch draws a new sample,
or the map would fit that sample's noise.
"""

import math

import numpy as np

from .._backends import Backend
from .._backends.protocol import NodeSums, Rows
from .._types import Ints
from .codebook import Codebook
from .metrics import Metric
from .schedules import along, longest_stride
from .settings import Settings

FEWEST_ROWS = 30_000  # smaller fits see every row in every epoch
_ROWS_PER_AREA = 20  # sample rows for each σ² nodes
_NARROWEST_SIGMA = 0.8
_SMALLEST_SAMPLE = 1000
_LARGEST_SHARE = 8
_LATE_SAMPLE = 12_000  # holds about six rows of a group that has 0.05% of them
_POOL_SHARE = 2
_POOL_VALUES = 2**25  # the pool is held in memory, also for rows on disk
_PLAIN_EPOCHS = 2  # at the end, on all rows and with σ and η as scheduled
_MOST_FULL_EPOCHS = 5
_SHORTEST_STEP = 0.4
_LONGEST_STEP = 1.6
_MOST_WIDENING = 0.2
_NOISE_AT_HALF_STEP = 0.4


def sample_sizes(
    settings: Settings, sigmas: tuple[float, float], n_nodes: int, n_rows: int, n_features: int
) -> list[int]:
    """Return the size of the sample for each turn of the schedule that has one, from turn 0."""
    may_stop = settings.tol is not None and sigmas[0] == sigmas[1]
    if not settings.subsample or settings.algorithm != "batch" or n_rows < FEWEST_ROWS or may_stop:
        return []
    # Means of wide rows are noisier, and take more epochs on all rows to settle.
    n_full = min(max(round(math.log2(n_features) * 0.7 - 1), _PLAIN_EPOCHS), _MOST_FULL_EPOCHS)
    n_full *= 1 if settings.tol is None else longest_stride(settings.epochs)
    if settings.epochs <= n_full:
        return []
    turns = np.maximum(np.arange(settings.epochs + 1 - n_full), 1)
    progress = (turns - 1) / (settings.epochs - 1)
    sigma = np.maximum(along(settings.schedule, sigmas, progress), _NARROWEST_SIGMA)
    sizes = np.minimum(_ROWS_PER_AREA * n_nodes / sigma**2, n_rows / _LARGEST_SHARE)
    sizes = np.maximum(sizes, _LATE_SAMPLE * 0.002 ** np.maximum(0.85 - progress, 0))
    sizes = np.minimum(np.maximum(sizes, _SMALLEST_SAMPLE), pool_size(n_rows, n_features))
    return [int(size) for size in sizes]


def pool_size(n_rows: int, n_features: int) -> int:
    """Return the size of the one large sample that the epochs' samples are drawn from."""
    return min(n_rows // _POOL_SHARE, max(_POOL_VALUES // n_features, _SMALLEST_SAMPLE))


def sample_positions(n_pool: int, size: int, turn: int) -> Ints:
    """Return a turn's positions in the pool: one drawn at random from each equal stretch."""
    draws = np.arange(size) + np.random.default_rng(turn).random(size)
    return np.minimum((draws * (n_pool / size)).astype(np.intp), n_pool - 1)


def step_factors(
    codebook: Codebook, sums: NodeSums, sigma: float, edges: Ints, backend: Backend
) -> tuple[float, float]:
    """Return the factors on σ and η for a step towards the means of a sample.

    Where the means are noisy beside the nodes' spacing, a wider and shorter step averages over
    more rows. Where they are precise, a long step makes up for the slow drift of a map on few rows.
    """
    metric, nodes, n_rows = codebook.space.metric, codebook.nodes, float(sums.hits.sum())
    if not len(edges) or not n_rows:
        return 1.0, 1.0
    table = backend.distances(Rows(nodes[edges[:, 0]], gaps=False), nodes[edges[:, 1]], metric)
    spacing, error = np.sort(table.diagonal())[len(edges) // 2], sums.errors.sum() / n_rows
    if not spacing > 0:
        return 1.0, 1.0
    variance = (error / spacing) ** (2 if metric.definition.is_norm else 1)
    area = max(sigma, _NARROWEST_SIGMA) ** 2
    noise = float(variance / area / (n_rows / len(nodes) * 2 * math.pi * area))
    share = noise / (noise + _NOISE_AT_HALF_STEP)
    longest = _longest_step(metric)
    # Rounded, so that the order in which errors were summed cannot show in the map.
    return round(1 + _MOST_WIDENING * share, 2), round(
        max(longest * (1 - share), _SHORTEST_STEP), 2
    )


def settling_factors(settings: Settings, turn: int) -> tuple[float, float]:
    """Return the factors on σ and η for a turn on all rows, after others on samples."""
    is_plain = turn > settings.epochs - _PLAIN_EPOCHS
    return 1.0, 1.0 if is_plain else _longest_step(settings.metric)


def _longest_step(metric: Metric) -> float:
    # A step past the means could leave the values that the metric takes.
    return _LONGEST_STEP if metric.definition.values == "any" else 1.0
