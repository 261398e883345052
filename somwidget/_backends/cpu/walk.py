"""One row at a time: online training, and the temporal map's path.

score_j = (1 − β)·dist(x, w_j) + β·dist(c, w_j),    c ← αc + (1 − α)·w_b
w_j ← w_j + η·h(b, j)·(x − w_j)
"""

import math
from dataclasses import replace

from .alignment import align_row
from .board import Share, shared
from .distances import Features, Formula, store_scores, tile_features
from .pulls import NO_PULL, Pulls
from .tiles import Lowest, least, next_least, pack_tile, unpack_node
from .vectors import F32, I32, LANES, TILE, Code, Memory, Value, Variable

_FEW_TILES = 4  # for which a test of whether a tile moves costs more than it saves


def walk_room(n_features: int, n_rows: int, n_cols: int, n_nodes: int) -> int:
    """Return the scratch that `walk` needs, apart from what aligning a row does."""
    return (n_features + LANES) * (TILE + 2) + 3 * (n_nodes + TILE) + 2 * n_rows + 5 * n_cols + 160


def _has_value(code: Code, row: Memory, *, gaps: bool) -> Value:
    found = Variable(code.false if gaps else code.true)
    if gaps:
        with code.loop(row.shape[0]) as f:
            found.value |= row.load(f).observed()
    return found.value


def _moving(target: Memory, tile: Memory, pull: Value, *, gaps: bool) -> Features:
    """Return a tile's features, each moved as it is read."""

    def read(f: Value) -> Value:
        x, w = target.load(f), tile.load(f * TILE, TILE)
        moved = w + pull * (x - w)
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
    signal: Memory,
    context: Memory,
    influence: Value,
    out: Memory,
) -> None:
    """Fill `out` with the temporal scores. The context is NaN while it is empty."""
    code, remembers = formula.code, context.load(0).observed()
    with code.when(remembers):
        replace(formula, gaps=False).to_all(context, tiles, n_nodes, out, as_distance=True)
    with code.loop(tiles.shape[0]) as t:
        own = formula.distance(signal.load(t * TILE, TILE))
        mixed = own * (1.0 - influence) + out.load(t * TILE, TILE) * influence
        store_scores(out, t, remembers.choose(mixed, own), n_nodes)


def _advance(
    formula: Formula,
    normalization: str,
    tiles: Memory,
    n_nodes: Value,
    target: Memory,
    pulls: Memory,
    following: Memory,
    signal: Memory,
    lowest: Lowest,
) -> None:
    """Move the nodes and score the following row, in one pass over them."""
    code, fused = formula.code, formula.single_pass and normalization == "none"
    with code.loop(tiles.shape[0]) as t:
        tile, pull = tiles.line(t), pulls.load(t * TILE, TILE)
        moving, scores = _moving(target, tile, pull, gaps=formula.gaps), Variable(pull)
        moves = (pull > NO_PULL).any() | (tiles.shape[0] <= _FEW_TILES * fused)
        with code.when(moves):
            if fused:
                (scores.value,) = formula.scores(following.load, [moving])
            else:
                _move_and_normalize(code, tile, moving, pull > NO_PULL, normalization)
        with code.when(~moves if fused else code.true):
            (scores.value,) = formula.scores(following.load, [tile_features(tile)])
        store_scores(signal, t, scores.value, n_nodes)
        lowest.offer(signal.load(t * TILE, TILE))


@shared("f4:: i8: f4:: f4:::! f4::! f8: f8: f4 f4: i4::: b1: f4:! f4 f4 i4:! i4:! f4:! i8 i8")
def walk(
    code: Code,
    form: str,
    gaps: bool,
    aligns: bool,
    temporal: bool,
    neighborhood: str | None,
    normalization: str,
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
    share: Share,
) -> None:
    """Take some steps, as one item, on the `nodes` as `tiles`.

    With a `neighborhood` the nodes move: the first step fills the tiles, and the last `moved`.
    """
    (n_nodes, n_features), length, tiles = nodes.shape, tiles.shape[0] * TILE, tiles.aligned()
    signal = share.scratch.at((n_features + LANES) * TILE)
    scores = signal.at(length) if temporal else signal
    pulls = signal.at(length * 2)
    parts = pulls.at(length + places.shape[1] + LANES).aligned()
    prototype = parts.at(squares.shape[0] + LANES)
    align_room = prototype.at(n_features * 2).aligned()
    formula = Formula(code, form, gaps, n_features, parameter, share.scratch)
    with share.items():
        if neighborhood:
            with code.when(start.equals(0)), code.loop(tiles.shape[0]) as t:
                pack_tile(nodes, tiles, t)
        formula.to_all(rows.line(order.load(start)), tiles, n_nodes, signal)
        lowest = Lowest(code)
        with code.loop(length, step=TILE) as first:
            lowest.offer(signal.load(first, TILE))
            pulls.store(first, code.constant(0.0))
        with code.loop(stop, start) as step:
            row, following = (rows.line(order.load(k.min(stop - 1))) for k in (step, step + 1))
            has_value = _has_value(code, row, gaps=gaps)
            if neighborhood:
                rate = has_value.choose(rates.load(step), 0.0).to(F32)
                update = Pulls(
                    neighborhood, squares, places, sigmas.load(step).to(F32), rate, parts
                )
            if temporal:
                context.store(0, starts.load(step).differs(0).choose(math.nan, context.load(0)))
                _score_with_context(formula, tiles, n_nodes, signal, context, influence, scores)
            is_known = neighborhood and not temporal
            winner = lowest.find(scores, length) if is_known else least(code, scores, length)
            best.store(step, has_value.choose(winner, -1).to(I32))
            if temporal or aligns:
                unpack_node(tiles, winner, prototype)
            if temporal:
                remembers = context.load(0).observed()
                with code.when(has_value), code.loop(n_features) as f:
                    blend = context.load(f) * weight + prototype.load(f) * (1.0 - weight)
                    context.store(f, remembers.choose(blend, prototype.load(f)))
            if neighborhood is None:
                runner_up = next_least(code, scores, length, winner)
                second.store(step, has_value.choose(runner_up, -1).to(I32))
                distance.store(
                    step, has_value.choose(formula.distance(signal.load(winner)), math.nan)
                )
                with code.when(step + 1 < stop):
                    formula.to_all(following, tiles, n_nodes, signal)
            else:
                target = prototype.at(n_features) if aligns else row
                if aligns:
                    align_row(code, form, row, prototype, parameter, align_room, target)
                update.write(winner, pulls)
                _advance(
                    formula, normalization, tiles, n_nodes, target, pulls, following, signal, lowest
                )
        if neighborhood:
            with code.when(stop.equals(order.shape[0])), code.loop(n_nodes) as node:
                unpack_node(tiles, node, moved.line(node))
