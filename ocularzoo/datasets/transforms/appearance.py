"""Random appearance for enhanced images, whose detail lies around mid-grey.

Working after the enhancement lets that step be cached, and costs only a patch's pixels.
"""

import math
from typing import Any

import cv2
import numpy as np
from mmcv.transforms import BaseTransform
from mmseg.registry import TRANSFORMS

from ocularzoo.imaging.enhance import MID_GREY


def _detail(image: np.ndarray) -> np.ndarray:
    return np.subtract(image, MID_GREY, dtype=np.float32)


def _image(detail: np.ndarray) -> np.ndarray:
    return cv2.add(detail, (MID_GREY,) * 4, dtype=cv2.CV_8U)


@TRANSFORMS.register_module()
class RandomCamera(BaseTransform):
    """Varies contrast, colour, focus and grain as cameras do.

    Args:
        contrast: Contrast is multiplied or divided by up to this.
        colour: The largest relative change of red and blue against green. A quarter of it is
            also the most that one channel leaks into another.
        blur_px: The largest Gaussian sigma, on a third of the samples.
        noise: The largest standard deviation in grey levels, on a third of the samples.
    """

    def __init__(
        self, contrast: float = 1.3, colour: float = 0.15, blur_px: float = 0, noise: float = 0
    ) -> None:
        self.contrast = contrast
        self.colour = colour
        self.blur_px = blur_px
        self.noise = noise

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        uniform = np.random.uniform
        strength = self.colour * uniform() ** 0.5
        mixing = uniform(-strength / 8, strength / 4, (3, 3))
        np.fill_diagonal(mixing, 1 + uniform(-strength, strength, 3) * (1, 0, 1))
        mixing *= self.contrast ** uniform(-1, 1)
        detail = cv2.transform(_detail(results["img"]), mixing)
        if self.blur_px and uniform() < 1 / 3:
            detail = cv2.GaussianBlur(detail, (0, 0), uniform(0.25, 1) * self.blur_px)
        if self.noise and uniform() < 1 / 3:
            height, width = detail.shape[:2]
            grain_px = uniform(1, 2.5)  # enlarged photographs have coarse grain
            shape = (math.ceil(height / grain_px), math.ceil(width / grain_px), 3)
            grain = np.random.default_rng(np.random.randint(2**31)).standard_normal(
                shape, np.float32
            )
            detail = cv2.scaleAdd(
                cv2.resize(grain, (width, height)), uniform(0, self.noise), detail
            )
        results["img"] = _image(detail)
        return results


@TRANSFORMS.register_module()
class RandomSpots(BaseTransform):
    """Adds bright or dark blots like exudates and haemorrhages, which vessel sets seldom show."""

    def __init__(self, prob: float = 0.3, max_radius_px: float = 16) -> None:
        self.prob = prob
        self.max_radius_px = max_radius_px

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        uniform = np.random.uniform
        if uniform() >= self.prob:
            return results
        height, width = results["img"].shape[:2]
        spots: np.ndarray = np.zeros((height, width), np.float32)
        for _ in range(np.random.randint(1, 8)):
            diameter = 2 * self.max_radius_px / 8 ** uniform()
            centre = (uniform(0, width), uniform(0, height))
            cv2.ellipse(
                spots, (centre, (diameter, diameter * uniform(0.5, 1)), uniform(0, 180)), (1,), -1
            )
        spots = cv2.GaussianBlur(spots, (0, 0), uniform(0.7, 3))
        # The enhancement draws a ring of the opposite sign around any real spot.
        spots = spots - 0.7 * cv2.blur(spots, (round(3 * self.max_radius_px) | 1,) * 2)
        level = uniform(25, 100) * (1 if uniform() < 0.5 else -0.7)
        tint = level * np.array([uniform(0, 0.7), 1, uniform(0.3, 1)])
        results["img"] = _image(
            _detail(results["img"]) + cv2.merge([spots * float(t) for t in tint])
        )
        return results


@TRANSFORMS.register_module()
class RandomVeil(BaseTransform):
    """Fades the detail unevenly and adds broad glows, as cataracts, flare and atrophy do."""

    def __init__(self, prob: float = 0.3, glow: float = 50) -> None:
        self.prob = prob
        self.glow = glow

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        uniform = np.random.uniform
        if uniform() >= self.prob:
            return results
        image = results["img"]

        def waves() -> np.ndarray:
            knots = np.random.standard_normal((np.random.randint(3, 9),) * 2).astype(np.float32)
            return cv2.resize(knots, image.shape[1::-1], interpolation=cv2.INTER_CUBIC)

        clarity = (uniform(0.15, 0.9) + 0.2 * waves()).clip(0.08, 1)
        # A steep edge makes a patch of atrophy, and a gentle one a flare.
        glow = ((waves() - uniform(0, 1)) * 20 ** uniform()).clip(0, 1)
        glow = (glow - glow.mean()) * (image != MID_GREY).any(axis=2)
        tint = self.glow * uniform() * uniform(0.3, 1.3, 3)
        detail = _detail(image) * clarity[..., None] + glow[..., None] * np.float32(tint)
        results["img"] = _image(detail.astype(np.float32))
        return results
