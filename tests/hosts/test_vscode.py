"""The installed wheel under VS Code's widget manager, and under what goes wrong there."""

import shutil
from functools import partial

import pytest
from playwright.sync_api import expect

from tests.hosts.view import SHOW, View
from tests.hosts.vscode import fetch_scripts, open_webview


@pytest.fixture(scope="module")
def webview(lab, pytestconfig):
    """Return a function that opens a webview; they share one kernel, one after another."""
    if not shutil.which("npm"):
        pytest.skip("npm is needed to fetch VS Code's widget manager")
    scripts = fetch_scripts(pytestconfig.cache.mkdir("vscode"))
    lab.clear()
    kernel = lab.script(
        """const { kernels } = app.serviceManager;
        const started = await kernels.startNew({ name: "python3" }, { handleComms: false });
        await started.info;
        started.dispose();
        return started.model;"""
    )
    yield partial(open_webview, lab, kernel, scripts)
    lab.script("await app.serviceManager.kernels.shutdown(arg.id);", kernel)


def expect_only_errors_about(lab, *words):
    """The host logs each model that it cannot make; the explorer must add nothing to that."""
    assert lab.errors
    assert [error for error in lab.errors if not any(word in error for word in words)] == []
    lab.errors.clear()


def test_every_child_loads_from_the_environment_and_a_restart_leaves_the_replay(webview):
    with webview() as vscode:
        view = View(vscode.run(SHOW))
        view.finish()
        view.expect_children()
        view.move_slider("metric")
        view.finish()
        vscode.run("assert probe.is_plain_fit(explorer, metric='manhattan')")

        vscode.disconnect()
        view.expect(kernel="dead")
        view.expect_replay()


def test_every_form_of_buffer_gives_the_same_picture(webview, tmp_path):
    pictures = set()
    for index, buffers in enumerate(["DataView", "ArrayBuffer", "DataView at offset 3"]):
        go = tmp_path / str(index)
        with webview(buffers=buffers) as vscode:
            # The data comes in the widget's state, and the later frames in messages.
            vscode.run(f"import probe; probe.hold_next_fit(3, until={str(go)!r})")
            view = View(vscode.run(SHOW))
            view.expect(epoch=3)
            go.touch()
            view.finish()
            view.expect_children()
            pictures.add((view.picture("grid"), view.picture("map")))
    assert len(pictures) == 1


def test_a_dark_theme_leaves_no_white_slab(webview):
    with webview() as vscode:
        output = vscode.run(SHOW)
        view = View(output)
        view.finish()
        view.expect_children()
        for theme in ("dark", "light"):
            vscode.set_theme(theme)
            view.expect(theme=theme)
            assert view.lowest_text_contrast() >= 4.5
            is_dark = view.brightness(output) < 0.3
            assert is_dark == (theme == "dark")


@pytest.mark.parametrize(
    ("module", "panel"), [("jupyter-threejs", "scene"), ("bqplot", "convergence")]
)
def test_a_module_that_does_not_load_gets_a_stand_in(lab, webview, module, panel):
    with webview(missing=[module]) as vscode:
        view = View(vscode.run(SHOW))
        view.finish()
        expect(view.panel(panel).locator(".sw-stand-in")).to_be_visible()
        expect(view.root.locator(".sw-stand-in")).to_have_count(1)
        view.expect_rotation()
        view.move_slider("metric")
        view.finish()
    expect_only_errors_about(lab, f"No version of module {module}")
