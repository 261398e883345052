"""Bringing the fields of an older model file to the current format, with the same answers."""

from typing import Any

from .fields import Fields


def migrate(document: dict[str, Any], version: int) -> dict[str, Any]:
    """Return the fields of a file of format `version` as the current format has them."""
    for step in _STEPS[version - 1 :]:
        document = step(document)
    return document


def _from_version_1(document: dict[str, Any]) -> dict[str, Any]:
    """Format 1 has a feature per column, no bounds, and one anomaly threshold for all rows."""
    return {
        **document,
        "made_in_version": 1,
        "field": None,
        "encoding": None,
        "bounds": None,
        "matching": {"needs_direction": False, "fits_gaps": False},
        "anomaly_gaps": None,
        "checkpoint": None,
        "linkage": None,
        **(_votes_by_node(document) if document.get("estimator") == "SOMClassifier" else {}),
    }


def _votes_by_node(document: dict[str, Any]) -> dict[str, Any]:
    """Return a classifier of format 1 as an unsupervised map whose nodes have no slopes."""
    old = Fields(document)
    prediction = {
        "classes": old.raw("classes"),
        "priors": old.raw("class_priors"),
        "values": old.raw("class_probabilities"),
        **dict.fromkeys(("name", "calibration", "linear", "relevance")),
    }
    return {
        "prediction": prediction,
        "parameters": {**old.get("parameters", dict), "supervision": 0},
    }


_STEPS = (_from_version_1,)
