"""What a supervised map has learned beside its codebook."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .._backends import Backend, serial_blas
from .._backends.protocol import Rows
from .._core.codebook import Codebook
from .._input import BLOCK_VALUES, slices
from .._sparse_rows import SparseRows
from .._types import Array, Floats, Ints
from .calibration import Calibration
from .node_models import NodeModels


@dataclass(frozen=True, eq=False)
class Classes:
    """The sorted labels and their shares of the rows. A map of format 1 has no calibration."""

    name: str | None
    labels: Array
    priors: Floats
    calibration: Calibration | None = None

    @property
    def rarest(self) -> int:
        """The position of the rarest class, which is usually the one of interest."""
        return len(self.priors) - 1 - int(self.priors[::-1].argmin())

    def finish(self, shares: Floats) -> Floats:
        """Return the nodes' estimates as probabilities; the priors for a row without a node."""
        unplaced = np.isnan(shares[:, :1])
        found = shares if self.calibration is None else self.calibration.apply(shares)
        return np.ascontiguousarray(np.where(unplaced, self.priors, found))


@dataclass(frozen=True, eq=False)
class Numbers:
    """Each target's name, mean and deviation, and round bounds around its values.

    `is_flat` says that there is one target, which was given without an axis for targets.
    """

    names: tuple[str, ...] | None
    is_flat: bool
    center: Floats
    scale: Floats
    low: Floats
    high: Floats

    def finish(self, standardized: Floats) -> Floats:
        """Return the nodes' estimates in the targets' units; the mean for a row without a node."""
        predicted = self.center + self.scale * np.nan_to_num(standardized)
        return np.clip(predicted, self.low, self.high)


@dataclass(frozen=True, eq=False)
class Predictor:
    """The nodes' models, what their output stands for, and each column's relevance."""

    models: NodeModels
    output: Classes | Numbers
    relevance: Floats | None

    @property
    def by_node(self) -> Floats:
        """The prediction at each prototype, shape (nodes, targets or classes)."""
        return self.output.finish(self.models.values)

    def predict(self, raw: Array, backend: Backend, codebook: Codebook) -> list[Floats]:
        """Return the predictions for raw rows, as a list of that one array."""
        return [self._in_parts(raw, backend, codebook, lambda predicted: predicted)]

    def likeliest(self, raw: Array, backend: Backend, codebook: Codebook) -> list[Ints]:
        """Return the position of each raw row's likeliest class, as a list of that one array."""
        return [self._in_parts(raw, backend, codebook, lambda found: found.argmax(axis=1))]

    def _in_parts(
        self, raw: Array, backend: Backend, codebook: Codebook, keep: Callable[[Floats], Array]
    ) -> Array:
        """Predict a few rows at a time, so that many classes never fill the memory."""
        rows = codebook.prepare(raw, backend)
        best = codebook.search(rows, backend).best
        n_outputs = self.models.values.shape[1]
        parts = slices(max(len(best), 1), codebook.space.width + n_outputs)
        if isinstance(rows.values, SparseRows):  # Each part costs a pass over the nodes.
            parts = slices(max(len(best), 1), n_outputs, BLOCK_VALUES)
        kept = []
        with serial_blas(len(best) * codebook.space.width):
            for part in parts:
                estimates = self.models.estimate(
                    Rows(rows.values[part], rows.gaps), best[part], codebook
                )
                kept.append(keep(self.output.finish(estimates)))
        return np.concatenate(kept)
