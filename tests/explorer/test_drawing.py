"""What the figures and the browser draw alike."""

import json
from pathlib import Path

import numpy as np
import pytest
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

from somwidget import _palette, plot
from somwidget.analysis.drawing import color_range

# js/test/state.test.ts holds the browser to the same cases.
RANGES = json.loads((Path(__file__).parents[2] / "js/test/color-ranges.json").read_text("utf-8"))


def test_the_browsers_test_uses_the_real_rule():
    assert RANGES["rule"] == _palette.RANGE_RULE._asdict()


@pytest.mark.parametrize("case", RANGES["cases"], ids=lambda case: case["name"])
def test_a_colour_scale_has_the_range_that_the_browser_gives_it(case):
    values = np.array(case["values"], float)
    wild = np.isin(np.arange(len(values)), case["wild"])
    assert color_range(values, 0 if case["fromZero"] else None, wild) == pytest.approx(
        case["range"]
    )


def test_the_convergence_chart_has_the_same_curves_everywhere(explore, rows):
    explorer, figure = explore(rows, epochs=3), Figure()
    plot.convergence(explorer.som, ax=figure.add_subplot())
    drawn = [to_hex(line.get_color()) for ax in figure.axes for line in ax.lines]
    setup = explorer.get_state("_replay")["_replay"]["messages"][0]
    marks = explorer._child_widgets["convergence"].marks
    assert drawn == [curve["color"] for curve in setup["convergence"]["curves"]]
    assert drawn == marks[0].colors + marks[1].colors
