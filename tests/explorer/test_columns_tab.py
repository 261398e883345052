"""The list of columns, and the edits that it makes."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from somwidget import SOM
from tests.explorer.messy import messy_table
from tests.explorer.session import Session


def lines_of(session, search="", page=0):
    found = session.ask("columns", options={"search": search, "page": page})
    return {line["name"]: line for line in found["lines"]}


def test_each_column_has_its_kind_gaps_histogram_and_reason():
    table = messy_table(400)
    lines = lines_of(Session(table))
    assert {name: line["gaps"] for name, line in lines.items()} == table.isna().sum().to_dict()
    assert {name: (line["kind"], line["reason"]) for name, line in lines.items()} == {
        "account": ("number", "an identifier"),
        "joined": ("date", "dates"),
        "income": ("number", ""),
        "plan": ("category", "a category"),
        "age": ("number", ""),
    }
    assert_array_equal(lines["income"]["bars"], np.histogram(table["income"].dropna(), 20)[0])
    assert_array_equal(lines["plan"]["bars"], table["plan"].value_counts())
    first, last = table["joined"].min(), table["joined"].max()
    assert lines["joined"]["extent"] == f"{first:%Y-%m-%d} to {last:%Y-%m-%d}"


def test_two_thousand_columns_come_a_page_at_a_time():
    genes = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 2000))).add_prefix("Gene ")
    session = Session(genes, epochs=1, shape=2)
    assert list(lines_of(session, " gene 199", page=1)) == ["Gene 1997", "Gene 1998", "Gene 1999"]
    assert list(lines_of(session, page=10**6))[-1] == "Gene 1999"
    assert not lines_of(session, "[")


def test_edits_train_the_map_that_the_library_would_and_code_repeats_it(penguins):
    session = Session(penguins, "species")
    assert not session.send("weigh_column", name="bill_depth_mm", weight=3)
    assert not session.send("transform_column", name="body_mass_g", transform="log")
    assert not session.send("switch_categories", on=True)
    assert not session.send("switch_column", name="sex", on=False)
    expected = SOM(
        epochs=5,
        categories=True,
        column_weights={"bill_depth_mm": 3},
        transforms={"body_mass_g": "log"},
    ).fit(penguins.drop(columns=["species", "sex"]))
    assert_array_equal(session.som.weights_, expected.weights_)
    assert_array_equal(session.run_code(penguins)["som"].weights_, expected.weights_)
    assert lines_of(session)["sex"]["reason"] == "switched off"

    assert not session.send("switch_column", name="body_mass_g", on=False)
    assert not session.send("switch_categories", on=False)
    assert session.som.feature_names_ == ["bill_length_mm", "bill_depth_mm", "flipper_length_mm"]
    assert_array_equal(session.run_code(penguins)["som"].weights_, session.som.weights_)


@pytest.mark.parametrize(
    ("command", "fields", "cause"),
    [
        ("weigh_column", {"name": "x0", "weight": -1}, "'x0'"),
        ("transform_column", {"name": "x0", "transform": "log"}, "'x0'"),
        ("switch_column", {"name": "nothing", "on": True}, "'nothing'"),
    ],
)
def test_a_bad_edit_is_refused_and_changes_nothing(rows, command, fields, cause):
    session = Session(pd.DataFrame(rows).add_prefix("x"))
    som = session.som
    assert cause in session.send(command, **fields)
    assert session.som is som


def test_weight_zero_takes_a_column_out_and_its_switch_brings_it_back(penguins):
    session = Session(penguins)
    assert not session.send("switch_column", name="island", on=True)
    for name in ("island", "body_mass_g"):
        assert not session.send("weigh_column", name=name, weight=0)
        assert lines_of(session)[name]["reason"] == "weight 0"
        assert not session.send("switch_column", name=name, on=True)
        assert (lines_of(session)[name]["trained"], lines_of(session)[name]["weight"]) == (True, 1)
