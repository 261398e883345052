import datetime as dt
import io
import re
import tracemalloc
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from somwidget._input import (
    ColumnChoice,
    Schema,
    column_names,
    read_matching_table,
    read_training_table,
    to_pandas,
    training_source,
)

N = 30
RNG = np.random.default_rng(0)
MEASURED = pd.DataFrame({"length": RNG.uniform(1, 9, N).round(2), "mass": RNG.integers(1, 900, N)})


def with_column(name, values):
    return MEASURED.assign(**{name: values})


def with_cell(cell, row=7):
    cells = [str(value) for value in MEASURED["length"]]
    cells[row] = cell
    return with_column("dose", cells)


def reread(text, **options):
    return pd.read_csv(io.StringIO(text), **options)


@pytest.mark.parametrize("library", [pd.DataFrame, pl.DataFrame, pa.table, dict])
def test_every_library_gives_the_same_table(library):
    day = dt.date(2024, 1, 2)
    table = read_training_table(
        library(
            {
                "name": ["a", "b", None],
                "count": [5, None, 3],
                "flag": [True, None, False],
                "price": [Decimal("1.50"), Decimal("2.25"), None],
                "day": [day, day, None],
                "moment": [dt.datetime(2024, 1, 2, tzinfo=dt.UTC)] * 3,
                "wait": [dt.timedelta(minutes=1), None, dt.timedelta(seconds=2)],
                "tags": [[1], [2, 3], []],
                "nothing": [None, None, None],
            }
        )
    )
    assert table.schema.names == ("count", "flag", "price", "wait")
    assert_array_equal(
        table.values, [[5, 1, 1.5, 60], [np.nan, np.nan, 2.25, np.nan], [3, 0, np.nan, 2]]
    )
    notes = " ".join(table.notes)
    for expected in ("text column 'name'", "date columns 'day', 'moment'", "empty column 'noth"):
        assert expected in notes
    assert "'tags'" in notes
    assert "'wait' as seconds" in notes


@pytest.mark.parametrize(
    "dtype", ["Int8", "UInt64", "Float32", "boolean", "int32[pyarrow]", "Sparse[float]", "object"]
)
def test_nullable_columns_have_nan_for_gaps(dtype):
    frame = pd.DataFrame({"a": pd.Series([1, None, 0], dtype=dtype)})
    assert_array_equal(read_training_table(frame).values, [[1], [np.nan], [0]])


@pytest.mark.parametrize(
    "X",
    [
        [4, None, 2],
        [[4], [pd.NA], [Decimal(2)]],
        np.array([4, np.nan, 2], np.float16),
        np.array([4, np.nan, 2], ">f8"),
        np.ma.array([4, 9, 2], mask=[0, 1, 0]),
        list(np.ma.array([4, 9, 2], mask=[0, 1, 0])),
        list(np.ma.array([[4], [9], [2]], mask=[0, 1, 0])),
        np.array([(4,), (np.nan,), (2,)], dtype=[("a", "f8")]),
        pd.Series([4, None, 2]),
        pd.Series(["4", " ", "2.0"]),
        pl.Series([4, None, 2]),
        pa.chunked_array([[4, None], [2]]),
        [{"a": 4}, {}, {"a": 2}],
    ],
    ids=lambda X: type(X).__name__,
)
def test_a_single_column_in_any_container(X):
    values = read_training_table(X).values
    assert values.dtype == np.float64
    assert_array_equal(values, [[4], [np.nan], [2]])


def test_arrays_pass_through_untouched(tmp_path):
    array = np.arange(60, dtype=np.float32).reshape(30, 2)
    mapped = np.memmap(tmp_path / "rows", np.int16, "w+", shape=(30, 2))
    assert read_training_table(array).values is array
    assert read_matching_table(mapped, Schema(2, None)).values is mapped


@pytest.mark.parametrize("library", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_frame_is_copied_at_most_once_and_stays_float32(library):
    columns = {f"c{i}": RNG.random(50_000, np.float32) for i in range(16)}
    frame = library({"id": np.arange(50_000), **columns})
    read_training_table(frame[:50])
    tracemalloc.start()
    values = read_training_table(frame).values
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (values.dtype, values.shape) == (np.float32, (50_000, 16))
    assert peak < 1.5 * values.nbytes


@pytest.mark.parametrize(
    ("name", "values"),
    [
        *((name, RNG.integers(0, 9999, N)) for name in ("id", "ID", "index", "Unnamed: 0")),
        *((name, RNG.integers(0, 99, N)) for name in ("Sample Number", "PassengerId", "user_id")),
        ("customerid", RNG.integers(0, 99, N)),
        ("No.", RNG.permutation(N) + 100),
        ("anything", np.arange(N)),
        ("anything", np.arange(1.0, N + 1)),
        ("anything", [*range(10), None, *range(10, N - 1)]),
        ("InvoiceNo", ["C536379", *map(str, RNG.integers(500_000, 600_000, N - 1))]),
        ("area", [f"{code:05}" for code in range(900, 900 + N)]),
        ("Year", np.arange(1950, 1950 + N)),
        ("Order Date", RNG.integers(44_000, 46_000, N)),
        ("timestamp", 1.7e9 + RNG.random(N)),
        ("when", ["01.02.2024"] * N),
        ("when", ["12 Jan"] * N),
        ("class", ["1st", "2nd", "3rd"] * 10),
        ("ages", ["18-25", "26-35"] * 15),
        ("City, State", ["Austin, TX"] * N),
        ("grade", pd.Categorical([1, 2] * 15)),
        ("corner", [(1, 2)] * N),
        ("blank", ["-"] * N),
    ],
)
def test_columns_that_measure_nothing_are_left_out_with_a_note(name, values):
    table = read_training_table(with_column(name, values))
    assert table.schema.names == ("length", "mass")
    assert len(table.notes) == 1
    assert repr(name) in table.notes[0]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        *(
            (name, RNG.permutation(N) + 5)
            for name in ("width", "acid", "humid", "grid", "idle", "atomic number", "n_samples")
        ),
        ("refractive_index", 1 + RNG.random(N)),
        ("uv index", RNG.integers(0, 11, N)),
        ("ID", RNG.random(N)),
        ("NO", RNG.integers(0, 200, N)),
        ("key", RNG.integers(0, 12, N)),
        ("age", np.arange(18, 18 + N)),
        ("height", np.sort(RNG.choice(500, N, replace=False))),
        ("rank", RNG.permutation(N) + 1),
        ("year_built", [2007, 2008, 2009] * 10),
        ("sales to date", RNG.integers(20_000, 50_000, N)),
        ("constant", [3] * N),
        ("Unnamed: 2", RNG.integers(0, 99, N)),
    ],
)
def test_measurements_are_never_left_out(name, values):
    table = read_training_table(with_column(name, values))
    assert (table.schema.names, table.notes) == (("length", "mass", name), ())


def test_a_counter_stays_in_a_short_table_or_alone():
    assert read_training_table({"a": [1, 2, 3], "b": [0, 1, 2]}).schema.names == ("a", "b")
    assert read_training_table(pd.Series(range(50), name="t")).schema.names == ("t",)


def printed_fixes(frame):
    """Return the refusal of `frame`, and the frame after each piece of code that it prints."""
    with pytest.raises(ValueError, match="'dose' mostly holds numbers") as error:
        read_training_table(frame)
    message, mended = str(error.value), []
    for code in re.findall(r"(?:use|on) (df\[.*?[)\]])(?=\.(?: |$)|, or)", message):
        result = eval(code, {"df": frame})
        mended.append(result if result.ndim == 2 else frame.assign(dose=result))
    options = re.findall(r"na_values=\[.*?\]|thousands=','|decimal=','", message)
    mended += [reread(frame.to_csv(index=False), **eval(f"dict({given})")) for given in options]
    return message, mended


@pytest.mark.parametrize(
    ("cell", "numbers"),
    [
        ("3,5", [3.5]),
        ("1.234,5", [1234.5]),
        ("12 kg", [12]),
        ("$5", [5]),
        ("<0.5", [0.5]),
        ("(1.5)", [-1.5]),
        ("1.5-", [-1.5]),
        ("?", [np.nan, np.nan]),
        ("it's lost", [np.nan, np.nan]),
        ("dose", [MEASURED["length"][8]]),
    ],
)
def test_a_stray_cell_is_named_with_fixes_that_work(cell, numbers):
    message, mended = printed_fixes(with_cell(cell))
    assert f"{cell!r} at index 7" in message
    tables = [read_training_table(frame) for frame in mended]
    assert tables.pop(1).schema.names == ("length", "mass")
    assert_array_equal([table.values[7, 2] for table in tables], numbers)


@pytest.mark.parametrize(
    ("cells", "shown", "numbers"),
    [
        (["1,234", "2,500"] * 15, "1,234", [1234, 1.234, 1234, 1.234]),
        ([f"1.{k:03} €" for k in range(1, N + 1)], "1.001 €", [1001, 1.001]),
        (["4", *(f"#x{k}" for k in range(N - 1))], "#x0", [4]),
        ([f"({k}.5)" if k % 2 else f"{k}.5" for k in range(1, N + 1)], "(1.5)", [-1.5]),
        ([*(f"{k}.5" for k in range(1, N - 5)), *"abcdef"], "a", [1.5, 1.5]),
        (["4", "?", "n.a."] * 10, "?", [4, 4]),
        ([*(f"${k},200.50" for k in range(1, N)), "?"], "?", [1200.5, 1200.5]),
        ([*(f"{k}.5 kg" for k in range(1, N)), "2 g"], "2 g", [1.5]),
        ([*np.arange(1.5, N), "2 g"], "2 g", [1.5]),
    ],
)
def test_a_column_with_several_readings_is_not_dropped_either(cells, shown, numbers):
    message, mended = printed_fixes(with_column("dose", cells))
    assert f"but {shown!r} at" in message
    read = [read_training_table(frame) for frame in mended]
    assert [table.values[0, 2] for table in read if "dose" not in table.left_out] == numbers


def test_points_beside_decimal_commas_are_not_taken_for_decimals():
    text = "length;mass\n" + "".join(f"{k},5;{k}.750\n" for k in range(1, N))
    with pytest.raises(ValueError, match=r"decimal=',', thousands='\.'"):
        read_training_table(reread(text, sep=";"))
    table = read_training_table(reread(text, sep=";", decimal=",", thousands="."))
    assert table.values[0].tolist() == [1.5, 1750]


CLEAN = with_column("kind", "oak").to_csv(index=False)
HEADER, BODY = CLEAN.split("\n", 1)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (CLEAN.replace(",", ";"), {"sep": ";"}),
        (CLEAN.replace(",", "\t"), {"sep": "\t"}),
        (CLEAN.replace(",", "|"), {"sep": "|"}),
        (CLEAN.replace(",", ";").replace(".", ","), {"sep": ";", "decimal": ","}),
        (f"sep=,\n{CLEAN}", {"skiprows": 1}),
        (f"{HEADER}\ncm,g,\n{BODY}", {"skiprows": [1]}),
        (f"{HEADER}\n" + BODY.replace("\n", ",\n"), {"index_col": False}),
    ],
)
def test_a_misread_file_is_refused_with_options_that_read_it(text, options):
    with pytest.raises(ValueError, match=r"[Rr]ead (it|the file) with") as error:
        read_training_table(reread(text))
    for name, value in options.items():
        assert f"{name}={value!r}" in str(error.value)
    assert_array_equal(read_training_table(reread(text, **options)).values, MEASURED)


TOTAL = "{:.2f},{:.0f},Total\n".format(*MEASURED.sum())


@pytest.mark.parametrize(
    ("text", "options", "fix", "mended"),
    [
        (f"Trees,,\n{CLEAN}", {}, "skiprows=", {"skiprows": 1}),
        (f"Trees\n{CLEAN}", {}, "skiprows=", {"skiprows": 1}),
        (f"Trees of 2024, north plot\n{CLEAN}", {}, "skiprows=", {"skiprows": 1}),
        (CLEAN, {"header": None}, "without header=None", {}),
        (CLEAN, {"sep": ";"}, "sep=','", {"sep": ","}),
        (CLEAN.replace(",", " "), {}, r"sep=r'\s+'", {"sep": r"\s+"}),
        (BODY, {}, "header=None", {"header": None}),
        (MEASURED.to_csv(index=False, header=False), {}, "header=None", {"header": None}),
        (CLEAN + TOTAL, {}, "skipfooter=1", {"skipfooter": 1, "engine": "python"}),
        (f"{CLEAN}Source: survey\n", {}, "skipfooter=1", {"skipfooter": 1, "engine": "python"}),
    ],
)
def test_other_misread_files_are_refused_with_their_cause(text, options, fix, mended):
    with pytest.raises(ValueError, match=r"[Rr]ead (it|the file) with") as error:
        read_training_table(reread(text, **options))
    assert fix in str(error.value)
    assert_array_equal(read_training_table(reread(text, **mended)).values, MEASURED)


def test_a_row_of_whole_numbers_is_no_header_unless_the_user_says_so():
    frame = reread("23,170\n31,182\n19,165\n")
    with pytest.raises(ValueError, match=r"header=None.*columns=df\.columns"):
        read_training_table(frame)
    assert read_training_table(frame, ColumnChoice(frame.columns)).schema.names == ("23", "170")


def test_a_total_can_be_cut_off_or_kept_also_under_dask():
    frame = reread(CLEAN + TOTAL)
    for X in (frame, pytest.importorskip("dask.dataframe").from_pandas(frame, npartitions=3)):
        with pytest.raises(ValueError, match=r"df\.iloc\[:-1\].*columns="):
            training_source(X, ColumnChoice())
    assert_array_equal(read_training_table(frame.iloc[:-1]).values, MEASURED)
    assert read_training_table(frame, ColumnChoice(["length", "mass"])).n_rows == N + 1


def test_spaces_after_commas_hide_a_gap_until_they_are_skipped():
    text = with_cell("NA").to_csv(index=False).replace(",", ", ")
    with pytest.raises(ValueError, match="skipinitialspace=True"):
        read_training_table(reread(text))
    assert np.isnan(read_training_table(reread(text, skipinitialspace=True)).values[7, 2])


def test_a_named_date_is_refused_with_a_number_to_derive():
    frame = with_column("seen", pd.date_range("2024-01-03", periods=N))
    with pytest.raises(ValueError, match="holds dates") as error:
        read_training_table(frame, ColumnChoice("seen"))
    derived = eval(re.search(r"df\[.*day_of_year", str(error.value))[0], {"df": frame})
    assert read_training_table(frame.assign(seen=derived), ColumnChoice("seen")).values[0, 0] == 3


def test_the_call_that_a_lazy_frame_is_given_makes_it_a_table():
    X = pl.LazyFrame({"a": [1, 5, 2]})
    with pytest.raises(TypeError) as error:
        read_training_table(X)
    code = re.search(r"X\.\w+\(.*\)", str(error.value))[0]
    assert read_training_table(eval(code, {"X": X})).n_rows == 3


@pytest.mark.parametrize(
    "names",
    [["0", "1", "2"], ["2019", "2020", "2021"], ["400.5", "401.0", "401.5"], [2.0, 0.5, 1.0]],
)
def test_numbers_can_be_real_column_names(names):
    frame = pd.DataFrame(RNG.uniform(0, 3, (N, 3)), columns=names)
    assert read_training_table(frame).schema.names == tuple(map(str, names))


def test_a_large_last_row_is_no_total():
    frame = MEASURED.copy()
    frame.loc[N] = [frame["length"].sum(), 5]
    assert len(read_training_table(frame).values) == N + 1


@pytest.mark.parametrize(
    ("X", "kind", "words"),
    [
        ("data/trees.csv", TypeError, r"pandas\.read_csv\(path\)"),
        (None, TypeError, "NoneType"),
        (sparse.eye(3, dtype=complex), ValueError, "complex"),
        (pl.LazyFrame({"a": [1]}), TypeError, "collect"),
        (np.zeros((2, 2), "M8[s]"), TypeError, "datetime64"),
        (np.zeros((0, 3)), ValueError, "0 sample"),
        (pd.DataFrame(index=[1]), ValueError, "0 feature"),
        ([MEASURED, MEASURED], ValueError, r"pandas\.concat"),
        ([[1, 2], [3]], ValueError, "differ in length"),
        ([[1, 2], [3, "oak"]], ValueError, "'oak' in row 1, column 1"),
        (pd.DataFrame({"z": [1j]}), ValueError, "column 'z' holds complex"),
        (pd.DataFrame({"kind": ["oak"]}), ValueError, "no column of measurements.*'kind'"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_what_is_no_table_of_numbers_is_refused(X, kind, words):
    with pytest.raises(kind, match=words):
        read_training_table(X)


def test_named_columns_bypass_the_choice():
    frame = with_cell("?").assign(id=range(N), grade=pd.Categorical([1, 2] * 15), kind="oak")
    table = read_training_table(frame, ColumnChoice(["grade", "id"]))
    assert (table.schema.names, table.notes) == (("grade", "id"), ())
    assert_array_equal(table.values[:2], [[0, 0], [1, 1]])
    with pytest.raises(ValueError, match=r"lacks the column 'lenght'.*has 'length'"):
        read_training_table(frame, ColumnChoice(["lenght"]))
    assert read_training_table(frame, ColumnChoice("kind")).schema.levels[0].values == ("oak",)
    with pytest.raises(ValueError, match="X has no names"):
        read_training_table(np.eye(2), ColumnChoice(["a"]))


def test_repeated_and_odd_labels_get_distinct_names_and_match_again():
    assert column_names(["a", "a", "a.1", 1, "1"]) == ("a", "a.2", "a.1", "1", "1.1")
    frame = pd.DataFrame([[1.5, 2.5, 3.5]], columns=["a", 7, "a"])
    columns = read_training_table(frame).schema.names
    assert_array_equal(
        read_matching_table(frame.iloc[:, [1, 0, 2]], Schema(3, columns)).values, frame
    )


def test_new_rows_are_matched_by_name_or_else_by_position():
    columns, row = ("length", "mass"), [[2.5, 40.0]]
    named = {"note": "?", "mass": 40, "length": 2.5}
    for X in (named, pd.Series(named), pl.DataFrame([named]), row, [pd.Series(named)]):
        assert_array_equal(read_matching_table(X, Schema(2, columns)).values, row)
    batch = pa.record_batch([[40], [2.5], [7]], names=["mass", "length", "mass"])
    assert_array_equal(read_matching_table(batch, Schema(2, columns)).values, row)
    assert_array_equal(
        read_matching_table(with_column("kind", "oak"), Schema(2, None)).values, MEASURED
    )
    assert read_matching_table(MEASURED[:0], Schema(2, columns)).values.shape == (0, 2)
    assert np.isnan(
        read_matching_table({"length": None, "mass": 1}, Schema(2, columns)).values[0, 0]
    )
    with pytest.raises(ValueError, match=r"X has 3 features.*expecting 2.*'length', 'mass'"):
        read_matching_table(np.eye(3), Schema(2, columns))


def test_a_series_is_a_row_or_the_only_column():
    frame = pd.DataFrame({0: [1.5, 2.5, 3.5], 1: [4.5, 5.5, 6.5]})
    schema = read_training_table(frame[[0]]).schema
    for series in (frame[0], frame[0].rename(None)):
        assert_array_equal(read_matching_table(series, schema).values, frame[[0]])
    assert_array_equal(read_matching_table(frame.loc[2], schema).values, [[3.5]])


def test_one_row_is_read_as_in_its_table():
    frame = MEASURED.assign(
        wait=pd.to_timedelta([None, *range(5, 4 + N)], "min"), kind=["a", "b"] * 15
    )
    table = read_training_table(frame, ColumnChoice(categories=True))
    for label in (0, 4):
        for row in (frame.loc[label], frame.loc[label].to_dict()):
            assert_array_equal(read_matching_table(row, table.schema).values, table.values[[label]])


def test_to_pandas_keeps_every_column():
    moment = dt.datetime(2024, 1, 2, 12, tzinfo=dt.UTC)
    source = pl.DataFrame({"kind": ["oak"], "n": [3], "at": [moment]}).with_columns(
        pl.col("kind").cast(pl.Categorical), pl.col("at").dt.convert_time_zone("Asia/Tokyo")
    )
    frame = to_pandas(source)
    assert frame.iloc[0].tolist() == ["oak", 3, moment]
    assert frame["at"].dt.hour[0] == 21
    assert list(to_pandas(np.eye(2)).columns) == ["x0", "x1"]


def test_full_width_digits_are_read_as_numbers():
    typed = "".join(chr(ord(sign) + 0xFEE0) for sign in "-40.3")
    assert read_training_table(with_cell(typed)).values[7, 2] == pytest.approx(-40.3)
