"""The shape and coordinates of one field or image, whose cells are a row's columns."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd

from .._types import Array, Ints
from .wording import quote

_EASTWARD = ("lon", "long", "longitude", "rlon", "x")
_NORTHWARD = ("lat", "latitude", "rlat", "y")
_DOWNWARD = ("depth", "level", "lev", "plev", "pressure", "pressure_level", "row")
_FLOAT32_ROUNDING = 2.4e-7


@dataclass(frozen=True, eq=False)
class FieldLayout:
    """The dimensions after the first. Cells are flattened in C order.

    Only xarray gives `dims` and `coordinates`. A coordinate is floats, texts, or None if the
    dimension has none. `label` is the variable's name and unit.
    """

    shape: tuple[int, ...]
    dims: tuple[str, ...] = ()
    coordinates: tuple[Array | None, ...] = ()
    label: str = ""

    @property
    def shares_unit(self) -> bool:
        """Whether this is a field or an image, and not a line of unlike measurements."""
        return len(self.shape) > 1

    @cached_property
    def cell_names(self) -> tuple[str, ...] | None:
        """A name for each cell, such as "lat=50, lon=-30"; None without named dimensions."""
        if not self.dims:
            return None
        parts = []
        for dim, size, values in zip(self.dims, self.shape, self.coordinates, strict=True):
            texts = [] if values is None else [_text(value) for value in values.tolist()]
            parts.append(
                [f"{dim}={one}" for one in (texts if len(set(texts)) == size else range(size))]
            )
        return tuple(map(", ".join, product(*parts)))

    def describe(self) -> str:
        """Return the shape for a message, such as "(lat: 29, lon: 49)"."""
        sizes = [f"{dim}: {size}" for dim, size in zip(self.dims, self.shape, strict=False)]
        return f"({', '.join(sizes)})" if sizes else str(self.shape)

    @property
    def long_axes(self) -> list[int]:
        """The axes that have more than one cell."""
        return [axis for axis, size in enumerate(self.shape) if size > 1]

    def picture_axes(self, axes: list[int]) -> tuple[int, int]:
        """Return which of two axes is drawn vertically, and which horizontally."""
        first, second = axes
        names = [self.dims[axis].lower() if self.dims else "" for axis in axes]
        is_turned = names[0] in _EASTWARD or names[1] in _DOWNWARD
        is_turned = is_turned or (names[1] in _NORTHWARD and names[0] not in _DOWNWARD)
        return (second, first) if is_turned else (first, second)

    def places(self, axis: int) -> Array:
        """Return where the cells lie along an axis; longitudes go on across 0° or 180°."""
        values = self.coordinates[axis] if self.dims else None
        if values is None or values.dtype.kind != "f" or not np.isfinite(values).all():
            return np.arange(self.shape[axis], dtype=np.float64)
        if not self.is_longitude(axis):
            return values
        steps = np.diff(values)
        return values if (steps > 0).all() or (steps < 0).all() else np.unwrap(values, period=360)

    def is_longitude(self, axis: int) -> bool:
        """Return whether an axis is named as longitudes are."""
        return bool(self.dims) and "lon" in self.dims[axis].lower() and is_spatial(self.dims[axis])

    def runs_upward(self, axis: int) -> bool:
        """Return whether larger places are drawn higher. An image's first row is on top."""
        values = self.coordinates[axis] if self.dims else None
        has_numbers = values is not None and values.dtype.kind == "f"
        return has_numbers and self.dims[axis].lower() not in _DOWNWARD

    def picture(self) -> Ints | None:
        """Return the cell for each pixel of an upright picture; None unless there are two axes."""
        axes = self.long_axes
        if len(axes) != 2:
            return None
        vertical, horizontal = self.picture_axes(axes)
        cells = np.arange(math.prod(self.shape)).reshape([self.shape[axis] for axis in axes])
        down = np.argsort(self.places(vertical))[:: -1 if self.runs_upward(vertical) else 1]
        across = np.argsort(self.places(horizontal))
        upright: Ints = (cells if vertical < horizontal else cells.T)[np.ix_(down, across)]
        return upright


def is_spatial(dim: str) -> bool:
    """Return whether a dimension is named as latitudes, longitudes or their projections are."""
    return dim.lower() in (*_EASTWARD, *_NORTHWARD)


def as_coordinate(values: "Array | pd.Index") -> Array:
    """Return a dimension's labels as floats, or else as texts."""
    labels = np.asarray(values)
    if labels.dtype.kind in "fiu":
        return labels.astype(np.float64)
    return np.array([str(label) for label in pd.Index(values)], object)


def coordinate_order(own: Array, wanted: Array) -> slice | Ints | None:
    """Return what puts the coordinate `own` in the order of `wanted`; None if they differ.

    Numbers agree if they differ by no more than storing one as float32 would make them.
    """
    if len(own) != len(wanted) or own.dtype != wanted.dtype:
        return None
    if np.array_equal(own, wanted):
        return slice(None)
    tolerance = (
        _FLOAT32_ROUNDING * np.fmax.reduce(np.abs(wanted)) if own.dtype.kind == "f" else None
    )
    shuffled = np.argsort(own)[np.argsort(np.argsort(wanted))]
    orders: tuple[slice | Ints, ...] = (slice(None), slice(None, None, -1), shuffled)
    for order in orders:
        if tolerance is None and np.array_equal(own[order], wanted):
            return order
        if tolerance is not None and np.allclose(own[order], wanted, 0, tolerance, equal_nan=True):
            return order
    return None


def describe_difference(dim: str, own: Array, wanted: Array) -> str:
    """Return how two coordinates differ, as "its 'lat' has ..., not ..."."""
    spans = [
        f"{len(values):,} values from {_text(values[0])} to {_text(values[-1])}"
        if len(values)
        else "no values"
        for values in (own, wanted)
    ]
    if spans[0] != spans[1]:
        return f"its {quote(dim)} has {spans[0]}, not {spans[1]}"
    is_numeric = own.dtype.kind == wanted.dtype.kind == "f"
    at = int(np.argmax(np.abs(own - wanted) if is_numeric else own != wanted))
    return f"its {quote(dim)} has the value {quote(own[at])} in place of {quote(wanted[at])}"


def _text(value: object) -> str:
    return f"{value:.7g}" if isinstance(value, float) else str(value)
