"""Compiling a kernel when it is first needed, and keeping it on disk."""

import hashlib
import threading
from collections.abc import Callable
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

Kernel = Callable[..., Any]

_compiling: set[int] = set()


@cache
def has_numba() -> bool:
    """Return whether numba can be imported and will compile."""
    try:
        return not import_module("numba").config.DISABLE_JIT
    except ImportError:
        return False


def is_compiling() -> bool:
    """Return whether any thread is compiling a kernel now; loading a cached one does not count."""
    return bool(_compiling)


def compile_kernel(function: Kernel, arguments: str, *variant: object, **options: Any) -> Kernel:
    """Compile `function` for one list of argument types; callers keep the result.

    `arguments` holds NumPy type codes with one ``:`` per dimension of a C-contiguous array, and
    ``!`` where the kernel writes, as in ``"f4:: i4:! f8"``. `variant` tells apart closures of one
    function. `options` go to ``numba.njit``.
    """
    from numba import njit, types
    from numba.core import event

    # numba names its cache files and symbols after the function, and watches one file only.
    function.__qualname__ = "_".join(map(str, (function.__name__, *variant, _source_digest())))
    options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True} | options
    try:
        kernel = njit(cache=True, **options)(function)
    except RuntimeError:  # no cache folder is writable
        kernel = njit(**options)(function)

    thread = threading.get_ident()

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
    sources = sorted(Path(__file__).parent.glob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:10]
