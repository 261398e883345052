"""Nothing is lost, hung or leaked when a notebook is used roughly."""

from itertools import pairwise

import pytest
from playwright.sync_api import expect

from tests.browser.harness import KernelError
from tests.hosts.view import LAST_EPOCH, SHOW, View

HELD_AT = 4
# Counts the frames that explorers ask for; their code is the only one loaded from a blob.
COUNT_FRAMES = """() => new Promise((resolve) => {
  const original = window.requestAnimationFrame;
  let frames = 0;
  window.requestAnimationFrame = (callback) => {
    if (new Error().stack.includes("blob:")) frames++;
    return original(callback);
  };
  setTimeout(() => { window.requestAnimationFrame = original; resolve(frames); }, 600);
})"""
# anywidget gives a module two seconds to load, and then stops passing messages to it.
DELAY_NEXT_MODULE = """() => {
  const original = URL.createObjectURL;
  URL.createObjectURL = (source) => {
    URL.createObjectURL = original;
    const delay = "await new Promise((resolve) => setTimeout(resolve, 2200));";
    return original(new Blob([delay, source], { type: source.type }));
  };
}"""
SCRUB = """(timeline) => {
  for (let move = 0; move < 100; move++) {
    timeline.value = move % 10;
    timeline.dispatchEvent(new Event("input"));
  }
}"""
COUNT_MODELS = """
const manager = await panel.content.rendermime.createRenderer(
  "application/vnd.jupyter.widget-view+json")._manager.promise;
return Object.keys(manager._models).length;"""


@pytest.fixture(autouse=True)
def _probe(notebook):
    notebook.execute("import probe; explorer = explorers = None")


@pytest.fixture
def go(tmp_path):
    """The file that lets a held fit or a busy cell go on."""
    yield tmp_path / "go"
    (tmp_path / "go").touch()


@pytest.fixture
def held(notebook, go):
    """An explorer whose fit waits half-way."""
    notebook.execute(f"probe.hold_next_fit({HELD_AT}, until={str(go)!r})")
    view = View(notebook.run(SHOW))
    view.expect(state="training", epoch=HELD_AT)
    view.expect_children()
    return view


def expect_whole_run(notebook, view):
    view.finish()
    view.expect_replay()
    assert notebook.evaluate("probe.is_plain_fit(explorer)")


def expect_nothing_left(notebook):
    expect(notebook.page.locator(".somwidget")).to_have_count(0)
    notebook.wait_for("probe.explorer_threads() == [] and probe.open_widgets() == 0")
    assert notebook.script(COUNT_MODELS) == 0
    assert notebook.page.evaluate(COUNT_FRAMES) == 0


def test_twenty_explorers_all_draw_when_scrolled_to(notebook):
    output = notebook.run(
        "explorers = [probe.explore(random_state=seed, init='random') for seed in range(20)]\n"
        "for explorer in explorers: explorer.show()"
    )
    outputs = output.locator(".jp-OutputArea-child:has(.somwidget)")
    expect(outputs).to_have_count(20)
    scenes = set()
    # The first again at the end, when it has long since had to give up its WebGL context.
    for index in [*range(20), 0]:
        view = View(outputs.nth(index))
        view.finish()
        view.expect_children()
        scenes.add(view.expect_scene())
    assert len(scenes) >= 20
    view.seek(0)
    assert view.expect_scene() not in scenes
    assert notebook.evaluate(
        "all(probe.is_plain_fit(explorer, random_state=seed, init='random')"
        " for seed, explorer in enumerate(explorers))"
    )
    notebook.execute("for explorer in explorers: explorer.close()")
    expect_nothing_left(notebook)


def test_a_cell_run_thirty_times_keeps_only_its_last_explorers(notebook):
    view = View(notebook.run("explorer = probe.explore(); explorer"))
    view.finish()
    view.expect_children()
    one_explorer = notebook.evaluate("probe.open_widgets()")
    for _ in range(29):
        notebook.rerun(0)
    expect_whole_run(notebook, view)
    view.expect_children()
    view.expect_scene()
    notebook.wait_for(f"probe.open_widgets() <= {one_explorer}")
    assert notebook.script(COUNT_MODELS) <= one_explorer
    # IPython's `_`, `__` and `___` would keep the earlier ones, and their fits, going.
    assert notebook.evaluate("[type(x) is type(explorer) for x in (_, __, ___)]") == [1, 0, 0]
    # The live explorer still paints once or twice as it comes to rest. A leaked loop never stops.
    counts = (notebook.page.evaluate(COUNT_FRAMES) for _ in range(10))
    assert (0, 0) in pairwise(counts)


def test_an_explorer_whose_cell_was_run_again_can_be_shown_again(notebook):
    view = View(notebook.run("explorer = probe.explore(); explorer.show()"))
    view.finish()
    notebook.execute("first = explorer")
    notebook.rerun(0)
    notebook.wait_for("first.comm is None")
    again = View(notebook.run("first.topology = 'square'; first.show()"))
    again.finish()
    again.expect_children()
    again.move_slider("metric")
    again.finish()
    assert notebook.evaluate("probe.is_plain_fit(first, topology='square', metric='manhattan')")
    notebook.execute("first.close(); explorer.close()")
    expect_nothing_left(notebook)


def test_two_hundred_slider_moves_end_on_the_last_one(notebook):
    view = View(notebook.run(SHOW))
    view.finish()
    view.slider("schedule").focus()
    for key in 49 * ["ArrowRight", "ArrowRight", "ArrowLeft", "ArrowLeft"]:
        notebook.page.keyboard.press(key)
    for key in ["ArrowRight", "ArrowLeft", "ArrowRight", "ArrowRight"]:
        notebook.page.keyboard.press(key)
    notebook.wait_for("explorer.schedule == 'cosine' and probe.explorer_threads() == []")
    assert notebook.evaluate("probe.is_plain_fit(explorer, schedule='cosine')")
    expect(view.control("schedule")).to_contain_text("cosine")
    view.finish()
    view.expect_replay()
    shown = view.picture("grid")
    fresh = View(notebook.run("probe.explore(schedule='cosine')"))
    fresh.finish()
    assert fresh.picture("grid") == shown


def test_scrubbing_and_dragging_send_the_kernel_next_to_nothing(notebook):
    view = View(notebook.run(SHOW))
    view.finish()
    view.expect_children()
    notebook.wait_for("explorer.epoch == 10")
    before = notebook.sent
    for panel in ("grid", "scene", "map"):
        view.drag(panel, *[(0.3 + step / 40, 0.3 + step % 2 / 5) for step in range(12)])
    view.timeline.evaluate(SCRUB)
    view.expect(epoch=9)
    assert notebook.sent - before <= 10
    notebook.wait_for("explorer.epoch == 9")


def test_a_reload_in_mid_training_loses_no_epoch(notebook, held, go):
    notebook.reload()
    held.expect(state="training", epoch=HELD_AT)
    go.touch()
    expect_whole_run(notebook, held)
    held.expect_children()

    # The notebook's picture goes on following the map, though the page ignores its display id.
    picture = notebook.output(0).get_by_alt_text("The trained map")
    before = picture.get_attribute("src")
    notebook.execute("explorer.layer = 'hits'")
    expect(picture).not_to_have_attribute("src", before)
    saved = notebook.script("return panel.content.model.sharedModel.toJSON().cells[0].outputs;")
    assert picture.get_attribute("src").endswith(saved[1]["data"]["image/png"])


def test_a_dropped_connection_in_mid_training_loses_no_epoch(notebook, held, go):
    notebook.script("kernel.reconnect();")
    go.touch()
    expect_whole_run(notebook, held)
    held.expect(kernel="live")


def test_a_lost_connection_is_announced_until_it_is_back(notebook):
    view = View(notebook.run(SHOW))
    view.finish()
    # The socket closes for good, as it does when the server has gone.
    notebook.script("kernel._clearSocket(); kernel._updateConnectionStatus('disconnected');")
    try:
        expect(view.root).to_contain_text("The connection to the kernel is lost")
        view.expect_replay()
    finally:
        notebook.script("await kernel.reconnect();")
    view.expect(kernel="live")
    view.move_slider("metric")
    notebook.wait_for("explorer.metric == 'manhattan'")


def test_a_page_that_is_slow_to_load_the_module_loses_no_epoch(notebook, go):
    notebook.execute(f"probe.hold_next_fit({HELD_AT}, until={str(go)!r})")
    notebook.page.evaluate(DELAY_NEXT_MODULE)
    view = View(notebook.run(SHOW))
    view.expect(epoch=HELD_AT)
    go.touch()
    expect_whole_run(notebook, view)


def test_an_interrupt_ends_the_wait_and_not_the_fit(notebook, held, go):
    waiting = notebook.run("print('waiting', flush=True); explorer.som", wait=False)
    expect(waiting).to_contain_text("waiting")
    notebook.interrupt()
    with pytest.raises(KernelError, match="KeyboardInterrupt"):
        notebook.wait()
    go.touch()
    expect_whole_run(notebook, held)


def test_a_busy_kernel_stops_neither_the_frames_nor_the_replay(notebook, held, go, tmp_path):
    busy = notebook.run(f"probe.stay_busy({str(tmp_path / 'idle')!r})", wait=False)
    try:
        expect(busy).to_contain_text("busy")
        go.touch()
        held.finish()
        held.expect_replay()
        held.expect_rotation()
        held.panel("map").hover()
        expect(held.root.locator(".sw-tooltip:visible")).to_have_count(1)
        run = held.run
        held.slider("metric").press("ArrowRight")
        expect(held.root).to_contain_text("Waiting for the kernel")
    finally:
        (tmp_path / "idle").touch()
    # The move waited behind the cell, and nothing of the explorer's landed in its output.
    expect(held.root).not_to_have_attribute("data-run", run)
    assert notebook.evaluate("probe.is_plain_fit(explorer, metric='manhattan')")
    expect(busy).to_have_text("busy")
    expect(held.root).not_to_contain_text("Waiting for the kernel")


def test_close_during_a_fit_frees_everything(notebook, held):
    notebook.execute("explorer.close()")
    expect(held.root).to_have_count(0)
    expect_nothing_left(notebook)
    with pytest.raises(KernelError, match="closed"):
        notebook.execute("explorer.som")


def expect_replay_without_kernel(view, last):
    view.expect(kernel="dead", playing="false")
    expect(view.root).to_contain_text("The kernel is gone")
    expect(view.root).not_to_contain_text("Training…")
    view.expect_replay(last)
    view.expect_children()
    view.expect_rotation()
    view.panel("map").click()


def test_a_restart_in_mid_training_and_a_shutdown_both_leave_the_replay(notebook, held):
    notebook.restart()
    expect(held.root).to_contain_text(f"epoch {HELD_AT}/{LAST_EPOCH}, stopped")
    expect_replay_without_kernel(held, HELD_AT)

    notebook.execute("import probe")
    notebook.rerun(0)
    held.expect(kernel="live")
    held.finish()
    notebook.shut_down()
    try:
        expect_replay_without_kernel(held, LAST_EPOCH)
    finally:
        notebook.restart()
