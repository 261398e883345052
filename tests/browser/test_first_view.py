"""Sliders, playback, the three linked panels, and the layout."""

import numpy as np
import pytest
from playwright.sync_api import expect

from somwidget._core.lattice import Lattice
from tests.browser.view import View


def test_sliders_retrain_and_follow_python(notebook):
    view = View.open(notebook, "'penguins_raw', epochs=4")
    for name, value in [("metric", "manhattan"), ("topology", "square"), ("init", "random")]:
        run, grid = view.run, view.picture("grid")
        view.slider(name).press("ArrowRight")
        view.settle(run)
        assert notebook.evaluate(f"e.som.{name}") == value
        assert view.picture("grid") != grid
    expect(view.root.locator(".sw-hint")).to_contain_text("Where nodes start")

    view.button("more").click()
    notebook.execute("e.schedule = 'cosine'; e.shape = (3, 7)")
    expect(view.control("schedule")).to_contain_text("cosine")
    expect(view.control("shape")).to_contain_text("3×7")
    view.slider("epochs").press("ArrowRight")
    view.expect_epoch(5)

    notebook.execute("e.metric = 'dtw'")
    expect(view.root).to_have_attribute("data-state", "error")
    expect(view.root.get_by_role("alert")).to_contain_text("cannot take missing values")
    assert not view.pixels("map").any()
    notebook.execute("e.metric = 'cosine'")
    view.expect_epoch(5)


def test_the_timeline_plays_pauses_and_scrubs(notebook):
    view = View.open(notebook, "'sphere', epochs=10")
    view.webgl().wait_for()
    canvases = ["grid", "map", "webgl"]
    before = [view.picture(canvas) for canvas in canvases]
    assert view.webgl().bounding_box() == view.canvas("scene").bounding_box()
    cursor = view.panel("convergence").locator(".sw-cursor")
    right = cursor.bounding_box()["x"]
    view.control("epoch").fill("3")
    view.expect_epoch(3)
    for canvas, picture in zip(canvases, before, strict=True):
        view.expect_repaint(canvas, picture)
    assert cursor.bounding_box()["x"] < right
    notebook.wait_for("e.epoch == 3")
    error = notebook.evaluate("e.som.history_['quantization_error'][3]")
    expect(view.root.locator(".sw-readings")).to_contain_text(f"QE {error:.3g}")
    expect(view.panel("convergence").locator(".bqplot path.line[d]")).to_have_count(4)

    view.button("forward").click()
    view.expect_epoch(4)
    view.button("back").click()
    view.control("epoch").press("ArrowLeft")
    view.expect_epoch(2)
    notebook.wait_for("e.epoch == 2")  # or it could reach Python after the next line
    notebook.execute("e.epoch = 7")
    view.expect_epoch(7)

    view.control("speed").select_option("0.1")
    view.button("play").click()
    # Between two epochs the lattice is on its way.
    resting = view.picture("grid")
    view.expect_repaint("grid", resting)
    view.button("play").click()
    expect(view.root).to_have_attribute("data-playing", "false")
    view.control("speed").select_option("4")
    notebook.execute("e.play()")
    view.expect_epoch(10)
    notebook.wait_for("e.epoch == 10")


@pytest.mark.parametrize("source", ["grid", "scene", "map"])
def test_pointing_in_one_panel_lights_all_three(notebook, source):
    view = View.open(notebook, "'rgb_cube', shape=14, epochs=4")
    view.webgl().wait_for()
    before = {panel: view.picture(panel) for panel in ("grid", "scene", "map")}
    view.page.mouse.move(*view.at(source, 0.5, 0.5))
    tooltip = view.panel(source).locator(".sw-tooltip")
    expect(tooltip).to_be_visible()
    for panel, picture in before.items():
        view.expect_repaint(panel, picture)
    node = int(tooltip.get_attribute("data-node"))
    hits = notebook.evaluate(f"(e.som.labels_ == {node}).sum()")
    expect(tooltip).to_contain_text(f"{hits} row")

    mesh = view.picture("webgl")
    view.page.mouse.click(*view.at(source, 0.5, 0.5))
    notebook.wait_for(f"e.selected_nodes == [{node}]")
    view.expect_repaint("webgl", mesh)


def test_turning_and_zooming_need_no_kernel(notebook):
    view = View.open(notebook, "'torus', epochs=2")
    view.webgl().wait_for()
    home = view.picture("grid")
    view.page.wait_for_timeout(700)  # pythreejs reports its first state
    sent = notebook.sent
    for panel, canvas in [("grid", "grid"), ("scene", "webgl")]:
        for act in [
            lambda name: view.drag(name, (0.4, 0.4), (0.6, 0.5)),
            lambda _: view.page.mouse.wheel(0, -200),
            lambda _: view.page.keyboard.press("ArrowLeft"),
        ]:
            before = view.picture(canvas)
            act(panel)
            view.expect_repaint(canvas, before)
    view.canvas("grid").press("0")
    view.page.mouse.move(0, 0)
    assert view.picture("grid") == home
    assert notebook.sent == sent


def test_a_clicked_cell_is_the_node_that_python_reports(notebook):
    view = View.open(notebook, "'ring', epochs=1")
    for shape, topology in [
        ((3, 7), "hex"),
        ((7, 3), "square"),
        ((1, 5), "square"),
        ((5, 1), "hex"),
    ]:
        notebook.execute(f"e.shape, e.topology = {shape}, {topology!r}; e.epoch = 1")
        expect(view.root).to_have_attribute(
            "data-run", str(notebook.evaluate("e._controller.state.run.id"))
        )
        view.page.mouse.move(0, 0)
        view.settle()
        centers = view.cell_centers(Lattice(*shape, topology))
        for node in (1, len(centers) - 1):
            view.canvas("map").click(position=dict(zip("xy", centers[node], strict=True)))
            notebook.wait_for(f"e.selected_nodes == [{node}]")


@pytest.mark.parametrize("node", [8, 14])
def test_a_changed_node_lights_the_six_hexagons_that_touch_it(notebook, node):
    view = View.open(notebook, f"som=SOM.from_weights(np.eye(30)[{node}].reshape(5, 6, 1))")
    centers = view.cell_centers(Lattice(5, 6))
    colors = view.pixels("map")[tuple(centers.round().astype(int).T[::-1])]
    lit = (colors != colors[-1]).any(axis=1)
    distances = np.linalg.norm(centers - centers[node], axis=1)
    touching = distances < 1.1 * np.sort(distances)[1]
    assert touching.sum() == 7
    assert lit.tolist() == touching.tolist()


def test_the_layout_fits_every_width_in_both_themes(notebook):
    view = View.open(notebook, "'penguins_raw', epochs=3, selected_nodes=[0, 1], trust=True")
    for action in ("more", "details", "code"):
        view.button(action).click()
    overflow = """(root) => [root.parentElement, root, ...root.querySelectorAll(
        ".sw-panel, .sw-head, .sw-top, .sw-transport, .sw-readings, .sw-drawer"),
        root.querySelector("[data-panel=convergence] .sw-legend")]
        .filter((el) => el.scrollWidth > el.clientWidth + 1).map((el) => el.className)"""
    margin = view.page.viewport_size["width"] - view.root.bounding_box()["width"]
    for width in (600, 810, 1600):
        notebook.set_viewport(round(width + margin), 1500)
        view.page.wait_for_function(
            "([root, width]) => Math.abs(root.offsetWidth - width) < 70",
            arg=[view.root.element_handle(), width],
        )
        view.painted()
        assert view.root.evaluate(overflow) == []

    light = view.picture("grid")
    notebook.set_theme("dark")
    expect(view.root).to_have_attribute("data-theme", "dark")
    view.expect_repaint("grid", light)
    # A host with a dark theme may still put outputs on white.
    view.root.evaluate("(root) => { root.parentElement.style.background = 'white' }")
    expect(view.root).to_have_attribute("data-theme", "light")


def test_without_webgl_a_plain_canvas_shows_the_scene(notebook):
    notebook.page.evaluate(
        """() => {
            const { getContext } = HTMLCanvasElement.prototype;
            HTMLCanvasElement.prototype.getContext = function (kind, options) {
                return kind === "2d" ? getContext.call(this, kind, options) : null;
            };
            delete window.somwidgetGraphics;
            window.restoreWebGL = () => {
                HTMLCanvasElement.prototype.getContext = getContext;
                delete window.somwidgetGraphics;
            };
        }"""
    )
    try:
        view = View.open(notebook, "'torus', epochs=2")
        expect(view.panel("scene").locator("canvas.sw-stand-in")).to_be_visible()
    finally:
        notebook.page.evaluate("restoreWebGL()")
    before = view.picture("webgl")
    view.drag("scene", (0.4, 0.4), (0.6, 0.5))
    view.expect_repaint("webgl", before)


def test_a_second_view_shows_the_same_and_close_removes_both(notebook):
    first = View.open(notebook, "'ring', epochs=5", "e.epoch = 2")
    picture = first.picture("map")
    second = View(notebook.run("e").locator(".somwidget"))
    second.settle()
    assert second.picture("map") == picture
    second.control("epoch").fill("4")
    first.expect_epoch(4)
    notebook.execute("e.close()")
    expect(notebook.page.locator(".somwidget")).to_have_count(0)
    notebook.page.wait_for_timeout(200)
