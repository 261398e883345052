"""A small linear model on each node, and what it predicts for the rows that the node wins."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .._backends.protocol import Rows
from .._core.codebook import Codebook
from .._sparse_rows import SparseRows
from .._types import Floats, Ints
from .sparse import node_products


@dataclass(frozen=True, eq=False)
class NodeModels:
    """The prediction at each prototype, and how it changes as a row departs from that.

    For a row x on node j with prototype w, in working space, the prediction is
    ``values[j] + (x − w) @ (slopes + axes @ local_slopes[j]) + is_gap(x) @ gap_effects``.
    A gap counts as the prototype's value.

    Attributes
    ----------
    values : (nodes, targets)
    slopes, gap_effects : (features, targets)
        What all nodes have in common.
    axes : (features, axes)
        The few directions in which a node has slopes of its own.
    local_slopes : (nodes, axes, targets)
    """

    values: Floats
    slopes: Floats
    gap_effects: Floats
    axes: Floats
    local_slopes: Floats

    def __post_init__(self) -> None:
        # Rounding depends on the layout in memory, and a saved map must give the very same answers.
        for name, values in vars(self).items():
            object.__setattr__(self, name, np.ascontiguousarray(values))

    @classmethod
    def constant(cls, values: Floats, n_features: int) -> "NodeModels":
        """Return models that give all rows of a node the same answer."""
        flat = np.zeros((n_features, values.shape[1]))
        no_slopes = np.zeros((len(values), 0, values.shape[1]))
        return cls(values, flat, flat, np.zeros((n_features, 0)), no_slopes)

    @classmethod
    def join(cls, parts: Sequence["NodeModels"], targets: Sequence[Ints]) -> "NodeModels":
        """Return one set of models from several, each for the `targets` at some positions."""
        if len(parts) == 1:
            return parts[0]
        order = np.argsort(np.concatenate(targets))
        values, slopes, gap_effects = (
            np.hstack([getattr(part, name) for part in parts])[:, order]
            for name in ("values", "slopes", "gap_effects")
        )
        axes, start = np.hstack([part.axes for part in parts]), 0
        local_slopes = np.zeros((len(values), axes.shape[1], len(order)))
        for part, positions in zip(parts, targets, strict=True):
            local_slopes[:, start : start + part.axes.shape[1], positions] = part.local_slopes
            start += part.axes.shape[1]
        return cls(values, slopes, gap_effects, axes, local_slopes)

    def estimate(self, rows: Rows, best: Ints, codebook: Codebook) -> Floats:
        """Return what their `best` nodes say of prepared rows; NaN for a row without a node."""
        estimates = self.values[best]
        if isinstance(rows.values, SparseRows):
            nodes, place = np.unique(best, return_inverse=True)
            shared, along_axes = (
                rows.values.matrix @ columns - node_products(codebook.nodes[nodes], columns)[place]
                for columns in (self.slopes, self.axes)
            )
        else:
            offsets = np.subtract(rows.values, codebook.nodes[best], dtype=np.float64)
            if rows.gaps:
                gaps = np.isnan(offsets)
                offsets[gaps] = 0
                estimates += gaps @ self.gap_effects
            shared, along_axes = offsets @ self.slopes, offsets @ self.axes
        estimates += shared
        estimates += np.einsum("na,nat->nt", along_axes, self.local_slopes[best])
        estimates[best < 0] = np.nan
        return estimates
