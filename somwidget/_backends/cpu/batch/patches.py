"""The batch update on a lattice without rows and columns, such as the sphere.

The neighbourhood does not factor there, so each patch of nodes sums over the nodes in its reach.
"""

from functools import lru_cache

import numpy as np

from ...._core.lattice import Lattice
from ...._types import Array, Floats, Ints
from ...protocol import NodeSums, move_to_means, strength
from ..parallel.thread_pool import Threads, serial_blas

_PATCH_NODES = 128
_GAUSSIAN_REACH = 6.0  # in σ; a weight beyond it is under 2e-8 of the nearest
MAX_EXACT_NODES = 2500
# On larger maps, winners within a cube of this many σ count as one. That widens a Gaussian by
# under 1%, and makes the time grow with the number of nodes instead of with its square.
_POOL_SIDE = {"gaussian": 1 / 3, "bubble": 1 / 12}


def update_by_patches(
    nodes: Array,
    sums: NodeSums,
    lattice: Lattice,
    neighborhood: str,
    sigma: float,
    rate: float,
    threads: Threads,
) -> Array:
    """See `Backend.batch_update`."""
    from scipy.spatial.distance import cdist

    won, n_features = np.flatnonzero(sums.hits), nodes.shape[1]
    sources, totals = lattice.points[won], np.hstack([sums.sums[won], sums.counts[won]])
    side = sigma * _POOL_SIDE[neighborhood]
    if lattice.n_nodes > MAX_EXACT_NODES and side > 1:
        sources, totals = _pool(sources, totals, sums.hits[won], side)
    patches, moved = _patches(lattice), np.empty_like(nodes)
    # With gaps, a column may be known only far from the nearest winner, so all winners count.
    is_complete = sums.counts.shape[1] == 1 or bool((totals[:, n_features:] > 0).all())
    reach = sigma * (1.001 if neighborhood == "bubble" else _GAUSSIAN_REACH)

    def update(start: int, stop: int) -> None:
        for members, centre, radius in patches[start:stop]:
            away = cdist(centre[None], sources)[0]
            nearest = 0 if neighborhood == "bubble" else away.min(initial=np.inf) + radius
            near = away <= radius + np.hypot(nearest, reach) if is_complete else slice(None)
            h = strength(cdist(lattice.points[members], sources[near]), sigma, neighborhood)
            smoothed, counts = np.split(h @ totals[near], [n_features], axis=1)
            moved[members] = move_to_means(nodes[members], smoothed, counts, rate)

    with serial_blas():
        threads.run(update, len(patches), _PATCH_NODES * len(sources) * (5 + n_features / 8))
    return moved


def _pool(sources: Floats, totals: Floats, hits: Ints, side: float) -> tuple[Floats, Floats]:
    """Add up the totals within each cube, and place them at the mean of its rows' winners."""
    cubes = ((sources - sources.min(axis=0)) // side).astype(np.int64)
    keys = np.ravel_multi_index(tuple(cubes.T), cubes.max(axis=0) + 1)
    order = np.argsort(keys, kind="stable")
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    weighted = np.column_stack([hits, sources * hits[:, None], totals])
    pooled = np.add.reduceat(weighted[order], starts)
    return pooled[:, 1:4] / pooled[:, :1], pooled[:, 4:]


@lru_cache(maxsize=8)
def _patches(lattice: Lattice) -> list[tuple[Ints, Floats, float]]:
    """Halve the nodes into compact patches; return the nodes, centre and radius of each."""
    pending: list[Ints] = [np.arange(lattice.n_nodes)]
    patches: list[tuple[Ints, Floats, float]] = []
    while pending:
        members = pending.pop()
        points = lattice.points[members]
        if len(members) > _PATCH_NODES:
            order = np.argsort(points[:, np.ptp(points, axis=0).argmax()], kind="stable")
            pending += np.array_split(members[order], 2)
        else:
            centre = points.mean(axis=0)
            patches.append((members, centre, float(np.linalg.norm(points - centre, axis=1).max())))
    return patches
