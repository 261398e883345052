import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from sklearn.cluster import AgglomerativeClustering
from sklearn.datasets import make_blobs, make_moons
from sklearn.metrics import adjusted_rand_score as ari

from benchmarks.clusters import FCPS_TARGET, agreement, fcps_sets, other_sets
from somwidget import SOM
from somwidget._core.lattice import Lattice
from somwidget.analysis.clusters import METHODS, Links, cluster_nodes


def test_fcps(shared_data):
    sets = fcps_sets(shared_data)
    scores = agreement(sets, range(3), rivals=False)
    assert scores["graph"].mean() >= FCPS_TARGET + 0.02
    assert scores["graph"]["hepta"] == scores["suggested k"]["hepta"] == 1
    assert scores["suggested k"].mean() >= 0.88
    assert agreement(sets, [0], rivals=False)["graph"].mean() >= 0.97


def test_sets_that_were_not_tuned_to():
    scores = agreement(other_sets(), [0])
    assert scores["graph"].mean() >= 0.85
    assert (scores["graph"] >= scores["k-means on rows"] - 0.15).all()
    assert scores.loc[["moons", "circles", "anisotropic", "unequal size"], "graph"].min() >= 0.97


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("k", [2, 4, 7])
def test_the_suggested_number_finds_separate_blobs(method, k):
    X, y = make_blobs(700, centers=12 * np.eye(7)[:k], random_state=k)
    som = SOM(scaling="none").fit(X)
    assert ari(y, som.cluster(method=method).ravel()[som.labels_]) > 0.99


def test_a_map_far_larger_than_its_data_clusters_as_well():
    X, y = make_moons(600, noise=0.06, random_state=1)
    assert ari(y, SOM(50, epochs=20).fit(X).assign(X, n_clusters=2)["cluster"]) > 0.98


def test_too_few_clusters_join_the_nearest_islands():
    X, y = make_blobs(800, centers=[[0, 0], [0, 12], [60, 0], [60, 12]], random_state=0)
    assert ari(y // 2, SOM(scaling="none").fit(X).assign(X, n_clusters=2)["cluster"]) == 1


def test_glitches_do_not_take_a_cluster():
    X, y = make_blobs(3000, centers=[[0, 0], [5, 0]], random_state=0)
    X[:2] = [[0, 30], [1, 31]]
    assert ari(y, SOM().fit(X).assign(X, n_clusters=2)["cluster"]) > 0.9


def test_a_rare_group_does():
    X, y = make_blobs([5000, 5000, 40], centers=[[0, 0], [8, 0], [4, 14]], random_state=0)
    found = SOM().fit(X).assign(X, n_clusters=3)["cluster"]
    assert ari(y == 2, found == found.iloc[y.argmax()]) > 0.97


def test_ward_agrees_with_scikit_learn():
    weights = np.random.default_rng(0).normal(size=(7, 9, 4))
    expected = AgglomerativeClustering(5).fit_predict(weights.reshape(-1, 4))
    assert ari(expected, SOM.from_weights(weights).cluster(5, "ward").ravel()) == 1


@settings(max_examples=150)
@given(st.data(), st.sampled_from(METHODS), st.sampled_from([1e-200, 1, 1e200]))
def test_any_map_gives_exactly_k_clusters_in_order(data, method, scale):
    lattice = Lattice(data.draw(st.integers(1, 9)), data.draw(st.integers(1, 9)))
    n_nodes, rng = lattice.n_nodes, np.random.default_rng(data.draw(st.integers(0, 999)))
    # Few distinct weights make ties, and few rows leave most nodes dead.
    weights = scale * rng.integers(0, data.draw(st.sampled_from([1, 2, 50])), (n_nodes, 2))
    pairs = rng.integers(0, n_nodes, (data.draw(st.sampled_from([0, 1, 5, 90])), 2))
    hits = np.bincount(pairs[:, 0], minlength=n_nodes)
    links = Links(pairs, np.ones(len(pairs), int), hits, np.zeros(n_nodes))
    k = data.draw(st.none() | st.integers(1, n_nodes))
    clusters = cluster_nodes(weights, lattice, links, k, method)
    assert clusters.shape == lattice.shape
    assert list(dict.fromkeys(clusters.flat)) == list(range(k or clusters.max() + 1))
    assert_array_equal(cluster_nodes(weights, lattice, links, k, method), clusters)


@pytest.mark.parametrize("method", METHODS)
def test_a_huge_map_needs_no_table_of_all_pairs(method):
    stripes = np.arange(90_000) // 30_000
    weights = np.random.default_rng(0).normal(size=(90_000, 3)) + 20 * np.eye(3)[stripes]
    tracemalloc.start()
    clusters = cluster_nodes(weights, Lattice(300, 300), None, 3, method)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_array_equal(clusters.ravel(), stripes)
    assert peak < 150e6


@pytest.mark.parametrize(
    ("arguments", "words"),
    [((0,), "between 1 and 4"), ((5,), "got 5"), ((2.5,), "whole"), ((2, "kmeans"), "'ward'")],
)
def test_wrong_arguments_are_refused(arguments, words):
    with pytest.raises((ValueError, TypeError), match=words):
        SOM.from_weights(np.zeros((2, 2, 1))).cluster(*arguments)
