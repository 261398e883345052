"""Make the manual's pictures: figures from the code beside them, the explorer in JupyterLab.

Run ``python -m docs.images.make`` in the project's root folder. Add names, such as ``tree.png``,
to make only those.
"""

import contextlib
import io
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import matplotlib.pyplot as plt
from PIL import Image

from somwidget import plot
from tests.browser.harness import Notebook, chromium, open_notebook, open_page
from tests.browser.view import View
from tests.test_docs import examples

FOLDER = Path(__file__).parent
SMOOTHED_MS = 800  # the 3D view is antialiased once it has been still for a moment
FIGURE_DPI = 100
PENGUINS = "datasets.penguins().table, labels='species'"


def save(picture: bytes, path: Path) -> None:
    """Write a PNG of 256 colours, to keep the file small."""
    image = Image.open(io.BytesIO(picture)).convert("RGB")
    palette = image.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=4)
    palette.save(path, optimize=True)


@contextlib.contextmanager
def examples_before(page: str, path: Path) -> Iterator[Path]:
    """Run a page's examples down to where it shows a picture, and yield their working folder."""
    source = FOLDER.parent / page
    text = source.read_text("utf-8")
    n_blocks = text.count("```python", 0, text.index(f"(images/{path.name})"))
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        exec("\n".join(examples(source)[:n_blocks]), {})
        yield Path(folder)
    plt.close("all")


def save_figure(path: Path, position: int = -1) -> None:
    """Write one of the open figures."""
    picture = io.BytesIO()
    plt.figure(plt.get_fignums()[position]).savefig(picture, dpi=FIGURE_DPI, bbox_inches="tight")
    save(picture.getvalue(), path)


def figure(page: str, path: Path, position: int = -1) -> None:
    """Write a figure that a page's examples draw, by default the last before the picture."""
    with examples_before(page, path):
        save_figure(path, position)


def meshes(path: Path) -> None:
    """Write the mesh viewer's figure of the built-in shapes."""
    plot.meshes()
    save_figure(path)


def report(path: Path) -> None:
    """Write the top of the report that the page on segments makes."""
    with (
        examples_before("segments.md", path) as folder,
        chromium() as browser,
        open_page(browser, viewport={"width": 960, "height": 996}) as (page, _),
    ):
        page.goto((folder / "penguins.html").as_uri())
        save(page.screenshot(), path)


def photograph(view: View) -> bytes:
    """Return a PNG of the widget as it looks now."""
    view.page.wait_for_timeout(SMOOTHED_MS)
    view.picture("webgl")
    return view.root.screenshot()


def selection(path: Path) -> None:
    """Write the explorer with one cluster of the penguins selected."""
    with open_notebook(scale=1.5) as notebook:
        view = View.open(notebook, PENGUINS)
        notebook.execute(
            "e.select(label='Gentoo'); "
            "e.select(cluster=int(e.som.cluster().flat[e.selected_nodes[0]]))"
        )
        view.panel("selection").locator("tbody").wait_for()
        # A palette would draw bands across the surface.
        Image.open(io.BytesIO(photograph(view))).convert("RGB").save(path, optimize=True)


def segments(path: Path) -> None:
    """Write the explorer with its Segments tab open."""
    with open_notebook(scale=1.5) as notebook:
        view = View.open(notebook, f"{PENGUINS}, n_clusters=3, layer='clusters'")
        view.button("segments").click()
        view.panel("segments").get_by_text("stable").first.wait_for()
        view.page.mouse.move(0, 0)
        save(photograph(view), path)


def scenes(notebook: Notebook) -> Iterator[tuple[bytes, int]]:
    """Yield frames and their milliseconds: a map learns, is questioned and changes its layer."""
    view = View.open(notebook, f"{PENGUINS}, init='random', random_state=2")
    for epoch in [0, 1, 2, *range(4, 51, 2)]:
        view.control("epoch").fill(str(epoch))
        view.control("epoch").blur()
        yield photograph(view), 600 if epoch in (0, 50) else 110

    notebook.execute("e.select(label='Gentoo')")
    view.panel("selection").locator("tbody").wait_for()
    yield photograph(view), 1500
    for _ in range(6):
        view.canvas("scene").press("ArrowLeft")
        view.canvas("scene").blur()
        yield photograph(view), 110
    notebook.execute(
        "e.selected_nodes = []; e.n_clusters = 3; "
        "species = e.segments.profile(datasets.penguins().table).filter(like='species=', axis=0); "
        "e.segments = e.segments.rename({n: species[n].idxmax().split('=')[1] "
        "for n in e.segments.names})"
    )
    for layer in ("labels", "clusters", "planes"):
        view.control("layer").select_option(layer)
        notebook.wait_for(f"e.layer == {layer!r}")
        yield photograph(view), 1300


def film(path: Path) -> None:
    """Write the README's animation."""
    with open_notebook() as notebook:
        notebook.set_viewport(1280, 1000)
        pictures, durations = zip(*scenes(notebook), strict=True)
    frames = [Image.open(io.BytesIO(picture)).convert("RGB") for picture in pictures]
    assert len({frame.size for frame in frames}) == 1, "A caption has wrapped: widen the page."
    # With one palette for all, each frame stores only the pixels that changed.
    width, height = frames[0].size
    samples = (0, 26, 27, -2, -1)
    sheet = Image.new("RGB", (width, len(samples) * height))
    for place, index in enumerate(samples):
        sheet.paste(frames[index], (0, place * height))
    palette = sheet.quantize(255, Image.Quantize.MEDIANCUT, kmeans=2)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    first.save(path, save_all=True, append_images=rest, duration=durations, loop=0)


PICTURES: dict[str, Callable[[Path], None]] = {
    "cells.png": partial(figure, "cells.md"),
    "fields.png": partial(figure, "fields.md"),
    "layout.png": partial(figure, "figures.md"),
    "overview.png": partial(figure, "figures.md"),
    "prototypes.png": partial(figure, "figures.md"),
    "trajectory.png": partial(figure, "sequences.md"),
    "tree.png": partial(figure, "figures.md", position=-2),
    "meshes.png": meshes,
    "report.png": report,
    "explorer.png": selection,
    "segments.png": segments,
    "explorer.gif": film,
}

if __name__ == "__main__":
    plt.switch_backend("agg")
    for name in sys.argv[1:] or PICTURES:
        PICTURES[name](FOLDER / name)
