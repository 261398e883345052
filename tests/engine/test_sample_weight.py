"""A weight equals repeating the row."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from somwidget import SOM, TemporalSOM, load


def weighted_table(n_rows):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "a": rng.normal(size=n_rows) + np.arange(n_rows) % 3 * 4,
            "b": rng.lognormal(size=n_rows),
            "c": np.where(rng.random(n_rows) < 0.1, np.nan, rng.normal(size=n_rows)),
            "kind": rng.choice(["x", "y", "z"], n_rows),
        }
    )
    weights = rng.integers(0, 5, n_rows)
    table.loc[0, ["a", "kind"]], weights[0] = (1e9, "never counted"), 0
    return table, weights, table.loc[table.index.repeat(weights)]


@pytest.mark.parametrize(
    "params",
    [
        {},
        {"shape": 3, "categories": True},
        {"scaling": "robust", "transforms": {"b": "rank"}},
        {"scaling": "minmax", "topology": "sphere"},
        {"metric": "cosine", "init": "sample"},
        {"metric": "seuclidean"},
        {"algorithm": "online", "epochs": 2},
    ],
    ids=str,
)
def test_a_fit_equals_that_on_repeated_rows(params, backend):
    table, weights, repeated = weighted_table(150)
    params = {"epochs": 8, "random_state": 0, "backend": backend, **params}
    som, expected = SOM(**params).fit(table, sample_weight=weights), SOM(**params).fit(repeated)
    assert som.feature_names_ == expected.feature_names_
    assert_allclose(som.weights_, expected.weights_, atol=1e-5)
    assert_allclose(som.history_.iloc[:, :4], expected.history_.iloc[:, :4], atol=1e-5)
    assert_array_equal(som.cluster(3), expected.cluster(3))
    assert_allclose(som.anomaly_score(table[1:]), expected.anomaly_score(table[1:]), rtol=1e-3)
    assert_array_equal(som.labels_, som.predict(table))


def test_that_holds_for_a_large_subsampled_fit():
    table, weights, repeated = weighted_table(20_000)
    som, expected = SOM(15).fit(table, sample_weight=weights), SOM(15).fit(repeated)
    assert som.history_["rows"].iloc[1] < 20_000
    assert_allclose(som.weights_, expected.weights_, atol=1e-5)


def test_measures_equal_those_of_repeated_rows():
    table, weights, repeated = weighted_table(150)
    som = SOM(4).fit(repeated)
    for name in ("quantization_error", "topographic_error", "score", "hits", "node_errors"):
        method = getattr(som, name)
        assert_allclose(method(table, sample_weight=weights), method(repeated), rtol=1e-6)
    assert_allclose(som.hits(table, sample_weight=weights / 8), som.hits(repeated) / 8)


def test_weights_by_name_series_dask_and_file_agree(tmp_path, monkeypatch):
    dask_frame = pytest.importorskip("dask.dataframe")
    table, weights, _ = weighted_table(3000)
    table = table.assign(w=weights * 0.37)
    som = SOM(5, epochs=5).fit(table, sample_weight="w")
    assert "w" not in som.feature_names_
    assert "sample_weight" in " ".join(som.notes_)
    spread = dask_frame.from_pandas(table, 3)
    monkeypatch.setattr("somwidget._input.blocks.BLOCK_VALUES", 2000)
    np.save(tmp_path / "rows.npy", table[["a", "b", "c"]].to_numpy())
    for rows, given in [
        (table, table.w.sample(frac=1, random_state=0)),
        (table.drop(columns="w"), table.w.to_numpy() * 1e-9),
        (spread, "w"),
        (spread, spread.w),
        (np.load(tmp_path / "rows.npy", mmap_mode="r"), table.w.tolist()),
    ]:
        other = SOM(5, epochs=5).fit(rows, sample_weight=given)
        assert_allclose(other.weights_, som.weights_, atol=1e-5)
        assert_array_equal(other.cluster(3), som.cluster(3))
    assert som.quantization_error(spread, sample_weight="w") == pytest.approx(
        np.average(som.match(table).distance, weights=table.w)
    )
    som.save(tmp_path / "map.json")
    assert_array_equal(load(tmp_path / "map.json").cluster(3), som.cluster(3))


def test_survey_weights_neither_inflate_the_map_nor_give_rows_away():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 3))
    som = SOM(scaling="none").fit(X, sample_weight=rng.integers(1000, 90_000, 300))
    assert som.lattice_.n_nodes < 800
    assert np.abs(som._fit.links.means[:, None] - X).max(axis=-1).min() > 1e-6


@pytest.mark.parametrize(
    ("weights", "words"),
    [
        ([1, -2, 1], "-2 for the row at position 1"),
        ([1, np.nan, 1], "nan for the row at position 1"),
        (pd.Series([1, None, 1], dtype="Int64"), "nan for the row"),
        ([1, np.inf, 1], "inf for the row"),
        ([0, 0, 0], "all weights zero"),
        ([1, 1], "each of the 3 rows"),
        (np.ones((3, 2)), "each of the 3 rows"),
        (["a", "b", "c"], "must hold numbers"),
        ("mass", "no column 'mass'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_weights_name_their_cause_and_leave_the_map(weights, words):
    table = pd.DataFrame({"a": [0.5, 1.5, 9.5]})
    som = SOM(2).fit(table)
    before = som.weights_
    for method in (som.fit, som.partial_fit, som.hits):
        with pytest.raises(ValueError, match=words):
            method(table, sample_weight=weights)
    assert_array_equal(som.weights_, before)


def test_a_sequence_takes_weights_in_batch_training_only():
    X = np.random.default_rng(0).normal(size=(60, 2))
    with pytest.raises(ValueError, match="algorithm='batch'"):
        TemporalSOM(algorithm="online").fit(X, sample_weight=np.ones(60))
    som = TemporalSOM(1, scaling="none").fit(X, sample_weight=np.arange(60))
    assert_allclose(som.weights_.ravel(), np.average(X, 0, np.arange(60)), atol=1e-6)
