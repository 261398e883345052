"""The rows that each epoch of a fit sees, prepared when they are first needed."""

from collections.abc import Callable
from functools import cached_property

from .._backends import Backend
from .._encoding.fitting import FittedSpace
from .._input import ArraySource, Source, Table
from .._input.blocks import values_per_row
from .._input.sample_weights import counted_rows
from .._types import Array, Ints
from .codebook import Codebook, TemporalSettings
from .passes import ResidentPasses, StreamedPasses
from .settings import Settings
from .subsampling import pool_size, sample_positions, sample_sizes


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
        n_rows, width = counted_rows(source), values_per_row(source, start.space.width)
        is_refused = fitted.has_gaps and not settings.metric.takes_gaps  # by the first full pass
        self._sizes: list[int] = []
        if temporal is None and not is_refused:
            self._sizes = sample_sizes(settings, sigmas, len(start.nodes), n_rows, width)
        self._pool_size = pool_size(n_rows, width)
        self._pool: Callable[[Ints], Array] | None = None

    @property
    def n_sampled_turns(self) -> int:
        """How many turns of the schedule see a sample."""
        return max(len(self._sizes) - 1, 0)

    def is_sampled(self, turn: int | None) -> bool:
        """Return whether a turn sees only a sample; None is the end of the fit."""
        return turn is not None and turn < len(self._sizes)

    def count(self, turn: int) -> int:
        """Return how many rows a turn sees."""
        return self._sizes[turn] if self.is_sampled(turn) else self._source.n_rows

    def of(self, turn: int | None) -> StreamedPasses:
        """Return the passes over the rows that a turn sees; for None, all rows."""
        if turn is None or not self.is_sampled(turn):
            self._pool = None  # frees it before all rows are prepared
            return self.whole
        self._pool = self._pool or self._sampler.pool(self._pool_size)
        rows = self._pool(sample_positions(self._pool_size, self._sizes[turn], turn))
        return StreamedPasses(ArraySource(Table(rows, self._source.schema)), None, self._backend)

    @cached_property
    def whole(self) -> StreamedPasses:
        """The passes over all rows."""
        source, settings = self._source, self._settings
        if not source.in_memory or self.follow_nodes:
            return StreamedPasses(source, self._temporal, self._backend)
        n_epochs = settings.epochs - self.n_sampled_turns
        return ResidentPasses(
            source, self._temporal, self._backend, self._start, n_epochs, settings.algorithm
        )
