"""Running shared kernels: how many threads a job gets, and waking helpers for the board."""

import math
import os
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

import numpy as np

from .board import PRESENT, complete, new_board, serve
from .jit import Kernel
from .threads import LONGEST_SLICE_NS, Workers, start_helper, usable_cores

_WORTH_WAKING_NS = 100e3  # of work, for each helper
_THREAD_NS = 700.0  # what each thread adds to a job, in traffic between the cores
_BATCH_NS = 1e3
# A waiting helper holds a core that the explorer's browser may need. A job that was begun, though,
# has only one helper, and stalls without it.
_PATIENCE_US, _SPARE_PATIENCE_US = 100, 500


class _Crew:
    """A board, and a helper for each seat at it but the first."""

    def __init__(self, patience_us: int) -> None:
        self.board, self._patience_us = new_board(usable_cores()), patience_us
        self.in_use: tuple[Any, ...] = ()  # kept alive for a job that its caller may abandon
        self._helpers: dict[int, Future[object] | None] = {}
        self._seats = [threading.Lock() for _ in range(usable_cores())]

    def wake(self, n_helpers: int) -> None:
        for seat in range(1, n_helpers + 1):
            helper = self._helpers.get(seat)
            if helper is None or helper.done():
                self._helpers[seat] = start_helper(self._sit, serve(), seat)

    def _sit(self, kernel: Kernel, seat: int) -> None:
        with self._seats[seat]:  # Ctrl-C in `wake` could start two, which would share scratch
            kernel(self.board, seat, self._patience_us)


class _Own(threading.local):
    """Each calling thread's crews, so that two fits never meet at a board."""

    def __init__(self) -> None:
        self.crew = _Crew(_PATIENCE_US)
        self.spare: _Crew | None = None


_own = _Own()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_own.__init__)  # type: ignore[misc]


def count_threads(n_workers: int, total_ns: float) -> int:
    """Return how many threads a job of about `total_ns` is worth."""
    return max(1, min(n_workers, int(math.sqrt(total_ns / _THREAD_NS))))


class Job:
    """A `shared` kernel on `n_items` of about `item_ns` each. It can be kept, and run again.

    Each thread gets `room` float32 values of scratch, and takes on a `batch` of items at a time.
    Results must not depend on which thread takes what.
    """

    def __init__(
        self,
        kernel: Kernel,
        n_workers: int,
        n_items: int,
        item_ns: float,
        room: int = 0,
        batch: int = 0,
    ) -> None:
        self._kernel, self._total_ns = kernel, n_items * item_ns
        self._batch = batch or int(_BATCH_NS / item_ns) + 1
        n_threads = min(count_threads(n_workers, self._total_ns), -(-n_items // self._batch) or 1)
        self._n_helpers, self._scratch_shape = n_threads - 1, (n_threads, room + 32)
        self._starts = range(
            0, n_items, (int(LONGEST_SLICE_NS / item_ns) + self._batch) * n_threads
        )

    def run(self, workers: Workers, *arguments: Any) -> int:
        """Do all items, in slices that allow cancelling, and sum what the threads return."""
        crew, starts, total = _own.crew, self._starts, 0
        arguments += np.empty(self._scratch_shape, np.float32), crew.board
        for start in starts:
            workers.check()
            if self._n_helpers and (present := crew.board.item(PRESENT)) < self._n_helpers:
                more, workers.unshared_ns = divmod(
                    workers.unshared_ns + self._total_ns, _WORTH_WAKING_NS
                )
                if more:
                    crew.wake(min(present + int(more), self._n_helpers))
            stop = min(start + starts.step, starts.stop)
            total += self._kernel(*arguments, start, stop, self._batch, 1)
        return total


def begin(
    workers: Workers, kernel: Kernel, arguments: tuple[Any, ...], room: int
) -> Callable[[], None]:
    """Leave a `shared` kernel's only item to one of the workers; return a function to await it."""
    crew, _own.spare, finish = _own.spare or _Crew(_SPARE_PATIENCE_US), None, complete()
    crew.in_use = (*arguments, np.empty((2, room + 32), np.float32))
    kernel(*crew.in_use, crew.board, 0, 1, 1, 0)
    if not crew.board.item(PRESENT):
        crew.wake(1)
    workers.count -= 1

    def wait() -> None:
        finish(crew.board)
        crew.in_use, _own.spare = (), crew
        workers.count += 1

    return wait
