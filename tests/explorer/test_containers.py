"""The explorer on AnnData and on fields trains the maps that the estimators do."""

import anndata
import dask.array
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_matrix

from somwidget import SOM, SOMClassifier, load
from somwidget.explorer.controller import column_edits
from somwidget.explorer.sync import protocol
from tests.explorer.session import Session

SMALL = {"shape": 3, "epochs": 5, "random_state": 0}
PAGE = {"options": {"search": "", "page": 0}}


@pytest.fixture
def cells():
    rng = np.random.default_rng(0)
    kind = rng.integers(3, size=90)
    held = anndata.AnnData(rng.random((90, 4)) + 3 * np.eye(4)[kind])
    held.var_names, held.obs_names = ["CD3", "CD4", "CD8", "id"], [f"c{k}" for k in range(90)]
    held.obs["gate"], held.obs["depth"] = np.array(["T", "B", "NK"])[kind], rng.random(90)
    return held


@pytest.fixture
def fields():
    values = np.random.default_rng(0).normal(size=(48, 3, 4))
    values[:, 1, 2] = np.nan
    time = pd.date_range("2001-01-01", periods=48, freq="MS")
    X = xr.DataArray(values, {"time": time, "lat": [10, 30, 50], "lon": [0, 5, 10, 15]})
    return X.assign_coords(phase=("time", np.where(values[:, 0, 0] > 0, "warm", "cold")))


def area(fields):
    return np.cos(np.deg2rad(fields["lat"]))


def assert_code_repeats(session, data):
    assert_allclose(session.run_code(data)["som"].weights_, session.som.weights_, atol=1e-5)


@pytest.mark.parametrize("is_lazy", [False, True])
def test_variables_are_trained_on_and_obs_gives_labels_and_layers(cells, is_lazy):
    expected = SOM(**SMALL).fit(cells)
    cells.X = dask.array.from_array(cells.X, (50, 4)) if is_lazy else cells.X
    session = Session(cells, "gate", layer="depth", **SMALL)
    assert_allclose(session.som.weights_, expected.weights_, atol=1e-4)
    means = cells.obs["depth"].groupby(expected.labels_).mean().reindex(range(9))
    assert_allclose(session.ask("summary", name="depth"), means)
    session.controller.select(label="B")
    assert set(session.controller.selected_rows().index) == set(
        cells.obs.query("gate == 'B'").index
    )
    assert session.controller.project(cells[:5, ::-1]).index.equals(cells.obs_names[:5])
    lines = session.ask("columns", **PAGE)["lines"]
    assert [line["reason"] for line in lines[:3]] == ["the labels", "an annotation", ""]
    session.controller.edit_columns(column_edits.switch, "id", False)
    if is_lazy:
        with pytest.raises(TypeError, match=r"'depth' beside.*Pass X.to_memory\(\)"):
            session.controller.edit_columns(column_edits.switch, "depth", True)
        cells = cells.to_memory()
        session = Session(cells, columns=session.som.columns, **SMALL)
    session.controller.edit_columns(column_edits.switch, "depth", True)
    session.controller.edit_columns(column_edits.transform, "CD3", "sqrt")
    assert session.som.feature_names_ == ["CD3", "CD4", "CD8", "depth"]
    assert_code_repeats(session, cells)


@pytest.mark.parametrize(("target", "n_features"), [("gate", 4), ("CD3", 3)])
def test_obs_or_a_variable_is_the_target(cells, target, n_features):
    session = Session(cells, target=target, **SMALL)
    assert len(session.som.feature_names_) == n_features
    assert session.controller.score_of(session.controller.state.run).table["map"].iloc[0] > 0.8
    assert_code_repeats(session, cells)
    reopened = Session.of_fitted(cells, som=session.som)
    assert reopened.controller.state.run.table.target.name == target


@pytest.mark.parametrize("form", [np.asarray, csr_matrix, dask.array.from_array])
def test_obs_gives_the_labels_if_a_variable_has_the_same_name(cells, form):
    cells.obs["CD3"] = np.where(cells.X[:, 0] > 2, "bright", "dim")
    cells.X = form(cells.X)
    for labels in ("CD3", cells.obs["CD3"]):
        session = Session(cells, labels, **SMALL)
        found = session.controller.state.run.table.labels
        assert found.name == "CD3.1"
        assert_array_equal(np.array(found.categories)[found.values], cells.obs["CD3"])
        assert session.som.feature_names_ == list(cells.var_names)
    session = Session(cells, target="CD3", **SMALL)
    expected = SOMClassifier(**SMALL).fit(cells, "CD3")
    assert_allclose(session.som.weights_, expected.weights_, atol=1e-4)
    assert_code_repeats(session, cells)
    reopened = Session.of_fitted(cells, som=expected).controller.state.run.table
    assert reopened.target.column == "CD3.1"


FORMS = {
    "xarray": lambda X: (X, area(X)),
    "dask in xarray": lambda X: (X.chunk(time=30), area(X)),
    "array": lambda X: (X.values, area(X).values[:, None]),
    "dask": lambda X: (dask.array.from_array(X.values, (30, 3, 4)), area(X).values[:, None]),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_fields_are_unscaled_and_weighted_by_cell(fields, form):
    X, weights = form(fields)
    session = Session(X, column_weights=weights, n_clusters=2, **SMALL)
    expected = SOM(column_weights=area(fields), **SMALL).fit(fields)
    assert_allclose(session.som.weights_, expected.weights_, atol=1e-4)
    assert session.controller.get("layer") == "prototypes"
    assert_array_equal(session.controller.project(fields[:4])["node"], expected.labels_[:4])
    assert b"48 rows" in session.download("report")
    assert_code_repeats(session, X)
    first = next(line for line in session.ask("columns", **PAGE)["lines"] if line["trained"])
    assert (first["weight"], first["switchable"]) == (pytest.approx(np.cos(np.pi / 18)), False)
    session.controller.edit_columns(column_edits.weigh, first["name"], 5)
    assert_allclose(session.som.scaler_.weights, [5, *expected.scaler_.weights[1:]])
    assert_code_repeats(session, X)
    with pytest.raises(ValueError, match="All cells of a field"):
        session.controller.set_parameter("columns", [first["name"]])


@pytest.mark.parametrize("chunks", [None, 30])
def test_coordinates_are_labels_and_targets(fields, chunks):
    X = fields.chunk(time=chunks) if chunks else fields
    for labels in ("time.season", X["time.season"][::-1]):
        found = Session(X, labels, **SMALL).controller.state.run.table.labels
        assert_array_equal(np.array(found.categories)[found.values], fields["time.season"])
    session = Session(X, target="phase", **SMALL)
    expected = SOMClassifier(**SMALL).fit(fields, "phase")
    assert_allclose(session.som.weights_, expected.weights_, atol=1e-4)
    assert session.controller.score_of(session.controller.state.run).table["map"].iloc[0] > 0.7


def test_pictures_have_north_up_and_lose_a_mean_that_hides_them(fields):
    for X in (fields, fields[:, ::-1], fields.transpose("time", "lon", "lat")):
        run = Session(X, **SMALL).controller.state.run
        picture = protocol.data(run.table)["picture"]
        assert (picture["shape"], picture["isRelative"]) == ((3, 4), False)
        assert set(run.features[picture["cells"][0]].split(", ")) == {"lat=50", "lon=0"}
    assert Session(fields + fields["lat"], **SMALL).controller.state.run.table.picture.is_relative


def test_a_saved_map_opens_on_fields_in_any_order_or_on_none(fields, tmp_path):
    SOM(column_weights=area(fields), **SMALL).fit(fields).save(tmp_path / "map.json")
    som = load(tmp_path / "map.json")
    for X in (fields[:, ::-1].transpose("lon", "time", "lat"), fields.values, None):
        session = Session.of_fitted(X, som=som)
        run = session.controller.state.run
        assert run.table.picture.cells[0] == 8
        if X is not None:
            assert_array_equal(run.winners(run.frames[-1]), som.labels_)
        session.controller.set_parameter("shape", 2)
        assert session.som.scaler_.name == "none"
        assert_allclose(session.som.scaler_.weights, som.scaler_.weights)
    with pytest.raises(ValueError, match="another grid"):
        Session.of_fitted(fields[:, 1:], som=som)
