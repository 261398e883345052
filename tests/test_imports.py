"""Imports run one way: a module may use only its own package and the layers before it."""

import ast
import re
import sys
import tomllib
from graphlib import TopologicalSorter
from importlib.metadata import packages_distributions
from pathlib import Path

import somwidget

PACKAGE = Path(somwidget.__file__).parent
# A module takes the layer of its own name, or else that of its package.
LAYERS = [
    {"__version__", "_types", "_palette", "_progress"},
    {"_core.distances", "_sparse_rows"},
    {"_core.metrics", "_core.lattice", "datasets"},
    {"_backends", "mesh"},
    {"_input"},
    {"features", "_encoding"},
    {"projection"},
    {"analysis"},
    {"_core"},
    {"_supervised"},
    {"_fitted_attributes", "_persistence"},
    {"_code", "_mapped_rows", "_shaped_results"},
    {"_segments", "_group_tables", "_measures"},
    {"segments"},
    {"_group_queries"},
    {"_fitted_map"},
    {"som"},
    {"_supervised_som"},
    {"classifier", "regressor", "temporal"},
    {"loading", "size_search"},
    {"plot"},
    {"cli", "explorer"},
    {"__init__", "__main__"},
]
RANK = {name: rank for rank, layer in enumerate(LAYERS) for name in layer}


def layer_of(module):
    return ".".join(module[:2]) if ".".join(module[:2]) in RANK else module[0]


def imports():
    """Yield each module with each thing that it imports, as tuples of names."""
    for path in PACKAGE.rglob("*.py"):
        module = path.relative_to(PACKAGE).with_suffix("").parts
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom):
                base = module[: -node.level] if node.level else ("",)
                base += tuple(node.module.split(".")) if node.module else ()
                yield from ((module, (*base, alias.name)) for alias in node.names)
            elif isinstance(node, ast.Import):
                yield from ((module, ("", *alias.name.split("."))) for alias in node.names)


def test_no_module_imports_from_a_later_layer():
    upward = [
        (module, target)
        for module, target in imports()
        if target[0]
        and layer_of(target) != layer_of(module)
        and RANK[layer_of(target)] >= RANK[layer_of(module)]
    ]
    assert upward == []


def test_there_is_no_cycle_within_a_package():
    modules = {module for module, _ in imports()}
    graph = {module: set() for module in modules}
    for module, target in imports():
        graph[module] |= {target, target[:-1]} & modules - {module}
    assert len(list(TopologicalSorter(graph).static_order())) == len(modules)


def test_outside_libraries_stay_in_their_packages():
    homes = {"numba": "_backends", "llvmlite": "_backends", "trimesh": "mesh"}
    homes |= dict.fromkeys(["anywidget", "ipywidgets", "bqplot", "pythreejs"], "explorer")
    strays = [
        (module, target)
        for module, target in imports()
        if not target[0] and homes.get(target[1], module[0]) != module[0]
    ]
    assert strays == []


def test_every_outside_library_is_declared():
    project = tomllib.loads((PACKAGE.parent / "pyproject.toml").read_text("utf-8"))["project"]
    extras = [line for lines in project["optional-dependencies"].values() for line in lines]
    declared = {re.match(r"[\w-]+", line)[0] for line in project["dependencies"] + extras}
    used = {target[1] for _, target in imports() if not target[0]} - sys.stdlib_module_names
    sources = packages_distributions()
    assert [name for name in used if not declared & {*map(str.lower, sources.get(name, []))}] == []
