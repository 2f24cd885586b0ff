"""W-Net: two small U-Nets in a row, the second of which refines the logits of the first.

Shapes: B batch, C input channels, K classes, H x W pixels.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import torch
from mmengine.model import BaseModule
from mmseg.registry import MODELS
from torch import Tensor, nn
from torch.nn import functional as F


def _conv_relu_norm(in_channels: int, out_channels: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(in_channels, out_channels, 3, padding=1),
        nn.ReLU(inplace=True),
        nn.BatchNorm2d(out_channels),
    )


class _Block(nn.Module):
    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            _conv_relu_norm(in_channels, out_channels), _conv_relu_norm(out_channels, out_channels)
        )
        self.shortcut = nn.Sequential(
            nn.Conv2d(in_channels, out_channels, 1, bias=False), nn.BatchNorm2d(out_channels)
        )

    def forward(self, features: Tensor) -> Tensor:
        return self.body(features) + self.shortcut(features)


class _UpStage(nn.Module):
    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__()
        self.enlarge = nn.ConvTranspose2d(in_channels, out_channels, 2, stride=2)
        self.bridge = _conv_relu_norm(out_channels, out_channels)
        self.block = _Block(2 * out_channels, out_channels)

    def forward(self, features: Tensor, skip: Tensor) -> Tensor:
        return self.block(torch.cat([self.enlarge(features), self.bridge(skip)], dim=1))


class _UNet(nn.Module):
    def __init__(self, in_channels: int, out_channels: int, widths: Sequence[int]) -> None:
        super().__init__()
        self.down = nn.ModuleList(_Block(*pair) for pair in pairwise([in_channels, *widths]))
        self.up = nn.ModuleList(_UpStage(*pair) for pair in pairwise(reversed(widths)))
        self.classify = nn.Conv2d(widths[0], out_channels, 1)

    def forward(self, features: Tensor) -> Tensor:
        skips: list[Tensor] = []
        for block in self.down:
            features = block(F.max_pool2d(features, 2) if skips else features)
            skips.append(features)
        for stage, skip in zip(self.up, reversed(skips[:-1]), strict=True):
            features = stage(features, skip)
        return self.classify(features)


@MODELS.register_module()
class WNet(BaseModule):
    """The network of W-Net+. The defaults give the paper's 68,482 parameters.

    Args:
        widths: Channels at each level of a U-Net, from fine to coarse.
        stride: Folds each stride x stride cell of pixels into channels, and unfolds the logits
            again. At 2, a picture of twice the size costs about the same and loses no detail.
    """

    def __init__(
        self,
        in_channels: int = 3,
        num_classes: int = 1,
        widths: Sequence[int] = (8, 16, 32),
        stride: int = 1,
        init_cfg: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(init_cfg)
        self.stride = stride
        self.size_divisor = stride * 2 ** (len(widths) - 1)
        inputs, outputs = in_channels * stride**2, num_classes * stride**2
        self.first = _UNet(inputs, outputs, widths)
        self.second = _UNet(inputs + outputs, outputs, widths)
        # Thin convolutions run about twice as fast in this layout.
        self.to(memory_format=torch.channels_last)

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """BxCxHxW of any size to the BxKxHxW logits of the first and the second U-Net."""
        height, width = images.shape[-2:]
        padding = (0, -width % self.size_divisor, 0, -height % self.size_divisor)
        cells = F.pad(images, padding) if any(padding) else images
        if self.stride > 1:
            cells = F.pixel_unshuffle(cells, self.stride)
        cells = cells.contiguous(memory_format=torch.channels_last)
        draft = self.first(cells)
        refined = self.second(torch.cat([cells, draft], dim=1))
        return self._unfold(draft, height, width), self._unfold(refined, height, width)

    def _unfold(self, logits: Tensor, height: int, width: int) -> Tensor:
        if self.stride > 1:
            logits = F.pixel_shuffle(logits, self.stride)
        return logits if logits.shape[-2:] == (height, width) else logits[..., :height, :width]
