"""Public docstrings give every parameter and the result. pytest runs their examples."""

import inspect
import re
from operator import attrgetter

import pytest

import somwidget

WITH_EXAMPLES = """
    SOM SOM.fit SOM.predict SOM.assign SOM.cluster SOM.segment SOM.impute SOM.anomaly_score
    SOM.umatrix SOM.hits SOM.quality SOM.save SOMClassifier SOMClassifier.predict_proba SOMRegressor
    TemporalSOM SizeSearch SOMExplorer Segments Segments.profile Segments.rename Trajectory load
    datasets.load features.FeatureExtractor mesh.sample plot.overview plot.umatrix
"""


def public_callables(module):
    """Yield a module's public functions, classes and methods, and those of its public modules."""
    for value in (getattr(module, name) for name in module.__all__):
        if inspect.ismodule(value):
            yield from public_callables(value)
        elif callable(value):
            yield value
        for base in getattr(value, "__mro__", ()):
            if base.__module__.startswith("somwidget"):
                members = (getattr(value, name) for name in vars(base) if name[0] != "_")
                for member in filter(inspect.isroutine, members):
                    # scikit-learn adds methods of its own to each estimator.
                    if getattr(member, "__module__", "").startswith("somwidget"):
                        yield getattr(member, "__func__", member)


def section(value, title):
    found = re.search(rf"(?ms)^(?:{title})\n-+\n(.*?)(?=^\w+\n-+$|\Z)", inspect.getdoc(value) or "")
    return found[1] if found else ""


def documented(value, title):
    entries = re.findall(r"(?m)^([\w*, ]+?)(?: :.*)?$", section(value, title))
    return {name.strip(" *") for entry in entries if entry[0] != " " for name in entry.split(",")}


def faults(value):
    signature = inspect.signature(value)
    names, given = set(signature.parameters) - {"self", "cls"}, documented(value, "Parameters")
    if not inspect.isclass(value):
        has_result = signature.return_annotation not in (None, "None")
        if has_result and not section(value, "Returns|Yields"):
            yield "has no Returns section"
        yield from (f"has no parameter {name}" for name in given - names)
    elif "The other parameters are those of `SOM`" in value.__doc__:
        given |= documented(somwidget.SOM, "Parameters")
    else:
        given |= documented(value, "Attributes")
    yield from (f"does not describe {name}" for name in names - given)


def test_every_parameter_and_result_is_described():
    values = set(public_callables(somwidget))
    assert {somwidget.SOM, somwidget.SOM.hits, somwidget.plot.umatrix} <= values
    assert sorted(f"{value.__qualname__} {one}" for value in values for one in faults(value)) == []


@pytest.mark.parametrize("name", WITH_EXAMPLES.split())
def test_the_main_calls_have_an_example(name):
    assert ">>> " in section(attrgetter(name)(somwidget), "Examples")
