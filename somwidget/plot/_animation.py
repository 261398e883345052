"""A film of the training."""

import math
import os
import tempfile
from itertools import chain
from numbers import Integral, Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.figure import Figure

from .._input.named_labels import resolve_labels
from ._axes import Layout, several_axes
from ._films import film_writer
from ._inputs import take_sample
from ._overview import PANEL, Panels
from ._scales import umatrix_scale
from ._space import Cloud

if TYPE_CHECKING:
    from .._core.records import Epoch
    from ..som import SOM

_LIMITS = {"fps": (1, 50), "max_frames": (2, 500), "dpi": (20, 200)}


def animate(
    som: "SOM",
    X: Any,
    path: str | os.PathLike[str],
    labels: Any = None,
    *,
    fps: float = 8,
    max_frames: int = 60,
    dpi: int = 80,
    progress: bool = True,
    lengths: Any = None,
) -> Path:
    """Train a copy of `som` on `X`, and save the overview of each epoch as a film.

    Parameters
    ----------
    som
        A map, fitted or not; it is left as it is. With a `random_state`, the film ends on the
        very map that ``som.fit(X)`` gives.
    X, labels
        As in `overview`.
    path
        Ends in ".gif", or in ".mp4" where ffmpeg is installed. It is replaced only on success.
    fps, dpi
        Frames a second, and pixels an inch of a figure about ten inches wide.
    max_frames
        A longer run shows evenly spaced epochs, always with the first and the last.
    progress
        Whether to show progress bars.
    lengths
        Cuts the rows of a temporal map into sequences.

    Returns
    -------
    Path
        The film's file.
    """
    from sklearn.base import clone, is_classifier

    from .._progress import ProgressBar

    if not hasattr(som, "iter_fit"):
        raise TypeError(f"Expected a map such as SOM(), got {type(som).__name__}.")
    _check_numbers(fps=fps, max_frames=max_frames, dpi=dpi)
    target = Path(path).expanduser()
    writer = film_writer(target, fps)
    labels = resolve_labels(X, labels)
    copy = clone(som).set_params(verbose=False)
    run = copy.iter_fit(X, labels if is_classifier(som) else None, lengths=lengths)
    first = next(run)
    sample = take_sample(copy.at(first), X, labels)  # bad labels fail before a long training
    rest = ProgressBar(run, "Training", total=copy.epochs, unit="epoch", disable=not progress)
    epochs = _spaced(chain([first], rest), max_frames)

    figure = Figure(figsize=(2 * PANEL[0], 2 * PANEL[1] + 0.4), dpi=dpi, layout=Layout())
    # The first, widest-spread epochs would otherwise leave the last ones all one colour.
    tops = [umatrix_scale(copy.at(epoch)).vmax for epoch in epochs[len(epochs) // 4 :]]
    axes = several_axes(figure.add_subplot(), 4, 2, PANEL)
    busiest = np.max([epoch.hits for epoch in epochs[-1 - len(epochs) // 4 :]], axis=0)
    panels = Panels(axes, copy, Cloud(copy, sample, lengths), busiest, np.array([0, *tops]))
    heading = figure.suptitle("Epoch")
    figure.draw_without_rendering()
    figure.set_layout_engine("none")  # nothing may jump between frames

    with tempfile.TemporaryDirectory(dir=target.parent) as folder:
        draft = Path(folder).resolve() / f"film{target.suffix.lower()}"
        with writer.saving(figure, draft, dpi):
            for epoch in ProgressBar(epochs, "Drawing", unit="frame", disable=not progress):
                panels.show(copy.at(epoch), epoch.hits)
                heading.set_text(
                    f"Epoch {epoch.index} of {epochs[-1].index}     σ {epoch.sigma:.2f}     "
                    f"QE {epoch.quantization_error:#.3g}     TE {epoch.topographic_error:.1%}"
                )
                writer.grab_frame()
        draft.replace(target)
    return target


def _check_numbers(**given: Any) -> None:
    for name, value in given.items():
        low, high = _LIMITS[name]
        kind = Integral if name == "max_frames" else Real
        if not (isinstance(value, kind) and low <= float(value) <= high):
            raise ValueError(f"{name} must be a number from {low} to {high}, got {value!r}.")


def _spaced(run: Any, count: int) -> "list[Epoch]":
    """Return up to `count` evenly spaced epochs of a run of unknown length, holding few more."""
    kept: list[Epoch] = []
    stride = 1
    for last in run:
        if last.index % stride == 0:
            kept.append(last)
        if len(kept) > 2 * count:
            kept, stride = kept[::2], 2 * stride
    if kept[-1] is not last:
        kept.append(last)
    places = np.linspace(0, len(kept) - 1, min(count, len(kept)))
    return [kept[math.floor(place + 0.5)] for place in places]
