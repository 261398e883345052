"""The target's part in one fit: weighing the columns before it, and fitting the nodes after it."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from .._backends import Backend, serial_blas
from .._core.codebook import MAX_WEIGHTS, Codebook
from .._core.settings import Settings, number
from .._encoding.columns import TrainingColumns
from .._encoding.fitting import FittedSpace
from .._encoding.sparse_fitting import fit_any_space
from .._input.blocks import values_per_row
from .._input.sample_weights import counted_rows
from .._input.wording import quote
from .._types import Floats, Ints
from .calibration import calibrate
from .examples import Examples, draw_examples, most_examples
from .node_fitting import fit_node_models
from .node_models import NodeModels
from .predictor import Classes, Predictor
from .relevance import AUTO_SUPERVISION, column_effects, to_relevance, weight_factors
from .targets import Target

_MOST_SLOPES = 10_000_000


def supervision_strength(given: Any) -> float:
    """Check the parameter `supervision`, and return it as a number from 0 to 1."""
    if not isinstance(given, str):
        return number("supervision", given, 0, 1)
    if given != "auto":
        raise ValueError(f"supervision must be 'auto' or a number from 0 to 1, got {quote(given)}.")
    return AUTO_SUPERVISION


class Supervision:
    """A target, and once the space is shaped, its examples and the columns' relevance."""

    def __init__(
        self, read: Callable[[Floats | None], Target], settings: Settings, strength: float
    ) -> None:
        """Check the target at once; `read` gives it for the rows' weights, once those are known."""
        self._read, self._target = read, read(None)
        self._settings, self._strength = settings, strength
        # Targets that are known in the same rows share their examples.
        self._groups: list[tuple[Ints, Examples]] = []
        self._relevance: Floats | None = None

    def shape_space(
        self, chosen: TrainingColumns, fitted: FittedSpace, backend: Backend
    ) -> FittedSpace:
        """Draw the examples, and return the space in which columns count by their relevance."""
        source, space = chosen.source, fitted.space
        target = self._target = (
            self._target if source.weights is None else self._read(source.weights)
        )
        n_nodes = self._settings.lattice(counted_rows(source)).n_nodes
        if n_nodes * target.n_outputs > MAX_WEIGHTS:
            raise ValueError(
                f"{target.n_outputs:,} classes or targets on {n_nodes:,} nodes are past the limit "
                f"of {MAX_WEIGHTS:,} predictions. Use a smaller shape, or fewer of them."
            )
        if source.is_sparse and space.width * target.n_outputs > _MOST_SLOPES:
            raise ValueError(
                f"{target.n_outputs:,} classes or targets with {space.width:,} columns are past "
                f"the limit of {_MOST_SLOPES:,} slopes. Use fewer of either."
            )
        keys = np.asarray(source.per_row(fitted.sampler.keys.of_rows, [np.empty(0)], backend)[0])
        size = most_examples(n_nodes, values_per_row(source, space.width), target.n_outputs)
        effects = np.zeros(source.schema.n_columns)
        for columns, rows in target.groups():
            examples = draw_examples(source, keys, target, columns, rows, size)
            self._groups.append((columns, examples))
            backend.check_cancelled()
            with serial_blas():
                effects += len(columns) * column_effects(examples, space, backend)
        self._relevance = to_relevance(effects, space)
        if not self._strength or space.metric.aligns:
            return fitted
        n_used = len(np.unique(space.narrow(space.encoding.expansion.column_of)))
        weights = chosen.weights * weight_factors(self._relevance, n_used, self._strength)
        if space.works_by_row or source.is_sparse:
            reweighted = chosen._replace(weights=weights)
            return fit_any_space(reweighted, space.encoding.name, space.metric, backend)
        encoding = replace(space.encoding, weights=weights)
        return fitted._replace(space=space.around(encoding, space.metric, fitted.sample))

    @serial_blas()
    def predictor(self, codebook: Codebook, backend: Backend) -> Predictor:
        """Return the models for the nodes of a map."""
        fits = [fit_node_models(examples, codebook, backend) for _, examples in self._groups]
        models = NodeModels.join([fit[0] for fit in fits], [group[0] for group in self._groups])
        output = self._target.output
        if isinstance(output, Classes):
            (_, examples), (_, held_out) = self._groups[0], fits[0]
            counts = (examples.weights / examples.own) @ examples.targets
            output = replace(output, calibration=calibrate(held_out, output.priors, counts))
        return Predictor(models, output, self._relevance)
