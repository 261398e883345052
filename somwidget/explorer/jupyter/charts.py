"""The bqplot figures. They start empty; the browser fills their marks and sets their scales."""

from typing import Any

import numpy as np
from ipywidgets import Layout

from ..._palette import CATEGORIES

# The same as in js/panels/convergence.ts and selection.ts.
_MARGIN = {"top": 8, "right": 44, "bottom": 34, "left": 52}
_BARS = 6


def make_charts() -> dict[str, Any]:
    """Return the convergence chart and the bars of effect sizes."""
    import bqplot as bq

    unit = bq.LinearScale(min=0, max=1, allow_padding=False)
    common = {
        "layout": Layout(width="100%", height="100%"),
        "scale_x": unit,
        "scale_y": unit,
        "padding_y": 0,
        "display_toolbar": False,
    }

    epoch, error, share = (bq.LinearScale(min=0, max=top) for top in (1, 1, 1.05))
    # QE, then the three shares: first of the current run, then of the pinned one.
    curves = [
        bq.Lines(
            scales={"x": epoch, "y": y}, colors=list(colors), line_style=style, stroke_width=1.8
        )
        for style in ("solid", "dashed")
        for y, colors in [(error, CATEGORIES[:1]), (share, CATEGORIES[1:4])]
    ]
    plain = {"grid_lines": "none"}
    axes = [
        bq.Axis(
            scale=epoch, label="epoch", label_offset="28px", grid_lines="none", tick_format="~r"
        ),
        bq.Axis(
            scale=error, side="left", label="QE", label_offset="40px", tick_format=".3~g", **plain
        ),
        bq.Axis(scale=share, side="right", tick_format=".0%", tick_values=[0, 0.5, 1], **plain),
    ]

    ranks = list(range(_BARS))
    scales = {"x": bq.OrdinalScale(domain=ranks, reverse=True), "y": bq.LinearScale(min=-1, max=1)}
    bars = bq.Bars(
        x=ranks,
        y=np.zeros(_BARS),
        scales=scales,
        orientation="horizontal",
        colors=[CATEGORIES[0]],
        padding=0.4,
        stroke=None,
    )
    return {
        "convergence": bq.Figure(marks=curves, axes=axes, fig_margin=_MARGIN, **common),
        "effects": bq.Figure(marks=[bars], fig_margin=dict.fromkeys(_MARGIN, 0), **common),
    }
