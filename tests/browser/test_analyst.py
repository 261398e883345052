"""Layers, selections, explanations and new rows."""

import re

import numpy as np
from playwright.sync_api import expect

from somwidget._core.lattice import Lattice
from tests.browser.view import View

PENGUINS = "'penguins', epochs=20"
LEFT_HALF = [(0.01, 0.02), (0.5, 0.02), (0.5, 0.95), (0.01, 0.95)]


def test_every_layer_repaints_the_map_and_the_mesh_without_retraining(notebook):
    view = View.open(notebook, PENGUINS)
    view.webgl().wait_for()
    run, caption = view.run, view.panel("map").locator(".sw-caption")
    seen = {view.picture("map")}
    for layer, words in [
        ("hits", "rows per node"),
        ("error", "mean distance"),
        ("labels", "species"),
        ("clusters", "(suggested)"),
        ("planes", "from dark (low) to bright"),
        ("prototypes", "own scale"),
        ("body_mass_g", "body_mass_g"),
        ("sex", "sex"),
    ]:
        mesh = view.picture("webgl")
        view.control("layer").select_option(layer)
        expect(caption).to_contain_text(words)
        expect(caption).not_to_contain_text("working")
        seen.add(view.picture("map"))
        if layer != "prototypes":
            view.expect_repaint("webgl", mesh)
    assert len(seen) == 9
    expect(view.button("legend", "grid")).to_have_text(["female", "male", "missing"])
    assert (view.run, notebook.evaluate("e.layer")) == (run, "sex")

    notebook.execute("e.layer = 'body_mass_g'")
    view.page.mouse.move(*view.at("map", 0.5, 0.5))
    tooltip = view.panel("map").locator(".sw-tooltip")
    expect(tooltip).to_contain_text("body_mass_g: ")
    node = tooltip.get_attribute("data-node")
    grams = notebook.evaluate(
        f"e.som.prototypes_[..., e.columns.index('body_mass_g')].flat[{node}]"
    )
    expect(tooltip).to_contain_text(f"body_mass_g: {grams:.0f}")

    view.button("elevation").click()
    expect(view.panel("scene")).to_contain_text("height: prototype body_mass_g")
    small = view.canvas("map").bounding_box()["height"]
    view.button("enlarge", "map").click()
    assert view.canvas("map").bounding_box()["height"] > 1.5 * small


def test_clusters_follow_k_are_selectable_and_say_whose_they_are(notebook):
    view = View.open(notebook, f"{PENGUINS}, layer='clusters'")
    view.control("n_clusters").fill("4")
    expect(view.button("legend", "grid")).to_have_count(4)
    view.page.mouse.click(*view.at("map", 0.5, 0.5))
    notebook.wait_for("e.selected_nodes")
    groups = np.ravel(notebook.evaluate("e.som.cluster(4)"))
    nodes = notebook.evaluate("e.selected_nodes")
    assert nodes == np.flatnonzero(groups == groups[nodes[0]]).tolist()
    view.control("epoch").fill("3")
    expect(view.panel("map").locator(".sw-caption")).to_have_text("4 segments · final map")


def test_selecting_by_shift_click_lasso_legend_and_keyboard(notebook):
    view = View.open(notebook, f"{PENGUINS}, shape=6")
    centers = view.cell_centers(Lattice(6, 6))
    canvas = view.canvas("map")

    def click(node, *modifiers):
        canvas.click(position=dict(zip("xy", centers[node], strict=True)), modifiers=modifiers)

    click(7)
    click(20, "Shift")
    click(9, "Shift")
    click(7, "Shift")
    notebook.wait_for("e.selected_nodes == [9, 20]")

    view.drag("map", *LEFT_HALF)
    left = np.flatnonzero(centers[:, 0] < canvas.bounding_box()["width"] / 2).tolist()
    notebook.wait_for(f"e.selected_nodes == {left}")

    view.button("clear").click()
    notebook.wait_for("e.selected_nodes == []")
    view.button("lasso").click()
    view.drag("grid", (0.62, 0.01), (0.99, 0.01), (0.99, 0.9), (0.62, 0.9))
    notebook.wait_for("set(e.selected_rows['species']) == {'Gentoo'}")

    view.button("legend", "grid").get_by_text("Chinstrap").click()
    notebook.wait_for("e.selected_rows['species'].mode()[0] == 'Chinstrap'")
    by_mouse = notebook.evaluate("e.selected_nodes")
    assert notebook.evaluate("e.select(label='Chinstrap') or e.selected_nodes") == by_mouse

    view.page.mouse.move(0, 0)
    canvas.focus()
    for key in ("ArrowLeft", "ArrowUp", "Enter", "ArrowRight", "Space"):
        view.page.keyboard.press(key)
    notebook.wait_for("e.selected_nodes == [15, 16]")
    view.page.keyboard.press("Escape")
    notebook.wait_for("e.selected_nodes == []")


def test_the_selection_panel_explains_all_rows_at_the_epoch_shown(notebook):
    arguments = "datasets.rgb_cube(n=40_000), shape=8, epochs=6, init='random'"
    view = View.open(notebook, arguments)
    panel = view.panel("selection")
    notebook.execute("e.selected_nodes = [0, 1, 9]")
    for epoch in (6, 2):
        view.control("epoch").fill(str(epoch))
        notebook.wait_for(f"e.epoch == {epoch}")
        rows, first = notebook.evaluate("len(e.selected_rows), e.selected_rows.index[0]")
        # The labels have a bar of their own, and no line in the table.
        notebook.execute("effects = e.explain()['effect'].filter(regex='^[^=]*$')")
        name, effect = notebook.evaluate("effects.index[0], effects.iloc[0]")
        expect(panel).to_contain_text(f"Selection: {rows:,} rows on 3 nodes")
        cells = panel.locator("tbody tr").first.locator("td")
        expect(cells.last).to_have_text(f"{round(effect, 2):+g}".replace("-", "−"))
        expect(cells.first).to_have_text(name)
        expect(panel).not_to_contain_text("drawn rows only")
        view.button("rows").click()
        expect(view.root.locator(".sw-rows td").first).to_have_text(str(first))
        view.button("overview").click()
    bars = panel.locator(".bqplot rect.bar")
    expect(bars).to_have_count(6)
    widths = [bar.bounding_box()["width"] for bar in bars.all()[:3]]
    effects = np.abs(notebook.evaluate("effects.to_numpy()"))
    np.testing.assert_allclose(np.divide(widths, widths[0]), effects / effects[0], atol=0.05)


def test_a_long_drag_sends_few_messages(notebook):
    view = View.open(notebook, f"{PENGUINS}, selected_nodes=[3]")
    view.webgl().wait_for()
    view.page.wait_for_timeout(700)
    sent = notebook.sent
    angles = np.linspace(0, 12, 40)
    view.drag("map", *np.column_stack([np.cos(angles), np.sin(angles)]) * 0.3 + 0.5)
    view.control("epoch").evaluate(
        """async (slider) => {
            for (let i = 0; i < 300; i++) {
                slider.value = i % 20;
                slider.dispatchEvent(new Event("input"));
                if (i % 30 === 0) await new Promise(requestAnimationFrame);
            }
        }"""
    )
    view.expect_epoch(19)
    assert notebook.sent - sent < 25
    notebook.wait_for("e.epoch == 19 and e.selected_nodes != [3]")


def test_a_click_takes_a_column_out_of_training(notebook):
    view = View.open(notebook, "datasets.penguins().table.assign(year=2009), 'species', epochs=2")
    view.button("details").click()
    expect(view.root.locator(".sw-notes")).to_contain_text("'island', 'sex'")
    view.button("columns").click()
    line = view.root.locator('[data-column="year"]')
    for trained in (True, False):
        line.get_by_role("checkbox").click()
        expect(line.get_by_label("Weight of year")).to_have_count(int(trained))
        assert notebook.evaluate("'year' in e.som.feature_names_") == trained


SURVEY = """pd.DataFrame({
    "plan": ["basic", "plus"] * 60, "smokes": ["no", "yes"] * 60, "hour": [23, 1, 23.5, 0.5] * 30,
    "brand": [None, "north"] * 50 + ["south", "north"] * 10,
})"""


def test_categories_show_as_levels_in_the_notebook_and_on_the_page(notebook, page):
    settings = "shape=(1, 2), sigma=0, epochs=3, transforms={'hour': ('cyclic', 24)}"
    view = View.open(notebook, f"{SURVEY}, {settings}, layer='plan'")
    expect(view.button("legend", "grid")).to_have_text(["basic", "plus"])
    node = notebook.evaluate("e.som.labels_[0]")
    center = view.cell_centers(Lattice(1, 2))[node]
    view.canvas("map").click(position=dict(zip("xy", center, strict=True)))
    tooltip = view.panel("map").locator(".sw-tooltip")
    for words in ("basic: 60", "plan=basic (100%)", "hour 23.3"):
        expect(tooltip).to_contain_text(words)
    lines = view.panel("selection").locator("tbody tr")
    expect(lines.filter(has_text="smokes=no").locator("td")).to_contain_text(["100%", "0%"])
    expect(lines.filter(has_text="brand=south")).to_contain_text("(10 rows)")

    view.control("layer").select_option("planes")
    expect(view.panel("map")).to_contain_text("likeliest levels")
    view.page.mouse.move(*view.at("map", 0.65, 0.28))
    expect(tooltip.locator(".sw-muted")).to_have_text([re.compile(r"^smokes=\w+ \(100%\)$")])

    notebook.execute("e.layer = 'umatrix'; e.to_html('survey.html')")
    page.goto((notebook.server.root / "survey.html").as_uri())
    exported = View(page.locator(".somwidget"))
    exported.settle()
    exported.control("layer").select_option("smokes")
    expect(exported.panel("map")).to_contain_text("prototype smokes")
    exported.button("legend").get_by_text("yes").click()
    expect(exported.panel("selection")).to_contain_text("60 rows on 1 node")
    expect(exported.panel("selection")).to_contain_text("plan=plus")


def test_trust_and_new_rows_are_marked(notebook):
    view = View.open(notebook, "'twisted'")
    plain = view.picture("map")
    view.button("trust").click()
    dead = notebook.evaluate("144 - len(set(e.som.labels_))")
    expect(view.panel("map")).to_contain_text(f"{dead} dead nodes")
    assert view.picture("map") != plain
    notebook.execute("e.trust = False; e.project([[0.5, 0.5], [0.1, 0.1], [0.5, 1.3]])")
    expect(view.panel("grid")).to_contain_text("3 new rows× 1 unusual")
    assert view.picture("map") != plain
    view.control("epoch").fill("2")
    expect(view.panel("grid")).to_contain_text("on the final map")
    notebook.wait_for("e.epoch == 2")
    notebook.execute("e.epoch = 50; e.project(None)")
    expect(view.panel("grid")).not_to_contain_text("new rows")
    assert view.picture("map") == plain


def test_prototypes_are_drawn_as_images_the_right_way_up(notebook):
    image = "np.array([[[[9.0, 0], [0, 0], [0, 0]]]]).reshape(1, 1, 6)"
    arguments = f"som=SOM.from_weights({image}), feature_shape=(3, 2), layer='prototypes'"
    view = View.open(notebook, arguments)
    ((x, y),) = view.cell_centers(Lattice(1, 1)).astype(int)
    red = view.pixels("map")[..., 0]
    bright = [[red[y + dy, x + dx] > 200 for dx in (-15, 15)] for dy in (-30, 0, 30)]
    assert bright == [[True, False], [False, False], [False, False]]


def test_the_time_strip_moves_the_path_and_shows_when_nodes_were_active(notebook):
    signal = "np.repeat([[0.0, 0], [1, 0], [1, 1], [0, 1]], 100, axis=0)"
    view = View.open(notebook, f"{signal}, lengths=[300, 100], shape=3, epochs=10")
    before = view.picture("map")
    view.drag("strip", (0.1, 0.5), (0.37, 0.5))
    notebook.wait_for("e.time and 130 < e.time < 170")
    node = notebook.evaluate("e.som.labels_[150]")
    expect(view.panel("strip")).to_contain_text(f"is on node {node}")
    assert view.picture("map") != before

    notebook.execute(f"e.time = None; e.selected_nodes = [{node}]")
    expect(view.panel("strip")).to_contain_text("share of rows")
    rows = notebook.evaluate("e.selected_rows.index.to_numpy()[[0, -1]] / 400")
    line = view.pixels("strip")[20]
    active = np.flatnonzero((line[:, 3] == 255) & (line[:, 0] < 100)) / len(line)
    np.testing.assert_allclose([active.min(), active.max()], rows, atol=0.02)

    for layer, words in [("dwell", "mean stay"), ("transitions", "commonest moves")]:
        view.control("layer").select_option(layer)
        expect(view.panel("map")).to_contain_text(words)
    view.slider("context_influence").press("ArrowRight")
    notebook.wait_for("e.som.context_influence == 0.3")
