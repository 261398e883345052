"""The transformer from windows to a table of named features."""

import math
from collections.abc import Iterable, Mapping, Sequence
from importlib.util import find_spec
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

from .._backends import run_in_threads
from .._types import Array, Floats
from ._measures import (
    BANDS,
    COMPLEXITY,
    DEFAULT,
    MEASURES,
    N_MELS,
    STATISTICAL,
    Batch,
    band_power,
    mfcc,
)
from ._windows import check_whole, read_windows

MAX_ENTROPY_SAMPLES = 500_000  # the time grows with the square of a window's length
_MAX_SAMPLE = 1e100  # sums of squares must stay finite
_BATCH_SAMPLES = 2**17  # a batch and its intermediates stay in the cache
# Welch's segments last a fixed time, so that a signal has one spectrum at any sampling rate.
_BINS_PER_BAND = 7  # gives the narrowest usual band, delta, segments of two seconds
_MIN_SEGMENT = 256  # samples; slow signals, such as one reading an hour, still get a spectrum
_SHORTEST = {
    "mean": 1,
    "rms": 1,
    "hjorth_mobility": 3,
    "hjorth_complexity": 4,
    "sample_entropy": 4,
}


class FeatureExtractor(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Measure windows of a signal, giving one row of named features for each.

    Nothing is learned, so `transform` works without `fit`. A window with a gap (NaN) gets NaN for
    that channel's features. A constant window gets 0 for every ratio and entropy.

    Parameters
    ----------
    features : list of str, optional
        Any of `somwidget.features.NAMES`, in the order wanted. The default is the 13 that need no
        sampling rate, in alphabetical order. "mfcc" needs the extra ``somwidget[audio]``.
    fs : float, optional
        Samples per second. The spectral features and "mfcc" need it.
    channels : list of str, optional
        Names that prefix each channel's columns. Several channels are "ch0", "ch1"... by default.
    segment : int, optional
        Samples in a segment of Welch's spectrum, whose bins are ``fs / segment`` Hz apart. The
        default is two seconds and at least 256 samples, and longer if a band is under 3.5 Hz wide.
        No segment is longer than the window.
    bands : dict, optional
        Edges in Hz that add to or replace `BANDS`: ``{"mu": (8, 12)}`` offers "mu_power".
    n_mfcc : int
        The number of cepstral coefficients, "mfcc_0" onwards.
    n_jobs : int, optional
        Threads, all cores by default. The result does not depend on it.

    Examples
    --------
    >>> FeatureExtractor(["mean", "line_length"]).transform([1, 3, 2, 6])
       mean  line_length
    0   3.0          7.0
    """

    def __init__(
        self,
        features: Sequence[str] | None = None,
        fs: float | None = None,
        *,
        channels: Sequence[str] | None = None,
        segment: int | None = None,
        bands: Mapping[str, tuple[float, float]] | None = None,
        n_mfcc: int = 13,
        n_jobs: int | None = None,
    ) -> None:
        self.features = features
        self.fs = fs
        self.channels = channels
        self.segment = segment
        self.bands = bands
        self.n_mfcc = n_mfcc
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:  # noqa: ARG002
        """Check the parameters against `X`, and note its number of channels.

        Parameters
        ----------
        X : array, DataFrame or list
            Windows, as for `transform`.
        y : None
            Ignored.

        Returns
        -------
        self
        """
        self.n_channels_: int = self._read(X)[0][1].shape[1]
        return self

    def transform(self, X: Any) -> pd.DataFrame:
        """Return a row of features for each window, channel after channel.

        Parameters
        ----------
        X : array, DataFrame or list
            One window (samples,), many (windows, samples), many of several channels
            (windows, channels, samples), or a list of windows that differ in length.

        Returns
        -------
        DataFrame of shape (windows, channels × features)
            On the index of `X`, if it has one.
        """
        groups = self._read(X)
        n_channels = groups[0][1].shape[1]
        if n_channels != getattr(self, "n_channels_", n_channels):
            raise ValueError(f"X has {n_channels} channels, but fit saw {self.n_channels_}.")
        columns = self._columns(n_channels)
        table = np.empty((sum(len(positions) for positions, _ in groups), len(columns)))
        for positions, block in groups:
            table[positions] = self._measure_block(block, positions).reshape(len(block), -1)
        is_table = isinstance(X, pd.DataFrame) or (isinstance(X, pd.Series) and X.dtype == object)
        return pd.DataFrame(table, X.index if is_table else None, columns, copy=False)

    def get_feature_names_out(self, input_features: Any = None) -> Array:  # noqa: ARG002
        """Return the names of the columns that `transform` gives.

        Parameters
        ----------
        input_features : None
            Ignored.

        Returns
        -------
        ndarray of str
        """
        named = 1 if self.channels is None else len(self.channels)
        return np.array(self._columns(getattr(self, "n_channels_", named)), dtype=object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.allow_nan = tags.input_tags.three_d_array = True
        return tags

    def _measure_block(self, block: Array, positions: Array) -> Floats:
        """Measure every channel of every window, shape (windows × channels, features)."""
        n_windows, n_channels, n_samples = block.shape
        names, bands = self._names(), self._bands()
        segment = self._segment(n_samples)
        precision = float(np.finfo(np.float32 if block.dtype == np.float32 else np.float64).eps)
        result = np.empty((n_windows * n_channels, len(self._columns_of_a_channel())))
        # MFCC pads each window to a whole frame.
        size = max(1, _BATCH_SAMPLES // (n_samples + 2048 * ("mfcc" in names)))

        def measure(start: int, stop: int) -> None:
            for first in range(start * size, stop * size, size):
                rows = np.arange(first, min(first + size, len(result)))
                x = np.ascontiguousarray(block[np.divmod(rows, n_channels)], dtype=np.float64)
                gaps = _blank_gaps(x, positions[rows // n_channels])
                batch = Batch(x, float(self.fs or 1), segment, precision)
                result[rows] = np.column_stack([self._measure(batch, n, bands) for n in names])
                result[rows[gaps]] = np.nan

        # The first batch runs alone, so that imports and compiling happen once.
        measure(0, 1)
        n_batches = math.ceil(len(result) / size)
        run_in_threads(lambda k: measure(k, k + 1), range(1, n_batches), 5e-3, self.n_jobs)
        return result

    def _segment(self, n_samples: int) -> int:
        """Return the samples in one of Welch's segments, enough to resolve the narrowest band."""
        narrowest = min(high - low for low, high in [*BANDS.values(), *self._bands().values()])
        needed = max(_MIN_SEGMENT, float(self.fs or 1) * _BINS_PER_BAND / narrowest)
        return round(min(self.segment or needed, n_samples))

    def _measure(self, batch: Batch, name: str, bands: Mapping[str, tuple[float, float]]) -> Floats:
        if name == "mfcc":
            return mfcc(batch, self.n_mfcc)
        return MEASURES[name](batch) if name in MEASURES else band_power(batch, *bands[name])

    def _read(self, X: Any) -> list[tuple[Array, Array]]:
        names = self._names()
        self._check_settings(names)
        groups = read_windows(X)
        self._columns(groups[0][1].shape[1])
        lengths = [block.shape[2] for _, block in groups]
        for name in names:
            if min(lengths) < _SHORTEST.get(name, 2):
                raise ValueError(
                    f"{name!r} needs windows of at least {_SHORTEST.get(name, 2)} samples, got "
                    f"{min(lengths)}. Samples run along the last axis: cut longer windows with "
                    "features.windows(signal, size), or leave this feature out."
                )
        if "sample_entropy" in names and max(lengths) > MAX_ENTROPY_SAMPLES:
            raise ValueError(
                f"'sample_entropy' takes windows of up to {MAX_ENTROPY_SAMPLES:,} samples, got "
                f"{max(lengths):,}. Cut the signal with features.windows(signal, size) first."
            )
        return groups

    def _check_settings(self, names: Sequence[str]) -> None:
        if self.segment is not None:
            check_whole("segment", self.segment, 2)
        check_whole("n_mfcc", self.n_mfcc, 1)
        if self.n_mfcc > N_MELS:
            raise ValueError(f"n_mfcc must be at most {N_MELS}, got {self.n_mfcc}.")
        if self.n_jobs is not None:
            check_whole("n_jobs", self.n_jobs, -1024)
        spectral = [name for name in names if name not in STATISTICAL + COMPLEXITY]
        if self.fs is None and spectral:
            raise ValueError(
                f"{spectral[0]!r} needs the sampling rate. Pass it in Hz, as in "
                "FeatureExtractor(features, fs=256)."
            )
        if self.fs is not None and not (_is_number(self.fs) and 0 < self.fs < math.inf):
            raise ValueError(f"fs must be a positive number of samples a second, got {self.fs!r}.")
        if "mfcc" in names and find_spec("librosa") is None:
            raise ImportError("'mfcc' needs librosa. Install it: pip install 'somwidget[audio]'")

    def _bands(self) -> dict[str, tuple[float, float]]:
        if not isinstance(self.bands, Mapping | None):
            raise TypeError(f"bands must be a dict such as {{'mu': (8, 12)}}, got {self.bands!r}.")
        bands = {f"{name}_power": edges for name, edges in {**BANDS, **(self.bands or {})}.items()}
        for name, edges in bands.items():
            is_pair = np.shape(edges) == (2,) and all(map(_is_number, edges))
            if not (is_pair and 0 <= edges[0] < edges[1]):
                raise ValueError(f"{name!r} needs edges 0 <= low < high in Hz, got {edges!r}.")
            if name in MEASURES:
                raise ValueError(f"{name!r} is a feature already. Give the band another name.")
        return bands

    def _names(self) -> list[str]:
        wanted = DEFAULT if self.features is None else self.features
        names = _distinct_names("features", wanted)
        choices = [*MEASURES, *self._bands(), "mfcc"]
        for name in names:
            if name not in choices:
                raise ValueError(
                    f"There is no feature {name!r}. Choose from: {', '.join(choices)}."
                )
        return names

    def _columns_of_a_channel(self) -> list[str]:
        cepstral = [f"mfcc_{i}" for i in range(self.n_mfcc)]
        return [c for name in self._names() for c in (cepstral if name == "mfcc" else [name])]

    def _columns(self, n_channels: int) -> list[str]:
        columns = self._columns_of_a_channel()
        if self.channels is None and n_channels == 1:
            return columns
        numbered = (f"ch{i}" for i in range(n_channels))
        channels = _distinct_names("channels", numbered if self.channels is None else self.channels)
        if len(channels) != n_channels:
            raise ValueError(
                f"channels has {len(channels)} names, but X has {n_channels} channels. Several "
                "channels take the shape (windows, channels, samples), as features.windows gives."
            )
        return [f"{channel}_{column}" for channel in channels for column in columns]


def _is_number(value: object) -> bool:
    if isinstance(value, np.ndarray) and value.ndim == 0:  # as a .npz file holds a scalar
        value = value.item()
    return isinstance(value, Real) and not isinstance(value, bool)


def _distinct_names(parameter: str, given: Iterable[object]) -> list[str]:
    if not isinstance(given, Iterable):
        raise TypeError(f"{parameter} must be a list of names, got {given!r}.")
    names = [str(name) for name in ([given] if isinstance(given, str) else given)]
    if not names or len(set(names)) < len(names):
        raise ValueError(f"{parameter} must list at least one name, each once, got {names}.")
    return sorted(names) if isinstance(given, set | frozenset) else names


def _blank_gaps(x: Floats, positions: Array) -> Array:
    """Zero the rows of `x` that have a gap, and return which they are."""
    largest = np.abs(x).max(axis=1)
    gaps: Array = np.isnan(largest)
    if (largest > _MAX_SAMPLE).any():
        row = np.nanargmax(largest)
        raise ValueError(
            f"Window {positions[row]} holds a sample of size {largest[row]}. Samples must be "
            f"finite and below {_MAX_SAMPLE}; write a gap as NaN."
        )
    x[gaps] = 0
    return gaps
