"""A user's map, rows and labels, checked and cut down to what a figure can show."""

from dataclasses import dataclass, replace
from numbers import Integral
from typing import TYPE_CHECKING, Any

import matplotlib as mpl
import numpy as np
import pandas as pd

from .. import _palette
from .._core.lattice import Lattice
from .._encoding.decoding import to_frame
from .._input import align_labels, matching_source, spread_positions
from .._input.named_labels import resolve_labels
from .._input.wording import listing
from .._sparse_rows import as_block
from .._types import Array, Floats, Ints
from ..analysis.drawing import MAX_GROUPS, group_labels, label_name
from ..analysis.labels import encode_labels
from ._axes import plain

if TYPE_CHECKING:
    from ..som import SOM

MAX_POINTS = 5000


def lattice_of(som: Any) -> Lattice:
    """Return the lattice of a fitted map, and refuse anything else."""
    if hasattr(som, "lattice_"):
        lattice: Lattice = som.lattice_
        return lattice
    if hasattr(som, "iter_fit"):
        raise ValueError(f"This {type(som).__name__} is not fitted yet. Call fit(X) first.")
    raise TypeError(
        f"Expected a fitted map such as SOM().fit(X) or explorer.som, got {type(som).__name__}."
    )


def count_hits(som: "SOM", X: Any, lengths: Any = None) -> Ints:
    """Return the hits of `X`, or of the training rows if it is None."""
    lattice = lattice_of(som)
    if X is not None:
        return som.hits(X, lengths=lengths)
    if not hasattr(som, "labels_"):
        raise ValueError("This map does not know its training rows' nodes. Pass the rows as X.")
    nodes = np.asarray(som.labels_)
    return np.bincount(nodes[nodes >= 0], minlength=lattice.n_nodes).reshape(lattice.shape)


@dataclass(frozen=True)
class Colouring:
    """How labels colour rows: by group, or along a scale if there are `values`."""

    title: str = ""
    codes: Ints | None = None  # positions in `key`
    key: tuple[tuple[str, str], ...] = ()  # each group's name and colour
    values: Floats | None = None

    def take(self, rows: Array) -> "Colouring":
        """Return the colouring of some rows, with the key unchanged."""
        codes = None if self.codes is None else self.codes[rows]
        return replace(self, codes=codes, values=None if self.values is None else self.values[rows])

    def colours(self) -> Floats:
        """Return the RGBA of each row's group."""
        table: Floats = mpl.colors.to_rgba_array([colour for _, colour in self.key])
        return table[self.codes]


def label_title(labels: Any) -> str:
    """Return what a column of labels is called, if anything."""
    name = getattr(labels, "name", None)
    return "" if name is None else plain(name)


def ordered_classes(labels: Any, n_rows: int) -> tuple[Ints, Array]:
    """Return each row's class (−1 if missing) and the classes: sorted, or in a category's order."""
    if isinstance(getattr(labels, "dtype", None), pd.CategoricalDtype) and len(labels) == n_rows:
        codes, classes = pd.factorize(labels, sort=True)
        return codes, np.asarray(classes)
    return encode_labels(labels, n_rows)


def colour_rows(labels: Any, n_rows: int) -> Colouring:
    """Colour rows by their labels: many distinct numbers take a scale, all else groups."""
    if labels is None:
        return Colouring()
    codes, classes = ordered_classes(labels, n_rows)
    is_number = pd.api.types.infer_dtype(classes) in ("integer", "floating", "mixed-integer-float")
    is_category = isinstance(getattr(labels, "dtype", None), pd.CategoricalDtype)
    if is_number and not is_category and len(classes) > MAX_GROUPS:
        return Colouring(
            label_title(labels), values=np.append(classes, np.nan).astype(float)[codes]
        )
    return colour_groups(codes, classes, label_title(labels))


def colour_groups(codes: Ints, classes: Array, title: str) -> Colouring:
    """Give the commonest groups a colour each; the rest share one, as do missing labels (−1)."""
    places, names, colours = group_labels(codes, classes)
    key = [(label_text(name), colour) for name, colour in zip(names, colours, strict=True)]
    if (codes < 0).any():
        places[places < 0] = len(key)
        key.append(("missing", _palette.MISSING))
    return Colouring(title, places, tuple(key))


def label_text(label: Any) -> str:
    """Return one label as a legend prints it."""
    return plain(label_name(label), 30)


@dataclass(frozen=True)
class Sample:
    """Some of a user's rows, in their order, and their colours."""

    rows: Any  # a table that the map accepts
    colouring: Colouring
    total: int

    def __len__(self) -> int:
        return int(self.rows.shape[0])

    def in_training_space(self, som: "SOM") -> Any:
        """Return the rows where the weights of `som` live, as `SparseRows` if they are sparse."""
        return as_block(som.to_training_space(self.rows))


def take_sample(som: "SOM", X: Any, labels: Any = None, limit: int = MAX_POINTS) -> Sample:
    """Return the trained columns of up to `limit` rows of `X`, the same rows every time."""
    lattice_of(som)
    source = matching_source(X, som.scaler_.schema)
    chosen = spread_positions(source.n_rows, limit)
    labels = align_labels(resolve_labels(X, labels), source.index, source.n_rows, "labels")
    rows: Any = source.take(chosen)
    if source.is_sparse:
        rows = rows.matrix
    elif source.schema.levels:  # they were read as codes
        rows = to_frame(rows, som.scaler_.expansion)
    return Sample(rows, colour_rows(labels, source.n_rows).take(chosen), source.n_rows)


def has_mixed_features(som: "SOM") -> bool:
    """Return whether some features are levels or angles, which share no unit with the others."""
    expansion = som.scaler_.expansion
    return bool(expansion.schema.levels or expansion.cyclic)


def feature_positions(som: "SOM", wanted: Any) -> list[int]:
    """Return the features that names or positions mean. A column's name means all of its own."""
    names, expansion = som.feature_names_, som.scaler_.expansion
    positions: list[int] = []
    for feature in [wanted] if np.isscalar(wanted) else wanted:
        if str(feature) in names:
            positions.append(names.index(str(feature)))
        elif str(feature) in expansion.column_names:
            column = expansion.column_names.index(str(feature))
            positions += range(len(names))[expansion.features_of(column)]
        elif isinstance(feature, Integral) and -len(names) <= int(feature) < len(names):
            positions.append(int(feature) % len(names))
        else:
            raise ValueError(f"The map has no feature {feature!r}. It has {listing(names)}.")
    return positions


def values_by_node(som: "SOM", values: Any) -> tuple[Floats, str]:
    """Return one number for each node, and their name, from a feature's name, array or Series."""
    lattice, name = lattice_of(som), ""
    if isinstance(values, str):
        found = feature_positions(som, values)
        if len(found) > 1:
            names = listing([som.feature_names_[k] for k in found])
            raise ValueError(f"{values!r} has several features. Choose one of {names}.")
        values, name = som.prototypes_[..., found[0]], values
    elif hasattr(values, "reindex") and values.ndim == 1:
        strangers = values.index[~values.index.isin(range(-1, lattice.n_nodes))]
        if len(strangers):
            raise ValueError(
                f"values must be indexed by node, 0 to {lattice.n_nodes - 1}, got {strangers[0]!r}."
            )
        values, name = values.reindex(range(lattice.n_nodes)).astype(float), str(values.name or "")
    numbers = np.asarray(values, dtype=np.float64)
    check_by_node("values", numbers, lattice)
    return numbers.ravel(), name


def check_by_node(name: str, values: Array, lattice: Lattice) -> None:
    """Refuse an array that does not have one entry for each node."""
    if values.shape not in (lattice.shape, (lattice.n_nodes,)):
        raise ValueError(
            f"{name} must have shape {lattice.shape} or ({lattice.n_nodes},), got {values.shape}."
        )
