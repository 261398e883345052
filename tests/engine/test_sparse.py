"""Sparse rows give what the same rows give as an array, and are never filled in."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.linear_model import LogisticRegression

import somwidget
from benchmarks.documents import tfidf, word_counts
from somwidget import SOM, SizeSearch, SOMClassifier, SOMRegressor, TemporalSOM
from somwidget._core import subsampling
from somwidget._encoding import sparse_fitting

COUNTS, TOPICS = word_counts(400, 603, per_document=25, n_topics=4)
X = tfidf(400, 603, per_document=25, n_topics=4)[0]
DENSE = X.toarray()
WORDS = [f"w{k}" for k in range(X.shape[1])]
METRICS = ["euclidean", "cosine"]


@pytest.fixture
def sparse_sample(monkeypatch):
    """Takes the way of a large matrix, whose sample stays sparse too."""
    monkeypatch.setattr(sparse_fitting, "MOST_FILLED_CELLS", 0)


@pytest.fixture(params=[False, True], ids=["small", "large"])
def any_sample(request):
    if request.param:
        request.getfixturevalue("sparse_sample")


def fit(rows, shape=(9, 8), sample_weight=None, **params):
    return SOM(shape, **{"epochs": 8, "random_state": 0, **params}).fit(
        rows, sample_weight=sample_weight
    )


def assert_same_map(a, b):
    assert_array_equal(a.labels_, b.labels_)
    assert_allclose(a.weights_, b.weights_, atol=1e-5 * np.abs(b.weights_).max())


def as_frame(matrix):
    columns = {
        word: pd.arrays.SparseArray(c, fill_value=0.0)
        for word, c in zip(WORDS, matrix.T.toarray(), strict=True)
    }
    return pd.DataFrame(columns, index=[f"d{k}" for k in range(matrix.shape[0])])


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(
    "params",
    [
        {},
        {"backend": "numpy"},
        {"shape": (2, 3), "epochs": 30},
        {"shape": 1},
        {"topology": "sphere"},
        {"toroidal": True, "shape": 6, "neighborhood": "bubble", "init": "sample"},
        {"learning_rate": 0.5, "init": "random", "tol": 0.01},
        {"scaling": "l2", "column_weights": np.arange(603) % 3},
        {"transforms": {range(300): "sqrt", 400: ("asinh", 2)}},
        {"sample_weight": np.arange(400) % 3},
    ],
    ids="-".join,
)
@pytest.mark.usefixtures("sparse_sample")
def test_the_fit_agrees_with_the_dense_one(metric, params):
    params = {"shape": (9, 8), "epochs": 8, "random_state": 0, "metric": metric, **params}
    weights = params.pop("sample_weight", None)
    som, dense = SOM(**params), SOM(**{"scaling": "none", **params, "backend": "auto"})
    epochs = list(som.iter_fit(X, sample_weight=weights))
    expected = list(dense.iter_fit(DENSE, sample_weight=weights))
    # Later on, rounding may decide a near tie, and the maps part a little.
    for k in (0, 1):
        assert_allclose(epochs[k].weights, expected[k].weights, atol=1e-5)
    assert_allclose(som.quantization_error(X), dense.quantization_error(DENSE), rtol=0.01)
    rows = pd.DataFrame(som.to_training_space(X).toarray())
    if weights is None and "column_weights" not in params:
        means = rows.groupby(som.labels_).mean()[rows.groupby(som.labels_).size() > 1]
        assert_allclose(som._learned.links.means[means.index], means, atol=1e-6)


@pytest.mark.parametrize("backend", ["numba", "numpy"])
@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("n_nodes", [2, 17, 64, 130])
def test_distances_and_matches_are_scipys(backend, metric, n_nodes):
    weights = np.random.default_rng(0).normal(size=(n_nodes, 603)).astype(np.float32)
    som = SOM.from_weights(weights[None], metric=metric, backend=backend)
    table = cdist(DENSE, weights, metric)
    assert_allclose(som.transform(X), table, rtol=1e-6)
    best, second, distance = som.match(X)
    assert_array_equal(np.transpose([best, second]), table.argsort(axis=1)[:, :2])
    assert_allclose(distance, table.min(axis=1), rtol=1e-6)


def test_ties_go_to_the_lowest_node():
    best, second, _ = SOM.from_weights(np.ones((1, 150, 603))).match(X)
    assert (best == 0).all()
    assert (second == 1).all()


@pytest.mark.parametrize("transforms", [None, {2: "sqrt"}], ids=str)
@pytest.mark.parametrize("params", [{}, {"metric": "cosine"}, {"scaling": "l2"}], ids=str)
@pytest.mark.usefixtures("sparse_sample")
def test_queries_give_the_same_for_both_kinds_of_rows(params, transforms):
    som = fit(X, **params, column_weights={0: 0, 1: 3}, transforms=transforms)
    for name in ("predict", "transform", "hits", "quantization_error", "topographic_error"):
        assert_allclose(getattr(som, name)(X), getattr(som, name)(DENSE), atol=1e-5)
    for name in ("assign", "score", "anomaly_score", "node_errors", "exemplars"):
        assert_allclose(getattr(som, name)(X), getattr(som, name)(DENSE), rtol=1e-4, atol=1e-6)
    # Documents that share no word are equally far apart, and rounding orders them.
    assert_allclose(som.quality(X), som.quality(DENSE), atol=2e-3)
    for encode in (som.to_training_space, som.scaler_.transform):
        assert_allclose(encode(X).toarray(), np.nan_to_num(encode(DENSE)), atol=1e-7)
    assert (som.impute(X) != X).nnz == 0
    assert_array_equal(som.predict(X[[5]].reshape(-1)), som.labels_[[5]])
    assert som.predict(X[:0]).shape == (0,)


def test_a_map_of_dense_rows_takes_sparse_ones_unless_it_is_scaled():
    far = DENSE + np.eye(1, 603) * 1e9
    som = fit(far, scaling="none")
    assert_allclose(som.transform(sparse.csr_array(far)), som.transform(far), atol=1e-5)
    with pytest.raises(ValueError, match=r"fitted for dense rows.*zscore_trimmed"):
        fit(DENSE).predict(X)
    with pytest.raises(ValueError, match="'euclidean' or 'cosine'"):
        fit(DENSE, metric="manhattan", scaling="none").predict(X)


@pytest.mark.parametrize("kind", ["array", "matrix"])
@pytest.mark.parametrize("form", ["csr", "csc", "coo", "lil", "dok", "bsr"])
def test_every_format(form, kind):
    given = getattr(sparse, f"{form}_{kind}")(COUNTS[:60])
    assert_array_equal(fit(given, 3).weights_, fit(COUNTS[:60], 3).weights_)


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int64, np.float64, np.longdouble])
def test_every_type(dtype):
    assert_same_map(fit((COUNTS > 0).astype(dtype), 3), fit((COUNTS > 0).astype(np.float32), 3))


def test_duplicates_and_unsorted_indices_are_summed_on_a_copy():
    order = np.lexsort((np.random.default_rng(0).random(2 * X.nnz), np.tile(X.tocoo().row, 2)))
    parts = np.tile(X.data / 2, 2)[order], np.tile(X.indices, 2)[order], 2 * X.indptr
    for part in parts:
        part.flags.writeable = False
    messy = sparse.csr_array(parts, X.shape)
    assert_array_equal(fit(messy, metric="cosine").weights_, fit(X, metric="cosine").weights_)
    assert messy.nnz == 2 * X.nnz


@pytest.mark.parametrize("size", [1e-200, 1e-9, 1e30])
@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.usefixtures("any_sample")
def test_the_size_of_the_values_plays_no_part(size, metric):
    assert_array_equal(
        fit(X.astype(float) * size, metric=metric).labels_, fit(X, metric=metric).labels_
    )


@pytest.mark.usefixtures("any_sample")
def test_a_row_of_zeros_has_no_direction_but_a_distance():
    rows = sparse.vstack([X, sparse.csr_array((2, 603))], "csr")
    som = fit(rows, (2, 2), metric="cosine", init="sample", epochs=20)
    assert_array_equal(np.flatnonzero(som.labels_ < 0), [400, 401])
    assert np.isnan(som.transform(rows)[400:]).all()
    assert np.isnan(som.anomaly_score(rows)).sum() == 2
    assert "2 rows have no measurement or no direction" in som.notes_[-1]
    assert (fit(rows).labels_ >= 0).all()
    assert (fit(rows[400:]).weights_ == 0).all()
    with pytest.raises(ValueError, match="only zeros"):
        fit(rows[400:], metric="cosine")


@pytest.mark.usefixtures("sparse_sample")
def test_order_threads_and_repeats_change_nothing(monkeypatch):
    monkeypatch.setattr(subsampling, "FEWEST_ROWS", 1000)
    rows = tfidf(2500, 2000, per_document=15)[0]
    som, order = fit(rows, epochs=12), np.random.default_rng(0).permutation(2500)
    assert som.history_["rows"].min() < 2500
    assert_allclose(fit(rows[order], epochs=12, n_jobs=1).weights_, som.weights_, atol=1e-6)
    repeats = 1 + np.arange(2500) % 2
    repeated = fit(rows[np.repeat(np.arange(2500), repeats)], epochs=12)
    assert_allclose(
        fit(rows, sample_weight=repeats, epochs=12).weights_, repeated.weights_, atol=1e-6
    )


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.usefixtures("any_sample")
def test_saving_and_resuming(metric, tmp_path):
    som, path = SOM(6, metric=metric, epochs=6), tmp_path / "map.json"
    epochs = list(som.iter_fit(X))
    som.save(path)
    for again in (somwidget.load(path), pickle.loads(pickle.dumps(som))):
        assert_array_equal(again.anomaly_score(X), som.anomaly_score(X))
        assert_array_equal(again.cluster(4), som.cluster(4))
    som.at(epochs[3]).save(path)
    with pytest.raises(ValueError, match="other values"):
        somwidget.load(path).resume(COUNTS)
    assert_array_equal(somwidget.load(path).resume(X).weights_, som.weights_)


@pytest.mark.parametrize("metric", METRICS)
def test_about_one_new_document_in_a_hundred_is_unusual(metric):
    rows = tfidf(6000, 3000, n_topics=10)[0]
    som = SOM(metric=metric, epochs=15).fit(rows[:3000])
    assert 0.002 < (som.anomaly_score(rows[3000:]) > 1).mean() < 0.03


def test_a_frame_of_sparse_columns_names_the_words_and_the_rows():
    frame = as_frame(X)
    som = fit(frame, column_weights={"w7": 2})
    assert_array_equal(som.weights_, fit(X, column_weights={7: 2}).weights_)
    assert som.feature_names_ == WORDS
    assert som.assign(frame).index.equals(frame.index)
    assert_array_equal(som.predict(frame.iloc[:, ::-1]), som.labels_)
    assert_array_equal(som.predict(X), som.labels_)
    assert fit(frame, columns=WORDS[:50]).n_features_in_ == 50


def test_labels_beside_many_sparse_columns_stay_out(monkeypatch):
    monkeypatch.setattr("somwidget._input.sparse._MANY_COLUMNS", 100)
    frame = as_frame(X).assign(topic=TOPICS.astype(str), times=1 + TOPICS)
    som = fit(frame, sample_weight="times")
    assert_array_equal(som.weights_, fit(X, sample_weight=1 + TOPICS).weights_)
    assert "Left out the column 'topic'" in som.notes_[0]


@pytest.mark.parametrize(
    ("som", "words"),
    [
        (SOM(metric="manhattan"), "metric='euclidean' or 'cosine'"),
        (SOM(metric=cdist), "metric='euclidean' or 'cosine'"),
        (SOM(scaling="zscore"), "scaling='none' or 'l2'"),
        (SOM(transforms={3: "log"}), "column 3 would fill.*'asinh'"),
        (SOM(algorithm="online"), "algorithm='batch'"),
        (TemporalSOM(), "TemporalSOM does not support sparse"),
    ],
)
def test_what_is_not_supported_says_what_is(som, words):
    with pytest.raises((TypeError, ValueError), match=words) as error:
        som.fit(X, TOPICS)
    assert "toarray" not in str(error.value)


@pytest.mark.usefixtures("any_sample")
def test_a_sorted_stream_ends_like_one_fit(tmp_path):
    order = np.argsort(TOPICS)
    som, whole = SOM(epochs=8), SOM(epochs=8).fit(X).quantization_error(X)
    for k, part in enumerate(np.array_split(order, 4)):
        som.partial_fit(DENSE[part] if k == 1 else X[part])
        if k == 2:
            som.save(tmp_path / "map.json")
    assert som.quantization_error(X) < 1.02 * whole
    again = somwidget.load(tmp_path / "map.json").partial_fit(X[part])
    assert again.quantization_error(X) < 1.1 * whole
    before = som.weights_
    with pytest.raises(ValueError, match="cannot have gaps"):
        som.partial_fit(X[:5] * np.nan)
    with pytest.raises(ValueError, match="fitted for dense rows"):
        fit(DENSE).partial_fit(X)
    assert_array_equal(som.weights_, before)


@pytest.mark.usefixtures("sparse_sample")
@pytest.mark.parametrize("metric", METRICS)
def test_a_classifier_learns_topics_and_knows_how_sure_it_is(metric, tmp_path):
    rows, topics = tfidf(1200, 603, per_document=12, n_topics=4)
    som = SOMClassifier(metric=metric, epochs=10).fit(rows[:600], topics[:600])
    new, truth = rows[600:], topics[600:]
    reference = LogisticRegression(C=10).fit(rows[:600], topics[:600]).score(new, truth)
    assert som.score(new, truth) > reference - 0.04
    shares = som.predict_proba(new)
    assert abs(shares.max(axis=1).mean() - som.score(new, truth)) < 0.06
    assert_allclose(som.predict_proba(new.toarray()), shares, atol=1e-4)
    som.save(tmp_path / "map.json")
    assert_array_equal(somwidget.load(tmp_path / "map.json").predict_proba(new), shares)


def test_a_regressor_finds_the_words_that_matter():
    common = np.argsort(-(DENSE > 0).sum(axis=0))[:3]
    y = DENSE[:, common] @ [3, -2, 2]
    som = SOMRegressor(epochs=10).fit(X[:300], y[:300])
    assert som.score(X[300:], y[300:]) > 0.8
    assert set(np.argsort(-som.relevance_.to_numpy())[:3]) == set(common)
    assert np.isfinite(SOMRegressor(epochs=3).fit(X[:3], [1, 2, 3]).predict(X[:5])).all()


def test_a_sparse_copy_of_the_target_is_left_out():
    frame = as_frame(X)
    frame["w0"] = pd.arrays.SparseArray(TOPICS * 1.0, fill_value=0.0)
    som = SOMClassifier(epochs=3).fit(frame.assign(topic=TOPICS), "topic")
    assert som.relevance_["w0"] == 0
    assert "never trained on: column 'w0'" in " ".join(som.notes_)


def test_columns_names_a_matrix():
    som = fit(X, columns=np.array(WORDS, object), column_weights={"w7": 2})
    assert_array_equal(som.weights_, fit(X, column_weights={7: 2}).weights_)
    assert som.top_features(3).isin(WORDS).all(axis=None)
    assert_array_equal(som.predict(as_frame(X).iloc[:, ::-1]), som.labels_)
    with pytest.raises(ValueError, match="all 603 names; got 2"):
        fit(X, columns=WORDS[:2])


def test_bad_values_are_named_and_the_map_stays():
    som, bad = fit(X), X.copy()
    before = som.weights_
    for value, words in ((np.inf, "infinity"), (1e30, "too far"), (np.nan, "cannot have gaps")):
        bad.data[0] = value
        for call in (som.fit, som.predict):
            with pytest.raises(ValueError, match=words) as error:
                call(bad)
            assert f"column {X.indices[0]}" in str(error.value)
    assert_array_equal(som.weights_, before)
    exec(str(error.value).split("set ")[1].split(", or")[0], {"X": bad, "np": np})
    assert som.predict(bad).shape == (400,)
    with pytest.raises(ValueError, match="602 features"):
        som.predict(X[:, 1:])
    bad.indices[-1] = 10**6
    with pytest.raises(ValueError, match="damaged"):
        som.predict(bad)


def test_a_size_search_takes_sparse_rows():
    search = SizeSearch(SOM(epochs=5), sizes=[3, 5]).fit(X)
    assert_array_equal(search.predict(X), search.best_estimator_.labels_)


def test_the_default_map_is_made_to_fit_the_limit(monkeypatch):
    monkeypatch.setattr("somwidget._core.sparse._MOST_DEFAULT_WEIGHTS", 603 * 30)
    som = SOM(epochs=2).fit(X)
    assert som.lattice_.shape == (5, 5)
    assert "Fewer columns" in som.notes_[0]


def test_a_wide_matrix_is_never_filled_in():
    rows, topics = tfidf(8000, 50_000, per_document=30, n_topics=3)
    fit(X, 3, metric="cosine").quality(X)  # compiles
    tracemalloc.start()
    som = SOM((3, 3), metric="cosine", epochs=12).fit(rows)
    for query in (som.transform, som.anomaly_score, som.exemplars, som.quality, som.node_errors):
        query(rows)
    som.aggregate(rows)
    som.segment(rows, 3).profile(rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8000 * 50_000 * 4 / 4
    assert (som.label_nodes(rows, topics).ravel()[som.labels_] == topics).mean() > 0.8


def test_an_empty_document_stands_only_for_its_own_node():
    rows = sparse.vstack([X, sparse.csr_array((1, 603))], "csr")
    som = fit(rows)
    found, others = som.exemplars(rows)["position"], np.arange(72) != som.labels_[400]
    assert found.index[found == 400].tolist() == [som.labels_[400]]
    assert_array_equal(found[others], som.transform(X).argmin(axis=0)[others])
