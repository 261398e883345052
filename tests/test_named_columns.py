"""Arguments that name a column, and columns that are read alike wherever they are used."""

import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from somwidget import SOM, SOMRegressor, datasets

PENGUINS = datasets.penguins().table.dropna()
MASS = "body_mass_g"


@pytest.mark.parametrize("kind", ["tuples", "numbers", "repeats"])
def test_a_column_is_found_by_any_label(kind):
    table = pd.DataFrame({"a": [1.0, 2, 8, 9], "b": [*"xxyy"], "c": [*"pqqq"], "d": [1, 2, 3, 1]})
    labels, by, weights = {
        "tuples": ([("t", name) for name in "abcd"], ("t", "c"), ("t", "d")),
        "numbers": ([5, 6, 7, 8], "7", 8),
        "repeats": (["a", "b", "b", "a"], "b.1", "a.1"),
    }[kind]
    renamed = table.set_axis(pd.Index(labels), axis=1)
    plain = SOM((1, 2), categories=False).fit(table, sample_weight="d")
    som = SOM((1, 2), categories=False).fit(renamed, sample_weight=weights)
    assert_array_equal(som.weights_, plain.weights_)
    assert_array_equal(som.label_nodes(renamed, by), plain.label_nodes(table, "c"))
    assert_array_equal(som.abundance(renamed, by), plain.abundance(table, "c"))


@pytest.mark.parametrize(
    ("weights", "stays"),
    [
        (PENGUINS[MASS][::-1], False),
        (PENGUINS[MASS] / PENGUINS[MASS].mean(), False),
        (1 / PENGUINS[MASS], True),
        (PENGUINS["sex"].map({"male": 1, "female": 2}).astype(float), True),
    ],
)
def test_weights_derived_from_a_column_do_not_take_it_off_the_map(weights, stays):
    som = SOM(3, epochs=2, categories=True).fit(PENGUINS, sample_weight=weights)
    assert (weights.name in som.feature_names_in_) == stays


def test_the_target_can_be_the_weights_too():
    by_name = SOMRegressor(3, epochs=2).fit(PENGUINS, MASS, sample_weight=MASS)
    given = SOMRegressor(3, epochs=2).fit(PENGUINS, MASS, sample_weight=PENGUINS[MASS].to_numpy())
    assert_allclose(by_name.predict(PENGUINS), given.predict(PENGUINS))


@pytest.mark.parametrize(
    "option", [{"transforms": {MASS: "log"}}, {"column_weights": {("sex", MASS): 2}}]
)
def test_an_option_for_the_target_is_refused_as_such(option):
    with pytest.raises(ValueError, match=f"names the target '{MASS}'"):
        SOMRegressor(3, **option).fit(PENGUINS, MASS)


def test_a_target_may_be_written_as_any_other_number():
    written = PENGUINS.assign(**{MASS: PENGUINS[MASS].map("${:,.2f}".format)})
    model, plain = (SOMRegressor(3, epochs=2).fit(one, MASS) for one in (written, PENGUINS))
    assert_array_equal(model.predict(written), plain.predict(PENGUINS))
    assert model.score(written, MASS) == plain.score(PENGUINS, MASS)


def test_a_target_of_durations_is_refused_with_a_fix_that_works():
    waits = pd.to_timedelta(PENGUINS[MASS], unit="s")
    with pytest.raises(ValueError, match=r"\.dt\.total_seconds\(\)"):
        SOMRegressor(3).fit(PENGUINS, waits)
    seconds = waits.dt.total_seconds()
    assert SOMRegressor(3, epochs=2).fit(PENGUINS, seconds).score(PENGUINS, seconds) > 0.7


def test_arrow_text_is_profiled_as_other_text_is():
    table = PENGUINS.assign(
        price=PENGUINS[MASS].map("${:,.2f}".format),
        email=[f"bird{k}@example.org" for k in range(len(PENGUINS))],
        seen=pd.date_range("2020", periods=len(PENGUINS)).astype(str),
    )
    segments = SOM(4, epochs=2).fit(table).segment(table, 2)
    arrow = table.convert_dtypes(dtype_backend="pyarrow")
    pd.testing.assert_frame_equal(segments.profile(arrow), segments.profile(table))


def test_a_prototype_of_zero_counts_is_exactly_zero():
    counts = pd.DataFrame({"calls": np.repeat([0, 7], [70, 33])})
    assert SOM((1, 2), sigma=0).fit(counts).prototype_table()["calls"].min() == 0


def test_durations_are_read_again_from_a_csv_file():
    table = PENGUINS.assign(wait=pd.to_timedelta(PENGUINS[MASS], unit="min").shift())
    som = SOM(4, epochs=2).fit(table)
    later = pd.read_csv(io.StringIO(table.to_csv(index=False))).set_axis(table.index)
    assert_array_equal(som.predict(later), som.labels_)
    assert_array_equal(pd.to_timedelta(som.impute(later)["wait"]), som.impute(table)["wait"])
    assert_allclose(som.aggregate(later)["wait"], som.aggregate(table)["wait"])
    with pytest.raises(ValueError, match=r"'wait' must hold durations.*'soon'.*NaN"):
        som.predict(later.fillna({"wait": "soon"}))
