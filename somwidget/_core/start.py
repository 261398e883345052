"""The map before training."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from .._encoding.space import Space
from .._input import Source, slices
from .._input.sample_weights import repeated_positions, total_repeats
from .._sparse_rows import SparseRows
from .._types import Array, Floats
from ..projection import SparseSample, principal_axes, typical_rows
from .lattice import Lattice


def typical_sample(sample: Array, space: Space) -> Any:
    """Return the prepared rows that a start may rest on, without gaps."""
    if isinstance(sample, SparseRows):
        return SparseSample(sample, needs_direction=space.needs_direction)
    if space.works_by_row:  # a row with gaps may be far from its true size
        n_gaps = np.isnan(sample).sum(axis=1)
        sample = sample[n_gaps <= np.sort(n_gaps)[len(sample) // 10]]
    return typical_rows(sample, bounded=space.encoding.name == "zscore_trimmed")


def initial_nodes(
    init: str | Floats,
    lattice: Lattice,
    space: Space,
    source: Source,
    typical: Floats,
    seed: int,
    prepare: Callable[[Array], Array],
) -> Array:
    """Return the first nodes in working space, to which `prepare` brings raw rows."""
    if not isinstance(init, str):
        if init.shape[2] != len(space.origin):
            raise ValueError(
                f"init has {init.shape[2]} features, but X has {len(space.origin)} to train on."
            )
        nodes = space.to_nodes(init)
    elif init == "pca":
        nodes = pca_nodes(typical, lattice)
    else:
        rng, n_nodes = np.random.default_rng([seed, 0]), lattice.n_nodes
        if init == "random":
            nodes = rng.uniform(typical.min(axis=0), typical.max(axis=0), (n_nodes, space.width))
        elif init == "random_negative":
            nodes = space.to_nodes(rng.uniform(-1, 1, (n_nodes, len(space.origin))))
        else:
            drawn: Array = rng.integers(total_repeats(source), size=n_nodes)
            if source.weights is not None:
                drawn = repeated_positions(source.weights, drawn + 0.5)
            nodes = prepare(source.take(drawn))
            if isinstance(nodes, SparseRows):
                nodes = nodes.matrix.toarray()
                nodes[~nodes.any(axis=1) & space.needs_direction] = np.nan
            nodes = np.where(np.isnan(nodes), typical.mean(axis=0), nodes)
    start = np.empty(nodes.shape, np.float32)
    for part in slices(len(nodes), nodes.shape[1], 2**20):
        start[part] = space.metric.normalize(nodes[part])
    return start


@lru_cache(maxsize=8)
def _start_places(lattice: Lattice) -> Floats:
    return lattice.start_places()


def pca_nodes(rows: Floats, lattice: Lattice) -> Floats:
    """Return nodes that span the rows' scores on their main axes, the first on the longer side."""
    if isinstance(rows, SparseSample):
        (mean, centered), size = rows.centered(), 1.0
    else:
        mean = np.einsum("nf->f", rows) / len(rows)  # quicker than mean for few features
        centered = rows - mean
        size = max(centered.max(), -centered.min()) or 1.0  # keeps float32 squares in range
        centered /= size
    shares = _start_places(lattice)
    axes, scores = principal_axes(centered, shares.shape[1])
    low, high = scores.min(axis=1) * size, scores.max(axis=1) * size
    if not high[1] - low[1] > 1e-6 * (high[0] - low[0]):
        # The rows lie on a line. Rows of equal nodes would tie and never separate.
        shares = lattice.start_order()
    used = slice(shares.shape[1])
    places, axes = low[used] + shares * (high - low)[used], axes[used]
    if isinstance(rows, SparseSample):  # whose map is wide, and would be large in float64
        places, axes, mean = (part.astype(np.float32, order="C") for part in (places, axes, mean))
    nodes: Floats = np.einsum("nk,kf->nf", places, axes)
    nodes += mean
    return nodes
