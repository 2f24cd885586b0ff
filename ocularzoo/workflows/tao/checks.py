"""What is wrong with a photograph of one gaze, and how to take it again.

Lengths are in radii of the iris. No set labels these faults, so the limits come from geometry.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from ocularzoo.biomarkers.limbus import Limbus
from ocularzoo.imaging.circle import Circle
from ocularzoo.imaging.gazes import GAZES
from ocularzoo.imaging.resize import resize

# By code: the problem, and the advice.
CHECKS = {
    "missing_gaze": ("no photograph", "Take one, with the lids held back."),
    "unreadable": ("the photograph cannot be used", "Mend or replace the file."),
    "closed": (
        "not assessable: no sclera is visible; the eye is closed, or the picture shows none",
        "Hold the lids back, and fill most of the frame with one eye.",
    ),
    "no_iris": (
        "not assessable: too little of the iris is visible to place findings around it",
        "Hold the lids back until half of the iris shows.",
    ),
    "exposure": (
        "not assessable: the sclera is mostly black or burnt out",
        "Use soft light, and set the exposure on the white of the eye.",
    ),
    "narrow": ("the eye is half closed", "Hold the lids back."),
    "two_eyes": ("it seems to show two eyes, and the larger was taken", "Frame one eye alone."),
    "limbus": (
        "little of the iris's round edge shows, so the zones may be misplaced",
        "Hold the lids back, and look a little less far.",
    ),
    "gaze": (
        "the iris is not where this gaze would put it",
        "Check the label, and that the picture is upright and not mirrored: left and right are "
        "the subject's own. Or take it again, looking further that way.",
    ),
    "laterality": (
        "its DICOM tag gives the other eye",
        "Check which eye this is: the wrong one swaps nasal and temporal.",
    ),
    "small": ("the eye is too small to show vessels", "Move nearer, or raise the resolution."),
    "blur": ("the picture is blurred", "Focus on the white of the eye, and hold the camera still."),
    "dark": ("the picture is dark", "Add soft light."),
    "grey": ("the picture has no colour, which the findings need", "Take it in colour."),
    "glare": (
        "glare or overexposure hides part of the sclera",
        "Move or diffuse the light, and lower the exposure.",
    ),
}
_SCLERA_AREAS = (0.15, 80)  # a whole eyeball would show 14
_LEAST_UNFITTED_IRIS_AREA = 1.2
_LEAST_HEIGHT = 1.1
_LEAST_IRIS_RADIUS_PX = 30
_MOST_BLUR = 0.06  # a third of a millimetre, and more than most vessels are wide
_MOST_GLARE = 0.05
_MOSTLY_GLARE = 0.7
_UNLIT_SCLERA, _DARK_SCLERA = 20, 60
_CLIPPED, _ABOVE_SCLERA = (240, 254), 10
# How far the iris moves in the opening between the lids, which follow it up and down.
_FULL_GAZE, _AT_REST = np.array([1, 0.6]), np.array([0, -0.1])
_RADIUS_FOR_BLUR_PX = 64


class CloseUp(NamedTuple):
    """The eye's part of a photograph: uint8 RGB and grey, boolean masks, and their limbus."""

    rgb: np.ndarray
    grey: np.ndarray
    sclera: np.ndarray
    iris: np.ndarray
    limbus: Limbus


def find_glare(view: CloseUp) -> np.ndarray:
    """The sclera's clipped highlights, with their fringes."""
    grey, sclera = view.grey, view.sclera
    clipped = grey >= np.clip(_median(grey, sclera) + _ABOVE_SCLERA, *_CLIPPED)
    fringe = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (max(grey.shape) // 80 | 1,) * 2)
    return cv2.dilate((clipped & sclera).view(np.uint8), fringe).view(bool) & sclera


def why_not_assessable(view: CloseUp, glare: np.ndarray) -> str | None:
    """An eye has some sclera, around a darker iris of a fitting size."""
    unit = view.limbus.circle.radius**2
    brightness, of_iris = (_median(view.grey, mask) for mask in (view.sclera, view.iris))
    sclera, iris, hidden = (np.count_nonzero(m) / unit for m in (view.sclera, view.iris, glare))
    if not _SCLERA_AREAS[0] < sclera < _SCLERA_AREAS[1] or of_iris >= brightness:
        return "closed"
    if iris < _LEAST_UNFITTED_IRIS_AREA and not view.limbus.is_fitted:
        return "no_iris"
    return "exposure" if brightness < _UNLIT_SCLERA or hidden > _MOSTLY_GLARE * sclera else None


def failed_checks(view: CloseUp, glare: np.ndarray, gaze: str, radius_px: float) -> Iterator[str]:
    """Keys of CHECKS. `radius_px` is that of the iris in the photograph."""
    circle, opening = view.limbus.circle, view.sclera | view.iris
    outlines, _ = cv2.findContours(
        opening.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )
    if min(cv2.minAreaRect(np.vstack(outlines))[1]) < _LEAST_HEIGHT * circle.radius:
        yield "narrow"
    if not view.limbus.is_fitted:
        yield "limbus"
    elif _contradicts(gaze, circle, opening):
        yield "gaze"
    if radius_px < _LEAST_IRIS_RADIUS_PX:
        yield "small"
    elif blur_of(view.grey, circle.radius) > _MOST_BLUR:
        yield "blur"
    if _median(view.grey, view.sclera) < _DARK_SCLERA:
        yield "dark"
    if np.ptp(view.rgb[::8, ::8], axis=2).max() < 4:
        yield "grey"
    if glare.sum() > _MOST_GLARE * view.sclera.sum():
        yield "glare"


def _contradicts(gaze: str, limbus: Circle, opening: np.ndarray) -> bool:
    middle = Circle.of(opening)
    assert middle is not None
    offset = np.array([limbus.x - middle.x, limbus.y - middle.y]) / limbus.radius
    (x, y), (across, down) = (offset - _AT_REST) / _FULL_GAZE, GAZES[gaze]
    if gaze == "centre":
        return bool(max(abs(x), abs(y)) > 0.65)
    along, aside = x * across + y * down, abs(x * down - y * across)
    return bool(along < 0.3 or aside > along + 0.4)


def blur_of(grey: np.ndarray, radius_px: float) -> float:
    """The Gaussian sigma of the sharpest edges, in the direction in which that is largest.

    Further blur flattens a sharp edge much, and a soft one hardly, whatever their contrast.
    """
    scale = _RADIUS_FOR_BLUR_PX / radius_px
    width, height = (max(round(side * scale), 2) for side in grey.shape[::-1])
    levels = resize(grey, width, height).astype(np.float32)
    fine, coarse = 1.2, 4
    steepest = []
    for sigma in (fine, coarse):
        soft = cv2.GaussianBlur(levels, (0, 0), sigma)
        across, down = (cv2.Sobel(soft, cv2.CV_32F, *axis)[::2, ::2] for axis in ((1, 0), (0, 1)))
        slopes = np.abs([across, down, across + down, across - down]).reshape(4, -1)
        steepest.append(np.quantile(slopes, 0.995, axis=1, method="nearest") + 1e-3)
    gain = max(float(np.min(steepest[0] / steepest[1])), 1.001) ** 2
    return math.sqrt(max((coarse**2 - gain * fine**2) / (gain - 1), 0)) / _RADIUS_FOR_BLUR_PX


def _median(grey: np.ndarray, mask: np.ndarray) -> int:
    counts = cv2.calcHist([grey], [0], mask.view(np.uint8), [256], [0, 256]).cumsum()
    return int(np.searchsorted(counts, counts[-1] / 2))
