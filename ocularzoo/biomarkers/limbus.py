"""Fit a circle to the limbus, the border of the iris and the sclera."""

from typing import NamedTuple

import cv2
import numpy as np

from ocularzoo.imaging.circle import Circle

_SECTOR_DEGREES = 10
_LEAST_ARC_DEGREES = 80
_MOST_SCATTER = 0.08  # of the radius
_REFITS = 3


class Limbus(NamedTuple):
    """Where too little of the border shows, or it is no arc, the circle only encloses the iris."""

    circle: Circle
    is_fitted: bool


def fit_limbus(sclera: np.ndarray, iris: np.ndarray) -> Limbus | None:
    """From HxW boolean masks; None without an iris. Edges against the lids do not count."""
    pixels = np.ascontiguousarray(iris).view(np.uint8)
    outlines, _ = cv2.findContours(pixels, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    if not outlines:
        return None
    outline = max(outlines, key=cv2.contourArea).reshape(-1, 2).astype(np.int32)
    (x, y), reach = cv2.minEnclosingCircle(outline)
    enclosing = Limbus(Circle(x, y, reach + 0.5), False)
    gap = 2 * max(round(reach / 30), 2) + 1  # separately drawn masks need not touch
    beside = cv2.dilate(np.ascontiguousarray(sclera).view(np.uint8), np.ones((gap, gap), np.uint8))
    border = outline[beside[outline[:, 1], outline[:, 0]] > 0] @ np.array([1, 1j])
    if len(border) < 12:
        return enclosing
    kept = border
    for _ in range(_REFITS):
        centre, radius = _least_squares(kept)
        misses = np.abs(np.abs(border - centre) - radius)
        kept = border[misses <= 2.5 * np.median(misses) + 0.5]
    sectors = np.unique(np.angle(kept - centre, deg=True) // _SECTOR_DEGREES)
    if (
        len(sectors) * _SECTOR_DEGREES < _LEAST_ARC_DEGREES
        or np.median(misses) > _MOST_SCATTER * radius
        or not 0.7 * reach < radius < 1.6 * reach
    ):
        return enclosing
    # The outline runs through the centres of the iris's last pixels.
    return Limbus(Circle(centre.real, centre.imag, radius + 0.5), True)


def _least_squares(points: np.ndarray) -> tuple[complex, float]:
    terms = np.column_stack([2 * points.real, 2 * points.imag, np.ones(len(points))])
    x, y, _ = np.linalg.lstsq(terms, np.abs(points) ** 2)[0]
    return complex(x, y), float(np.abs(points - complex(x, y)).mean())
