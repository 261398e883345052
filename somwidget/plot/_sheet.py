"""The lattice as lines and triangles through given points, coarsened where it is too fine."""

from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Colormap, Normalize

from .. import _palette
from .._core.lattice import Grid, Lattice
from .._types import Floats, Ints

_MAX_NODES = 2500


class Coarse:
    """A lattice of few enough nodes to draw as a mesh; each stands for a block of the real ones."""

    def __init__(self, lattice: Lattice) -> None:
        self._shape = lattice.shape
        self._nearest: Ints | None = None
        if not isinstance(lattice, Grid):
            self.lattice, self._nearest = _thin_out(lattice)
            return
        side = int(_MAX_NODES**0.5)
        rows, cols = (
            min(own, max(side, _MAX_NODES // other))
            for own, other in (lattice.shape, lattice.shape[::-1])
        )
        is_fine = (rows, cols) == lattice.shape
        self.lattice = lattice if is_fine else Lattice(rows, cols, "square", lattice.toroidal)

    def means(self, values: Floats) -> Floats:
        """Average values of shape (nodes, k) over each block."""
        if self._nearest is not None:
            means: Floats = values[self._nearest].mean(axis=1)
            return means
        blocks = values.reshape(*self._shape, -1)
        for axis, (fine, coarse) in enumerate(zip(self._shape, self.lattice.shape, strict=True)):
            starts = np.arange(coarse) * fine // coarse
            sizes = np.expand_dims(np.diff(starts, append=fine), (1 - axis, 2))
            blocks = np.add.reduceat(blocks, starts, axis=axis) / sizes
        return blocks.reshape(self.lattice.n_nodes, -1)


def _thin_out(lattice: Lattice) -> tuple[Lattice, Ints]:
    """Return a coarser lattice of the same kind, and the real nodes nearest each of its own."""
    from scipy.spatial import KDTree

    if lattice.n_nodes <= _MAX_NODES:
        return lattice, np.arange(lattice.n_nodes)[:, None]
    coarse = Lattice(1, _MAX_NODES, lattice.topology)
    ranks = list(range(1, 1 + lattice.n_nodes // _MAX_NODES))
    return coarse, np.asarray(KDTree(lattice.start_places()).query(coarse.start_places(), ranks)[1])


def broken_line(segments: Floats) -> Floats:
    """Join segments (n, 2, k) into one line with gaps, (k, 3n), which draws faster than many."""
    gaps = np.full((len(segments), 1, segments.shape[2]), np.nan)
    return np.concatenate([segments, gaps], axis=1).reshape(-1, segments.shape[2]).T


class Sheet:
    """A coloured surface through a lattice's nodes in 3D axes. A chain is a string of beads.

    A `flat` sheet stands on the flat map, so it stays open where that is cut.
    """

    def __init__(
        self,
        ax: Any,
        lattice: Lattice,
        norm: Normalize,
        cmap: str | Colormap = _palette.UMATRIX,
        *,
        flat: bool = False,
    ) -> None:
        self._ax, self._coarse = ax, Coarse(lattice)
        drawn = self._coarse.lattice
        self._triangles = drawn.flat_triangles if flat else drawn.triangles
        self._flat = flat
        self.colours = ScalarMappable(norm, mpl.colormaps.get_cmap(cmap))
        self._drawn: list[Any] = []

    def show(self, points: Floats, values: Floats, alpha: float = 1) -> None:
        """Draw the nodes at `points` (nodes, 3), in place of what was shown before."""
        from mpl_toolkits.mplot3d.art3d import Poly3DCollection  # type: ignore[import-untyped]

        while self._drawn:
            self._drawn.pop().remove()
        lattice, n_nodes = self._coarse.lattice, len(points)
        points, values = self._coarse.means(points), self._coarse.means(values)[:, 0]
        if self._flat and lattice.n_nodes < n_nodes and not isinstance(lattice, Grid):
            # A mean of positions on both sides of the cut would lie between them.
            points[:, :2] = lattice.positions * (n_nodes / lattice.n_nodes) ** 0.5
        if not len(self._triangles):
            self._drawn += self._ax.plot(*points.T, color=_palette.MISSING, zorder=2)
            beads = self.colours.to_rgba(values)
            self._drawn.append(self._ax.scatter(*points.T, c=beads, depthshade=False, zorder=3))
            return
        fills = self.colours.to_rgba(values[self._triangles].mean(axis=1), alpha=alpha)
        is_open = lattice.n_nodes <= 900
        edges = fills * [0.55, 0.55, 0.55, 1] if is_open else fills
        mesh = Poly3DCollection(points[self._triangles], facecolors=fills, edgecolors=edges)
        mesh.set(linewidth=0.3 if is_open else 0.2, zorder=2)
        self._ax.add_collection(mesh, autolim=False)
        self._drawn.append(mesh)
