import threading

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits, load_iris
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import train_test_split

from somwidget import METRICS, SOM, SOMClassifier
from somwidget._core.lattice import Lattice
from somwidget.analysis.labels import majority_labels

X, Y = load_iris(return_X_y=True)


def fixed(weights, **parameters):
    """A classifier on a chain of nodes that training does not move."""
    init = np.array([weights], float)
    return SOMClassifier(init=init, learning_rate=0, scaling="none", epochs=1, **parameters)


@pytest.mark.parametrize(
    ("y", "expected"),
    [
        (["b", "a", None, np.nan, "z"], ["a", None, None]),
        (pl.Series(["b", "a", None, "c", "z"]), ["a", "c", None]),
        (pd.Series([7, 7, None, 2**60 + 1, 9], dtype="Int64"), [7, 2**60 + 1, None]),
        (pd.Categorical(["b", "b", None, "a", "a"]), ["b", "a", None]),
        (["b", 1, "c", "c", "z"], [1, "c", None]),
        (np.array([True, False, True, True, True]), [False, True, None]),
    ],
)
def test_majority_labels_break_ties_by_order_and_skip_what_is_missing(y, expected):
    assert majority_labels(np.array([0, 0, 1, 1, -1]), y, Lattice(1, 3)).tolist() == [expected]


def test_the_map_is_the_plain_one_and_nodes_follow_their_majority():
    model, plain = SOMClassifier().fit(X, Y), SOM().fit(X)
    assert_array_equal(model.weights_, plain.weights_)
    assert_array_equal(model.assign(X)["node"], plain.labels_)
    votes = pd.crosstab(plain.labels_, Y).loc[plain.labels_].to_numpy()
    assert_array_equal(votes[np.arange(len(X)), model.predict(X)], votes.max(axis=1))
    assert_array_equal(model.predict_proba(X).argmax(axis=1), model.predict(X))
    assert_allclose(model.node_probabilities_.sum(axis=-1), 1)


def test_held_out_digits():
    train, test, y_train, y_test = train_test_split(*load_digits(return_X_y=True), random_state=0)
    assert SOMClassifier(20, epochs=20).fit(train, y_train).score(test, y_test) > 0.88


def test_a_node_without_rows_borrows_by_the_maps_metric_not_by_position(backend):
    weights, rows = [[10, 0], [1, 1], [0, 1], [1, 0.1]], [[10, 0], [0, 1]]
    for metric, expected in (("cosine", "flat"), ("euclidean", "steep")):
        model = fixed(weights, metric=metric, backend=backend).fit(rows, ["flat", "steep"])
        assert model.match([[1, 0.1]]).best == 3
        assert model.predict([[1, 0.1]]) == expected


@pytest.mark.parametrize("metric", METRICS)
def test_a_few_labels_are_enough(metric):
    few = np.where(np.arange(len(Y)) % 5 == 0, Y, np.nan)
    model = SOMClassifier(metric=metric, epochs=10).fit(X, few)
    assert model.classes_.tolist() == [0, 1, 2]
    assert model.score(X, Y) > 0.75


def test_an_empty_row_gets_the_class_shares():
    model = fixed([[0], [9]]).fit([0, 9, 9, 9], list("abbb"))
    assert model.predict([np.nan]) == "b"
    assert model.predict_proba([np.nan]).tolist() == [[0.25, 0.75]]
    assert model.score([0, 0, 0], ["a", "b", None], sample_weight=[3, 1, 9]) == 0.75


def test_one_labelled_node_labels_the_whole_map(backend):
    model = fixed([[0], [5], [9]], backend=backend).fit([9, 0], ["a", None])
    assert model.predict([0, 5, 9]).tolist() == ["a"] * 3


@pytest.mark.parametrize(
    ("y", "words"),
    [(None, "y is None"), (Y[1:], "each of the 150 rows"), (X[:, 0], "continuous"), ("y", "'y'")],
)
def test_wrong_labels_are_refused(y, words):
    with pytest.raises(ValueError, match=words):
        SOMClassifier().fit(X, y)


def test_a_failed_or_cancelled_fit_changes_nothing():
    model, cancel = SOMClassifier(), threading.Event()
    with pytest.raises(ValueError, match="both a label"):
        model.fit([np.nan, 1.0, 2.0], ["a", None, None])
    for _ in model.iter_fit(X, Y, cancel=cancel):
        cancel.set()
    with pytest.raises(NotFittedError):
        model.predict(X)
    assert not hasattr(model, "weights_")


def test_masked_and_nullable_labels_are_missing_ones():
    X, y = np.arange(6.0)[:, None] / 2, np.array([0, 9, 0, 1, 9, 1])
    for labels in (np.ma.masked_equal(y, 9), pd.Series(y, dtype="Int64").mask(y == 9)):
        classes = SOMClassifier(2).fit(X, labels).classes_
        assert (classes.tolist(), classes.dtype.kind) == ([0, 1], "i")
