import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from somwidget import SOM, SizeSearch, SOMClassifier, SOMRegressor, TemporalSOM

FRAME, Y = load_iris(return_X_y=True, as_frame=True)
FOLDS = KFold(3, shuffle=True, random_state=0)


def inapplicable_checks(estimator):
    """The checks that cannot apply. Nodes are not clusters, so no map is a ClusterMixin."""
    reasons = {"check_fit1d": "A one-dimensional array is a table of one column."}
    if isinstance(estimator, TemporalSOM):
        for name in ("check_methods_sample_order_invariance", "check_methods_subset_invariance"):
            reasons[name] = "A row's node depends on the rows before it."
    if isinstance(estimator, TemporalSOM) or getattr(estimator, "algorithm", "") == "online":
        reasons["check_sample_weight_equivalence_on_dense_data"] = "It also shuffles the rows."
    return reasons


@parametrize_with_checks(
    [
        SOM(epochs=5),
        SOM(epochs=2, algorithm="online", metric="dtw", init="sample"),
        SOMClassifier(epochs=5),
        SOMRegressor(epochs=5),
        TemporalSOM(epochs=5),
        SizeSearch(SOM(epochs=3), sizes=[3, 4]),
    ],
    expected_failed_checks=inapplicable_checks,
)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_a_map_is_a_step_of_a_pipeline():
    last = make_pipeline(StandardScaler(), SOM(4, scaling="none"))
    assert_array_equal(last.fit_predict(FRAME), SOM(4, scaling="zscore").fit(FRAME).labels_)
    middle = make_pipeline(SOM(3), LogisticRegression(max_iter=500))
    assert cross_val_score(middle, FRAME, Y, cv=FOLDS).mean() > 0.85


def test_pandas_output_names_the_nodes_and_keeps_the_index():
    frame = FRAME.iloc[::-2]
    pipeline = make_pipeline(PCA(2), SOM((1, 2))).set_output(transform="pandas")
    distances = pipeline.fit_transform(frame)
    assert list(distances) == ["node0", "node1"]
    assert distances.index.equals(frame.index)


def test_grid_search_prefers_a_map_that_fits():
    search = GridSearchCV(SOM(epochs=10), {"shape": [1, 2, (6, 6)]}, cv=FOLDS).fit(FRAME)
    assert search.best_params_ == {"shape": (6, 6)}
    search = GridSearchCV(SOMClassifier(), {"shape": [1, 7]}, cv=FOLDS, scoring="roc_auc_ovr")
    assert search.fit(FRAME, Y).best_score_ > 0.93


@pytest.mark.parametrize("kind", [SOM, SOMClassifier, SOMRegressor, TemporalSOM])
def test_clones_and_pickles(kind):
    som = kind(init=np.random.default_rng(0).normal(size=(2, 3, 2)), columns=FRAME.columns[:2])
    expected = som.fit(FRAME, Y).predict(FRAME)
    copy = clone(som)
    assert not hasattr(copy, "weights_")
    assert_array_equal(copy.fit(FRAME, Y).predict(FRAME), expected)
    assert_array_equal(pickle.loads(pickle.dumps(som)).predict(FRAME), expected)
