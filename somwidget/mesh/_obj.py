"""Read Wavefront OBJ.

trimesh is not used: it skips indented lines, counts negative indices from the end of the file
instead of from the face, and cuts concave polygons wrongly.
"""

import re

import numpy as np

from ._parts import DamagedError, Part, decode


def read_obj(content: bytes) -> list[Part]:
    """Return the vertices and faces, ignoring all other lines."""
    text = decode(content)
    vertices: list[tuple[float, float, float]] = []
    corners: list[int] = []
    sizes: list[int] = []
    lines = re.sub(r"#.*|(?<=\d)/\S*|\x1a", "", text).replace("\\\n", " ").split("\n")
    for number, line in enumerate(lines, start=1):
        # Files joined end to end have byte order marks in the middle.
        kind, *fields = line.lstrip("\ufeff").split() or [""]
        if kind not in ("v", "f"):
            continue
        try:
            if len(fields) < 3:
                raise ValueError("it needs three numbers")
            if kind == "v":
                vertices.append((float(fields[0]), float(fields[1]), float(fields[2])))
            else:
                corners += _face(fields, len(vertices), len(lines))
                sizes.append(len(fields))
        except ValueError as error:
            raise DamagedError(
                f"is cut short or damaged at line {number:,}, {line.strip()[:60]!r}: {error}"
            ) from None
    if vertices and _stops_early(text, len(vertices), corners):
        raise DamagedError(
            "seems cut short: it ends in mid-line with faces missing. "
            "If it is complete, add a line break at its end"
        )
    points = np.array(vertices).reshape(-1, 3)
    return [Part(points, np.array(corners, dtype=np.int64), np.array(sizes, dtype=np.int64))]


def _face(fields: list[str], n_vertices: int, n_lines: int) -> list[int]:
    corners = [i + n_vertices if i < 0 else i - 1 for i in map(int, fields)]
    if min(corners) < 0 or max(corners) >= n_lines:
        raise ValueError("it uses a vertex that does not exist")
    return corners


def _stops_early(text: str, n_vertices: int, corners: list[int]) -> bool:
    """Say whether a last line without a line break is a cut. OBJ has no count or end mark."""
    last = text.rpartition("\n")[2].strip("\x1a").split()
    if not last or last[0].startswith("#"):
        return False
    lacks_slashes = last[0] == "f" and last[-1].count("/") < last[1].count("/")
    return lacks_slashes or len(set(corners)) < n_vertices
