"""The compiled kernels against the NumPy backend, and the bounded search against brute force."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs

from somwidget import SOM, TemporalSOM
from somwidget._backends.cpu.parallel.thread_pool import Threads
from somwidget._backends.protocol import Rows
from somwidget._core.metrics import Metric
from tests.engine.processes import run_python

pytest.importorskip("numba")

from somwidget._backends.cpu import backend as cpu_backend
from somwidget._backends.cpu.online import steps
from somwidget._backends.cpu.online.neighborhood import lattice_tables
from somwidget._backends.cpu.search import basis, searcher
from somwidget._backends.cpu.search.searcher import Searcher

WITH_GAPS = [
    {"metric": "euclidean"},
    {"metric": "manhattan"},
    {"metric": "chebyshev"},
    {"metric": "minkowski"},
    {"metric": "minkowski", "p": 1.7},
    {"metric": "minkowski", "p": 60},
    {"metric": "cosine"},
    {"metric": "correlation"},
]
ALIGNING = [
    {"metric": "dtw"},
    {"metric": "dtw", "dtw_band": 0},
    {"metric": "dtw", "dtw_band": 2},
    {"metric": "cross_correlation"},
    {"metric": "abs_correlation"},
    {"metric": "abs_cross_correlation"},
]
seeds = st.integers(0, 2**32)


def with_gaps(X, rng):
    return np.where(rng.random(X.shape) < 0.2, np.nan, X)


@pytest.mark.parametrize("params", WITH_GAPS + ALIGNING, ids=str)
@settings(max_examples=25)
@given(
    seed=seeds,
    n=st.sampled_from([1, 2, 63, 65, 200]),
    d=st.sampled_from([1, 2, 3, 8, 15, 17, 33]),
    shape=st.sampled_from([(1, 1), (1, 2), (3, 1), (5, 3), (5, 13)]),
    scale=st.sampled_from([1, 1e-30, 1e30, 1e-200, 1e200]),
    ties=st.booleans(),
    gaps=st.booleans(),
)
def test_search_agrees_with_numpy(params, seed, n, d, shape, scale, ties, gaps):
    rng = np.random.default_rng(seed)
    draw = (lambda size: rng.integers(-1, 2, size) * 1.0) if ties else rng.standard_normal
    angular = Metric(params["metric"]).angular
    X, weights = draw((n, d)) * scale, draw((*shape, d)) * (1 if angular else scale)
    if not weights.any():
        weights += scale if not angular else 1
    X = with_gaps(X, rng) if gaps and params in WITH_GAPS else X
    compiled, plain = (SOM.from_weights(weights, backend=b, **params) for b in ("numba", "numpy"))
    table, size = plain.transform(X), 1 if angular else scale
    close = {"rtol": 2e-5, "atol": 3e-6 * size}
    assert_allclose(compiled.transform(X), table, **close)

    best, second, distance = compiled.match(X)
    placed = ~np.isnan(X).all(axis=1)
    if params["metric"] == "cosine":  # A row without a direction has no node.
        placed = (np.abs(X) > 0).any(axis=1)
    elif params["metric"] == "correlation":
        placed = np.fmax.reduce(X, axis=1) > np.fmin.reduce(X, axis=1)
    assert_array_equal(best >= 0, placed)
    ranked, rows = np.sort(table[placed], axis=1), np.flatnonzero(placed)
    assert_allclose(distance[placed], ranked[:, 0], **close)
    assert_allclose(table[rows, best[placed]], ranked[:, 0], **close)
    if table.shape[1] > 1:
        assert (best != second)[placed].all()
        assert_allclose(table[rows, second[placed]], ranked[:, 1], **close)
    if ties and scale == 1 and params["metric"] in ("euclidean", "manhattan", "chebyshev", "dtw"):
        assert_array_equal([best, second], plain.match(X)[:2])


def assert_same_training(kind, X, **params):
    # A random start has no symmetry, so no tie can send the two backends different ways.
    params = {"init": "random", "random_state": 0, "epochs": 2, **params}
    compiled, plain = (kind(backend=name, **params).fit(X) for name in ("numba", "numpy"))
    assert (compiled.backend_, plain.backend_) == ("numba", "numpy")
    assert_allclose(compiled.weights_, plain.weights_, atol=3e-5)
    assert_allclose(
        compiled.history_.quantization_error, plain.history_.quantization_error, 1e-4, 1e-6
    )


@pytest.mark.parametrize("algorithm", ["batch", "online"])
@pytest.mark.parametrize("kind", [SOM, TemporalSOM])
@pytest.mark.parametrize("params", WITH_GAPS[::2] + WITH_GAPS[-1:] + ALIGNING[2:], ids=str)
def test_training_agrees_on_every_metric(params, kind, algorithm):
    X = np.random.default_rng(1).standard_normal((40, 9))
    assert_same_training(kind, X, shape=(3, 4), algorithm=algorithm, **params)


@pytest.mark.parametrize("algorithm", ["batch", "online"])
@pytest.mark.parametrize("kind", [SOM, TemporalSOM])
@pytest.mark.parametrize("metric", ["euclidean", "correlation"])
def test_training_agrees_with_gaps(metric, kind, algorithm):
    rng = np.random.default_rng(2)
    X = with_gaps(rng.standard_normal((60, 13)), rng)
    X[[0, 7]] = np.nan
    assert_same_training(kind, X, shape=(3, 4), algorithm=algorithm, metric=metric)


@settings(max_examples=120)
@given(
    seed=seeds,
    rows=st.sampled_from([1, 2, 4, 10]),
    cols=st.sampled_from([1, 2, 3, 9]),
    d=st.sampled_from([1, 7, 8, 40, 150]),
    topology=st.sampled_from(["hex", "square"]),
    toroidal=st.booleans(),
    neighborhood=st.sampled_from(["gaussian", "bubble"]),
    algorithm=st.sampled_from(["batch", "online"]),
    sigma=st.sampled_from([0, 0.6, 1, 2, 2.7, 30]),
)
def test_training_agrees_on_every_lattice(seed, rows, cols, d, sigma, **params):
    X = np.random.default_rng(seed).standard_normal((30, d))
    shared = {"epochs": 1, "learning_rate": (0.05, 0.05), "sigma": (sigma, sigma)}
    assert_same_training(SOM, X, shape=(rows, cols), **shared, **params)


@pytest.mark.parametrize("topology", ["hex", "square"])
@pytest.mark.parametrize("shape", [(61, 2), (2, 61)])
def test_a_narrow_blur_on_a_long_map(shape, topology):
    X = np.random.default_rng(0).standard_normal((300, 3))
    assert_same_training(SOM, X, shape=shape, topology=topology, sigma=(0.5, 0.5), epochs=1)


HARD_KINDS = [
    "blobs",
    "glitches",
    "noise",
    "heavy tails",
    "duplicates",
    "integers",
    "tight and far",
    "one feature",
    "tiny",
    "huge",
]


def hard_rows(kind, n, d, rng):
    blobs = make_blobs(n, d, centers=7, random_state=int(rng.integers(1000)))[0]
    if kind == "glitches":
        blobs[rng.integers(n, size=5)] *= 1e5
    return {
        "noise": rng.standard_normal((n, d)),
        "heavy tails": rng.standard_cauchy((n, d)),
        "duplicates": rng.integers(2, size=(20, d))[rng.integers(20, size=n)],
        "integers": rng.integers(3, size=(n, d)),
        "tight and far": np.round(blobs / 8) * 1000 + rng.standard_normal((n, d)) / 100,
        "one feature": np.eye(d)[rng.integers(d, size=n)] * rng.uniform(1, 9, (n, 1)) + blobs / 1e3,
        "tiny": blobs * 1e-14,
        "huge": blobs * 1e12,
    }.get(kind, blobs).astype(np.float32)


@pytest.fixture
def bounds_used(monkeypatch):
    """Collect the bounds that searches use, without which a comparison would prove nothing."""
    used, search = set(), searcher._search

    def watched(rows, tiling, form, extra, threads, nodes, bounds=searcher._BRUTE_FORCE):
        matches, share_listed = search(rows, tiling, form, extra, threads, nodes, bounds)
        if share_listed < 1:
            used.add(bounds.pruner)
        if len(nodes) * share_listed >= bounds.fewest_to_screen:
            used.add("screen")
        return matches, share_listed

    monkeypatch.setattr(searcher, "_search", watched)
    return used


@pytest.mark.parametrize("d", [3, 9, 33, 70, 210])
@pytest.mark.parametrize("kind", HARD_KINDS)
def test_bounds_never_change_a_match(kind, d, bounds_used):
    rng = np.random.default_rng(d)
    X = hard_rows(kind, 2500, d, rng)
    som = SOM((19, 21), scaling="none", epochs=4)
    codebooks = [epoch.weights.reshape(-1, d) for epoch in som.iter_fit(X)]
    codebooks += [X[:399], X[:399] * 0 + X[0], X[:399] / 1000, X[:399] + np.abs(X).mean() * 50]
    rows = Rows(X, gaps=False)
    bounded = Searcher(rows, Metric(), Threads(), 399, 50)
    brute_force = Searcher(rows, Metric(), Threads(), 0, 0)
    bounds_used.clear()
    for nodes in codebooks:
        narrow = np.array(nodes, np.float32)
        assert_array_equal(bounded(narrow), brute_force(narrow))
    assert bounds_used
    if d > 3 and kind in ("tight and far", "noise"):
        assert ("screen" if kind == "noise" else "balls") in bounds_used


def test_pivots_keep_a_node_that_barely_beats_them(bounds_used):
    # On a line the triangle inequality is an equality. For the rows at 0, the node at 0.99 wins
    # over the pivots at −1 and −1.01, and it belongs to the pivot at 1.9.
    line = np.ones(4, np.float32)
    rows = Rows(np.float32(-100 * np.arange(10).repeat(256))[:, None] * line, gaps=False)
    search, places = Searcher(rows, Metric("manhattan"), Threads(), 400, 50), np.full(400, 1e4)
    winner = np.setdiff1d(np.arange(400), search._pivots)[0]
    places[[winner, *search._pivots[:3]]] = 0.99, -1, -1.01, 1.9
    assert (search(np.float32(places)[:, None] * line).best[:256] == winner).all()
    assert bounds_used == {"pivots"}


@pytest.mark.parametrize("params", WITH_GAPS[:5] + WITH_GAPS[-2:], ids=str)
@pytest.mark.parametrize("gaps", [False, True])
@pytest.mark.parametrize("kind", ["blobs", "heavy tails", "integers"])
def test_a_large_search_equals_small_ones(kind, gaps, params, bounds_used):
    rng = np.random.default_rng(0)
    X = hard_rows(kind, 2400, 10, rng)
    X = with_gaps(X, rng) if gaps else X
    som = SOM(25, epochs=4, **params).fit(X)
    if kind == "blobs" and not (gaps and Metric(params["metric"]).angular):
        assert bounds_used
    bounds_used.clear()
    pieces = [som.match(part) for part in np.split(X, 6)]
    assert not bounds_used
    assert_array_equal(som.match(X), np.concatenate(pieces, axis=1))
    assert_array_equal(som.labels_, som.predict(X))


@pytest.mark.parametrize("d", [7, 40, 300])
@pytest.mark.parametrize("closeness", [1e-3, 1e-5, 1e-7])
@pytest.mark.parametrize("n_alike", [2, 5, 14])
def test_nodes_too_close_for_the_screen_are_told_apart(n_alike, closeness, d, bounds_used):
    rng = np.random.default_rng(0)
    X, nodes = (rng.standard_normal((n, d), np.float32) for n in (700, 420))
    alike = rng.permutation(420)[:140].reshape(n_alike, -1)
    nodes[alike] = nodes[alike[0]] + closeness * rng.standard_normal((*alike.shape, d))
    assert_as_brute_force(X, nodes, n_calls=1)
    assert "screen" in bounds_used


@pytest.fixture
def ranks(monkeypatch):
    """Have a basis tried however few the rows are, and list the size of each that is found."""
    found = []

    def find_basis(*arguments):
        result = basis.find_basis(*arguments)
        found.append(len(result.directions) if result else 0)
        return result

    monkeypatch.setattr(searcher, "find_basis", find_basis)
    monkeypatch.setattr(searcher, "highest_useful_rank", lambda *_: 64)
    monkeypatch.setattr(searcher, "group_similar_rows", lambda *_: None)
    return found


def assert_as_brute_force(X, nodes, n_calls=9):
    rows, narrow = Rows(X, gaps=False), np.array(nodes, np.float32)
    bounded, brute_force = (
        Searcher(rows, Metric(), Threads(), n, n_calls) for n in (len(nodes), 0)
    )
    assert_array_equal(bounded(narrow), brute_force(narrow))


@pytest.mark.parametrize("d", [33, 301])
@pytest.mark.parametrize("kind", HARD_KINDS)
def test_a_basis_never_changes_a_match(kind, d, ranks):
    X = hard_rows(kind, 700, d, np.random.default_rng(d))
    som = SOM((19, 21), scaling="none", epochs=4, sigma=(10, 3), backend="numpy")
    for epoch in som.iter_fit(X):
        assert_as_brute_force(X, epoch.weights.reshape(-1, d))
    assert max(ranks) > 0


def test_a_winner_may_owe_all_to_what_the_basis_leaves_out(ranks):
    rng = np.random.default_rng(0)
    plane = np.indices((20, 20)).reshape(2, -1).T @ rng.standard_normal((2, 200))
    rests = rng.choice([-0.0048, 0.0048], (400, 200))
    plane[:, 100:], rests[:, :100] = 0, 0
    X = np.float32(plane + 1e5 * np.roll(rests, 2, axis=0)).repeat(2, axis=0)
    assert_as_brute_force(X, plane + rests)
    assert 0 < ranks[0] <= 8
    with_rests, without = (cdist(X, nodes).argmin(axis=1) for nodes in (plane + rests, plane))
    assert (with_rests != without).mean() > 0.15


def test_a_basis_is_given_up_once_the_map_outgrows_it(ranks):
    X = hard_rows("noise", 700, 200, np.random.default_rng(0))
    SOM(20, epochs=12, init="random", random_state=0).fit(X)
    assert ranks[0] == ranks[-1] == 0
    assert all(ranks[1:-1])
    assert 2 < len(ranks) < 13


@pytest.mark.parametrize(("centers", "grouped"), [(8, True), (1, False)])
def test_overlapping_clusters_of_many_features_are_pruned(centers, grouped, bounds_used):
    X = make_blobs(6000, 80, centers=centers, cluster_std=6, random_state=0)[0]
    som = SOM(20, epochs=10).fit(X)
    assert ("pivots" in bounds_used) == grouped
    assert_array_equal(som.labels_, som.transform(X).argmin(axis=1))


def test_a_ball_never_spans_two_clusters():
    from somwidget._backends.cpu.search.grouping import RowGroups, tight_balls

    X = np.float32(np.arange(4).repeat(128)[:, None] + np.zeros(40))
    groups = RowGroups(np.arange(512, dtype=np.int32), np.arange(0, 512, 128))
    centers, _, radii = tight_balls(Rows(X, gaps=False), groups, Threads())
    assert centers[:, 0].tolist() == [0, 1, 2, 3]
    assert not radii.any()


def test_very_long_rows_are_searched_one_by_one(monkeypatch):
    walks = np.random.default_rng(0).standard_normal((84, 900)).cumsum(axis=1)
    som, X = SOM.from_weights(walks[None, :64], metric="dtw", dtw_band=20), walks[64:]
    monkeypatch.delattr(cpu_backend, "Searcher")
    assert_array_equal(som.predict(X), som.transform(X).argmin(axis=1))


def test_one_row_on_a_large_map_equals_many(monkeypatch):
    X = with_gaps(hard_rows("blobs", 600, 70, np.random.default_rng(0)), np.random.default_rng(0))
    X[3] = np.nan
    som = SOM(20, epochs=3).fit(X)
    together = som.match(X[:9])
    monkeypatch.delattr(cpu_backend, "Searcher")
    assert_array_equal(together, np.hstack([som.match([row]) for row in X[:9]]))


CHECK = """
import numpy as np
from sklearn.datasets import make_blobs
from somwidget import SOM
from somwidget._backends.cpu.codegen.vectors import LANES

for centers in (1, 8):
    X = make_blobs(2000, 21, centers=centers, random_state=0)[0]
    som = SOM(18, epochs=12).fit(X)
    plain = SOM.from_weights(som.weights_, backend="numpy").match(som.scaler_.transform(X))
    assert (som.labels_ == plain.best).mean() > 0.999
    assert abs(som.history_.quantization_error.iloc[-1] / plain.distance.mean() - 1) < 1e-5
for params in ({"algorithm": "online"}, {"metric": "dtw"}):
    fits = [
        SOM(3, epochs=2, random_state=0, backend=backend, **params).fit(X[:50]).weights_
        for backend in ("numba", "numpy")
    ]
    np.testing.assert_allclose(*fits, atol=1e-4)
X = np.random.default_rng(0).standard_normal((6000, 131))
for sigma in (9, 1):  # with a basis, and without
    som = SOM(18, epochs=3, sigma=(9, sigma)).fit(X)
    matches = np.hstack([som.match(x) for x in np.split(X, 15)])
    np.testing.assert_array_equal(som.match(X), matches)
    np.testing.assert_array_equal(som.labels_, matches[0])
print(LANES)
"""


AS_IF_ARM = """
from somwidget._backends.cpu.codegen import vectors

vectors.ON_X86 = False
"""


@pytest.mark.parametrize(
    ("name", "features", "lanes"), [("haswell", "+avx,+avx2,+fma", "8"), ("generic", "", "4")]
)
def test_narrower_processors(name, features, lanes, tmp_path):
    from numba.core.codegen import get_host_cpu_features

    if features and "+avx2" not in get_host_cpu_features():
        pytest.skip("this processor has no AVX2")
    cpu = {"NUMBA_CPU_NAME": name, "NUMBA_CPU_FEATURES": features}
    code = CHECK if features else AS_IF_ARM + CHECK  # Four lanes stand for a Mac.
    assert run_python(code, NUMBA_CACHE_DIR=str(tmp_path), **cpu) == lanes


AS_IF_AVX512 = """
from unittest.mock import patch
from numba.core import codegen

with patch.object(codegen, "get_host_cpu_features", lambda: "+avx,+avx512f"):
    import somwidget._backends.cpu.codegen.vectors
"""


def test_the_code_for_sixteen_lanes_on_any_processor(tmp_path):
    assert run_python(AS_IF_AVX512 + CHECK, NUMBA_CACHE_DIR=str(tmp_path)) == "16"


@pytest.mark.parametrize("n_nodes", [2, 3, 4, 5, 17, 64, 255, 257, 515, 2100])
def test_a_tie_goes_to_the_lower_node_on_a_map_of_any_size(n_nodes):
    rng = np.random.default_rng(n_nodes)
    X, nodes = (np.float32(rng.integers(7, size=(n, 4))) for n in (300, n_nodes))
    best, second, _ = Searcher(Rows(X, gaps=False), Metric(), Threads(), 0, 0)(nodes)
    ranked = cdist(X, nodes, "sqeuclidean").argsort(axis=1, kind="stable")
    assert_array_equal([best, second], ranked[:, :2].T)


COUNT_COMPILES = """
import sys
from numba.core import event
from somwidget import SOM

with event.install_recorder("numba:compile") as recorder:
    SOM(2).fit([[0.0], [1.0], [3.0]])
print(bool(recorder.buffer), "numba.np.arraymath" in sys.modules)
"""


def test_a_later_process_compiles_nothing_and_leaves_the_compiler_unloaded(tmp_path):
    assert run_python(COUNT_COMPILES, NUMBA_CACHE_DIR=str(tmp_path)) == "True True"
    assert run_python(COUNT_COMPILES, NUMBA_CACHE_DIR=str(tmp_path)) == "False False"


def test_the_engine_needs_neither_numba_nor_widgets():
    code = """
import sys
sys.modules["numba"] = None
from somwidget import SOM
print(SOM(2).fit([[0.0], [1.0], [3.0]]).backend_)
assert not {"ipywidgets", "anywidget", "bqplot", "pythreejs", "matplotlib"} & set(sys.modules)
"""
    assert run_python(code) == "numpy"


def test_a_row_whose_scores_are_nan_reads_nothing_beyond_the_lattice(monkeypatch):
    def followed_by_wild_offsets(lattice):
        squares, places = lattice_tables(lattice)
        return squares, np.concatenate([places, np.full_like(places, 2**30)])[: len(places)]

    monkeypatch.setattr(steps, "lattice_tables", followed_by_wild_offsets)
    monkeypatch.setattr(steps, "_plan", steps._plan.__wrapped__)
    X = np.random.default_rng(0).normal(size=(20, 6))
    X[7] = np.nan
    settings = {"metric": "dtw", "algorithm": "online", "epochs": 2, "random_state": 0}
    ours, plain = (SOM((2, 3), backend=name, **settings).fit(X) for name in ("numba", "numpy"))
    assert_allclose(ours.weights_, plain.weights_, atol=1e-4)
