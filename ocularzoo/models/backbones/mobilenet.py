"""timm's MobileNets, as the backbone of a small segmenter."""

import torch
from mmseg.registry import MODELS
from torch import Tensor

from ocularzoo.engine.checkpoint import load_weights, read_checkpoint
from ocularzoo.models.backbones.timm_models import TimmBackbone, create_timm_model, hub_source
from ocularzoo.zoo.weights import fetch_backbone

_LEVELS = 4


@MODELS.register_module()
class TimmMobileNet(TimmBackbone):
    """Returns the maps at strides 4, 8, 16 and 32. All its weights are trained and stored.

    Args:
        pretrained: True for the model's weights on the Hub, False for random ones, or a source:
            `hf://OWNER/REPO[@REVISION]`, a `.safetensors` or `.pth` file, or a folder.
    """

    lora_rank = None

    def __init__(
        self,
        model_name: str = "mobilenetv4_conv_small.e2400_r224_in1k",
        pretrained: bool | str = True,
    ) -> None:
        super().__init__()
        net = create_timm_model(model_name, ("mobilenetv3",), None, set())
        self.source = hub_source(net.pretrained_cfg) if pretrained is True else pretrained or None
        # The last stage only widens the features for a classifier.
        self.conv_stem, self.bn1, self.blocks = net.conv_stem, net.bn1, net.blocks[:-1]
        ends = [min(level["stage"], len(self.blocks)) - 1 for level in net.feature_info]
        self.level_stages = ends[-_LEVELS:]
        self.to(memory_format=torch.channels_last)

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        features = self.bn1(self.conv_stem(images.contiguous(memory_format=torch.channels_last)))
        levels = []
        for index, stage in enumerate(self.blocks):
            features = stage(features)
            if index in self.level_stages:
                levels.append(features)
        return tuple(levels)

    def _load_pretrained(self, source: str) -> None:
        stored, own = read_checkpoint(fetch_backbone(source))["state_dict"], self.state_dict()
        load_weights(self, {name: stored[name] for name in own.keys() & stored.keys()}, source)
