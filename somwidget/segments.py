"""Named groups of a map's nodes, to edit, profile, test, report and apply to new rows."""

import copy
import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ._input import is_dask
from ._input.wording import listing, quote, shorten
from ._mapped_rows import MappedRows
from ._persistence import save
from ._persistence.files import write_atomically
from ._persistence.segments import Edit, Recipe, Refits, SegmentFields
from ._segments.findings import NOT_TESTED, groups_finding, stability_notes
from ._segments.naming import name_segments
from ._segments.stability import StabilityTest, mean_overlaps, verdict
from ._segments.traits import SegmentSample
from ._types import Floats, Ints, TableLike
from .analysis.clusters import MAX_CLUSTERS, has_real_groups
from .analysis.profiles import ALL_ROWS


class Segments:
    """Named groups of a map's nodes. `SOM.segment` finds them, and every edit returns new ones.

    Parameters
    ----------
    som : SOM
        A fitted map. The segments keep a copy, which a later fit does not change.
    nodes : array of shape (rows, cols)
        Each node's segment, as a position in `names`.
    names : list of str

    Examples
    --------
    >>> from somwidget import SOM
    >>> people = pd.DataFrame({"age": [21, 24, 22, 25, 61, 64, 67, 63]})
    >>> segments = SOM().fit(people).segment(people, 2).rename({"low age": "young"})
    >>> segments.predict(pd.DataFrame({"age": [30, 70]})).tolist()
    ['young', 'high age']
    >>> segments.profile(people)["young"].tolist()
    [4.0, 23.0]
    """

    def __init__(self, som: Any, nodes: Any, names: Sequence[str]) -> None:
        if not hasattr(type(som), "lattice_"):
            raise TypeError(f"som must be a fitted map, got {type(som).__name__}.")
        self._names = _check_names(names)
        self._nodes = _check_segments(nodes, som.lattice_.shape, self._names)
        self._som = _copy_map(som)
        self._recipe: Recipe | None = None
        # Refits do not depend on edits, so all versions of these segments share them.
        self._test: StabilityTest | Refits | None = None

    @classmethod
    def _find(cls, rows: MappedRows, n_clusters: int | None, method: str) -> "Segments":
        nodes = rows.som.cluster(n_clusters, method)
        sample = SegmentSample(rows, nodes, int(nodes.max()) + 1)
        segments = cls(rows.som, nodes, name_segments(sample, sample.traits()))
        asked = None if n_clusters is None else int(n_clusters)
        segments._recipe = Recipe(asked, method, segments._names)
        test = StabilityTest(rows, segments._som, sample.n_segments, method)
        segments._test = test if test.is_quick else None
        return segments

    @classmethod
    def _from_fields(cls, som: Any, fields: SegmentFields) -> "Segments":
        segments = cls(som, fields.nodes, fields.names)
        segments._recipe, segments._test = fields.recipe, fields.refits
        return segments

    @property
    def som(self) -> Any:
        """A copy of the fitted map."""
        return _copy_map(self._som)

    @property
    def nodes(self) -> Ints:
        """Each node's segment as a position in `names`, shape (rows, cols); read-only."""
        nodes = self._nodes.view()
        nodes.flags.writeable = False
        return nodes

    @property
    def names(self) -> list[str]:
        """The name of each segment."""
        return list(self._names)

    @property
    def notes(self) -> list[str]:
        """What to know before relying on the segments, as sentences.

        They say if the data has no real groups, and which segments are unstable. The first look
        runs the refits of `stability` on the rows that were segmented, unless that would be slow.
        """
        found = self._own_stability
        notes = [" ".join(groups_finding(False))] if self._has_groups is False else []
        return notes + ([NOT_TESTED] if found is None else stability_notes(self._names, found))

    def rename(self, mapping: Mapping[Any, str]) -> "Segments":
        """Return the segments with other names.

        Parameters
        ----------
        mapping : dict
            From a segment's name, or its position in `names`, to its new name.

        Returns
        -------
        Segments

        Examples
        --------
        >>> from somwidget import SOM
        >>> people = pd.DataFrame({"age": [21, 24, 22, 25, 61, 64, 67, 63]})
        >>> segments = SOM().fit(people).segment(people, 2)
        >>> sorted(segments.rename({"low age": "young", "high age": "old"}).names)
        ['old', 'young']
        """
        if not isinstance(mapping, Mapping):
            raise TypeError(f"rename takes a dict from old names to new, got {quote(mapping)}.")
        names, positions = self.names, self._distinct_positions(mapping)
        for position, name in zip(positions, mapping.values(), strict=True):
            names[position] = name
        checked = _check_names(names)
        changes = {self._names[k]: checked[k] for k in positions}
        return self._edited(self._nodes, checked, ("rename", changes))

    def merge(self, a: str | int, b: str | int) -> "Segments":
        """Return the segments with `b` made part of `a`, which keeps its name.

        Parameters
        ----------
        a, b : str or int
            Two segments, by name or by position in `names`.

        Returns
        -------
        Segments
        """
        kept, gone = self._distinct_positions([a, b])
        nodes = np.where(self._nodes == gone, kept, self._nodes)
        return self._edited(nodes, self._names, ("merge", self._names[kept], self._names[gone]))

    def move(self, nodes: Any, to: str | int) -> "Segments":
        """Return the segments with some nodes in another one. A segment left empty is dropped.

        Parameters
        ----------
        nodes : int, list of int, or array of bool with shape (rows, cols)
            The nodes, as `SOM.predict` numbers them.
        to : str or int
            A segment, by name or position, or the name of a new one.

        Returns
        -------
        Segments
        """
        moved = _check_nodes(nodes, self._nodes.shape)
        is_new = isinstance(to, str) and to not in self._names
        names = _check_names([*self._names, to]) if is_new else self._names
        target = len(names) - 1 if is_new else self._position(to)
        changed = self._nodes.copy()
        changed.flat[moved] = target
        return self._edited(changed, names, ("move", moved.tolist(), names[target]))

    def predict(self, X: TableLike, *, lengths: Any = None) -> Any:
        """Return each row's segment.

        Parameters
        ----------
        X : table
            Rows with the columns that the map was trained on.
        lengths : array of int, optional
            The number of rows in each sequence, for a `TemporalSOM`.

        Returns
        -------
        Series
            The names as a categorical on the index of `X`, missing where a row has no value.
            For a Dask collection it is a lazy Dask Series.
        """
        if is_dask(X):
            return self._predict_lazily(X)
        rows = MappedRows(self._som, X, lengths)
        return self._named(rows.nodes, rows.source.index)

    def profile(
        self, X: TableLike, *, lengths: Any = None, sample_weight: Any = None
    ) -> pd.DataFrame:
        """Return what the rows of each segment are like, in every column, trained on or not.

        Parameters
        ----------
        X : table
            Rows with the columns that the map was trained on, and any others.
        lengths : array of int, optional
            The number of rows in each sequence, for a `TemporalSOM`.
        sample_weight : array, Series or the name of a column of X, optional
            How many rows each row counts as.

        Returns
        -------
        DataFrame
            A column for each segment, and "all" for all rows, also those without a segment. The
            row "size" counts rows. A column of numbers has a row with its mean, and a category a
            row for each level, such as ``island=Biscoe``, with its share. Gaps are skipped. Dates
            are in years and durations in seconds; free text has no row.

        Examples
        --------
        >>> from somwidget import SOM
        >>> people = pd.DataFrame({"age": [21, 24, 22, 25, 61, 64, 67, 63]})
        >>> segments = SOM().fit(people).segment(people, 2)
        >>> segments.profile(people)["low age"].to_dict()
        {'size': 4.0, 'age': 23.0}
        """
        rows = MappedRows(self._som, X, lengths, sample_weight)
        return rows.profile(self._nodes, len(self)).table(self._names)

    def stability(
        self, X: TableLike, *, lengths: Any = None, sample_weight: Any = None
    ) -> "pd.Series[float]":
        """Return how well each segment comes back when the map is trained again.

        The map is refitted and divided on 20 bootstrap resamples, the same ones at every call. At
        most 10,000 evenly spread rows are used, and down to 1,000 of a wide table.

        Parameters
        ----------
        X : table
            Rows with the columns that the map was trained on.
        lengths : array of int, optional
            The number of rows in each sequence, for a `TemporalSOM`.
        sample_weight : array, Series or the name of a column of X, optional
            How many rows each row counts as.

        Returns
        -------
        Series
            By segment, the mean Jaccard overlap with its best match, from 0 to 1. From 0.75 a
            segment is stable, and below 0.6 unstable. It is NaN for one without rows.
        """
        overlaps = self._overlaps(self._refit(MappedRows(self._som, X, lengths, sample_weight)))
        return pd.Series(overlaps, pd.Index(self._names, name="segment"), name="stability")

    def report(
        self,
        X: TableLike,
        path: str | os.PathLike[str],
        *,
        title: str | None = None,
        lengths: Any = None,
        sample_weight: Any = None,
    ) -> None:
        """Write one HTML page on the segments, which needs no network and runs no script.

        It has the map, sizes, profiles, stability, the code that repeats it, and for each segment
        a description and three typical rows of `X`.

        Parameters
        ----------
        X : table
            Rows with the columns that the map was trained on, and any others.
        path : str or path
            A file that is there is replaced in one step, or stays if anything fails.
        title : str, optional
            The page's heading.
        lengths : array of int, optional
            The number of rows in each sequence, for a `TemporalSOM`.
        sample_weight : array, Series or the name of a column of X, optional
            How many rows each row counts as.
        """
        from ._segments.report import Report

        file, rows = Path(path), MappedRows(self._som, X, lengths, sample_weight)
        refits = self._refit(rows)
        fields = SegmentFields(self._nodes, self._names, self._recipe, refits)
        page = Report(rows, fields, self._overlaps(refits)).page(title, file.name)
        try:
            write_atomically([page.encode(errors="replace")], file)
        except ValueError as error:
            raise ValueError(f"Cannot write {os.fspath(path)!r}: {error}") from None

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the segments and their map to a JSON file, which `somwidget.load` opens.

        Parameters
        ----------
        path : str or path
            A file that is there is replaced in one step, or stays if anything fails.
        """
        save(self._som, path, SegmentFields(self._nodes, self._names, self._recipe, self._refits))

    def __len__(self) -> int:
        return len(self._names)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Segments)
            and self._names == other._names
            and np.array_equal(self._nodes, other._nodes)
            and np.array_equal(self._som.weights_, other._som.weights_)
        )

    def __hash__(self) -> int:
        return hash(self._names)

    def __getstate__(self) -> dict[str, Any]:
        # The sample of rows stays behind.
        return {**vars(self), "_test": self._refits}

    def __repr__(self) -> str:
        links, nodes = self._som._learned.links, self._nodes.ravel()
        table: dict[str, Any] = {"nodes": np.bincount(nodes)}
        if links is not None:
            table["training rows"] = [f"{n:,.0f}" for n in np.bincount(nodes, links.hits)]
        if self._own_stability is not None:
            table["stability"] = [f"{one:.2f} {verdict(one):>13}" for one in self._own_stability]
        with pd.option_context("display.max_colwidth", None):
            lines = pd.DataFrame(table, [shorten(name, 80) for name in self._names]).to_string()
        count = f"{len(self):,} segment{'s' * (len(self) > 1)}"
        return "\n".join([f"{count} of a {self._som.lattice_.size_text} map", lines, *self.notes])

    def _position(self, segment: Any) -> int:
        if isinstance(segment, str) and segment in self._names:
            return self._names.index(segment)
        is_position = isinstance(segment, Integral) and not isinstance(segment, bool)
        if is_position and 0 <= segment < len(self._names):
            return int(segment)
        raise ValueError(
            f"There is no segment {quote(segment)}. The segments are {listing(self._names)}."
        )

    def _distinct_positions(self, segments: Iterable[Any]) -> list[int]:
        positions = list(map(self._position, segments))
        for position in positions:
            if positions.count(position) > 1:
                raise ValueError(f"The segment {quote(self._names[position])} is given twice.")
        return positions

    def _edited(self, nodes: Ints, names: Sequence[str], edit: Edit) -> "Segments":
        kept, dense = np.unique(nodes, return_inverse=True)
        edited = Segments(self._som, dense.reshape(nodes.shape), [names[k] for k in kept])
        if self._recipe is not None:
            edited._recipe = self._recipe._replace(edits=(*self._recipe.edits, edit))
        edited._test = self._test
        return edited

    def _named(self, nodes: Any, index: Any) -> "pd.Series[Any]":
        codes = np.append(self._nodes.ravel(), -1)[nodes]
        names = pd.Categorical.from_codes(codes, pd.Index(self._names))
        return pd.Series(names, index, name="segment")

    def _predict_lazily(self, X: Any) -> Any:
        import dask.dataframe

        nodes = self._som._winners(self._som._open(X), None)  # also refuses a temporal map
        plain = Segments(self._som, self._nodes, self._names)  # with no refits to send along
        if hasattr(X, "columns"):
            return X.map_partitions(plain.predict, meta=self._named(np.empty(0, int), None))
        numbers = dask.dataframe.from_dask_array(nodes)
        return numbers.map_partitions(lambda part: plain._named(part.to_numpy(), part.index))

    @cached_property
    def _clusters(self) -> Ints:
        """Each node's segment before any edit."""
        if self._recipe is None or all(edit[0] == "rename" for edit in self._recipe.edits):
            return self._nodes
        clusters: Ints = self._som.cluster(self._recipe.n_clusters, self._recipe.method)
        return clusters

    def _refit(self, rows: MappedRows) -> Refits:
        method = "auto" if self._recipe is None else self._recipe.method
        return StabilityTest(rows, self._som, int(self._clusters.max()) + 1, method).refits

    def _overlaps(self, refits: Refits) -> Floats:
        return mean_overlaps(refits, self._nodes.ravel(), self._clusters.ravel())

    @property
    def _refits(self) -> Refits | None:
        return self._test.refits if isinstance(self._test, StabilityTest) else self._test

    @cached_property
    def _has_groups(self) -> bool | None:
        fit = self._som._learned
        found = has_real_groups(self._som.weights_, fit.links, fit.linkage)
        return None if found is None else bool(found)

    @cached_property
    def _own_stability(self) -> Floats | None:
        return None if self._refits is None else self._overlaps(self._refits)


def _copy_map(som: Any) -> Any:
    """Return an estimator with parameters of its own. What it has learned never changes."""
    copied = copy.copy(som)
    return copied.set_params(**copy.deepcopy(som.get_params(deep=False)))


def _check_names(names: Sequence[Any]) -> tuple[str, ...]:
    if isinstance(names, str):
        raise TypeError(f"names must be a list of names, got {quote(names)}.")
    seen: dict[str, None] = {}
    for name in names:
        if not isinstance(name, str):
            raise TypeError(f"A segment's name must be text, got {quote(name)}.")
        if not name.strip():
            raise ValueError("A segment's name cannot be blank.")
        if name == ALL_ROWS:
            raise ValueError(f"{name!r} names the profile's column for all rows. Choose another.")
        if name in seen:
            raise ValueError(
                f"The name {quote(name)} is repeated, and each segment needs its own. To join two "
                "segments, use merge."
            )
        seen[str(name)] = None
    if len(seen) > MAX_CLUSTERS:
        raise ValueError(f"{len(seen):,} segments are past the limit of {MAX_CLUSTERS}.")
    return tuple(seen)


def _check_segments(nodes: Any, shape: tuple[int, int], names: Sequence[str]) -> Ints:
    segments = np.asarray(nodes)
    if segments.dtype.kind not in "iu" or segments.shape not in (shape, (shape[0] * shape[1],)):
        raise ValueError(
            f"nodes must hold a whole number for each node, shape {shape}; got "
            f"{segments.dtype} of shape {segments.shape}."
        )
    if not np.array_equal(np.unique(segments), np.arange(len(names))):
        raise ValueError(
            f"nodes must use each number from 0 to {len(names) - 1}, one for each name; got "
            f"{listing(np.unique(segments).tolist())}."
        )
    own: Ints = segments.reshape(shape).astype(np.int64)
    own.flags.writeable = False
    return own


def _check_nodes(nodes: Any, shape: tuple[int, int]) -> Ints:
    n_nodes = shape[0] * shape[1]
    is_listed = isinstance(nodes, Iterable) and not isinstance(nodes, np.ndarray | str)
    given = np.atleast_1d(list(nodes) if is_listed else nodes)
    if given.dtype == bool and given.shape in (shape, (n_nodes,)):
        given = np.flatnonzero(given)
    if not given.size:
        raise ValueError("nodes is empty. Give at least one node to move.")
    if given.dtype.kind not in "iu" or given.ndim != 1:
        raise TypeError(
            f"nodes must be whole numbers, row * cols + col, or a mask of shape {shape}; got "
            f"{quote(nodes)}."
        )
    if len(outside := given[(given < 0) | (given >= n_nodes)]):
        raise ValueError(
            f"Node {outside[0]} is outside the map, whose nodes are 0 to {n_nodes - 1}."
        )
    return np.unique(given).astype(np.int64)
