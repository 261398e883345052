"""What the explorer can be opened on, and what it refuses."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

import somwidget
from somwidget import SOM, SOMClassifier, SOMExplorer, TemporalSOM, mesh
from somwidget.explorer.data.gallery import LESSONS

MEASURES = ["bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g"]


def test_map_equals_a_plain_fit_with_seed_0(explore, rows):
    explorer = explore(rows, init="random", epochs=7)
    expected = SOM(init="random", epochs=7, random_state=0).fit(rows)
    assert_array_equal(explorer.som.weights_, expected.weights_)


@pytest.mark.parametrize("by_name", [True, False])
def test_numeric_labels_are_never_trained_on(explore, rows, by_name):
    table = pd.DataFrame(rows).add_prefix("c").assign(group=np.arange(120) % 3)
    explorer = explore(table, labels="group" if by_name else table["group"], epochs=1)
    assert "group" not in explorer.som.feature_names_
    with pytest.raises(ValueError, match="never trained on"):
        explorer.columns = ["c0", "group"]


def test_labels_on_a_reordered_index_follow_their_rows(explore, penguins):
    explorer = explore(penguins[MEASURES], labels=penguins["species"].sort_index())
    explorer.select(label="Gentoo")
    assert set(penguins.loc[explorer.selected_rows.index, "species"]) == {"Gentoo"}


def test_other_kinds_of_table_give_the_same_map(explore, penguins):
    table = penguins[[*MEASURES, "species"]]
    expected = explore(table, labels="species", epochs=3).som.weights_
    as_polars = pl.DataFrame(
        {name: table[name].to_numpy(na_value=None).tolist() for name in ["species"]}
    )
    as_polars = as_polars.with_columns(pl.Series(name, table[name].to_numpy()) for name in MEASURES)
    assert_array_equal(explore(as_polars, labels="species", epochs=3).som.weights_, expected)
    as_lists = table[MEASURES].to_numpy().tolist()
    found = explore(as_lists, labels=table["species"].tolist(), epochs=3).som.weights_
    np.testing.assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize("shape", [(50, 1), (1, 3), (50,), (2, 2)])
def test_the_smallest_tables_work(explore, listen, shape):
    explorer = explore(np.random.default_rng(0).normal(size=shape), epochs=2)
    assert listen(explorer).frames()[-1]["hits"].sum() == shape[0]
    explorer.selected_nodes = range(explorer.som.lattice_.n_nodes)
    assert len(explorer.selected_rows) == shape[0]


@pytest.mark.parametrize(
    ("arguments", "keywords", "error", "words"),
    [
        ([np.empty((0, 3))], {}, ValueError, "empty"),
        (["table.csv"], {}, ValueError, r"pandas.read_csv\('table.csv'\)"),
        (["pengiuns"], {}, ValueError, "Choose from: clusters"),
        (["ring"], {"metric": "cosin"}, ValueError, "'cosine'"),
        (["ring"], {"metrik": "cosine"}, TypeError, "Did you mean 'metric'"),
        (["ring"], {"labels": "kind"}, ValueError, "no column 'kind'"),
        (["ring"], {"labels": [1, 2]}, ValueError, "800 rows, got 2"),
        (["ring"], {"columns": ["z"]}, ValueError, "no column 'z'"),
        (["ring"], {"shape": 5, "toroidal": True}, ValueError, "even number of rows"),
        (["ring"], {"feature_shape": (8, 8)}, ValueError, "64 pixels"),
        (["ring"], {"layer": "dwell"}, ValueError, "layer must be one of"),
        (["ring"], {"lengths": [3, 4]}, ValueError, "add up"),
        (["ring"], {"som": "map.json"}, TypeError, "must be a SOM"),
    ],
)
def test_bad_arguments_are_refused_at_once(arguments, keywords, error, words):
    with pytest.raises(error, match=words):
        SOMExplorer(*arguments, **keywords)


def test_a_mesh_is_not_scaled_and_its_code_repeats_it(explore, tmp_path):
    path = tmp_path / "it's a tetrahedron.obj"
    path.write_text("v 0 0 0\nv 4 0 0\nv 0 2 0\nv 0 0 1\nf 1 2 3\nf 1 2 4\nf 1 3 4\nf 2 3 4\n")
    explorer = explore(path, shape=5, epochs=3)
    assert explorer.scaling == "none"
    expected = SOM(5, epochs=3, scaling="none").fit(mesh.sample(path, n=5000))
    np.testing.assert_allclose(explorer.som.weights_, expected.weights_, atol=1e-6)
    for columns in (["x", "y", "z"], ["x", "z"]):
        explorer.columns = columns
        exec(explorer.to_code(), names := {})
        assert_array_equal(names["som"].weights_, explorer.som.weights_)


def test_a_saved_map_opens_without_retraining(explore, listen, penguins, tmp_path):
    SOM(5, metric="manhattan", epochs=8, columns=MEASURES).fit(penguins[:200]).save(tmp_path / "m")
    fitted = somwidget.load(tmp_path / "m")
    explorer = explore(penguins, "species", som=fitted)
    assert explorer.som is fitted
    assert (explorer.metric, explorer.epoch, list(explorer.columns)) == ("manhattan", 8, MEASURES)
    (frame,) = listen(explorer).frames()
    assert_array_equal(frame["winners"], fitted.predict(penguins))
    assert frame["qe"] == pytest.approx(fitted.quantization_error(penguins))

    before = fitted.weights_.copy()
    explorer.topology = "square"
    assert explorer.som.lattice_.topology == "square"
    assert_array_equal(fitted.weights_, before)


def test_fitted_maps_of_every_kind_open(explore, rows):
    classes = np.where(rows[:, 0] > 0, "up", "down")
    named = pd.DataFrame(rows, columns=list("abcdef"))
    for fitted, data in [
        (SOM.from_weights(rows[:6].reshape(2, 3, 6)), rows),
        (SOMClassifier(3, epochs=2).fit(rows, classes), rows),
        (TemporalSOM(3, epochs=2).fit(rows), rows),
        (SOM(3, epochs=2).fit(named), rows),
        (SOM(3, epochs=2).fit(rows), named),
    ]:
        explorer = explore(data, som=fitted)
        explorer.selected_nodes = [0, 1]
        assert len(explorer.selected_rows) == fitted.hits(rows).ravel()[:2].sum()
        assert len(explorer.project(data[:5])) == 5
    assert explore(som=fitted).som is fitted
    with pytest.raises(ValueError, match="expecting 6 features"):
        SOMExplorer(rows[:, :4], som=fitted)
    with pytest.raises(ValueError, match="already fitted"):
        SOMExplorer(rows, som=fitted, metric="cosine")


def test_sequences_train_a_temporal_map(explore, listen, rows):
    explorer = explore(rows, lengths=[50, 70], context_influence=0.4, shape=4, epochs=4)
    expected = TemporalSOM(4, context_influence=0.4, epochs=4).fit(rows, lengths=[50, 70])
    assert_array_equal(explorer.som.weights_, expected.weights_)
    path, frame = expected.trajectory(rows, [50, 70]), listen(explorer).frames()[-1]
    assert_array_equal(frame["winners"], path.nodes)
    np.testing.assert_allclose(frame["dwell"], path.dwell_times().ravel(), rtol=1e-6)
    arrows = frame["transitions"].reshape(-1, 3)
    assert len(arrows) > 10
    assert_array_equal(arrows, path.top_transitions(len(arrows), moves_only=True))


@pytest.mark.parametrize("kind", ["memmap", "dask array", "dask frame"])
def test_data_out_of_memory_is_drawn_by_a_sample_and_selected_in_full(
    explore, listen, tmp_path, kind
):
    values = np.random.default_rng(0).normal(size=(12_000, 3)).astype(np.float32)
    table = pd.DataFrame(values, columns=["x0", "x1", "x2"])
    labels = values[:, 0] > 0
    if kind == "memmap":
        np.save(tmp_path / "rows.npy", values)
        data = np.load(tmp_path / "rows.npy", mmap_mode="r")
    elif kind == "dask array":
        data = pytest.importorskip("dask.array").from_array(values, chunks=(5000, 3))
    else:
        table, labels = table.assign(side=labels), "side"
        data = pytest.importorskip("dask.dataframe").from_pandas(table, npartitions=3)
    explorer = explore(data, labels, shape=4, epochs=2)
    browser = listen(explorer)
    frame = browser.frames()[-1]
    assert (len(frame["winners"]), frame["hits"].sum()) == (5000, 12_000)
    explorer.selected_nodes = [0, 5]
    expected = table[np.isin(explorer.som.predict(values), [0, 5])]
    pd.testing.assert_frame_equal(explorer.selected_rows, expected, check_index_type=False)
    assert len(browser.ask("explanation", nodes=[0, 5])["features"]) == 3


def test_every_gallery_entry_opens_with_its_own_settings(explore, listen):
    explorer = explore()
    browser = listen(explorer)
    gallery = explorer.get_state("_replay")["_replay"]["messages"][0]["gallery"]
    assert [card["name"] for card in gallery] == [*somwidget.datasets.NAMES, *LESSONS]
    for name in ["penguins_raw", *LESSONS, "elnino"]:
        explorer.selected_nodes = [0]
        browser.command(type="open_example", name=name)
        assert explorer.selected_nodes == []
        assert_array_equal(explorer.som.weights_, explore(name).som.weights_)
