"""Central retinal artery and vein equivalents (CRAE, CRVE), after Knudtson et al. (2003)."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ocularzoo.biomarkers.centrelines import Centrelines
from ocularzoo.biomarkers.curves import lengths
from ocularzoo.imaging.circle import Circle

BRANCHING = {"artery": 0.88, "vein": 0.95}
VESSELS_USED = 6
# In disc radii: how far outwards a vessel must run, and the longest gap that it survives.
_SHORTEST_CROSSING, _LONGEST_GAP = 0.5, 0.5
_SHORTEST_TRUNK = 0.12
# Even the wider daughter of an even fork is thinner than this share of its trunk.
_TRUNK_SHARE = 0.88


def central_equivalent(widths: Iterable[float], branching: float) -> float:
    """Join the widest with the narrowest until one is left. NaN for fewer than two vessels."""
    remaining = sorted(widths)
    if len(remaining) < 2:
        return math.nan
    while len(remaining) > 1:
        pairs = len(remaining) // 2
        joined = [branching * math.hypot(remaining[i], remaining[-1 - i]) for i in range(pairs)]
        remaining = sorted(joined + remaining[pairs : len(remaining) - pairs])
    return remaining[0]


@dataclass
class _Vessel:
    index: np.ndarray
    innermost: int
    outermost: int


def widest_vessels(lines: Centrelines, part: np.ndarray, disc: Circle) -> list[float]:
    """The widths of up to six distinct vessels that cross a zone.

    `part` numbers each point by the connected piece of mask that it lies in within the zone, and
    is 0 outside. So a vessel that forks inside the zone counts once, by its trunk.
    """
    outwards = lengths(lines.points - (disc.x, disc.y)) / disc.radius
    pieces = []
    for number in np.unique(part[part > 0]):
        index = np.flatnonzero(part == number)
        pieces.append(
            _Vessel(index, index[outwards[index].argmin()], index[outwards[index].argmax()])
        )
    vessels: list[_Vessel] = []
    for piece in sorted(pieces, key=lambda piece: outwards[piece.innermost]):
        tips = [vessel.outermost for vessel in vessels]
        gaps = lengths(lines.points[tips] - lines.points[piece.innermost]) / disc.radius
        gaps[outwards[tips] > outwards[piece.innermost] + 0.1] = math.inf
        if gaps.min(initial=math.inf) < _LONGEST_GAP:  # cut by a crossing, or faint for a stretch
            continued = vessels[gaps.argmin()]
            continued.index = np.concatenate([continued.index, piece.index])
            continued.outermost = piece.outermost
        else:
            vessels.append(piece)
    widths = [
        _trunk_width(lines, vessel.index, _SHORTEST_TRUNK * disc.radius)
        for vessel in vessels
        if outwards[vessel.outermost] - outwards[vessel.innermost] >= _SHORTEST_CROSSING
    ]
    return sorted(filter(math.isfinite, widths), reverse=True)[:VESSELS_USED]


def _trunk_width(lines: Centrelines, index: np.ndarray, shortest_px: float) -> float:
    index = index[np.isfinite(lines.width[index])]
    length = np.bincount(lines.segment[index], lines.step[index])
    area = np.bincount(lines.segment[index], lines.step[index] * lines.width[index])
    area, length = area[length >= shortest_px], length[length >= shortest_px]
    if not len(length):
        return math.nan
    trunk = area / length >= _TRUNK_SHARE * (area / length).max()
    return float(area[trunk].sum() / length[trunk].sum())
