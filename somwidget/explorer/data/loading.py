"""Loading the `data` argument: a table, a built-in set, a lesson or a mesh file."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from ... import datasets, mesh
from .gallery import LESSONS

MESH_POINTS = 5000
_TABLE_READERS = {
    ".csv": "pandas.read_csv",
    ".tsv": "pandas.read_table",
    ".txt": "pandas.read_table",
    ".xlsx": "pandas.read_excel",
    ".parquet": "pandas.read_parquet",
    ".npy": "numpy.load",
}


@dataclass(frozen=True, eq=False)
class InputData:
    """Rows, and what is known about them.

    `settings` suit them, `module` and `expression` load them again in generated code, and
    `axis_order` turns three features so that the second points up. `layer` is the one to open on,
    and `is_rgb` says that the columns red, green and blue are a colour.
    """

    data: Any
    title: str = "Self-organizing map"
    description: str = ""
    example: str | None = None
    labels: str | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    module: str | None = None
    expression: str | None = None
    axis_order: tuple[int, ...] = (0, 1, 2)
    layer: str = "umatrix"
    is_rgb: bool = False


def load_input(data: Any) -> InputData:
    """Return the rows that `data` names or is."""
    if isinstance(data, str) and (data in datasets.NAMES or data in LESSONS):
        return _example(data)
    if isinstance(data, str | os.PathLike):
        return _mesh_file(Path(data))
    if isinstance(data, mesh.Mesh):
        return _mesh(data, "Mesh", f"mesh.sample(model, n={MESH_POINTS})")
    if isinstance(data, datasets.Dataset):
        return _dataset(data)
    if type(data).__name__ == "Bunch" and "data" in data:
        return _bunch(data)
    return InputData(data)


def _bunch(bunch: Any) -> InputData:
    """Read what a scikit-learn loader returns. Its target gives the labels."""
    if issparse(bunch.data):
        raise TypeError("This data set is sparse. Pass its parts: data.data, labels=data.target.")
    if np.ndim(bunch.data) != 2:
        raise TypeError("This data set's `data` is not a table. Make one of it first.")
    names = "data.feature_names" if "feature_names" in bunch else None
    table = pd.DataFrame(bunch.data, columns=bunch.get("feature_names"))
    expression = f"pd.DataFrame(data.data, columns={names})  # from the data set that was given"
    target = np.asarray(bunch.get("target"))
    if target.shape != (len(table),) or "target" in table:
        return InputData(table, expression=expression)
    classes = np.asarray(bunch.get("target_names", ()))
    if target.dtype.kind in "iu" and 0 <= target.min() <= target.max() < len(classes):
        target = classes[target]
    return InputData(table.assign(target=target), labels="target", expression=expression)


def _example(name: str) -> InputData:
    lesson = LESSONS.get(name)
    dataset = datasets.load(lesson.dataset if lesson else name)
    code = {"module": "datasets", "expression": f"datasets.load({dataset.name!r}).data"}
    if lesson is None:
        return _dataset(dataset, example=name, **code)
    texts = {"title": lesson.title, "description": lesson.description, "layer": lesson.layer}
    settings = {"scaling": dataset.scaling, **lesson.settings}
    return _dataset(dataset, example=name, settings=settings, **code, **texts)


def _dataset(dataset: datasets.Dataset, **more: Any) -> InputData:
    known: dict[str, Any] = {
        "title": dataset.title,
        "description": dataset.description,
        "labels": None if dataset.labels is None else dataset.labels.name,
        "settings": {"scaling": dataset.scaling},
    }
    if dataset.name == "rgb_cube":
        known |= {"layer": "colors", "is_rgb": True}
    return InputData(dataset.table, **known | more)


def _mesh_file(path: Path) -> InputData:
    suffix = path.suffix.lower()
    if suffix in _TABLE_READERS:
        reading = f"{_TABLE_READERS[suffix]}({str(path)!r})"
        raise ValueError(f"SOMExplorer reads no tables from files. Pass {reading} instead.")
    if suffix not in mesh.SUFFIXES:
        raise ValueError(
            f"{str(path)!r} is neither a mesh file ({', '.join(mesh.SUFFIXES)}) nor built in. "
            f"Choose from: {', '.join([*datasets.NAMES, *LESSONS])}."
        )
    return _mesh(mesh.load(path), path.name, f"mesh.sample({str(path)!r}, n={MESH_POINTS})")


def _mesh(model: mesh.Mesh, title: str, expression: str) -> InputData:
    points = pd.DataFrame(mesh.sample(model, n=MESH_POINTS), columns=["x", "y", "z"])
    return InputData(
        points,
        title,
        f"{title}: {len(points):,} points on its surface.",
        settings={"scaling": "none", "shape": 30},
        module="mesh",
        expression=expression,
        axis_order=(1, 2, 0) if model.up == "z" else (0, 1, 2),
    )
