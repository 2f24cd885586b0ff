"""DINOv3, from the files of Meta, transformers or timm."""

import re
from typing import Any, Literal

import torch
from mmseg.registry import MODELS
from torch import Tensor

from ocularzoo.errors import OcularZooError
from ocularzoo.models.backbones.vit import TimmViT

_SIZES = ("small", "base", "large")
_PRETRAININGS = {"lvd": "lvd1689m", "sat": "sat493m"}
_FROM_TRANSFORMERS = (
    (r"^embeddings\.register_tokens", "reg_token"),
    (r"^embeddings\.patch_embeddings", "patch_embed.proj"),
    (r"^embeddings\.", ""),
    (r"^(model\.)?layer\.", "blocks."),
    (r"attention\.o_proj", "attn.proj"),
    (r"attention\.([qv])_proj\.bias", r"attn.\1_bias"),
    (r"layer_scale(\d)\.lambda1", r"gamma_\1"),
    (r"up_proj", "fc1"),
    (r"down_proj", "fc2"),
)


@MODELS.register_module()
class DINOv3(TimmViT):
    """A DINOv3 ViT/16. The other options are those of `TimmViT`.

    Args:
        pretraining: `lvd` (web images) or `sat` (satellite images, for `large` alone).
    """

    def __init__(
        self,
        arch: Literal["small", "base", "large"] = "large",
        pretraining: Literal["lvd", "sat"] = "lvd",
        pretrained: bool | str = True,
        **options: Any,
    ) -> None:
        if arch not in _SIZES or pretraining not in _PRETRAININGS:
            raise OcularZooError(
                f"DINOv3 has the arch {', '.join(_SIZES)} and the pretraining lvd or sat, not "
                f"{arch!r} and {pretraining!r}"
            )
        if pretrained is True:
            if pretraining == "sat" and arch != "large":
                raise OcularZooError("DINOv3 was pretrained on SAT only with arch='large'")
            pretrained = (
                f"hf://facebook/dinov3-vit{arch[0]}16-pretrain-{_PRETRAININGS[pretraining]}"
            )
        super().__init__(f"vit_{arch}_patch16_dinov3_qkvb", pretrained, **options)

    def _convert(self, stored: dict[str, Any]) -> dict[str, Tensor]:
        if "embeddings.cls_token" in stored:
            stored = _from_transformers(stored)
        converted = super()._convert(stored)
        # Most of timm's files leave these biases out, since they are zero.
        zeros = {
            name: torch.zeros_like(bias)
            for name, bias in self.vit.named_parameters()
            if name.endswith((".q_bias", ".v_bias"))
        }
        return zeros | converted


def _from_transformers(stored: dict[str, Tensor]) -> dict[str, Tensor]:
    renamed = {}
    for name, tensor in stored.items():
        for pattern, replacement in _FROM_TRANSFORMERS:
            name = re.sub(pattern, replacement, name)
        renamed[name] = tensor
    renamed.pop("mask_token", None)
    for name in [name for name in renamed if name.endswith("attention.q_proj.weight")]:
        parts = [renamed.pop(name.replace("q_proj", f"{part}_proj")) for part in "qkv"]
        renamed[name.replace("attention.q_proj", "attn.qkv")] = torch.cat(parts)
    return renamed
