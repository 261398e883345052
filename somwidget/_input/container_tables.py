"""The rows of a container, for training or for a fitted map."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import issparse

from .._types import Ints
from .choice import ChosenColumns, ColumnChoice
from .containers import Container, is_anndata
from .field_layout import FieldLayout
from .frames import variable_names
from .refusals import refuse_empty, refuse_missing, refuse_other_width
from .schema import Schema
from .selected_rows import flat_rows
from .sparse import as_sparse_rows
from .table import Table
from .wording import listing


class Selection(NamedTuple):
    """Which of a container's columns are read, or None for all in their order, and as what."""

    positions: Ints | None
    chosen: ChosenColumns

    def table(self, container: Container) -> Table:
        """Return the rows of a container that is not in Dask."""
        values, chosen = container.values, self.chosen
        if issparse(container.values):
            rows: Any = as_sparse_rows(
                values if self.positions is None else values[:, self.positions]
            )
        else:
            rows = flat_rows(values, self.positions)
        return Table(rows, chosen.schema, container.index, chosen.notes, chosen.left_out)


def needs_annotations(container: Container, wanted: Any) -> bool:
    """Return whether some of the `wanted` columns are in `obs`, so that it is read as a table."""
    if wanted is None or container.variables is None:
        return False
    asked = set(map(str, container.annotations.columns)).intersection(wanted)
    asked = asked and asked.difference(variable_names(container) or ())
    if asked and container.is_lazy:
        fix = "X.to_memory()" if is_anndata(container.original) else "X.compute()"
        raise TypeError(
            f"Training on {listing(sorted(asked))} beside the variables needs them in memory, "
            f"not in Dask. Pass {fix}."
        )
    return bool(asked)


def select_for_training(container: Container, choice: ColumnChoice) -> Selection:
    """Choose all variables or cells, but for those that `choice` itself leaves out."""
    refuse_empty((container.shape[0], math.prod(container.shape[1:])))
    names, layout = variable_names(container), container.layout
    if names is None:
        if choice.columns is not None:
            raise ValueError(
                "columns= picks variables by name, but X is a stack of fields. Slice it instead, "
                "or give the other cells a weight of 0 in column_weights."
            )
        schema = Schema(math.prod(container.shape[1:]), layout=layout)
        return Selection(None, ChosenColumns(schema, {}, {}))
    dropped = set(map(str, container.dropped))
    if choice.columns is None and not (dropped or choice.leave_out):
        return Selection(None, ChosenColumns(Schema(len(names), names), {}, {}))
    kept = tuple(name for name in choice.candidates(names) if name not in dropped)
    refuse_missing(names, kept, "named in columns=")
    read = {*kept, *dropped}
    left_out = {name: choice.leave_out.get(name, "unnamed") for name in names if name not in read}
    return Selection(_positions(names, kept), ChosenColumns(Schema(len(kept), kept), left_out, {}))


def select_for_matching(container: Container, schema: Schema) -> Selection:
    """Find a map's columns: by name if both sides have names, else by position."""
    names, positions = variable_names(container), None
    if names is not None and schema.names is not None:
        if names != schema.names:
            refuse_missing(names, schema.names, "that the map was trained on")
            positions = _positions(names, schema.names)
    else:
        refuse_other_shape(container.shape[1:] or (1,), schema.layout)
        refuse_other_width(math.prod(container.shape[1:]), schema)
        schema = schema if names is None else replace(schema, names=names)
    return Selection(positions, ChosenColumns(schema, {}, {}))


def refuse_other_shape(shape: tuple[int, ...], layout: FieldLayout | None) -> None:
    """Raise unless rows of this shape are the map's fields, whole or flattened."""
    if layout is None or not layout.shares_unit:
        return
    if shape in (layout.shape, (math.prod(layout.shape),)):
        return
    fix = ""
    if shape == layout.shape[1:]:
        fix = " If X is a single field, pass X[None]."
    elif sorted(shape) == sorted(layout.shape) and len(set(shape)) == len(shape):
        order = (0, *(1 + shape.index(size) for size in layout.shape))
        fix = f" If its dimensions are in another order, pass X.transpose{order}."
    raise ValueError(
        f"Each row of X has the shape {shape}, but the map was trained on fields of shape "
        f"{layout.describe()}.{fix}"
    )


def _positions(names: Sequence[str], wanted: Sequence[str]) -> Ints | None:
    if names == wanted:
        return None
    places = {name: position for position, name in enumerate(names)}
    return np.array([places[name] for name in wanted], np.intp)
