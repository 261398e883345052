"""Matching one long sequence on several threads.

A context forgets its past. So a thread can begin in the middle, with an empty context some rows
early, and it usually arrives with the very context that the rows before would have left. That is
checked, and a stretch for which it fails is matched again.
"""

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ...._core.metrics import Metric
from ...._types import Array
from ...protocol import Matches, Rows, TemporalContext
from ..forms import form_of, pair_ns
from ..parallel.thread_pool import Threads
from .steps import start_steps

_FORGOTTEN = 1e-14  # the share of an early context that no longer shows in float32
_EXTRA_ROWS = 64  # for the winners to agree first
_STRETCH_PER_LEAD = 8
_WORTH_A_THREAD_NS = 1e6


def match_in_sequence(
    rows: Rows, nodes: Array, metric: Metric, threads: Threads, context: TemporalContext
) -> Matches:
    """Match the rows in their order, and advance the `context` past them."""
    n_rows, row_ns = len(rows.values), 4 * len(nodes) * pair_ns(form_of(metric), nodes.shape[1])
    memory = math.log(_FORGOTTEN) / math.log(min(max(context.weight, 1e-9), 1 - 1e-9))
    lead = math.ceil(memory) + _EXTRA_ROWS
    n_stretches = min(
        threads.count,
        n_rows // (_STRETCH_PER_LEAD * lead),
        int(n_rows * row_ns / _WORTH_A_THREAD_NS),
    )
    if n_stretches < 2:
        return start_steps(rows, np.arange(n_rows), nodes, metric, threads, context=context)()[0]
    matches, starts = Matches.empty(n_rows), context.advance(n_rows)
    stretches = list(pairwise(np.linspace(0, n_rows, n_stretches + 1).astype(int).tolist()))
    entering = np.full((n_stretches + 1, len(context.vector)), np.nan, np.float32)
    entering[0], leaving = context.vector, entering.copy()

    def match(first: int, stop: int, vector: Array) -> Matches:
        own = replace(context, starts=starts[first:stop], vector=vector)
        order = np.arange(first, stop)
        return start_steps(rows, order, nodes, metric, threads.alone(), context=own)()[0]

    def match_stretch(k: int) -> None:
        leaving[k] = entering[k]
        for whole, part in zip(matches, match(*stretches[k], leaving[k]), strict=True):
            whole[slice(*stretches[k])] = part

    def guess_and_match(start: int, stop: int) -> None:
        for k in range(start, stop):
            if k:
                match(stretches[k][0] - lead, stretches[k][0], entering[k])
            match_stretch(k)

    threads.run(guess_and_match, n_stretches, n_rows * row_ns / n_stretches)
    for k in range(1, n_stretches):
        if not np.array_equal(entering[k], leaving[k - 1], equal_nan=True):
            entering[k] = leaving[k - 1]
            match_stretch(k)
    context.vector[:] = leaving[n_stretches - 1]
    return matches
