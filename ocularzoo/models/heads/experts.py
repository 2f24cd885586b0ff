"""The four experts of CS-MED. Widths are the paper's at `channels=256`."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ocularzoo.errors import OcularZooError
from ocularzoo.models.heads.projected import Projected

ENLARGEMENT = 4
_ATTENTION_HEADS = 4


class Expert(nn.Module):
    """Projected levels of `widths` channels to `outputs` logits, in two steps.

    `affine` commutes with the fusion of the streams, so it runs once per stream; `forward` takes
    the mixed result and runs once per class.
    """

    def __init__(self, widths: Sequence[int], channels: int, outputs: int, dropout: float) -> None:
        super().__init__()
        self.widths = list(widths)
        self.build(channels, outputs, dropout)

    def build(self, channels: int, outputs: int, dropout: float) -> None:
        raise NotImplementedError

    def affine(self, levels: Projected) -> Tensor:
        return levels.stacked()


def conv_norm_relu(inputs: int, outputs: int, kernel: int = 1, **options: Any) -> nn.Sequential:
    convolution = nn.Conv2d(
        inputs, outputs, kernel, **{"padding": "same", "bias": False, **options}
    )
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def pixel_classifier(channels: int, outputs: int, dropout: float) -> nn.Sequential:
    return nn.Sequential(nn.Dropout2d(dropout), nn.Conv2d(channels, outputs, 1))


def _matrices(layers: nn.ModuleList) -> list[Tensor]:
    return [layer.get_parameter("weight").flatten(1) for layer in layers]


def _biases(layers: nn.ModuleList) -> list[Tensor]:
    return [layer.get_parameter("bias") for layer in layers]


def _as_matrix_product(convolution: nn.Conv2d, maps: Tensor) -> Tensor:
    """A padded 3x3 convolution. With many outputs, a CPU finds its gradients sooner this way."""
    height, width = maps.shape[-2:]
    padded = F.pad(maps.movedim(1, -1), (0, 0, 1, 1, 1, 1))
    taps = [padded[:, y : y + height, x : x + width] for y in range(3) for x in range(3)]
    matrix = convolution.weight.movedim(1, -1).flatten(1)
    return F.linear(torch.cat(taps, dim=-1), matrix, convolution.bias).movedim(-1, 1)


class SamMlp(Expert):
    """An MLP on each token."""

    def build(self, channels: int, outputs: int, dropout: float) -> None:
        self.first = nn.Linear(sum(self.widths), 2 * channels)
        self.second = nn.Linear(2 * channels, channels)
        self.norm = nn.LayerNorm(channels)
        self.classify = nn.Sequential(nn.Dropout(dropout), nn.Linear(channels, outputs))

    def affine(self, levels: Projected) -> Tensor:
        hidden = levels.summed(self.first.weight.split(self.widths, dim=1)).movedim(1, -1)
        return hidden + self.first.bias.to(hidden.dtype)

    def forward(self, hidden: Tensor) -> Tensor:
        return self.classify(self.norm(F.gelu(self.second(F.gelu(hidden))))).movedim(-1, 1)


class DepthToSpace(Expert):
    """Convolutions that unfold each token into 4x4 logits: the only expert finer than a token."""

    def build(self, channels: int, outputs: int, dropout: float) -> None:
        joined = channels * len(self.widths)
        self.reduce = nn.ModuleList(nn.Conv2d(w, channels, 1, bias=False) for w in self.widths)
        self.reduced_norm = nn.BatchNorm2d(joined)
        self.fuse = nn.Sequential(
            conv_norm_relu(joined, channels, 3), conv_norm_relu(channels, channels, 3)
        )
        self.expand = nn.Conv2d(channels, channels * ENLARGEMENT**2, 3, padding=1)
        self.expanded_norm = nn.BatchNorm2d(channels)
        self.classify = pixel_classifier(channels, outputs, dropout)

    def affine(self, levels: Projected) -> Tensor:
        return torch.cat(levels.through(_matrices(self.reduce)), dim=1)

    def forward(self, reduced: Tensor) -> Tensor:
        fused = self.fuse(self.reduced_norm(reduced).relu_())
        as_product = self.training and fused.is_cpu
        expanded = _as_matrix_product(self.expand, fused) if as_product else self.expand(fused)
        fine = F.pixel_shuffle(expanded, ENLARGEMENT)
        return self.classify(self.expanded_norm(fine).relu_())


class Dpt(Expert):
    """A 3x3 convolution per level, then a 1x1. Both are affine, so they fold into one small one."""

    def build(self, channels: int, outputs: int, dropout: float) -> None:
        self.refine = nn.ModuleList(nn.Conv2d(w, channels, 3, padding=1) for w in self.widths)
        self.classify = nn.Linear(channels * len(self.widths), outputs)

    def affine(self, levels: Projected) -> Tensor:
        shares = self.classify.weight.chunk(len(self.widths), dim=1)
        kernels = [
            (share @ matrix).unflatten(1, (-1, 9)).transpose(1, 2).flatten(0, 1)
            for share, matrix in zip(shares, _matrices(self.refine), strict=True)
        ]
        # Each tap is applied before it is shifted, so the zero padding also covers the
        # projection's bias, as it would unfolded.
        taps = F.pad(levels.summed(kernels), (1, 1, 1, 1)).unflatten(1, (-1, 3, 3))
        height, width = taps.shape[-2] - 2, taps.shape[-1] - 2
        bias = self.classify(torch.cat(_biases(self.refine)))[:, None, None]
        shifted = (
            taps[:, :, y, x, y : y + height, x : x + width] for y in range(3) for x in range(3)
        )
        return sum(shifted, bias)

    def forward(self, logits: Tensor) -> Tensor:
        return logits


class LinearAttention(Expert):
    """One transformer block whose cost grows with the tokens, and not with their square."""

    def build(self, channels: int, outputs: int, dropout: float) -> None:
        if channels % _ATTENTION_HEADS:
            raise OcularZooError(f"channels is {channels}; give a multiple of {_ATTENTION_HEADS}")
        self.reduce = nn.ModuleList(nn.Conv2d(width, channels, 1) for width in self.widths)
        self.qkv = nn.Linear(channels, 3 * channels)
        self.merge = nn.Linear(channels, channels)
        self.attention_norm = nn.LayerNorm(channels)
        self.feed_forward = nn.Sequential(
            nn.Linear(channels, 4 * channels), nn.GELU(), nn.Linear(4 * channels, channels)
        )
        self.norm = nn.LayerNorm(channels)
        self.classify = nn.Sequential(nn.Dropout(dropout), nn.Linear(channels, outputs))

    def affine(self, levels: Projected) -> Tensor:
        total = levels.summed(_matrices(self.reduce)).movedim(1, -1)
        return (total + torch.stack(_biases(self.reduce)).sum(dim=0)) / len(self.widths)

    def forward(self, tokens: Tensor) -> Tensor:
        qkv = self.qkv(tokens).flatten(1, 2).unflatten(2, (3, _ATTENTION_HEADS, -1))
        # Sums over thousands of tokens overflow in half precision.
        with torch.autocast(tokens.device.type, enabled=False):
            query, key, value = qkv.to(self.qkv.weight.dtype).permute(2, 0, 3, 1, 4)
            query, key = F.elu(query) + 1, F.elu(key) + 1
            total = query @ key.sum(dim=2)[..., None] + 1e-6
            attended = (query @ (key.mT @ value) / total).transpose(1, 2).reshape(tokens.shape)
        tokens = self.attention_norm(tokens + self.merge(attended))
        return self.classify(self.norm(tokens + self.feed_forward(tokens))).movedim(-1, 1)
