"""What training does differently where its rows, or the sample that stands for them, are sparse."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from .._backends import Backend, serial_blas
from .._backends.protocol import NodeSums, Rows
from .._encoding.columns import TrainingColumns
from .._encoding.sparse import why_not_sparse
from .._input import slices
from .._input.sample_weights import counted_rows
from .._sparse_rows import SparseRows
from .._types import Array, Floats, Ints
from .codebook import MAX_WEIGHTS, Codebook
from .lattice import Lattice
from .relocation import relocate
from .settings import Settings

_MOST_DEFAULT_WEIGHTS = MAX_WEIGHTS // 2


def why_not_trainable(settings: Settings, expansion: Any = None) -> str:
    """Return a sentence on why these settings cannot train on sparse rows; empty if they can."""
    if settings.algorithm == "online":
        return (
            "algorithm='online' moves every weight after each row, so it does not support sparse "
            "rows. They take algorithm='batch'."
        )
    return why_not_sparse(settings.metric, settings.scaling, expansion)


def lattice_within_limit(settings: Settings, n_rows: int, n_features: int) -> Lattice:
    """Return the lattice for sparse rows, whose default is smaller if they are very wide."""
    usual = settings.lattice(n_rows)
    if settings.shape is not None or usual.n_nodes * n_features <= _MOST_DEFAULT_WEIGHTS:
        return usual
    return settings.square_lattice(max(math.isqrt(_MOST_DEFAULT_WEIGHTS // n_features), 2))


def fit_within_limit(
    chosen: TrainingColumns, settings: Settings
) -> tuple[TrainingColumns, Settings]:
    """Return a fit whose default map is made smaller if so many columns would not fit in it."""
    n_features, n_rows = len(chosen.weights), counted_rows(chosen.source)
    usual, lattice = settings.lattice(n_rows), lattice_within_limit(settings, n_rows, n_features)
    if lattice == usual:
        return chosen, settings
    note = (
        f"The map is {lattice.size_text}, as the usual {usual.size_text} with {n_features:,} "
        "columns would have over {_MOST_DEFAULT_WEIGHTS:,} weights. "
        "Fewer columns allow a larger one."
    )
    return chosen._replace(notes=(*chosen.notes, note)), replace(settings, shape=lattice.shape)


def node_means(codebook: Codebook, sums: NodeSums, one_row: float) -> Floats:
    """Return `Links.means` from sparse sums, a few nodes at a time."""
    nodes, space = codebook.nodes, codebook.space
    # float32 halves the largest array that a fit leaves behind, and loses nothing at this scale.
    is_plain = space.unit == 1 and not space.origin.any()
    means = np.empty((len(nodes), len(space.origin)), np.float32 if is_plain else np.float64)
    by_node: Any = sums.sums
    for part, block in SparseRows(by_node).filled_blocks(2**19):
        counts = sums.counts[part]
        found = np.where(counts > one_row, block / np.maximum(counts, one_row), nodes[part])
        means[part] = space.to_training(found)
    return means


def relocate_in_span(
    codebook: Codebook, sample: SparseRows, hits: Ints, backend: Backend
) -> Codebook:
    """Return `relocate` for a sparse sample.

    It moves nodes to means of rows and nodes, so it can work on coordinates in the space that those
    span, which has no more dimensions than there are of them.
    """
    if codebook.space.needs_direction:
        sample = sample[sample.squared_lengths() > 0]
    rows, nodes = sample.matrix.astype(np.float64), codebook.nodes
    n_rows = len(sample)
    gram = np.zeros((n_rows + len(nodes),) * 2)
    gram[:n_rows, :n_rows] = (rows @ rows.T).toarray()
    with serial_blas():
        by_column = rows.tocsc()
        for part in slices(nodes.shape[1], len(nodes), 2**21):
            some = nodes[:, part].astype(np.float64)
            gram[n_rows:] += np.hstack([(by_column[:, part] @ some.T).T, some @ some.T])
        squares, axes = np.linalg.eigh(gram)  # which reads the lower triangle
        kept = squares > 1e-12 * squares[-1]
        if not kept.any():
            return codebook
        lengths, axes = np.sqrt(squares[kept]), axes[:, kept]
        points: Array = np.ascontiguousarray(axes * lengths, np.float32)
        before = replace(codebook, nodes=points[n_rows:])
        after = relocate(before, Rows(points[:n_rows], gaps=False), hits, backend)
        if after is before:
            return codebook
        shares, moved = after.nodes / lengths @ axes.T, np.empty_like(nodes)
        for part in slices(nodes.shape[1], len(nodes), 2**21):
            moved[:, part] = (
                shares[:, :n_rows] @ by_column[:, part] + shares[:, n_rows:] @ nodes[:, part]
            )
    return replace(codebook, nodes=moved)
