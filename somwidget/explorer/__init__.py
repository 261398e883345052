"""The notebook widget."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .widget import SOMExplorer

__all__ = ["SOMExplorer"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that the controller can be imported without any widget package.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from .widget import SOMExplorer

    return SOMExplorer
