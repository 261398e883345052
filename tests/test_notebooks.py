"""The course runs from its own folder, supports its conclusions, and reads without a kernel."""

import re

import nbformat
import pytest

from notebooks.refresh import FOLDER, METADATA, WIDGET, execute

NOTEBOOKS = sorted(FOLDER.glob("*.ipynb"))
MAX_BYTES = 500_000

# What each notebook's prose says, in terms of its variables. These run after its last cell.
CLAIMS = {
    "01": [
        "pd.crosstab(penguins.species, placed.cluster).max().sum() > 0.9 * len(penguins)",
        "(penguins.species == 'Gentoo').groupby(placed.cluster).nunique().drop(-1).max() == 1",
        "(placed.cluster == -1).sum() == 2",
    ],
    "02": [
        "np.allclose(tiny.weights_[0], weights)",
        "tiny.predict(rows).tolist() == [1, 0, 1, 0]",
        "results['σ = 0']['TE'] > 0.9 and results['σ from 10 to 0.8']['TE'] < 0.02",
        "results['σ = 0']['QE'] < results['σ from 10 to 0.8']['QE']",
        "results['σ from 10 to 0.8']['QE'] < results['σ stays 3']['QE'] / 3",
    ],
    "03": [
        "comparison.spread.loc['metric', 'cosine'].min() > 3",
        "(comparison.spread.drop(('metric', 'cosine')) - 1).abs().max(axis=None) < 0.25",
        "min(twists['Twisted'], twists['Two epochs']) > twists['Default'] + 0.05",
        "twists['none'] > twists['zscore'] + 0.05",
        "contrasts['Penguins'] > 2 * contrasts['Shuffled']",
    ],
    "04": [
        "results['Sheet']['TE'] > 0.01 and results['Torus, PCA start']['TE'] < 0.001",
        "results['Torus, PCA start']['share of nodes without rows'] == 0",
        "min(results['Torus, random start'].values()) > 0.001",
        "results['Loop on a knot']['TE'] > 0.02",
        "wraps['hex']['share of rows on a tear'] > 0.005",
        "wraps['sphere']['share of rows on a tear'] == 0 and wraps['sphere']['TE'] < 0.02",
        "np.allclose(np.divide(errors[:-1], errors[1:]), 2, atol=0.4)",
    ],
    "05": [
        "placed[placed.Species == 'Gentoo'].groupby('studyName').cluster.median().nunique() == 2",
        "change.abs().max().nlargest(2).index.str.startswith('Delta').all()",
        "agreement.max().sum() > 0.9 * len(new) and agreement.idxmax().nunique() == 3",
        "all(miss['from the map'] < miss['from the mean'] for miss in misses.values())",
        "found.anomaly_score.idxmax() == mistyped and found.anomaly[mistyped]",
        "loaded.assign(new, n_clusters=3).equals(som.assign(new, n_clusters=3))",
    ],
    "06": [
        "80 < report['correct, %']['context 0'] < 90 < report['correct, %']['context 0.4']",
        "report['changes of stage']['context 0'] > 2 * report['changes of stage']['context 0.4']",
        "report.forbidden['true stages'] == 0 and report.forbidden.max() < 10",
    ],
    "07": [
        "0.4 < np.nanmean(steps[same]) / steps[~same].mean() < 0.6",
        "3.5 < np.mean(guesses['note'] == instrument) * len(notes) < 4.5",
        "np.mean(guesses['frame'] == instrument) > 0.9",
        "apart.index[np.diag(apart).argmax()] == 'flute'",
    ],
    "08": [
        "(anomalies['0N 180E'].groupby(node).mean() > 0.5).equals(by_regime['mean'].rank() > 4)",
        "2.5 < path.stability / shuffled.stability < 3.6",
        "(persistence.idxmin() == 'Mar–May').mean() > 0.5 and persistence.idxmax().nunique() > 1",
    ],
    "09": [
        "report['alarm at hour'].is_monotonic_decreasing",
        "onset < report['alarm at hour']['features'] <= onset + 30",
        "report['false alarms'].sum() == 0",
    ],
    "10": [
        "tables['Wine'].zscore.euclidean > tables['Wine']['none'].euclidean + 25",
        "tables['Digits'].loc['euclidean', ['none', 'zscore', 'robust']].is_monotonic_decreasing",
        "all(t.loc['euclidean'].max() > t.max(axis=None) - 3 for t in tables.values())",
        "tables['Digits']['none'][['chebyshev', 'dtw']].max() < 75",
        "search.best_side_ < sides[np.argmax(correct)]",
        "(context.loc['stays 20', 'β = 0.1'] > context.loc['stays 20', 'β = 0']).all()",
        "(context.loc['stays 1'].idxmax(axis=1) == 'β = 0').all()",
        "context['β = 0.4'].max() < 20",
        "all(np.isclose(t['QE, numba'], t['QE, numpy'], rtol=0.01) for t in timings.values())",
    ],
}

each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def outputs(notebook):
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def count(notebook, kind):
    return sum(kind in output.get("data", {}) for output in outputs(notebook))


def complaints(notebook):
    return [
        output
        for output in outputs(notebook)
        if output.output_type == "error" or output.get("name") == "stderr"
    ]


def test_the_course_is_whole():
    assert [path.name[:2] for path in NOTEBOOKS] == list(CLAIMS)
    index = (FOLDER / "README.md").read_text("utf-8")
    assert all(f"({path.name})" in index for path in NOTEBOOKS)


@each_notebook
def test_runs_and_supports_its_conclusion(path):
    notebook = nbformat.read(path, as_version=4)
    stored_pictures = count(notebook, "image/png")
    notebook.cells += [nbformat.v4.new_code_cell(f"assert {c}") for c in CLAIMS[path.name[:2]]]
    execute(notebook)
    assert not complaints(notebook)
    assert count(notebook, WIDGET) >= 1
    assert count(notebook, "image/png") == stored_pictures


@each_notebook
def test_is_stored_for_readers(path):
    notebook = nbformat.read(path, as_version=4)
    nbformat.validate(notebook)
    counts = [cell.execution_count for cell in notebook.cells if cell.cell_type == "code"]
    assert counts == list(range(1, len(counts) + 1))
    assert count(notebook, "image/png") >= 2
    assert not complaints(notebook)
    assert count(notebook, WIDGET) == 0
    assert notebook.metadata == METADATA
    assert path.stat().st_size < MAX_BYTES
    for output in outputs(notebook):
        text = output.get("text") or output.data.get("text/plain", "")
        assert not re.search(r"(?<!\w)/\w+/\w|[A-Z]:\\|0x[\da-f]{6}", text), "a path or an address"


@each_notebook
def test_has_the_parts_of_a_lesson(path):
    cells = nbformat.read(path, as_version=4).cells
    assert re.search(r"^\*\*.+\?\*\*$", cells[0].source, re.MULTILINE)
    assert any("## Things to try" in cell.source for cell in cells)
    assert cells[-1].source.startswith("## Conclusion")
