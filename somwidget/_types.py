"""Type aliases for annotations."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]

# A pandas, polars or pyarrow table, an array, a memmap, a list of rows or a Dask collection.
TableLike: TypeAlias = Any
