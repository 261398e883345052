"""Run the engine's tests as on Arm Linux or on Windows, from x86 Linux.

`python -m tests.platforms.emulate arm`, or `windows`. Further arguments replace the choice of
tests. It needs micromamba, and Debian's qemu-user-static and libc6-arm64-cross, or wine and wine64.
"""

import os
import shutil
import subprocess
import sys

from tests.installing import ROOT, uv
from tests.platforms.wheels import PLATFORMS

PYTHON = "3.12"
TEST_TOOLS = ["hypothesis", "pytest"]
# Emulation compiles slowly, so Arm runs each kind of kernel and not each variant of it.
ARM_TESTS = [
    "tests/engine/test_reference.py",
    "tests/engine/test_temporal.py",
    "tests/engine/test_threads.py::test_training_ahead_changes_no_epoch",
    "tests/engine/test_threads.py::test_workers_leave_when_the_work_is_done",
    "tests/engine/test_kernels.py::test_training_agrees_with_gaps",
    "tests/engine/test_kernels.py::test_bounds_never_change_a_match",
    "tests/engine/test_kernels.py::test_a_basis_never_changes_a_match",
    "tests/engine/test_kernels.py::test_nodes_too_close_for_the_screen_are_told_apart",
]
# What differs on Windows is threads, processes and files.
WINDOWS_TESTS = [
    *(test for test in ARM_TESTS if "test_threads" not in test),
    *(f"tests/engine/test_{name}.py" for name in ("threads", "process", "resume", "training")),
]


def run(*command, **environment):
    """Run a command through pipes, since Python under Wine cannot use redirected files."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, cwd=ROOT, env=os.environ | environment, **pipes) as process:
        while output := process.stdout.read1():
            sys.stdout.buffer.write(output)
            sys.stdout.flush()
    return process.returncode


def need(*programs):
    if missing := [program for program in programs if not shutil.which(program)]:
        sys.exit(f"This needs {' and '.join(missing)} on PATH; see docs/hosts.md.")


def install(folder, conda_platform, platform, packages):
    """Put another platform's Python in `folder`, and its wheels in the subfolder `packages`."""
    create = ["micromamba", "create", "--yes", "--quiet", "--channel", "conda-forge"]
    if not (folder / "conda-meta").exists():
        where = ["--prefix", folder, "--platform", conda_platform]
        subprocess.run([*create, *where, f"python={PYTHON}"], check=True)
    target = ["--python-platform", platform, "--python-version", PYTHON, "--only-binary", ":all:"]
    wanted = ["--requirements", ROOT / "pyproject.toml", *TEST_TOOLS]
    uv(
        "pip",
        "install",
        "--python",
        sys.executable,
        "--target",
        folder / packages,
        *target,
        *wanted,
    )


def arm(tests):
    need("micromamba", "qemu-aarch64-static")
    folder = ROOT / ".venv-arm"
    install(folder, "linux-aarch64", PLATFORMS["Arm Linux"], f"lib/python{PYTHON}/site-packages")
    # These describe the real processor, and would mislead the emulated one's BLAS.
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(name, None)
    emulator = ["qemu-aarch64-static", "-cpu", "neoverse-n1", "-L", "/usr/aarch64-linux-gnu"]
    return run(*emulator, folder / "bin" / "python", *pytest(tests or ARM_TESTS))


def windows(tests):
    need("micromamba", "wine", "winecfg")
    folder = ROOT / ".venv-windows"
    install(folder, "win-64", PLATFORMS["Windows"], "Lib/site-packages")
    (folder / "DLLs" / "_wmi.pyd").unlink(missing_ok=True)  # Wine cannot answer its queries
    wine = {
        "WINEPREFIX": str(folder / "wine"),
        "WINEDEBUG": "-all",
        "WINEDLLOVERRIDES": "ucrtbase=n,b",  # Microsoft's C library, which NumPy needs
    }
    run("winecfg", "-v", "win10", **wine)
    return run("wine", folder / "python.exe", *pytest(tests or WINDOWS_TESTS), **wine)


def pytest(tests):
    return ["-m", "pytest", "-q", "-p", "no:cacheprovider", "--durations=10", *tests]


if __name__ == "__main__":
    sys.exit({"arm": arm, "windows": windows}[sys.argv[1]](sys.argv[2:]))
