import io
import pickle

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.animation import FFMpegWriter
from matplotlib.quiver import Quiver
from mpl_toolkits.mplot3d.proj3d import proj_transform
from PIL import Image

from somwidget import SOM, SizeSearch, SOMClassifier, TemporalSOM, Trajectory, datasets, plot
from somwidget._palette import CATEGORIES, MISSING

ROWS = np.random.default_rng(0).normal(size=(120, 3))
GROUPS = np.where(ROWS[:, 0] > 0, "high", "low")


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.fixture(scope="module")
def som():
    return SOM((4, 6), epochs=5).fit(ROWS)


def colours_at(ax, points):
    """Read the rendered picture at points given in data coordinates."""
    ax.figure.canvas.draw()
    pixels = np.asarray(ax.figure.canvas.buffer_rgba())[::-1, :, :3] / 255
    x, y = ax.transData.transform(points).astype(int).T
    return pixels[y, x]


def arrows(ax):
    (quiver,) = (each for each in ax.collections if isinstance(each, Quiver))
    return quiver.get_offsets(), np.column_stack([quiver.U, quiver.V])


def key(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


@pytest.mark.parametrize(
    ("shape", "topology", "toroidal", "width"),
    [
        ((3, 7), "hex", False, 2),
        ((7, 3), "square", True, 3),
        ((1, 5), "hex", True, 3),
        ((5, 1), "hex", False, 1),
        ((1, 1), "square", False, 2),
        ((2, 2), "sphere", False, 2),
        ((5, 6), "sphere", False, 3),
    ],
)
def test_every_figure_draws_on_any_lattice(shape, topology, toroidal, width):
    X = ROWS[:, :width]
    som = SOM(shape, topology=topology, toroidal=toroidal, epochs=2).fit(X)
    path = som.trajectory(X)
    figure, axes = plt.subplots(5, 4, figsize=(16, 12), dpi=30)
    calls = [
        (plot.overview, som, X, GROUPS),
        (plot.surface, som, X, X[:, 0]),
        (plot.elevation, som),
        (plot.component_planes, som),
        (plot.profile, som, 0, "bar"),
        (plot.prototypes, som),
        (plot.prototypes, som, (1, width)),
        (plot.label_map, som, X, GROUPS),
        (plot.clusters, som),
        (plot.node_errors, som, X, "mape"),
        (plot.convergence, som),
        (plot.trajectory, som, X),
        (plot.transition_matrix, path),
        (plot.dwell_times, path),
        (plot.stars, som),
        (plot.spanning_tree, som),
        (plot.row_names, som, X),
        (plot.pmatrix, som, X),
        (plot.ustar, som, X),
    ]
    for (draw, *arguments), ax in zip(calls, axes.flat, strict=False):
        assert draw(*arguments, ax=ax).figure is figure
    plot.umatrix(som, expanded=topology != "sphere", ax=axes[4, 3])
    figure.canvas.draw()
    assert plt.get_fignums() == [figure.number]


@pytest.mark.parametrize("shape", [(10, 20), (2, 30), (25, 4)])
def test_nothing_sticks_out_of_a_new_figure(shape):
    figure = plot.trajectory(SOM(shape, epochs=1).fit(ROWS), ROWS[:30]).figure
    figure.canvas.draw()
    used = figure.get_tightbbox()
    assert (used.min >= 0).all()
    assert (used.max <= figure.get_size_inches()).all()


@pytest.mark.parametrize("row", [1, 2])
def test_a_changed_node_lights_the_six_hexagons_that_touch_it(row):
    weights = np.zeros((5, 6, 1))
    weights[row, 2] = 1
    ax = plot.umatrix(SOM.from_weights(weights))
    r, c = np.divmod(np.arange(30), 6)
    centres = np.column_stack([c + r % 2 / 2, r * np.sqrt(3) / 2])
    lit = np.abs(colours_at(ax, centres) - mpl.colormaps["viridis"](0)[:3]).max(axis=1) > 0.05
    on_screen = ax.transData.transform(centres)
    unit = on_screen[1, 0] - on_screen[0, 0]
    apart = np.linalg.norm(on_screen - on_screen[row * 6 + 2], axis=1) / unit
    assert lit.sum() == 7
    np.testing.assert_array_equal(lit, apart < 1.01)
    assert on_screen[0, 1] > on_screen[-1, 1]  # row 0 is on top


def test_cells_are_hexagons_that_leave_no_gaps():
    som = SOM.from_weights(np.zeros((5, 5, 1)))
    values = np.arange(25) * 7 % 25
    ax = plot.node_values(som, values)
    points = np.random.default_rng(0).uniform(0.5, 3, (400, 2))
    distances = np.linalg.norm(points[:, None] - som.lattice_.positions, axis=2)
    clear = np.diff(np.sort(distances)[:, :2]).ravel() > 0.12
    expected = mpl.colormaps["plasma"](values[distances.argmin(axis=1)] / 24)[:, :3]
    np.testing.assert_allclose(colours_at(ax, points)[clear], expected[clear], atol=0.01)


def test_a_cut_cell_of_a_sphere_has_its_colour_on_both_edges():
    som = SOM.from_weights(np.zeros((1, 30, 1)), topology="sphere")
    nodes, corners = som.lattice_.outlines
    values = np.arange(30) * 7 % 30
    ax = plot.node_values(som, values)
    points = np.random.default_rng(0).uniform(*som.lattice_.bounds, (3000, 2))
    seen, n_checked = colours_at(ax, points), np.zeros(30)
    for node, polygon in zip(nodes, corners, strict=True):
        is_clear = np.linalg.norm(points[:, None] - polygon, axis=2).min(axis=1) > 0.07
        inside = mpl.path.Path(polygon).contains_points(points) & is_clear
        expected = mpl.colormaps["plasma"](values[node] / 29)[:3]
        assert (np.abs(seen[inside] - expected) < 0.01).all()
        n_checked[node] += inside.any()
    assert (n_checked.min(), n_checked.max()) == (1, 2)


def test_a_move_across_the_cut_of_a_sphere_leaves_and_enters_at_one_height():
    lattice = (som := SOM.from_weights(np.zeros((1, 100, 1)), topology="sphere")).lattice_
    left, right = lattice.positions[:, 0].argmin(), lattice.positions[:, 0].argmax()
    starts, ways = arrows(plot.trajectory(som, Trajectory([right, left], lattice)))
    assert np.linalg.norm(ways, axis=1).max() < 2.5
    np.testing.assert_allclose((starts[0] + ways[0]) * [-1, 1], starts[1], atol=0.45)


@pytest.mark.parametrize(
    ("limits", "ends", "colours"),
    [
        ({"vmin": -5, "vmax": 50}, (-5, 50), "plasma"),
        ({"vmax": 10}, (0, 10), "plasma"),
        ({"vmin": 100}, (100, 123), "plasma"),
        ({"center": 3}, (-17, 23), "RdBu_r"),
        ({"center": 3, "vmax": 5}, (1, 5), "RdBu_r"),
        ({"vmin": 0, "center": 3, "vmax": 30}, (0, 30), "RdBu_r"),
    ],
)
def test_limits_set_the_ends_and_the_centre_of_the_colours(som, limits, ends, colours):
    cells = plot.node_values(som, np.arange(24), **limits).collections[0]
    assert (cells.norm.vmin, cells.norm.vmax, cells.cmap.name) == (*ends, colours)
    assert cells.norm(limits.get("center", np.mean(ends))) == pytest.approx(0.5)


def test_every_map_of_values_takes_limits(som):
    limits = {"vmin": 0.1, "center": 0.2, "vmax": 7}
    drawn = [
        plot.umatrix(som, **limits).collections[0],
        plot.hits(som, **limits).collections[0],
        plot.node_errors(som, ROWS, **limits).collections[0],
        plot.component_planes(som, **limits).axes[2].collections[0],
        plot.dwell_times(som.trajectory(ROWS), **limits).collections[0],
        plot.pmatrix(som, ROWS, **limits).collections[0],
        plot.ustar(som, ROWS, **limits).collections[0],
        plot.spanning_tree(som, values="x0", **limits).collections[1],
        plot.prototypes(som, (1, 3), **limits).images[0],
    ]
    for each in drawn:
        assert (each.norm([0.1, 0.2, 7]).tolist(), each.cmap.name) == ([0, 0.5, 1], "RdBu_r")
    assert plot.elevation(som, **limits).get_zlim() == (0, 7)


def test_the_expanded_umatrix_keeps_nodes_in_their_places(som):
    cells = plot.umatrix(som, expanded=True).collections[0]
    places = cells.get_offsets().reshape(7, 11, 2)[::2, ::2]
    np.testing.assert_allclose(places.reshape(-1, 2), som.lattice_.positions)
    np.testing.assert_allclose(cells.get_array().reshape(7, 11)[::2, ::2], som.umatrix())


def test_hits_are_written_and_default_to_the_training_rows(som):
    counts = som.hits(ROWS).ravel()
    assert [int(text.get_text()) for text in plot.hits(som).texts] == counts[counts > 0].tolist()


def test_planes_and_profiles_are_in_the_users_units():
    table = datasets.penguins().table
    som = SOM((3, 4), epochs=3).fit(table)
    mass, bill = plot.component_planes(som, ["body_mass_g", 0]).axes
    assert (mass.get_title(), bill.get_title()) == ("body_mass_g", "bill_length_mm")
    np.testing.assert_allclose(mass.collections[0].get_array(), som.prototypes_[..., 3].ravel())
    np.testing.assert_allclose(
        plot.profile(som, (1, 2)).lines[0].get_ydata(), som.prototypes_[1, 2]
    )
    ax = plot.grid(som, table, "sex")
    assert key(ax) == ["female", "male", "missing"]
    assert "342 of 344" in ax.get_title()
    colours = ax.collections[0].get_facecolors()[:, :3]
    assert (colours == mpl.colors.to_rgb(MISSING)).all(axis=1).sum() == 9


def test_pictures_sit_on_their_nodes():
    weights = np.arange(6.0).reshape(2, 3, 1) + np.array([0, 0, 0.5, 0.5])
    som = SOM.from_weights(weights)
    ax = plot.prototypes(som, (2, 2), origin="lower", cmap="gray")
    upper = colours_at(ax, som.lattice_.positions - [0, 0.15])[:, 0]
    np.testing.assert_allclose(upper, (np.arange(6) + 0.5) / 5.5, atol=0.01)


def test_a_label_has_one_colour_in_every_figure():
    som = SOM.from_weights([[[0.0], [1.0], [9.0]]])
    X = np.array([[0.0], [0], [0], [1]])
    labels = pd.Series(pd.Categorical(["b", "b", "z", "a"], ["z", "b", "a"]))
    assert key(plot.grid(som, X, labels)) == ["z", "b", "a"]
    ax = plot.label_map(som, X, labels)
    assert key(ax) == ["z", "b", "a", "no rows"]
    expected = mpl.colors.to_rgba_array(CATEGORIES[1:3])[:, :3]
    np.testing.assert_allclose(colours_at(ax, [(0, 0), (1, 0)]), expected, atol=0.01)


def test_countless_labels_give_a_short_legend(som):
    assert key(plot.grid(som, ROWS, [f"row {i}" for i in range(120)]))[10:] == ["110 more"]


def test_users_text_is_printed_as_it_is():
    names = [r"$\nope$", "_cost in $ or $"]
    table = pd.DataFrame(ROWS[:, :2], columns=names)
    labels = pd.Series(np.where(GROUPS == "low", "_low", r"$5 \$ $"), name="$x^$")
    som = SOM(3, epochs=1, scaling="none").fit(table)
    figure, axes = plt.subplots(1, 4)
    plot.grid(som, table, labels, ax=axes[0])
    plot.label_map(som, table, labels, annotate=True, ax=axes[1])
    plot.profile(som, 0, ax=axes[2])
    plot.component_planes(som, ax=axes[3])
    svg = io.StringIO()
    with mpl.rc_context({"svg.fonttype": "none"}):
        figure.savefig(svg, format="svg")
    for text in (*names, *labels.unique(), labels.name):
        assert svg.getvalue().count(f">{text}</text>") >= 2


def test_glitches_take_over_neither_axes_nor_colours():
    weights = np.stack(np.indices((10, 10)), axis=-1) / 9.0
    rows = weights.reshape(-1, 2).copy()
    weights[0, 0] = rows[0] = 1e5
    som = SOM.from_weights(weights)
    assert plot.grid(som, rows).get_xlim()[1] < 2
    cells = plot.component_planes(som, 0).axes[0].collections[0]
    assert cells.norm.vmax == pytest.approx(1)
    assert cells.colorbar.extend == "max"


def test_rounding_noise_on_a_regular_map_is_no_pattern():
    weights = np.stack(np.indices((4, 4)), axis=-1) * 0.1
    cells = plot.umatrix(SOM.from_weights(weights, topology="square")).collections[0]
    assert np.ptp(cells.norm(cells.get_array())) < 1e-3


def test_arrows_join_the_right_nodes_and_never_two_sequences(som):
    path = Trajectory([0, 0, 7, 23, 12, -1, 3], som.lattice_, [3, 4])
    starts, ways = arrows(plot.trajectory(som, path, background="umatrix"))
    np.testing.assert_allclose(starts, som.lattice_.positions[[0, 23]], atol=0.25)
    np.testing.assert_allclose(starts + ways, som.lattice_.positions[[7, 12]], atol=0.25)


def test_a_move_across_the_seam_goes_the_short_way():
    som = SOM.from_weights(np.zeros((4, 8, 1)), toroidal=True)
    starts, ways = arrows(plot.trajectory(som, Trajectory([7, 0], som.lattice_)))
    np.testing.assert_allclose(ways, [[1, 0], [1, 0]], atol=0.5)
    np.testing.assert_allclose(starts[:, 0], [7, -1], atol=0.25)


def test_transitions_run_from_row_to_column(som):
    ax = plot.transition_matrix(Trajectory([2, 9, 9, 9], som.lattice_))
    np.testing.assert_array_equal(ax.images[0].get_array().filled(0), [[0, 1], [0, 2]])
    assert [label.get_text() for label in ax.get_yticklabels()] == ["2", "9"]


def test_rarer_transitions_are_paler(som):
    image = plot.transition_matrix(Trajectory([2, 9, 9, 9], som.lattice_)).images[0]
    lightness = image.to_rgba(image.get_array())[..., :3].sum(axis=2)
    assert lightness[0, 0] > lightness[0, 1] > lightness[1, 1]


def test_a_trajectory_keeps_its_two_colour_bars_apart_and_to_its_side(som):
    ax = plot.trajectory(som, Trajectory([2, 9, 9, 3], som.lattice_), background="umatrix")
    ax.figure.draw_without_rendering()
    inner, outer = (bar.get_tightbbox() for bar in ax.child_axes)
    assert ax.bbox.x1 < inner.x0 < inner.x1 < outer.x0 < outer.x1 <= ax.figure.bbox.x1


@pytest.mark.parametrize(("options", "axis"), [({}, 1), ({"up": "z"}, 2)])
def test_a_surface_stands_on_the_axis_that_is_up(options, axis):
    points = np.random.default_rng(0).uniform(size=(100, 3))
    ax = plot.surface(SOM(3, scaling="none").fit(points), points, **options)
    ax.figure.draw_without_rendering()
    ends = np.full((2, 3), 0.5) + np.outer([0, 0.3], np.eye(3)[axis])
    across, upwards, _ = np.diff(proj_transform(*ends.T, ax.get_proj())).ravel()
    assert upwards > 10 * abs(across)


def test_a_large_map_and_a_long_path_make_small_figures():
    som = SOM.from_weights(np.stack(np.indices((150, 150)), axis=-1))
    rng = np.random.default_rng(0)
    path = Trajectory(rng.integers(0, 150**2, 200_000), som.lattice_)
    ax = plot.trajectory(som, path)
    assert len(arrows(ax)[0]) == 150
    assert ax.collections[0].get_rasterized()
    assert plot.transition_matrix(path).images[0].get_array().shape == (150, 150)
    ax = plot.grid(som, rng.uniform(0, 149, (20_000, 2)))
    assert "5,000 of 20,000" in ax.get_title()
    assert max(len(line.get_xdata()) for line in ax.lines) < 20_000


@pytest.mark.parametrize("topology", ["hex", "sphere"])
def test_charts_show_the_recorded_errors(som, topology):
    left, right = plot.convergence(som).figure.axes
    np.testing.assert_array_equal(left.lines[0].get_ydata(), som.history_.quantization_error)
    np.testing.assert_array_equal(right.lines[0].get_ydata(), som.history_.topographic_error)
    search = SizeSearch(SOM(epochs=2, topology=topology), sizes=[2, 3, 4]).fit(ROWS)
    ax = plot.size_search(search)
    np.testing.assert_array_equal(ax.lines[0].get_ydata(), search.results_.quantization_error)
    assert ax.lines[1].get_xdata()[0] == search.best_side_


def test_cluster_borders_are_the_sides_between_groups():
    som = SOM.from_weights([[[0.0], [0.1], [9]], [[0.2], [0.3], [9.1]]], topology="square")
    sides = np.array(plot.clusters(som, 2, "ward").collections[1].get_segments())
    np.testing.assert_allclose(sides[..., 0], 1.5)
    np.testing.assert_allclose(np.sort(sides[..., 1], axis=None), [-0.5, 0.5, 0.5, 1.5], atol=1e-9)


def test_a_series_is_placed_by_its_index(som):
    cells = plot.node_values(som, pd.Series({5: 2.0, -1: 7.0, 1: 3.0})).collections[0]
    assert {i: v for i, v in enumerate(cells.get_array().tolist()) if v} == {1: 3, 5: 2}


def test_any_table_gives_the_same_grid():
    import dask.dataframe as dd
    import polars as pl

    table = pd.DataFrame(ROWS, columns=list("abc")).assign(group=GROUPS)
    som = SOMClassifier(3, epochs=1).fit(table, GROUPS)
    drawn = [
        plot.grid(som, X, "group", links=True).collections[0]
        for X in (table, pl.DataFrame(table.to_dict("list")), dd.from_pandas(table, npartitions=3))
    ]
    np.testing.assert_array_equal(
        plot.hits(som).collections[0].get_array().filled(0), som.hits(table).ravel()
    )
    for other in drawn[1:]:
        np.testing.assert_allclose(other.get_offsets(), drawn[0].get_offsets())
        np.testing.assert_array_equal(other.get_facecolors(), drawn[0].get_facecolors())


def test_given_axes_open_no_figure_and_settings_stay(som):
    before = dict(mpl.rcParams)
    plot.grid(som, ROWS, GROUPS, ax=mpl.figure.Figure().add_subplot())
    assert not plt.get_fignums()
    assert len(pickle.loads(pickle.dumps(plot.overview(som, ROWS))).axes) == 4
    assert dict(mpl.rcParams) == before


def test_a_gif_shows_spaced_epochs_and_leaves_the_map_alone(tmp_path, capsys):
    som = TemporalSOM(3, epochs=20)
    film = plot.animate(
        som, ROWS, tmp_path / "a.gif", GROUPS, lengths=[20, 100], max_frames=3, dpi=30
    )
    with Image.open(film) as gif:
        assert gif.n_frames == 3
    assert not hasattr(som, "weights_")
    assert "3/3" in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == [film]


@pytest.mark.skipif(not FFMpegWriter.isAvailable(), reason="ffmpeg is not installed")
def test_an_mp4_is_written(tmp_path):
    film = plot.animate(SOM(3, epochs=1), ROWS[:, :2], tmp_path / "a.mp4", dpi=31, progress=False)
    assert film.read_bytes()[4:8] == b"ftyp"


def test_an_interrupted_film_keeps_the_older_one(tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    (tmp_path / "a.gif").write_text("older")
    monkeypatch.setattr("somwidget.plot._films._GifWriter.grab_frame", interrupt)
    with pytest.raises(KeyboardInterrupt):
        plot.animate(SOM(2, epochs=1), ROWS, tmp_path / "a.gif", dpi=20, progress=False)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["older"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda _: plot.umatrix(SOM()), "not fitted"),
        (lambda _: plot.umatrix(ROWS), "Expected a fitted map"),
        (lambda som: plot.umatrix(som, ax=[1]), "one matplotlib Axes"),
        (lambda som: plot.hits(SOM.from_weights(som.weights_)), "Pass the rows"),
        (lambda som: plot.convergence(SOM.from_weights(som.weights_)), "no history_"),
        (lambda som: plot.grid(som, ROWS, "kind"), "'kind' is not a column"),
        (lambda som: plot.grid(som, ROWS, GROUPS[1:]), "one label for each"),
        (lambda som: plot.grid(som, ROWS * np.nan), "no row with a value"),
        (lambda som: plot.profile(som, (0, 6)), r"within \(4, 6\)"),
        (lambda som: plot.profile(som, 0, "pie"), "'line', 'bar'"),
        (lambda som: plot.component_planes(som, "z"), "no feature 'z'.*x0"),
        (lambda som: plot.prototypes(som, (2, 2)), "3 features"),
        (lambda som: plot.node_values(som, np.ones((6, 4))), r"shape \(4, 6\)"),
        (lambda som: plot.node_errors(som, ROWS, "r2"), "'rmse'"),
        (lambda som: plot.hits(som, vmin=3, center=1), "vmin < center, got vmin=3, center=1"),
        (lambda som: plot.umatrix(som, vmax="high"), "vmax must be a finite number"),
        (lambda som: plot.pmatrix(som, ROWS, radius=-1), "radius must be a positive"),
        (lambda som: plot.ustar(som, ROWS * np.nan), "no row with a value"),
        (lambda som: plot.stars(som, []), "1 to 20 features"),
        (lambda som: plot.stars(som, clusters=[0, 1]), r"clusters must have shape \(4, 6\)"),
        (lambda som: plot.spanning_tree(som, features=0, values="x0"), "not both"),
        (lambda som: plot.spanning_tree(som, vmin=0), "Pass values too"),
        (lambda _: plot.spanning_tree(SOM.from_weights(np.ones((50, 50, 1)))), "up to 1,600"),
        (lambda som: plot.row_names(som, ROWS, "who"), "names='who' is not a column"),
        (lambda som: plot.row_names(som, ROWS, ["a"]), "each of the 120 rows"),
        (plot.dwell_times, r"som\.trajectory"),
        (lambda som: plot.animate(som, ROWS, "a.avi"), "'.gif' or '.mp4'"),
        (lambda som: plot.animate(som, ROWS, "a.gif", fps=0), "fps must be"),
    ],
)
def test_bad_input_is_explained_before_a_figure_opens(som, call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call(som)
    assert not plt.get_fignums()
