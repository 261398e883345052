import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def customers():
    """Three kinds of customer, told apart by numbers, a category and an ordered category."""
    rng, kind = np.random.default_rng(0), np.arange(600) % 3
    sizes = pd.CategoricalDtype(["S", "M", "L"], ordered=True)
    return pd.DataFrame(
        {
            "income": rng.lognormal(9 + kind, 0.15),
            "age": rng.normal(25 + 20 * kind, 2),
            "hour": rng.normal(np.array([0, 8, 16])[kind], 0.5) % 24,
            "plan": np.array(["basic", "plus", "gold"])[kind],
            "size": pd.Categorical.from_codes(kind, dtype=sizes),
        },
        index=[f"c{k}" for k in range(600)],
    )
