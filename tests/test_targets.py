"""Labels are paired with the right rows, and are never among the features."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from somwidget import SizeSearch, SOMClassifier
from somwidget._input import ColumnChoice, align_labels, read_training_table, target_copies
from somwidget.plot._inputs import take_sample

N = 400
RNG = np.random.default_rng(0)
MEASURED = pd.DataFrame(RNG.normal(size=(N, 2)), columns=["a", "b"])
CLASSES = pd.Series(RNG.integers(0, 3, N))
PRICES = pd.Series(RNG.uniform(1, 9, N))


def left_out(frame, target, **choice):
    return read_training_table(frame, ColumnChoice(target=target, **choice)).left_out


@pytest.mark.parametrize(
    ("target", "copy"),
    [
        (CLASSES, CLASSES),
        (CLASSES.tolist(), CLASSES.map({0: 7.5, 1: -1, 2: 3})),
        (CLASSES.to_numpy(), CLASSES.map({0: "b", 1: "c", 2: "a"})),
        (CLASSES.map({0: "b", 1: "c", 2: None}), CLASSES.mask(RNG.random(N) < 0.3)),
        (np.arange(N) == 5, np.arange(N) == 5),
        (PRICES, PRICES),
        (PRICES, PRICES.astype(np.float32)),
        (PRICES, -np.log(PRICES).mask(RNG.random(N) < 0.3)),
        (np.c_[CLASSES, PRICES], PRICES),
    ],
)
def test_a_copy_of_the_target_is_left_out_even_if_it_is_named(target, copy):
    frame = MEASURED.assign(copy=copy)
    for choice in ({}, {"columns": ["copy", "a", "b"]}, {"include": ["copy"]}):
        assert left_out(frame, target, **choice) == {"copy": "target"}


@pytest.mark.parametrize(
    ("target", "column"),
    [
        (CLASSES, CLASSES.where(np.arange(N) != 301, (CLASSES + 1) % 3)),
        (CLASSES, CLASSES > 0),
        (CLASSES > 0, CLASSES),
        (CLASSES, CLASSES.where(CLASSES == 1)),
        (PRICES, PRICES + RNG.normal(0, 0.05, N)),
        (np.repeat(PRICES[:100], 4), np.repeat(PRICES[100:200], 4).to_numpy()),
    ],
)
def test_a_good_predictor_is_no_copy(target, column):
    assert left_out(MEASURED.assign(column=column), target) == {}


def test_a_handful_of_rows_show_a_copy_only_by_its_name():
    frame = pd.DataFrame({"x": [0.5, 0.7, 5.1, 5.3], "flag": [0, 0, 1, 1]})
    assert left_out(frame, ["a", "a", "b", "b"]) == left_out(frame, [1.0, 2.0, 3.0, 4.0]) == {}
    assert left_out(frame, frame["flag"]) == {"flag": "target"}


def test_the_copies_in_an_array_are_found_by_position():
    table = read_training_table(np.c_[MEASURED, 2 - CLASSES], ColumnChoice(target=CLASSES))
    assert (table.schema.n_columns, target_copies(table, CLASSES)) == (3, [2])


@pytest.mark.parametrize(
    ("own", "index", "expected"),
    [
        (list("cab"), list("abc"), [1, 2, 0]),
        ([2, 0, 1], range(3), [1, 2, 0]),
        (range(3), [2, 0, 1], [2, 0, 1]),
        (list("aab"), list("aab"), [0, 1, 2]),
        (range(3), [7, 0, 9], [0, 1, 2]),
        ([7, 0, 9], range(3), [0, 1, 2]),
        (list("cab"), None, [0, 1, 2]),
    ],
)
def test_labels_follow_the_index_where_both_sides_have_one(own, index, expected):
    y, index = pd.Series([0, 1, 2], own), None if index is None else pd.Index(index)
    assert_array_equal(align_labels(y, index, 3), expected)
    assert_array_equal(align_labels(y.to_frame(), index, 3).iloc[:, 0], expected)


@pytest.mark.parametrize(("own", "index"), [("abd", "abc"), ("aba", "aab")])
def test_labels_that_could_be_mismatched_are_refused_with_a_fix(own, index):
    y, index = pd.Series([0, 1, 2], list(own)), pd.Index(list(index))
    with pytest.raises(ValueError, match=r"pass y\.to_numpy\(\)"):
        align_labels(y, index, 3)
    assert_array_equal(align_labels(y.to_numpy(), index, 3), y)


def test_labels_of_more_rows_are_refused_with_a_fix():
    X = MEASURED[MEASURED["a"] > 0]
    with pytest.raises(ValueError, match=r"pass y\.loc\[X\.index\]"):
        align_labels(CLASSES, X.index, len(X))
    assert align_labels(CLASSES.loc[X.index], X.index, len(X)).index.equals(X.index)


def test_every_method_pairs_shuffled_labels_with_their_rows():
    X = MEASURED.set_axis([f"row{k}" for k in range(N)])
    y = (X["a"] > 0).map({True: "high", False: "low"}).rename("side")
    shuffled = y.sample(frac=1, random_state=0)
    model, expected = (SOMClassifier(4, epochs=5).fit(X, labels) for labels in (shuffled, y))
    assert_array_equal(model.predict(X), expected.predict(X))
    assert model.score(X, shuffled) == model.score(X, y) > 0.9
    assert_array_equal(model.label_nodes(X, shuffled), model.label_nodes(X, y))
    search = SizeSearch(SOMClassifier(epochs=5), sizes=[4]).fit(X.assign(copy=y), shuffled)
    assert search.best_estimator_.feature_names_ == ["a", "b"]
    drawn, wanted = (take_sample(model, X, labels).colouring.codes for labels in (shuffled, y))
    assert_array_equal(drawn, wanted)
