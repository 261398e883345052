"""The package installs without Node and runs at both ends of the versions that it allows."""

import json
import os
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

from somwidget import SOM, datasets
from tests.installing import ROOT, build_wheel, copy_sources, make_environment, uv

NEWEST_PYTHON = "3.13"
OLDEST_PYTHON = "3.11"

TOUR = """
import importlib.util, json, shutil, threading, warnings
if not importlib.util.find_spec("numba"):  # as in Pyodide, which has no threads either
    def refuse(thread):
        raise RuntimeError("can't start new thread")
    threading.Thread.start = refuse
    warnings.simplefilter("error", RuntimeWarning)

import somwidget
from somwidget import SOM, SOMExplorer, datasets, mesh, plot

penguins = datasets.load("penguins")
som = SOM(6, random_state=0, verbose=True).fit(penguins.data)
som.save("map.json")
assigned = somwidget.load("map.json").assign(penguins.data, n_clusters=3)
with warnings.catch_warnings(action="error", category=UserWarning):  # as a failed layout gives
    plot.overview(som, penguins.data).savefig("map.png")
    plot.elevation(som).figure.savefig("heights.png")

explorer = SOMExplorer(penguins.data, shape=6)
explorer_error = explorer.som.quantization_error(penguins.data)
explorer.to_html("map.html")
explorer.close()

print(json.dumps({
    "file": somwidget.__file__,
    "node": shutil.which("node"),
    "numba": importlib.util.find_spec("numba") is not None,
    "backend": som.backend_,
    "errors": [som.quantization_error(penguins.data), explorer_error],
    "clusters": int(assigned["cluster"].max()) + 1,
    "triangles": len(mesh.load("triangle.obj").faces),
}))
"""


@pytest.fixture
def sources(tmp_path):
    return copy_sources(tmp_path / "sources")


def take_the_tour(environment, folder):
    """Use each part of the package, with nothing on PATH but the environment."""
    programs = environment / ("Scripts" if os.name == "nt" else "bin")
    (folder / "triangle.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")

    def run(program, *arguments):
        done = subprocess.run(
            [shutil.which(program, path=programs), *arguments],
            cwd=folder,
            env=os.environ | {"PATH": str(programs), "PYTHONPATH": ""},
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    assert "usage: somwidget" in run("somwidget", "--help")
    report = json.loads(run("python", "-c", TOUR))
    penguins = datasets.load("penguins").data
    expected = SOM(6, random_state=0).fit(penguins).quantization_error(penguins)
    assert Path(report["file"]).is_relative_to(environment)
    assert report["node"] is None
    assert report["errors"] == pytest.approx([expected, expected], rel=0.02)
    assert (report["clusters"], report["triangles"]) == (3, 1)
    assert (folder / "map.png").read_bytes().startswith(b"\x89PNG")
    assert "somwidget" in (folder / "map.html").read_text("utf-8")
    return report


def test_the_wheel_holds_the_whole_package_and_nothing_else(sources):
    with zipfile.ZipFile(build_wheel(sources)) as wheel:
        packed = [name for name in wheel.namelist() if ".dist-info/" not in name]
    files = [path for path in (sources / "somwidget").rglob("*") if path.is_file()]
    assert sorted(packed) == sorted(path.relative_to(sources).as_posix() for path in files)


@pytest.mark.parametrize("name", sorted(path.name for path in ROOT.glob("somwidget/static/*")))
def test_no_wheel_is_built_without_the_bundle(sources, name):
    (sources / "somwidget" / "static" / name).unlink()
    with pytest.raises(RuntimeError, match=name):
        build_wheel(sources)


def test_the_wheel_runs_on_the_lowest_dependencies(sources, tmp_path):
    environment = make_environment(tmp_path / "environment", OLDEST_PYTHON)
    lowest = ["--requirements", sources / "pyproject.toml", "--resolution", "lowest-direct"]
    uv("pip", "install", "--python", environment, build_wheel(sources), *lowest)
    assert take_the_tour(environment, tmp_path)["backend"] == "numba"


def test_a_git_url_runs_on_the_newest_python_without_numba_or_threads(sources, tmp_path):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Sources"]):
        subprocess.run(["git", *identity, *command], cwd=sources, check=True, capture_output=True)
    environment = make_environment(tmp_path / "environment", NEWEST_PYTHON)
    uv("pip", "install", "--python", environment, f"git+{sources.as_uri()}")
    uv("pip", "uninstall", "--python", environment, "numba", "llvmlite")
    report = take_the_tour(environment, tmp_path)
    assert (report["numba"], report["backend"]) == (False, "numpy")
