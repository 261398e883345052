import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from somwidget import features
from somwidget._backends.cpu import entropy
from somwidget.features import FeatureExtractor, windows

WITHOUT_MFCC = [name for name in features.NAMES if name != "mfcc"]


@pytest.fixture
def noise():
    return np.random.default_rng(0).standard_normal((6, 3, 300))


@pytest.fixture
def entropy_backend(backend, monkeypatch):
    monkeypatch.setattr(entropy, "can_compile", lambda: backend == "numba")


@pytest.mark.usefixtures("entropy_backend")
@pytest.mark.parametrize("case", range(3))
def test_features_match_the_reference(reference, case):
    case = reference["features"]["cases"][case]
    expected = {name: value for name, value in case["expected"].items() if name != "mfcc"}
    found = FeatureExtractor(list(expected), case["fs"], segment=256).transform(case["signal"])
    assert found.iloc[0].to_dict() == pytest.approx(expected, rel=1e-8, abs=1e-10)


def test_mfcc_matches_the_reference_even_beside_a_loud_window(reference):
    pytest.importorskip("librosa")
    for case in reference["features"]["cases"]:
        signal = np.array(case["signal"])
        found = FeatureExtractor("mfcc", case["fs"]).transform(np.stack([signal, 1e6 * signal]))
        assert list(found) == [f"mfcc_{i}" for i in range(13)]
        np.testing.assert_allclose(found.iloc[0], case["expected"]["mfcc"], atol=1e-4)


@pytest.mark.parametrize("count", ["plain", "compiled"])
@settings(max_examples=40)
@given(st.lists(st.integers(-3, 3), min_size=4, max_size=60), st.sampled_from([0, 0.5, 1, 2]))
def test_template_matches_equal_a_count_of_all_pairs(count, samples, radius):
    x = np.array(samples, dtype=float)
    templates = windows(x, 3, 1)
    gaps = np.abs(templates[:, None] - templates)[np.triu_indices(len(templates), 1)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(entropy, "can_compile", lambda: count == "compiled")
        short, long = entropy.count_matches(x[None], np.array([radius], dtype=float))
    assert short == (gaps[:, :2].max(axis=1) <= radius).sum()
    assert long == (gaps.max(axis=1) <= radius).sum()


def test_sample_entropy_is_zero_for_a_cycle_and_capped_without_a_match():
    extractor = FeatureExtractor("sample_entropy")
    assert extractor.transform([1, 5, 9] * 20).iloc[0, 0] == 0
    assert extractor.transform([0, 9, 3, 20, 7, 14]).iloc[0, 0] == pytest.approx(np.log(6))


@pytest.mark.parametrize("level", [0, 0.1, -4321.7])
def test_a_constant_window_has_no_shape_or_spectrum(level):
    found = FeatureExtractor(WITHOUT_MFCC, 100).transform(np.full(333, level)).iloc[0]
    assert found[["mean", "rms"]].tolist() == pytest.approx([level, abs(level)])
    assert (found.drop(["mean", "rms"]) == 0).all()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_rounding_in_a_ramp_is_not_complexity(dtype):
    ramp = np.linspace(0.1, 7.3, 200).astype(dtype)
    assert FeatureExtractor("hjorth_complexity").transform(ramp).iloc[0, 0] == 0


def test_int16_audio_does_not_overflow():
    loud = np.array([32767, -32768] * 100, dtype=np.int16)
    extractor = FeatureExtractor(WITHOUT_MFCC, 8000)
    pd.testing.assert_frame_equal(extractor.transform(loud), extractor.transform(loud * 1.0))
    assert extractor.transform(loud)["peak_to_peak"][0] == 65535


def test_a_tone_on_a_band_edge_keeps_all_its_power():
    tone = np.sin(2 * np.pi * 8 * np.arange(2000) / 100)
    found = FeatureExtractor(["theta_power", "alpha_power", "wide_power"], 100)
    theta, alpha, wide = found.set_params(bands={"wide": (4, 13)}).transform(tone).iloc[0]
    assert theta + alpha == pytest.approx(wide) == pytest.approx(0.5, rel=0.01)


@pytest.mark.parametrize("fs", [128, 250, 1000, 4000, 44_100])
def test_a_signal_has_the_same_spectrum_at_any_sampling_rate(fs):
    time = np.arange(2 * fs) / fs
    signal = np.sin(2 * np.pi * 10 * time) + 0.5 * np.sin(2 * np.pi * 2 * time)
    found = FeatureExtractor(features.SPECTRAL, fs).transform(signal).iloc[0]
    # A sine's power is half its squared amplitude. Hann's window spreads it as 1:4:1 over bins.
    shares = np.outer([0.2, 0.8], [1 / 6, 4 / 6, 1 / 6])
    expected = dict.fromkeys(features.SPECTRAL, 0) | {
        "alpha_power": 0.5,
        "delta_power": 0.125,
        "spectral_power": 0.625,
        "dominant_frequency": 10,
        "spectral_centroid": 0.2 * 2 + 0.8 * 10,
        "spectral_rolloff": 10,
        "spectral_entropy": -(shares * np.log(shares)).sum(),
    }
    assert found.to_dict() == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("fs", [4, 250])
def test_narrow_bands_are_told_apart(fs):
    breathing = np.sin(2 * np.pi * 0.1 * np.arange(300 * fs) / fs)
    bands = {"low": (0.04, 0.15), "high": (0.15, 0.4)}
    found = FeatureExtractor(["low_power", "high_power"], fs, bands=bands).transform(breathing)
    assert found.iloc[0].tolist() == pytest.approx([0.5, 0], abs=0.01)


def test_longer_segments_resolve_finer():
    tone = np.sin(2 * np.pi * 10.25 * np.arange(2048) / 256)
    extractor = FeatureExtractor("dominant_frequency", 256, segment=1024)
    assert extractor.transform(tone).iloc[0, 0] == 10.25


def test_channels_are_measured_apart_and_named(noise):
    table = FeatureExtractor(channels=["Fz", "Cz", "Pz"]).transform(noise)
    alone = FeatureExtractor().transform(noise[:, 1])
    assert list(alone) == sorted(alone) == list(features.DEFAULT)
    pd.testing.assert_frame_equal(table.filter(like="Cz_"), alone.add_prefix("Cz_"))


def test_threads_and_batches_do_not_change_the_result():
    many = np.random.default_rng(0).standard_normal((1500, 256))
    one, two = (FeatureExtractor(WITHOUT_MFCC, 64, n_jobs=n).transform(many) for n in (1, 2))
    pd.testing.assert_frame_equal(one, two, check_exact=True)
    last = FeatureExtractor(WITHOUT_MFCC, 64).transform(many[-1])
    np.testing.assert_allclose(one.iloc[-1], last.iloc[0])


def test_windows_may_differ_in_length(noise):
    ragged = [noise[0, 0], noise[1, 0, :50], noise[2, 0]]
    found = FeatureExtractor("std").transform(ragged)["std"]
    np.testing.assert_allclose(found, [window.std() for window in ragged])


def test_a_gap_blanks_only_its_own_channel_and_the_input_stays(noise):
    noise[2, 1, 7] = np.nan
    before = noise.copy()
    table = FeatureExtractor(WITHOUT_MFCC, 100).transform(noise)
    assert table.isna().sum().sum() == table.filter(like="ch1_").iloc[2].isna().sum() == 23
    np.testing.assert_array_equal(noise, before)
    masked = FeatureExtractor(WITHOUT_MFCC, 100).transform(np.ma.masked_invalid(noise))
    pd.testing.assert_frame_equal(masked, table)


def test_a_table_of_windows_keeps_its_index(noise):
    frame = pd.DataFrame(noise[:, 0], index=list("uvwxyz")).convert_dtypes()
    found = FeatureExtractor("mean").transform(frame)["mean"]
    assert found.to_dict() == pytest.approx(frame.mean(axis=1).to_dict())


def test_it_names_its_columns_in_a_pipeline(noise):
    pipeline = clone(make_pipeline(FeatureExtractor(["rms"]), StandardScaler()))
    table = pipeline.set_output(transform="pandas").fit_transform(noise)
    assert list(table) == list(pipeline.get_feature_names_out()) == [f"ch{i}_rms" for i in range(3)]
    with pytest.raises(ValueError, match="2 channels, but fit saw 3"):
        pipeline.transform(noise[:, :2])


@pytest.mark.parametrize(
    ("options", "X", "message"),
    [
        ({"features": ["alpha_power"]}, np.ones(9), "needs the sampling rate"),
        ({"features": ["alpha"]}, np.ones(9), "no feature 'alpha'.*alpha_power"),
        ({"features": ["rms", "rms"]}, np.ones(9), "each once"),
        ({"fs": 0}, np.ones(9), "positive"),
        ({"segment": 2.5}, np.ones(9), "whole number"),
        ({"bands": {"mu": (12, 8)}}, np.ones(9), "low < high"),
        ({"channels": ["a", "b"]}, np.ones((2, 9)), "2 names, but X has 1"),
        ({}, np.ones((50, 3)), "at least 4 samples, got 3"),
        ({}, np.zeros(500_001), "up to 500,000 samples"),
        ({}, [[1, 2, 3, 4], [1, 2, np.inf, 4]], "Window 1 .* inf"),
        ({}, np.ones(9) * 1j, "real numbers"),
        ({}, pd.DataFrame({"a": ["x"], "b": [1]}), "real numbers"),
        ({}, np.ones((0, 9)), "hold a sample"),
        ({}, [np.ones((2, 9)), np.ones((3, 9))], "same channels"),
    ],
)
def test_bad_input_is_explained(options, X, message):
    with pytest.raises((ValueError, TypeError), match=message):
        FeatureExtractor(**options).transform(X)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr(features._extractor, "find_spec", lambda _: None)
    with pytest.raises(ImportError, match=r"somwidget\[audio\]"):
        FeatureExtractor("mfcc", 8000).transform(np.ones(99))


def test_sample_entropy_needs_no_numba():
    code = (
        "import sys; sys.modules['numba'] = None\n"
        "from somwidget.features import FeatureExtractor\n"
        "print(FeatureExtractor('sample_entropy').transform([1, 2, 1, 2, 1, 2, 3]).iloc[0, 0])"
    )
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout
    assert float(printed) == pytest.approx(np.log(4 / 2))


def test_windows_are_views_with_time_last():
    signal = np.arange(40).reshape(20, 2)
    cut = windows(signal, 8, 5)
    assert cut.shape == (3, 2, 8)
    assert np.shares_memory(cut, signal)
    assert not cut.flags.writeable
    np.testing.assert_array_equal(cut[2, 1], signal[10:18, 1])
    with pytest.raises(ValueError, match=r"signal\.T"):
        windows(signal.T, 8)


def test_overlapping_windows_are_never_all_copied():
    cut = windows(np.random.default_rng(0).random(30_000), 1000, 1)
    tracemalloc.start()
    FeatureExtractor("rms", n_jobs=1).transform(cut)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < cut.nbytes / 20


def test_real_eeg_and_audio_give_finite_features(shared_data):
    eeg = np.load(shared_data / "signals" / "eeg_eye_state.npz")
    extractor = FeatureExtractor(WITHOUT_MFCC, eeg["fs"], channels=eeg["channel"])
    table = extractor.transform(windows(eeg["X"], 256, 128))
    assert table.shape == (116, 14 * 23)
    assert np.isfinite(table).all(axis=None)
    clips = np.load(shared_data / "signals" / "audio_clips.npz")
    extractor = FeatureExtractor("spectral_centroid", clips["fs"])
    robin, whale = extractor.transform([clips["robin"], clips["whale"]])["spectral_centroid"]
    assert robin > 3 * whale
