"""Summing the rows by their best matching units."""

from ..codegen.vectors import F64, I32, I64, Code, Memory, Value, Variable
from ..parallel.work_queue import ThreadWork, parallel_kernel

_ROWS_AT_ONCE = 4096
SUMS_SCRATCH_SIZE = 2 * _ROWS_AT_ONCE


@parallel_kernel("f4:: f8: i4: i4: f4: i4:: f8::! {0}:! f8:! f8:!")
def sum_by_node(
    code: Code,
    _hits_type: str,
    gaps: bool,
    rows: Memory,
    weights: Memory,
    best: Memory,
    second: Memory,
    distance: Memory,
    neighbors: Memory,
    totals: Memory,
    hits: Memory,
    errors: Memory,
    apart: Memory,
    work: ThreadWork,
) -> Value:
    """Sum the features, hits and errors by node, and return the number of topographic errors.

    If `hits` are floats, rows count by their `weights` and those errors are summed in `apart`.
    Threads take nodes, not rows, so that every sum is made in row order.
    """
    (n_rows, n_features), n_apart = rows.shape, Variable(code.integer(0))
    listed, ahead = work.scratch.cast(I64), code.integer(1024) // (n_features + 32) + 2
    weighted = hits.element == F64
    with work.batches() as (start, stop):
        with code.loop(stop * totals.shape[1], start * totals.shape[1], 8) as offset:
            totals.store(offset, code.constant(0.0, F64, 8))
        with code.loop(stop, start) as node:
            for sums in (hits, errors, apart) if weighted else (hits, errors):
                sums.store(node, code.constant(0, sums.element, 0))
        with code.loop(n_rows, step=_ROWS_AT_ONCE) as first:
            end = (first + _ROWS_AT_ONCE).min(n_rows)
            n_listed = _list_rows(best, first, end, start.to(I32), stop.to(I32), listed)
            with code.loop(n_listed) as k:
                row, later = listed.load(k), rows.line(listed.load((k + ahead).min(n_listed - 1)))
                node, other = best.load(row), second.load(row)
                weight = weights.load(row) if weighted else code.constant(1.0, F64, 0)
                _add_row(code, rows.line(row), weight, later, totals.line(node), gaps=gaps)
                hits.store(node, hits.load(node) + weight.to(hits.element))
                errors.store(node, errors.load(node) + distance.load(row).to(F64) * weight)
                near = neighbors.line(node).load(0, 8).equals(other).any() | other.equals(node)
                if weighted:
                    apart.store(node, apart.load(node) + near.choose(0.0, weight))
                else:
                    n_apart.value += (~near).convert("zext", I64)
        if not gaps:
            with code.loop(stop, start) as node:
                totals.line(node).store(n_features, hits.load(node).to(F64))
    return n_apart.value


def _list_rows(
    best: Memory, first: Value, end: Value, low: Value, high: Value, out: Memory
) -> Value:
    """List the rows from `first` to `end` that the nodes from `low` to `high` win; count them."""
    code, count = first.code, Variable(first.code.integer(0))
    with code.loop(end, first, 64) as row:
        winners = best.load_some(row, end - row, 64)
        ours = (winners >= low) & (winners < high) & code.first_lanes(end - row, 64)
        code.list_lanes(ours, row, out, count)
    return count.value


def _add_row(
    code: Code, row: Memory, weight: Value, later: Memory, sums: Memory, *, gaps: bool
) -> None:
    """Add a row to the sums, while a `later` one is fetched from memory."""
    n_features = row.shape[0]
    later.prefetch(n_features - 1)
    for f, width in code.sweep(n_features, (16, 4, 0) if gaps else (16,)):
        if width == 16:
            later.prefetch(f)
        x, counts = row.load(f, width).to(F64) * weight, sums.at(n_features)
        sums.store(f, sums.load(f, width) + (x.observed().choose(x, 0.0) if gaps else x))
        if gaps:
            count = counts.load(f, width)
            counts.store(f, x.observed().choose(count + weight, count))
    if not gaps:  # nothing lies after the sums yet, so whole vectors will do
        with code.loop(n_features, n_features & -16, 8) as f:
            sums.store(f, sums.load(f, 8) + row.load_some(f, n_features - f, 8).to(F64) * weight)
