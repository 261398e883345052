"""One epoch's map, turned into what the panels draw."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._core.metrics import LP_METRICS
from .._encoding.scaling import ROW_SCALINGS
from .._types import Array, Floats, Ints
from ..analysis.drawing import wild_nodes
from ..analysis.trajectory import Trajectory
from ..projection import Projection
from ..som import SOM
from ._columns import mean_by_node
from ._source import Source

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
        prototypes = _single(self.som.prototypes_) if wanted else None
        return replace(self, fields=self.fields | {"prototypes": prototypes})


class Stage:
    """What all frames of a run share: the lattice, the drawn rows and the view onto them."""

    def __init__(self, source: Source, columns: tuple[str, ...], som: SOM) -> None:
        self._source = source
        self.values = source.values(columns)
        self._drawn = np.asarray(self.values[source.drawn_in_table])
        self.lattice = som.lattice_
        keeps_size = som.metric in (*LP_METRICS, "dtw")
        self.own_units = keeps_size and som.scaler_.name not in ROW_SCALINGS

        rows = som.to_training_space(self._drawn)
        as_given = self.own_units and som.scaler_.is_identity
        names = [name if as_given else f"{name} (scaled)" for name in columns]
        self._projection = Projection.fit(rows, names)
        self._order = list(source.origin.axis_order if len(columns) == 3 else range(3))
        axes = self._projection.axis_names
        self.axes = [axes[axis] for axis in self._order if axis < len(axes)]
        # Float32 could not tell apart rows that lie far from zero, so they are sent less an offset.
        self._offset = np.zeros(3)
        points = self._place(rows)
        points[np.isnan(rows).all(axis=1)] = np.nan
        low, high = _bounds(points)
        self._offset = np.where(np.abs(low) > 1e3 * (high - low).max(), low, 0)
        for axis in np.flatnonzero(self._offset[: len(self.axes)]):
            self.axes[axis] += f" − {self._offset[axis]:.10g}"
        self.points = _single(points - self._offset)
        self.bounds = _single(np.concatenate([low, high]) - np.tile(self._offset, 2)).tolist()

    def place(self, points: Floats) -> Floats:
        """Return points of training space in the three coordinates that are drawn."""
        return _single(self._place(points))

    def _place(self, points: Floats) -> Floats:
        return self._projection.transform(points)[:, self._order] - self._offset

    def frame(self, som: SOM, hits: Ints, reading: dict[str, Any]) -> Frame:
        """Return the frame of `som`, without its codebook."""
        lattice, source = self.lattice, self._source
        fields = {"dwell": None, "transitions": None, "prototypes": None, **reading}
        if source.lengths is None:
            best, second, distance = som.match(self._drawn)
        else:
            # A row's node depends on the rows before it, so none can be skipped.
            matches = som.match(self.values, source.lengths)
            best, second = matches.best[source.drawn], matches.second[source.drawn]
            distance = matches.distance[source.drawn]
            path = Trajectory(matches.best, lattice, source.lengths)
            fields["dwell"] = _single(path.dwell_times())
            fields["transitions"] = np.array(path.top_transitions(_ARROWS, moves_only=True), int)
        weights = som.weights_
        fields |= {
            "positions": self.place(weights),
            "umatrix": _single(som.umatrix()),
            "wild": np.flatnonzero(wild_nodes(weights, lattice)),
            "hits": hits.astype(np.int32),
            "winners": best.astype(np.int16 if lattice.n_nodes < 2**15 else np.int32),
            "errors": _single(mean_by_node(distance, best, lattice.n_nodes)),
            "twists": self._twists(best, second),
        }
        return Frame(som, fields)

    def _twists(self, best: Ints, second: Ints) -> Ints:
        n_nodes = self.lattice.n_nodes
        pairs = np.minimum(best, second).astype(np.int64) * n_nodes + np.maximum(best, second)
        first, other = np.divmod(np.unique(pairs[pairs >= 0]), n_nodes)
        apart = ~self.lattice.adjacent(first, other)
        return np.column_stack([first[apart], other[apart]]).astype(np.int32)


def _single(values: Array) -> Floats:
    with np.errstate(over="ignore"):
        return values.astype(np.float32)


def _bounds(points: Floats) -> tuple[Floats, Floats]:
    """Return the box around the points, without the few wild ones that would shrink the rest."""
    points = points[~np.isnan(points).any(axis=1)]
    if not len(points):
        return np.zeros(3), np.ones(3)
    low, high = np.quantile(points, [0.01, 0.99], axis=0, method="nearest")
    reach = 0.75 * (high - low).max() or np.inf
    usual = points[((points >= low - reach) & (points <= high + reach)).all(axis=1)]
    return usual.min(axis=0), usual.max(axis=0)
