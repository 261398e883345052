"""Every public call of the estimators and of Segments, on small and large arrays and frames.

python benchmarks/calls.py [part of a call's name ...]
"""

import copy
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from timing import best_time, clustered, heading, line, ms

import somwidget
from somwidget import SOM, SizeSearch, SOMClassifier, SOMRegressor, TemporalSOM

SIZES = (1000, 100_000)
QUERIES = [
    *("predict", "match", "assign", "transform", "to_training_space", "anomaly_score", "hits"),
    *("quantization_error", "topographic_error", "score", "node_errors", "quality"),
    *("aggregate", "exemplars", "segment"),
]


def calls_on(n_rows, as_frame, folder):
    """Return each call by name, as a function without arguments."""
    rng, rows = np.random.default_rng(0), clustered(n_rows, 16).astype(np.float64)
    gappy = np.where(rng.random(rows.shape) < 0.1, np.nan, rows)
    amount, month = rows[:, 0] * rows[:, 1], rng.integers(12, size=n_rows)
    label = np.where(amount > 0, "high", "low")
    X, gappy = (pd.DataFrame(a).add_prefix("c") if as_frame else a for a in (rows, gappy))
    som, path = SOM(verbose=False).fit(X), folder / f"{n_rows}-{as_frame}.json"
    som.save(path)
    halfway = next(epoch for epoch in SOM().iter_fit(X) if epoch.index == 25)
    segments, temporal = som.segment(X, 5), TemporalSOM(epochs=5, verbose=False).fit(X)
    classifier, regressor = SOMClassifier().fit(X, label), SOMRegressor().fit(X, amount)
    return {
        "fit": lambda: SOM(verbose=False).fit(X),
        "fit, 10% gaps": lambda: SOM(verbose=False).fit(gappy),
        "fit, sphere": lambda: SOM(topology="sphere", verbose=False).fit(X),
        "fit, online, 5 epochs": lambda: SOM(algorithm="online", epochs=5, verbose=False).fit(X),
        "resume, from halfway": lambda: som.at(halfway).resume(X),
        "partial_fit": lambda: copy.copy(som).partial_fit(X),
        **{name: lambda name=name: getattr(som, name)(X) for name in QUERIES},
        "impute": lambda: som.impute(gappy),
        "label_nodes": lambda: som.label_nodes(X, label),
        "abundance": lambda: som.abundance(X, month),
        "trajectory, summary": lambda: som.trajectory(X).summary(),
        "umatrix": lambda: som.umatrix(expanded=True),
        "cluster": som.cluster,
        "prototype_table": som.prototype_table,
        "top_features": som.top_features,
        "save": lambda: som.save(path),
        "load": lambda: somwidget.load(path),
        "Segments.predict": lambda: segments.predict(X),
        "Segments.profile": lambda: segments.profile(X),
        "Segments.stability": lambda: som.segment(X, 5).stability(X),
        "Segments.report": lambda: som.segment(X, 5).report(X, folder / "report.html"),
        "SOMClassifier.fit": lambda: SOMClassifier().fit(X, label),
        "SOMClassifier.predict_proba": lambda: classifier.predict_proba(X),
        "SOMRegressor.fit": lambda: SOMRegressor().fit(X, amount),
        "SOMRegressor.predict": lambda: regressor.predict(X),
        "SizeSearch.fit": lambda: SizeSearch(SOM()).fit(X),
        "TemporalSOM.fit, 5 epochs": lambda: temporal.fit(X),
        "TemporalSOM.predict": lambda: temporal.predict(X),
    }


def main(wanted):
    inputs = [(n_rows, as_frame) for n_rows in SIZES for as_frame in (False, True)]
    titles = [f"{n_rows:,} rows, {'frame' if as_frame else 'array'}" for n_rows, as_frame in inputs]
    heading("Every call on 16 columns, in ms", "Call", *titles)
    with tempfile.TemporaryDirectory() as folder:
        columns = [calls_on(*case, Path(folder)) for case in inputs]
        for name in columns[0]:
            if not wanted or any(part in name for part in wanted):
                line(name, *(ms(best_time(calls[name], 0.05, 0)[0]) for calls in columns))


if __name__ == "__main__":
    main(sys.argv[1:])
