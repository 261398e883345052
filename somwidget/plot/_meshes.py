"""Models as wireframes, with the points sampled from them."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .. import _palette, mesh
from ._axes import figure_of, in_3d, ink, plain, several_axes
from ._sheet import broken_line

Source = mesh.Mesh | str | os.PathLike[str]
MAX_MODELS = 30
PANEL = (4.0, 4.2)
_MAX_DRAWN = 60_000  # edges, and points


def meshes(
    sources: Source | Sequence[Source] = (),
    n: int = 1500,
    random_state: int | None = 42,
    *,
    ax: Axes | Sequence[Axes] | None = None,
) -> Figure:
    """Draw each model's wireframe with points sampled from it, up to three to a row.

    Parameters
    ----------
    sources : Mesh, path or list of them
        Up to 30 models; with none, the built-in shapes.
    n : int
        Points on each model.
    random_state : int or None
        The seed.
    ax : Axes or list of Axes, optional
        One to divide, or one for each panel; by default a new figure.

    Returns
    -------
    Figure
    """
    given = [sources] if isinstance(sources, mesh.Mesh | str | os.PathLike) else list(sources)
    if len(given) > MAX_MODELS:
        raise ValueError(f"A figure holds up to {MAX_MODELS} models, got {len(given)}.")
    models = [each if isinstance(each, mesh.Mesh) else mesh.load(each) for each in given]
    models = models or [mesh.shape(name) for name in mesh.SHAPES]
    clouds = [mesh.sample(model, n, random_state) for model in models]
    panels = several_axes(ax, len(models), min(3, len(models)), PANEL)
    figure = figure_of(panels[0])
    for panel, model, points in zip(panels, models, clouds, strict=True):
        _draw(in_3d(panel), model, points)
    return figure


def _draw(ax: Any, model: mesh.Mesh, points: Any) -> None:
    vertices, edges, shown = model.to_unit_cube(model.vertices), _some(model.edges), _some(points)
    faint = float(np.clip(4 / max(len(edges), 1) ** 0.28, 0.15, 0.7))
    ax.plot(*broken_line(vertices[edges]), color=ink(), alpha=faint, linewidth=0.1 + 0.7 * faint)
    size = np.clip(180 / len(shown) ** 0.5, 0.5, 16)
    ax.scatter(*shown.T, s=size, color=_palette.CATEGORIES[0], linewidths=0, zorder=3)
    ax.set(xlim=(0, 1), ylim=(0, 1), zlim=(0, 1))
    ax.view_init(elev=20, azim=35 if model.up == "y" else -55, vertical_axis=model.up)
    radius = np.linalg.norm(vertices - 0.5, axis=1).max()
    ax.set_box_aspect((1, 1, 1), zoom=0.9 / max(radius, 0.6))  # fills the panel from any side
    ax.set_axis_off()
    surface = f"{len(model.faces):,} triangles" if len(model.faces) else "no faces"
    count = f"{len(shown):,} of {len(points):,}" if len(shown) < len(points) else f"{len(shown):,}"
    ax.set_title(f"{plain(model.name, 36)}\n{surface}, {count} points", size="medium")


def _some(items: Any) -> Any:
    if len(items) <= _MAX_DRAWN:
        return items
    return items[np.random.default_rng(0).choice(len(items), _MAX_DRAWN, replace=False)]
