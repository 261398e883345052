"""The explorer with metrics that its slider does not list."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.spatial.distance import cdist

from somwidget import SOM, datasets
from somwidget._core.metrics import TABLE

COUNTS = np.random.default_rng(0).poisson(1.5, (80, 6))


def city_blocks(rows, nodes):
    return cdist(rows, nodes, "cityblock")


@pytest.mark.parametrize(
    "metric", ["braycurtis", "jensenshannon", "jaccard", "mahalanobis", city_blocks]
)
def test_any_metric_opens_and_its_code_repeats_the_map(metric, explore):
    data = COUNTS > 1 if metric == "jaccard" else COUNTS
    explorer = explore(data, metric=metric, epochs=4)
    expected = SOM(metric=metric, epochs=4).fit(data).weights_
    assert_array_equal(explorer.som.weights_, expected)
    namespace = {"data": data, "city_blocks": city_blocks}
    exec(explorer.to_code(), namespace)
    assert_array_equal(namespace["som"].weights_, expected)
    assert_array_equal(explore(data, som=namespace["som"]).som.weights_, expected)


def test_the_slider_gains_a_stop_for_another_metric(explore):
    explorer = explore(COUNTS, metric=city_blocks, epochs=2)
    sliders = explorer._sliders.widgets
    assert (sliders["metric"].value, sliders["p"].disabled) == ("city_blocks()", True)
    sliders["metric"].value = "cosine"
    sliders["metric"].value = "city_blocks()"
    assert explorer.som.metric is city_blocks
    explorer.metric = "pnorm"
    assert (sliders["metric"].value, sliders["p"].disabled) == ("pnorm", False)


@pytest.mark.parametrize("metric", [*TABLE, city_blocks])
def test_every_metric_takes_over_from_the_default_scaling(metric, explore):
    explorer = explore(COUNTS > 1, shape=2, epochs=1, backend="numpy")
    explorer.metric = metric
    assert np.isfinite(explorer.som.weights_).all()
    explorer.metric = "euclidean"
    assert explorer.som.scaling == explorer.scaling == "zscore_trimmed"


def test_a_data_sets_scaling_gives_way_to_the_metric_and_a_chosen_one_does_not(explore):
    explorer = explore("penguins", metric="braycurtis", epochs=2)
    expected = SOM(metric="braycurtis", epochs=2, random_state=0).fit(datasets.penguins().data)
    assert_array_equal(explorer.som.weights_, expected.weights_)
    explorer.metric = "manhattan"
    assert explorer.scaling == datasets.penguins().scaling
    explorer.scaling = "minmax"
    explorer.metric = city_blocks
    assert explorer.som.scaling == "minmax"
