"""The single decoders that the paper compares its experts with."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ocularzoo.models.heads.experts import Expert, conv_norm_relu, pixel_classifier

_DILATIONS = (6, 12, 18)
_POOLED_SIDES = (1, 2, 3, 6)


class SegFormer(Expert):
    def build(self, channels: int, outputs: int, dropout: float) -> None:
        self.reduce = nn.ModuleList(conv_norm_relu(w, channels, bias=True) for w in self.widths)
        self.fuse = conv_norm_relu(channels * len(self.widths), channels, bias=True)
        self.classify = pixel_classifier(channels, outputs, dropout)

    def forward(self, stacked: Tensor) -> Tensor:
        levels = zip(self.reduce, stacked.split(self.widths, dim=1), strict=True)
        return self.classify(self.fuse(torch.cat([reduce(x) for reduce, x in levels], dim=1)))


class Aspp(Expert):
    """Atrous spatial pyramid pooling on the last level, with a skip from the first."""

    def build(self, channels: int, outputs: int, dropout: float) -> None:
        last, skip = self.widths[-1], max(channels * 3 // 16, 1)
        self.branches = nn.ModuleList(
            [
                conv_norm_relu(last, channels),
                *(conv_norm_relu(last, channels, 3, dilation=step) for step in _DILATIONS),
            ]
        )
        self.whole = nn.Conv2d(last, channels, 1)
        self.whole_norm = nn.BatchNorm2d(channels)
        self.fuse = conv_norm_relu((len(self.branches) + 1) * channels, channels)
        self.skip = conv_norm_relu(self.widths[0], skip)
        self.refine = nn.Sequential(
            conv_norm_relu(channels + skip, channels, 3), conv_norm_relu(channels, channels, 3)
        )
        self.classify = pixel_classifier(channels, outputs, dropout)

    def forward(self, stacked: Tensor) -> Tensor:
        levels = stacked.split(self.widths, dim=1)
        last = levels[-1]
        # Enlarged before the norm, which cannot train on the single value of a batch of one.
        whole = self.whole_norm(_enlarge(self.whole(F.adaptive_avg_pool2d(last, 1)), last)).relu()
        fused = self.fuse(torch.cat([*(branch(last) for branch in self.branches), whole], dim=1))
        return self.classify(self.refine(torch.cat([fused, self.skip(levels[0])], dim=1)))


class UPerNet(Expert):
    """Pyramid pooling on the last level, and a top-down path through the others."""

    def build(self, channels: int, outputs: int, dropout: float) -> None:
        *earlier, last = self.widths
        pooled = channels * len(_POOLED_SIDES)
        self.pools = nn.ModuleList(
            nn.Sequential(nn.AdaptiveAvgPool2d(side), nn.Conv2d(last, channels, 1))
            for side in _POOLED_SIDES
        )
        self.pooled_norm = nn.BatchNorm2d(pooled)
        self.top = conv_norm_relu(pooled + last, channels, 3)
        self.laterals = nn.ModuleList(conv_norm_relu(width, channels) for width in earlier)
        self.smooth = nn.ModuleList(conv_norm_relu(channels, channels, 3) for _ in earlier)
        self.fuse = conv_norm_relu(channels * len(self.widths), channels, 3)
        self.classify = pixel_classifier(channels, outputs, dropout)

    def forward(self, stacked: Tensor) -> Tensor:
        *earlier, last = stacked.split(self.widths, dim=1)
        pooled = torch.cat([_enlarge(pool(last), last) for pool in self.pools], dim=1)
        total = self.top(torch.cat([self.pooled_norm(pooled).relu(), last], dim=1))
        outputs = [total]
        for index in reversed(range(len(earlier))):
            total = total + self.laterals[index](earlier[index])
            outputs.insert(0, self.smooth[index](total))
        return self.classify(self.fuse(torch.cat(outputs, dim=1)))


def _enlarge(pooled: Tensor, like: Tensor) -> Tensor:
    return F.interpolate(pooled, like.shape[-2:], mode="bilinear", align_corners=True)
