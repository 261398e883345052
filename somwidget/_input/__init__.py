"""Reading whatever the user calls a table as blocks of rows, with one number per column."""

from .blocks import BLOCK_VALUES, ArraySource, Source, slices, spread_positions
from .frames import column_names, to_pandas
from .reading import Table, read_matching_table, read_training_table
from .sources import is_dask, matching_source, training_source

__all__ = [
    "BLOCK_VALUES",
    "ArraySource",
    "Source",
    "Table",
    "column_names",
    "is_dask",
    "matching_source",
    "read_matching_table",
    "read_training_table",
    "slices",
    "spread_positions",
    "to_pandas",
    "training_source",
]
