"""Generated point clouds in two and three dimensions."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from .._types import Floats, Ints
from ._dataset import Dataset, check_count

Seed = int | np.random.Generator | None
_THIRDS = ("inner", "middle", "outer")


def clusters(n: int = 600, random_state: Seed = 0) -> Dataset:
    """Return three Gaussian blobs in the plane, labelled by blob.

    Parameters
    ----------
    n : int
        The number of rows.
    random_state : int, Generator or None
        The seed.

    Returns
    -------
    Dataset
    """
    rng = _generator(n, random_state)
    blob = rng.permutation(n) % 3
    centres = np.array([(0.25, 0.25), (0.75, 0.25), (0.5, 0.78)])
    points = rng.normal(centres[blob], 0.09)
    about = "Three round blobs: nodes crowd into them and stretch across the gaps."
    return _cloud("clusters", "Clusters", about, points, _labels("cluster", blob, "ABC"))


def ring(n: int = 800, random_state: Seed = 0) -> Dataset:
    """Return two concentric rings in the plane, labelled by ring.

    Parameters
    ----------
    n : int
        The number of rows.
    random_state : int, Generator or None
        The seed.

    Returns
    -------
    Dataset
    """
    rng = _generator(n, random_state)
    which = rng.permutation(n) % 2
    radius = rng.normal(np.array([0.18, 0.38])[which], 0.02)
    points = 0.5 + radius[:, None] * _circle(rng.uniform(0, 2 * np.pi, n))
    about = "One ring inside another, which no straight line separates."
    return _cloud("ring", "Rings", about, points, _labels("ring", which, ("inner", "outer")))


def swiss(n: int = 800, random_state: Seed = 0) -> Dataset:
    """Return a spiral in the plane, labelled by thirds of its angle.

    Parameters
    ----------
    n : int
        The number of rows.
    random_state : int, Generator or None
        The seed.

    Returns
    -------
    Dataset
    """
    points, third = _spiral(_generator(n, random_state).random(n))
    about = "A curve wound up in the plane: try it with a chain of nodes."
    return _cloud("swiss", "Spiral", about, points, _labels("part", third, _THIRDS))


def grid(n: int = 1000, random_state: Seed = 0) -> Dataset:
    """Return 5 × 5 tight blobs in the plane, labelled by column in a cycle of three.

    Parameters
    ----------
    n : int
        The number of rows.
    random_state : int, Generator or None
        The seed.

    Returns
    -------
    Dataset
    """
    rng = _generator(n, random_state)
    i, j = np.divmod(rng.permutation(max(n, 25))[:n] % 25, 5)
    points = rng.normal((np.column_stack([i, j]) + 0.5) / 5, 0.03)
    about = "Twenty-five evenly spaced blobs, on which a twisted map is easy to see."
    return _cloud("grid", "Grid", about, points, _labels("stripe", i % 3, "ABC"))


def swiss_roll(n: int = 2000, random_state: Seed = 0) -> Dataset:
    """Return a rolled-up sheet, labelled by thirds of its angle.

    Parameters
    ----------
    n : int
        The number of rows.
    random_state : int, Generator or None
        The seed.

    Returns
    -------
    Dataset
    """
    rng = _generator(n, random_state)
    section, third = _spiral(rng.random(n))
    points = np.column_stack([section, rng.uniform(0.2, 0.8, n)])
    about = "A sheet rolled up in space, whose layers tempt the map to cut across."
    return _cloud("swiss_roll", "Swiss roll", about, points, _labels("part", third, _THIRDS))


def sphere(n: int = 2000, random_state: Seed = 0) -> Dataset:
    """Return points spread evenly over a sphere, labelled by three zones of equal area.

    Parameters
    ----------
    n : int
        The number of rows.
    random_state : int, Generator or None
        The seed.

    Returns
    -------
    Dataset
    """
    rng = _generator(n, random_state)
    height = rng.uniform(-1, 1, n)
    around = np.sqrt(1 - height**2)[:, None] * _circle(rng.uniform(0, 2 * np.pi, n))
    zone = _labels("zone", np.digitize(height, [-1 / 3, 1 / 3]), ("south", "equator", "north"))
    about = "A closed surface: a flat sheet leaves a seam on it, and the sphere topology none."
    return _cloud("sphere", "Sphere", about, np.column_stack([around, height]), zone)


def torus(n: int = 2000, random_state: Seed = 0) -> Dataset:
    """Return points spread evenly over a torus of radii 1 and 0.4, labelled by side.

    Parameters
    ----------
    n : int
        The number of rows.
    random_state : int, Generator or None
        The seed.

    Returns
    -------
    Dataset
    """
    rng = _generator(n, random_state)
    # The outside has more area, so the angle round the tube follows 1 + 0.4 cos.
    angles = np.linspace(0, 2 * np.pi, 1025)
    tube = np.interp(rng.uniform(0, 2 * np.pi, n), angles + 0.4 * np.sin(angles), angles)
    radius = 1 + 0.4 * np.cos(tube)
    around = radius[:, None] * _circle(rng.uniform(0, 2 * np.pi, n))
    side = _labels("side", (radius > 1).astype(int), ("inner", "outer"))
    about = "A doughnut, the shape of a map whose opposite edges are joined."
    return _cloud("torus", "Torus", about, np.column_stack([around, 0.4 * np.sin(tube)]), side)


def trefoil(n: int = 1500, random_state: Seed = 0) -> Dataset:
    """Return a noisy trefoil knot, labelled by lobe.

    Parameters
    ----------
    n : int
        The number of rows.
    random_state : int, Generator or None
        The seed.

    Returns
    -------
    Dataset
    """
    rng = _generator(n, random_state)
    along = rng.random(n)
    t = 2 * np.pi * along + np.pi / 3
    knot = np.column_stack([(2 + np.cos(3 * t))[:, None] * _circle(2 * t), np.sin(3 * t)])
    lobe = _labels("lobe", (3 * along).astype(int), "ABC")
    about = "A knotted loop: one-dimensional up close, yet it needs all three."
    return _cloud("trefoil", "Trefoil knot", about, rng.normal(knot, 0.1), lobe)


def chainlink(n: int = 1000, random_state: Seed = 0) -> Dataset:
    """Return two interlocked rings of radius 1, labelled by ring.

    Parameters
    ----------
    n : int
        The number of rows.
    random_state : int, Generator or None
        The seed.

    Returns
    -------
    Dataset
    """
    rng = _generator(n, random_state)
    link = rng.permutation(n) % 2
    across, up = _circle(rng.uniform(0, 2 * np.pi, n)).T
    points = np.column_stack([across + link - 0.5, up * (1 - link), up * link])
    about = "Two interlocked rings that defeat k-means but show up in the U-Matrix."
    labels = _labels("link", link, "AB")
    return _cloud("chainlink", "Chain link", about, rng.normal(points, 0.05), labels)


def rgb_cube(n: int = 2000, random_state: Seed = 0) -> Dataset:
    """Return uniformly random colours, labelled by their strongest channel.

    Parameters
    ----------
    n : int
        The number of rows.
    random_state : int, Generator or None
        The seed.

    Returns
    -------
    Dataset
    """
    colours = _generator(n, random_state).random((n, 3))
    channels = ("red", "green", "blue")
    # In this order the first three category colours are blue, orange and green.
    strongest = _labels("strongest", colours[:, [2, 0, 1]].argmax(axis=1), ("blue", "red", "green"))
    about = "Random colours fill a cube, so the sheet has to fold to reach them all."
    return _cloud("rgb_cube", "RGB cube", about, colours, strongest, channels)


def noise(n: int = 1000, random_state: Seed = 0, *, n_features: int = 8) -> Dataset:
    """Return independent Gaussian columns, without labels.

    Parameters
    ----------
    n : int
        The number of rows.
    random_state : int, Generator or None
        The seed.
    n_features : int
        The number of columns.

    Returns
    -------
    Dataset
    """
    rng = _generator(n, random_state)
    if not isinstance(n_features, int | np.integer) or not 1 <= n_features <= 200_000_000 // n:
        raise ValueError(
            f"n_features must be a whole number from 1 to {200_000_000 // n:,} "
            f"for {n:,} rows, got {n_features!r}."
        )
    about = "No structure at all: this is how a map looks when there is nothing to find."
    columns = [f"x{i}" for i in range(n_features)]
    return _cloud("noise", "Noise", about, rng.standard_normal((n, n_features)), None, columns)


def _generator(n: int, random_state: Seed) -> np.random.Generator:
    check_count(n)
    return np.random.default_rng(random_state)


def _circle(angle: Floats) -> Floats:
    return np.column_stack([np.cos(angle), np.sin(angle)])


def _spiral(along: Floats) -> tuple[Floats, Ints]:
    t = np.pi * (1.5 + 3 * along)
    return 0.5 + 0.036 * t[:, None] * _circle(t), (3 * along).astype(int)


def _labels(name: str, codes: Ints, groups: Sequence[str]) -> "pd.Series[str]":
    return pd.Series(pd.Categorical.from_codes(codes, pd.Index(list(groups))), name=name)


def _cloud(
    name: str,
    title: str,
    description: str,
    points: Floats,
    labels: "pd.Series[str] | None",
    columns: Sequence[str] = "xyz",
) -> Dataset:
    data = pd.DataFrame(points, columns=list(columns[: points.shape[1]]), copy=False)
    # The columns share one unit, and scaling them apart would distort the shape.
    return Dataset(name, title, description, data, labels, "none")
