"""Rows and nodes as int16 for the screen, measured from the middle of the map."""

from collections.abc import Iterator
from dataclasses import dataclass
from operator import add
from typing import NamedTuple

from .board import Share, shared
from .tiles import Tile, pack_tile
from .vectors import F32, I16, I32, TILE, Code, Memory, Value, Variable

LENGTH = 45_000.0  # in steps, so that a product fits in int32
_MOST_STEPS = 32_000.0  # in one feature, so that it fits in int16


class Terms(NamedTuple):
    """For a node v: ½|v|², the length of a step, its number, and its rounding error in steps."""

    half_square: Value
    step: Value
    node: Value
    error: Value


@dataclass
class RoundedNodes:
    """What `round_nodes` leaves: the middle, each −v, and a line of `Terms` for each node."""

    middle: Memory
    weights: Memory
    table: Memory

    def __post_init__(self) -> None:
        """Find the `longest_step` and the `worst_error`."""
        code = self.table.shape[0].code
        largest = Variable(code.constant(0.0, width=4))
        with code.loop(self.table.shape[0] * 4, step=4) as offset:
            largest.value = largest.value.max(self.table.load(offset, 4))
        self.longest_step, self.worst_error = largest.value.lane(1), largest.value.lane(3)

    def terms(self, node: Value) -> Terms:
        """Return a node's terms."""
        line = self.table.at(node * 4)
        return Terms(line.load(0), line.load(1), line.cast(I32).load(2), line.load(3))


@shared("f4:: f4:::! f4:! i2::! f4::!")
def round_nodes(
    code: Code,
    nodes: Memory,
    tiles: Memory,
    middle: Memory,
    weights: Memory,
    table: Memory,
    share: Share,
) -> None:
    """Fill `tiles` and the arrays of `RoundedNodes`. Features are padded with 0 to sixteens."""
    (n_nodes, n_features), own_middle = nodes.shape, share.scratch
    few = [nodes.line((n_nodes * 0x9E37 * k >> 16) % n_nodes) for k in range(1, 10)]
    with code.loop(n_features, step=16) as f:
        values = [node.load_some(f, n_features - f, 16) for node in few]
        # A median of medians, which stray nodes cannot drag away.
        own_middle.store(f, _median(*(_median(*values[k::3]) for k in range(3))))
        with code.when(share.seat.equals(0)):
            middle.store(f, own_middle.load(f, 16))

    def offsets(node: Value) -> Iterator[tuple[Value, Value]]:
        with code.loop(n_features, step=16) as f:
            yield f, own_middle.load(f, 16) - nodes.line(node).load_some(f, n_features - f, 16)

    with share.items() as t:
        pack_tile(nodes, tiles, t)
        # Two loops, so that no node waits for its own square root.
        end = (t * TILE + TILE).min(n_nodes)
        with code.loop(end, t * TILE) as node:
            squares, peaks = (Variable(code.constant(0.0, width=16)) for _ in range(2))
            for _, v in offsets(node):
                squares.value, peaks.value = squares.value + v * v, peaks.value.max(abs(v))
            square = squares.value.fold(add)
            step = _step(square, peaks.value.fold(Value.max))
            for k, term in enumerate((square * 0.5, step, node.to(I32))):
                table.line(node).store(k, term)
        with code.loop(end, t * TILE) as node:
            squares, scale = Variable(code.constant(0.0, width=16)), 1.0 / table.line(node).load(1)
            for f, v in offsets(node):
                weights.line(node).store(f, _round(v * scale, squares).to(I16))
            table.line(node).store(3, squares.value.fold(add).call("sqrt"))


def round_rows(tile: Tile, nodes: RoundedNodes, out: Memory) -> tuple[Value, Value]:
    """Round a tile into `out`, two features to a word.

    Return the length of each row's step, and a bound on the error of its products, in steps.
    """
    code, n_features = tile.n_rows.code, tile.rows.shape[1]

    def offset(f: Value) -> Value:
        return tile.values.load(f * TILE, TILE) - nodes.middle.load(f)

    squares, peak, squared_error = (Variable(code.constant(0.0)) for _ in range(3))
    with code.loop(n_features) as f:
        u = offset(f)
        squares.value, peak.value = squares.value + u * u, peak.value.max(abs(u))
    step = _step(squares.value, peak.value).max(nodes.longest_step * 1e-9)  # or keys overflow
    scale = 1.0 / step
    with code.loop(n_features, step=2) as f:
        low, high = (_round(offset(f + k) * scale, squared_error) for k in range(2))
        out.store((f >> 1) * TILE, (low & 0xFFFF) | (high << 16))
    errors = squared_error.value.call("sqrt") + nodes.worst_error
    return step, (errors * 1.03 + 0.03) * LENGTH  # with room for float32's own rounding


def _step(square: Value, peak: Value) -> Value:
    return (square.call("sqrt") * (1 / LENGTH)).max(peak * (1 / _MOST_STEPS)).max(1e-16)


def _median(a: Value, b: Value, c: Value) -> Value:
    return a.min(b).max(a.max(b).min(c))


def _round(scaled: Value, squared_error: Variable) -> Value:
    whole = scaled.rounded()
    error = scaled - whole.to(F32)
    squared_error.value += error * error
    return whole
