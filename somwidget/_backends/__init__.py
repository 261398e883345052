"""The steps that all training and search rest on, compiled and in plain NumPy.

The rest of the package imports only from here and from `protocol`.
"""

import threading
from collections.abc import Callable, Sequence
from functools import cache

from .cpu.codegen.jit import can_compile, give_up, has_numba, is_compiling, uninterrupted
from .cpu.entropy import count_matches as count_template_matches
from .cpu.parallel.thread_pool import CancelledError, can_start_threads, serial_blas
from .numpy import NumpyBackend
from .protocol import Backend, T

__all__ = [
    "BACKENDS",
    "Backend",
    "CancelledError",
    "can_start_threads",
    "count_template_matches",
    "get_backend",
    "has_numba",
    "is_compiling",
    "run_in_threads",
    "serial_blas",
]

BACKENDS = ("auto", "numba", "numpy")


def get_backend(
    name: str, n_jobs: int | None = None, cancel: threading.Event | None = None
) -> Backend:
    """Return a backend for one fit or query; "auto" is numba where it is installed.

    It uses up to `n_jobs` threads, counted as in scikit-learn but all cores for None, and raises
    `CancelledError` once `cancel` is set. Once compiling has failed, every name gives NumPy.
    """
    if name == "numba" and not has_numba():
        raise ValueError("backend='numba' needs numba: install it, or use backend='numpy'.")
    kind = _compiled_backend() if name != "numpy" and can_compile() else NumpyBackend
    return kind(n_jobs, cancel)


def run_in_threads(
    task: Callable[[T], object], items: Sequence[T], seconds: float, n_jobs: int | None
) -> None:
    """Call `task` on independent items of roughly `seconds` each, on up to `n_jobs` threads."""
    NumpyBackend(n_jobs).for_each(task, items, seconds)


@cache
def _compiled_backend() -> type[NumpyBackend]:
    try:
        with uninterrupted():
            from .cpu.backend import CpuBackend
    except Exception as error:  # noqa: BLE001 - it rests on numba's and llvmlite's internals
        give_up(error)
        return NumpyBackend
    return CpuBackend
