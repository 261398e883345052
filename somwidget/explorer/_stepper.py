"""Online training replayed one row at a time."""

import threading

import numpy as np

from .._core.records import Step
from ._protocol import Message
from ._run import Run

_SHOWN_FEATURES = 6


class Stepper:
    """The updates of `run` from the end of epoch `after` on."""

    def __init__(self, run: Run, after: int) -> None:
        self.run = run
        self.after = after
        self._steps = run.som.iter_steps(run.data, after + 1, lengths=run.source.lengths)
        self._lock = threading.Lock()

    def advance(self) -> tuple[Step, Message] | None:
        """Return the next update and what the browser draws of it, or None after the last."""
        with self._lock:
            step = next((step for step in self._steps if step.winner >= 0), None)
        if step is None:
            return None
        self.after = step.epoch - 1
        return step, self._describe(step)

    def _describe(self, step: Step) -> Message:
        run, place = self.run, self.run.stage.place
        winner = divmod(step.winner, run.stage.lattice.cols)
        numbers = zip(
            run.columns, step.target, step.before[winner], step.after[winner], strict=True
        )
        keys = "name", "row", "before", "after"
        return {
            "run": run.id,
            "epoch": step.epoch,
            "position": step.position,
            "row": str(run.source.table.index[step.row]),
            "winner": step.winner,
            "distance": step.distance,
            "sigma": step.sigma,
            "rate": step.learning_rate,
            "point": place(step.target),
            "before": place(step.before),
            "after": place(step.after),
            "strength": step.strength.astype(np.float32),
            "moves": np.linalg.norm(step.after - step.before, axis=-1),
            "numbers": [dict(zip(keys, n, strict=True)) for n in list(numbers)[:_SHOWN_FEATURES]],
        }
