"""The preprocessing that a zoo entry records and every predictor repeats."""

from typing import Any

import cv2
from mmcv.transforms import BaseTransform
from mmseg.registry import TRANSFORMS

from ocularzoo.datasets.transforms.resampling import resample_labels
from ocularzoo.imaging.legends import IGNORE
from ocularzoo.imaging.preprocess import Preprocessing
from ocularzoo.imaging.resize import resize


@TRANSFORMS.register_module()
class PreparePhoto(BaseTransform):
    """Applies `Preprocessing(**settings)` to `img`, and adds its `placement`.

    Masks that are already loaded follow. A test pipeline loads them afterwards, so that
    predictions are scored at the photograph's own size.
    """

    def __init__(self, **settings: Any) -> None:
        self.preprocessing = Preprocessing(**settings)

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        rgb = cv2.cvtColor(results["img"], cv2.COLOR_BGR2RGB)
        canvas, placement = self.preprocessing(rgb, disc=results.get("disc"))
        results["img"] = cv2.cvtColor(canvas, cv2.COLOR_RGB2BGR)
        results["img_shape"] = canvas.shape[:2]
        results["placement"] = placement
        target = placement.target
        for key in results.get("seg_fields", ()):
            labels = resample_labels(
                results[key][placement.fov.box.slices],
                lambda channel: resize(channel, target.width, target.height),
            )
            results[key] = placement.onto_canvas(labels, IGNORE)
        return results
