"""Moving the spare nodes of a small map to where the error is.

As σ falls, a small map can settle with one node empty, or two nodes on one pattern, while another
node holds two patterns. No step of training leads out of that, so the node is moved.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from .._backends import Backend
from .._backends.protocol import Rows
from .._types import Array, Floats, Ints
from .codebook import Codebook
from .lattice import Lattice

# Nodes are moved as σ falls past each of these. A wider neighbourhood would pull them back.
RELOCATION_SIGMAS = (0.45, 0.38, 0.32)
_MOST_ROUNDS = 8
_SPLIT_ITERATIONS = 3
# A node with rows is moved only if that gains this many times what it loses.
_CLEAR_GAIN = 2.0


class _Splits(NamedTuple):
    """By node: its sample rows, their mean, the means of their two halves, and what that gains."""

    counts: Ints
    means: Floats
    halves: Floats
    gains: Floats


def relocate(codebook: Codebook, sample: Rows, hits: Ints, backend: Backend) -> Codebook:
    """Return the codebook in which spare nodes have taken over half of the most mixed nodes.

    `sample` holds prepared rows, and `hits` how many of all the rows each node has.
    """
    expected = hits * (len(sample.values) / hits.sum())
    for _ in range(_MOST_ROUNDS):
        splits = _split_nodes(codebook, sample, backend)
        mass = np.where(splits.counts > 0, splits.counts, expected)  # the sample misses rare groups
        partners, costs = _merge_costs(codebook, splits.means, mass, backend)
        moves = list(_choose_moves(splits.gains, costs, partners, codebook.lattice))
        if not moves:
            break
        nodes: Floats = codebook.nodes.astype(np.float64)
        order = np.arange(len(hits))
        for spare, mixed in moves:
            _move_beside(order, spare, mixed, codebook.lattice)
            nodes[[spare, mixed]] = splits.halves[mixed]
            _orient(nodes, order, [spare, mixed], codebook.lattice)
            expected[spare] = 0
        nodes, expected = codebook.space.metric.normalize(nodes[order]), expected[order]
        codebook = replace(codebook, nodes=np.ascontiguousarray(nodes, np.float32))
    return codebook


def _fitted(rows: Rows, best: Ints, codebook: Codebook, backend: Backend) -> Array:
    """Return the rows as training would average them into the nodes `best`."""
    metric = codebook.space.metric
    if not metric.needs_fitting(gaps=rows.gaps):
        return rows.values
    return backend.align(rows.values, codebook.nodes, best, metric)


def _split_nodes(codebook: Codebook, sample: Rows, backend: Backend) -> _Splits:
    """Halve the rows of every node at once: across their main axis, and then by 2-means."""
    best = codebook.search(sample, backend).best
    order = np.argsort(best, kind="stable")[np.count_nonzero(best < 0) :]
    node, nodes = best[order], codebook.nodes
    counts = np.bincount(node, minlength=len(nodes))
    bounds = np.append(0, counts.cumsum())
    members = csr_array((np.ones(len(node), np.float32), np.arange(len(node)), bounds))

    def total(values: Array, weights: Array | float = 1) -> Any:
        members.data[:] = weights
        return members @ values

    def along(axes: Array) -> Any:
        return np.einsum("nf,nf->n", offsets, axes[node])

    offsets = (
        _fitted(Rows(sample.values[order], sample.gaps), node, codebook, backend) - nodes[node]
    )
    gaps = np.isnan(offsets)
    offsets[gaps] = 0
    centers = total(offsets) / np.maximum(
        total(~gaps) if sample.gaps else counts[:, None], 1
    ).astype(np.float32)
    offsets -= centers[node]
    offsets[gaps] = 0
    lengths = np.einsum("nf,nf->n", offsets, offsets)
    axes = offsets[np.lexsort((lengths, node))[bounds[1:] - 1]]  # each node's farthest row
    for _ in range(_SPLIT_ITERATIONS):
        axes /= np.abs(axes).sum(axis=1, keepdims=True).clip(1e-30)
        axes = total(offsets, along(axes))
    axes /= np.abs(axes).sum(axis=1, keepdims=True).clip(1e-30)
    border = np.zeros(len(nodes))
    for _ in range(_SPLIT_ITERATIONS):
        is_upper = along(axes) > border[node]
        n_upper, sums = np.bincount(node, is_upper, len(nodes)), total(offsets, is_upper)
        upper = sums / np.maximum(n_upper, 1, dtype=np.float32)[:, None]
        lower = -sums / np.maximum(counts - n_upper, 1, dtype=np.float32)[:, None]
        axes = upper - lower
        border = np.einsum("nf,nf->n", axes, upper + lower) / 2
    means = nodes + centers
    gains = _ward(n_upper, counts - n_upper, axes)
    gains[gains <= _ward(counts, counts, 1e-5 * means)] = 0  # equal rows differ by rounding
    return _Splits(counts, means, means[:, None] + np.stack([lower, upper], axis=1), gains)


def _ward(mass: Array, other_mass: Array, steps: Array) -> Floats:
    """Return the squared error that is added by merging groups whose means are `steps` apart."""
    squares = np.einsum("nf,nf->n", steps, steps, dtype=np.float64)
    added: Floats = mass * other_mass / np.maximum(mass + other_mass, 1e-30) * squares
    return added


def _merge_costs(
    codebook: Codebook, means: Floats, mass: Floats, backend: Backend
) -> tuple[Ints, Floats]:
    """Return each node's nearest node with rows, and the squared error that joining it adds."""
    live = np.flatnonzero(mass > 0)
    partners, costs = np.arange(len(mass)), np.where(mass > 0, np.inf, 0.0)
    if len(live) > 1:
        points = np.ascontiguousarray(codebook.space.metric.normalize(means[live]), np.float32)
        among, rows = replace(codebook, nodes=points), Rows(points, gaps=False)
        best, second, _ = among.search(rows, backend)
        nearest = np.where(best == np.arange(len(live)), second, best)
        steps = _fitted(rows, nearest, among, backend) - points[nearest]
        partners[live] = live[nearest]
        costs[live] = _ward(mass[live], mass[live[nearest]], steps)
    return partners, costs


def _choose_moves(
    gains: Floats, costs: Floats, partners: Ints, lattice: Lattice
) -> Iterator[tuple[int, int]]:
    """Yield each spare node with the node that it is to halve. No node takes part twice."""
    # Halving mere noise gains something too: as much as in most nodes, or in the spare one.
    noise = np.maximum(gains, 2 * np.median(gains))
    prices = np.where(costs > 0, _CLEAR_GAIN * (costs + noise), 0)
    everyone = np.arange(len(gains))
    is_free = np.ones(len(gains), bool)
    for mixed in np.argsort(-gains, kind="stable"):
        if not is_free[mixed]:
            continue
        offers = np.where(is_free & is_free[partners], prices, np.inf)
        offers[mixed] = np.inf
        if not offers.min() < gains[mixed]:
            return
        cheapest = everyone[offers == offers.min()]
        spare = cheapest[lattice.distance(cheapest, mixed).argmin()]
        is_free[[mixed, spare, partners[spare]]] = False
        yield int(spare), int(mixed)


def _move_beside(order: Ints, spare: int, mixed: int, lattice: Lattice) -> None:
    """Bring `spare` next to `mixed` in `order`, which lists the node at each place.

    The nodes on the way each step back by one place, which keeps them in sequence.
    """
    place, goal = (int(np.flatnonzero(order == node)[0]) for node in (spare, mixed))
    while goal not in (around := lattice.neighbors()[place]):
        around = around[around >= 0]
        closer = around[lattice.distance(around, goal).argmin()]
        order[[place, closer]] = order[[closer, place]]
        place = closer


def _orient(nodes: Floats, order: Ints, pair: list[int], lattice: Lattice) -> None:
    """Swap the weights of a `pair` of nodes if each then lies beside more similar nodes."""
    sides = []
    for node in pair:
        around = lattice.neighbors()[np.flatnonzero(order == node)[0]]
        others = np.setdiff1d(order[around[around >= 0]], pair)
        sides.append(nodes[others if len(others) else pair].mean(axis=0))
    if np.sum((nodes[pair[0]] - nodes[pair[1]]) * (sides[0] - sides[1])) < 0:
        nodes[pair] = nodes[pair[::-1]]
