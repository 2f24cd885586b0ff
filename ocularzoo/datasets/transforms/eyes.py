"""Load a patient's two eyes, and pack them for a classifier."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmcv.transforms import BaseTransform
from mmpretrain.registry import TRANSFORMS
from mmpretrain.structures import DataSample

from ocularzoo.errors import OcularZooError
from ocularzoo.imaging.eye_form import EyeForm
from ocularzoo.imaging.eye_record import EyeRecord, record_path, stack_biomarkers, stack_eyes


@TRANSFORMS.register_module()
class LoadEyes(BaseTransform):
    """Adds `layers` (2xHxWx4 uint8), `biomarkers` and `present`, with the left eye first.

    Before a run, its photographs are brought to the config's `preprocessing` and segmented, and
    the arguments of this step are filled in.
    """

    def __init__(self, folder: str | None = None, **form: Any) -> None:
        if folder is None:
            raise OcularZooError("LoadEyes has no masks yet: start the run with tools/train.py")
        self.folder, self.form = Path(folder), EyeForm(**form)

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        return results | stack_eyes(self._records(results["photos"]), self.form)

    def biomarkers(self, photos: Sequence[Path | None]) -> np.ndarray:
        return stack_biomarkers(self._records(photos))

    def _records(self, photos: Sequence[Path | None]) -> list[EyeRecord | None]:
        return [EyeRecord.read(record_path(self.folder, p)) if p else None for p in photos]


@TRANSFORMS.register_module()
class PackEyes(BaseTransform):
    """The sample's `gt_labels` are 3xC: left, right and patient, with -1 where unknown."""

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        sample = DataSample(metainfo={key: results[key] for key in ("patient", "sample_idx")})
        sample.gt_labels = torch.tensor(results["labels"], dtype=torch.float32)
        sample.set_gt_score(sample.gt_labels[2])
        inputs = {
            key: torch.from_numpy(np.ascontiguousarray(results[key]))
            for key in ("layers", "biomarkers", "present")
        }
        return {"inputs": inputs, "data_samples": sample}
