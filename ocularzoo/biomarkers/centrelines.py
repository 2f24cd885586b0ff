"""Smooth, sub-pixel centrelines of a vessel mask, with width and curvature along them."""

from dataclasses import dataclass

import cv2
import numpy as np

from ocularzoo.biomarkers.curves import distance_along, lengths, runs, smooth
from ocularzoo.biomarkers.grid import Grid
from ocularzoo.biomarkers.skeleton import Skeleton, trace_skeleton

# In pixels at a field 1,024 px wide. Second derivatives need more smoothing than positions.
_POSITION_SIGMA, _CURVATURE_SIGMA = 4.0, 8.0
_FEWEST_POINTS = 5
_SAMPLES_PER_SIDE = 14
_REMAP_ROWS = 30_000  # OpenCV's limit is 32,767


@dataclass(frozen=True)
class Centrelines:
    """N points, in order along each segment, in the mask's pixels.

    Attributes:
        points: Nx2 (x, y).
        segment: Rises from one segment to the next.
        step: The length of centreline that a point stands for.
        width: NaN where no edge was found.
        clear: Whether the width is known, and is not near a junction or an end.
        curvature: Signed, per pixel.
    """

    points: np.ndarray
    segment: np.ndarray
    step: np.ndarray
    width: np.ndarray
    clear: np.ndarray
    curvature: np.ndarray


def trace_centrelines(mask: np.ndarray, shrunk: np.ndarray, grid: Grid) -> Centrelines | None:
    """`mask` is HxW uint8 of 0 and 255, and `shrunk` the same on the grid. None if it has no line.

    The grid only gives the layout. Widths and positions come from the mask's own pixels.
    """
    skeleton = trace_skeleton(shrunk > 70)
    kept, clear = _usable_points(skeleton)
    if not kept.any():
        return None
    numbers, segment = np.unique(skeleton.segment[kept], return_inverse=True)
    # The stairs of a small mask are as high as those of a large one.
    sigma = max(grid.unit_px / grid.step_px, 0.75)
    points, velocity, _ = smooth(
        grid.to_mask(skeleton.points[kept]), segment, _POSITION_SIGMA * sigma
    )
    normals = _normals(velocity)
    reach = (1.3 * _widest_nearby(skeleton.radius[kept]) + 1.5) * grid.step_px
    # Rays that all met a diagonal's stairs at the same place would all be wrong alike.
    slid = points + _normals(normals) * (1.4 * _dither(len(points), 0.7548777) - 0.7)[:, None]
    ahead, behind = (_distance_to_edge(mask, slid, side * normals, reach) for side in (1, -1))
    points = points + normals * np.nan_to_num((ahead - behind) / 2)[:, None]

    _, velocity, acceleration = smooth(points, segment, _CURVATURE_SIGMA * sigma)
    turn = velocity[:, 0] * acceleration[:, 1] - velocity[:, 1] * acceleration[:, 0]
    curvature = turn / np.maximum(lengths(velocity), 1e-3) ** 3
    points, velocity, _ = smooth(points, segment, _POSITION_SIGMA * sigma)
    width = np.where(ahead + behind > 0, ahead + behind, np.nan)
    half_width = (skeleton.radius[kept] - 0.3) * grid.step_px
    free_ends = skeleton.junction_radius[numbers].T == 0
    for ends, is_free, outwards in zip(runs(segment), free_ends, (-1, 1), strict=True):
        ends = ends[is_free]
        points[ends] = _true_ends(mask, points[ends], outwards * velocity[ends], half_width[ends])
    clear = clear[kept] & np.isfinite(width)
    return Centrelines(points, segment, lengths(velocity), width, clear, curvature)


def _normals(velocity: np.ndarray) -> np.ndarray:
    return velocity[:, ::-1] * (1, -1) / np.maximum(lengths(velocity), 1e-9)[:, None]


def _true_ends(
    mask: np.ndarray, points: np.ndarray, heading: np.ndarray, half_width: np.ndarray
) -> np.ndarray:
    """Thinning shortens a line. It really ends on a flat cap, or at the centre of a round one."""
    if not len(points):
        return points
    across = _normals(heading)
    forwards = -_normals(across)
    left, middle, right = (
        _distance_to_edge(
            mask, points + across * (offset * half_width)[:, None], forwards, 4 * half_width + 4
        )
        for offset in (-0.75, 0, 0.75)
    )
    # At that offset, a round cap falls back by a third of its radius.
    cap_radius = (3 * (middle - (left + right) / 2)).clip(0, half_width)
    return points + forwards * np.nan_to_num(middle - cap_radius)[:, None]


def _usable_points(skeleton: Skeleton) -> tuple[np.ndarray, np.ndarray]:
    """The points outside junctions and caps, where skeletons bend; and those fit for a width."""
    segment = skeleton.segment
    if not len(segment):
        return np.zeros(0, bool), np.zeros(0, bool)
    first, last = runs(segment)
    along = distance_along(skeleton.points)
    from_start, from_end = along - along[first][segment], along[last][segment] - along
    own_radius = np.bincount(segment, skeleton.radius) / np.bincount(segment)
    junction = skeleton.junction_radius
    start_radius, end_radius = np.where(junction > 0, junction, own_radius[:, None])[segment].T
    kept = (from_start >= start_radius - 1) & (from_end >= end_radius - 1)
    kept &= np.bincount(segment, kept)[segment] >= _FEWEST_POINTS
    return kept, (from_start >= 2 * start_radius) & (from_end >= 2 * end_radius)


def _dither(count: int, stride: float) -> np.ndarray:
    """Evenly spread numbers from 0 to 1, for an irrational stride."""
    return np.arange(count) * stride % 1


def _widest_nearby(radius: np.ndarray) -> np.ndarray:
    return cv2.dilate(radius[None], np.ones((1, 5), np.uint8))[0]


def _distance_to_edge(
    mask: np.ndarray, points: np.ndarray, directions: np.ndarray, reach: np.ndarray
) -> np.ndarray:
    """How far each ray runs inside the mask, as its integral; NaN if it goes beyond `reach`."""
    # Varied spacing keeps the rounding of a wide vessel's edge from adding up along it.
    spacing = reach / _SAMPLES_PER_SIDE * (1 + 0.3 * _dither(len(points), 0.5698403))
    samples = np.arange(_SAMPLES_PER_SIDE, dtype=np.float32)[:, None] + np.float32(0.5)
    origins, strides = points.T.astype(np.float32), (directions.T * spacing).astype(np.float32)
    x, y = origins[:, None] + strides[:, None] * samples
    chunks = (slice(start, start + _REMAP_ROWS) for start in range(0, len(points), _REMAP_ROWS))
    profile = np.hstack([cv2.remap(mask, x[:, c], y[:, c], cv2.INTER_LINEAR) for c in chunks])
    inside = np.logical_and.accumulate(profile > 12)
    distance = (profile * inside).sum(axis=0, dtype=np.int32) * spacing / 255
    return np.where(inside[-1], np.nan, distance)
