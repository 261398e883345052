"""Sharing one call of a kernel among threads, at a cost of about a microsecond.

Waking a Python thread takes longer than a small map's whole epoch. So for as long as jobs keep
coming, *helpers* wait inside compiled code and watch a *board*. A kernel posts its own body there
and starts on it. Each thread works through its own stretch of the items, which so stay in its
cache, and then through what the others have left. No one waits for a helper that has not joined.
"""

import ctypes
import os
import platform
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass
from functools import wraps
from typing import Any

import numpy as np

from .jit import Kernel
from .threads import LONGEST_SLICE_NS, Workers, start_helper, usable_cores
from .vectors import Code, Memory, Value, Variable, generated

# Places on the board. Those that different threads write are a cache line or two apart.
_OPEN_JOB, _YIELD, _INSIDE, _TOTAL, _PRESENT = 0, 1, 16, 17, 32
_LAST_JOB, _BODY, _N_THREADS, _ARGUMENTS = range(48, 52)
_NEXT_ITEMS, _SPACING = 176, 16

if sys.platform == "win32":
    _give_way = ctypes.windll.kernel32.SwitchToThread
else:
    _give_way = ctypes.CDLL(None).sched_yield
_ON_X86 = platform.machine().lower() in ("x86_64", "amd64")
_SPINS_PER_YIELD = 2**9 if _ON_X86 else 2**15  # about 10 µs
_IDLE_SPINS = 48 * _SPINS_PER_YIELD
_WORTH_WAKING_NS = 100e3
_WORTH_A_THREAD_NS = 1.5e3
_BATCH_NS = 1e3


@dataclass
class Share:
    """One thread's part in a job, and its own `scratch`."""

    code: Code
    seat: Value
    scratch: Memory
    board: Memory
    n_threads: Value
    start: Value
    stop: Value
    batch: Value

    def stretch_start(self, seat: Value) -> Value:
        """Return the first item that is meant for a seat."""
        return self.start + (self.stop - self.start) * seat // self.n_threads

    @contextmanager
    def batches(self) -> Iterator[tuple[Value, Value]]:
        """Repeat the block for each start and stop of some items that this thread takes on."""
        with self.code.loop(self.n_threads) as turn:
            owner = (self.seat + turn) % self.n_threads
            end, first = self.stretch_start(owner + 1), Variable(owner)

            def claim() -> Value:
                first.value = self.board.add_atomically(_NEXT_ITEMS + owner * _SPACING, self.batch)
                return first.value < end

            with self.code.repeat(claim):
                yield first.value, (first.value + self.batch).min(end)

    @contextmanager
    def items(self) -> Iterator[Value]:
        """Repeat the block for each item that this thread takes on."""
        with self.batches() as (start, stop), self.code.loop(stop, start) as item:
            yield item


def shared(arguments: str) -> Callable[[Callable[..., Value | None]], Callable[..., Kernel]]:
    """As `generated`, for a kernel to run as a `Job` or to `begin`. Its last value is a `Share`."""
    arguments += " f4::! i8:! i8 i8 i8 i8"

    def decorate(write: Callable[..., Value | None]) -> Callable[..., Kernel]:
        @wraps(write)
        def lead(code: Code, *everything: Any) -> Value:
            n_variants = len(everything) - len(arguments.split())
            variant, (*values, waits) = everything[:n_variants], everything[n_variants:]

            def body(code: Code, seat: Value, values: Sequence[Any]) -> Value | None:
                return write(code, *variant, *values[:-5], _share(code, seat, *values[-5:]))

            share, total = _share(code, code.integer(0), *values[-5:]), Variable(code.integer(0))
            _post(share, code.outline(body, values, share.board.at(_ARGUMENTS)))
            with code.when(waits.differs(0)):
                total.value = _complete(code, share.board)
            return total.value

        return generated(arguments)(lead)

    return decorate


def _share(code: Code, seat: Value, scratch: Memory, board: Memory, *items: Value) -> Share:
    return Share(code, seat, scratch.line(seat).aligned(), board, scratch.shape[0], *items)


def _post(share: Share, body: Value) -> None:
    code, board = share.code, share.board
    with code.loop(share.n_threads) as seat:
        board.store(_NEXT_ITEMS + seat * _SPACING, share.stretch_start(seat))
    board.store(_BODY, body)
    board.store(_N_THREADS, share.n_threads)
    with code.when(share.n_threads > 1):
        board.store(_LAST_JOB, board.load(_LAST_JOB) + 1)
        board.store_atomically(_OPEN_JOB, board.load(_LAST_JOB))


def _work(code: Code, board: Memory, seat: Value) -> Value:
    return code.call(board.load(_BODY), board.at(_ARGUMENTS).address(), seat)


def _complete(code: Code, board: Memory) -> Value:
    """Work on the posted job, close it, and wait for the helpers that joined."""
    total, spins = Variable(_work(code, board, code.integer(0))), Variable(code.integer(0))
    with code.when(board.load(_N_THREADS) > 1):
        board.store_atomically(_OPEN_JOB, code.integer(0))
        with code.repeat(lambda: board.load_atomically(_INSIDE) > 0):
            _spin(code, board, spins)
        total.value += board.load(_TOTAL)
        board.store(_TOTAL, code.integer(0))
    return total.value


_complete_later = generated("i8:!")(_complete)


@generated("i8:! i8")
def _serve(code: Code, board: Memory, seat: Value) -> None:
    """Join each job that has room for this seat, until none has come for a while."""
    seen, spins = Variable(code.integer(0)), Variable(code.integer(0))
    board.add_atomically(_PRESENT, code.integer(1))
    with code.repeat(lambda: spins.value < _IDLE_SPINS):
        job = board.load_atomically(_OPEN_JOB)
        with code.when(job > seen.value):
            seen.value = job
            # A job's arguments last only while it is open, or while a helper is inside.
            board.add_atomically(_INSIDE, code.integer(1))
            still_open = board.load_atomically(_OPEN_JOB).equals(job)
            with code.when(still_open), code.when(seat < board.load(_N_THREADS)):
                board.add_atomically(_TOTAL, _work(code, board, seat))
                spins.value = code.integer(0)
            board.add_atomically(_INSIDE, code.integer(-1))
        _spin(code, board, spins)
    board.add_atomically(_PRESENT, code.integer(-1))


def _spin(code: Code, board: Memory, spins: Variable) -> None:
    """Wait a moment, and now and then offer the core to any thread that needs it."""
    if _ON_X86:
        code.instruction("x86.sse2.pause")
    spins.value += 1
    with code.when((spins.value % _SPINS_PER_YIELD).equals(0)):
        code.call(board.load(_YIELD))


class _Crew:
    """A board, and a helper for each seat at it but the first."""

    def __init__(self) -> None:
        self.board = np.zeros(_NEXT_ITEMS + _SPACING * usable_cores(), np.int64)
        self.board[_YIELD] = ctypes.cast(_give_way, ctypes.c_void_p).value or 0
        self.in_use: tuple[Any, ...] = ()  # kept alive for a job that its caller may abandon
        self._helpers: dict[int, Future[object] | None] = {}
        self._seats = [threading.Lock() for _ in range(usable_cores())]

    def wake(self, n_helpers: int) -> None:
        for seat in range(1, n_helpers + 1):
            helper = self._helpers.get(seat)
            if helper is None or helper.done():
                self._helpers[seat] = start_helper(self._sit, _serve(), seat)

    def _sit(self, serve: Kernel, seat: int) -> None:
        with self._seats[seat]:  # Ctrl-C in `wake` could start two, which would share scratch
            serve(self.board, seat)


class _Own(threading.local):
    """Each calling thread's crews, so that two fits never meet at a board."""

    def __init__(self) -> None:
        self.crew, self.spare = _Crew(), _Crew()


_own = _Own()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_own.__init__)  # type: ignore[misc]


def count_threads(n_workers: int, total_ns: float) -> int:
    """Return how many threads a job of about `total_ns` is worth."""
    return max(1, min(n_workers, int(total_ns / _WORTH_A_THREAD_NS)))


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
            if self._n_helpers and crew.board.item(_PRESENT) < self._n_helpers:
                workers.unshared_ns += self._total_ns
                if workers.unshared_ns > _WORTH_WAKING_NS:
                    workers.unshared_ns = 0
                    crew.wake(self._n_helpers)
            stop = min(start + starts.step, starts.stop)
            total += self._kernel(*arguments, start, stop, self._batch, 1)
        return total


def begin(
    workers: Workers, kernel: Kernel, arguments: tuple[Any, ...], room: int
) -> Callable[[], None]:
    """Leave a `shared` kernel's only item to one of the workers; return a function to await it."""
    if _own.spare.in_use:
        _own.spare = _Crew()
    crew, complete = _own.spare, _complete_later()
    crew.in_use = (*arguments, np.empty((2, room + 32), np.float32))
    kernel(*crew.in_use, crew.board, 0, 1, 1, 0)
    if not crew.board.item(_PRESENT):
        crew.wake(1)
    workers.count -= 1

    def wait() -> None:
        complete(crew.board)
        crew.in_use = ()
        workers.count += 1

    return wait
