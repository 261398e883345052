"""New rows laid over a finished map."""

from typing import Any

import numpy as np
import pandas as pd

from .._input import Schema, read_matching_table, spread_positions
from ._protocol import Message
from ._run import Run
from ._source import DRAWN_ROWS


def lay_over(run: Run, rows: Any) -> tuple[pd.DataFrame, Message]:
    """Return each row's place and anomaly score on the final map, and the marks to draw."""
    som = run.frames[-1].som
    names = run.columns if run.source.has_names or som.scaler_.columns else None
    if not run.source.has_names and np.shape(rows)[1:] == (len(run.source.names),):
        rows = pd.DataFrame(np.asarray(rows), columns=list(run.source.names))
        names = run.columns
    table = read_matching_table(rows, Schema(len(run.columns), names))
    found = som.assign(table.values)
    found["anomaly_score"] = scores = som.anomaly_score(table.values)
    found["anomaly"] = unusual = scores > 1
    if table.index is not None:
        found.index = table.index

    groups = np.flatnonzero(unusual), np.flatnonzero(scores <= 1)
    drawn = np.concatenate(
        [group[spread_positions(len(group), DRAWN_ROWS // 2)] for group in groups]
    )
    return found, {
        "run": run.id,
        "rows": len(found),
        "anomalies": unusual.sum(),
        "points": run.stage.place(som.to_training_space(table.values[drawn])),
        "winners": found["node"].to_numpy()[drawn],
        "scores": scores[drawn],
    }
