"""Labels for distillation."""

from pathlib import Path
from typing import Any

import numpy as np
from mmcv.transforms import BaseTransform
from mmseg.registry import TRANSFORMS

from ocularzoo.errors import OcularZooError
from ocularzoo.imaging.legends import IGNORE
from ocularzoo.storage import sha256_of


def lesson_path(folder: Path, photo: str) -> Path:
    """Where a teacher's probabilities are kept: uint8 by class, at the photograph's size."""
    return folder / f"{sha256_of(Path(photo))}.npz"


@TRANSFORMS.register_module()
class MixTeacher(BaseTransform):
    """Blends a zoo model's probabilities into the labels, straight after `LoadMultiLabel`.

    Cross-entropy is linear in its target, so this is the usual loss of distillation. The teacher
    runs once, before training, and `folder` is then filled in.

    Args:
        weight: The teacher's share. Where a label is ignored, the teacher decides alone.
    """

    def __init__(self, teacher: str, weight: float = 0.5, folder: str | None = None) -> None:
        if not 0 <= weight <= 1:
            raise OcularZooError(f"weight is {weight}; give the teacher's share, from 0 to 1")
        self.teacher = teacher
        self.weight = weight
        self.folder = folder

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        if self.folder is None:
            raise OcularZooError("MixTeacher works in the training data of tools/train.py")
        with np.load(lesson_path(Path(self.folder), results["img_path"])) as lesson:
            taught = np.dstack([lesson[name] for name in results["classes"]]) / np.float32(255)
        labels = results["gt_seg_map"]
        if labels.shape != taught.shape:
            raise OcularZooError("MixTeacher must come straight after LoadMultiLabel")
        mixed = np.where(labels == IGNORE, taught, taught + (1 - self.weight) * (labels - taught))
        return results | {"gt_seg_map": mixed}
