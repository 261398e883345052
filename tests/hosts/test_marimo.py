"""The installed wheel in marimo's editor, which shows no widget inside another."""

import os
import sys

import pytest
from playwright.sync_api import expect

from tests.browser.harness.server import free_port, serving
from tests.hosts.view import View
from tests.installing import ROOT, uv

NOTEBOOK = """
import marimo
app = marimo.App(width="medium")

@app.cell
def _():
    import marimo as mo
    import probe
    again = mo.ui.button(label="Make another")
    again
    return again, mo, probe

@app.cell
def _(again, mo, probe):
    again.value
    explorer = probe.explore()
    explorer.show()
    view = mo.ui.anywidget(explorer)
    mo.output.append(f"{probe.open_widgets()} widgets are open")
    return explorer, view

@app.cell
def _(explorer, probe, view):
    nodes = view.selected_nodes
    rows = sum(label in nodes for label in explorer.som.labels_)
    is_plain = probe.is_plain_fit(explorer, metric=view.metric)
    f"Python has {view.metric} {is_plain}, {view.layer}, {len(nodes)} nodes and {rows} rows"
"""
SETTINGS = """
[display]
theme = "system"
[runtime]
auto_instantiate = true
"""


@pytest.fixture
def address(kernel_env, tmp_path):
    site, port = tmp_path / "site", free_port()
    install = ["pip", "install", "--python", sys.executable, "--target", site]
    uv(*install, "--group", "marimo", cwd=ROOT)
    (tmp_path / "notebook.py").write_text(NOTEBOOK)
    (tmp_path / ".marimo.toml").write_text(SETTINGS)
    private = dict.fromkeys(["XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME"], str(tmp_path))
    paths = {"PYTHONPATH": os.pathsep.join([kernel_env["PYTHONPATH"], str(site)])}
    edit = ["edit", "notebook.py", "--headless", "--no-token", "--skip-update-check"]
    command = [sys.executable, "-m", "marimo", *edit, "--host=127.0.0.1", f"--port={port}"]
    url, env = f"http://127.0.0.1:{port}", os.environ | private | paths
    with serving(command, f"{url}/health", tmp_path / "server.log", cwd=tmp_path, env=env):
        yield url


def test_marimo(address, page):
    page.goto(address)
    view = View(page)
    view.finish()
    view.expect(theme="light")
    view.expect_stand_ins()
    view.expect_replay()
    python = page.locator(".output-area", has_text="Python has")

    view.move_slider("metric")
    view.finish()
    before = view.picture("map")
    view.control("layer").select_option("hits")
    view.expect_repaint("map", before)
    view.panel("map").click()
    expect(python).to_contain_text("manhattan True, hits, 1 nodes")
    rows = python.inner_text().split(" and ")[1].split()[0]
    expect(view.panel("selection")).to_contain_text(f"{rows} row")

    # Keys reach the explorer, and are not taken as marimo's commands to add or cut cells.
    view.button("rows").click()
    search = view.root.get_by_placeholder("Find a row")
    search.press_sequentially("abx")
    expect(search).to_have_value("abx")
    view.panel("map").get_by_role("application").press("b")
    expect(page.locator(".marimo-cell")).to_have_count(3)

    view.root.get_by_role("tab").first.click()
    page.emulate_media(color_scheme="dark")
    view.expect(theme="dark")
    assert view.lowest_text_contrast() >= 4.5

    count = page.locator(".output-area", has_text="widgets are open").get_by_text("are open")
    widgets = count.inner_text()
    page.get_by_role("button", name="Make another").click()
    expect(python).to_contain_text("euclidean True, umatrix, 0 nodes")
    view.finish()
    expect(count).to_have_text(widgets)
