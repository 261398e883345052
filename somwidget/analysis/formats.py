"""Means, shares and cells of a table, written for people to read."""

import math
from typing import Any

import numpy as np
import pandas as pd

from .summaries import Kind, to_date

_UNITS = (("days", 86_400), ("h", 3_600), ("min", 60), ("s", 0))


def format_number(value: float, spread: float = math.inf) -> str:
    """Return three significant digits, or as many as it takes to show a difference of `spread`.

    >>> format_number(4201.75), format_number(0.03141), format_number(2008.04, 0.2)
    ('4,202', '0.0314', '2,008.0')
    """
    if not math.isfinite(value):
        return "–" if math.isnan(value) else str(value)
    if value == 0:
        return "0"
    decimals = 2 - math.floor(math.log10(abs(value)))
    if 0 < spread < math.inf:
        decimals = int(np.clip(-math.floor(math.log10(spread / 2)), decimals, decimals + 6))
    text = f"{value:,.{max(decimals, 0)}f}" if 1e-4 <= abs(value) < 1e15 else f"{value:.3g}"
    return text.replace("-", "−", 1) if value < 0 else text


def format_share(share: float) -> str:
    """Return a share in whole percent, which is 0% or 100% only if that is exact.

    >>> format_share(0.254), format_share(0.001), format_share(0.999)
    ('25%', '<1%', '>99%')
    """
    if math.isnan(share):
        return "–"
    return "<1%" if 0 < share <= 0.005 else ">99%" if 0.995 <= share < 1 - 1e-12 else f"{share:.0%}"


def format_means(means: Any, kind: Kind) -> list[str]:
    """Return the means of one feature in several groups."""
    values = [float(mean) for mean in means]
    finite = [value for value in values if math.isfinite(value)]
    spread = max(finite, default=0) - min(finite, default=0)
    if kind == "category":
        return list(map(format_share, values))
    if kind == "date":
        form = "%Y-%m-%d" if not 0 < spread < 2 / 365 else "%Y-%m-%d %H:%M"
        return [to_date(one).strftime(form) if math.isfinite(one) else "–" for one in values]
    if kind == "duration":
        largest = max(map(abs, finite), default=0)
        unit, seconds = next(one for one in _UNITS if largest >= 2 * one[1])
        return [
            f"{format_number(one / (seconds or 1))} {unit}" if math.isfinite(one) else "–"
            for one in values
        ]
    is_rounding = spread <= 1e-9 * max(map(abs, finite), default=0)
    texts = [format_number(value, math.inf if is_rounding else spread) for value in values]
    are_years = all(1800 <= value <= 2100 for value in finite)
    return [text.replace(",", "") for text in texts] if are_years else texts


def format_cell(cell: Any) -> str:
    """Return one cell of a user's table; a fraction keeps six significant digits.

    >>> format_cell(3750.0), format_cell(0.1 + 0.2), format_cell(pd.Timestamp("2024-05-01"))
    ('3750', '0.3', '2024-05-01')
    """
    if pd.api.types.is_scalar(cell) and pd.isna(cell):
        return "–"
    if isinstance(cell, float | np.floating):
        return f"{cell:.0f}" if 1e5 <= abs(float(cell)) < 1e16 else f"{cell:.6g}"
    if isinstance(cell, pd.Timestamp):
        return str(cell.date() if cell == cell.normalize() else cell.replace(microsecond=0))
    return ", ".join(map(format_cell, cell)) if isinstance(cell, tuple) else str(cell)
