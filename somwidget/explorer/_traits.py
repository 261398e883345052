"""The traits that say what is shown, each checked against the data."""

from typing import Any

import traitlets

from .._core.settings import whole
from .._input.wording import listing
from ._parameters import Checked, Parameters
from ._run import Run
from ._source import Source

LAYERS = ("umatrix", "hits", "error", "labels", "clusters", "planes", "prototypes")
SEQUENCE_LAYERS = ("dwell", "transitions")
VIEW_TRAITS = ("layer", "n_clusters", "elevation", "trust", "time", "selected_nodes")


def column_of(layer: str) -> str | None:
    """Return the column that a layer shows, if it shows one."""
    return None if layer in (*LAYERS, *SEQUENCE_LAYERS) else layer.removeprefix("column:")


class ViewTraits(Parameters):
    """The columns to train on, and the `VIEW_TRAITS`, which the browser shares."""

    columns = Checked(())
    selected_nodes = Checked(()).tag(sync=True)
    layer = Checked("umatrix").tag(sync=True)
    n_clusters = Checked(None).tag(sync=True)
    elevation = traitlets.Bool(False).tag(sync=True)
    trust = traitlets.Bool(False).tag(sync=True)
    time = Checked(None).tag(sync=True)

    _source: Source

    @property
    def _run(self) -> Run:
        raise NotImplementedError

    @traitlets.validate("columns")
    def _check_columns(self, proposal: dict[str, Any]) -> tuple[str, ...]:
        wanted = proposal["value"]
        return self._source.check_columns(
            self._source.choose_columns() if wanted is None else wanted
        )

    @traitlets.validate("selected_nodes")
    def _check_nodes(self, proposal: dict[str, Any]) -> list[int]:
        nodes = proposal["value"]
        if isinstance(nodes, str) or not hasattr(nodes, "__iter__"):
            raise TypeError(f"selected_nodes must be a list of node indices, got {nodes!r}.")
        nodes = list(nodes)
        if not nodes:
            return []
        rows, cols = self._run.shape
        return sorted({whole("A selected node", node, 0, rows * cols - 1) for node in nodes})

    @traitlets.validate("layer")
    def _check_layer(self, proposal: dict[str, Any]) -> str:
        source, layer = self._source, str(proposal["value"])
        own = [name for name in LAYERS if name != "labels" or source.labels is not None]
        own += SEQUENCE_LAYERS if self._is_sequence else ()
        name = layer.removeprefix("column:")
        if layer in own:
            return layer
        if name not in source.names:
            raise ValueError(
                f"layer must be one of {', '.join(map(repr, own))} or a column "
                f"({listing(source.names)}); got {proposal['value']!r}."
            )
        return name if column_of(name) == name else f"column:{name}"

    @traitlets.validate("n_clusters")
    def _check_n_clusters(self, proposal: dict[str, Any]) -> int | None:
        return None if proposal["value"] is None else whole("n_clusters", proposal["value"], 1)

    @traitlets.validate("time")
    def _check_time(self, proposal: dict[str, Any]) -> int | None:
        if proposal["value"] is None:
            return None
        if not self._is_sequence:
            raise ValueError(
                "time applies to sequences only. Open the explorer with sequence=True."
            )
        return whole("time", proposal["value"], 0, self._source.n_rows - 1)
