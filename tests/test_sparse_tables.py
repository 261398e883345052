"""Summaries of sparse rows by node and segment equal what pandas gives for the filled table."""

import html
import re

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy.sparse import csr_array

from benchmarks.documents import tfidf
from somwidget import SOM, plot
from somwidget.analysis.explanations import explain

X, TOPICS = tfidf(300, 80, per_document=15, n_topics=3)
X = X.astype(np.float64)
X.data[::7] *= -1
WORDS = [f"w{k}" for k in range(80)]
FILLED = pd.DataFrame(X.toarray(), columns=WORDS).assign(topic=TOPICS.astype(str), n=np.arange(300))
FRAME = FILLED.astype(dict.fromkeys(WORDS, pd.SparseDtype(float, 0)))
REPEATS = np.arange(300) % 3


@pytest.fixture(autouse=True)
def few_columns_are_many(monkeypatch):
    monkeypatch.setattr("somwidget._input.sparse._MANY_COLUMNS", 10)


@pytest.fixture(scope="module")
def som():
    return SOM(12, columns=WORDS, epochs=8).fit(X)


@pytest.mark.parametrize("weights", [None, REPEATS], ids=["plain", "weighted"])
@pytest.mark.parametrize(
    "func", ["count", "sum", "mean", "var", "std", "min", "max", "median", "nunique", "size"]
)
def test_aggregate(som, func, weights):
    rows = np.repeat(np.arange(300), 1 if weights is None else weights)
    nodes = pd.Categorical(som.labels_[rows], range(144))
    expected = FILLED.drop(columns="topic").take(rows).groupby(nodes, observed=False).agg(func)
    expected = pd.DataFrame(expected).to_numpy(float)
    assert_allclose(som.aggregate(FRAME, func, sample_weight=weights), expected, atol=1e-12)
    assert_allclose(som.aggregate(X, func, sample_weight=weights), expected[:, :80], atol=1e-12)


@pytest.mark.parametrize("func", ["count", "sum", "mean", "std", "min", "median"])
def test_a_gap_in_an_untrained_sparse_column_is_skipped(som, func):
    gappy = np.choose(REPEATS, [np.nan, 0, FILLED["n"]])
    found = som.aggregate(FRAME.assign(extra=pd.arrays.SparseArray(gappy, fill_value=0)), func)
    expected = som.aggregate(FILLED.assign(extra=gappy), func)
    assert_allclose(found["extra"], expected["extra"])


def test_columns_are_picked_by_name(som):
    func = {"n": "max", "w3": "mean"}
    assert_frame_equal(som.aggregate(FRAME, func, 3), som.aggregate(FILLED, func, 3))
    assert_frame_equal(
        som.abundance(FRAME, ["topic", "w3"]), som.abundance(FILLED, ["topic", "w3"])
    )
    assert som.abundance(X, TOPICS, 3).sum(axis=1).tolist() == np.bincount(TOPICS).tolist()


def test_profiles_and_explanations(som):
    segments = som.segment(X, 3)
    expected = segments.profile(FILLED, sample_weight=REPEATS)
    assert_frame_equal(segments.profile(FRAME, sample_weight=REPEATS), expected)
    assert_frame_equal(segments.profile(X, sample_weight=REPEATS), expected.iloc[:81])
    assert_frame_equal(
        explain(FRAME, TOPICS == 0).sort_index(), explain(FILLED, TOPICS == 0).sort_index()
    )


def test_a_word_that_the_selection_shares_comes_before_a_rare_one():
    rows = np.zeros((1000, 2))
    rows[0, 0], rows[:8, 1], rows[100:200, 1] = 1, 1, 1
    found = explain(csr_array(rows), np.arange(1000) < 10)
    assert found.index.tolist() == ["x1", "x0"]
    assert found["effect"].idxmax() == "x0"


def test_segments_are_named_by_their_words(som):
    segments = som.segment(X, 3)
    found = segments.predict(X)
    for name in segments.names:
        inside, outside = (FILLED.loc[side, WORDS] for side in (found == name, found != name))
        effects = (inside.mean() - outside.mean()) / FILLED[WORDS].std()
        assert name.split(", ") == effects.nlargest(3).index.tolist()
    assert som.segment(X, 1).names == ["all rows"]


@pytest.mark.parametrize("data", [X, FRAME], ids=["matrix", "frame"])
def test_the_report_has_code_that_repeats_it(som, data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("somwidget._segments.stability.N_REFITS", 2)
    segments = som.segment(data, 3)
    segments.report(data, "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert page.count("Typical rows</h4>") == 3
    scope = {"data": data, "columns": WORDS}
    exec(html.unescape(re.search(r"<code>(.*)</code>", page, re.DOTALL)[1]), scope)
    assert scope["segments"] == segments


def test_anndata_has_its_annotations_beside_the_matrix(som):
    anndata = pytest.importorskip("anndata")
    obs = FILLED[["topic", "n"]].rename(index=str)
    cells = anndata.AnnData(X, obs, pd.DataFrame(index=WORDS))
    assert_frame_equal(som.aggregate(cells, "median"), som.aggregate(FILLED, "median"))
    assert_frame_equal(som.abundance(cells, "topic"), som.abundance(FILLED, "topic"))
    segments = som.segment(cells, 3)
    assert_frame_equal(segments.profile(cells), segments.profile(FILLED))
    assert (som.impute(cells).X != X).nnz == 0
    mixed = SOM(3, columns=[*WORDS, "n"], epochs=3)
    assert_allclose(mixed.fit(cells).weights_, mixed.fit(FRAME).weights_)


@pytest.mark.parametrize("draw", [plot.grid, plot.pmatrix, plot.hits])
def test_figures_show_what_they_do_for_the_filled_table(som, draw):
    sparse, dense = (draw(som, data) for data in (X, FILLED))
    assert sparse.get_xlabel() == dense.get_xlabel()
    for one, other in zip(sparse.collections, dense.collections, strict=True):
        assert_allclose(one.get_offsets(), other.get_offsets(), atol=1e-6)
        if other.get_array() is not None:
            assert_allclose(one.get_array(), other.get_array())
    plt.close("all")


@pytest.mark.parametrize("method", ["graph", "ward"])
def test_a_wide_map_is_clustered_as_it_would_be_in_full(method, monkeypatch):
    som = SOM(5, epochs=8).fit(X)
    expected = som.cluster(4, method)
    monkeypatch.setattr("somwidget.analysis.clusters._WIDE_VALUES", 500)
    assert_allclose(som.cluster(4, method), expected)
