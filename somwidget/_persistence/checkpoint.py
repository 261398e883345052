"""The field of a model file from which an unfinished fit goes on."""

from typing import Any

from .._core.checkpoint import Checkpoint, RowsSignature
from .._core.records import HISTORY_COLUMNS
from .._core.schedules import PlanState
from .fields import Fields, encode_array


def describe_checkpoint(checkpoint: Checkpoint | None) -> dict[str, Any] | None:
    """Return a checkpoint as a JSON object."""
    if checkpoint is None:
        return None
    return {
        **checkpoint.plan._asdict(),
        "seed": str(checkpoint.seed),  # more digits than other languages' numbers hold
        "signature": checkpoint.signature._asdict(),
        "history": encode_array(checkpoint.history[: checkpoint.epoch + 1], "float64"),
    }


def read_checkpoint(saved: Fields) -> Checkpoint:
    """Check what `describe_checkpoint` wrote, and return the checkpoint."""
    plan = PlanState(
        saved.at_least("turn", int, 0),
        saved.at_least("stride", int, 0),
        saved.at_least("rate_gain", float, 0),
        saved.get("has_fallen", bool),
        saved.at_least("n_relocations", int, 0),
    )
    rows = saved.part("signature")
    signature = RowsSignature(
        rows.at_least("n_rows", int, 1), rows.get("values", float), rows.get("order", float)
    )
    history = saved.array("history", "float64", (None, len(HISTORY_COLUMNS))).tolist()
    if not history:
        raise saved.error("history", "must have a line for the initial map")
    if not (seed := saved.get("seed", str)).isdecimal():
        raise saved.error("seed", "must be a text of digits")
    return Checkpoint(len(history) - 1, plan, int(seed), signature, history)
