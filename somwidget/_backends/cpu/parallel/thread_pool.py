"""The thread pool, and Python tasks on it. Compiled kernels run through `jobs`.

numba's own ``parallel=True`` aborts the process when two threads enter it at once, as two
explorers would. Short slices also let Ctrl-C and cancellation through.
"""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, cached_property
from typing import Any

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


def can_start_threads() -> bool:
    """Return whether work can go on in the background."""
    # In a browser, a host may imitate threads that cannot wait for each other.
    if sys.platform in ("emscripten", "wasi"):
        return False
    try:
        threading.Thread(daemon=True).start()
    except RuntimeError:
        return False
    return True


@cache
def _pool() -> ThreadPoolExecutor:
    if not can_start_threads():  # a pool would keep every task, and its arrays, for ever
        raise RuntimeError("This Python has no threads.")
    # Threads start only when needed. There are enough for a few fits at once.
    return ThreadPoolExecutor(4 * usable_cores(), thread_name_prefix="somwidget")


def start_worker(task: Callable[..., object], *arguments: object) -> Future[object] | None:
    """Start a task on another thread, unless the interpreter is exiting or has none to spare."""
    try:
        return _pool().submit(task, *arguments)
    except RuntimeError:
        return None


_blas_lock = threading.RLock()
_blas = cache(ThreadpoolController)
_blas_limits: list[Any] = []  # those in force, outermost first


@contextmanager
def serial_blas(n_values: int | None = None) -> Iterator[None]:
    """Keep BLAS on one thread. On a busy machine its threads make small products 50× slower.

    For matrices of only a few `n_values` nothing is done, as BLAS starts no threads for them.
    """
    if n_values is not None and n_values <= 10_000:
        yield
        return
    with _blas_lock, _blas().limit(limits=1, user_api="blas") as limit:
        limits = _blas_limits
        limits.append(limit)
        try:
            yield
        finally:
            limits.pop()


def _reset_after_fork() -> None:
    """Drop what other threads held, since they do not exist in a forked process."""
    global _blas_lock, _blas_limits
    _pool.cache_clear()
    if _blas_limits:
        _blas_limits[0].restore_original_limits()
    _blas_lock, _blas_limits = threading.RLock(), []
    if sys.version_info < (3, 12):  # where each cached_property has a lock for all instances
        for member in _class_members():
            if isinstance(member, cached_property):
                vars(member)["lock"] = threading.RLock()


def _class_members() -> Iterator[object]:
    for name, module in list(sys.modules.items()):
        if name.startswith("somwidget.") and module is not None:
            classes = (value for value in vars(module).values() if isinstance(value, type))
            yield from (member for kind in classes for member in vars(kind).values())


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_reset_after_fork)


def _default_count() -> int:
    """Return the usable cores, or fewer where a scheduler or joblib has set a limit."""
    count = usable_cores()
    for variable in ("OMP_NUM_THREADS", "NUMBA_NUM_THREADS"):
        limit = os.environ.get(variable, "").partition(",")[0].strip()  # OpenMP takes a list
        if limit.isdecimal() and int(limit):
            count = min(count, int(limit))
    return count


class Threads:
    """The threads of one fit or query: `n_jobs` as in scikit-learn, but None stands for −1."""

    def __init__(self, n_jobs: int | None = None, cancel: threading.Event | None = None) -> None:
        n_jobs = n_jobs or -1
        wanted = n_jobs if n_jobs > 0 else _default_count() + 1 + n_jobs
        self.count = max(1, min(wanted, usable_cores()))
        self.serial_ns = 0.0  # Many small jobs together are worth waking the workers for.
        self._cancel = cancel

    def alone(self) -> "Threads":
        """Return the one thread of a task that runs beside others, cancelled as they are."""
        return Threads(1, self._cancel)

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

        workers: list[Future[object]] = []
        try:
            workers.extend(filter(None, (start_worker(drain) for _ in range(threads - 1))))
            drain()
        finally:
            starts.clear()
            for worker in workers:
                if not worker.cancel():
                    worker.result()
