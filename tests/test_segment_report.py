"""The report and the figures of segments."""

import os
from html.parser import HTMLParser
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

from somwidget import SOM, Segments, SOMClassifier, TemporalSOM, datasets, plot

HOSTILE = "</style></svg><img src=x onerror=alert(1)> $\\frac{$ '''\n\"&amp;"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.text, self.code, self.rows = set(), set(), "", "", []
        self._in_cell = False
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attrs)
        if tag == "tr":
            self.rows.append([])
        elif tag in ("td", "th"):
            self.rows[-1].append("")
            self._in_cell = True

    def handle_endtag(self, tag):
        self._in_cell &= tag not in ("td", "th")

    def handle_data(self, data):
        self.text += data
        self.code += data * (self.lasttag == "code")
        if self._in_cell:
            self.rows[-1][-1] += data


@pytest.fixture(scope="module")
def penguins():
    return datasets.penguins().table


@pytest.fixture(scope="module")
def segments(penguins):
    return SOM(7).fit(penguins).segment(penguins, 3)


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    plt.close("all")


def report(segments, X, **options):

    segments.report(X, "report.html", **options)
    return Page(Path("report.html"))


def repeat(page, **given):
    exec(page.code, given)
    return given["segments"]


def test_its_figures_equal_pandas(segments, penguins):
    page, groups = report(segments, penguins), penguins.groupby(segments.predict(penguins))
    mass = [*groups["body_mass_g"].mean(), penguins["body_mass_g"].mean()]
    assert ["body_mass_g", *(f"{one:,.0f}" for one in mass)] in page.rows
    assert ["Rows", *map(str, groups.size()), "344"] in page.rows
    males = groups["sex"].agg(lambda sex: f"{(sex.dropna() == 'male').mean():.0%}")
    assert ["sex: male", *males, "50%"] in page.rows
    assert "The data has real groups" in page.text
    assert "2 rows are in no segment" in page.text


def test_typical_rows_are_rows_of_their_segment(segments, penguins):
    table = penguins.set_axis([f"bird {k}" for k in range(len(penguins))])
    shown = [row[0] for row in report(segments, table).rows if row[0].startswith("bird ")]
    assert segments.predict(table.loc[shown]).tolist() == np.repeat(segments.names, 3).tolist()


def test_a_rarely_filled_column_does_not_make_an_odd_row_typical():
    table = pd.DataFrame({"a": [*np.linspace(-1, 1, 41), 9], "b": [np.nan] * 41 + [1]})
    page = report(SOM(3).fit(table).segment(table, 1), table)
    assert all(abs(float(row[1])) < 0.3 for row in page.rows[-3:])


def test_the_code_repeats_the_edits(segments, penguins):
    edited = segments.rename({0: "a"}).move(range(30), "top").merge("top", 1)
    page = report(edited, penguins, title="Birds")
    assert repeat(page, data=penguins) == edited
    assert report(edited, penguins, title="Birds").text == page.text


def test_the_code_tells_training_rows_from_new_ones(penguins):
    old, new = penguins.iloc[::2, 2:5], penguins.iloc[1::2]
    found = SOM(6).fit(old).segment(old, 3)
    found = found.merge(*found.names[:2])
    assert repeat(report(found, new), data=new, training_rows=old) == found


def test_the_code_loads_a_map_that_it_cannot_train_again(penguins):
    som = SOM(5, init="random").fit(penguins)
    som.save("map.json")
    found = Segments(som, np.arange(25) // 13, ["north", "south"])
    assert repeat(report(found, penguins), data=penguins) == found


def test_the_code_of_other_estimators(penguins):
    X, lengths = penguins.iloc[:, 2:6], [100, 244]
    found = TemporalSOM(5).fit(X, lengths=lengths).segment(X, 2, lengths=lengths)
    assert repeat(report(found, X, lengths=lengths), data=X) == found
    found = SOMClassifier(5).fit(X, penguins["species"]).segment(X, 2)
    assert repeat(report(found, X), data=X, target=penguins["species"]) == found


def test_the_code_repeats_weights(penguins):
    table = penguins.assign(w=1 + np.arange(len(penguins)) % 3)
    found = SOM(5).fit(table, sample_weight="w").segment(table, 3, sample_weight="w")
    page = report(found, table, sample_weight="w")
    assert f"3 segments in {table['w'].sum()} rows, by weight" in page.text
    assert repeat(page, data=table) == found
    assert repeat(report(found, table), data=table, training_weights=table["w"]) == found
    halves = table["w"].to_numpy() / 2
    found = SOM(5).fit(penguins, sample_weight=halves).segment(penguins, 3)
    page = report(found, penguins, sample_weight=halves)
    assert repeat(page, data=penguins, weights=halves) == found


def test_the_code_does_not_fit_a_map_that_learned_from_a_stream(penguins):
    found = SOM(5).partial_fit(penguins[::2]).partial_fit(penguins[1::2]).segment(penguins, 2)
    found.som.save("map.json")
    assert repeat(report(found, penguins), data=penguins) == found


def test_names_and_values_stay_text(penguins):
    table = penguins.rename(columns={"body_mass_g": HOSTILE}).rename_axis(HOSTILE)
    table["species"] = table["species"].astype(str).replace("Gentoo", HOSTILE)
    found = SOM(6).fit(table).segment(table, 3).rename({0: HOSTILE})
    page = report(found, table, title=HOSTILE)
    assert not page.tags & {"img", "script", "link", "iframe"}
    assert not page.attributes & {"src", "onerror"}
    assert HOSTILE in page.text
    assert repeat(page, data=table) == found
    for ax in (plot.segments(found, table), plot.clusters(found)):
        ax.figure.canvas.draw()  # broken mathematics would raise here


def test_a_failed_write_keeps_the_old_file(segments, penguins, tmp_path, monkeypatch):
    (path := tmp_path / "report.html").write_text("old")
    with pytest.raises(ValueError, match="lacks the column"):
        segments.report(penguins.iloc[:, :3], path)

    def fail(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(OSError, match=r"No space left.*report\.html"):
        segments.report(penguins, path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_slices_of_noise_are_called_so():
    noise = np.random.default_rng(0).normal(size=(300, 6))
    text = report(SOM().fit(noise).segment(noise, 5), noise).text
    assert "Every segment is unstable" in text
    assert "The data has no real groups" in text


@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame({"a": [1.5]}),
        pd.DataFrame({"a": [2.5] * 9, "b": [np.inf, -np.inf, 1] * 3, "c": None, "d": [[1]] * 9}),
        pd.DataFrame(
            {
                "a": np.linspace(0, 1e-9, 40),
                "when": pd.date_range("2024", periods=40, freq="h", tz="Asia/Tokyo"),
                "month": pd.period_range("2024", periods=40, freq="M"),
                "wait": pd.to_timedelta(range(40), "D"),
                ("flag", 1): np.arange(40) > 20,
            }
        ).set_index([np.arange(40) // 2, np.arange(40) % 2]),
    ],
    ids=["one row", "odd cells", "times"],
)
def test_odd_tables(table):
    found = SOM(3, columns=["a"]).fit(table).segment(table, 2)
    assert ["Rows", *(f"{n:.0f}" for n in found.profile(table).loc["size"])] in report(
        found, table
    ).rows
    assert found.names[0] in repr(found)
    plot.segments(found, table).figure.canvas.draw()


def test_the_heat_map_shows_standardized_means(segments, penguins):
    ax = plot.segments(segments, penguins, ["body_mass_g", "sex"])
    assert [one.get_text() for one in ax.get_yticklabels()] == [
        "body_mass_g",
        "sex=female",
        "sex=male",
    ]
    mass = penguins["body_mass_g"]
    expected = (mass.groupby(segments.predict(penguins)).mean() - mass.mean()) / mass.std(ddof=0)
    np.testing.assert_allclose(ax.collections[0].get_array()[0], [*expected, 0])
    with pytest.raises(ValueError, match="no column of numbers or categories 'wings'"):
        plot.segments(segments, penguins, "wings")


def test_the_map_of_clusters_names_segments(segments):
    legend = plot.clusters(segments.rename({1: "mine"})).get_legend()
    assert legend.get_texts()[1].get_text() == "B  mine"
