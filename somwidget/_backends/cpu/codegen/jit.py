"""Compiling a kernel when it is first needed, and keeping it on disk."""

import hashlib
import os
import signal
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

Kernel = Callable[..., Any]

_compiling: set[int] = set()
_failures: list[str] = []

# A fork waits for this lock. Otherwise the child would inherit numba's own locks, held for ever.
_numba_lock = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_numba_lock.acquire,
        after_in_parent=_numba_lock.release,
        after_in_child=_numba_lock.release,
    )


class NoKernelError(Exception):
    """There is no compiled kernel for this work, so NumPy must do it."""


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Hold back Ctrl-C and forks while numba imports or compiles. It survives neither."""
    with _numba_lock:
        handler, held = signal.getsignal(signal.SIGINT), []
        if not callable(handler) or threading.current_thread() is not threading.main_thread():
            yield
            return
        signal.signal(signal.SIGINT, lambda *arguments: held.append(arguments))
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, handler)
            if held:
                handler(*held[0])


@cache
def has_numba() -> bool:
    """Return whether numba is installed, and not switched off."""
    try:
        with uninterrupted():
            return not import_module("numba").config.DISABLE_JIT
    except Exception as error:  # noqa: BLE001 - a broken install can raise anything
        if isinstance(error, ModuleNotFoundError) and error.name == "numba":
            return False
        give_up(error)
        return True


def can_compile() -> bool:
    """Return whether numba is there, and has not failed in this process."""
    return has_numba() and not _failures


def give_up(error: Exception) -> None:
    """Warn that numba has failed, and compile nothing more in this process."""
    _failures.append(f"{type(error).__name__}: {error}")
    warnings.warn(
        "somwidget could not compile its kernels, and goes on with the slower NumPy backend. "
        f"Pass backend='numpy' to choose that without a warning. The cause was {_failures[-1]}",
        RuntimeWarning,
        stacklevel=2,
    )


def is_compiling() -> bool:
    """Return whether any thread is compiling a kernel now; loading a cached one does not count."""
    return bool(_compiling)


def compile_kernel(function: Kernel, arguments: str, *variant: object, **options: Any) -> Kernel:
    """Compile `function` for one list of argument types; callers keep the result.

    `arguments` holds NumPy type codes with one ``:`` per dimension of a C-contiguous array, and
    ``!`` where the kernel writes, as in ``"f4:: i4:! f8"``. `variant` tells apart closures of one
    function. `options` go to ``numba.njit``. A failure raises `NoKernelError`.
    """
    # numba names its cache files and symbols after the function, and watches one file only.
    # A digest keeps the names short, as Windows limits a path to 260 characters.
    digest = hashlib.sha256(repr((variant, _source_digest())).encode()).hexdigest()[:12]
    function.__qualname__ = f"{function.__name__}_{digest}"
    options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True} | options
    with uninterrupted():
        if not _failures:
            with suppress(Exception):  # The cache may be out of reach, or damaged.
                return _compile(function, arguments, cached=True, **options)
            try:
                return _compile(function, arguments, cached=False, **options)
            except Exception as error:  # noqa: BLE001
                give_up(error)
    raise NoKernelError


def _compile(function: Kernel, arguments: str, *, cached: bool, **options: Any) -> Kernel:
    from numba import njit, types
    from numba.core import event

    kernel, thread = njit(**options)(function), threading.get_ident()
    if cached:
        from .disk_cache import KernelCache

        kernel._cache = KernelCache(function)

    class Watcher(event.Listener):  # type: ignore[misc]
        def on_start(self, _event: object) -> None:
            if threading.get_ident() == thread:
                _compiling.add(thread)

        def on_end(self, _event: object) -> None: ...

    try:
        with event.install_listener("numba:compile", Watcher()):
            kinds = tuple(map(_parse_type, arguments.split()))
            # numba hands a function that takes *values one tuple.
            kernel.compile(kinds if function.__code__.co_argcount else (types.Tuple(kinds),))
    except OSError:
        if not kernel.signatures:  # Otherwise it compiled, and only could not be stored.
            raise
    finally:
        _compiling.discard(thread)
    kernel.disable_compile()
    return kernel  # type: ignore[no-any-return]


def _parse_type(code: str) -> Any:
    from numba import types

    scalar = getattr(types, code[:2])
    n_dimensions = code.count(":")
    if not n_dimensions:
        return scalar
    return types.Array(scalar, n_dimensions, "C", readonly="!" not in code)


@cache
def _source_digest() -> str:
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
