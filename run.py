"""Set up somwidget in .venv, then open the quick start or run the tests."""

from __future__ import annotations

import argparse
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import IO

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
BUNDLE = ROOT / "somwidget" / "static"
QUICK_START = "notebooks/01_quick_start.ipynb"
EVERY_EXTRA = ["--editable", ".", "--requirements", "pyproject.toml", "--all-extras"]
MATRIX = {
    "lowest": ("3.11", [*EVERY_EXTRA, "--resolution", "lowest-direct"]),
    "3.12": ("3.12", EVERY_EXTRA),
    "3.13": ("3.13", EVERY_EXTRA),
    "3.14": ("3.14", EVERY_EXTRA),
}
PLATFORM_CHECKS = {
    "wheels": ["tests.platforms.wheels"],
    "pyodide": ["tests.platforms.pyodide"],
    "arm": ["tests.platforms.emulate", "arm"],
    "windows": ["tests.platforms.emulate", "windows"],
}


def lab(*options: str) -> int:
    """Open the quick start in JupyterLab, passing it any further options. Needs only Python."""
    # Compiled now, so that the first cell does not pay for it.
    install_once("lab", ["--editable", ".[notebooks]", "--compile-bytecode"])
    as_root = ["--allow-root"] if is_root() else []
    command = [python(), "-m", "jupyterlab", QUICK_START, "--notebook-dir=.", *as_root, *options]
    # As if the environment were activated, so that `!pip` in a cell installs into it.
    path = os.pathsep.join([str(Path(python()).parent), *os.get_exec_path()])
    with subprocess.Popen(command, cwd=ROOT, env={**os.environ, "PATH": path}) as server:
        while True:
            try:
                return server.wait()
            except KeyboardInterrupt:
                continue  # JupyterLab got the same Ctrl-C and asks whether to stop


def test() -> int:
    """Run every check and test, those in a browser included. Also needs Node 20 or later."""
    npm = shutil.which("npm") or sys.exit("The tests need Node 20 or later: https://nodejs.org")
    install_once("test", [*EVERY_EXTRA, "--group", "dev"])
    install_programs()
    run(npm, "ci", "--no-audit", "--no-fund")
    # First and alone, because the other steps read the files that it writes.
    bundle_is_current = rebuild_bundle(npm)
    return run_steps(
        {
            **pytest_steps("tests", VENV),
            "ruff check": [python(), "-m", "ruff", "check"],
            "ruff format": [python(), "-m", "ruff", "format", "--check"],
            "mypy": [python(), "-m", "mypy"],
            "Biome and tsc": [npm, "run", "check"],
            "node tests": [npm, "test"],
        },
        failed=[] if bundle_is_current else ["the bundle was stale; commit the rebuilt one"],
    )


def matrix(*names: str) -> int:
    """Test other versions and platforms: all of them, or those named. It takes hours."""
    known = [*PLATFORM_CHECKS, *MATRIX]
    if unknown := set(names).difference(known):
        sys.exit(f"The matrix has {', '.join(known)}, and no {', '.join(sorted(unknown))}.")
    install_once("test", [*EVERY_EXTRA, "--group", "dev"])
    steps = {}
    for name in names or known:
        if name in PLATFORM_CHECKS:
            steps[name] = [python(), "-m", *PLATFORM_CHECKS[name]]
        else:
            steps.update(pytest_steps(name, make_environment(name)))
    return run_steps(steps, failed=[])


def make_environment(name: str) -> Path:
    """Install one Python and one choice of versions from `MATRIX`, and return its folder."""
    version, requirements = MATRIX[name]
    folder = ROOT / f".venv-{name}"
    install_programs()
    os.environ["PYENV_VERSION"] = version  # pyenv's shims refuse any other version
    run(python(), "-m", "uv", "venv", "--clear", "--python", version, folder)
    install(folder, requirements)
    # The test tools must not drag the versions under test upwards.
    pins = folder / "pins.txt"
    with pins.open("w") as file:
        freeze = ["pip", "freeze", "--exclude-editable", "--python", str(folder)]
        run(python(), "-m", "uv", *freeze, stdout=file)
    install(folder, ["--group", "test", "--constraints", str(pins)])
    return folder


def pytest_steps(name: str, folder: Path) -> dict[str, list[str]]:
    """Split the tests in three, of which those in a browser share one server."""
    pytest = [python(folder), "-m", "pytest", "-q", "--durations=10", "-m"]
    return {
        f"{name} in a browser": [*pytest, "browser"],
        f"{name} of the engine": [*pytest, "not browser", "tests/engine"],
        f"{name} of the rest": [*pytest, "not browser", "--ignore", "tests/engine"],
    }


def run_steps(steps: dict[str, list[str]], failed: list[str]) -> int:
    """Run two steps at a time, print each one's output whole, and return the exit status."""

    def run_step(name: str) -> None:
        print(f"== {name}: started", flush=True)
        start = time.monotonic()
        done = subprocess.run(
            steps[name], cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False
        )
        verdict = "FAILED" if done.returncode else "passed"
        title = f"\n== {name}: {verdict} in {time.monotonic() - start:.0f} s\n"
        sys.stdout.buffer.write(title.encode() + done.stdout)
        sys.stdout.buffer.flush()
        if done.returncode:
            failed.append(name)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(run_step, steps))
    print(f"\nFailed: {', '.join(failed)}" if failed else "\nEverything passed.")
    return 1 if failed else 0


def rebuild_bundle(npm: str) -> bool:
    """Build the front end and say whether the bundle was already up to date."""

    def contents() -> dict[Path, bytes]:
        return {path: path.read_bytes() for path in BUNDLE.glob("*")}

    before = contents()
    run(npm, "run", "build")
    return contents() == before


def install_once(purpose: str, requirements: list[str]) -> None:
    """Install into .venv, unless that was done for this pyproject.toml; so reruns work offline."""
    stamp = VENV / f"installed-for-{purpose}"
    wanted = os.fsencode(ROOT) + b"\n" + (ROOT / "pyproject.toml").read_bytes()
    if stamp.exists() and stamp.read_bytes() == wanted:
        return
    print(f"Installing into {VENV}", flush=True)
    if not succeeds(python(), "--version"):
        run(sys.executable, "-m", "venv", VENV)
    if not succeeds(python(), "-m", "uv", "--version"):
        run(python(), "-m", "ensurepip", stdout=subprocess.DEVNULL)
        run(python(), "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "uv")
    install(VENV, requirements)
    stamp.write_bytes(wanted)


def install(folder: Path, requirements: list[str]) -> None:
    """Install packages into the environment in `folder`."""
    run(python(), "-m", "uv", "pip", "install", "--quiet", "--python", folder, *requirements)


def install_programs() -> None:
    """Get a browser if there is none: Debian's in a container, else Playwright's own."""
    find = "from tests.browser.harness import find_chromium; assert find_chromium()"
    missing = [] if succeeds(python(), "-c", find) else ["chromium"]
    if is_root() and Path("/etc/dpkg/origins/default").resolve().name == "debian":
        missing += [] if shutil.which("ffmpeg") else ["ffmpeg"]
        if missing:
            run("apt-get", "update", "-qq")
            run("apt-get", "install", "-qq", *missing, "fonts-dejavu-core", "fonts-liberation")
    elif missing:
        run(python(), "-m", "playwright", "install", "chromium")


def python(folder: Path = VENV) -> str:
    """Return the interpreter of the environment in `folder`."""
    return str(folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))


def is_root() -> bool:
    """Say whether this is the superuser, as it usually is in a container."""
    return hasattr(os, "geteuid") and os.geteuid() == 0


def succeeds(*command: str) -> bool:
    """Say whether a command exists and exits with 0."""
    if not shutil.which(command[0]):
        return False
    return subprocess.run(command, cwd=ROOT, capture_output=True, check=False).returncode == 0


def run(*command: str | Path, stdout: IO[str] | int | None = None) -> None:
    """Run a set-up command, and stop if it fails."""
    if subprocess.run(command, cwd=ROOT, stdout=stdout, check=False).returncode:
        sys.exit(f"Set-up failed at: {' '.join(map(str, command))}")


def main() -> int:
    """Run the command named on the command line."""
    if sys.version_info < (3, 11):  # noqa: UP036 (this script runs before anything is installed)
        sys.exit(f"somwidget needs Python 3.11 or later; this is {sys.version.split()[0]}.")
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    for command in (lab, test, matrix):
        commands.add_parser(command.__name__, help=command.__doc__).set_defaults(command=command)
    known, options = parser.parse_known_args()
    status: int = (
        parser.parse_args().command() if known.command is test else known.command(*options)
    )
    return status


if __name__ == "__main__":
    sys.exit(main())
