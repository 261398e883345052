"""A measure of fit that holds for runs whose distances are in different units."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from ..._sparse_rows import SparseRows
from ..._types import Floats, Ints
from ...analysis.summaries import ColumnValues, mean_by_group
from .frames import Frame
from .run import Run


def shared_columns(run: Run, other: Run) -> list[str]:
    """Return the columns that both runs train on, or if there are none, those of either.

    `sharedColumns` in js/state/pinning.ts makes the same list.
    """
    others = set(other.columns)
    return [name for name in run.columns if name in others] or [*run.columns, *other.columns]


def explained_variance(run: Run, frame: Frame, names: Sequence[str]) -> float:
    """Return the share of a column's variance that lies between nodes, averaged over `names`.

    It depends only on which rows share a node, and so on no metric or scaling.
    """
    winners, wanted = run.loaded_winners(frame), set(names)
    columns = [column for column in run.table.column_values if column.name in wanted]
    n_nodes, sparse = run.lattice.n_nodes, run.table.sparse
    shares = np.array(
        [_between_nodes(one, winners, n_nodes) for one in columns if not one.is_sparse]
    )
    if sparse is not None:
        is_wanted = [name in wanted for name in run.table.names[: run.table.n_sparse]]
        shares = np.append(shares, _sparse_between_nodes(sparse.rows, winners, n_nodes)[is_wanted])
    shares = shares[np.isfinite(shares)]
    return float(shares.mean()) if len(shares) else np.nan


def _sparse_between_nodes(rows: SparseRows, winners: Ints, n_nodes: int) -> Floats:
    placed = np.flatnonzero(winners >= 0)
    matrix, nodes = rows.matrix[placed].astype(np.float64), winners[placed]
    sizes = np.bincount(nodes, minlength=n_nodes)[nodes]
    members = csr_array((sizes**-0.5, (nodes, np.arange(len(nodes)))), (n_nodes, len(nodes)))
    squares, overall = matrix.power(2).sum(axis=0), matrix.sum(axis=0) ** 2 / max(len(nodes), 1)
    scatter = np.where(squares - overall > 1e-12 * squares, squares - overall, np.nan)
    shares: Floats = ((members @ matrix).power(2).sum(axis=0) - overall) / scatter
    return shares


def _between_nodes(column: ColumnValues, winners: Ints, n_nodes: int) -> float:
    if column.kind == "text":
        return np.nan
    has_value = column.values >= 0 if column.kind == "category" else np.isfinite(column.values)
    kept = has_value & (winners >= 0)
    values, nodes = column.values[kept], winners[kept].astype(np.int64)
    if not len(values) or values.min() == values.max():
        return np.nan
    if column.kind != "category":
        values = values.astype(np.float64)
        return float(mean_by_group(values, nodes, n_nodes)[nodes].var() / values.var())
    # A category's variance is the sum over the indicators of its levels.
    cells, counts = np.unique(values.astype(np.int64) * n_nodes + nodes, return_counts=True)
    between = (counts**2 / np.bincount(nodes)[cells % n_nodes]).sum()
    overall = (np.bincount(values) ** 2).sum() / len(values)
    return float((between - overall) / (len(values) - overall))
