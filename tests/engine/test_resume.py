"""Going on from an epoch, and learning from a stream."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import load_digits, make_blobs
from sklearn.metrics import adjusted_rand_score

from somwidget import SOM, SOMClassifier, TemporalSOM, load

X, GROUPS = make_blobs(400, 5, centers=7, random_state=0)


def interrupted(som, rows, index, y=None):
    """Return the map at an epoch, and the unbroken fit, which shares its seed."""
    (epoch,) = (epoch for epoch in som.iter_fit(rows, y) if epoch.index == index)
    return som.at(epoch), som


@pytest.mark.parametrize("index", [0, 7, 19])
@pytest.mark.parametrize(
    "som",
    [
        SOM(epochs=20),
        SOM(3, epochs=20, init="random"),
        SOM(epochs=20, algorithm="online"),
        SOM(3, epochs=20, algorithm="online", adaptive=True),
        SOM(epochs=60, tol=0.05),
        SOM(epochs=20, metric="correlation", topology="sphere"),
        TemporalSOM(5, epochs=20),
        SOMClassifier(5, epochs=20),
    ],
    ids=repr,
)
def test_a_saved_epoch_resumes_to_the_very_weights(som, index, tmp_path):
    part, whole = interrupted(som, X, index, GROUPS)
    part.save(tmp_path / "part.json")
    for begun in (load(tmp_path / "part.json"), pickle.loads(pickle.dumps(part)), part):
        resumed = begun.resume(X, GROUPS)
        assert_array_equal(resumed.weights_, whole.weights_)
        assert_array_equal(resumed.predict(X), whole.predict(X))
        pd.testing.assert_frame_equal(resumed.history_, whole.history_)


@pytest.mark.parametrize("index", [3, 48, 50])
def test_a_subsampled_fit_resumes_exactly_on_shuffled_rows(index):
    rows = make_blobs(40_000, 4, random_state=0)[0]
    part, whole = interrupted(SOM(12), rows, index)
    assert_array_equal(part.resume(rows[::-1]).weights_, whole.weights_)


def changed_cell():
    rows = X.copy()
    rows[5, 2] += 0.01
    return rows


@pytest.mark.parametrize(
    ("params", "rows", "words"),
    [
        ({}, X[1:], "399 rows"),
        ({}, changed_cell(), "other values"),
        ({}, X * 2, "does not fit X"),
        ({}, X[:, :4], "other values"),
        ({}, X[::-1], "another order"),
        ({"shape": 5}, X, "shape"),
        ({"metric": "manhattan"}, X, "metric"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_resuming_on_other_rows_is_refused(params, rows, words):
    part, _ = interrupted(SOM(4, algorithm="online", epochs=5), X, 2)
    before = part.weights_
    with pytest.raises(ValueError, match=words):
        part.set_params(**params).resume(rows)
    assert_array_equal(part.weights_, before)


def test_a_finished_map_has_nothing_to_resume():
    with pytest.raises(ValueError, match="partial_fit"):
        SOM(2).fit(X).resume(X)


def error_in_one_scale(som, reference, rows):
    """Return the QE of a map's prototypes, with the reference's scaling for both."""
    weights = reference.scaler_.transform(som.prototypes_.reshape(-1, rows.shape[1]))
    return SOM.from_weights(weights[None]).quantization_error(reference.scaler_.transform(rows))


@pytest.mark.parametrize("n_chunks", [5, 60])
@pytest.mark.parametrize("is_sorted", [False, True])
@pytest.mark.parametrize("shape", [None, 10])
@pytest.mark.parametrize("data", ["blobs", "digits"])
def test_a_stream_ends_near_one_fit_on_all_rows(data, shape, is_sorted, n_chunks):
    rows, groups = (
        load_digits(return_X_y=True)
        if data == "digits"
        else make_blobs(6000, 6, centers=8, random_state=1)
    )
    rows = rows[np.argsort(groups, kind="stable")] if is_sorted else rows
    som, whole = SOM(shape), SOM(shape).fit(rows)
    for chunk in np.array_split(rows, n_chunks):
        som.partial_fit(chunk)
    assert som.lattice_ == whole.lattice_
    assert error_in_one_scale(som, whole, rows) < 1.1 * whole.quantization_error(rows)
    assert som.quantization_error(rows) < 1.1 * whole.quantization_error(rows)
    assert som.topographic_error(rows) < whole.topographic_error(rows) + 0.1
    assert_array_equal(som.labels_, som.predict(chunk))


@pytest.mark.parametrize("saves", [False, True])
def test_a_long_sorted_stream_keeps_a_bounded_sample(saves, tmp_path, monkeypatch):
    monkeypatch.setattr("somwidget._core.streaming._FEWEST_ROWS", 100)
    rows = np.random.default_rng(0).random((25_000, 3))
    som, whole = SOM(8), SOM(8).fit(rows)
    for k, chunk in enumerate(np.array_split(rows[np.argsort(rows[:, 0])], 25)):
        som.partial_fit(chunk)
        assert k == 0 or len(som._fit.reservoir.rows) <= 40 * 64
        if saves and k % 8 == 7:
            som.save(tmp_path / "map.json")
            som = load(tmp_path / "map.json")
    assert error_in_one_scale(som, whole, rows) < 1.05 * whole.quantization_error(rows)
    assert not any(row.tobytes() in pickle.dumps(som) for row in chunk[:50])


def test_a_stream_goes_on_after_saving_and_meets_new_levels(tmp_path):
    plan = np.repeat(["basic", "gold", "plus"], 200)
    table = pd.DataFrame({"plan": plan, "fee": np.random.default_rng(0).normal(size=600)})
    table["late"] = np.where(plan == "plus", 5.0 + table.fee, np.nan)
    som = SOM(columns=list(table), column_weights={"plan": 9})
    for start in (0, 200, 400):
        som.partial_fit(table[start : start + 200]).save(tmp_path / "map.json")
        som = load(tmp_path / "map.json")
    assert som.feature_names_[:3] == ["plan=basic", "plan=gold", "plan=plus"]
    assert adjusted_rand_score(plan, som.assign(table, 3).cluster) > 0.95
    assert som.prototype_table().query("plan == 'plus'").late.between(2, 8).all()


def test_single_rows_and_a_glitch_do_not_upset_a_stream():
    som = SOM(5).fit(X)
    scale, error = som.scaler_.scale, som.quantization_error(X)
    for row in [*X[:30], [1e9, 0, 0, 0, 0], [np.nan] * 5]:
        som.partial_fit([row])
    assert som.scaler_.scale == pytest.approx(scale, rel=0.1)
    assert som.quantization_error(X) < 1.1 * error


def test_a_chunk_with_other_columns_is_refused():
    table = pd.DataFrame(X, columns=list("abcde"))
    som = SOM(3).partial_fit(table)
    before = som.weights_
    with pytest.raises(ValueError, match="lacks the column 'e'"):
        som.partial_fit(table.rename(columns={"e": "f"}))
    with pytest.raises(ValueError, match=r"infinity.*'a'"):
        som.partial_fit(table.assign(a=np.inf))
    assert_array_equal(som.weights_, before)
    assert not hasattr(TemporalSOM(), "partial_fit")
