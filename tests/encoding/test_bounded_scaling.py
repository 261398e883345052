"""No cell and no column takes over the map, and the order of the rows plays no part."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import adjusted_rand_score

from somwidget import SCALINGS, SOM
from somwidget._backends import get_backend
from somwidget._encoding.wild import fences, glitch_cells


def three_groups(seed):
    rng, groups = np.random.default_rng(seed), np.arange(900) % 3
    centers = rng.permuted(np.tile([[-4], [0], [4]], 3 + seed), axis=0)
    return centers[groups] + rng.normal(size=(900, 3 + seed)), groups, rng


def totals(rng):
    return rng.dirichlet(np.ones(7), (900, 4)).astype(np.float32).sum(axis=2)


SPOILERS = {
    "sentinels": lambda X, rng: np.where(rng.random(X.shape) < 0.005, -999, X),
    "fill values": lambda X, rng: np.where(rng.random(X.shape) < 0.005, 9.97e36, X),
    "totals": lambda X, rng: np.column_stack([X, totals(rng)]),
    "totals through text": lambda X, rng: np.column_stack(
        [X, totals(rng).astype(str).astype(float)]
    ),
    "rare flags": lambda X, rng: np.column_stack([X, rng.random((900, 8)) < 0.02]),
    "dummies": lambda X, rng: np.column_stack([X, pd.get_dummies(rng.integers(30, size=900))]),
    "peaks": lambda X, rng: np.column_stack(
        [X, rng.exponential(size=(900, 8)) * (rng.random((900, 8)) < 0.02)]
    ),
}


@pytest.mark.parametrize("spoiler", SPOILERS)
@pytest.mark.parametrize("seed", range(4))
def test_three_groups_survive(spoiler, seed):
    X, groups, rng = three_groups(seed)
    X = SPOILERS[spoiler](X, rng)
    assert adjusted_rand_score(groups, SOM().fit(X).assign(X, 3).cluster) > 0.9


@pytest.mark.parametrize("alpha", [0.0005, 0.002, None])
def test_rows_of_one_peak_spread_over_the_map(alpha):
    rng = np.random.default_rng(0)
    X = np.exp(-((np.arange(200) - rng.uniform(0, 200, (300, 1))) ** 2))
    X = rng.dirichlet(np.full(150, alpha), 300) if alpha else X
    assert SOM().fit(X).hits(X).max() <= 40


def test_powder_patterns_spread_over_the_map(shared_data):
    with np.load(shared_data / "tables" / "degelder.npz") as saved:
        X = max(saved.values(), key=np.size)
    assert SOM().fit(X).hits(X).max() < 20


@given(
    arrays(
        float,
        st.tuples(st.integers(1, 40), st.integers(1, 3)),
        elements=st.floats(-1e300, 1e300) | st.sampled_from([0.0, 1.0, -999.0, np.nan]),
    ).filter(lambda X: not np.isnan(X).all())
)
def test_any_finite_table_trains_within_the_bound(X):
    som = SOM(2, epochs=1).fit(X)
    assert np.nanmax(np.abs(som.to_training_space(X))) <= 5.001
    assert np.nanmax(np.abs(som.to_training_space(np.full((1, X.shape[1]), 1e300)))) <= 5.001
    assert not np.isinf(som.anomaly_score(X)).any()


@pytest.mark.parametrize(("n_rows", "n_codes"), [(200, 1), (200, 20), (60_000, 1)])
def test_a_sentinel_is_named_and_never_imputed(n_rows, n_codes):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"a": rng.normal(size=n_rows), "depth": rng.uniform(10, 20, n_rows)})
    table.loc[::2, "depth"] = np.nan
    table.loc[1 : 2 * n_codes : 2, "depth"] = -999
    som = SOM(12, epochs=10).fit(table)
    assert f"-999 in 'depth' ({n_codes} cell" in " ".join(som.notes_)
    filled = som.impute(table).depth
    assert filled[::2].between(10, 20).all()
    assert filled[1] == -999
    assert som.scaler_.scale[1] == pytest.approx(table.depth[table.depth > 0].std(ddof=0))


def test_a_sparse_column_keeps_its_values():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(size=(60_000, 2)), np.zeros(60_000)])
    X[30:, 1], X[:30, 2] = np.nan, rng.uniform(1, 100, 30)
    scaler = SOM(2, epochs=1).fit(X).scaler_
    assert_allclose(scaler.inverse_transform(scaler.transform(X[:30])), X[:30])


def test_small_steps_far_from_zero_are_not_rounding():
    steps = np.arange(90) % 3
    X = np.column_stack([1e7 + steps, 1.7e9 + steps, 51.5 + steps * 1e-7])
    assert_allclose(SOM(1).fit(X).to_training_space(X).std(axis=0), 1, rtol=1e-4)


def test_the_notes_say_how_columns_were_scaled():
    for scaling in SCALINGS[1:]:
        (note,) = SOM(1, scaling=scaling).fit(three_groups(0)[0]).notes_
        assert f"scaling={scaling!r}" in note
        assert "column_weights" in note


def test_the_fences_are_the_central_range_widened_by_itself():
    values = np.random.default_rng(0).lognormal(size=(2001, 3))
    low, high = np.percentile(values, [5, 95], axis=0)
    assert_allclose(fences(values), [2 * low - high, 2 * high - low])
    assert not glitch_cells(values).any()
    values[:5, 1] = 500
    assert np.argwhere(glitch_cells(values)).tolist() == [[k, 1] for k in range(5)]


def messy_table(n_rows):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "debt": rng.pareto(1.5, n_rows) * (rng.random(n_rows) < 0.3),
            "age": rng.integers(18, 80, n_rows).astype(float),
            "job": rng.choice(["fixed", "free", "part"], n_rows),
            "owner": rng.random(n_rows) < 0.4,
        }
    )
    return table.mask(rng.random(table.shape) < [0, 0.1, 0.1, 0])


@pytest.mark.parametrize("n_rows", [300, 30_000])
@pytest.mark.parametrize(
    "params",
    [
        {"categories": True},
        {"columns": ["job", "owner"]},
        {"shape": 3, "scaling": "robust", "transforms": {"debt": "rank"}},
        {"metric": "cosine"},
    ],
    ids=str,
)
def test_the_same_rows_in_any_order_give_the_same_map(n_rows, params):
    table = messy_table(n_rows)
    som, shuffled = (
        SOM(epochs=12, **params).fit(rows) for rows in (table, table.sample(frac=1, random_state=0))
    )
    assert_array_equal(shuffled.weights_, som.weights_)
    assert_array_equal(shuffled.cluster(4), som.cluster(4))
    assert_allclose(shuffled.anomaly_score(table), som.anomaly_score(table))


def test_units_do_not_change_the_map_of_a_long_table():
    table = messy_table(30_000)
    other = table.assign(debt=table.debt * 1000, age=table.age * 12 - 100)
    assert_array_equal(SOM(epochs=12).fit(other).labels_, SOM(epochs=12).fit(table).labels_)


def test_rows_on_disk_give_the_same_sample_as_in_memory(tmp_path, monkeypatch):
    monkeypatch.setattr("somwidget._input.blocks.BLOCK_VALUES", 9_000)
    monkeypatch.setattr("somwidget._encoding.fitting._SAMPLE_ROWS", (50, 50))
    monkeypatch.setattr("somwidget._encoding.sampling._PIVOTS", 1)
    X = messy_table(20_000)[["debt", "age"]].to_numpy()
    np.save(tmp_path / "rows.npy", X[::-1])
    mapped = np.load(tmp_path / "rows.npy", mmap_mode="r")
    start, on_disk = (next(SOM(4).iter_fit(rows)).weights for rows in (X, mapped))
    assert_array_equal(on_disk, start)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int16])
@pytest.mark.parametrize("width", [1, 7, 19])
def test_the_compiled_passes_equal_numpy(dtype, width):
    rng = np.random.default_rng(0)
    block = (rng.normal(size=(20_000, width)) * 50).astype(dtype)
    if dtype != np.int16:
        block[rng.random(block.shape) < 0.1] = np.nan
    a, b, c = rng.uniform(1, 2, (3, width))
    windows = np.array([[-30 * a, 40 * b], [a + 1000, b + 2000]])
    results = []
    for backend in map(get_backend, ("numba", "numpy")):
        out = np.empty(block.shape, np.float32)
        is_plain = backend.rescale(block, np.array([*windows[0], a, b]), 1e6, out)
        found = backend.column_statistics(block, a, b, windows), backend.project(block, a, b, c)
        results.append((*found, out, is_plain))
    for compiled, plain in zip(*results, strict=True):
        assert_allclose(compiled, plain, rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize("algorithm", ["batch", "online"])
@pytest.mark.parametrize("scaling", ["l2", "zscore_sample", "minmax_sample", "robust_sample"])
def test_a_row_with_gaps_takes_its_size_and_level_from_its_node(scaling, algorithm):
    rng = np.random.default_rng(0)
    shapes = np.array([[40, 5, 1, 5, 1, 5], [5, 4, 3, 2, 1, 0], [0, 1, 2, 3, 4, 9]])
    X = (shapes[np.arange(600) % 3] + rng.normal(0, 0.05, (600, 6))) * rng.uniform(1, 9, (600, 1))
    gappy = X.copy()
    gappy[::6, 0] = np.nan  # the peak, which sets the size of the first shape
    som = SOM(5, scaling=scaling, algorithm=algorithm, random_state=0).fit(gappy)
    whole, fitted = (som.to_training_space(rows[::6]) for rows in (X, gappy))
    assert np.median(np.abs(fitted - whole)[:, 1:]) < 0.03
    assert np.median(som.impute(gappy)[::6, 0] / X[::6, 0]) == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize(("metric", "row"), [("cosine", [0, 0, np.nan]), ("correlation", [7] * 3)])
def test_a_row_without_a_direction_has_no_node(metric, row, backend):
    X = np.vstack([three_groups(0)[0][:50], row])
    som = SOM(3, metric=metric, backend=backend).fit(X)
    assert som.labels_[-1] == som.predict([row])[0] == -1
    assert "1 row has no measurement or no direction" in som.notes_[-1]
    assert_allclose(
        som.weights_, SOM(3, metric=metric, backend=backend).fit(X[:-1]).weights_, atol=1e-4
    )


def test_the_notes_give_each_wild_column_once_with_all_its_extremes():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(1000, 2)), columns=["tails", "codes"])
    table.loc[:7, "tails"] = [-7, -8, -9, -10, 7, 8, 9, 11]
    table.loc[:1, "codes"] = [-999, -99]
    _, strays, tails = SOM(2).fit(table).notes_
    assert ": -999 and -99 in 'codes' (2 cells)." in strays
    assert ": 'tails' (8 cells, as far as -10 and 11)." in tails
