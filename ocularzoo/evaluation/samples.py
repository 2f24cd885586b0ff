"""What the metrics share."""

import math
from typing import Any

import numpy as np

from ocularzoo.errors import OcularZooError


def labels_and_decisions(sample: dict[str, Any]) -> tuple[np.ndarray, np.ndarray]:
    """Both CxHxW."""
    truth, predicted = (sample[key]["data"].cpu().numpy() for key in ("gt_sem_seg", "pred_sem_seg"))
    if truth.shape != predicted.shape:
        raise OcularZooError(
            f"The masks are {truth.shape} but the prediction is {predicted.shape}. A test "
            "pipeline loads the masks after resizing, and has the model's classes."
        )
    return truth, predicted.astype(bool, copy=False)


def defined_mean(values: np.ndarray) -> float:
    defined = values[~np.isnan(values)]
    return float(defined.mean()) if defined.size else math.nan
