"""What a finished fit keeps of its rows, beside the codebook."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .._backends import get_backend
from .._backends.protocol import NodeSums
from .._input import Source
from .._input.sample_weights import counted_rows, total_repeats
from .._types import Array, Floats
from ..analysis.clusters import Links
from ..analysis.linkage import FEATURE_COUNTS, Linkage, link_nodes
from .codebook import Codebook
from .passes import UnitPairs
from .sparse import node_means


@dataclass(frozen=True, eq=False)
class LazyLinkage:
    """A sample of the training rows, from which the linkage is worked out when first needed."""

    codebook: Codebook
    sample: Array

    def __reduce__(self) -> tuple[Any, ...]:
        # A pickled map must not take rows along.
        return (type(None), ()) if self.found is None else (Linkage, tuple(self.found))

    @cached_property
    def found(self) -> Linkage | None:
        """The linkage, or None if the rows are not points in a plane or in space."""
        codebook, space = self.codebook, self.codebook.space
        is_dense = isinstance(self.sample, np.ndarray)
        if not is_dense or space.width not in FEATURE_COUNTS or space.metric.aligns:
            return None
        backend = get_backend(codebook.backend)
        rows = codebook.prepare(self.sample, backend)
        best = codebook.search(rows, backend).best
        is_complete = (best >= 0) & np.isfinite(rows.values).all(axis=1)
        return link_nodes(rows.values[is_complete], best[is_complete])


def node_links(source: Source, codebook: Codebook, sums: NodeSums, pairs: UnitPairs) -> Links:
    """Return the summaries by node, counting weighted rows as the map's size does."""
    counts, hits, weights = pairs.counts, sums.hits, source.weights
    one_row = 1.0
    if weights is not None:
        share = counted_rows(source) / total_repeats(source)
        if share == 1 and (weights == np.floor(weights)).all():
            counts, hits = counts.astype(np.int64), hits.astype(np.int64)
        else:
            counts, hits, one_row = counts * share, hits * share, float(weights.max())
    errors = sums.errors / np.where(sums.hits > 0, sums.hits, 1) / codebook.space.unit
    nodes = np.column_stack(np.divmod(pairs.keys, len(codebook.nodes)))
    return Links(nodes, counts, hits, errors, _means(codebook, sums, one_row))


def note_rows_without_node(source: Source, codebook: Codebook, sums: NodeSums) -> list[str]:
    """Return a note on the rows that have no node, if there are any."""
    n_rows = round(total_repeats(source) - float(sums.hits.sum()))
    subject = "1 row has" if n_rows == 1 else f"{n_rows:,} rows have"
    lack = "no measurement or no direction" if codebook.space.needs_direction else "no measurement"
    return [f"{subject} {lack}, and so no node (−1)."] if n_rows else []


def _means(codebook: Codebook, sums: NodeSums, one_row: float) -> Floats | None:
    """Return the mean row of each node; its weight where that could give away a single row."""
    if codebook.space.metric.aligns:
        return None
    if not isinstance(sums.sums, np.ndarray):
        return node_means(codebook, sums, one_row)
    means = np.where(
        sums.counts > one_row, sums.sums / np.maximum(sums.counts, one_row), codebook.nodes
    )
    return codebook.space.to_training(means)
