"""Low-rank adaptation (LoRA) of a network whose own weights stay as they are."""

import math
from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ocularzoo.engine.checkpoint import digest_of
from ocularzoo.errors import WeightsError


class _LowRank(nn.Module):
    """`base`, with `up @ down` added to its weight."""

    def __init__(self, base: nn.Linear | nn.Conv2d, rank: int) -> None:
        super().__init__()
        self.base = base
        outputs, inputs = base.weight.flatten(1).shape
        self.down = nn.Parameter(torch.randn(rank, inputs) / math.sqrt(inputs))
        self.up = nn.Parameter(torch.zeros(outputs, rank))

    @property
    def weight(self) -> Tensor:
        with torch.autocast(self.up.device.type, enabled=False):
            return self.base.weight + (self.up @ self.down).view_as(self.base.weight)


class _LowRankLinear(_LowRank):
    def forward(self, features: Tensor) -> Tensor:
        if not self.training:
            return F.linear(features, self.weight, self.base.bias)
        # Kept apart, the factors need no gradient of the size of the whole weight.
        rows = features.flatten(0, -2)
        output = torch.addmm(self.base(rows), F.linear(rows, self.down), self.up.T)
        return output.unflatten(0, features.shape[:-1])


class _LowRankPatches(_LowRank):
    base: nn.Conv2d

    def forward(self, images: Tensor) -> Tensor:
        return F.conv2d(images, self.weight, self.base.bias, self.base.stride)


def adapt(network: nn.Module, rank: int, *, store_base: bool) -> None:
    """Freeze a timm network and, unless `rank` is 0, adapt its linear and patch layers."""
    for module in list(network.modules()):
        for name, parameter in list(module.named_parameters(recurse=False)):
            delattr(module, name)
            module.register_buffer(name, parameter.detach(), persistent=store_base)
        if rank == 0:
            continue
        if hasattr(module, "qkv_bias_separate"):  # or timm reads `qkv.weight` and skips `forward`
            module.qkv_bias_separate = True  # type: ignore[assignment]
        for name, child in list(module.named_children()):
            if isinstance(child, nn.Linear):
                setattr(module, name, _LowRankLinear(child, rank))
            elif isinstance(child, nn.Conv2d) and child.stride == child.kernel_size:
                setattr(module, name, _LowRankPatches(child, rank))


def pin_base(backbone: nn.Module, base: Mapping[str, Tensor], source: str) -> None:
    """Have the checkpoints of `backbone` load only onto these weights, which they leave out."""
    digest = [*digest_of(base)]

    def require_same(_: nn.Module, weights: Mapping[str, Tensor], prefix: str, *__: object) -> None:
        stored = weights.get(f"{prefix}base_digest")
        if stored is not None and stored.tolist() != digest:
            raise WeightsError(
                f"These weights were trained on another backbone than the one in {source}. "
                "Set `pretrained` to the original one; if it is, delete the damaged copy."
            )

    backbone.register_buffer("base_digest", torch.tensor(digest, dtype=torch.uint8))
    backbone.register_load_state_dict_pre_hook(require_same)
