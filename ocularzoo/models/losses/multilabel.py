"""Losses for classes that may overlap.

Logits and targets are BxCxHxW. A target lies in [0, 1], or is IGNORE for that class and pixel.
"""

from collections.abc import Sequence
from typing import Any

import torch
from mmseg.registry import MODELS
from torch import Tensor, nn
from torch.nn import functional as F

from ocularzoo.imaging.legends import IGNORE


def known_targets(
    logits: Tensor, target: Tensor, weight: Tensor | None = None, ignore_index: int = IGNORE
) -> tuple[Tensor, Tensor]:
    """The targets with ignored ones zeroed, and 1 where a target counts, in 32 bits or more.

    A BxHxW label image, which mmseg's own heads pass with the other two options, becomes a channel
    per class.
    """
    known = (target != ignore_index).to(torch.promote_types(logits.dtype, torch.float32))
    if target.ndim == 3:
        known, target = known[:, None].expand_as(logits), target[:, None]
        if logits.shape[1] > 1:
            target = target == torch.arange(logits.shape[1], device=target.device)[:, None, None]
    return target * known, known if weight is None else known * weight[:, None]


@MODELS.register_module()
class MultiLabelBCELoss(nn.Module):
    """Binary cross-entropy, averaged over the known targets. `pos_weight` has a value per class."""

    loss_name = "loss_bce"

    def __init__(self, loss_weight: float = 1.0, pos_weight: Sequence[float] | None = None) -> None:
        super().__init__()
        self.loss_weight = loss_weight
        self.pos_weight = pos_weight

    def forward(self, logits: Tensor, target: Tensor, **options: Any) -> Tensor:
        target, known = known_targets(logits, target, **options)
        pos_weight = target.new_tensor(self.pos_weight)[:, None, None] if self.pos_weight else None
        total = F.binary_cross_entropy_with_logits(
            logits.float(), target, known, reduction="sum", pos_weight=pos_weight
        )
        return self.loss_weight * total / known.sum().clamp(min=1)


@MODELS.register_module()
class MultiLabelDiceLoss(nn.Module):
    """One minus soft Dice, pooled over the batch per class, then averaged over the classes."""

    loss_name = "loss_dice"

    def __init__(self, loss_weight: float = 1.0) -> None:
        super().__init__()
        self.loss_weight = loss_weight

    def forward(self, logits: Tensor, target: Tensor, **options: Any) -> Tensor:
        target, known = known_targets(logits, target, **options)
        probability = torch.sigmoid(logits.float()) * known
        overlap = (probability * target).sum(dim=(0, 2, 3))
        # With squares the optimum is the target itself, also where that is fractional.
        size = (probability.square() + target.square()).sum(dim=(0, 2, 3))
        return self.loss_weight * (1 - (2 * overlap + 1) / (size + 1)).mean()


@MODELS.register_module()
class ForegroundBCELoss(nn.Module):
    """Binary cross-entropy of the classes that a pixel has, given that it has one.

    A pixel counts by its coverage. It suits a model that sorts another model's mask into classes.

    Args:
        overlap_weight: How much a pixel counts that has every class, as a crossing does.
    """

    loss_name = "loss_foreground"

    def __init__(self, loss_weight: float = 1.0, overlap_weight: float = 1.0) -> None:
        super().__init__()
        self.overlap_weight = overlap_weight
        self.loss_weight = loss_weight

    def forward(self, logits: Tensor, target: Tensor, **options: Any) -> Tensor:
        target, known = known_targets(logits, target, **options)
        coverage = target.amax(dim=1, keepdim=True)
        weight = (coverage + (self.overlap_weight - 1) * target.amin(dim=1, keepdim=True)) * known
        total = F.binary_cross_entropy_with_logits(
            logits.float(), target / coverage.clamp(min=1e-6), weight, reduction="sum"
        )
        return self.loss_weight * total / weight.sum().clamp(min=1)
