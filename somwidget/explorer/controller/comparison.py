"""Where on the map one group of rows is denser than another."""

from typing import Any, NamedTuple

import numpy as np

from ..._input.frames import label_text
from ..._input.wording import listing, quote
from ..._types import Floats
from ...analysis.drawing import label_name
from ..data.table import ExplorerTable
from .run import Run
from .segmenting import final_winners


class Groups(NamedTuple):
    """Two levels of a column. Without a `second`, all the other levels stand in for it."""

    column: str
    first: str
    second: str | None


def read_groups(table: ExplorerTable, given: Any) -> Groups:
    """Check the setting `compare`. What it leaves open is taken from the labels or the table."""
    parts = list(given) if isinstance(given, tuple | list) else [given]
    if not 1 <= len(parts) <= 3:
        raise ValueError(
            f"compare must be a column, and then one or two levels; got {quote(given)}."
        )
    name, first, second = [*parts, None, None][:3]
    if name is None and not table.group_columns:
        raise ValueError("There is no column of groups to compare.")
    name = table.group_columns[0] if name is None else label_text(name)
    levels = table.groups(name).levels
    if len(levels) < 2:
        raise ValueError(f"{quote(name)} has no two groups to compare.")
    first = levels[-1] if first is None else label_name(first)
    second = None if second is None else label_name(second)
    for level in (first, second):
        if level is not None and level not in levels:
            raise ValueError(
                f"{quote(name)} has no level {quote(level)}. It has {listing(levels)}."
            )
    if first == second:
        raise ValueError(f"compare needs two different levels, got {quote(first)} twice.")
    return Groups(name, first, second)


def describe_difference(table: ExplorerTable, groups: Groups) -> str:
    """Return what `share_difference` gives, as a caption."""
    others = [level for level in table.groups(groups.column).levels if level != groups.first]
    second = groups.second or (others[0] if len(others) == 1 else "others")
    return f"% of all {groups.first} minus % of all {second}"


def share_difference(run: Run, groups: Groups) -> Floats:
    """Return each node's share of the first group's rows less its share of the second's."""
    column, winners = run.table.groups(groups.column), final_winners(run)
    is_first = column.values == column.levels.index(groups.first)
    is_second = ~is_first & (column.values >= 0)
    if groups.second is not None:
        is_second = column.values == column.levels.index(groups.second)
    first, second = (
        np.bincount(winners[chosen & (winners >= 0)], minlength=run.lattice.n_nodes)
        for chosen in (is_first, is_second)
    )
    with np.errstate(invalid="ignore"):
        difference: Floats = first / first.sum() - second / second.sum()
    return difference
