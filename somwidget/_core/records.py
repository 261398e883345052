"""What training reports as it goes, and what it leaves behind."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .._types import Array, Floats
from ..analysis.clusters import Links
from ..analysis.linkage import Linkage
from .anomaly import AnomalyCalibration, AnomalyScale
from .checkpoint import Checkpoint
from .codebook import Codebook
from .outcome import LazyLinkage
from .reservoir import Reservoir

FORMAT_VERSION = 2
HISTORY_COLUMNS = ("quantization_error", "topographic_error", "sigma", "learning_rate", "rows")


@dataclass(frozen=True, eq=False)
class Epoch:
    """The map after one epoch. `SOM.at` turns it into a map that can be queried and resumed.

    Attributes
    ----------
    index : int
        The number of epochs done; 0 is the initial map.
    quantization_error, topographic_error : float
        QE and TE on the rows that the next epoch sees: all of them, except in the early epochs of
        a subsampled fit.
    sigma, learning_rate : float
        Those that the epoch used, or for the initial map the first epoch's.
    rows : int
        How many rows that epoch saw.
    hits : ndarray
        How many of the rows that were measured have each node as their best matching unit.
    codebook, checkpoint
        The prototypes and the state of training, which `SOM.at` reads.
    """

    index: int
    quantization_error: float
    topographic_error: float
    sigma: float
    learning_rate: float
    rows: int
    hits: Array = field(repr=False)
    codebook: Codebook = field(repr=False)
    checkpoint: Checkpoint = field(repr=False)

    @property
    def weights(self) -> Floats:
        """The prototypes in training space, shape (rows, cols, features)."""
        return self.codebook.weights


@dataclass(frozen=True, eq=False)
class Step:
    """One row of online training.

    Attributes
    ----------
    epoch, position : int
        The epoch, and the row's turn within it.
    row : int
        The row's position in the data.
    winner : int
        Its best matching unit. A row with no value has −1 and moves nothing.
    distance : float
        The distance from the row to that node.
    sigma, learning_rate : float
        Those of this step.
    strength : ndarray
        The neighbourhood function at each node. A node moves by `learning_rate` times its
        strength of the way to `target`.
    target : ndarray
        The row in training space, fitted to the winner where the metric asks for that.
    before, after : ndarray
        The prototypes before and after the step.
    """

    epoch: int
    position: int
    row: int
    winner: int
    distance: float
    sigma: float
    learning_rate: float
    strength: Floats = field(repr=False)
    target: Floats = field(repr=False)
    before: Floats = field(repr=False)
    after: Floats = field(repr=False)


@dataclass(frozen=True, eq=False)
class Fit:
    """All that a fitted estimator has learned. A map that was not trained has a codebook only.

    `history` has a line per epoch and the `HISTORY_COLUMNS`. `format_version` is that of the
    release that made the map, whose default clusters it keeps. An unfinished map has a
    `checkpoint`, and one that learns from a stream a `reservoir`.
    """

    codebook: Codebook
    notes: tuple[str, ...] = ()
    history: Floats | None = None
    labels: Any = None
    links: Links | None = None
    anomalies: AnomalyScale | AnomalyCalibration | None = None
    format_version: int = FORMAT_VERSION
    checkpoint: Checkpoint | None = None
    reservoir: Reservoir | None = None
    linked: Linkage | LazyLinkage | None = None

    @property
    def linkage(self) -> Linkage | None:
        """The gaps between the nodes' rows, which clusters follow."""
        return self.linked.found if isinstance(self.linked, LazyLinkage) else self.linked

    @property
    def anomaly_scale(self) -> AnomalyScale | None:
        """What `anomaly_score` divides by."""
        found = self.anomalies
        return found.scale if isinstance(found, AnomalyCalibration) else found

    def __getstate__(self) -> dict[str, Any]:
        # A reservoir, or the lazy labels of a Dask fit, would take training rows along.
        lazy = not isinstance(self.labels, np.ndarray)
        return {**vars(self), "labels": None if lazy else self.labels, "reservoir": None}
