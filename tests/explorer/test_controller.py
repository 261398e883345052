"""The controller and its connection, without Jupyter and without threads."""

import re
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from somwidget import SOM, explorer
from somwidget.explorer.controller.controller import Controller
from somwidget.explorer.controller.events import Notice, RunEnded, SelectedRowsChanged, ValueChanged
from somwidget.explorer.controller.opening import read_arguments
from somwidget.explorer.controller.worker import Worker
from somwidget.explorer.sync.connection import Connection

EXPLORER = Path(explorer.__file__).parent


def start(*arguments, **keywords):
    """Return a started controller that has no thread, and the list of its events."""
    controller, events = Controller(read_arguments(*arguments, **keywords), threaded=False), []
    controller.subscribe(events.append)
    controller.start()
    return controller, events


def changes(events):
    return {event.name: (event.old, event.new) for event in events if type(event) is ValueChanged}


def test_it_imports_no_widget_package():
    code = (
        "import sys, somwidget.explorer.sync.connection, somwidget.explorer.export.page\n"
        "print({'traitlets', 'ipywidgets', 'anywidget', 'IPython', 'bqplot'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_each_part_imports_only_the_parts_before_it():
    parts = ["data", "controller", "sync", "export", "jupyter"]
    for position, part in enumerate(parts):
        code = "".join(p.read_text("utf-8") for p in (EXPLORER / part).glob("*.py"))
        assert set(re.findall(r"from \.\.(\w+)", code)) <= set(parts[:position])
        assert "import" in code


def test_a_command_retrains_and_says_what_changed(rows):
    controller, events = start(rows, epochs=3)
    events.clear()
    controller.set_parameter("metric", "manhattan")
    expected = SOM(epochs=3, metric="manhattan", random_state=0).fit(rows)
    assert_array_equal(controller.state.run.som.weights_, expected.weights_)
    assert changes(events) == {"metric": ("euclidean", "manhattan")}
    assert events.count(RunEnded()) == 1


def test_an_unchanged_or_a_refused_value_starts_no_run(rows):
    controller, events = start(rows, epochs=2, shape=5)
    run = controller.state.run
    events.clear()
    controller.set_parameter("shape", 5)
    with pytest.raises(ValueError, match="even number of rows"):
        controller.set_parameters({"epochs": 9, "toroidal": True})
    with pytest.raises(ValueError, match="no parameter 'colour'"):
        controller.set_parameter("colour", "red")
    assert (controller.state.run, controller.get("epochs"), events) == (run, 2, [])
    controller.attempt(controller.set_parameter, "metric", "cosin")
    assert [type(event) for event in events] == [Notice]
    assert "'cosine'" in events[0].text


def test_the_selection_follows_the_timeline(penguins):
    controller, events = start(penguins, "species", epochs=5)
    controller.select(label="Gentoo")
    assert set(controller.selected_rows()["species"]) == {"Gentoo"}
    events.clear()
    controller.seek(1)
    assert changes(events) == {"paused_epoch": (None, 1), "epoch": (5, 1)}
    assert SelectedRowsChanged() in events
    controller.play()
    assert (controller.get("paused_epoch"), controller.get("epoch")) == (None, 5)


def test_a_job_that_comes_while_python_exits_is_dropped_quietly(monkeypatch):
    def refuse(_):
        raise RuntimeError("can't create new thread at interpreter shutdown")

    monkeypatch.setattr(threading.Thread, "start", refuse)
    done = []
    Worker("late", threaded=True).submit(lambda: done.append(True))
    assert not done


def test_without_a_thread_the_browser_gets_every_frame_and_answer(rows, monkeypatch):
    def refuse(_):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(threading.Thread, "start", refuse)
    controller = Controller(
        read_arguments(rows, epochs=40, backend="numpy", n_jobs=1), threaded=False
    )
    messages = []
    connection = Connection(controller, lambda packet: messages.extend(packet["messages"]))
    controller.start()
    connection.receive({"type": "switch_column", "name": "x0", "on": False})
    run = controller.state.run
    sent = [m["frames"] for m in messages if m["type"] == "frames" and m["run"] == run.id]
    assert [frame["epoch"] for frames in sent for frame in frames] == list(range(41))
    assert (messages[-1]["type"], messages[-1]["state"]) == ("status", "done")
    connection.receive({"type": "ask", "question": {"kind": "clusters", "run": run.id, "k": 3}})
    assert messages[-1]["value"]["count"] == 3
    assert np.shape(run.som.weights_)[-1] == 5
