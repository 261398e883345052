"""What AnnData and xarray cost over their bare arrays, in time on one thread and in memory.

python benchmarks/containers.py [cells] [genes] [fields] [few_fields] [real]

`real` scores maps of public cells and climate fields, from the folder SOMWIDGET_TEST_DATA.
"""

import os
import sys
import time
import tracemalloc
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import xarray as xr
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.metrics import f1_score
from threadpoolctl import threadpool_limits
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


def fields(n_rows=2000):
    X = clustered(n_rows, 60 * 90)
    days = pd.date_range("2000-01-01", periods=len(X))
    coords = {"time": days, "lat": np.arange(60.0), "lon": np.arange(90.0)}
    held = xr.DataArray(X.reshape(-1, 60, 90), coords)
    return f"xarray, {n_rows:,} × 60 × 90", X, held, {"shape": (3, 4), "scaling": "none"}


def few_fields():
    return fields(60)


def least_times(call, inputs, budget):
    """Return the least processor seconds for each input. They take turns, so noise hits both."""
    times, deadline = [], time.process_time() + budget
    while len(times) < 3 or time.process_time() < deadline:
        times.append([])
        for X in inputs:
            start = time.process_time()
            call(X)
            times[-1].append(time.process_time() - start)
    return np.min(times, axis=0)


def peak_bytes(call, X):
    tracemalloc.start()
    call(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def compare(name, bare, held, settings):
    size = bare.data.nbytes + (bare.indices.nbytes if sparse.issparse(bare) else 0)
    settings = {**settings, "verbose": False, "n_jobs": 1}
    maps = {id(X): SOM(**settings).fit(X) for X in (bare, held)}
    calls = {
        "fit": (lambda X: SOM(**settings).fit(X), 6),
        "predict": (lambda X: maps[id(X)].predict(X), 1),
    }
    for method, (call, budget) in calls.items():
        plain, labelled = least_times(call, (bare, held), budget)
        extra = peak_bytes(call, held) - peak_bytes(call, bare)
        memory = f"{extra / 1e6:+.1f} of {size / 1e6:.0f}"
        line(name, method, ms(plain), ms(labelled), f"{labelled / plain - 1:+.1%}", memory)


def gates(folder):
    data = np.load(folder / "flowsom_gated.npz")
    held = anndata.AnnData(data["X"], {"gate": data["gate"]})
    gated, som = data["gate"] != "Unlabeled", SOM(10).fit(held)
    heading("Manual gates on a 10 × 10 map", "metaclusters", "F1 by cell", "mean F1 of the gates")
    for n_clusters in (int(som.cluster().max()) + 1, 10):
        commonest = som.abundance(held, "gate", n_clusters).drop("Unlabeled").idxmax()
        found = commonest[som.assign(held, n_clusters)["cluster"]].to_numpy(str)
        pair = data["gate"][gated], found[gated]
        line(n_clusters, *(f"{f1_score(*pair, average=how):.2f}" for how in ("weighted", "macro")))


def climate(folder):
    heading("Explained variance of 12 patterns", "fields", "3 × 4 map", "k-means", "empty nodes")
    for name in ("hgt500_djf", "sst_ndjfm_anom"):
        data = np.load(folder / f"{name}.npz")
        X = xr.DataArray(data["field"], {dim: data[dim] for dim in ("year", "lat", "lon")})
        area = np.cos(np.deg2rad(X["lat"]))
        som = SOM((3, 4), column_weights=area).fit(X)
        rows = (X * np.sqrt(abs(area))).fillna(0).to_numpy().reshape(len(X), -1).astype(float)
        error = KMeans(12, n_init=10, random_state=0).fit(rows).inertia_
        shares = som.quality(X)["explained_variance"], 1 - error / rows.var(axis=0).sum() / len(X)
        line(name, *(f"{share:.2f}" for share in shares), np.sum(som.hits(X) == 0))


if __name__ == "__main__":
    asked = sys.argv[1:] or ["cells", "genes", "fields", "few_fields"]
    if cases := [case for case in (cells, genes, fields, few_fields) if case.__name__ in asked]:
        heading("Containers", "data", "call", "bare, ms", "labelled, ms", "cost", "more memory, MB")
    for case in cases:
        with threadpool_limits(1):
            compare(*case())
    if "real" in asked:
        for score in (gates, climate):
            score(Path(os.environ["SOMWIDGET_TEST_DATA"]) / "tables")
