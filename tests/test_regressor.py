import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_friedman1
from sklearn.metrics import r2_score
from sklearn.neighbors import KNeighborsRegressor

from somwidget import SOMRegressor, load

X, Y = make_friedman1(1500, noise=0.5, random_state=0)
TRAIN, TEST = slice(1000), slice(1000, None)
FRAME = pd.DataFrame(X, columns=list("abcdefghij")).assign(first=Y, second=1e6 * X[:, 7] * X[:, 8])


def test_it_beats_nearest_neighbours_where_columns_are_idle():
    model, peer = (m.fit(X[TRAIN], Y[TRAIN]) for m in (SOMRegressor(), KNeighborsRegressor()))
    assert model.score(X[TEST], Y[TEST]) > peer.score(X[TEST], Y[TEST]) + 0.15
    assert model.score(X, Y, X[:, 0]) == r2_score(Y, model.predict(X), sample_weight=X[:, 0])


def test_several_targets_may_have_their_own_units_and_gaps(tmp_path):
    names, train = ["first", "second"], FRAME[TRAIN].copy()
    train.loc[::2, "first"] = train.loc[::3, "second"] = np.nan
    model = SOMRegressor().fit(train, train.columns[-2:])
    predicted = model.predict(FRAME[TEST])
    assert r2_score(FRAME[names][TEST], predicted, multioutput="raw_values").min() > 0.75
    assert model.node_predictions_.shape == (*model.lattice_.shape, 2)
    assert model.score(train, names[::-1]) == model.score(train, names)
    with pytest.raises(ValueError, match="predicts 2 target"):
        model.score(train, "first")
    model.save(tmp_path / "map.json")
    assert_array_equal(load(tmp_path / "map.json").predict(FRAME[TEST]), predicted)


def test_predictions_have_the_shape_of_y():
    for y in (Y, Y.tolist(), Y[:, None], FRAME[["first"]]):
        assert SOMRegressor(3, epochs=1).fit(X, y).predict(X).shape == np.shape(y)


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_the_targets_unit_plays_no_part(unit):
    usual, other = (SOMRegressor(5, epochs=5).fit(X, y).predict(X) for y in (Y, Y * unit))
    assert_allclose(other / unit, usual, rtol=1e-4)


def test_far_rows_stay_near_the_targets_range_and_empty_ones_get_the_mean():
    x = np.linspace(0, 1, 200)
    model = SOMRegressor(scaling="none").fit(x, 3 + 94 * x + np.sin(99 * x))
    assert_allclose(model.predict([-50, 50, np.nan]), [0, 100, 50], atol=0.05)


def test_noise_is_not_learned():
    rng = np.random.default_rng(0)
    rows, y = rng.normal(size=(1300, 30)), rng.normal(size=1300)
    assert SOMRegressor().fit(rows[:300], y[:300]).score(rows[300:], y[300:]) > -0.1


def test_no_node_gives_away_its_only_row():
    y = np.random.default_rng(0).normal(size=100)
    model = SOMRegressor(20).fit(X[:100], y)
    alone = np.bincount(model.labels_)[model.labels_] == 1
    assert alone.sum() > 50
    assert r2_score(y[alone], model.node_predictions_.ravel()[model.labels_[alone]]) < 0.5


def test_a_node_that_a_remote_row_has_to_itself_does_not_tell_its_target():
    rows = np.append(X[:300, :2], [[3.0, 3.0]], axis=0)
    y = np.sin(9 * rows[:-1, 0]) * rows[:-1, 1]
    models = [SOMRegressor(supervision=0, sigma=(4, 0)).fit(rows, [*y, own]) for own in (-1, 1)]
    node = models[0].labels_[-1]
    assert models[0].hits(rows).ravel()[node] == 1
    low, high = (model.node_predictions_.ravel()[node] for model in models)
    assert abs(high - low) < 0.5


def test_masked_and_nullable_targets_are_missing_ones():
    y = np.where(np.arange(len(Y)) % 3, Y.round(), np.nan)
    expected = SOMRegressor(3, epochs=1).fit(X, y).predict(X)
    for same in (np.ma.masked_equal(np.nan_to_num(y, nan=-9), -9), pd.Series(y).astype("Int64")):
        assert_array_equal(SOMRegressor(3, epochs=1).fit(X, same).predict(X), expected)


@pytest.mark.parametrize(
    ("y", "words"),
    [
        (np.where(Y > 9, "high", "low"), "must hold numbers, but holds 'high'"),
        (np.where(Y > 9, np.inf, Y), "infinity"),
        (pd.Series(pd.date_range("2020", periods=len(Y))), "not numbers"),
        (pd.DataFrame({"a": Y, "b": 7}), "'b' is constant"),
        (np.column_stack([Y, Y * np.nan]), "Column 1 of y has no value"),
        (np.zeros((len(Y), 2, 2)), "shape"),
    ],
)
def test_wrong_targets_are_refused(y, words):
    with pytest.raises(ValueError, match=words):
        SOMRegressor().fit(X, y)
