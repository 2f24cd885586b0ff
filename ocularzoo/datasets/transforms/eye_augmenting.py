"""Augment a patient's two eyes. Each eye has its own draws, and its masks follow its geometry."""

import math
from typing import Any

import cv2
import numpy as np
from mmcv.transforms import BaseTransform
from mmpretrain.registry import TRANSFORMS
from numpy.random import uniform

_LUMA = np.array([0.299, 0.587, 0.114])


@TRANSFORMS.register_module()
class RandomEyeSwap(BaseTransform):
    """Swaps the eyes with their masks, biomarkers and labels."""

    def __init__(self, prob: float = 0.5) -> None:
        self.prob = prob

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        if uniform() >= self.prob:
            return results
        swapped = {key: results[key][::-1] for key in ("layers", "biomarkers", "present", "photos")}
        return results | swapped | {"labels": results["labels"][[1, 0, 2]]}


class _EachEye(BaseTransform):
    def __init__(self, prob: float) -> None:
        self.prob = prob

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        for layers in results["layers"]:
            if uniform() < self.prob:
                self.change(layers)
        return results

    def change(self, layers: np.ndarray) -> None:
        """Alter one eye's HxWx4 layers in place."""
        raise NotImplementedError


@TRANSFORMS.register_module()
class RandomEyeFlip(_EachEye):
    def __init__(self, vertical: bool = False, prob: float = 0.5) -> None:
        super().__init__(prob)
        self.vertical = vertical

    def change(self, layers: np.ndarray) -> None:
        layers[:] = cv2.flip(layers, 0 if self.vertical else 1)


@TRANSFORMS.register_module()
class RandomEyeAffine(_EachEye):
    """`scale` is a range. `stretch` and `shift` are the largest shares of the side."""

    def __init__(
        self,
        degrees: float = 15,
        scale: tuple[float, float] = (0.9, 1.1),
        stretch: float = 0,
        shift: float = 0.05,
        prob: float = 1,
    ) -> None:
        super().__init__(prob)
        self.degrees, self.scale, self.stretch, self.shift = degrees, scale, stretch, shift

    def change(self, layers: np.ndarray) -> None:
        side = len(layers)
        centre = np.full(2, (side - 1) / 2)
        angle = uniform(-self.degrees, self.degrees)
        linear = cv2.getRotationMatrix2D((0, 0), angle, uniform(*self.scale))[:, :2]
        linear[1] *= 1 + uniform(-self.stretch, self.stretch)
        offset = centre - linear @ centre + uniform(-self.shift, self.shift, 2) * side
        matrix = np.column_stack([linear, offset])
        bits = cv2.warpAffine(layers[..., 3], matrix, (side, side), flags=cv2.INTER_NEAREST)
        # Linear interpolation would blur away lesions of a pixel or two.
        layers[:] = cv2.warpAffine(layers, matrix, (side, side), flags=cv2.INTER_CUBIC)
        layers[..., 3] = bits


@TRANSFORMS.register_module()
class RandomEyeColour(_EachEye):
    """Each strength is the largest relative change; `tint` is that of one channel alone."""

    def __init__(
        self,
        brightness: float = 0.2,
        gamma: float = 0.2,
        saturation: float = 0.2,
        tint: float = 0.05,
        prob: float = 1,
    ) -> None:
        super().__init__(prob)
        self.strengths = np.array([brightness, gamma, saturation, *[tint] * 3])

    def change(self, layers: np.ndarray) -> None:
        brightness, gamma, saturation, *tint = (1 + self.strengths) ** uniform(-1, 1, 6)
        mixing = saturation * np.eye(3) + (1 - saturation) * _LUMA
        rgb = cv2.transform(_rgb(layers), brightness * np.diag(tint) @ mixing)
        curve = (255 * np.linspace(0, 1, 256) ** gamma).round().astype(np.uint8)
        _set_rgb(layers, cv2.LUT(rgb, curve))


@TRANSFORMS.register_module()
class RandomEyeBlur(_EachEye):
    def __init__(self, sigma_px: float = 1, prob: float = 0.2) -> None:
        super().__init__(prob)
        self.sigma_px = sigma_px

    def change(self, layers: np.ndarray) -> None:
        _set_rgb(layers, cv2.GaussianBlur(_rgb(layers), (0, 0), uniform(0.3, 1) * self.sigma_px))


@TRANSFORMS.register_module()
class RandomEyeErasing(_EachEye):
    """Blacks out a box of up to this share of the area, in the picture and its masks."""

    def __init__(self, area: float = 0.05, prob: float = 0.25) -> None:
        super().__init__(prob)
        self.area = area

    def change(self, layers: np.ndarray) -> None:
        side, aspect = len(layers) * math.sqrt(self.area * uniform(0.2, 1)), 2 ** uniform(-1, 1)
        height, width = (min(round(side * factor), len(layers)) for factor in (aspect, 1 / aspect))
        top, left = (np.random.randint(len(layers) - extent + 1) for extent in (height, width))
        layers[top : top + height, left : left + width] = 0


def _rgb(layers: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(layers, cv2.COLOR_RGBA2RGB)


def _set_rgb(layers: np.ndarray, rgb: np.ndarray) -> None:
    cv2.mixChannels([rgb], [layers], [0, 0, 1, 1, 2, 2])
