import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist

from somwidget import METRICS, SOM, suggest_side
from somwidget._core.lattice import Lattice
from somwidget.analysis.umatrix import expanded_positions


def test_hex_neighbours_are_equally_far_apart():
    lattice = Lattice(3, 4)
    gaps = pdist(lattice.positions)
    assert np.isclose(gaps, 1).sum() == len(lattice.edges()) == 23
    assert gaps.min() == pytest.approx(1)


@pytest.mark.parametrize(("topology", "degree"), [("hex", 6), ("square", 4)])
def test_a_torus_has_no_border_and_its_seam_is_not_drawn(topology, degree):
    torus, flat = Lattice(4, 5, topology, toroidal=True), Lattice(4, 5, topology)
    assert ((torus.neighbors() >= 0).sum(axis=1) == degree).all()
    assert torus.distance(0, 4) == pytest.approx(1)
    assert len(torus.edges(seam=True)) == 10 * degree
    assert_array_equal(torus.edges(), flat.edges())


def test_a_hex_torus_needs_even_rows():
    X = np.random.default_rng(0).random((300, 2))
    assert SOM(toroidal=True, epochs=1).fit(X).lattice_.shape == (10, 9)
    with pytest.raises(ValueError, match=r"even number of rows.*\(6, 5\)"):
        SOM(5, toroidal=True).fit(X)


@pytest.mark.parametrize("topology", ["hex", "square"])
def test_the_surface_of_a_torus_is_closed(topology):
    torus = Lattice(4, 5, topology, toroidal=True)
    sides = np.c_[torus.triangles.ravel(), np.roll(torus.triangles, 1, axis=1).ravel()]
    assert len(sides) == 3 * 2 * 20
    assert sorted(sides.tolist()) == sorted(sides[:, ::-1].tolist())
    assert torus.adjacent(*sides.T).all()
    assert_array_equal(torus.flat_triangles, Lattice(4, 5, topology).triangles)


@pytest.mark.parametrize("topology", ["hex", "square"])
def test_a_grid_agrees_with_the_general_graph(topology):
    grid, groups = Lattice(4, 5, topology), np.arange(20) % 3
    assert_allclose(grid.distance(7, np.arange(20)), Lattice.distance(grid, 7, np.arange(20)))
    own, general = (
        sorted(lines.mean(axis=1).round(6).tolist())
        for lines in (grid.borders(groups), Lattice.borders(grid, groups))
    )
    assert_allclose(own, general)


def test_hex_triangles_are_made_of_edges():
    lattice = Lattice(5, 4)
    assert_allclose(lattice.distance(lattice.triangles, np.roll(lattice.triangles, 1, axis=1)), 1)


@pytest.mark.parametrize("node", [8, 14])
def test_a_changed_node_lights_only_the_cells_that_touch_it(node):
    weights = np.zeros((5, 6, 1))
    weights.flat[node] = 1
    som = SOM.from_weights(weights)
    reach = np.linalg.norm(som.lattice_.positions - som.lattice_.positions[node], axis=1)
    assert_array_equal(som.umatrix().ravel() > 0, reach < 1.01)
    assert (reach < 1.01).sum() == 7


@pytest.mark.parametrize("topology", ["hex", "square"])
def test_a_regular_map_has_a_flat_umatrix(topology):
    lattice = Lattice(4, 5, topology)
    som = SOM.from_weights(lattice.positions.reshape(4, 5, 2), topology=topology)
    assert_allclose(som.umatrix(), 1, rtol=1e-6)
    assert_allclose(som.umatrix(expanded=True), 1, rtol=1e-6)
    assert pdist(expanded_positions(lattice)).min() == pytest.approx(0.5)


def test_diagonals_count_only_when_asked():
    som = SOM.from_weights([[[0], [10]], [[10], [1]]], topology="square")
    assert som.topographic_error([[0.4]], diagonal=False) == 1
    assert som.topographic_error([[0.4]]) == 0


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("topology", ["hex", "square"])
@pytest.mark.parametrize("shape", [(3, 7), (7, 3), (1, 5), (5, 1), (1, 1)])
def test_every_shape_trains_and_its_indices_round_trip(shape, topology, metric):
    X = np.random.default_rng(0).standard_normal((50, 4))
    som = SOM(shape, topology=topology, metric=metric, epochs=3).fit(X)
    table, last = som.assign(X), som.history_.iloc[-1]
    assert_array_equal(table.row * shape[1] + table.col, som.labels_)
    assert som.umatrix().shape == som.hits(X).shape == shape
    assert som.topographic_error(X) == last.topographic_error
    assert som.quantization_error(X) == pytest.approx(last.quantization_error)


def test_the_suggested_side():
    assert [suggest_side(n) for n in (1, 300, 500, 5000)] == [2, 9, 11, 19]
