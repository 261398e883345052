"""Showing the user's names and values in messages, however long or many they are."""

from collections.abc import Sequence

import numpy as np

_LONGEST = 60
_MOST = 12


def quote(value: object) -> str:
    """Return a short repr of `value`."""
    text = repr(value.item() if isinstance(value, np.generic) else value)
    return text if len(text) <= _LONGEST else f"{text[: _LONGEST - 4]}...{text[-1]}"


def shorten(text: str, limit: int) -> str:
    """Return text on one line, without its middle if it is long; ends tell names apart."""
    text = " ".join(text.split())
    return text if len(text) <= limit else f"{text[: limit * 2 // 3]}…{text[-((limit - 1) // 3) :]}"


def listing(values: Sequence[object]) -> str:
    """Return the first few `values`, quoted.

    >>> listing(["a", "b"])
    "'a', 'b'"
    """
    more = f" and {len(values) - _MOST:,} more" if len(values) > _MOST else ""
    return ", ".join(map(quote, values[:_MOST])) + more


def plural(noun: str, things: Sequence[object]) -> str:
    """Return `noun` in the number that suits `things`."""
    return noun if len(things) == 1 else f"{noun}s"
