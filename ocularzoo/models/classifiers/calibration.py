"""Platt scaling, which turns the logits of a class-weighted loss into probabilities."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from ocularzoo.models.losses.bilateral import weighted_bce

# Standard deviations of the priors. A rare class has too few patients to be fitted alone.
_SLOPE_PRIOR, _CLASS_SLOPE_PRIOR, _OFFSET_PRIOR = 1.0, 0.2, 0.5


class Calibration(nn.Module):
    """A slope and an offset per class, for each kind of prediction.

    Until it is fitted it only undoes the positive weights, which is exact for an ideal model.
    """

    weight_shift: Tensor
    prior: Tensor
    slope: Tensor
    offset: Tensor

    def __init__(self, kinds: int, classes: int) -> None:
        super().__init__()
        for name in ("weight_shift", "prior", "offset"):
            self.register_buffer(name, torch.zeros(kinds, classes))
        self.register_buffer("slope", torch.ones(kinds, classes))

    def start(self, positive_weight: Tensor, prevalence: Tensor) -> None:
        self.weight_shift.copy_(positive_weight.log())
        self.prior.copy_(prevalence.logit())

    def forget(self) -> None:
        """A fit holds only for the weights that it was made with."""
        self.slope.fill_(1)
        self.offset.zero_()

    def forward(self, logits: Tensor, kind: int) -> Tensor:
        return self._scaled(logits, kind, self.slope[kind], self.offset[kind]).sigmoid()

    def fit(self, examples: Sequence[tuple[Tensor, Tensor]]) -> None:
        """Take NxC logits and labels for each kind. Negative labels are unknown."""
        for kind, (logits, labels) in enumerate(examples):
            self.slope[kind], self.offset[kind] = self._fit(logits, labels, kind)

    @torch.enable_grad()
    def _fit(self, logits: Tensor, labels: Tensor, kind: int) -> tuple[Tensor, Tensor]:
        shared, own, offset = (
            logits.new_zeros(size, requires_grad=True) for size in (1, *[logits.shape[1]] * 2)
        )
        optimizer = torch.optim.LBFGS([shared, own, offset], line_search_fn="strong_wolfe")

        def misfit() -> Tensor:
            optimizer.zero_grad()
            scaled = self._scaled(logits, kind, (shared + own).exp(), offset)
            priors = (shared / _SLOPE_PRIOR, own / _CLASS_SLOPE_PRIOR, offset / _OFFSET_PRIOR)
            loss = weighted_bce(scaled, labels, torch.ones_like(offset)).sum()
            loss = loss + torch.cat(priors).square().sum() / 2
            loss.backward()
            return loss

        for _ in range(3):
            optimizer.step(misfit)
        return (shared + own).exp().detach(), offset.detach()

    def _scaled(self, logits: Tensor, kind: int, slope: Tensor, offset: Tensor) -> Tensor:
        # Turning about the prevalence keeps the offset near 0 whatever the slope.
        prior = self.prior[kind]
        return slope * (logits - self.weight_shift[kind] - prior) + prior + offset
