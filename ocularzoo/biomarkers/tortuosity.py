"""Tortuosity of centreline segments: arc over chord, Hart's curvatures and Grisan's density."""

import math

import numpy as np

from ocularzoo.biomarkers.centrelines import Centrelines
from ocularzoo.biomarkers.curves import distance_along, lengths, runs

# At a field 1,024 px wide. A shorter segment is straight whatever its vessel does.
_SHORTEST_SEGMENT = 20
# In radians. Pixel stairs can fake a smaller bend, so it starts no new turn.
_FAINTEST_TURN = 0.1

MEASURES = (
    "tortuosity",
    "curvature_per_px",
    "squared_curvature_per_px2",
    "tortuosity_density_per_px",
)


def tortuosities(lines: Centrelines, chosen: np.ndarray, unit_px: float) -> dict[str, float]:
    """Each of MEASURES over the segments, as far as their points are `chosen`."""
    index = np.flatnonzero(chosen)
    unmeasurable = dict.fromkeys(MEASURES, math.nan)
    if not len(index):
        return unmeasurable
    # A segment that leaves the region and returns is two.
    cut = (np.diff(index, prepend=-2) > 1) | (np.diff(lines.segment[index], prepend=-1) > 0)
    piece = cut.cumsum() - 1
    points, step, curvature = lines.points[index], lines.step[index], lines.curvature[index]
    along = distance_along(points)

    def arc_and_ratio(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        first, last = runs(labels)
        arc, chord = along[last] - along[first], lengths(points[last] - points[first])
        return arc, np.maximum(arc / np.maximum(chord, 1e-9), 1)

    def mean_along(values: np.ndarray) -> np.ndarray:
        return np.bincount(piece, values * step) / np.maximum(np.bincount(piece, step), 1e-9)

    arc, ratio = arc_and_ratio(piece)
    # A loop that returns to its start has no meaningful chord.
    counted = (arc >= max(_SHORTEST_SEGMENT * unit_px, 8)) & (ratio < 20)
    if not counted.any():
        return unmeasurable
    turn = _turns(curvature * step, cut)
    piece_of_turn = piece[runs(turn)[0]]
    turns = np.bincount(piece_of_turn)
    excess = np.bincount(piece_of_turn, arc_and_ratio(turn)[1] - 1)
    density = (turns - 1) / turns * excess / np.maximum(arc, 1e-9)
    by_segment = (ratio, mean_along(np.abs(curvature)), mean_along(curvature**2))
    medians = [np.median(values[counted]) for values in by_segment]
    # Most segments turn one way only, so the median density would be 0.
    mean_density = np.average(density[counted], weights=arc[counted])
    return dict(zip(MEASURES, map(float, [*medians, mean_density]), strict=True))


def _turns(bend: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Number the stretches of one curvature sign. A turn ends where the sign last changed before
    a clear bend the other way.
    """
    positive = bend > 0
    stretch = (starts | (positive != np.roll(positive, 1))).cumsum() - 1
    first = runs(stretch)[0]
    clear = first[np.abs(np.add.reduceat(bend, first)) > _FAINTEST_TURN]
    piece = starts.cumsum()[clear]
    reverses = (positive[clear][1:] != positive[clear][:-1]) & (piece[1:] == piece[:-1])
    boundaries = starts.copy()
    boundaries[clear[1:][reverses]] = True
    return boundaries.cumsum() - 1
