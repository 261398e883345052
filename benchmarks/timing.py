"""What the engine's benchmarks share: data, a stopwatch and tables."""

import math
import os
import time
from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits, make_blobs

from somwidget import SOM


def standardized(X):
    """Return float32 rows that the default scaling leaves as they are."""
    return np.ascontiguousarray(SOM(1, epochs=1).fit(X).scaler_.transform(X), np.float32)


def clustered(n_rows, n_features, n_clusters=10):
    return standardized(make_blobs(n_rows, n_features, centers=n_clusters, random_state=0)[0])


def noise(n_rows, n_features):
    return standardized(np.random.default_rng(0).standard_normal((n_rows, n_features)))


def real_tables():
    """Return scikit-learn's digits, and two recordings if SOMWIDGET_TEST_DATA is set."""
    tables = {"digits": load_digits().data}
    if folder := os.environ.get("SOMWIDGET_TEST_DATA"):
        files = {"cytometry": "tables/cytometry_diva.npz", "EEG": "signals/eeg_eye_state.npz"}
        for name, file in files.items():
            with np.load(Path(folder) / file) as arrays:
                tables[name] = max(arrays.values(), key=np.size)
    return {name: standardized(X) for name, X in tables.items()}


def best_time(call, budget=1.0, pause=0.15):
    """Return the least seconds of a warm call, and its result.

    The call is repeated for about `budget` seconds, at least twice and at most 200 times. The
    `pause` before it lets another library's threads stop spinning.
    """
    time.sleep(pause)
    times, deadline = [], time.perf_counter() + budget
    while len(times) < 2 or (time.perf_counter() < deadline and len(times) < 200):
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
    return min(times), result


def fit_time(som, X):
    """Return the least seconds of a warm fit."""
    som.fit(X)
    return best_time(lambda: som.fit(X), 0.5)[0]


def geometric_mean(ratios):
    return math.exp(sum(map(math.log, ratios)) / len(ratios))


def ms(seconds):
    return f"{seconds * 1000:,.0f}" if seconds >= 0.1 else f"{seconds * 1000:.3g}"


def heading(title, *columns):
    print(f"\n### {title}\n")
    line(*columns)
    line(*["---"] * len(columns))


def line(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
