"""Random geometry for an image and its multi-label mask, in one interpolation."""

import math
import random
from typing import Any

import cv2
import numpy as np
from mmcv.transforms import BaseTransform
from mmseg.registry import TRANSFORMS

from ocularzoo.datasets.transforms.resampling import resample_labels
from ocularzoo.errors import OcularZooError
from ocularzoo.imaging.circle import Circle
from ocularzoo.imaging.legends import IGNORE
from ocularzoo.imaging.preprocess import Placement

_FLAGS = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
_CENTRE_ATTEMPTS = 20


@TRANSFORMS.register_module()
class RandomWarp(BaseTransform):
    """Rotates, zooms, shifts and mirrors; with `patch_px`, cuts a patch at the same time.

    Args:
        patch_px: Side of a patch around a labelled pixel in view. None keeps the whole image.
        degrees: The largest rotation either way.
        zoom: Range of the magnification, drawn evenly in its logarithm.
        shift: The largest shift either way, as a share of the image's size.
        centre_on: `image`, or a class, on whose middle a patch is centred before the shift.
        on_labels: The share of patches that hold a place from `FindLabels`, so that small and
            rare classes are seen often.
        fill: Image value beyond the edge, where the mask is ignored.
    """

    def __init__(
        self,
        patch_px: int | None = None,
        degrees: float = 0,
        zoom: tuple[float, float] = (1, 1),
        shift: float = 0,
        mirror: bool = False,
        centre_on: str | None = None,
        on_labels: float = 0,
        fill: int = 0,
    ) -> None:
        self.patch_px = patch_px
        self.degrees = degrees
        self.log_zoom = (math.log(zoom[0]), math.log(zoom[1]))
        self.shift = shift
        self.mirror = mirror
        self.centre_on = centre_on
        self.on_labels = on_labels
        self.fill = fill

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        height, width = results["img"].shape[:2]
        size = (self.patch_px or width, self.patch_px or height)
        if self.patch_px is None or self.centre_on:
            centre = self._centre(results) + np.random.uniform(-1, 1, 2) * self.shift * size
        elif self.on_labels and np.random.random() < self.on_labels and _places(results):
            points = random.choice(_places(results))
            centre = random.choice(points) + np.random.uniform(-0.35, 0.35, 2) * size
        else:
            centre = _point_of_interest(results["gt_seg_map"], results.get("placement"))
        linear = self._random_linear_map()
        # Only the pixels under the result are touched, which makes a small patch cheap.
        reach = np.abs(linear) @ size / 2 + 2
        left, top = np.clip(centre - reach, 0, (width - 1, height - 1)).astype(int)
        right, bottom = np.maximum(centre + reach + 1, (left + 1, top + 1)).astype(int)
        offset = centre - (left, top) - linear @ (np.array(size) - 1) / 2
        matrix = np.column_stack([linear, offset])

        def warp(array: np.ndarray, fill: float = math.nan) -> np.ndarray:
            return cv2.warpAffine(array, matrix, size, flags=_FLAGS, borderValue=(fill,) * 4)

        results["img"] = warp(results["img"][top:bottom, left:right], self.fill)
        results["img_shape"] = results["img"].shape[:2]
        for key in results.get("seg_fields", ()):
            results[key] = resample_labels(results[key][top:bottom, left:right], warp)
        return results

    def _centre(self, results: dict[str, Any]) -> np.ndarray:
        if self.centre_on not in (None, "image"):
            labels = results["gt_seg_map"][..., results["classes"].index(self.centre_on)]
            if circle := Circle.of((labels > 0.5) & (labels != IGNORE)):
                return np.array([circle.x, circle.y])
        return (np.array(results["img"].shape[1::-1]) - 1) / 2

    def _random_linear_map(self) -> np.ndarray:
        """2x2, from the result's pixels to the source's."""
        angle = math.radians(np.random.uniform(-self.degrees, self.degrees))
        step = math.exp(-np.random.uniform(*self.log_zoom))
        side = -1 if self.mirror and np.random.random() < 0.5 else 1
        cos, sin = step * math.cos(angle), step * math.sin(angle)
        return np.array([[side * cos, -sin], [side * sin, cos]])


def _places(results: dict[str, Any]) -> list[np.ndarray]:
    if "label_places" not in results:
        raise OcularZooError("on_labels needs FindLabels before it, after PreparePhoto")
    return results["label_places"]


@TRANSFORMS.register_module()
class FindLabels(BaseTransform):
    """Adds `label_places`: for each class in the image, the (x, y) of each of its parts."""

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        labels = np.moveaxis(results["gt_seg_map"], 2, 0)
        marked = ((labels > 0.25) & (labels != IGNORE)).astype(np.uint8, order="C")
        places = [cv2.connectedComponentsWithStats(mask)[3][1:] for mask in marked]
        return results | {"label_places": [points for points in places if len(points)]}


def _point_of_interest(labels: np.ndarray, placement: Placement | None) -> np.ndarray:
    for point in np.random.random((_CENTRE_ATTEMPTS, 2)) * labels.shape[1::-1]:
        labelled = np.any(labels[int(point[1]), int(point[0])] != IGNORE)
        if labelled and (placement is None or placement.in_view(point)):
            break
    return point


@TRANSFORMS.register_module()
class RandomAperture(BaseTransform):
    """Hides what lies outside a round field of view. The masks stay, so that a landmark just
    beyond the rim is placed there and not on the rim.
    """

    def __init__(self, prob: float = 1, fill: int = 0) -> None:
        self.prob = prob
        self.fill = fill

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        if np.random.random() < self.prob:
            image = results["img"]
            height, width = image.shape[:2]
            inside = np.zeros((height, width), np.uint8)
            cv2.circle(inside, (width // 2, height // 2), width // 2, (1,), cv2.FILLED)
            results["img"] = cv2.copyTo(image, inside, np.full_like(image, self.fill))
        return results
