"""Powers and logarithms of vectors, which CPUs lack as instructions."""

from .vectors import F32, I32, ROUNDER, Value

# The polynomial with p(0) = 1 whose relative error from 2**x is least on −½ … ½: under 1e-7.
_POWER_SERIES = (1.0, 0.69314697756, 0.24022242011, 0.05550733769, 0.00967151753, 0.00132647352)


def exp2(x: Value, lowest: float = -60.0) -> Value:
    """Return 2**x to float32 precision, and 0 below 2**`lowest`, to keep slow denormals away."""
    shifted = x + (ROUNDER + 127)  # its low bits are the exponent of 2**round(x)
    fraction = x - (shifted - (ROUNDER + 127))
    power = fraction * _POWER_SERIES[-1] + _POWER_SERIES[-2]
    for coefficient in _POWER_SERIES[-3::-1]:
        power = power * fraction + coefficient
    whole = (shifted.convert("bitcast", I32) << 23).convert("bitcast", F32)
    return (x > lowest).choose(power * whole, 0.0)


def log2(x: Value) -> Value:
    """Return log₂ x for positive x, by the series of atanh; 0 gives −127."""
    bits = x.convert("bitcast", I32)
    exponent = (bits - 0x3F3504F3) >> 23  # leaves a mantissa between √½ and √2
    mantissa = (bits - (exponent << 23)).convert("bitcast", F32)
    z = (mantissa - 1.0) / (mantissa + 1.0)
    square = z * z
    series = ((square * (1 / 7) + 1 / 5) * square + 1 / 3) * square + 1.0
    return z * series * 2.8853900817779268 + exponent.to(F32)
