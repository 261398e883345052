"""The target's part in one fit: weighing the columns before it, and fitting the nodes after it."""

from dataclasses import replace
from typing import Any

import numpy as np

from .._backends import Backend
from .._core.codebook import MAX_WEIGHTS, Codebook
from .._core.settings import Settings, number
from .._encoding.columns import TrainingColumns
from .._encoding.fitting import FittedSpace, fit_space
from .._input.wording import quote
from .._types import Floats, Ints
from .calibration import calibrate
from .examples import Examples, draw_examples, row_keys
from .node_fitting import fit_node_models
from .node_models import NodeModels
from .predictor import Classes, Predictor
from .relevance import AUTO_SUPERVISION, column_effects, to_relevance, weight_factors
from .targets import Target


def supervision_strength(given: Any) -> float:
    """Check the parameter `supervision`, and return it as a number from 0 to 1."""
    if not isinstance(given, str):
        return number("supervision", given, 0, 1)
    if given != "auto":
        raise ValueError(f"supervision must be 'auto' or a number from 0 to 1, got {quote(given)}.")
    return AUTO_SUPERVISION


class Supervision:
    """A target, and once the space is shaped, its examples and the columns' relevance."""

    def __init__(self, target: Target, settings: Settings, strength: float) -> None:
        self._target, self._settings, self._strength = target, settings, strength
        # Targets that are known in the same rows share their examples.
        self._groups: list[tuple[Ints, Examples]] = []
        self._relevance: Floats | None = None

    def shape_space(
        self, chosen: TrainingColumns, fitted: FittedSpace, backend: Backend
    ) -> FittedSpace:
        """Draw the examples, and return the space in which columns count by their relevance."""
        source, space, target = chosen.source, fitted.space, self._target
        n_nodes = self._settings.lattice(source.n_rows).n_nodes
        if n_nodes * target.n_outputs > MAX_WEIGHTS:
            raise ValueError(
                f"{target.n_outputs:,} classes or targets on {n_nodes:,} nodes are past the limit "
                f"of {MAX_WEIGHTS:,} predictions. Use a smaller shape, or fewer of them."
            )
        keys, row_size = row_keys(source, fitted, backend), space.width + target.n_outputs
        effects = np.zeros(source.schema.n_columns)
        for columns, rows in target.groups():
            values = target.values[rows][:, columns]
            drawn, *counts = draw_examples(keys[rows], target.strata(rows), values, row_size)
            positions = rows[drawn]
            examples = Examples(source.take(positions), target.encode(positions, columns), *counts)
            self._groups.append((columns, examples))
            backend.check_cancelled()
            effects += len(columns) * column_effects(examples, space, backend)
        self._relevance = to_relevance(effects, space)
        if not self._strength or space.metric.aligns:
            return fitted
        n_used = len(np.unique(space.narrow(space.encoding.expansion.column_of)))
        weights = chosen.weights * weight_factors(self._relevance, n_used, self._strength)
        if space.works_by_row:
            scaling, metric = self._settings.scaling, self._settings.metric
            return fit_space(chosen._replace(weights=weights), scaling, metric, backend)
        encoding = replace(space.encoding, weights=weights)
        return fitted._replace(space=space.around(encoding, space.metric, fitted.sample))

    def predictor(self, codebook: Codebook, backend: Backend) -> Predictor:
        """Return the models for the nodes of a map."""
        fits = [fit_node_models(examples, codebook, backend) for _, examples in self._groups]
        models = NodeModels.join([fit[0] for fit in fits], [group[0] for group in self._groups])
        output = self._target.output
        if isinstance(output, Classes):
            output = replace(output, calibration=calibrate(fits[0][1], output.priors))
        return Predictor(models, output, self._relevance)
