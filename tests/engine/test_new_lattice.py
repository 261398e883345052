"""A lattice that defines only what the architecture page lists is enough for everything."""

from functools import cached_property

import matplotlib.pyplot as plt
import numpy as np
import pytest
from scipy.spatial import Delaunay

from somwidget import SOM, plot
from somwidget._core import settings
from somwidget._core.lattice import LATTICES, Lattice, Outlines


@pytest.fixture
def disc(monkeypatch):
    class Disc(Lattice):
        names = ("disc",)

        @cached_property
        def positions(self):
            places = Lattice(41, 41).positions - Lattice(41, 41).positions[840]
            return places[np.argsort(np.hypot(*places.T).round(6), kind="stable")[: self.n_nodes]]

        @cached_property
        def points(self):
            return np.pad(self.positions, ((0, 0), (0, 1)))

        @cached_property
        def triangles(self):
            every = Delaunay(self.positions).simplices
            return every[self.distance(every, np.roll(every, 1, axis=1)).max(axis=1) < 1.1]

        @cached_property
        def outlines(self):
            return Outlines(np.arange(self.n_nodes), self.positions[:, None] + self.cell)

    monkeypatch.setattr(settings, "TOPOLOGIES", tuple(LATTICES))
    yield
    del LATTICES["disc"]
    plt.close("all")


@pytest.mark.usefixtures("disc")
@pytest.mark.parametrize("algorithm", ["batch", "online"])
def test_a_new_lattice_trains_and_is_drawn(algorithm):
    X = np.random.default_rng(0).uniform(-1, 1, (600, 2))
    X = X[np.hypot(*X.T) < 1]
    som = SOM((1, 91), topology="disc", algorithm=algorithm, random_state=0).fit(X)
    assert som.topographic_error(X) < 0.03
    assert np.hypot(*som.prototypes_[0, 0]) < 0.15  # the middle node
    assert len(plot.clusters(som, 2).collections[1].get_segments()) > 5
    plot.overview(som, X).canvas.draw()
