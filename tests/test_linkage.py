import json
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster.hierarchy import cophenet, single
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics import adjusted_rand_score as ari

from benchmarks.clusters import finds_groups, spirals
from somwidget import SOM, load
from somwidget.analysis import linkage

X, Y = spirals(1000, turns=1.6)


@pytest.fixture(scope="module")
def som():
    return SOM().fit(X)


def test_arms_that_lie_closer_than_the_nodes_are_parted(som):
    assert ari(Y, som.assign(X, 2)["cluster"]) > 0.9
    assert_array_equal(som.cluster(), som.cluster(2))
    assert finds_groups(X)


def test_rows_with_a_missing_value_do_not_hide_the_arms():
    gappy = np.vstack([X, X[::50] * [1, np.nan]])
    assert ari(Y, SOM().fit(gappy).assign(X, 2)["cluster"]) > 0.9


@pytest.mark.parametrize("n_rows", [300, 3000])
def test_chance_gaps_along_one_curve_make_no_groups(n_rows):
    for seed in range(3):
        angles = np.random.default_rng(seed).uniform(0, 12, n_rows)
        helix = np.column_stack([np.cos(angles), np.sin(angles), angles])
        assert SOM().fit(helix)._learned.linkage.sure_count() == 1


def test_the_gaps_are_those_of_single_linkage_on_the_rows():
    rows = np.random.default_rng(0).normal(size=(300, 3))
    central = np.arange(0, 300, 10)
    tree = linkage._spanning_tree(rows, KDTree(rows).query(rows, 13)[1][:, 1:])
    edges, gaps = linkage._between_sites(tree, central)
    table = np.full((30, 30), 1e9)
    table[tuple(edges.T)] = table[tuple(edges.T[::-1])] = gaps
    expected = squareform(cophenet(single(pdist(rows))))[np.ix_(central, central)]
    assert_allclose(squareform(cophenet(single(squareform(table, checks=False)))), expected)


def test_a_weight_equals_repeating_the_row():
    weights = np.random.default_rng(0).integers(0, 3, len(X))
    weighted = SOM().fit(X, sample_weight=weights)._learned.linkage
    repeated = SOM().fit(X.repeat(weights, axis=0)[::-1])._learned.linkage
    assert_allclose(weighted.depths[:3], repeated.depths[:3], rtol=0.02)


def test_saved_and_pickled_maps_keep_the_clusters_and_no_row(som, tmp_path):
    som.save(tmp_path / "map.json")
    pickled = pickle.dumps(som)
    assert not any(row.tobytes() in pickled for row in som._learned.linked.sample[:20])
    for again in (load(tmp_path / "map.json"), pickle.loads(pickled)):
        assert_array_equal(again.cluster(2), som.cluster(2))


def test_a_damaged_linkage_is_refused(som, tmp_path):
    path = tmp_path / "map.json"
    som.save(path)
    document = json.loads(path.read_text("utf-8"))
    document["linkage"]["edges"][0] = document["linkage"]["edges"][1]
    path.write_text(json.dumps(document), "utf-8")
    with pytest.raises(ValueError, match=r"linkage\.edges"):
        load(path)
