"""The ``somwidget`` command."""

import argparse
import io
import sys
from collections.abc import Sequence
from pathlib import Path

from . import __version__

_PICTURES = (".png", ".pdf", ".svg", ".jpg", ".jpeg")


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command. Bad input gets one line on standard error.

    Parameters
    ----------
    arguments : list of str, optional
        By default those of the process.

    Returns
    -------
    int
        The exit status.
    """
    options = _parser().parse_args(arguments)
    try:
        _view_meshes(options.files, options.n, options.seed, options.out)
    except (ValueError, OSError) as error:
        sys.stderr.write(f"somwidget: {error}\n")
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="somwidget", description="Self-organizing map tools.")
    parser.add_argument("--version", action="version", version=f"somwidget {__version__}")
    about = "show each model's wireframe with the points sampled from its surface"
    viewer = parser.add_subparsers(required=True).add_parser("mesh", help=about, description=about)
    add = viewer.add_argument
    add("files", nargs="*", metavar="FILE", help="OBJ, STL or PLY (default: the built-in shapes)")
    add("--n", type=int, default=1500, help="points on each model (default: %(default)s)")
    add("--seed", type=int, default=42, help="seed of the sampling (default: %(default)s)")
    add("--out", type=Path, metavar="PICTURE", help="save a PNG, PDF, SVG or JPEG, open no window")
    return parser


def _view_meshes(files: list[str], n: int, seed: int, out: Path | None) -> None:
    if seed < 0:
        raise ValueError(f"--seed must be at least 0, got {seed}.")
    if out and out.suffix.lower() not in _PICTURES:
        raise ValueError(f"--out must end in one of {', '.join(_PICTURES)}, got {out.name!r}.")
    if out and not out.parent.is_dir():
        raise ValueError(f"The folder {str(out.parent)!r} does not exist.")

    import matplotlib.pyplot as plt

    from .plot import meshes

    if out:
        plt.switch_backend("agg")
    figure = meshes(files, n, seed)
    try:
        if out:
            picture = io.BytesIO()  # drawn in full before an older file is touched
            figure.savefig(picture, format=out.suffix[1:].lower(), dpi=150)
            out.write_bytes(picture.getvalue())
        elif figure.canvas.required_interactive_framework or "web" in plt.get_backend().lower():
            plt.show()
        else:
            raise ValueError("No window can be opened here. Save a picture: --out picture.png")
    finally:
        plt.close(figure)
