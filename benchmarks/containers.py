"""What AnnData and xarray cost over their bare arrays, in time and in memory.

python benchmarks/containers.py [cells] [genes] [fields]
"""

import sys
import time
import tracemalloc

import anndata
import numpy as np
import pandas as pd
import xarray as xr
from scipy import sparse
from timing import clustered, heading, line, ms

from somwidget import SOM


def with_labels(X):
    names = pd.Index([f"cell{k}" for k in range(X.shape[0])])
    obs = pd.DataFrame({"sample": pd.Categorical(np.arange(len(names)) % 20)}, names)
    return anndata.AnnData(X, obs)


def cells():
    X = clustered(500_000, 20)
    return "AnnData, 500,000 × 20", X, with_labels(X), {"shape": 10}


def genes():
    X = sparse.random_array((10_000, 20_000), density=0.01, format="csr", dtype="f4", rng=0)
    return "sparse AnnData, 10,000 × 20,000", X, with_labels(X), {"shape": 10}


def fields():
    X = clustered(5000, 60 * 90)
    days = pd.date_range("2000-01-01", periods=len(X))
    coords = {"time": days, "lat": np.arange(60.0), "lon": np.arange(90.0)}
    held = xr.DataArray(X.reshape(-1, 60, 90), coords)
    return "xarray, 5,000 × 60 × 90", X, held, {"shape": (4, 5), "scaling": "none"}


def least_times(call, inputs, budget):
    """Return the least seconds for each input. They take turns, so that noise hits both."""
    times, deadline = [], time.perf_counter() + budget
    while len(times) < 3 or time.perf_counter() < deadline:
        times.append([])
        for X in inputs:
            start = time.perf_counter()
            call(X)
            times[-1].append(time.perf_counter() - start)
    return np.min(times, axis=0)


def peak_bytes(call, X):
    tracemalloc.start()
    call(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def compare(name, bare, held, settings):
    size = bare.data.nbytes + (bare.indices.nbytes if sparse.issparse(bare) else 0)
    maps = {id(X): SOM(**settings).fit(X) for X in (bare, held)}
    calls = {
        "fit": (lambda X: SOM(**settings).fit(X), 8),
        "predict": (lambda X: maps[id(X)].predict(X), 2),
    }
    for method, (call, budget) in calls.items():
        plain, labelled = least_times(call, (bare, held), budget)
        extra = peak_bytes(call, held) - peak_bytes(call, bare)
        memory = f"{extra / 1e6:+.1f} of {size / 1e6:.0f}"
        line(name, method, ms(plain), ms(labelled), f"{labelled / plain - 1:+.1%}", memory)


if __name__ == "__main__":
    heading("Containers", "data", "call", "bare, ms", "labelled, ms", "cost", "more memory, MB")
    for case in (cells, genes, fields):
        if case.__name__ in sys.argv[1:] or not sys.argv[1:]:
            compare(*case())
