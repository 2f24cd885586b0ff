"""Networks, heads, losses and segmentors.

Importing this package registers every OcularZoo plugin, so that a config needs no more than
`custom_imports = dict(imports=["ocularzoo.models"])`.
"""

import ocularzoo.datasets
import ocularzoo.engine
import ocularzoo.evaluation  # noqa: F401
from ocularzoo.models.backbones.convnext import TimmConvNeXt
from ocularzoo.models.backbones.dinov3 import DINOv3
from ocularzoo.models.backbones.dual_stream import DualStream
from ocularzoo.models.backbones.mobilenet import TimmMobileNet
from ocularzoo.models.backbones.vit import TimmViT
from ocularzoo.models.backbones.wnet import WNet
from ocularzoo.models.classifiers.binext import BiNeXt
from ocularzoo.models.classifiers.biomarker_trees import BiomarkerTrees
from ocularzoo.models.heads.csmed import CSMEDHead, SegDINOHead
from ocularzoo.models.heads.logits import LogitsHead
from ocularzoo.models.losses.caasw import CAASWLoss
from ocularzoo.models.losses.multilabel import (
    ForegroundBCELoss,
    MultiLabelBCELoss,
    MultiLabelDiceLoss,
)
from ocularzoo.models.losses.pcp import PCPLoss
from ocularzoo.models.necks.dsgf import CADSGFNeck, DSGFNeck
from ocularzoo.models.segmentors.multilabel import MultiLabelSegmentor

__all__ = [
    "BiNeXt",
    "BiomarkerTrees",
    "CAASWLoss",
    "CADSGFNeck",
    "CSMEDHead",
    "DINOv3",
    "DSGFNeck",
    "DualStream",
    "ForegroundBCELoss",
    "LogitsHead",
    "MultiLabelBCELoss",
    "MultiLabelDiceLoss",
    "MultiLabelSegmentor",
    "PCPLoss",
    "SegDINOHead",
    "TimmConvNeXt",
    "TimmMobileNet",
    "TimmViT",
    "WNet",
]
