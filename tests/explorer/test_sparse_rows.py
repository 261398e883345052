"""The explorer on sparse rows trains the estimator's map, and never fills in their zeros."""

import tracemalloc
from io import BytesIO

import anndata
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from benchmarks.documents import tfidf
from somwidget import SOM, SOMClassifier
from somwidget.explorer.export.page import write_page
from somwidget.explorer.export.picture import draw_picture
from tests.explorer.session import Session

X, TOPICS = tfidf(200, 120, per_document=12, n_topics=3)
WORDS, TITLES = [f"w{k}" for k in range(120)], [f"d{k}" for k in range(200)]
FILLED = pd.DataFrame(X.toarray().astype(float), TITLES, WORDS)
SMALL = {"shape": 4, "epochs": 5, "random_state": 0}
ROWS = {"search": "", "page": 0, "sort": None, "across": 0, "width": 5}


@pytest.fixture(params=["matrix", "frame", "anndata"])
def given(request, monkeypatch):
    """The data, and the keywords that give it names and labels."""
    monkeypatch.setattr("somwidget._input.sparse._MANY_COLUMNS", 10)
    topics = pd.DataFrame({"topic": TOPICS.astype(str)}, TITLES)
    if request.param == "matrix":
        return X.tocoo(), {"columns": WORDS, "row_names": TITLES, "labels": TOPICS}
    if request.param == "frame":
        return topics.join(FILLED.astype(pd.SparseDtype(np.float32, 0))), {"labels": "topic"}
    return anndata.AnnData(X, topics, pd.DataFrame(index=WORDS)), {"labels": "topic"}


def test_every_answer_is_that_of_the_library_or_of_pandas(given, tmp_path):
    data, keywords = given
    session, som = Session(data, **keywords, **SMALL), SOM(columns=WORDS, **SMALL).fit(X)
    controller = session.controller
    assert_array_equal(session.som.weights_, som.weights_)
    assert_array_equal(session.run_code(data, columns=WORDS)["som"].weights_, som.weights_)

    assert controller.get("layer") == "top_features"
    top = session.ask("layer", name="top_features")["topFeatures"]
    assert top["names"] == som.top_features(6).to_numpy().tolist()
    assert top["exemplars"][5] == [TITLES[k] for k in som.exemplars(X, 3).loc[5, "position"]]

    by_node = FILLED.groupby(som.labels_)
    assert_allclose(session.ask("summary", name="w7"), by_node.mean()["w7"].reindex(range(16)))
    explained = (by_node.transform("mean").var() / FILLED.var()).mean()
    assert session.ask("explained", names=WORDS) == pytest.approx(explained)
    node = int(som.labels_[0])
    inside = FILLED[som.labels_ == node]
    first = session.ask("explanation", nodes=[node])["features"][0]
    assert first["inside"] == pytest.approx(inside[first["name"]].mean())

    listed = session.ask("rows", nodes=[node], options=ROWS)["columns"][-1]
    assert listed["cells"][0].split(", ")[:3] == FILLED.iloc[0].nlargest(3).index.tolist()
    by_text = {"column": listed["name"], "descending": False}
    saved = pd.read_csv(BytesIO(session.download("rows", nodes=[node], search="", sort=by_text)))
    assert sorted(saved.iloc[:, 0]) == sorted(inside.index)
    assert saved[listed["name"]].is_monotonic_increasing
    controller.set_view("selected_nodes", [node])
    assert_allclose(controller.selected_rows()[WORDS].sparse.to_dense(), inside)

    assert session.ask("columns", options={"search": "w11", "page": 0})["total"] == 11
    assert session.ask("profile")["sizes"][-1] == 200
    for name in ("pmatrix", "star_glyphs", "row_names"):
        assert session.ask("layer", name=name)["caption"]
    assert controller.project(data)["node"].tolist() == som.labels_.tolist()
    write_page(controller, tmp_path / "page.html")

    assert not session.send("weigh_column", name="w7", weight=0)
    without = SOM(columns=WORDS, column_weights={"w7": 0}, **SMALL).fit(X)
    assert_array_equal(session.som.labels_, without.labels_)


def test_the_static_picture_has_the_words():
    pictures = set()
    for words in (WORDS, [f"$_{word}_$" for word in WORDS]):
        controller = Session(X, columns=words, **SMALL).controller
        pictures.add(draw_picture(controller, controller.state.run, "top_features"))
    assert len(pictures) == 2


def test_a_fitted_map_and_a_target(given):
    data, keywords = given
    som = SOM(columns=WORDS, **SMALL).fit(X)
    session = Session.of_fitted(data, som=som)
    assert_array_equal(session.ask("hits"), som.hits(X).ravel())
    target = keywords.pop("labels")
    session = Session(data, **keywords, target=target, som=SOMClassifier(**SMALL))
    scores = session.controller.score_of(session.controller.state.run)[0]
    assert scores.loc["accuracy", "map"] > scores.loc["accuracy", "baseline"] + 0.2


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"metric": "manhattan"}, "'euclidean' or 'cosine'"),
        ({"sequence": True}, "cannot be sparse"),
        ({"layer": "prototypes"}, "layer must be one of"),
        ({"columns": WORDS[:3]}, "all 120 names"),
    ],
)
def test_what_cannot_be_says_why(keywords, words):
    with pytest.raises((TypeError, ValueError), match=words):
        Session(X, **keywords).controller.wait()


def test_a_wide_matrix_is_never_filled_in():
    rows = tfidf(8000, 10_000, per_document=10)[0]
    Session(X, **SMALL)  # compiles
    tracemalloc.start()
    session = Session(rows, **SMALL)
    session.ask("explanation", nodes=[0])
    session.ask("rows", nodes=[0], options=ROWS)
    session.ask("layer", name="top_features")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8000 * 10_000 * 4 / 3
