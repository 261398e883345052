"""The numbers, dates and colours on screen mean what they seem to."""

import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from somwidget._core.lattice import Lattice
from tests.browser.view import View
from tests.explorer.messy import messy_table


def read_number(text):
    return float(re.sub(r"[,%≥≤]", "", text).replace("−", "-"))


def test_tooltips_and_the_selection_agree_with_pandas(notebook, tmp_path):
    table = messy_table(600)
    table.to_pickle(path := tmp_path / "messy.pickle")
    settings = "'plan', columns=['age', 'income'], shape=3, epochs=5"
    view = View.open(notebook, f"pd.read_pickle({str(path)!r}), {settings}")
    nodes = np.array(notebook.evaluate("e.som.labels_"))
    centers, tooltip = view.cell_centers(Lattice(3, 3)), view.panel("map").locator(".sw-tooltip")
    for layer, write in [("joined", "{:%Y-%m-%d}"), ("account", "{:,.0f}")]:
        view.control("layer").select_option(layer)
        for node in (0, 4, 8):
            rows = table[nodes == node]
            view.canvas("map").hover(position=dict(zip("xy", centers[node], strict=True)))
            expect(tooltip).to_contain_text(f"mean {layer}: {write.format(rows[layer].mean())}")
            expect(tooltip).to_contain_text(f"{len(rows)} row")
            for plan, n_rows in rows["plan"].value_counts().items():
                expect(tooltip).to_contain_text(f"{plan}: {n_rows}")

    notebook.execute("e.selected_nodes = [0, 1]")
    inside, outside = table[nodes < 2], table[nodes >= 2]
    panel = view.panel("selection")
    expect(panel).to_contain_text(f"{len(inside)} rows on 2 nodes")
    for name in ("age", "income", "joined"):
        cells = panel.locator("tbody tr").filter(has_text=name).locator("td")
        expect(cells).to_have_count(4)
        for text, rows in zip(cells.all_inner_texts()[1:3], (inside, outside), strict=True):
            if name == "joined":
                assert pd.Timestamp(text).date() == rows[name].mean().date()
            else:
                assert read_number(text) == pytest.approx(rows[name].mean(), rel=5e-3)
    plan, share = next(inside["plan"].fillna("missing").value_counts(normalize=True).items())
    expect(panel).to_contain_text(f"{plan}: {share:.0%}")

    # Beside clusters, the labels give up their colours.
    def colors(swatches):
        return set(swatches.evaluate_all("(all) => all.map((one) => one.style.background)"))

    notebook.execute("e.n_clusters, e.layer = 2, 'clusters'")
    expect(view.button("legend", "grid")).to_have_count(2)
    assert not colors(panel.locator(".sw-swatch")) & colors(
        view.panel("grid").locator(".sw-swatch")
    )


def test_runs_in_unlike_units_are_compared_by_what_they_share(notebook):
    view = View.open(notebook, "'penguins', epochs=5", "e.pin(); e.init = 'random'; e.epoch = 5")
    pinned, current = (view.root.locator(".sw-readings > span").nth(k) for k in (0, 1))
    expect(pinned).to_contain_text(re.compile(r"Pinned .* QE 0\.\d+ +TE"))
    run = view.run
    notebook.execute("e.scaling, e.metric, e.topology = 'none', 'manhattan', 'square'; e.epoch = 5")
    view.settle(run)
    notebook.execute("X = datasets.penguins().data[list(e.columns)]")
    share = notebook.evaluate("(X.groupby(e.som.labels_).transform('mean').var() / X.var()).mean()")
    expect(current).to_contain_text(re.compile(f"Current .* variance explained {share:.0%}"))
    expect(view.root.locator(".sw-readings")).not_to_contain_text("QE")
    expect(view.panel("convergence")).to_contain_text("QE is in other units")
    expect(view.root.locator(".sw-footer")).to_contain_text("Current run")
    for name in ("pinned-map", "map"):
        expect(view.panel(name)).to_contain_text("own units and scale")
        # Each map reaches the yellow end of its scale.
        assert (view.pixels(name)[:-24, :, 0] > 240).any()
    title = view.panel("grid").locator(".sw-title")
    expect(title).to_contain_text("scaling none")
    assert title.evaluate("(el) => el.scrollWidth <= el.clientWidth")


def test_a_sampled_epoch_says_so_and_still_selects_all_rows(notebook):
    rows = "np.random.default_rng(0).normal(size=(30_000, 2))"
    view = View.open(notebook, f"{rows}, shape=4, epochs=8, selected_nodes=[5]", "e.epoch = 1")
    expect(view.root.locator(".sw-readings")).to_contain_text("sample of")
    expect(view.panel("convergence")).to_contain_text("on a sample to epoch")
    size = f"Selection: {notebook.evaluate('len(e.selected_rows)'):,} rows on 1 node"
    expect(view.panel("selection").locator(".sw-title")).to_have_text(size)
    view.control("epoch").fill("8")
    expect(view.root.locator(".sw-readings")).not_to_contain_text("sample")


def test_a_sequence_shows_its_own_time_its_counts_and_short_events(notebook):
    view = View.open(notebook, "'elnino', sequence=True, time=47, layer='transitions'")
    expect(view.panel("strip")).to_contain_text("1997 (row 47) is on node")
    expect(view.panel("map")).to_contain_text(re.compile(r"moves, (each )?made 1"))
    view.button("clear-path").click()
    notebook.wait_for("e.time is None")

    notebook.clear()
    notebook.execute("X = np.random.default_rng(0).normal(size=(20_000, 2)); X[10_003:10_008] += 8")
    view = View.open(notebook, "X, X[:, 0] > 5, sequence=True, shape=6, epochs=3, layer='labels'")
    band = view.pixels("strip")[3]
    orange = np.flatnonzero((band[:, 0] > 200) & (band[:, 2] < 60))
    assert len(orange) >= 3
    np.testing.assert_allclose(orange / len(band), 0.5, atol=0.01)
    view.button("legend", "grid").get_by_text("True").click()
    notebook.wait_for("set(range(10_003, 10_008)) <= set(e.selected_rows.index)")


def test_the_keyboard_and_a_straight_drag(notebook):
    view = View.open(notebook, "'penguins', shape=6, topology='square', epochs=3")
    keyboard = view.page.keyboard
    view.slider("metric").focus()
    keyboard.press("Tab")
    expect(view.slider("topology")).to_be_focused()
    assert (
        not view.control("metric").locator(".widget-readout").evaluate("el => el.isContentEditable")
    )

    box, centers = view.canvas("map").bounding_box(), view.cell_centers(Lattice(6, 6, "square"))
    view.drag("map", *centers[[6, 9]] / [box["width"], box["height"]])
    notebook.wait_for("e.selected_nodes == [6, 7, 8, 9]")

    view.button("enlarge", "map").click()
    view.button("code").click()
    keyboard.press("Escape")
    expect(view.button("code")).to_have_attribute("aria-expanded", "false")
    keyboard.press("Escape")
    expect(view.root.locator(".sw-large")).to_have_count(0)
    assert notebook.evaluate("e.selected_nodes")
    keyboard.press("Escape")
    notebook.wait_for("e.selected_nodes == []")
    keyboard.press("Escape")
    assert view.page.evaluate("document.activeElement.matches('.jp-Cell')")


def test_many_planes_are_paged_and_each_can_be_read(notebook):
    table = "pd.DataFrame(np.random.default_rng(0).random((300, 200))).add_prefix('sensor_')"
    view = View.open(notebook, f"{table}, shape=5, epochs=2, layer='planes'")
    view.button("planes-back").click()
    expect(view.panel("map")).to_contain_text("–200 of 200 columns")
    first = int(re.search(r"(\d+)–200", view.panel("map").inner_text())[1]) - 1
    tooltip = view.panel("map").locator(".sw-tooltip")
    view.canvas("map").hover(position={"x": 45, "y": 45})
    expect(tooltip).to_contain_text(f"sensor_{first} ")
    node = tooltip.get_attribute("data-node")
    value = notebook.evaluate(f"e.som.prototypes_.reshape(25, -1)[{node}, {first}]")
    expect(tooltip).to_contain_text(f"sensor_{first} {value:.3g}")
