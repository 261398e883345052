"""What the default fit gains by sampling, what weights cost, and a file larger than a fit's memory.

python benchmarks/default_fit.py [sampling] [weights] [memmap]
"""

import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np
from sklearn.datasets import make_blobs
from timing import best_time, heading, line, ms, noise

from somwidget import SOM


def blobs(n_rows, n_features, deviation, seed=7):
    """Return ten clusters, which lie far apart at a `deviation` of 1 and overlap at 6."""
    X = make_blobs(n_rows, n_features, centers=10, cluster_std=deviation, random_state=seed)[0]
    return X.astype(np.float32)


def sampling():
    heading("The default fit", "Data", "Every row, s", "Default, s", "Gain", "QE", "TE, points")
    cases = [
        (f"{kind} {n:,} × {d}", blobs, (n, d, deviation))
        for kind, deviation in (("overlapping", 6), ("separate", 1))
        for n, d in ((1_000_000, 16), (100_000, 16), (100_000, 384))
    ]
    for name, make, arguments in [*cases, ("noise 500,000 × 16", noise, (500_000, 16))]:
        X = make(*arguments)
        seconds, som = best_time(lambda X=X: SOM(verbose=False).fit(X), 2)
        start = time.perf_counter()
        full = SOM(subsample=False, verbose=False).fit(X)
        whole = time.perf_counter() - start
        ours, theirs = som.history_.iloc[-1], full.history_.iloc[-1]
        line(
            name,
            f"{whole:.2f}",
            f"{seconds:.2f}",
            f"{whole / seconds:.1f}×",
            f"{ours.quantization_error / theirs.quantization_error - 1:+.2%}",
            f"{100 * (ours.topographic_error - theirs.topographic_error):+.1f}",
        )


def weights():
    heading("Weighted rows", "Data", "Plain, ms", "Weighted, ms", "Cost")
    for n_rows, n_features in ((5000, 16), (25_000, 60), (1_000_000, 16)):
        X, weight = blobs(n_rows, n_features, 6), np.random.default_rng(0).random(n_rows)
        plain, weighed = (
            best_time(lambda X=X, w=w: SOM(verbose=False).fit(X, sample_weight=w), 2)[0]
            for w in (None, weight)
        )
        line(f"{n_rows:,} × {n_features}", ms(plain), ms(weighed), f"{weighed / plain - 1:+.0%}")


def memmap():
    heading("A mapped file", "Data", "Map", "Seconds", "Peak memory beyond the file's pages")
    with tempfile.TemporaryDirectory() as folder:
        X = np.lib.format.open_memmap(Path(folder) / "rows.npy", "w+", "f4", (20_000_000, 16))
        centers, rng = blobs(10, 16, 0), np.random.default_rng(0)
        for part in np.split(X, 20):
            part[:] = centers[rng.integers(10, size=len(part))]
            part[:] += 3 * rng.standard_normal(part.shape, np.float32)
        tracemalloc.start()
        start = time.perf_counter()
        som = SOM(verbose=False).fit(X)
        seconds, peak = time.perf_counter() - start, tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        del X, part
    line("20,000,000 × 16", f"{som.lattice_.rows}²", f"{seconds:.0f}", f"{peak / 1e6:.0f} MB")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (sampling, weights, memmap)}
    for name in sys.argv[1:] or parts:
        parts[name]()
