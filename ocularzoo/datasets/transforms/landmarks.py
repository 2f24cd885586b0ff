"""Steps for models that find the optic disc, or look only at it."""

import math
from typing import Any

import numpy as np
from mmcv.transforms import BaseTransform
from mmseg.registry import TRANSFORMS

from ocularzoo.errors import InputError
from ocularzoo.imaging.circle import Circle
from ocularzoo.imaging.landmarks import draw_landmarks


@TRANSFORMS.register_module()
class DrawLandmarks(BaseTransform):
    """Adds `gt_seg_map` from the `centres` of a LandmarkDataset, at the photograph's size."""

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        disc, fovea = np.reshape(results["centres"], (2, 2))
        results["gt_seg_map"] = draw_landmarks(disc, fovea, results["ori_shape"])
        results["seg_fields"] = ["gt_seg_map"]
        return results


@TRANSFORMS.register_module()
class LocateDisc(BaseTransform):
    """Adds `disc` from the mask, for a PreparePhoto with a `disc_window`.

    In prediction a landmark model takes this step's place; `shift` and `zoom` stand for its errors.

    Args:
        shift: The standard deviation of the centre, in disc radii.
        zoom: The standard deviation of the radius' logarithm.
    """

    def __init__(self, shift: float = 0, zoom: float = 0) -> None:
        self.shift = shift
        self.zoom = zoom

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        disc = Circle.of(results["gt_seg_map"][..., results["classes"].index("disc")] == 1)
        if disc is None:
            raise InputError(f"{results['seg_map_path']}: the mask marks no disc")
        right, down, growth = np.random.standard_normal(3).clip(-2.5, 2.5)
        results["disc"] = Circle(
            disc.x + right * self.shift * disc.radius,
            disc.y + down * self.shift * disc.radius,
            disc.radius * math.exp(growth * self.zoom),
        )
        return results
