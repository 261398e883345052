"""The layers that Python works out on the final map. js/tabs/answers.ts gives their type."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..._input import Table, spread_positions
from ..._sparse_rows import as_block
from ..._supervised.predictor import Classes
from ...analysis import density
from ...analysis.drawing import label_name
from ...classifier import SOMClassifier
from ...regressor import SOMRegressor
from ..controller.comparison import describe_difference, read_groups, share_difference
from ..controller.controller import Controller
from ..controller.run import Run
from ..controller.segmenting import final_winners
from .protocol import Message

_NAMES_PER_NODE, _LONGEST_NAME = 5, 60
_FEATURES_PER_NODE, _EXEMPLARS_PER_NODE = 6, 3


def layer(_: Controller, run: Run, question: Message) -> Message:
    """Give the layer that the question names."""
    return _LAYERS[question["name"]](run, question.get("options"))


def _prediction(run: Run, _: Any) -> Message:
    som, target = run.frames[-1].som, run.table.target
    name = "target" if target is None else target.name
    if isinstance(som, SOMRegressor):
        values = som.node_predictions_.reshape(run.lattice.n_nodes, -1)[:, 0]
        return {
            "caption": f"predicted {name} at the prototype",
            "values": values,
            "scale": "values",
        }
    if not isinstance(som, SOMClassifier) or not isinstance(output := som._taught.output, Classes):
        raise TypeError("This map was not trained on the target.")
    classes = list(map(label_name, som.classes_))
    chances = som.node_probabilities_.reshape(-1, len(classes))
    if len(classes) == 2:
        caption = f"probability of {name} = {classes[output.rarest]} at the prototype"
        values = chances[:, output.rarest]
        return {"caption": caption, "values": values, "scale": "values", "range": [0, values.max()]}
    caption = f"likeliest {name} at the prototype"
    return {"caption": caption, "levels": chances.argmax(axis=1), "classes": classes}


def _pmatrix(run: Run, _: Any) -> Message:
    found, note = _count_rows(run)
    caption = f"rows within {found.radius:.3g} of the prototype"
    return {"caption": caption, "values": found.counts, "scale": "counts", "note": note}


def _ustar(run: Run, _: Any) -> Message:
    found, note = _count_rows(run)
    values = density.ustar_matrix(run.frames[-1].som.umatrix(), found.counts)
    caption = "distance to neighbours, scaled by density"
    return {"caption": caption, "values": values, "scale": "umatrix", "note": note}


def _count_rows(run: Run) -> tuple[density.PMatrix, str]:
    som, rows, total = run.frames[-1].som, run.rows, run.table.n_rows
    some = spread_positions(rows.n_rows, density.affordable_rows(som.weights_))
    points = as_block(som.to_training_space(Table(rows.take(some), rows.schema)))
    note = "" if len(some) == total else f"{len(some):,} of {total:,} rows"
    return density.pmatrix(som.weights_, points), note


def _comparison(run: Run, given: Any) -> Message:
    table = run.table
    groups = read_groups(table, given)
    values, levels = 100 * share_difference(run, groups), table.groups(groups.column).levels
    reach = float(np.abs(np.nan_to_num(values)).max()) or 1
    return {
        "caption": describe_difference(table, groups),
        "values": values,
        "scale": "signed",
        "range": [-reach, reach],
        "note": f"red: {groups.first} is denser" + ", drawn rows only" * table.is_dask,
        "groups": {"chosen": groups, "columns": table.group_columns, "levels": levels},
    }


def _stars(run: Run, _: Any) -> Message:
    from ...plot._stars import _choose_features

    som = run.frames[-1].som
    chosen, total = _choose_features(som, None), len(run.features)
    return {
        "caption": "wedges run from the map's lowest value to its highest",
        "note": "" if len(chosen) == total else f"{len(chosen)} most varied of {total:,} features",
        "stars": {
            "names": [run.features[k] for k in chosen],
            "values": som.weights_.reshape(-1, total)[:, chosen],
        },
    }


def _row_names(run: Run, _: Any) -> Message:
    winners = final_winners(run)
    order = np.argsort(winners, kind="stable")
    edges = np.searchsorted(winners[order], np.arange(run.lattice.n_nodes + 1))
    counts = np.minimum(np.diff(edges), _NAMES_PER_NODE)
    ends = np.cumsum(counts)
    rows = order[np.repeat(edges[:-1] - ends + counts, counts) + np.arange(ends[-1])]
    names = [name[:_LONGEST_NAME] for name in run.table.row_names.at(rows)]
    return {
        "caption": "distance to neighbours",
        "values": run.frames[-1].fields["umatrix"],
        "scale": "umatrix",
        "rowNames": {
            "names": [names[end - n : end] for end, n in zip(ends, counts, strict=True)],
            "counts": np.diff(edges),
        },
    }


def _top_features(run: Run, _: Any) -> Message:
    frame, names = run.frames[-1], run.table.row_names
    # A map that was fitted on a bare matrix takes the table's names.
    shown = dict(zip(frame.som.feature_names_, run.features, strict=True))
    top = frame.som.top_features(_FEATURES_PER_NODE).to_numpy()
    nearest = frame.som.exemplars(run.rows, _EXEMPLARS_PER_NODE)["position"]
    exemplars: list[list[str]] = [[] for _ in top]
    for node, name in zip(nearest.index, names.at(nearest.to_numpy()), strict=True):
        exemplars[node].append(name[:_LONGEST_NAME] if names.are_given else f"row {name}")
    return {
        "caption": "distance to neighbours",
        "values": frame.fields["umatrix"],
        "scale": "umatrix",
        "topFeatures": {
            "names": [[shown[n][:_LONGEST_NAME] for n in own if isinstance(n, str)] for own in top],
            "exemplars": exemplars,
        },
    }


_LAYERS: dict[str, Callable[[Run, Any], Message]] = {
    "prediction": _prediction,
    "pmatrix": _pmatrix,
    "ustar": _ustar,
    "comparison": _comparison,
    "star_glyphs": _stars,
    "row_names": _row_names,
    "top_features": _top_features,
}
