"""How a row's features are laid out as a picture, for images and fields."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..._core.settings import whole
from ..._input import spread_positions
from ..._input.field_layout import FieldLayout
from ..._types import Ints

_JUDGED_ROWS = 200
# Rows all look like their mean if they vary about it less than this share of its own variance.
_FAINT = 0.25


@dataclass(frozen=True, eq=False)
class FeaturePicture:
    """A picture's (height, width). `cells` has each pixel's feature; None means in their order.

    If `is_relative`, pictures are drawn less the mean prototype. `label` is what they measure.
    """

    shape: tuple[int, int]
    cells: Ints | None = None
    is_relative: bool = False
    label: str = ""

    @classmethod
    def of_shape(cls, shape: Any) -> "FeaturePicture":
        """Read the argument `feature_shape`."""
        if not isinstance(shape, tuple | list) or len(shape) != 2:
            raise ValueError(f"feature_shape must be an image's (height, width), got {shape!r}.")
        return cls((whole("feature_shape", shape[0], 1), whole("feature_shape", shape[1], 1)))

    @classmethod
    def of_fields(cls, layout: FieldLayout, table: pd.DataFrame) -> "FeaturePicture | None":
        """Return the upright picture of the fields in a table's first columns, if they have one."""
        cells = layout.picture()
        if cells is None:
            return None
        rows = table.iloc[spread_positions(len(table), _JUDGED_ROWS), : cells.size]
        rows = rows.select_dtypes("number").astype(np.float64).replace([np.inf, -np.inf], np.nan)
        is_faint = rows.var().mean() < _FAINT * rows.mean().var()
        return cls((cells.shape[0], cells.shape[1]), cells.ravel(), bool(is_faint), layout.label)

    def check(self, n_columns: int) -> None:
        """Raise unless that many columns are the pixels."""
        if (n_pixels := math.prod(self.shape)) != n_columns:
            raise ValueError(
                f"feature_shape {self.shape} has {n_pixels:,} pixels, but {n_columns:,} columns "
                "are trained on. To keep empty ones, pass an array or name them all in columns=."
            )
