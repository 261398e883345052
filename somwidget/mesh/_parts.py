"""What the readers of all formats share: their result, their error and decoding."""

import io
from typing import NamedTuple

from .._types import Floats, Ints


class Part(NamedTuple):
    """Vertices and polygons as a file lists them, not yet checked."""

    vertices: Floats
    corners: Ints  # the vertex numbers of all polygons, end to end
    sizes: Ints  # each polygon's number of corners


class DamagedError(Exception):
    """What is wrong with a file, worded to follow its name."""


def decode(content: bytes) -> str:
    """Decode as UTF-8. Geometry is ASCII, so names in another encoding do no harm."""
    if b"\0" in content[:100]:
        raise DamagedError("is not plain text: save it as ASCII or UTF-8")
    return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig", errors="replace").read()
