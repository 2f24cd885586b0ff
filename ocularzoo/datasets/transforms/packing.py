"""The last step of a multi-label pipeline."""

from typing import Any

import numpy as np
import torch
from mmcv.transforms import BaseTransform
from mmengine.structures import PixelData
from mmseg.registry import TRANSFORMS
from mmseg.structures import SegDataSample

from ocularzoo.imaging.legends import IGNORE

_META_KEYS = ("img_path", "ori_shape", "img_shape", "placement", "labels_on_canvas", "source")


@TRANSFORMS.register_module()
class PackMultiLabelInputs(BaseTransform):
    """Packs `inputs` (3xHxW) and a sample whose `gt_sem_seg` is CxHxW, fractions and all.

    A glare mask becomes its 1xHxW `gt_glare`.
    """

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        sample = SegDataSample()
        for key in filter(results.__contains__, _META_KEYS):
            sample.set_field(results[key], key, field_type="metainfo")  # spares a deep copy
        if "gt_seg_map" in results:
            sample.gt_sem_seg = PixelData(data=_channels_first(results["gt_seg_map"]))
        if "gt_glare_map" in results:
            glare = _channels_first(results["gt_glare_map"])
            sample.gt_glare = PixelData(data=glare * (glare != IGNORE))
        return {"inputs": _channels_first(results["img"]), "data_samples": sample}


def _channels_first(array: np.ndarray) -> torch.Tensor:
    # OpenCV drops the last axis of an array with one channel.
    return torch.from_numpy(np.atleast_3d(array).transpose(2, 0, 1).copy())
