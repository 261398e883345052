"""Time, memory and quality on sparse rows.

    python benchmarks/sparse_rows.py [memory] [growth] [text] [--one-thread]
    python benchmarks/peers.py benchmarks/sparse_rows.py peer [--one-thread]

The second line compares with sparse-som. "text" uses the docstrings of SciPy. With
--one-thread, times are processor seconds, which other work on the machine disturbs less.
"""

import resource
import sys
import time
from pathlib import Path

import numpy as np
import scipy
from documents import docstrings, tfidf
from scipy.sparse import csr_matrix
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import normalized_mutual_info_score
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier
from threadpoolctl import threadpool_limits
from timing import heading, line

from somwidget import SOM, SOMClassifier

N_DOCUMENTS, N_WORDS, SIDE = 30_000, 40_000, 29
ONE_THREAD = "--one-thread" in sys.argv
QUIET = {"verbose": False, "n_jobs": 1 if ONE_THREAD else None}
CLOCK = time.process_time if ONE_THREAD else time.perf_counter


def timed(call, *arguments):
    start = CLOCK()
    result = call(*arguments)
    return CLOCK() - start, result


def documents(n_documents=N_DOCUMENTS):
    """Return made-up documents, once the kernels for them are compiled."""
    X = tfidf(n_documents, N_WORDS)[0]
    SOM(4, epochs=3, **QUIET).fit(X[:2000])
    return X


def peak():
    """Return the most memory that this process has held, in GB."""
    unit = 1 if sys.platform == "darwin" else 1024
    return f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9:.2f}"


def memory():
    X = documents()
    heading(f"The default map, {X.nnz / N_DOCUMENTS:.0f} values a row", "Step", "s", "Peak GB")
    seconds, som = timed(SOM(**QUIET).fit, X)
    line("fit", f"{seconds:.1f}", peak())
    for step in (som.predict, som.exemplars, som.quality, som.segment):
        line(step.__name__, f"{timed(step, X)[0]:.1f}", peak())


def growth():
    X = documents(10 * N_DOCUMENTS)
    heading("Five epochs on every row", "Rows", "Stored values", "s")
    for rows in (X[:N_DOCUMENTS], X):
        seconds = timed(SOM(SIDE, epochs=5, subsample=False, **QUIET).fit, rows)[0]
        line(f"{rows.shape[0]:,}", f"{rows.nnz:,}", f"{seconds:.1f}")


def peer():
    import sparse_som

    def with_sparse_som(X):
        som = sparse_som.BSom(SIDE, SIDE, N_WORDS, sparse_som.topology.HEXA)
        with threadpool_limits(QUIET["n_jobs"]):  # which has to follow the import
            som.train(X)
        return som

    X = documents()
    heading("Beside sparse-som's batch training", "Fit", "s", "QE", "TE")
    fits = {
        "sparse-som, defaults": with_sparse_som,
        "somwidget, epochs=20, sigma=(7, 0.3)": SOM(epochs=20, sigma=(7, 0.3), **QUIET).fit,
        "somwidget, defaults": SOM(**QUIET).fit,
    }
    for name, fit in fits.items():
        seconds, som = timed(fit, csr_matrix(X))
        som = som if isinstance(som, SOM) else SOM.from_weights(som.codebook)
        errors = f"{som.quantization_error(X):.4f}", f"{som.topographic_error(X):.1%}"
        line(name, f"{seconds:.1f}", *errors)


def text():
    texts = docstrings(Path(scipy.__file__).parent)
    texts = texts[texts.groupby("package")["text"].transform("size") >= 50]
    X = TfidfVectorizer(stop_words="english", min_df=2).fit_transform(texts["text"])
    y = texts["package"].to_numpy()
    count = len(np.unique(y))
    heading(f"{X.shape[0]:,} docstrings of {count} subpackages of SciPy", "Method", "Score")
    som = SOM(verbose=False).fit(X)
    found = {
        f"cluster, {method}": som.cluster(count, method).ravel()[som.labels_]
        for method in ("auto", "graph", "ward")
    }
    found["k-means on rows"] = KMeans(count, random_state=0).fit_predict(X)
    for name, clusters in found.items():
        line(f"{name}: NMI", f"{normalized_mutual_info_score(y, clusters):.2f}")
    train, test, known, truth = train_test_split(X, y, random_state=0)
    for model in (
        SOMClassifier(verbose=False),
        SOMClassifier(supervision=0, verbose=False),
        KNeighborsClassifier(metric="cosine"),
        LogisticRegression(C=10),
    ):
        line(f"{model}: accuracy", f"{model.fit(train, known).score(test, truth):.3f}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (memory, growth, text, peer)}
    names = [name for name in sys.argv[1:] if name != "--one-thread"]
    for name in names or ["memory", "growth", "text"]:
        with threadpool_limits(QUIET["n_jobs"]):
            parts[name]()
