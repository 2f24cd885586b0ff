"""Networks, heads, losses and segmentors.

Importing this package registers every OcularZoo plugin, so that a config needs no more than
`custom_imports = dict(imports=["ocularzoo.models"])`.
"""

import ocularzoo.datasets
import ocularzoo.engine
import ocularzoo.evaluation  # noqa: F401
from ocularzoo.models.backbones.wnet import WNet
from ocularzoo.models.heads.logits import LogitsHead
from ocularzoo.models.losses.multilabel import (
    ForegroundBCELoss,
    MultiLabelBCELoss,
    MultiLabelDiceLoss,
)
from ocularzoo.models.segmentors.multilabel import MultiLabelSegmentor

__all__ = [
    "ForegroundBCELoss",
    "LogitsHead",
    "MultiLabelBCELoss",
    "MultiLabelDiceLoss",
    "MultiLabelSegmentor",
    "WNet",
]
