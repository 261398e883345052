import pickle

import numpy as np
import pytest
from matplotlib.path import Path
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import KDTree, SphericalVoronoi

from somwidget import SOM, SizeSearch, TemporalSOM, datasets, load, mesh
from somwidget._backends import get_backend
from somwidget._backends.protocol import NodeSums
from somwidget._core.lattice import Lattice

SIZES = [4, 5, 7, 12, 50, 225, 1500]
BALL = datasets.sphere(n=600).data.to_numpy()


def sphere(n_nodes):
    return Lattice(1, n_nodes, "sphere")


def directions(count):
    points = np.random.default_rng(0).standard_normal((count, 3))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


def polygon_areas(corners):
    x, y = corners.transpose(2, 0, 1)
    return np.abs((x * np.roll(y, 1, axis=1) - y * np.roll(x, 1, axis=1)).sum(axis=1)) / 2


@pytest.mark.parametrize("n_nodes", SIZES)
def test_the_lattice_is_closed_and_even(n_nodes):
    lattice = sphere(n_nodes)
    edges, triangles = lattice.edges(), lattice.triangles
    assert n_nodes - len(edges) + len(triangles) == 2  # Euler's formula
    sides = {*zip(triangles.ravel(), np.roll(triangles, 1, axis=1).ravel(), strict=True)}
    assert sides == {*map(tuple, edges), *map(tuple, edges[:, ::-1])}
    assert_allclose(lattice.distance(*edges.T), 1.08, atol=0.3)
    assert_allclose(lattice.distance(*edges.T).mean(), 1, atol=0.15 if n_nodes < 50 else 0.02)
    if n_nodes >= 50:
        assert {*np.bincount(edges.ravel())} <= {5, 6, 7}


@pytest.mark.parametrize("n_nodes", SIZES)
def test_each_drawn_cell_has_the_area_of_its_cell_on_the_sphere(n_nodes):
    lattice = sphere(n_nodes)
    true = SphericalVoronoi(lattice.points, lattice.radius).calculate_areas()
    nodes, corners = lattice.outlines
    assert_allclose(np.bincount(nodes, polygon_areas(corners)), true, rtol=0.04)
    assert_allclose(true, true.mean(), rtol=0.2)


@pytest.mark.parametrize("n_nodes", SIZES[:-1])
def test_the_cells_tile_the_ellipse_and_hold_the_directions_nearest_their_node(n_nodes):
    lattice, probes = sphere(n_nodes), directions(3000)
    # Hammer's projection, from latitude and longitude.
    lat, half = np.arcsin(probes[:, 2]), np.arctan2(probes[:, 1], probes[:, 0]) / 2
    flat = np.c_[2 * np.cos(lat) * np.sin(half), -np.sin(lat)] * 2**0.5 * lattice.radius
    flat /= np.sqrt(1 + np.cos(lat) * np.cos(half))[:, None]
    nodes, corners = lattice.outlines
    inside = np.array([Path(polygon).contains_points(flat) for polygon in corners])
    assert inside.sum(axis=0).max() == 1
    assert inside.any(axis=0).mean() > 0.998
    assert (nodes[inside.argmax(axis=0)] == KDTree(lattice.points).query(probes)[1]).mean() > 0.99


def test_the_geometry_of_saved_maps_stays_as_it_is():
    lattice = sphere(100)
    assert_allclose(lattice.points[37], [1.851486, 1.846206, 0.234812], atol=1e-5)
    assert lattice.edges().prod(axis=1).sum() == 945147


def test_a_border_between_two_halves_runs_round_the_equator():
    lattice = sphere(400)
    lines = lattice.borders((lattice.points[:, 2] > 0).astype(int))
    assert np.abs(lines[..., 1]).max() < 1
    assert np.abs(np.diff(lines[..., 0])).sum() >= 0.99 * np.ptp(lattice.bounds[:, 0])


@pytest.mark.parametrize("options", [{}, {"neighborhood": "bubble"}, {"init": "random"}], ids=str)
@pytest.mark.parametrize("algorithm", ["batch", "online"])
def test_it_lies_on_a_sphere_of_points_without_a_twist(algorithm, options):
    som = SOM(topology="sphere", algorithm=algorithm, random_state=0, **options).fit(BALL)
    assert som.weights_.shape == (1, 121, 3)
    assert som.umatrix().shape == som.hits(BALL).shape == som.cluster(3).shape == (1, 121)
    assert som.topographic_error(datasets.sphere(random_state=5).data) < 0.02
    assert som.umatrix().max() < 1.6 * som.umatrix().mean()


@pytest.mark.parametrize("estimator", [SOM, TemporalSOM])
@pytest.mark.parametrize("neighborhood", ["gaussian", "bubble"])
@pytest.mark.parametrize("algorithm", ["batch", "online"])
def test_both_backends_train_the_same_map(estimator, algorithm, neighborhood):
    X = BALL[:80].copy()
    X[::7, 1] = np.nan
    options = {"algorithm": algorithm, "neighborhood": neighborhood, "sigma": (2, 1.2), "epochs": 3}
    plain, compiled = (
        estimator((5, 7), topology="sphere", backend=name, random_state=0, **options).fit(X)
        for name in ("numpy", "numba")
    )
    assert_allclose(compiled.weights_, plain.weights_, atol=1e-4)


@pytest.mark.parametrize("neighborhood", ["gaussian", "bubble"])
@pytest.mark.parametrize("sigma", [0, 0.8, 2.5, 14])
def test_a_large_batch_update_agrees_with_the_sum_over_all_nodes(neighborhood, sigma):
    lattice, rng = sphere(2600), np.random.default_rng(0)
    hits = rng.poisson(2, 2600) * (lattice.points[:, 0] > -5)  # a cap has no rows
    means = lattice.points / lattice.radius + rng.normal(0, 0.1, (2600, 3))
    sums = NodeSums(means * hits[:, None], hits[:, None] * 1.0, hits, np.zeros(2600), 0)
    plain, compiled = (
        get_backend(name).batch_update(
            np.zeros((2600, 3), np.float32), sums, lattice, neighborhood, sigma, 1.0
        )
        for name in ("numpy", "numba")
    )
    if sigma < 3:
        assert_allclose(compiled, plain, atol=1e-5)
    else:  # nearby winners are pooled
        assert 0 < np.abs(compiled - plain).mean() < 0.005


def test_dask_rows_give_the_same_map():
    da = pytest.importorskip("dask.array")
    som = SOM(6, topology="sphere", sigma=(2, 1), epochs=4)
    expected = som.fit(BALL).weights_
    assert_allclose(som.fit(da.from_array(BALL, (200, 3))).weights_, expected, atol=1e-4)


def test_it_is_saved_pickled_and_rebuilt_from_its_weights(tmp_path):
    som = SOM((6, 7), topology="sphere", scaling="none").fit(BALL)
    som.save(tmp_path / "ball.json")
    copies = [
        load(tmp_path / "ball.json"),
        pickle.loads(pickle.dumps(som)),
        SOM.from_weights(som.weights_, topology="sphere"),
        SOM((6, 7), topology="sphere", scaling="none", init=som.weights_, learning_rate=0).fit(
            BALL
        ),
    ]
    for copy in copies:
        assert copy.lattice_ == som.lattice_
        assert_array_equal(copy.predict(BALL), som.labels_)
        assert_allclose(copy.umatrix(), som.umatrix(), rtol=1e-5)


def test_the_size_search_tries_spheres_of_side_squared_nodes():
    search = SizeSearch(SOM(topology="sphere"), [4, 9], criterion="quantization_error").fit(BALL)
    assert (search.best_side_, search.best_estimator_.lattice_) == (9, sphere(81))


def test_a_path_round_the_equator_never_jumps():
    som = SOM.from_weights(sphere(200).points[None], topology="sphere")
    angles = np.linspace(0, 4 * np.pi, 2000)
    path = som.trajectory(np.c_[np.cos(angles), np.sin(angles), 0 * angles] * som.lattice_.radius)
    assert (path.coherence, path.jumps.max()) == (1, 1)
    assert som.lattice_.crossings(*path.steps.T)[0].sum() == 2
    far = som.trajectory([[0, 0, 9], [0, 0, -9]]).jumps[0]
    assert far == pytest.approx(np.pi * som.lattice_.radius, abs=1.5)
    assert "on a 200-node sphere map" in path.summary()


@pytest.mark.parametrize("name", ["stanford_bunny.obj", "spot.obj"])
def test_it_wraps_a_closed_model_that_tears_a_sheet(shared_data, name):
    points = mesh.sample(shared_data / "meshes" / name, 10_000)
    torn = {}
    for topology in ("hex", "sphere"):
        som = SOM(20, topology=topology, scaling="none").fit(points)
        best, second, _ = som.match(points)
        torn[topology] = np.mean(som.lattice_.distance(best, second) > 6)
    assert torn["sphere"] < torn["hex"] / 3


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: SOM(topology="sphere", toroidal=True).fit(BALL), "toroidal=False"),
        (lambda: SOM((1, 3), topology="sphere").fit(BALL), "4 to 100,000 nodes"),
        (lambda: SOM(400, topology="sphere").fit(BALL), "4 to 100,000 nodes"),
        (lambda: SOM(3, topology="sphere").fit(BALL).umatrix(expanded=True), "expanded=False"),
        (lambda: SOM.from_weights(np.ones((3, 4, 2)), topology="sphere"), r"\(1, 12\)"),
        (lambda: SOM(init=np.ones((3, 4, 3)), topology="sphere").fit(BALL), r"\(1, 12\)"),
    ],
)
def test_options_that_make_no_sense_on_a_sphere_say_so(attempt, message):
    with pytest.raises(ValueError, match=message):
        attempt()
