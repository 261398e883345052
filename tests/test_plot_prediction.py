import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.colors import to_rgb
from numpy.testing import assert_allclose

from somwidget import SOM, SOMClassifier, SOMRegressor, datasets, plot
from somwidget._palette import CATEGORIES

PENGUINS = datasets.penguins()
TABLE = PENGUINS.data.assign(species=PENGUINS.labels)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def drawn(ax):
    return ax.collections[0].get_array()


def test_a_target_is_chosen_by_name_or_position():
    model = SOMRegressor(5).fit(TABLE, ["body_mass_g", "bill_depth_mm"])
    for target, column in ((None, 0), (1, 1), ("bill_depth_mm", 1)):
        ax = plot.prediction(model, target)
        assert_allclose(drawn(ax), model.node_predictions_[..., column].ravel())
    assert ax.get_title() == "Predicted bill_depth_mm"
    with pytest.raises(ValueError, match="one of 'body_mass_g', 'bill_depth_mm', got 'mass'"):
        plot.prediction(model, "mass")


def test_of_two_classes_the_rarer_is_drawn():
    model = SOMClassifier(5).fit(PENGUINS.data, np.where(PENGUINS.labels == "Gentoo", "a", "b"))
    assert_allclose(drawn(plot.prediction(model)), model.node_probabilities_[..., 0].ravel())
    ax = plot.prediction(model, "b", vmin=0.5)
    assert_allclose(drawn(ax), model.node_probabilities_[..., 1].ravel())
    assert ax.collections[0].get_clim() == (0.5, 1)


def test_of_more_classes_each_node_has_the_hue_of_its_likeliest():
    model = SOMClassifier(5).fit(TABLE, "species")
    ax, probabilities = plot.prediction(model), model.node_probabilities_.reshape(25, 3)
    assert [text.get_text() for text in ax.get_legend().get_texts()] == list(model.classes_)
    ink = 1 - ax.collections[0].get_facecolors()[:, :3]
    full = 1 - np.array([to_rgb(CATEGORIES[k]) for k in probabilities.argmax(axis=1)])
    strength = ink.sum(axis=1) / full.sum(axis=1)
    assert_allclose(ink, full * strength[:, None], atol=1e-6)
    assert np.corrcoef(strength, probabilities.max(axis=1))[0, 1] > 0.999
    with pytest.raises(ValueError, match="one class"):
        plot.prediction(model, vmax=0.5)


def test_other_maps_are_refused():
    with pytest.raises(TypeError, match="label_map"):
        plot.prediction(SOM(2).fit(TABLE))
    with pytest.raises(ValueError, match="not fitted"):
        plot.prediction(SOMRegressor())
