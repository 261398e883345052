import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist, pdist

from somwidget import SOM, plot
from somwidget.analysis import density

RNG = np.random.default_rng(0)
ROWS, WEIGHTS = RNG.normal(size=(300, 4)), RNG.normal(size=(3, 5, 4))


@pytest.mark.parametrize("offset", [0, 1e9])
def test_the_pmatrix_counts_the_rows_within_the_pareto_radius(offset):
    found = density.pmatrix(WEIGHTS + offset, ROWS + offset)
    radius = np.percentile(pdist(ROWS), 18)
    assert (found.radius, found.n_counted) == (pytest.approx(radius), 300)
    expected = (cdist(WEIGHTS.reshape(-1, 4), ROWS) <= radius).sum(axis=1)
    assert_array_equal(found.counts, expected.reshape(3, 5))


def test_a_row_with_gaps_is_measured_on_what_it_has():
    rows = np.array([[1, np.nan], [0, 1.2], [np.nan, np.nan]])  # √2 and 1.2 from the origin
    counts = [density.pmatrix(np.zeros((1, 1, 2)), rows, r).counts.item() for r in (1.1, 1.3, 1.5)]
    assert counts == [0, 1, 2]


def test_repeated_rows_do_not_leave_every_node_empty():
    rows = np.repeat([[0.0], [1.0]], [70, 30], axis=0)
    assert density.pareto_radius(rows) == 0
    assert density.pmatrix(np.array([[[0.1], [0.9]]]), rows).counts.tolist() == [[70, 30]]


def test_the_ustar_matrix_follows_ultschs_scale_factor():
    u, p = RNG.random((3, 5)), RNG.integers(0, 50, (3, 5))
    assert_allclose(
        density.ustar_matrix(u, p), u * ((p - p.mean()) / (p.mean() - p.max()) + 1), atol=1e-12
    )
    assert_array_equal(density.ustar_matrix(u, np.full((3, 5), 7)), u)


def test_a_large_table_is_sampled_and_the_figure_says_so(monkeypatch):
    monkeypatch.setattr(density, "_MOST_WORK", 1)
    rows = RNG.normal(size=(20_000, 4))
    ax = plot.pmatrix(SOM.from_weights(WEIGHTS), rows, radius=2)
    assert ax.get_title() == "P-Matrix (1,000 of 20,000 rows)"
    shares = (cdist(WEIGHTS.reshape(-1, 4), rows) <= 2).mean(axis=1)
    assert_allclose(ax.collections[0].get_array() / 1000, shares, atol=0.05)
