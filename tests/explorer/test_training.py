"""Traits, sliders and the stream of frames."""

import gc
import json
import threading
import time
import weakref

import numpy as np
import pytest
from ipywidgets import VBox, Widget
from numpy.testing import assert_allclose, assert_array_equal

import somwidget
from somwidget import SOM, SOMExplorer
from somwidget.explorer.controller import run
from somwidget.explorer.controller.controls import CONTROLS
from somwidget.explorer.controller.parameters import DEFAULTS
from somwidget.explorer.jupyter import lifetime
from somwidget.explorer.sync import publisher


def test_sliders_and_traits_follow_each_other(explore, rows):
    explorer = explore(rows, epochs=2)
    sliders = explorer._sliders.widgets
    assert sliders["metric"].options == somwidget.METRICS
    assert sliders["p"].disabled

    explorer.metric = "minkowski"
    assert sliders["metric"].value == "minkowski"
    assert not sliders["p"].disabled
    sliders["topology"].index = 1
    assert (explorer.topology, explorer.som.lattice_.topology) == ("square", "square")

    explorer.shape, explorer.sigma = (3, 7), (2.37, 0.5)
    assert (sliders["shape"].value, sliders["sigma"].value) == ("3×7", "2.37 → 0.5")
    sliders["shape"].value = "4×4"
    sliders["shape"].value = "3×7"
    assert explorer.som.weights_.shape == (3, 7, 6)


@pytest.mark.parametrize("name", CONTROLS)
def test_every_notch_of_every_slider_trains(explore, rows, name):
    kind = {"target": "x0"} if name == "supervision" else {"sequence": "context" in name}
    explorer = explore(rows[:20], shape=2, epochs=2, backend="numpy", **kind)
    slider = explorer._sliders.widgets[name]
    # Each value is checked as it is set; the long and the large ones need not be waited for.
    for index in reversed(range(len(slider.options))):
        slider.index = index
        if index < 10:
            assert np.isfinite(explorer.som.weights_).all()
            assert explorer.som.get_params()[name] == getattr(explorer, name)


def test_automatic_scaling_is_settled_on_opening(explore, rows):
    explorer = explore(rows, epochs=1)
    explorer.metric = "cosine"
    assert explorer.scaling == explorer.som.scaler_.name == "zscore_trimmed"
    assert explore(rows, metric="cosine", epochs=1).scaling == "none"


def test_a_bad_value_changes_nothing(explore, rows):
    explorer = explore(rows, epochs=2)
    som = explorer.som
    for name, value in [
        ("metric", "cosin"),
        ("epochs", 0),
        ("init", None),
        ("columns", []),
        ("epoch", 3),
    ]:
        with pytest.raises(ValueError, match="must"):
            setattr(explorer, name, value)
    with pytest.raises(ValueError, match="from 0 to 48"):
        explorer.selected_nodes = [49]
    assert explorer.som is som


def test_frames_are_the_epochs_of_the_real_fit(explore, listen, rows):
    settings = {"shape": (3, 7), "epochs": 6, "init": "random", "metric": "manhattan"}
    frames = listen(explore(rows[:, :3], scaling="none", **settings)).frames()
    som = SOM(scaling="none", random_state=0, **settings)
    for frame, epoch in zip(frames, som.iter_fit(rows[:, :3]), strict=True):
        nodes = epoch.weights.reshape(21, 3)
        distances = np.abs(rows[:, None, :3] - nodes).sum(axis=2)
        assert frame["epoch"] == epoch.index
        assert_allclose(frame["positions"].reshape(21, 3), nodes, rtol=1e-6)
        assert_array_equal(frame["winners"], distances.argmin(axis=1))
        assert frame["qe"] == pytest.approx(distances.min(axis=1).mean(), rel=1e-5)
        two_best = np.sort(np.argsort(distances, axis=1)[:, :2], axis=1)
        twisted = two_best[~som.at(epoch).lattice_.adjacent(*two_best.T)]
        assert_array_equal(frame["twists"].reshape(-1, 2), np.unique(twisted, axis=0))


def test_a_torus_is_drawn_without_edges_across_the_seam(explore, listen, rows):
    lattice = listen(explore(rows, shape=6, toroidal=True, epochs=1)).wait("run")["lattice"]
    ends = lattice["positions"].reshape(-1, 2)[lattice["edges"].reshape(-1, 2)]
    assert len(ends) == 6 * 5 + 5 * 11  # within the rows, and between them
    assert_allclose(np.linalg.norm(ends[:, 0] - ends[:, 1], axis=1), 1, rtol=1e-5)


def test_a_sphere_is_sent_as_polygons_that_tile_its_flat_map(explore, listen, rows):
    explorer = explore(rows, shape=8, topology="sphere", epochs=1)
    sent, lattice = listen(explorer).wait("run")["lattice"], explorer.som.lattice_
    polygons = sent["polygons"]
    corners = sent["outlines"].reshape(-1, sent["corners"], 2) + polygons["centers"].reshape(
        -1, 1, 2
    )
    assert_allclose(corners, lattice.outlines.corners, atol=1e-5)
    assert set(polygons["owners"]) == set(range(lattice.n_nodes))
    assert len(sent["uncut"]["triangles"]) < len(sent["triangles"]) == 3 * (2 * lattice.n_nodes - 4)
    assert sent["grid"] is None


def test_rows_far_from_zero_stay_apart_in_float32(explore, listen, rows):
    header = listen(explore(rows[:, :2] + [1e9, 0], scaling="none", epochs=1)).wait("run")
    across = header["points"].reshape(-1, 3)[:, 0]
    assert_allclose(across - across[0], rows[:, 0] - rows[0, 0], atol=1e-5)
    assert header["axes"][0].startswith("x0 − 99999999")


def test_changes_cancel_the_fit_and_no_stale_frame_follows(explore, listen, rows):
    explorer = explore(rows, epochs=1_000_000)
    browser = listen(explorer)
    browser.wait("frames")
    for seed in range(50):
        explorer.random_state = seed
    explorer.epochs = 3
    assert len(browser.frames()) == 4
    runs = [message["run"] for message in browser.messages("frames")]
    assert runs == sorted(runs)


def test_a_training_error_is_shown_raised_and_recovered_from(explore, listen, penguins):
    penguins.loc["bird 0", "body_mass_g"] = np.nan
    explorer = explore(penguins, metric="dtw", epochs=2)
    assert "missing values" in listen(explorer).wait("status", state="error")["text"]
    with pytest.raises(ValueError, match="missing values"):
        _ = explorer.som
    explorer.metric = "euclidean"
    assert len(explorer.som.labels_) == 344


def test_the_widget_says_when_it_is_compiling(explore, listen, rows, monkeypatch):
    compiled, iter_fit = threading.Event(), SOM.iter_fit

    def slow_to_start(*arguments, **keywords):
        compiled.wait()
        return iter_fit(*arguments, **keywords)

    monkeypatch.setattr(SOM, "iter_fit", slow_to_start)
    monkeypatch.setattr(publisher, "is_compiling", lambda: not compiled.is_set())
    browser = listen(explore(rows, epochs=2))
    try:
        assert "Compiling" in browser.wait("status", state="training")["text"]
    finally:
        compiled.set()
    assert len(browser.frames()) == 3


def test_a_meaningless_choice_says_why(explore, listen):
    header = listen(explore("ring", metric="correlation", epochs=1)).wait("run")
    assert "any two rows correlate" in header["caveat"]


def test_a_long_run_keeps_some_epochs_and_sends_codebooks_on_request(
    explore, listen, rows, monkeypatch
):
    monkeypatch.setattr(run, "FRAME_BYTES", 20_000)
    monkeypatch.setattr(run, "SENT_CODEBOOK_BYTES", 2000)
    explorer = explore(rows, shape=6, epochs=103)
    browser = listen(explorer)
    frames = browser.frames()
    assert [frame["epoch"] for frame in frames] == [*range(0, 103, 8), 103]
    assert frames[2]["prototypes"] is None
    explorer.epoch = 17
    assert explorer.epoch == 16
    som = SOM(6, epochs=103)
    expected = next(som.at(epoch) for epoch in som.iter_fit(rows) if epoch.index == 16)
    assert_allclose(browser.ask("prototypes", epoch=16), expected.prototypes_.ravel(), rtol=1e-6)


def test_stopping_early_ends_the_timeline_there(explore, listen, rows):
    explorer = explore(rows, epochs=500, sigma=(1, 1), tol=0.01)
    frames = listen(explorer).frames()
    assert frames[-1]["epoch"] == len(frames) - 1 == len(explorer.som.history_) - 1 < 500


def test_the_replay_is_bounded_and_is_plain_json(explore):
    explorer = explore("sphere", shape=70, epochs=40)
    _ = explorer.som
    replay = explorer.get_state("_replay")["_replay"]
    assert len(replay["buffer"]) < 3.5e6
    messages = json.loads(json.dumps(replay["messages"], allow_nan=False))
    frames = next(message["frames"] for message in messages if message["type"] == "frames")
    assert (frames[0]["epoch"], frames[-1]["epoch"]) == (0, 40)


def test_stepping_replays_the_real_online_fit(explore, rows):
    explorer = explore(rows[:5], shape=(1, 3), epochs=2, init="random")
    steps = list(iter(explorer.step, None))
    assert explorer.algorithm == "online"
    assert [(step.epoch, step.position) for step in steps] == [
        (epoch, position) for epoch in (1, 2) for position in range(5)
    ]
    assert_allclose(steps[-1].after, explorer.som.weights_, atol=1e-6)
    assert explorer.epoch == 2
    explorer.epoch = 1
    assert_array_equal(explorer.step().before, steps[5].before)


def test_every_parameter_is_a_trait_and_several_can_be_set_at_once(explore, rows):
    explorer, seen = explore(rows, shape=5, epochs=1), []
    assert set(DEFAULTS) <= set(explorer.trait_names())
    explorer.observe(lambda change: seen.append((change.name, change.new)), list(DEFAULTS))
    with explorer.hold_trait_notifications():
        explorer.toroidal = True  # not valid for five rows
        explorer.shape = 4
    assert sorted(seen) == [("shape", 4), ("toroidal", True)]
    assert explorer.som.lattice_.toroidal


def open_widgets():
    return {id(item) for item in gc.get_objects() if issubclass(type(item), Widget) and item.comm}


def test_a_rerun_cell_frees_its_explorer_unless_it_is_still_in_use(explore, rows, monkeypatch):
    def show_in_cell(*explorers):
        request = {"metadata": {"cellId": "a"}, "header": {"msg_id": object()}}
        monkeypatch.setattr(lifetime, "current_request", lambda: request)
        for explorer in explorers:
            lifetime.track_output(explorer)

    monkeypatch.setattr(lifetime, "_forget_as_result", lambda _: None)
    named, boxed, forgotten = explore(rows), explore(rows), SOMExplorer(rows, epochs=1)
    box = VBox([boxed])
    show_in_cell(named, boxed, forgotten)
    forgotten = weakref.ref(forgotten)
    show_in_cell(explore(rows))
    deadline = time.monotonic() + 30
    while forgotten() is not None and time.monotonic() < deadline:
        gc.collect()  # its threads hold it for a moment at a time
    assert (forgotten(), named.comm) == (None, None)
    assert boxed.comm is not None
    box.close()

    named.metric = "manhattan"
    assert named.som.metric == "manhattan"
    assert named.model_id == named.comm.comm_id
    assert named._sliders.widgets["metric"].value == "manhattan"


def test_close_frees_every_child(rows):
    before = open_widgets()
    explorer = SOMExplorer(rows, epochs=1_000_000)
    assert len(open_widgets() - before) > 30
    explorer.close()
    explorer.close()
    assert open_widgets() <= before
    with pytest.raises(RuntimeError, match="closed"):
        _ = explorer.som
