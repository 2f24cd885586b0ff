"""Feature maps behind a 1x1 projection that need not be run."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F


@dataclass(frozen=True)
class Projected:
    """The BxCxHxW levels of one or two streams, and a 1x1 convolution per level.

    Whatever affine layer comes next is multiplied into the projection, so that the pixels pass
    through one layer and not two. Gradients reach both.
    """

    streams: Sequence[Sequence[Tensor]]
    projections: nn.ModuleList

    def through(self, weights: Sequence[Tensor]) -> list[Tensor]:
        """Each projected level times its OxC matrix, with the streams stacked in the batch."""
        outputs = []
        for level, (projection, weight) in enumerate(zip(self._layers, weights, strict=True)):
            assert projection.bias is not None
            kernel = (weight @ projection.weight.flatten(1))[..., None, None]
            bias = F.linear(projection.bias, weight)
            outputs.append(_joined([F.conv2d(s[level], kernel, bias) for s in self.streams]))
        return outputs

    def summed(self, weights: Sequence[Tensor]) -> Tensor:
        first, *others = self.through(weights)
        return sum(others, first)

    def stacked(self) -> Tensor:
        """The projected levels themselves, concatenated."""
        return self._projected(self.streams)

    def pooled(self) -> Tensor:
        """The mean of `stacked` over the pixels."""
        means = [[level.mean(dim=(2, 3), keepdim=True) for level in s] for s in self.streams]
        return self._projected(means).flatten(1)

    def _projected(self, streams: Sequence[Sequence[Tensor]]) -> Tensor:
        levels = zip(self._layers, *streams, strict=True)
        return torch.cat([projection(_joined(maps)) for projection, *maps in levels], dim=1)

    @property
    def _layers(self) -> list[nn.Conv2d]:
        return list(self.projections)  # type: ignore[arg-type]


def _joined(maps: list[Tensor]) -> Tensor:
    return maps[0] if len(maps) == 1 else torch.cat(maps)
