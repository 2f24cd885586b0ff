"""Draw masks over a photograph."""

from collections.abc import Mapping

import cv2
import numpy as np

from ocularzoo.imaging.resize import resize, shrink_to

OVERLAY_SIDE_PX = 1280
_OPACITY = 0.65
_CLASS_COLOURS = {"vessel": (0, 255, 200), "artery": (255, 40, 40), "vein": (40, 110, 255)}
_OTHER_COLOURS = (
    (0, 230, 90),
    (0, 170, 255),
    (255, 240, 0),
    (255, 0, 220),
    (255, 255, 255),
    (150, 90, 255),
)


def draw_overlay(rgb: np.ndarray, masks: Mapping[str, np.ndarray]) -> np.ndarray:
    """Tint each HxW boolean mask; where classes overlap, their colours mix evenly.

    The result is uint8 RGB, at most OVERLAY_SIDE_PX on its longer side.
    """
    picture = shrink_to(rgb, OVERLAY_SIDE_PX).copy()
    height, width = picture.shape[:2]
    coverage = np.dstack(
        [resize(mask.view(np.uint8) * np.uint8(255), width, height) for mask in masks.values()]
    ).reshape(height * width, -1)
    colours = np.array(
        [
            _CLASS_COLOURS.get(name, _OTHER_COLOURS[position % len(_OTHER_COLOURS)])
            for position, name in enumerate(masks)
        ],
        np.float32,
    )
    covered = np.flatnonzero(coverage.any(axis=1))
    weights = coverage[covered] / np.float32(255)
    tint = weights @ colours / weights.sum(axis=1, keepdims=True)
    opacity = _OPACITY * weights.max(axis=1, keepdims=True)
    pixels = picture.reshape(-1, 3)
    pixels[covered] = pixels[covered] * (1 - opacity) + tint * opacity
    return picture


def encode_jpeg(rgb: np.ndarray) -> bytes:
    bgr = cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, 90])[1].tobytes()
