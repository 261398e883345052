"""Recognising what a map returned, in a table that it was joined to."""

import re
from collections.abc import Mapping

from .names import words
from .summary import Summary

# Joining adds a prefix or a suffix where a name is taken.
_RESULT = re.compile(
    r"(?:som )?(node|row|col|distance|cluster|anomaly score)(?: (?:som|x|y|left|right|new|old|\d))?"
)
_FEWEST_NODES = 9
_FULLEST_NODE = 0.2

NAMES = (_RESULT,)


def result_columns(summaries: Mapping[str, Summary]) -> set[str]:
    """Return the columns that `assign`, `predict` or `anomaly_score` gave.

    A lone `distance`, a field's `row` and `col` and a count of lymph nodes are measurements.
    """
    named: dict[str, list[str]] = {}
    for name, summary in summaries.items():
        match = _RESULT.fullmatch(words(name))
        if match and _is_possible(match[1], summary):
            named.setdefault(match[1], []).append(name)
    clusters = (
        name for name in named.get("cluster", ()) if "node" in named or summaries[name].low <= 0
    )
    found = {*clusters, *named.get("anomaly score", ())}
    places = {name: position for position, name in enumerate(summaries)}

    def beside(node: str, result: str) -> str | None:
        """Return the first such column after the node, where `assign` puts it, or the only one."""
        candidates = named.get(result, [])
        later = (name for name in candidates if places[name] > places[node])
        is_whole_result = len(candidates) == 1 and {"row", "col"} <= set(named)
        return next(later, candidates[0] if is_whole_result else None)

    for node in named.get("node", ()):
        row, col = beside(node, "row"), beside(node, "col")
        if row and col and _is_lattice(summaries[node], summaries[row], summaries[col]):
            found |= {node, row, col}
        elif _is_evenly_filled(summaries[node]):
            found.add(node)
        distance = beside(node, "distance")
        # Results are joined at one end, so a distance ahead of them all is the user's own.
        if node in found and distance and places[distance] > min(map(places.__getitem__, found)):
            found.add(distance)
    return found


def _is_possible(result: str, summary: Summary) -> bool:
    if result in ("distance", "anomaly score"):
        return summary.low >= 0
    return summary.whole and summary.low >= -1


def _is_lattice(node: Summary, row: Summary, col: Summary) -> bool:
    """Return whether ``node = row * cols + col`` is possible, which makes the node the largest."""
    return node.high >= max(row.high * (col.high + 1), col.high)


def _is_evenly_filled(node: Summary) -> bool:
    counts = node.distinct.counts.values()
    return len(counts) >= _FEWEST_NODES and max(counts) <= _FULLEST_NODE * node.count
