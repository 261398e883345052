"""Tables through the estimator, as an analyst uses it."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow.csv
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

from somwidget import SOM


@pytest.fixture
def abc():
    rows = np.random.default_rng(0).normal([0, 100, -5], [1, 30, 0.1], (200, 3))
    return pd.DataFrame(rows, columns=list("abc"))


def test_new_data_is_matched_by_name_under_the_stored_scaling(abc):
    som = SOM().fit(abc)
    assert_array_equal(som.predict(abc[list("cab")].assign(extra="text")), som.labels_)
    assert_array_equal(som.predict(abc.to_numpy()), som.labels_)
    assert som.predict(abc.iloc[[17]]) == som.predict(abc.loc[17]) == som.labels_[17]
    assert len(som.assign(abc[:0], n_clusters=2)) == 0
    with pytest.raises(ValueError, match="lacks the column 'c'"):
        som.predict(abc[["a", "b"]])


def test_clusters_come_back_on_the_users_index():
    X, y = make_blobs(300, centers=[[0, 0], [9, 0], [0, 9]], random_state=0)
    frame = pd.DataFrame(X, index=[f"tree {i}" for i in np.random.default_rng(0).permutation(300)])
    table = SOM(10).fit(frame).assign(frame, n_clusters=3)
    assert table.index.equals(frame.index)
    assert {"node", "cluster", "distance"} <= set(table)
    assert adjusted_rand_score(y, table["cluster"]) == 1


def test_one_gap_is_matched_on_the_rest_and_can_be_filled(abc):
    abc["c"] = 2 * abc["a"]
    truth, abc.loc[5, "c"] = abc.loc[5, "c"], np.nan
    som = SOM().fit(abc)
    seen = som.scaler_.transform(abc)[5, :2]
    assert som.labels_[5] == ((som.weights_[..., :2] - seen) ** 2).sum(axis=-1).argmin()
    assert som.impute(abc).loc[5, "c"] == pytest.approx(truth, abs=0.5 * abc["c"].std())


def test_a_constant_column_does_no_harm(abc):
    plain, padded = SOM().fit(abc), SOM().fit(abc.assign(constant=0.1))
    assert_array_equal(padded.labels_, plain.labels_)
    assert_allclose(padded.prototypes_[..., 3], 0.1)


def test_infinity_is_refused_by_column(abc):
    abc.loc[3, "b"] = -np.inf
    with pytest.raises(ValueError, match=r"infinity.*'b'"):
        SOM().fit(abc)


@pytest.mark.parametrize("shape", [(50, 1), (50,), (1, 3)])
def test_one_column_or_one_row_trains(shape):
    X = np.random.default_rng(0).normal(size=shape)
    assert (SOM().fit(X).assign(X, n_clusters=2)["cluster"] >= 0).sum() == shape[0]


def test_the_users_frame_is_not_changed(abc):
    frame = abc.assign(held=pd.Series([1, None] * 100, dtype=object))
    before = frame.copy(deep=True)
    SOM().fit(frame).impute(frame)
    pd.testing.assert_frame_equal(frame, before)


def test_penguins_keep_every_row_in_every_library(shared_data):
    path = shared_data / "tables" / "penguins.csv"
    frame = pd.read_csv(path).drop(columns="year")
    som = SOM().fit(frame)
    table = som.assign(frame, n_clusters=3)
    assert len(table) == 344
    assert table.index[table["node"] < 0].equals(frame.index[frame["body_mass_g"].isna()])
    assert "category columns 'species', 'island', 'sex'" in som.notes_[0]
    assert "2 rows have no measurement" in som.notes_[-1]
    assert 2700 < som.prototypes_[..., 3].min() < som.prototypes_[..., 3].max() < 6300
    for other in (
        pl.read_csv(path, null_values="NA").drop("year"),
        pyarrow.csv.read_csv(path).drop_columns("year"),
        frame.convert_dtypes(),
        frame.convert_dtypes(dtype_backend="pyarrow"),
    ):
        again = SOM().fit(other)
        assert_array_equal(again.weights_, som.weights_)
        assert again.notes_ == som.notes_


@pytest.mark.parametrize(
    ("name", "first", "count", "left_out"),
    [
        ("penguins-raw", "Culmen Length (mm)", 6, ["Sample Number", "Date Egg", "Comments"]),
        ("seattle-weather", "precipitation", 4, ["date", "weather"]),
        ("elnino", "JAN", 12, ["YEAR"]),
    ],
)
def test_real_files_train_on_their_measurements(shared_data, name, first, count, left_out):
    som = SOM(epochs=5).fit(pd.read_csv(shared_data / "tables" / f"{name}.csv"))
    assert (som.feature_names_[0], som.n_features_in_) == (first, count)
    assert all(repr(column) in " ".join(som.notes_) for column in left_out)


def test_glitches_neither_flatten_the_eeg_nor_take_its_clusters(shared_data):
    with np.load(shared_data / "signals" / "eeg_eye_state.npz") as file:
        eeg = max((file[name] for name in file), key=np.size)
    som = SOM(epochs=15).fit(eeg)
    low, high = np.percentile(som.scaler_.transform(eeg), [25, 75], axis=0)
    assert (high - low).min() > 0.3
    assert som.assign(eeg, n_clusters=3)["cluster"].value_counts().min() > 12
