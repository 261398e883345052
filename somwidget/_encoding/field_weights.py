"""`column_weights` for fields: spread over the cells by NumPy's rule, or by xarray's names."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._input.field_layout import FieldLayout, as_coordinate, coordinate_order, describe_difference
from .._input.wording import listing, quote
from .._input.xarrays import is_xarray
from .._types import Array, Floats

# The cosine of 90° is −4e-8 in float32.
_ROUNDING = 1e-6


@dataclass(frozen=True, eq=False)
class LabelledWeights:
    """The weights in a DataArray, or in the dict that its `to_dict` gives."""

    values: Array
    dims: tuple[str, ...]
    coordinates: Mapping[str, Array]

    @classmethod
    def of(cls, given: Any) -> "LabelledWeights | None":
        """Return the weights if they have named dimensions."""
        if is_xarray(given) and hasattr(given, "ndim"):
            dims = given.dims
            found = {
                str(dim): as_coordinate(given.get_index(dim))
                for dim in dims
                if dim in given.xindexes
            }
            return cls(given.to_numpy(), tuple(map(str, dims)), found)
        if not (isinstance(given, Mapping) and isinstance(given.get("dims"), tuple | list)):
            return None
        try:
            values, dims, coords = np.asarray(given["data"]), given["dims"], given.get("coords", {})
            found = {dim: as_coordinate(coords[dim]["data"]) for dim in dims if dim in coords}
            sizes = dict(zip(dims, values.shape, strict=True))
            if len(sizes) < len(dims) or any(found[dim].shape != (sizes[dim],) for dim in found):
                raise ValueError("its sizes disagree")
        except (KeyError, TypeError, ValueError) as error:
            raise ValueError(
                f"column_weights has 'dims', but is not what a DataArray's to_dict gives: {error}."
            ) from None
        return cls(values, tuple(map(str, dims)), found)

    def to_dict(self) -> dict[str, Any]:
        """Return plain values that `of` and ``xarray.DataArray.from_dict`` take."""
        coords = {d: {"dims": [d], "data": one.tolist()} for d, one in self.coordinates.items()}
        return {"dims": list(self.dims), "data": self.values.tolist(), "coords": coords}

    def over(self, layout: FieldLayout) -> Array:
        """Return the values in the order of the layout's cells, ready to be broadcast."""
        if not layout.dims and len(self.dims) < len(layout.shape):
            raise ValueError(
                f"column_weights goes along {listing(self.dims)}, but the dimensions of X have no "
                f"names. Pass a plain array that broadcasts to {layout.shape}."
            )
        if not layout.dims:
            return self.values
        if strangers := [dim for dim in self.dims if dim not in layout.dims]:
            raise ValueError(
                f"column_weights has the dimension {quote(strangers[0])}, but a field of X has "
                f"{listing(layout.dims)}. To weigh rows, use sample_weight."
            )
        values = self.values
        for dim, own in self.coordinates.items():
            if (wanted := layout.coordinates[layout.dims.index(dim)]) is not None:
                if (order := coordinate_order(own, wanted)) is None:
                    difference = describe_difference(dim, own, wanted)
                    raise ValueError(f"column_weights is on another grid than X: {difference}.")
                values = values[(slice(None),) * self.dims.index(dim) + (order,)]
        values = values.transpose([self.dims.index(d) for d in layout.dims if d in self.dims])
        absent = [axis for axis, dim in enumerate(layout.dims) if dim not in self.dims]
        return np.expand_dims(values, absent)

    def with_values(self, values: Floats) -> "LabelledWeights":
        """Return other weights on the same cells."""
        return replace(self, values=values)


def without_rounding(weights: Floats) -> Floats:
    """Return weights in which one that mere rounding made negative is as small, but positive."""
    slack = _ROUNDING * np.fmax.reduce(weights, axis=None, initial=0)
    return np.where((weights < 0) & (weights >= -slack), -weights, weights)


def weights_by_cell(given: Floats | LabelledWeights, layout: FieldLayout) -> Floats:
    """Return a weight for each cell of a flattened field."""
    values = given.over(layout) if isinstance(given, LabelledWeights) else given
    if values.shape == (np.prod(layout.shape),):
        return values.copy()
    try:
        return np.broadcast_to(values, layout.shape).flatten()
    except ValueError:
        fix = ""
        if values.ndim == 1 and len(values) in layout.shape:
            later = len(layout.shape) - 1 - layout.shape.index(len(values))
            fix = f" For one along its {len(values):,} values, pass weights[:{', None' * later}]."
        raise ValueError(
            f"column_weights has the shape {values.shape}, which does not broadcast over a field "
            f"of shape {layout.describe()}.{fix}"
        ) from None
