"""Cut signals into windows, and read windows in the forms that users hold them."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from .._types import Array, Ints

_SHAPES = "(samples,), (windows, samples) or (windows, channels, samples)"


def windows(signal: Any, size: int, step: int | None = None) -> Array:
    """Cut a signal into windows of `size` samples, without copying it.

    Parameters
    ----------
    signal : array or DataFrame
        Shape (samples,) or (samples, channels). Labels for each sample can be cut the same way.
    size : int
        Samples in a window. Those left over at the end are dropped.
    step : int, optional
        Samples from one window's start to the next. The default, `size`, gives no overlap.

    Returns
    -------
    ndarray
        A read-only view, shape (windows, size) or (windows, channels, size).

    Examples
    --------
    >>> windows(np.arange(7), size=4, step=2)
    array([[0, 1, 2, 3],
           [2, 3, 4, 5]])
    """
    samples = _as_array(signal)
    step = size if step is None else step
    check_whole("size", size, 1)
    check_whole("step", step, 1)
    if samples.ndim not in (1, 2):
        raise ValueError(
            f"signal must have shape (samples,) or (samples, channels), got {samples.shape}."
        )
    if size > len(samples):
        hint = " Time runs down the rows: try signal.T." if samples.shape[-1] >= size else ""
        raise ValueError(f"size={size} is longer than the signal's {len(samples)} samples.{hint}")
    return sliding_window_view(samples, size, axis=0)[::step]


def check_whole(name: str, value: object, least: int) -> None:
    """Refuse a `value` that is not a whole number of at least `least`."""
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"{name} must be a whole number, got {value!r}.")
    if int(value) < least:
        raise ValueError(f"{name} must be at least {least}, got {value}.")


def read_windows(X: Any) -> list[tuple[Ints, Array]]:
    """Group windows by length, as their positions in X and a (windows, channels, samples) array."""
    if isinstance(X, pd.Series) and X.dtype == object:
        X = X.tolist()
    if not (isinstance(X, list | tuple) and len(X) and np.ndim(X[0])):
        block = _block(np.atleast_2d(_as_array(X)))
        return [(np.arange(len(block)), block)]
    each = [_as_array(window) for window in X]
    by_shape: dict[tuple[int, ...], list[int]] = {}
    for position, window in enumerate(each):
        by_shape.setdefault(window.shape, []).append(position)
    if len({shape[:-1] for shape in by_shape}) > 1 or () in by_shape:
        raise ValueError(
            "Windows may differ in length but need the same channels, each as (channels, samples); "
            f"got shapes {list(by_shape)[:3]}."
        )
    return [(np.array(at), _block(np.stack([each[i] for i in at]))) for at in by_shape.values()]


def _as_array(X: Any) -> Array:
    if isinstance(X, np.ma.MaskedArray):
        return np.ma.filled(X.astype(np.float64), np.nan)
    array = np.asarray(X)
    if array.dtype == object and isinstance(X, pd.DataFrame | pd.Series):
        frame = pd.DataFrame(X)
        if all(map(pd.api.types.is_numeric_dtype, frame.dtypes)):  # nullable columns
            return X.to_numpy(dtype=np.float64, na_value=np.nan)
    return array


def _block(array: Array) -> Array:
    if array.dtype.kind not in "biuf":
        raise TypeError(
            f"Windows must hold real numbers only, got {array.dtype} values. "
            "Leave out columns of text or dates, and write gaps as NaN."
        )
    if array.ndim > 3 or array.size == 0:
        raise ValueError(f"X must have shape {_SHAPES} and hold a sample, got {array.shape}.")
    return array if array.ndim == 3 else array[:, None]
