"""The rows that stand best for each segment."""

from typing import Any

import numpy as np

from .._mapped_rows import MappedRows
from .._types import Floats, Ints
from .traits import SegmentSample

_MOST_CANDIDATES = 2000


def typical_rows(rows: MappedRows, sample: SegmentSample, segment: int, count: int) -> Ints:
    """Return the places in `sample` of some different rows nearest to the segment's mean."""
    members = np.flatnonzero(sample.groups == segment)
    members = members[:: 1 + len(members) // _MOST_CANDIDATES]
    if not len(members):
        return members
    points, weights = rows.encoded_at(sample.positions[members]), sample.weights[members]
    is_sparse = rows.source.is_sparse
    order = np.argsort((_sparse_ranking if is_sparse else _ranking)(points, weights), kind="stable")
    distinct: dict[bytes, int] = {}
    for member in order:
        point = points[[member]].toarray() if is_sparse else points[member]
        distinct.setdefault(point.tobytes(), members[member])
        if len(distinct) == count:
            break
    return np.array([*distinct.values()])


def _ranking(points: Floats, weights: Floats) -> Any:
    known = ~np.isnan(points)
    with np.errstate(invalid="ignore"):
        center = weights @ np.where(known, points, 0) / (weights @ known)
    squares = np.nan_to_num((points - center) ** 2)
    # A gap costs more than a usual value does, or the emptiest rows would be the nearest.
    return squares.sum(axis=1) + ~known @ (3 * squares.mean(axis=0))


def _sparse_ranking(points: Any, weights: Floats) -> Any:
    return points.power(2).sum(axis=1) - 2 * (points @ (weights @ points / weights.sum()))
