"""The "segments" field of a model file."""

import math
from typing import Any, NamedTuple

from .._core.lattice import Lattice
from .._types import Floats, Ints
from ..analysis.clusters import MAX_CLUSTERS, METHODS
from .fields import Fields, encode_array

# The name of a method of `Segments`, and then its arguments.
Edit = tuple[Any, ...]


class Recipe(NamedTuple):
    """How segments were made: the arguments of `segment`, the names that it gave, and the edits."""

    n_clusters: int | None
    method: str
    first_names: tuple[str, ...]
    edits: tuple[Edit, ...] = ()


class Refits(NamedTuple):
    """Where the rows of each node went in refits, without the rows themselves.

    Each line of `places` is a refit, a node of the map and a cluster of that refit. `counts` has
    the number of rows there, of the `n_rows` that were tested.
    """

    places: Ints
    counts: Floats
    n_rows: int


class SegmentFields(NamedTuple):
    """What is saved of segments beside their map."""

    nodes: Ints
    names: tuple[str, ...]
    recipe: Recipe | None
    refits: Refits | None


def describe_segments(segments: SegmentFields) -> dict[str, Any]:
    """Return the field for a file."""
    nodes, names, recipe, refits = segments
    field = {"names": list(names), "nodes": encode_array(nodes, "int32")}
    field |= {"recipe": None, "refits": None}
    if recipe is not None:
        field["recipe"] = {
            "n_clusters": recipe.n_clusters,
            "method": recipe.method,
            "first_names": list(recipe.first_names),
            "edits": [_describe_edit(*edit) for edit in recipe.edits],
        }
    if refits is not None:
        field["refits"] = {
            "places": encode_array(refits.places, "int32"),
            "counts": encode_array(refits.counts, "float64"),
            "n_rows": refits.n_rows,
        }
    return field


def read_segments(document: dict[str, Any], lattice: Lattice) -> SegmentFields | None:
    """Check and return the segments of a parsed model file, if it has any."""
    if document.get("segments") is None:
        return None
    saved = Fields(document).part("segments")
    names = saved.texts("names")
    return SegmentFields(
        saved.array("nodes", "int32", lattice.shape, within=(0, len(names) - 1)),
        names,
        None if saved.is_null("recipe") else _recipe(saved.part("recipe"), lattice),
        None if saved.is_null("refits") else _refits(saved.part("refits"), lattice),
    )


def _describe_edit(action: str, *arguments: Any) -> dict[str, Any]:
    if action == "rename":
        return {"action": action, "from": [*arguments[0]], "to": [*arguments[0].values()]}
    if action == "merge":
        return {"action": action, "a": arguments[0], "b": arguments[1]}
    return {"action": action, "nodes": encode_array(arguments[0], "int32"), "to": arguments[1]}


def _recipe(saved: Fields, lattice: Lattice) -> Recipe:
    n_clusters = None if saved.is_null("n_clusters") else saved.at_least("n_clusters", int, 1)
    if (n_clusters or 1) > min(lattice.n_nodes, MAX_CLUSTERS):
        raise saved.error("n_clusters", "is more than the map can have")
    edits = tuple(_edit(edit, lattice) for edit in saved.parts("edits"))
    return Recipe(n_clusters, saved.choice("method", METHODS), saved.texts("first_names"), edits)


def _edit(saved: Fields, lattice: Lattice) -> Edit:
    action = saved.choice("action", ("rename", "merge", "move"))
    if action == "rename":
        old, new = saved.texts("from"), saved.texts("to")
        if len(old) != len(new):
            raise saved.error("to", 'must have as many names as "from"')
        return action, dict(zip(old, new, strict=True))
    if action == "merge":
        return action, saved.get("a", str), saved.get("b", str)
    nodes = saved.array("nodes", "int32", (None,), within=(0, lattice.n_nodes - 1))
    return action, nodes.tolist(), saved.get("to", str)


def _refits(saved: Fields, lattice: Lattice) -> Refits:
    places = saved.array("places", "int32", (None, 3), within=(0, math.inf))
    if not len(places) or (places >= (1000, lattice.n_nodes, MAX_CLUSTERS)).any():
        raise saved.error("places", "must list refits, nodes of the map and clusters")
    counts = saved.array("counts", "float64", (len(places),), within=(0, math.inf))
    return Refits(places, counts, saved.at_least("n_rows", int, 1))
