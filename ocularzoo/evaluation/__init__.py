"""Metrics, registered in mmseg."""

from ocularzoo.installation import require_openmmlab

require_openmmlab()

from ocularzoo.evaluation.multilabel import MultiLabelMetric

__all__ = ["MultiLabelMetric"]
