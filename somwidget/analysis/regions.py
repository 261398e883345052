"""Groups of nodes as regions of the flat map."""

import numpy as np

from .._core.lattice import Lattice
from .._types import Floats, Ints


def count_patches(lattice: Lattice, groups: Ints) -> int:
    """Return the number of connected patches that the groups form."""
    return int(_patches(lattice, groups).max()) + 1


def _patches(lattice: Lattice, groups: Ints) -> Ints:
    """Return each node's connected patch."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    edges = lattice.edges()
    first, second = edges[groups[edges[:, 0]] == groups[edges[:, 1]]].T
    graph = csr_array((np.ones(len(first)), (first, second)), shape=(len(groups), len(groups)))
    return np.asarray(connected_components(graph, directed=False)[1])


def label_places(lattice: Lattice, groups: Ints) -> tuple[Floats, Floats]:
    """Return for each group the position farthest inside its largest patch, and the room there."""
    from scipy.spatial import KDTree

    places, (low, high) = lattice.positions, lattice.bounds
    room = np.minimum(places - low, high - places).min(axis=1)
    if len(borders := lattice.borders(groups)):
        room = np.minimum(room, KDTree(borders.mean(axis=1)).query(places)[0])
    chosen, patches = [], _patches(lattice, groups)
    for group in range(int(groups.max()) + 1):
        members = np.flatnonzero(patches == np.bincount(patches[groups == group]).argmax())
        off_center = np.abs(places[members] - np.median(places[members], axis=0)).sum(axis=1)
        chosen.append(members[(room[members] - 0.1 * off_center).argmax()])
    return places[chosen], room[chosen]
