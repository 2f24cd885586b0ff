"""What every classifier of two eyes shares: statistics, the loss and calibrated predictions."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from mmpretrain.models import BaseClassifier
from mmpretrain.structures import DataSample
from torch import Tensor

from ocularzoo.biomarkers.vector import VECTOR_COLUMNS
from ocularzoo.errors import OcularZooError
from ocularzoo.models.classifiers.calibration import Calibration
from ocularzoo.models.losses.bilateral import bilateral_penalty, weighted_bce

# Logits are Bx5xC: the left eye, the right eye, the patient, and the patient from either alone.
_EYES, _PATIENT, _ALONE = slice(0, 2), 2, slice(3, 5)
_OF_EYE, _OF_PAIR, _OF_SINGLE = range(3)
_MOST_DEVIATIONS = 5  # a failed mask can give any number


class TwoEyeClassifier(BaseClassifier):
    """Takes `layers` (Bx2xHxWx4 uint8), `biomarkers` (Bx2x17) and `present` (Bx2), left first.

    Args:
        normal_class: The index of the class that needs both eyes, if there is one.
        penalty_weight: Of the bilateral penalty.
        positive_power: A class's positives weigh (negatives / positives) to this power.
        one_eye_weight: Of the patient's loss from each eye alone, which trains for a missing one.
    """

    has_eye_heads = False
    biomarker_mean: Tensor
    biomarker_std: Tensor
    positive_weight: Tensor

    def __init__(
        self,
        num_classes: int = 8,
        normal_class: int | None = 0,
        penalty_weight: float = 0.5,
        positive_power: float = 1,
        one_eye_weight: float = 0,
        init_cfg: dict[str, Any] | None = None,
        data_preprocessor: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(init_cfg=init_cfg, data_preprocessor=data_preprocessor)
        self.num_classes, self.normal_class = num_classes, normal_class
        self.penalty_weight, self.one_eye_weight = penalty_weight, one_eye_weight
        self.positive_power = positive_power
        self.register_buffer("biomarker_mean", torch.zeros(len(VECTOR_COLUMNS)))
        self.register_buffer("biomarker_std", torch.ones(len(VECTOR_COLUMNS)))
        self.register_buffer("positive_weight", torch.ones(2, num_classes))  # eyes, patients
        self.calibration = Calibration(3, num_classes)

    def encode(self, layers: Tensor, biomarkers: Tensor, present: Tensor) -> Tensor:
        """Bx2xF features, from standardised biomarkers. Those of a missing eye are never used."""
        raise NotImplementedError

    def eye_logits(self, features: Tensor) -> Tensor:
        """Bx2xC, if the model `has_eye_heads`."""
        raise NotImplementedError

    def patient_logits(self, features: Tensor, present: Tensor) -> Tensor:
        raise NotImplementedError

    def fit_statistics(self, labels: Tensor, biomarkers: Tensor, present: Tensor) -> None:
        """From all training patients: Nx3xC labels (left, right, patient) and their inputs."""
        if labels.shape[2] != self.num_classes:
            raise OcularZooError(
                f"The model has {self.num_classes} classes, and the data {labels.shape[2]}"
            )
        measured = biomarkers[present]
        mean = measured.nanmean(0)
        deviation = (measured - mean).square().nanmean(0).sqrt()
        self.biomarker_mean.copy_(mean.nan_to_num())
        self.biomarker_std.copy_(deviation.where(deviation > 0, 1))
        groups = (labels[:, _EYES].flatten(0, 1), labels[:, _PATIENT])
        positives, negatives = (
            torch.stack([(group == value).sum(0) for group in groups]).clamp(min=1)
            for value in (1, 0)
        )
        self.positive_weight.copy_((negatives / positives) ** self.positive_power)
        prevalence = positives / (positives + negatives)
        trained_as = [0 if self.has_eye_heads else 1, 1, 1]
        self.calibration.start(self.positive_weight[trained_as], prevalence[[0, 1, 1]])

    def standardised(self, biomarkers: Tensor) -> Tensor:
        scores = (biomarkers - self.biomarker_mean) / self.biomarker_std
        # Not isnan or nan_to_num, which OpenVINO miscompiles in an exported graph.
        is_number = scores <= torch.inf
        return scores.clamp(-_MOST_DEVIATIONS, _MOST_DEVIATIONS).where(is_number, 0)

    def logits(self, layers: Tensor, biomarkers: Tensor, present: Tensor) -> Tensor:
        return self.logits_of(self.encode(layers, self.standardised(biomarkers), present), present)

    def logits_of(self, features: Tensor, present: Tensor) -> Tensor:
        """Bx5xC. Without eye heads, an eye's logits are the patient's from that eye alone."""
        # bfloat16 would round logits to two digits.
        with torch.autocast(features.device.type, enabled=False):
            features = features.float()
            sides = torch.eye(2, device=present.device).bool()
            views = (present, *(side.expand_as(present) for side in sides))
            patient = torch.stack([self.patient_logits(features, view) for view in views], 1)
            eyes = self.eye_logits(features) if self.has_eye_heads else patient[:, 1:]
        return torch.cat([eyes, patient], 1)

    def probabilities(self, logits: Tensor, present: Tensor) -> Tensor:
        """Bx5xC, calibrated. Those that need a missing eye are NaN."""
        pair, single = (self.calibration(logits[:, [_PATIENT]], k) for k in (_OF_PAIR, _OF_SINGLE))
        eyes = self.calibration(logits[:, _EYES], _OF_EYE)
        alone = self.calibration(logits[:, _ALONE], _OF_SINGLE)
        eyes, alone = (values.where(present[..., None], torch.nan) for values in (eyes, alone))
        return torch.cat([eyes, pair.where(present.all(1)[:, None, None], single), alone], 1)

    def losses(self, logits: Tensor, labels: Tensor, present: Tensor) -> dict[str, Tensor]:
        eye_weight, patient_weight = self.positive_weight
        is_pair = present.all(1)
        losses = {"loss_patient": weighted_bce(logits[:, _PATIENT], labels[:, 2], patient_weight)}
        if self.has_eye_heads:
            by_eye = weighted_bce(logits[:, _EYES], labels[:, _EYES], eye_weight)
            losses["loss_eyes"] = (by_eye * present).sum(1)
            left, right, patient = logits[:, :3].sigmoid().unbind(1)
            penalty = bilateral_penalty(left, right, patient, self.normal_class)
            losses["loss_penalty"] = self.penalty_weight * penalty * is_pair
        if self.one_eye_weight:
            alone = weighted_bce(logits[:, _ALONE], labels[:, [2, 2]], patient_weight)
            losses["loss_one_eye"] = self.one_eye_weight * alone.mean(1) * is_pair
        return {name: loss.mean() for name, loss in losses.items()}

    def forward(
        self,
        inputs: Mapping[str, Any],
        data_samples: Sequence[DataSample] | None = None,
        mode: str = "tensor",
    ) -> Any:
        batch = {k: v if isinstance(v, Tensor) else torch.stack(v) for k, v in inputs.items()}
        logits, present = self.logits(**batch), batch["present"]
        if mode == "tensor":
            return logits[:, :3]
        if mode == "loss":
            self.calibration.forget()
            return self.losses(logits, _stack(data_samples or (), "gt_labels"), present)
        samples = data_samples or [DataSample() for _ in logits]
        for sample, own_logits, own_present in zip(samples, logits, present, strict=True):
            sample.set_data({"logits": own_logits, "present": own_present})
        return self.score(samples)

    def score(self, samples: Sequence[DataSample]) -> Sequence[DataSample]:
        """Give predicted samples their `probabilities`, and the patient's as `pred_score`."""
        scores = self.probabilities(_stack(samples, "logits"), _stack(samples, "present"))
        for sample, own in zip(samples, scores, strict=True):
            sample.probabilities = own
            sample.set_pred_score(own[_PATIENT]).set_pred_label(
                (own[_PATIENT] > 0.5).nonzero()[:, 0]
            )
        return samples

    def calibrate(self, samples: Sequence[DataSample]) -> None:
        """Fit the probabilities to predicted validation patients."""
        logits, labels, present = (
            _stack(samples, name).to(self.positive_weight.device)
            for name in ("logits", "gt_labels", "present")
        )
        is_pair = present.all(1)
        self.calibration.fit(
            [
                (logits[:, _EYES][present], labels[:, _EYES][present]),
                (logits[is_pair, _PATIENT], labels[is_pair, 2]),
                (logits[:, _ALONE][present], labels[:, [2, 2]][present]),
            ]
        )


def _stack(samples: Sequence[DataSample], name: str) -> Tensor:
    return torch.stack([sample.get(name) for sample in samples])
