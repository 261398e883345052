import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from sklearn.calibration import calibration_curve
from sklearn.datasets import load_digits, load_iris
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier

from somwidget import METRICS, SOMClassifier
from somwidget._core.lattice import Lattice
from somwidget._supervised import examples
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


def test_the_likeliest_class_is_predicted():
    model = SOMClassifier().fit(X, Y)
    assert_array_equal(model.predict_proba(X).argmax(axis=1), model.predict(X))
    assert_allclose(model.predict_proba(X).sum(axis=-1), 1)
    assert_allclose(model.node_probabilities_.sum(axis=-1), 1)


@pytest.mark.parametrize(("n_classes", "rarity"), [(2, 0), (2, 4), (4, 0)])
def test_probabilities_are_near_the_true_ones(n_classes, rarity):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(12_000, 6))
    logits = np.column_stack([rows[:, 0] ** 2 - rarity, 1.5 * rows[:, 1:n_classes]])
    true = softmax(logits, axis=1)
    y = (true.cumsum(axis=1) < rng.random((len(rows), 1))).sum(axis=1)
    found = SOMClassifier().fit(rows[:2000], y[:2000]).predict_proba(rows[2000:])
    assert log_loss(y[2000:], found) < log_loss(y[2000:], true[2000:]) + 0.02 * n_classes
    happened, said = calibration_curve(y[2000:] == 0, found[:, 0], n_bins=5, strategy="quantile")
    assert np.abs(said - happened).mean() < 0.03


def test_noise_gives_the_class_shares():
    rng = np.random.default_rng(0)
    rows, y = rng.normal(size=(1300, 30)), rng.random(1300) < 0.3
    found = SOMClassifier().fit(rows[:300], y[:300]).predict_proba(rows[300:])
    assert log_loss(y[300:], found) < log_loss(y[300:], np.full(1000, 0.3)) + 0.04


def test_a_rare_class_outlasts_the_sampling_of_large_data(monkeypatch):
    monkeypatch.setattr(examples, "_MOST_ROWS", (300, 300))
    rows, y = np.random.default_rng(0).normal(size=(6000, 2)), np.arange(6000) < 15
    rows[y] += 6
    model = SOMClassifier().fit(rows, y)
    assert model.predict(rows)[y].mean() > 0.7
    assert model.predict_proba(rows)[:, 1].mean() == pytest.approx(y.mean(), abs=0.004)


def test_held_out_digits():
    train, test, y_train, y_test = train_test_split(*load_digits(return_X_y=True), random_state=0)
    assert SOMClassifier(20, epochs=20).fit(train, y_train).score(test, y_test) > 0.95


@pytest.mark.parametrize("metric", METRICS)
def test_a_few_labels_are_enough(metric):
    few = np.where(np.arange(len(Y)) % 5 == 0, Y, np.nan)
    model = SOMClassifier(metric=metric, epochs=10).fit(X, few)
    assert model.classes_.tolist() == [0, 1, 2]
    assert model.score(X, Y) > 0.75


def test_one_label_for_each_class_is_enough():
    gains = []
    for first in range(10):  # which three rows are labelled matters more than the method
        known = np.arange(len(Y)) % 50 == first
        model = SOMClassifier().fit(X, np.where(known, Y, np.nan))
        rows = model.to_training_space(X)
        nearest = KNeighborsClassifier(1).fit(rows[known], Y[known])
        gains.append(model.score(X, Y) - nearest.score(rows, Y))
    assert np.mean(gains) > -0.04
    assert SOMClassifier().fit([0.0, 9.0], ["a", "b"]).predict([1, 8]).tolist() == ["a", "b"]


def test_an_empty_row_gets_the_class_shares():
    model = fixed([[0], [9]]).fit([0, 9, 9, 9], list("abbb"))
    assert model.predict([np.nan]) == "b"
    assert model.predict_proba([np.nan]).tolist() == [[0.25, 0.75]]
    assert model.score([0, 0, 0], ["a", "b", None], sample_weight=[3, 1, 9]) == 0.75


@pytest.mark.parametrize(
    ("y", "words"),
    [(None, "y is None"), (Y[1:], "each of the 150 rows"), (X[:, 0], "continuous"), ("y", "'y'")],
)
def test_wrong_labels_are_refused(y, words):
    with pytest.raises(ValueError, match=words):
        SOMClassifier().fit(X, y)


def test_masked_and_nullable_labels_are_missing_ones():
    X, y = np.arange(6.0)[:, None] / 2, np.array([0, 9, 0, 1, 9, 1])
    for labels in (np.ma.masked_equal(y, 9), pd.Series(y, dtype="Int64").mask(y == 9)):
        classes = SOMClassifier(2).fit(X, labels).classes_
        assert (classes.tolist(), classes.dtype.kind) == ([0, 1], "i")
