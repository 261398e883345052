"""What the browser is sent is what pandas gives for the same rows."""

import os

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from somwidget import SOM, datasets
from somwidget.analysis.summaries import to_date
from tests.explorer.messy import messy_table


def test_node_means_and_counts_are_those_of_pandas(explore, listen):
    table = messy_table(6000)
    explorer = explore(table, "plan", shape=4, epochs=3)
    browser, nodes = listen(explorer), explorer.som.labels_
    groups = table.groupby(nodes)
    for name in ("income", "account"):
        assert_allclose(browser.ask("summary", name=name), groups[name].mean(), rtol=1e-13)
    dates = pd.Series(map(to_date, browser.ask("summary", name="joined")))
    expected = groups["joined"].mean().dt.tz_localize(None)
    assert (dates.dt.tz_localize(None) - expected).abs().max() <= pd.Timedelta("1s")
    counts = pd.crosstab(nodes, table["plan"].fillna("~missing").to_numpy())
    assert_array_equal(browser.ask("summary", name=None).reshape(16, -1), counts)


def test_two_runs_are_judged_by_the_variance_that_they_explain(explore, listen):
    table = messy_table(600)
    explorer = explore(table, columns=["age", "income", "plan"], shape=4, epochs=3)
    browser, nodes = listen(explorer), explorer.som.labels_

    def explained(frame):
        kept = frame.notna().all(axis=1).to_numpy()
        frame = pd.get_dummies(frame[kept]).astype(float)
        return frame.groupby(nodes[kept]).transform("mean").var().sum() / frame.var().sum()

    shares = [explained(table[[name]]) for name in explorer.columns]
    found = browser.ask("explained", names=list(explorer.columns))
    assert found == pytest.approx(np.mean(shares))


def test_frames_of_a_sample_say_so_and_selections_cover_all_rows(explore, listen):
    rows = np.random.default_rng(0).normal(size=(30_000, 2))
    explorer = explore(rows, shape=4, epochs=8)
    browser = listen(explorer)
    frames = browser.frames()
    assert (frames[1]["sample"] > 0, frames[-1]["sample"]) == (True, None)
    assert all(frame["hits"].sum() == (frame["sample"] or 30_000) for frame in frames)
    explorer.epoch, explorer.selected_nodes = 1, [5]
    hits = browser.ask("hits", epoch=1)
    assert (hits.sum(), hits[5]) == (30_000, len(explorer.selected_rows))
    assert_allclose(explorer.explain()["selected"].sort_index(), explorer.selected_rows.mean())


DAYS = pd.date_range("2023-07-15", periods=24)


@pytest.mark.parametrize(
    ("change", "name"),
    [
        (lambda table: table.set_axis(pd.Index(range(1950, 1974), name="year")), "year"),
        (lambda table: table.set_axis(DAYS), "index"),
        (lambda table: table.set_axis(DAYS.to_period("D").rename("day")), "day"),
        (lambda table: table.assign(due=DAYS[::-1], seen=DAYS.astype(str)), "seen"),
        (lambda table: table.assign(due=DAYS[::-1]).set_axis([*"abcdefghijklmnopqrstuvwx"]), None),
        (lambda table: table, None),
    ],
)
def test_a_sequence_takes_its_time_from_the_index_or_a_date_column(explore, listen, change, name):
    table = change(pd.DataFrame({"x": np.sin(np.arange(24.0))}))
    clock = listen(explore(table, sequence=True, epochs=1)).wait("data")["sequence"]["clock"]
    assert (clock and clock["name"]) == name
    if name == "year":
        assert clock["values"].tolist() == table.index.tolist()
    elif name:
        assert [to_date(years).round("s").date() for years in clock["values"]] == [*DAYS.date]


def test_a_rare_label_selects_the_nodes_that_hold_it(explore, penguins):
    labels = np.where(np.arange(344) % 60 == 1, "rare", "usual")
    explorer = explore(penguins, labels, shape=4, epochs=5)
    explorer.select(label="rare")
    assert explorer.selected_nodes == sorted(set(explorer.som.labels_[labels == "rare"]) - {-1})


def test_a_cluster_has_the_rows_of_the_map_that_it_was_found_on(explore):
    explorer = explore("penguins", n_clusters=3)
    explorer.epoch = 1
    explorer.select(cluster=2)
    clusters = explorer.som.assign(datasets.penguins().data, n_clusters=3)["cluster"]
    assert explorer.selected_rows.index.tolist() == clusters.index[clusters == 2].tolist()
    assert explorer.epoch == 50


@pytest.mark.parametrize("as_frame", [False, True])
def test_a_scikit_learn_data_set_opens_with_its_names_and_labels(explore, as_frame):
    iris = pytest.importorskip("sklearn.datasets").load_iris(as_frame=as_frame)
    explorer = explore(iris, epochs=5)
    assert list(explorer.columns) == iris.feature_names
    explorer.select(label="setosa")
    assert explorer.selected_rows.index.tolist() == list(range(50))
    exec(explorer.to_code(), names := {"data": iris})
    assert_array_equal(names["som"].weights_, explorer.som.weights_)


def test_images_open_as_images(explore, rows):
    assert explore(rows, feature_shape=(2, 3), epochs=1).layer == "prototypes"
    assert explore(rows, feature_shape=(2, 3), epochs=1, layer="hits").layer == "hits"


def test_a_failed_write_keeps_the_old_page(explore, rows, tmp_path, monkeypatch):
    def fail(_):
        raise OSError(28, "No space left on device")

    path = tmp_path / "map.html"
    path.write_text("the old page")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(OSError, match=r"map\.html"):
        explore(rows, epochs=1).to_html(path)
    assert (path.read_text(), list(tmp_path.iterdir())) == ("the old page", [path])


def test_the_recipe_for_adding_places_works_on_a_repeated_index():
    table = messy_table(200)
    som = SOM(3, epochs=2).fit(table)
    assert table.assign(**som.assign(table))["node"].tolist() == som.labels_.tolist()


def test_rows_are_drawn_anew_whenever_a_setting_moves_them(explore, rows):
    def drawn(explorer):
        assert explorer.som
        return explorer._controller.state.run.coordinates

    explorer = explore(rows * [1, 2, 3, 4, 5, 6], epochs=1)
    first = drawn(explorer)
    explorer.init = "random"
    assert drawn(explorer) is first
    explorer.scaling = "none"
    fresh = drawn(explore(rows * [1, 2, 3, 4, 5, 6], epochs=1, scaling="none"))
    assert_array_equal(drawn(explorer).points, fresh.points)


def test_a_column_that_is_switched_on_takes_no_other_out_of_its_note(explore, listen):
    explorer = explore("penguins_raw", shape=2, epochs=1)
    listen(explorer).command(type="switch_column", name="Sample Number", on=True)
    assert "Left out the identifier column 'Individual ID'." in explorer.som.notes_
