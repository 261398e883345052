"""Reading whatever the user calls a table as blocks of rows, with one number per column."""

from .blocks import BLOCK_VALUES, ArraySource, Source, slices, spread_positions, weighted
from .choice import ColumnChoice
from .frames import column_names, to_pandas
from .reading import read_matching_table, read_training_table
from .schema import Level, Levels, NumberFormat, Schema
from .sources import is_dask, matching_source, training_source
from .table import Table
from .targets import align_labels, target_copies

__all__ = [
    "BLOCK_VALUES",
    "ArraySource",
    "ColumnChoice",
    "Level",
    "Levels",
    "NumberFormat",
    "Schema",
    "Source",
    "Table",
    "align_labels",
    "column_names",
    "is_dask",
    "matching_source",
    "read_matching_table",
    "read_training_table",
    "slices",
    "spread_positions",
    "target_copies",
    "to_pandas",
    "training_source",
    "weighted",
]
