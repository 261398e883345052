"""Finding each row's two lowest scores among many, for little more than one instruction a score.

Keeping the best two and their nodes up to date takes eight instructions for each score, which is
more than a short row's distance does. So the scores are stored, and only the least of each *group*
of consecutive ones is ranked. A row's best two lie in its best two groups, which are then read
again.
"""

from collections.abc import Iterator
from math import inf

from ..codegen.vectors import I32, I64, LANES, TILE, Count, Memory, Value, Variable
from ..tiles import BLOCK, WIDTH, BestTwo

_SPAN = 256  # slots that are ranked while the nearest cache still holds their scores
_MOST_GROUP_BITS = 5
_GATHERED = min(LANES, 8)  # rows whose addresses fit in the integer registers


def ranking_scratch_size(n_nodes: Count) -> Count:
    """Return the scratch of a `Ranking`: the scores with their padding, and the groups' minima."""
    return (n_nodes + n_nodes // 8 + 128) * WIDTH


class Ranking:
    """The scores of `WIDTH` rows for each slot of a `shortlist`, which is padded by a block."""

    def __init__(self, shortlist: Memory, n_listed: Value, scratch: Memory) -> None:
        self._code, self._shortlist, self._n_listed = n_listed.code, shortlist, n_listed
        # Groups of about √n balance ranking them against reading two of them again.
        self._bits = ((n_listed * 2 // LANES).bit_length() >> 1).min(_MOST_GROUP_BITS)
        self._size = self._code.integer(1) << self._bits
        self._scores, self._minima = scratch, scratch.at((n_listed + 64) * WIDTH)

    def blocks(self) -> Iterator[tuple[list[Value], list[Value]]]:
        """Repeat the block for each `BLOCK` nodes, and a list to which it must add their scores."""
        code, groups = self._code, BestTwo(self._code, WIDTH, signed=True)
        with code.loop(self._n_listed, step=_SPAN) as start:
            end = (start + _SPAN).min(self._n_listed)
            with code.loop(end, start, BLOCK) as slot:
                scores: list[Value] = []
                yield [self._shortlist.load(slot + k) for k in range(BLOCK)], scores
                for k, score in enumerate(scores):
                    self._scores.at(slot * WIDTH).store(k * WIDTH, score)
            with code.loop(end + self._size, end) as slot:
                self._scores.store(slot * WIDTH, code.constant(inf, width=WIDTH))
            with code.loop(end, start, self._size) as first:
                low = Variable(code.constant(inf, width=WIDTH))
                with code.loop(first + self._size, first) as slot:
                    low.value = self._scores.load(slot * WIDTH, WIDTH).min(low.value)
                self._minima.store((first >> self._bits) * WIDTH, low.value)
                groups.offer(low.value, first.to(I32), in_order=True)
        self._groups = groups

    def store(self, results: Memory, *, with_runners_up: bool = False) -> None:
        """Write the results of `BestTwo.store`, once all `blocks` are done."""
        code, best, second = self._code, self._groups.best.value, self._groups.second.value
        second = second.equals(best).choose(self._size.to(I32), second)  # if nothing was second
        self._groups.store(results, with_runners_up=with_runners_up)
        # The earlier group is read first, so that a tie goes to the lower node.
        results.store(0, best.min(second))
        results.store(TILE, best.max(second))
        with code.loop(WIDTH, step=_GATHERED) as lane:
            out, top = results.at(lane), BestTwo(code, _GATHERED, signed=True)
            if with_runners_up:
                top.third_low.value = out.load(4 * TILE, _GATHERED)
            with code.loop(2 * TILE, step=TILE) as place:
                firsts = out.cast(I32).at(place)
                columns = [
                    self._scores.at(firsts.load(k).to(I64) * WIDTH + lane + k)
                    for k in range(_GATHERED)
                ]
                slots = firsts.load(0, _GATHERED)
                with code.loop(self._size) as k:
                    scores = code.vector([column.load(k * WIDTH) for column in columns])
                    top.offer(scores, slots + k.to(I32), in_order=True)
            for held in (top.best, top.second):
                held.value = self._shortlist.gather([held.value.lane(k) for k in range(_GATHERED)])
            top.store(out, with_runners_up=with_runners_up)

    def at_most(self, lane: Value, limit: Value) -> Iterator[Value]:
        """Repeat the block for each node whose score for one row is at most `limit`."""

        def places(values: Memory, count: Value) -> Iterator[Value]:
            eight = range(0, 8 * WIDTH, WIDTH)
            return self._code.where(
                count, lambda k: values.at(k * WIDTH + lane).gather(eight) <= limit
            )

        for group in places(self._minima, (self._n_listed + self._size - 1) >> self._bits):
            first = group << self._bits
            count = self._size.min(self._n_listed - first)
            for k in places(self._scores.at(first * WIDTH), count):
                yield self._shortlist.load(first + k)
