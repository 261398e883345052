"""Column summaries and explanations, against pandas."""

import datetime as dt
import decimal

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from somwidget import datasets
from somwidget.analysis.explanations import explain
from somwidget.analysis.summaries import group_means, read_column


def messy_table(n_rows):
    """Skewed and gappy columns of every type, on a repeated index."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "income": rng.pareto(1, n_rows),
            "far": 1e9 + rng.normal(size=n_rows),
            "single": rng.normal(size=n_rows).astype(np.float32),
            "visits": pd.array(rng.poisson(2, n_rows), "Int64"),
            "plan": rng.choice(["basic", "plus", "pro"], n_rows, p=[0.7, 0.29, 0.01]),
            "size": pd.Categorical(rng.choice(["S", "L"], n_rows), ["S", "M", "L"], ordered=True),
        }
    ).mask(rng.random((n_rows, 6)) < 0.1)
    table["member"] = rng.random(n_rows) < 0.3
    table["remark"] = [f"remark {k}" for k in range(n_rows)]
    return table.set_axis(np.arange(n_rows) % 7)


def as_features(table):
    numbers = table[["income", "far", "single", "visits", "member"]].astype(float)
    levels = [
        pd.get_dummies(table[name].astype(object), name, "=", dtype=float).mask(table[name].isna())
        for name in ("plan", "size")
    ]
    return pd.concat([numbers, *levels], axis=1)


@pytest.mark.parametrize(("n_rows", "n_groups"), [(300, 4), (40_000, 300)])
def test_group_means_are_those_of_pandas(n_rows, n_groups):
    table = messy_table(n_rows)
    groups = np.random.default_rng(1).integers(-1, n_groups - 1, n_rows)
    expected = as_features(table).groupby(groups).mean().reindex(range(n_groups)).T
    found = group_means(table, groups, n_groups)
    assert sorted(found.index) == sorted(expected.index)
    assert_allclose(found.loc[expected.index], expected, rtol=1e-12)


def test_the_explanation_has_the_means_and_cohens_d_of_pandas():
    table = messy_table(40_000)
    selected = (table["single"] > 1).to_numpy()
    found = explain(table, selected)
    inside, outside = (as_features(table).loc[side, found.index] for side in (selected, ~selected))
    scatter = inside.var() * (inside.count() - 1) + outside.var() * (outside.count() - 1)
    spread = np.sqrt(scatter / (inside.count() + outside.count() - 2))
    assert_allclose(found["selected"], inside.mean(), rtol=1e-12)
    assert_allclose(found["rest"], outside.mean(), rtol=1e-12)
    assert_allclose(found["effect"], (inside.mean() - outside.mean()) / spread, atol=1e-5)
    assert found.index[0] == "single"


def test_large_values_count_on_both_sides():
    table = pd.DataFrame({"v": [5] * 100 + [1, 2] * 447 + [5000] * 6})
    first = np.arange(1000) < 100
    found, reverse = explain(table, first).loc["v"], explain(table, ~first).loc["v"]
    assert found["rest"] == reverse["selected"] == pytest.approx(table["v"][100:].mean())
    assert found["effect"] == -reverse["effect"] < 0


@pytest.mark.parametrize("glitch", [1e6, np.inf])
def test_a_glitch_does_not_hide_a_difference(glitch):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(3000, 2)), columns=["near", "far"])
    table[:500] += [1, 3]
    table.loc[2999, "far"] = glitch
    found = explain(table, table.index < 500)
    assert list(found.index) == ["far", "near"]
    assert found.loc["far", "rest"] == pytest.approx(table["far"][500:].mean())


def test_levels_are_compared():
    table = datasets.penguins().table
    gentoo = table["species"] == "Gentoo"
    found = explain(table, gentoo).loc["island=Biscoe"]
    assert (found["selected"], found["rest"]) == (1, (table["island"][~gentoo] == "Biscoe").mean())


def test_constant_and_empty_columns_come_last():
    table = pd.DataFrame({"empty": np.nan, "constant": 0.1, "x": np.arange(1000.0)})
    found = explain(table, table["x"] < 333)
    assert list(found.index) == ["x", "constant", "empty"]
    assert found.loc["constant", "effect"] == 0


def test_the_mean_of_dates_is_that_of_pandas():
    days = pd.Series(pd.date_range("2020-01-01", periods=400))
    for column in (days, days.astype(str), days.dt.date, days.dt.tz_localize("UTC")):
        year = group_means(column.to_frame("day"), np.zeros(400)).loc["day (year)", 0]
        mean = pd.Timestamp(1970, 1, 1) + dt.timedelta(365.2425 * (year - 1970))
        assert abs(mean - days.mean()) < pd.Timedelta(seconds=1)


@pytest.mark.parametrize(
    ("cells", "kind", "values"),
    [
        ([decimal.Decimal("1.5"), None], "number", [1.5, np.nan]),
        ([True, None], "number", [1, np.nan]),
        ([f"{k}.5" for k in range(30)], "number", np.arange(30) + 0.5),
        (pd.to_timedelta(["1min", None]), "duration", [60, np.nan]),
        ([[1], None, [1]], "category", [0, -1, 0]),
        ([f"name {k}" for k in range(30)], "text", []),
    ],
)
def test_any_column_can_be_read(cells, kind, values):
    column = read_column("c", pd.Series(cells))
    assert column.kind == kind
    assert_allclose(column.values, values)


def test_a_wrong_selection_is_refused():
    table = pd.DataFrame({"x": [1, 2, 3]})
    with pytest.raises(TypeError, match="True or False"):
        explain(table, [0, 2])
    with pytest.raises(ValueError, match="3 rows"):
        explain(table, [True, False])
    with pytest.raises(ValueError, match="from 0 to 1"):
        group_means(table, [0, 1, 2], 2)
