"""A sphere in every panel."""

import numpy as np
from playwright.sync_api import expect

from tests.browser.view import View

# Rows that go to and fro between two neighbours on either side of the projection's cut.
ACROSS_THE_CUT = """
som = SOM(7, topology="sphere", epochs=5, random_state=0).fit(datasets.load("sphere").data)
lattice = som.lattice_
pairs = lattice.edges()[lattice.crossings(*lattice.edges().T)[0]]
pair = pairs[np.ptp(lattice.positions[pairs, 0], axis=1).argmax()]
rows = som.prototype_table().iloc[np.tile(pair, 5)]
"""


def test_a_sphere_is_drawn_whole_and_its_lines_go_round_the_back(notebook):
    view = View.open(notebook, "'penguins', shape=7, epochs=3")
    run, sheet = view.run, view.picture("grid")
    view.slider("topology").press("End")
    view.settle(run)
    assert view.picture("grid") != sheet
    assert len(np.unique(view.pixels("webgl").reshape(-1, 4), axis=0)) > 100
    ys, xs = np.nonzero(view.pixels("map")[:-24, :, 3])
    assert 1.9 < np.ptp(xs) / np.ptp(ys) < 2.1
    # The two ends of the map meet at the back of the sphere.
    tooltip, nodes = view.panel("map").locator(".sw-tooltip"), []
    for x in (xs.min() + 2, xs.max() - 2):
        view.canvas("map").hover(position={"x": float(x), "y": float(ys.mean())})
        expect(tooltip).to_contain_text("distance to neighbours")
        nodes.append(int(tooltip.get_attribute("data-node")))
    assert notebook.evaluate(f"e.som.lattice_.distance(*{nodes}) < 1.5")
    view.page.mouse.move(0, 0)
    for layer in ("labels", "clusters", "planes", "prototypes"):
        before = view.picture("map")
        view.control("layer").select_option(layer)
        view.expect_repaint("map", before)

    notebook.clear()
    notebook.execute(ACROSS_THE_CUT)
    view = View.open(notebook, "rows, som=som, sequence=True, layer='hits'")
    before, plain = view.picture("map"), view.pixels("map")
    notebook.execute("e.time = 9")
    view.expect_repaint("map", before)
    changed = np.flatnonzero((view.pixels("map") != plain).any(axis=(0, 2))) / plain.shape[1]
    assert (changed < 0.2).any()
    assert (changed > 0.8).any()
    assert not (abs(changed - 0.5) < 0.25).any()
