"""The map of segments as SVG, whose names are real text."""

import re
import textwrap
from collections.abc import Sequence
from xml.etree.ElementTree import Element

import numpy as np

from .. import _palette
from .._core.lattice import Lattice
from .._types import Floats, Ints
from ..analysis.regions import label_places
from .markup import tag
from .naming import letter_of

_WIDTH, _HEIGHT = 520, 440
_FONT, _LETTER, _BADGE = 13, 7.0, 11
_LETTERS, _LINES = 28, 3
_MOST_CELLS = 5000


def color_of(segment: int) -> str:
    """Return a segment's colour, which is the same in the figures."""
    return _palette.GROUPS[segment % len(_palette.GROUPS)]


def map_picture(lattice: Lattice, segments: Ints, names: Sequence[str], hits: Floats) -> Element:
    """Return the map with each segment's letter, and its name where that fits."""
    low, high = lattice.bounds
    scale = float(min(_WIDTH / (high - low)[0], _HEIGHT / (high - low)[1]))
    size = np.maximum((high - low) * scale, 6 * _FONT)
    shift = (size - (high - low) * scale) / 2 - low * scale
    owners, corners = lattice.outlines
    cells = [
        tag(
            "path",
            tag("title", name),
            d=_path(corners[chosen] * scale + shift, "Z"),
            fill=color_of(segment),
            fill_opacity=0.8 if has_rows else 0.5,
        )
        for segment, name in enumerate(names)
        for has_rows in (True, False)
        if (chosen := (segments[owners] == segment) & ((hits[owners] > 0) == has_rows)).any()
    ]
    places, room = label_places(lattice, segments)
    line = 0.6 if lattice.n_nodes <= _MOST_CELLS else 0
    return tag(
        "svg",
        tag("g", cells, stroke="#fff", stroke_width=line, stroke_opacity=0.6),
        tag("path.borders", d=_path(lattice.borders(segments) * scale + shift, "")),
        _labels(places * scale + shift, room * scale, names, size),
        viewBox=f"-2 -2 {size[0] + 4:.0f} {size[1] + 4:.0f}",
        role="img",
        aria_label="Map of the segments",
    )


def _path(shapes: Floats, ending: str) -> str:
    return "".join("M" + " ".join(f"{x:.1f},{y:.1f}" for x, y in one) + ending for one in shapes)


def _labels(places: Floats, room: Floats, names: Sequence[str], size: Floats) -> list[Element]:
    """Return a badge for each segment, with the name if it covers no other label."""
    places = places.clip(_BADGE, size - _BADGE)
    halves = np.full(places.shape, float(_BADGE))
    labels = []
    for segment in np.argsort(-room, kind="stable").tolist():
        name = f"{letter_of(segment)}\N{EN SPACE}{' '.join(names[segment].split())}"
        lines = re.split(r"(?<=,) ", name)
        if len(lines) > _LINES or max(map(len, lines)) > _LETTERS:
            lines = textwrap.wrap(name, _LETTERS, max_lines=_LINES, placeholder="…")
        half = np.array([max(map(len, lines)) * _LETTER + 12, len(lines) * 1.2 * _FONT + 6]) / 2
        place = places[segment].clip(half, size - half)
        covered = (np.abs(places - place) < halves + half + 2).all(axis=1)
        if np.delete(covered, segment).any() or half.prod() > 4 * room[segment] ** 2:
            lines = [letter_of(segment)]
        else:
            places[segment], halves[segment] = place, half
        (x, y), (across, down) = places[segment].round(1), halves[segment].round(1)
        top = y - (len(lines) - 1) * 0.6 * _FONT
        box = tag("rect", x=x - across, y=y - down, width=2 * across, height=2 * down, rx=_BADGE)
        texts = [tag("text", one, x=x, y=top + k * 1.2 * _FONT) for k, one in enumerate(lines)]
        labels.append(tag("g.label", tag("title", names[segment]), box, texts))
    return labels
