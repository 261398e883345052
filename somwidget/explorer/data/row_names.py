"""What the rows of a table are called, and finding them by that."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..._input.frames import label_text
from ..._types import Ints
from ...analysis.formats import format_cell


class RowNames:
    """The names of the loaded rows: a column's cells, or else the labels of the index.

    `are_given` is False for an index that is not text, which only numbers or dates the rows.
    """

    def __init__(self, index: "pd.Index[Any]", cells: "pd.Series[Any] | None" = None) -> None:
        self.values = index if cells is None else pd.Index(cells, tupleize_cols=False)
        self.title = ", ".join(label_text(n) for n in self.values.names if n is not None)
        levels = index.levels if isinstance(index, pd.MultiIndex) else [index]
        self.are_given = cells is not None or any(map(_is_text, levels))
        self._found: tuple[str, Ints] | None = None

    def at(self, positions: Ints) -> list[str]:
        """Return the names of some rows."""
        return list(map(format_cell, self.values[positions]))

    def find(self, text: str) -> Ints:
        """Return the rows whose name holds `text` in any case: whole names first, then beginnings.

        Numbers are found only whole.
        """
        text, known = text.strip().lower(), self._found
        if known is None or known[0] != text:
            known = self._found = text, self._search(text)
        return known[1]

    def _search(self, text: str) -> Ints:
        if self.values.dtype.kind in "fiu":
            number = pd.to_numeric(text, errors="coerce")
            return np.flatnonzero(pd.Series(self.values == number).fillna(False))
        found = np.flatnonzero(self._lowered.str.contains(text, regex=False, na=False))
        names = self._lowered.iloc[found]
        is_whole, is_start = (
            one.to_numpy(bool) for one in (names == text, names.str.startswith(text))
        )
        return found[np.lexsort((~is_start, ~is_whole))]

    @cached_property
    def _lowered(self) -> "pd.Series[str]":
        values = self.values
        texts = values.map(format_cell) if isinstance(values, pd.MultiIndex) else values
        return pd.Series(texts).astype("string").str.lower()


def _is_text(labels: "pd.Index[Any]") -> bool:
    labels = labels.categories if isinstance(labels, pd.CategoricalIndex) else labels
    return pd.api.types.infer_dtype(labels[:1000]) == "string"
