"""Clusters that follow the valleys in the data where those are clear, and are compact elsewhere.

The limits on a valley's depth come in pairs: for sites in a plane, and for sites in many
dimensions. A map resolves those less well, and the levels of a real table leave many valleys there.
"""

import numpy as np

from .._types import Floats, Ints
from ..projection import principal_axes
from ._fuzzy_means import fit_shape, fuzzy_means
from ._sites import LEAST_SHARE, Sites
from ._valleys import Valleys, find_valleys

MOST_SUGGESTED = 50
_MOST_PARTS = 5  # suggested for data without groups

# A valley stands out by its depth less this share of the deepest one that gets no border.
_RIVALRY = (0.43, 1.22)
# By this much the last border must stand out, for all borders to follow valleys.
_FAINT = (0.165, 0.37)
# A valley that stands out by this much is a border in any case.
_CLEAR = 0.4
# Where there are this many clear valleys for each cluster, shallow ones are borders too.
_MOSTLY_CLEAR = 0.3
_SHALLOW = 0.15
# A rare group gets a cluster if it stands out by this much, and the others are this far apart.
_RARE = (0.37, 0.79)
_BESIDE_RARE = 0.84
_FEWEST_RARE_ROWS = 3
# Chance alone often leaves valleys as deep as the first of these, and seldom as the second.
_CHANCE = 0.23
_DEEP = 0.46
# A real group has this share of the rows, and a valley this much deeper than twice the next.
_REAL_SHARE = 0.03
_REAL_LEAP = 0.15
# Real groups are often long and alike in shape. The shape of mere parts is less to be trusted.
_ROUNDNESS_AMONG_GROUPS = 0.1
_ROUNDNESS = 0.3
_FEWEST_AXES = 12


def cut_auto(sites: Sites, n_clusters: int | None, n_known: int) -> Ints:
    """Return each site's cluster.

    Without `n_clusters`, take the most clear-cut number, and at least the `n_known` real groups.
    """
    if len(sites.mass) <= (n_clusters or 2):
        return np.arange(len(sites.mass))
    scores, valleys = _survey(sites, max(n_clusters or 0, _FEWEST_AXES))
    n_clusters = n_clusters or min(
        _suggest_count(valleys, scores, sites.mass, n_known), len(sites.mass)
    )
    least_rows = sites.mass.sum() * min(LEAST_SHARE, 0.045 / n_clusters)
    cuts = _choose_cuts(valleys, n_clusters - 1, least_rows)
    groups = valleys.groups(cuts)
    if len(cuts) == n_clusters - 1:
        return groups
    # One more axis holds the groups so far apart that no cluster takes sites from two of them.
    apart = np.column_stack([scores, 100.0 * groups])
    clusters = fuzzy_means(apart, sites.mass, n_clusters, least_rows)
    roundness = _ROUNDNESS_AMONG_GROUPS if len(cuts) else _ROUNDNESS
    return fit_shape(apart, sites.mass, clusters, roundness, least_rows)


def has_gaps(sites: Sites) -> bool:
    """Return whether real valleys set apart groups of some size."""
    return _are_real(_depths_above_noise(_survey(sites, 2)[1], _REAL_SHARE * sites.mass.sum()))


def _survey(sites: Sites, n_axes: int) -> tuple[Floats, Valleys]:
    """Return the sites on their main axes, with a variance of 1 in all, and their valleys."""
    shares = sites.mass / sites.mass.sum()
    # A few glitches, however remote, must not decide the axes and the scale.
    radii = np.linalg.norm(sites.points, axis=1)
    order = np.argsort(radii)
    reach = 5 * radii[order[shares[order].cumsum().searchsorted(0.99)]] or np.inf
    points = sites.points / np.maximum(radii / reach, 1)[:, None]
    points -= shares @ points
    points /= np.sqrt(shares @ np.square(points).sum(axis=1)) or 1.0
    n_axes = min(n_axes, *points.shape)
    scores = points @ principal_axes(points * np.sqrt(shares)[:, None], n_axes)[0].T
    return scores, find_valleys(points, sites.mass, shares @ np.square(scores))


def _choose_cuts(valleys: Valleys, n_cuts: int, least_rows: float) -> Ints:
    """Return up to `n_cuts` valleys that are to be borders."""

    def limit(pair: tuple[float, float]) -> float:
        return float(np.interp(valleys.thickness, (0, 1), pair))

    is_useful = valleys.sizes >= least_rows
    useful = np.flatnonzero(is_useful)
    depths = np.append(valleys.depths[useful], np.zeros(n_cuts + 1))[: n_cuts + 1]

    # Rare groups come after the clear large ones, and only if they complete the number asked for.
    n_large = np.count_nonzero(depths[:-1] > _BESIDE_RARE)
    rare = np.flatnonzero(~is_useful & (valleys.sizes >= _FEWEST_RARE_ROWS))[: n_cuts - n_large]
    completes = n_large and len(rare) and n_large + len(rare) == n_cuts
    if completes and valleys.depths[rare[-1]] - depths[n_large] / 2 > limit(_RARE):
        return np.append(useful[:n_large], rare)

    margins = depths[:-1] - limit(_RIVALRY) * depths[-1]
    if margins[-1] > limit(_FAINT):
        return useful[:n_cuts]
    n_clear = np.count_nonzero(margins > _CLEAR)
    if n_clear >= _MOSTLY_CLEAR * (n_cuts + 1):
        return useful[: np.count_nonzero(depths[:-1] > _SHALLOW)]
    return useful[:n_clear]


def _depths_above_noise(valleys: Valleys, least_rows: float) -> Floats:
    """Return the depths of the valleys beside groups of `least_rows`, and then two zeros."""
    # Under narrow kernels every site is a peak. Most valleys are of that kind, and show how deep.
    noise = 2.2 * np.quantile(valleys.depths, 0.75, method="lower")
    return np.append((valleys.depths[valleys.sizes >= least_rows] - noise).clip(0), [0, 0])


def _are_real(depths: Floats) -> bool:
    """Return whether a valley is too deep for chance, or far deeper than the next."""
    return bool(depths[0] > _DEEP or (depths[:-1] - 2 * depths[1:] > _REAL_LEAP).any())


def _suggest_count(valleys: Valleys, scores: Floats, mass: Floats, n_known: int) -> int:
    """Return the k ≥ 2 after which the valleys become shallower most abruptly."""
    depths = _depths_above_noise(valleys, mass.sum() / 100)[:MOST_SUGGESTED]
    drops = -np.diff(np.log(depths + _CHANCE))
    # Groups within groups leave several drops. The later ones say more.
    best = int((drops * np.arange(1, len(depths)) ** 0.25).argmax())
    if _are_real(depths):
        return max(2 + best, n_known)
    if n_known > 1:
        return n_known
    if depths[0] > _CHANCE and 2 + best <= _MOST_PARTS:
        return 2 + best
    # It takes one cluster more than the data has effective dimensions to span them.
    variances = mass @ np.square(scores) + 1e-30
    n_dimensions = variances.sum() ** 2 / np.square(variances).sum()
    return int(min(1 + round(n_dimensions), _MOST_PARTS))
