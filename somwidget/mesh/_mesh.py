"""The geometry of one model."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from .._types import Floats, Ints


@dataclass(frozen=True, eq=False)
class Mesh:
    """A surface of triangles, or a point cloud if it has no faces.

    Attributes
    ----------
    vertices
        Shape (vertices, 3), in the file's own units.
    faces
        Indices into `vertices`, shape (triangles, 3).
    name
        The file's or the built-in shape's name.
    up
        The axis that the file's format usually points upwards.
    """

    vertices: Floats = field(repr=False)
    faces: Ints = field(repr=False)
    name: str = "mesh"
    up: str = "y"

    @cached_property
    def face_areas(self) -> Floats:
        """The area of each triangle."""
        a, b, c = (self.vertices[corner] for corner in self.faces.T)
        areas: Floats = np.linalg.norm(np.cross(b - a, c - a), axis=1) / 2
        return areas

    @property
    def area(self) -> float:
        """The area of the surface, in the file's own units."""
        return float(self.face_areas.sum())

    @cached_property
    def edges(self) -> Ints:
        """Each side of a triangle once, as indices into `vertices`; shape (edges, 2)."""
        ends = self.faces.ravel(), np.roll(self.faces, 1, axis=1).ravel()
        keys = np.sort(np.minimum(*ends).astype(np.int64) * len(self.vertices) + np.maximum(*ends))
        first, second = np.divmod(keys[np.diff(keys, prepend=-1) > 0], len(self.vertices))
        edges: Ints = np.column_stack([first, second])[first != second]
        return edges

    def to_unit_cube(self, points: Floats) -> Floats:
        """Move and scale `points` as it takes to centre this model in the unit cube.

        One factor serves all three axes, so proportions are kept.

        Parameters
        ----------
        points : ndarray of shape (points, 3)
            In the model's own units.

        Returns
        -------
        ndarray of shape (points, 3)
        """
        low, high = self.vertices.min(axis=0), self.vertices.max(axis=0)
        fitted: Floats = (points - (low + high) / 2) / ((high - low).max() or 1) + 0.5
        return fitted.clip(0, 1)
