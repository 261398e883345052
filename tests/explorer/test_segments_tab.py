"""Segments in the explorer: their edits, their figures, and the ways to take them away."""

import base64
import gzip
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import somwidget
from somwidget.analysis.explanations import explain
from somwidget.explorer.export.page import write_page
from tests.explorer.messy import messy_table
from tests.explorer.session import Session


@pytest.fixture
def edited(penguins):
    session = Session(penguins, "species", n_clusters=4)
    first, second, *_ = session.segments.names
    assert not session.edit("merge", first, second)
    assert not session.edit("rename", {first: 'the "small" ones'})
    assert not session.edit("move", [0, 1, 2], "corner")
    return session


def test_edits_are_the_librarys_and_can_be_undone(edited, penguins):
    steps = [edited.som.segment(penguins, 4)]
    steps.append(steps[-1].merge(0, 1))
    steps.append(steps[-1].rename({0: 'the "small" ones'}))
    steps.append(steps[-1].move([0, 1, 2], "corner"))
    for expected in steps[:0:-1]:
        assert edited.segments == expected
        assert edited.ask("clusters")["named"]["names"] == expected.names
        assert edited.controller.get("n_clusters") == len(expected)
        edited.edit("undo")
    assert edited.segments == steps[0]
    assert "no edit" in edited.edit("undo")
    edited.edit("redo")
    assert edited.segments == steps[1]
    assert "repeated" in edited.edit("rename", {steps[1].names[0]: steps[1].names[1]})
    assert edited.segments == steps[1]


def test_retraining_carries_the_edits_over_and_says_so(edited, penguins):
    before = edited.segments
    edited.controller.set_parameter("shape", 14)
    old, new = (one.predict(penguins).dropna().astype(str) for one in (before, edited.segments))
    assert (old == new).mean() > 0.9
    assert f"{(old == new).mean():.0%} of rows kept" in edited.ask("clusters")["named"]["note"]
    assert edited.run_code(penguins)["segments"] == edited.segments
    edited.controller.set_parameter("shape", None)
    assert edited.segments == before


def test_another_number_sets_the_edits_aside_until_undone(edited):
    before = edited.segments
    for k in (2, 3, 6):
        edited.controller.set_view("n_clusters", k)
    assert "Undo brings them back" in edited.ask("clusters")["named"]["note"]
    edited.edit("undo")
    assert edited.segments == before


def test_summaries_by_node_explain_a_selection_as_its_rows_do():
    table = messy_table(600).assign(age=lambda rows: rows["age"].mask(rows["income"].isna()))
    controller = Session(table, shape=4, selected_nodes=[0, 1, 15]).controller
    expected = explain(table, np.isin(controller.state.run.som.labels_, [0, 1, 15]))
    pd.testing.assert_frame_equal(controller.explain(), expected[["selected", "rest", "effect"]])


@pytest.mark.parametrize("shape", [4, 12])
def test_the_profile_is_what_pandas_gives(shape):
    table = messy_table(600)
    session = Session(table, n_clusters=3, shape=shape)
    found, groups = session.ask("profile"), session.segments.predict(table).array
    by_segment = table.groupby(groups, observed=True)
    assert found["sizes"] == [*by_segment.size(), len(table)]
    lines = {line["name"]: line["cells"] for line in found["lines"]}
    assert "account" not in lines
    for name in ("income", "age"):
        shown = [float(cell.replace(",", "")) for cell in lines[name]]
        assert_allclose(shown, [*by_segment[name].mean(), table[name].mean()], rtol=5e-3)
    assert lines["joined"][:3] == [f"{one:%Y-%m-%d}" for one in by_segment["joined"].mean()]
    shares = by_segment["plan"].agg(lambda plans: (plans.dropna() == "plus").mean())
    assert_allclose([float(one[:-1]) for one in lines["plan=plus"][:3]], 100 * shares, atol=0.51)


def test_code_file_and_report_hold_the_segments_on_screen(edited, penguins, tmp_path):
    segments = edited.segments
    assert edited.run_code(penguins)["segments"] == segments
    assert_allclose(edited.ask("stability", options={})["values"], segments.stability(penguins))
    assert "corner" in edited.download("report").decode()
    (tmp_path / "saved.json").write_bytes(edited.download("segments"))
    reopened = Session.of_fitted(penguins, segments=somwidget.load(tmp_path / "saved.json"))
    assert reopened.segments == segments
    assert reopened.controller.get("layer") == "clusters"
    assert_array_equal(reopened.ask("clusters")["groups"], segments.nodes.ravel())
    assert reopened.run_code(penguins)["segments"] == segments


def test_assigned_segments_bring_their_map(edited, penguins):
    other = Session(penguins, "species", shape=3, metric="manhattan")
    other.controller.set_segments(edited.segments)
    assert other.segments == edited.segments
    assert other.controller.get("metric") == "euclidean"
    other.controller.select(cluster="corner")
    assert other.controller.get("selected_nodes") == [0, 1, 2]
    with pytest.raises(TypeError, match=r"somwidget\.load"):
        other.controller.set_segments("saved.json")


def test_the_page_has_the_profile_but_no_other_column_or_row_name(penguins, tmp_path):
    table = penguins.assign(secret=np.where(penguins["body_mass_g"] > 4500, "heavy", "light"))
    session = Session(table, n_clusters=2, compare="secret", layer="clusters")
    session.edit("rename", {0: "waddlers"})
    write_page(session.controller, tmp_path / "page.html")
    encoded = re.search(r'"main"\), "(.*)"\);', (tmp_path / "page.html").read_text("utf-8"))[1]
    held = gzip.decompress(base64.b64decode(encoded)).partition(b"\n")[0].decode()
    assert "waddlers" in held
    assert f'"{table["body_mass_g"].mean():,.0f}"' in held
    assert not re.search("secret|heavy|bird |Biscoe", held)


def test_edits_outlast_a_change_of_an_arrays_columns(rows):
    session = Session(rows, target="x0", n_clusters=2)
    session.edit("rename", {0: "mine"})
    for name in ("x1", "x2"):
        assert not session.send("switch_column", name=name, on=False)
        assert "mine" in session.segments.names
    assert session.run_code(rows)["segments"] == session.segments


def test_undo_keeps_only_the_last_few_maps(rows):
    session = Session(rows, n_clusters=2, epochs=1, shape=3)
    for k in range(7):
        session.send("weigh_column", name="x0", weight=2 + k)
        session.edit("rename", {0: f"name {k}"})
    assert [session.edit("undo") for _ in range(4)] == [""] * 4
    assert session.segments.names[0] == "name 2"
    assert "no edit" in session.edit("undo")
