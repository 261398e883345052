"""Running parallel kernels: how many threads a job gets, and when workers are woken."""

import math
import os
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

import numpy as np

from ..codegen.jit import Kernel
from .thread_pool import LONGEST_SLICE_NS, Threads, start_worker, usable_cores
from .work_queue import N_SPINNING, complete, new_queue, serve

_WORTH_WAKING_NS = 100e3  # of work, for each worker
_THREAD_NS = 700.0  # what each thread adds to a job, in traffic between the cores
_BATCH_NS = 1e3
# A spinning worker holds a core that the explorer's browser may need. The background worker spins
# for longer, because its job stalls without it.
_SPIN_US, _BACKGROUND_SPIN_US = 100, 500


class _WorkerGroup:
    """A work queue and its workers, which are threads 1, 2 and so on; the caller is thread 0."""

    def __init__(self, spin_us: int) -> None:
        self.queue, self._spin_us = new_queue(usable_cores()), spin_us
        self.in_use: tuple[Any, ...] = ()  # kept alive for a job that its caller may abandon
        self._workers: dict[int, Future[object] | None] = {}
        self._locks = [threading.Lock() for _ in range(usable_cores())]

    def wake(self, n_workers: int) -> None:
        for thread in range(1, n_workers + 1):
            worker = self._workers.get(thread)
            if worker is None or worker.done():
                self._workers[thread] = start_worker(self._serve, serve(), thread)

    def _serve(self, kernel: Kernel, thread: int) -> None:
        with self._locks[thread]:  # Ctrl-C in `wake` could start two, which would share scratch
            kernel(self.queue, thread, self._spin_us)


class _PerThread(threading.local):
    """Each calling thread's worker groups, so that two fits never share a queue."""

    def __init__(self) -> None:
        self.group = _WorkerGroup(_SPIN_US)
        self.background: _WorkerGroup | None = None


_per_thread = _PerThread()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_per_thread.__init__)  # type: ignore[misc]


def count_threads(max_threads: int, total_ns: float) -> int:
    """Return how many threads a job of about `total_ns` is worth."""
    return max(1, min(max_threads, int(math.sqrt(total_ns / _THREAD_NS))))


class Job:
    """A parallel kernel on `n_items` of about `item_ns` each. It can be kept, and run again.

    Each thread gets `scratch` float32 values of scratch, and takes on a `batch` of items at a time.
    Results must not depend on which thread takes what.
    """

    def __init__(
        self,
        kernel: Kernel,
        max_threads: int,
        n_items: int,
        item_ns: float,
        scratch: int = 0,
        batch: int = 0,
    ) -> None:
        self._kernel, self._total_ns = kernel, n_items * item_ns
        self._batch = batch or int(_BATCH_NS / item_ns) + 1
        n_threads = min(count_threads(max_threads, self._total_ns), -(-n_items // self._batch) or 1)
        self._n_workers, self._scratch_shape = n_threads - 1, (n_threads, scratch + 32)
        self._starts = range(
            0, n_items, (int(LONGEST_SLICE_NS / item_ns) + self._batch) * n_threads
        )

    def run(self, threads: Threads, *arguments: Any) -> int:
        """Do all items, in slices that allow cancelling, and sum what the threads return."""
        group, starts, total = _per_thread.group, self._starts, 0
        arguments += np.empty(self._scratch_shape, np.float32), group.queue
        for start in starts:
            threads.check()
            if self._n_workers and (spinning := group.queue.item(N_SPINNING)) < self._n_workers:
                more, threads.serial_ns = divmod(
                    threads.serial_ns + self._total_ns, _WORTH_WAKING_NS
                )
                if more:
                    group.wake(min(spinning + int(more), self._n_workers))
            stop = min(start + starts.step, starts.stop)
            total += self._kernel(*arguments, start, stop, self._batch, 1)
        return total


def start_in_background(
    threads: Threads, kernel: Kernel, arguments: tuple[Any, ...], scratch: int
) -> Callable[[], None]:
    """Post a parallel kernel's only item for a worker, and return a function that awaits it."""
    finish, _ = complete(), serve()  # Compiling may fail, which must come before any work.
    group = _per_thread.background or _WorkerGroup(_BACKGROUND_SPIN_US)
    _per_thread.background = None
    group.in_use = (*arguments, np.empty((2, scratch + 32), np.float32))
    kernel(*group.in_use, group.queue, 0, 1, 1, 0)
    if not group.queue.item(N_SPINNING):
        group.wake(1)
    threads.count -= 1

    def wait() -> None:
        finish(group.queue)
        group.in_use, _per_thread.background = (), group
        threads.count += 1

    return wait
