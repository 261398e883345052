"""The kernel for online training and for temporal matching, which take one row at a time.

score_j = (1 − β)·dist(x, w_j) + β·dist(c, w_j),    c ← αc + (1 − α)·w_b
w_j ← w_j + η·h(b, j)·(x − w_j)
"""

import math
from dataclasses import replace
from functools import reduce

from ..alignment import align_row
from ..codegen.vectors import F32, I32, LANES, TILE, Code, Memory, Value, Variable
from ..distances import Features, Formula, store_scores, tile_features
from ..parallel.work_queue import ThreadWork, parallel_kernel
from ..tiles import Lowest, least, next_least, pack_tile, unpack_node
from .neighborhood import SMALLEST_STEP, PointStepSizes, StepSizes

_FEW_TILES = 4  # With so few, testing whether a tile moves costs more than it saves.
_AT_ONCE = 4 * LANES // TILE  # tiles in four registers, enough to hide an add's latency


def steps_scratch_size(n_features: int, n_rows: int, n_cols: int, n_nodes: int) -> int:
    """Return the scratch that `take_steps` needs, apart from what aligning a row does."""
    return (n_features + LANES) * (TILE + 2) + 3 * (n_nodes + TILE) + 2 * n_rows + 5 * n_cols + 160


def _has_value(code: Code, row: Memory, *, gaps: bool) -> Value:
    found = Variable(code.false if gaps else code.true)
    if gaps:
        with code.loop(row.shape[0]) as f:
            found.value |= row.load(f).observed()
    return found.value


def _moving(target: Memory, tile: Memory, step_size: Value, *, gaps: bool) -> Features:
    """Return a tile's features, each moved as it is read."""

    def read(f: Value) -> Value:
        x, w = target.load(f), tile.load(f * TILE, TILE)
        moved = w + step_size * (x - w)
        moved = x.observed().choose(moved, w) if gaps else moved
        tile.store(f * TILE, moved)
        return moved

    return read


def _move_and_normalize(
    code: Code, tile: Memory, read: Features, moves: Value, normalization: str
) -> None:
    n_features = tile.shape[0]
    total, squares = Variable(code.constant(0.0)), Variable(code.constant(0.0))
    with code.loop(n_features) as f:
        moved = read(f)
        total.value, squares.value = total.value + moved, squares.value + moved * moved
    if normalization != "none":
        mean = total.value / n_features.to(F32) * float(normalization == "centered")
        length = (squares.value - mean * total.value).max(1e-30).call("sqrt")
        shift, shrink = moves.choose(mean, 0.0), moves.choose(1.0 / length, 1.0)
        with code.loop(n_features) as f:
            tile.store(f * TILE, (tile.load(f * TILE, TILE) - shift) * shrink)


def _score_with_context(
    formula: Formula,
    tiles: Memory,
    n_nodes: Value,
    row_scores: Memory,
    context: Memory,
    influence: Value,
    out: Memory,
) -> None:
    """Fill `out` with the temporal scores, or ∞ in tiles that cannot hold the two lowest.

    The context is NaN while it is empty.
    """
    code, has_context = formula.code, context.load(0).observed()
    whole = replace(formula, gaps=False)

    def score_tile(t: Value) -> Value:
        (score,) = whole.scores(context.load, [tile_features(tiles.line(t))])
        own = formula.distance(row_scores.load(t * TILE, TILE))
        store_scores(out, t, whole.distance(score) * influence + own * (1.0 - influence), n_nodes)
        return out.load(t * TILE, TILE)

    with code.when(~has_context), code.loop(tiles.shape[0]) as t:
        store_scores(out, t, formula.distance(row_scores.load(t * TILE, TILE)), n_nodes)
    with code.when(has_context):
        # The row's own term is a lower bound, and the tile of its nearest node gives an upper one.
        near = score_tile(least(code, row_scores, tiles.shape[0] * TILE) // TILE)
        second = (near > near.spread(Value.min)).choose(near, math.inf).fold(Value.min)
        with code.loop(tiles.shape[0]) as t:
            lowest = code.broadcast(row_scores.load(t * TILE, TILE).fold(Value.min), LANES)
            is_far = (formula.distance(lowest) * (1.0 - influence) > second).any()
            with code.when(is_far):
                out.store(t * TILE, code.constant(math.inf))
            with code.when(~is_far):
                score_tile(t)


def _advance(
    formula: Formula,
    normalization: str,
    tiles: Memory,
    n_nodes: Value,
    target: Memory,
    step_sizes: Memory,
    following: Memory,
    row_scores: Memory,
    lowest: Lowest,
) -> None:
    """Move the nodes and score the following row, in one pass over them."""
    code, fused = formula.code, formula.single_pass and normalization == "none"
    is_small = tiles.shape[0] <= _FEW_TILES * fused

    def advance(first: Value, count: int) -> list[Value]:
        own = [tiles.line(first + k) for k in range(count)]
        sizes = [step_sizes.load((first + k) * TILE, TILE) for k in range(count)]
        moving = [
            _moving(target, *pair, gaps=formula.gaps) for pair in zip(own, sizes, strict=True)
        ]
        moves, scores = reduce(Value.max, sizes) > SMALLEST_STEP, [Variable(size) for size in sizes]

        def score(nodes: list[Features]) -> None:
            for held, found in zip(scores, formula.scores(following.load, nodes), strict=True):
                held.value = found

        with code.when(is_moved := moves.any() | is_small):
            if fused:
                score(moving)
            else:
                _move_and_normalize(code, own[0], moving[0], moves, normalization)
        with code.when(~is_moved if fused else code.true):
            score([tile_features(tile) for tile in own])
        return [held.value for held in scores]

    n_together = code.integer(0)
    if fused and _AT_ONCE > 1:
        n_together = n_nodes // TILE & -_AT_ONCE
        with code.loop(n_together, step=_AT_ONCE) as t:
            for k, scores in enumerate(advance(t, _AT_ONCE)):
                row_scores.store((t + k) * TILE, scores)
                lowest.offer(scores)
    with code.loop(tiles.shape[0], n_together) as t:
        store_scores(row_scores, t, advance(t, 1)[0], n_nodes)
        lowest.offer(row_scores.load(t * TILE, TILE))


@parallel_kernel(
    "f4:: i8: f4:: f4:::! f4::! f8: f8: f4 f4: i4::: b1: f4:! f4 f4 i4:! i4:! f4:! i8 i8"
)
def take_steps(
    code: Code,
    form: str,
    gaps: bool,
    aligns: bool,
    temporal: bool,
    neighborhood: str | None,
    normalization: str,
    on_grid: bool,
    rows: Memory,
    order: Memory,
    nodes: Memory,
    tiles: Memory,
    moved: Memory,
    sigmas: Memory,
    rates: Memory,
    parameter: Value,
    squares: Memory,
    places: Memory,
    starts: Memory,
    context: Memory,
    weight: Value,
    influence: Value,
    best: Memory,
    second: Memory,
    distance: Memory,
    start: Value,
    stop: Value,
    work: ThreadWork,
) -> None:
    """Take the steps from `start` to `stop` on one thread, with the nodes held in `tiles`.

    With a `neighborhood` the nodes move. The very first step then copies `nodes` into the tiles,
    and the very last copies the tiles into `moved`. Without one, the rows are only matched.
    """
    (n_nodes, n_features), length, tiles = nodes.shape, tiles.shape[0] * TILE, tiles.aligned()
    row_scores = work.scratch.at((n_features + LANES) * TILE)
    scores = row_scores.at(length) if temporal else row_scores
    step_sizes = row_scores.at(length * 2)
    parts = step_sizes.at(length + places.shape[1] + LANES).aligned()
    prototype = parts.at(squares.shape[0] + LANES)
    align_scratch = prototype.at(n_features * 2).aligned()
    formula = Formula(code, form, gaps, n_features, parameter, work.scratch)
    with work.items():
        if neighborhood:
            with code.when(start.equals(0)), code.loop(tiles.shape[0]) as t:
                pack_tile(nodes, tiles, t)
        formula.to_all(rows.line(order.load(start)), tiles, n_nodes, row_scores)
        lowest = Lowest(code)
        with code.loop(length, step=TILE) as first:
            lowest.offer(row_scores.load(first, TILE))
            step_sizes.store(first, code.constant(0.0))
        with code.loop(stop, start) as step:
            row, following = (rows.line(order.load(k.min(stop - 1))) for k in (step, step + 1))
            has_value = _has_value(code, row, gaps=gaps)
            if neighborhood:
                rate = has_value.choose(rates.load(step), 0.0).to(F32)
                update = (StepSizes if on_grid else PointStepSizes)(
                    neighborhood, squares, places, sigmas.load(step).to(F32), rate, parts
                )
            if temporal:
                context.store(0, starts.load(step).differs(0).choose(math.nan, context.load(0)))
                _score_with_context(formula, tiles, n_nodes, row_scores, context, influence, scores)
            is_known = neighborhood and not temporal
            winner = lowest.find(scores, length) if is_known else least(code, scores, length)
            # A row without values can score NaN, which ranks behind the padding after the nodes.
            winner = winner.min(n_nodes - 1)
            best.store(step, has_value.choose(winner, -1).to(I32))
            if temporal or aligns:
                unpack_node(tiles, winner, prototype)
            if temporal:
                has_context = context.load(0).observed()
                with code.when(has_value), code.loop(n_features) as f:
                    blend = context.load(f) * weight + prototype.load(f) * (1.0 - weight)
                    context.store(f, has_context.choose(blend, prototype.load(f)))
            if neighborhood is None:
                runner_up = next_least(code, scores, length, winner)
                second.store(step, has_value.choose(runner_up, -1).to(I32))
                distance.store(
                    step, has_value.choose(formula.distance(row_scores.load(winner)), math.nan)
                )
                with code.when(step + 1 < stop):
                    formula.to_all(following, tiles, n_nodes, row_scores)
            else:
                target = prototype.at(n_features) if aligns else row
                if aligns:
                    align_row(code, form, row, prototype, parameter, align_scratch, target)
                update.write(winner, step_sizes)
                _advance(
                    formula,
                    normalization,
                    tiles,
                    n_nodes,
                    target,
                    step_sizes,
                    following,
                    row_scores,
                    lowest,
                )
        if neighborhood:
            with code.when(stop.equals(order.shape[0])), code.loop(n_nodes) as node:
                unpack_node(tiles, node, moved.line(node))
