"""Principal axes, for the PCA start and for drawing data of any width in three dimensions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._backends import serial_blas
from ._encoding.wild import wild_rows
from ._input import slices, spread_positions
from ._sparse_rows import SparseRows
from ._types import Floats

_SAMPLE_ROWS = 5000
_EXACT_FEATURES = 64


def typical_rows(rows: Floats, *, bounded: bool = False) -> Floats:
    """Return rows with gaps filled by column means, and without empty rows or wild ones.

    A few glitches would otherwise decide the axes. Rows that are `bounded` have none.
    """
    gaps = np.isnan(rows)
    if has_gaps := gaps.any():
        rows, gaps = (part[~gaps.all(axis=1)] for part in (rows, gaps))
        if not len(rows):
            return np.zeros((1, rows.shape[1]))
    if not bounded and (wild := wild_rows(rows)).any():
        rows, gaps = rows[~wild], gaps[~wild]
    if has_gaps:
        means = np.where(gaps, 0, rows).sum(axis=0) / np.maximum((~gaps).sum(axis=0), 1)
        rows = np.where(gaps, means, rows)
    return rows


class SparseSample:
    """The `typical_rows` of sparse ones, with the statistics by column that a start needs."""

    def __init__(self, rows: SparseRows, *, needs_direction: bool) -> None:
        squares = rows.squared_lengths()
        # A few huge rows would otherwise decide the axes.
        kept = squares <= 100 * np.quantile(squares, 0.95) if squares.any() else squares == 0
        kept &= (squares > 0) | (not needs_direction)
        self._matrix = (rows[kept] if kept.any() else rows).matrix.astype(np.float64)

    def centered(self) -> tuple[Floats, Any]:
        """Return the mean row, and the rows less that as an operator."""
        mean = self.mean(axis=0)
        return mean, _centered_operator(self._matrix, mean)

    def mean(self, axis: int) -> Any:
        """Return each column's mean."""
        return self._matrix.sum(axis=axis) / self._matrix.shape[axis]

    def var(self, axis: int, dtype: Any = None) -> Any:
        """Return each column's variance."""
        squares = self._matrix.power(2, dtype).sum(axis=axis) / self._matrix.shape[axis]
        return np.maximum(squares - self.mean(axis) ** 2, 0)

    def min(self, axis: int) -> Any:
        """Return each column's least value."""
        return self._matrix.min(axis=axis).toarray().ravel()

    def max(self, axis: int) -> Any:
        """Return each column's greatest value."""
        return self._matrix.max(axis=axis).toarray().ravel()


def principal_axes(centered: Floats, n_axes: int) -> tuple[Floats, Floats]:
    """Return the directions of greatest variance, with fixed signs, and the rows' scores on them.

    Both have a line per axis. Axes beyond the number of features are zero. Sparse rows come as
    `SparseSample.centered` gives them.
    """
    with serial_blas(centered.shape[0] * centered.shape[1]):
        axes = _leading_axes(centered, n_axes)
        return axes, axes.astype(centered.dtype) @ centered.T


def _centered_operator(matrix: Any, mean: Floats) -> Any:
    """Return ``matrix − mean`` as an operator, which multiplies without filling in the zeros."""
    from scipy.sparse.linalg import LinearOperator

    def times(basis: Floats) -> Any:
        return matrix @ basis - mean @ basis

    def transposed_times(scores: Floats) -> Any:
        return matrix.T @ scores - np.multiply.outer(mean, scores.sum(axis=0))

    operator: Any = LinearOperator
    return operator(matrix.shape, times, transposed_times, times, np.float64, transposed_times)


def _leading_axes(centered: Floats, n_axes: int) -> Floats:
    n_features = centered.shape[1]
    if n_features <= _EXACT_FEATURES and isinstance(centered, np.ndarray):
        axes = np.linalg.eigh((centered.T @ centered).astype(np.float64))[1]
    else:
        # Subspace iteration: a few passes over the rows, and no features × features table.
        start = np.random.default_rng(0).standard_normal((n_features, n_axes + 10))
        basis = start.astype(centered.dtype)
        for _ in range(3):
            basis = np.linalg.qr(centered.T @ (centered @ basis))[0]
        scores = (centered @ basis).astype(np.float64)
        axes = basis @ np.linalg.eigh(scores.T @ scores)[1]
    leading = np.zeros((n_axes, n_features))
    leading[:n_features] = axes.T[::-1][:n_axes]
    # The first entry that is nearly the largest: equal loadings must not leave it to rounding.
    sizes = np.abs(leading)
    decisive = (sizes >= 0.999 * sizes.max(axis=1, keepdims=True)).argmax(axis=1)
    signed: Floats = leading * np.sign(leading[np.arange(n_axes), decisive])[:, None]
    return signed


def _titles(scores: Floats, total_scatter: float) -> tuple[str, ...]:
    shares = (scores**2).sum(axis=1) / (total_scatter or 1.0)
    return tuple(f"PC {k} ({share:.0%})" for k, share in enumerate(shares, 1))


@dataclass(frozen=True, eq=False)
class Projection:
    """A fixed view of training space: the features themselves up to three, else by PCA."""

    mean: Floats
    axes: Floats
    axis_names: tuple[str, ...]

    @classmethod
    def fit(cls, rows: Floats, names: Sequence[str]) -> "Projection":
        """Choose the view for `rows`, whose features are called `names`."""
        if isinstance(rows, SparseRows):
            return cls._fit_sparse(rows[spread_positions(len(rows), _SAMPLE_ROWS)], names)
        sample: Floats = np.asarray(rows[spread_positions(len(rows), _SAMPLE_ROWS)], np.float64)
        size = np.fmax.reduce(np.abs(sample), axis=None, initial=0) or 1.0  # keeps squares in range
        sample = typical_rows(sample / size)
        mean = sample.mean(axis=0)
        if len(names) <= 3:
            return cls(mean * size, np.eye(3, len(names)), tuple(names))
        centered = sample - mean
        axes, scores = principal_axes(centered, 3)
        return cls(mean * size, axes, _titles(scores, (centered**2).sum()))

    @classmethod
    def _fit_sparse(cls, rows: SparseRows, names: Sequence[str]) -> "Projection":
        if len(names) <= 3:
            return cls.fit(rows.matrix.toarray(), names)
        size = np.abs(rows.matrix.data).max(initial=0) or 1.0
        sample = SparseSample(rows.with_values(rows.matrix.data / size), needs_direction=False)
        mean, centered = sample.centered()
        axes, scores = principal_axes(centered, 3)
        return cls(mean * size, axes, _titles(scores, sample.var(axis=0).sum() * centered.shape[0]))

    @property
    def is_pca(self) -> bool:
        """Whether the axes are principal components."""
        return len(self.mean) > 3

    def transform(self, points: Floats) -> Floats:
        """Return points of shape (..., features) as (n, 3). A gap counts as its column's mean."""
        if isinstance(points, SparseRows):
            return points.matrix @ self.axes.T - self.is_pca * self.axes @ self.mean
        points = points.reshape(-1, len(self.mean))
        placed = np.empty((len(points), 3))
        for part in slices(*points.shape):
            filled = np.where(np.isnan(points[part]), self.mean, points[part])
            offsets = filled - self.mean if self.is_pca else filled
            placed[part] = np.einsum("nf,kf->nk", offsets, self.axes)
        return placed
