import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from somwidget import ALGORITHMS, METRICS, SOM, TemporalSOM

TIME = np.linspace(0, 25, 600)[:, None]
X = np.sin(TIME + np.arange(6)) + np.random.default_rng(0).normal(0, 0.3, (600, 6))


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("metric", METRICS)
def test_the_default_path_moves(metric, algorithm):
    som = TemporalSOM(6, metric=metric, algorithm=algorithm, epochs=8).fit(X)
    assert len(np.unique(som.labels_)) > 15
    assert_array_equal(som.labels_, som.predict(X))


def test_context_steadies_the_path_and_vanishes_at_zero():
    plain = SOM(6).fit(X)
    steady = TemporalSOM(6, context_influence=0.4).fit(X)
    assert steady.trajectory(X).mean_path_length < 0.8 * plain.trajectory(X).mean_path_length
    assert_array_equal(TemporalSOM(6, context_influence=0).fit(X).labels_, plain.labels_)


def test_context_never_crosses_sequences_or_calls(backend):
    som = TemporalSOM(6, context_influence=0.45, epochs=3, backend=backend)
    rows, lengths = np.random.default_rng(0).permutation(X), [10] * 60
    apart = np.concatenate(
        [som.fit(rows, lengths=lengths).predict(rows[:10])]
        + [som.predict(part) for part in np.split(rows[10:], 59)]
    )
    assert_array_equal(som.labels_, apart)
    assert_array_equal(som.predict(rows, lengths), apart)
    assert (som.predict(rows) != apart).any()


def test_a_live_stream_keeps_its_context_until_reset():
    frame = pd.DataFrame(X, columns=list("abcdef"))
    som = TemporalSOM(6, context_influence=0.45, epochs=3).fit(frame)
    first = [som.step(row) for row in X[:50]]
    som.predict(X[300:])
    second = [som.step(row[::-1]) for _, row in frame[50:100].iterrows()]
    assert first + second == som.predict(X[:100]).tolist()
    som.reset_context()
    assert [som.step(row) for row in frame[400:450].to_dict("records")] == som.predict(
        X[400:450]
    ).tolist()


def test_a_freezing_influence_is_refused_with_the_reason():
    with pytest.raises(ValueError, match=r"below 0.5.*freeze"):
        TemporalSOM(context_influence=0.5).fit(X)


@pytest.mark.parametrize(("weight", "influence"), [(0.5, 0.2), (0.9, 0.49), (0.0, 0.3)])
def test_threads_match_a_long_sequence_as_one_does(weight, influence, monkeypatch):
    monkeypatch.setattr("somwidget._backends.cpu.parallel.thread_pool.usable_cores", lambda: 3)
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(20_000, 6))
    rows[6500:6700] = np.nan  # the context must be carried over these, not guessed
    params = {"context_weight": weight, "context_influence": influence}
    weights = rng.normal(size=(20, 20, 6))
    one, three, plain = (
        TemporalSOM.from_weights(weights, **params, **more)
        for more in ({"n_jobs": 1}, {"n_jobs": 3}, {"backend": "numpy"})
    )
    lengths = [13_300, 6700]
    for serial, parallel in zip(one.match(rows, lengths), three.match(rows, lengths), strict=True):
        np.testing.assert_array_equal(parallel, serial)
    for compiled, expected in zip(one.match(rows[:500]), plain.match(rows[:500]), strict=True):
        np.testing.assert_allclose(compiled, expected, rtol=1e-5)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_small_map_with_a_context_keeps_the_usual_final_sigma(algorithm):
    finals = [
        TemporalSOM(3, context_influence=influence, algorithm=algorithm).fit(X).history_["sigma"]
        for influence in (0, 0.2)
    ]
    assert [sigmas.iloc[-1] for sigmas in finals] == pytest.approx([0.3, 0.8], abs=0.01)
