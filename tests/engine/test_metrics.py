"""Any metric: SciPy's names against SciPy, and the user's own function."""

import pickle
import re
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import distance
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits

import somwidget
from somwidget import SOM, SOMClassifier, TemporalSOM
from somwidget._core import distances, metrics

BINARY = ["hamming", "jaccard", "dice", "sokalsneath", "rogerstanimoto", "russellrao", "yule"]
FITTED = ["seuclidean", "mahalanobis"]
OTHERS = ["braycurtis", "canberra", "jensenshannon", "sqeuclidean"]
NAMES = BINARY + FITTED + OTHERS
CLOSE = {"rtol": 2e-5, "atol": 2e-6}


def rows_for(name, n=150, d=8, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.gamma(2, size=(3, d))[rng.integers(3, size=n)] * rng.gamma(9, size=(n, d)) / 9
    if name in BINARY:
        return 1.0 * (np.median(X) < X)
    return X * (rng.random((n, d)) > 0.1)


def manhattan(rows, nodes):
    return np.nansum(np.abs(rows[:, None] - nodes), axis=2)


def test_every_name_and_alias_of_scipy_is_known():
    for alias, info in distance._METRIC_ALIAS.items():
        if alias != "kulczynski1":  # a similarity, which SciPy has dropped
            assert metrics.Metric.of(alias.upper()) == metrics.Metric.of(info.canonical_name)
    assert metrics.Metric.of("cityblock") == metrics.Metric("manhattan")
    with pytest.raises(ValueError, match=r"metric must be one of .*'braycurtis'.*function.*'bray'"):
        SOM(metric="bray").fit([[1.0]])


@pytest.mark.parametrize("gaps", [False, True])
@pytest.mark.parametrize("size", [1, 1e-6, 1e6])
@pytest.mark.parametrize("name", BINARY + OTHERS)
def test_distances_are_scipys_over_the_observed_features(name, size, gaps, backend):
    X = rows_for(name, 90, 19) * (1 if name in BINARY else size)
    X, nodes, kind = X[:20], X[20:], bool if name in BINARY else float
    if gaps:
        X[np.random.default_rng(0).random(X.shape) < 0.2] = np.nan
    expected = np.vstack(
        [
            cdist(x[None, seen].astype(kind), nodes[:, seen].astype(kind), name)
            for x, seen in zip(X, ~np.isnan(X), strict=True)
        ]
    )
    som = SOM.from_weights(nodes[None], metric=name, backend=backend)
    assert_allclose(som.transform(X), expected, rtol=2e-5)
    assert_allclose(expected[np.arange(20), som.predict(X)], expected.min(axis=1), rtol=2e-5)
    assert som.quantization_error(X) == pytest.approx(expected.min(axis=1).mean(), rel=2e-5)


@pytest.mark.parametrize("scaling", ["auto", "none"])
@pytest.mark.parametrize("name", FITTED)
def test_fitted_metrics_rest_on_all_training_rows_and_on_no_others(name, scaling):
    X, new = rows_for(name, 30_000, 12) * np.arange(1, 13), rows_for(name, 9, 12, seed=1)
    som = SOM(3, metric=name, scaling=scaling, epochs=2).fit(X)
    covariance = np.cov(som.to_training_space(X).T)
    fitted = (
        {"V": np.diag(covariance)} if name == "seuclidean" else {"VI": np.linalg.inv(covariance)}
    )
    expected = cdist(som.to_training_space(new), som.weights_.reshape(9, -1), name, **fitted)
    assert_allclose(som.transform(new), expected, **CLOSE)
    assert_array_equal(som.transform(new[:1]), som.transform(new)[:1])


def test_mahalanobis_ignores_constant_and_dependent_columns():
    X = rows_for("mahalanobis")
    wider = np.column_stack([X, np.full(len(X), 0.1), X[:, 0] - X[:, 1]])
    params = {"metric": "mahalanobis", "scaling": "none", "init": "sample", "random_state": 0}
    plain, padded = (SOM(3, epochs=1, **params).fit(rows).transform(rows) for rows in (X, wider))
    assert_allclose(padded, plain, atol=1e-4)


def test_a_binary_metric_counts_the_matches_expected_of_a_nodes_rows():
    members, row = rows_for("jaccard", 7, 30), rows_for("jaccard", 1, 30, seed=1)
    som = SOM.from_weights(members.mean(axis=0)[None, None], metric="jaccard")
    expected = (members != row).sum() / np.maximum(members, row).sum()
    assert som.transform(row)[0, 0] == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("name", NAMES)
def test_all_zero_rows_and_nodes_have_finite_distances(name, backend):
    X = rows_for(name)
    X[:30] = 0
    som = SOM(3, metric=name, init="sample", epochs=3, random_state=0, backend=backend).fit(X)
    has_node = X.any(axis=1) | (name != "jensenshannon")
    assert_array_equal(som.labels_ >= 0, has_node)
    assert np.isfinite(som.transform(X)[has_node]).all()
    if name in ("braycurtis", "canberra", "jaccard", "dice", "sokalsneath"):
        zero = SOM.from_weights(X[None, 29:31], metric=name, backend=backend)
        assert zero.transform(X[:1])[0, 0] == 0


@pytest.mark.parametrize("kind", [SOM, TemporalSOM])
@pytest.mark.parametrize("algorithm", ["batch", "online"])
@pytest.mark.parametrize("name", ["braycurtis", "jensenshannon", "dice", "seuclidean"])
def test_the_backends_train_alike(name, algorithm, kind):
    X = rows_for(name, 50, 30)
    X[np.random.default_rng(0).random(X.shape) < 0.1] = X[3] = np.nan
    params = {"metric": name, "algorithm": algorithm, "init": "random", "random_state": 0}
    compiled, plain = (kind(3, epochs=2, backend=b, **params).fit(X) for b in ("auto", "numpy"))
    assert_allclose(compiled.weights_, plain.weights_, atol=1e-4)
    assert compiled.labels_[3] == -1


@pytest.mark.parametrize("metric", ["canberra", "jaccard", "mahalanobis", "seuclidean", manhattan])
def test_memmaps_and_dask_give_the_same_map(metric, tmp_path, monkeypatch):
    X = rows_for(metric, 400, 20)
    som = SOM(3, metric=metric, epochs=3, init="random", random_state=0)
    expected = som.fit(X).transform(X)
    monkeypatch.setattr("somwidget._input.blocks.BLOCK_VALUES", 1000)
    np.save(tmp_path / "rows.npy", X)
    lazy = pytest.importorskip("dask.array").from_array(X, chunks=(90, 20))
    for rows in (np.load(tmp_path / "rows.npy", mmap_mode="r"), lazy):
        assert_allclose(som.fit(rows).transform(rows), expected, rtol=1e-4)


@pytest.mark.parametrize("name", NAMES)
def test_weight_two_equals_a_second_copy_of_the_column(name):
    X = rows_for(name)
    copied = np.column_stack([X, X[:, 0]])
    params = {"metric": name, "init": "sample", "random_state": 0, "epochs": 1, "learning_rate": 0}
    weighted = SOM(3, column_weights=[2, 1, 1, 1, 1, 1, 1, 1], **params).fit(X)
    assert_allclose(
        weighted.transform(X), SOM(3, **params).fit(copied).transform(copied), atol=1e-3
    )
    assert any("no effect" in note for note in weighted.notes_) == (name == "mahalanobis")


@pytest.mark.parametrize("name", [*NAMES, "cityblock"])
def test_a_named_metric_is_saved(name, tmp_path):
    X = rows_for(name)
    som = SOM(3, metric=name, epochs=2, column_weights=[0, 3, 1, 1, 1, 1, 1, 1]).fit(X)
    som.save(tmp_path / "map.json")
    loaded = somwidget.load(tmp_path / "map.json")
    assert loaded.metric == name
    assert_array_equal(loaded.transform(X), som.transform(X))
    assert_array_equal(loaded.anomaly_score(X), som.anomaly_score(X))


@pytest.mark.parametrize("name", NAMES)
def test_a_map_of_the_digits_tells_them_apart(name):
    X, y = load_digits(return_X_y=True)
    X = X > 7 if name in BINARY else X
    model = SOMClassifier(metric=name, epochs=15).fit(X[::2], y[::2])
    # Whitening stresses the rarely inked pixels, and Canberra the faint ones.
    assert model.score(X[1::2], y[1::2]) > (0.7 if name in ("canberra", "mahalanobis") else 0.78)
    assert np.mean(model.anomaly_score(X[1::2]) > 1) < 0.05


def test_values_that_a_metric_cannot_take_are_refused_with_a_fix_that_works():
    counts = pd.DataFrame(rows_for("braycurtis")).add_prefix("species ")
    with pytest.raises(ValueError, match=r"only 0 and 1, but column 'species 0' holds.*X > 0"):
        SOM(metric="jaccard").fit(counts)
    assert SOM(3, metric="jaccard").fit(counts > 0).weights_.max() <= 1
    with pytest.raises(ValueError, match=r"no negative.*'species \d' holds -.*scaling='minmax'"):
        SOM(metric="braycurtis").fit(counts - 1)
    shifted = SOM(3, metric="braycurtis", scaling="minmax").fit(counts - 1)
    assert shifted.transform(counts - 2).max() <= 1
    with pytest.raises(ValueError, match=r"scaling='zscore' does not.*scaling='none'"):
        SOM(metric="jensenshannon", scaling="zscore").fit(counts)
    with pytest.raises(ValueError, match="no negative"):
        SOM(3, metric="jensenshannon", scaling="none").fit(counts).predict(-counts)


def test_mahalanobis_says_what_it_lacks():
    X = rows_for("mahalanobis")
    with pytest.raises(ValueError, match=r"more rows than features.*'seuclidean'"):
        SOM(metric="mahalanobis").fit(X[:8])
    assert SOM(metric="seuclidean").fit(X[:8]).labels_.min() >= 0
    with pytest.raises(ValueError, match="cannot take missing values"):
        SOM(metric="mahalanobis").fit(np.where(X > 3, np.nan, X))
    with pytest.raises(ValueError, match="up to 2,000 values"):
        SOM(metric="mahalanobis").fit(np.ones((2, 2001)))
    with pytest.raises(ValueError, match=r"no data to fit metric='mahalanobis'.*init=weights"):
        SOM.from_weights(X[None], metric="mahalanobis")


@pytest.mark.parametrize("kind", [SOM, TemporalSOM])
@pytest.mark.parametrize("algorithm", ["batch", "online"])
def test_a_function_gives_the_map_of_the_same_named_metric(kind, algorithm):
    X = rows_for(None, 60)
    X[5, 2] = X[9] = np.nan
    params = {"algorithm": algorithm, "scaling": "zscore", "init": "random", "random_state": 0}
    own, named = (kind(3, metric=m, epochs=3, **params).fit(X) for m in (manhattan, "manhattan"))
    assert_allclose(own.weights_, named.weights_, atol=1e-5)
    assert_allclose(own.history_, named.history_, **CLOSE)
    assert_allclose(own.anomaly_score(X), named.anomaly_score(X), rtol=1e-3)


def test_a_function_sees_training_space_on_one_thread():
    X, seen, threads = rows_for(None, 3000, 40) * 1e5 + 1e9, [], set()

    def watching(rows, nodes):
        seen.append((rows.copy(), nodes.copy()))
        threads.add(threading.current_thread())
        found = cdist(rows, nodes)
        rows[:] = nodes[:] = -1  # which must not reach the map
        return found

    som = SOM(7, metric=watching, epochs=1, column_weights=[0, 2] + [1] * 38, n_jobs=2).fit(X)
    seen.clear()
    assert_array_equal(som.predict(X), som.labels_)
    assert len(seen) > 1
    assert_allclose(np.vstack([rows for rows, _ in seen]), X * som.column_weights, rtol=1e-7)
    assert_array_equal(seen[0][1], som.weights_.reshape(49, -1))
    assert threads == {threading.current_thread()}
    assert np.isfinite(som.anomaly_score(X)).all()  # cdist cannot take gaps, and is given none


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x, w: cdist(w, x), r"returned shape \(4, 150\).*in shape \(150, 4\)"),
        (lambda x, w: np.abs(x[0] - w[0]).sum(), r"returned shape \(\)"),
        (lambda *_: None, "returned NoneType"),
        (lambda x, w: cdist(x, w) * np.nan, "returned NaN"),
        (lambda x, w: cdist(x, w) + np.inf, "returned inf"),
        (lambda x, w: -x @ w.T, r"returned -\d.*not negative"),
    ],
)
def test_a_wrong_result_gets_a_clear_error(function, message, backend):
    with pytest.raises(ValueError, match=message):
        SOM(2, metric=function, backend=backend).fit(rows_for(None))


def test_a_function_of_two_vectors_or_without_gaps_is_told_what_to_do():
    X = rows_for(None)
    with pytest.raises(ValueError, match=r"cdist\(rows, nodes, f\)"):
        SOM(2, metric=distance.cityblock).fit(X)
    wrapped = SOM(2, metric=lambda rows, nodes: cdist(rows, nodes, distance.cityblock), epochs=2)
    assert_allclose(wrapped.fit(X).weights_, SOM(2, metric=manhattan, epochs=2).fit(X).weights_)
    X[7, 1] = np.nan
    with pytest.raises(ValueError, match=r"returned NaN.*missing values.*np\.nansum"):
        SOM(2, metric=cdist).fit(X)


def test_a_map_with_a_function_is_not_saved_but_pickles(tmp_path):
    X, path = rows_for(None), tmp_path / "map.json"
    som = SOM(3, metric=manhattan).fit(X)
    with pytest.raises(ValueError, match=r"metric is a function.*holds no code.*pickle"):
        som.save(path)
    assert not path.exists()
    assert_array_equal(pickle.loads(pickle.dumps(som)).transform(X), som.transform(X))


def test_the_row_that_the_manual_shows_adds_a_metric(tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs" / "architecture.md").read_text("utf-8")
    row = re.search(r'^"hellinger".*?^\),', page, re.MULTILINE | re.DOTALL)[0]
    added = eval(f"{{{row}}}", {"Definition": metrics.Definition, "distances": distances})
    monkeypatch.setitem(metrics.TABLE, "hellinger", added["hellinger"])
    X = rows_for(None)
    SOM(3, metric="hellinger").fit(X).save(tmp_path / "map.json")
    som = somwidget.load(tmp_path / "map.json")
    assert_allclose(som.transform(X), cdist(X**0.5, som.weights_.reshape(9, -1) ** 0.5), **CLOSE)
