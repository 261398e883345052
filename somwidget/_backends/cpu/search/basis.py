"""A low-rank basis of the nodes, which shortens the screen's products for wide rows.

A smooth map spans few directions p, however many features it has. For a node v and a row u,

    v = Σ c_k·p_k + e,    so    u·v = Σ c_k·(u·p_k) ± |u||e|.

The screen then multiplies the coordinates c and u·p, and counts the residual e as rounding error.
This holds for any p, so rounding in the basis itself does no harm.
"""

import math
from operator import add
from typing import NamedTuple

import numpy as np

from ...._types import Array
from .. import layout
from ..codegen.vectors import Code, Memory, Value, Variable
from ..forms import pair_ns
from ..parallel.jobs import Job
from ..parallel.thread_pool import Threads
from ..parallel.work_queue import ThreadWork, parallel_kernel
from ..tiles import BLOCK

FEWEST_FEATURES_FOR_BASIS = 32
_MOST_FEATURES = 10_000  # past which float32's own rounding loosens the bound


class Basis(NamedTuple):
    """The directions p, in whole blocks, and for each node its c and |e|²."""

    directions: Array
    coordinates: Array
    residual_squares: Array


def highest_useful_rank(n_rows: int, shape: tuple[int, int], share: float, max_threads: int) -> int:
    """Return how many directions still save time, when a `share` of the nodes is screened."""
    n_nodes, n_features = shape
    if not FEWEST_FEATURES_FOR_BASIS <= n_features <= _MOST_FEATURES:
        return 0
    # Costs are per row and direction, in 16-bit products.
    python = 8e3 * max_threads * 2 * n_features / pair_ns("euclidean", n_features)
    cost = n_nodes * share + 2.2 * n_features + (8 * n_nodes * n_features + python) / n_rows
    rank = min(int(0.9 * n_nodes * share * n_features / cost), n_features // 2)
    return rank // BLOCK * BLOCK if rank >= 12 else 0


def find_basis(nodes: Array, middle: Array, highest_rank: int, threads: Threads) -> Basis | None:
    """Span `middle` − `nodes`, always taking the longest residual next.

    This is Gram–Schmidt with pivoting. Return None if it needs over `highest_rank` directions.
    """
    (n_nodes, n_features), width = nodes.shape, len(middle)
    residuals, directions = layout.aligned((n_nodes, width)), layout.aligned((highest_rank, width))
    residuals[:, n_features:], directions[:] = 0, 0
    np.subtract(middle[:n_features], nodes, out=residuals[:, :n_features])
    coordinates = np.zeros((n_nodes, layout.padded(highest_rank, 16)), np.float32)
    squares = np.einsum("ij,ij->i", residuals, residuals)
    # Neighbours' keys differ by about |u||Δv|/√features, and the error must be far less.
    some = np.arange(0, n_nodes - 1, n_nodes // 16 | 1)
    gaps = np.sort(np.linalg.norm(nodes[some + 1] - nodes[some], axis=1))
    tolerance = max(0.1 * gaps.item(len(gaps) // 2) / math.sqrt(n_features), 1e-15)

    job, rank = Job(_project_out(), threads.count, n_nodes, 8 * pair_ns("euclidean", width)), 0
    while (longest := math.sqrt(squares.item(node := squares.argmax()))) > tolerance:
        if rank == highest_rank:
            return None
        np.divide(residuals[node], longest, out=directions[rank])
        job.run(threads, directions, rank, residuals, coordinates, squares)
        rank += 1
    return Basis(directions[: layout.padded(max(rank, 1), BLOCK)], coordinates, squares)


@parallel_kernel("f4:: i8 f4::! f4::! f4:!")
def _project_out(
    code: Code,
    directions: Memory,
    k: Value,
    residuals: Memory,
    coordinates: Memory,
    squares: Memory,
    work: ThreadWork,
) -> None:
    """Set c = e·p and then e ← e − c·p, for each node and the direction `k`."""
    direction, width = directions.line(k), residuals.shape[1]
    with work.items() as node:
        residual = residuals.line(node)
        product, square = (Variable(code.constant(0.0, width=16)) for _ in range(2))
        with code.loop(width, step=16) as f:
            product.value += residual.load(f, 16) * direction.load(f, 16)
        coordinate = product.value.fold(add)
        with code.loop(width, step=16) as f:
            left = residual.load(f, 16) - direction.load(f, 16) * coordinate
            residual.store(f, left)
            square.value += left * left
        coordinates.line(node).store(k, coordinate)
        squares.store(node, square.value.fold(add))
