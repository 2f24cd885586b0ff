"""Two backbones side by side."""

from typing import Any, NamedTuple, Self

import torch
from mmengine.model import BaseModule
from mmseg.registry import MODELS
from torch import Tensor

from ocularzoo.engine.feature_cache import FeatureCache
from ocularzoo.errors import OcularZooError


class Streams(NamedTuple):
    """The images, and each backbone's feature maps."""

    images: Tensor
    first: tuple[Tensor, ...]
    second: tuple[Tensor, ...]


@MODELS.register_module()
class DualStream(BaseModule):
    """Runs any two backbones whose maps have the same shapes, for `DSGFNeck` or `CADSGFNeck`.

    Args:
        frozen: Keep both in evaluation mode, and train neither.
        cache_gb: While frozen streams train a head, keep up to this much of their features in the
            work folder. It pays only without random augmentation.
    """

    def __init__(
        self,
        first: dict[str, Any],
        second: dict[str, Any],
        frozen: bool = False,
        cache_gb: float = 0,
    ) -> None:
        super().__init__()
        self.first = MODELS.build(first)
        self.second = MODELS.build(second)
        self.frozen = frozen
        self.cache_gb = cache_gb if frozen else 0
        self.feature_cache: FeatureCache | None = None
        if frozen:
            self.requires_grad_(False).eval()

    def train(self, mode: bool = True) -> Self:
        return super().train(mode and not self.frozen)

    def forward(self, images: Tensor) -> Streams:
        cache = self.feature_cache
        maps = cache.features(images, self._features) if cache else self._features(images)
        return Streams(images, tuple(maps[: len(maps) // 2]), tuple(maps[len(maps) // 2 :]))

    def _features(self, images: Tensor) -> list[Tensor]:
        first, second = self.first(images), self.second(images)
        shapes = [[tuple(level.shape[1:]) for level in stream] for stream in (first, second)]
        if shapes[0] != shapes[1]:
            raise OcularZooError(f"The streams must give maps of the same shapes, not {shapes}")
        device = images.device.type
        if not torch.is_autocast_enabled(device):
            return [*first, *second]
        # The head would round them anyway, and the cache takes half the space.
        return [level.to(torch.get_autocast_dtype(device)) for level in (*first, *second)]
