"""Check that an install needs no compiler on any platform: `python -m tests.platforms.wheels`."""

import itertools
import sys
from concurrent.futures import ThreadPoolExecutor

from tests.installing import ROOT, uv

PLATFORMS = {
    "Windows": "x86_64-pc-windows-msvc",
    "Windows on Arm": "aarch64-pc-windows-msvc",
    "Intel Mac": "x86_64-apple-darwin",
    "Apple silicon": "aarch64-apple-darwin",
    "x86 Linux": "x86_64-manylinux_2_28",
    "Arm Linux": "aarch64-manylinux_2_28",
}
PYTHONS = ["3.11", "3.12", "3.13", "3.14"]


def resolve(platform, python, *arguments, **options):
    """Return the version of each package that an install would choose, by name."""
    target = ["--python-platform", platform, "--python-version", python]
    pins = uv("pip", "compile", "--no-header", "--no-annotate", *target, *arguments, **options)
    return dict(line.split("==") for line in pins.split())


def as_pins(versions):
    return "\n".join(map("==".join, versions.items()))


def require_wheels(platform, python, versions):
    """Raise RuntimeError unless each of these versions, just resolved, has a wheel."""
    wheels = ["--only-binary", ":all:", "--no-deps", "--offline"]
    resolve(platform, python, "-", *wheels, input=as_pins(versions))


def resolve_to_wheels(platform, python, *extras):
    """Resolve somwidget freely, since pip does not go back to an older release for a wheel."""
    chosen = resolve(platform, python, ROOT / "pyproject.toml", *extras)
    require_wheels(platform, python, chosen)
    return chosen


def check(name, python):
    """Print whether somwidget needs only wheels, alone and with its notebooks. Return that."""
    try:
        numba = resolve_to_wheels(PLATFORMS[name], python).get("numba", "left out")
        if (name, python) != ("Windows on Arm", "3.11"):  # JupyterLab needs PyYAML's missing wheel
            resolve_to_wheels(PLATFORMS[name], python, "--extra", "notebooks")
    except RuntimeError as error:
        print(f"{name}, Python {python}: {error}")
        return False
    print(f"{name}, Python {python}: wheels alone, numba {numba}")
    return True


if __name__ == "__main__":
    with ThreadPoolExecutor(4) as pool:  # most of the time goes into waiting for the index
        checks = [pool.submit(check, *target) for target in itertools.product(PLATFORMS, PYTHONS)]
    sys.exit(not all(done.result() for done in checks))
