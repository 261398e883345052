"""A bound for any Lp search: distances to a few pivot nodes rule out most of the other nodes.

Every node w belongs to its nearest pivot P. By the triangle inequality, which also holds over a
row's observed features alone, dist(x, w) ≥ dist(x, P) − dist(P, w). A row's second-best node is
no farther than its second-best pivot. So w matters to a tile only if for one of its rows

    dist(P, w) ≥ dist(x, P) − dist(x, second-best pivot).
"""

from dataclasses import dataclass
from math import inf

from ..codegen.vectors import I8, I32, TILE, Memory, Value, Variable
from ..distances import Formula, tile_features

AT_ONCE = 4  # pivots that share each load of a tile
_MARGIN = 1e-4  # for rounding


@dataclass
class Pivots:
    """The pivots' weights, and for each node its pivot and its distance (`offsets`) from that.

    `scratch` holds TILE + 2 numbers for each pivot and 2 for each node, and 64 more.
    """

    formula: Formula
    weights: Memory
    pivot_of: Memory
    offsets: Memory
    scratch: Memory

    def __post_init__(self) -> None:
        """Link each pivot's nodes into a list, and note how far the farthest is."""
        code, n_pivots, n_nodes = self.formula.code, self.weights.shape[0], self.pivot_of.shape[0]
        self._reach = self.scratch.at(n_pivots * TILE)
        self._heads = self._reach.at(n_pivots).cast(I32)
        self._links = self._heads.at(n_pivots)
        self._needed = self._links.at(n_nodes).cast(I8)
        with code.loop(n_pivots) as pivot:
            self._reach.store(pivot, code.constant(-inf, width=0))
            self._heads.store(pivot, code.constant(-1, I32, 0))
        with code.loop(n_nodes) as node:
            pivot = self.pivot_of.load(node)
            self._reach.store(pivot, self._reach.load(pivot).max(self.offsets.load(node)))
            self._links.store(node, self._heads.load(pivot))
            self._heads.store(pivot, node.to(I32))

    def list_needed(self, tile: Memory, shortlist: Memory) -> Value:
        """List, in order, the nodes that can be first or second in a tile; return their count."""
        code, n_pivots, n_nodes = self.formula.code, self.weights.shape[0], self.pivot_of.shape[0]
        threshold = self.formula.distance(self._score(tile)) * (1 + _MARGIN) + 1e-12
        highest_threshold = threshold.fold(Value.max)
        with code.loop(n_nodes, step=64) as first:
            self._needed.store(first, code.constant(0, I8, 64))
        with code.loop(n_pivots) as pivot:
            scores = self.scratch.load(pivot * TILE, TILE)
            # One root for the whole tile settles most pivots.
            nearest = self.formula.distance(scores.fold(Value.min)) * (1 - 2 * _MARGIN)
            with code.when(self._reach.load(pivot) >= nearest - highest_threshold):
                gap = (self.formula.distance(scores) * (1 - 2 * _MARGIN) - threshold).fold(
                    Value.min
                )
                node = Variable(self._heads.load(pivot))
                with code.repeat(lambda: node.value >= 0):
                    needed = self.offsets.load(node.value) >= gap
                    self._needed.store(node.value, needed.convert("zext", I8))
                    node.value = self._links.load(node.value)
        count = Variable(code.integer(0))
        with code.loop(n_nodes, step=64) as first:
            code.list_lanes(self._needed.load(first, 64).differs(0), first, shortlist, count)
        return count.value

    def _score(self, tile: Memory) -> Value:
        """Store the tile's scores for the pivots, a multiple of `AT_ONCE`; return the second."""
        formula, code = self.formula, self.formula.code
        low, next_low = (Variable(code.constant(inf)) for _ in range(2))
        size = AT_ONCE if formula.single_pass else 1
        with code.loop(self.weights.shape[0], step=size) as first:
            block = [self.weights.line(first + k).load for k in range(size)]
            for k, score in enumerate(formula.scores(tile_features(tile), block)):
                self.scratch.store((first + k) * TILE, score)
                next_low.value = score.max(low.value).min(next_low.value)
                low.value = score.min(low.value)
        return next_low.value
