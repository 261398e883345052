"""A bound for any Lp search: a few *leaders* among the nodes rule out most of the others.

Every node w follows its nearest leader L. By the triangle inequality, which also holds over a
row's observed features alone, dist(x, w) ≥ dist(x, L) − dist(L, w). A row's second-best node is
no farther than its second-best leader. So w matters to a tile only if for one of its rows

    dist(L, w) ≥ dist(x, L) − dist(x, second-best leader).
"""

from dataclasses import dataclass
from math import inf

from .distances import Formula, tile_features
from .vectors import I8, I32, TILE, Memory, Value, Variable

AT_ONCE = 4  # leaders that share each load of a tile
_MARGIN = 1e-4  # for rounding


@dataclass
class Leaders:
    """The leaders' weights, and for each node which one it `follows` and at what `offset`.

    `room` holds TILE + 2 numbers for each leader and 2 for each node, and 64 more.
    """

    formula: Formula
    weights: Memory
    follows: Memory
    offsets: Memory
    room: Memory

    def __post_init__(self) -> None:
        """Chain each leader's followers into a list, and note how far the farthest is."""
        code, n_leaders, n_nodes = self.formula.code, self.weights.shape[0], self.follows.shape[0]
        self._reach = self.room.at(n_leaders * TILE)
        self._heads = self._reach.at(n_leaders).cast(I32)
        self._links = self._heads.at(n_leaders)
        self._needed = self._links.at(n_nodes).cast(I8)
        with code.loop(n_leaders) as leader:
            self._reach.store(leader, code.constant(-inf, width=0))
            self._heads.store(leader, code.constant(-1, I32, 0))
        with code.loop(n_nodes) as node:
            leader = self.follows.load(node)
            self._reach.store(leader, self._reach.load(leader).max(self.offsets.load(node)))
            self._links.store(node, self._heads.load(leader))
            self._heads.store(leader, node.to(I32))

    def list_needed(self, tile: Memory, shortlist: Memory) -> Value:
        """List, in order, the nodes that can be first or second in a tile; return their count."""
        code, n_leaders, n_nodes = self.formula.code, self.weights.shape[0], self.follows.shape[0]
        bar = self.formula.distance(self._score(tile)) * (1 + _MARGIN) + 1e-12
        highest_bar = bar.fold(Value.max)
        with code.loop(n_nodes, step=64) as first:
            self._needed.store(first, code.constant(0, I8, 64))
        with code.loop(n_leaders) as leader:
            scores = self.room.load(leader * TILE, TILE)
            # One root for the whole tile settles most leaders.
            nearest = self.formula.distance(scores.fold(Value.min)) * (1 - 2 * _MARGIN)
            with code.when(self._reach.load(leader) >= nearest - highest_bar):
                gap = (self.formula.distance(scores) * (1 - 2 * _MARGIN) - bar).fold(Value.min)
                node = Variable(self._heads.load(leader))
                with code.repeat(lambda: node.value >= 0):
                    needed = self.offsets.load(node.value) >= gap
                    self._needed.store(node.value, needed.convert("zext", I8))
                    node.value = self._links.load(node.value)
        count = Variable(code.integer(0))
        with code.loop(n_nodes, step=64) as first:
            code.list_lanes(self._needed.load(first, 64).differs(0), first, shortlist, count)
        return count.value

    def _score(self, tile: Memory) -> Value:
        """Store the tile's scores for the leaders, a multiple of `AT_ONCE`; return the second."""
        formula, code = self.formula, self.formula.code
        low, next_low = (Variable(code.constant(inf)) for _ in range(2))
        size = AT_ONCE if formula.single_pass else 1
        with code.loop(self.weights.shape[0], step=size) as first:
            block = [self.weights.line(first + k).load for k in range(size)]
            for k, score in enumerate(formula.scores(tile_features(tile), block)):
                self.room.store((first + k) * TILE, score)
                next_low.value = score.max(low.value).min(next_low.value)
                low.value = score.min(low.value)
        return next_low.value
