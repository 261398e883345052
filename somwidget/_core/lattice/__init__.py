"""The geometry of a map. Each module here defines one kind of `Lattice`, found by its name."""

from importlib import import_module
from pkgutil import iter_modules

from .base import LATTICES, MAX_NODES, Lattice, Outlines, suggest_side
from .grid import MAX_SIDE, Grid

for _module in iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")

TOPOLOGIES = tuple(LATTICES)

__all__ = [
    "LATTICES",
    "MAX_NODES",
    "MAX_SIDE",
    "TOPOLOGIES",
    "Grid",
    "Lattice",
    "Outlines",
    "suggest_side",
]
