"""Data that is large for memory, larger than memory, or spread over machines."""

import gc
import pickle
import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

from somwidget import ALGORITHMS, SCALINGS, SOM, TemporalSOM

X = make_blobs(6000, 6, centers=5, random_state=0)[0].astype(np.float32)


def test_four_million_rows_need_little_extra_memory():
    pytest.importorskip("numba")
    rows = np.random.default_rng(0).standard_normal((4_000_000, 16), np.float32)
    SOM(30, epochs=2).fit(rows[:5000])  # compiling is not part of the budget
    tracemalloc.start()
    try:
        som = SOM(30, epochs=2, verbose=False).fit(rows)
        errors = som.quantization_error(rows), som.topographic_error(rows)
        assert_array_equal(som.predict(rows), som.labels_)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak <= 1.6 * rows.nbytes
    assert_allclose(errors, som.history_.iloc[-1, :2])


def test_a_300_by_300_map_trains_and_clusters():
    pytest.importorskip("numba")
    rows, truth = make_blobs(30_000, 3, centers=np.eye(3) * 20, random_state=0)
    clusters = SOM(300, epochs=6, verbose=False).fit(rows).assign(rows, 3).cluster
    assert adjusted_rand_score(truth, clusters) > 0.99


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("kind", [SOM, TemporalSOM])
def test_a_memmap_gives_the_map_of_the_same_rows_in_memory(kind, algorithm, tmp_path, monkeypatch):
    rows = X[:2000].copy()
    rows[1500, 2] = rows[1700] = np.nan  # so that only some blocks have gaps
    som = kind(5, algorithm=algorithm, epochs=3, random_state=0)
    weights, labels, hits = som.fit(rows).weights_, som.labels_, som.hits(rows)
    links = som._fit.links
    for module in ("_input.blocks", "_core.passes"):
        monkeypatch.setattr(f"somwidget.{module}.BLOCK_VALUES", 3000)
    monkeypatch.delattr("somwidget._core.passes.ResidentPasses.__init__")  # so rows must stream
    np.save(tmp_path / "rows.npy", rows)
    mapped = np.load(tmp_path / "rows.npy", mmap_mode="r")
    assert_allclose(som.fit(mapped).weights_, weights, atol=1e-5)
    assert_array_equal(som.labels_, labels)
    assert_array_equal(som.hits(mapped), hits)
    assert_array_equal(som._fit.links.pairs, links.pairs)
    assert_array_equal(som._fit.links.counts, links.counts)
    assert_allclose(som._fit.links.means, links.means, atol=1e-5)


UNDER_A_CAP = """
import resource, sys
import numpy as np
from somwidget import SOM

rows = np.load(sys.argv[1], mmap_mode="r")
SOM(10, epochs=1).fit(np.array(rows[:100_000]))
with open("/proc/self/status") as status:
    used = next(int(line.split()[1]) for line in status if line.startswith("VmData")) * 1024
resource.setrlimit(resource.RLIMIT_DATA, (used + rows.nbytes // 4,) * 2)
try:
    np.array(rows)
except MemoryError:
    print(SOM(10, epochs=2, verbose=False).fit(rows).quantization_error(rows))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory the Linux way")
def test_a_memmap_is_streamed_under_a_memory_cap(tmp_path):
    pytest.importorskip("numba")
    path, block = tmp_path / "rows.npy", np.tile(X, (5, 10))
    rows = np.lib.format.open_memmap(path, "w+", np.float32, (70 * len(block), 60))
    rows.reshape(70, *block.shape)[:] = block
    del rows
    result = subprocess.run(
        [sys.executable, "-c", UNDER_A_CAP, path], capture_output=True, text=True, check=False
    )
    path.unlink()
    assert result.returncode == 0, result.stderr
    expected = SOM(10, epochs=2).fit(block).quantization_error(block)
    assert float(result.stdout) == pytest.approx(expected, rel=0.05)


def test_a_sample_of_a_memmap_holds_few_other_rows(tmp_path):
    rows = np.lib.format.open_memmap(tmp_path / "rows.npy", "w+", np.float32, (2_000_000, 48))
    np.random.default_rng(0).random(dtype=np.float32, out=rows)
    SOM(4, epochs=1).fit(rows[:100_000])  # compiles
    tracemalloc.start()
    SOM(4, epochs=1).fit(rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < rows.nbytes / 4


@pytest.fixture
def lazy():
    return pytest.importorskip("dask.array").from_array(X, chunks=(700, 4))


@pytest.mark.parametrize("scaling", SCALINGS)
def test_a_dask_array_gives_the_same_map(lazy, scaling):
    spread, local = (SOM(5, scaling=scaling, epochs=2).fit(rows) for rows in (lazy, X))
    assert_allclose(spread.weights_, local.weights_, atol=1e-4)


def test_every_measure_takes_dask(lazy):
    som = SOM(5, init="sample", epochs=2, random_state=0).fit(lazy)
    assert_array_equal(som.labels_.compute(), som.predict(X))
    for name in ("predict", "transform", "anomaly_score", "to_training_space"):
        assert_allclose(getattr(som, name)(lazy).compute(), getattr(som, name)(X))
    for name in ("quantization_error", "topographic_error", "hits", "score", "node_errors"):
        assert_allclose(getattr(som, name)(lazy), getattr(som, name)(X))


def test_a_dask_dataframe_keeps_a_column_that_starts_empty():
    dataframe = pytest.importorskip("dask.dataframe")
    frame = pd.DataFrame(X, columns=list("abcdef")).assign(site="north", t=range(len(X)))
    frame.loc[:2500, "b"] = frame.loc[3000:4499, "a":"f"] = np.nan
    spread = dataframe.from_pandas(frame, npartitions=4)
    som, local = SOM(5, epochs=3).fit(spread), SOM(5, epochs=3).fit(frame)
    assert som.feature_names_ == list("abcdef")
    assert som.notes_ == local.notes_
    assert_allclose(som.weights_, local.weights_, atol=1e-4)
    assert_array_equal(som.predict(spread[spread.a > 5]).compute(), som.predict(frame[frame.a > 5]))


def test_pickling_leaves_the_dask_rows_behind(lazy):
    assert len(pickle.dumps(SOM(3, epochs=1).fit(lazy))) < X.nbytes / 10


def test_streaming_frees_each_block_without_the_garbage_collector(monkeypatch):
    monkeypatch.setattr("somwidget._input.blocks.BLOCK_VALUES", 12_000)
    rows, som = np.tile(X, (30, 1)), SOM(20, epochs=1).fit(X)
    som.predict(rows)
    gc.disable()
    tracemalloc.start()
    try:
        labels = som.predict(rows)
        held = tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
        gc.enable()
    assert held < labels.nbytes + rows.nbytes / 10


def test_what_cannot_be_distributed_says_so(lazy):
    with pytest.raises(ValueError, match=r"Online training.*cannot be distributed"):
        SOM(algorithm="online").fit(lazy)
    with pytest.raises(TypeError, match=r"TemporalSOM.*cannot be distributed"):
        TemporalSOM().fit(lazy)
    with pytest.raises(TypeError, match="map_partitions"):
        SOM(2, epochs=1).fit(X).assign(lazy)


def test_a_cluster_survives_losing_a_worker(lazy):
    distributed = pytest.importorskip("distributed")
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
        rows, som = (lazy + 0).persist(), SOM(8, epochs=8)
        for epoch in som.iter_fit(rows):
            if epoch.index == 3:
                holders = [worker for worker, keys in client.has_what().items() if keys]
                victim = next(w for w in cluster.workers.values() if w.worker_address in holders)
                lost = victim.worker_address
                victim.process.process.kill()
        assert lost not in client.has_what()
        error = som.quantization_error(rows)
    assert error == pytest.approx(SOM(8, epochs=8).fit(X).quantization_error(X), rel=0.01)
