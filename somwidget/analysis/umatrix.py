"""How far each prototype lies from its neighbours, always by Euclidean distance."""

import numpy as np

from .._core.lattice import Grid, Lattice
from .._input import slices
from .._types import Floats, Ints


def _lengths(weights: Floats, a: Ints, b: Ints) -> Floats:
    nodes = weights.reshape(-1, weights.shape[-1])
    size = float(max(nodes.max(), -nodes.min())) or 1.0
    size = 1.0 if 1e-10 < size < 1e10 else size  # keeps squares in range
    lengths = np.empty(a.size)
    for part in slices(a.size, nodes.shape[1]):
        sides = (nodes[a.ravel()[part]] - nodes[b.ravel()[part]]) / size
        lengths[part] = np.sqrt(np.einsum("nf,nf->n", sides, sides)) * size
    return lengths.reshape(a.shape)


def node_umatrix(weights: Floats, lattice: Lattice) -> Floats:
    """Return each node's mean distance to its neighbours, shape (rows, cols)."""
    edges = lattice.edges(seam=True)
    lengths = np.repeat(_lengths(weights, *np.ascontiguousarray(edges.T)), 2)
    totals = np.bincount(edges.ravel(), lengths, lattice.n_nodes)
    counts = np.bincount(edges.ravel(), minlength=lattice.n_nodes)
    return (totals / np.maximum(counts, 1)).reshape(lattice.shape)


def _flanks(lattice: Lattice) -> tuple[Ints, Ints]:
    """Return the two nodes that each cell of the expanded U-matrix lies between."""
    if not isinstance(lattice, Grid):
        raise ValueError(
            "The expanded U-Matrix puts cells between rows and columns, and "
            f"topology={lattice.topology!r} has none. Pass expanded=False."
        )
    i, j = np.indices((2 * lattice.rows - 1, 2 * lattice.cols - 1))
    # Under an unshifted hex row, the diagonal that is a true edge runs down to the left.
    leftward = (i % 4 == 1) & (lattice.row_shift > 0)
    upper, lower = np.where(leftward, j + 1, j) // 2, np.where(leftward, j, j + 1) // 2
    return i // 2 * lattice.cols + upper, (i + 1) // 2 * lattice.cols + lower


def expanded_umatrix(weights: Floats, lattice: Lattice) -> Floats:
    """Return the U-matrix with a cell between each two nodes, shape (2·rows − 1, 2·cols − 1).

    Node (r, c) is at [2r, 2c]. Between four nodes of a square lattice lies the mean of both
    diagonals over √2, so that a regular map looks flat.
    """
    a, b = _flanks(lattice)
    cells = _lengths(weights, a, b)
    cells[::2, ::2] = node_umatrix(weights, lattice)
    if lattice.topology == "square":
        other = _lengths(weights, a[1::2, 1::2] + 1, b[1::2, 1::2] - 1)
        cells[1::2, 1::2] = (cells[1::2, 1::2] + other) / 2 / np.sqrt(2)
    return cells


def expanded_positions(lattice: Lattice) -> Floats:
    """Return the (x, y) of each cell of the expanded U-matrix, row by row, shape (cells, 2)."""
    a, b = _flanks(lattice)
    return (lattice.positions[a.ravel()] + lattice.positions[b.ravel()]) / 2
