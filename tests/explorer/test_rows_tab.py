"""The table of rows, its download, and the layers that Python works out."""

import csv
import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from somwidget import plot
from somwidget.explorer.export.picture import draw_picture
from somwidget.explorer.sync.spreadsheet import to_csv
from tests.explorer.messy import messy_table
from tests.explorer.session import Session


def page_of(session, nodes=(), **options):
    usual = {"search": "", "sort": None, "page": 0, "across": 0, "width": 9}
    return session.ask("rows", nodes=list(nodes), options=usual | options)


@pytest.mark.parametrize("descending", [False, True])
def test_pages_follow_the_order_of_pandas(descending):
    table = messy_table(150).assign(name=[f"row {k}" for k in range(150)])
    session, nodes = Session(table, row_names="name", shape=4), range(8)
    selected = table[np.isin(session.som.predict(table), nodes)]
    for column in ("account", "joined", "income", "plan"):
        sort = {"column": column, "descending": descending}
        pages = [page_of(session, nodes, sort=sort, page=k) for k in range(-(-len(selected) // 10))]
        expected = selected.sort_values(column, ascending=not descending, kind="stable")
        assert [name for page in pages for name in page["names"]] == expected["name"].tolist()
    cells = {column["name"]: column["cells"] for column in pages[0]["columns"]}
    first = expected.head(10)
    assert cells["account"] == [f"{one:.0f}".replace("nan", "–") for one in first["account"]]
    assert cells["joined"] == first["joined"].dt.strftime("%Y-%m-%d").fillna("–").tolist()


def test_a_row_is_found_by_its_name(penguins):
    session = Session(penguins)
    found = page_of(session, search="BIRD 12")
    assert (found["names"][0], found["total"]) == ("bird 12", 11)
    nodes = session.som.predict(penguins.loc[found["names"]])
    assert found["nodes"] == nodes.tolist()
    session.controller.select(row="bird 12")
    assert session.controller.get("selected_nodes") == [nodes[0]]
    with pytest.raises(ValueError, match="Similar are 'bird"):
        session.controller.select(row="bird")
    names = session.ask("layer", name="row_names")["rowNames"]["names"]
    assert names[nodes[0]] == penguins.index[session.som.labels_ == nodes[0]][:5].tolist()


def test_the_download_has_the_selected_rows_and_their_segments(penguins):
    session = Session(penguins.drop(columns="year"), n_clusters=3, selected_nodes=range(30))
    file = session.download("rows", nodes=list(range(30)), search="", sort=None)
    expected = session.controller.selected_rows()
    expected["segment"] = session.segments.predict(expected)
    found = pd.read_csv(io.BytesIO(file), index_col=0, encoding="utf-8-sig").rename_axis(None)
    pd.testing.assert_frame_equal(found, expected.astype(found.dtypes), check_index_type=False)


def test_text_stays_text_in_a_spreadsheet():
    texts = ["=1+1", "-2", "@A1", "00123", "SEPT2", "1/2", "TRUE", '="x"', "plain, é"]
    table = pd.DataFrame({"=name": texts, "id": 20_240_000_000_000_001, "x": -1.5})
    header, *lines = csv.reader(io.StringIO(to_csv(table).decode("utf-8-sig")))
    assert header == ["row", '="=name"', "id", "x"]
    quoted = ['="' + text.replace('"', '""') + '"' for text in texts[:-1]]
    assert [line[1] for line in lines] == [*quoted, "plain, é"]
    assert lines[0][2:] == ['="20240000000000001"', "-1.5"]


@pytest.mark.parametrize("second", ["Dream", None])
def test_two_groups_are_compared_by_their_shares(penguins, second):
    session = Session(penguins, shape=4)
    found = session.ask("layer", name="comparison", options=["island", "Biscoe", second])
    rows = penguins.assign(node=session.som.labels_).query("node >= 0")
    is_first = rows["island"] == "Biscoe"
    groups = rows[is_first], rows[rows["island"] == second if second else ~is_first]
    shares = [
        one["node"].value_counts(normalize=True).reindex(range(16)).fillna(0) for one in groups
    ]
    assert_allclose(found["values"], 100 * (shares[0] - shares[1]), atol=1e-4)
    with pytest.raises(ValueError, match="no level 'Atlantis'"):
        session.controller.set_view("compare", ("island", "Atlantis"))


def test_density_layers_are_those_of_the_figures(penguins):
    from matplotlib.figure import Figure

    session = Session(penguins, shape=5)
    for name in ("pmatrix", "ustar"):
        ax = getattr(plot, name)(session.som, penguins, ax=Figure().add_subplot())
        drawn = ax.collections[0].get_array()
        assert_allclose(session.ask("layer", name=name)["values"], drawn, rtol=1e-5)


def test_every_layer_has_a_static_picture(penguins):
    controller = Session(penguins, target="sex", shape=3).controller
    layers = ("prediction", "comparison", "row_names", "star_glyphs", "pmatrix", "ustar", "umatrix")
    pictures = {draw_picture(controller, controller.state.run, layer) for layer in layers}
    assert len(pictures) == len(layers)
