"""The passes that scaling makes over the data, in float64 whatever the input."""

import math
from collections.abc import Callable
from operator import add

from .codegen.kernels import generated
from .codegen.vectors import F32, F64, LANES, Code, Memory, Value, Variable

Combine = Callable[[Value, Value], Value]


_ROWS_AT_ONCE = 32  # few enough that wide rows stay in the cache while all columns are visited
_WIDTHS = (LANES // 2, 2, 0) if LANES > 4 else (2, 0)  # so that each total takes one register


@generated("{0}:: f8: f8: f8: f8:: f8::!")
def column_statistics(
    code: Code,
    _dtype: str,
    weighted: bool,
    rows: Memory,
    weights: Memory,
    origin: Memory,
    factor: Memory,
    window: Memory,
    out: Memory,
) -> None:
    """Add the values within one window to `out`, as `Backend.column_statistics` describes."""
    n_rows, n_features = rows.shape
    lines = [out.line(code.integer(k)) for k in range(5)]
    with code.loop(n_rows, step=_ROWS_AT_ONCE) as first:
        for f, width in code.sweep(n_features, _WIDTHS):
            low, high = window.load(f, width), window.at(n_features).load(f, width)
            shift, times = origin.load(f, width), factor.load(f, width)
            totals = [Variable(line.load(f, width)) for line in lines]
            with code.loop((first + _ROWS_AT_ONCE).min(n_rows), first) as row:
                rows.line(row + _ROWS_AT_ONCE).prefetch(f)
                x = rows.line(row).load(f, width).to(F64)
                inside = (x >= low) & (x <= high)
                w = weights.load(row) if weighted else code.constant(1.0, F64, 0)
                inside &= w > code.constant(0.0, F64, width)
                z = inside.choose((x - shift) * times, 0.0)
                count, sums, squares, least, greatest = totals
                count.value += inside.choose(w, 0.0)
                sums.value += z * w
                squares.value += z * w * z
                least.value = inside.choose(x, math.inf).min(least.value)
                greatest.value = inside.choose(x, -math.inf).max(greatest.value)
            for line, total in zip(lines, totals, strict=True):
                line.store(f, total.value)


@generated("{0}:: f8: f8: f8: f8:!")
def project(
    code: Code,
    _dtype: str,
    rows: Memory,
    origin: Memory,
    direction: Memory,
    gap_terms: Memory,
    out: Memory,
) -> None:
    """Set `out` as `Backend.project` describes."""
    with code.loop(rows.shape[0]) as row:
        totals = {width: Variable(code.constant(0.0, F64, width)) for width in (8, 0)}
        for f, width in code.sweep(rows.shape[1], (8, 0)):
            x = rows.line(row).load(f, width).to(F64)
            term = (x - origin.load(f, width)) * direction.load(f, width)
            totals[width].value += x.observed().choose(term, gap_terms.load(f, width))
        out.store(row, totals[8].value.fold(add) + totals[0].value)


@generated("{0}:: f8:: f8 f4::!")
def rescale(
    code: Code, _dtype: str, rows: Memory, steps: Memory, limit: Value, out: Memory
) -> Value:
    """Set `out` as `Backend.rescale` describes. Return 0 if all is finite and within `limit`."""
    unusual = Variable(code.integer(0))
    with code.loop(rows.shape[0]) as row:
        for f, width in code.sweep(rows.shape[1], (8, 4, 0)):
            low, high, center, factor = (
                steps.line(code.integer(k)).load(f, width) for k in range(4)
            )
            x = rows.line(row).load(f, width).to(F64)
            z = (high.min(low.max(x)) - center) * factor  # in this order, NaN stays NaN
            out.line(row).store(f, z.to(F32))
            unusual.value |= (~((abs(z) <= limit) & (abs(x) < math.inf))).bitmask()
    return unusual.value


@generated("{0}:: f4::!")
def normalize(code: Code, _dtype: str, centered: bool, rows: Memory, out: Memory) -> None:
    """Set `out` to the rows at unit length, as `Metric.normalize` describes."""
    n_features = rows.shape[1]
    with code.loop(rows.shape[0]) as index:
        row = rows.line(index)

        def reduce(term: Callable[[Value], Value | float], combine: Combine = add) -> Value:
            total = Variable(code.constant(0.0, F64, 8))
            with code.loop(n_features, step=8) as f:
                wanted = code.first_lanes(n_features - f, 8)
                x = row.load_some(f, n_features - f, 8).to(F64)
                total.value = combine(
                    total.value, (wanted & x.observed()).choose(term(x), code.constant(0.0, F64, 8))
                )
            return total.value.fold(combine)

        count = reduce(lambda _: 1.0).max(1.0)
        # Squares of float64 values may overflow or vanish.
        shrink = 1.0 / reduce(abs, Value.max).max(1e-300) if rows.element == F64 else 1.0
        mean = reduce(lambda x: x * shrink) / count if centered else code.constant(0.0, F64, 0)
        squares = reduce(lambda x: (x * shrink - mean) * (x * shrink - mean))
        factor = (count / (squares * n_features.to(F64))).call("sqrt")
        factor = (squares > count * mean * mean * 1e-28).choose(factor, 0.0)
        for f, width in code.sweep(n_features, (8, 0)):
            out.line(index).store(
                f, ((row.load(f, width).to(F64) * shrink - mean) * factor).to(F32)
            )
