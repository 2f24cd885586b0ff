"""Find the opening between the lids in a photograph, and divide it into sclera and iris."""

from dataclasses import dataclass

import cv2
import numpy as np

from ocularzoo.imaging.fov import Box
from ocularzoo.imaging.photo import MIN_SIDE_PX
from ocularzoo.imaging.shapes import largest_part
from ocularzoo.predict.segmentation import Segmentation, Segmenter

_MARGIN = 0.05
# An eye that is narrower than this share of the picture is looked at again, from nearer.
_NEAR_ENOUGH, _SHARE_FROM_NEARER = 0.4, 0.55
_LEAST_CANVAS_PIXELS = 30
_SECOND_EYE = 0.4


@dataclass(frozen=True)
class OuterEye:
    """Boolean masks that exclude each other, within `box`: the opening and a margin of 5%."""

    box: Box
    sclera: np.ndarray
    iris: np.ndarray
    has_rival: bool = False

    @classmethod
    def of_masks(cls, sclera: np.ndarray, iris: np.ndarray) -> OuterEye | None:
        """From masks of the whole photograph. Where they overlap, it is iris."""
        if (box := _around(sclera | iris, _MARGIN)) is None:
            return None
        return cls(box, sclera[box.slices] & ~iris[box.slices], iris[box.slices].copy())


def find_outer_eye(model: Segmenter, rgb: np.ndarray) -> OuterEye | None:
    """The largest eye in an HxWx3 uint8 photograph, by a model of `sclera` and `iris`."""
    window = Box(0, 0, rgb.shape[1], rgb.shape[0])
    opening, iris = _shares(model.predict(rgb))
    eye = largest_part(opening > 0.5)
    has_rival = largest_part((opening > 0.5) & ~eye).sum() > _SECOND_EYE * eye.sum()
    found = _around(eye, 0)
    if found and max(found.width, found.height) < _NEAR_ENOUGH * max(eye.shape):
        side = max(found.width, found.height) / _SHARE_FROM_NEARER
        found = _grown(found, (side - found.width) / 2, (0.75 * side - found.height) / 2, eye.shape)
        nearer = _in_photograph(found, eye.shape, window)
        if min(nearer.width, nearer.height) >= MIN_SIDE_PX:
            window = nearer
            opening, iris = _shares(model.predict(rgb[window.slices]))
            eye = largest_part(opening > 0.5)
    found = _around(eye, _MARGIN)
    if found is None or eye.sum() < _LEAST_CANVAS_PIXELS:
        return None
    box = _in_photograph(found, eye.shape, window)
    if min(box.width, box.height) < MIN_SIDE_PX:
        return None

    def enlarged(probability: np.ndarray, mask: np.ndarray) -> np.ndarray:
        # Holes and stray parts go, while the edge keeps its place between the canvas's pixels.
        kernel, pixels = np.ones((3, 3), np.uint8), mask.view(np.uint8)
        tidy = probability.clip(cv2.erode(pixels, kernel), cv2.dilate(pixels, kernel))
        levels = (tidy[found.slices] * 255).astype(np.uint8)
        return cv2.resize(levels, (box.width, box.height)) > 127

    whole, dark = enlarged(opening, eye), enlarged(iris, largest_part(eye & (iris > 0.5)))
    return OuterEye(box, whole > dark, whole & dark, bool(has_rival))


def _shares(result: Segmentation) -> tuple[np.ndarray, np.ndarray]:
    """On the canvas: the chance of the opening, and that of the iris given the opening."""
    sclera, iris = (
        result.canvas_probabilities[name][result.placement.target.slices]
        for name in ("sclera", "iris")
    )
    return np.minimum(sclera + iris, 1), iris / np.maximum(sclera + iris, 1e-6)


def _around(mask: np.ndarray, margin: float) -> Box | None:
    box = Box(*cv2.boundingRect(np.ascontiguousarray(mask).view(np.uint8)))
    return _grown(box, margin * box.width, margin * box.height, mask.shape) if box.width else None


def _grown(box: Box, across: float, down: float, within: tuple[int, ...]) -> Box:
    across, down = (max(round(reach), 1) for reach in (across, down))
    left, top = max(box.left - across, 0), max(box.top - down, 0)
    right = min(box.left + box.width + across, within[1])
    return Box(left, top, right - left, min(box.top + box.height + down, within[0]) - top)


def _in_photograph(box: Box, canvas: tuple[int, ...], window: Box) -> Box:
    """`canvas` is the shape at which the network saw the photograph's `window`."""
    corners = np.array([(box.left, box.top), (box.left + box.width, box.top + box.height)])
    start, end = (
        np.rint(corners * (window.width, window.height) / canvas[::-1]).astype(int).tolist()
    )
    return Box(window.left + start[0], window.top + start[1], end[0] - start[0], end[1] - start[1])
