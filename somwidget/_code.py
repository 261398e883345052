"""Values and estimators as Python source. Text always comes out as a string literal."""

import inspect
import math
import textwrap
from collections.abc import Collection, Mapping
from numbers import Real
from typing import Any

import numpy as np

_LINE_LENGTH = 88


class Placeholder(str):
    """A name in generated code that its reader has to define."""

    __slots__ = ()


def literal(value: Any) -> str:
    """Return Python that gives `value`; arrays become lists, and random generators None.

    >>> literal({("a", 1): np.array([0.5, np.inf])})
    "{('a', 1): [0.5, float('inf')]}"
    """
    if isinstance(value, Placeholder) or callable(value):
        return function_name(value) if callable(value) else str(value)
    if isinstance(value, Mapping):
        return "{" + ", ".join(_items(value)) + "}"
    if isinstance(value, tuple):
        return f"({', '.join(_items(value))}{',' * (len(value) == 1)})"
    if hasattr(value, "to_dict"):
        return literal(value.to_dict())
    if hasattr(value, "tolist"):
        return literal(value.tolist())
    if isinstance(value, Collection) and not isinstance(value, str | bytes):
        return f"[{', '.join(_items(value))}]"
    if isinstance(value, np.random.Generator | np.random.RandomState):
        return "None"
    if value is None or type(value) in (bool, int):
        return repr(value)
    if isinstance(value, Real):
        return repr(float(value)) if math.isfinite(value) else f"float('{float(value)}')"
    return repr(str(value))


def function_name(function: Any) -> str:
    """Return the name by which code refers to a user's function; a lambda gets a stand-in."""
    name = getattr(function, "__name__", None)
    return name if isinstance(name, str) and name.isidentifier() else "my_metric"


def call(function: str, *arguments: Any, **named: Any) -> str:
    """Return a call of `function`, on one line if that is short enough."""
    labelled = [("", value) for value in arguments] + [(f"{k}=", v) for k, v in named.items()]
    line = f"{function}({', '.join(label + literal(value) for label, value in labelled)})"
    if len(line) <= _LINE_LENGTH:
        return line
    return "\n".join([f"{function}(", *(argument(*one) for one in labelled), ")"])


def argument(label: str, value: Any) -> str:
    """Return one indented argument of a call, with a long list or dict on several lines."""
    line = f"    {label}{literal(value)},"
    if len(line) <= _LINE_LENGTH or not isinstance(value, list | dict):
        return line
    lines, indent = [f"{item}," for item in _items(value)], " " * 8
    if isinstance(value, list) and all(type(item) is int for item in value):
        lines = textwrap.wrap(" ".join(lines), _LINE_LENGTH - len(indent))
    opening, closing = "[]" if isinstance(value, list) else "{}"
    return "\n".join([f"    {label}{opening}", *(indent + one for one in lines), f"    {closing},"])


def stated_parameters(som: Any, kind: type, always: Collection[str] = ()) -> dict[str, Any]:
    """Return the parameters of the class `kind` that `som` does not leave at their defaults."""
    given = som.get_params(deep=False)
    return {
        name: given[name]
        for name, parameter in inspect.signature(kind).parameters.items()
        if name in given and (name in always or literal(given[name]) != literal(parameter.default))
    }


def _items(values: Collection[Any]) -> list[str]:
    if isinstance(values, Mapping):
        return [f"{literal(key)}: {literal(value)}" for key, value in values.items()]
    items = list(map(literal, values))
    return sorted(items) if isinstance(values, set | frozenset) else items
