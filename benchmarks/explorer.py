"""Time the explorer in a real JupyterLab, under headless Chromium with software WebGL.

    python -m benchmarks.explorer [start] [latency] [scrub] [large] [finish] [memory] [actions]

Browser times are taken inside the page, from the input event to the painted frame. Without
arguments every part runs.
"""

import os
import statistics
import sys
import tempfile
import time

from tests.browser.harness import open_notebook

PRELUDE = """
import gc, time, tracemalloc
import numpy as np
from somwidget import SOMExplorer

def blobs(n, d=16):
    rng = np.random.default_rng(0)
    labels = rng.integers(8, size=n)
    rows = rng.standard_normal((n, d), np.float32)
    rows += 3 * rng.standard_normal((8, d), np.float32)[labels]
    return rows, labels
"""

# `painted` resolves once the animation frame in which `test` came to hold has been rendered.
HELPERS = """
const frame = () => new Promise(requestAnimationFrame);
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const root = () => document.querySelector(".somwidget");
const find = (selector) => root().querySelector(selector);
const painted = async (test) => {
    do { await frame(); await pause(0); } while (!test());
    return performance.now();
};
const point = (type, x, y) => {
    const canvas = find("[data-panel=map] canvas"), box = canvas.getBoundingClientRect();
    canvas.setPointerCapture = () => {};
    const at = { clientX: box.x + x * box.width, clientY: box.y + y * box.height };
    canvas.dispatchEvent(new PointerEvent(type, at));
};
"""
SLIDE = """
const handle = find("[data-control=init] [role=slider]"), times = [];
for (let i = 0; i < arg.moves; i++) {
    const before = root().dataset.run, start = performance.now();
    handle.dispatchEvent(new KeyboardEvent("keydown", { key: i % 2 ? "ArrowLeft" : "ArrowRight" }));
    times.push((await painted(() => root().dataset.run !== before)) - start);
    if (arg.settle) await painted(() => root().dataset.state === "done");
    await pause(arg.pause);
}
return times;
"""
SCRUB = """
const slider = find("input[data-control=epoch]"), start = performance.now();
for (let i = 0; i < 60; i++) {
    slider.value = 1 + ((7 * i) % slider.max);
    slider.dispatchEvent(new Event("input"));
    await frame();
}
await frame();
return 60000 / (performance.now() - start);
"""
POINT = """
const times = [];
if (arg) point("pointerdown", 0.7, 0.45);
for (let i = 1; i <= 20; i++) {
    await pause(60);
    const start = performance.now();
    point("pointermove", 0.5 + 0.2 * Math.cos(i / 3.2), 0.45 + 0.3 * Math.sin(i / 3.2));
    times.push((await painted(() => true)) - start);
}
if (arg) point("pointerup", 0.7, 0.45);
return times;
"""
EXPLAIN = """
const times = [], ranking = () => find(".sw-features").textContent;
for (let i = 0; i < 5; i++) {
    await pause(400);
    const before = ranking();
    point("pointerdown", 0.2, 0.1);
    const right = 0.4 + i / 12;
    for (const [x, y] of [[right, 0.1], [right, 0.8], [0.2, 0.8]]) point("pointermove", x, y);
    const start = performance.now();
    point("pointerup", 0.2, 0.8);
    times.push((await painted(() => ranking() && ranking() !== before)) - start);
}
return times;
"""
MIXED_EXPLANATION = """
import pandas as pd
rng, times = np.random.default_rng(0), []
table = pd.DataFrame(np.exp(X[:, :10] / 3)).mask(rng.random((len(X), 10)) < 0.05)
table = table.assign(**{f"text{k}": rng.choice([*"abcdefg"], len(X)) for k in range(10)})
explorer = SOMExplorer(table, shape=20, epochs=5)
explorer.som
for first in range(0, 250, 50):
    explorer.selected_nodes = range(first, first + 60)
    began = time.perf_counter()
    explorer.explain()
    times.append(1000 * (time.perf_counter() - began))
"""
OPEN = """
const cells = panel.content.model.sharedModel;
cells.cells[0].setSource(arg);
panel.content.activeCellIndex = 0;
const start = performance.now();
app.commands.execute("notebook:run-cell");
const seconds = async (test) => ((await painted(test)) - start) / 1000;
const visible = await seconds(() => root());
const first = await seconds(() => root().dataset.epoch);
"""
FINISH = (
    'await painted(() => root().dataset.state === "done" && root().dataset.playing === "false");'
)


def report(what, figure, target=""):
    print(f"{what:<62}{figure:>12}   {target}", flush=True)


def median_ms(times):
    return f"{statistics.median(times):.0f} ms"


def run(notebook, script, arg=None):
    return notebook.script(HELPERS + script, arg)


def show(notebook, arguments):
    notebook.clear()
    notebook.run(f"explorer = SOMExplorer({arguments}); explorer.show(); explorer.som;")
    run(notebook, "await painted(root);" + FINISH + "await pause(2000);")


def start(notebook):
    """Restart the kernel, then run one cell: imports, the fit and the playback all count."""
    cell = "from somwidget import SOMExplorer; SOMExplorer('penguins').show()"
    script = OPEN + FINISH + "return [visible, first, (performance.now() - start) / 1000];"
    show(notebook, "'penguins'")
    with tempfile.TemporaryDirectory() as cache:
        for when, target in [("empty numba cache", 7), ("warm cache", 4)]:
            notebook.clear()
            notebook.restart()
            notebook.execute(f"import os; os.environ['NUMBA_CACHE_DIR'] = {cache!r}")
            visible, first, last = run(notebook, script, cell)
            report(f"Fresh kernel, {when}: widget visible", f"{visible:.1f} s")
            report("  first frame", f"{first:.1f} s")
            report("  trained penguin map, playback ended", f"{last:.1f} s", f"at most {target} s")
        notebook.clear()
        notebook.restart()


def latency(notebook):
    """Move the init slider by one notch, and wait for the first frame of the new run."""
    show(notebook, "*blobs(5000)")
    times = run(notebook, SLIDE, {"moves": 15, "settle": True, "pause": 400})
    report("Slider to first frame, 5,000 × 16", median_ms(times), "at most 60 ms")
    notebook.execute("explorer.epochs = 5000")
    times = run(notebook, "await pause(500);" + SLIDE, {"moves": 15, "pause": 250})
    report("  in mid-run", median_ms(times), "at most 100 ms")


def scrub(notebook):
    """Move the timeline to another epoch in each of 60 animation frames."""
    for side, target in [(30, 30), (100, 20)]:
        show(notebook, f"*blobs(5000), shape={side}")
        rate = statistics.median(run(notebook, SCRUB) for _ in range(3))
        report(f"Scrubbing all panels, {side}×{side}", f"{rate:.0f} frames/s", f"at least {target}")


def large(notebook):
    """Open a million rows in a warm kernel, then point, lasso and wait for the ranking."""
    show(notebook, "*blobs(500)")
    notebook.clear()
    notebook.execute("X, y = blobs(1_000_000)")
    first = run(notebook, OPEN + "return first;", "explorer = SOMExplorer(X, y); explorer.show()")
    report("1,000,000 × 16: first frame", f"{first:.2f} s", "at most 1.5 s")
    run(notebook, FINISH + "await pause(3000);")
    report("  hover", median_ms(run(notebook, POINT, False)), "at most 50 ms")
    report("  lasso", median_ms(run(notebook, POINT, True)), "at most 50 ms")
    report("  explanation", median_ms(run(notebook, EXPLAIN)), "at most 300 ms")
    notebook.clear()
    notebook.execute(MIXED_EXPLANATION)
    times = notebook.evaluate("times")
    report("1,000,000 × (10 numbers, 10 texts): explain()", median_ms(times), "at most 200 ms")
    notebook.execute("explorer.close(); del X, y, explorer, table")


def finish(notebook):
    """Train on a million rows in a warm kernel, with and without sampling."""
    show(notebook, "*blobs(40_000)")
    notebook.execute("X, y = blobs(1_000_000)")
    for subsample in ("auto", False):
        notebook.clear()
        cell = f"explorer = SOMExplorer(X, y, subsample={subsample!r}); explorer.show()"
        done = run(notebook, OPEN + 'return seconds(() => root().dataset.state === "done");', cell)
        report(f"1,000,000 × 16, subsample={subsample!r}: finished map", f"{done:.1f} s")
    notebook.clear()
    notebook.execute("explorer.close(); del X, y, explorer")


def memory(notebook):
    """Compare what Python and the page hold, after collecting garbage, with an empty notebook."""
    devtools = notebook.page.context.new_cdp_session(notebook.page)

    def held():
        devtools.send("HeapProfiler.collectGarbage")
        heap = devtools.send("Runtime.getHeapUsage")
        kernel = notebook.evaluate("(gc.collect(), tracemalloc.get_traced_memory()[0])[1]")
        return kernel, heap["usedSize"] + heap["backingStorageSize"]

    def compare(what):
        kernel, page = (round((now - then) / 1e6) for now, then in zip(held(), empty, strict=True))
        report(f"{what}: kernel", f"{kernel} MB", "at most 260 MB")
        report("  browser", f"{page} MB", "at most 80 MB")

    show(notebook, "*blobs(500)")
    notebook.clear()
    notebook.execute("tracemalloc.start()")
    empty = held()
    show(notebook, "*blobs(2000), shape=100, epochs=1000")
    compare("Memory, 100×100 map, 1,000 epochs")
    show(notebook, "*blobs(5000)")
    run(notebook, SLIDE + FINISH, {"moves": 200, "pause": 0})
    compare("Memory after 200 slider moves")
    notebook.execute("tracemalloc.stop()")


ACTIONS = {
    "open": "explorer = SOMExplorer(X, y)",
    "retrain": "explorer.random_state = 1; explorer.som",
    "select a label": "explorer.select(label=0)",
    "selected_rows": "explorer.selected_rows",
    "explain": "explorer.explain()",
    "selected_rows at another epoch": "explorer.epoch = 20; explorer.selected_rows",
    "select a cluster": "explorer.select(cluster=0)",
    "project a tenth as many rows": "explorer.project(X[::10] + 1)",
    "pin": "explorer.pin(); explorer.unpin()",
    "to_code": "explorer.to_code()",
    "to_html": "explorer.to_html('map.html')",
    "take a column out": "explorer.columns = explorer.columns[1:]",
    "first online step": "explorer.step()",
    "next online step": "explorer.step()",
    "close": "explorer.close()",
}


def actions(notebook):
    """Time each call from Python at a usual size and at ten times it, after a warm-up."""
    times = {name: [] for name in ACTIONS}
    for n_rows in (500, 5000, 50_000):
        notebook.clear()
        notebook.execute(f"X, y = blobs({n_rows})")
        for name, code in ACTIONS.items():
            notebook.execute(f"t = time.perf_counter(); {code}; t = time.perf_counter() - t")
            times[name].append(1000 * notebook.evaluate("t"))
    report("From Python", "5,000 rows", "50,000 rows")
    for name, (_, usual, tenfold) in times.items():
        report(f"  {name}", f"{usual:.0f} ms", f"{tenfold:.0f} ms")


PARTS = {part.__name__: part for part in (start, latency, scrub, large, finish, memory, actions)}


def main(names):
    with open_notebook() as notebook:
        for name in names:
            began = time.monotonic()
            print(f"\n{name}: {PARTS[name].__doc__}")
            notebook.execute(PRELUDE)
            PARTS[name](notebook)
            print(f"({time.monotonic() - began:.0f} s)")


if __name__ == "__main__":
    # As on a user's machine, modules are compiled once and not at every start of a kernel.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryDirectory() as bytecode:
        os.environ["PYTHONPYCACHEPREFIX"] = bytecode
        main(sys.argv[1:] or PARTS)
