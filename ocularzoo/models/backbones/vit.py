"""Any of timm's plain vision transformers (ViT) as a backbone."""

import math
import re
import sys
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from mmseg.registry import MODELS
from torch import Tensor
from torch.nn import functional as F

from ocularzoo.engine.checkpoint import load_weights, read_checkpoint
from ocularzoo.errors import OcularZooError
from ocularzoo.models.backbones.lora import adapt, pin_base
from ocularzoo.models.backbones.timm_models import TimmBackbone, create_timm_model, hub_source
from ocularzoo.zoo.weights import fetch_backbone

_USUAL_BLOCKS = {12: (2, 5, 8, 11), 24: (4, 11, 17, 23)}
_MOST_PLAIN_TOKENS = 1024  # beyond that, the matrix of attention takes too much memory
_CLASSIFIER = ("head.", "fc_norm.", "attn_pool.")
# Resampling leaves these slightly different on each processor.
_RESAMPLED = ("pos_embed", "patch_embed.")


@MODELS.register_module()
class TimmViT(TimmBackbone):
    """Returns the patch tokens of four blocks, each through the final norm, as BxCxHxW maps.

    Args:
        model_name: timm's name, such as `vit_small_patch14_reg4_dinov2.lvd142m`.
        pretrained: True for the model's weights on the Hub, False for random ones, or a source:
            `hf://OWNER/REPO[@REVISION]`, a `.safetensors` or `.pth` file, or a folder.
        out_indices: The blocks to return, from 0. Later blocks are left out.
        patch_size: Pixels per token. The weights of another patch size are resampled.
        img_size: The usual side of the input, for which learnt positions are resampled once.
        lora_rank: None trains every weight. Otherwise only adapters of this rank are trained and
            stored (none at 0), and `pretrained` is needed whenever the model is built.
        with_cp: Recompute each block in the backward pass, to save memory.
        architecture: Another `embed_dim`, `depth`, `num_heads` or `init_values` (of the layer
            scales), to train from random weights.
    """

    def __init__(
        self,
        model_name: str,
        pretrained: bool | str = True,
        out_indices: Sequence[int] | None = None,
        patch_size: int = 16,
        img_size: int | None = None,
        lora_rank: int | None = None,
        with_cp: bool = False,
        architecture: Mapping[str, int] | None = None,
        init_cfg: None = None,
    ) -> None:
        super().__init__()
        if init_cfg:
            raise OcularZooError(f"{type(self).__name__} takes its weights as `pretrained`")
        self.vit = create_timm_model(
            model_name,
            ("vision_transformer", "eva"),
            architecture,
            {"embed_dim", "depth", "num_heads", "init_values"},
            patch_size=patch_size,
            img_size=img_size,
            dynamic_img_size=True,
        )
        self.vit.set_grad_checkpointing(with_cp)
        self.patch_size = patch_size
        self.out_indices = _chosen_blocks(out_indices, len(self.vit.blocks))
        self.depth = len(self.vit.blocks)
        self.vit.prune_intermediate_layers(self.out_indices)
        self.source = (
            hub_source(self.vit.pretrained_cfg) if pretrained is True else pretrained or None
        )
        self.lora_rank = lora_rank
        if lora_rank is None:
            return
        if self.source:
            self._load_pretrained(self.source)
            base = {k: v for k, v in self.vit.state_dict().items() if not k.startswith(_RESAMPLED)}
            pin_base(self, base, self.source)
        adapt(self.vit, lora_rank, store_base=not self.source)

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        grid = [math.ceil(side / self.patch_size) for side in images.shape[-2:]]
        size = [cells * self.patch_size for cells in grid]
        if size != list(images.shape[-2:]):  # padding would shift the logits against the image
            images = F.interpolate(images, size, mode="bilinear")
        if images.is_cpu:
            # In bfloat16, torch's fused CPU kernel takes thrice as long as two plain products.
            fused = not torch.is_autocast_enabled("cpu") or math.prod(grid) > _MOST_PLAIN_TOKENS
            for block in self.vit.blocks:
                block.attn.fused_attn = fused
        blocks = self.vit.forward_intermediates(
            images, self.out_indices, norm=True, output_fmt="NLC", intermediates_only=True
        )
        return tuple(tokens.unflatten(1, grid).permute(0, 3, 1, 2) for tokens in blocks)

    def _load_pretrained(self, source: str) -> None:
        load_weights(
            self.vit, self._convert(read_checkpoint(fetch_backbone(source))["state_dict"]), source
        )

    def _convert(self, stored: dict[str, Any]) -> dict[str, Tensor]:
        """From any layout that timm reads to the tensors of this network."""
        convert = sys.modules[type(self.vit).__module__].checkpoint_filter_fn
        # timm looks up the block of each tensor, so the pruned ones go first.
        converted = convert({k: v for k, v in stored.items() if self._keeps(k)}, self.vit)
        return {name: tensor for name, tensor in converted.items() if self._keeps(name)}

    def _keeps(self, name: str) -> bool:
        if block := re.match(r"blocks\.(\d+)\.", name):
            return not self.out_indices[-1] < int(block[1]) < self.depth
        return not name.startswith(_CLASSIFIER)


def _chosen_blocks(out_indices: Sequence[int] | None, depth: int) -> list[int]:
    evenly = [depth * quarter // 4 - 1 for quarter in (1, 2, 3, 4)]
    blocks = list(out_indices or _USUAL_BLOCKS.get(depth, evenly))
    if blocks != sorted(set(blocks) & set(range(depth))):
        raise OcularZooError(f"out_indices is {blocks}; give rising numbers from 0 to {depth - 1}")
    return blocks
