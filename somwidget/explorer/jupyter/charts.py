"""The bqplot figures. They start empty; the browser fills their marks and sets their scales."""

from functools import partial
from typing import Any

import numpy as np
from ipywidgets import Layout

from ..._palette import MISSING
from ..sync.protocol import CONVERGENCE_CHART, RANKED_FEATURES


def make_charts() -> dict[str, Any]:
    """Return the convergence chart and the bars of effect sizes."""
    import bqplot as bq

    unit = bq.LinearScale(min=0, max=1, allow_padding=False)
    common = {
        "layout": Layout(width="100%", height="100%"),
        "scale_x": unit,
        "scale_y": unit,
        "padding_y": 0,
    }

    chart = CONVERGENCE_CHART
    epoch, error, share = (bq.LinearScale(min=0, max=top) for top in (1, 1, chart["headroom"]))
    # One mark for each axis: first of the current run, then of the pinned one.
    curves = [
        bq.Lines(
            scales={"x": epoch, "y": y},
            colors=[curve["color"] for curve in chart["curves"] if curve["side"] == side],
            line_style=style,
            stroke_width=1.8,
        )
        for style in ("solid", "dashed")
        for side, y in [("left", error), ("right", share)]
    ]
    axis = partial(bq.Axis, grid_lines="none")
    left_label = chart["curves"][0]["symbol"]
    axes = [
        axis(scale=epoch, label=chart["xLabel"], label_offset="28px", tick_format="~r"),
        axis(scale=error, side="left", label=left_label, label_offset="40px", tick_format=".3~g"),
        axis(scale=share, side="right", tick_format=".0%", tick_values=chart["shareTicks"]),
    ]

    ranks = list(range(RANKED_FEATURES))
    scales = {"x": bq.OrdinalScale(domain=ranks, reverse=True), "y": bq.LinearScale(min=-1, max=1)}
    bars = bq.Bars(
        x=ranks,
        y=np.zeros(RANKED_FEATURES),
        scales=scales,
        orientation="horizontal",
        colors=[MISSING],  # any other colour would be taken for a label's
        padding=0.4,
        stroke=None,
    )
    return {
        "convergence": bq.Figure(marks=curves, axes=axes, fig_margin=chart["margin"], **common),
        "effects": bq.Figure(marks=[bars], fig_margin=dict.fromkeys(chart["margin"], 0), **common),
    }
