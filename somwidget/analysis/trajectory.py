"""The path that a sequence of rows takes over a map."""

from functools import cached_property
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from .._core.lattice import Grid, Lattice
from .._types import Bools, Floats, Ints

# A dense table for this many nodes takes 50 MB.
MAX_DENSE_NODES = 2500


class Transition(NamedTuple):
    """How many steps led from one node to another."""

    source: int
    target: int
    count: int  # type: ignore[assignment]  # the natural name, though tuples have such a method


def check_lengths(lengths: Any, n_rows: int) -> Ints:
    """Return the lengths of the sequences that make up `n_rows` rows; None means one sequence."""
    if lengths is None:
        return np.array([n_rows], dtype=np.int64)
    sizes = np.asarray(lengths)
    if sizes.ndim != 1 or sizes.dtype.kind not in "iuf":
        raise TypeError(
            f"lengths must list the number of rows in each sequence, got {lengths!r:.80}."
        )
    wrong = ~((sizes >= 1) & (sizes == np.floor(sizes)))
    if wrong.any():
        raise ValueError(f"lengths must be whole numbers of at least 1, got {sizes[wrong][0]}.")
    total = sizes.sum(dtype=np.float64)
    if total != n_rows:
        raise ValueError(f"lengths must add up to the {n_rows:,} rows of X, got {total:,.0f}.")
    return sizes.astype(np.int64)


class Trajectory:
    """The winning nodes of consecutive rows, and how they follow one another.

    A step joins two consecutive rows of one sequence. No step leads from one sequence into the
    next, or to or from a row without a node (−1).

    Parameters
    ----------
    nodes : array of shape (n,)
        Each row's node, in order of time.
    lattice : Lattice
        The map's geometry.
    lengths : array, optional
        The number of rows in each sequence. By default all rows are one sequence.

    Examples
    --------
    >>> path = Trajectory([0, 0, 1, 1, 1], Lattice(2, 2))
    >>> path.stability
    0.75
    >>> path.top_transitions(1)
    [Transition(source=1, target=1, count=2)]
    """

    def __init__(self, nodes: Any, lattice: Lattice, lengths: Any = None) -> None:
        given = np.asarray(nodes)
        if given.ndim != 1 or (given.size and given.dtype.kind not in "iu"):
            raise TypeError(
                f"nodes must be a list of node indices, got {given.dtype} of shape {given.shape}."
            )
        outside = (given < -1) | (given >= lattice.n_nodes)
        if outside.any():
            raise ValueError(
                f"nodes must lie between -1 and {lattice.n_nodes - 1}, got {given[outside][0]}."
            )
        self.nodes: Ints = given.astype(np.int64)
        self.nodes.flags.writeable = False
        self.lattice = lattice
        self.lengths = check_lengths(lengths, len(given))

    def __len__(self) -> int:
        return len(self.nodes)

    def __repr__(self) -> str:
        return f"<Trajectory: {self._headline()}>"

    @cached_property
    def continues(self) -> Bools:
        """Whether a step leads from each row to the next, shape (n − 1,)."""
        joined: Bools = (self.nodes[:-1] >= 0) & (self.nodes[1:] >= 0)
        joined[np.cumsum(self.lengths)[:-1] - 1] = False
        return joined

    @cached_property
    def steps(self) -> Ints:
        """The node before and after each step, shape (steps, 2)."""
        return np.column_stack([self.nodes[:-1], self.nodes[1:]])[self.continues]

    @cached_property
    def jumps(self) -> Ints:
        """How many rows or columns each step crosses, whichever is more; on a sphere, cells."""
        return self.lattice.jumps(*self.steps.T)

    @property
    def stability(self) -> float:
        """The share of steps that stay on their node; 1 without steps."""
        return _mean(self.steps[:, 0] == self.steps[:, 1], 1.0)

    @property
    def mean_path_length(self) -> float:
        """The mean lattice distance covered by a step, those that stay included."""
        return _mean(self.lattice.distance(*self.steps.T), 0.0)

    @property
    def mean_jump(self) -> float:
        """The mean of `jumps`; on a grid, the Chebyshev distance in rows and columns."""
        return _mean(self.jumps, 0.0)

    @property
    def coherence(self) -> float:
        """The share of steps that stay or move to a touching node (8 on square, 6 on hex maps)."""
        return _mean(self.lattice.adjacent(*self.steps.T), 1.0)

    def transition_matrix(self, normalize: bool = False, *, sparse: bool | None = None) -> Any:
        """Return the number of steps from each node (row) to each node (column).

        Parameters
        ----------
        normalize : bool
            Give probabilities: each row sums to 1, or to 0 if no step starts at its node.
        sparse : bool, optional
            Whether to return a ``scipy.sparse.csr_array`` instead of a NumPy array. By default,
            maps of more than 2,500 nodes do. Both index, sum and multiply alike.

        Returns
        -------
        ndarray or csr_array of shape (nodes, nodes)
        """
        n_nodes = self.lattice.n_nodes
        source, target, counts = self._transitions
        values = counts / np.bincount(source, counts, n_nodes)[source] if normalize else counts
        if n_nodes > MAX_DENSE_NODES if sparse is None else sparse:
            from scipy.sparse import csr_array

            return csr_array((values, (source, target)), shape=(n_nodes, n_nodes))
        matrix = np.zeros((n_nodes, n_nodes), values.dtype)
        matrix[source, target] = values
        return matrix

    def top_transitions(self, k: int = 10, *, moves_only: bool = False) -> list[Transition]:
        """Return the `k` commonest steps.

        Parameters
        ----------
        k : int
            How many to list at most.
        moves_only : bool
            Leave out steps that stay on their node.

        Returns
        -------
        list of (source, target, count)
            The commonest first; ties are in order of source and target. Where only some of a tie
            fit, a fixed random draw picks them, so that no part of the map is favoured.
        """
        if isinstance(k, bool) or not isinstance(k, Integral) or k < 0:
            raise ValueError(f"k must be a whole number of at least 0, got {k!r}.")
        found = np.column_stack(self._transitions)
        if moves_only:
            found = found[found[:, 0] != found[:, 1]]
        lots = np.random.default_rng(0).permutation(len(found))
        kept = found[np.sort(np.lexsort((lots, -found[:, 2]))[:k])]
        commonest = kept[np.argsort(-kept[:, 2], kind="stable")]
        return [Transition(*transition) for transition in commonest.tolist()]

    def hits(self) -> Ints:
        """Return the number of rows on each node.

        Returns
        -------
        ndarray of shape (rows, cols)
        """
        placed = self.nodes[self.nodes >= 0]
        return np.bincount(placed, minlength=self.lattice.n_nodes).reshape(self.lattice.shape)

    def dwell_times(self) -> Floats:
        """Return the mean number of rows in a stay on each node.

        Returns
        -------
        ndarray of shape (rows, cols)
            NaN for a node that is never visited.
        """
        source, target = self.steps.T
        hits = self.hits()
        stays = np.bincount(source[source == target], minlength=hits.size).reshape(hits.shape)
        dwell: Floats = np.divide(hits, hits - stays, np.full(hits.shape, np.nan), where=hits > 0)
        return dwell

    def summary(self) -> str:
        """Return the main figures as a few lines of text.

        Returns
        -------
        str
        """
        moves = self.top_transitions(3, moves_only=True)
        unit = "rows or columns" if isinstance(self.lattice, Grid) else "cells"
        lines = {
            "Nodes visited": f"{np.count_nonzero(self.hits()):,} of {self.lattice.n_nodes:,}",
            "Rows without a node": f"{np.count_nonzero(self.nodes < 0):,}",
            "Stability": f"{self.stability:.1%} of steps stay on their node",
            "Coherence": f"{self.coherence:.1%} stay or move to a touching node",
            "Mean path length": f"{self.mean_path_length:.3f} per step",
            "Mean jump": f"{self.mean_jump:.3f} {unit}",
            "Commonest moves": ", ".join(f"{a} -> {b} ({n:,})" for a, b, n in moves) or "none",
        }
        return "\n".join([self._headline(), *(f"{name:<21}{v}" for name, v in lines.items())])

    def _headline(self) -> str:
        sequences = f" in {len(self.lengths):,} sequences" if len(self.lengths) > 1 else ""
        size = self.lattice.size_text.replace("×", "x")  # printed on any terminal
        return f"{len(self):,} rows{sequences} on a {size} map"

    @cached_property
    def _transitions(self) -> tuple[Ints, Ints, Ints]:
        n_nodes = self.lattice.n_nodes
        found, counts = np.unique(self.steps[:, 0] * n_nodes + self.steps[:, 1], return_counts=True)
        return found // n_nodes, found % n_nodes, counts


def _mean(values: Floats | Ints | Bools, without_steps: float) -> float:
    return float(values.mean()) if len(values) else without_steps
