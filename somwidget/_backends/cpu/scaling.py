"""The passes that scaling makes over the data, in float64 whatever the input."""

from collections.abc import Callable
from operator import add

from .codegen.kernels import generated
from .codegen.vectors import F32, F64, Code, Memory, Value, Variable

Combine = Callable[[Value, Value], Value]


@generated("{0}:: f8: f8: f8: f8::!")
def moments(
    code: Code,
    _dtype: str,
    rows: Memory,
    middle: Memory,
    shrink: Memory,
    limit: Memory,
    out: Memory,
) -> None:
    """Add n, Σz and Σz² by column to `out`, for z = (x − middle)·shrink with |z| ≤ limit."""
    with code.loop(rows.shape[0]) as row:
        for f, width in code.sweep(rows.shape[1], (8, 4, 0)):
            z = (rows.line(row).load(f, width).to(F64) - middle.load(f, width)) * shrink.load(
                f, width
            )
            counted = abs(z) <= limit.load(f, width)
            for k, term in enumerate((1.0, z, z * z)):
                sums = out.line(code.integer(k))
                sums.store(f, counted.choose(sums.load(f, width) + term, sums.load(f, width)))


@generated("{0}:: f8: f8: f8 f4::!")
def rescale(
    code: Code, _dtype: str, rows: Memory, center: Memory, factor: Memory, limit: Value, out: Memory
) -> Value:
    """Set `out` to (x − center)·factor. Return 0 unless a result is NaN or beyond `limit`."""
    unusual = Variable(code.integer(0))
    with code.loop(rows.shape[0]) as row:
        for f, width in code.sweep(rows.shape[1], (8, 4, 0)):
            z = (rows.line(row).load(f, width).to(F64) - center.load(f, width)) * factor.load(
                f, width
            )
            out.line(row).store(f, z.to(F32))
            unusual.value |= (~(abs(z) <= limit)).bitmask()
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
