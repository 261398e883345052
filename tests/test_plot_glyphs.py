"""Stars, the spanning tree and row names, and all figures of maps with an encoding."""

import io
from itertools import combinations

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist

from somwidget import SOM, datasets, plot
from somwidget.analysis.spanning_tree import spanning_tree, tree_layout

ROWS = np.random.default_rng(0).normal(size=(150, 3))


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def test_wedges_run_clockwise_from_the_top_and_reach_as_far_as_their_value():
    som = SOM.from_weights([[[0, 10, 5, 1], [4, 30, 5, 0], [1, 20, 5, 0]]])
    wedges = np.array([path.vertices for path in plot.stars(som).collections[-1].get_paths()])
    tips = (wedges[:, 1:-1].mean(axis=1) - wedges[:, 0]).reshape(3, 4, 2)
    reach = np.linalg.norm(tips, axis=2)
    assert_allclose(reach / reach.max(), [[0, 0, 0, 1], [1, 1, 0, 0], [0.25, 0.5, 0, 0]], atol=1e-6)
    assert np.sign([tips[1, 0], tips[1, 1], tips[0, 3]]).tolist() == [[1, -1], [1, 1], [-1, -1]]


def test_a_star_of_many_features_shows_those_that_vary_most():
    weights = np.random.default_rng(0).random((4, 4, 30)) * np.where(np.arange(30) % 3, 1, 9)
    key = plot.stars(SOM.from_weights(weights)).get_legend()
    assert [text.get_text() for text in key.get_texts()] == [f"x{k}" for k in range(0, 30, 3)]
    assert "10 most varied of 30" in key.get_title().get_text()


@pytest.mark.parametrize("nodes", [ROWS, ROWS.round(), np.zeros((5, 2))], ids=len)
def test_the_tree_has_the_edges_of_single_linkage_and_no_two_nodes_overlap(nodes):
    tree = spanning_tree(nodes)
    assert_allclose(np.sort(tree.lengths), linkage(nodes, "single")[:, 2])
    assert len(np.unique(tree.edges)) == len(nodes)
    assert pdist(tree_layout(tree)).min() > 1


def test_a_chain_of_prototypes_is_drawn_as_a_line_in_order():
    order = np.random.default_rng(0).permutation(20)
    x, y = tree_layout(spanning_tree(order[:, None] * 1.0)).T
    assert abs(np.corrcoef(x, order)[0, 1]) > 0.999
    assert np.ptp(y) < np.ptp(x) / 10


def test_a_tree_nodes_area_is_its_hits_and_its_colour_its_value():
    som = SOM.from_weights([[[0.0], [1.0], [3.0]]])
    X = np.repeat([[0.0], [1.0], [3.0]], [40, 10, 20], axis=0)
    discs = plot.spanning_tree(som, X, values=pd.Series({2: 7.0, 0: 5.0})).collections[1]
    assert_allclose(discs.get_widths() ** 2, [1, 0.25, 0.5])
    assert discs.get_array().tolist() == [5, None, 7]


def drawn_names(ax):
    ax.figure.canvas.draw()
    return ax.artists[0].texts


@pytest.mark.parametrize("topology", ["hex", "square", "sphere"])
@pytest.mark.parametrize("inches", [3, 6, None])
def test_names_never_overlap_and_every_row_is_named_or_counted_on_its_node(topology, inches):
    names = [f"{'long ' * (k % 3)}row {k}" for k in range(150)]
    som = SOM(4, topology=topology).fit(ROWS)
    ax = plot.row_names(som, ROWS, names, ax=inches and plt.subplots(figsize=(inches, inches))[1])
    texts = drawn_names(ax)
    boxes = [text.get_window_extent() for text in texts]
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
    named = [text for text in texts if text.get_text() in names]
    counted = sum(int(text.get_text()) for text in texts if text not in named)
    assert len(named) + counted == 150
    assert len(named) >= (150 if inches is None else 1)
    nodes, corners = som.lattice_.outlines
    at_home = [
        any(
            mpl.path.Path(polygon).contains_point(text.get_position())
            for polygon in corners[nodes == som.labels_[names.index(text.get_text())]]
        )
        for text in named
    ]
    assert all(at_home)


def test_names_come_from_the_index_a_column_or_a_series_in_any_order():
    table = pd.DataFrame({"x": [0.0, 1.0], "who": ["$a^$", None]}, index=["p", "q"])
    som = SOM.from_weights([[[0.0], [1.0]]], columns=["x"])
    for names, expected in [
        (None, ["p", "q"]),
        ("who", [r"\$a^\$", "(no name)"]),
        (pd.Series({"q": 2.0, "p": 1.0}), ["1", "2"]),
    ]:
        ax = plot.row_names(som, table, names)
        texts = sorted(drawn_names(ax), key=lambda text: text.get_position())
        assert [text.get_text() for text in texts] == expected
    svg = io.StringIO()
    with mpl.rc_context({"svg.fonttype": "none"}):
        plot.row_names(som, table, "who").figure.savefig(svg, format="svg")
    assert ">$a^$</text>" in svg.getvalue()


@pytest.fixture(scope="module")
def mixed():
    table = datasets.penguins().table[["island", "sex", "body_mass_g", "bill_length_mm"]]
    table = table.assign(
        hour=table["bill_length_mm"] % 24, size=pd.qcut(table["body_mass_g"], 3, ["S", "M", "L"])
    )
    transforms = {"hour": ("cyclic", 24), "body_mass_g": "log"}
    return table, SOM(5, categories=True, transforms=transforms, column_weights={"sex": 3}).fit(
        table
    )


def test_planes_show_levels_as_shares_and_undo_transforms(mixed):
    _, som = mixed
    planes = {ax.get_title(): ax.collections[0] for ax in plot.component_planes(som).axes}
    for column in ("body_mass_g", "hour"):
        assert_allclose(planes[column].get_array(), som.prototype_table()[column], rtol=1e-6)
    assert_allclose(planes["sex=male"].get_array() + planes["sex=female"].get_array(), 1, atol=1e-5)
    assert [tick.get_text() for tick in planes["size"].colorbar.ax.get_yticklabels()] == [*"SML"]
    assert len(plot.component_planes(som, "island").axes) == 3
    with pytest.raises(ValueError, match=r"several features.*island=Biscoe"):
        plot.node_values(som, "island")


def test_rows_with_categories_are_drawn_and_counted_where_the_map_sees_them(mixed):
    table, som = mixed
    rows, nodes = som.to_training_space(table), som.weights_.reshape(25, -1)
    squares = np.nanmean((rows[:, None] - nodes) ** 2, axis=2) * rows.shape[1]
    assert_allclose(
        plot.pmatrix(som, table, radius=2).collections[0].get_array(), (squares <= 4).sum(0)
    )
    ax = plot.grid(som, table, links=True)
    ends = np.array(ax.lines[0].get_data()).T[1::3]
    assert_allclose(ends, np.array(ax.lines[3].get_data()).T[som.labels_])
    assert_allclose(plot.profile(som, 7).lines[0].get_ydata(), nodes[7])


def test_one_category_of_three_levels_has_a_surface_in_the_overview():
    table = datasets.penguins().table[["island"]]
    assert "Surface" in [ax.get_title() for ax in plot.overview(SOM(3).fit(table), table).axes]


def test_labels_in_another_order_colour_the_right_rows(mixed):
    table, som = mixed
    straight, shuffled = (
        plot.grid(som, table, labels).collections[0].get_facecolors()
        for labels in (table["island"], table["island"].sample(frac=1, random_state=0))
    )
    assert_allclose(shuffled, straight)


def test_segments_keep_their_names_behind_the_rows():
    som = SOM(3, epochs=3).fit(ROWS)
    segments = som.segment(ROWS, 2).rename({0: "young", 1: "old"})
    ax = plot.row_names(som, ROWS[:9], clusters=segments)
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["young", "old"]
    with pytest.raises(ValueError, match="clusters must have shape"):
        plot.stars(SOM(2, epochs=1).fit(ROWS), clusters=segments)


def test_row_names_tell_a_dask_collection_to_come_into_memory():
    rows = pytest.importorskip("dask.array").from_array(ROWS[:9])
    som = SOM(2, epochs=1).fit(ROWS)
    with pytest.raises(TypeError, match=r"Pass X\.compute\(\)"):
        plot.row_names(som, rows)
    assert plot.row_names(som, rows.compute()).get_title() == "Rows"
