"""Quantizing rows and nodes to int16 for the screen, as offsets from the middle of the map.

A *step* is the length that one unit of int16 stands for. Each row and node has its own.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from operator import add
from typing import NamedTuple

from ..codegen.kernels import generated
from ..codegen.vectors import F32, I16, I32, ON_X86, TILE, Code, Memory, Value, Variable
from ..distances import Features, tile_features
from ..parallel.work_queue import ThreadWork, parallel_kernel
from ..tiles import BLOCK, WIDTH, Tile

LENGTH = 45_000.0  # in steps, so that a product fits in int32
_MOST_STEPS = 32_000.0  # in one feature, so that it fits in int16
_LONGEST_RESIDUAL = 8.0  # in steps


class Terms(NamedTuple):
    """For a node v: ½|v|², the length of a step, its number, and its rounding error in steps."""

    half_square: Value
    step: Value
    node: Value
    error: Value


@dataclass
class RoundedNodes:
    """What `round_nodes` leaves: the middle, each −v, and a line of `Terms` for each node.

    Unless the `rank` is 0, the weights are coordinates along so many `directions`.
    """

    middle: Memory
    weights: Memory
    table: Memory
    directions: Memory
    rank: Value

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


@parallel_kernel("f4:: f4:! i2::! f4::!")
def round_nodes(
    code: Code,
    nodes: Memory,
    middle: Memory,
    weights: Memory,
    table: Memory,
    work: ThreadWork,
) -> None:
    """Fill the arrays of `RoundedNodes`, padded with zeros to multiples of 16."""
    (n_nodes, n_features), own_middle = nodes.shape, work.scratch
    few = [nodes.line((n_nodes * 0x9E37 * k >> 16) % n_nodes) for k in range(1, 10)]
    with code.loop(n_features, step=16) as f:
        values = [node.load_some(f, n_features - f, 16) for node in few]
        # A median of medians, which stray nodes cannot drag away.
        own_middle.store(f, _median(*(_median(*values[k::3]) for k in range(3))))
        with code.when(work.thread.equals(0)):
            middle.store(f, own_middle.load(f, 16))

    def offsets(node: Value) -> Iterator[tuple[Value, Value]]:
        with code.loop(n_features, step=16) as f:
            yield f, own_middle.load(f, 16) - nodes.line(node).load_some(f, n_features - f, 16)

    with work.items() as t:
        # Two loops, so that no node waits for its own square root.
        end = (t * TILE + TILE).min(n_nodes)
        with code.loop(end, t * TILE) as node:
            square, peak = _measure_node(code, offsets(node))
            for k, term in enumerate((square * 0.5, _step(square, peak), node.to(I32))):
                table.line(node).store(k, term)
        with code.loop(end, t * TILE) as node:
            step = table.line(node).load(1)
            table.line(node).store(3, _round_node(offsets(node), step, weights.line(node)))


@generated("f4:: f4: i8 i2::! f4::!")
def round_coordinates(
    code: Code,
    coordinates: Memory,
    residual_squares: Memory,
    n_features: Value,
    weights: Memory,
    table: Memory,
) -> None:
    """Redo the `weights` and `table` that `round_nodes` left, for the coordinates of a `Basis`."""

    def values(node: Value) -> Iterator[tuple[Value, Value]]:
        with code.loop(weights.shape[1], step=16) as k:
            yield k, coordinates.line(node).load(k, 16)

    drift = n_features.to(F32) * (6e-8 * LENGTH)  # of the float32 sums behind both coordinates
    with code.loop(table.shape[0]) as node:
        terms, residual = table.line(node), residual_squares.load(node).call("sqrt")
        square, peak = _measure_node(code, values(node))
        # A long residual gets a long step, which loosens the bound for its own node alone.
        step = _step(square.max(terms.load(0) * 2.0), peak).max(residual / _LONGEST_RESIDUAL)
        terms.store(1, step)
        terms.store(
            3, _round_node(values(node), step, weights.line(node)) + residual / step + drift
        )


def _measure(code: Code, vectors: Iterator[Value], width: int = TILE) -> tuple[Value, Value]:
    """Return each lane's sum of squares and its peak."""
    squares, peaks = (Variable(code.constant(0.0, width=width)) for _ in range(2))
    for v in vectors:
        squares.value, peaks.value = squares.value + v * v, peaks.value.max(abs(v))
    return squares.value, peaks.value


def _measure_node(code: Code, parts: Iterator[tuple[Value, Value]]) -> tuple[Value, Value]:
    """Return the squared length and the peak of a node given as vectors of 16."""
    squares, peaks = _measure(code, (v for _, v in parts), 16)
    return squares.fold(add), peaks.fold(Value.max)


def _round_node(parts: Iterator[tuple[Value, Value]], step: Value, out: Memory) -> Value:
    """Round a node into `out`, and return the error in steps."""
    squares, scale = Variable(step.code.constant(0.0, width=16)), 1.0 / step
    for f, v in parts:
        out.store(f, _round(v * scale, squares).to(I16))
    return squares.value.fold(add).call("sqrt")


def round_rows(tile: Tile, nodes: RoundedNodes, out: Memory) -> tuple[Value, Value]:
    """Round a tile, or its coordinates if the nodes have a basis, into `out`, for `add_products`.

    Return the length of each row's step, and a bound on the error of its products, in steps.
    """
    code, n_features, rank = tile.n_rows.code, tile.rows.shape[1], nodes.rank

    def offset(f: Value, lane: Value | int = 0, width: int = TILE) -> Value:
        return tile.values.load(f * TILE + lane, width) - nodes.middle.load(f)

    def each(value: Features, count: Value) -> Iterator[Value]:
        with code.loop(count) as f:
            yield value(f)

    _project(offset, n_features, nodes, out)
    whole = _measure(code, each(offset, n_features))
    square, peak = map(Value.max, whole, _measure(code, each(tile_features(out), rank)))
    step = _step(square, peak).max(nodes.longest_step * 1e-9)  # or keys overflow
    scale, squared_error = 1.0 / step, Variable(code.constant(0.0))
    for value, count in ((offset, (rank > 0).choose(0, n_features)), (tile_features(out), rank)):
        with code.loop(count, step=2) as f:
            low, high = (_round(value(f + k) * scale, squared_error) for k in range(2))
            if ON_X86:
                out.store((f >> 1) * TILE, (low & 0xFFFF) | (high << 16))
            else:
                out.cast(I16).store(f * TILE, low.to(I16))
                out.cast(I16).store(f * TILE + TILE, high.to(I16))
    errors = squared_error.value.call("sqrt") + nodes.worst_error
    return step, (errors * 1.03 + 0.03) * LENGTH  # with room for float32's own rounding


def add_products(total: Value, rows: Memory, lane: Value, weights: Memory, pair: Value) -> Value:
    """Add the products of a pair of features, between `WIDTH` rounded rows and a node.

    x86 multiplies two neighbouring int16 and adds them in one instruction, so there a row's pair
    shares a word. Arm has no such instruction, but one that multiplies and accumulates.
    """
    if ON_X86:
        x = rows.cast(I32).load(pair * TILE + lane, WIDTH)
        return total + x.dot_pairs(weights.cast(I32).load(pair))
    for f in (pair * 2, pair * 2 + 1):
        total += rows.cast(I16).load(f * TILE + lane, WIDTH).to(I32) * weights.load(f).to(I32)
    return total


def _project(
    offset: Callable[[Value, Value, int], Value],
    n_features: Value,
    nodes: RoundedNodes,
    out: Memory,
) -> None:
    """Fill the tile `out` with u·p for each direction p."""
    code = n_features.code
    with code.loop(TILE, step=WIDTH) as lane, code.loop(nodes.rank, step=BLOCK) as first:
        sums = [Variable(code.constant(0.0, width=WIDTH)) for _ in range(BLOCK)]
        with code.loop(n_features) as f:
            u = offset(f, lane, WIDTH)
            for k, total in enumerate(sums):
                total.value += u * nodes.directions.line(first + k).load(f)
        for k, total in enumerate(sums):
            out.store((first + k) * TILE + lane, total.value)


def _step(square: Value, peak: Value) -> Value:
    return (square.call("sqrt") * (1 / LENGTH)).max(peak * (1 / _MOST_STEPS)).max(1e-16)


def _median(a: Value, b: Value, c: Value) -> Value:
    return a.min(b).max(a.max(b).min(c))


def _round(scaled: Value, squared_error: Variable) -> Value:
    whole = scaled.rounded()
    error = scaled - whole.to(F32)
    squared_error.value += error * error
    return whole
