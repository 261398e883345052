"""Online training replayed one row at a time."""

import threading
from typing import Any

import numpy as np

from ..._core.records import Step
from .run import Run

_SHOWN_FEATURES = 6


class Stepper:
    """The updates of `run` from the end of epoch `after` on."""

    def __init__(self, run: Run, after: int) -> None:
        self.run = run
        self.last_whole_epoch = after
        self._steps = run.som.iter_steps(run.data, after + 1, **run.fit_keywords)
        self._lock = threading.Lock()

    def advance(self) -> tuple[Step, dict[str, Any]] | None:
        """Return the next update and what the browser draws of it, or None after the last."""
        with self._lock:
            step = next((step for step in self._steps if step.winner >= 0), None)
        if step is None:
            return None
        self.last_whole_epoch = step.epoch - 1
        return step, self._describe(step)

    def _describe(self, step: Step) -> dict[str, Any]:
        run, project = self.run, self.run.coordinates.project
        before, after = (w.reshape(run.lattice.n_nodes, -1) for w in (step.before, step.after))
        numbers = zip(
            run.features, step.target, before[step.winner], after[step.winner], strict=True
        )
        keys = "name", "row", "before", "after"
        return {
            "run": run.id,
            "epoch": step.epoch,
            "position": step.position,
            "row": str(run.table.loaded.index[step.row]),
            "winner": step.winner,
            "distance": step.distance,
            "sigma": step.sigma,
            "rate": step.learning_rate,
            "point": project(step.target),
            "before": project(step.before),
            "after": project(step.after),
            "strength": step.strength.astype(np.float32),
            "moves": np.linalg.norm(step.after - step.before, axis=-1),
            "numbers": [dict(zip(keys, n, strict=True)) for n in list(numbers)[:_SHOWN_FEATURES]],
        }
