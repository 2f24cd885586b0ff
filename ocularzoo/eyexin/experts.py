"""The expert stream: a fundus encoder that gives a grid of tokens."""

import math
import sys
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import torch
import transformers
from mmpretrain.registry import MODELS
from PIL import Image
from torch import Tensor, nn

from ocularzoo.engine.checkpoint import load_weights, read_checkpoint
from ocularzoo.errors import OcularZooError, WeightsError
from ocularzoo.imaging.eye_form import EyeForm
from ocularzoo.imaging.resize import resize
from ocularzoo.models.backbones.timm_models import hub_source
from ocularzoo.models.classifiers.binext import BiNeXt, coarse_levels
from ocularzoo.models.zoo_model import build_model
from ocularzoo.zoo.index import find_entry
from ocularzoo.zoo.weights import fetch_backbone

_CLIP_MEAN, _CLIP_STD = (0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711)
_CLIP_NAMES = {
    "transformer.resblocks": "encoder.layers",
    "conv1": "embeddings.patch_embedding",
    "class_embedding": "embeddings.class_embedding",
    "positional_embedding": "embeddings.position_embedding.weight",
    "ln_pre": "pre_layrnorm",
    "ln_post": "post_layernorm",
    "ln_": "layer_norm",
    "attn.": "self_attn.",
    "c_fc": "fc1",
    "c_proj": "fc2",
}


class Expert(nn.Module):
    """Sets `width`, and maps normalised Bx3xSxS images to a BxCxHxW grid in `tokens`.

    A `frozen` expert is left out of checkpoints, and its features are cached.
    """

    width: int
    mean: Tensor
    std: Tensor

    def __init__(
        self, size: int, mean: Sequence[float], std: Sequence[float], frozen: bool
    ) -> None:
        super().__init__()
        self.size, self.frozen = size, frozen
        self.register_buffer("mean", torch.tensor(mean), persistent=False)
        self.register_buffer("std", torch.tensor(std), persistent=False)

    def prepare(self, rgb: np.ndarray) -> np.ndarray:
        """The whole picture as SxSx3 uint8."""
        square = Image.fromarray(rgb).resize((self.size,) * 2, Image.Resampling.BICUBIC)
        return np.array(square)

    def tokens(self, images: Tensor) -> Tensor:
        raise NotImplementedError

    def forward(self, canvases: Tensor) -> Tensor:
        return self.tokens(((canvases / 255 - self.mean) / self.std).permute(0, 3, 1, 2))

    def train(self, mode: bool = True) -> Expert:
        # Batch statistics would tie the result to how a batch is split over ranks.
        return super().train(False)


@MODELS.register_module()
class RetClipExpert(Expert):
    """RET-CLIP's image tower, a CLIP ViT-B/16. `pretrained` is its file, or False."""

    def __init__(
        self,
        pretrained: str | Literal[False],
        size: int = 448,
        frozen: bool = False,
        width: int = 768,
        depth: int = 12,
    ) -> None:
        super().__init__(size, _CLIP_MEAN, _CLIP_STD, frozen)
        self.width = width
        config = transformers.CLIPVisionConfig(
            hidden_size=width,
            intermediate_size=4 * width,
            num_hidden_layers=depth,
            num_attention_heads=max(width // 64, 1),
            patch_size=16,
        )
        self.tower = transformers.CLIPVisionModel(config)
        if pretrained:
            try:
                path = fetch_backbone(pretrained)
            except WeightsError as error:
                raise WeightsError(
                    f"{error}. Download RET-CLIP from the link in its repository, "
                    "sStonemason/RET-CLIP, and add --cfg-options model.expert.pretrained=FILE"
                ) from error
            load_weights(self.tower, _from_ret_clip(read_checkpoint(path)["state_dict"]), path)

    def tokens(self, images: Tensor) -> Tensor:
        hidden = self.tower(images, interpolate_pos_encoding=True).last_hidden_state
        return _as_grid(self.tower.post_layernorm(hidden[:, 1:]))


def _from_ret_clip(stored: dict[str, Tensor]) -> dict[str, Tensor]:
    converted = {}
    for key, tensor in stored.items():
        tower, _, name = key.removeprefix("module.").partition(".")
        if tower != "visual" or name == "proj":
            continue
        for theirs, ours in _CLIP_NAMES.items():
            name = name.replace(theirs, ours)
        if "in_proj_" in name:
            for letter, third in zip("qkv", tensor.chunk(3), strict=True):
                converted[name.replace("in_proj_", f"{letter}_proj.")] = third
        else:
            converted[name] = tensor
    return converted


@MODELS.register_module()
class TimmExpert(Expert):
    """The last feature map of any timm model.

    Args:
        pretrained: True for its weights on the Hub, False for random ones, or a source.
    """

    def __init__(
        self,
        model_name: str,
        pretrained: bool | str = True,
        size: int = 448,
        frozen: bool = False,
    ) -> None:
        import timm

        # timm would fetch the config of a name such as `hf-hub:...`.
        if not timm.is_model(model_name):
            raise OcularZooError(f"{model_name!r} is not among timm.list_models()")
        if frozen and not pretrained:
            raise OcularZooError("A frozen expert needs `pretrained` weights")
        settings = timm.get_pretrained_cfg(model_name).to_dict()  # type: ignore[union-attr]
        super().__init__(size, settings["mean"], settings["std"], frozen)
        options: dict[str, Any] = {"img_size": size} if settings["fixed_input_size"] else {}
        net: Any = timm.create_model(model_name, num_classes=0, **options)
        self.net, self.width = net, net.num_features
        patch_px = np.max(getattr(getattr(net, "patch_embed", None), "patch_size", 1))
        if size < patch_px or size % patch_px:
            raise OcularZooError(f"The expert's size is {size}; give a multiple of {patch_px}")
        self.source = hub_source(settings) if pretrained is True else pretrained or None
        if self.source:  # timm's own loading would leave missing tensors random
            stored = read_checkpoint(fetch_backbone(self.source))["state_dict"]
            convert = getattr(sys.modules[type(self.net).__module__], "checkpoint_filter_fn", None)
            weights, own = convert(stored, self.net) if convert else stored, self.net.state_dict()
            load_weights(self.net, {k: v for k, v in weights.items() if k in own}, self.source)

    @property
    def needs(self) -> str | None:
        """The source of the weights that a checkpoint leaves out."""
        return self.source if self.frozen else None

    def tokens(self, images: Tensor) -> Tensor:
        features = self.net.forward_features(images)
        if features.ndim == 3:  # any class and register tokens come first
            return _as_grid(features[:, getattr(self.net, "num_prefix_tokens", 0) :])
        channels_last = getattr(self.net, "output_fmt", None) == "NHWC"
        return features.permute(0, 3, 1, 2) if channels_last else features


@MODELS.register_module()
class ZooExpert(Expert):
    """A BiNeXt of the zoo, such as `binext`, up to its adapters; it needs no masks that far.

    Unless it is frozen, what that classifier trained of it is trained further.
    """

    def __init__(self, name: str, frozen: bool = False) -> None:
        entry = find_entry(name)
        classifier = build_model(entry) if entry.is_two_eye else None
        if not isinstance(classifier, BiNeXt):
            raise OcularZooError(f"{name} cannot be the expert: it is no BiNeXt, as binext is")
        form = EyeForm.of(entry.preprocessing)
        mean, std = ((values / 255).tolist() for values in (classifier.mean, classifier.std))
        super().__init__(form.size, mean, std, frozen)
        self.entry, self.form, self.backbone = entry, form, classifier.backbone
        self.adapters, self.mirror_average = classifier.adapters, classifier.mirror_average
        self.width = sum(len(adapter.get_parameter("bias")) for adapter in self.adapters)

    def prepare(self, rgb: np.ndarray) -> np.ndarray:
        return self.form.canvas(resize(rgb, self.size, self.size))

    def tokens(self, images: Tensor) -> Tensor:
        grid = self._adapted(images)
        return (grid + self._adapted(images.flip(3)).flip(3)) / 2 if self.mirror_average else grid

    def _adapted(self, images: Tensor) -> Tensor:
        levels = zip(
            self.adapters, coarse_levels(self.backbone(images), len(self.adapters)), strict=True
        )
        return torch.cat([adapt(level) for adapt, level in levels], -1).permute(0, 3, 1, 2)


def _as_grid(tokens: Tensor) -> Tensor:
    return tokens.unflatten(1, (math.isqrt(tokens.shape[1]), -1)).permute(0, 3, 1, 2)
