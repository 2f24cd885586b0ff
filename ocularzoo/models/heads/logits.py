"""A head for backbones that already end in logits."""

from collections.abc import Sequence
from typing import Any

from mmseg.models.decode_heads.decode_head import BaseDecodeHead
from mmseg.registry import MODELS
from torch import Tensor


@MODELS.register_module()
class LogitsHead(BaseDecodeHead):
    """Passes on the backbone's output number `in_index`, and attaches a loss to it."""

    def __init__(self, num_classes: int, **options: Any) -> None:
        options = {"loss_decode": {"type": "MultiLabelBCELoss"}, "threshold": 0.5, **options}
        super().__init__(
            num_classes,
            num_classes,
            num_classes=num_classes,
            out_channels=num_classes,
            dropout_ratio=0,
            init_cfg=None,
            **options,
        )
        del self.conv_seg

    def forward(self, inputs: Sequence[Tensor]) -> Tensor:
        logits: Tensor = self._transform_inputs(inputs)
        return logits
