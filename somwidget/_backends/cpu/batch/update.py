"""The batch update: smooth the node sums over the lattice, and move the nodes.

m_j = Σ_i h(b_i, j)·x_i / Σ_i h(b_i, j),    w_j ← w_j + η(m_j − w_j)
"""

from collections.abc import Callable
from dataclasses import dataclass

from ..codegen.vectors import F32, F64, I64, LANES, Code, Memory, Value, Variable
from ..parallel.work_queue import ThreadWork, parallel_kernel

_WIDE = max(16, 2 * LANES)  # float64 values in four registers, enough to hide an add's latency


def _weighted_sum(
    code: Code,
    out: Memory,
    length: Value,
    count: Value,
    source: Callable[[Value], Memory],
    factor: Callable[[Value], Value],
    *,
    keep: Value,
) -> None:
    """Set `length` values of `out` to Σ_k factor(k)·source(k), added to themselves if `keep`."""
    for offset, width in code.sweep(length, (_WIDE, 16, 8)):
        total = Variable(keep.choose(out.load(offset, width), 0.0))
        with code.loop(count) as k:
            total.value += source(k).load(offset, width) * factor(k)
        out.store(offset, total.value)


@dataclass
class _Smoother:
    """Smoothing of `totals`, shape (rows, cols, width), over the lattice.

    `squares` holds Δy² for row offsets 1 − rows … rows − 1, then Δx² for offsets of half a column,
    ½ − cols … cols − ½. A hex lattice has two `parities`, as its even and odd rows differ in x.
    `scratch` holds three rows of `totals` and one line more, and a copy of `squares`.
    """

    code: Code
    parities: int
    toroidal: bool
    totals: Memory
    squares: Memory
    sigma: Value
    scratch: Memory

    def __post_init__(self) -> None:
        _, cols, width = self.totals.shape
        self._factors = self.scratch.at((cols * 3 + 1) * width)

    def find_factors(self) -> None:
        """Prepare for `gaussian`."""
        with self.code.loop(self.squares.shape[0]) as k:
            exponent = self.squares.load(k) / (self.sigma * self.sigma * -2.0)
            # Products of two factors must stay clear of denormals, which are slow.
            factor = (exponent > -340.0).choose(exponent.max(-340.0).call("exp"), 0.0)
            self._factors.store(k, factor)

    def gaussian(self, start: Value, stop: Value, out: Memory) -> None:
        """Smooth some rows by h = exp(−Δy²/2σ²)·exp(−Δx²/2σ²), first in y and then in x."""
        code, totals, parities, line = self.code, self.totals, self.parities, self.scratch
        rows, cols, width = totals.shape
        reach = rows + cols if self.toroidal else (self.sigma * 31.0).to(I64) + 2  # then all is 0
        with code.loop(stop, start) as row, code.loop(parities) as parity:
            top = (row - reach).max(0) // parities * parities + parity
            down = self._factors.at(rows - 1 - row + top)
            along = self._factors.at((rows + cols - 1) * 2 + parity - row % parities)
            _weighted_sum(
                code,
                line,
                cols * width,
                ((row + reach).min(rows) - top + parities - 1) // parities,
                lambda k: totals.line(k * parities + top),
                lambda k: down.load(k * parities),
                keep=code.false,
            )
            with code.loop(cols) as col:
                left = (col - reach).max(0)
                _weighted_sum(
                    code,
                    out.at(((row - start) * cols + col) * width),
                    width,
                    (col + reach).min(cols) - left,
                    lambda k: line.at((left + k) * width),
                    lambda k: along.load((left + k - col) * 2),
                    keep=parity > 0,
                )

    def bubble(self, start: Value, stop: Value, out: Memory) -> None:
        """Smooth some rows by h = [g ≤ σ].

        A disc cuts one run of nodes from each row, whose sum is a difference of two prefix sums.
        """
        code, totals, parities, running = self.code, self.totals, self.parities, self.scratch
        rows, cols, width = totals.shape
        length, zeros = cols * width, code.constant(0.0, F64, 8)
        with code.loop((stop - start) * length, step=8) as offset:
            out.store(offset, zeros)
        with code.loop(width, step=8) as f:
            running.store(f, zeros)
        with code.loop(rows) as source:
            # The row is padded on both sides with zeros, or on a torus with copies of itself.
            with code.loop(3) as copy, code.loop(length, step=8) as offset:
                value, here = totals.line(source).load(offset, 8), copy * length + offset
                value = value if self.toroidal else copy.equals(1).choose(value, 0.0)
                running.store(here + width, running.load(here, 8) + value)
            with code.loop(stop, start) as row:
                down = self.squares.load(rows - 1 - row + source)
                slack, sums = (
                    self.sigma * self.sigma * (1 + 2e-6) - down,
                    out.at((row - start) * length),
                )
                with code.when(slack >= 0.0):
                    reach = slack.call("sqrt").min(cols.to(F64) - 0.5)
                    shift = (row % parities - source % parities).to(F64) * 0.5
                    low = (shift - reach).call("ceil").to(I64)
                    high = (shift + reach).call("floor").to(I64) + 1
                    high = high.min(low + cols) if self.toroidal else high
                    before, through = (running.at((cols + end) * width) for end in (low, high))
                    with code.loop(length, step=8) as offset:
                        run = through.load(offset, 8) - before.load(offset, 8)
                        sums.store(offset, sums.load(offset, 8) + run)


@parallel_kernel("f4:: f8::: f8: f8 f8 f4::!")
def batch_update(
    code: Code,
    gaps: bool,
    neighborhood: str,
    parities: int,
    toroidal: bool,
    nodes: Memory,
    totals: Memory,
    squares: Memory,
    sigma: Value,
    rate: Value,
    out: Memory,
    work: ThreadWork,
) -> None:
    """Move each row of the lattice towards the smoothed means; a node without data stays."""
    (_, cols, width), n_features = totals.shape, nodes.shape[1]
    smoothed = work.scratch.cast(F64)
    scratch = smoothed.at(work.batch * cols * width)
    smoother = _Smoother(code, parities, toroidal, totals, squares, sigma.max(1e-3), scratch)
    if neighborhood == "gaussian":
        smoother.find_factors()
    with work.batches() as (start, stop):
        (smoother.gaussian if neighborhood == "gaussian" else smoother.bubble)(
            start, stop, smoothed
        )
        with code.loop(stop * cols, start * cols) as node:
            sums = smoothed.at((node - start * cols) * width)
            for f, size in code.sweep(n_features, (8, 4, 0)):
                count = sums.load(n_features + f, size) if gaps else sums.load(n_features)
                w = nodes.line(node).load(f, size).to(F64)
                moved = w * (1.0 - rate) + sums.load(f, size) * (rate / count)
                out.line(node).store(f, (count > 0.0).choose(moved, w).to(F32))
