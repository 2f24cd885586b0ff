"""timm's ConvNeXt as the backbone of BiNeXt."""

from collections.abc import Mapping, Sequence

import torch
from mmpretrain.registry import MODELS
from torch import Tensor, nn
from torch.nn import functional as F
from torch.utils.checkpoint import checkpoint

from ocularzoo.engine.checkpoint import load_weights, read_checkpoint
from ocularzoo.engine.feature_cache import FeatureCache
from ocularzoo.errors import OcularZooError
from ocularzoo.models.backbones.lora import adapt, pin_base
from ocularzoo.models.backbones.timm_models import TimmBackbone, create_timm_model, hub_source
from ocularzoo.zoo.weights import fetch_backbone

_STAGES = 4
_EPS = 1e-6


@MODELS.register_module()
class TimmConvNeXt(TimmBackbone):
    """Returns the four stages' maps, each normed to a like scale, on the last one's grid.

    Args:
        pretrained: True for the model's weights on the Hub, False for random ones, or a source:
            `hf://OWNER/REPO[@REVISION]`, a `.safetensors` or `.pth` file, or a folder.
        frozen_stages: How many stages, from the first, are not trained.
        lora_rank: None trains and stores whole weights. Otherwise only adapters of this rank are,
            and `pretrained` is needed whenever the model is built.
        with_cp: Recompute each block in the backward pass, to save memory.
        cache_gb: Disk space for the frozen stages' output while training. It is found again only
            for the same pixels, so it suits pipelines that do no more than flip and swap.
        cache_dir: Keeps that cache for other runs, where otherwise it ends with the run.
        architecture: Other `depths` and `dims`, to train from random weights.
    """

    feature_cache: FeatureCache | None = None

    def __init__(
        self,
        model_name: str = "convnext_tiny.fb_in22k_ft_in1k",
        pretrained: bool | str = True,
        frozen_stages: int = _STAGES,
        lora_rank: int | None = None,
        drop_path_rate: float = 0,
        with_cp: bool = False,
        cache_gb: float = 0,
        cache_dir: str | None = None,
        architecture: Mapping[str, Sequence[int]] | None = None,
    ) -> None:
        super().__init__()
        if frozen_stages not in range(_STAGES + 1) or (cache_gb and not frozen_stages):
            raise OcularZooError(
                f"frozen_stages is {frozen_stages!r}; give 0 to {_STAGES}, and for a cache not 0"
            )
        self.net = create_timm_model(
            model_name,
            ("convnext",),
            architecture,
            {"depths", "dims", "ls_init_value"},
            drop_path_rate=drop_path_rate,
        ).to(memory_format=torch.channels_last)
        self.out_channels = [info["num_chs"] for info in self.net.feature_info]
        self.frozen_stages, self.lora_rank, self.with_cp = frozen_stages, lora_rank, with_cp
        self.cache_gb, self.cache_dir = cache_gb, cache_dir
        self.source = (
            hub_source(self.net.pretrained_cfg) if pretrained is True else pretrained or None
        )
        if lora_rank is not None and self.source:
            self._load_pretrained(self.source)
            pin_base(self, self.net.state_dict(), self.source)
        for index in range(_STAGES):
            is_frozen, stage = index < frozen_stages, self._stage(index)
            if lora_rank is None:
                stage.requires_grad_(not is_frozen)
                continue
            adapt(stage, 0 if is_frozen else lora_rank, store_base=not self.source)
            if index:
                self.net.stages[index].downsample[1] = stage[0]

    def train(self, mode: bool = True) -> TimmConvNeXt:
        super().train(mode)
        for index in range(self.frozen_stages):
            self._stage(index).eval()
        return self

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        def frozen(images: Tensor) -> list[Tensor]:
            return self._run([images], range(self.frozen_stages))

        cache = self.feature_cache
        maps = frozen(images) if cache is None else cache.features(images, frozen)
        return tuple(self._run(maps, range(self.frozen_stages, _STAGES)))

    def _run(self, maps: list[Tensor], stages: range) -> list[Tensor]:
        """`maps` are the finished levels, and last the input of the next stage."""
        for index in stages:
            *levels, features = maps
            if index:
                levels.append(_norm_as_pooled(F.avg_pool2d(features, 2 ** (_STAGES - index))))
            way_in, blocks, norm = self._stage(index)
            features = way_in(features)
            for block in blocks.children():
                if self.with_cp and features.requires_grad:
                    features = checkpoint(block, features, use_reentrant=False)
                else:
                    features = block(features)
            if index < _STAGES - 1:
                maps = [*levels, norm(features)]
            else:
                scale, shift = (getattr(norm, name)[:, None, None] for name in ("weight", "bias"))
                maps = [*levels, _norm_as_pooled(features) * scale + shift]
        return maps

    def _stage(self, index: int) -> nn.ModuleList:
        """A stage's way in, its blocks, and the norm that timm counts to what follows."""
        net, stage = self.net, self.net.stages[index]
        norm = net.head.norm if index == _STAGES - 1 else net.stages[index + 1].downsample[0]
        return nn.ModuleList([stage.downsample[1] if index else net.stem, stage.blocks, norm])

    def _load_pretrained(self, source: str) -> None:
        from timm.models.convnext import checkpoint_filter_fn

        stored = checkpoint_filter_fn(
            read_checkpoint(fetch_backbone(source))["state_dict"], self.net
        )
        kept = {name: tensor for name, tensor in stored.items() if not name.startswith("head.fc.")}
        load_weights(self.net, kept, source)


def _norm_as_pooled(features: Tensor) -> Tensor:
    """The layer norm of ConvNeXt's head, which follows its pooling, applied before the pooling."""
    features = features.float()
    pooled = features.mean((2, 3), keepdim=True)
    mean = pooled.mean(1, keepdim=True)
    return (features - mean) * ((pooled - mean).square().mean(1, keepdim=True) + _EPS).rsqrt()
