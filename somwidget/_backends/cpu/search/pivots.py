"""A bound for any Lp search: distances to a few pivot nodes rule out most of the other nodes.

Every node w belongs to its nearest pivot P. By the triangle inequality, which also holds over a
row's observed features alone, dist(x, w) ≥ dist(x, P) − dist(P, w). A row's second-best node is
no farther than its second-best pivot. So w matters to a tile only if for one of its rows

    dist(P, w) ≥ dist(x, P) − dist(x, second-best pivot).
"""

from dataclasses import dataclass
from math import inf

from ..codegen.vectors import F32, I8, I32, TILE, Count, Memory, Value, Variable
from ..distances import Formula, tile_features

AT_ONCE = 4  # pivots that share each load of a tile
_MARGIN = 1e-4  # for rounding
_BUNDLE = 8


def pivots_scratch_size(n_nodes: Count, n_pivots: Count) -> Count:
    """Return the size of `Pivots.scratch`, which is also enough for `Balls`."""
    most_bundles = n_nodes // _BUNDLE + n_pivots
    return n_pivots * (TILE + 2) + most_bundles * (2 * _BUNDLE + 2) + n_nodes + 192


@dataclass
class Pivots:
    """The pivots' weights, and for each node its pivot and its distance (`offsets`) from that.

    A pivot's nodes are tested in *bundles* of eight, without a branch that could be mispredicted.
    """

    formula: Formula
    weights: Memory
    pivot_of: Memory
    offsets: Memory
    scratch: Memory

    def __post_init__(self) -> None:
        """Put the nodes into bundles, and note each bundle's pivot and its longest offset."""
        code, n_pivots, n_nodes = self.formula.code, self.weights.shape[0], self.pivot_of.shape[0]
        most = n_nodes // _BUNDLE + n_pivots
        self._gaps = self.scratch.at(n_pivots * TILE)
        next_place = self._gaps.at(n_pivots).cast(I32)
        self._members = next_place.at(n_pivots)
        self._offsets = self._members.at(most * _BUNDLE).cast(F32)
        self._reaches = self._offsets.at(most * _BUNDLE)
        self._owners = self._reaches.at(most).cast(I32)
        self._needed = self._owners.at(most + 8).cast(I8)
        spare = (n_nodes + 64).to(I32)  # fills a bundle up, with a place that is never read

        n_bundles = Variable(code.integer(0))
        with code.loop(n_pivots) as pivot:
            next_place.store(pivot, code.constant(0, I32, 0))
        with code.loop(n_nodes) as node:
            pivot, offset = self.pivot_of.load(node), self.offsets.load(node)
            with code.when((next_place.load(pivot) & (_BUNDLE - 1)).equals(0)):
                first = n_bundles.value * _BUNDLE
                next_place.store(pivot, first.to(I32))
                self._members.store(first, code.broadcast(spare, _BUNDLE))
                self._offsets.store(first, code.constant(0.0, width=_BUNDLE))
                self._reaches.store(n_bundles.value, offset)
                self._owners.store(n_bundles.value, pivot)
                n_bundles.value += 1
            place = next_place.load(pivot)
            next_place.store(pivot, place + 1)
            self._members.store(place, node.to(I32))
            self._offsets.store(place, offset)
            self._reaches.store(place // _BUNDLE, self._reaches.load(place // _BUNDLE).max(offset))
        self._n_bundles = n_bundles.value
        self._owners.store(self._n_bundles, code.constant(0, I32, 8))

    def list_needed(self, tile: Memory, shortlist: Memory) -> Value:
        """List, in order, the nodes that can be first or second in a tile; return their count."""
        code, n_pivots, n_nodes = self.formula.code, self.weights.shape[0], self.pivot_of.shape[0]
        threshold = self.formula.distance(self._score(tile)) * (1 + _MARGIN) + 1e-12
        with code.loop(n_pivots) as pivot:
            distances = self.formula.distance(self.scratch.load(pivot * TILE, TILE))
            self._gaps.store(pivot, (distances * (1 - 2 * _MARGIN) - threshold).fold(Value.min))
        with code.loop(n_nodes, step=64) as first:
            self._needed.store(first, code.constant(0, I8, 64))

        def reaches_gap(first: Value) -> Value:
            gaps = self._gaps.gather([self._owners.load(first + k) for k in range(8)])
            return self._reaches.load(first, 8) >= gaps

        for bundle in code.where(self._n_bundles, reaches_gap):
            gap, first = self._gaps.load(self._owners.load(bundle)), bundle * _BUNDLE
            needed = (self._offsets.load(first, _BUNDLE) >= gap).convert("zext", I32)
            members = [self._members.load(first + k) for k in range(_BUNDLE)]
            for k, member in enumerate(members):
                self._needed.store(member, needed.lane(k).to(I8))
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
