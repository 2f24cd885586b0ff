"""Find the field of view: the lit part of a fundus photograph."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ocularzoo.imaging.resize import shrink_to

_SEARCH_SIDE_PX = 400
_RIM_TOLERANCE_PX = 1.5
_SUBPIXEL_BITS = 4


@dataclass(frozen=True)
class Box:
    """A rectangle of whole pixels."""

    left: int
    top: int
    width: int
    height: int

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.top + self.height), slice(self.left, self.left + self.width)


@dataclass(frozen=True)
class FieldOfView:
    """A convex region. `outline` is Nx2 (x, y), with the frame's corners at (0, 0) and (W, H)."""

    outline: np.ndarray
    frame: Box

    @classmethod
    def whole(cls, image: np.ndarray) -> FieldOfView:
        height, width = image.shape[:2]
        return cls.between((0, 0), (width, height), Box(0, 0, width, height))

    @classmethod
    def between(cls, low: Sequence[int], high: Sequence[int], frame: Box) -> FieldOfView:
        """The rectangle with these opposite corners."""
        corners = [low, (high[0], low[1]), high, (low[0], high[1])]
        return cls(np.array(corners, np.float64), frame)

    @property
    def box(self) -> Box:
        left, top = np.floor(self.outline.min(axis=0) + 1e-6).astype(int).tolist()
        right, bottom = np.ceil(self.outline.max(axis=0) - 1e-6).astype(int).tolist()
        return Box(left, top, right - left, bottom - top)

    def depth_at(self, x: float, y: float) -> float:
        """How many pixels the pixel (x, y) lies inside the rim; negative outside."""
        return cv2.pointPolygonTest(self.outline.astype(np.float32), (x + 0.5, y + 0.5), True)

    def mask(self, window: Box | None = None, shape: tuple[int, ...] | None = None) -> np.ndarray:
        """Boolean mask of `window` (default: the frame), drawn at `shape` (default: its size)."""
        window = window or self.frame
        height, width = shape[:2] if shape else (window.height, window.width)
        scale = (width / window.width, height / window.height)
        points = (self.outline - (window.left, window.top)) * scale - 0.5
        mask = np.zeros((height, width), np.uint8)
        fixed_point = np.round(points * 2**_SUBPIXEL_BITS).astype(np.int32)
        cv2.fillPoly(mask, [fixed_point], (1,), shift=_SUBPIXEL_BITS)
        return mask.view(bool)


def find_field_of_view(rgb: np.ndarray) -> FieldOfView:
    """Outline the lit region of an HxWx3 uint8 photograph; the whole frame if it has no border."""
    whole = FieldOfView.whole(rgb)
    small = shrink_to(rgb, _SEARCH_SIDE_PX)
    contour = _lit_contour(small)
    if contour is None:
        return whole
    height, width = small.shape[:2]
    # A pixel on the frame's edge is lit up to that edge.
    points = contour + 0.5
    points[contour == 0] = 0
    points = np.where(contour == (width - 1, height - 1), (width, height), points)
    low, high = points.min(axis=0), points.max(axis=0)
    circle = _fit_circle(points[((points > low) & (points < high)).all(axis=1)])
    if circle is None:
        outline = cv2.convexHull(points.astype(np.float32))[:, 0].astype(np.float64)
    else:
        outline = _clipped_circle(*circle, points, (width, height))
    return FieldOfView(outline * (rgb.shape[1] / width, rgb.shape[0] / height), whole.frame)


def _border_colour(rgb: np.ndarray) -> np.ndarray | None:
    """The flat black, grey or white that at least two corners share."""
    side = max(min(rgb.shape[:2]) // 40, 2)
    ends = (slice(side), slice(-side, None))
    corners = np.array([np.median(rgb[y, x], axis=(0, 1)) for y in ends for x in ends])
    neutral = corners[np.ptp(corners, axis=1) <= np.maximum(0.1 * corners.max(axis=1), 14)]
    alike = np.abs(neutral[:, None] - neutral).max(axis=2) <= 14
    if len(neutral) == 0 or alike.sum(axis=1).max() < 2:
        return None
    # On a tie the darker colour is the border, and the brighter one a pair of labels.
    commonest = np.lexsort((neutral.sum(axis=1), -alike.sum(axis=1)))[0]
    return np.median(neutral[alike[commonest]], axis=0)


def _lit_contour(rgb: np.ndarray) -> np.ndarray | None:
    """Nx2 (x, y) boundary pixels of the largest region that differs from the border."""
    border = _border_colour(rgb)
    if border is None:
        return None
    red, green, blue = cv2.split(cv2.absdiff(rgb, (*border.tolist(), 0)))  # type: ignore[call-overload]
    difference = cv2.medianBlur(cv2.max(cv2.max(red, green), blue), 3)
    height, width = difference.shape
    centre = difference[height // 3 : height - height // 3, width // 3 : width - width // 3]
    lit = (difference > np.clip(0.2 * np.percentile(centre, 75), 2, 24)).view(np.uint8)
    lit = cv2.morphologyEx(lit, cv2.MORPH_OPEN, np.ones((5, 5), np.uint8))  # detaches text
    contours, _ = cv2.findContours(lit, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    largest = max(contours, key=cv2.contourArea, default=None)
    if largest is None or cv2.contourArea(largest) < 0.03 * lit.size:
        return None
    return largest[:, 0]


def _fit_circle(points: np.ndarray) -> tuple[np.ndarray, float] | None:
    """Centre and radius of a circle through at least half of the points, if there is one.

    Consensus fitting passes over notches, labels that touch the rim, and unlit sectors.
    """
    if len(points) < 30:
        return None
    # x² + y² = 2ax + 2by + c is linear in a, b and c.
    design = np.column_stack([2 * points, np.ones(len(points))])
    squares = (points**2).sum(axis=1)
    count = len(points)
    starts = np.linspace(0, count, 16, endpoint=False)[:, None]
    triples = np.vstack([starts + np.arange(3) * count / parts for parts in (3, 5, 8)])
    triples = triples.astype(int) % count
    candidates = (np.linalg.pinv(design[triples]) @ squares[triples, None])[..., 0]

    def on_rim(circles: np.ndarray) -> np.ndarray:
        radii = np.sqrt(np.abs(circles[:, 2] + (circles[:, :2] ** 2).sum(axis=1)))
        distances = np.hypot(points[:, 0] - circles[:, :1], points[:, 1] - circles[:, 1:2])
        return np.abs(distances - radii[:, None]) < _RIM_TOLERANCE_PX

    votes = on_rim(candidates)
    inliers = votes[votes.sum(axis=1).argmax()]
    # One side of a stretched, oval field also fits a circle.
    if inliers.mean() < max(0.5, _share_on_ellipse(points) - 0.1):
        return None
    fit = np.linalg.lstsq(design[inliers], squares[inliers])[0]
    return fit[:2], float(np.sqrt(fit[2] + fit[:2] @ fit[:2]))


def _share_on_ellipse(points: np.ndarray) -> float:
    centre, axes, degrees = cv2.fitEllipseDirect(points.astype(np.float32))
    turned = ((points - centre) @ (1, 1j)) * np.exp(-1j * np.radians(degrees))
    half_axes = np.maximum(axes, 1) / 2
    relative_radius = np.hypot(turned.real / half_axes[0], turned.imag / half_axes[1])
    return float((np.abs(relative_radius - 1) * half_axes.min() < _RIM_TOLERANCE_PX).mean())


def _clipped_circle(
    centre: np.ndarray, radius: float, boundary: np.ndarray, frame_size: tuple[int, int]
) -> np.ndarray:
    """The circle's outline, cut by the frame and by any straight edge of the lit region."""
    low, high = boundary.min(axis=0), boundary.max(axis=0)
    straight = 0.3 * radius
    low = np.where((boundary <= low + 1).sum(axis=0) > straight, low, 0)
    high = np.where((boundary >= high - 1).sum(axis=0) > straight, high, frame_size)
    angles = np.linspace(0, 2 * np.pi, 360, endpoint=False)
    rim = centre + radius * np.column_stack([np.cos(angles), np.sin(angles)])
    return np.clip(rim, low, high)
