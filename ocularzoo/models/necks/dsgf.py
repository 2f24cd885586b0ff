"""Dual-stream gated fusion (DSGF), and its class-aware form (CA-DSGF).

Shapes: B batch, G views (one per class, or one for all classes).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from mmengine.model import BaseModule
from mmseg.registry import MODELS
from torch import Tensor, nn

from ocularzoo.errors import OcularZooError
from ocularzoo.models.backbones.dual_stream import Streams


@dataclass(frozen=True)
class Fusion(Sequence[Tensor]):
    """Two streams and their BxGx2 weights, not yet mixed, so that a head may mix them later.

    With one view it reads as the sequence of fused maps that any head expects.
    """

    first: Sequence[Tensor]
    second: Sequence[Tensor]
    weights: Tensor

    @property
    def views(self) -> int:
        return self.weights.shape[1]

    def mix(self, first: Tensor, second: Tensor, view: int) -> Tensor:
        """Mix anything that is affine in the streams; the weights sum to 1."""
        share = self.weights[:, view, 0].view(-1, *[1] * (first.ndim - 1))
        return second + share.to(first.dtype) * (first - second)

    def view(self, view: int) -> list[Tensor]:
        return [self.mix(*pair, view) for pair in zip(self.first, self.second, strict=True)]

    def __len__(self) -> int:
        return len(self.first)

    def __getitem__(self, level: Any) -> Any:
        if self.views > 1:
            raise OcularZooError(
                "CADSGFNeck gives each class its own features. Use it with CSMEDHead, or with any "
                "head in MultiLabelSegmentor."
            )
        if isinstance(level, slice):
            return self.view(0)[level]
        return self.mix(self.first[level], self.second[level], 0)


@MODELS.register_module()
class CADSGFNeck(BaseModule):
    """Looks at the image, and weighs the two streams of a `DualStream` for each class."""

    def __init__(self, num_classes: int = 3, init_cfg: dict[str, Any] | None = None) -> None:
        super().__init__(init_cfg)
        self.context = nn.Sequential(
            nn.Conv2d(3, 32, 7, stride=4, padding=3),
            nn.BatchNorm2d(32),
            nn.ReLU(inplace=True),
            nn.Conv2d(32, 64, 3, stride=2, padding=1),
            nn.BatchNorm2d(64),
            nn.ReLU(inplace=True),
        )
        self.gates = nn.ModuleList(
            nn.Sequential(nn.Linear(64, 64), nn.ReLU(inplace=True), nn.Linear(64, 2))
            for _ in range(num_classes)
        )

    def forward(self, streams: Streams) -> Fusion:
        if not isinstance(streams, Streams):
            raise OcularZooError(f"{type(self).__name__} needs a DualStream as the backbone")
        context = self.context(streams.images).mean(dim=(2, 3))
        scores = torch.stack([gate(context) for gate in self.gates], dim=1)
        return Fusion(streams.first, streams.second, scores.to(streams.images.dtype).softmax(dim=2))


@MODELS.register_module()
class DSGFNeck(CADSGFNeck):
    """One pair of weights for all classes."""

    def __init__(self, init_cfg: dict[str, Any] | None = None) -> None:
        super().__init__(1, init_cfg)
