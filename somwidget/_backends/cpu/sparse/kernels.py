"""Kernels that multiply the lines of a CSR matrix by one tile of nodes.

A tile holds each feature of its nodes as one vector, so a stored value costs one load and one
multiply-add for all of them.
"""

from math import inf

from ..codegen.kernels import generated
from ..codegen.vectors import F32, F64, I32, LANES, TILE, Code, Memory, Value, Variable
from ..tiles import transposed

_CSR = "i8: i4: f4:"
_LOOKAHEAD = 12  # stored values; a rare feature's vector has to come from memory


def _product(starts: Memory, indices: Memory, values: Memory, tile: Memory, line: Value) -> Value:
    """Return Σ_k values[k]·tile[indices[k]] over one line of the matrix, in float64."""
    code = line.code
    total, last = Variable(code.constant(0.0, F64)), indices.shape[0] - 1
    with code.loop(starts.load(line + 1), starts.load(line)) as k:
        coming = tile.line(indices.load((k + _LOOKAHEAD).min(last)))
        for offset in range(0, TILE, 16):
            coming.prefetch(offset)
        total.value += tile.line(indices.load(k)).load(0, TILE).to(F64) * values.load(k).to(F64)
    return total.value


@generated("f4:: f8:!")
def squared_lengths(code: Code, tile: Memory, out: Memory) -> None:
    """Set `out` to each node's Σw²."""
    total = Variable(code.constant(0.0, F64))
    with code.loop(tile.shape[0]) as f:
        w = tile.line(f).load(0, TILE).to(F64)
        total.value += w * w
    out.store(0, total.value)


@generated(f"{_CSR} f4:: f8::!")
def products(
    code: Code, starts: Memory, indices: Memory, values: Memory, tile: Memory, out: Memory
) -> None:
    """Set each line of `out` to a row's products with the nodes."""
    with code.loop(out.shape[0]) as row:
        out.line(row).store(0, _product(starts, indices, values, tile, row))


@generated(f"{_CSR} f4:: f8:: i8 f8::! i4::!")
def keep_best_two(
    code: Code,
    starts: Memory,
    indices: Memory,
    values: Memory,
    tile: Memory,
    terms: Memory,
    first_node: Value,
    lowest: Memory,
    units: Memory,
) -> None:
    """Let a tile's nodes compete for each row's two `lowest` scores and their `units`.

    Tiles come in order, so a tie goes to the lower node.
    """
    with code.loop(lowest.shape[0]) as row:
        product = _product(starts, indices, values, tile, row)
        scores = Variable(terms.load(0, TILE) + terms.load(TILE, TILE) * product)
        low, unit = lowest.line(row), units.line(row)

        def has_contender() -> Value:
            return (scores.value < low.load(1)).any()

        with code.repeat(has_contender):
            score = scores.value.fold(Value.min)
            lane = scores.value.equals(score).bitmask().lowest_bit()
            wins, node = score < low.load(0), (first_node + lane).to(I32)
            for held, new in ((low, score), (unit, node)):
                held.store(1, wins.choose(held.load(0), new))
                held.store(0, wins.choose(new, held.load(0)))
            scores.value = code.lanes().equals(lane.to(I32)).choose(inf, scores.value)


@generated(f"{_CSR} f4:: f4:: f4: f4::! f4::!")
def weighted_means(
    code: Code,
    starts: Memory,
    indices: Memory,
    values: Memory,
    shares: Memory,
    nodes: Memory,
    kept: Memory,
    scratch: Memory,
    out: Memory,
) -> None:
    """Set `out` to kept·nodes + Σ_i shares[i]·means[i], for up to `TILE` nodes.

    The matrix holds the means by feature. `scratch` is a tile of `LANES` features.
    """
    n_nodes, n_features = out.shape
    whole = n_features & -LANES
    with code.loop(n_features, step=LANES) as first:
        count = (n_features - first).min(LANES)
        with code.loop(count) as k:
            scratch.line(k).store(0, _product(starts, indices, values, shares, first + k).to(F32))
        with code.when(first < whole), code.loop(n_nodes, step=LANES) as lane:
            square = transposed([scratch.load(lane + k * TILE, LANES) for k in range(LANES)])
            # Spare lanes go to the last node, which is written after them.
            for place in reversed(range(LANES)):
                node = (lane + place).min(n_nodes - 1)
                old = nodes.line(node).load(first, LANES)
                out.line(node).store(first, square[place] + old * kept.load(node))
        with code.when(first >= whole), code.loop(n_nodes) as node, code.loop(count) as k:
            old = nodes.line(node).load(first + k)
            out.line(node).store(first + k, scratch.line(k).load(node) + old * kept.load(node))
