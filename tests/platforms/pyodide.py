"""Check that somwidget's dependencies resolve in Pyodide: `python -m tests.platforms.pyodide`.

Pyodide's npm package lists the compiled packages that it comes with. Every other dependency must
have a wheel of pure Python. Nothing is run.
"""

import json

from tests.installing import ROOT, read_from_npm
from tests.platforms.wheels import as_pins, require_wheels, resolve

RELEASE = "314.0.8"
TARGET = "wasm32-pyodide2025", "3.14"

if __name__ == "__main__":
    lock = json.loads(read_from_npm(f"pyodide@{RELEASE}", "package/pyodide-lock.json"))
    own = {name: package["version"] for name, package in lock["packages"].items()}
    chosen = resolve(*TARGET, ROOT / "pyproject.toml", "--constraints", "-", input=as_pins(own))
    others = {name: version for name, version in chosen.items() if name not in own}
    require_wheels(*TARGET, others)
    print(f"Pyodide {RELEASE} has {len(chosen) - len(others)} of the packages. These are pure:")
    print(", ".join(others))
