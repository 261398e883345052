"""The formulas, each for a whole batch of windows at once."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from types import MappingProxyType

import numpy as np

from .._backends import count_template_matches
from .._types import Floats

BANDS: Mapping[str, tuple[float, float]] = MappingProxyType(
    {"delta": (0.5, 4), "theta": (4, 8), "alpha": (8, 13), "beta": (13, 30), "gamma": (30, 100)}
)
N_MELS = 128
_MFCC_FRAME = 2048


@dataclass
class Batch:
    """Finite float64 windows of one length, and what several features share, computed once."""

    x: Floats  # (windows, samples)
    fs: float
    segment: int
    precision: float  # of the type that the samples came in

    @cached_property
    def centred(self) -> Floats:
        """The windows without their means; exactly zero where a window is constant."""
        return _centre(self.x)

    @cached_property
    def variance(self) -> Floats:
        """The population variance."""
        return _mean_product(self.centred, self.centred)

    @cached_property
    def standardised(self) -> Floats:
        """The windows' z-scores."""
        return self.centred * _ratio(np.ones(len(self.x)), np.sqrt(self.variance))[:, None]

    @cached_property
    def squared_scores(self) -> Floats:
        """The squares of the z-scores."""
        return np.square(self.standardised)

    @cached_property
    def steps(self) -> Floats:
        """The first difference."""
        return np.diff(self.x)

    @cached_property
    def step_variance(self) -> Floats:
        """The variance of the first difference, where that is more than a ramp's rounding."""
        variance = _variance(self.steps)
        rounding = self.precision**2 * _mean_product(self.x, self.x)
        return np.where(variance > rounding, variance, 0)

    @cached_property
    def mobility(self) -> Floats:
        """Hjorth's mobility."""
        return np.sqrt(_ratio(self.step_variance, self.variance))

    @cached_property
    def spectrum(self) -> tuple[Floats, Floats]:
        """The frequencies and Welch's density at each, shapes (bins,) and (windows, bins)."""
        from scipy.signal import welch

        return welch(self.centred, self.fs, nperseg=self.segment)

    @cached_property
    def shares(self) -> Floats:
        """The density as shares of its sum."""
        density = self.spectrum[1]
        return _ratio(density, density.sum(axis=1, keepdims=True))


def band_power(batch: Batch, low: float, high: float) -> Floats:
    """Integrate the linearly interpolated density between exact edges, cut at the last bin."""
    frequencies, density = batch.spectrum
    width = frequencies[1]
    # Each bin contributes the part of its triangle that lies between the edges.
    reach = ((np.clip([[low], [high]], 0, frequencies[-1]) - frequencies) / width).clip(-1, 1)
    below = reach - reach * np.abs(reach) / 2
    power: Floats = np.einsum("wf,f->w", density, (below[1] - below[0]) * width)
    return power


def mfcc(batch: Batch, n_mfcc: int) -> Floats:
    """Return the mean over frames of each cepstral coefficient, shape (windows, n_mfcc)."""
    import librosa

    # Padded here because librosa warns about a window shorter than its frame.
    padded = np.pad(batch.x, ((0, 0), (_MFCC_FRAME // 2,) * 2))
    mel = librosa.feature.melspectrogram(
        y=padded, sr=batch.fs, n_fft=_MFCC_FRAME, hop_length=512, n_mels=N_MELS, center=False
    )
    # librosa's own floor hangs from the loudest window of a batch, which would couple them.
    decibels = librosa.power_to_db(mel, top_db=None)
    floored = np.maximum(decibels, decibels.max(axis=(1, 2), keepdims=True) - 80)
    return librosa.feature.mfcc(S=floored.mean(axis=2, keepdims=True), n_mfcc=n_mfcc)[..., 0]


def _kurtosis(batch: Batch) -> Floats:
    fourth = _mean_product(batch.squared_scores, batch.squared_scores)
    return np.where(batch.variance > 0, fourth - 3, 0)


def _complexity(batch: Batch) -> Floats:
    step_mobility = np.sqrt(_ratio(_variance(np.diff(batch.steps)), batch.step_variance))
    return _ratio(step_mobility, batch.mobility)


def _sample_entropy(batch: Batch) -> Floats:
    short, long = count_template_matches(batch.x, 0.2 * np.sqrt(batch.variance))
    starts = batch.x.shape[1] - 2
    # Without a match the entropy is undefined; the cap is the most that one match could give.
    odds: Floats = np.where(long > 0, short / np.maximum(long, 1), starts * (starts - 1) / 2)
    return np.log(odds)


def _spectral_entropy(batch: Batch) -> Floats:
    from scipy.special import entr

    entropy: Floats = entr(batch.shares).sum(axis=1)
    return entropy


def _centre(x: Floats) -> Floats:
    shifted = x - x[:, :1]
    shifted -= shifted.mean(axis=1, keepdims=True)
    return shifted


def _variance(x: Floats) -> Floats:
    centred = _centre(x)
    return _mean_product(centred, centred)


def _mean_product(a: Floats, b: Floats) -> Floats:
    mean: Floats = np.einsum("ws,ws->w", a, b) / a.shape[1]
    return mean


def _ratio(top: Floats, bottom: Floats) -> Floats:
    ratio: Floats = np.divide(top, bottom, out=np.zeros_like(top), where=bottom > 0)
    return ratio


Measure = Callable[[Batch], Floats]
_STATISTICAL: dict[str, Measure] = {
    "mean": lambda b: b.x.mean(axis=1),
    "std": lambda b: np.sqrt(b.variance),
    "var": lambda b: b.variance,
    "skewness": lambda b: _mean_product(b.squared_scores, b.standardised),
    "kurtosis": _kurtosis,
    "rms": lambda b: np.sqrt(_mean_product(b.x, b.x)),
    "peak_to_peak": lambda b: np.ptp(b.x, axis=1),
    "zero_crossing_rate": lambda b: np.abs(np.diff(np.sign(b.x))).mean(axis=1) / 2,
    "line_length": lambda b: np.abs(b.steps).sum(axis=1),
}
_COMPLEXITY: dict[str, Measure] = {
    "hjorth_activity": lambda b: b.variance,
    "hjorth_mobility": lambda b: b.mobility,
    "hjorth_complexity": _complexity,
    "sample_entropy": _sample_entropy,
}
_SPECTRAL: dict[str, Measure] = {
    "spectral_power": lambda b: band_power(b, 0, np.inf),
    "dominant_frequency": lambda b: b.spectrum[0][b.spectrum[1].argmax(axis=1)],
    "spectral_entropy": _spectral_entropy,
    "spectral_centroid": lambda b: np.einsum("wf,f->w", b.shares, b.spectrum[0]),
    "spectral_rolloff": lambda b: b.spectrum[0][(b.shares.cumsum(axis=1) >= 0.85).argmax(axis=1)],
}
MEASURES = _STATISTICAL | _COMPLEXITY | _SPECTRAL

STATISTICAL = tuple(_STATISTICAL)
COMPLEXITY = tuple(_COMPLEXITY)
SPECTRAL = (*_SPECTRAL, *(f"{band}_power" for band in BANDS))
DEFAULT = tuple(sorted(STATISTICAL + COMPLEXITY))
NAMES = (*STATISTICAL, *COMPLEXITY, *SPECTRAL, "mfcc")
