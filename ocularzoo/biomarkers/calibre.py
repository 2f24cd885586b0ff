"""Central retinal artery and vein equivalents (CRAE, CRVE), after Knudtson et al. (2003)."""

import math
from collections.abc import Iterable

import numpy as np

from ocularzoo.biomarkers.centrelines import Centrelines
from ocularzoo.biomarkers.curves import lengths, runs
from ocularzoo.imaging.circle import Circle

BRANCHING = {"artery": 0.88, "vein": 0.95}
VESSELS_USED = 6
# In disc radii: how far outwards a vessel must run, and the longest gap that it survives.
_SHORTEST_CROSSING, _LONGEST_GAP = 0.5, 0.5
_RING_SPACING = 0.05
# A vessel's width is that of its widest stretch, which is its trunk if it forks late.
_TRUNK_SHARE = 0.3
# A second branch counts from not at all to fully between these shares of the zone. A sharp limit
# would let one pixel swap a wide vessel among the six.
_BRANCH_SHARES = (0.55, 0.85)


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


def widest_vessels(
    lines: Centrelines, part: np.ndarray, at_rim: np.ndarray, disc: Circle
) -> list[float]:
    """The widths of up to six distinct vessels that cross a zone.

    `part` numbers each point by the connected piece of mask that it lies in within the zone, and
    is 0 outside. Each piece is read on many rings around the disc, so no one bulge decides.
    `at_rim` marks the points where the field of view ends, which cuts a vessel short.
    """
    outwards = lengths(lines.points - (disc.x, disc.y)) / disc.radius
    ring = (outwards / max(_RING_SPACING, 2 * np.median(lines.step) / disc.radius)).astype(int)
    crosses = (np.diff(ring, append=0) != 0) & (np.diff(lines.segment, append=-1) == 0)
    ring = np.maximum(ring, np.roll(ring, -1))
    width = _segment_widths(lines, part > 0)[lines.segment]
    widths: list[float] = []
    for index in _bridged(lines.points / disc.radius, part, outwards):
        crossings = index[crosses[index] & np.isfinite(width[index])]
        is_cut = at_rim[index[outwards[index].argmax()]]
        if np.ptp(outwards[index]) >= _SHORTEST_CROSSING / (1 + is_cut) and len(crossings):
            widths += _side_by_side(ring[crossings], width[crossings])
    return sorted(widths, reverse=True)[:VESSELS_USED]


def _segment_widths(lines: Centrelines, chosen: np.ndarray) -> np.ndarray:
    """Junctions only ever widen a vessel, so one that is never clear of them gets its narrowest."""
    narrowest = np.fmin.reduceat(np.where(chosen, lines.width, np.nan), runs(lines.segment)[0])
    counted = chosen & lines.clear
    length = np.bincount(lines.segment, lines.step * counted)
    area = np.bincount(lines.segment, np.where(counted, lines.step * lines.width, 0))
    return np.divide(area, length, out=narrowest, where=length > 0)


def _bridged(points: np.ndarray, part: np.ndarray, outwards: np.ndarray) -> list[np.ndarray]:
    """The points of each piece, joined where a crossing or a faint stretch has cut a vessel."""
    pieces = [np.flatnonzero(part == number) for number in np.unique(part[part > 0])]
    vessels: list[np.ndarray] = []
    for piece in sorted(pieces, key=lambda index: outwards[index].min()):
        start = piece[outwards[piece].argmin()]
        tips = [index[outwards[index].argmax()] for index in vessels]
        gaps = lengths(points[tips] - points[start])
        gaps[outwards[tips] > outwards[start] + 0.1] = math.inf
        if gaps.min(initial=math.inf) < _LONGEST_GAP:
            vessels[gaps.argmin()] = np.concatenate([vessels[gaps.argmin()], piece])
        else:
            vessels.append(piece)
    return vessels


def _side_by_side(ring: np.ndarray, width: np.ndarray) -> list[float]:
    """From one piece's crossings: its widest vessel, and any other that most rings also meet."""
    order = np.lexsort((-width, ring))
    ring, width = ring[order], width[order]
    rank = np.arange(len(ring)) - np.searchsorted(ring, ring)
    shares = np.bincount(rank) / np.count_nonzero(rank == 0)
    weights = np.interp(shares, _BRANCH_SHARES, (0, 1))
    weights[0] = 1
    found = []
    for place in np.flatnonzero(weights):
        own = np.sort(width[rank == place])[::-1]
        counted = (_TRUNK_SHARE * len(own) - np.arange(len(own))).clip(0, 1)
        # Knudtson's formula adds squares, so that is what the weight scales.
        found.append(float(np.average(own, weights=counted) * weights[place] ** 0.5))
    return found
