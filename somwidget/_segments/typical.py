"""The rows that stand best for each segment."""

import numpy as np

from .._mapped_rows import MappedRows
from .._types import Ints
from .traits import SegmentSample

_MOST_CANDIDATES = 2000


def typical_rows(rows: MappedRows, sample: SegmentSample, segment: int, count: int) -> Ints:
    """Return the places in `sample` of some different rows nearest to the segment's mean."""
    members = np.flatnonzero(sample.groups == segment)
    members = members[:: 1 + len(members) // _MOST_CANDIDATES]
    if not len(members):
        return members
    points, weights = rows.encoded_at(sample.positions[members]), sample.weights[members]
    known = ~np.isnan(points)
    with np.errstate(invalid="ignore"):
        center = weights @ np.where(known, points, 0) / (weights @ known)
    squares = np.nan_to_num((points - center) ** 2)
    # A gap costs more than a usual value does, or the emptiest rows would be the nearest.
    order = np.argsort(squares.sum(axis=1) + ~known @ (3 * squares.mean(axis=0)), kind="stable")
    distinct: dict[bytes, int] = {}
    for member in order:
        distinct.setdefault(points[member].tobytes(), members[member])
        if len(distinct) == count:
            break
    return np.array([*distinct.values()])
