"""The wheel beside the versions that Colab comes with, in Notebook 6, which suits ipywidgets 7."""

import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.harness import jupyter_server
from tests.hosts.view import View
from tests.installing import ROOT, make_environment, uv

# tests/test_packaging.py compiles the kernels with this numba, so no time is spent on that here.
SHOW = "import probe; explorer = probe.explore(backend='numpy'); explorer.show()"
CHECK = """
import warnings
from somwidget import plot
assert probe.is_plain_fit(explorer, metric="manhattan", backend="numpy")
with warnings.catch_warnings(action="error", category=UserWarning):  # as a failed layout gives
    plot.elevation(explorer.som).figure.canvas.draw()
explorer.topology = "square"
print(f"Python has {len(explorer.selected_nodes)} node")"""
_RUN_CELL = "(index) => Jupyter.notebook.execute_cells([index])"
_IS_READY = """() => window.Jupyter?.notebook?.kernel?.comm_manager?.targets["jupyter.widget"]
  && Jupyter.notebook.kernel.info_reply.status && Jupyter.notebook._fully_loaded"""


@pytest.fixture
def colab(wheel, tmp_path):
    """An environment like Colab's, and its packages before and after somwidget was installed."""
    folder = make_environment(tmp_path / "colab", "3.12")

    def install(*requirements):
        uv("pip", "install", "--python", folder, *requirements, cwd=ROOT)
        return set(uv("pip", "freeze", "--python", folder).splitlines())

    return folder, install("--group", "colab"), install(wheel)


def test_colabs_packages_stay_and_the_explorer_works(colab, page):
    folder, before, after = colab
    assert {"ipywidgets==7.7.1", "matplotlib==3.10.0", "traitlets==5.7.1"} <= before <= after

    python = shutil.which("python", path=folder / ("Scripts" if os.name == "nt" else "bin"))
    with jupyter_server("classic", python=python, env={"PYTHONPATH": ""}) as server:
        shutil.copy(Path(__file__).with_name("probe.py"), server.root)
        page.goto(server.add_notebook(SHOW, CHECK))
        page.wait_for_function(_IS_READY)
        page.evaluate(_RUN_CELL, 0)
        view = View(page)
        view.finish()
        view.expect_children(sliders=False)
        view.expect_scene()
        view.expect_replay()
        view.move_slider("metric")
        view.finish()
        view.panel("map").click()
        expect(view.panel("selection").locator(".bqplot .bar").first).to_be_visible()

        page.evaluate(_RUN_CELL, 1)
        expect(page.locator(".output").nth(1)).to_contain_text("Python has 1 node")
        expect(page.locator(".output_png img")).to_be_visible()
        expect(view.control("topology")).to_contain_text("square")
