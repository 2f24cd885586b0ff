"""HD-DinoMoE's metrics: each image and class is scored alone, and the scores are averaged."""

import math
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from mmengine.evaluator import BaseMetric
from mmseg.registry import METRICS

from ocularzoo.errors import OcularZooError
from ocularzoo.evaluation.samples import defined_mean, labels_and_decisions
from ocularzoo.imaging.legends import IGNORE

_NAMES = ("Dice", "IoU", "BF1")
_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


@METRICS.register_module()
class PerImageMetric(BaseMetric):
    """`mDice`, `mIoU`, `mBF1` (boundary F1) and `mGFPR`, from 0 to 1, and `Dice.<class>` and so on.

    Two empty masks score 1. A class that an image does not label is left out. mGFPR is the share
    of glare that is predicted as any class, over the images with glare, and NaN if there are none.

    Args:
        tolerance_px: How far apart two boundaries may lie and still match.
    """

    default_prefix = ""

    def __init__(self, tolerance_px: float = 2, **options: Any) -> None:
        super().__init__(**{"collect_device": "gpu", **options})  # see MultiLabelMetric
        reach = math.floor(tolerance_px)
        offsets = np.mgrid[-reach : reach + 1, -reach : reach + 1]
        self.nearby = (np.hypot(*offsets) <= tolerance_px).view(np.uint8)

    def process(self, data_batch: Any, data_samples: Sequence[dict[str, Any]]) -> None:
        for sample in data_samples:
            truth, predicted = labels_and_decisions(sample)
            if len(truth) != len(self.dataset_meta["classes"]):
                raise OcularZooError(
                    "PerImageMetric needs a mask per class. For label images, use IoUMetric."
                )
            scores = [self._score(*pair) for pair in zip(truth, predicted, strict=True)]
            under_glare = math.nan
            if "gt_glare" in sample and (glare := sample["gt_glare"]["data"][0].cpu() > 0.5).any():
                under_glare = predicted[:, glare.numpy()].any(axis=0).mean()
            self.results.append((scores, under_glare))

    def compute_metrics(self, results: list[Any]) -> dict[str, float]:
        scores, under_glare = map(np.array, zip(*results, strict=True))
        by_name = dict(zip(_NAMES, scores.T, strict=True))
        metrics = {f"m{name}": defined_mean(values) for name, values in by_name.items()}
        metrics["mGFPR"] = defined_mean(under_glare)
        for name, values in by_name.items():
            by_class = zip(self.dataset_meta["classes"], values, strict=True)
            metrics |= {f"{name}.{label}": defined_mean(row) for label, row in by_class}
        return metrics

    def _score(self, labels: np.ndarray, predicted: np.ndarray) -> tuple[float, ...]:
        known = labels != IGNORE
        if not known.any():
            return (math.nan,) * len(_NAMES)
        truth, predicted = (labels > 0.5) & known, predicted & known
        if not truth.any() or not predicted.any():
            return (float(truth.any() == predicted.any()),) * len(_NAMES)
        both, total = np.count_nonzero(truth & predicted), np.count_nonzero([truth, predicted])
        return 2 * both / total, both / (total - both), self._boundary_f1(truth, predicted)

    def _boundary_f1(self, *masks: np.ndarray) -> float:
        edges = [_outer_boundary(mask) for mask in masks]
        recall, precision = (
            cv2.dilate(other.view(np.uint8), self.nearby)[edge].mean()
            for edge, other in (edges, edges[::-1])
        )
        return float(2 * precision * recall / (precision + recall)) if precision + recall else 0


def _outer_boundary(mask: np.ndarray) -> np.ndarray:
    framed = np.pad(mask, 1).view(np.uint8)
    cv2.floodFill(framed, None, (0, 0), (2,))  # the outside; what it misses is the mask and holes
    filled = framed != 2
    return (filled & ~cv2.erode(filled.view(np.uint8), _CROSS).view(bool))[1:-1, 1:-1]
