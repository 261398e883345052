"""The colours that the explorer and the figures share. All are colour-blind safe."""

from typing import NamedTuple

# Okabe and Ito's colours without black, then three of Paul Tol's.
CATEGORIES = (
    "#0072b2",
    "#e69f00",
    "#009e73",
    "#cc79a7",
    "#56b4e9",
    "#d55e00",
    "#f0e442",
    "#882255",
    "#999933",
    "#7b68c8",
)
# For more than ten groups, the same again, paler.
GROUPS = CATEGORIES + tuple(
    "#" + bytes(round(140 + 0.45 * part) for part in bytes.fromhex(color[1:])).hex()
    for color in CATEGORIES
)
OTHER = "#cfcfcf"
MISSING = "#999999"

# Names of matplotlib colour maps.
UMATRIX = "viridis"
COUNTS = "cividis"  # hits, dwell times, transitions
ERRORS = "magma"
SIGNED = "RdBu_r"  # pictures with values of both signs
VALUES = "plasma"  # columns, component planes, time

# Each kind of value's colour map, and whether its scale starts at zero.
RAMPS = {
    "umatrix": (UMATRIX, False),
    "counts": (COUNTS, True),
    "errors": (ERRORS, True),
    "values": (VALUES, False),
    "signed": (SIGNED, False),
}


class RangeRule(NamedTuple):
    """The constants that set a colour scale's range, in the figures and in the browser.

    If wild values make the range over `squeeze` times as wide, it spans the other values, less a
    share `trim` at each end. A range narrower than `flat` times its size is rounding noise. Images
    that reach a share `signed` of their range to both sides of zero get a scale centred on it.
    """

    trim: float = 0.03
    squeeze: float = 2
    flat: float = 1e-6
    signed: float = 0.1


RANGE_RULE = RangeRule()
