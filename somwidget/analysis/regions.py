"""Where to write a group's name on the flat map."""

import numpy as np

from .._core.lattice import Lattice
from .._types import Floats, Ints


def label_places(lattice: Lattice, groups: Ints) -> tuple[Floats, Floats]:
    """Return for each group the node position farthest inside it, and the room around that."""
    from scipy.spatial import KDTree

    places, (low, high) = lattice.positions, lattice.bounds
    room = np.minimum(places - low, high - places).min(axis=1)
    if len(borders := lattice.borders(groups)):
        room = np.minimum(room, KDTree(borders.mean(axis=1)).query(places)[0])
    chosen = []
    for group in range(int(groups.max()) + 1):
        members = np.flatnonzero(groups == group)
        off_center = np.abs(places[members] - np.median(places[members], axis=0)).sum(axis=1)
        chosen.append(members[(room[members] - 0.1 * off_center).argmax()])
    return places[chosen], room[chosen]
