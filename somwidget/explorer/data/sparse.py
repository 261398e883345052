"""Sparse rows as the Rows tab lists them: by their largest values, since most cells are zero."""

from itertools import pairwise

import numpy as np
import pandas as pd

from ..._input.sparse_table import SparseTable

_LISTED_VALUES = 8


def largest_values(table: SparseTable) -> "pd.Series[str]":
    """Return for each row the names of the columns in which it is largest, as one text."""
    matrix, labels, texts = table.rows.matrix, table.labels.to_numpy(), []
    for start, stop in pairwise(matrix.indptr.tolist()):
        sizes = np.abs(matrix.data[start:stop])
        order = np.argsort(-sizes, kind="stable")[: min(_LISTED_VALUES, np.count_nonzero(sizes))]
        texts.append(", ".join(map(str, labels[matrix.indices[start + order]])))
    return pd.Series(texts, table.others.index, object)
