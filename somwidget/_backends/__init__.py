"""The steps that all training and search rest on, compiled and in plain NumPy.

The rest of the package imports only from here and from `protocol`.
"""

import threading
from collections.abc import Callable, Sequence
from functools import cache

from .cpu.entropy import count_matches as count_template_matches
from .cpu.jit import has_numba, is_compiling
from .cpu.threads import CancelledError, serial_blas
from .numpy import NumpyBackend
from .protocol import Backend, T

__all__ = [
    "BACKENDS",
    "Backend",
    "CancelledError",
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
    `CancelledError` once `cancel` is set.
    """
    if name == "numba" and not has_numba():
        raise ValueError("backend='numba' needs numba: install it, or use backend='numpy'.")
    kind = _compiled_backend() if name != "numpy" and has_numba() else NumpyBackend
    return kind(n_jobs, cancel)


def run_in_threads(
    task: Callable[[T], object], items: Sequence[T], seconds: float, n_jobs: int | None
) -> None:
    """Call `task` on independent items of roughly `seconds` each, on up to `n_jobs` threads."""
    NumpyBackend(n_jobs).for_each(task, items, seconds)


@cache
def _compiled_backend() -> type[NumpyBackend]:
    from .cpu.backend import CpuBackend  # imports numba, which takes a while

    return CpuBackend
