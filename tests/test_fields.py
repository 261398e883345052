"""Fields and images give what their flattened rows give, and keep their shape and coordinates."""

import json
import re
import tracemalloc

import dask.array
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

from somwidget import SOM, SizeSearch, SOMClassifier, TemporalSOM, load, plot
from somwidget._code import literal


@pytest.fixture
def fields():
    rng = np.random.default_rng(0)
    values = np.tensordot(rng.normal(size=(48, 2)), rng.normal(size=(2, 4, 5)), 1)
    values[:, 1, 2] = np.nan
    coords = {
        "time": pd.date_range("2001-01-01", periods=48, freq="MS"),
        "lat": np.float32([0.1, 30, 60, 90]),
        "lon": [340.0, 350, 0, 10, 20],
    }
    return xr.DataArray(values, coords, name="z", attrs={"units": "m"})


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def small(**settings):
    return SOM((2, 3), epochs=8, **settings)


def flat(fields):
    return np.reshape(fields.values, (len(fields), -1))


def follow(error, **names):
    """Return the value of the first expression that a message says to pass."""
    code = re.search(
        r"(?:pass|as in) ((?:X|weights)[.\[].*?[)\]])(?:\.$|\. |, with)", str(error.value)
    )
    return eval(code[1], names)


def on_disk(values, folder):
    np.save(folder / "fields.npy", values)
    return np.load(folder / "fields.npy", mmap_mode="r")


FORMS = {
    "xarray": lambda X, _: X,
    "array": lambda X, _: X.values,
    "fortran": lambda X, _: np.asfortranarray(X.values),
    "masked": lambda X, _: np.ma.array(X.fillna(1e20).values, mask=X.isnull().values),
    "list": lambda X, _: list(X.values),
    "list of xarray": lambda X, _: list(X),
    "memmap": lambda X, folder: on_disk(X.values, folder),
    "fortran memmap": lambda X, folder: on_disk(np.asfortranarray(X.values), folder),
    "dask": lambda X, _: dask.array.from_array(X.values, (20, 3, 2)),
    "dask in xarray": lambda X, _: X.chunk(time=20),
}


@pytest.mark.parametrize("form", FORMS)
def test_fields_train_as_their_unscaled_rows(fields, form, tmp_path):
    X, plain = FORMS[form](fields, tmp_path), small(scaling="none").fit(flat(fields))
    som = small().fit(X)
    assert som.scaler_.name == "none"
    assert_allclose(som.prototypes_, plain.prototypes_, atol=1e-4)
    assert_array_equal(som.predict(X), plain.labels_)
    assert_array_equal(som.predict(flat(fields)), plain.labels_)
    patterns = np.asarray(som.prototypes_like(X))
    assert_array_equal(patterns, som.prototypes_.reshape(2, 3, 4, 5))
    assert_array_equal(np.isnan(patterns).any(axis=(0, 1)), fields[0].isnull())
    assert_allclose(
        som.aggregate(X).dropna(how="all"), pd.DataFrame(flat(fields)).groupby(plain.labels_).mean()
    )


@pytest.mark.parametrize("chunks", [None, 20])
def test_results_are_on_the_first_dimension(fields, chunks):
    X = fields.chunk(time=chunks) if chunks else fields
    som = small().fit(X)
    found = som.assign(X)
    assert found.index.equals(fields.indexes["time"])
    assert som.segment(X, 2).predict(X).index.equals(found.index)
    season = fields["time.season"]
    expected = pd.crosstab(season.values, found["node"].to_numpy()).reindex(
        columns=range(6), fill_value=0
    )
    for by in ("time.season", season, season[::-1], season.values):
        assert_array_equal(som.abundance(X, by), expected)
    assert som.abundance(X, ["time.year", "time.season"]).shape == (16, 6)
    assert som.feature_names_[6] == "lat=30, lon=350"
    with pytest.raises(ValueError, match="by='era' is not a coordinate along the rows"):
        som.abundance(X, "era")
    with pytest.raises(ValueError, match="one label for each of the 48 rows, got 4"):
        som.abundance(X, "lat")


def test_coordinates_are_targets_and_weights(fields):
    X = fields.assign_coords(
        warm=fields[:, 0, 0].drop_vars(["lat", "lon"]) > 0, days=fields["time.days_in_month"]
    )
    classifier = SOMClassifier(3, epochs=8).fit(X, "warm")
    assert classifier.scaler_.name == "none"
    assert classifier.score(X, X["warm"]) > 0.85
    profile = classifier.segment(X, 2).profile(X)
    assert profile.loc["days", "all"] == pytest.approx(float(X["days"].mean()))
    plain = small(scaling="none").fit(flat(X), sample_weight=X["days"].values)
    assert_array_equal(small().fit(X, sample_weight="days").weights_, plain.weights_)


REORDERED = {
    "transposed": lambda X: X.transpose("lon", "time", "lat"),
    "flipped": lambda X: X.isel(lat=slice(None, None, -1)),
    "sorted": lambda X: X.sortby("lon").transpose("time", "lon", "lat"),
    "float64": lambda X: X.assign_coords(lat=[0.1, 30, 60, 90]),
}


@pytest.mark.parametrize("change", REORDERED.values(), ids=REORDERED)
def test_another_order_gives_the_same_result(fields, change, tmp_path):
    small().fit(fields).save(tmp_path / "map.json")
    som, other = load(tmp_path / "map.json"), change(fields)
    assert som.assign(other).equals(som.assign(fields))
    assert som.abundance(other, "time.season").equals(som.abundance(fields, "time.season"))
    assert_array_equal(som.predict(other.isel(time=5)), som.labels_[5:6])
    patterns = som.prototypes_like(other)
    expected = change(som.prototypes_like(fields).isel(row=1).rename(col="time"))
    assert patterns.dims == ("row", "col", *(dim for dim in other.dims if dim != "time"))
    assert patterns.attrs == {"units": "m"}
    xr.testing.assert_equal(
        patterns.isel(row=1).rename(col="time").transpose(*expected.dims), expected
    )
    gap = other.where(~((other.lon == 10) & (other.time == other.time[3])))
    filled = som.impute(gap)
    xr.testing.assert_equal(filled.isnull(), other.isnull())
    xr.testing.assert_equal(filled.where(gap.notnull()), gap)


def test_another_grid_is_refused(fields):
    som = small().fit(fields)
    for other, cause in [
        (fields.assign_coords(lon=fields.lon + 1), "another grid.*'lon' has 5 values from 341"),
        (fields.assign_coords(lat=[0.1, 31, 60, 90]), "another grid.*31.0 in place of 30.0"),
        (fields[:, 1:], "another grid.*'lat' has 3 values"),
        (fields.expand_dims(level=2, axis=1), "dimensions 'time', 'level'"),
        (fields.values[:, 1:], r"shape \(3, 5\).*\(lat: 4, lon: 5\)"),
        (dask.array.zeros((9, 2, 10)), r"shape \(2, 10\)"),
    ]:
        for method in (som.predict, som.partial_fit, som.prototypes_like)[
            :: 1 + hasattr(other, "dask")
        ]:
            with pytest.raises(ValueError, match=cause):
                method(other)
    assert_array_equal(som.weights_, small().fit(fields).weights_)


def test_the_fixes_in_errors_work(fields):
    som = small().fit(fields)
    for X in (fields.rename(lat="latitude"), fields.values.transpose(0, 2, 1), fields.values[0]):
        with pytest.raises(ValueError, match="trained on fields") as error:
            som.predict(X)
        nodes = som.predict(follow(error, X=X))
        assert_array_equal(nodes, som.labels_[: len(nodes)])
    bounds = xr.DataArray(np.zeros((48, 2)), dims=["time", "bound"])
    for X in (
        fields.transpose("lat", "lon", "time"),
        xr.Dataset({"time_bnds": bounds, "z": fields}),
    ):
        with pytest.raises((TypeError, ValueError), match=r"first dimension|Dataset") as error:
            small().fit(X)
        assert_array_equal(small().fit(follow(error, X=X)).weights_, som.weights_)
    X = xr.Dataset({"z": fields, "t": fields * 2})
    with pytest.raises(TypeError, match="Dataset") as error:
        small().fit(X)
    both = eval(str(error.value).split("several, pass ")[1].split(", with")[0])
    assert small(scaling="zscore").fit(both).prototypes_like(both).shape == (2, 3, 2, 4, 5)
    X = X.mean(["lat", "lon"])
    with pytest.raises(TypeError, match="Dataset") as error:
        small().fit(X)
    assert small().fit(follow(error, X=X)).feature_names_ == ["z", "t"]
    weights = np.arange(1, 5)
    with pytest.raises(ValueError, match="does not broadcast") as error:
        small(column_weights=weights).fit(fields)
    assert small(column_weights=follow(error, weights=weights)).fit(fields).scaler_.weights[5] == 2


@pytest.mark.parametrize("form", ["by name", "flipped", "whole", "column", "flat"])
def test_latitude_weights_equal_scaling_by_their_root(fields, form, tmp_path):
    area = np.cos(np.deg2rad(fields.lat))  # a little below zero at the pole
    whole = area.broadcast_like(fields[0])
    weights = {
        "by name": area,
        "flipped": area[::-1],
        "whole": whole.T,
        "column": area.values[:, None],
        "flat": whole.values.ravel(),
    }[form]
    som = small(column_weights=weights).fit(fields)
    by_hand = small().fit(fields * np.sqrt(abs(area)))
    assert_allclose(som.weights_, by_hand.weights_, atol=1e-4)
    assert som.prototypes_like(fields).sel(lat=90).notnull().all()
    som.save(tmp_path / "map.json")
    loaded, written = load(tmp_path / "map.json"), small(column_weights=eval(literal(weights)))
    assert_array_equal(loaded.predict(fields), som.labels_)
    for again in (clone(som), clone(loaded), written):
        assert_array_equal(again.fit(fields).weights_, som.weights_)


def test_bad_weights_are_refused(fields):
    for weights, cause in [
        (fields.lat[1:], "another grid.*'lat' has 3 values"),
        (fields["time.month"], "dimension 'time'.*sample_weight"),
        (fields.lat - 30, "negative"),
        (fields[0] ** 2, "nan.*Use 0"),
        (fields.lat * 0, "all weights zero"),
    ]:
        with pytest.raises(ValueError, match=cause):
            small(column_weights=weights).fit(fields)
    with pytest.raises(ValueError, match="have no names"):
        small(column_weights=fields.lat).fit(fields.values)
    with pytest.raises(ValueError, match="along one dimension"):
        small(metric="dtw").fit(fields.fillna(0))


def test_a_dataarray_of_two_dimensions_is_a_table(fields):
    table = pd.DataFrame({"z": fields.values[:, 0, 0], "p": 1000 * fields.values[:, 3, 3]})
    X = xr.DataArray(table, dims=["time", "variable"])
    som = small().fit(X)
    assert_array_equal(som.weights_, small().fit(table).weights_)
    assert_array_equal(som.predict(X[:, ::-1]), som.labels_)
    assert_array_equal(som.prototypes_like(X[:, ::-1]).sel(variable="z"), som.prototypes_[..., 0])
    line = fields[:, 0]
    assert_array_equal(small().fit(line).predict(line.T), small().fit(line.values).labels_)


def test_streams_and_searches_keep_the_layout(fields):
    settings = {"column_weights": fields.lat + 1}
    streamed = small(**settings).partial_fit(fields[:24]).partial_fit(fields[24:, ::-1])
    searched = SizeSearch(SOM(epochs=4, **settings), [2, 3]).fit(fields).best_estimator_
    for som in (streamed, searched):
        assert (som.scaler_.name, som.scaler_.weights[5]) == ("none", 31)
        assert som.prototypes_like(fields).dims == ("row", "col", "lat", "lon")


def test_a_live_stream_takes_one_field(fields):
    som = TemporalSOM(3, epochs=4).fit(fields)
    for rows in (fields.transpose("time", "lon", "lat"), fields.values, flat(fields)):
        som.reset_context()
        assert [som.step(row) for row in rows[:9]] == som.labels_[:9].tolist()


@pytest.mark.parametrize("chunks", [None, 20])
def test_measures_and_resuming_equal_those_of_the_flat_rows(fields, chunks, tmp_path):
    X, som = fields.chunk(time=chunks) if chunks else fields, small()
    [som.at(epoch) for epoch in som.iter_fit(X)][3].save(tmp_path / "map.json")
    assert_array_equal(load(tmp_path / "map.json").resume(X).weights_, som.weights_)
    halfway = load(tmp_path / "map.json")
    with pytest.raises(ValueError, match="another grid"):
        halfway.resume(X.assign_coords(lon=X.lon + 1))
    turned = X[:, ::-1].transpose("lon", "time", "lat")
    assert_array_equal(halfway.resume(turned).weights_, som.weights_)
    plain = small(scaling="none").fit(flat(fields))
    assert_allclose(som.quality(X), plain.quality(flat(fields)), rtol=1e-3)
    nearest = plain.exemplars(flat(fields))["position"]
    assert_array_equal(som.exemplars(X)["label"], fields["time"][nearest.to_numpy()])
    cells = [som.feature_names_[int(name[1:])] for name in plain.top_features(1)[0]]
    assert som.top_features(1)[0].tolist() == cells
    for name in som.segment(X, 2).names:
        assert re.match(r"(high|low) \(lat=\S+, lon=\d+\)", name)


def test_a_damaged_layout_is_refused(fields, tmp_path):
    small().fit(fields).save(path := tmp_path / "map.json")
    document = json.loads(path.read_text())
    document["field"]["shape"] = [4, 6]
    path.write_text(json.dumps(document))
    with pytest.raises(ValueError, match=r"field\.shape"):
        load(path)


@pytest.mark.parametrize("step", [1, -1])
def test_fields_are_not_copied_to_be_matched(step):
    values = np.random.default_rng(0).random((4000, 50, 100), np.float32)
    X, peaks = xr.DataArray(values, {"t": range(4000), "y": range(50), "x": range(100)}), []
    som = SOM(2, epochs=1).fit(X[:50])
    for data in (flat(X), flat(X), X[:, ::step]):
        tracemalloc.start()
        som.predict(data)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] - peaks[1] < values.nbytes / 2


def drawn_at(panel, x, y):
    """Return the value that a panel shows at a share of its width and height, from bottom left."""
    mesh = panel.collections[0]
    place = panel.transData.inverted().transform(panel.transAxes.transform((x, y)))
    corners = mesh.get_coordinates()
    column = np.searchsorted(corners[0, :, 0], place[0]) - 1
    return mesh.get_array()[np.searchsorted(corners[:, 0, 1], place[1]) - 1, column]


@pytest.mark.parametrize(
    "change", [lambda X: X, lambda X: X[:, ::-1, ::-1], lambda X: X.transpose("time", "lon", "lat")]
)
def test_patterns_have_north_up_one_scale_and_frequencies(fields, change):
    som = small().fit(X := change(fields))
    panels, patterns = plot.patterns(som).axes[:6], som.prototypes_like(X)
    north_west = patterns.sel(lat=90, lon=340).values.ravel()
    assert_allclose([drawn_at(panel, 0.05, 0.95) for panel in panels], north_west)
    reach = float(abs(patterns).max())
    assert {panel.collections[0].get_clim() for panel in panels} == {(-reach, reach)}
    assert panels[0].get_title() == f"Node 0: {np.mean(som.labels_ == 0):.1%}"
    assert plot.prototypes(som).images[0].get_array()[0, 0] == pytest.approx(north_west[0])


def test_one_extreme_cell_does_not_set_the_scale():
    fields = np.random.default_rng(0).normal(size=(48, 20, 30))
    fields[:, 0, 0] *= 100
    mesh = plot.patterns(small().fit(fields)).axes[0].collections[0]
    assert mesh.norm.vmax < 5


def test_patterns_of_raw_values_lose_their_mean(fields):
    som = small().fit(fields + 5500)
    figure, corner = plot.patterns(som), som.prototypes_[..., 0].ravel()
    assert figure.axes[-1].get_ylabel() == "z (m) minus the mean pattern"
    expected = corner[0] - corner[som.labels_].mean()
    assert drawn_at(figure.axes[0], 0.05, 0.05) == pytest.approx(expected)


def test_patterns_of_deeper_fields_need_a_cut(fields):
    X = xr.concat([fields, -fields], pd.Index([850, 500], name="level")).transpose("time", ...)
    som = small().fit(X)
    with pytest.raises(ValueError, match=r"select=\{'level': 850.0\}"):
        plot.patterns(som)
    panel = plot.patterns(som, select={"level": 500}).axes[0]
    assert drawn_at(panel, 0.05, 0.05) == som.prototypes_like(X).sel(level=500)[0, 0, 0, 0]
    with pytest.raises(ValueError, match="trained on fields"):
        plot.patterns(small().fit(flat(fields)))
