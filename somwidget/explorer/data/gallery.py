"""The built-in data sets as cards, and settings that fail in instructive ways."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from ... import datasets
from ..._input import read_training_table, spread_positions
from ...projection import Projection
from .columns import DrawnColumn

_THUMBNAIL_ROWS = 300
# A view from above and to one side, in which the solid shapes are easy to tell apart.
_OBLIQUE = np.array([[0.92, 0, -0.39], [-0.2, 0.86, -0.47], [0, 0, 0]])


class Lesson(NamedTuple):
    """A data set, and the settings that go wrong on it."""

    title: str
    description: str
    dataset: str
    settings: dict[str, Any]
    layer: str = "umatrix"


LESSONS = {
    "twisted": Lesson(
        "A twisted map",
        "From a random start, a narrow neighbourhood cannot untangle the sheet. "
        "Switch on Trust to see the twists, then set init to pca.",
        "grid",
        {"shape": 12, "init": "random", "sigma": (1.5, 0.8)},
    ),
    "no_neighborhood": Lesson(
        "σ = 0",
        "With σ = 0 the winner moves alone. That is k-means: QE is low, but neighbours on the map "
        "are strangers in the data, as TE shows.",
        "clusters",
        {"shape": 8, "init": "random", "sigma": 0},
    ),
    "unscaled": Lesson(
        "Unscaled columns",
        "Unscaled, body_mass_g outweighs every other column: the rows lie along one line, and "
        "Adelies and Chinstraps share nodes. Pin this run, then set scaling to zscore, under More.",
        "penguins",
        {"scaling": "none"},
        "labels",
    ),
    "too_few_epochs": Lesson(
        "Too few epochs",
        "Two epochs end before the sheet has reached the outer ring, and QE is still falling "
        "steeply. Raise epochs, under More.",
        "ring",
        {"shape": 16, "init": "random", "epochs": 2},
    ),
    "pure_noise": Lesson(
        "Pure noise",
        "These rows have no structure, yet the U-Matrix shows ridges. Its colour bar gives them "
        "away: the highest is under twice the lowest. Between real clusters it is over four times.",
        "noise",
        {},
    ),
}


@cache
def cards() -> list[dict[str, Any]]:
    """Return what the gallery shows of each data set and lesson."""
    found: dict[str, datasets.Dataset | Lesson] = {n: datasets.load(n) for n in datasets.NAMES}
    return [
        {
            "name": name,
            "title": example.title,
            "description": example.description,
            "thumbnail": None if isinstance(example, Lesson) else _thumbnail(example),
        }
        for name, example in (found | LESSONS).items()
    ]


def _thumbnail(dataset: datasets.Dataset) -> dict[str, Any]:
    chosen = spread_positions(len(dataset.data), _THUMBNAIL_ROWS)
    table = read_training_table(dataset.data)
    rows = table.values[chosen]
    if rows.shape[1] > 3:
        rows = rows / np.nanstd(rows, axis=0).clip(1e-12)
    points = Projection.fit(rows, table.schema.names or ()).transform(rows)
    if rows.shape[1] == 3:
        points = points @ _OBLIQUE.T
    points -= (points.min(axis=0) + points.max(axis=0)) / 2
    codes = np.full(len(chosen), -1)
    if dataset.labels is not None:
        codes = DrawnColumn.of("", dataset.labels).values[chosen]
    return {"points": points / (2 * np.abs(points[:, :2]).max()) + 0.5, "codes": codes}
