"""AnnData gives what its bare matrix and pandas give, under its own names."""

import tracemalloc

import anndata
import dask.array
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.metrics import f1_score

from somwidget import SOM, SizeSearch, SOMClassifier, SOMRegressor, TemporalSOM, load, plot

NAMES = ["CD4", "id", "year", "node", "CD8"]


@pytest.fixture
def cells():
    rng = np.random.default_rng(0)
    kind = rng.integers(3, size=300)
    X = (rng.gamma(2, size=(300, 5)) + 9 * np.eye(5)[kind * 2]).astype(np.float32)
    X[:, 1], X[:, 2] = np.arange(300), rng.integers(1990, 2020, 300)
    obs = {
        "sample": pd.Categorical(rng.choice(["s2", "s1"], 300)),
        "gate": pd.Categorical(np.array(["T", "B", "NK"])[kind]),
        "size": rng.integers(1, 4, 300),
    }
    index = pd.Index([f"cell{k}" for k in range(300)], dtype=object)
    var = pd.DataFrame({"channel": range(5)}, pd.Index(NAMES, dtype=object))
    return anndata.AnnData(X, pd.DataFrame(obs, index), var)


def small(**settings):
    return SOM(4, epochs=8, **settings)


def test_every_variable_is_a_feature_and_results_are_on_obs_names(cells):
    som = small().fit(cells)
    assert som.feature_names_ == NAMES
    assert_array_equal(som.weights_, small().fit(cells.X).weights_)
    assert som.assign(cells).index.equals(cells.obs_names)
    assert som.segment(cells, 2).predict(cells).index.equals(cells.obs_names)
    assert som.exemplars(cells)["label"].isin(cells.obs_names).all()


def test_new_cells_are_matched_by_variable(cells):
    som = small(columns=["CD8", "CD4"]).fit(cells)
    assert_array_equal(som.weights_, small().fit(cells.X[:, [4, 0]]).weights_)
    for same in (cells[:, ::-1], cells.to_df(), cells.X[:, [4, 0]]):
        assert_array_equal(som.predict(same), som.labels_)
    with pytest.raises(ValueError, match="lacks the column 'CD8'"):
        som.predict(cells[:, :4])
    with pytest.raises(ValueError, match="lacks the column 'CD9' named in columns="):
        small(columns=["CD9"]).fit(cells)


@pytest.mark.parametrize(
    "settings",
    [
        {"transforms": {("CD4", "CD8"): ("asinh", 5)}, "columns": NAMES},
        {"column_weights": {"id": 0, "CD4": 3}, "columns": NAMES},
        {"column_weights": [1, 0, 2, 1, 1], "columns": NAMES},
        {"columns": ["CD4", "size", "gate"]},
    ],
)
def test_options_name_variables_as_they_name_columns(cells, settings):
    table = cells.to_df().join(cells.obs)
    som = small(**settings).fit(cells)
    assert_allclose(som.weights_, small(**settings).fit(table).weights_, atol=1e-5)
    assert_array_equal(som.predict(cells), som.predict(table))
    assert som.prototypes_like(cells).n_obs == 16


def test_obs_columns_are_weights_targets_and_labels(cells):
    weighted = small().fit(cells, sample_weight="size")
    plain = small().fit(cells.X, sample_weight=cells.obs["size"].to_numpy())
    assert_array_equal(weighted.weights_, plain.weights_)
    classifier = SOMClassifier(4, epochs=8).fit(cells, "gate")
    shuffled = SOMClassifier(4, epochs=8).fit(cells, cells.obs["gate"][::-1])
    assert_array_equal(classifier.weights_, shuffled.weights_)
    assert classifier.score(cells, "gate") > 0.9
    assert SOMRegressor(4, epochs=8).fit(cells, "CD4").feature_names_ == NAMES[1:]
    assert_array_equal(
        weighted.label_nodes(cells, "gate"), weighted.label_nodes(cells.X, list(cells.obs["gate"]))
    )
    legend = plot.label_map(weighted, cells, "gate").get_legend()
    assert {"T", "B", "NK"} <= {text.get_text() for text in legend.get_texts()}
    with pytest.raises(ValueError, match=r"by='donor' is not a column of X.*'sample'"):
        weighted.abundance(cells, "donor")


def stored(cells, how, folder):
    if how == "view":
        return anndata.concat([cells, cells[:7].copy()], index_unique="-")[:300]
    held = cells.copy()
    if how == "dask":
        held.X = dask.array.from_array(cells.X, (120, 3))
        return held
    if "sparse" in how:
        held.X = sparse.csc_matrix(cells.X)
    if how == "sparse dask":
        held.X = dask.array.from_array(cells.X, (120, 5)).map_blocks(sparse.csr_matrix)
    if "backed" in how:
        # Older releases of anndata cannot write the text of pandas 3.
        with pd.option_context("future.infer_string", False):
            anndata.AnnData(held.X).write_h5ad(folder / "cells.h5ad")
        held = anndata.read_h5ad(folder / "cells.h5ad", backed="r")
        held.obs, held.var = cells.obs, cells.var
    return held


@pytest.mark.parametrize(
    "how", ["view", "dask", "backed", "sparse", "backed sparse", "sparse dask"]
)
def test_tables_equal_pandas_however_the_matrix_is_stored(cells, how, tmp_path):
    held, settings = stored(cells, how, tmp_path), {"columns": ["CD8", "CD4"], "scaling": "none"}
    som = small(**settings).fit(held)
    assert_allclose(som.weights_, small(**settings).fit(cells).weights_, atol=1e-3)
    found = som.assign(held, 3)
    assert found.index.equals(held.obs_names)
    clusters = found["cluster"].to_numpy()
    medians = som.aggregate(held, "median", 3)
    assert_allclose(medians[NAMES], cells.to_df().groupby(clusters).median())
    assert_array_equal(som.abundance(held, "sample", 3), pd.crosstab(cells.obs["sample"], clusters))
    assert som.abundance(held, ["sample", "gate"]).shape == (6, 16)
    profile = som.segment(held, 3).profile(held)
    assert profile.loc["gate=T", "all"] == pytest.approx((cells.obs["gate"] == "T").mean())


def test_prototypes_come_as_anndata(cells, tmp_path):
    small(columns=["CD8", "CD4"]).fit(cells).save(tmp_path / "map.json")
    som = load(tmp_path / "map.json")
    nodes = som.prototypes_like(cells)
    assert nodes.var["channel"].to_dict() == {"CD4": 0, "CD8": 4}
    assert_array_equal(nodes.X, som.prototype_table()[["CD4", "CD8"]])
    assert_array_equal(nodes.obs["row"] * 4 + nodes.obs["col"], range(16))
    assert som.prototypes_like(cells.to_df()).equals(som.prototype_table())


def test_streams_searches_and_gaps(cells):
    assert small().partial_fit(cells[:150]).partial_fit(cells[150:, ::-1]).feature_names_ == NAMES
    assert SizeSearch(SOM(epochs=4), [2, 3]).fit(cells).best_estimator_.feature_names_ == NAMES
    cells.X[3, 0] = np.nan
    filled = small().fit(cells).impute(cells)
    assert filled.obs.equals(cells.obs)
    assert_array_equal(filled.X == cells.X, ~np.isnan(cells.X))
    assert not np.isnan(filled.X).any()
    assert np.isnan(cells.X[3, 0])


def test_a_live_stream_takes_one_cell(cells):
    som = TemporalSOM(3, epochs=4).fit(cells)
    assert [som.step(cells[k]) for k in range(9)] == som.labels_[:9].tolist()


def test_a_missing_matrix_names_a_fix_that_works(cells):
    X = anndata.AnnData(obs=cells.obs, var=cells.var, layers={"counts": cells.X})
    with pytest.raises(ValueError, match="no matrix") as error:
        small().fit(X)
    exec(str(error.value).split("set ")[1].rstrip("."), {"X": X})
    assert small().fit(X).feature_names_ == NAMES


@pytest.mark.parametrize("columns", [None, ["5", "7"]])
def test_the_matrix_is_not_copied(columns):
    X = np.random.default_rng(0).random((20_000, 400), np.float32)
    cells, peaks = anndata.AnnData(X), []
    bare = X if columns is None else X[:, [5, 7]]
    for data, chosen in ((bare, None), (bare, None), (cells, columns)):
        tracemalloc.start()
        SOM(2, epochs=1, scaling="none", columns=chosen).fit(data).predict(data)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] - peaks[1] < X.nbytes / 5


def test_metaclusters_find_the_manual_gates(shared_data):
    data = np.load(shared_data / "tables" / "flowsom_gated.npz")
    cells = anndata.AnnData(data["X"], {"gate": data["gate"]}, pd.DataFrame(index=data["columns"]))
    som = SOM(10).fit(cells)
    counts = som.abundance(cells, "gate", 10).drop("Unlabeled")
    found = counts.idxmax()[som.assign(cells, 10)["cluster"]].to_numpy(str)
    gated = data["gate"] != "Unlabeled"
    assert f1_score(data["gate"][gated], found[gated], average="weighted") > 0.9
    assert counts.idxmax()[som.aggregate(cells, "median", 10)["CD19"].idxmax()] == "B cells"
