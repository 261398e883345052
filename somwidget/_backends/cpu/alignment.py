"""Aligning a row to a prototype, so that averaging does not blur it."""

from math import inf
from operator import add

from .codegen.vectors import F32, F64, I8, I64, Code, Memory, Value, Variable
from .parallel.work_queue import ThreadWork, parallel_kernel

_DIAGONAL, _UP, _LEFT = range(3)
_SHIFTS_AND_FLIPS = {
    "cross_correlation": (True, False),
    "abs_correlation": (False, True),
    "abs_cross_correlation": (True, True),
}


def align_scratch_size(form: str, n_features: int) -> int:
    """Return the scratch size that `align_row` needs: for DTW, features² bytes and more."""
    side = n_features if form == "dtw" else 0
    return side * side // 4 + 2 * side + 32


def align_row(
    code: Code, form: str, row: Memory, node: Memory, band: Value, scratch: Memory, out: Memory
) -> None:
    """Write `row` aligned to `node` into `out`."""
    if form == "dtw":
        _warp(code, row, node, band.to(I64), scratch, out)
    elif form in ("cosine", "correlation"):
        _resize(code, row, node, out, centered=form == "correlation")
    else:
        shifts, flips = _SHIFTS_AND_FLIPS[form]
        _shift(code, row, node, out, shifts=shifts, flips=flips)


def _resize(code: Code, row: Memory, node: Memory, out: Memory, *, centered: bool) -> None:
    """Give a row with gaps the length, and level, that the node has on the observed features."""
    length = row.shape[0]
    sums = [Variable(code.constant(0.0, F64, 8)) for _ in range(4)]
    with code.loop(length, step=8) as f:
        wanted = code.first_lanes(length - f, 8)
        x, w = (line.load_some(f, length - f, 8).to(F64) for line in (row, node))
        for total, term in zip(sums, (1.0, x * x, w, w * w), strict=True):
            total.value = (wanted & x.observed()).choose(total.value + term, total.value)
    count, row_squares, node_sum, node_squares = (total.value.fold(add) for total in sums)
    level = node_sum / count.max(1.0) * float(centered)
    gain = ((node_squares - level * node_sum).max(0.0) / row_squares.max(1e-300)).call("sqrt")
    complete = count.equals(length.to(F64))
    with code.loop(length) as f:
        out.store(f, complete.choose(row.load(f), (row.load(f).to(F64) * gain + level).to(F32)))


def _warp(code: Code, row: Memory, node: Memory, band: Value, scratch: Memory, out: Memory) -> None:
    """Set out[j] to the mean of the row's values that the DTW path pairs with node[j]."""
    length, infinity = row.shape[0], code.constant(inf, F64, 0)
    costs = scratch.cast(F64)  # holds D(i − 1, j) at j + 1
    moves = costs.at(length + 1).cast(I8)
    with code.loop(length + 1) as j:
        costs.store(j, j.equals(0).choose(0.0, infinity))
    with code.loop(length) as i:
        first = (i - band).max(0)
        corner, left = Variable(costs.load(first)), Variable(infinity)
        costs.store(first, infinity)
        with code.loop((i + band + 1).min(length), first) as j:
            above, difference = costs.load(j + 1), row.load(i).to(F64) - node.load(j).to(F64)
            upper, upper_move = above.min(corner.value), (above < corner.value).convert("zext", I8)
            moves.store(i * length + j, (left.value < upper).choose(_LEFT, upper_move))
            left.value, corner.value = upper.min(left.value) + difference * difference, above
            costs.store(j + 1, left.value)

    at_i, at_j = Variable(length - 1), Variable(length - 1)
    total, count = (Variable(code.constant(0.0, F64, 0)) for _ in range(2))
    with code.loop(length * 2), code.when(at_j.value >= 0):
        i, j = at_i.value, at_j.value
        move, summed, counted = (
            moves.load(i * length + j),
            total.value + row.load(i).to(F64),
            count.value + 1.0,
        )
        out.store(j, (summed / counted).to(F32))
        stays = move.equals(_UP)
        total.value, count.value = stays.choose(summed, 0.0), stays.choose(counted, 0.0)
        at_i.value, at_j.value = move.equals(_LEFT).choose(i, i - 1), stays.choose(j, j - 1)


def _shift(
    code: Code, row: Memory, node: Memory, out: Memory, *, shifts: bool, flips: bool
) -> None:
    """Set `out` to the row at the lag, and with the sign, that correlates best with the node."""
    length = row.shape[0]
    reach = length - 1 if shifts else code.integer(0)
    peak, sign = (Variable(code.constant(number, F64, 0)) for number in (-inf, 1.0))
    best_lag = Variable(code.integer(0))
    with code.loop(reach + 1, 0 - reach) as lag:
        end, sums = length.min(length - lag), Variable(code.constant(0.0, F64, 16))
        with code.loop(end, (0 - lag).max(0), 16) as i:
            x, w = row.load_some(i + lag, end - i, 16), node.load_some(i, end - i, 16)
            sums.value += x.to(F64) * w.to(F64)
        total = sums.value.fold(add)
        with code.when((abs(total) if flips else total) > peak.value):
            peak.value, best_lag.value = abs(total) if flips else total, lag
            if flips:
                sign.value = (total < 0.0).choose(code.constant(-1.0, F64, 0), 1.0)
    with code.loop(length) as i:
        source = i + best_lag.value
        value = row.load(source.max(0).min(length - 1)) * sign.value.to(F32)
        out.store(i, ((source >= 0) & (source < length)).choose(value, 0.0))


@parallel_kernel("f4:: f4:: i4: f4 f4::!")
def align(
    code: Code,
    form: str,
    rows: Memory,
    nodes: Memory,
    best: Memory,
    band: Value,
    out: Memory,
    work: ThreadWork,
) -> None:
    """Align the rows to their best nodes."""
    with work.items() as row:
        node = nodes.line(best.load(row).max(0))  # a row without a node is all gaps
        align_row(code, form, rows.line(row), node, band, work.scratch, out.line(row))
