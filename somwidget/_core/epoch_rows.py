"""The rows that each epoch of a fit sees, prepared when they are first needed."""

from functools import cached_property

from .._backends import Backend
from .._encoding.fitting import FittedSpace
from .._input import ArraySource, Source, Table, spread_positions
from .._input.sample_weights import counted_rows
from .._types import Array
from .codebook import Codebook, TemporalSettings
from .passes import ResidentPasses, StreamedPasses
from .settings import Settings
from .subsampling import sample_sizes


class EpochRows:
    """All rows, or in the early turns of a subsampled fit a sample of them."""

    def __init__(
        self,
        source: Source,
        fitted: FittedSpace,
        start: Codebook,
        settings: Settings,
        sigmas: tuple[float, float],
        temporal: TemporalSettings | None,
        backend: Backend,
    ) -> None:
        self._source, self._sampler, self._start = source, fitted.sampler, start
        self._settings, self._temporal, self._backend = settings, temporal, backend
        # Rows that take their size from the nodes must be prepared anew in every epoch.
        self.follow_nodes = fitted.has_gaps and start.space.fits_gaps
        n_rows, sizes = counted_rows(source), None
        is_refused = fitted.has_gaps and not settings.metric.takes_gaps  # by the first full pass
        if temporal is None and not is_refused:
            sizes = sample_sizes(settings, sigmas, len(start.nodes), n_rows, start.space.width)
        self._sizes: list[int] = [] if sizes is None else sizes[sizes < n_rows].tolist()
        self._current: tuple[int, StreamedPasses] | None = None

    @property
    def n_sampled_turns(self) -> int:
        """How many turns of the schedule see a sample."""
        return max(len(self._sizes) - 1, 0)

    def count(self, turn: int) -> int:
        """Return how many rows a turn sees."""
        return self._sizes[turn] if turn < len(self._sizes) else self._source.n_rows

    def of(self, turn: int | None) -> StreamedPasses:
        """Return the passes over the rows that a turn sees; for None, all rows."""
        if turn is None or turn >= len(self._sizes):
            if self._current is not None:  # frees the samples before all rows are prepared
                self._current = None
                del self._largest_sample
            return self.whole
        size = self._sizes[turn]
        if self._current is None or self._current[0] != size:
            rows = self._largest_sample
            rows = rows if size == len(rows) else rows[spread_positions(len(rows), size)]
            source = ArraySource(Table(rows, self._source.schema))
            self._current = size, self._passes(source, self._sizes.count(size))
        return self._current[1]

    @cached_property
    def whole(self) -> StreamedPasses:
        """The passes over all rows."""
        return self._passes(self._source, self._settings.epochs - self.n_sampled_turns)

    @cached_property
    def _largest_sample(self) -> Array:
        return self._sampler.sample(max(self._sizes))

    def _passes(self, source: Source, n_epochs: int) -> StreamedPasses:
        if not source.in_memory or self.follow_nodes:
            return StreamedPasses(source, self._temporal, self._backend)
        return ResidentPasses(
            source, self._temporal, self._backend, self._start, n_epochs, self._settings.algorithm
        )
