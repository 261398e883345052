"""About 1% of ordinary new rows score above 1, and every glitch does."""

import pickle

import numpy as np
import pandas as pd
import pytest

from somwidget import SOM, TemporalSOM


def flagged(som, rows):
    return (som.anomaly_score(rows) > 1).mean()


@pytest.mark.parametrize("shape", [(40, 3), (100, 200), (300, 1000), (2000, 1), (5000, 12)])
@pytest.mark.parametrize("law", ["normal", "lognormal"])
def test_about_one_in_a_hundred_new_rows_is_unusual(shape, law):
    draw = getattr(np.random.default_rng(0), law)
    shares = [flagged(SOM().fit(draw(size=shape)), draw(size=(1000, shape[1]))) for _ in range(5)]
    assert 0.003 < np.mean(shares) < 0.025
    assert max(shares) <= 0.06


@pytest.mark.parametrize(
    "params",
    [
        *({"metric": metric} for metric in ("manhattan", "cosine", "correlation")),
        {"algorithm": "online", "random_state": 0},
        {"shape": 3},
        {"shape": 30},
        {"sigma": 0},
        {"sigma": (4, 4)},
        {"topology": "sphere"},
    ],
    ids=str,
)
def test_that_holds_on_wide_rows_under_other_settings(params):
    rng = np.random.default_rng(0)
    som = SOM(**params).fit(rng.normal(size=(300, 150)))
    assert 0 < flagged(som, rng.normal(size=(3000, 150))) < 0.05


@pytest.mark.parametrize("training_gaps", [0, 0.3])
def test_a_row_with_gaps_is_compared_with_its_like(training_gaps):
    rng = np.random.default_rng(0)

    def rows(gaps):
        return np.where(rng.random((3000, 20)) < gaps, np.nan, rng.normal(size=(3000, 20)))

    som = SOM().fit(rows(training_gaps))
    assert flagged(som, 2.2 * rows(0.6)) > 0.7
    assert all(0.003 < flagged(som, rows(gaps)) < 0.025 for gaps in (0, 0.2, 0.6, 0.85))


@pytest.mark.parametrize(("value", "count"), [(65535, 30), (65535, 400), (40, 90), (1e300, 1)])
@pytest.mark.parametrize("column", ["normal", "flag", "constant"])
def test_every_glitch_is_unusual(value, count, column):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 6))
    X[:, 2] = {"normal": X[:, 2], "flag": X[:, 2] > 0, "constant": 5}[column]
    X[:count, 2] = value
    scores = SOM().fit(X).anomaly_score(X)
    is_a_flag = column == "constant" and value == 40  # two plain values, and neither is wrong
    share = (scores[:count] > 1).mean()
    assert share < 0.1 if is_a_flag else share == 1
    assert (scores[count:] > 1).mean() < 0.02


def test_a_survey_of_few_distinct_answers_is_not_all_unusual():
    rng = np.random.default_rng(0)
    answers = pd.DataFrame(rng.choice(["yes", "no", "maybe"], (4000, 4), p=[0.6, 0.3, 0.1]))
    assert flagged(SOM().fit(answers[:2000]), answers[2000:]) < 0.025


def test_a_temporal_map_allows_for_its_context():
    rng, time = np.random.default_rng(0), np.arange(8000) / 9
    X = np.column_stack([np.sin(time), np.cos(time)]) + rng.normal(0, 0.2, (8000, 2))
    assert 0.004 < flagged(TemporalSOM().fit(X[:3000]), X[3000:]) < 0.02


def test_a_pickled_map_holds_no_training_row():
    X = np.random.default_rng(0).normal(size=(200, 3))
    content = pickle.dumps(SOM().fit(X))
    assert not any(row.tobytes() in content for row in X)
