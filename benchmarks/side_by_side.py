"""The comparison that peers.py runs. Times are of whole public calls, in milliseconds.

batch    Sixteen fixed cases, with every row in every epoch.
shapes   The same on twelve shapes drawn at random. --seed repeats an earlier draw.
default  The default fit, which samples, against the peers' shortest run that is as good.
online   Online training.
predict  The search under other metrics.

"--lanes 8 4" adds to batch, shapes and online the lead when somwidget's kernels are held to AVX2
and to four lanes (SSE2), on an x86 processor. The peers keep the whole processor.
"""

import argparse
import contextlib
import io
import math
import multiprocessing
import os
import secrets
import time
import warnings
from bisect import bisect_left
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from unittest.mock import patch

import fastersom
import minisom
import numbasom
import numpy as np
import pyFlowSOM
import sparse_som
import ubukit
from default_fit import blobs
from dtaidistance import dtw
from scipy.sparse import csr_matrix
from scipy.spatial.distance import cdist
from timing import (
    best_time,
    clustered,
    fit_time,
    geometric_mean,
    heading,
    line,
    ms,
    noise,
    real_tables,
    standardized,
)

from somwidget import SOM

# rows, features, side, epochs
BATCH_SIZES = [
    (1_000, 3, 12, 50),
    (5_000, 16, 20, 20),
    (100_000, 34, 30, 10),
    (10_000, 784, 20, 10),
    (50_000, 8, 60, 10),
]
# The same, and the number of clusters.
MORE_SIZES = [(7_000, 11, 22, 25, 5), (20_000, 60, 28, 15, 20), (150_000, 6, 35, 12, 8)]
ONLINE_SIZES = [(1_000, 3, 12, 20), (5_000, 16, 20, 5), (10_000, 64, 30, 2), (3_000, 9, 25, 5)]
FINAL_SIGMA = 0.8
PROCESSORS = {
    8: ("AVX2", "haswell", "+avx,+avx2,+fma,+bmi,+bmi2,+popcnt,+lzcnt"),
    4: ("four lanes", "generic", ""),
}
EPOCHS_TO_TRY = (2, 3, 4, 5, 6, 8, 10, 13, 16, 20, 25, 32, 40, 50)
TIMED_ROWS, TIMED_EPOCHS = (20_000, 100_000), 4


def held_to(lanes):
    """Return a process whose numba compiles for a narrower processor."""
    _, name, features = PROCESSORS[lanes]
    process = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
    with patch.dict(os.environ, NUMBA_CPU_NAME=name, NUMBA_CPU_FEATURES=features):
        process.submit(int).result()  # starts it
    return process


class Leads:
    """Our lead in each case, on this processor and in each of the `held` processes."""

    def __init__(self, held):
        self._held, self._found = held, []
        self.columns = ["Lead", *(f"Lead, {PROCESSORS[lanes][0]}" for lanes in held)]

    def measure(self, som, X, peer_seconds):
        """Fit `som`, and return its time and the cells for the `columns`."""
        seconds = [fit_time(som, X)]
        seconds += [process.submit(fit_time, som, X).result() for process in self._held.values()]
        self._found.append([peer_seconds / ours for ours in seconds])
        return seconds[0], [f"{lead:.1f}×" for lead in self._found[-1]]

    def summarize(self):
        """Print the mean and the least of each column."""
        print()
        for name, leads in zip(self.columns, zip(*self._found, strict=True), strict=True):
            print(f"{name}: geometric mean {geometric_mean(leads):.1f}×, least {min(leads):.1f}×.")


def quality(X, weights, side):
    """Return QE and TE (8 neighbours), measured by SciPy on up to 10,000 rows."""
    table = cdist(X[:: -(-len(X) // 10_000)], np.reshape(weights, (side * side, -1)))
    rows, cols = np.divmod(np.argpartition(table, 1, axis=1)[:, :2], side)
    apart = np.maximum(np.ptp(rows, axis=1), np.ptp(cols, axis=1)) > 1
    return table.min(axis=1).mean(), apart.mean()


def describe(kind, X, side, epochs):
    return f"{kind} {len(X):,} × {X.shape[1]}, {side}², {epochs}"


def fixed_cases():
    for n, d, side, epochs in BATCH_SIZES:
        yield "clustered", clustered(n, d), side, epochs
    for n, d, side, epochs, k in MORE_SIZES:
        yield f"{k} clusters", clustered(n, d, k), side, epochs
    for name, X in real_tables().items():
        yield name, X, round((5 * len(X) ** 0.5) ** 0.5), 50
    for n, d, side, epochs in BATCH_SIZES:
        yield "noise", noise(n, d), side, epochs


def random_cases(seed):
    """Yield four shapes each of separate clusters, overlapping clusters and noise.

    Sizes are log-uniform over the ranges of the fixed cases. A shape is drawn again if it has fewer
    than five rows to a node, or would keep the peers busy for more than a few seconds.
    """
    rng = np.random.default_rng(seed)
    lowest, highest = np.log([(1_000, 3, 12, 10, 3), (150_000, 784, 60, 50, 20)])
    for kind, deviation in [("separate", 1), ("overlapping", 6), ("noise", None)] * 4:
        while True:
            n, d, side, epochs, k = (round(math.exp(x)) for x in rng.uniform(lowest, highest))
            if n >= 5 * side**2 and n * side**2 * (d + 50) * epochs <= 8e10:
                break
        X = rng.standard_normal((n, d))
        if deviation:
            X = deviation * X + rng.uniform(-10, 10, (k, d))[rng.integers(k, size=n)]
        yield f"{k} {kind} clusters" if deviation else kind, standardized(X), side, epochs


def same_arithmetic(side, epochs):
    """Return the map that does the batch peers' work: their lattice and σ, and every row."""
    sigma = side / 2, FINAL_SIGMA
    return SOM(side, topology="square", epochs=epochs, sigma=sigma, subsample=False, verbose=False)


def batch_peers(X, side, epochs):
    start = side / 2
    # fastersom reaches its final σ one epoch after the last.
    beyond = start * (FINAL_SIGMA / start) ** (epochs / (epochs - 1))
    theirs = fastersom.SOM(
        side, side, epochs, start, beyond, "sample", random_state=0, device="cpu"
    )
    return {
        "fastersom": lambda: theirs.fit(X).weights_,
        "ubukit": lambda: (
            ubukit.batch_som(
                X, (side, side), epochs=epochs, sigma=start, sigma_end=FINAL_SIGMA
            ).centers
        ),
    }


def time_peers(fits):
    """Return each peer's time and map. One that is over twice as slow as another runs just once."""
    times, maps = [], []
    for fit in fits.values():
        start = time.perf_counter()
        maps.append(fit())
        seconds = time.perf_counter() - start
        if seconds < 0.3 or seconds < 2 * min(times, default=math.inf):
            seconds = min(seconds, best_time(fit, 0.5)[0])
        times.append(seconds)
    return times, maps


def batch(title, cases, held):
    leads, names = Leads(held), ("somwidget", "fastersom", "ubukit")
    columns = *names, *leads.columns, "QE vs fastersom, ubukit", "TE of each"
    heading(title, "Data, rows × features, map, epochs", *columns)
    for kind, X, side, epochs in cases:
        som, (times, maps) = same_arithmetic(side, epochs), time_peers(batch_peers(X, side, epochs))
        ours, cells = leads.measure(som, X, min(times))
        errors, twists = zip(*(quality(X, w, side) for w in (som.prototypes_, *maps)), strict=True)
        line(
            describe(kind, X, side, epochs),
            *map(ms, (ours, *times)),
            *cells,
            ", ".join(f"{errors[0] / error - 1:+.1%}" for error in errors[1:]),
            ", ".join(f"{share:.0%}" for share in twists),
        )
    leads.summarize()
    print("A peer that takes over 0.3 s, and twice as long as an earlier one, is run only once.")


def fewest_epochs(X, side, error):
    """Return the fewest epochs of the peers' algorithm within 0.5% of a QE, and their QE."""

    @cache
    def reached(epochs):
        return same_arithmetic(side, epochs).fit(X).history_.quantization_error.iloc[-1]

    # More epochs give a lower QE, so the list can be halved.
    first = bisect_left(EPOCHS_TO_TRY[:-1], True, key=lambda n: reached(n) <= 1.005 * error)
    return EPOCHS_TO_TRY[first], reached(EPOCHS_TO_TRY[first])


def seconds_per_row(X, side):
    """Return what one more row costs each peer in an epoch, which leaves their fixed costs out."""
    times = []
    for n_rows in (TIMED_ROWS[0], *TIMED_ROWS):  # the first run warms them up
        for fit in batch_peers(X[:n_rows], side, TIMED_EPOCHS).values():
            start = time.perf_counter()
            fit()
            times.append(time.perf_counter() - start)
    _, few, many = np.reshape(times, (3, -1))
    return (many - few) / np.ptp(TIMED_ROWS) / TIMED_EPOCHS


def default():
    leads = Leads({})
    columns = "Map", "somwidget", "Peers' epochs", "Their QE", "fastersom", "ubukit", "Lead"
    heading("The default fit, which does less arithmetic", "Data", *columns)
    sizes = (1_000_000, 16), (100_000, 16), (100_000, 384)
    cases = [("overlapping", partial(blobs, n, d, 6)) for n, d in sizes]
    for kind, make in [*cases, ("noise", partial(noise, 500_000, 16))]:
        X = standardized(make())
        som = SOM(verbose=False).fit(X)
        side, error = som.lattice_.rows, som.history_.quantization_error.iloc[-1]
        epochs, reached = fewest_epochs(X, side, error)
        times = seconds_per_row(X, side) * len(X) * epochs
        ours, cells = leads.measure(som, X, min(times))
        name, excess = f"{kind} {len(X):,} × {X.shape[1]}", f"{reached / error - 1:+.1%}"
        line(name, f"{side}²", ms(ours), epochs, excess, *map(ms, times), *cells)
    leads.summarize()
    print(
        "The peers' epochs are the fewest with which their algorithm, run by somwidget on all rows "
        "from a PCA start, comes within 0.5% of our QE, and at most 50. Their times are estimates: "
        "what one more row costs them in an epoch, times the rows and the epochs."
    )


def online_peers(X, side, epochs):
    steps, wide, sparse = epochs * len(X), X.astype(np.float64), csr_matrix(X)

    def with_numbasom():
        with contextlib.redirect_stdout(io.StringIO()):
            return numbasom.SOM((side, side)).train(wide, steps)

    def with_sparse_som():
        som = sparse_som.Som(side, side, X.shape[1])
        som.train(sparse, tmax=steps)
        return som.codebook

    def with_minisom():
        som = minisom.MiniSom(side, side, X.shape[1], sigma=side / 2, random_seed=0)
        som.train(X, steps, random_order=True)
        return som.get_weights()

    return {
        "NumbaSOM": with_numbasom,
        "sparse-som": with_sparse_som,
        "pyFlowSOM": lambda: pyFlowSOM.som(wide, side, side, rlen=epochs),
        "MiniSom": with_minisom,
    }


def online(held):
    leads, names = Leads(held), ("somwidget", "NumbaSOM", "sparse-som", "pyFlowSOM", "MiniSom")
    heading(
        "Online fit", "Data", *names, *leads.columns, "Over MiniSom", "QE of each", "TE of each"
    )
    cases = [("clustered", clustered(n, d), side, epochs) for n, d, side, epochs in ONLINE_SIZES]
    cases += [("noise", noise(5_000, 16), 20, 5), ("digits", real_tables()["digits"], 15, 10)]
    for kind, X, side, epochs in cases:
        som = SOM(side, topology="square", algorithm="online", epochs=epochs, random_state=0)
        peers = online_peers(X, side, epochs)
        peers["NumbaSOM"]()  # It compiles first.
        times, maps = time_peers(peers)
        ours, cells = leads.measure(som.set_params(subsample=False), X, min(times))
        errors, twists = zip(*(quality(X, w, side) for w in (som.prototypes_, *maps)), strict=True)
        line(
            describe(kind, X, side, epochs),
            *map(ms, (ours, *times)),
            *cells,
            f"{times[-1] / ours:.0f}×",
            ", ".join(f"{error:.2f}" for error in errors),
            ", ".join(f"{share:.0%}" for share in twists),
        )
    leads.summarize()


def reference_search(X, nodes, metric, p):
    if metric != "dtw":
        options = {"p": p} if metric == "minkowski" else {}
        return cdist(X, nodes, metric.replace("manhattan", "cityblock"), **options).argmin(axis=1)
    block = ((0, len(X)), (len(X), len(X) + len(nodes)))
    table = dtw.distance_matrix_fast(np.vstack([X, nodes]), block=block, compact=True)
    return np.reshape(table, (len(X), -1)).argmin(axis=1)


def predict():
    columns = ("somwidget", "SciPy or dtaidistance", "Lead", "Same winners")
    heading("Predict", "Metric, rows × features, nodes", *columns)
    cases = [("dtw", 3, 500, 64, 128), ("dtw", 3, 200, 150, 100)]
    for metric, p in [("manhattan", 3), ("chebyshev", 3), ("minkowski", 3), ("minkowski", 2.5)]:
        cases += [(metric, p, 20_000, 16, 400), (metric, p, 3_000, 100, 225)]
    for metric, p, n, d, n_nodes in cases:
        rows = noise(n + n_nodes, d).astype(np.float64)
        X, nodes = rows[:n], rows[n:]
        som = SOM.from_weights(nodes[None], metric=metric, p=p)
        ours, found = best_time(partial(som.predict, X), 0.3)
        theirs, expected = best_time(partial(reference_search, X, nodes, metric, p), 0.3)
        name = f"{metric} p={p}" if metric == "minkowski" else metric
        agreement = f"{np.mean(found == expected):.2%}"
        line(
            f"{name} {n:,} × {d}, {n_nodes}",
            ms(ours),
            ms(theirs),
            f"{theirs / ours:.0f}×",
            agreement,
        )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("tables", nargs="*")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    parser.add_argument("--lanes", type=int, nargs="+", choices=PROCESSORS, default=[])
    options, held = parser.parse_args(), {}
    drawn = f"Batch fit on shapes drawn from seed {options.seed}"
    tables = {
        "batch": lambda: batch("Batch fit", fixed_cases(), held),
        "shapes": lambda: batch(drawn, random_cases(options.seed), held),
        "default": default,
        "online": lambda: online(held),
        "predict": predict,
    }
    if not set(options.tables) <= set(tables):
        parser.error(f"the tables are {', '.join(tables)}")
    warnings.simplefilter("ignore", DeprecationWarning)  # pyFlowSOM's, about SciPy
    with contextlib.ExitStack() as stack:
        held |= {lanes: stack.enter_context(held_to(lanes)) for lanes in options.lanes}
        for name in options.tables or tables:
            start = time.perf_counter()
            tables[name]()
            print(f"\nThis table took {time.perf_counter() - start:.0f} s.")


if __name__ == "__main__":
    main()
