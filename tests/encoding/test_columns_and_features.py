"""Categories, transforms and weights, against the same table encoded by hand."""

import pickle
import tracemalloc
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist
from scipy.stats import rankdata, zscore
from sklearn.base import clone

from somwidget import SOM, SizeSearch, SOMClassifier, TemporalSOM, load

OPTIONS = {
    "categories": True,
    "transforms": {"income": "log", "hour": ("cyclic", 24)},
    "column_weights": {("income", "age"): 3, "plan": 0.5},
}
X = np.random.default_rng(1).uniform(1, 9, (300, 4))


def test_rows_are_encoded_as_they_would_be_by_hand(customers, backend):
    som = SOM(3, epochs=2, backend=backend, **OPTIONS).fit(customers)
    angle = customers.hour / 24 * 2 * np.pi
    by_hand = np.column_stack(
        [
            zscore(np.log(customers.income)) * 1.5**0.5,
            zscore(customers.age) * 1.5**0.5,
            np.cos(angle),
            np.sin(angle),
            pd.get_dummies(customers.plan, dtype=float) * 0.5**0.5,
            zscore(customers["size"].cat.codes.astype(float)),
        ]
    )
    assert som.feature_names_ == [
        *("income", "age", "hour (cos)", "hour (sin)"),
        *("plan=basic", "plan=gold", "plan=plus", "size"),
    ]
    assert (som.n_features_in_, list(som.feature_names_in_)) == (5, list(customers))
    assert_allclose(som.to_training_space(customers), by_hand, atol=1e-8)
    distances = np.linalg.norm(by_hand[:, None] - som.weights_.reshape(9, -1), axis=2)
    assert_allclose(som.transform(customers), distances, atol=1e-5)


def test_a_mismatch_weighs_as_much_as_a_typical_difference_in_a_number(customers):
    rows = SOM(2, epochs=1, columns=["age", "plan"]).fit(customers).to_training_space(customers)
    typical = pdist(rows[:, :1], "sqeuclidean").mean()
    assert pdist(rows[:3, 1:], "sqeuclidean") == pytest.approx(typical, rel=0.01)


def test_prototypes_come_back_in_the_users_units_and_levels(customers):
    som = SOM((1, 3), sigma=0, **OPTIONS).fit(customers)
    table = som.prototype_table()
    groups = customers.groupby(som.labels_)
    assert list(table) == list(customers)
    assert table.plan.tolist() == groups.plan.first().tolist()
    assert table["size"].tolist() == groups["size"].first().tolist()
    assert table["size"].cat.ordered
    assert_allclose(table.age, groups.age.mean(), rtol=1e-5)
    assert_allclose(table.income, groups.income.agg(lambda x: np.exp(np.log(x).mean())), rtol=1e-5)
    hours = table.set_index("plan").hour[["basic", "plus", "gold"]]
    assert np.abs((hours - [0, 8, 16] + 12) % 24 - 12).max() < 0.1
    assert som.node_errors(customers[:30].assign(income=np.nan, age=np.nan)).mae.max() < 1


def test_rare_levels_are_pooled_and_an_unseen_one_is_a_gap():
    cities = ["Oslo"] * 500 + ["Lima"] * 490 + [f"village {k % 5}" for k in range(10)]
    som = SOM(3, categories=True).fit(pd.DataFrame({"city": cities, "x": np.arange(1000) % 7}))
    assert som.feature_names_ == ["city=Lima", "city=Oslo", "city=(other)", "x"]
    assert "5 in 'city'" in " ".join(som.notes_)
    new = pd.DataFrame({"city": ["village 3", "Rome", None], "x": 3})
    assert_array_equal(som.to_training_space(new)[:, :3], [[0, 0, 1], [np.nan] * 3, [np.nan] * 3])
    assert som.impute(new).city[:2].tolist() == ["village 3", "Rome"]


@pytest.mark.parametrize(
    ("transform", "by_hand"),
    [
        ("log", np.log),
        ("sqrt", np.sqrt),
        ("asinh", np.arcsinh),
        (("asinh", 5), lambda x: np.arcsinh(x / 5)),
        ("rank", lambda x: (rankdata(x) - 0.5) / len(x)),
    ],
)
@pytest.mark.parametrize("scaling", ["auto", "none", "robust"])
def test_a_transform_equals_transforming_the_column_first(transform, by_hand, scaling):
    som = SOM(4, epochs=5, scaling=scaling, transforms={1: transform}).fit(X)
    changed = np.column_stack([X[:, 0], by_hand(X[:, 1]), X[:, 2:]])
    assert_allclose(
        som.weights_, SOM(4, epochs=5, scaling=scaling).fit(changed).weights_, atol=1e-5
    )
    assert_allclose(som.scaler_.inverse_transform(som.scaler_.transform(X)), X)


def test_the_log_of_zero_lies_just_below_the_least_positive_value():
    counts = np.array([[0.0], [4], [8], [16]])
    scaled = SOM(1, scaling="none", transforms={0: "log"}).fit(counts).scaler_.transform(counts)
    assert_allclose(np.exp(scaled).ravel(), [2, 4, 8, 16])


@pytest.mark.parametrize(("start", "period"), [(1, 12), (-180, 360), (0, 7)])
def test_a_cyclic_column_comes_back_in_its_own_range(start, period):
    values = np.arange(start, start + period, dtype=float)[:, None]
    som = SOM((1, 1), transforms={0: ("cyclic", period)}).fit(values)
    weights = som.scaler_.transform(values)[None]
    exact = SOM(init=weights, sigma=0, transforms={0: ("cyclic", period)}).fit(values)
    assert_allclose(exact.prototype_table().x0, values.ravel(), atol=1e-3)


@pytest.mark.parametrize(
    "params",
    [
        *({"metric": m} for m in ("euclidean", "manhattan", "chebyshev", "minkowski", "cosine")),
        {"metric": "correlation"},
        *({"scaling": s} for s in ("none", "zscore", "minmax", "l2", "zscore_sample")),
    ],
    ids=str,
)
def test_weight_two_equals_a_second_copy_and_zero_leaving_out(params):
    def distances(rows, **more):
        som = SOM(1, epochs=1, **params, **more).fit(rows)
        return som.transform(rows)

    assert_allclose(
        distances(X, column_weights=[2, 1, 0, 3]), distances(X[:, [0, 0, 1, 3, 3, 3]]), atol=2e-5
    )


@pytest.mark.parametrize("as_frame", [False, True])
def test_weight_zero_gives_the_very_map_without_the_column(as_frame):
    rows = np.random.default_rng(0).normal(size=(3000, 4))
    rows = pd.DataFrame(rows, columns=list("abcd")) if as_frame else rows
    without = rows.drop(columns="b") if as_frame else np.delete(rows, 1, axis=1)
    som = SOM(6, column_weights={"b" if as_frame else 1: 0}).fit(rows)
    assert_array_equal(som.labels_, SOM(6).fit(without).labels_)
    assert_array_equal(som.predict(without if as_frame else rows), som.labels_)


def test_a_layer_of_few_columns_counts_as_much_as_one_of_many():
    rows = np.random.default_rng(0).normal(size=(200, 203))
    layers = {(0, 1, 2): 1, tuple(range(3, 203)): 1}
    spread = SOM(2, epochs=1, column_weights=layers).fit(rows).to_training_space(rows).var(axis=0)
    assert spread[:3].sum() == pytest.approx(spread[3:].sum(), rel=0.1)


def test_a_column_that_an_option_names_is_trained_on(customers):
    table = customers.assign(month=np.arange(600) % 12 + 1)
    som = SOM(2, epochs=1, transforms={"month": ("cyclic", 12)}, column_weights={"plan": 2})
    assert list(som.fit(table).feature_names_in_) == ["income", "age", "hour", "plan", "month"]


@pytest.mark.parametrize(
    "weights", [[4, 1, 0], [4, 1, 0, 1, 1], pd.Series({"hour": 0, "income": 4})]
)
def test_weights_go_with_the_trained_columns_or_all_or_names(customers, weights):
    som = SOM(2, epochs=1, categories=False, column_weights=weights).fit(customers)
    assert_allclose(som.to_training_space(customers).std(axis=0), [2, 1])


@pytest.mark.parametrize(
    ("params", "words"),
    [
        ({"transforms": {"incom": "log"}}, "transforms names the column 'incom'"),
        ({"column_weights": {("age", "x"): 1}}, "column_weights names the column 'x'"),
        ({"column_weights": {"age": 1, ("age", "hour"): 1}}, "'age' more than once"),
        ({"column_weights": {"age": -1}}, "'age' the weight -1"),
        ({"column_weights": {"age": np.nan}}, "'age' the weight nan"),
        ({"column_weights": [0, 0, 0]}, "all weights zero"),
        ({"column_weights": {"age": 0}, "columns": ["age"]}, "all weights zero"),
        ({"column_weights": [1, 2]}, "2 weights, but X has 3"),
        ({"column_weights": 2}, "one number per column"),
        ({"column_weights": {"age": 2}, "metric": "dtw"}, "equal or 0"),
        ({"transforms": {"debt": "log"}}, "negative value -5 in column 'debt'"),
        ({"transforms": {"debt": "sqrt"}}, "negative value -5 in column 'debt'"),
        ({"transforms": {"plan": "log"}}, "'plan', which holds categories"),
        ({"transforms": {"age": "exp"}}, "column 'age' must be 'log'"),
        ({"transforms": {"age": "cyclic"}}, "column 'age' must be"),
        ({"transforms": {"age": ("cyclic", 0)}}, "period for column 'age'"),
        ({"transforms": "log"}, "dict from column to transform"),
        ({"categories": "yes"}, "categories must be"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_option_names_its_cause_and_leaves_the_map_as_it_was(customers, params, words):
    table = customers.rename(columns={"hour": "debt"}) if "debt" in words else customers
    table = table.assign(debt=np.linspace(-5, 5, 600)) if "debt" in words else table
    som = SOM(2, epochs=1).fit(table)
    before = som.predict(table)
    with pytest.raises((ValueError, TypeError), match=words):
        som.set_params(**params).fit(table)
    assert_array_equal(som.predict(table), before)


def test_the_fixes_for_a_negative_logarithm_work():
    rows = np.append(X[:, 0], -5)
    assert SOM(2, transforms={0: "asinh"}).fit(rows).labels_.min() >= 0
    assert SOM(2, transforms={0: "log"}).fit(np.where(rows < 0, np.nan, rows)).labels_[-1] == -1


@pytest.mark.parametrize("kind", [SOM, SOMClassifier, TemporalSOM])
def test_the_encoding_is_saved_pickled_and_cloned(kind, customers, tmp_path):
    table = customers.assign(fee=[f"${k * 17 % 4000 + 0.5:,.2f}" for k in range(600)])
    table.iloc[::7, [1, 3]] = None
    options = OPTIONS | {"transforms": {**OPTIONS["transforms"], "age": "rank"}}
    y = np.arange(600) % 2
    som = kind(4, epochs=4, **options).fit(table, y)
    som.save(tmp_path / "map.json")
    loaded = load(tmp_path / "map.json")
    assert loaded.get_params() == som.get_params()
    for other in (loaded, pickle.loads(pickle.dumps(som)), clone(som).fit(table, y)):
        assert_array_equal(other.transform(table), som.transform(table))
        assert_array_equal(other.anomaly_score(table), som.anomaly_score(table))
        pd.testing.assert_frame_equal(other.impute(table), som.impute(table))
        pd.testing.assert_frame_equal(other.prototype_table(), som.prototype_table())


def test_the_size_search_uses_the_encoding(customers):
    search = SizeSearch(SOM(**OPTIONS), sizes=[2, 5]).fit(customers)
    whole = SOM(5, **OPTIONS).fit(customers).quantization_error(customers)
    assert search.results_.quantization_error[1] == pytest.approx(whole, rel=0.2)


def test_dask_gives_the_same_encoding(customers):
    dask_frame = pytest.importorskip("dask.dataframe").from_pandas(customers, 4, sort=False)
    som, spread = (SOM(4, epochs=5, **OPTIONS).fit(rows) for rows in (customers, dask_frame))
    assert spread.feature_names_ == som.feature_names_
    assert_allclose(spread.weights_, som.weights_, atol=1e-6)
    assert_allclose(spread.anomaly_score(dask_frame), som.anomaly_score(customers), rtol=1e-4)


def test_imputing_fills_categories_and_keeps_types_and_known_cells(customers):
    whole = customers.assign(
        price=[Decimal(k % 3) + Decimal("0.10") for k in range(600)],
        fee=[f"${k % 3 * 2000 + k / 100:,.2f}" for k in range(600)],
        code=pd.Categorical(np.arange(600) % 3 * 10),
        visits=pd.Series([k % 3 * 50 for k in range(600)], customers.index, object),
    )
    gaps = np.random.default_rng(0).random(whole.shape) < 0.1
    gappy = whole.mask(gaps)
    filled = SOM(categories=True).fit(gappy).impute(gappy)
    assert filled.dtypes.equals(gappy.dtypes)
    assert filled.notna().all(axis=None)
    pd.testing.assert_frame_equal(filled.mask(gaps), gappy)
    for name in ("plan", "size", "code"):
        assert (filled[name] == whole[name]).all()
    assert set(map(type, filled.price)) == {Decimal}
    assert set(map(type, filled.visits)) == {int}
    assert abs(filled.price - whole.price).max() < 0.3
    assert filled.fee.str.startswith("$").all()


def test_a_list_of_rows_with_levels_is_imputed(customers):
    som = SOM(columns=["age", "plan"]).fit(customers)
    assert som.impute([[65.0, None]]).tolist() == [[65.0, "gold"]]


def test_encoding_holds_no_second_copy_of_the_rows(monkeypatch):
    monkeypatch.setattr("somwidget._input.blocks.BLOCK_VALUES", 2**17)
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(100_000, 10))).add_prefix("x")
    table = table.assign(**{f"c{k}": rng.choice(list("abcde"), 100_000) for k in range(10)})
    som = SOM(5, epochs=1, sigma=1, categories=True).fit(table[:5000])
    tracemalloc.start()
    som.fit(table)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.5 * 100_000 * 60 * 4


@pytest.mark.parametrize("unit", ["ns", "s", "D"])
def test_prototypes_of_durations_are_durations(unit, tmp_path):
    waits = np.array([100, 300, 150_000, 170_000], f"timedelta64[{unit}]")
    table = pd.DataFrame({"wait": waits, "fee": [1.0, 1.5, 8.0, 8.5]})
    if unit == "ns":  # pandas counts seconds only down to the microsecond
        table["wait"] *= 1000
    SOM((1, 2), sigma=0).fit(table).save(tmp_path / "map.json")
    som = load(tmp_path / "map.json")
    found = som.prototype_table()
    expected = table.wait.groupby(som.predict(table)).mean()
    assert_allclose(found.wait.dt.total_seconds(), expected.dt.total_seconds(), rtol=1e-3)
    assert som.predict(found).tolist() == [0, 1]
