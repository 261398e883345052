"""Values from independent libraries, on both backends."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from somwidget import SOM, TemporalSOM

FLOAT32 = {"rtol": 2e-5, "atol": 2e-6}
METRICS = {
    "minkowski_p3": {"metric": "minkowski", "p": 3},
    "dtw_band_1": {"metric": "dtw", "dtw_band": 1},
    "dtw_band_2": {"metric": "dtw", "dtw_band": 2},
    "correlation_abs": {"metric": "abs_correlation"},
    "cross_correlation_abs": {"metric": "abs_cross_correlation"},
}


@pytest.fixture
def case(reference):
    return reference["map"]


def test_distances(reference, backend):
    for pair in reference["distances"]["cases"]:
        for name, expected in (pair["expected"] | pair["variants"]).items():
            params = METRICS.get(name, {"metric": name})
            som = SOM.from_weights([[pair["b"]]], backend=backend, **params)
            found = som.transform([pair["a"]])[0, 0], som.quantization_error([pair["a"]])
            assert_allclose(found, expected, err_msg=f"{name}, {pair['name']}", **FLOAT32)


def test_scalings(reference, backend):
    for table in reference["normalisations"]["cases"]:
        for name, expected in table["expected"].items():
            som = SOM(1, scaling=name.replace("01scale", "minmax"), epochs=1, backend=backend)
            scaler = som.fit(table["train"]).scaler_
            for part in ("train", "new"):
                assert_allclose(scaler.transform(table[part]), expected[part], atol=1e-10)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
def test_assignment(case, backend, metric):
    expected, X = case["assignment"]["expected"][metric], case["data"]
    square, hexagonal = (
        SOM.from_weights(case["codebook"], metric=metric, topology=topology, backend=backend)
        for topology in ("square", "hex")
    )
    best, second, distance = square.match(X)
    assert_array_equal(best, expected["bmu"])
    assert_array_equal(second, expected["second_bmu"])
    assert_allclose(distance, expected["bmu_distance"], **FLOAT32)
    assert_array_equal(square.hits(X), expected["hits"])
    assert square.quantization_error(X) == pytest.approx(expected["quantization_error"], 1e-5)
    assert expected["topographic_error"] == {
        "square_4": square.topographic_error(X, diagonal=False),
        "square_8": square.topographic_error(X),
        "hex_6": hexagonal.topographic_error(X),
    }


def test_umatrix(case):
    square = SOM.from_weights(case["codebook"], topology="square")
    hexagonal = SOM.from_weights(case["codebook"])
    assert_allclose(square.umatrix(), case["u_matrix"]["expected"]["square_4"], **FLOAT32)
    assert_allclose(hexagonal.umatrix(), case["u_matrix"]["expected"]["hex_6"], **FLOAT32)
    assert_allclose(square.umatrix(expanded=True), case["u_matrix_expanded"]["expected"], **FLOAT32)
    assert_allclose(hexagonal.lattice_.positions, case["hex_positions"])


def test_node_errors_and_labels(case, backend):
    som = SOM.from_weights(case["codebook"], backend=backend)
    errors = som.node_errors(case["data"])
    for name, expected in case["node_errors"]["expected"].items():
        column = errors[name.removesuffix("_percent")]
        assert_allclose(column, np.array(expected, float).ravel(), **FLOAT32)
    labels = som.label_nodes(case["data"], case["labels"])
    assert labels.tolist() == case["majority_label"]["expected"]


@pytest.mark.parametrize("topology", ["square", "hex"])
def test_one_training_step(case, backend, topology):
    expected = case["training_step"]["expected"][topology]
    shared = {"init": case["codebook"], "topology": topology, "scaling": "none", "epochs": 1}
    online = SOM(algorithm="online", learning_rate=0.4, sigma=1.3, backend=backend, **shared)
    batch = SOM(learning_rate=0.5, sigma=2.1, backend=backend, **shared)
    assert_allclose(online.fit(case["data"][:1]).weights_, expected["online"], **FLOAT32)
    assert_allclose(batch.fit(case["data"]).weights_, expected["batch"], **FLOAT32)


def test_temporal_winners(case, backend):
    temporal = case["temporal_bmus"]
    context = {name: temporal[name] for name in ("context_weight", "context_influence")}
    som = TemporalSOM.from_weights(case["codebook"], backend=backend, **context)
    assert temporal["expected"]["bmu"] != case["assignment"]["expected"]["euclidean"]["bmu"]
    assert som.predict(case["data"]).tolist() == temporal["expected"]["bmu"]
    assert [som.step(row) for row in case["data"]] == temporal["expected"]["bmu"]


def test_two_node_tutorial(reference, backend):
    tutorial = reference["tutorial"]
    X, expected = tutorial["data"], tutorial["expected"]
    shared = {"algorithm": "online", "shuffle": False, "sigma": 0, "scaling": "none"}
    som = SOM(init=[tutorial["initial_weights"]], epochs=3, learning_rate=(0.5, 0.5), **shared)
    som.set_params(backend=backend).fit(X)
    assert_allclose(som.weights_[0], expected["constant_rate"]["weights"], **FLOAT32)
    assert [step.winner for step in som.iter_steps(X)] == expected["constant_rate"]["winners"]
    assert som.predict([tutorial["test_sample"]])[0] == expected["constant_rate"]["test_cluster"]

    weights = [tutorial["initial_weights"]]
    for rate in (0.5, 0.25, 0.125):
        weights = som.set_params(init=weights, epochs=1, learning_rate=(rate, rate)).fit(X).weights_
    assert_allclose(weights[0], expected["rate_halved_each_epoch"]["weights"], **FLOAT32)
