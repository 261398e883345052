"""A supervised map in the explorer."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import cross_val_score

from somwidget import SOMClassifier, SOMRegressor
from tests.explorer.session import Session


@pytest.mark.parametrize(
    ("target", "kind"), [("sex", SOMClassifier), ("body_mass_g", SOMRegressor)]
)
def test_the_map_is_the_estimators_and_code_repeats_it(penguins, target, kind):
    session, expected = Session(penguins, target=target), kind(epochs=5).fit(penguins, target)
    for som in (session.som, session.run_code(penguins)["som"]):
        assert_array_equal(som.predict(penguins), expected.predict(penguins))
    found = session.ask("relevance")
    relevance = expected.relevance_.sort_values(ascending=False)
    assert found["names"] == relevance.index.tolist()
    assert_allclose(found["shares"], relevance)
    layer = session.ask("layer", name="prediction")
    if kind is SOMClassifier:
        assert "sex = female" in layer["caption"]  # the rarer class, as in the figure
    by_node = (
        expected.node_probabilities_[..., 0] if target == "sex" else expected.node_predictions_
    )
    assert_allclose(layer["values"], by_node.ravel(), rtol=1e-6)
    assert "never trained on" in session.send("switch_column", name=target, on=True)
    session.edit("rename", {0: "first"})
    assert session.run_code(penguins)["segments"] == session.segments


def test_the_score_is_near_that_of_cross_validation(penguins):
    known = penguins.dropna(subset="sex")
    controller = Session(penguins, target="sex").controller
    score = controller.score_of(controller.state.run)
    reference = cross_val_score(SOMClassifier(epochs=5), known.drop(columns="sex"), known["sex"])
    assert score.table.loc["accuracy", "map"] == pytest.approx(reference.mean(), abs=0.04)
    commonest = known["sex"].value_counts(normalize=True).max()
    assert score.table.loc["accuracy", "baseline"] == pytest.approx(commonest)
    assert f"{len(known)} rows" in score.method


def test_noise_scores_no_better_than_the_baseline(rows):
    session = Session(rows, target=np.random.default_rng(1).normal(size=len(rows)))
    name, own, baseline = session.ask("score")["lines"][0]
    assert name == "R²"
    assert float(own.replace("−", "-")) < 0.05
    assert -0.1 < float(baseline.replace("−", "-")) <= 0


def test_a_fitted_map_keeps_its_target_when_it_is_retrained(penguins):
    session = Session.of_fitted(penguins, som=SOMClassifier(epochs=2).fit(penguins, "species"))
    assert len(session.ask("layer", name="prediction")["classes"]) == 3
    session.controller.set_parameters({"columns": None, "shape": 4})
    assert isinstance(session.som, SOMClassifier)
    assert "species" not in session.controller.get("columns")


@pytest.mark.parametrize(
    ("target", "cause"),
    [("nothing", "no column 'nothing'"), ([1, 2], "target"), (pd.Series(["a"] * 120), "one class")],
)
def test_a_bad_target_is_refused_on_opening(rows, target, cause):
    with pytest.raises(ValueError, match=cause):
        Session(rows, target=target)
