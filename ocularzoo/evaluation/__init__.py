"""Metrics, registered in mmseg and mmpretrain."""

from ocularzoo.installation import require_openmmlab

require_openmmlab()

from ocularzoo.evaluation.multilabel import MultiLabelMetric
from ocularzoo.evaluation.patients import PatientMetric
from ocularzoo.evaluation.per_image import PerImageMetric

__all__ = ["MultiLabelMetric", "PatientMetric", "PerImageMetric"]
