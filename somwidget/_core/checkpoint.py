"""All that a fit needs, beside its nodes, to go on from an epoch."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from .schedules import PlanState


class RowsSignature(NamedTuple):
    """Numbers that tell the training rows from others, without giving any row away.

    `order` is 0 unless the order of the rows matters to the fit.
    """

    n_rows: int
    values: float
    order: float

    def check(self, given: "RowsSignature") -> None:
        """Raise unless the `given` rows are these."""
        if given.n_rows != self.n_rows:
            raise other_rows(f"X has {given.n_rows:,} rows, and the fit had {self.n_rows:,}")
        if not math.isclose(given.values, self.values, rel_tol=1e-11):
            raise other_rows("X or its sample_weight has other values than the fit had")
        if not math.isclose(given.order, self.order, rel_tol=1e-9):
            raise other_rows("X is in another order, which matters to an online or temporal fit")


class Checkpoint(NamedTuple):
    """The state of a fit after an `epoch`. `history` may go on beyond it."""

    epoch: int
    plan: PlanState
    seed: int
    signature: RowsSignature
    history: Sequence[Sequence[float]]


def other_rows(cause: str) -> ValueError:
    """Return the refusal to resume on rows that the fit did not have."""
    return ValueError(
        f"resume needs the rows and settings of the interrupted fit, but {cause}. To learn from "
        "new rows, use partial_fit."
    )
