"""A lock-free work queue that spreads one call of a kernel over threads in about a microsecond.

Waking a Python thread takes longer than a small map's whole epoch. So while jobs keep coming,
worker threads spin inside compiled code and watch the queue, which holds one job at a time. A
kernel posts its own body there and starts on it. Each thread works through its own range of the
items, which so stay in its cache, and then steals from the others. No thread waits for a worker
that has not joined.
"""

import ctypes
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import wraps
from typing import Any

import numpy as np

from ...._types import Array
from ..codegen.jit import Kernel
from ..codegen.kernels import generated, outline
from ..codegen.vectors import ON_X86, VOID, Code, Memory, Value, Variable

# Slots of the queue. Those that different threads write are a cache line or two apart.
_OPEN_JOB, _YIELD, _N_WORKING, _TOTAL, N_SPINNING = 0, 1, 16, 17, 32
_LAST_JOB, _BODY, _N_THREADS, _ARGUMENTS = range(48, 52)
_NEXT_ITEMS, _SPACING = 176, 16

if sys.platform == "win32":
    _yield_core = ctypes.windll.kernel32.SwitchToThread
else:
    _yield_core = ctypes.CDLL(None).sched_yield
_SPINS_PER_YIELD = 2**9 if ON_X86 else 2**15  # about 8 µs


def new_queue(n_threads: int) -> Array:
    """Return a queue without a job."""
    queue = np.zeros(_NEXT_ITEMS + _SPACING * n_threads, np.int64)
    queue[_YIELD] = ctypes.cast(_yield_core, ctypes.c_void_p).value or 0
    return queue


@dataclass
class ThreadWork:
    """One thread's part in a job, and its own `scratch`."""

    code: Code
    thread: Value
    scratch: Memory
    queue: Memory
    n_threads: Value
    start: Value
    stop: Value
    batch: Value

    def range_start(self, thread: Value) -> Value:
        """Return the first item in a thread's own range."""
        return self.start + (self.stop - self.start) * thread // self.n_threads

    @contextmanager
    def batches(self) -> Iterator[tuple[Value, Value]]:
        """Repeat the block for each start and stop of some items that this thread takes on."""
        with self.code.loop(self.n_threads) as turn:
            owner = (self.thread + turn) % self.n_threads
            end, first = self.range_start(owner + 1), Variable(owner)

            def claim() -> Value:
                first.value = self.queue.add_atomically(_NEXT_ITEMS + owner * _SPACING, self.batch)
                return first.value < end

            with self.code.repeat(claim):
                yield first.value, (first.value + self.batch).min(end)

    @contextmanager
    def items(self) -> Iterator[Value]:
        """Repeat the block for each item that this thread takes on."""
        with self.batches() as (start, stop), self.code.loop(stop, start) as item:
            yield item


def parallel_kernel(
    arguments: str,
) -> Callable[[Callable[..., Value | None]], Callable[..., Kernel]]:
    """As `generated`, for a kernel that runs on several threads; `write` takes a `ThreadWork` last.

    In its place the kernel takes a line of scratch for each thread, the queue, the first item, the
    end, the size of a batch, and whether to `complete` the job rather than only post it.
    """
    arguments += " f4::! i8:! i8 i8 i8 i8"

    def decorate(write: Callable[..., Value | None]) -> Callable[..., Kernel]:
        @wraps(write)
        def post_and_run(code: Code, *everything: Any) -> Value:
            n_variants = len(everything) - len(arguments.split())
            variant, (*values, waits) = everything[:n_variants], everything[n_variants:]

            def body(code: Code, thread: Value, values: Sequence[Any]) -> Value | None:
                return write(code, *variant, *values[:-5], _thread_work(code, thread, *values[-5:]))

            work, total = (
                _thread_work(code, code.integer(0), *values[-5:]),
                Variable(code.integer(0)),
            )
            _post(work, outline(code, body, values, work.queue.at(_ARGUMENTS)))
            with code.when(waits.differs(0)):
                total.value = _complete(code, work.queue)
            return total.value

        return generated(arguments)(post_and_run)

    return decorate


def _thread_work(
    code: Code, thread: Value, scratch: Memory, queue: Memory, *items: Value
) -> ThreadWork:
    return ThreadWork(code, thread, scratch.line(thread).aligned(), queue, scratch.shape[0], *items)


def _post(work: ThreadWork, body: Value) -> None:
    code, queue = work.code, work.queue
    with code.loop(work.n_threads) as thread:
        queue.store(_NEXT_ITEMS + thread * _SPACING, work.range_start(thread))
    queue.store(_BODY, body)
    queue.store(_N_THREADS, work.n_threads)
    with code.when(work.n_threads > 1):
        queue.store(_LAST_JOB, queue.load(_LAST_JOB) + 1)
        queue.store_atomically(_OPEN_JOB, queue.load(_LAST_JOB))


def _run_body(code: Code, queue: Memory, thread: Value) -> Value:
    return code.call(queue.load(_BODY), queue.at(_ARGUMENTS).address(), thread)


def _complete(code: Code, queue: Memory) -> Value:
    """Work on the posted job, close it, and wait for the workers that joined."""
    total, spins = Variable(_run_body(code, queue, code.integer(0))), Variable(code.integer(0))
    with code.when(queue.load(_N_THREADS) > 1):
        queue.store_atomically(_OPEN_JOB, code.integer(0))
        with code.repeat(lambda: queue.load_atomically(_N_WORKING) > 0):
            _spin(code, queue, spins)
        total.value += queue.load(_TOTAL)
        queue.store(_TOTAL, code.integer(0))
    return total.value


complete = generated("i8:!")(_complete)


@generated("i8:! i8 i8")
def serve(code: Code, queue: Memory, thread: Value, spin_us: Value) -> None:
    """Join each job that wants this thread, until none has come for about `spin_us`."""
    seen, spins = Variable(code.integer(0)), Variable(code.integer(0))
    queue.add_atomically(N_SPINNING, code.integer(1))
    with code.repeat(lambda: spins.value < spin_us * (_SPINS_PER_YIELD // 8)):
        job = queue.load_atomically(_OPEN_JOB)
        with code.when(job > seen.value):
            seen.value = job
            # A job's arguments last only while it is open, or while a worker is on it.
            queue.add_atomically(_N_WORKING, code.integer(1))
            still_open = queue.load_atomically(_OPEN_JOB).equals(job)
            with code.when(still_open), code.when(thread < queue.load(_N_THREADS)):
                queue.add_atomically(_TOTAL, _run_body(code, queue, thread))
                spins.value = code.integer(0)
            queue.add_atomically(_N_WORKING, code.integer(-1))
        _spin(code, queue, spins)
    queue.add_atomically(N_SPINNING, code.integer(-1))


def _spin(code: Code, queue: Memory, spins: Variable) -> None:
    """Wait a moment, and now and then offer the core to any thread that needs it."""
    if ON_X86:
        code.builtin("x86.sse2.pause", VOID)
    spins.value += 1
    with code.when((spins.value % _SPINS_PER_YIELD).equals(0)):
        code.call(queue.load(_YIELD))
