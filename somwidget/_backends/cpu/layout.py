"""How nodes and lattices are laid out in memory for the compiled kernels."""

import ctypes
import math
import weakref
from typing import Any

import numpy as np

from ..._core.lattice import Grid
from ..._types import Array
from .codegen.vectors import TILE
from .tiles import pack

_kept_tiles: dict[int, Array] = {}


def aligned(shape: tuple[int, ...], dtype: Any = np.float32, least: int = 2048) -> Array:
    """Return an empty array on a 64-byte boundary, unless it has under `least` values."""
    size = math.prod(shape)
    if size < least:
        return np.empty(shape, dtype)  # finding the address would cost more than it saves
    scratch = np.empty(size + 16, dtype)
    return np.ndarray(
        shape, dtype, scratch, -ctypes.addressof(ctypes.c_char.from_buffer(scratch.data)) % 64
    )


def padded(count: int, unit: int = TILE) -> int:
    """Round up to whole tiles, or to another `unit`."""
    return -(-count // unit) * unit


def empty_tiles(n_nodes: int, n_features: int) -> Array:
    """Return an empty array for nodes as (tiles, features, TILE)."""
    return aligned((padded(n_nodes) // TILE, n_features, TILE), least=0)


def unaligned_tiles(n_nodes: int, n_features: int) -> Array:
    """As `empty_tiles`, with slack after them for a kernel that aligns them itself."""
    shape = padded(n_nodes) // TILE, n_features, TILE
    return np.ndarray(shape, np.float32, np.empty(math.prod(shape) + 16, np.float32))


def to_tiles(nodes: Array) -> Array:
    """Return nodes as tiles; the last node pads the last tile."""
    tiles = empty_tiles(*nodes.shape)
    pack()(nodes, tiles)
    return tiles


def shared_tiles(nodes: Array) -> Array:
    """Return tiles that are only read. They are kept while read-only `nodes` live."""
    if nodes.flags.writeable:
        return to_tiles(nodes)
    if id(nodes) not in _kept_tiles:
        _kept_tiles[id(nodes)] = to_tiles(nodes)
        weakref.finalize(nodes, _kept_tiles.pop, id(nodes), None)
    return _kept_tiles[id(nodes)]


def offset_squares(lattice: Grid) -> Array:
    """Return Δy² for each row offset, then Δx² for each offset in half columns."""
    width, height = lattice.period
    down = np.abs(np.arange(1 - lattice.rows, lattice.rows)) * lattice.row_height
    across = np.abs(np.arange(1 - 2 * lattice.cols, 2 * lattice.cols)) / 2
    offsets: Array = np.concatenate(
        [np.minimum(down, height - down), np.minimum(across, width - across)]
    )
    return offsets**2
