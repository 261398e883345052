"""Categories, transforms and column weights in the explorer."""

import base64
import gzip
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from somwidget import SOM, SOMExplorer
from somwidget.explorer.controller.view import LAYERS
from somwidget.explorer.export.picture import draw_picture

ODD = 'it\'s "odd"\n{0}'
ALL_THREE = {
    "categories": True,
    "transforms": {"income": "log", "hour": ("cyclic", 24), ODD: ("asinh", np.float32(5))},
    "column_weights": {("income", ODD): 3, "plan": 2, "secret": 0},
}


@pytest.fixture
def customers():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "customer_id": np.arange(200) + 1000,
            "order_id": rng.permutation(200) + 5000,
            "income": rng.lognormal(10, 1, 200),
            "plan": rng.choice(["basic", "plus", "<b>pro</b>"], 200),
            "hour": rng.uniform(0, 24, 200),
            "size": pd.Categorical.from_codes(rng.integers(3, size=200), [*"SML"], ordered=True),
            ODD: rng.normal(size=200),
            "secret": rng.normal(size=200),
        }
    )
    table.loc[::17, ["income", "plan"]] = None
    return table


def assert_same_map(found, expected):
    assert found.feature_names_ == expected.feature_names_
    assert_array_equal(found.weights_, expected.weights_)


def assert_code_repeats(explorer, data):
    exec(explorer.to_code(), names := {"data": data})
    assert_same_map(names["som"], explorer.som)


def test_each_trait_retrains_to_the_estimators_map_and_is_in_the_code(explore, customers):
    explorer, settings = explore(customers, epochs=3), {}
    for name, value in [*ALL_THREE.items(), ("column_weights", np.arange(8.0))]:
        setattr(explorer, name, value)
        settings[name] = value
        expected = SOM(epochs=3, random_state=0, **settings).fit(customers)
        assert_same_map(explorer.som, expected)
        assert list(explorer.columns) == list(expected.feature_names_in_)
        assert sorted(explorer.som.notes_) == sorted(expected.notes_)
        assert_code_repeats(explorer, customers)


def test_a_survey_is_trained_on_without_its_labels(explore):
    rng = np.random.default_rng(0)
    survey = pd.DataFrame(rng.choice(["yes", "no", "maybe"], (100, 4)), columns=[*"abcd"])
    assert_same_map(explore(survey, epochs=2).som, SOM(epochs=2).fit(survey))
    labelled = explore(survey, "b", epochs=2, column_weights=[1, 9, 2, 0])
    expected = SOM(epochs=2, column_weights={"c": 2}).fit(survey[["a", "c"]])
    assert_same_map(labelled.som, expected)
    assert_code_repeats(labelled, survey)
    assert draw_picture(labelled._controller, labelled._controller.state.run, "a").startswith(
        b"\x89PNG"
    )
    with pytest.raises(ValueError, match="holds the labels"):
        labelled.column_weights = {"b": 2}


@pytest.mark.parametrize(
    "settings",
    [
        {"categories": "yes"},
        {"transforms": {"incme": "log"}},
        {"transforms": {"income": "square"}},
        {"transforms": {"secret": "log"}},
        {"transforms": {"plan": "log"}},
        {"column_weights": {"income": -1}},
        {"column_weights": {"wealth": 1}},
        {"column_weights": [1, 2]},
        {"column_weights": np.zeros(8)},
    ],
)
def test_a_bad_value_raises_the_estimators_error_at_once(explore, customers, settings):
    with pytest.raises(ValueError, match=r"\w") as expected:
        SOM(**settings).fit(customers)
    explorer = explore(customers, epochs=1)
    som, ((name, value),) = explorer.som, settings.items()
    for act in (lambda: SOMExplorer(customers, **settings), lambda: setattr(explorer, name, value)):
        with pytest.raises(ValueError, match=re.escape(str(expected.value))):
            act()
    assert explorer.som is som


def test_a_dict_that_is_edited_and_set_again_retrains(explore, customers):
    explorer = explore(customers, epochs=1, column_weights={"income": 2})
    weights = explorer.column_weights
    weights["income"] = 5
    assert explorer.column_weights == {"income": 2}
    explorer.column_weights = weights
    assert explorer.som.scaler_.weights[0] == 5


def test_a_toggle_keeps_the_other_columns_reasons_and_choice(explore, listen, customers):
    explorer = explore(customers, epochs=1, column_weights=[1, 2, 1, 3])
    browser = listen(explorer)
    browser.command(type="switch_column", name="order_id", on=True)
    browser.command(type="switch_column", name="income", on=False)
    assert explorer.columns == ("order_id", "hour", ODD, "secret")
    assert explorer.som.scaler_.weights.tolist() == [1, 2, 1, 3]
    notes = " ".join(explorer.som.notes_)
    assert "identifier column 'customer_id'." in notes
    assert "Left out the category columns 'plan', 'size'" in notes

    explorer.column_weights = {"secret": 0}
    explorer.categories = True
    assert explorer.columns == ("order_id", "plan", "hour", "size", ODD)
    assert "Left out the category" not in " ".join(explorer.som.notes_)
    assert_code_repeats(explorer, customers)
    browser.command(type="switch_column", name="secret", on=True)
    assert "secret" in explorer.columns
    assert explorer.column_weights is None


def test_an_arrays_columns_keep_their_weights_when_one_is_taken_out(explore, rows):
    settings = {"column_weights": {range(2): 1, 5: 0}, "transforms": {2: "rank"}}
    explorer = explore(rows, epochs=2, **settings)
    assert_same_map(explorer.som, SOM(epochs=2, **settings).fit(rows))
    assert len(explorer.project(rows[:3])) == 3
    explorer.columns = [0, 1, 2]
    expected = SOM(epochs=2, column_weights=[0.5, 0.5, 1], transforms={2: "rank"}).fit(rows[:, :3])
    assert_allclose(explorer.som.weights_, expected.weights_, atol=1e-5)
    assert_code_repeats(explorer, rows)


def test_the_browser_can_read_the_prototypes_by_column(explore, listen, customers):
    explorer = explore(customers, epochs=2, **ALL_THREE)
    browser = listen(explorer)
    prototypes = browser.frames()[-1]["prototypes"].reshape(64, -1)
    header, expected = browser.wait("run"), explorer.som.prototype_table()
    assert header["features"] == explorer.som.feature_names_
    columns = {column["name"]: column for column in header["columns"]}
    income, plan, hour, size = (
        prototypes[:, column["first"] : column["first"] + column["width"]]
        for column in map(columns.get, ["income", "plan", "hour", "size"])
    )
    assert_allclose(income[:, 0], expected["income"], rtol=1e-6)
    assert_array_equal(plan.argmax(axis=1), expected["plan"].cat.codes)
    assert_array_equal(
        np.take(columns["size"]["levels"], size[:, 0].round().astype(int)), expected["size"]
    )
    angles = np.arctan2(hour[:, 1], hour[:, 0]) / (2 * np.pi) * columns["hour"]["period"]
    assert_allclose(angles % 24, expected["hour"], atol=1e-3)
    counts = browser.ask("summary", name="plan").reshape(64, 4)
    table = pd.crosstab(explorer.som.labels_, customers["plan"])
    assert_array_equal(counts[table.index, :3], table)


def test_new_rows_steps_and_pictures_go_through_the_encoding(explore, customers):
    explorer = explore(customers, shape=3, epochs=2, **ALL_THREE)
    new = customers.iloc[1:6, ::-1].assign(plan=["plus", "never seen", None, "basic", "basic"])
    assert_array_equal(explorer.project(new)["node"], explorer.som.predict(new))
    layers = [*(layer for layer in LAYERS if layer != "labels"), "plan", "size", "hour", "income"]
    run = explorer._controller.state.run
    assert len({draw_picture(explorer._controller, run, layer) for layer in layers}) == len(layers)
    step = explorer.step()
    shown = explorer._controller.state.step["numbers"]
    assert [line["name"] for line in shown] == explorer.som.feature_names_[:6]
    assert_allclose(np.array([line["row"] for line in shown], float), step.target[:6])


def test_the_page_names_no_column_that_a_weight_left_out(explore, customers, tmp_path):
    explorer = explore(customers, epochs=2, selected_nodes=range(20), **ALL_THREE)
    explorer.to_html(tmp_path / "map.html")
    page = (tmp_path / "map.html").read_text("utf-8")
    content = gzip.decompress(base64.b64decode(re.search(r'"main"\), "(.*)"', page)[1]))
    assert b"plan=plus" in content
    assert b"secret" not in content
    assert b"_id" not in content


@pytest.mark.parametrize("given", ["table", "trained columns", "nothing"])
def test_a_fitted_map_opens_and_retrains(explore, customers, given):
    fitted = SOM(4, epochs=2, random_state=0, **ALL_THREE).fit(customers)
    data = {"table": customers, "trained columns": customers[fitted.feature_names_in_]}.get(given)
    explorer = explore(data, som=fitted, selected_nodes=[0, 5], layer="plan")
    assert explorer.som is fitted
    assert "plan=basic" in explorer.explain().index
    explorer.topology = "square"
    assert_array_equal(explorer.som.scaler_.weights, fitted.scaler_.weights)
    if data is not None:
        explorer.topology = "hex"
        assert_same_map(explorer.som, fitted)


def test_a_dask_frame_with_categories(explore, customers):
    dask_frame = pytest.importorskip("dask.dataframe").from_pandas(customers, npartitions=3)
    explorer = explore(dask_frame, epochs=2, selected_nodes=[0, 1], **ALL_THREE)
    assert_same_map(explorer.som, SOM(epochs=2, **ALL_THREE).fit(dask_frame))
    nodes = explorer.som.predict(customers)
    assert_array_equal(explorer.selected_rows.index, customers.index[nodes <= 1])
