"""The progressive confidence penalty (PCP), which makes mistakes under glare cost more.

Shapes: B batch, C classes, H x W pixels.
"""

from typing import Any, ClassVar

from mmseg.registry import MODELS
from torch import Tensor, nn
from torch.nn import functional as F

from ocularzoo.errors import OcularZooError
from ocularzoo.models.losses.multilabel import known_targets

_DICE_EPSILON = 1e-5
_PIXELS = (2, 3)


@MODELS.register_module()
class PCPLoss(nn.Module):
    """Half cross-entropy and half Dice per image and class, with each pixel weighted by
    `1 + (lam - 1) * p**gamma * glare`. With `lam=1` or no glare it is the paper's base loss.
    """

    loss_name = "loss_pcp"
    takes: ClassVar[tuple[str, ...]] = ("glare",)

    def __init__(self, lam: float = 2, gamma: float = 1, loss_weight: float = 1) -> None:
        super().__init__()
        if lam < 1 or gamma < 0:
            raise OcularZooError(f"lam must be at least 1 and gamma 0, not {lam} and {gamma}")
        self.lam = lam
        self.gamma = gamma
        self.loss_weight = loss_weight

    def forward(
        self, logits: Tensor, target: Tensor, glare: Tensor | None = None, **options: Any
    ) -> Tensor:
        """BxCxHxW logits and targets, and Bx1xHxW glare."""
        target, known = known_targets(logits, target, **options)
        return self.mean(self.per_class(logits, target, known, glare), known)

    def per_class(
        self, logits: Tensor, target: Tensor, known: Tensor, glare: Tensor | None
    ) -> Tensor:
        """BxC losses."""
        logits = logits.to(target.dtype)
        probability = logits.sigmoid()
        weight = known
        if glare is not None and self.lam != 1:
            if glare.shape != (len(logits), 1, *logits.shape[2:]):
                raise OcularZooError(f"glare must be Bx1xHxW, but it is {tuple(glare.shape)}")
            weight = known * (1 + (self.lam - 1) * glare * probability.detach() ** self.gamma)
        entropy = F.binary_cross_entropy_with_logits(logits, target, weight, reduction="none")
        predicted = weight * probability
        overlap = (predicted * target).sum(_PIXELS)
        size = predicted.sum(_PIXELS) + (weight * target).sum(_PIXELS)
        dice = (2 * overlap + _DICE_EPSILON) / (size + _DICE_EPSILON)
        return 0.5 * entropy.sum(_PIXELS) / known.sum(_PIXELS).clamp(min=1) + 0.5 * (1 - dice)

    def mean(self, losses: Tensor, known: Tensor) -> Tensor:
        """Over the pairs of image and class that have any label; the others' loss is 0."""
        return self.loss_weight * losses.sum() / (known.amax(_PIXELS) > 0).sum().clamp(min=1)
