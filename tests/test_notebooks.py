"""The course runs from its own folder, supports its conclusions, and reads without a kernel."""

import re

import nbformat
import pytest
from nbformat.v4 import new_code_cell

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
        "np.array_equal(step.before, next(learner.iter_fit(blobs.data)).weights)",
        "tiny.predict(rows).tolist() == [1, 0, 1, 0]",
        "results['σ = 0']['TE'] > 0.9 and results['σ from 10 to 0.8']['TE'] < 0.02",
        "results['σ = 0']['QE'] < results['σ from 10 to 0.8']['QE']",
        "results['σ from 10 to 0.8']['QE'] < results['σ stays 3']['QE'] / 3",
    ],
    "03": [
        "comparison.spread.loc['metric', 'cosine'].min() > 3",
        "(comparison.spread.drop(('metric', 'cosine')) - 1).abs().max(axis=None) < 0.25",
        "(comparison.TE.loc['topology'].idxmax() == 'sphere').all()",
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
        "som.cluster().max() + 1 == 4 and weakest[4] > 0.95 and weakest[6] < 0.75",
        "sorted(segments.names) == ['Bargain hunters', 'Big baskets', 'Lapsed', 'Regulars']",
        "(spread := profile.max(axis=1) - profile.min(axis=1))['plan=plus'] > 0.5",
        "spread['opened_newsletter=yes'] > 0.5 and spread.filter(like='region').max() < 0.12",
        "saved == segments",
        "'Lapsed' in open('customers.html', encoding='utf-8').read()",
        "23 < shares.March['Lapsed'] < 29 and shares.April['Lapsed'] > 40",
        "len(strangers) == 10 and strangers.index.equals(april.index[april.orders > 100])",
    ],
    "06": [
        "np.allclose(report['correct, %'][['context 0', 'context 0.4']], [80, 90], atol=3)",
        "report['correct, %']['context 0.2'] < report['correct, %']['context 0'] + 3",
        "report['changes of stage']['context 0'] > 5 * report['changes of stage']['true stages']",
        "len(moves := [{a, b} for a, b in pairwise(scorings['context 0']) if a != b]) > 0",
        "np.mean([move in ({'REM', 'N1'}, {'N2', 'N3'}) for move in moves]) > 0.5",
        "report['changes of stage']['context 0'] > 2 * report['changes of stage']['context 0.4']",
        "report.forbidden['true stages'] == 0 and report.forbidden.max() < 10",
    ],
    "07": [
        "0.4 < np.nanmean(steps[same]) / steps[~same].mean() < 0.6",
        "0.75 < np.mean(guesses['note'] == instrument) < 0.85",
        "np.mean(guesses['frame'] == instrument) > 0.95",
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
        "(unscaled := tables['Digits']['none']).euclidean - 10 > unscaled.chebyshev > unscaled.dtw",
        "correct[1] - correct[0] > 5 > correct[-1] - correct[-2] > 0",
        "correct[sides.index(search.best_side_)] > max(correct) - 4",
        "(te := search.results_.topographic_error)[:3].min() > te[3:].max()",
        "(context.loc['stays 20', 'β = 0.1'] > context.loc['stays 20', 'β = 0']).all()",
        "(context.loc['stays 1'].idxmax(axis=1) == 'β = 0').all()",
        "context['β = 0.4'].max() < 20",
        "all(np.isclose(t['QE, numba'], t['QE, numpy'], rtol=0.01) for t in timings.values())",
    ],
    "11": [
        "96 < correct['map'] < 98 and (correct - correct['map']).abs().max() < 2",
        "(calibration.predicted - calibration.observed).iloc[[0, -1]].abs().max() < 0.02",
        "r2['map'] > r2['random forest'] + 0.03",
        "abs(r2['map'] - r2['linear regression']) < 0.02",
        "set(regressor.relevance_.nlargest(2).index) == {'bmi', 's5'}",
        "colour_r2['auto'] > colour_r2[0] + 0.1",
    ],
    "12": [
        "agreement.plasmablast.idxmax() == 'CD19+ CD38+'",
        "result.index[result['p × tests'] < 0.05].tolist() == ['CD19+ CD38+']",
        "4 < (result['patients, %'] / result['healthy, %'])['CD19+ CD38+'] < 5",
        "agreement.plasmablast.sum() < 0.02 * len(cells)",
        "agreement.max(axis=1).sum() > 0.98 * len(cells)",
    ],
    "13": [
        "explained > 0.5 and area.min() > 0.93",
        "by_season.loc[['DJF', 'JJA']].min().max() == 0",
        "(bands.loc['DJF'] * [-1, 1]).min() > 0 and (bands.loc['JJA'] * [1, -1]).min() > 0",
        "months[[1997, 2015]].min() > 0 and months[[1998, 1999, 2010]].max() == 0",
        "follows['Without weights'] > 70 and 15 < follows['Weighted by area'] < 35",
    ],
    "14": [
        "{'treaty', 'navy', 'treasury', 'tax'} <= set(top.stack())",
        "{'school', 'schools'} & set(top.stack())",
        "year[hits[[0, 2]]].between(1800, 1900).all() and year[hits[1]] > 1980",
        "abs(year.corr(pd.Series(som.lattice_.positions[:, 0]))) > 0.7",
        "misses['one paragraph'] < misses['baseline'] / 2",
        "by_address.loc[1815:1880].between(1830, 1880).all()",
        "(by_address - by_address.index).loc[:1810].min() > 0",
    ],
}

# What a reader has changed after a notebook's exercises. The claims must hold all the same.
EXERCISES = {
    "01": "explorer.init = 'random'; explorer.layer = 'sex'",
    "02": "explorer.sigma = None; explorer.shape = (1, 60)",
    "03": "explorer.pin(); explorer.metric = 'cosine'; explorer.trust = True",
    "04": "explorer.open_example('trefoil'); explorer.shape = (1, 80)",
    "05": "explorer.n_clusters = 6; explorer.columns = ['age', 'orders', 'basket']",
    "06": "explorer.layer = 'sigma_power'; explorer.context_influence = 0.4",
    "07": "explorer.layer = 'mfcc_1'; explorer.metric = 'cosine'",
    "08": "explorer.metric = 'euclidean'; explorer.shape = (4, 5)",
    "09": "explorer.columns = explorer.columns[:-1]; explorer.project(table[onset:])",
    "10": "explorer.scaling = 'zscore'; explorer.shape = 3",
    "11": "explorer.shape = 3; explorer.held_out_score()",
    "12": "explorer.layer = 'CD38'; explorer.transforms = None",
    "13": "explorer.shape = (1, 12); explorer.toroidal = True",
    "14": "explorer.layer = 'tariff'; explorer.shape = 10",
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
    number = path.name[:2]
    after = 1 + next(i for i, c in enumerate(notebook.cells) if "## Things to try" in c.source)
    notebook.cells.insert(after, new_code_cell(f"{EXERCISES[number]}; explorer.som"))
    notebook.cells += [new_code_cell(f"assert {claim}") for claim in CLAIMS[number]]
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
    assert sum("## Things to try" in cell.source for cell in cells) == 1
    assert cells[-1].source.startswith("## Conclusion")
