"""Threads that share a kernel: the same results, their own memory, and nothing left running."""

import os
from concurrent.futures import ThreadPoolExecutor, wait
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import make_blobs

from somwidget import SOM, TemporalSOM
from somwidget._backends.cpu.parallel.thread_pool import usable_cores
from tests.engine.processes import run_python

pytest.importorskip("numba")

X = make_blobs(3000, 12, centers=5, random_state=0)[0]
ONLINE = {"algorithm": "online", "epochs": 6, "random_state": 0}

MANY_THREADS = """
import numpy as np
from sklearn.datasets import make_blobs
from somwidget._backends.cpu.parallel import thread_pool
thread_pool.cpu_count = lambda: 7
from somwidget import SOM

for d, centers, params in [
    (3, 9, {}),
    (20, 1, {"neighborhood": "bubble"}),
    (140, 1, {}),
    (9, 4, {"algorithm": "online"}),
    (9, 4, {"metric": "dtw"}),
]:
    X = make_blobs(2500, d, centers=centers, random_state=0)[0]
    alone, *others = (SOM(epochs=8, random_state=0, n_jobs=n, **params).fit(X) for n in (1, 7, 3))
    for som in others:
        np.testing.assert_array_equal(som.weights_, alone.weights_)
        np.testing.assert_array_equal(som.history_, alone.history_)
        np.testing.assert_array_equal(som.transform(X), alone.transform(X))
print(thread_pool.Threads(7).count)
"""


def test_any_number_of_threads_gives_the_same_map():
    assert run_python(MANY_THREADS) == "7"


FORK = """
import multiprocessing, numpy as np
from somwidget import SOM

def fit(algorithm):
    X = np.random.default_rng(0).random((3000, 9))
    return SOM(epochs=9, algorithm=algorithm, random_state=0).fit(X).weights_.tolist()

for algorithm in ["batch", "online"] * 3:
    expected = fit(algorithm)  # its workers are still waiting for more
    with multiprocessing.get_context("fork").Pool(1) as pool:
        print(pool.apply(fit, [algorithm]) == expected)
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_process_trains():
    assert run_python(FORK).split() == ["True"] * 6


needs_two_cores = pytest.mark.skipif(usable_cores() < 2, reason="needs two cores")


@needs_two_cores
@pytest.mark.parametrize(("algorithm", "group"), [("batch", "group"), ("online", "background")])
def test_workers_leave_when_the_work_is_done(algorithm, group):
    from somwidget._backends.cpu.parallel import jobs

    def fit():
        SOM(algorithm=algorithm, n_jobs=2).fit(X)
        return list(getattr(jobs._per_thread, group)._workers.values())

    with ThreadPoolExecutor(1) as pool:  # a new thread, which has no workers yet
        workers = pool.submit(fit).result()
    assert workers
    assert not wait(workers, timeout=30).not_done


@needs_two_cores
@pytest.mark.parametrize("kind", [SOM, TemporalSOM])
def test_training_ahead_changes_no_epoch(kind, monkeypatch):
    from somwidget._backends.cpu.online import steps

    started = Mock(wraps=steps.start_in_background)
    monkeypatch.setattr(steps, "start_in_background", started)
    # Even a tol that is never met makes each epoch wait for the measures of the last.
    ahead, waiting = (list(kind(tol=tol, n_jobs=2, **ONLINE).iter_fit(X)) for tol in (None, 0))
    assert started.call_count == ONLINE["epochs"]
    for a, b in zip(ahead, waiting, strict=True):
        assert_array_equal(a.weights, b.weights)
        assert (a.quantization_error, a.sigma) == (b.quantization_error, b.sigma)


def test_online_fits_can_be_interleaved_abandoned_and_handed_on():
    expected = [SOM(side, n_jobs=1, **ONLINE).fit(X).weights_ for side in (9, 14)]
    soms = [SOM(side, **ONLINE) for side in (9, 14)]
    runs = [som.iter_fit(X) for som in soms]
    with ThreadPoolExecutor(1) as pool:
        for _ in range(3):
            next(runs[0])
            next(SOM(20, **ONLINE).iter_fit(X.copy()))
            pool.submit(next, runs[1]).result()
        list(pool.map(list, runs))
    for som, weights in zip(soms, expected, strict=True):
        assert_array_equal(som.weights_, weights)


@pytest.mark.parametrize(
    ("n_features", "shape", "params"),
    [
        (1, (1, 1), {"algorithm": "online"}),
        (3, (1, 321), {"algorithm": "online", "neighborhood": "bubble"}),
        (17, (193, 1), {"algorithm": "online"}),
        (33, (3, 43), {"algorithm": "online", "metric": "dtw"}),
        (15, (2, 97), {"neighborhood": "bubble", "toroidal": True}),
        (7, (57, 57), {}),
        (129, (32, 32), {}),
        (129, (63, 63), {}),
        (17, (16, 16), {"metric": "manhattan"}),
        (33, (5, 13), {"metric": "dtw"}),
    ],
)
def test_kernels_keep_to_their_scratch_and_read_none_of_it_unwritten(
    n_features, shape, params, monkeypatch
):
    from somwidget._backends.cpu.parallel import jobs

    margins = []

    def fenced(shape, dtype):
        whole = np.full(shape[1] + 100_000, np.nan, dtype)
        margins.append(whole[shape[1] :])
        return whole[None, : shape[1]]

    rows = np.random.default_rng(0).standard_normal((1700, n_features)).cumsum(axis=1)
    som = SOM(shape, epochs=2, n_jobs=1, random_state=0, **params)
    expected = som.fit(rows).weights_, som.transform(rows[:9])
    monkeypatch.setattr(jobs, "np", SimpleNamespace(empty=fenced, float32=np.float32))
    assert_array_equal(som.fit(rows).weights_, expected[0])
    assert_array_equal(som.transform(rows[:9]), expected[1])
    assert margins
    assert all(np.isnan(margin).all() for margin in margins)
