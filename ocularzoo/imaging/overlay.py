"""Draw masks over a photograph."""

import functools
from collections.abc import Iterable, Mapping, Sequence
from itertools import cycle

import cv2
import numpy as np

from ocularzoo.imaging.circle import Circle

OVERLAY_SIDE_PX = 1280
_OPACITY = 0.65
_CLASS_COLOURS = {
    "vessel": (0, 255, 200),
    "artery": (255, 40, 40),
    "vein": (40, 110, 255),
    "yellow_black_spot": (255, 170, 0),
    "blood_spot": (70, 70, 255),
    "microaneurysm": (0, 255, 60),
    "haemorrhage": (40, 110, 255),
    "hard_exudate": (0, 255, 255),
    "soft_exudate": (255, 0, 220),
}
_OUTLINE_COLOURS = {"disc": (0, 255, 90), "cup": (0, 230, 255)}
_WHITE = (255, 255, 255)
_OTHER_COLOURS = (
    (0, 230, 90),
    (0, 170, 255),
    (255, 240, 0),
    (255, 0, 220),
    (255, 255, 255),
    (150, 90, 255),
)


def draw_overlay(
    rgb: np.ndarray,
    masks: Mapping[str, np.ndarray],
    *,
    circles: Sequence[Circle] = (),
    cross: Circle | None = None,
    colours: Mapping[str, tuple[int, int, int]] | None = None,
) -> np.ndarray:
    """Tint each HxW boolean mask; where classes overlap, their colours mix evenly.

    The disc and the cup are outlined instead, so that their edges can be judged. The result is
    uint8 RGB, at most OVERLAY_SIDE_PX on its longer side.
    """
    scale = min(OVERLAY_SIDE_PX / max(rgb.shape[:2]), 1)
    height, width = (max(round(side * scale), 1) for side in rgb.shape[:2])
    picture = _preview(rgb, width, height)
    if "artery" in masks:  # red does not show on a red retina
        green = cv2.cvtColor(cv2.extractChannel(picture, 1), cv2.COLOR_GRAY2RGB)
        picture = cv2.addWeighted(picture, 0.3, green, 0.7, 0)
    coverages = {
        name: _preview(mask.view(np.uint8) * np.uint8(255), width, height)
        for name, mask in masks.items()
    }
    if tinted := {name: c for name, c in coverages.items() if name not in _OUTLINE_COLOURS}:
        _tint(picture, tinted, colours or class_colours(tinted))
    line = max(round(max(height, width) / 400), 1)
    for name in filter(coverages.__contains__, _OUTLINE_COLOURS):
        solid = (coverages[name] > 127).view(np.uint8)
        outlines, _ = cv2.findContours(solid, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
        cv2.polylines(picture, outlines, True, _OUTLINE_COLOURS[name], line)
    for circle in circles:
        centre = (round(circle.x * scale), round(circle.y * scale))
        cv2.circle(picture, centre, round(circle.radius * scale), _WHITE, 1, cv2.LINE_AA)
    if cross:
        centre = (round(cross.x * scale), round(cross.y * scale))
        cv2.drawMarker(picture, centre, _WHITE, cv2.MARKER_CROSS, max(width // 30, 5), line)
    return picture


def class_colours(classes: Iterable[str]) -> dict[str, tuple[int, int, int]]:
    """The RGB colour in which each class is drawn."""
    others = cycle(_OTHER_COLOURS)
    return {name: (_CLASS_COLOURS | _OUTLINE_COLOURS).get(name) or next(others) for name in classes}


def _preview(array: np.ndarray, width: int, height: int) -> np.ndarray:
    """A new array. Within a factor of two, interpolation misses no pixel and is the quickest."""
    while array.shape[1] >= 2 * width and array.shape[0] >= 2 * height:
        array = cv2.resize(array, (array.shape[1] // 2, array.shape[0] // 2))
    return cv2.resize(array, (width, height))


def _tint(
    picture: np.ndarray, coverages: Mapping[str, np.ndarray], palette: Mapping[str, Sequence[int]]
) -> None:
    colours = np.array([palette[name] for name in coverages], np.float32)
    covered = np.flatnonzero(functools.reduce(np.maximum, coverages.values()) > 0)
    weights = np.stack([c.ravel()[covered] for c in coverages.values()]) / np.float32(255)
    opacity = _OPACITY * weights.max(axis=0)
    tint = (weights * (opacity / weights.sum(axis=0))).T @ colours
    pixels = picture.reshape(-1, 3)
    pixels[covered] = pixels.take(covered, axis=0) * (1 - opacity[:, None]) + tint


def encode_jpeg(rgb: np.ndarray, quality: int = 90) -> bytes:
    bgr = cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()
