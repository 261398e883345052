"""The installed wheel in each Jupyter front end, with the network blocked."""

from contextlib import contextmanager

from playwright.sync_api import expect

from tests.browser.harness import Notebook, jupyter_server, open_page
from tests.hosts.view import SHOW, View

REPORT_METRIC = """
import ipywidgets
label = ipywidgets.Label()
explorer.observe(lambda change: setattr(label, "value", f"Python has {change.new}"), "metric")
label"""

AS_IN_PYODIDE = """
import sys, threading
def refuse(thread, start=threading.Thread.start):
    if not type(thread).__module__.startswith("zmq"):  # this kernel's transport needs one
        raise RuntimeError("can't start new thread")
    start(thread)
threading.Thread.start = refuse
sys.modules["numba"] = sys.modules["llvmlite"] = None"""


@contextmanager
def new_notebook(browser, server):
    with open_page(browser) as (page, errors):
        notebook = Notebook(server, page, errors)
        yield notebook
        assert errors == []
        notebook.shut_down()


def use_both_ways(notebook):
    """Watch a map train, steer it from the page and from Python, and take a selection back."""
    view = View(notebook.run(SHOW))
    view.finish()
    view.expect_children()
    view.expect_replay()

    view.move_slider("metric")
    view.finish()
    assert notebook.evaluate("probe.is_plain_fit(explorer, metric='manhattan')")
    notebook.execute("explorer.topology = 'square'; explorer.som")
    expect(view.control("topology")).to_contain_text("square")
    view.finish()

    # Keys reach the explorer, and are not taken as the notebook's commands to add or cut cells.
    for key in ("x", "b", "b"):
        view.panel("map").get_by_role("application").press(key)
    view.timeline.press("ArrowLeft")
    view.expect(epoch=9)
    expect(notebook.page.locator(".jp-Cell")).to_have_count(2)
    view.finish()

    view.panel("map").click()
    notebook.wait_for("len(explorer.selected_nodes) == 1 and explorer.epoch == 10")
    rows = notebook.evaluate("(explorer.som.labels_ == explorer.selected_nodes[0]).sum()")
    expect(view.panel("selection")).to_contain_text(f"{rows} row")
    return view


def test_jupyterlab(notebook, kernel_env):
    view = use_both_ways(notebook)
    assert notebook.evaluate("__import__('somwidget').__file__").startswith(
        kernel_env["PYTHONPATH"]
    )
    notebook.set_theme("dark")
    view.expect(theme="dark")


def test_jupyterlab_with_subshells_retrains_beside_a_busy_cell(lab, browser, tmp_path):
    lab.server.use_subshells(True)
    try:
        with new_notebook(browser, lab.server) as notebook:
            view = use_both_ways(notebook)
            busy = notebook.run(f"probe.stay_busy({str(tmp_path / 'go')!r})", wait=False)
            expect(busy).to_contain_text("busy")
            view.move_slider("metric")
            view.finish()
            (tmp_path / "go").touch()
            notebook.wait()
            expect(busy).to_have_text("busy")
            assert notebook.evaluate(
                "probe.is_plain_fit(explorer, metric='chebyshev', topology='square')"
            )
    finally:
        lab.server.use_subshells(False)


def test_without_numba_or_threads_the_explorer_trains_and_plays(lab, browser):
    with new_notebook(browser, lab.server) as notebook:
        notebook.execute(AS_IN_PYODIDE)
        view = use_both_ways(notebook)
        assert notebook.evaluate("explorer.som.backend_") == "numpy"
        view.seek(0)
        view.button("play").click()
        view.expect(epoch=10, playing="false")


def test_notebook_7(browser, kernel_env):
    with (
        jupyter_server("notebook", env=kernel_env) as server,
        new_notebook(browser, server) as notebook,
    ):
        view = use_both_ways(notebook)
        notebook.reload()
        view.finish()
        view.expect_children()


def test_voila_in_its_dark_theme(browser, kernel_env):
    with jupyter_server("voila", env=kernel_env) as server, open_page(browser) as (page, errors):
        page.goto(f"{server.add_notebook(SHOW, REPORT_METRIC)}&theme=dark")
        view = View(page)
        view.finish()
        view.expect(theme="dark", kernel="live")
        view.expect_children()
        view.expect_replay()
        view.move_slider("metric")
        view.finish()
        expect(page.get_by_text("Python has manhattan")).to_be_visible()
        picture = page.locator("[class^=somwidget-picture]")
        expect(picture).to_have_count(1)
        expect(picture).to_be_hidden()
        assert errors == []
