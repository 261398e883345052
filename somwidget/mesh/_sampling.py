"""Points on a model, and the models that need no file."""

import os

import numpy as np

from .._types import Floats
from ..datasets._dataset import check_count
from ._files import load
from ._mesh import Mesh

SHAPES = ("cube", "sphere", "torus", "cylinder", "cone", "capsule")


def sample(
    source: Mesh | str | os.PathLike[str],
    n: int = 1500,
    random_state: int | np.random.Generator | None = 0,
) -> Floats:
    """Return `n` points spread evenly by area over a mesh or a mesh file.

    The model is centred in the unit cube with its proportions kept. A point cloud has no surface
    to draw from, so it gives all of its own points, whatever `n` is.

    Parameters
    ----------
    source : Mesh, str or path
        The model, or an OBJ, STL or PLY file.
    n : int
        The number of points.
    random_state : int, Generator or None
        The seed.

    Returns
    -------
    ndarray of shape (n, 3)

    Examples
    --------
    >>> sample(shape("cone"), n=200).shape
    (200, 3)
    """
    import trimesh

    check_count(n)
    model = source if isinstance(source, Mesh) else load(source)
    if not len(model.faces):
        return model.to_unit_cube(model.vertices)
    surface = trimesh.Trimesh(model.vertices, model.faces, process=False)
    seed = int(np.random.default_rng(random_state).integers(2**63))
    points = trimesh.sample.sample_surface(surface, n, face_weight=model.face_areas, seed=seed)[0]
    return model.to_unit_cube(np.asarray(points))


def shape(name: str) -> Mesh:
    """Return a built-in model.

    Parameters
    ----------
    name : str
        One of `SHAPES`.

    Returns
    -------
    Mesh
    """
    from trimesh import creation

    if name not in SHAPES:
        raise ValueError(f"There is no shape {name!r}. Choose from: {', '.join(SHAPES)}.")
    made = {
        "cube": creation.box,
        "sphere": lambda: creation.icosphere(subdivisions=2),
        "torus": lambda: creation.torus(1, 0.4, major_sections=24, minor_sections=12),
        "cylinder": lambda: creation.cylinder(0.4, 1, sections=24),
        "cone": lambda: creation.cone(0.5, 1, sections=24),
        "capsule": lambda: creation.capsule(1, 0.5, count=[12, 12]),
    }[name]()  # type: ignore[no-untyped-call]
    return Mesh(np.asarray(made.vertices), np.asarray(made.faces), name, up="z")
