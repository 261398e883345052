"""The template matches that sample entropy counts.

Sorting the templates by their first sample leaves only near neighbours in that order to compare,
about a tenth of all pairs.
"""

from functools import cache

import numpy as np

from ..._types import Floats, Ints
from .codegen.jit import Kernel, NoKernelError, can_compile, compile_kernel


def count_matches(x: Floats, radius: Floats) -> tuple[Ints, Ints]:
    """Count each window's pairs of templates within its `radius`, for lengths two and three."""
    starts = np.argsort(x[:, :-2], axis=1)
    starts += np.arange(len(x))[:, None] * x.shape[1]
    samples = x.ravel()
    first, second, third = (samples[offset:].take(starts) for offset in range(3))
    counts = np.zeros((2, len(x)), np.int64)
    try:
        count = _compiled() if can_compile() else _count_by_lag
    except NoKernelError:
        count = _count_by_lag
    count(first, second, third, radius, counts)
    return counts[0], counts[1]


def _count_by_lag(
    first: Floats, second: Floats, third: Floats, radius: Floats, counts: Ints
) -> None:
    for lag in range(1, first.shape[1]):
        close = first[:, lag:] - first[:, :-lag] <= radius[:, None]
        if not close.any():
            break
        for total, later in zip(counts, (second, third), strict=True):
            close &= np.abs(later[:, lag:] - later[:, :-lag]) <= radius[:, None]
            total += close.sum(axis=1)  # noqa: PLW2901


def _count_by_template(
    first: Floats, second: Floats, third: Floats, radius: Floats, counts: Ints
) -> None:
    n_windows, n_templates = first.shape
    for w in range(n_windows):
        r, stop, short, long = radius[w], 0, 0, 0
        for i in range(n_templates):
            while stop < n_templates and first[w, stop] - first[w, i] <= r:
                stop += 1
            b, c = second[w, i], third[w, i]
            # Unsigned indices need no wrap-around check, which lets this loop vectorise.
            for j in range(np.uint64(i + 1), np.uint64(stop)):
                close = abs(second[w, j] - b) <= r
                short += close
                long += close & (abs(third[w, j] - c) <= r)
        counts[0, w], counts[1, w] = short, long


@cache
def _compiled() -> Kernel:
    return compile_kernel(_count_by_template, "f8:: f8:: f8:: f8: i8::!")
