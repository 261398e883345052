"""The labels that come with a table: putting them in its order, and finding their copies in it."""

from collections.abc import Iterator
from math import lgamma, log
from typing import Any

import numpy as np
import pandas as pd

from .._sparse_rows import SparseRows
from .._types import Array, Ints
from .frames import as_frame, label_text
from .table import RawRows
from .xarrays import as_pandas

_SCREENED_ROWS = 256
_MOST_CLASSES = 50
# How unlikely a match must be to happen by chance in any of the columns.
_ODDS_OF_SAME_VALUES = 20
_ODDS_OF_RECODING = 1000


def align_labels(y: Any, index: "pd.Index[Any] | None", n_rows: int, name: str = "y") -> Any:
    """Return `y` in the order of a table's rows, which have `index`, or None if they have none.

    A Series or DataFrame with the table's labels in another order is matched by index. Where the
    indexes are equal, or one side has no labels of its own, it is matched by position. Messages
    call the argument `name`.

    >>> align_labels(pd.Series([1, 2], ["b", "a"]), pd.Index(["a", "b"]), 2).tolist()
    [2, 1]
    """
    y = as_pandas(y)
    if hasattr(type(y), "__dask_graph__"):
        y = y.compute()
    own = y.index if isinstance(y, pd.Series | pd.DataFrame) else None
    shape = (len(y),) if isinstance(y, list | tuple) else getattr(y, "shape", ())
    if shape and shape[0] != n_rows:
        has_all = own is not None and index is not None and own.is_unique and index.isin(own).all()
        raise ValueError(
            f"{name} must hold one label for each of the {n_rows:,} rows, got {shape[0]:,}."
            + (f" To take those of the table's rows, pass {name}.loc[X.index]." if has_all else "")
        )
    if own is None or index is None or own.equals(index):
        return y
    if own.is_unique and index.is_unique and own.nlevels == index.nlevels:
        positions = own.get_indexer(index)
        if (positions >= 0).all():
            return y.iloc[positions]
    if any(side.equals(pd.RangeIndex(n_rows)) for side in (own, index)):
        return y
    raise ValueError(
        f"The index of {name} differs from the table's, and repeats labels or has other ones, so "
        f"the rows cannot be paired. If both are in the same order, pass {name}.to_numpy(). If "
        "not, give both the same index, with a label for each row."
    )


def target_copies(rows: RawRows, target: Any) -> list[int]:
    """Return the positions of the columns that repeat `target`, as it is or recoded one to one.

    `target` has a label, or a row of labels, for each row. Gaps on either side are passed over.
    """
    schema, found = rows.schema, set()
    for labels in _each_target(align_labels(target, rows.index, rows.n_rows)):
        codes, classes = _factorize(labels)
        labelled = np.flatnonzero(codes >= 0)
        if not len(labelled):
            continue
        # Nearly every column fails on a few rows, so that only a copy is read whole.
        some = labelled[:: len(labelled) // _SCREENED_ROWS + 1]
        screened, suspects = rows.take(some), np.arange(schema.n_columns)
        if isinstance(screened, SparseRows):
            # Zero can pair with one class only, so a copy stores a value in all other rows.
            n_stored = np.bincount(screened.matrix.indices, minlength=schema.n_columns)
            suspects = np.flatnonzero(
                n_stored >= max(len(some) - np.bincount(codes[some]).max(), 1)
            )
            screened = screened.columns(suspects)
        is_scale = classes.dtype.kind in "fiu" and len(classes) > _MOST_CLASSES
        for place, k in enumerate(suspects.tolist()):
            monotonic = is_scale and k not in schema.levels
            if _pairs(screened[:, place], codes[some], monotonic=monotonic) is None:
                continue
            pairs = _pairs(rows.column(k)[labelled], codes[labelled], monotonic=monotonic)
            if pairs is None or not len(pairs[0]):
                continue
            values, paired, counts = pairs
            if k in schema.levels:
                values = np.array(schema.levels[k].values, object)[values.astype(int)]
            same = values.tolist() == classes[paired].tolist()
            named = schema.names is not None and schema.names[k] == label_text(labels.name)
            odds = (_ODDS_OF_SAME_VALUES if same else _ODDS_OF_RECODING) * schema.n_columns
            if named or _surprise(counts, any_order=not (same or monotonic)) >= log(odds):
                found.add(k)
    return sorted(found)


def _each_target(target: Any) -> Iterator["pd.Series[Any]"]:
    frame = as_frame(target)
    if frame is None:
        is_list = isinstance(target, list | tuple | np.ma.MaskedArray)
        cells = target.tolist() if isinstance(target, np.ma.MaskedArray) else target
        frame = pd.DataFrame(list(cells) if is_list else np.asarray(cells))
        frame = frame.set_axis([""] * frame.shape[1], axis=1)
    return (labels for _, labels in frame.items())


def _factorize(labels: "pd.Series[Any]") -> tuple[Ints, Array]:
    labels = labels.infer_objects()
    codes, classes = labels.factorize(sort=labels.dtype.kind in "fiu")
    return codes, np.asarray(classes)


def _pairs(values: Array, codes: Ints, *, monotonic: bool) -> tuple[Array, Ints, Ints] | None:
    """Return the distinct values, the class of each and its rows, if they pair one to one.

    Any two columns of distinct fractions pair one to one, so those must also keep their order.
    """
    present = ~np.isnan(values)
    distinct, inverse, counts = np.unique(values[present], return_inverse=True, return_counts=True)
    paired = np.empty(len(distinct), np.intp)
    paired[inverse] = codes[present]
    if (paired[inverse] != codes[present]).any():
        return None
    steps = np.diff(paired if monotonic else np.sort(paired))
    return (distinct, paired, counts) if (steps > 0).all() or (steps < 0).all() else None


def _surprise(counts: Ints, *, any_order: bool) -> float:
    """Return −log of the chance that a shuffled column pairs with classes of these sizes."""
    sizes, repeats = np.unique(counts, return_counts=True)
    orders = lgamma(counts.sum() + 1) - sum(
        n_classes * lgamma(size + 1) for size, n_classes in zip(sizes, repeats, strict=True)
    )
    # Classes of one size can swap their values and still pair.
    return float(orders - (sum(lgamma(n + 1) for n in repeats) if any_order else 0))
