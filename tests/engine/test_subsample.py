"""Early epochs on a sample give the same map for less work."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import make_blobs

from somwidget import SOM

X = make_blobs(60_000, 6, centers=6, random_state=0)[0].astype(np.float32)


@pytest.fixture(scope="module")
def som():
    return SOM().fit(X)


def test_the_map_is_as_good_as_with_every_row(som):
    full = SOM(subsample=False).fit(X)
    ours, theirs = som.history_.iloc[-1], full.history_.iloc[-1]
    assert ours.quantization_error < 1.005 * theirs.quantization_error
    assert ours.topographic_error < theirs.topographic_error + 0.01
    assert (full.history_["rows"] == len(X)).all()
    assert som.history_["rows"].sum() < full.history_["rows"].sum() / 4


def test_the_end_covers_every_row(som):
    seen = som.history_["rows"]
    assert seen.is_monotonic_increasing
    assert seen.tail(2).tolist() == [len(X)] * 2
    assert_array_equal(som.labels_, som.predict(X))
    assert som.history_.quantization_error.iloc[-1] == pytest.approx(som.quantization_error(X))
    assert "growing sample" in som.notes_[-1]


def test_order_threads_and_storage_play_no_part(som, tmp_path, monkeypatch):
    dask_array = pytest.importorskip("dask.array")
    monkeypatch.setattr("somwidget._input.blocks.BLOCK_VALUES", 100_000)
    np.save(tmp_path / "rows.npy", X)
    mapped = np.load(tmp_path / "rows.npy", mmap_mode="r")
    for rows in (X[::-1], mapped, dask_array.from_array(X, (25_000, -1))):
        assert_array_equal(SOM(n_jobs=1).fit(rows).weights_, som.weights_)


def test_a_rare_group_gets_nodes_of_its_own():
    rows = X.copy()
    rows[:30] = np.random.default_rng(0).normal(25, 0.5, (30, 6))
    labels = SOM().fit(rows).labels_
    assert not set(labels[:30]) & set(labels[30:])


@pytest.mark.parametrize(
    ("params", "n_rows"),
    [({}, 20_000), ({"epochs": 2}, 60_000), ({"algorithm": "online", "epochs": 3}, 60_000)],
)
def test_small_short_and_online_fits_are_unaffected(params, n_rows):
    auto, off = (
        SOM(8, subsample=s, random_state=0, **params).fit(X[:n_rows]) for s in ("auto", False)
    )
    assert_array_equal(auto.weights_, off.weights_)


@pytest.mark.parametrize(
    "params", [{"tol": 0.05}, {"tol": 0.05, "sigma": (2, 2)}, {"adaptive": True}]
)
def test_a_steered_fit_also_ends_on_every_row(params):
    assert SOM(12, **params).fit(X).history_["rows"].tail(2).tolist() == [len(X)] * 2


def test_other_values_are_refused():
    with pytest.raises(ValueError, match="subsample must be 'auto' or False"):
        SOM(subsample=0.5).fit(X)
