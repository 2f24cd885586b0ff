"""Build an entry's network in PyTorch, from the inputs of a runtime to probabilities."""

from typing import Any

import torch
from mmengine.model import revert_sync_batchnorm
from mmengine.registry import MODELS, DefaultScope
from torch import Tensor, nn

from ocularzoo.biomarkers.vector import VECTOR_COLUMNS
from ocularzoo.engine.checkpoint import load_weights, read_checkpoint
from ocularzoo.errors import OcularZooError
from ocularzoo.imaging.windows import PROBABILITIES, Windows
from ocularzoo.models import MultiLabelSegmentor
from ocularzoo.models.classifiers.two_eye import TwoEyeClassifier
from ocularzoo.predict.model_config import read_model_config, scope_of
from ocularzoo.zoo.entry import Entry
from ocularzoo.zoo.weights import fetch_weights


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


def build_network(entry: Entry) -> CanvasNetwork | TwoEyeNetwork:
    model = build_model(entry)
    if entry.is_two_eye:
        return TwoEyeNetwork(model).eval()
    return CanvasNetwork(model, model.cfg.get("data_preprocessor") or {}).eval()


def build_model(entry: Entry) -> Any:
    """In evaluation mode, with every tensor loaded from the entry's verified weights."""
    weights = fetch_weights(entry)
    config = read_model_config(entry)
    with DefaultScope.overwrite_default_scope(scope_of(entry)):
        model = MODELS.build({**config, "_scope_": scope_of(entry)})
    model = revert_sync_batchnorm(model)
    kind = TwoEyeClassifier if entry.is_two_eye else MultiLabelSegmentor
    if not isinstance(model, kind):
        raise OcularZooError(f"{entry.name} must be a {kind.__name__}, not {config['type']}")
    classes = model.num_classes if entry.is_two_eye else model.out_channels
    if classes != len(entry.classes):
        raise OcularZooError(
            f"{entry.name} names {len(entry.classes)} classes, but its network has {classes}"
        )
    if (entry.windows and Windows(**entry.windows)) != getattr(model, "windows", None):
        raise OcularZooError(
            f"The windows of {entry.name} must be the crop_size and stride of its config's test_cfg"
        )
    load_weights(model, read_checkpoint(weights)["state_dict"], weights)
    model.cfg = config
    return model.eval()
