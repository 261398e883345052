"""New rows, placed on a finished map."""

from typing import Any

import numpy as np
import pandas as pd

from ..._input import Schema, read_matching_table, spread_positions
from ..data.table import DRAWN_ROWS
from .run import Run


def place_new_rows(run: Run, rows: Any) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Return each row's place and anomaly score on the final map, and the marks to draw."""
    som = run.frames[-1].som
    names = run.columns if run.table.has_names or som.scaler_.columns else None
    if not run.table.has_names and np.shape(rows)[1:] == (len(run.table.names),):
        rows = pd.DataFrame(np.asarray(rows), columns=list(run.table.names))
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
        "points": run.coordinates.project(som.to_training_space(table.values[drawn])),
        "winners": found["node"].to_numpy()[drawn],
        "scores": scores[drawn],
    }
