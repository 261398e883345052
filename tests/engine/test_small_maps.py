"""Maps far smaller than the default, and starts without order."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from somwidget import SOM


def patterns(k, n_columns, seed, sizes=40, noise=0.3):
    rng = np.random.default_rng(seed)
    truth = rng.normal(size=(k, n_columns))
    y = rng.permutation(np.repeat(np.arange(k), sizes))
    return truth[y] + noise * rng.normal(size=(len(y), n_columns)), y, truth


def node_of_each_pattern(som, y):
    """Return each pattern's main node, after checking that no node holds two patterns."""
    assert len(set(zip(som.labels_, y, strict=True))) == len(set(som.labels_))
    return [np.bincount(som.labels_[y == pattern]).argmax() for pattern in range(y.max() + 1)]


@pytest.mark.parametrize("algorithm", ["batch", "online"])
@pytest.mark.parametrize("topology", ["hex", "square"])
@pytest.mark.parametrize(
    ("k", "n_columns", "shape"),
    [(7, 12, 3), (7, 50, 3), (9, 600, 3), (3, 20, (1, 3)), (4, 10, 2), (20, 30, (4, 5))],
)
def test_clear_patterns_get_nodes_of_their_own(k, n_columns, shape, topology, algorithm):
    for seed in range(3):
        X, y, truth = patterns(k, n_columns, seed)
        som = SOM(shape, topology=topology, algorithm=algorithm, random_state=seed).fit(X)
        found = som.prototypes_.reshape(-1, n_columns)[node_of_each_pattern(som, y)]
        assert found.std(axis=0).sum() > 0.9 * truth.std(axis=0).sum()


@pytest.mark.parametrize(
    "options",
    [
        *({"metric": name} for name in ("manhattan", "cosine", "dtw", "cross_correlation")),
        {"neighborhood": "bubble"},
        {"toroidal": True, "topology": "square"},
        {"epochs": 5},
        {"schedule": "linear"},
        {"tol": 0.01},
        {"init": "random"},
        {"backend": "numpy"},
    ],
    ids=str,
)
def test_patterns_part_under_any_setting(options):
    X, y, _ = patterns(9, 40, 0, sizes=np.arange(1, 10) * 8, noise=0.2)
    assert len(set(node_of_each_pattern(SOM(3, random_state=0, **options).fit(X), y))) == 9


@pytest.mark.parametrize("metric", ["euclidean", "correlation"])
def test_patterns_with_gaps_part(metric):
    X, y, _ = patterns(9, 60, 1)
    X[np.random.default_rng(0).random(X.shape) < 0.3] = np.nan
    assert len(set(node_of_each_pattern(SOM(3, metric=metric).fit(X), y))) == 9


def test_rows_on_disk_give_the_same_map(tmp_path):
    X = patterns(9, 50, 2, sizes=200)[0]
    np.save(tmp_path / "rows.npy", X)
    on_disk = SOM(3, n_jobs=1).fit(np.load(tmp_path / "rows.npy", mmap_mode="r"))
    assert_allclose(on_disk.weights_, SOM(3).fit(X).weights_, atol=1e-4)


def test_a_given_sigma_moves_no_node_by_other_means():
    X = patterns(9, 600, 0)[0]
    som = SOM(3, sigma=(1.5, 0.3), scaling="none")
    epochs = list(som.iter_fit(X))
    reach = som.lattice_.distance(np.arange(9)[:, None], np.arange(9))
    for before, after in pairwise(epochs[20:]):
        pulls = np.exp(-0.5 * (reach / after.sigma) ** 2)[:, som.at(before).predict(X)]
        expected = pulls @ X / pulls.sum(axis=1, keepdims=True)
        assert_allclose(after.weights.reshape(9, -1), expected, atol=1e-4)


@pytest.mark.parametrize(("shape", "n_rows", "start"), [(None, 900, 6), (20, 30_000, 10)])
def test_ample_maps_keep_the_usual_sigma(shape, n_rows, start):
    X = np.random.default_rng(0).normal(size=(n_rows, 3))
    usual = SOM(shape, sigma=(start, 0.8), epochs=8).fit(X)
    assert_array_equal(SOM(shape, epochs=8).fit(X).weights_, usual.weights_)


@pytest.mark.parametrize("side", [4, 10])
def test_a_small_map_of_even_data_stays_ordered(side):
    X = np.random.default_rng(0).random((5000, 2))
    assert SOM(side).fit(X).topographic_error(X) < 0.03


@settings(max_examples=60)
@given(st.integers(1, 4), st.integers(1, 4), st.integers(1, 20), st.booleans(), st.booleans())
def test_repeated_rows_fill_as_many_nodes_as_they_can(rows, cols, n_distinct, is_hex, toroidal):
    X = np.repeat(np.random.default_rng(n_distinct).normal(size=(n_distinct, 8)), 100, axis=0)
    topology = "hex" if is_hex and not (toroidal and rows == 3) else "square"
    som = SOM((rows, cols), topology=topology, toroidal=toroidal).fit(X)
    assert len(set(som.labels_)) == min(n_distinct, rows * cols)


def test_weather_types_explain_the_fields(shared_data):
    data = np.load(shared_data / "tables" / "hgt500_djf.npz")
    area = np.sqrt(np.cos(np.radians(data["lat"])).clip(0))[:, None]
    X = (data["field"] * area).reshape(len(data["field"]), -1).astype(float)
    som = SOM((3, 4), scaling="none").fit(X)
    left = X - som.prototypes_.reshape(12, -1)[som.labels_]
    assert 1 - np.square(left).mean() / X.var(axis=0).mean() >= 0.62


@pytest.mark.parametrize(("algorithm", "n_seeds"), [("batch", 60), ("online", 30)])
def test_a_random_start_never_ends_twisted(algorithm, n_seeds):
    X = np.random.default_rng(0).random((500, 2))
    for seed in range(n_seeds):
        som = SOM(init="random", algorithm=algorithm, random_state=seed).fit(X)
        corners = som.weights_.reshape(-1, 2)[som.lattice_.triangles]
        facing_up = np.linalg.det(corners[:, 1:] - corners[:, :1]) > 0
        assert not 0.03 < facing_up.mean() < 0.97, seed
