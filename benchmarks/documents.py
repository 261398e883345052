"""Documents: real docstrings, and made-up ones with the statistics of real text."""

import ast

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import TfidfTransformer


def docstrings(folder):
    """Return the docstrings of at least 12 words in a package's source, with their subpackage."""
    found = []
    for path in sorted(folder.rglob("*.py")):
        parts = path.relative_to(folder).parts
        for node in () if "tests" in parts else ast.walk(ast.parse(path.read_bytes())):
            text = isinstance(node, ast.FunctionDef | ast.ClassDef) and ast.get_docstring(node)
            if text and len(text.split()) >= 12:
                found.append((parts[0], text))
    return pd.DataFrame(found, columns=["package", "text"]).drop_duplicates("text")


def word_counts(n_documents, n_words, per_document=60, n_topics=50, seed=0):
    """Return counts with about `per_document` distinct words a row, and each row's main topic.

    Four words in ten are common to all topics. The others come from a main and a second topic,
    each with its own order of the vocabulary. All frequencies follow Zipf's law.
    """
    rng = np.random.default_rng(seed)
    orders = np.array([rng.permutation(n_words) for _ in range(n_topics + 1)], np.int32)
    zipf = np.cumsum(1 / (np.arange(n_words) + 2.7))
    main, second = rng.integers(n_topics, size=(2, n_documents), dtype=np.int32)
    lengths = (rng.lognormal(0, 0.5, n_documents) * 0.94 * per_document).astype(int) + 1
    rows = np.repeat(np.arange(n_documents, dtype=np.int32), lengths)
    words = np.empty_like(rows)
    for start in range(0, len(rows), 2**18):
        some = rows[start : start + 2**18]
        draws = rng.random(len(some))
        topics = np.where(draws < 0.4, n_topics, np.where(draws < 0.85, main[some], second[some]))
        ranks = np.searchsorted(zipf, rng.random(len(some)) * zipf[-1])
        words[start : start + 2**18] = orders[topics, ranks]
    return csr_array((np.ones(len(rows), np.float32), (rows, words)), (n_documents, n_words)), main


def tfidf(n_documents, n_words, **options):
    """Return those documents as TF-IDF rows of unit length, and each row's main topic."""
    counts, topics = word_counts(n_documents, n_words, **options)
    return csr_array(TfidfTransformer().fit_transform(counts)), topics
