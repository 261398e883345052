import _thread
import dataclasses
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_blobs
from sklearn.exceptions import NotFittedError
from sklearn.preprocessing import StandardScaler

from somwidget import ALGORITHMS, INITS, SCHEDULES, SOM
from somwidget._core.metrics import Metric

X = make_blobs(400, 5, random_state=0)[0]
U = np.linspace(0, 1, 6)
CURVES = {
    "linear": 4 - 3.5 * U,
    "exponential": 4 * 0.125**U,
    "cosine": 0.5 + 3.5 * (1 + np.cos(np.pi * U)) / 2,
    "asymptotic": 4 / (1 + 7 * U),
}


@pytest.mark.parametrize("schedule", SCHEDULES)
def test_schedules_follow_their_formulas(schedule):
    som = SOM(schedule=schedule, sigma=(4, 0.5), learning_rate=(0.8, 0.1), epochs=6).fit(X)
    assert_allclose(som.history_.sigma[1:], CURVES[schedule])
    assert_allclose(som.history_.learning_rate[1:], CURVES[schedule] / 5)


@pytest.mark.parametrize("schedule", SCHEDULES)
def test_a_schedule_can_end_at_zero(schedule):
    sigma = SOM(schedule=schedule, sigma=(3, 0), epochs=10).fit(X).history_.sigma[1:].to_numpy()
    assert_allclose(sigma[[0, -1]], [3, 0], atol=1e-9)
    assert (np.diff(sigma) < 0).all()


def test_pca_starts_on_the_data_with_its_first_axis_along_the_longer_side():
    rows = np.random.default_rng(0).normal(1000, (1, 50, 5), (2000, 3))
    for shape, long_axis in [((4, 9), 1), ((9, 4), 0)]:
        sheet = next(SOM(shape, topology="square", scaling="none").iter_fit(rows)).weights
        assert_allclose(sheet.mean(axis=(0, 1)), 1000, atol=25)
        assert np.ptp(sheet, axis=long_axis).mean(axis=0) == pytest.approx([0, 330, 0], abs=60)
        assert np.ptp(sheet, axis=1 - long_axis).mean(axis=0) == pytest.approx([0, 0, 33], abs=7)


def test_pca_finds_the_axes_of_wide_data():
    rng = np.random.default_rng(0)
    rows = rng.standard_normal((500, 200)) * np.r_[1, 30, 10, np.ones(197)]
    sheet = next(SOM((3, 5), topology="square", scaling="none").iter_fit(rows)).weights
    assert np.ptp(sheet[1], axis=0).argmax() == 1
    assert np.ptp(sheet[:, 2], axis=0).argmax() == 2


def test_random_starts():
    def start(init):
        som = SOM(init=init, scaling="none", random_state=0)
        return next(som.iter_fit(X + 50)).weights.reshape(-1, 5)

    assert ((X + 50).min(axis=0) <= start("random")).all()
    assert (start("random") <= (X + 50).max(axis=0)).all()
    assert 0.9 < np.abs(start("random_negative")).max() <= 1
    assert np.abs(start("sample")[:, None] - (X + 50)).max(axis=2).min(axis=1).max() < 1e-4


def test_one_feature_uses_the_whole_map():
    rows = np.random.default_rng(0).random(2000)
    assert (SOM(4).fit(rows).hits(rows) > 0).mean() > 0.9


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_pausing_changes_nothing(algorithm):
    whole, paused = (SOM(algorithm=algorithm, epochs=20, random_state=1) for _ in range(2))
    epochs = paused.iter_fit(X)
    early = list(islice(epochs, 8))
    kept = early[-1].weights.copy()
    whole.fit(X)
    with pytest.raises(NotFittedError):
        paused.predict(X)
    assert [epoch.index for epoch in early + list(epochs)] == list(range(21))
    assert_array_equal(paused.weights_, whole.weights_)
    assert_array_equal(early[-1].weights, kept)


def test_an_epoch_is_immutable_and_describes_its_own_weights():
    som = SOM(epochs=3)
    for epoch in som.iter_fit(X):
        assert_array_equal(som.at(epoch).hits(X), epoch.hits)
        assert som.at(epoch).quantization_error(X) == pytest.approx(epoch.quantization_error)
        assert som.at(epoch).topographic_error(X) == epoch.topographic_error
    assert not epoch.weights.flags.writeable
    with pytest.raises(dataclasses.FrozenInstanceError):
        epoch.sigma = 0


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("init", INITS)
def test_a_seed_fixes_the_map_for_any_n_jobs_and_nothing_else_is_touched(init, algorithm):
    rows = make_blobs(4000, 140, centers=6, random_state=0)[0].astype(np.float32)
    original, state = rows.copy(), np.random.get_state()[1].copy()  # noqa: NPY002
    params = {"init": init, "algorithm": algorithm, "epochs": 2, "scaling": "none"}
    one, two = (SOM(random_state=3, n_jobs=n, **params).fit(rows) for n in (1, 2))
    SOM(3, **params).fit(rows)
    assert_array_equal(one.weights_, two.weights_)
    assert_array_equal(one.labels_, two.predict(rows))
    assert_array_equal(rows, original)
    assert_array_equal(np.random.get_state()[1], state)  # noqa: NPY002


def test_fits_in_several_threads_do_not_disturb_each_other():
    rows = make_blobs(20_000, 20, random_state=0)[0]
    with ThreadPoolExecutor(4) as pool:
        maps = list(pool.map(lambda _: SOM(epochs=5).fit(rows).weights_, range(4)))
    assert_array_equal(maps, [SOM(epochs=5).fit(rows).weights_] * 4)


def test_an_unreached_node_stays_put(backend):
    weights = [[[0.0], [5.0], [100.0]]]
    som = SOM(init=weights, sigma=0, scaling="none", epochs=2, backend=backend)
    assert som.fit([[1.0], [2.0], [6.0]]).weights_.ravel().tolist() == [1.5, 6, 100]


def test_tol_stops_once_the_weights_settle():
    som = SOM(3, sigma=0, tol=1e-6, epochs=500).fit(X)
    assert 2 < len(som.history_) < 100
    assert "Stopped after" in som.notes_[-1]
    assert_allclose(som.weights_, SOM(3, sigma=0, epochs=500).fit(X).weights_, atol=1e-5)


def test_the_adaptive_rate_changes_eta_alone_and_keeps_its_ends():
    fixed, adaptive = (
        SOM(learning_rate=(0.5, 0.05), adaptive=flag).fit(X).history_ for flag in (False, True)
    )
    assert_array_equal(adaptive.sigma, fixed.sigma)
    assert adaptive.learning_rate[25] > 1.2 * fixed.learning_rate[25]
    assert_allclose(adaptive.learning_rate[[1, 50]], [0.5, 0.05])


@pytest.mark.parametrize("metric", ["euclidean", "dtw"])
def test_steps_are_the_real_training(metric):
    som = SOM(3, algorithm="online", metric=metric, epochs=3, random_state=0)
    steps = list(som.iter_steps(X[:30], first_epoch=2))
    assert sorted(step.row for step in steps[:30]) == list(range(30))
    assert_array_equal(steps[-1].after, som.fit(X[:30]).weights_)
    for step in steps:
        pull = step.learning_rate * step.strength[..., None]
        assert_allclose(step.after, step.before + pull * (step.target - step.before), atol=1e-5)
        assert step.strength.flat[step.winner] == 1


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("metric", ["cosine", "correlation", "cross_correlation"])
def test_magnitude_does_not_sway_a_prototype(metric, algorithm):
    sizes = 2.0 ** np.random.default_rng(0).integers(-20, 20, (len(X), 1))
    som = SOM(4, metric=metric, algorithm=algorithm, epochs=5, random_state=0)
    assert_allclose(som.fit(X * sizes).weights_, som.fit(X).weights_, atol=1e-6)


@pytest.mark.parametrize("metric", ["dtw", "cross_correlation"])
def test_aligning_rows_keeps_prototypes_sharp(metric, monkeypatch):
    rng = np.random.default_rng(0)
    t = np.arange(60) - rng.integers(12, 48, (300, 1))
    pulses = np.exp(-(t**2) / 4) * np.where(rng.random((300, 1)) < 0.5, 1, t)
    pulses += rng.normal(0, 0.01, pulses.shape)
    aligned = SOM(3, metric=metric, epochs=15).fit(pulses).quantization_error(pulses)
    monkeypatch.setattr(Metric, "aligns", False)
    assert aligned < 0.7 * SOM(3, metric=metric, epochs=15).fit(pulses).quantization_error(pulses)


def test_default_quality_on_held_out_blobs():
    rows = StandardScaler().fit_transform(make_blobs(5000, 50, centers=3, random_state=42)[0])
    som = SOM((25, 15), topology="square").fit(rows[:4000])
    assert som.quantization_error(rows[4000:]) <= 1.66
    assert som.topographic_error(rows[4000:], diagonal=False) <= 0.14


def test_cancelling_or_interrupting_leaves_the_estimator_as_it_was():
    som = SOM(3, epochs=1, verbose=False).fit(X)
    weights, cancel = som.weights_, threading.Event()
    epochs = som.set_params(shape=30, epochs=1_000_000).iter_fit(X, cancel=cancel)
    next(epochs)
    cancel.set()
    assert list(epochs) == []

    long_rows = np.random.default_rng(0).random((20_000, 300))
    threading.Timer(0.5, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        som.set_params(metric="dtw").fit(long_rows)
    assert_array_equal(som.weights_, weights)


def test_the_progress_bar_appears_only_when_asked_or_slow(capsys, monkeypatch):
    SOM(epochs=7).fit(X)
    assert not capsys.readouterr().err
    SOM(epochs=7, verbose=True).fit(X)
    assert "7/7" in capsys.readouterr().err
    monkeypatch.setattr("somwidget.som._SECONDS_BEFORE_BAR", -1)
    SOM(epochs=7).fit(X)
    assert "7/7" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("params", "words"),
    [
        ({"metric": "euclidian"}, "metric must be one of 'euclidean'.*'euclidian'"),
        ({"topology": "ring"}, "'hex', 'square'"),
        ({"init": "linear"}, "'pca'"),
        ({"init": np.zeros((2, 2, 4))}, "4 features, but X has 5"),
        ({"init": np.zeros((2, 2, 5)), "shape": 3}, "shape"),
        ({"init": np.full((2, 2, 5), np.nan)}, "finite"),
        ({"shape": (0, 3)}, "shape must be at least 1"),
        ({"shape": 2.5}, "whole number"),
        ({"shape": 100_000}, "limit of 1,000,000 nodes"),
        ({"sigma": -1}, "sigma"),
        ({"sigma": float("nan")}, "sigma"),
        ({"learning_rate": (2, 1)}, "from 0 to 1"),
        ({"epochs": 0}, "epochs"),
        ({"p": 0.5}, "p must be at least 1"),
        ({"toroidal": "no"}, "True or False"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"random_state": -1}, "random_state"),
    ],
)
def test_bad_parameters_are_named(params, words):
    with pytest.raises((ValueError, TypeError), match=words):
        SOM(**params).fit(X)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_tol_hurries_through_the_schedule_instead_of_stopping_at_a_wide_sigma(algorithm):
    params = {"algorithm": algorithm, "epochs": 400, "random_state": 0}
    full = SOM(**params).fit(X).history_
    quick = SOM(tol=0.01 if algorithm == "batch" else 0.1, **params).fit(X).history_
    assert len(quick) < 0.9 * len(full)
    assert quick.sigma.iloc[-1] == pytest.approx(0.8)
    assert quick.quantization_error.iloc[-1] < 1.1 * full.quantization_error.iloc[-1]


@pytest.mark.parametrize(
    "params",
    [
        {"init": np.zeros((5, 5, 5))},
        {"shape": 5, "neighborhood": "bubble", "sigma": 12},
        {"shape": (1, 2), "neighborhood": "bubble"},
        {"shape": 5, "init": "random_negative", "scaling": "none"},
        {"shape": 5, "init": "random_negative", "metric": "cosine"},
    ],
)
def test_nodes_that_merge_part_again(params):
    hits = SOM(random_state=0, **params).fit(X + 100).hits(X + 100)
    assert (hits > 0).mean() > 0.6


def test_a_toroidal_map_wraps_a_torus():
    around, across = np.random.default_rng(0).uniform(0, 2 * np.pi, (2, 4000))
    radius = 3 + np.cos(across)
    torus = np.column_stack([radius * np.cos(around), radius * np.sin(around), np.sin(across)])
    x, y, z = SOM((12, 30), toroidal=True, scaling="none").fit(torus).weights_.T
    assert_allclose(np.hypot(np.hypot(x, y) - 3, z), 0.9, atol=0.15)


def test_set_output_reaches_transform():
    table = SOM(2, epochs=1).set_output(transform="pandas").fit(X).transform(X)
    assert list(table.columns) == ["node0", "node1", "node2", "node3"]
