"""How far from its best matching unit an ordinary new row may lie."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from .._backends import Backend, get_backend
from .._backends.protocol import Rows, TemporalContext, strength
from .._encoding.columns import TrainingColumns
from .._encoding.fitting import fit_space
from .._encoding.scaling import COLUMN_SCALINGS
from .._encoding.wild import glitch_cells
from .._input import ArraySource, Source, Table, slices
from .._sparse_rows import SparseRows
from .._types import Array, Bools, Floats, Ints
from .codebook import Codebook, TemporalSettings, empty_context

_UNUSUAL_SHARE = 0.01
_GLITCH_DISTANCE = 2.0  # times the threshold of the rows without one
_SPARSE_GLITCH_DISTANCE = 10.0  # times the distance that 95% of the rows stay within
_KEPT_SHARES = (0.85, 0.65, 0.45, 0.25, 0.1)  # of a row's columns, to learn what gaps do
_ROWS_PER_SHARE = 2000
_VALUES_PER_SHARE = 2**21
_MOST_BINS = 10
_ROWS_AT_ONCE = 256
_N_STRETCHES = 16
_N_FOLDS = 10
_SHORT_TABLE = 1000


class AnomalyScale(NamedTuple):
    """The distance that 99% of ordinary new rows stay within, by how much of a row is observed.

    That share is the sum of the `feature_shares` of the row's observed features. `thresholds`
    holds the distances at the ascending `observed` shares. Without `feature_shares`, the last
    threshold serves all rows.
    """

    thresholds: Floats
    observed: Floats
    feature_shares: Floats | None = None

    @classmethod
    def constant(cls, threshold: float) -> "AnomalyScale":
        """Return one threshold for all rows."""
        return cls(np.array([threshold]), np.ones(1))

    def scores(
        self, raw: Array, backend: Backend, codebook: Codebook, context: TemporalContext | None
    ) -> list[Floats]:
        """Return the scores of raw rows, as a list of that one array."""
        codebook = codebook.without_bounds
        rows, space = codebook.prepare(raw, backend), codebook.space
        distances = codebook.search(rows, backend, context).distance / np.float64(space.unit)
        thresholds = self.thresholds[-1:]
        if rows.gaps and self.feature_shares is not None:
            shares = _observed_shares(rows.values, space.narrow(self.feature_shares))
            thresholds = np.interp(shares, self.observed, self.thresholds)
        return [distances / np.where(thresholds > 0, thresholds, 1.0)]


@dataclass(frozen=True, eq=False)
class AnomalyCalibration:
    """A sample of the training rows, from which the scale is worked out when it is first needed.

    `hits` counts all training rows by node, and `sigma` is the last one used.
    """

    codebook: Codebook
    sample: Array
    temporal: TemporalSettings | None
    hits: Ints
    sigma: float
    neighborhood: str

    def __reduce__(self) -> tuple[Any, ...]:
        return AnomalyScale, tuple(self.scale)  # a pickled map must not take rows along

    @cached_property
    def scale(self) -> AnomalyScale:
        """The scale under which about 1% of new rows like the sample score above 1."""
        codebook = self.codebook.without_bounds
        backend, space = get_backend(codebook.backend), codebook.space
        rows = codebook.prepare(self.sample, backend)
        best, _, distances = codebook.search(
            rows, backend, empty_context(self.temporal, space.width)
        )
        kept = np.flatnonzero((best >= 0) & ~self._has_glitch(distances))
        if not len(kept):
            return AnomalyScale.constant(0.0)
        rows, best = Rows(rows.values[kept], rows.gaps), best[kept]
        in_sample, left_out = self._distances(rows, best, backend)
        distances = left_out + (distances[kept] - in_sample)  # a temporal context adds to it
        if isinstance(rows.values, SparseRows):  # which have neither gaps nor scaled columns
            return AnomalyScale.constant(_high_quantile(distances) / space.unit)
        residuals = rows.values - codebook.nodes[best]
        if space.encoding.name in COLUMN_SCALINGS and not space.metric.angular:
            distances = distances * self._widening(self.sample[kept], residuals, backend)
        feature_shares = _feature_shares(residuals)
        shares = _observed_shares(rows.values, feature_shares)
        observed: Floats = np.ones(1)
        curve = observed
        # A user's function is given gaps only if it has been trained on some.
        may_hide = space.metric.takes_gaps and (space.metric.function is None or rows.gaps)
        if may_hide and space.width > 1:
            masked = self._with_random_gaps(self.sample[kept], best, feature_shares, backend)
            observed, curve = _curve(*np.concatenate([[shares, left_out], *masked], axis=1))
        usual = _high_quantile(distances / np.interp(shares, observed, curve))
        return AnomalyScale(usual * curve / space.unit, observed, space.widen(feature_shares))

    def _has_glitch(self, distances: Floats) -> Bools:
        """Return which rows have a glitch. They are what the score is to find, however many."""
        encoding = self.codebook.space.encoding
        if isinstance(self.sample, SparseRows):  # Its columns have no usual range but zero.
            return distances > _SPARSE_GLITCH_DISTANCE * np.nanquantile(distances, 0.95)
        is_judged = encoding.expansion.is_single & (encoding.weights > 0)
        values = encoding.expansion.transform(self.sample)[:, is_judged]
        suspects = np.count_nonzero(glitch_cells(values), axis=1) > 0
        others = distances[~suspects & ~np.isnan(distances)]
        # Where most rows have a far peak of their own, that is the nature of the data.
        if len(others) <= np.count_nonzero(suspects):
            return np.zeros(len(suspects), bool)
        # Among many long-tailed columns, some have a far value by chance.
        found: Bools = suspects & (distances > _GLITCH_DISTANCE * _high_quantile(others))
        return found

    def _widening(self, raw: Array, residuals: Array, backend: Backend) -> Floats:
        """Return how much farther each row would lie under a scaling fitted without it.

        In a short table, a row's extreme values help to set the scale that then shrinks them.
        """
        space, factors = self.codebook.space, np.ones(len(raw))
        encoding, squares = space.encoding, np.nan_to_num(np.square(residuals, dtype=np.float64))
        folds = np.arange(len(raw)) % _N_FOLDS
        for fold in range(_N_FOLDS) if 2 * _N_FOLDS <= len(raw) <= _SHORT_TABLE else ():
            others = ArraySource(Table(raw[folds != fold], encoding.schema))
            columns = TrainingColumns(others, encoding.expansion, encoding.weights, ())
            scale = fit_space(columns, encoding.name, space.metric, backend).space.encoding.scale
            ratios, own = space.narrow(encoding.scale / scale).clip(0.1, 10), squares[folds == fold]
            factors[folds == fold] = (own @ ratios**2 + 1e-30) / (own.sum(axis=1) + 1e-30)
        return np.sqrt(factors)

    def _with_random_gaps(
        self, raw: Array, best: Ints, feature_shares: Floats, backend: Backend
    ) -> list[Floats]:
        """Hide ever more columns of the rows, and return their observed shares and distances."""
        rng, found = np.random.default_rng(0), []
        n_rows = min(_ROWS_PER_SHARE, max(_VALUES_PER_SHARE // len(feature_shares), 200))
        for share in _KEPT_SHARES:
            chosen = np.resize(rng.permutation(len(raw)), n_rows)
            masked = np.where(rng.random((n_rows, raw.shape[1])) < share, raw[chosen], np.nan)
            rows = self.codebook.without_bounds.prepare(masked, backend)
            distances = self._distances(rows, best[chosen], backend)[1]
            pairs = np.array([_observed_shares(rows.values, feature_shares), distances])
            found.append(pairs[:, ~np.isnan(distances)])
        return found

    def _distances(self, rows: Rows, trained_on: Ints, backend: Backend) -> Floats:
        """Return the rows' distances to the map, and to the map as it would be without them."""
        codebook, found = self.codebook, np.full((2, len(trained_on)), np.nan)
        matches, metric = codebook.search(rows, backend), codebook.space.metric
        placed = np.flatnonzero(matches.best >= 0)
        for part in slices(len(placed), 1, _ROWS_AT_ONCE):
            some = placed[part]
            near = np.unique([matches.best[some], matches.second[some]])
            block = Rows(rows.values[some], rows.gaps)
            table = backend.distances(block, codebook.nodes[near], metric)
            own = self._strength(trained_on[some, None], near)
            totals = own + (self._neighbourhood_totals(near) - own) * self._filled_share
            without = _angles_without if metric.definition.is_cosine else _distances_without
            moved = without(table, own, totals)
            found[:, some] = table.min(axis=1), moved.min(axis=1)
        return found

    def _neighbourhood_totals(self, nodes: Ints) -> Floats:
        """Return the total weight of the rows in each node's mean, from nodes within two steps."""
        lattice, middle = self.codebook.lattice, self.hits.argmax()
        nodes = np.append(nodes, middle)
        near = nodes[:, None]
        for _ in range(2):
            around = lattice.neighbors(diagonal=True)[near].reshape(len(nodes), -1)
            near = np.column_stack([near, np.where(around < 0, nodes[:, None], around)])
        near.sort(axis=1)
        weights = self._strength(nodes[:, None], near) * (np.diff(near, prepend=-1) > 0)
        # A wide σ reaches farther, by about the same factor at every node.
        totals: Floats = (weights * self.hits[near]).sum(axis=1)[:-1]
        return totals * (self._full_reach / float(weights[-1].sum()))

    @cached_property
    def _filled_share(self) -> float:
        """The share of the cells that have a value; only those count in a node's means."""
        if isinstance(self.sample, SparseRows):
            return 1.0
        filled = np.count_nonzero(~np.isnan(self.sample), axis=0)
        return float(filled[filled > 0].mean() / len(self.sample))

    @cached_property
    def _full_reach(self) -> float:
        return float(self._strength(self.hits.argmax(), np.arange(len(self.hits))).sum())

    def _strength(self, a: Any, b: Ints) -> Floats:
        return strength(self.codebook.lattice.distance(a, b), self.sigma, self.neighborhood)


def consecutive_sample(
    source: Source, temporal: TemporalSettings, size: int
) -> tuple[Array, TemporalSettings]:
    """Return stretches of consecutive rows from all over a sequence, and where each begins."""
    length = -(-size // _N_STRETCHES)
    firsts = np.linspace(0, max(source.n_rows - length, 0), _N_STRETCHES).astype(np.intp)
    positions = np.unique(np.minimum(np.add.outer(firsts, np.arange(length)), source.n_rows - 1))
    starts = temporal.starts[positions] | (np.diff(positions, prepend=-2) > 1)
    return source.take(positions), temporal._replace(starts=starts)


def _distances_without(distances: Floats, own: Floats, totals: Floats) -> Floats:
    """Return the distances to nodes from whose `totals` each row's `own` weight is taken out.

    A node is a weighted mean. Without a row of weight h among N, it is N / (N − h) times as far.
    """
    moved: Floats = distances * np.maximum(totals / np.maximum(totals - own, 1e-3), 1)
    return moved


def _angles_without(distances: Floats, own: Floats, totals: Floats) -> Floats:
    """Return `_distances_without` for 1 − cosine, where a node is a sum of unit rows."""
    cosines = 1 - distances
    lengths = np.maximum(totals * (own * cosines).sum() / own.sum(), own * cosines)
    along, across = lengths * cosines - own, lengths * np.sqrt(np.maximum(1 - cosines**2, 0))
    moved: Floats = np.maximum(1 - along / np.maximum(np.hypot(along, across), 1e-9), distances)
    return moved


def _feature_shares(residuals: Array) -> Floats:
    """Return each feature's share of the squared distance of a row without gaps."""
    counts = np.maximum((~np.isnan(residuals)).sum(axis=0), 1)
    squares = np.nansum(np.square(residuals, dtype=np.float64), axis=0) / counts
    squares = squares + (squares.mean() / 10 or 1.0)  # a feature that the map fits well counts too
    shares: Floats = squares / squares.sum()
    return shares


def _observed_shares(values: Array, feature_shares: Floats) -> Floats:
    shares: Floats = np.einsum("nf,f->n", ~np.isnan(values), feature_shares)
    return shares


def _curve(shares: Floats, distances: Floats) -> tuple[Floats, Floats]:
    """Return ascending observed shares, and the high quantile of the distances at each."""
    n_bins = min(_MOST_BINS, max(len(shares) // 500, 1))
    edges = np.unique(np.quantile(shares.round(6), np.arange(1, n_bins) / n_bins))
    bins = np.searchsorted(edges, shares.round(6), side="right")
    members = [bins == k for k in np.unique(bins)]
    middles = np.array([shares[some].mean() for some in members])
    # Distances grow roughly as the root of the share, so what is left varies little in a bin.
    levels = [_high_quantile(distances[some] / np.sqrt(shares[some])) for some in members]
    observed = np.unique(np.minimum([*middles, *np.linspace(shares.min(), 1, 20)], 1))
    curve = np.interp(observed, middles, levels) * np.sqrt(observed)
    # With few columns some node fits exactly, which must not make every other value unusual.
    return observed, np.maximum.accumulate(np.maximum(curve, curve[-1] / 20 or 1.0))


def _high_quantile(values: Floats) -> float:
    """Return what a new value exceeds once in a hundred times, also if there are few values."""
    ordered = np.sort(values)
    rank = (1 - _UNUSUAL_SHARE) * (len(ordered) + 1)
    if rank <= len(ordered):
        return float(np.interp(rank, np.arange(1, len(ordered) + 1), ordered))
    # Beyond the largest value, the tail is taken to fall off exponentially.
    top = ordered[-max(len(ordered) // 4, 2) :]
    decay = (top[1:] - top[0]).sum() / max(len(top) - 1, 1)
    return float(ordered[-1] - decay * np.log(_UNUSUAL_SHARE * (len(ordered) + 1)))
