"""Build an entry's network in PyTorch, from the inputs of a runtime to probabilities."""

from typing import Any

import torch
from torch import Tensor, nn

from ocularzoo.biomarkers.vector import VECTOR_COLUMNS
from ocularzoo.imaging.windows import PROBABILITIES
from ocularzoo.models import MultiLabelSegmentor
from ocularzoo.models.classifiers.two_eye import TwoEyeClassifier
from ocularzoo.models.zoo_config import read_model_config
from ocularzoo.models.zoo_model import build_model
from ocularzoo.zoo.entry import Entry


class CanvasNetwork(nn.Module):
    """BxHxWx3 uint8 RGB to the segmentor's outputs, normalised as in training."""

    mean: Tensor
    std: Tensor

    def __init__(self, segmentor: MultiLabelSegmentor, preprocessor: dict[str, Any]) -> None:
        super().__init__()
        self.segmentor = segmentor
        self.output_names = segmentor.output_names
        # Pipelines hold BGR, so a model that does not convert has learnt on BGR.
        self.takes_bgr = not (preprocessor.get("bgr_to_rgb") or preprocessor.get("rgb_to_bgr"))
        for name, neutral in (("mean", [0]), ("std", [1])):
            values = torch.tensor(preprocessor.get(name) or neutral, dtype=torch.float32)
            self.register_buffer(name, values.view(-1, 1, 1))

    def example(self, height: int, width: int) -> dict[str, Tensor]:
        return {"canvas": torch.zeros(2, height, width, 3, dtype=torch.uint8)}

    def forward(self, canvases: Tensor) -> dict[str, Tensor]:
        images = canvases.permute(0, 3, 1, 2).float()
        images = images.flip(1) if self.takes_bgr else images
        return self.segmentor.outputs((images - self.mean) / self.std)

    def overflowed(self, outputs: dict[str, Tensor]) -> bool:
        return not all(values.isfinite().all() for values in outputs.values())


class TwoEyeNetwork(nn.Module):
    """A classifier's inputs to Bx3xC calibrated probabilities: left, right and patient."""

    def __init__(self, classifier: TwoEyeClassifier) -> None:
        super().__init__()
        self.classifier = classifier
        self.output_names = [PROBABILITIES]

    def example(self, height: int, width: int) -> dict[str, Tensor]:
        return {
            "layers": torch.zeros(2, 2, height, width, 4, dtype=torch.uint8),
            "biomarkers": torch.zeros(2, 2, len(VECTOR_COLUMNS)),
            "present": torch.ones(2, 2, dtype=torch.bool),
        }

    def forward(self, layers: Tensor, biomarkers: Tensor, present: Tensor) -> dict[str, Tensor]:
        logits = self.classifier.logits(layers, biomarkers, present)
        return {PROBABILITIES: self.classifier.probabilities(logits, present)[:, :3]}

    def overflowed(self, outputs: dict[str, Tensor]) -> bool:
        """A missing eye is NaN on purpose, and the patient depends on every other."""
        return not outputs[PROBABILITIES][:, 2].isfinite().all()


def build_network(entry: Entry) -> CanvasNetwork | TwoEyeNetwork:
    config = read_model_config(entry)
    model = build_model(entry, config)
    if entry.is_two_eye:
        return TwoEyeNetwork(model).eval()
    return CanvasNetwork(model, config.get("data_preprocessor") or {}).eval()
