import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.datasets import make_blobs, make_moons
from sklearn.metrics import adjusted_rand_score as ari

from benchmarks.clusters import (
    agreement,
    between_refits,
    clouds,
    dirty_sets,
    fcps_sets,
    finds_groups,
    gate_scores,
    other_sets,
    suite_sets,
)
from somwidget import SOM
from somwidget._core.lattice import Lattice
from somwidget.analysis.clusters import METHODS, Links, cluster_nodes, has_real_groups


def test_fcps(shared_data):
    scores = agreement(fcps_sets(shared_data), peers=False)
    assert scores["auto"].mean() >= 0.97
    assert scores["auto, suggested k"].mean() >= 0.93
    assert scores["graph"].mean() >= 0.94
    assert (scores.loc["hepta"] == 1).all()


def test_the_suite_of_shapes(shared_data):
    scores = agreement(suite_sets(shared_data), peers=False).mean()
    assert scores["auto"] >= 0.8
    assert scores["auto, suggested k"] >= 0.68


@pytest.mark.parametrize("scaling", ["auto", "none"])
def test_every_gate_of_cells_is_found(shared_data, scaling):
    data = np.load(shared_data / "tables" / "flowsom_gated.npz")
    found = SOM(10, scaling=scaling).fit(data["X"]).assign(data["X"], 10)["cluster"]
    scores = gate_scores(data["gate"], found.to_numpy())
    assert scores.mean() >= 0.92
    assert scores.min() >= 0.6


@pytest.mark.parametrize("method", ["auto", "graph"])
def test_real_and_generated_sets(method):
    scores = agreement(other_sets())
    assert scores[method].mean() >= 0.85
    assert (scores[method] >= scores["k-means"] - 0.15).all()
    assert scores.loc[["moons", "circles", "anisotropic", "unequal size"], method].min() >= 0.97
    assert scores.loc["penguins", method] >= 0.9


def test_wild_cells_and_rare_flags_hide_no_group():
    assert agreement(dirty_sets(), peers=False)[["auto", "auto, suggested k"]].min(axis=None) > 0.9


def test_shapes_are_found_among_noise():
    X, y = make_moons(1500, noise=0.08, random_state=2)
    noise = np.random.default_rng(2).uniform(X.min(axis=0), X.max(axis=0), (120, 2))
    assert ari(y, SOM().fit(np.vstack([X, noise])).assign(X, 2)["cluster"]) > 0.95


def test_a_small_distinct_group_is_found_before_a_large_one_is_cut():
    centers = np.zeros((2, 6))
    centers[1, 2] = 9
    X, y = make_blobs([4000, 100], centers=centers, random_state=0)
    X[y == 0, :2] *= 6
    found = SOM(scaling="none").fit(X).assign(X, 3)["cluster"]
    assert ari(y, found == found.iloc[y.argmax()]) > 0.9


@pytest.mark.parametrize("n_columns", [2, 6])
def test_a_cloud_is_cut_into_parts_as_compact_as_those_of_k_means(n_columns):
    for X in clouds(2000, n_columns).values():
        som = SOM().fit(X)
        rows, found = som.to_training_space(X), som.assign(X, 5)["cluster"].to_numpy()
        error = sum(
            len(part) * part.var(axis=0).sum() for part in (rows[found == c] for c in range(5))
        )
        assert error < 1.15 * KMeans(5, n_init=3, random_state=0).fit(rows).inertia_
        assert np.bincount(found).min() > 0.03 * len(X)
        assert som.cluster().max() < 5


def test_parts_of_a_cloud_hold_between_refits():
    scores = between_refits(np.random.default_rng(0).gamma(3, size=(2000, 3)))
    assert scores["auto"] > 0.1 + max(scores["graph"], scores["ward"])


@pytest.mark.parametrize(("n_rows", "n_columns"), [(300, 5), (2000, 2), (2000, 12), (40_000, 5)])
def test_clouds_have_no_real_groups_and_blobs_do(n_rows, n_columns):
    assert [name for name, X in clouds(n_rows, n_columns).items() if finds_groups(X)] == []
    centers = 7 * np.eye(3, n_columns)
    assert finds_groups(make_blobs(n_rows, centers=centers, random_state=0)[0])


def test_some_maps_cannot_tell_whether_groups_are_real():
    tiny = SOM(3).fit(make_blobs(300, random_state=0)[0])
    assert has_real_groups(tiny.weights_, tiny._learned.links, tiny._learned.linkage) is None
    assert has_real_groups(np.zeros((9, 9, 2)), None, None) is None


@pytest.mark.parametrize("method", METHODS)
def test_assign_takes_the_method(method):
    X = np.random.default_rng(0).normal(size=(400, 3))
    som = SOM().fit(X)
    assert_array_equal(
        som.assign(X, 4, method=method)["cluster"], som.cluster(4, method).flat[som.labels_]
    )


def test_a_map_of_format_1_keeps_its_clusters():
    som = SOM().fit(np.random.default_rng(0).normal(size=(400, 3)))
    by_graph = som.cluster(4, "graph")
    assert not np.array_equal(som.cluster(4), by_graph)
    som._fit = replace(som._learned, format_version=1)
    assert_array_equal(som.cluster(4), by_graph)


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


@pytest.mark.parametrize(("scaling", "glitch"), [("auto", 30), ("none", 30), ("none", 1e7)])
def test_glitches_do_not_take_a_cluster(scaling, glitch):
    X, y = make_blobs(3000, centers=[[0, 0], [5, 0]], random_state=0)
    X[:2] = [[0, glitch], [1, glitch + 1]]
    assert ari(y, SOM(scaling=scaling).fit(X).assign(X, n_clusters=2)["cluster"]) > 0.9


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
