import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import is_classifier
from sklearn.datasets import load_iris, make_blobs

from somwidget import SOM, SizeSearch, SOMClassifier, TemporalSOM

X, Y = load_iris(return_X_y=True)


def test_default_sides_surround_the_rule_and_the_best_is_trained_on_all_rows():
    som = SOM(epochs=10, init="sample", random_state=5)
    search = SizeSearch(som).fit(X)
    results = search.results_
    assert list(results) == ["side", "quantization_error", "topographic_error", "score"]
    assert results["side"].tolist() == [6, 7, 8, 9, 10]
    best = results["score"].idxmin()
    assert search.best_side_ == results["side"][best]
    expected = SOM(search.best_side_, epochs=10, init="sample", random_state=5 + best).fit(X)
    assert_array_equal(search.best_estimator_.weights_, expected.weights_)
    assert (som.shape, hasattr(som, "weights_")) == (None, False)


@pytest.mark.parametrize("topology", ["hex", "square"])
@pytest.mark.parametrize(
    "rows",
    [X, np.random.default_rng(0).normal(size=(500, 20)), make_blobs(500, random_state=0)[0]],
    ids=["iris", "noise", "blobs"],
)
def test_tiny_maps_do_not_win(rows, topology):
    search = SizeSearch(SOM(topology=topology, epochs=20), sizes=[1, 2, 3, 8, 12]).fit(rows)
    assert search.best_side_ >= 8


def test_either_error_can_decide_alone():
    for criterion in ("quantization_error", "topographic_error"):
        search = SizeSearch(SOM(epochs=10), [4, 6, 12], criterion=criterion, holdout=0).fit(X)
        errors = search.results_.set_index("side")[criterion]
        assert errors[search.best_side_] == errors.min()
        assert_allclose(errors.min(), getattr(search.best_estimator_, criterion)(X))


def test_held_out_rows_show_that_a_huge_map_only_memorises():
    seen, unseen = (SizeSearch(SOM(), [40], holdout=h).fit(X).results_ for h in (0, 0.2))
    assert unseen["quantization_error"][0] > 3 * seen["quantization_error"][0]


def test_a_messy_frame_gives_the_clean_arrays_result():
    frame = pd.DataFrame(X, columns=list("abcd")).assign(counter=range(150), kind="iris")
    messy, clean = (SizeSearch(SOM(epochs=5), [4, 6]).fit(rows) for rows in (frame, X))
    pd.testing.assert_frame_equal(messy.results_, clean.results_)
    assert messy.best_estimator_.feature_names_ == list("abcd")


def test_other_kinds_of_map():
    assert SizeSearch(SOMClassifier(), [5, 7]).fit(X, Y).score(X, Y) > 0.9
    temporal = SizeSearch(TemporalSOM(toroidal=True), [5]).fit(X, lengths=[50, 100])
    assert temporal.best_estimator_.lattice_.shape == (6, 5)
    expected = temporal.best_estimator_.quantization_error(X, lengths=[50, 100])
    assert temporal.results_["quantization_error"][0] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("search", "words"),
    [
        (SizeSearch(SOM), "must be a SOM"),
        (SizeSearch(sizes=[]), "empty"),
        (SizeSearch(sizes=5), "list of sides"),
        (SizeSearch(sizes=[4, 0]), "got 0"),
        (SizeSearch(sizes=[4, 5000]), "past the limit"),
        (SizeSearch(criterion="te"), "'topographic_error'"),
    ],
)
def test_wrong_settings_are_refused(search, words):
    with pytest.raises((ValueError, TypeError), match=words):
        search.fit(X)


def test_a_search_over_classifiers_is_a_classifier():
    search = SizeSearch(SOMClassifier(epochs=2), sizes=[2])
    assert is_classifier(search)
    assert search.fit([[0.5], [1.5], [9.5]], list("aab")).classes_.tolist() == ["a", "b"]


@pytest.mark.parametrize("kind", [SOM, SOMClassifier])
def test_rows_of_weight_zero_play_no_part_in_the_search(kind):
    table = pd.DataFrame(X).assign(label=Y.astype(str), count=1 + np.arange(len(X)) % 3)
    padded = pd.concat([table, table.assign(count=0).replace(5.0, 50.0)])
    plain, weighted = (
        SizeSearch(kind(epochs=3)).fit(rows, "label", sample_weight="count")
        for rows in (table, padded)
    )
    assert weighted.results_["side"].tolist() == [7, 8, 9, 10, 11]  # as for 300 rows
    assert_allclose(weighted.results_, plain.results_, atol=1e-3)
    assert "count" not in weighted.best_estimator_.feature_names_


def test_only_a_search_over_classifiers_gives_probabilities():
    search = SizeSearch(SOMClassifier(epochs=3), [3]).fit(X, Y)
    assert_array_equal(search.predict_proba(X), search.best_estimator_.predict_proba(X))
    assert not hasattr(SizeSearch(), "predict_proba")
