"""Gaps, glitches, odd scales and odd shapes."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.preprocessing import StandardScaler

from somwidget import ALGORITHMS, INITS, METRICS, SCALINGS, SOM, load

X = np.random.default_rng(0).standard_normal((200, 4))


def changed(row, column, value):
    rows = X.copy()
    rows[row, column] = value
    return rows


@pytest.mark.parametrize("scaling", SCALINGS)
@pytest.mark.parametrize("init", INITS)
def test_gaps_poison_nothing(scaling, init, backend):
    rows = changed(3, 1, np.nan)
    rows[5] = np.nan
    som = SOM(4, scaling=scaling, init=init, epochs=3, backend=backend).fit(rows)
    assert np.isfinite(som.weights_).all()
    assert np.isfinite(som.history_).all(axis=None)
    assert np.flatnonzero(som.labels_ < 0).tolist() == [5]
    assert som.notes_[1:] == ["1 row has no measurement, and so no node (−1)."]
    assert som.hits(rows).sum() == 199
    assert np.isnan(som.impute(rows)).sum() == 4
    assert som.assign(rows, 2).loc[5, ["node", "row", "col", "cluster"]].tolist() == [-1] * 4


def test_winners_use_the_observed_features_and_impute_the_rest(backend):
    som = SOM.from_weights([[[0, 0], [10, 100]]], backend=backend)
    assert som.match([[9, np.nan]]) == ([1], [0], [1])
    assert som.impute([[9, np.nan], [np.nan, 3]]).tolist() == [[9, 100], [0, 3]]


def test_a_shape_is_imputed_at_its_rows_own_size_and_level():
    som = SOM.from_weights([[[1, 2, 3, 4], [4, 1, 4, 1]]], metric="correlation")
    assert_allclose(som.impute([[110, 120, np.nan, 140]]), [[110, 120, 130, 140]])


def test_a_dataframe_comes_back_whole_and_in_its_units():
    frame = pd.DataFrame({"a": X[:, 0] + 500, "b": X[:, 0] * 100, "t": "x"}, index=X[:, 1])
    gappy = frame.assign(b=frame.b.mask(np.arange(200) == 9))
    filled = SOM().fit(gappy).impute(gappy)
    assert filled.b.iloc[9] == pytest.approx(frame.b.iloc[9], abs=15)
    pd.testing.assert_frame_equal(filled.drop(frame.index[9]), frame.drop(frame.index[9]))


def test_a_duration_is_imputed_as_a_duration():
    frame = pd.DataFrame({"a": [0.5, 0.5, 9.5], "wait": pd.to_timedelta(["1h", None, "5h"])})
    filled = SOM((1, 2), sigma=0).fit(frame).impute(frame)
    assert filled.wait.dt.round("s").tolist() == pd.to_timedelta(["1h", "1h", "5h"]).tolist()


@pytest.mark.parametrize("metric", ["euclidean", "correlation", "dtw"])
def test_a_column_without_any_value_plays_no_part(metric):
    rows = changed(slice(None), 2, np.nan)
    som = SOM(4, metric=metric, epochs=5).fit(rows)
    assert np.isfinite(som.weights_).all()
    assert np.isnan(som.prototypes_).all(axis=(0, 1)).tolist() == [False, False, True, False]
    assert_array_equal(som.predict(X), som.labels_)
    without = SOM(4, metric=metric, epochs=5).fit(np.delete(rows, 2, axis=1))
    assert_array_equal(som.labels_, without.labels_)
    assert_allclose(som.umatrix(), without.umatrix())


@pytest.mark.parametrize("metric", ["dtw", "cross_correlation"])
def test_metrics_that_cannot_take_gaps_say_so(metric):
    with pytest.raises(ValueError, match=rf"{metric}.*missing values.*column 1"):
        SOM(metric=metric).fit(changed(3, 1, np.nan))


@pytest.mark.parametrize("scaling", SCALINGS)
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_infinity_is_refused_by_column(scaling, metric, backend):
    frame = pd.DataFrame(np.tile(X, (30, 1)), columns=list("abcd"))
    som = SOM(2, scaling=scaling, metric=metric, epochs=1, backend=backend).fit(frame)
    frame.loc[4001, "c"] = -np.inf
    for method in (som.fit, som.predict, som.scaler_.transform):
        with pytest.raises(ValueError, match=r"infinity.*'c'"):
            method(frame)


def test_a_fill_value_is_named_rather_than_overflowing():
    with pytest.raises(ValueError, match=r"9.97e\+36 in column 2.*NaN"):
        SOM(scaling="none").fit(changed(7, 2, 9.97e36))
    assert "9.97e+36 in 'x2'" in " ".join(SOM().fit(changed(7, 2, 9.97e36)).notes_)


def test_the_trimmed_zscore_is_the_zscore_on_clean_data(backend):
    rng = np.random.default_rng(0)
    rows = np.column_stack(
        [
            rng.normal(1e9, 1, 5000),
            rng.uniform(size=5000),
            rng.random(5000) < 0.004,
            np.full(5000, 0.1),
        ]
    )
    scaled = SOM(1, epochs=1, backend=backend).fit(rows).scaler_.transform(rows)
    assert_allclose(scaled[:, :2], StandardScaler().fit_transform(rows)[:, :2], atol=1e-4)
    assert np.ptp(scaled[:, 2]) == pytest.approx(1, abs=0.05)  # a rare flag; its z-score is 16
    assert not scaled[:, 3].any()


def test_a_glitch_neither_flattens_its_column_nor_bends_the_map(backend):
    rows = changed(7, 2, 1e6)
    som, clean = SOM(backend=backend).fit(rows), np.delete(rows, 7, axis=0)
    assert_allclose(som.scaler_.scale, clean.std(axis=0), rtol=0.01)
    assert som.quantization_error(clean) < 1.3 * SOM().fit(clean).quantization_error(clean)


def test_the_glitches_of_a_real_eeg(shared_data):
    with np.load(shared_data / "signals" / "eeg_eye_state.npz") as arrays:
        eeg = max(arrays.values(), key=np.size)
    som = SOM().fit(eeg)
    spread = np.subtract(*np.percentile(som.scaler_.transform(eeg), [84, 16], axis=0))
    assert spread.min() > 0.75  # the plain z-score leaves 0.01
    assert (som.hits(eeg) > 0).mean() > 0.85


@pytest.mark.parametrize("scaling", ["none", "auto"])
@pytest.mark.parametrize(("scale", "offset"), [(2.0**-300, 0), (2.0**300, 0), (1, 2.0**32)])
def test_units_do_not_change_the_map(scale, offset, scaling):
    som, moved = (SOM(5, scaling=scaling, epochs=5).fit(rows) for rows in (X, X * scale + offset))
    assert_array_equal(moved.labels_, som.labels_)
    assert_allclose((moved.prototypes_ - offset) / scale, som.prototypes_, atol=1e-4)
    assert np.isfinite(moved.umatrix()).all()


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("rows", [X[:50, :1], X[:1, :3], np.zeros((9, 2)), np.full((9, 3), 0.1)])
def test_degenerate_tables_train(rows, metric, algorithm):
    som = SOM(metric=metric, algorithm=algorithm, epochs=2).fit(rows)
    assert np.isfinite(som.weights_).all()
    assert som.hits(rows).sum() == len(rows)
    assert np.isfinite(som.score(rows))


def test_tables_without_values_get_a_plain_message():
    with pytest.raises(ValueError, match="empty"):
        SOM().fit(np.empty((0, 3)))
    with pytest.raises(ValueError, match="no value to train on"):
        SOM().fit(np.full((5, 3), np.nan))


def test_no_new_rows_give_no_results():
    som = SOM(2, epochs=1).fit(X)
    assert som.predict(X[:0]).shape == som.anomaly_score(X[:0]).shape == (0,)
    assert som.transform(X[:0]).shape == (0, 4)
    assert not som.hits(X[:0]).any()


def test_a_cosine_map_measures_by_cosine(backend):
    som = SOM.from_weights([[[10, 0], [1, 1]]], metric="cosine", backend=backend)
    assert (som.predict([[1, 0]])[0], som.quantization_error([[1, 0]])) == (0, 0)
    assert som.predict([[0, 0]]).tolist() == [-1]
    assert np.isnan(som.transform([[0, 0]])).all()


def test_anomalies_score_above_one():
    som = SOM().fit(X)
    new = np.random.default_rng(1).standard_normal((5000, 4))
    assert (som.anomaly_score(new) > 1).mean() == pytest.approx(0.01, abs=0.008)
    assert (som.anomaly_score(X + 8) > 1).all()


def test_the_score_prefers_a_good_map_to_a_tiny_or_twisted_one():
    tiny, good, twisted = SOM(2), SOM(8), SOM(8, init="random", sigma=0, random_state=0)
    assert good.fit(X).score(X) > max(tiny.fit(X).score(X), twisted.fit(X).score(X))


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("metric", ["cosine", "correlation"])
def test_a_row_that_lacks_its_largest_column_does_not_bend_an_angular_map(metric, algorithm):
    rows = (X * 0.1 + 1) * [40, 20, 200, 4000]
    gappy = rows.copy()
    gappy[::10, 3] = np.nan
    whole, som = (
        SOM(metric=metric, algorithm=algorithm, random_state=0).fit(r) for r in (rows, gappy)
    )
    assert som.quantization_error(rows) < 1.5 * whole.quantization_error(rows)
    assert np.median(som.impute(gappy)[::10, 3]) == pytest.approx(4000, rel=0.15)


def test_imputing_keeps_each_column_s_type_and_observed_cells():
    frame = pd.DataFrame(
        {
            "large": pd.array([2**60 + 1, None, 2**60 + 3, None], "Int64"),
            "flag": pd.array([True, True, None, None], "boolean"),
            "narrow": np.array([np.nan, 0.1, 0.3, np.nan], np.float32),
        },
        index=[7, 7, 8, 9],
    )
    filled = SOM(1).fit(frame).impute(frame)
    assert filled.dtypes.equals(frame.dtypes)
    assert filled.notna().all(axis=1).tolist() == [True, True, True, False]
    pd.testing.assert_frame_equal(filled.where(frame.notna().to_numpy()), frame)


def test_one_observed_value_does_not_blow_up_an_imputed_direction():
    som = SOM(metric="cosine", scaling="zscore").fit(X)
    sparse = np.where(np.eye(4)[np.arange(200) % 4] > 0, X, np.nan)
    assert np.abs(som.impute(sparse)).max() < 2 * np.abs(X).max()


def test_the_anomaly_threshold_holds_on_periodic_rows():
    rows = np.random.default_rng(0).normal(size=(200_000, 3))
    rows[1::2] *= 5
    scores = SOM(6, epochs=2).fit(rows).anomaly_score(rows)
    assert (scores > 1).mean() == pytest.approx(0.01, abs=0.002)


def test_a_map_with_an_empty_column_saves_and_loads(tmp_path):
    som = SOM(3, epochs=2).fit(changed(slice(None), 1, np.nan))
    som.save(tmp_path / "map.json")
    loaded = load(tmp_path / "map.json")
    assert_array_equal(loaded.prototypes_, som.prototypes_)
    assert_array_equal(loaded.transform(X), som.transform(X))
