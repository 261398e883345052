"""Figures of a map, drawn with matplotlib in the explorer's orientation and colours.

Each function draws on `ax`, or on a new figure, and returns the axes; those of several panels
return the figure. None changes matplotlib's settings. `lengths` cuts the rows of a temporal map
into sequences.

>>> from somwidget import SOM, datasets, plot
>>> som = SOM(6, random_state=0).fit(datasets.ring().data)
>>> plot.umatrix(som).get_title()
'U-Matrix'
"""

from ._animation import animate
from ._charts import convergence, size_search
from ._density import pmatrix, ustar
from ._groups import clusters, label_map
from ._heights import elevation
from ._maps import hits, node_errors, node_values, umatrix
from ._meshes import meshes
from ._names import row_names
from ._overview import overview
from ._patterns import patterns
from ._planes import component_planes
from ._prediction import prediction
from ._profiles import profile, prototypes
from ._segments import segments
from ._sequences import dwell_times, trajectory, transition_matrix
from ._space import grid, surface
from ._stars import spanning_tree, stars

__all__ = [
    "animate",
    "clusters",
    "component_planes",
    "convergence",
    "dwell_times",
    "elevation",
    "grid",
    "hits",
    "label_map",
    "meshes",
    "node_errors",
    "node_values",
    "overview",
    "patterns",
    "pmatrix",
    "prediction",
    "profile",
    "prototypes",
    "row_names",
    "segments",
    "size_search",
    "spanning_tree",
    "stars",
    "surface",
    "trajectory",
    "transition_matrix",
    "umatrix",
    "ustar",
]
