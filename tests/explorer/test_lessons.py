"""Each lesson shows what its caption claims, and every gallery item takes every slider stop."""

import re

import numpy as np
import pandas as pd
import pytest

from somwidget import SOM, datasets
from somwidget.explorer.controller.controller import Controller
from somwidget.explorer.controller.controls import CONTROLS
from somwidget.explorer.controller.opening import read_arguments
from somwidget.explorer.data.gallery import LESSONS
from somwidget.explorer.sync import protocol
from somwidget.explorer.sync.replay import replay


def trained(name, **keywords):
    controller = Controller(read_arguments(name, **keywords), threaded=False)
    controller.start()
    return controller


def last(name, **keywords):
    return trained(name, **keywords).wait()[1].fields


def test_the_twisted_map_has_twists_that_a_pca_start_removes():
    twisted, cured = last("twisted"), last("twisted", init="pca")
    assert len(twisted["twists"]) > 20
    assert len(twisted["twists"]) > 5 * len(cured["twists"])


def test_without_a_neighbourhood_qe_is_low_and_the_map_has_no_order():
    alone, usual = last("no_neighborhood"), last("no_neighborhood", sigma=None)
    assert alone["qe"] < 1.1 * usual["qe"]
    assert alone["te"] > 0.8 > 0.1 > usual["te"]


def test_unscaled_rows_lie_along_a_line_and_two_species_share_nodes():
    def shared(controller):
        counts = pd.crosstab(controller.wait()[0].som.labels_, datasets.penguins().labels).drop(-1)
        return ((counts["Adelie"] > 0) & (counts["Chinstrap"] > 0)).sum()

    lesson = trained("unscaled")
    assert lesson.get("layer") == "labels"
    assert shared(lesson) > 20 > 3 > shared(trained("unscaled", scaling="zscore"))
    points = lesson.state.run.coordinates.points
    assert np.nanstd(points[:, 0]) > 50 * np.nanstd(points[:, 1])
    assert abs(pd.Series(points[:, 0]).corr(datasets.penguins().data["body_mass_g"])) > 0.999
    assert lesson.state.run.coordinates.axes[0] == "PC 1 (100%) ≈ body_mass_g"


def test_too_few_epochs_leave_the_sheet_inside_the_outer_ring():
    rings = datasets.ring()
    outer = np.hypot(*(rings.data[rings.labels == "outer"] - 0.5).to_numpy().T)

    def reach(som):
        return np.hypot(*(som.prototypes_.reshape(-1, 2) - 0.5).T).max()

    short, full = (trained("too_few_epochs", **k).wait()[0].som for k in ({}, {"epochs": 50}))
    assert reach(short) < np.quantile(outer, 0.05) < reach(full)
    errors = short.history_["quantization_error"]
    assert errors.iloc[-2] > 2 * errors.iloc[-1] > 8 * full.history_["quantization_error"].iloc[-1]


def test_the_ridges_of_noise_are_low():
    noise, clusters = (last(name)["umatrix"] for name in ("pure_noise", "clusters"))
    assert noise.max() < 2 * noise.min()
    assert clusters.max() > 4 * clusters.min()


def test_an_example_opens_on_its_own_layer():
    controller = trained("rgb_cube", epochs=1)
    assert controller.get("layer") == "colors"
    sent = protocol.data(controller.state.run.table)["ownColors"]
    np.testing.assert_array_equal(sent, datasets.rgb_cube().data)
    for name, layer in [("unscaled", "labels"), ("too_few_epochs", "umatrix")]:
        controller.open_example(name)
        assert controller.get("layer") == layer


@pytest.mark.parametrize("name", [*datasets.NAMES, *LESSONS])
def test_every_slider_stop_gives_a_map(name):
    controller = trained(name, shape=2, epochs=1)
    assert protocol.pack(replay(controller.state))["buffer"]
    refused = []
    for setting in controller.state.run.parameters.keys() & CONTROLS.keys():
        before, stops = controller.get(setting), CONTROLS[setting].values
        # How long and how large a fit is, and its seed, do not depend on the data.
        for stop in stops[:3] if setting in ("shape", "epochs", "random_state") else stops:
            controller.set_parameter(setting, stop)
            run = controller.state.run
            if run.error:
                refused.append(stop)
                follow_advice(run)
            else:
                assert np.isfinite(run.frames[-1].fields["positions"]).all()
        controller.set_parameter(setting, before)
    assert refused == (["dtw", "cross_correlation"] if name == "penguins_raw" else [])


def follow_advice(run):
    fixes = re.findall(r"with (df\..*?\))(?: or|\.$)", str(run.error))
    assert fixes
    for fix in fixes:
        filled = eval(fix, {"df": run.table.loaded})
        assert (SOM(**run.som.get_params()).fit(filled).labels_ >= 0).sum() >= 342


def test_a_gap_in_a_category_gets_advice_that_works():
    follow_advice(trained("penguins", shape=2, epochs=1, categories=True, metric="dtw").state.run)


@pytest.mark.parametrize("metric", ["dtw", "cross_correlation", "mahalanobis"])
@pytest.mark.parametrize("algorithm", ["batch", "online"])
@pytest.mark.parametrize("backend", ["numpy", "auto"])
def test_rows_without_any_value_get_no_node_and_change_nothing(metric, algorithm, backend):
    rows = np.random.default_rng(0).normal(size=(40, 6)).cumsum(axis=1)
    padded = np.insert(rows, [0, 17, 40], np.nan, axis=0)
    is_empty = np.isnan(padded[:, 0])
    settings = {"metric": metric, "algorithm": algorithm, "backend": backend, "shuffle": False}
    steady = {"sigma": (1, 1), "learning_rate": (0.3, 0.3), "init": rows[:6].reshape(2, 3, 6)}
    plain, som = (SOM(epochs=3, **settings, **steady).fit(X) for X in (rows, padded))
    np.testing.assert_allclose(som.weights_, plain.weights_, atol=1e-4)
    for nodes in (som.labels_, som.predict(padded)):
        assert nodes[is_empty].tolist() == [-1] * 3
        assert nodes[~is_empty].tolist() == plain.labels_.tolist()
    for values in (som.anomaly_score(padded), som.transform(padded)[:, 0]):
        assert np.isnan(values).tolist() == is_empty.tolist()
