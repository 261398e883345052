"""Building tiles, and finding the least scores in them."""

from collections.abc import Callable, Sequence
from math import inf

from .codegen.kernels import generated
from .codegen.vectors import F32, I32, LANES, TILE, Code, Memory, Value, Variable

WIDTH, BLOCK = 2 * LANES, 2 * TILE // LANES  # rows and nodes whose sums fill half the registers
_CACHED_VALUES = 500_000


def transposed(square: list[Value]) -> list[Value]:
    """Transpose `LANES` vectors of `LANES` values."""
    # Each round swaps one bit of the vector's number with one bit of the lane's.
    for bit in (1 << k for k in range(LANES.bit_length() - 1)):
        for low in (k for k in range(LANES) if not k & bit):
            a, b = square[low], square[low + bit]
            square[low], square[low + bit] = (
                a.shuffle(b, [k & ~bit | half | (LANES if k & bit else 0) for k in range(LANES)])
                for half in (0, bit)
            )
    return square


def load_tile(rows: Memory, index: Callable[[Value], Value], tile: Memory, *, padded: bool) -> None:
    """Transpose ``rows[index(lane)]`` into a tile, whose features may be `padded` to `LANES`."""
    code, n_features = rows.shape[1].code, rows.shape[1]
    with code.loop(TILE, step=LANES) as lane:
        sources = [rows.line(index(lane + k)) for k in range(LANES)]
        with code.loop(n_features, step=LANES) as f:
            square = transposed([source.load_some(f, n_features - f) for source in sources])
            # Unwanted zeros go to the last feature, which is written after them.
            for k in reversed(range(LANES)):
                feature = f + k if padded else (f + k).min(n_features - 1)
                tile.store(feature * TILE + lane, square[k])


def pack_tile(nodes: Memory, tiles: Memory, t: Value) -> None:
    """Transpose some nodes into ``tiles[t]``; the last node fills any spare lanes."""
    load_tile(
        nodes, lambda lane: (t * TILE + lane).min(nodes.shape[0] - 1), tiles.line(t), padded=False
    )


def unpack_node(tiles: Memory, node: Value, out: Memory) -> None:
    """Copy one node out of its tile."""
    features = tiles.line(node // TILE).at(node % TILE)
    with node.code.loop(tiles.shape[1]) as f:
        out.store(f, features.load(f * TILE))


@generated("f4:: f4:::!")
def pack(code: Code, nodes: Memory, tiles: Memory) -> None:
    """Transpose all nodes into tiles."""
    with code.loop(tiles.shape[0]) as t:
        pack_tile(nodes, tiles, t)


class Tile:
    """The rows ``order[first:end]``, loaded into `values`. The last row fills any spare lanes."""

    def __init__(
        self, rows: Memory, order: Memory, first: Value, end: Value, values: Memory
    ) -> None:
        self.rows, self.values, self.n_rows = rows, values, end - first
        self._code, self._order, self._first, self._end = first.code, order, first, end
        is_large = rows.shape[0] * rows.shape[1] > _CACHED_VALUES
        self._fetched = Variable(end)
        self._last = is_large.choose((end + TILE).min(order.shape[0]), end)
        load_tile(rows, self.row_in, values, padded=True)

    def row_in(self, lane: Value) -> Value:
        """Return the number of the row in a lane."""
        return self._order.load((self._first + lane).min(self._end - 1))

    def store(self, results: Memory, outs: Sequence[Memory]) -> None:
        """Copy each vector of `results` to the rows' places in one of `outs`."""
        code, is_run = self._code, Variable(self._code.false)
        with code.when(self.n_rows.equals(TILE)):
            offsets = self._order.load(self._first, TILE) - self._order.load(self._first)
            is_run.value = ~offsets.differs(code.lanes()).any()
        with code.when(is_run.value):
            for k, out in enumerate(outs):
                out.store(self._order.load(self._first), results.load(k * TILE, TILE))
        with code.when(~is_run.value), code.loop(self.n_rows) as lane:
            row = self._order.load(self._first + lane)
            for k, out in enumerate(outs):
                out.store(row, results.load(lane + k * TILE))

    def prefetch_next(self, n_turns: Value) -> None:
        """Fetch the next tile's rows in so many calls, so that memory and arithmetic overlap."""
        code = self._code
        with code.when(self._fetched.value < self._last):
            stop = (self._fetched.value + (n_turns + TILE) // n_turns).min(self._last)
            with code.loop(stop, self._fetched.value) as position:
                row = self.rows.line(self._order.load(position))
                with code.loop(self.rows.shape[1] + 15, step=16) as f:
                    row.prefetch(f)
            self._fetched.value = stop


def least(code: Code, scores: Memory, length: Value) -> Value:
    """Return the index of the first least of some non-negative scores, in whole tiles."""
    lowest = Lowest(code)
    with code.loop(length, step=TILE) as start:
        lowest.offer(scores.load(start, TILE))
    return lowest.find(scores, length)


class Lowest:
    """The least of the non-negative scores seen so far. Such floats order as their bits do."""

    def __init__(self, code: Code) -> None:
        self._code, self._bits = code, Variable(code.constant(2**31 - 1, I32))

    def offer(self, scores: Value) -> None:
        """Take in a tile's scores."""
        self._bits.value = self._bits.value.min(scores.convert("bitcast", I32))

    def find(self, scores: Memory, length: Value) -> Value:
        """Return where it first stands among all the scores, and forget it."""
        code = self._code
        target, found = self._bits.value.spread(Value.min), Variable(code.integer(0))
        with code.loop(length, step=TILE) as offset:
            start = length - TILE - offset
            lanes = scores.cast(I32).load(start, TILE).equals(target).bitmask()
            found.value = lanes.differs(0).choose(start + lanes.lowest_bit(), found.value)
        self._bits.value = code.constant(2**31 - 1, I32)
        return found.value


def next_least(code: Code, scores: Memory, length: Value, first: Value) -> Value:
    """Return the index of the least score other than the one at `first`."""
    held = scores.load(first)
    scores.store(first, code.constant(inf, width=0))
    second = least(code, scores, length)
    scores.store(first, held)
    return second


class BestTwo:
    """The two lowest scores so far, and their nodes, for each row of a tile or for one row.

    Scores that are not `signed` are compared as integers, which more of a CPU's units can do.
    """

    def __init__(self, code: Code, width: int = TILE, *, signed: bool = False) -> None:
        self._kind = F32 if signed else I32
        infinity = code.constant(inf, width=width).convert("bitcast", self._kind)
        self.low, self.next_low, self.third_low = (Variable(infinity) for _ in range(3))
        self.best, self.second = (Variable(code.constant(0, I32, width)) for _ in range(2))

    def store(self, results: Memory, *, with_runners_up: bool = False) -> None:
        """Write the best nodes, the second best and the lowest scores, `TILE` values apart.

        The runners-up are the second lowest scores and the third lowest.
        """
        runners_up = [self.next_low, self.third_low] if with_runners_up else []
        for k, held in enumerate((self.best, self.second, self.low, *runners_up)):
            results.store(k * TILE, held.value)

    def offer(self, score: Value, node: Value, *, in_order: bool) -> None:
        """Take in a score. A tie goes to the lower node, which is free if they come `in_order`."""
        low, next_low, best, second = (
            held.value for held in (self.low, self.next_low, self.best, self.second)
        )
        score = score.convert("bitcast", self._kind)
        self.third_low.value = next_low.max(score).min(self.third_low.value)
        wins, places = score < low, score < next_low
        if not in_order:
            wins |= score.equals(low) & (node < best)
            places |= score.equals(next_low) & (node < second)
        self.second.value = wins.choose(best, places.choose(node, second))
        self.best.value = wins.choose(node, best)
        self.next_low.value, self.low.value = low.max(score).min(next_low), score.min(low)
