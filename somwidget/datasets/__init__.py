"""Built-in data sets, by function or by name. None of them needs the network.

>>> from somwidget import datasets
>>> datasets.load("torus", n=500).data.shape
(500, 3)
>>> datasets.penguins().labels.name
'species'
"""

from collections.abc import Callable
from typing import Any

from ._dataset import Dataset
from ._measured import elnino, penguins, penguins_raw
from ._shapes import (
    chainlink,
    clusters,
    grid,
    noise,
    rgb_cube,
    ring,
    sphere,
    swiss,
    swiss_roll,
    torus,
    trefoil,
)

__all__ = [
    "NAMES",
    "Dataset",
    "chainlink",
    "clusters",
    "elnino",
    "grid",
    "load",
    "noise",
    "penguins",
    "penguins_raw",
    "rgb_cube",
    "ring",
    "sphere",
    "swiss",
    "swiss_roll",
    "torus",
    "trefoil",
]

_MAKERS: tuple[Callable[..., Dataset], ...] = (
    *(clusters, ring, swiss, grid),
    *(swiss_roll, sphere, torus, trefoil, chainlink, rgb_cube),
    *(noise, penguins, penguins_raw, elnino),
)
NAMES = tuple(maker.__name__ for maker in _MAKERS)


def load(name: str, **options: Any) -> Dataset:
    """Return the data set called `name`.

    Parameters
    ----------
    name : str
        One of `NAMES`.
    **options
        Generated sets take `n` and `random_state`; the measured ones take none.

    Returns
    -------
    Dataset

    Examples
    --------
    >>> load("ring", n=100).table.columns.tolist()
    ['ring', 'x', 'y']
    """
    if name not in NAMES:
        raise ValueError(f"There is no data set {name!r}. Choose from: {', '.join(NAMES)}.")
    return _MAKERS[NAMES.index(name)](**options)
