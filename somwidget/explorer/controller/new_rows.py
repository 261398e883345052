"""New rows, placed on a finished map."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from ..._input import Table, read_matching_table, spread_positions
from ..data.column_plan import schema_for_new_rows
from ..data.table import DRAWN_ROWS
from .run import Run


def place_new_rows(run: Run, rows: Any) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Return each row's place and anomaly score on the final map, and the marks to draw."""
    som = run.frames[-1].som
    schema = schema_for_new_rows(run.plan, som)
    is_array = not run.table.has_names and run.table.sparse is None and not issparse(rows)
    if is_array and np.shape(rows)[1:] == (len(run.table.names),):
        # Whole rows of an array, of which the map may use some columns only.
        rows = pd.DataFrame(np.asarray(rows), columns=list(run.table.names))
        schema = replace(schema, names=run.columns)
    table = read_matching_table(rows, schema)
    found = som.assign(table)
    found["anomaly_score"] = scores = som.anomaly_score(table)
    found["anomaly"] = unusual = scores > 1

    groups = np.flatnonzero(unusual), np.flatnonzero(scores <= 1)
    drawn = np.concatenate(
        [group[spread_positions(len(group), DRAWN_ROWS // 2)] for group in groups]
    )
    return found, {
        "run": run.id,
        "rows": len(found),
        "anomalies": unusual.sum(),
        "points": run.coordinates.project(som.to_training_space(Table(table.take(drawn), schema))),
        "winners": found["node"].to_numpy()[drawn],
        "scores": scores[drawn],
    }
