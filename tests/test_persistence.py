import base64
import copy
import json
import os
import pickle
import random
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_iris
from sklearn.exceptions import NotFittedError

from somwidget import METRICS, SCALINGS, SOM, SOMClassifier, TemporalSOM, load
from somwidget._core.codebook import MAX_WEIGHTS
from somwidget._persistence import fields, files
from somwidget._persistence.writing import MAX_SAVED_LABELS

# Files of format version 1. They are never rewritten: every release must go on opening them.
MODELS = Path(__file__).parent / "models"
AMBER = Path(__file__).parent / "reference" / "amber"
X, Y = load_iris(return_X_y=True)
FRAME = pd.DataFrame(X, columns=["länge", 'a "b"', "$c$", 4]).assign(kind="iris")
FRAME.iloc[3, :4] = FRAME.iloc[9, 1] = np.nan


@pytest.fixture
def path(tmp_path):
    return tmp_path / "map.json"


def read(path):
    return json.loads(path.read_text("utf-8"), parse_constant=pytest.fail)


def written(document, path):
    path.write_text(json.dumps(document), "utf-8")
    return path


def assert_survives(som, rows, path):
    som.save(path)
    loaded = load(path)
    assert type(loaded) is type(som)
    for name in ("weights_", "prototypes_", "labels_", "history_", "notes_", "feature_names_"):
        assert_array_equal(getattr(loaded, name, None), getattr(som, name, None))
    for method in ("predict", "transform", "anomaly_score", "match"):
        assert_array_equal(getattr(loaded, method)(rows), getattr(som, method)(rows))
    assert_array_equal(loaded.cluster(), som.cluster())
    before = read(path)
    loaded.save(path)
    assert read(path) == before
    return loaded


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("kind", [SOM, SOMClassifier, TemporalSOM])
def test_a_loaded_map_gives_identical_results(kind, packed, path, monkeypatch):
    if packed:
        monkeypatch.setattr(fields, "MOST_LISTED_VALUES", 0)
    som = kind((4, 5), toroidal=True, sigma=(2, 0.5), epochs=5, random_state=3).fit(FRAME, Y)
    loaded = assert_survives(som, FRAME, path)
    assert loaded.get_params() == som.get_params()
    assert_array_equal(loaded.fit(FRAME, Y).weights_, som.weights_)


@pytest.mark.parametrize(
    "parameters",
    [
        *({"metric": metric, "dtw_band": 1} for metric in METRICS),
        *({"scaling": scaling} for scaling in SCALINGS),
        {"metric": "minkowski", "p": np.inf, "tol": np.inf},
        {"shape": np.array([1, 1]), "epochs": np.int64(2), "adaptive": np.True_},
        {"shape": None, "init": X[:6].reshape(2, 3, 4), "random_state": np.random.default_rng(0)},
        {"backend": "numpy", "algorithm": "online", "topology": "square", "n_jobs": -1},
    ],
    ids=lambda parameters: "-".join(f"{value}"[:16] for value in parameters.values()),
)
def test_every_setting_survives(parameters, path):
    assert_survives(SOM(**{"shape": 3, "epochs": 2, **parameters}).fit(X), X, path)


@pytest.mark.parametrize("scaling", ["none", "auto"])
@pytest.mark.parametrize("rows", [X * 1e-150, X * 1e150, X + 1e13, X * [1, 1, 1, np.nan]])
def test_extreme_data_survives(rows, scaling, path):
    assert_survives(SOM(3, epochs=2, scaling=scaling).fit(rows), rows, path)


@pytest.mark.parametrize("labels", [["a", "b", "ü"], [True, False, True], [1.0, 2.0, 3.0]])
def test_classes_survive(labels, path):
    model = SOMClassifier(4, epochs=3).fit(FRAME, np.array(labels)[Y])
    loaded = assert_survives(model, FRAME, path)
    assert_array_equal(loaded.predict_proba(FRAME), model.predict_proba(FRAME))
    assert repr(loaded.classes_.tolist()) == repr(model.classes_.tolist())


def test_maps_without_training_and_with_changed_parameters_survive(path):
    assert_survives(SOM.from_weights(X[:6].reshape(2, 3, 4)), X, path)
    som = SOM(3, epochs=2)
    assert_survives(som.at(next(som.iter_fit(X))), X, path)
    assert_survives(som.fit(X).set_params(metric="cosine", shape=9), X, path)


def test_a_subclass_is_saved_as_what_it_extends(path):
    class Custom(TemporalSOM):
        pass

    Custom(2, epochs=1).fit(X).save(path)
    assert type(load(path)) is TemporalSOM


def test_the_file_holds_no_row_that_has_a_node_to_itself(path):
    rows = np.random.default_rng(0).normal(size=(12, 3))
    SOM(6, scaling="none", sigma=1.5).fit(rows).save(path)
    means = np.array(read(path)["links"]["means"])
    assert np.abs(means[:, None] - rows).max(axis=-1).min() > 1e-3


@pytest.mark.parametrize("name", ["som", "classifier", "temporal"])
def test_version_1_opens_for_good(name):
    expected = read(MODELS / "expected-v1.json")
    rows = pd.DataFrame(expected["rows"], dtype=float)
    som = load(MODELS / f"{name}-v1.json")
    assert som.predict(rows).tolist() == expected[name]["predict"]
    distances = np.array(expected[name]["anomaly_score"], float)
    assert_allclose(som.anomaly_score(rows), distances, rtol=1e-5)
    assert (len(som.history_), len(som.labels_), len(som.notes_)) == (4, 30, 1)


@pytest.mark.parametrize("name", ["default", "cosine", "by-row"])
def test_version_1_keeps_its_answers_on_gaps_zeros_and_wild_values(name, path):
    expected = read(MODELS / "expected-edges-v1.json")
    rows, expected = np.array(expected["rows"], float), expected[name]
    load(MODELS / f"{name}-v1.json").save(path)
    assert read(path)["version"] == 2
    for som in (load(MODELS / f"{name}-v1.json"), load(path)):
        assert som.predict(rows).tolist() == expected["predict"]
        for method in ("anomaly_score", "impute"):
            assert_allclose(getattr(som, method)(rows), np.array(expected[method], float), 1e-4)
        assert [som.cluster(k).ravel().tolist() for k in (None, 3, 6)] == expected["clusters"]


def test_the_largest_map_that_trains_fits_in_a_file():
    # Weights are float32; the means, a given start and the class probabilities are float64.
    packed = (MAX_WEIGHTS * (4 + 3 * 8) + MAX_SAVED_LABELS * 4) * 4 / 3
    assert packed < files.MAX_FILE_BYTES


def test_the_documented_recipe_reads_a_file_without_somwidget():
    expected, file = read(MODELS / "expected-v1.json"), read(MODELS / "temporal-v1.json")
    packed = file["weights"]["values"]
    values = np.frombuffer(base64.b64decode(packed["base64"]), "<f4").reshape(packed["shape"])
    assert_array_equal(load(MODELS / "temporal-v1.json").weights_, values)
    file = read(MODELS / "som-v1.json")
    weights, scaling = file["weights"], file["scaling"]
    nodes = np.array(weights["values"]) * weights["factor"] + weights["offset"]
    rows = pd.DataFrame(expected["rows"])[file["columns"]].to_numpy()[:-1]
    rows = (rows - scaling["center"]) / scaling["scale"]
    winners = ((rows[:, None] - nodes.reshape(-1, 3)) ** 2).sum(axis=-1).argmin(axis=1)
    assert winners.tolist() == expected["som"]["predict"][:-1]


@pytest.mark.parametrize(("name", "kind"), [("map.json", SOM), ("temporal_map.json", TemporalSOM)])
def test_amber_files_give_ambers_winners(name, kind, path):
    expected, som = read(AMBER / "expected.json"), load(AMBER / name)
    assert type(som) is kind
    for part, result in expected["models"][name].items():
        table = som.assign(expected[part])
        assert table[["row", "col"]].to_numpy().tolist() == result["bmus"]
        assert_allclose(table["distance"], result["distance"], rtol=1e-5)
        assert som.topographic_error(expected[part]) == result["topological_error"]
    assert_survives(som, expected["new_rows"], path)
    assert som.fit(expected["train_rows"]).quantization_error(expected["train_rows"]) < 1


def amber_with(path, **changes):
    document = read(AMBER / "map.json")
    document["model"][0].update(changes)
    return load(written(document, path)), np.reshape(document["model"][0]["weights"], (16, -1))


@pytest.mark.parametrize(
    ("distance", "similarity"),
    [
        ("correlation", lambda a, b: abs(np.corrcoef(a, b)[0, 1])),
        (
            "cross_correlation",
            lambda a, b: np.abs(np.correlate(a, b, "full")).max() / np.sqrt(a @ a * (b @ b)),
        ),
    ],
)
def test_ambers_correlations_stay_sign_blind(distance, similarity, path):
    som, nodes = amber_with(path, distance=distance, normalization="none", norm_params={})
    rows = np.random.default_rng(0).normal(size=(20, 3))
    expected = np.array([[1 - similarity(row, node) for node in nodes] for row in rows])
    assert_allclose(som.transform(rows), expected, atol=1e-5)
    assert_array_equal(som.predict(-rows), expected.argmin(axis=1))
    assert_survives(som, rows, path)


@pytest.mark.parametrize(
    ("normalization", "statistics", "expected"),
    [
        ("fwn", {"mean": [1, 1, 1], "std": [2, 0, 4]}, [-0.5, 2, 0.75]),
        ("robust", {"median": [0, 1, 2], "iqr": [1, 2, 4]}, [0, 1, 0.5]),
        ("01scale", {"lo": [0, 1, 2], "hi": [1, 5, 4], "rng": [1, 4, 2]}, [0, 0.5, 1]),
        ("euclidean", {}, [0, 0.6, 0.8]),
        ("minmax_sample", {}, [0, 0.75, 1]),
    ],
)
def test_ambers_normalisations(normalization, statistics, expected, path):
    som, _ = amber_with(path, normalization=normalization, norm_params=statistics)
    assert_allclose(som.scaler_.transform([[0, 3, 4]]), [expected])


def test_an_amber_map_with_its_freezing_default_still_opens(path):
    som, _ = amber_with(path, context_weight=0.5, context_influence=0.6)
    assert len(set(som.predict(read(AMBER / "expected.json")["train_rows"]))) == 1


GOOD = (MODELS / "som-v1.json").read_bytes()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (GOOD[: len(GOOD) // 2], "cut short"),
        (b"a,b\n1,2\n", "not JSON"),
        (pickle.dumps({"weights": 1}), "never pickled"),
        (b'{"cells": []}', "neither a model"),
        (b"[1]", "neither a model"),
        (b'{"model": "gpt"}', '"model" must be a list'),
        (b'{"format": "somwidget", "version": 3}', "version 3.*Upgrade"),
        (b"[" * 200_000, "nested too deeply"),
        (GOOD.replace(b'"rows":3', b'"rows":30000000'), "past the limit"),
        (GOOD.replace(b'"n_features": 3', b'"n_features": 99999999'), "past the limit"),
        (GOOD.replace(b'"rows":3', b'"rows":9999'), r'"weights\.values" must be .* \(9999, 4, 3\)'),
        (GOOD.replace(b'"epochs"', b'"epoch"'), "no parameter 'epoch'"),
        (GOOD.replace(b'"factor":1.0', b'"factor":NaN'), r'"weights\.factor" must be a number'),
        (GOOD.replace(b'"labels": [', b'"labels": [12,'), '"labels" holds 12'),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_by_name_and_cause(content, cause, path):
    path.write_bytes(content)
    with pytest.raises(ValueError, match=rf"map\.json.*{cause}"):
        load(path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_again_by_an_editor_opens(encoding, path):
    path.write_text(
        json.dumps(json.loads(GOOD), indent=2, sort_keys=True), encoding, newline="\r\n"
    )
    assert_array_equal(load(path).weights_, load(MODELS / "som-v1.json").weights_)


def test_whole_numbers_may_be_written_with_a_point(path):
    loaded = load(written(json.loads(GOOD, parse_int=float), path))
    assert loaded.get_params() == load(MODELS / "som-v1.json").get_params()
    assert loaded.labels_.dtype.kind == "i"


def test_an_oversized_file_is_refused_unread(path):
    with path.open("wb") as file:
        file.truncate(files.MAX_FILE_BYTES + 1)
    tracemalloc.start()
    with pytest.raises(ValueError, match="past the limit"):
        load(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    path.unlink()
    assert peak < 1e6


@pytest.mark.parametrize("limit", ["MAX_FILE_BYTES", "MAX_JSON_VALUES"])
def test_save_refuses_what_load_would(limit, path, monkeypatch):
    som = load(MODELS / "som-v1.json")
    monkeypatch.setattr(files, limit, 100)
    for action in (lambda: som.save(path), lambda: load(MODELS / "som-v1.json")):
        with pytest.raises(ValueError, match="past the limit of 100"):
            action()
    assert not any(path.parent.iterdir())


@pytest.mark.parametrize(
    ("som", "words"),
    [
        (SOM(), "not fitted"),
        (SOM.from_weights(X[None]).set_params(epochs=0), "epochs"),
        (SOM.from_weights(X[None]).set_params(random_state="x"), "random_state"),
        (TemporalSOM.from_weights(X[None]).set_params(context_weight=7), "context_weight"),
        (SOMClassifier.from_weights(X[None]), "no classes"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_could_not_be_loaded_is_not_saved(som, words, path):
    with pytest.raises((ValueError, TypeError, NotFittedError), match=words):
        som.save(path)
    assert not path.exists()


def test_a_failed_save_leaves_the_old_file_and_no_litter(path, monkeypatch):
    def fail(_descriptor):
        raise OSError(28, "No space left on device")

    path.write_bytes(GOOD)
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(OSError, match=r"No space.*map\.json"):
        SOM.from_weights(X[None]).save(path)
    assert list(path.parent.iterdir()) == [path]
    assert path.read_bytes() == GOOD


@pytest.mark.skipif(os.name != "posix", reason="needs permission bits and links")
def test_saving_again_keeps_a_private_file_private_and_a_link_a_link(path):
    path.touch(0o600)
    link = path.with_name("latest.json")
    link.symlink_to(path)
    SOM.from_weights(X[None]).save(link)
    assert link.is_symlink()
    assert path.stat().st_mode & 0o777 == 0o600
    assert load(path).lattice_.shape == (1, 150)


ODD_VALUES = [None, True, -1, 0, 2, 0.5, 10**400, 1e308, np.nan, "", "inf", [], [[]], [1, 2], {}]


def damage(document, rng):
    parent, key = document, rng.choice(list(document))
    while isinstance(parent[key], dict | list) and parent[key] and rng.random() < 0.85:
        parent = parent[key]
        key = rng.choice(list(parent) if isinstance(parent, dict) else range(len(parent)))
    if rng.random() < 0.15:
        del parent[key]
    else:
        parent[key] = rng.choice(ODD_VALUES)
    return document


@pytest.mark.parametrize(
    "source",
    [*sorted(MODELS.glob("[!e]*.json")), AMBER / "temporal_map.json"],
    ids=lambda p: p.stem,
)
def test_a_damaged_file_is_refused_or_gives_a_working_map(source, path):
    rng, original, refusals = random.Random(0), read(source), []
    for _ in range(int(os.environ.get("SOMWIDGET_FUZZ_ROUNDS", "200"))):
        try:
            som = load(written(damage(copy.deepcopy(original), rng), path))
        except ValueError as error:
            refusals.append(str(error))
            continue
        assert som.cluster(3).max() == 2
        assert np.isfinite(som.weights_).all()
        # A damaged offset leaves a valid map that is too far from any row, and says so.
        if np.abs(som.weights_).max() < 1e9:
            centre = np.nan_to_num(som.scaler_.center)[None]
            assert -1 <= som.match(centre).best[0] < som.lattice_.n_nodes
    assert len(refusals) > 50
    assert all("map.json" in message and len(message) < 1000 for message in refusals)


def test_a_damaged_encoding_is_refused_or_gives_a_working_map(path):
    table = FRAME.assign(kind=np.array(list("abc"))[Y])
    options = {"transforms": {"länge": "rank", 4: ("cyclic", 2)}, "column_weights": {"kind": 2}}
    SOM(3, epochs=2, **options).fit(table).save(path)
    rng, original, n_refused = random.Random(0), read(path), 0
    for _ in range(400):
        document = copy.deepcopy(original)
        part = {key: document.pop(key) for key in ("encoding", "bounds", "anomaly_gaps")}
        try:
            som = load(written(document | damage(part, rng), path))
        except ValueError:
            n_refused += 1
            continue
        assert som.prototype_table().shape == (9, 5)
        assert som.anomaly_score(table).shape == (150,)
    assert n_refused > 100
