"""Random exposure for photographs that are not yet enhanced."""

from typing import Any

import cv2
import numpy as np
from mmcv.transforms import BaseTransform
from mmseg.registry import TRANSFORMS

_LEVELS = np.linspace(0, 1, 256)[:, None]


@TRANSFORMS.register_module()
class RandomExposure(BaseTransform):
    """Varies the tone curve, the brightness and the white balance; highlights may clip.

    Each argument is the largest factor either way.
    """

    def __init__(self, gamma: float = 1.5, gain: float = 1.4, balance: float = 1.25) -> None:
        self.gamma = gamma
        self.gain = gain
        self.balance = balance

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        uniform = np.random.uniform
        gamma = self.gamma ** (uniform(-1, 1) + uniform(-0.3, 0.3, 3))
        gain = self.gain ** uniform(-1, 1) * self.balance ** uniform(-1, 1, 3)
        curves = (255 * gain * _LEVELS**gamma).clip(0, 255).round().astype(np.uint8)
        results["img"] = cv2.LUT(results["img"], curves[None])
        return results


@TRANSFORMS.register_module()
class RandomShade(BaseTransform):
    """Lights the picture unevenly, by up to about `factor` either way."""

    def __init__(self, prob: float = 0.5, factor: float = 1.6) -> None:
        self.prob = prob
        self.factor = factor

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        if np.random.random() < self.prob:
            image, knots = results["img"], np.random.randint(2, 6)
            gains = self.factor ** np.random.uniform(-1, 1, (knots, knots, 1)).repeat(3, axis=2)
            light = cv2.resize(
                gains.astype(np.float32), image.shape[1::-1], interpolation=cv2.INTER_CUBIC
            )
            results["img"] = cv2.multiply(image, light, dtype=cv2.CV_8U)
        return results
