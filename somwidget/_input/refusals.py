"""The errors for rows that are empty, or lack the columns that are wanted."""

from collections.abc import Sequence

from .schema import Schema
from .wording import listing, plural


def refuse_empty(shape: tuple[int, ...]) -> None:
    """Raise if a matrix has no rows or no columns, in the words scikit-learn uses."""
    for size, unit in zip(shape, ("sample(s)", "feature(s)"), strict=True):
        if size == 0:
            raise ValueError(
                f"X is empty: it has 0 {unit} (shape={shape}) while a minimum of 1 is required."
            )


def refuse_other_width(width: int, schema: Schema) -> None:
    """Raise unless rows are as wide as the map's."""
    if width != schema.n_columns:
        names = f": {listing(schema.names)}" if schema.names else ""
        raise ValueError(
            f"X has {width} features, but SOM is expecting {schema.n_columns} features as "
            f"input{names}."
        )


def refuse_missing(names: Sequence[str], wanted: Sequence[str], role: str) -> None:
    """Raise unless all `wanted` columns are among `names`; `role` says who wants them."""
    present = set(names)
    if missing := [name for name in wanted if name not in present]:
        raise ValueError(
            f"X lacks the {plural('column', missing)} {listing(missing)} {role}. "
            f"It has {listing(names) or 'no columns'}."
        )
