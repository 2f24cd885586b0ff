"""Build an entry's network in PyTorch, from canvas to probabilities."""

from typing import Any

import torch
from mmengine.model import revert_sync_batchnorm
from mmengine.registry import DefaultScope
from mmseg.registry import MODELS
from torch import Tensor, nn

from ocularzoo.engine.checkpoint import load_weights, read_checkpoint
from ocularzoo.errors import OcularZooError
from ocularzoo.imaging.windows import Windows
from ocularzoo.models import MultiLabelSegmentor
from ocularzoo.predict.model_config import read_model_config
from ocularzoo.zoo.entry import Entry
from ocularzoo.zoo.weights import fetch_weights


class CanvasNetwork(nn.Module):
    """BxHxWx3 uint8 RGB to the segmentor's outputs, normalised as in training."""

    mean: Tensor
    std: Tensor

    def __init__(self, segmentor: MultiLabelSegmentor, preprocessor: dict[str, Any]) -> None:
        super().__init__()
        self.segmentor = segmentor
        # Pipelines hold BGR, so a model that does not convert has learnt on BGR.
        self.takes_bgr = not (preprocessor.get("bgr_to_rgb") or preprocessor.get("rgb_to_bgr"))
        for name, neutral in (("mean", [0]), ("std", [1])):
            values = torch.tensor(preprocessor.get(name) or neutral, dtype=torch.float32)
            self.register_buffer(name, values.view(-1, 1, 1))

    def forward(self, canvases: Tensor) -> dict[str, Tensor]:
        images = canvases.permute(0, 3, 1, 2).float()
        images = images.flip(1) if self.takes_bgr else images
        return self.segmentor.outputs((images - self.mean) / self.std)


def build_network(entry: Entry) -> CanvasNetwork:
    """In evaluation mode, with every tensor loaded from the entry's verified weights."""
    weights = fetch_weights(entry)
    config = read_model_config(entry)
    with DefaultScope.overwrite_default_scope("mmseg"):
        segmentor = revert_sync_batchnorm(MODELS.build(config))
    if not isinstance(segmentor, MultiLabelSegmentor):
        raise OcularZooError(f"{entry.name} must be a MultiLabelSegmentor, not {config['type']}")
    if segmentor.out_channels != len(entry.classes):
        raise OcularZooError(
            f"{entry.name} names {len(entry.classes)} classes, but its network has "
            f"{segmentor.out_channels}"
        )
    if (entry.windows and Windows(**entry.windows)) != segmentor.windows:
        raise OcularZooError(
            f"The windows of {entry.name} must be the crop_size and stride of its config's test_cfg"
        )
    load_weights(segmentor, read_checkpoint(weights)["state_dict"], weights)
    return CanvasNetwork(segmentor, config.get("data_preprocessor") or {}).eval()
