"""The manual's examples run, its links lead somewhere, and its reference is complete."""

import inspect
import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

import matplotlib.pyplot as plt
import nbformat
import pytest

import somwidget

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
COURSE = ROOT / "notebooks"
DOCUMENTS = [*PAGES, *sorted(COURSE.rglob("README.md")), *sorted(COURSE.glob("*.ipynb"))]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def relative(path):
    return path.relative_to(ROOT).as_posix()


def examples(page):
    """Return the Python blocks, padded so that a traceback gives the page's line numbers."""
    text = page.read_text("utf-8")
    blocks = [block for block in FENCE.finditer(text) if block[1] == "python"]
    return ["\n" * text.count("\n", 0, block.start(2)) + block[2] for block in blocks]


def prose(path):
    if path.suffix == ".ipynb":
        cells = nbformat.read(path, as_version=4).cells
        return "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    return FENCE.sub("", path.read_text("utf-8"))


def anchors(page):
    """Return the fragments that GitHub makes of a page's headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=relative)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    try:
        for example in examples(page):
            exec(compile(example, page, "exec"), namespace)
    finally:
        plt.close("all")
        for value in namespace.values():
            if isinstance(value, somwidget.SOMExplorer):
                value.close()


@pytest.mark.parametrize("document", DOCUMENTS, ids=relative)
def test_relative_links_resolve(document):
    broken = []
    for link in re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(document))):
        address = urlsplit(link)
        target = document.parent / unquote(address.path) if address.path else document
        if address.scheme:
            continue
        if not target.exists() or (address.fragment and address.fragment not in anchors(target)):
            broken.append(link)
    assert not broken


def test_the_readme_lists_every_page():
    readme = prose(ROOT / "README.md")
    assert [page.name for page in PAGES[1:] if f"({relative(page)})" not in readme] == []


def members(cls):
    """Return a class's parameters, and the public members that it does not owe to a library."""
    ours = [base for base in cls.__mro__ if base.__module__.startswith("somwidget")]
    names = {name for base in ours for name in vars(base)} | set(inspect.signature(cls).parameters)
    # scikit-learn adds a set_*_request method to each estimator.
    return {name for name in names if not re.fullmatch(r"_.*|set_\w+_request", name)}


def public_names(module):
    classes = filter(inspect.isclass, (getattr(module, name) for name in module.__all__))
    return set(module.__all__).union(*map(members, classes))


def code_words(text):
    return set(re.findall(r"\w+", " ".join(re.findall(r"`([^`]+)`", text))))


def test_the_reference_names_everything_public():
    text = prose(ROOT / "docs" / "api.md")
    assert public_names(somwidget) - code_words(text) == set()
    for name in somwidget.__all__:
        value = getattr(somwidget, name)
        if inspect.ismodule(value):
            section = text.split(f"\n## {name}\n")[1].split("\n## ")[0]
            assert public_names(value) - code_words(section) == set(), name
        elif isinstance(value, tuple):
            assert set(value) - code_words(text) == set(), name


def test_the_architecture_page_names_only_files_that_exist():
    paths = re.findall(r"`([\w/.-]+(?:/|\.py|\.ts|\.json))`", prose(ROOT / "docs/architecture.md"))
    files = [relative(path) for top in ("somwidget", "js") for path in (ROOT / top).rglob("*")]
    assert len(paths) > 40
    unknown = [path.rstrip("/") for path in paths if not (ROOT / path).exists()]
    assert [path for path in unknown if not any(f.endswith(f"/{path}") for f in files)] == []
