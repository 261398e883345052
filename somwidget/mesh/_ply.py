"""Read binary or text PLY.

trimesh is not used: it takes all of a binary file's faces to be as long as the first, and cuts
concave polygons wrongly.
"""

import re
import struct
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .._types import Array, Ints
from ._parts import DamagedError, Part, decode

_TYPE_CODES = {
    name: code
    for code, names in {
        "b": "char int8",
        "B": "uchar uint8",
        "h": "short int16",
        "H": "ushort uint16",
        "i": "int int32",
        "I": "uint uint32",
        "q": "int64",
        "Q": "uint64",
        "e": "float16",
        "f": "float float32",
        "d": "double float64",
    }.items()
    for name in names.split()
}
_BYTE_ORDERS = {"ascii": "", "binary_little_endian": "<", "binary_big_endian": ">"}
_CUT_SHORT = "is cut short or damaged: its data do not match the counts in its header"


class _Property(NamedTuple):
    name: str
    code: str  # the values' type, as `struct` and NumPy spell it
    length_code: str | None  # for a list, the type of the length that comes before it


class _Element(NamedTuple):
    name: str
    n_records: int
    properties: list[_Property]


_Column = tuple[Array, Ints]  # a property's values end to end, and how many each record has


def read_ply(content: bytes) -> list[Part]:
    """Return the vertices and the faces or triangle strips, ignoring all other properties."""
    end = re.search(rb"[\r\n][ \t]*end_header[ \t]*(\r\n?|\n)", content)
    if end is None:
        decode(content[:3])  # UTF-16 gets a message of its own
        raise DamagedError("is cut short or is not PLY: it has no 'end_header' line")
    order, elements = _read_header(decode(content[: end.start()]))
    body = content[end.end() :]
    if not order:
        # Text is read as binary in which every value is a double.
        order, body = "=", _text_to_doubles(body, elements)
        elements = [
            e._replace(properties=[_Property(p[0], "d", p[2] and "d") for p in e.properties])
            for e in elements
        ]
    offset = 0
    tables = {}
    for element in elements:
        tables[element.name], offset = _read_element(body, offset, order, element)
    if offset < len(body) and (order == "=" or body[offset:].strip(b"\0\r\n ")):
        raise DamagedError(_CUT_SHORT)
    if not {"x", "y", "z"} <= tables.get("vertex", {}).keys():
        raise DamagedError("holds no vertices with x, y and z")
    if len({len(tables["vertex"][axis][0]) for axis in "xyz"}) > 1:
        raise DamagedError("is damaged: x, y and z differ in length")
    vertices = np.column_stack([tables["vertex"][axis][0] for axis in "xyz"]).astype(np.float64)
    if "tristrips" in tables:
        return [Part(vertices, *_unroll_strips(*_corners(tables["tristrips"])))]
    return [Part(vertices, *_corners(tables.get("face", {})))]


def _read_header(header: str) -> tuple[str, list[_Element]]:
    order = None
    elements: list[_Element] = []
    for line in header.lower().split("\n"):
        try:
            match line.split():
                case ["format", name, *_]:
                    order = _BYTE_ORDERS[name]
                case ["element", name, count] if count.isdecimal():
                    elements.append(_Element(name, int(count), []))
                case ["property", "list", length, kind, name]:
                    codes = _TYPE_CODES[kind], _TYPE_CODES[length]
                    elements[-1].properties.append(_Property(name, *codes))
                case ["property", kind, name]:
                    elements[-1].properties.append(_Property(name, _TYPE_CODES[kind], None))
                case ["element" | "property", *_]:
                    raise LookupError(line)
        except LookupError:
            raise DamagedError(f"has a header line that is not PLY: {line[:60]!r}") from None
    if order is None:
        raise DamagedError("is not PLY: its header has no 'format' line")
    return order, elements


def _text_to_doubles(body: bytes, elements: list[_Element]) -> bytes:
    n_lines = sum(1 for line in body.splitlines() if line.strip())
    promised = sum(element.n_records for element in elements)
    if n_lines != promised:
        raise DamagedError(
            f"is cut short or damaged: its header promises {promised:,} lines "
            f"and it holds {n_lines:,}"
        )
    try:
        return np.fromiter((float(word[0]) for word in re.finditer(rb"\S+", body)), "d").tobytes()
    except ValueError as error:
        raise DamagedError(f"is cut short or damaged: {str(error)[:90]}") from None


def _read_element(
    body: bytes, offset: int, order: str, element: _Element
) -> tuple[dict[str, _Column], int]:
    """Return the element's columns by name, and the offset of what follows it."""
    if not (element.n_records and element.properties):
        return {}, offset
    if element.n_records > len(body):
        raise DamagedError(_CUT_SHORT)
    # Most files have records of one length, which are located without a loop.
    starts, lengths, end = _walk(body, offset, order, element._replace(n_records=1))
    stride = end - offset
    starts = starts + stride * np.arange(element.n_records)[:, None]
    lengths = np.broadcast_to(lengths, starts.shape)
    end = offset + stride * element.n_records
    if end > len(body) or not all(
        (_gather(body, starts[:, i] - struct.calcsize(order + code), order + code) == n).all()
        for i, ((_, _, code), n) in enumerate(zip(element.properties, lengths[0], strict=True))
        if code
    ):
        starts, lengths, end = _walk(body, offset, order, element)
    columns = {}
    for (name, code, _), first, counts in zip(element.properties, starts.T, lengths.T, strict=True):
        if name in ("x", "y", "z", "vertex_index", "vertex_indices"):
            at = np.repeat(first, counts) + _places(counts) * struct.calcsize(order + code)
            columns[name] = _gather(body, at, order + code), counts
    if element.name in ("face", "tristrips") and not columns:
        raise DamagedError("has faces without a 'vertex_indices' list")
    return columns, end


def _walk(body: bytes, offset: int, order: str, element: _Element) -> tuple[Ints, Ints, int]:
    """Return where values start and how many there are, by record and property, and the end."""
    steps = [
        (struct.calcsize(order + code), struct.Struct(order + length) if length else None)
        for _, code, length in element.properties
    ]
    starts, lengths = [], []
    try:
        for _ in range(element.n_records):
            for size, header in steps:
                length = 1
                if header:
                    length = int(header.unpack_from(body, offset)[0])
                    offset += header.size
                starts.append(offset)
                lengths.append(length)
                offset += length * size
                if length < 0 or offset > len(body):
                    raise DamagedError(_CUT_SHORT)
    except (struct.error, ValueError, OverflowError):
        raise DamagedError(_CUT_SHORT) from None
    return np.reshape(starts, (-1, len(steps))), np.reshape(lengths, (-1, len(steps))), offset


def _gather(body: bytes, offsets: Ints, dtype: str) -> Array:
    """Return the values of one type that begin at the given bytes."""
    windows = sliding_window_view(np.frombuffer(body, np.uint8), np.dtype(dtype).itemsize)
    return windows[offsets].view(dtype).ravel()


def _places(counts: Ints) -> Ints:
    """Return each value's place in its own list, for lists of these lengths laid end to end."""
    places: Ints = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
    return places


def _corners(columns: dict[str, _Column]) -> tuple[Ints, Ints]:
    empty = np.empty(0, dtype=np.int64)
    corners, sizes = columns.get("vertex_indices") or columns.get("vertex_index") or (empty, empty)
    if not ((np.abs(corners) < 2.0**53) & (corners == np.round(corners))).all():
        raise DamagedError("is damaged: a face has a vertex number that is not whole")
    return corners.astype(np.int64), sizes


def _unroll_strips(corners: Ints, sizes: Ints) -> tuple[Ints, Ints]:
    """Turn strips, which end with their list or at a -1, into triangles."""
    corners = np.append(np.insert(corners, np.cumsum(sizes), -1), [-1, -1, -1])
    triangles = sliding_window_view(corners, 3)
    triangles = triangles[(triangles != -1).all(axis=1)]
    return triangles.ravel(), np.full(len(triangles), 3)
