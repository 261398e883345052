"""The search kernels, which score tiles of rows against blocks of nodes."""

from dataclasses import replace

from ..codegen.vectors import F32, F64, I32, I64, LANES, TILE, Code, Memory, Value, Variable
from ..distances import Formula, tile_features
from ..parallel.work_queue import ThreadWork, parallel_kernel
from ..tiles import BLOCK, WIDTH, BestTwo, Tile
from .balls import Balls
from .pivots import Pivots, pivots_scratch_size
from .ranking import Ranking, ranking_scratch_size
from .rounding import RoundedNodes
from .screen import Screen


def search_scratch_size(n_features: int, n_nodes: int, n_pivots: int = 0) -> int:
    """Return a thread's scratch for two tiles, the list, a pruner and a ranking, but no screen."""
    pruner = pivots_scratch_size(n_nodes, n_pivots)
    tiles = (2 * (n_features + LANES) + 5) * TILE
    return tiles + n_nodes + 128 + pruner + ranking_scratch_size(n_nodes)


@parallel_kernel("f4:: f4:: f4 i4:! i4:! f4:! i4: i8: f4:: i4: f4: f4::: f4: i2:: f4:: f4:: i8")
def search(
    code: Code,
    form: str,
    gaps: bool,
    pruner: str | None,
    screens: bool,
    wide: bool,
    rows: Memory,
    nodes: Memory,
    parameter: Value,
    best: Memory,
    second: Memory,
    distance: Memory,
    order: Memory,
    edges: Memory,
    anchors: Memory,
    anchor_of: Memory,
    radii: Memory,
    node_tiles: Memory,
    middle: Memory,
    rounded: Memory,
    terms: Memory,
    directions: Memory,
    fewest_to_screen: Value,
    work: ThreadWork,
) -> Value:
    """Find the two best nodes for the rows of each tile; return how many nodes were listed.

    A `pruner` shortens the list of nodes. Its `anchors` are the "balls" of the tiles or the
    "pivots" of the nodes. If it `screens`, a long list goes through the screen, which for
    `wide` rows may work along the `directions` of a basis.
    """
    n_nodes, n_features = nodes.shape
    scratch = work.scratch.at((n_features + LANES) * TILE)
    results = scratch.at((n_features + LANES) * TILE)
    shortlist = results.at(5 * TILE).cast(I32)
    pruner_scratch = shortlist.at(n_nodes + 64).cast(F32).aligned()
    n_pivots = anchors.shape[0] if pruner == "pivots" else code.integer(0)
    ranking_scratch = pruner_scratch.at(pivots_scratch_size(n_nodes, n_pivots)).aligned()

    formula = Formula(code, form, gaps, n_features, parameter, scratch)
    if screens:
        rank = directions.shape[0] if wide else code.integer(0)
        rounded_nodes = RoundedNodes(middle, rounded, terms, directions, rank)
        screen = Screen(formula, nodes, rounded_nodes, ranking_scratch)
    if pruner == "pivots":
        lengths = replace(formula, form="euclidean") if form == "unit" else formula
        pivots = Pivots(lengths, anchors, anchor_of, radii, pruner_scratch)
    with code.loop(n_nodes) as node:
        shortlist.store(node, node.to(I32))
    n_listed = Variable(n_nodes)
    listed_ball, all_listed, credit = (Variable(code.integer(n)) for n in (-1, 0, 2))

    with work.items() as t:
        tile = Tile(rows, order, edges.load(t), edges.load(t + 1), work.scratch)
        if pruner == "pivots":
            with code.when(anchors.shape[0] > 0):
                n_listed.value = pivots.list_needed(tile.values, shortlist)
        elif pruner == "balls":
            ball = anchor_of.load(t).to(I64)
            with code.when(ball.differs(listed_ball.value)):
                balls = Balls(formula, anchors, radii, nodes, node_tiles, pruner_scratch)
                n_listed.value, listed_ball.value = balls.list_needed(ball, shortlist), ball
        all_listed.value += n_listed.value
        shortlist.store(n_listed.value, code.broadcast(shortlist.load(0), BLOCK))
        found = Variable(code.false)
        if screens:
            with code.when((n_listed.value >= fewest_to_screen) & (credit.value > 0)):
                found.value = screen.search(tile, shortlist, n_listed.value, results)
                # Where the screen keeps failing, it is tried only now and then.
                penalty = (credit.value > 3).choose(code.integer(3), 16)
                credit.value -= found.value.choose(0, penalty)
            credit.value = (credit.value + 1).min(8)
        with code.when(~found.value):
            _scan(formula, tile, nodes, shortlist, n_listed.value, ranking_scratch, results)
        results.store(2 * TILE, formula.distance(results.load(2 * TILE, TILE)))
        tile.store(results, (best, second, distance))
    return all_listed.value


def _scan(
    formula: Formula,
    tile: Tile,
    nodes: Memory,
    shortlist: Memory,
    n_listed: Value,
    scratch: Memory,
    results: Memory,
) -> None:
    """Score a tile against every listed node."""
    code, (width, size) = formula.code, (WIDTH, BLOCK) if formula.single_pass else (TILE, 1)
    with code.loop(TILE, step=width) as lane:
        features = tile_features(tile.values.at(lane), width)
        n_turns = n_listed * (TILE // width) // size + 1
        # With AVX-512's masks and 32 registers, ranking every score is cheap.
        if formula.single_pass and LANES < 16:
            ranking = Ranking(shortlist, n_listed, scratch)
            for block, scores in ranking.blocks():
                tile.prefetch_next(n_turns)
                scores.extend(formula.scores(features, [nodes.line(n).load for n in block], width))
            ranking.store(results.at(lane))
        else:
            top = BestTwo(code, width)
            with code.loop(n_listed, step=size) as slot:
                tile.prefetch_next(n_turns)
                block = [shortlist.load(slot + k) for k in range(size)]
                scores = formula.scores(features, [nodes.line(n).load for n in block], width)
                for k, score in enumerate(scores):
                    with code.when(slot + k < n_listed):
                        top.offer(score, block[k], in_order=True)
            top.store(results.at(lane))


@parallel_kernel("f4:: f4::: f4 f8 f8::!")
def table(
    code: Code,
    form: str,
    gaps: bool,
    rows: Memory,
    tiles: Memory,
    parameter: Value,
    factor: Value,
    out: Memory,
    work: ThreadWork,
) -> None:
    """Fill `out` with the rows' distances to all nodes, times `factor`."""
    n_nodes, n_features, scratch = out.shape[1], rows.shape[1], work.scratch
    line = scratch.at((n_features + LANES) * TILE)
    formula = Formula(code, form, gaps, n_features, parameter, scratch)
    with work.items() as row:
        formula.to_all(rows.line(row), tiles, n_nodes, line, as_distance=True)
        for node, width in code.sweep(n_nodes, (LANES, 0)):
            out.line(row).store(node, line.load(node, width).to(F64) * factor)
