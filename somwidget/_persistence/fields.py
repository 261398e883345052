"""Typed values in a JSON document. Nothing is allocated on the word of the file alone."""

import base64
import math
import reprlib
from collections.abc import Collection
from itertools import chain
from typing import Any, TypeVar

import numpy as np

from .._types import Array

T = TypeVar("T")

# Larger arrays are packed: lists would be three times the size and far slower.
MOST_LISTED_VALUES = 100_000
_TYPE_NAMES = {
    bool: "true or false",
    dict: "an object",
    float: "a number",
    int: "a whole number",
    list: "a list",
    str: "text",
}


def encode_array(values: Any, dtype: str) -> Any:
    """Return an array as nested lists with null for NaN, or packed if it is large."""
    array = np.ascontiguousarray(values, np.dtype(dtype).newbyteorder("<"))
    if array.size > MOST_LISTED_VALUES:
        packed = base64.b64encode(array.data).decode("ascii")
        return {"dtype": dtype, "shape": list(array.shape), "base64": packed}
    if dtype == "float32":
        # The shortest decimals that read back the same, through float64 as every reader goes.
        short = array.astype(str).astype(np.float64)
        array = np.where(short.astype(np.float32) == array, short, array)
    return np.where(np.isnan(array), None, array.astype(object)).tolist()  # type: ignore[call-overload]


class Fields:
    """A JSON object whose fields are checked as they are read; errors name the field."""

    def __init__(self, values: dict[str, Any], prefix: str = "") -> None:
        self.values = values
        self._prefix = prefix

    def error(self, name: str, problem: str) -> ValueError:
        """Return the refusal of a field."""
        return ValueError(f'"{self._prefix}{name}" {problem}.')

    def raw(self, name: str) -> Any:
        """Return a field that must be present."""
        if name not in self.values:
            raise self.error(name, "is missing")
        return self.values[name]

    def is_null(self, name: str) -> bool:
        """Return whether a field, which must be present, is null."""
        return self.raw(name) is None

    def get(self, name: str, kind: type[T]) -> T:
        """Return a field of the given JSON type."""
        value: Any = self.raw(name)
        # JSON has one kind of number, and some writers spell 4 as 4.0, or 4.0 as 4.
        if type(value) is float and kind is int and value.is_integer():
            value = int(value)
        elif type(value) is int and kind is float and abs(value) < 1e308:
            value = float(value)
        if type(value) is not kind or (kind is float and not math.isfinite(value)):  # type: ignore[arg-type]
            raise self.error(name, f"must be {_TYPE_NAMES[kind]}, got {reprlib.repr(value)}")
        return value

    def part(self, name: str) -> "Fields":
        """Return a nested object."""
        return Fields(self.get(name, dict), f"{self._prefix}{name}.")

    def parts(self, name: str) -> list["Fields"]:
        """Return a list of objects."""
        values = self.get(name, list)
        if not set(map(type, values)) <= {dict}:
            raise self.error(name, "must be a list of objects")
        return [Fields(value, f"{self._prefix}{name}[{k}].") for k, value in enumerate(values)]

    def labels(self, name: str) -> list[Any]:
        """Return a list of one or more different texts, numbers or booleans."""
        labels = self.get(name, list)
        is_plain = set(map(type, labels)) <= {str, int, float, bool}
        has_nan = any(isinstance(label, float) and math.isnan(label) for label in labels)
        if not labels or not is_plain or has_nan or len(set(labels)) < len(labels):
            raise self.error(name, "must be different texts, numbers or booleans")
        return labels

    def choice(self, name: str, choices: Collection[str]) -> str:
        """Return a field that is one of `choices`."""
        value = self.get(name, str)
        if value not in choices:
            raise self.error(name, f"must be one of {tuple(choices)}, got {reprlib.repr(value)}")
        return value

    def at_least(self, name: str, kind: type[T], low: float) -> T:
        """Return a number that is no less than `low`."""
        value = self.get(name, kind)
        if value < low:  # type: ignore[operator]
            raise self.error(name, f"must be at least {low}, got {reprlib.repr(value)}")
        return value

    def share(self, name: str) -> float:
        """Return a number from 0 to 1."""
        value = self.get(name, float)
        if not 0 <= value <= 1:
            raise self.error(name, f"must be from 0 to 1, got {value}")
        return value

    def texts(self, name: str) -> tuple[str, ...]:
        """Return a list of strings."""
        values = self.get(name, list)
        if not set(map(type, values)) <= {str}:
            raise self.error(name, "must be a list of texts")
        return tuple(values)

    def array(
        self,
        name: str,
        dtype: str,
        shape: tuple[int | None, ...],
        *,
        within: tuple[float, float] = (-math.inf, math.inf),
        gaps: bool = False,
    ) -> Array:
        """Return an array of finite values; None in `shape` is any length, `gaps` allows NaN."""
        value = self.raw(name)
        if isinstance(value, dict):
            array = self.part(name)._unpack(dtype, shape)
        else:
            array = self._unlist(name, value, shape)
        largest = np.finfo(dtype).max if dtype.startswith("float") else np.iinfo(dtype).max // 2
        low, high = max(within[0], -float(largest)), min(within[1], float(largest))
        good = (array >= low) & (array <= high)
        if gaps:
            good |= np.isnan(array)
        if dtype.startswith("int") and array.dtype.kind == "f":
            good &= array == np.floor(array)
        if not good.all():
            raise self.error(name, f"holds {array[~good][0]:g}, which is not a valid value there")
        return array.astype(dtype)

    def _unpack(self, dtype: str, shape: tuple[int | None, ...]) -> Array:
        self.choice("dtype", (dtype,))
        sizes = self.array("shape", "int64", (len(shape),), within=(0, math.inf)).tolist()
        if any(wanted not in (None, size) for wanted, size in zip(shape, sizes, strict=True)):
            raise self.error("shape", f"must be {_show(shape)}, got {_show(sizes)}")
        packed = self.get("base64", str)
        try:
            content = base64.b64decode(packed, validate=True)
            return np.frombuffer(content, np.dtype(dtype).newbyteorder("<")).reshape(sizes)
        except ValueError:
            raise self.error("base64", f"does not hold {_show(sizes)} values") from None

    def _unlist(self, name: str, value: Any, shape: tuple[int | None, ...]) -> Array:
        level, sizes = [value], []
        for wanted in shape:
            lengths = {len(part) if type(part) is list else -1 for part in level}
            sizes.append(max(lengths, default=wanted or 0))
            if len(lengths) > 1 or sizes[-1] < 0 or wanted not in (None, sizes[-1]):
                raise self.error(name, f"must be an array of shape {_show(shape)}")
            level = list(chain.from_iterable(level))
        if not set(map(type, level)) <= {int, float, type(None)}:
            raise self.error(name, "must hold numbers only")
        try:
            return np.array(level, np.float64).reshape(sizes)
        except OverflowError:
            raise self.error(name, "holds a number that is too large") from None


def _show(shape: Collection[int | None]) -> str:
    return f"({', '.join('any' if size is None else str(size) for size in shape)})"
