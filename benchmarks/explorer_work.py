"""Time the explorer's tabs on a million rows, and watch its memory over 200 edits.

    python -m benchmarks.explorer_work [kernel] [kernel_memory] [million] [memory]

`kernel` times Python alone, from a command to its packed answers.
`million` times a real JupyterLab, from the input event to the painted answer, which includes
drawing the 3D panel with software WebGL. Without arguments every part runs.
"""

import gc
import statistics
import sys
import tracemalloc

from benchmarks.explorer import EXPLAIN, PRELUDE, median_ms, report, run, show
from tests.browser.harness import open_notebook
from tests.explorer.session import Session

TARGET = "at most 200 ms"
CUSTOMERS = """
import pandas as pd

def customers(n):
    rows, labels = blobs(n)
    rng = np.random.default_rng(0)
    rows[rng.random(rows.shape, np.float32) < 0.02] = np.nan
    return pd.DataFrame(rows).add_prefix("x").assign(
        plan=np.array(["basic", "plus", "pro"])[labels % 3],
        region=np.array([f"region {k}" for k in range(12)])[rng.integers(12, size=n)],
        joined=pd.Timestamp("2020") + pd.to_timedelta(rng.integers(1500, size=n), "D"),
        name=[f"customer {k}" for k in range(n)],
    )
"""
KERNEL = """
from tests.explorer.session import Session

session, times = Session(customers(10**6), row_names="name", epochs=10), {}
session.segments

def timed(what, *calls):
    start = time.perf_counter()
    for call in calls:
        call()
    times.setdefault(what, []).append(1000 * (time.perf_counter() - start))

for i in range(5):
    nodes = list(range(300 * i, 300 * i + 900))
    order = {"column": f"x{i}", "descending": True}
    options = {"search": "", "sort": order, "page": i, "across": 0, "width": 10}
    timed("a selection's explanation", lambda: session.ask("explanation", nodes=nodes))
    timed(
        "a segment edit, with names and profile",
        lambda: session.edit("move", nodes, f"new {i}"),
        lambda: session.ask("clusters"),
        lambda: session.ask("profile"),
    )
    timed("a newly sorted page of rows", lambda: session.ask("rows", nodes=[], options=options))
del session
"""
# `timed` does something, and waits until the text in `selector` has changed.
TOOLS = """
const text = (selector) => find(selector)?.textContent ?? "";
const click = (action, k = 0) => root().querySelectorAll(`[data-action=${action}]`)[k].click();
const enter = (field, value, event) => {
    field.value = value;
    field.dispatchEvent(new Event("input"));
    if (event) field.dispatchEvent(new Event(event));
};
const timed = async (selector, act, rest = 250) => {
    await pause(rest);
    const before = text(selector), start = performance.now();
    act();
    return (await painted(() => text(selector) !== before)) - start;
};
const repeat = async (count, once) => {
    const times = [];
    for (let i = 0; i < count; i++) times.push(await once(i));
    return times;
};
// The second segment's menu lists all others, so every edit changes it.
const edit = (act, rest) => timed("[data-key='merge 1']", act, rest);
const rename = (name) => enter(find("[data-key='name 0']"), name, "change");
const merge = () => {
    find("[data-key='merge 1']").selectedIndex = 1;
    find("[data-key='merge 1']").dispatchEvent(new Event("change"));
};
"""
SEGMENTS = """
const first = await edit(() => click("segments"));
await painted(() => !text(".sw-segments").includes("testing"));
return {
    "Segments: the first look": [first],
    "Segment edit: rename": await repeat(3, (i) => edit(() => rename(`name ${i}`))),
    "Segment edit: merge": await repeat(3, () => edit(merge)),
    "Segment edit: undo": await repeat(3, () => edit(() => click("undo"))),
};
"""
ROWS = """
const list = (act) => timed(".sw-rows", act);
const turn = () => repeat(3, () => list(() => click("next-rows")));
const find_ = (name) => list(() => enter(find(".sw-tabs input"), name));
return {
    "Page of rows: the first": [await list(() => click("rows"))],
    "Page of rows: the next": await turn(),
    "Page of rows: sorted by a number": await repeat(3, (i) => list(() => click("sort", i + 1))),
    "Page of rows: the next in that order": await turn(),
    "Rows sorted by their names, the first time": [await list(() => click("sort"))],
    "Finding a row by its name": await repeat(3, (i) => find_(`er ${777 + i}`)),
};
"""
EDITS = """
await repeat(arg / 4, async (i) => {
    for (const act of [() => rename(`name ${Math.random()}`), merge, () => click("undo")])
        await edit(act, 0);
    const before = root().dataset.run;
    click("columns");
    await painted(() => find("[data-key='weight x0']"));
    enter(find("[data-key='weight x0']"), 1 + Math.random() / 10, "change");
    await painted(() => root().dataset.run !== before && root().dataset.state === "done");
    click("segments");
    await painted(() => !find("[data-panel=segments] .sw-halves").inert);
});
await pause(2500);
"""


def kernel(_):
    """Time the answers for the same table as in `million`, in this process."""
    exec(PRELUDE + CUSTOMERS + KERNEL, names := {})
    for what, times in names["times"].items():
        report(f"Python: {what}", median_ms(times), TARGET)


def kernel_memory(_):
    """Make the edits of `memory` without a browser, in this process."""
    exec(PRELUDE + CUSTOMERS, names := {})
    session = Session(names["customers"](5000), n_clusters=8, epochs=3)
    tracemalloc.start()
    for edits in range(4, 201, 4):
        session.edit("rename", {0: f"name {edits}"})
        session.edit("merge", 0, 1)
        session.edit("undo")
        session.send("weigh_column", name="x0", weight=1 + edits / 2000)
        session.ask("profile")
        if edits in (20, 100, 160, 200):
            gc.collect()
            held = tracemalloc.get_traced_memory()[0]
            report(f"Python: after {edits} edits", f"{held / 1e6:.1f} MB")
    tracemalloc.stop()


def million(notebook):
    """Work on a million rows of 16 gappy numbers, two categories, a date and a name."""
    show(notebook, "customers(10**6), row_names='name', layer='umatrix', epochs=10")
    report("A selection's explanation", median_ms(run(notebook, EXPLAIN)), TARGET)
    notebook.execute("explorer.selected_nodes = []")
    for script in (SEGMENTS, ROWS):
        for what, times in run(notebook, TOOLS + script).items():
            has_target = what.startswith(("Segment edit", "Page"))
            report(what, f"{statistics.median(times):.0f} ms", TARGET * has_target)


def memory(notebook):
    """Rename, merge, undo, and retrain with another weight, in turn, on 5,000 rows."""
    notebook.execute("tracemalloc.start()")
    show(notebook, "customers(5000), n_clusters=8, epochs=3")
    run(notebook, TOOLS + 'await edit(() => click("segments"));')
    browser = notebook.page.context.new_cdp_session(notebook.page)
    for edits in range(20, 201, 20):
        run(notebook, TOOLS + EDITS, 20)
        if edits in (20, 100, 160, 200):
            held = notebook.evaluate("(gc.collect(), tracemalloc.get_traced_memory()[0])[1]")
            browser.send("HeapProfiler.collectGarbage")
            page = browser.send("Runtime.getHeapUsage")["usedSize"]
            report(f"After {edits} edits: kernel, page", f"{held / 1e6:.1f}, {page / 1e6:.1f} MB")
    notebook.execute("tracemalloc.stop()")


if __name__ == "__main__":
    parts = {"kernel": kernel, "kernel_memory": kernel_memory, "million": million, "memory": memory}
    with open_notebook() as opened:
        opened.execute(PRELUDE + CUSTOMERS)
        for part in sys.argv[1:] or parts:
            parts[part](opened)
