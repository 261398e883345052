"""How well a run's settings predict rows that they were not trained on."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn import metrics

from ..._supervised.targets import read_classes, read_numbers
from ..._types import Floats, Ints
from ...classifier import SOMClassifier
from .run import Run

_FOLDS = 5
# From this many rows on, one fold says enough. Past the second limit, a sample is used.
_ROWS_FOR_ONE_FOLD, _MOST_ROWS = 10_000, 100_000


class HeldOutScore(NamedTuple):
    """A row for each measure with the columns "map" and "baseline", and how they were taken."""

    table: pd.DataFrame
    method: str


def held_out_score(run: Run) -> HeldOutScore:
    """Train the run's estimator anew without some rows, and predict those.

    The baseline gives every row the commonest class, or the mean, of the same training rows.
    """
    table, target = run.table, run.table.target
    if target is None or not isinstance(run.som, target.kind):
        raise ValueError("This map predicts nothing. Open the explorer with target=.")
    is_classes = target.kind is SOMClassifier
    if is_classes:
        codes, classes = read_classes(target.loaded, len(target.loaded))
        truth = np.where(codes < 0, np.nan, codes)
    else:
        truth = read_numbers(target.loaded, len(target.loaded))
    rows = np.sort(np.random.default_rng(0).permutation(len(truth))[:_MOST_ROWS])
    folds = _folds(truth[rows], by_class=is_classes)
    n_folds = _FOLDS if (folds >= 0).sum() < _ROWS_FOR_ONE_FOLD else 1
    tested, predicted, baseline = [], [], []
    for fold in range(n_folds):
        train, test = rows[folds != fold], rows[folds == fold]
        som = type(run.som)(**run.som.get_params(deep=False) | {"verbose": False})
        for _ in som.iter_fit(table.rows_like(run.data, train), truth[train], cancel=run.cancelled):
            pass
        if run.cancelled.is_set():
            raise RuntimeError("The settings changed before the score was ready.")
        held_out = table.rows_like(run.data, test)
        if isinstance(som, SOMClassifier):
            guesses = np.zeros((2, len(test), len(classes)))
            seen = som.classes_.astype(int)
            guesses[0][:, seen], guesses[1][:, seen] = som.predict_proba(held_out), som.class_prior_
        else:
            guesses = np.stack(
                [som.predict(held_out), np.full(len(test), np.nanmean(truth[train]))]
            )
        tested.append(truth[test])
        predicted.append(guesses[0])
        baseline.append(guesses[1])
    true = np.concatenate(tested)
    measure = _class_measures if is_classes else _number_measures
    scores = pd.DataFrame(
        {
            "map": measure(true, np.concatenate(predicted)),
            "baseline": measure(true, np.concatenate(baseline)),
        }
    )
    if "AUC" in scores.index:
        scores.loc["AUC", "baseline"] = 0.5  # the folds' slightly different priors rank nothing
    method = f"Each of {len(true):,} rows was predicted by a map with these settings that was "
    method += "trained on four fifths of the rows, without it."
    if n_folds == 1:
        method = f"{len(true):,} random rows were predicted by a map with these settings that was "
        method += f"trained on {len(train):,} others."
    guess = "the commonest class" if is_classes else "the mean"
    return HeldOutScore(scores.rename_axis("measure"), f"{method} The baseline predicts {guess}.")


def _folds(truth: Floats, *, by_class: bool) -> Ints:
    """Return a random fold for each row, with every class spread evenly; −1 without a target."""
    known = np.random.default_rng(0).permutation(np.flatnonzero(~np.isnan(truth)))
    if len(known) < 2 * _FOLDS:
        raise ValueError(
            f"A score needs {2 * _FOLDS} rows with a target, and there are {len(known)}."
        )
    if by_class:
        known = known[np.argsort(truth[known], kind="stable")]
    folds = np.full(len(truth), -1)
    folds[known] = np.arange(len(known)) % _FOLDS
    return folds


def _class_measures(true: Floats, probabilities: Floats) -> dict[str, float]:
    is_right = probabilities.argmax(axis=1) == true
    found = {
        "accuracy": is_right.mean(),
        "balanced accuracy": pd.Series(is_right).groupby(true).mean().mean(),
    }
    if probabilities.shape[1] == len(np.unique(true)) == 2:
        found["AUC"] = metrics.roc_auc_score(true, probabilities[:, 1])
    return found


def _number_measures(true: Floats, predicted: Floats) -> dict[str, float]:
    return {
        "R²": metrics.r2_score(true, predicted),
        "mean absolute error": metrics.mean_absolute_error(true, predicted),
    }
