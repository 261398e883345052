"""The few primitives that all training and search rest on, compiled and in plain NumPy."""

from functools import cache
from importlib import import_module
from typing import cast

from .cpu.jit import has_numba, is_compiling
from .protocol import Backend

__all__ = ["BACKENDS", "Backend", "get_backend", "is_compiling"]

BACKENDS = ("auto", "numba", "numpy")


@cache
def get_backend(name: str) -> Backend:
    """Return the backend called `name`; "auto" is numba where it is installed."""
    if name == "auto":
        name = "numba" if has_numba() else "numpy"
    if name == "numba" and not has_numba():
        raise ValueError("backend='numba' needs numba: install it, or use backend='numpy'.")
    return cast("Backend", import_module(".cpu.backend" if name == "numba" else ".numpy", __name__))
