"""A bound that needs no structure: 16-bit products name each row's few candidates.

Measure a row u and a node v from the middle of the map. Then

    ½|u − v|² = ½|v|² − u·v + ½|u|²,

and the last term does not depend on the node. u and v are each stretched and rounded to
int16, whose products take a quarter of the instructions. Subtracting a bound on the rounding error
leaves a *key* that is never above the true value, nor below it by more than twice that bound.
Mostly the least keys then settle a row's two best nodes. Where they lie too close together, the
candidates are scored exactly. So the result is that of brute force.
"""

from collections.abc import Callable
from dataclasses import dataclass

from ..codegen.vectors import F32, I32, I64, LANES, TILE, Memory, Value, Variable
from ..distances import Formula
from ..tiles import BLOCK, WIDTH, BestTwo, Tile
from .ranking import Ranking, ranking_scratch_size
from .rounding import LENGTH, RoundedNodes, add_products, round_rows

_MOST_PAIRS = 32 * TILE  # beyond which brute force is as quick


def screen_scratch_size(n_nodes: int) -> int:
    """Return what `Screen.scratch` needs beyond one `Ranking`."""
    rankings = (TILE // WIDTH - 1) * ranking_scratch_size(n_nodes)
    return rankings + 3 * (_MOST_PAIRS + TILE) + TILE


@dataclass
class Screen:
    """Screens lists of the `nodes`, which are also given as `rounded`.

    The formula's scratch holds a tile. A *pair* is a row and a node that are to be scored exactly.
    """

    formula: Formula
    nodes: Memory
    rounded: RoundedNodes
    scratch: Memory

    def __post_init__(self) -> None:
        """Lay out the scratch."""
        self._ranking_size = ranking_scratch_size(self.nodes.shape[0])
        rest = self.scratch.at(self._ranking_size * (TILE // WIDTH))
        self._pair_nodes, self._pair_rows, self._scores, self._thresholds = (
            rest.at((_MOST_PAIRS + TILE) * k).cast(kind)
            for k, kind in enumerate((I32, I32, F32, F32))
        )

    def search(self, tile: Tile, shortlist: Memory, n_listed: Value, results: Memory) -> Value:
        """Put the best two into `results`, as `BestTwo.store` does; return whether that was done.

        It is not if the rows have too many candidates.
        """
        code = self.formula.code

        def ranking_of(lane: Value) -> Ranking:
            return Ranking(shortlist, n_listed, self.scratch.at(lane // WIDTH * self._ranking_size))

        step, error = round_rows(tile, self.rounded, self.formula.scratch)
        self._scores.store(0, 1.0 / step)
        self._pair_rows.store(0, (0.0 - error).to(I32))
        with code.loop(TILE, step=WIDTH) as lane:
            own = self._scores.load(lane, WIDTH), self._pair_rows.load(lane, WIDTH)
            ranking = ranking_of(lane)
            for block, keys in ranking.blocks():
                tile.prefetch_next(n_listed * (TILE // WIDTH) // BLOCK + 1)
                keys.extend(self._keys(lane, block, *own))
            ranking.store(results.at(lane), with_runners_up=True)

        *keys, third = (results.load(k * TILE, TILE) for k in (2, 3, 4))
        with code.loop(2 * TILE) as place:
            self._scores.store(place, self.rounded.terms(results.cast(I32).load(place)).step)
        first, second = (
            self._ceiling(key, self._scores.load(k * TILE, TILE), step, error)
            for k, key in enumerate(keys)
        )
        threshold, present = first.max(second), code.first_lanes(tile.n_rows).bitmask()
        self._thresholds.store(0, threshold)
        ambiguous = ((keys[1] <= first) | (third <= threshold)).bitmask() & present
        n_pairs = self._list_pairs(tile, ambiguous, ranking_of, results)
        succeeds = n_pairs < _MOST_PAIRS
        with code.when(succeeds):
            self._settle(tile, ambiguous, n_pairs, results)
        return succeeds

    def _keys(self, lane: Value, block: list[Value], scale: Value, start: Value) -> list[Value]:
        """Return some rows' keys for a block of nodes, times the rows' `scale`."""
        code, rows = self.formula.code, self.formula.scratch
        length = (self.rounded.rank > 0).choose(self.rounded.rank, self.nodes.shape[1])
        sums = [Variable(start) for _ in block]
        weights = [self.rounded.weights.line(node) for node in block]
        with code.loop(((length + 1) >> 1).max(1)) as pair:
            for total, w in zip(sums, weights, strict=True):
                total.value = add_products(total.value, rows, lane, w, pair)
        return [
            total.value.to(F32) * terms.step + scale * terms.half_square
            for total, terms in zip(sums, map(self.rounded.terms, block), strict=True)
        ]

    def _ceiling(self, key: Value, node_step: Value, row_step: Value, error: Value) -> Value:
        """Return how high another node's key can be, if brute force may prefer it to this key's."""
        both = row_step + node_step  # LENGTH of these are at least the distance
        squares = both * (both / row_step) + node_step * (node_step / row_step)
        rounding = (self.nodes.shape[1].to(F32).call("sqrt") + 8.0) * (1e-7 * LENGTH**2)
        return (
            key + node_step * error * 2.0 + squares * rounding + abs(key) * 1e-5
        )  # the key is rounded too

    def _list_pairs(
        self, tile: Tile, ambiguous: Value, ranking_of: Callable[[Value], Ranking], results: Memory
    ) -> Value:
        """Pair each row with its best node, and an ambiguous row with its other candidates.

        Return the number of pairs. A row's threshold is replaced by where its own pairs end.
        """
        code, n_pairs = self.formula.code, Variable(self.formula.code.integer(TILE))
        self._pair_nodes.store(0, results.cast(I32).load(0, TILE))
        with code.loop(TILE) as lane:
            self._pair_rows.store(lane, tile.row_in(lane))
        for lane in code.set_bits(ambiguous):
            row, best = self._pair_rows.load(lane), self._pair_nodes.load(lane)
            for node in ranking_of(lane).at_most(lane % WIDTH, self._thresholds.load(lane)):
                self._pair_nodes.store(n_pairs.value, node)
                self._pair_rows.store(n_pairs.value, row)
                counts = node.differs(best) & (n_pairs.value < _MOST_PAIRS)
                n_pairs.value += counts.convert("zext", I64)
            self._thresholds.store(lane, n_pairs.value.to(I32))
        return n_pairs.value

    def _settle(self, tile: Tile, ambiguous: Value, n_pairs: Value, results: Memory) -> None:
        """Score the pairs, and rank those of each ambiguous row."""
        code, ends = self.formula.code, self._thresholds.cast(I32)
        for indices in (self._pair_rows, self._pair_nodes):
            indices.store(n_pairs, code.broadcast(indices.load(0), LANES))
        with code.loop(n_pairs, step=LANES) as first:
            rows, nodes = (
                [table.line(indices.load(first + k)) for k in range(LANES)]
                for table, indices in ((tile.rows, self._pair_rows), (self.nodes, self._pair_nodes))
            )
            self._scores.store(first, self.formula.of_pairs(rows, nodes))
        results.store(2 * TILE, self._scores.load(0, TILE))

        first_pair = Variable(code.integer(TILE))
        for lane in code.set_bits(ambiguous):
            top, end = BestTwo(code, width=0), ends.load(lane).to(I64)
            top.offer(self._scores.load(lane), self._pair_nodes.load(lane), in_order=True)
            with code.loop(end, first_pair.value) as k:
                top.offer(self._scores.load(k), self._pair_nodes.load(k), in_order=False)
            top.store(results.at(lane))
            first_pair.value = end
