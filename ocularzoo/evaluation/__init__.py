"""Metrics, registered in mmseg."""

from ocularzoo.installation import require_openmmlab

require_openmmlab()

from ocularzoo.evaluation.multilabel import MultiLabelMetric
from ocularzoo.evaluation.per_image import PerImageMetric

__all__ = ["MultiLabelMetric", "PerImageMetric"]
