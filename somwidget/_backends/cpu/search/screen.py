"""A bound that needs no structure: 16-bit products name each row's few candidates.

Measure a row u and a node v from the middle of the map. Then

    ½|u − v|² = ½|v|² − u·v + ½|u|²,

and the last term does not depend on the node. u and v are each stretched and rounded to
int16, whose products take a quarter of the instructions. Subtracting a bound on the rounding error
leaves a *key* that is never above the true value, nor below it by more than twice that bound.
Mostly the least keys then settle a row's two best nodes. Where they lie too close together, the
candidates are scored exactly. So the result is that of brute force.
"""

from dataclasses import dataclass
from functools import reduce
from math import inf

from ..codegen.vectors import F32, I32, I64, LANES, TILE, Memory, Value, Variable
from ..distances import Formula
from ..tiles import BLOCK, WIDTH, BestTwo, Tile, least, next_least
from .rounding import LENGTH, RoundedNodes, round_rows

_DEPTH = 10  # keys ranked for each row
_MOST_PAIRS = 32 * TILE  # beyond which brute force is as quick


def is_wide(n_nodes: int, n_features: int) -> bool:
    """Return whether a tile's keys are cheap to store, beside the work of finding them."""
    return n_features >= 128 and n_nodes <= n_features * 32


def screen_scratch_size(n_nodes: int, n_features: int) -> int:
    """Return the size of `Screen.scratch`."""
    all_keys = is_wide(n_nodes, n_features) * n_nodes
    return 3 * (_MOST_PAIRS + TILE) + (_DEPTH + 2 + BLOCK + all_keys) * TILE + n_nodes


@dataclass
class Screen:
    """Screens lists of at least 60 of the `nodes`, which are also given as `tiles` and `rounded`.

    The formula's scratch holds a tile. A *pair* is a row and a node that are to be scored exactly.
    """

    formula: Formula
    nodes: Memory
    tiles: Memory
    rounded: RoundedNodes
    scratch: Memory
    keeps_all_keys: bool

    def __post_init__(self) -> None:
        """Lay out the scratch."""
        n_bits = self.nodes.shape[0].bit_length()
        self._node_bits = ((self.formula.code.integer(1) << n_bits) - 1).to(I32)
        self._pair_nodes, self._pair_rows, self._scores, self._thresholds = (
            self.scratch.at((_MOST_PAIRS + TILE) * k).cast(kind)
            for k, kind in enumerate((I32, I32, F32, F32))
        )
        self._keys = self._thresholds.at(TILE)  # the ranked ones, and then all

    def search(self, tile: Tile, shortlist: Memory, n_listed: Value, results: Memory) -> Value:
        """Put the best two into `results`, as `BestTwo.store` does; return whether that was done.

        It is not if the rows have too many candidates.
        """
        code, (n_nodes, n_features) = self.formula.code, self.nodes.shape
        step, error = round_rows(tile, self.rounded, self.formula.scratch)
        self._scores.store(0, 1.0 / step)
        self._pair_rows.store(0, (0.0 - error).to(I32))
        with code.loop(TILE, step=WIDTH) as lane:
            own = self._scores.load(lane, WIDTH), self._pair_rows.load(lane, WIDTH)
            for k, key in enumerate(self._least_keys(tile, lane, shortlist, n_listed, *own)):
                self._keys.store(k * TILE + lane, key)

        *keys, third, rest = (self._keys.load(k * TILE, TILE) for k in (0, 1, 2, _DEPTH - 1))
        for k, key in enumerate(keys):
            results.store(k * TILE, self._node_of(key))
        with code.loop(2 * TILE) as place:
            self._scores.store(place, self.rounded.terms(results.cast(I32).load(place)).step)
        first, second = (
            self._ceiling(key, self._scores.load(k * TILE, TILE), step, error)
            for k, key in enumerate(keys)
        )
        threshold, present = first.max(second), code.first_lanes(tile.n_rows).bitmask()
        self._thresholds.store(0, threshold)
        crowded = (rest <= threshold).bitmask() & present
        unscreened = code.integer(0) if self.keeps_all_keys else crowded
        ambiguous = (
            (((keys[1] <= first) | (third <= threshold)).bitmask() | crowded)
            & present
            & ~unscreened
        )
        n_pairs = self._list_pairs(tile, ambiguous, crowded, n_listed, results)
        # One row against all nodes is slower than its part in a tile, and more so out of cache.
        in_tiles = unscreened.call("ctpop") * n_nodes * (2 + n_features // 128)
        succeeds = (n_pairs < _MOST_PAIRS) & (in_tiles <= n_listed * TILE)
        with code.when(succeeds):
            self._settle(tile, ambiguous, n_pairs, results)
            for lane in code.set_bits(unscreened):
                self._search_all(tile.rows.line(tile.row_in(lane)), results.at(lane))
        return succeeds

    def _node_of(self, key: Value) -> Value:
        return key.convert("bitcast", I32) & self._node_bits

    def _least_keys(
        self,
        tile: Tile,
        lane: Value,
        shortlist: Memory,
        n_listed: Value,
        scale: Value,
        start: Value,
    ) -> list[Value]:
        """Return some rows' least keys in order, times their `scale`, with the node in low bits.

        The nodes of a block lie far apart, so only the best of them is ranked. The last value
        returned is a lower bound on every key that was not kept.
        """
        code, packed = self.formula.code, self.formula.scratch.cast(I32).at(lane)
        kept = [Variable(code.constant(inf, width=WIDTH)) for _ in range(_DEPTH)]
        stride, rank = (n_listed + BLOCK - 1) // BLOCK, self.rounded.rank
        length = (rank > 0).choose(rank, self.nodes.shape[1])
        with code.loop(stride) as first:
            tile.prefetch_next(stride * (TILE // WIDTH))
            *slots, last = (first + stride * k for k in range(BLOCK))
            block = [shortlist.load(slot) for slot in (*slots, last.min(n_listed - 1))]
            sums = [Variable(start) for _ in block]
            weights = [self.rounded.weights.line(node).cast(I32) for node in block]
            with code.loop(((length + 1) >> 1).max(1)) as pair:
                x = packed.load(pair * TILE, WIDTH)
                for total, w in zip(sums, weights, strict=True):
                    total.value += x.dot_pairs(w.load(pair))
            keys = []
            for total, terms in zip(sums, map(self.rounded.terms, block), strict=True):
                key = total.value.to(F32) * terms.step + scale * terms.half_square
                bits = (key.convert("bitcast", I32) & ~self._node_bits) | terms.node
                keys.append(bits.convert("bitcast", F32))
            if self.keeps_all_keys:
                for slot, key in zip((*slots, last), keys, strict=True):
                    self._keys.store((slot + _DEPTH) * TILE + lane, key)
            keys[-1] = (last < n_listed).choose(keys[-1], inf)
            while len(keys) > 1:
                pairs = list(map(Value.in_order, keys[::2], keys[1::2]))
                keys, losers = [low for low, _ in pairs], [high for _, high in pairs]
                kept[-1].value = reduce(lambda a, b: a.in_order(b)[0], [*losers, kept[-1].value])
            for held in kept:
                held.value, keys[0] = keys[0].in_order(held.value)
        return [held.value for held in kept]

    def _ceiling(self, key: Value, node_step: Value, row_step: Value, error: Value) -> Value:
        """Return how high another node's key can be, if brute force may prefer it to this key's."""
        both = row_step + node_step  # LENGTH of these are at least the distance
        squares = both * (both / row_step) + node_step * (node_step / row_step)
        rounding = (self.nodes.shape[1].to(F32).call("sqrt") + 8.0) * (1e-7 * LENGTH**2)
        lost_bits = abs(key) * (self._node_bits.to(F32) * 2.5e-7)
        return key + node_step * error * 2.0 + squares * rounding + lost_bits

    def _list_pairs(
        self, tile: Tile, ambiguous: Value, crowded: Value, n_listed: Value, results: Memory
    ) -> Value:
        """Pair each row with its best node, and an ambiguous row with its other candidates.

        Return the number of pairs. A row's threshold is replaced by where its own pairs end.
        """
        code, n_pairs = self.formula.code, Variable(self.formula.code.integer(TILE))
        self._pair_nodes.store(0, results.cast(I32).load(0, TILE))
        with code.loop(TILE) as lane:
            self._pair_rows.store(lane, tile.row_in(lane))
        for lane in code.set_bits(ambiguous):
            is_crowded, keys = ((crowded >> lane) & 1).differs(0), self._keys.at(lane)
            start = is_crowded.choose(code.integer(_DEPTH), 1)
            threshold, best, row = (
                self._thresholds.load(lane),
                keys.load(0),
                self._pair_rows.load(lane),
            )
            with code.loop(is_crowded.choose(n_listed + _DEPTH, _DEPTH - 1), start) as rank:
                key = keys.load(rank * TILE)
                self._pair_nodes.store(n_pairs.value, self._node_of(key))
                self._pair_rows.store(n_pairs.value, row)
                counts = (key <= threshold) & key.differs(best) & (n_pairs.value < _MOST_PAIRS)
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

    def _search_all(self, row: Memory, results: Memory) -> None:
        code, length = self.formula.code, self.tiles.shape[0] * TILE
        self.formula.to_all(row, self.tiles, self.nodes.shape[0], self._scores)
        best = least(code, self._scores, length)
        results.store(0, best.to(I32))
        results.store(TILE, next_least(code, self._scores, length, best).to(I32))
        results.store(2 * TILE, self._scores.load(best))
