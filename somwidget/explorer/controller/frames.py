"""One epoch's map, turned into what the panels draw."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..._core.metrics import Metric
from ..._encoding.encoding import Encoding
from ..._encoding.scaling import ROW_SCALINGS
from ..._input import Table, read_matching_table
from ..._sparse_rows import as_block
from ..._types import Ints
from ...analysis.drawing import wild_nodes
from ...analysis.summaries import mean_by_group
from ...analysis.trajectory import Trajectory
from ...analysis.umatrix import node_umatrix
from ...som import SOM
from ..data.column_plan import ColumnPlan
from ..data.table import ExplorerTable
from .coordinates import coordinates_of, to_float32

_ARROWS = 60


@dataclass(frozen=True, eq=False)
class Frame:
    """A map that can be queried, and the `fields` that the browser gets."""

    som: SOM
    fields: dict[str, Any]

    @property
    def epoch(self) -> int:
        """How many epochs the map has had."""
        return int(self.fields["epoch"])

    @property
    def nbytes(self) -> int:
        """About what the fields take on the wire."""
        return 200 + sum(getattr(value, "nbytes", 0) for value in self.fields.values())

    def with_prototypes(self, wanted: bool) -> "Frame":
        """Return this frame with or without its codebook among the fields."""
        prototypes = to_float32(self.som.prototypes_) if wanted else None
        return replace(self, fields=self.fields | {"prototypes": prototypes})


class FrameBuilder:
    """Makes the frames of one run. They share the drawn rows and their `coordinates`."""

    def __init__(self, table: ExplorerTable, plan: ColumnPlan, metric: Metric, som: SOM) -> None:
        self._table, self._lattice = table, som.lattice_
        encoding = som.scaler_
        self.rows = plan.rows
        if table.is_dask and table.has_names and encoding.columns:
            # The plan saw the drawn rows only, and the map may know more levels.
            self.rows = read_matching_table(table.loaded, encoding.schema)
        self.drawn_rows = Table(self.rows.take(table.drawn_in_loaded), self.rows.schema)
        self.own_units = not metric.angular and encoding.name not in ROW_SCALINGS
        # A map that was fitted on an array takes the names of the table that it is shown with.
        self.features = som.feature_names_ if encoding.columns else _features_of(plan, encoding)
        names = _axis_names(self.features, encoding, self.own_units)
        points = as_block(som.to_training_space(self.drawn_rows))
        self.coordinates = coordinates_of(table, points, names)

    def build(self, som: SOM, hits: Ints, measures: dict[str, Any]) -> Frame:
        """Return the frame of `som`, without its codebook."""
        lattice, table = self._lattice, self._table
        fields = dict.fromkeys(["dwell", "transitions", "prototypes", "sample"]) | measures
        if table.lengths is None:
            best, second, distance = som.match(self.drawn_rows)
        else:
            # A row's node depends on the rows before it, so none can be skipped.
            matches = som.match(self.rows, table.lengths)
            best, second = matches.best[table.drawn], matches.second[table.drawn]
            distance = matches.distance[table.drawn]
            path = Trajectory(matches.best, lattice, table.lengths)
            fields["dwell"] = to_float32(path.dwell_times())
            fields["transitions"] = np.array(path.top_transitions(_ARROWS, moves_only=True), int)
        weights = som.weights_
        fields |= {
            "positions": self.coordinates.project(weights),
            "umatrix": to_float32(node_umatrix(weights, lattice)),
            "wild": np.flatnonzero(wild_nodes(weights, lattice)),
            "hits": hits.astype(np.int32),
            "winners": best.astype(np.int16 if lattice.n_nodes < 2**15 else np.int32),
            "errors": to_float32(mean_by_group(distance, best, lattice.n_nodes)),
            "twists": self._twists(best, second),
        }
        return Frame(som, fields)

    def _twists(self, best: Ints, second: Ints) -> Ints:
        """Return the pairs of best and second-best nodes that are not neighbours."""
        n_nodes = self._lattice.n_nodes
        pairs = np.minimum(best, second).astype(np.int64) * n_nodes + np.maximum(best, second)
        first, other = np.divmod(np.unique(pairs[pairs >= 0]), n_nodes)
        apart = ~self._lattice.adjacent(first, other)
        return np.column_stack([first[apart], other[apart]]).astype(np.int32)


def _features_of(plan: ColumnPlan, encoding: Encoding) -> list[str]:
    schema = replace(encoding.schema, names=plan.names)
    return list(replace(encoding.expansion, schema=schema).feature_names)


def _axis_names(features: list[str], encoding: Encoding, own_units: bool) -> list[str]:
    """Return the features' names, each with what was done to it on the way to training space."""
    expansion, names = encoding.expansion, []
    is_unscaled = encoding.name == "none" and not encoding.center.any()
    for name, column in zip(features, expansion.column_of.tolist(), strict=True):
        transform = expansion.transforms.get(column)
        is_single = expansion.is_single[column]
        steps = [transform.name] if transform is not None and is_single else []
        steps += ["rank"] if is_single and column in encoding.schema.levels else []
        steps += [] if own_units and (is_unscaled or not is_single) else ["scaled"]
        steps += [] if encoding.weights[column] == 1 else ["weighted"]
        names.append(f"{name} ({', '.join(steps)})" if steps else name)
    return names
