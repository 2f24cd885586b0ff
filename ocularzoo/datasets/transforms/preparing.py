"""The preprocessing that a zoo entry records and every predictor repeats."""

from typing import Any

import cv2
import numpy as np
from mmcv.transforms import BaseTransform
from mmseg.registry import TRANSFORMS

from ocularzoo.datasets.transforms.resampling import resample_labels
from ocularzoo.imaging.fov import Box
from ocularzoo.imaging.legends import IGNORE
from ocularzoo.imaging.preprocess import Preprocessing
from ocularzoo.imaging.resize import resize


@TRANSFORMS.register_module()
class PreparePhoto(BaseTransform):
    """Applies `Preprocessing(**settings)` to `img`, and adds its `placement`.

    Masks that are already loaded follow. A test pipeline that loads them afterwards scores
    predictions at the photograph's own size, and one that loads them first on the canvas.
    """

    def __init__(self, **settings: Any) -> None:
        self.preprocessing = Preprocessing(**settings)

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        rgb = cv2.cvtColor(results["img"], cv2.COLOR_BGR2RGB)
        canvas, placement = self.preprocessing(rgb, disc=results.get("disc"))
        results["img"] = cv2.cvtColor(canvas, cv2.COLOR_RGB2BGR)
        results["img_shape"] = canvas.shape[:2]
        results["placement"] = placement
        results["labels_on_canvas"] = bool(results.get("seg_fields"))
        for key in results.get("seg_fields", ()):
            labels = self._resample(results[key][placement.fov.box.slices], placement.target)
            results[key] = placement.onto_canvas(labels, IGNORE)
        return results

    def _resample(self, labels: np.ndarray, target: Box) -> np.ndarray:
        size = (target.width, target.height)
        if self.preprocessing.stretch:  # as HD-DinoMoE is trained and scored
            return np.atleast_3d(cv2.resize(labels, size, interpolation=cv2.INTER_NEAREST_EXACT))
        return resample_labels(labels, lambda channel: resize(channel, *size))
