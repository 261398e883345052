"""Segments: their names, edits, profile, stability and files."""

import json
import pickle

import dask.array
import dask.dataframe
import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs

from somwidget import SOM, Segments, SOMClassifier, TemporalSOM, datasets, load

TRAINED = ["income", "age"]


@pytest.fixture(scope="module")
def customers():
    """Three groups, every kind of column, gaps, a repeated index and two rows without a node."""
    random, n = np.random.default_rng(0), 600
    group = np.arange(n) % 3
    table = pd.DataFrame(
        {
            "customer_id": 1000 + 7 * group * n + np.arange(n),
            "income": random.normal(np.array([20, 20, 80])[group], 4),
            "age": random.normal(np.array([25, 65, 45])[group], 3),
            "plan": np.where(random.random(n) < 0.1, None, random.choice(["basic", "gold"], n)),
            "size": pd.array(random.integers(1, 6, n), "Int64"),
            "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 999, n), "D"),
            "wait": pd.to_timedelta(random.integers(0, 5000, n), "s"),
            "active": random.random(n) < 0.5,
            "fee": [f"${fee:,.2f}" for fee in random.uniform(500, 3000, n)],
            "order_id": [f"{k}A" for k in random.permutation(n)],
            "remark": [f"said {k} things" if k % 2 else f"note-{k}-x" for k in range(n)],
        }
    )
    table.loc[[5, 50], TRAINED] = np.nan
    table.loc[10:20, ["size", "joined", "wait"]] = None
    return table.set_axis(np.arange(n) // 2)


@pytest.fixture(scope="module")
def segments(customers):
    return SOM(8, columns=TRAINED).fit(customers).segment(customers, 3)


def as_numbers(table):
    """Return the features of a profile by pandas alone."""
    plan = pd.get_dummies(table["plan"], prefix="plan", prefix_sep="=").astype(float)
    plan[table["plan"].isna().to_numpy()] = np.nan
    years = (table["joined"] - pd.Timestamp(0)) / pd.Timedelta(days=365.2425) + 1970
    return table[["customer_id", *TRAINED]].assign(
        **plan,
        **{
            "size (mean)": table["size"].astype(float),
            "joined (year)": years,
            "wait (seconds)": table["wait"].dt.total_seconds(),
            "active": table["active"],
            "fee": table["fee"].str.replace("[$,]", "", regex=True).astype(float),
        },
    )


def test_names_say_what_sets_segments_apart(segments):
    assert sorted(name.split(", ")[0] for name in segments.names) == [
        "high age",
        "high income",
        "low age",
    ]
    assert not any("customer_id" in name for name in segments.names)


@pytest.mark.parametrize("n_clusters", [1, 2, 6, 25])
def test_names_are_distinct_and_true(n_clusters):
    table = datasets.penguins().table
    found = SOM().fit(table).segment(table, n_clusters)
    profile = found.profile(table)
    assert len(set(found.names)) == len(found) == n_clusters
    for name in found.names:
        for claim in name.split(" (")[0].removeprefix("very ").replace(", very", ",").split(", "):
            word, _, column = claim.partition(" ")
            if word in ("high", "low"):
                assert (profile.loc[column, name] > profile.loc[column, "all"]) == (word == "high")
            elif ": not " in claim:
                assert profile.loc[claim.replace(": not ", "="), name] <= 0.1
            elif ": " in claim:
                assert profile.loc[claim.replace(": ", "="), name] >= 0.6


def test_a_rare_segment_of_a_long_table_is_named():
    X = np.random.default_rng(0).normal(size=(100_000, 2))
    X[[17, 40_001, 70_003], 1] += 50
    found = SOM.from_weights([[[0, 0], [0, 50]]]).segment(X, 2)
    assert found.names[1].startswith("high x1")


def test_the_profile_equals_pandas(segments, customers):
    names, numbers = segments.predict(customers), as_numbers(customers)
    assert names.index.equals(customers.index)
    assert np.flatnonzero(names.isna()).tolist() == [5, 50]
    expected = numbers.groupby(names.to_numpy()).mean().T.assign(all=numbers.mean())
    profile = segments.profile(customers)
    assert list(profile) == [*segments.names, "all"]
    assert list(profile.index) == ["size", *expected.index]
    np.testing.assert_allclose(profile.iloc[1:], expected[profile.columns], rtol=1e-12)
    assert profile.loc["size"].to_dict() == {**names.value_counts(), "all": len(customers)}


def test_dask_gives_the_same(segments, customers):
    table = customers.sort_values("plan").reset_index(drop=True)  # partitions lack some levels
    parts = dask.dataframe.from_pandas(table, npartitions=4)
    pd.testing.assert_frame_equal(segments.profile(parts), segments.profile(table))
    assert segments.predict(parts).compute().tolist() == segments.predict(table).tolist()
    assert segments.som.segment(parts, 3) == segments.som.segment(table, 3)
    array = table[TRAINED].to_numpy()
    chunks = dask.array.from_array(array, (250, 1))
    pd.testing.assert_frame_equal(segments.profile(chunks), segments.profile(table[TRAINED]))
    assert segments.predict(chunks).compute().tolist() == segments.predict(array).tolist()


@pytest.mark.parametrize(
    "som",
    [SOM(topology="sphere"), SOM(6, toroidal=True), TemporalSOM(6), SOMClassifier(6), SOM((1, 9))],
    ids=repr,
)
def test_every_estimator_and_lattice(som, tmp_path):
    X, y = make_blobs(300, 3, centers=3, cluster_std=0.5, random_state=1)
    found = som.fit(X, y).segment(X, 3)
    assert found.nodes.shape == som.lattice_.shape
    expected = np.array(found.names)[found.nodes.ravel()[som.match(X).best]]
    assert found.predict(X).tolist() == expected.tolist()
    assert found.stability(X).min() > 0.8
    found.report(X, tmp_path / "report.html")
    found.save(tmp_path / "segments.json")
    assert type(load(tmp_path / "segments.json").som) is type(som)


def test_nothing_changes_segments(customers):
    som = SOM(8, columns=list(TRAINED)).fit(customers)
    found = som.segment(customers, 3)
    before = found.predict(customers)
    som.columns.append("size")
    som.set_params(shape=3).fit(customers)
    found.som.fit(customers[:50])
    found.names.clear()
    found.rename({0: "a"}).merge(0, 1).move([0], "b")
    with pytest.raises(ValueError, match="read-only"):
        found.nodes[0, 0] = 1
    with pytest.raises(AttributeError):
        found.names = []
    pd.testing.assert_series_equal(found.predict(customers), before)
    assert found.som.columns == TRAINED


def test_edits(segments, customers):
    a, b, c = segments.names
    before = segments.predict(customers).astype(object)
    assert segments.rename({a: b, b: a}).names == [b, a, c]
    merged = segments.merge(c, a)
    assert merged.names == [b, c]
    assert merged.predict(customers).astype(object).equals(before.replace(a, c))
    moved = segments.move({3, 4}, "new")
    is_moved = np.isin(segments.som.predict(customers), [3, 4])
    assert moved.predict(customers).astype(object).equals(before.mask(is_moved, "new"))
    assert segments.move(segments.nodes == 0, c) == merged


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda s: s.rename({"nobody": "x"}), "no segment 'nobody'. The segments are"),
        (lambda s: s.rename({0: "x", 1: "x"}), "'x' is repeated"),
        (lambda s: s.rename({0: s.names[1]}), "is repeated"),
        (lambda s: s.rename({0: " "}), "blank"),
        (lambda s: s.rename({0: "all"}), "column for all rows"),
        (lambda s: s.rename({0: 5}), "must be text"),
        (lambda s: s.rename(["a", "b", "c"]), "takes a dict"),
        (lambda s: s.merge(0, "nobody"), "no segment 'nobody'"),
        (lambda s: s.merge(0, s.names[0]), "given twice"),
        (lambda s: s.move([1, 64], 0), "Node 64 is outside the map, whose nodes are 0 to 63"),
        (lambda s: s.move(-1, 0), "Node -1 is outside"),
        (lambda s: s.move([(1, 2)], 0), r"row \* cols \+ col"),
        (lambda s: s.move([], 0), "empty"),
        (lambda s: s.move([1], 3), "no segment 3"),
        (lambda s: Segments(s.som, s.nodes, ["a", "b"]), "each number from 0 to 1"),
        (lambda s: s.som.segment(np.full((3, 2), np.nan), 2), "no row with a value"),
    ],
)
def test_bad_input_names_its_cause(segments, edit, message):
    with pytest.raises((ValueError, TypeError), match=message):
        edit(segments)


def test_real_groups_are_stable_and_arbitrary_ones_are_not(segments, customers):
    stability = segments.stability(customers)
    assert stability.index.tolist() == segments.names
    assert stability.min() > 0.95
    assert segments.notes == []
    assert segments.merge(0, 1).stability(customers).min() > 0.95
    noise = np.random.default_rng(0).normal(size=(400, 6))
    found = SOM().fit(noise).segment(noise, 5)
    assert found.stability(noise).max() < 0.6
    pd.testing.assert_series_equal(found.stability(noise), found.stability(noise))
    assert "are unstable" in found.notes[-1]
    assert found.notes[0].startswith("The data has no real groups.")
    assert all(note in repr(found) for note in found.notes)


def test_notes_do_not_wait_for_slow_refits(segments, customers, monkeypatch):
    monkeypatch.setattr("somwidget._segments.stability._QUICK_WORK", 0)
    slow = segments.som.segment(customers, 3)
    assert slow.notes == ["The stability of these segments has not been tested. Call stability(X)."]
    pd.testing.assert_series_equal(slow.stability(customers), segments.stability(customers))


def test_stability_of_a_part_of_a_group_is_its_share_of_it(segments, customers):
    nodes = np.flatnonzero(segments.nodes == 0)
    split = segments.move(nodes[: len(nodes) // 3], "part")
    sizes = split.profile(customers).loc["size"]
    share = sizes["part"] / (sizes["part"] + sizes.iloc[0])
    assert split.stability(customers).iloc[[0, -1]].tolist() == pytest.approx([1 - share, share])


def test_saved_segments_open_whole(segments, customers, tmp_path):
    edited = segments.rename({0: "Füchse <3"}).move([0, 1], "corner").merge(1, 2)
    edited.save(tmp_path / "segments.json")
    for again in (load(tmp_path / "segments.json"), pickle.loads(pickle.dumps(edited))):
        assert again == edited
        assert repr(again) == repr(edited)
        assert again.merge(0, "corner").notes == edited.merge(0, "corner").notes
        pd.testing.assert_frame_equal(again.profile(customers), edited.profile(customers))


@pytest.mark.parametrize(
    ("field", "value", "message"),
    [
        ("names", ["a", "a", "b"], "repeated"),
        ("names", ["a"], "segments.nodes"),
        ("nodes", [[0]], "segments.nodes"),
        ("refits", {"places": [[0, 64, 0]], "counts": [1], "n_rows": 1}, "segments.refits.places"),
        ("recipe", {"n_clusters": 3, "edits": [{"action": "exec"}]}, "action"),
    ],
)
def test_a_damaged_file_is_refused(segments, tmp_path, field, value, message):
    segments.save(path := tmp_path / "segments.json")
    document = json.loads(path.read_text())
    document["segments"][field] = value
    path.write_text(json.dumps(document))
    with pytest.raises(ValueError, match=f"Cannot load.*{message}"):
        load(path)


def names_by_group(**columns):
    """Return the names of three segments that hold 100 consecutive rows each."""
    table = pd.DataFrame(columns)
    start = table.groupby(np.arange(300) // 100).mean().to_numpy()[None]
    som = SOM((1, 3), sigma=0, init=start, scaling="none")
    return (
        som.fit(table).segment(table, 3).predict(pd.DataFrame(start[0], columns=[*table])).tolist()
    )


def test_codes_are_named_by_their_values():
    race = np.concatenate([np.full(100, 1), np.full(100, 2), np.tile([4, 5], 50)])
    assert names_by_group(race=race) == ["race: 1", "race: 2", "race: 4 or 5"]


def test_no_name_is_only_a_part_of_another():
    noise = np.random.default_rng(0).normal(size=(2, 300))
    age, time = np.repeat([[0, 0, 30], [0, -1.2, 1.2]], 100, axis=1) + noise
    first, second, _ = names_by_group(age=age, time=time)
    assert (first, second) == ("low age, medium time", "low time, low age")
