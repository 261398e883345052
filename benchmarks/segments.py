"""Segments and tables by node on a million rows, against a plain fit and against pandas.

Run with ``python benchmarks/segments.py``.
"""

import numpy as np
import pandas as pd
from timing import best_time, clustered, heading, line, ms

from somwidget import SOM

N_ROWS, N_COLUMNS = 1_000_000, 16


def compare(work, ours, yardstick, seconds):
    taken, result = best_time(ours)
    line(work, ms(taken), yardstick, ms(seconds), f"{taken / seconds:.2f}")
    return result


def main():
    numbers = pd.DataFrame(clustered(N_ROWS, N_COLUMNS)).add_prefix("x")
    samples = np.random.default_rng(0).integers(0, 40, N_ROWS)
    table = numbers.assign(sample=pd.Categorical.from_codes(samples, [f"s{k}" for k in range(40)]))
    fit, som = best_time(lambda: SOM().fit(table))
    title = (
        f"{N_ROWS:,} rows of {N_COLUMNS} numbers and a category, on a {som.lattice_.size_text} map"
    )
    heading(title, "Work", "ms", "Against", "ms", "Ratio (target: at most 1)")
    compare("`segment` and `profile`", lambda: som.segment(table).profile(table), "a fit", fit)

    for func in ("mean", "median"):
        seconds, expected = best_time(lambda f=func: numbers.groupby(som.predict(table)).agg(f))
        found = compare(
            f"`aggregate`, {func}",
            lambda f=func: som.aggregate(table, f),
            "`predict` and `groupby`",
            seconds,
        )
        np.testing.assert_allclose(found.loc[expected.index], expected, atol=1e-5)

    def count():
        sizes = table.groupby(["sample", som.predict(table)], observed=True).size()
        return sizes.unstack(fill_value=0)

    seconds, expected = best_time(count)
    found = compare(
        "`abundance`", lambda: som.abundance(table, "sample"), "`predict` and `groupby`", seconds
    )
    np.testing.assert_array_equal(found[expected.columns], expected)

    messy = table.assign(
        plan=table["sample"].astype(str),
        customer_id=pd.Series(np.arange(N_ROWS)).astype(str) + "A",
        joined=pd.Timestamp("2020") + pd.to_timedelta(samples, "D"),
        x0=table["x0"].where(samples > 0),
    )
    fit, other = best_time(lambda: SOM().fit(messy))
    work = "`segment` and `profile`, with text, dates and gaps"
    compare(work, lambda: other.segment(messy).profile(messy), "a fit", fit)

    segments = som.segment(table)
    heading("Without a target", "Work", "ms")
    line("`predict`", ms(best_time(lambda: som.predict(table))[0]))
    line("`stability`", ms(best_time(lambda: segments.stability(table))[0]))
    line("`quality`", ms(best_time(lambda: som.quality(table))[0]))
    line("`exemplars`", ms(best_time(lambda: som.exemplars(table))[0]))


if __name__ == "__main__":
    main()
