"""A skewed, gappy table with dates, categories, long identifiers and a repeated index."""

import numpy as np
import pandas as pd


def messy_table(n_rows):
    rng = np.random.default_rng(0)
    age = rng.normal(45, 12, n_rows)
    days = pd.to_timedelta((10 * age).round(), "D")
    table = pd.DataFrame(
        {
            "account": 20_240_000_001.0 + rng.permutation(n_rows),
            "joined": pd.Timestamp("2021-01-01", tz="Asia/Tokyo") + days,
            "income": 1000 * rng.pareto(1.2, n_rows),
            "plan": np.where(age + rng.normal(0, 8, n_rows) > 50, "plus", "basic"),
        }
    )
    table = table.mask(rng.random(table.shape) < 0.08).assign(age=age)
    return table.set_axis(np.arange(n_rows) % 50)
