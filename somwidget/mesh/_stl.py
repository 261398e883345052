"""Read STL through trimesh, and catch the files that it would misread in silence."""

import io
import re
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from ._parts import DamagedError, Part, decode


def read_stl(content: bytes) -> list[Part]:
    """Return the triangles of each solid in a binary or text file."""
    from trimesh.exchange.stl import load_stl_ascii, load_stl_binary

    # Binary files may begin with "solid" too, but text has no zero bytes.
    if b"\0" in content[:1000]:
        promised = int.from_bytes(content[80:84], "little")
        size = 84 + 50 * promised
        if len(content) < size or content[size:].strip(b"\0\r\n "):
            raise DamagedError(
                f"is cut short or damaged: its header promises {promised:,} triangles "
                f"and it holds {max(0, len(content) - 84) // 50:,}"
            )
        return _parse(load_stl_binary, bytes(80) + content[80:size])
    # Names go, because trimesh would take a "solid" or "vertex" inside one for the keyword.
    text = re.sub(r"(?m)^[ \t]*((?:end)?solid).*", r"\1", decode(content).lower()).rstrip()
    if not text.endswith("endsolid"):
        raise DamagedError("is cut short or is not STL: it does not end with 'endsolid'")
    parts = _parse(load_stl_ascii, text.encode())
    if sum(len(part.sizes) for part in parts) != text.count("endfacet"):
        raise DamagedError("is damaged: not every facet has three vertices")
    return parts


def _parse(loader: Callable[..., Any], content: bytes) -> list[Part]:
    try:
        with warnings.catch_warnings():
            # Before NumPy 2.3, text that is not a number only warns and ends the array early.
            warnings.filterwarnings("error", "string or file could not be read")
            loaded = loader(io.BytesIO(content))
    except Exception as error:  # trimesh has no exception of its own for bad files
        raise DamagedError("is damaged: a facet or a number in it cannot be read") from error
    solids = loaded["geometry"].values() if "geometry" in loaded else [loaded]
    return [
        Part(np.asarray(s["vertices"], float), np.ravel(s["faces"]), np.full(len(s["faces"]), 3))
        for s in solids
    ]
