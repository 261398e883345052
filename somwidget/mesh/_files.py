"""Open a mesh file: refuse what is damaged, and return the rest as one `Mesh`."""

import os
from pathlib import Path

import numpy as np

from .._types import Floats, Ints
from ._mesh import Mesh
from ._obj import read_obj
from ._parts import DamagedError, Part
from ._ply import read_ply
from ._polygons import triangulate
from ._stl import read_stl

_READERS = {".obj": read_obj, ".stl": read_stl, ".ply": read_ply}
SUFFIXES = tuple(_READERS)
MAX_BYTES = 200_000_000
_MAX_COORDINATE = 1e60  # areas square a product of two lengths


def load(path: str | os.PathLike[str]) -> Mesh:
    """Read an OBJ, STL or PLY file.

    Polygons, concave ones too, become triangles, and all of a file's objects become one model.
    Only geometry is read: materials and textures that the file names are never opened.

    Parameters
    ----------
    path : str or path
        The file. Its suffix, one of `SUFFIXES`, says which format it has.

    Returns
    -------
    Mesh
        The model in the file's own units. It has no faces if the file is a point cloud.

    Raises
    ------
    FileNotFoundError
        If there is no such file.
    ValueError
        If the file is empty, cut short, damaged, of another format, or past `MAX_BYTES`.
    """
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"Expected the path of a mesh file, got {type(path).__name__}.")
    file = Path(path).expanduser()
    named, suffix = repr(os.fspath(path)), file.suffix.lower()
    if not file.exists():
        raise FileNotFoundError(f"The mesh file {named} does not exist.")
    if not file.is_file() or suffix not in SUFFIXES:
        raise ValueError(f"{named} is not a mesh file: expected one of {', '.join(SUFFIXES)}.")
    size = file.stat().st_size
    if size == 0:
        raise ValueError(f"The mesh file {named} is empty.")
    if size > MAX_BYTES:
        raise ValueError(
            f"The mesh file {named} has {size / 1e6:,.1f} MB, past the limit of "
            f"{MAX_BYTES / 1e6:,.0f} MB. Export it with fewer triangles."
        )
    try:
        vertices, faces = _join(_READERS[suffix](file.read_bytes()))
    except DamagedError as error:
        raise ValueError(f"The mesh file {named} {error}.") from error.__cause__
    model = Mesh(vertices, faces, file.name, up="z" if suffix == ".stl" else "y")
    if len(faces) and model.area == 0:
        raise ValueError(f"The mesh file {named} has no surface: every triangle has zero area.")
    return model


def _join(parts: list[Part]) -> tuple[Floats, Ints]:
    """Put parts together, keeping each corner once although STL repeats it for every triangle."""
    if not any(len(part.vertices) for part in parts):
        raise DamagedError("holds no vertices")
    for vertices, corners, sizes in parts:
        if not (np.abs(vertices) < _MAX_COORDINATE).all():
            raise DamagedError("has coordinates that are not finite numbers of a usable size")
        if (sizes < 3).any():
            raise DamagedError("is damaged: a face has fewer than three corners")
        if corners.size and not 0 <= corners.min() <= corners.max() < len(vertices):
            raise DamagedError(f"has faces that use vertices beyond the {len(vertices):,} it holds")
    starts = np.cumsum([0] + [len(part.vertices) for part in parts])
    points = np.concatenate([part.vertices for part in parts])
    triangles = np.concatenate([triangulate(*part) + starts[i] for i, part in enumerate(parts)])
    if not len(triangles):
        return points, triangles
    used = np.flatnonzero(np.bincount(triangles.ravel()))
    # Equal corners are neighbours in their order along any slanted direction.
    x, y, z = points[used].T
    ordered = used[np.argsort(x + 0.7548776662466927 * y + 0.5698402909980532 * z)]
    is_new = np.append(True, np.diff(points[ordered], axis=0).any(axis=1))
    renumbered = np.zeros(len(points), dtype=np.int64)
    renumbered[ordered] = np.cumsum(is_new) - 1
    return points[ordered[is_new]], renumbered[triangles]
