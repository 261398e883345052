"""Which columns are trained on, and how categories and written numbers are read."""

import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from somwidget import SOM
from somwidget._input import (
    ColumnChoice,
    Levels,
    matching_source,
    read_matching_table,
    read_training_table,
    training_source,
)
from somwidget._input.summary import DistinctValues

N = 240
RNG = np.random.default_rng(0)
MEASURED = pd.DataFrame({"length": RNG.uniform(1, 9, N), "mass": RNG.integers(1, 900, N)})
NAMES = ("length", "mass")


def read(frame, **choice):
    return read_training_table(frame, ColumnChoice(**choice))


def whole(low, high):
    return RNG.integers(low, high + 1, N)


def pick(*levels):
    return np.array(levels, object)[RNG.permutation(N) % len(levels)]


def case_id(value):
    return value if isinstance(value, str) else ""


LEFT_OUT = [
    ("phone", whole(2e9, 9e9), "identifier"),
    ("zip", whole(1000, 99_999), "identifier"),
    ("sku", whole(1e5, 1e6), "identifier"),
    ("ssn", whole(1e8, 9e8), "identifier"),
    ("uid", whole(1, 500), "identifier"),
    ("SK_ID_CURR", whole(1e5, 4e5), "identifier"),
    ("Subject", whole(0, 11), "identifier"),
    ("schoolid", whole(2020, 4450), "identifier"),
    ("school", whole(1, 60), "identifier"),
    ("family", [*map(str, whole(1, 99)[1:]), "36A"], "identifier"),
    ("station", [*map(str, whole(1, 99)[3:]), "c16", "c20", "c26"], "identifier"),
    ("replicate", whole(1, 15), "identifier"),
    ("Block", np.arange(N) % 4 + 1, "identifier"),
    ("year_2007", np.arange(N) % 3 == 0, "calendar"),
    ("anything", RNG.permutation(N), "row-counter"),
    ("anything_else", RNG.permutation(N) + 1001.0, "row-counter"),
    ("year", whole(2007, 2009), "calendar"),
    ("Year", whole(70, 82), "calendar"),
    ("YrSold", whole(2006, 2010), "calendar"),
    ("season", whole(1990, 2020), "calendar"),
    ("time", 1990 + whole(0, 99) / 12, "calendar"),
    ("month", whole(1, 12), "calendar"),
    ("Month", pick("Jan", "Feb", "Mar"), "calendar"),
    ("day", whole(1, 31), "calendar"),
    ("created_at", whole(1.6e9, 1.7e9), "calendar"),
    ("updatedAt", whole(1.6e12, 1.7e12), "calendar"),
    ("anomaly_score", RNG.random(N), "result"),
    ("cluster", whole(0, 3), "result"),
    ("node", whole(0, 63), "result"),
    ("remark", [f"seen on visit {k}" for k in range(N)], "text"),
    ("ticket_type", [f"{k}" if k % 3 else f"PC/{k} {k}" for k in range(N)], "text"),
    ("section", [f"{k / 10:04.1f}" if k % 20 else chr(65 + k // 20) for k in range(N)], "text"),
    ("Comments", pick("Nest never observed.", "Not enough blood.", None), "text"),
    ("source", ["survey"] * N, "constant"),
    ("children", pick("0", "1", "2", "3+"), "category"),
    ("visits", pick("0", "1-2", "3+"), "category"),
    ("age", pick("20", "40", "60", ">60"), "category"),
    ("building", pick("1Fam", "2fmCon", "Duplex", "1Fam"), "category"),
    ("education", pick("<12 yrs", "12 yrs", "13-15 yrs", "16 yrs", ">16 yrs"), "category"),
    ("schooling", pick("8 yrs", "12 yrs", "16 yrs"), "category"),
    ("class", ["other"] * 3 + [*map(str, whole(9, 12)[3:])], "category"),
    ("answer", pick("1", "2", "3", "refused"), "category"),
]


@pytest.mark.parametrize(("name", "values", "kind"), LEFT_OUT, ids=case_id)
def test_a_column_that_measures_nothing_is_left_out_unless_it_is_asked_for(name, values, kind):
    frame = MEASURED.assign(**{name: values})
    table = read(frame)
    assert (table.schema.names, table.left_out) == (NAMES, {name: kind})
    assert f"{kind} column {name!r}" in table.notes[0]
    if name not in ("family", "station"):  # whose stray cell is refused once it is to be read
        assert read(frame, include=[name]).schema.names == (*NAMES, name)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("year_built", whole(1880, 2010)),
        ("birth year", whole(1940, 2000)),
        ("years of schooling", whole(0, 20)),
        ("years", whole(50, 99)),
        ("age_yr", whole(65, 99)),
        ("hours_per_year", whole(1500, 2100)),
        ("year_2019", whole(0, 1e6)),
        ("rep", np.arange(N) % 7 + 1),
        ("d82", np.arange(N) % 2),
        ("months", whole(1, 12)),
        ("days", whole(1, 31)),
        ("hour", whole(1, 12)),
        ("weekday", whole(0, 1)),
        ("time", whole(10, 5000)),
        ("revenue_at", RNG.uniform(1, 2e9, N)),
        ("phone", whole(0, 1)),
        ("has_id", whole(0, 1)),
        ("school", whole(0, 18)),
        ("city", whole(12, 55)),
        ("hospital", RNG.poisson(0.5, N)),
        ("paid", whole(1, 900)),
        ("distance", RNG.random(N)),
        ("node", RNG.poisson(2, N)),
        ("age", np.arange(N)),
        ("row", whole(1, 12)),
    ],
    ids=case_id,
)
def test_a_measurement_with_a_similar_name_stays(name, values):
    table = read(MEASURED.assign(**{name: values}))
    assert (table.schema.names, table.notes) == ((*NAMES, name), ())


def test_the_hour_says_when_beside_a_date():
    assert read(MEASURED.assign(month=whole(1, 12), hour=whole(0, 23))).schema.names == NAMES


def test_calendar_columns_are_trained_on_if_there_is_nothing_else():
    frame = pd.DataFrame({"year": whole(2000, 2020), "month": whole(1, 12)})
    assert read(frame).schema.names == ("year", "month")
    sales = RNG.random(N)
    assert read(frame.assign(sales=sales)).schema.names == ("sales",)
    assert read(frame.assign(sales=sales), target=sales).schema.names == ("year", "month")


def test_a_maps_own_results_are_left_out_and_the_users_distance_stays():
    som = SOM(4, epochs=3, backend="numpy").fit(MEASURED)
    placed = som.assign(MEASURED, n_clusters=3)
    for joined in (
        MEASURED.join(placed),
        placed.join(MEASURED),
        MEASURED.join(placed.iloc[:, ::-1]),
    ):
        assert read(joined).left_out == dict.fromkeys(placed, "result")
    trips = MEASURED.assign(distance=RNG.random(N))
    for joined in (
        trips.join(placed.rename(columns={"distance": "distance_som"})),
        trips.join(placed[["node", "row", "col"]]),
        trips.join(placed[["node", "row", "col", "cluster"]]),
        trips.assign(cluster=placed["cluster"]),
    ):
        assert read(joined).schema.names == (*NAMES, "distance")


def test_categories_are_trained_on_when_they_outnumber_or_with_a_target():
    frame = MEASURED.assign(a=pick("x", "y"), b=pick("u", "v", "w"))
    assert read(frame).schema.names == NAMES
    assert "categories=True" in read(frame).notes[0]
    for choice in ({"categories": True}, {"target": whole(0, 1)}):
        assert read(frame, **choice).schema.names == (*NAMES, "a", "b")
    assert read(frame.drop(columns="mass")).schema.names == ("length", "a", "b")
    assert read(frame.drop(columns="mass"), categories=False).schema.names == ("length",)
    with pytest.raises(ValueError, match="categories=True"):
        read(frame[["a", "b"]], categories=False)
    with pytest.raises(ValueError, match="'auto', True or False, got 'yes'"):
        ColumnChoice(categories="yes")


def test_a_column_that_is_to_be_left_out_counts_as_absent():
    frame = MEASURED.assign(a=pick("x", "y"), b=pick("u", "v"))
    reasons = {"mass": "its weight is 0"}
    assert read(frame, leave_out=reasons).schema.names == ("length", "a", "b")
    table = read(frame, columns=["a", "mass"], leave_out=reasons)
    assert table.schema.names == ("a",)
    assert table.notes == ("Left out the column 'mass': its weight is 0.",)
    assert set(table.left_out) == {"length", "mass", "b"}


def test_levels_are_sorted_and_counted_as_pandas_counts_them():
    cells = pd.Series(pick("oak", "oak", " oak", "Oak", "ash", "10", "9", "", None))
    table = read(cells.to_frame("kind"))
    tidy = cells.str.strip().str.lower().replace("", None)
    levels = table.schema.levels[0]
    assert levels.values == ("9", "10", "ash", "oak")
    assert dict(zip(levels.values, levels.counts, strict=True)) == tidy.value_counts().to_dict()
    assert_array_equal(table.values[:, 0], tidy.map(levels.values.index, na_action="ignore"))


def test_case_tells_codes_apart_and_the_encoding_of_an_accent_nothing():
    for codes in (("AA", "Aa", "aa"), ("AABB", "AaBb", "aabb")):
        assert read({"genotype": pick(*codes)}).schema.levels[0].values == codes
    table = read({"place": pick("caf\xe9", "cafe\u0301", "bar")})
    assert table.schema.levels[0].counts == (N // 3, 2 * N // 3)


def test_only_an_ordered_categorical_keeps_unused_levels():
    order, cells = ["low", "mid", "high"], ["high", "low"] * 5
    ordered = Levels(tuple(order), (5, 0, 5), ordered=True)
    column = pd.Series(pd.Categorical(cells, order, ordered=True), name="a")
    for X in (column, pl.Series(cells, dtype=pl.Enum(order)), pa.table(column.to_frame())):
        assert read(X).schema.levels[0] == ordered
    for X in (
        pl.Series(cells[::-1], dtype=pl.Categorical),
        pa.table({"a": pa.array(cells[::-1]).dictionary_encode()}),
    ):
        assert read(X).schema.levels[0] == Levels(("high", "low"), (5, 5))
    assert read(column.cat.as_unordered()).schema.levels[0] == Levels(("low", "high"), (5, 5))


@pytest.mark.parametrize(
    "X",
    [
        pd.DataFrame({"grade": [2, None, 1, 7]}),
        pd.DataFrame({"grade": ["2", None, "1.0", "seven"]}),
        pd.DataFrame({"grade": pd.Categorical([2, None, 1, 7], [7, 2, 1])}),
        pd.DataFrame({"grade": pd.Series([2.0, pd.NA, "1", 7], dtype=object)}),
        pl.DataFrame({"grade": pl.Series(["2", None, "1", "7"], dtype=pl.Categorical)}),
        pa.table({"grade": pa.array([2, None, 1, 7]).dictionary_encode()}),
        np.array([2, np.nan, 1, 7]),
        [["2"], [np.nan], [1], ["7"]],
    ],
    ids=lambda X: type(X).__name__,
)
def test_levels_match_by_what_they_say(X):
    schema = read({"grade": pd.Categorical([1, 2] * 5)}).schema
    table = read_matching_table(X, schema)
    assert_array_equal(table.values[:, 0], [1, np.nan, 0, np.nan])
    assert read_matching_table(table, schema) is table is read_training_table(table)


def test_levels_of_unusual_types_are_found_again():
    cuts, odd_bytes = pd.cut(MEASURED["length"], 3), pd.Series(pick("caf\udce9", "b"), dtype=object)
    frame = pd.DataFrame({"cut": cuts, "dose": pd.Categorical(pick(0.1, 0.2)), "name": odd_bytes})
    table = read(frame)
    new = frame.astype({"cut": str, "dose": np.float32})
    assert_array_equal(read_matching_table(new, table.schema).values, table.values)
    assert_array_equal(table.values[:, 0], cuts.cat.codes)


def test_rows_with_text_are_matched_by_position():
    frame = MEASURED.assign(kind=pick("ash", "oak", None))
    table = read(frame, categories=True)
    for X in (frame.to_numpy(), frame.to_numpy().tolist()):
        assert_array_equal(read_matching_table(X, table.schema).values, table.values)


def test_a_column_of_too_many_levels_is_named():
    frame = pd.DataFrame({"x": RNG.random(100_000), "name": [f"n{k}" for k in range(100_000)]})
    assert read(frame, categories=True).left_out == {"name": "text"}
    with pytest.raises(ValueError, match="'name' has more than 10,000 distinct values"):
        read(frame, columns=["x", "name"])


@pytest.mark.parametrize(
    "write",
    [
        "${:,.2f}".format,
        "{:,.2f}".format,
        "{:.2f} kg".format,
        "{:.2f}%".format,
        lambda x: f"(${-x:,.2f})" if x < 0 else f"${x:,.2f}",
        lambda x: f"{x:.2f}".replace("-", "−"),
        lambda x: f"{x:.2f}".replace(".", ","),
        lambda x: f"{x:,.2f} €".translate(str.maketrans(",.", ".,")),
        lambda x: f"{x:,.2f}".translate(str.maketrans(",.", "\xa0,")),
        lambda x: f"CHF {x:,.2f}".replace(",", "'"),
    ],
)
def test_written_numbers_are_read_where_one_reading_is_possible(write):
    amounts = (RNG.normal(size=N) * 10.0 ** whole(0, 7)).round(2)
    table = read(pd.DataFrame({"amount": [*map(write, amounts), None]}))
    assert_array_equal(table.values[:, 0], [*amounts, np.nan])
    assert "Read the text in 'amount' as numbers" in table.notes[0]


@pytest.mark.parametrize("cells", [["2,850", "850"], ["2.850 €", "850 €"], ["$2,850", "$1,850"]])
def test_thousands_are_told_from_three_decimals(cells):
    assert read({"a": cells}).values[0, 0] == 2850


def test_new_rows_are_read_as_the_training_rows_were():
    new = {"a": ["1,234", "1.234", 1.5]}
    points, commas = (read({"a": cells}).schema for cells in (["1,000.5"], ["1.000,5"]))
    assert_allclose(read_matching_table(new, points).values[:, 0], [1234, 1.234, 1.5])
    assert_allclose(read_matching_table(new, commas).values[:, 0], [1.234, 1234, 1.5])
    with pytest.raises(ValueError, match="'€5' at index 0"):
        read_matching_table({"a": ["€5"]}, read({"a": ["$1,200", "$3"]}).schema)


def test_shuffled_rows_and_dask_give_the_same_columns_and_levels():
    frame = MEASURED.assign(
        **{name: values for name, values, _ in LEFT_OUT},
        late=[None] * 200 + ["a", "b"] * 20,
        late_number=[np.nan] * 200 + list(RNG.random(40)),
        counts_at_first=[*range(200), *[5] * 40],
        flag=pick(True, False, None),
        price=[f"${x:,.2f}" for x in RNG.uniform(1, 9999, N)],
        grade=pd.Categorical(pick("low", "high"), ["low", "high"], ordered=True),
        copy=pick("no", "yes"),
    )
    y = frame["copy"] == "yes"
    table = read(frame, target=y)
    assert {"late", "late_number", "counts_at_first", "flag", "price"} < set(table.schema.names)
    assert table.left_out["copy"] == "target"
    shuffled = frame.sample(frac=1, random_state=0)
    parts = pytest.importorskip("dask.dataframe").from_pandas(frame, npartitions=3)
    for X, target in ((shuffled, y[shuffled.index]), (parts, y)):
        source = training_source(X, ColumnChoice(target=target))
        assert (source.schema, source.notes) == (table.schema, table.notes)
    assert_array_equal(matching_source(parts, table.schema).take(np.arange(N)), table.values)


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.lists(st.integers(0, 30), max_size=30), min_size=1, max_size=4))
def test_merged_distinct_values_are_those_of_the_whole_with_exact_counts(parts):
    def of(cells):
        return DistinctValues.of(*np.unique(np.array(cells, float), return_counts=True), limit=8)

    merged, cells = DistinctValues(), [cell for part in parts for cell in part]
    for part in parts:
        merged = merged.merge(of(part), limit=8)
    assert merged == of(cells)
    assert merged.complete == (len(set(cells)) <= 8)
    assert all(cells.count(value) == count for value, count in merged.counts.items())


@pytest.mark.parametrize("library", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_table_keeps_views_of_numbers_and_a_byte_for_each_category_cell(library):
    n_rows, kinds = 100_000, np.array(["ash", "oak", "yew"], object)
    numbers = {f"n{k}": RNG.random(n_rows) for k in range(5)}
    frame = library(numbers | {f"t{k}": list(kinds[RNG.integers(0, 3, n_rows)]) for k in range(5)})
    read(frame[:50], categories=True)
    tracemalloc.start()
    table = read(frame, categories=True)
    kept = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert kept < 2 * 5 * n_rows
    assert_array_equal(table.take(np.array([7, 3])), table.values[[7, 3]])
    assert_array_equal(table.take(slice(5, 9))[:, 0], numbers["n0"][5:9])


def test_flags_for_the_years_of_a_table_are_calendar_columns():
    year = pd.Series(np.arange(N) % 3 + 1981)
    flags = {"d82": year == 1982, "y1983": 1 * (year == 1983), "d50": year > 1981}
    table = read(MEASURED.assign(year=year, **flags))
    assert table.left_out == dict.fromkeys(["year", "d82", "y1983"], "calendar")
