"""Build and install the package as a user's tools would, away from the checkout."""

import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]


def uv(*arguments, **options):
    """Run uv and return what it printed; raise RuntimeError with its message if it fails."""
    command = [sys.executable, "-m", "uv", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False, **options)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return done.stdout


def copy_sources(folder):
    """Copy what a build may use into `folder`. The front end's sources are not among it."""
    caches = shutil.ignore_patterns("__pycache__")
    shutil.copytree(ROOT / "somwidget", folder / "somwidget", ignore=caches)
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    return folder


def build_wheel(sources):
    """Build a source distribution, then a wheel from that, and return the wheel's path."""
    uv("build", "--python", sys.executable, cwd=sources)
    return next((sources / "dist").glob("*.whl"))


def read_from_npm(package, member):
    """Return one file of an npm package, without installing it."""
    with tempfile.TemporaryDirectory() as folder:
        command = [shutil.which("npm") or "npm", "pack", "--silent", package]
        packed = subprocess.check_output(command, cwd=folder, text=True).strip()
        with tarfile.open(Path(folder, packed)) as archive:
            return archive.extractfile(member).read()


def make_environment(folder, version):
    """Create an environment with that Python, or with this one if the machine lacks it."""
    create = ["venv", "--no-project", "--no-python-downloads", folder, "--python"]
    try:
        uv(*create, version, env=os.environ | {"PYENV_VERSION": version})
    except RuntimeError:
        uv(*create, sys.executable)
    return folder
