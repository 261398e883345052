"""Cut polygons, convex or concave, into triangles that cover exactly their area."""

from itertools import pairwise

import numpy as np

from .._types import Array, Floats, Ints
from ._parts import DamagedError

MAX_CONCAVE_CORNERS = 20_000  # the time for one concave polygon grows with the square of this


def triangulate(vertices: Floats, corners: Ints, sizes: Ints) -> Ints:
    """Return triangles, shape (triangles, 3), for polygons whose corners are listed end to end.

    `sizes` gives each polygon's number of corners, at least 3. A polygon yields two triangles
    fewer than that, turning the same way as it does.
    """
    starts = np.cumsum(sizes) - sizes
    triangles: list[Ints] = [np.empty((0, 3), dtype=np.int64)]
    order = np.argsort(sizes, kind="stable")
    for low, high in pairwise(np.flatnonzero(np.diff(sizes[order], prepend=-1, append=-1))):
        polygons = corners[starts[order[low:high], None] + np.arange(sizes[order[low]])]
        triangles += _triangulate_one_size(vertices, polygons)
    return np.concatenate(triangles)


def _triangulate_one_size(vertices: Floats, polygons: Ints) -> list[Ints]:
    size = polygons.shape[1]
    if size == 3:
        return [polygons]
    flat = _flatten(vertices[polygons])
    before, after = np.roll(flat, 1, axis=1), np.roll(flat, -1, axis=1)
    # A fan from one corner is right if none of its triangles is flipped. Where just one corner
    # points inwards, as in every concave quad, the fan from that corner will do.
    apex = np.where(_fan_fits(flat), 0, _turn(before, flat, after).argmin(axis=1))
    rolled = np.arange(len(flat))[:, None], (apex[:, None] + np.arange(size)) % size
    polygons, flat = polygons[rolled], flat[rolled]
    fits = _fan_fits(flat) | (size == 4)
    fan = np.column_stack([np.zeros(size - 2, int), np.arange(1, size - 1), np.arange(2, size)])
    if size > MAX_CONCAVE_CORNERS and not fits.all():
        raise DamagedError(
            f"has a concave face of {size:,} corners, past the limit of {MAX_CONCAVE_CORNERS:,}"
        )
    clipped = [polygons[i][_clip_ears(flat[i])] for i in np.flatnonzero(~fits)]
    return [polygons[fits][:, fan].reshape(-1, 3), *clipped]


def _flatten(points: Floats) -> Floats:
    """Project each polygon along the axis nearest its normal, so that it runs anticlockwise."""
    points = points - points[:, :1]
    normal = np.cross(points, np.roll(points, -1, axis=1)).sum(axis=1)
    axis = np.abs(normal).argmax(axis=1, keepdims=True)
    kept = axis + np.where(np.take_along_axis(normal, axis, axis=1) < 0, [2, 1], [1, 2])
    return np.take_along_axis(points, kept[:, None] % 3, axis=2)


def _turn(a: Floats, b: Floats, c: Floats) -> Floats:
    """Return twice the signed area of the triangle abc: positive if it runs anticlockwise."""
    ab, ac = b - a, c - a
    return ab[..., 0] * ac[..., 1] - ab[..., 1] * ac[..., 0]


def _fan_fits(flat: Floats) -> Array:
    return np.asarray((_turn(flat[:, :1], flat[:, 1:-1], flat[:, 2:]) >= 0).all(axis=1))


def _clip_ears(points: Floats) -> Ints:
    """Triangulate by cutting off, one by one, corners whose triangle holds no other corner."""
    size = len(points)
    before, after = [(i - 1) % size for i in range(size)], [(i + 1) % size for i in range(size)]
    turns = _turn(points[before], points, points[after])

    def is_ear(corner: int) -> bool:
        if turns[corner] <= 0:
            return bool(turns[corner] == 0)  # a triangle without area covers nothing
        a, b, c = points[before[corner]], points[corner], points[after[corner]]
        inward = points[turns <= 0]  # if any corner is inside, one of these is
        inside = inward[
            (_turn(a, b, inward) >= 0) & (_turn(b, c, inward) >= 0) & (_turn(c, a, inward) >= 0)
        ]
        # An outline that reaches a hole along a slit visits two corners twice.
        return all((point == (a, b, c)).all(axis=1).any() for point in inside)

    triangles: list[tuple[int, int, int]] = []
    corner = n_refused = 0
    crosses_itself = False
    while len(triangles) < size - 2:
        # Only an outline that crosses itself has no ear. It has no right answer either.
        crosses_itself = crosses_itself or n_refused > size - len(triangles)
        if not (crosses_itself or is_ear(corner)):
            corner, n_refused = after[corner], n_refused + 1
            continue
        first, last = before[corner], after[corner]
        triangles.append((first, corner, last))
        after[first], before[last], turns[corner] = last, first, np.inf
        for end in (first, last):
            turns[end] = _turn(points[before[end]], points[end], points[after[end]])
        corner, n_refused = before[first], 0
    return np.array(triangles)
