"""Class-aware adaptive sample weighting (CA-ASW).

Shapes: B batch, C classes, E experts, N images seen so far.
"""

import hashlib
import math
from collections.abc import Sequence
from typing import Any, ClassVar, Literal, get_args

import torch
from mmengine.dist import all_gather_object
from mmseg.registry import MODELS
from torch import Tensor

from ocularzoo.errors import OcularZooError
from ocularzoo.models.losses.multilabel import known_targets
from ocularzoo.models.losses.pcp import PCPLoss

Strategy = Literal["balanced", "hard", "easy", "curriculum", "focal"]
_WEIGHT_RANGE = (0.1, 10)


@MODELS.register_module()
class CAASWLoss(PCPLoss):
    """Weighs each image and class by its running loss, against that of all images seen so far.

    The ranks share one history, and `ZooRunner` saves it in checkpoints and sets `epoch`.

    Args:
        strategy: Favour the median (`balanced`), `hard` or `easy` images, easy and then hard ones
            over `warmup_epochs` (`curriculum`), or uncertain ones by `focal_gamma` (`focal`).
        momentum: The share of the history that a new visit keeps.
        entropy_weight: How much more a class counts whose expert gate is undecided.
        lam: Above 1, the weighted loss is PCP; see `PCPLoss`.
    """

    loss_name = "loss_caasw"
    takes: ClassVar[tuple[str, ...]] = ("glare", "sample_names", "expert_weights")

    def __init__(
        self,
        strategy: Strategy = "balanced",
        temperature: float = 1,
        warmup_epochs: int = 10,
        focal_gamma: float = 4,
        momentum: float = 0.9,
        entropy_weight: float = 0.5,
        lam: float = 1,
        **options: Any,
    ) -> None:
        super().__init__(lam, **options)
        if strategy not in get_args(Strategy):
            choices = ", ".join(get_args(Strategy))
            raise OcularZooError(f"strategy is {strategy!r}; choose one of {choices}")
        if temperature <= 0 or warmup_epochs <= 0:
            raise OcularZooError("temperature and warmup_epochs must be above 0")
        self.strategy = strategy
        self.temperature = temperature
        self.warmup_epochs = warmup_epochs
        self.focal_gamma = focal_gamma
        self.momentum = momentum
        self.entropy_weight = entropy_weight
        self.epoch = 1
        self.rows: dict[str, int] = {}
        self.history = torch.empty(0, 0, dtype=torch.float64)  # NxC; NaN for a class not yet seen

    def forward(
        self,
        logits: Tensor,
        target: Tensor,
        glare: Tensor | None = None,
        sample_names: Sequence[str | int | None] = (None,),
        expert_weights: Tensor | None = None,
        **options: Any,
    ) -> Tensor:
        """`sample_names` tell the images apart, and `expert_weights` is BxCxE."""
        target, known = known_targets(logits, target, **options)
        losses = self.per_class(logits, target, known, glare)
        if not self.training:
            return self.mean(losses, known)
        if None in sample_names:
            raise OcularZooError(
                "CAASWLoss must know each image's name. Use it in MultiLabelSegmentor or with "
                "CSMEDHead, or pass sample_names."
            )
        with torch.no_grad():
            pixels = known.sum(dim=(2, 3))
            difficulty = torch.where(pixels > 0, losses, math.nan)
            if self.strategy == "focal":
                probability = logits.to(target.dtype).sigmoid()
                wrong = torch.lerp(probability, 1 - probability, target)
                difficulty = (wrong * known).sum(dim=(2, 3)) / pixels
            self.remember(sample_names, difficulty)
            weights = self.weights(sample_names, expert_weights).to(losses)
        return self.mean(weights * losses, known)

    def remember(self, names: Sequence[object], values: Tensor) -> None:
        """Add every rank's BxC values to the history."""
        visits = list(zip(map(_key, names), values.tolist(), strict=True))
        for key, numbers in (visit for rank in all_gather_object(visits) for visit in rank):
            new = torch.tensor(numbers, dtype=torch.float64)
            new[~new.isfinite()] = math.nan  # one overflow must not spoil the history for good
            if key not in self.rows:
                self.rows[key] = len(self.rows)
                self.history = torch.cat([self.history.view(-1, len(new)), new[None]])
                continue
            old = self.history[self.rows[key]]
            blended = new.lerp(old, self.momentum)
            old.copy_(blended.where(~blended.isnan(), old.fmax(new)))  # fmax takes the known one

    def weights(self, names: Sequence[object], expert_weights: Tensor | None = None) -> Tensor:
        """BxC weights of images in the history."""
        scores = self._scores()
        scores = (scores - scores.nan_to_num(-math.inf).amax(dim=0)).exp()
        weights = (scores / scores.nanmean(dim=0))[[self.rows[_key(name)] for name in names]]
        if expert_weights is not None:
            gates = expert_weights.detach().cpu().double()
            entropy = -(gates * (gates + 1e-8).log()).sum(dim=2) / math.log(gates.shape[2])
            weights = weights * (1 + self.entropy_weight * entropy)
        return weights.nan_to_num(1).clamp(*_WEIGHT_RANGE)

    def _scores(self) -> Tensor:
        history = self.history
        if self.strategy == "focal":
            return self.focal_gamma * history.clamp(min=1e-12).log()
        if self.strategy == "balanced":
            return -(history - history.nanmedian(dim=0).values).abs() / self.temperature
        progress = min(1, self.epoch / self.warmup_epochs)
        slope = {"hard": 1, "easy": -1, "curriculum": 2 * progress - 1}[self.strategy]
        return slope * history / self.temperature

    def history_state(self) -> dict[str, Any]:
        return {"keys": list(self.rows), "values": self.history.clone()}

    def load_history_state(self, state: dict[str, Any]) -> None:
        self.rows = {key: row for row, key in enumerate(state["keys"])}
        self.history = state["values"].cpu().clone()


def _key(name: object) -> str:
    # File names may name patients, and checkpoints get shared.
    return hashlib.sha256(ascii(name).encode()).hexdigest()[:16]
