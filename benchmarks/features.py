"""FeatureExtractor against a per-window loop over SciPy and antropy, on every feature but MFCC.

Run with ``python benchmarks/features.py``.
"""

import time

import antropy
import numpy as np
from scipy import signal, stats

from somwidget import features

N_WINDOWS, N_SAMPLES, FS, TARGET = 10_000, 512, 256, 10
NAMES = [name for name in features.NAMES if name != "mfcc"]


def one_window(x):
    """Measure a window as a careful user would: one spectrum, then one call for each feature."""
    frequencies, density = signal.welch(x, FS, nperseg=256)
    shares, variance = density / density.sum(), x.var()
    inside = [(low <= frequencies) & (frequencies <= high) for low, high in features.BANDS.values()]
    fine = np.linspace(0.5, 1, 2)  # the only band edge that falls between two bins
    bands = [np.trapezoid(density[band], frequencies[band]) for band in inside]
    bands[0] += np.trapezoid(np.interp(fine, frequencies, density), fine)
    return [
        *(x.mean(), np.sqrt(variance), variance, stats.skew(x), stats.kurtosis(x)),
        *(np.sqrt(np.mean(x**2)), np.ptp(x), antropy.num_zerocross(x) / (len(x) - 1)),
        *(np.abs(np.diff(x)).sum(), variance, *antropy.hjorth_params(x), antropy.sample_entropy(x)),
        *(np.trapezoid(density, frequencies), frequencies[density.argmax()]),
        *(-shares @ np.log(shares), shares @ frequencies),
        frequencies[np.searchsorted(shares.cumsum(), 0.85)],
        *bands,
    ]


def timed(function, windows):
    function(windows[:10])
    start = time.perf_counter()
    result = function(windows)
    return time.perf_counter() - start, np.asarray(result)


def main():
    noise = np.random.default_rng(0).standard_normal((N_WINDOWS, N_SAMPLES))
    windows = signal.lfilter([1], [1, -0.9], noise)
    print(f"{N_WINDOWS:,} windows of {N_SAMPLES} samples, {len(NAMES)} features, one warm run each")
    loop, expected = timed(lambda some: [one_window(x) for x in some], windows)
    print(f"{'SciPy and antropy loop':<28}{loop:7.2f} s")
    for title, n_jobs in (("one thread", 1), ("all cores", None)):
        ours, found = timed(
            features.FeatureExtractor(NAMES, FS, segment=256, n_jobs=n_jobs).transform, windows
        )
        np.testing.assert_allclose(found, expected, rtol=1e-8, atol=1e-10)
        print(f"{'somwidget, ' + title:<28}{ours:7.2f} s  {loop / ours:5.1f}x  (target {TARGET}x)")
    print("All values agree with the loop's to 1e-8.")


if __name__ == "__main__":
    main()
