"""Sharing one call of a kernel among threads, at a cost of about a microsecond.

Waking a Python thread takes longer than a small map's whole epoch. So for as long as jobs keep
coming, *helpers* wait inside compiled code and watch a *board*. A kernel posts its own body there
and starts on it. Each thread works through its own stretch of the items, which so stay in its
cache, and then through what the others have left. No one waits for a helper that has not joined.
"""

import ctypes
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import wraps
from typing import Any

import numpy as np
from llvmlite.binding import get_process_triple

from ..._types import Array
from .functions import generated, outline
from .jit import Kernel
from .vectors import VOID, Code, Memory, Value, Variable

# Places on the board. Those that different threads write are a cache line or two apart.
_OPEN_JOB, _YIELD, _INSIDE, _TOTAL, PRESENT = 0, 1, 16, 17, 32
_LAST_JOB, _BODY, _N_THREADS, _ARGUMENTS = range(48, 52)
_NEXT_ITEMS, _SPACING = 176, 16

if sys.platform == "win32":
    _give_way = ctypes.windll.kernel32.SwitchToThread
else:
    _give_way = ctypes.CDLL(None).sched_yield
_ON_X86 = get_process_triple().startswith("x86_64")
_SPINS_PER_YIELD = 2**9 if _ON_X86 else 2**15  # about 8 µs


def new_board(n_seats: int) -> Array:
    """Return a board without a job."""
    board = np.zeros(_NEXT_ITEMS + _SPACING * n_seats, np.int64)
    board[_YIELD] = ctypes.cast(_give_way, ctypes.c_void_p).value or 0
    return board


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
    """As `generated`, for a kernel that threads can share; `write` takes a `Share` last.

    In its place the kernel takes a line of scratch for each thread, the board, the first item, the
    end, the size of a batch, and whether to `complete` the job rather than only post it.
    """
    arguments += " f4::! i8:! i8 i8 i8 i8"

    def decorate(write: Callable[..., Value | None]) -> Callable[..., Kernel]:
        @wraps(write)
        def lead(code: Code, *everything: Any) -> Value:
            n_variants = len(everything) - len(arguments.split())
            variant, (*values, waits) = everything[:n_variants], everything[n_variants:]

            def body(code: Code, seat: Value, values: Sequence[Any]) -> Value | None:
                return write(code, *variant, *values[:-5], _share(code, seat, *values[-5:]))

            share, total = _share(code, code.integer(0), *values[-5:]), Variable(code.integer(0))
            _post(share, outline(code, body, values, share.board.at(_ARGUMENTS)))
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


complete = generated("i8:!")(_complete)


@generated("i8:! i8 i8")
def serve(code: Code, board: Memory, seat: Value, patience_us: Value) -> None:
    """Join each job that has room for this seat, until none has come for about `patience_us`."""
    seen, spins = Variable(code.integer(0)), Variable(code.integer(0))
    board.add_atomically(PRESENT, code.integer(1))
    with code.repeat(lambda: spins.value < patience_us * (_SPINS_PER_YIELD // 8)):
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
    board.add_atomically(PRESENT, code.integer(-1))


def _spin(code: Code, board: Memory, spins: Variable) -> None:
    """Wait a moment, and now and then offer the core to any thread that needs it."""
    if _ON_X86:
        code.builtin("x86.sse2.pause", VOID)
    spins.value += 1
    with code.when((spins.value % _SPINS_PER_YIELD).equals(0)):
        code.call(board.load(_YIELD))
