"""Tables by node and the measures of quality, against pandas, scikit-learn and the definitions."""

import dask.array
import dask.dataframe
import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal, assert_series_equal
from scipy.sparse.csgraph import floyd_warshall
from scipy.spatial.distance import cdist
from sklearn.manifold import trustworthiness
from sklearn.metrics import r2_score

from somwidget import SOM, SOMClassifier, TemporalSOM, datasets
from somwidget._core import exemplars
from somwidget.analysis.topology import rank_preservation

FUNCTIONS = ["mean", "median", "sum", "count", "std", "var", "min", "max", "skew", "size"]


@pytest.fixture(scope="module")
def penguins():
    table = datasets.penguins().table
    return table.assign(w=np.arange(len(table)) % 4).set_axis(np.arange(len(table)) // 2)


@pytest.fixture(scope="module")
def som(penguins):
    return SOM(9).fit(penguins.drop(columns="w"))


@pytest.fixture(scope="module")
def repeated(penguins):
    return penguins.iloc[np.repeat(np.arange(len(penguins)), penguins["w"])]


def in_parts(table):
    return dask.dataframe.from_pandas(table, npartitions=3, sort=False)


@pytest.mark.parametrize("func", [*FUNCTIONS[:-1], ["min", "mean"], lambda x: x.quantile(0.9)])
@pytest.mark.parametrize("n_clusters", [None, 3])
def test_aggregate_equals_pandas(som, penguins, func, n_clusters):
    name = "cluster" if n_clusters else "node"
    groups = som.assign(penguins, n_clusters)[name].to_numpy()
    expected = penguins.select_dtypes("number").groupby(groups).agg(func).drop(-1)
    found = som.aggregate(penguins, func, n_clusters)
    assert found.index.name == name
    assert found.index.tolist() == list(range(n_clusters or 81))
    assert found.columns.equals(expected.columns)
    np.testing.assert_allclose(found.loc[expected.index].astype(float), expected, rtol=1e-12)
    assert (found.drop(expected.index).fillna(0) == 0).all(axis=None)


@pytest.mark.parametrize("func", FUNCTIONS)
def test_aggregate_with_weights_and_on_dask(som, penguins, repeated, func):
    expected = som.aggregate(repeated, func)
    for found in (
        som.aggregate(penguins, func, sample_weight="w"),
        som.aggregate(in_parts(penguins), func, sample_weight="w"),
        som.aggregate(in_parts(repeated), func),
    ):
        assert_frame_equal(found, expected, check_dtype=False, atol=1e-5)


@pytest.mark.parametrize("func", ["mean", "median", "max"])
def test_the_size_of_weights_does_not_move_a_location(som, penguins, func):
    found = som.aggregate(penguins, func, sample_weight=penguins["w"] / 70)
    assert_frame_equal(found, som.aggregate(penguins, func, sample_weight="w"))


def test_aggregate_reads_text_as_the_map_does():
    table = pd.DataFrame({"fee": [f"${k:,}.50" for k in range(990, 1030)], "shop": "a"})
    before, som = table.copy(), SOM(1).fit(table)
    assert som.aggregate(table).to_dict() == {"fee": {0: 1010.0}}
    assert som.aggregate(table, {"shop": "first"}).to_dict() == {"shop": {0: "a"}}
    assert_frame_equal(table, before)


def test_abundance_equals_crosstab(som, penguins, repeated):
    clusters = som.assign(penguins, 3)["cluster"].to_numpy()
    expected = pd.crosstab(penguins["sex"].to_numpy(), clusters)
    for by in ("sex", penguins["sex"], penguins["sex"].to_numpy(), penguins["sex"].tolist()):
        found = som.abundance(penguins, by, 3)
        assert found.to_dict() == expected.to_dict()
    both = som.abundance(penguins, ["sex", "island"], 3)
    keys = [penguins[name].to_numpy() for name in ("sex", "island")]
    assert both.to_dict() == pd.crosstab(keys, clusters).to_dict()
    by_node = som.abundance(penguins, "island")
    assert (by_node.index.name, by_node.columns.name) == ("island", "node")
    assert by_node.sum().tolist() == som.hits(penguins).ravel().tolist()
    assert som.abundance(in_parts(penguins), "island").to_dict() == by_node.to_dict()
    weighted = som.abundance(penguins, "island", sample_weight="w")
    assert_frame_equal(weighted, som.abundance(repeated, "island"))


def test_abundance_pairs_a_series_by_index(som, penguins):
    table = penguins.reset_index(drop=True)
    shuffled = table["island"].sample(frac=1, random_state=0)
    assert_frame_equal(som.abundance(table, shuffled), som.abundance(table, "island"))


def test_segments_take_weights(som, penguins, repeated):
    segments = som.segment(penguins, 3, sample_weight="w")
    assert segments == som.segment(repeated.drop(columns="w"), 3)
    assert_frame_equal(segments.profile(penguins, sample_weight="w"), segments.profile(repeated))
    assert_series_equal(
        segments.stability(penguins, sample_weight="w"), segments.stability(repeated)
    )


@pytest.mark.parametrize(
    ("query", "message"),
    [
        (lambda som, X: som.aggregate(X, "meen"), "one value for each group.*'meen'"),
        (lambda som, X: som.aggregate(X, "cumsum"), "one value for each group"),
        (lambda som, X: som.aggregate(X, {"wings": "sum"}), "'wings', which is not a column"),
        (lambda som, X: som.aggregate(X, "skew", sample_weight=X["w"] / 2), "whole numbers"),
        (lambda som, X: som.abundance(X, "wings"), "'wings', which is not a column"),
        (lambda som, X: som.abundance(X, ["a", "b"]), "each of the 344 rows, got 2"),
        (lambda som, X: som.abundance(X, np.ones((344, 2))), "one label for each row"),
        (lambda som, X: som.exemplars(X, 0), "k must be at least 1"),
        (lambda som, _: som.top_features(0.5), "k must be a whole number"),
        (lambda som, X: som.quality(X, sample_weight=-X["w"]), "negative"),
        (lambda som, X: som.quality(X.iloc[[3]]), "no row with a value"),
    ],
)
def test_bad_input_names_its_cause(som, penguins, query, message):
    with pytest.raises((ValueError, TypeError), match=message):
        query(som, penguins)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine", "dtw"])
@pytest.mark.parametrize("k", [1, 4])
def test_exemplars_are_the_nearest_rows(metric, k, monkeypatch):
    monkeypatch.setattr(exemplars, "_CELLS_AT_ONCE", 500)
    random = np.random.default_rng(0)
    X = random.normal(size=(600, 4)) + 6 * random.integers(0, 2, (600, 1))
    X[300:310] = X[:10]
    if metric != "dtw":
        X[20], X[21:60, 1] = np.nan, np.nan
    som = SOM(6, metric=metric, epochs=5).fit(X)
    distances = som.transform(X)
    expected = np.argsort(distances, axis=0, kind="stable")[:k].T
    assert som.exemplars(X, k)["position"].tolist() == expected.ravel().tolist()
    for rows in (X, dask.array.from_array(X, (250, 4))):
        found = som.exemplars(rows, k)
        np.testing.assert_array_equal(X[found["position"]], X[expected.ravel()])
        np.testing.assert_allclose(
            found["distance"], distances[found["position"], found.index], 1e-5
        )


def test_exemplars_carry_labels_and_stop_at_the_rows_there_are():
    table = pd.DataFrame({"a": [9, np.nan, 1]}, index=["nine", "none", "one"])
    found = SOM.from_weights([[[0], [10]]]).exemplars(table, 5)
    assert found["label"].tolist() == ["one", "nine", "nine", "one"]
    assert found["rank"].tolist() == [0, 1, 0, 1]


def test_top_features_rank_the_excess_over_the_average(som):
    weights = pd.DataFrame(som.weights_.reshape(81, -1), columns=som.feature_names_)
    excess = weights - weights.iloc[som.labels_[som.labels_ >= 0]].mean()
    found = som.top_features()
    assert found.shape == (81, 4)
    for node, row in excess.iterrows():
        assert found.loc[node].dropna().tolist() == row[row > 0].nlargest(4).index.tolist()


@pytest.mark.parametrize(
    "som",
    [
        SOM((4, 6), epochs=2, init="sample", random_state=0, sigma=0.5),
        SOM(4, topology="square", toroidal=True, metric="manhattan"),
        SOM(5, topology="sphere", metric="cosine"),
        SOM(4, scaling="none"),
        SOMClassifier(4),
        TemporalSOM(4),
    ],
    ids=repr,
)
def test_quality_follows_the_definitions(som):
    random = np.random.default_rng(0)
    X = random.normal(size=(150, 3)) * [1e4, 2e4, 4e4]
    found = som.fit(X, X.sum(axis=1) > 0).quality(X)
    rows, lattice = som.to_training_space(X), som.lattice_
    nodes, (best, second, distance) = som.weights_.reshape(-1, 3), som.match(X)
    metric = som.metric.replace("manhattan", "cityblock")
    steps = np.zeros((len(nodes), len(nodes)))
    a, b = lattice.edges(seam=True).T
    steps[a, b] = cdist(nodes, nodes, metric)[a, b]
    paths = floyd_warshall(steps, directed=False)[best, second]
    assert found.drop(["trustworthiness", "continuity"]).to_dict() == pytest.approx(
        {
            "quantization_error": som.quantization_error(X),
            "topographic_error": som.topographic_error(X),
            "explained_variance": r2_score(rows, nodes[best], multioutput="variance_weighted"),
            "kaski_lagus": np.mean(distance + paths),
        },
        rel=1e-4,
    )
    # scikit-learn breaks ties in one way, and the mean over random ways is ours.
    in_data, on_map = cdist(rows, rows, metric), lattice.distance(best[:, None], best)
    shaken = [on_map + random.uniform(0, 1e-5, on_map.shape) for _ in range(20)]
    trust = np.mean([by_definition(one, in_data, 5) for one in shaken])
    continuity = np.mean([by_definition(in_data, one, 5) for one in shaken])
    assert found[["trustworthiness", "continuity"]].tolist() == pytest.approx(
        [trust, continuity], abs=2e-3
    )


def by_definition(judged, reference, k):
    n, itself = len(judged), np.diag(np.full(len(judged), np.inf))
    near, ranks = ((table + itself).argsort(1).argsort(1) + 1 for table in (judged, reference))
    return 1 - 2 / (n * k * (2 * n - 3 * k - 1)) * (ranks - k)[(near <= k) & (ranks > k)].sum()


def test_without_ties_trustworthiness_is_scikit_learns():
    X = np.random.default_rng(0).normal(size=(80, 5))
    found = rank_preservation(cdist(X[:, :2], X[:, :2]), cdist(X, X), 7)
    assert found == pytest.approx(trustworthiness(X, X[:, :2], n_neighbors=7), abs=1e-12)


def test_quality_with_weights_gaps_and_dask(som, penguins, repeated):
    expected = som.quality(repeated)
    assert_series_equal(som.quality(penguins, sample_weight="w"), expected)
    assert_series_equal(som.quality(in_parts(penguins), sample_weight="w"), expected)
    assert_series_equal(som.quality(repeated.sample(frac=1, random_state=0)), expected)
    gappy = penguins.assign(body_mass_g=penguins["body_mass_g"].where(penguins["w"] > 0))
    rows, best = som.to_training_space(gappy), som.predict(gappy)
    residual = np.nansum((rows - som.weights_.reshape(81, -1)[best]) ** 2)
    total = np.nansum((rows - np.nanmean(rows, axis=0)) ** 2)
    assert som.quality(gappy)["explained_variance"] == pytest.approx(1 - residual / total)


def test_quality_of_one_node_and_one_row():
    found = SOM(1).fit([[1.0, 2.0]]).quality([[1.0, 2.0]])
    assert found.fillna(-1).tolist() == [0, 0, -1, -1, -1, 0]
