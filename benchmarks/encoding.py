"""What encoding a large mixed table costs, and whether anomaly scores mean what they say.

python benchmarks/encoding.py [large] [anomalies]
"""

import sys
import time
import tracemalloc

import numpy as np
import pandas as pd
from timing import heading, line, real_tables

from somwidget import SOM


def mixed_table(n_rows):
    """Return 10 numbers and 10 text categories of 2 to 11 levels, in eight groups."""
    rng = np.random.default_rng(0)
    group = rng.integers(8, size=n_rows)
    numbers = rng.normal(size=(8, 10))[group] * 2 + rng.normal(size=(n_rows, 10))
    table = pd.DataFrame(numbers).add_prefix("x")
    for n_levels in range(2, 12):
        codes = np.where(rng.random(n_rows) < 0.7, group, rng.integers(99, size=n_rows)) % n_levels
        table[f"c{n_levels}"] = np.array([f"level {k}" for k in range(n_levels)], object)[codes]
    return table


def large():
    table = mixed_table(1_000_000)
    SOM(categories=True, epochs=2).fit(table[:50_000])  # compiles
    som, start = SOM(categories=True), time.perf_counter()
    times = [time.perf_counter() - start for _ in som.iter_fit(table)]
    whole = time.perf_counter() - start
    tracemalloc.start()
    som.set_params(verbose=False).fit(table)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    n_features = len(som.feature_names_)
    heading(
        "A mixed table", "Rows × features", "To the initial map, s", "Training, s", "Peak memory"
    )
    line(
        f"{len(table):,} × {n_features}",
        f"{times[0]:.2f}",
        f"{whole - times[0]:.2f}",
        f"{peak / (len(table) * n_features * 4):.2f}× the encoded rows",
    )


def anomalies():
    heading("New rows that score above 1", "Data", "Training rows", "Whole rows", "With 40% gaps")
    rng = np.random.default_rng(0)
    tables = {"noise, 200 columns": rng.normal(size=(5000, 200)), **real_tables()}
    for name, X in tables.items():
        for n_rows in (100, 1000):
            shares = []
            for _ in range(10):
                train, new = np.split(rng.permutation(X), [n_rows])
                som, gappy = SOM().fit(train), np.where(rng.random(new.shape) < 0.4, np.nan, new)
                shares.append([(som.anomaly_score(rows) > 1).mean() for rows in (new, gappy)])
            line(name, f"{n_rows:,}", *(f"{share:.1%}" for share in np.mean(shares, axis=0)))


if __name__ == "__main__":
    for part in sys.argv[1:] or ["large", "anomalies"]:
        {"large": large, "anomalies": anomalies}[part]()
