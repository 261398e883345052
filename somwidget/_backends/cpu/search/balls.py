"""A bound for well-separated clusters: a ball round a few tiles of rows rules out far nodes.

Moving from a ball's centre c by its radius ρ changes |x − w|² − |x − v|² by at most 2ρ|w − v|.
So a node w loses to both of c's two best nodes, a and b, everywhere in the ball if

    |c − w|² − |c − b|² > 2ρ(|w − a| + |a − b|).
"""

from dataclasses import dataclass
from operator import add

from ..codegen.vectors import F32, LANES, TILE, Code, Memory, Value, Variable
from ..distances import Formula
from ..parallel.work_queue import ThreadWork, parallel_kernel
from ..tiles import least, next_least


@parallel_kernel("f4:: i4: i8: f4::! f4:!")
def enclose(
    code: Code,
    rows: Memory,
    order: Memory,
    edges: Memory,
    centers: Memory,
    radii: Memory,
    work: ThreadWork,
) -> None:
    """Set each ball's centre, zero at first, to its rows' mean, and its radius to reach them."""
    n_features = rows.shape[1]
    with work.items() as ball:
        first, end, center = edges.load(ball), edges.load(ball + 1), centers.line(ball)
        part = 1.0 / (end - first).to(F32)
        with code.loop(end, first) as position:
            row = rows.line(order.load(position))
            for f, width in code.sweep(n_features, (16, 4, 0)):
                center.store(f, center.load(f, width) + row.load(f, width) * part)
        farthest = Variable(code.constant(0.0, width=0))
        with code.loop(end, first) as position:
            row, squares = rows.line(order.load(position)), Variable(code.constant(0.0, width=16))
            with code.loop(n_features, step=16) as f:
                x, c = (line.load_some(f, n_features - f, 16) for line in (row, center))
                squares.value += (x - c) * (x - c)
            farthest.value = farthest.value.max(squares.value.fold(add))
        radii.store(ball, farthest.value.call("sqrt"))


@dataclass
class Balls:
    """The balls, and the `nodes` also as `tiles`. `scratch` holds two numbers for each node."""

    formula: Formula
    centers: Memory
    radii: Memory
    nodes: Memory
    tiles: Memory
    scratch: Memory

    def list_needed(self, ball: Value, shortlist: Memory) -> Value:
        """List, in order, the nodes that can be first or second in a ball; return their count."""
        code, n_nodes, length = self.formula.code, self.nodes.shape[0], self.tiles.shape[0] * TILE
        to_center, to_best = self.scratch, self.scratch.at(length)
        self.formula.to_all(self.centers.line(ball), self.tiles, n_nodes, to_center)
        best = least(code, to_center, length)
        second = next_least(code, to_center, length, best)
        self.formula.to_all(self.nodes.line(best), self.tiles, n_nodes, to_best)

        count, diameter = Variable(code.integer(0)), self.radii.load(ball) * 2.0
        between, threshold = to_best.load(second).call("sqrt"), to_center.load(second)
        with code.loop(n_nodes, step=LANES) as first:
            reach = (to_best.load(first, LANES).call("sqrt") + between) * diameter
            kept = (
                to_center.load(first, LANES) <= (threshold + reach) * 1.001 + 1e-34
            )  # for rounding
            kept &= code.first_lanes(n_nodes - first, LANES)
            code.list_lanes(kept, first, shortlist, count)
        return count.value
