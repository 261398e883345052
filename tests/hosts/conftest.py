import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.browser.harness.fixtures import *  # noqa: F403
from tests.installing import build_wheel, copy_sources, uv


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    return build_wheel(copy_sources(tmp_path_factory.mktemp("sources")))


@pytest.fixture(scope="session")
def kernel_env(wheel, tmp_path_factory):
    """Make Python import somwidget from a freshly installed wheel, and `probe` beside it."""
    site = tmp_path_factory.mktemp("site")
    uv("pip", "install", "--python", sys.executable, "--no-deps", "--target", site, wheel)
    shutil.copy(Path(__file__).with_name("probe.py"), site)
    return {"PYTHONPATH": os.fspath(site)}
