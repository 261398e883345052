"""What the rows on each node are called."""

from typing import Any

import numpy as np
import pandas as pd

from .._core.lattice import Lattice
from .._types import Array, Ints


def encode_labels(y: Any, n_rows: int) -> tuple[Ints, Array]:
    """Return each row's position among the sorted distinct labels (−1 if missing), and those."""
    if isinstance(y, list | tuple) or (isinstance(y, np.ma.MaskedArray) and y.ndim == 1):
        # NumPy would turn the NaN and the numbers of a mixed list into text, and drop a mask.
        y = pd.Series(y) if isinstance(y, list | tuple) else pd.Series(y.tolist(), dtype=object)
    labels = np.asarray(y.astype(object) if _has_nullable_type(y) else y)
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    if labels.shape != (n_rows,):
        got = f"shape {labels.shape}" if labels.ndim else repr(y)
        raise ValueError(f"y must hold one label for each of the {n_rows:,} rows, got {got}.")
    codes, classes = pd.factorize(labels, sort=True)
    if pd.api.types.infer_dtype(classes) in ("integer", "boolean"):
        classes = pd.Index(classes).infer_objects()  # gaps had made them objects
    return codes, np.asarray(classes)


def count_labels(nodes: Ints, codes: Ints) -> tuple[Ints, Ints, Ints]:
    """Return the node, label code and number of rows of each pairing that occurs, in that order."""
    usable = (nodes >= 0) & (codes >= 0)
    n_classes = int(codes.max(initial=0)) + 1
    pairings = nodes[usable].astype(np.int64) * n_classes + codes[usable]
    found, counts = np.unique(pairings, return_counts=True)
    return found // n_classes, found % n_classes, counts


def majority_labels(nodes: Ints, y: Any, lattice: Lattice) -> Array:
    """Return each node's commonest label, shape (rows, cols); None where it has none.

    Ties go to the label that sorts first. Missing labels and rows on node −1 have no vote.

    >>> majority_labels(np.array([0, 0, 0, 2]), ["b", "a", "b", "c"], Lattice(1, 3)).tolist()
    [['b', None, 'c']]
    """
    codes, classes = encode_labels(y, len(nodes))
    node, code, count = count_labels(np.asarray(nodes), codes)
    order = np.lexsort((code, -count, node))
    labelled, first = np.unique(node[order], return_index=True)
    majority = np.full(lattice.n_nodes, None, dtype=object)
    majority[labelled] = pd.Index(classes).to_numpy(object)[code[order][first]]
    return majority.reshape(lattice.shape)


def _has_nullable_type(y: Any) -> bool:
    """NumPy would turn such integers into floats as soon as one is missing."""
    return isinstance(y, pd.Series) and not isinstance(y.dtype, np.dtype) and y.hasnans
