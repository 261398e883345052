"""Rows, explanations and code coming back to Python."""

import base64
import gzip
import re

import numpy as np
import pandas as pd
import pytest
import traitlets
from numpy.testing import assert_allclose, assert_array_equal

from somwidget import SOM
from somwidget.explorer.controller.view import LAYERS, SEQUENCE_LAYERS
from somwidget.explorer.data.columns import DrawnColumn
from somwidget.explorer.export.picture import draw_picture

HOSTILE = ["<b>x</b>", "</script>", "a'b\"c\\", "line\nbreak", "{0}$x$"]


def test_selected_rows_are_the_users_own_at_the_epoch_shown(explore, penguins):
    explorer = explore(penguins, "species", epochs=10)
    explorer.selected_nodes = np.array([9, 3, 40, 3])
    assert explorer.selected_nodes == [3, 9, 40]
    som = SOM(epochs=10, columns=explorer.columns)
    for epoch in list(som.iter_fit(penguins))[::5]:
        explorer.epoch = epoch.index
        expected = penguins[np.isin(som.at(epoch).predict(penguins), [3, 9, 40])]
        pd.testing.assert_frame_equal(explorer.selected_rows, expected)


def test_a_selection_covers_rows_that_are_not_drawn(explore, listen):
    values = np.random.default_rng(0).normal(size=(200_000, 3)).astype(np.float32)
    explorer = explore(values, values[:, 0] > 0, shape=6, epochs=2)
    explorer.selected_nodes = [0, 7, 20]
    best, _, distance = explorer.som.match(values)
    assert_array_equal(explorer.selected_rows.index, np.flatnonzero(np.isin(best, [0, 7, 20])))
    browser = listen(explorer)
    counts = browser.ask("summary", name=None).reshape(36, 3)
    assert_array_equal(counts[:, :2], pd.crosstab(best, values[:, 0] > 0))
    assert_allclose(browser.ask("errors"), pd.Series(distance).groupby(best).mean(), rtol=1e-5)


def test_other_widgets_can_observe_the_selected_rows(explore, penguins):
    class Counter(traitlets.HasTraits):
        count = traitlets.Int()

    explorer, counter = explore(penguins, "species"), Counter()
    traitlets.dlink((explorer, "selected_rows"), (counter, "count"), len)
    explorer.select(label="Gentoo")
    assert counter.count == 123
    explorer.epoch = 1
    assert counter.count == len(explorer.selected_rows) != 123


def test_a_selection_survives_retraining_but_not_a_new_shape(explore, rows):
    explorer = explore(rows, shape=4, epochs=1, selected_nodes=[15])
    explorer.metric = "chebyshev"
    assert explorer.selected_nodes == [15]
    explorer.shape = 3
    assert explorer.selected_nodes == []


def test_a_cluster_is_selected_as_the_map_assigns_it(explore, penguins):
    explorer = explore(penguins, "species", n_clusters=3)
    explorer.select(cluster=1)
    assigned = explorer.som.assign(penguins, n_clusters=3)
    assert explorer.selected_rows.index.equals(assigned.index[assigned["cluster"] == 1])


def test_the_explanation_is_cohens_d_in_the_users_units(explore, penguins):
    explorer = explore(penguins.assign(body_mass_g=penguins["body_mass_g"] + 1e9), "species")
    explorer.select(label="Gentoo")
    found = explorer.explain().filter(regex="_mm|_g", axis=0)
    chosen = penguins.index.isin(explorer.selected_rows.index)
    inside, outside = (penguins.loc[side, found.index] for side in (chosen, ~chosen))
    scatter = inside.var() * (inside.count() - 1) + outside.var() * (outside.count() - 1)
    effect = (inside.mean() - outside.mean()) / np.sqrt(
        scatter / (inside.count() + outside.count() - 2)
    )
    assert_allclose(found["effect"], effect)
    assert found["effect"].abs().is_monotonic_decreasing
    assert found.loc["flipper_length_mm", "selected"] == pytest.approx(217.19, abs=0.01)


def test_one_command_takes_a_column_out_and_puts_it_back(explore, listen, rows):
    explorer = explore(rows, epochs=2)
    browser, whole = listen(explorer), explorer.som
    browser.command(type="switch_column", name="x1", on=False)
    expected = SOM(epochs=2).fit(np.delete(rows, 1, axis=1))
    assert_allclose(explorer.som.weights_, expected.weights_, atol=1e-5)
    assert len(explorer.project(rows[:3])) == 3
    browser.command(type="switch_column", name="x1", on=True)
    assert_array_equal(explorer.som.weights_, whole.weights_)
    explorer.columns = [0]
    browser.command(type="switch_column", name="x0", on=False)
    assert "At least one column" in browser.wait("notice")["text"]


def test_new_rows_are_placed_and_the_strange_ones_marked(explore, penguins):
    explorer = explore(penguins, "species")
    new = penguins.dropna().iloc[:20, ::-1].copy()
    new.loc[new.index[4], "body_mass_g"] = 20_000
    found = explorer.project(new)
    assert found.index.equals(new.index)
    assert_array_equal(found["node"], explorer.som.predict(new))
    assert found["anomaly_score"].idxmax() == new.index[4]
    assert 1 <= found["anomaly"].sum() <= 2
    with pytest.raises(ValueError, match="body_mass_g"):
        explorer.project(new.drop(columns="body_mass_g"))


@pytest.mark.parametrize(
    ("values", "categories", "codes"),
    [
        (["b", None, "a"], ["a", "b"], [1, -1, 0]),
        ([2009.0, np.nan, 2007.0], ["2007", "2009"], [1, -1, 0]),
        ([True, False, True], ["False", "True"], [1, 0, 1]),
        ([[1], None, [1]], ["[1]"], [0, -1, 0]),
        ([None, None], [], [-1, -1]),
        ([f"n{k:02}" for k in range(30)], [*(f"n{k:02}" for k in range(10)), "20 more"], None),
    ],
)
def test_any_column_can_be_drawn(values, categories, codes):
    column = DrawnColumn.of("c", pd.Series(values))
    assert column.categories == categories
    assert column.values.tolist() == (codes or [*range(10), *[10] * 20])


def test_dates_are_drawn_as_years():
    days = pd.Series(pd.date_range("2020-01-01", periods=400))
    for series in (days, days.astype(str)):
        assert_allclose(DrawnColumn.of("day", series).values[[0, 366]], [2020, 2021], atol=0.002)


@pytest.mark.parametrize(
    "settings",
    [
        {"init": "random", "random_state": None, "sigma": [np.float64(2), 0.5]},
        {
            "init": np.random.default_rng(0).normal(size=(2, 3, 5)),
            "metric": "minkowski",
            "p": np.inf,
        },
        {"algorithm": "online", "lengths": [20, 100], "context_weight": 0.8, "shape": np.int64(3)},
        {"columns": HOSTILE[::2], "toroidal": True, "tol": 1e-3},
    ],
)
def test_the_code_repeats_the_map_exactly(explore, rows, settings):
    table = pd.DataFrame(rows, columns=[*HOSTILE, "label"])
    explorer = explore(table, "label", epochs=4, **settings)
    exec(explorer.to_code(), names := {"data": table})
    assert_array_equal(names["som"].weights_, explorer.som.weights_)


def test_the_code_for_built_in_data_stands_alone(explore):
    explorer = explore("unscaled", epochs=3)
    exec(explorer.to_code(), names := {})
    assert_array_equal(names["som"].weights_, explorer.som.weights_)


def test_the_page_holds_only_what_it_draws(explore, penguins, tmp_path):
    table = penguins.assign(keeper="Private Name", notes="Secret remark")
    explorer = explore(table, "species", layer="sex", selected_nodes=[0, 1])
    explorer.to_html(tmp_path / "map.html")
    page = (tmp_path / "map.html").read_text("utf-8")
    content = gzip.decompress(base64.b64decode(re.search(r'"main"\), "(.*)"', page)[1]))
    for drawn in (b"Gentoo", b"female", b"body_mass_g"):
        assert drawn in content
    for private in ("keeper", "Private", "Secret", "island", "bird "):
        assert private.encode() not in content + page.encode()


def test_the_page_of_a_large_map_stays_under_5_mb(explore, tmp_path):
    values = np.random.default_rng(0).normal(size=(6000, 16))
    explore(values, shape=60, init="random").to_html(tmp_path / "map.html")
    assert (tmp_path / "map.html").stat().st_size < 5e6


def test_raw_penguins_give_their_species_back(explore, shared_data):
    raw = pd.read_csv(shared_data / "tables" / "penguins-raw.csv")
    explorer = explore(raw, "Species", n_clusters=3)
    for cluster in range(3):
        explorer.select(cluster=cluster)
        assert explorer.selected_rows["Species"].value_counts(normalize=True).iloc[0] > 0.7
    assert list(explorer.selected_rows.columns) == list(raw.columns)


def test_the_map_keeps_the_notes_on_its_columns(explore, penguins):
    explorer = explore(penguins.assign(id=range(344)), "species", epochs=1)
    assert {"'island'", "'id'", "'species'"} <= set(re.findall(r"'\w+'", str(explorer.som.notes_)))
    explorer.columns = [*explorer.columns, "id"]
    assert "'id'" not in str(explorer.som.notes_)


def test_the_static_picture_shows_the_layer(explore, penguins):
    table = penguins.dropna()[:40].assign(weeks=np.linspace(0, 1, 40))
    columns = ["bill_length_mm", "body_mass_g"]
    explorer = explore(table, "species", columns=columns, shape=2, epochs=1, sequence=True)
    layers = [*LAYERS, *SEQUENCE_LAYERS, "body_mass_g", "weeks"]
    _ = explorer.som
    controller = explorer._controller
    pictures = {draw_picture(controller, controller.state.run, layer) for layer in layers}
    assert len(pictures) == len(layers)
