"""The thread pool, and Python tasks on it. Compiled kernels are shared through `crew`.

numba's own ``parallel=True`` aborts the process when two threads enter it at once, as two
explorers would. Short slices also let Ctrl-C and cancellation through.
"""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache

from joblib import cpu_count
from threadpoolctl import ThreadpoolController

LONGEST_SLICE_NS = 10e6
_SHORTEST_SLICE_NS = 200e3
_WORTH_A_THREAD_NS = 120e3


class CancelledError(Exception):
    """The work was called off."""


@cache
def usable_cores() -> int:
    """Return how many cores this process may use."""
    return int(cpu_count())


@cache
def _pool() -> ThreadPoolExecutor:
    # Threads start only when needed. There is room for a few fits at once.
    return ThreadPoolExecutor(4 * usable_cores(), thread_name_prefix="somwidget")


def start_helper(task: Callable[..., object], *arguments: object) -> Future[object] | None:
    """Start a task on another thread, unless the interpreter is exiting or has none to spare."""
    try:
        return _pool().submit(task, *arguments)
    except RuntimeError:
        return None


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)  # threads do not survive a fork


_blas_lock = threading.RLock()
_blas = cache(ThreadpoolController)


@contextmanager
def serial_blas() -> Iterator[None]:
    """Keep BLAS on one thread. On a busy machine its threads make small products 50× slower."""
    with _blas_lock, _blas().limit(limits=1, user_api="blas"):
        yield


class Workers:
    """Up to `n_jobs` threads, counted as in scikit-learn but all cores for None."""

    def __init__(self, n_jobs: int | None = None, cancel: threading.Event | None = None) -> None:
        cores = usable_cores()
        wanted = cores if n_jobs is None else n_jobs if n_jobs > 0 else cores + 1 + n_jobs
        self.count = max(1, min(wanted, cores))
        self.unshared_ns = 0.0  # work done without helpers; many small jobs are worth waking them
        self._cancel = cancel

    def check(self) -> None:
        """Raise `CancelledError` if the work was called off."""
        if self._cancel is not None and self._cancel.is_set():
            raise CancelledError

    def run(
        self,
        task: Callable[[int, int], object],
        n_items: int,
        item_ns: float,
        *,
        serial: bool = False,
    ) -> None:
        """Call ``task(start, stop)`` on slices that cover `n_items` of about `item_ns` each.

        Results must not depend on where the slices are cut. `serial` keeps them in order.
        """
        total_ns = n_items * item_ns
        threads = 1 if serial else min(self.count, n_items, int(total_ns / _WORTH_A_THREAD_NS))
        if threads <= 1 and total_ns <= LONGEST_SLICE_NS:
            self.check()
            task(0, n_items)
            return
        # Several slices a thread even out rows of unequal cost.
        balanced = threads * min(4, max(1, total_ns // (max(threads, 1) * _SHORTEST_SLICE_NS)))
        size = max(1, -(-n_items // int(max(balanced, total_ns / LONGEST_SLICE_NS, 1))))
        starts = list(range(0, n_items, size))[::-1]

        def drain() -> None:
            while True:
                try:
                    start = starts.pop()
                except IndexError:
                    return
                self.check()
                task(start, min(start + size, n_items))

        helpers: list[Future[object]] = []
        try:
            helpers.extend(filter(None, (start_helper(drain) for _ in range(threads - 1))))
            drain()
        finally:
            starts.clear()
            for helper in helpers:
                if not helper.cancel():
                    helper.result()
