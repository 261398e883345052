"""What the process around a fit may do to it: Ctrl-C, forks, a bad cache, limits on threads."""

import os

import numpy as np
import pytest

from somwidget import SOM
from somwidget._backends.cpu.parallel import thread_pool
from tests.engine.processes import run_python

pytest.importorskip("numba")

needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")

PRELUDE = """
import os, signal, sys, threading, warnings
import numpy as np
from somwidget import SOM, TemporalSOM

X = np.random.default_rng(0).random((60, 3))
"""

CTRL_C = """
class PressCtrlC:
    def find_spec(self, name, *_):
        if name == {module!r}:
            signal.raise_signal(signal.SIGINT)

signal.signal(signal.SIGINT, signal.default_int_handler)
sys.meta_path.insert(0, PressCtrlC())
try:
    SOM(3).fit(X)
except KeyboardInterrupt:
    sys.meta_path.pop(0)
    print(SOM(3).fit(X).backend_, signal.getsignal(signal.SIGINT) is signal.default_int_handler)
"""


@pytest.mark.parametrize("module", ["numba.core.decorators", "numba.np.linalg"])
def test_a_fit_works_after_ctrl_c_in_numbas_imports(module, tmp_path):
    # The cache is empty, because only compiling imports the second module.
    output = run_python(PRELUDE + CTRL_C.format(module=module), NUMBA_CACHE_DIR=str(tmp_path))
    assert output == "numba True"


FORK = """
from dataclasses import replace
from threadpoolctl import threadpool_info, threadpool_limits
from somwidget._backends import serial_blas

def blas_threads():
    return [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]

inside, forked = threading.Event(), threading.Event()

def pause(seconds=None):
    inside.set()
    forked.wait(seconds)

def hold_blas():
    with serial_blas():
        pause()

def hold_a_cached_property():
    space = SOM.from_weights(X[None], backend="numpy")._fit.codebook.space
    class Slow(np.ndarray):
        def __getitem__(self, key):
            pause()
            return np.asarray(self)[key]
    replace(space, origin=space.origin.view(Slow)).width

def hold_the_compiler():
    from numba.core.compiler_lock import global_compiler_lock
    from somwidget._backends.cpu.codegen import jit

    def compile_slowly(*arguments, compile=jit._compile, **options):
        jit._compile = compile
        with global_compiler_lock:
            pause(1)
        return compile(*arguments, **options)

    jit._compile = compile_slowly
    SOM(2).fit(X)

threadpool_limits(2)
before = blas_threads()
threading.Thread(target={holder}).start()
assert inside.wait(60)
if not (child := os.fork()):
    signal.alarm(100)
    SOM(3).fit(np.tile(X, (20, 5)))
    os._exit(blas_threads() != before)
forked.set()
print(os.waitpid(child, 0)[1])
"""


@needs_fork
@pytest.mark.parametrize("holder", ["hold_blas", "hold_a_cached_property", "hold_the_compiler"])
def test_a_process_that_forks_while_a_lock_is_held_trains(holder):
    assert run_python(PRELUDE + FORK.format(holder=holder)) == "0"


BAD_CACHES = {
    # Permissions do not stop root, so numba's own probe of each folder is made to fail.
    "read-only": "caching._CacheLocator.ensure_cache_path = fail(errno.EACCES)",
    "full disk": "caching.IndexDataCacheFile._open_for_write = fail(errno.ENOSPC)",
    "long path": "caching.open = fail(errno.ENAMETOOLONG)",
    "damaged": "caching.open = lambda *_: io.BytesIO(b'\\x80')",
}
BAD_CACHE = """
import errno, io
from numba.core import caching

def fail(code):
    def raise_it(*_):
        raise OSError(code, os.strerror(code))
    return raise_it

{fault}
warnings.simplefilter("error", RuntimeWarning)
som = SOM.from_weights([[[0.0, 0.0], [3.0, 4.0]]])
print(som.transform([[0, 0]]).tolist(), som.backend_)
"""


@pytest.mark.parametrize("fault", BAD_CACHES)
def test_kernels_run_without_a_usable_cache(fault, tmp_path):
    code = PRELUDE + BAD_CACHE.format(fault=BAD_CACHES[fault])
    assert run_python(code, NUMBA_CACHE_DIR=str(tmp_path)) == "[[0.0, 5.0]] numba"


NO_COMPILER = """
from somwidget._backends.cpu.codegen import jit

def compile_all_but_one(function, *arguments, compile=jit._compile, **options):
    if function.__name__ == {kernel!r}:
        raise RuntimeError("LLVM gave up")
    return compile(function, *arguments, **options)

jit._compile = compile_all_but_one
params = dict(shape=3, epochs=3, init="random", random_state=0, algorithm={algorithm!r})
with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    som, later = ({kind}(backend="numba", **params).fit(X, lengths=[25, 35]) for _ in range(2))
expected = {kind}(backend="numpy", **params).fit(X, lengths=[25, 35])
np.testing.assert_allclose(som.weights_, expected.weights_, atol=1e-5)
np.testing.assert_array_equal(som.labels_, expected.labels_)
print(som.backend_, later.backend_, ["LLVM gave up" in str(warning.message) for warning in caught])
"""


@pytest.mark.parametrize(
    ("kernel", "kind", "algorithm"),
    [
        ("search", "SOM", "batch"),
        ("batch_update", "SOM", "batch"),
        ("take_steps", "TemporalSOM", "online"),
        ("pack", "TemporalSOM", "batch"),
    ],
)
def test_numpy_takes_over_with_one_warning_when_a_kernel_fails_to_compile(kernel, kind, algorithm):
    code = NO_COMPILER.format(kernel=kernel, kind=kind, algorithm=algorithm)
    assert run_python(PRELUDE + code) == "numpy numpy [True]"


@pytest.mark.parametrize("module", ["llvmlite.binding", "somwidget._backends.cpu.codegen.vectors"])
def test_numpy_takes_over_from_a_broken_install(module):
    code = f"""
sys.modules[{module!r}] = None
with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    print(SOM(3).fit(X).backend_, [warning.category.__name__ for warning in caught])
"""
    assert run_python(PRELUDE + code) == "numpy ['RuntimeWarning']"


@pytest.fixture
def eight_cores(monkeypatch):
    monkeypatch.setattr(thread_pool, "usable_cores", lambda: 8)
    for variable in ("OMP_NUM_THREADS", "NUMBA_NUM_THREADS"):
        monkeypatch.delenv(variable, raising=False)


@pytest.mark.usefixtures("eight_cores")
@pytest.mark.parametrize(
    ("omp", "numba", "n_jobs", "expected"),
    [
        ("1", "", None, 1),
        ("", "3", None, 3),
        ("4,2", "6", -1, 4),
        ("4", "", -2, 3),
        ("64", "", None, 8),
        ("0", "many", None, 8),
        ("1", "1", 5, 5),
    ],
)
def test_thread_limits_hold_unless_n_jobs_is_a_count(omp, numba, n_jobs, expected, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", omp)
    monkeypatch.setenv("NUMBA_NUM_THREADS", numba)
    assert thread_pool.Threads(n_jobs).count == expected


@pytest.mark.parametrize("variable", ["OMP_NUM_THREADS", "NUMBA_NUM_THREADS"])
def test_a_fit_under_a_limit_of_one_starts_no_thread(variable):
    code = """
rows = np.tile(X, (300, 4))
for algorithm in ("batch", "online"):
    SOM(9, algorithm=algorithm, epochs=5).fit(rows).predict(rows)
print(threading.active_count())
"""
    assert run_python(PRELUDE + code, **{variable: "1"}) == "1"


def test_the_backends_give_maps_of_equal_quality_on_noise():
    X = np.random.default_rng(0).standard_normal((1000, 40))
    compiled, plain = (
        SOM(backend=name).fit(X).quantization_error(X) for name in ("numba", "numpy")
    )
    assert compiled == pytest.approx(plain, rel=0.005)
