"""BiNeXt's loss: weighted BCE on three heads, and a penalty where they disagree."""

import torch
from torch import Tensor
from torch.nn import functional as F


def weighted_bce(logits: Tensor, labels: Tensor, positive_weight: Tensor) -> Tensor:
    """Summed over the classes, which come last. A negative label is unknown, and counts nothing."""
    losses = F.binary_cross_entropy_with_logits(
        logits, labels.clamp(min=0), pos_weight=positive_weight, reduction="none"
    )
    return (losses * (labels >= 0)).sum(-1)


def bilateral_penalty(
    left: Tensor, right: Tensor, patient: Tensor, normal_class: int | None = 0
) -> Tensor:
    """From BxC probabilities to B: a patient is normal if both eyes are, and ill if either is."""
    is_normal = torch.arange(patient.shape[-1], device=patient.device) == (
        -1 if normal_class is None else normal_class
    )
    return (patient - torch.where(is_normal, left * right, left.maximum(right))).abs().sum(-1)
