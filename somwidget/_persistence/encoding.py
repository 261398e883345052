"""The fields of a model file that lead from the user's columns to training space."""

import math
from collections.abc import Hashable, Mapping
from dataclasses import asdict, replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from .._encoding.categories import Indicators
from .._encoding.encoding import Encoding
from .._encoding.expansion import Expansion
from .._encoding.field_weights import LabelledWeights
from .._encoding.options import MAX_WEIGHT
from .._encoding.scaling import COLUMN_SCALINGS, ROW_SCALINGS, Scaling
from .._encoding.transforms import TRANSFORMS, Transform
from .._input import Levels, NumberFormat, Schema
from .._input.field_layout import FieldLayout
from .._input.frames import label_text
from .fields import Fields, encode_array

_POSITIVE = (math.ulp(0), math.inf)
_MOST_DIMENSIONS = 32


def describe_encoding(encoding: Encoding) -> dict[str, Any]:
    """Return the top-level fields that hold an encoding."""
    expansion, schema, scaling = encoding.expansion, encoding.schema, encoding.scaling
    bounds = np.array([scaling.low, scaling.high])
    steps = {
        "column_weights": encode_array(encoding.weights, "float64"),
        "weight_power": encoding.weight_power,
        "centers_rows": encoding.centers_rows,
        "number_formats": [{"column": k, **asdict(form)} for k, form in schema.formats.items()],
        "durations": [{"column": k} for k in schema.durations],
        "transforms": [
            {"column": k, **asdict(transform), "knots": encode_array(transform.knots, "float64")}
            for k, transform in expansion.transforms.items()
        ],
        "categories": [
            {
                "column": k,
                "levels": list(levels.values),
                "counts": encode_array(levels.counts, "int64"),
                "features": None
                if levels.ordered
                else encode_array(expansion.indicators[k].feature_of, "int32"),
            }
            for k, levels in schema.levels.items()
        ],
    }
    is_plain = expansion.is_identity and not (schema.levels or schema.formats or schema.durations)
    return {
        "n_features": len(scaling.center),
        "columns": None if schema.names is None else list(schema.names),
        "field": None if schema.layout is None else _describe_layout(schema.layout),
        "encoding": None if is_plain and (encoding.weights == 1).all() else steps,
        "bounds": None
        if np.isinf(bounds).all()
        else encode_array(np.where(np.isinf(bounds), np.nan, bounds), "float64"),
        "scaling": {
            "name": scaling.name,
            "center": encode_array(scaling.center, "float64"),
            "scale": encode_array(scaling.scale, "float64"),
        },
    }


def read_encoding(file: Fields, n_features: int) -> Encoding:
    """Check the fields that `describe_encoding` writes, and return the encoding."""
    encoding = Encoding.plain(_scaling(file, n_features))
    if not file.is_null("encoding"):
        steps = file.part("encoding")
        weights = steps.array("column_weights", "float64", (None,), within=(0, MAX_WEIGHT))
        rules = steps.share("weight_power"), steps.get("centers_rows", bool)
        encoding = Encoding(_expansion(steps, len(weights)), encoding.scaling, weights, *rules)
        if len(encoding.expansion.column_of) != n_features:
            raise file.error("encoding", f"must give {n_features} features")
    n_columns = encoding.schema.n_columns
    if file.is_null("columns"):
        if encoding.schema.levels or encoding.schema.formats:
            raise file.error("columns", "must name the columns of a map that reads text")
        names = None
    else:
        names = file.texts("columns")
        if not len(names) == len(set(names)) == n_columns:
            raise file.error("columns", f"must list {n_columns} different names")
    layout = None if file.is_null("field") else _layout(file.part("field"), n_columns)
    schema = replace(encoding.schema, names=names, layout=layout)
    return replace(encoding, expansion=replace(encoding.expansion, schema=schema))


def describe_encoding_parameter(value: Any) -> Any:
    """Return `transforms` or `column_weights` for JSON, whose own keys can only be texts."""
    if labelled := LabelledWeights.of(value):
        return labelled.to_dict()
    if not isinstance(value, Mapping | pd.Series):
        array = encode_array(value, "float64")
        return array if np.ndim(value) == 1 else {"ndim": np.ndim(value), "values": array}
    return {"pairs": [[_plain_key(key), _plain_value(given)] for key, given in value.items()]}


def read_encoding_parameter(parameters: Fields, name: str) -> Any:
    """Undo `describe_encoding_parameter`; the estimator checks the values."""
    value = parameters.raw(name)
    if value is None:
        return None
    if isinstance(value, dict) and "dims" in value:
        return value
    if isinstance(value, dict) and "ndim" in value:
        saved = parameters.part(name)
        n_dims = min(saved.at_least("ndim", int, 2), _MOST_DIMENSIONS)
        return saved.array("values", "float64", (None,) * n_dims)
    if not isinstance(value, dict) or "pairs" not in value:
        return parameters.array(name, "float64", (None,)).tolist()
    pairs = parameters.part(name).get("pairs", list)
    if not all(isinstance(pair, list) and len(pair) == 2 for pair in pairs):
        raise parameters.error(name, "must hold pairs of a column and a value")
    return {_as_tuple(key): _as_tuple(given) for key, given in pairs}


def _describe_layout(layout: FieldLayout) -> dict[str, Any]:
    def kind(values: Any, wanted: str) -> bool:
        return values is not None and values.dtype.kind == wanted

    dimensions = [
        {
            "name": name,
            "numbers": encode_array(values, "float64") if kind(values, "f") else None,
            "texts": list(values) if values is not None and kind(values, "O") else None,
        }
        for name, values in zip(layout.dims, layout.coordinates, strict=True)
    ]
    return {"shape": list(layout.shape), "dimensions": dimensions, "label": layout.label}


def _layout(saved: Fields, n_columns: int) -> FieldLayout:
    shape = tuple(saved.array("shape", "int64", (None,), within=(1, n_columns)).tolist())
    if not 1 <= len(shape) <= _MOST_DIMENSIONS or math.prod(shape) != n_columns:
        raise saved.error("shape", f"must multiply to {n_columns} cells")
    entries = saved.parts("dimensions")
    dims = tuple(entry.get("name", str) for entry in entries)
    if dims and not len(dims) == len(set(dims)) == len(shape):
        raise saved.error("dimensions", f"must be empty, or have {len(shape)} different names")
    coordinates = tuple(map(_coordinate, entries, shape))
    return FieldLayout(shape, dims, coordinates, saved.get("label", str))


def _coordinate(entry: Fields, size: int) -> Any:
    if not entry.is_null("numbers"):
        return entry.array("numbers", "float64", (size,), gaps=True)
    if entry.is_null("texts"):
        return None
    if len(texts := entry.texts("texts")) != size:
        raise entry.error("texts", f"must list {size} labels")
    return np.array(texts, object)


def _plain_key(key: Hashable) -> Any:
    if isinstance(key, tuple | range):
        return [_plain_key(label) for label in key]
    return int(key) if isinstance(key, Integral) and not isinstance(key, bool) else label_text(key)


def _plain_value(value: Any) -> Any:
    if isinstance(value, tuple | list):
        return [_plain_value(part) for part in value]
    return str(value) if isinstance(value, str) else float(value)


def _as_tuple(value: Any) -> Any:
    return tuple(map(_as_tuple, value)) if isinstance(value, list) else value


def _scaling(file: Fields, n_features: int) -> Scaling:
    saved = file.part("scaling")
    scaling = Scaling.unbounded(
        saved.choice("name", ("none", *COLUMN_SCALINGS, *ROW_SCALINGS)),
        saved.array("center", "float64", (n_features,), gaps=True),
        saved.array("scale", "float64", (n_features,), within=_POSITIVE),
    )
    if file.is_null("bounds"):
        return scaling
    low, high = file.array("bounds", "float64", (2, n_features), gaps=True)
    if (low > high).any():
        raise file.error("bounds", "must have no lower bound above its upper one")
    return replace(scaling, low=np.fmax(low, -np.inf), high=np.fmin(high, np.inf))


def _expansion(steps: Fields, n_columns: int) -> Expansion:
    def by_column(name: str) -> dict[int, Fields]:
        entries = {entry.at_least("column", int, 0): entry for entry in steps.parts(name)}
        if max(entries, default=0) >= n_columns:
            raise steps.error(name, f"must be for columns below {n_columns}")
        return entries

    formats = {
        k: NumberFormat(entry.choice("decimal", (".", ",")), entry.get("unit", str))
        for k, entry in by_column("number_formats").items()
    }
    transforms = {k: _transform(entry) for k, entry in by_column("transforms").items()}
    levels, indicators = {}, {}
    for k, entry in by_column("categories").items():
        values, ordered = tuple(entry.labels("levels")), entry.is_null("features")
        counts = entry.array("counts", "int64", (len(values),), within=(0, math.inf))
        levels[k] = Levels(values, tuple(counts.tolist()), ordered)
        if not ordered:
            features = entry.array("features", "int32", counts.shape, within=(0, len(values) - 1))
            if len(np.unique(features)) <= features.max():
                raise entry.error("features", "must give every feature a level")
            indicators[k] = Indicators(levels[k], features)
    if transforms.keys() & levels.keys():
        raise steps.error("transforms", "must not be for a category")
    durations = tuple(by_column("durations"))
    if levels.keys() & durations:
        raise steps.error("durations", "must not list a category")
    return Expansion(Schema(n_columns, None, levels, formats, durations), transforms, indicators)


def _transform(entry: Fields) -> Transform:
    knots = entry.array("knots", "float64", (2, None))
    if not knots.size or (np.diff(knots) < 0).any():
        raise entry.error("knots", "must be two ascending lines")
    parameter = entry.at_least("parameter", float, _POSITIVE[0])
    return Transform(entry.choice("name", TRANSFORMS), parameter, entry.get("floor", float), knots)
