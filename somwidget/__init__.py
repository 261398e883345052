"""Self-organizing maps that you can watch, steer and question."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from . import datasets, features, mesh, plot
    from ._core.lattice import suggest_side
    from ._core.records import Epoch, Step
    from ._core.settings import (
        ALGORITHMS,
        BACKENDS,
        INITS,
        METRICS,
        NEIGHBORHOODS,
        SCALINGS,
        SCHEDULES,
        TOPOLOGIES,
    )
    from .analysis.trajectory import Trajectory
    from .classifier import SOMClassifier
    from .explorer import SOMExplorer
    from .loading import load
    from .regressor import SOMRegressor
    from .segments import Segments
    from .size_search import SizeSearch
    from .som import SOM
    from .temporal import TemporalSOM

__version__ = "0.2.0"
__all__ = [
    "ALGORITHMS",
    "BACKENDS",
    "INITS",
    "METRICS",
    "NEIGHBORHOODS",
    "SCALINGS",
    "SCHEDULES",
    "SOM",
    "TOPOLOGIES",
    "Epoch",
    "SOMClassifier",
    "SOMExplorer",
    "SOMRegressor",
    "Segments",
    "SizeSearch",
    "Step",
    "TemporalSOM",
    "Trajectory",
    "datasets",
    "features",
    "load",
    "mesh",
    "plot",
    "suggest_side",
]

# Names load on first use, so that the engine never imports a widget or plotting package.
_SUBMODULES = ("datasets", "features", "mesh", "plot")
_HOMES = {
    "Epoch": "_core.records",
    "SOM": "som",
    "SOMClassifier": "classifier",
    "SOMExplorer": "explorer",
    "SOMRegressor": "regressor",
    "Segments": "segments",
    "SizeSearch": "size_search",
    "Step": "_core.records",
    "TemporalSOM": "temporal",
    "Trajectory": "analysis.trajectory",
    "load": "loading",
    "suggest_side": "_core.lattice",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if name in _SUBMODULES:
        return import_module(f".{name}", __name__)
    return getattr(import_module(f".{_HOMES.get(name, '_core.settings')}", __name__), name)


def __dir__() -> list[str]:
    return sorted(__all__)
