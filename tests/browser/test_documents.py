"""A map of documents shows each node's words and nearest documents."""

from playwright.sync_api import expect

from somwidget._core.lattice import Lattice
from tests.browser.view import View


def test_a_node_shows_its_words_and_exemplars(notebook):
    notebook.execute(
        "from scipy import sparse\n"
        "X = sparse.random_array((90, 30), density=0.2, format='csr', random_state=0)\n"
        "words, titles = [f'<w{k}>' for k in range(30)], [f'doc {k}' for k in range(90)]"
    )
    view = View.open(notebook, "X, columns=words, row_names=titles, shape=3, epochs=5")
    expect(view.panel("map")).to_contain_text("top features over")
    center = view.cell_centers(Lattice(3, 3))[4]
    view.canvas("map").hover(position=dict(zip("xy", center, strict=True)))
    tooltip = view.panel("map").locator(".sw-tooltip")
    expect(tooltip).to_contain_text(notebook.evaluate("', '.join(e.som.top_features(3).loc[4])"))
    nearest = notebook.evaluate("[titles[k] for k in e.som.exemplars(X, 3).loc[4, 'position']]")
    expect(tooltip).to_contain_text("nearest rows:" + "".join(nearest))
