"""The engine against itself: its options, one row, compiling, memory and quality.

python benchmarks/engine.py [options] [row] [compiling] [starting] [memory] [quality]
"""

import os
import subprocess
import sys
import tempfile
import time
import tracemalloc

import numpy as np
import pandas as pd
from sklearn.datasets import make_blobs
from sklearn.preprocessing import StandardScaler
from timing import best_time, clustered, heading, line, ms, noise

from somwidget import SOM, TemporalSOM

OPTIONS = {
    "hex": {"topology": "hex"},
    "toroidal": {"toroidal": True},
    "bubble": {"neighborhood": "bubble"},
    "cosine": {"metric": "cosine"},
    "correlation": {"metric": "correlation"},
    "10% missing": {},
}


def options():
    heading("Options, as multiples of the square Euclidean fit", "Data", "ms", *OPTIONS)
    for make in (clustered, noise):
        for n, d, side, epochs in [(5_000, 16, 20, 20), (100_000, 34, 30, 10)]:
            X = make(n, d)
            gappy = np.where(np.random.default_rng(0).random(X.shape) < 0.1, np.nan, X)

            def fit_time(rows, side=side, epochs=epochs, **params):
                som = SOM(side, epochs=epochs, **{"topology": "square", **params})
                return best_time(lambda: som.fit(rows), 0.5)[0]

            plain = fit_time(X)
            times = [fit_time(X if params else gappy, **params) for params in OPTIONS.values()]
            line(f"{make.__name__} {n:,} × {d}", ms(plain), *(f"{t / plain:.1f}" for t in times))


def row():
    heading("One row, in µs", "Map, features", "predict, array", "predict, DataFrame", "step")
    for side, d in [(20, 16), (50, 64), (20, 784)]:
        X = clustered(2000, d)
        frame = pd.DataFrame(X).add_prefix("c")
        som, temporal = SOM(side, epochs=3).fit(frame), TemporalSOM(side, epochs=1).fit(X)
        calls = [(som.predict, X[:1]), (som.predict, frame[:1]), (temporal.step, X[0])]
        times = [best_time(lambda call=call: call[0](call[1]))[0] for call in calls]
        line(f"{side}², {d}", *(f"{seconds * 1e6:.0f}" for seconds in times))


FIRST_FIT = """
import time, numba, numpy as np
from sklearn.datasets import make_blobs
from somwidget import SOM
X = make_blobs({n}, {d}, centers={k}, random_state=0)[0]
times = []
for _ in range(2):
    start = time.perf_counter()
    SOM({params}).fit(X)
    times.append(time.perf_counter() - start)
print(times[0] - times[1])
"""


def compiling():
    heading(
        "Seconds that a first fit takes beyond a warm one", "Fit", "Empty cache", "Next process"
    )
    for n, d, k, params in [
        (300, 16, 10, ""),
        (20_000, 16, 10, ""),
        (20_000, 16, 1, ""),
        (20_000, 200, 1, ""),
        (20_000, 16, 10, "algorithm='online'"),
        (300, 16, 10, "metric='dtw'"),
    ]:
        with tempfile.TemporaryDirectory() as cache:
            command = [sys.executable, "-c", FIRST_FIT.format(n=n, d=d, k=k, params=params)]
            environment = os.environ | {"NUMBA_CACHE_DIR": cache}
            times = [float(subprocess.check_output(command, env=environment)) for _ in range(2)]
        case = f"`SOM({params})`, {n:,} × {d} {'in' if k > 1 else 'without'} clusters"
        line(case, *(f"{seconds:.2f}" for seconds in times))


IMPORTS = """
import time
start = time.perf_counter()
import numba, pandas, sklearn
imported = time.perf_counter() - start
from somwidget import SOM
SOM().fit(pandas.DataFrame({"a": range(300), "b": [k * k % 97 for k in range(300)]}) / 7)
print(imported, time.perf_counter() - start)
"""


def starting():
    heading("A new process, in seconds", "numba, pandas and scikit-learn", "To a map", "Ratio")
    runs = [subprocess.check_output([sys.executable, "-c", IMPORTS]).split() for _ in range(6)]
    imported, fitted = np.array(runs, float).min(axis=0)
    line(f"{imported:.2f}", f"{fitted:.2f}", f"{fitted / imported:.2f}×")


def memory():
    heading("Fitting and scoring, with default settings", "Data", "Seconds", "Peak extra memory")
    X = clustered(4_000_000, 16)
    SOM(30, epochs=2).fit(X[:5000])
    tracemalloc.start()
    start = time.perf_counter()
    SOM(verbose=False).fit(X).score(X)
    seconds, peak = time.perf_counter() - start, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    line("4,000,000 × 16 float32", f"{seconds:.0f}", f"{peak / X.nbytes:.2f}× the data")


def quality():
    heading("Default quality on held-out blobs", "QE", "TE, 8 neighbours", "TE, 4 neighbours")
    X = StandardScaler().fit_transform(make_blobs(5000, 50, centers=3, random_state=42)[0])
    som, held_out = SOM((25, 15), topology="square").fit(X[:4000]), X[4000:]
    twists = (f"{som.topographic_error(held_out, diagonal):.1%}" for diagonal in (True, False))
    line(f"{som.quantization_error(held_out):.3f}", *twists)


if __name__ == "__main__":
    sections = {
        "options": options,
        "row": row,
        "compiling": compiling,
        "starting": starting,
        "memory": memory,
        "quality": quality,
    }
    for section in sys.argv[1:] or sections:
        sections[section]()
