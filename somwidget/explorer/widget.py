"""`SOMExplorer`, the public interface. Each method hands its work to the controller."""

import os
from typing import Any

import pandas as pd

from .._core.records import Step
from ..segments import Segments
from ..som import SOM
from .controller.controller import Controller
from .controller.opening import read_arguments
from .export.page import write_page
from .jupyter.binding import ControllerWidget


class SOMExplorer(ControllerWidget):
    """A self-organizing map to watch, steer and question in a notebook.

    Parameters
    ----------
    data : array, DataFrame, sparse matrix, np.memmap, Dask collection, str or path, optional
        The rows, the name of a built-in data set or lesson, or a mesh file. Without it the
        explorer opens on a gallery.
    labels : array or column name, optional
        Colours the rows, and is never trained on.
    columns : list of str, optional
        The columns to train on. By default they are chosen as `SOM` chooses them. For a sparse
        matrix, the names of all its columns.
    som : SOM or TemporalSOM, optional
        A fitted map to show without retraining, or an unfitted one to take parameters from.
    sequence : bool
        The rows are in order of time: train a `TemporalSOM` and show a time strip.
    lengths : array, optional
        The number of rows in each of several sequences.
    feature_shape : (height, width), optional
        Draw each prototype as an image of this shape.
    target : array or column name, optional
        Train a `SOMRegressor` on numbers, or a `SOMClassifier` on classes or two whole numbers.
    segments : Segments, optional
        Segments to show, on their own map.
    row_names : array or column name, optional
        What the rows are called; by default the index, if it is text.
    **parameters
        Any parameter of `SOM` or `TemporalSOM`, and any of the view's traits below. Each
        parameter, `categories`, `transforms` and `column_weights` among them, is also a trait:
        setting it retrains, and a bad value raises at once. The seed is 0.

    Attributes
    ----------
    epoch : int
        The epoch on the timeline; the last one while it plays. Setting it pauses playback.
    selected_nodes : list of int
        The selection, both ways.
    selected_rows : DataFrame
        All of the data's rows on those nodes, at `epoch`. It can be observed.
    layer : str
        "umatrix", "hits", "error", "labels", "clusters", "planes", "prototypes", for a sequence
        "dwell" or "transitions", or the name of any column. Of the final map: "pmatrix", "ustar",
        "star_glyphs", "comparison", "row_names", with a target "prediction", and for sparse rows
        "top_features", in place of "planes" and "prototypes".
    compare : (column, level, level) or None
        The groups of the "comparison" layer. Without the last, the other levels stand in for it.
    n_clusters : int or None
        The number of segments; None lets the map suggest it. Changing it sets edits aside.
    elevation, trust : bool
        Show the layer as a height surface; mark dead nodes and twists.
    time : int or None
        The row of a sequence at which the drawn path ends.

    Examples
    --------
    >>> explorer = SOMExplorer("penguins", shape=6)
    >>> explorer.metric = "manhattan"
    >>> explorer.som.weights_.shape[:2]
    (6, 6)
    >>> explorer.select(label="Gentoo")
    >>> explorer.selected_rows["species"].mode()[0]
    'Gentoo'
    >>> explorer.close()
    """

    def __init__(
        self,
        data: Any = None,
        labels: Any = None,
        *,
        columns: Any = None,
        som: SOM | None = None,
        sequence: bool = False,
        lengths: Any = None,
        feature_shape: tuple[int, int] | None = None,
        target: Any = None,
        segments: Segments | None = None,
        row_names: Any = None,
        **parameters: Any,
    ) -> None:
        opening = read_arguments(
            data,
            labels,
            columns=columns,
            som=som,
            sequence=sequence,
            lengths=lengths,
            feature_shape=feature_shape,
            target=target,
            segments=segments,
            row_names=row_names,
            **parameters,
        )
        super().__init__(Controller(opening))

    @property
    def som(self) -> SOM:
        """The fitted map for the current settings. Waits for training, and raises its error."""
        return self._controller.wait()[0].som

    @property
    def segments(self) -> Segments:
        """The segments on screen, with their names and edits. Waits for training.

        Assign `Segments` to show those, on their own map, or None for those that the map suggests.

        Examples
        --------
        >>> explorer = SOMExplorer("penguins", n_clusters=2)
        >>> explorer.segments = explorer.segments.rename({0: "small", 1: "large"})
        >>> explorer.metric = "manhattan"
        >>> explorer.segments.names
        ['small', 'large']
        >>> explorer.close()
        """
        return self._controller.segments()

    @segments.setter
    def segments(self, segments: Segments | None) -> None:
        self._controller.set_segments(segments)

    def held_out_score(self) -> pd.DataFrame:
        """Return how well the current settings predict the target in rows not trained on.

        It trains five more maps, or one from 10,000 rows on. Waits for them.

        Returns
        -------
        DataFrame
            A row for each measure. `baseline` is the score of always predicting the mean or the
            commonest class, to set beside that of the `map`.
        """
        return self._controller.score_of(self._controller.wait()[0]).table.copy()

    def parameters(self) -> dict[str, Any]:
        """Return the current settings.

        Returns
        -------
        dict
            Keywords for `SOM`, or for `TemporalSOM` if the rows are a sequence. With a target
            they are for `SOMClassifier` or `SOMRegressor`.
        """
        return {name: self._controller.get(name) for name in self._controller.state.run.parameters}

    def show(self) -> None:
        """Display the explorer in the current cell. Outside a notebook, say what to do instead."""
        self._show()

    def play(self) -> None:
        """Play the timeline on from where it stands, or from the start if it is at its end."""
        self._controller.play()

    def select(
        self, *, label: Any = None, cluster: int | str | None = None, row: Any = None
    ) -> None:
        """Select the nodes of one label, one segment or one row.

        Parameters
        ----------
        label : optional
            Select the nodes on which this label is the commonest, at `epoch`. If those miss most
            of its rows, select every node that holds one.
        cluster : int or str, optional
            Select this one of the `segments`, by its position or name, and go to the last epoch.
        row : optional
            Select the node of the row with this name, at `epoch`.
        """
        self._controller.select(label=label, cluster=cluster, row=row)

    def explain(self) -> pd.DataFrame:
        """Compare the selected rows with the rest, in every column, trained on or not.

        Returns
        -------
        DataFrame
            A row for each number column and for each level, such as ``island=Biscoe``.
            `selected` and `rest` are the means or shares, and `effect` is Cohen's d. The largest
            effects come first; one that wild values mask is ranked as if they were clipped.

        Examples
        --------
        >>> explorer = SOMExplorer("penguins")
        >>> explorer.select(label="Gentoo")
        >>> explorer.explain().loc["island=Biscoe"].round(1).to_dict()
        {'selected': 1.0, 'rest': 0.2, 'effect': 2.5}
        >>> explorer.close()
        """
        return self._controller.explain()

    def project(self, new_rows: Any) -> pd.DataFrame | None:
        """Draw new rows over the final map, and mark the unusual ones. Waits for training.

        Parameters
        ----------
        new_rows : DataFrame, array or None
            Rows that have the trained columns. None takes the earlier ones away.

        Returns
        -------
        DataFrame or None
            What `SOM.assign` returns, with each row's `anomaly_score` and whether it is an
            `anomaly`, which is a score above 1.
        """
        return self._controller.project(new_rows)

    def pin(self) -> None:
        """Keep the current run on screen, to compare it with the next. Waits for training."""
        self._controller.pin()

    def unpin(self) -> None:
        """Remove the pinned run."""
        self._controller.unpin()

    def step(self) -> Step | None:
        """Show the next row of online training.

        Stepping begins at `epoch`, or at the start if the timeline is at its end. A batch map is
        switched to online training first.

        Returns
        -------
        Step or None
            The row's update, or None after the last row of the last epoch.
        """
        return self._controller.step(self._paused_epoch)

    def open_example(self, name: str) -> None:
        """Switch to a built-in data set or lesson, with the settings that go with it.

        Parameters
        ----------
        name : str
            One of `datasets.NAMES`, or a lesson such as "twisted".
        """
        self._controller.open_example(name)

    def to_code(self) -> str:
        """Return Python that trains exactly the current map, and makes its segments.

        Returns
        -------
        str
            The code. It expects your table under the name ``data``, and names the map ``som``.
            It has ``segments`` if their layer is shown, their number is set or they were edited.
        """
        return self._controller.to_code()

    def to_html(self, path: str | os.PathLike[str]) -> None:
        """Write one page that replays this map without the network or a kernel.

        It holds what it draws and nothing else of the data. Waits for training.

        Parameters
        ----------
        path : str or path
            The HTML file to write.
        """
        write_page(self._controller, path)
