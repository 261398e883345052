"""What the classifier and the regressor share."""

import json
import pickle
import threading

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge

from somwidget import METRICS, SOM, SizeSearch, SOMClassifier, SOMRegressor, load
from somwidget._input import blocks
from somwidget._persistence import fields
from somwidget._supervised import examples, node_fitting, ridge


def customers(n_rows=400, seed=0):
    """A mixed table with gaps, and a number that depends on its first two columns."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "age": rng.normal(size=n_rows),
            "plan": rng.choice(["basic", "gold", "free"], n_rows),
            **{f"noise{k}": rng.normal(size=n_rows) for k in range(5)},
        }
    )
    spend = table["age"] ** 2 + 2 * (table["plan"] == "gold") + rng.normal(0, 0.3, n_rows)
    return table.mask(rng.random(table.shape) < 0.03), spend.rename("spend")


TABLE, SPEND = customers()
NEW, NEW_SPEND = customers(seed=1)


@pytest.fixture(params=[SOMClassifier, SOMRegressor])
def kind(request):
    return request.param


def target(kind, spend=SPEND):
    return spend if kind is SOMRegressor else (spend > 1.5).map({True: "high", False: "low"})


def answers(model, X=NEW):
    return model.predict_proba(X) if hasattr(model, "predict_proba") else model.predict(X)


def by_node(model):
    is_classifier = isinstance(model, SOMClassifier)
    return model.node_probabilities_ if is_classifier else model.node_predictions_


def test_the_relevant_columns_shape_the_map(kind):
    model, plain = (kind(supervision=s).fit(TABLE, target(kind)) for s in ("auto", 0))
    assert list(model.relevance_.index) == list(TABLE)
    assert model.relevance_.sum() == pytest.approx(1)
    assert model.relevance_[["age", "plan"]].min() > 3 * model.relevance_.iloc[2:].max()
    scores = [m.score(NEW, target(kind, NEW_SPEND)) for m in (model, plain)]
    assert scores[0] > max(0.8, scores[1])


def test_columns_that_matter_only_together_are_found(kind):
    X = np.random.default_rng(0).normal(size=(1200, 10))
    y = X[:, 3] * X[:, 7] if kind is SOMRegressor else X[:, 3] * X[:, 7] > 0
    model = kind().fit(X[:800], y[:800])
    assert set(model.relevance_.nlargest(2).index) == {"x3", "x7"}
    assert model.score(X[800:], y[800:]) > 0.8


def test_without_supervision_the_map_is_the_plain_one(kind):
    plain = SOM(categories=True).fit(TABLE)
    maps = [kind(supervision=s).fit(TABLE, target(kind)) for s in (0, 0.5, 1)]
    assert_array_equal(maps[0].weights_, plain.weights_)
    assert_array_equal(maps[0].assign(TABLE)["node"], plain.labels_)
    spreads = [m.prototype_table()["noise0"].std() for m in maps]
    assert spreads == sorted(spreads, reverse=True)


def test_the_users_weights_still_count(kind):
    y = target(kind)
    without = kind().fit(TABLE.drop(columns="age"), y)
    assert_array_equal(answers(kind(column_weights={"age": 0}).fit(TABLE, y)), answers(without))
    usual, heavy = (kind(column_weights={"noise0": w}).fit(TABLE, y) for w in (1, 100))
    assert heavy.prototype_table()["noise0"].std() > 2 * usual.prototype_table()["noise0"].std()


def test_a_named_target_and_its_copies_are_no_features(kind):
    y = target(kind)
    copy = np.exp(y) if kind is SOMRegressor else y.str.upper()
    whole, expected = TABLE.assign(spend=y, copy=copy), kind().fit(TABLE, y)
    for X, given in [
        (whole, "spend"),
        (whole, y),
        (whole, y.sample(frac=1, random_state=0)),
        (pl.from_pandas(whole), "spend"),
    ]:
        model = kind().fit(X, given)
        assert list(model.feature_names_in_) == list(TABLE)
        assert_array_equal(answers(model), answers(expected))
        assert model.score(X, given) == expected.score(TABLE, y)


def test_columns_may_list_the_target(kind):
    model = kind(3, epochs=1, columns=["age", "spend"]).fit(
        TABLE.assign(spend=target(kind)), "spend"
    )
    assert list(model.feature_names_in_) == ["age"]


@pytest.mark.parametrize("most_rows", [1000, 150])
def test_a_weight_equals_repeating_the_row(kind, most_rows, monkeypatch):
    monkeypatch.setattr(examples, "_MOST_ROWS", (most_rows, most_rows))
    whole = TABLE.assign(spend=target(kind), n=np.random.default_rng(0).integers(4, size=400))
    if kind is SOMClassifier:
        whole.loc[whole["n"] == 0, "spend"] = "other"
    repeated = whole.loc[whole.index.repeat(whole["n"])].drop(columns="n")
    model, expected = kind().fit(whole, "spend", sample_weight="n"), kind().fit(repeated, "spend")
    assert_allclose(model.relevance_, expected.relevance_, atol=1e-6)
    assert_allclose(answers(model), answers(expected), atol=1e-4)
    assert model.score(whole, "spend", "n") == pytest.approx(expected.score(repeated, "spend"))
    with pytest.raises(ValueError, match=r"one class only|constant"):
        model.fit(whole, "spend", sample_weight=whole["spend"].to_numpy() == whole["spend"][0])


@pytest.mark.parametrize("unit", [1, 0.001])
def test_copies_of_a_row_do_not_vouch_for_it(unit):
    rng = np.random.default_rng(0)
    X, y, weights = rng.normal(size=(900, 8)), rng.normal(size=900), rng.integers(10, 60, 300)
    model = SOMRegressor().fit(X[:300], y[:300], sample_weight=weights * unit)
    assert model.score(X[300:], y[300:]) > -0.1


@pytest.mark.parametrize("noise", [0, 0.1])
def test_repeats_of_few_possible_rows_are_observations(kind, noise):
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(600, 3))
    parity = X.sum(axis=1) % 2
    assert kind().fit(X, parity ^ (rng.random(600) < noise)).score(X, parity) > 0.9


def test_an_interrupted_fit_is_resumed(kind, tmp_path):
    model = kind(epochs=6)
    epochs = list(model.iter_fit(TABLE, target(kind)))
    model.at(epochs[3]).save(tmp_path / "map.json")
    resumed = load(tmp_path / "map.json").resume(TABLE, target(kind))
    assert_array_equal(answers(resumed), answers(model))


def test_the_order_of_the_rows_plays_no_part(kind, monkeypatch):
    X, y = TABLE.round(), target(kind, SPEND.round())
    order = np.random.default_rng(0).permutation(len(X))
    for most in (1000, 150):
        monkeypatch.setattr(examples, "_MOST_ROWS", (most, most))
        first, second = kind().fit(X, y), kind().fit(X.iloc[order], y.iloc[order])
        assert_allclose(answers(first), answers(second), atol=1e-5)


def test_rows_without_a_target_shape_the_map(kind):
    y = target(kind).mask(TABLE.index >= 100)
    model = kind(supervision=0).fit(TABLE, y)
    assert_array_equal(model.weights_, SOM(categories=True).fit(TABLE).weights_)
    assert kind().fit(TABLE, y).score(NEW, target(kind, NEW_SPEND)) > 0.6


def test_a_row_at_a_prototype_gets_the_nodes_prediction(kind):
    X = TABLE.select_dtypes("number").dropna()
    model = kind((5, 6)).fit(X, target(kind)[X.index])
    expected = by_node(model)
    assert expected.shape[:2] == (5, 6)
    found = answers(model, model.prototype_table())
    assert_allclose(found, expected.reshape(found.shape), atol=1e-4)


def test_a_gap_can_itself_predict(kind):
    X = TABLE.assign(noise0=TABLE["noise1"].shift().mask(SPEND > 1.5)).drop(columns=["age", "plan"])
    y = target(kind, 3.0 * (SPEND > 1.5) + SPEND / 100)
    assert kind().fit(X[:300], y[:300]).score(X[300:], y[300:]) > 0.7


@pytest.mark.parametrize(
    "parameters",
    [{"metric": metric} for metric in METRICS]
    + [{"scaling": "none"}, {"scaling": "l2"}, {"topology": "sphere"}, {"algorithm": "online"}],
    ids=str,
)
def test_every_kind_of_map_predicts_and_is_saved(parameters, tmp_path):
    rng = np.random.default_rng(0)
    width = rng.uniform(1, 4, 300)
    X = np.exp(-((np.arange(-6, 7) / width[:, None]) ** 2)) + rng.normal(0, 0.01, (300, 13))
    model = SOMRegressor(epochs=10, random_state=0, **parameters).fit(X[:200], width[:200])
    assert model.score(X[200:], width[200:]) > 0.9
    model.save(tmp_path / "map.json")
    assert_array_equal(load(tmp_path / "map.json").predict(X), model.predict(X))


def test_both_backends_agree(kind):
    fast, plain = (kind(4, epochs=3, backend=b).fit(TABLE, target(kind)) for b in ("auto", "numpy"))
    assert_allclose(answers(fast), answers(plain), atol=1e-3)


def test_dask_and_memmaps_give_the_map_in_memory(kind, tmp_path, monkeypatch):
    y, options = target(kind), {"shape": 4, "epochs": 2}
    parts = dd.from_pandas(TABLE.assign(spend=y), npartitions=3)
    expected, model = kind(**options).fit(TABLE, y), kind(**options).fit(parts, "spend")
    assert_allclose(answers(model, parts), answers(expected, TABLE), atol=1e-4)
    assert model.score(parts, "spend") == pytest.approx(expected.score(TABLE, y), abs=1e-4)
    X = TABLE.select_dtypes("number").to_numpy()
    np.save(tmp_path / "rows.npy", X)
    expected = answers(kind(**options).fit(X, y), X)
    monkeypatch.setattr(blocks, "BLOCK_VALUES", 600)
    for rows in (da.from_array(X, (150, 6)), np.load(tmp_path / "rows.npy", mmap_mode="r")):
        assert_allclose(answers(kind(**options).fit(rows, y), rows), expected, atol=1e-4)
        with pytest.raises(ValueError, match="each of the 400 rows"):
            kind(**options).fit(rows, y[1:])


def test_each_epoch_is_a_map_that_predicts(kind):
    model = kind(epochs=4)
    epochs = list(model.iter_fit(TABLE, target(kind)))
    assert [epoch.index for epoch in epochs] == [0, 1, 2, 3, 4]
    assert_array_equal(epochs[-1].weights, model.weights_)
    assert_array_equal(answers(model.at(epochs[-1])), answers(model))
    assert not np.allclose(by_node(model.at(epochs[1])), by_node(model))
    pickled = pickle.dumps(model.at(epochs[-1]))
    assert TABLE["age"].to_numpy()[0].tobytes() not in pickled
    assert_array_equal(answers(pickle.loads(pickled)), answers(model))


def test_steps_replay_the_supervised_map(kind):
    model = kind(3, algorithm="online", epochs=1, random_state=0)
    *_, last = model.iter_steps(TABLE, y=target(kind))
    assert_allclose(last.after, model.fit(TABLE, target(kind)).weights_, atol=1e-5)


def test_a_size_search_measures_the_supervised_map(kind):
    X = TABLE.assign(spend=target(kind))
    search = SizeSearch(kind(epochs=10), [6], holdout=0).fit(X, "spend")
    expected = search.best_estimator_.quantization_error(X)
    assert search.results_["quantization_error"][0] == pytest.approx(expected)
    assert search.score(X, "spend") == kind(6, epochs=10).fit(X, "spend").score(X, "spend")


@pytest.mark.parametrize("packed", [False, True])
def test_a_saved_map_gives_identical_answers_and_holds_no_row(kind, packed, tmp_path, monkeypatch):
    if packed:
        monkeypatch.setattr(fields, "MOST_LISTED_VALUES", 0)
    model, path = kind(supervision=0.7).fit(TABLE, target(kind)), tmp_path / "map.json"
    model.save(path)
    loaded, numbers = load(path), []
    assert (type(loaded), loaded.get_params()) == (kind, model.get_params())
    assert_array_equal(answers(loaded), answers(model))
    assert_array_equal(by_node(loaded), by_node(model))
    pd.testing.assert_series_equal(loaded.relevance_, model.relevance_)
    json.loads(path.read_text("utf-8"), parse_float=lambda text: numbers.append(float(text)))
    assert set(numbers).isdisjoint([*SPEND, *TABLE["noise0"]])


@pytest.mark.parametrize(
    "field", ["values", "relevance", "linear.slopes", "linear.local_slopes", "linear.gap_effects"]
)
def test_a_damaged_prediction_is_refused(kind, field, tmp_path):
    path = tmp_path / "map.json"
    kind(3, epochs=2).fit(TABLE, target(kind)).save(path)
    document = json.loads(path.read_text("utf-8"))
    part = document["prediction"]
    for name in field.split("."):
        part = part[name]
    part.pop()
    path.write_text(json.dumps(document), "utf-8")
    with pytest.raises(ValueError, match=f"prediction.{field}"):
        load(path)


@pytest.mark.parametrize(
    ("y", "words"),
    [
        (None, "y is None"),
        (np.ones(400), "one class only|constant"),
        (np.full(400, np.nan), "every one is missing"),
        (np.arange(399), "each of the 400 rows, got 399"),
        ("spent", "'spent' is not a column of X. It has 'age'"),
        (["age", "spent"], "'spent' is not a column"),
    ],
)
def test_a_bad_target_is_named_and_changes_nothing(kind, y, words):
    model = kind(3, epochs=2).fit(TABLE, target(kind))
    before = answers(model)
    with pytest.raises(ValueError, match=words):
        model.fit(TABLE, y)
    assert_array_equal(answers(model), before)


@pytest.mark.parametrize("supervision", [-0.1, 2, "full", None, True])
def test_a_bad_supervision_is_refused(kind, supervision):
    with pytest.raises((ValueError, TypeError), match="supervision must be"):
        kind(supervision=supervision).fit(TABLE, target(kind))


def test_a_failed_or_cancelled_fit_changes_nothing(kind):
    model, cancel = kind(), threading.Event()
    with pytest.raises(ValueError, match="both a label"):
        model.fit([np.nan, np.nan, 1.0, 2.0], [1, 2, None, None])
    for _ in model.iter_fit(TABLE, target(kind), cancel=cancel):
        cancel.set()
    with pytest.raises(NotFittedError):
        model.predict(TABLE)
    assert not hasattr(model, "weights_")


@pytest.mark.parametrize("n_terms", [5, 60])
def test_ridge_and_its_held_out_predictions_agree_with_scikit_learn(n_terms, monkeypatch):
    monkeypatch.setattr(ridge, "_PENALTIES", np.array([0.3]))
    rng = np.random.default_rng(0)
    X, y, w = rng.normal(size=(30, n_terms)), rng.normal(size=(30, 2)), rng.uniform(1, 3, 30)
    X, y = X - w @ X / w.sum(), y - w @ y / w.sum()
    found, reference = ridge.fit_ridge(X, y, w, w), Ridge(0.3 * (w @ X**2).mean())
    assert_allclose(found.slopes, reference.fit(X, y, w).coef_.T)
    assert_allclose(found.held_out[:1], reference.fit(X[1:], y[1:], w[1:]).predict(X[:1]))


def test_large_maps_get_the_models_that_small_ones_would(monkeypatch):
    expected = SOMRegressor().fit(TABLE, SPEND).predict(NEW)
    monkeypatch.setattr(node_fitting, "_MOST_DENSE_NODES", 0)
    monkeypatch.setattr(node_fitting, "_DISTANCES_AT_ONCE", 1000)
    assert_allclose(SOMRegressor().fit(TABLE, SPEND).predict(NEW), expected, atol=1e-5)
