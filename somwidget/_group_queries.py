"""What a fitted map says about the rows of each node, cluster or segment."""

from typing import Any

from ._fitted_attributes import FittedAttributes
from ._mapped_rows import MappedRows
from ._types import TableLike
from .segments import Segments


class GroupQueries(FittedAttributes):
    """The methods of `SOM` that summarize a table by node, cluster or segment."""

    def segment(
        self,
        X: TableLike,
        n_clusters: int | None = None,
        method: str = "auto",
        *,
        lengths: Any = None,
    ) -> Segments:
        """Divide the map into segments, each named by what sets its rows apart.

        Parameters
        ----------
        X : table
            Rows with the columns that the map was trained on. Its other columns can appear in the
            names too.
        n_clusters : int, optional
            The number of segments; by default, the number that `cluster` suggests.
        method : str
            As in `cluster`.
        lengths : array of int, optional
            The number of rows in each sequence, for a `TemporalSOM`.

        Returns
        -------
        Segments

        Examples
        --------
        >>> import pandas as pd
        >>> from somwidget import SOM
        >>> people = pd.DataFrame({"age": [21, 24, 22, 25, 61, 64, 67, 63]})
        >>> sorted(SOM().fit(people).segment(people, 2).names)
        ['high age', 'low age']
        """
        return Segments._find(MappedRows(self, X, lengths), n_clusters, method)
